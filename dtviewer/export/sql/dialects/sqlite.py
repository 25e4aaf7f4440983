"""SQLite."""

from datetime import datetime

from sqlglot import exp

from dtviewer.data.expressions.backend import DatePart
from dtviewer.export.sql.dialects.base import DateOperands, SqlDialect, format_instant

SQLITE_MAX_COLUMN_COUNT = 2000
_DATE_PART_FORMATS = {"year": "%Y", "month": "%m", "day": "%d"}
_NO_BREAK_SPACES = "\u00a0\u202f"
_OTHER_WHITESPACE = "\t\n\r \u2002\u2003\u2007\u2009\u3000"


class Sqlite(SqlDialect):
    """SQLite has no regular expressions, booleans or dates, and any column can hold text."""

    sqlglot_name = "sqlite"
    title = "SQLite's SQL"
    may_lower_only_ascii = True
    lowers_all_unicode = False
    allows_mixed_types = True
    max_column_count = SQLITE_MAX_COLUMN_COUNT
    optimization_fence = "LIMIT -1 OFFSET 0"
    epoch_seconds_template = "STRFTIME('%s', {0})"

    def render_infinity(self, *, is_negative: bool) -> str:
        """Return a literal, because casting the text Infinity gives zero."""
        return render_overflowing_literal(is_negative=is_negative)

    def make_comparison_exact(self, operand: str) -> str:
        """Override a NOCASE or RTRIM collation."""
        return self.render_collate(operand, exp.var("BINARY"))

    def normalize_whitespace(self, operand: str) -> str:
        """Replace no-break spaces, and trim the other common whitespace characters."""
        for character in _NO_BREAK_SPACES:
            operand = f"REPLACE({operand}, {self._render_characters(character)}, ' ')"
        return f"TRIM({operand}, {self._render_characters(_OTHER_WHITESPACE)})"

    def cast_to_number(self, reference: str) -> str:
        """Cast, because a TEXT column would be compared as text."""
        return self.render_cast(reference, "DOUBLE")

    def cast_flag_to_number(self, reference: str) -> str:
        """Treat it as any number, because booleans are stored as 0 and 1."""
        return self.cast_to_number(reference)

    def normalize_date(self, reference: str) -> str:
        """Return text in UTC. STRFTIME keeps only milliseconds, so it converts only text with a T or a zone."""
        needs_conversion = f"{reference} GLOB '*[TZ+]*' OR {reference} GLOB '*:*-*'"
        converted = f"STRFTIME('%Y-%m-%d %H:%M:%f', {reference})"
        return f"CASE WHEN {needs_conversion} THEN {converted} ELSE {reference} END"

    def render_date_operands(self, reference: str, instant: datetime) -> DateOperands:
        """Compare text."""
        return DateOperands(reference, self.render_string(format_instant(instant)))

    def render_date_part(self, reference: str, part: DatePart) -> str:
        """Format the part, as there is no EXTRACT."""
        return f"STRFTIME('{_DATE_PART_FORMATS[part]}', {reference})"

    def _render_characters(self, characters: str) -> str:
        """Return `characters` by code point, as they would be invisible in a literal."""
        code_points = [exp.Literal.number(ord(character)) for character in characters]
        return self.render(exp.Chr(expressions=code_points))


def render_overflowing_literal(*, is_negative: bool) -> str:
    """Return a literal that SQLite reads as infinity."""
    return "-9e999" if is_negative else "9e999"
