"""Snowflake."""

import re
from collections import Counter
from collections.abc import Sequence

from sqlglot import exp

from dtviewer.export.sql.dialects.base import SOURCE_ALIAS, FromClause, SqlDialect, split_table_name
from dtviewer.formatting import format_names

_UNQUOTED_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_$]*")


class Snowflake(SqlDialect):
    """Snowflake stores an unquoted name in upper case."""

    sqlglot_name = "snowflake"
    title = "Snowflake's SQL"
    time_zone_requirement = "be TIMESTAMP_TZ or TIMESTAMP_LTZ, or else be read with the session's time zone set to UTC"
    # Its regular expressions have no Unicode classes or escapes, so the pattern holds the characters themselves.
    whitespace_pattern = "[\\s\u00a0\u2000-\u200a\u202f\u205f\u3000]+"
    max_alias_bytes = 255
    reads_exponent_as_decimal = True
    epoch_seconds_template = "DATE_PART(EPOCH_SECOND, CAST({0} AS TIMESTAMP_TZ))"
    utc_date_template = "CONVERT_TIMEZONE('UTC', CAST({0} AS TIMESTAMP_TZ))"

    def build_from_clause(self, table_name: str, used_names: Sequence[str], all_names: Sequence[str]) -> FromClause:
        """Assume that the columns were created without quotes, unless the last part of `table_name` is quoted."""
        parts = split_table_name(table_name)
        stored_parts = [part.name if part.is_quoted else self.fold_name(part.name) for part in parts]
        table = ".".join(self.render_identifier(name) for name in stored_parts)
        folded_counts = Counter(self.fold_name(name) for name in all_names)
        references = {}
        changed_names = []
        for name in used_names:
            stored_name = self.fold_name(name)
            if parts[-1].is_quoted or folded_counts[stored_name] > 1:
                stored_name = name
            if stored_name != name:
                changed_names.append(name)
            references[name] = f"{SOURCE_ALIAS}.{self.render_identifier(stored_name)}"
        clause = FromClause(f"{table} {SOURCE_ALIAS}", references)
        if not changed_names:
            return clause
        caution = (
            f"The query reads {format_names(changed_names)} in upper case, as Snowflake stores unquoted names. "
            "If the columns were created with quotes, put the table's name in double quotes."
        )
        return clause._replace(cautions=(caution,))

    def fold_name(self, name: str) -> str:
        """Return `name` in upper case if it is valid without quotes."""
        return name.upper() if _UNQUOTED_IDENTIFIER.fullmatch(name) else name

    def cast_to_text(self, reference: str, min_length: int) -> str:
        """Also remove the column's collation."""
        return self.render_collate(self.render_cast(reference, "TEXT"), exp.Literal.string(""))
