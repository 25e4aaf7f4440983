"""DuckDB."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from sqlglot import exp

from dtviewer.export.sql.dialects.base import UTC_OFFSET, DateOperands, SqlDialect, format_instant


class DuckDb(SqlDialect):
    """A string literal takes the type of the column that it is compared with."""

    sqlglot_name = "duckdb"
    title = "DuckDB's SQL"
    epoch_seconds_template = "FLOOR(EPOCH({0}))"
    utc_date_template = "MAKE_TIMESTAMP(EPOCH_US({0}))"

    def cast_to_text(self, reference: str, min_length: int) -> str:
        """Also override the column's collation, which may be NOCASE or NOACCENT."""
        return self.render_collate(self.render_cast(reference, "TEXT"), exp.to_identifier("C", quoted=True))

    def render_code_lookup(self, operand: str, literals_by_code: Mapping[int, Sequence[str]]) -> str:
        """Search a list, because a CASE would evaluate `operand` again for each literal."""
        codes = ", ".join(str(code) for code, literals in literals_by_code.items() for _ in literals)
        values = ", ".join(literal for literals in literals_by_code.values() for literal in literals)
        return f"LIST_EXTRACT([{codes}], LIST_POSITION([{values}], {operand}))"

    def render_date_operands(self, reference: str, instant: datetime) -> DateOperands:
        """Leave the literal untyped, so that its offset applies only to TIMESTAMPTZ."""
        literal = self.render_string(format_instant(instant) + UTC_OFFSET)
        if instant.microsecond:
            # A TIMESTAMP_S or TIMESTAMP_MS column would round the literal.
            return DateOperands(f"MAKE_TIMESTAMP(EPOCH_US({reference}))", literal)
        return DateOperands(reference, literal)
