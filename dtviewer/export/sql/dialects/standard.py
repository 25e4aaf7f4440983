"""Standard SQL, limited to what SQLite, PostgreSQL, DuckDB and MySQL all accept.

MySQL and MariaDB execute the contents of a /*! ... */ comment, which other engines skip.
"""

from collections.abc import Sequence
from datetime import datetime

from dtviewer.data.expressions.backend import DatePart
from dtviewer.errors import Error
from dtviewer.export.sql.dialects.base import NO_BREAK_SPACE, UTC_OFFSET, DateOperands, SqlDialect, format_instant
from dtviewer.export.sql.dialects.sqlite import SQLITE_MAX_COLUMN_COUNT, render_overflowing_literal

_MIN_TEXT_LENGTH = 1000
_NO_DATE_FUNCTIONS = (
    "The tree uses a column that is computed from dates, and engines share no functions for them. "
    "Choose an SQL dialect."
)


class Standard(SqlDialect):
    """The query that is written when no dialect is given."""

    title = "standard SQL"
    remarks = (
        "For one engine's quoting and types, export with --dialect. Names are quoted, so their letter case matters.",
        "MySQL needs the modes ANSI_QUOTES and NO_BACKSLASH_ESCAPES. Only MySQL reads the comments that start with !.",
    )
    time_zone_requirement = "be read with the session's time zone set to UTC if the type is MySQL's TIMESTAMP"
    may_lower_only_ascii = True
    lowers_all_unicode = False
    can_override_collation = False
    ignores_trailing_spaces = True
    allows_mixed_types = True
    max_column_count = SQLITE_MAX_COLUMN_COUNT
    reads_exponent_as_decimal = True

    def render_infinity(self, *, is_negative: bool) -> str:
        """Return SQLite's spelling, as the standard has none."""
        return render_overflowing_literal(is_negative=is_negative)

    def cast_to_text(self, reference: str, min_length: int) -> str:
        """Cast to CHAR, because MySQL cannot cast to VARCHAR."""
        length = max(min_length, _MIN_TEXT_LENGTH)
        return f"CAST({reference} AS CHAR({length}) /*! CHARACTER SET utf8mb4 */) /*! COLLATE utf8mb4_bin */"

    def make_comparison_exact(self, operand: str) -> str:
        """Apply a function that changes nothing, because in SQLite its result loses the column's collation."""
        return f"REPLACE({operand}, '', '')"

    def normalize_whitespace(self, operand: str) -> str:
        """Replace only characters that single-byte encodings have too."""
        for character in (NO_BREAK_SPACE, "\t"):
            operand = f"REPLACE({operand}, {self.render_string(character)}, ' ')"
        return f"TRIM({operand})"

    def strip_trailing_zeros(self, operand: str) -> str:
        """Trim the zeros as spaces, because no syntax for trimming other characters is portable."""
        return strip_zeros_as_spaces(operand)

    def add_bit_literal(self, literals: Sequence[str], bit: int) -> list[str]:
        """Add the byte that MySQL returns for a BIT."""
        return [*literals[:-1], f"{literals[-1]} /*! , X'0{bit}' */"]

    def cast_to_number(self, reference: str) -> str:
        """Add zero, because SQLite would compare a TEXT column as text."""
        return f"{reference} + 0"

    def cast_flag_to_number(self, reference: str) -> str:
        """Convert through text to DECIMAL, because no name for a double is portable."""
        text = self.cast_to_text(reference, 0)
        words = "WHEN 'true' THEN '1' WHEN 'false' THEN '0' /*! WHEN X'01' THEN '1' WHEN X'00' THEN '0' */"
        return self.render_cast(f"CASE {text} {words} ELSE {text} END", "DECIMAL(38, 18)")

    def cast_to_double(self, operand: str) -> str:
        """Multiply by 1E0, which is a double except in PostgreSQL, and add a FLOAT, which is one there."""
        return f"(({operand}) * 1E0 + CAST(0 AS FLOAT))"

    def render_epoch_seconds(self, reference: str) -> str:
        """Raise Error, as no portable expression exists."""
        raise Error(_NO_DATE_FUNCTIONS)

    def render_date_part(self, reference: str, part: DatePart) -> str:
        """Raise Error, as no portable expression exists."""
        raise Error(_NO_DATE_FUNCTIONS)

    def render_date_operands(self, reference: str, instant: datetime) -> DateOperands:
        """Give the offset to every engine but MySQL, which would shift the instant for a DATETIME column."""
        text = format_instant(instant)
        literal = self.render_string(text + UTC_OFFSET)
        return DateOperands(reference, f"/*! LEFT( */ {literal} /*! , {len(text)}) */")


def strip_zeros_as_spaces(operand: str) -> str:
    """Return the text `operand` without trailing zeros, using only the one-argument RTRIM."""
    return f"REPLACE(RTRIM(REPLACE({operand}, '0', ' ')), ' ', '0')"
