"""SQL Server 2017 or later."""

import re
from collections.abc import Mapping

from sqlglot import exp

from dtviewer.data.expressions.backend import DatePart, MathFunction
from dtviewer.export.sql.dialects.base import MATH_TEMPLATES, SqlDialect
from dtviewer.export.sql.dialects.standard import strip_zeros_as_spaces

_WHITESPACE = "\t\n\r\u00a0\u202f\u3000"
_MATH_TEMPLATES: Mapping[MathFunction, str] = {**MATH_TEMPLATES, "log": "LOG({})"}


class TransactSql(SqlDialect):
    """SQL Server has no boolean values, and converts a literal without the N prefix to a legacy code page."""

    sqlglot_name = "tsql"
    title = "SQL Server's Transact-SQL"
    # A backslash before a line break is a line continuation, even inside a literal.
    literal_break = re.compile(r"(?<=\\)(?=[\r\n])")
    ignores_trailing_spaces = True
    max_alias_bytes = 128
    max_column_count = 4096
    math_templates = _MATH_TEMPLATES
    like_wildcards = "%_["
    epoch_seconds_template = "DATEDIFF_BIG(SECOND, '19700101', CAST({0} AS DATETIMEOFFSET))"

    def build_string_literal(self, text: str) -> exp.Expr:
        """Return a Unicode literal."""
        return exp.National(this=text)

    def render_boolean(self, *, value: bool) -> str:
        """Return a BIT."""
        digit = "1" if value else "0"
        return self.render_cast(digit, "BIT")

    def cast_to_text(self, reference: str, min_length: int) -> str:
        """Cast to Unicode text, and override the collation, which ignores case by default."""
        return self.render_collate(self.render_cast(reference, "NVARCHAR(MAX)"), exp.var("Latin1_General_100_BIN2"))

    def normalize_whitespace(self, operand: str) -> str:
        """Replace the common whitespace characters one by one, as there are no regular expressions."""
        for character in _WHITESPACE:
            operand = f"REPLACE({operand}, NCHAR({ord(character)}), N' ')"
        return f"TRIM({operand})"

    def strip_trailing_zeros(self, operand: str) -> str:
        """Avoid TRIM(TRAILING ...), which needs SQL Server 2022."""
        return strip_zeros_as_spaces(operand)

    def cast_flag_to_number(self, reference: str) -> str:
        """Cast directly, which BIT allows."""
        return self.render_cast(reference, "DOUBLE")

    def render_date_part(self, reference: str, part: DatePart) -> str:
        """Use DATEPART, as there is no EXTRACT."""
        return f"DATEPART({part.upper()}, SWITCHOFFSET(CAST({reference} AS DATETIMEOFFSET), '+00:00'))"
