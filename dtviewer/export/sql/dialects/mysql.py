"""MySQL 8 and MariaDB 10, or later."""

import re
from collections.abc import Sequence
from datetime import datetime

from sqlglot import exp

from dtviewer.export.sql.dialects.base import DateOperands, SqlDialect, format_instant
from dtviewer.export.sql.syntax import wrap_fragment

# Identifiers are stored as utf8mb3, which has no characters beyond U+FFFF. They cannot end in a space.
MYSQL_FORBIDDEN_ALIAS_CHARACTERS = re.compile(r"[\U00010000-\U0010ffff]|\s\Z")
_ESCAPED_CHARACTERS = re.compile(r"[\\\x00-\x1f]")
_CHARACTER_SET = "utf8mb4"


class MySql(SqlDialect):
    """No literal contains a backslash, so the query means the same with and without NO_BACKSLASH_ESCAPES."""

    sqlglot_name = "mysql"
    title = "the SQL of MySQL and MariaDB"
    time_zone_requirement = "be DATE or DATETIME, or else be read with the session's time zone set to UTC"
    whitespace_pattern = "[[:space:]]+"
    max_alias_bytes = 64
    forbidden_alias_characters = MYSQL_FORBIDDEN_ALIAS_CHARACTERS
    max_column_count = 4096
    max_query_length = 16 * 2**20  # MariaDB's default max_allowed_packet
    # TO_SECONDS counts from the year 0. UNIX_TIMESTAMP would apply the session's time zone, and starts in 1970.
    epoch_seconds_template = "TO_SECONDS({0}) - 62167219200"

    def build_string_literal(self, text: str) -> exp.Expr:
        """Return a hexadecimal literal if `text` would need an escape sequence."""
        if not _ESCAPED_CHARACTERS.search(text):
            return exp.Literal.string(text)
        hex_string = exp.HexString(this=text.encode().hex())
        literal = exp.Introducer(this=f"_{_CHARACTER_SET}", expression=hex_string)
        # The cast gives it the connection's collation, like the other literals.
        return exp.Cast(this=literal, to=exp.DataType.build("TEXT"))

    def cast_to_text(self, reference: str, min_length: int) -> str:
        """Also convert the column's character set, so that its bytes can be compared with the literals'."""
        text_type = exp.DataType(this=exp.DType.CHARACTER_SET, kind=exp.var(_CHARACTER_SET))
        text = self.render(exp.Cast(this=wrap_fragment(reference), to=text_type))
        return self.render_collate(text, exp.var(f"{_CHARACTER_SET}_bin"))

    def make_comparison_exact(self, operand: str) -> str:
        """Compare bytes, because even the binary collation ignores trailing spaces."""
        return self.render_cast(operand, "BINARY")

    def add_bit_literal(self, literals: Sequence[str], bit: int) -> list[str]:
        """Add the byte that a BIT is cast to."""
        return [*literals, self.render(exp.HexString(this=f"0{bit}"))]

    def cast_flag_to_number(self, reference: str) -> str:
        """Return the column itself, because BOOLEAN and BIT compare as numbers."""
        return reference

    def render_date_operands(self, reference: str, instant: datetime) -> DateOperands:
        """Leave out the offset, which MariaDB rejects and MySQL would apply to a DATETIME column too."""
        literal = self.render_string(format_instant(instant))
        return DateOperands(reference, self.render_cast(literal, "DATETIME(6)"))
