"""What a dialect must provide so that a predicate holds whatever the column's type and collation."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlglot import exp

from dtviewer.data.expressions.backend import DatePart, MathFunction
from dtviewer.export.sql.syntax import Syntax, wrap_fragment

SOURCE_ALIAS = "source"
NO_BREAK_SPACE = "\u00a0"
UTC_OFFSET = "+00:00"
MATH_TEMPLATES: Mapping[MathFunction, str] = {
    "abs": "ABS({})",
    "floor": "FLOOR({})",
    "sqrt": "SQRT({})",
    "log": "LN({})",
    "exp": "EXP({})",
}

_NAME_PART = r'"(?:[^"]|"")+"|`(?:[^`]|``)+`|\[(?:[^\]]|\]\])+\]|[^.]+'
_QUALIFIED_NAME = re.compile(rf"(?:{_NAME_PART})(?:\.(?:{_NAME_PART}))*")
_NAME_PART_BEFORE_DOT = re.compile(rf"(?:{_NAME_PART})(?=\.|\Z)")
_CLOSING_QUOTES = {'"': '"', "`": "`", "[": "]"}


class NamePart(NamedTuple):
    """One part of a qualified table name."""

    name: str
    is_quoted: bool


class FromClause(NamedTuple):
    """The text after FROM, the SQL that refers to each column by its source name, and any cautions about the names."""

    text: str
    references: dict[str, str]
    cautions: tuple[str, ...] = ()


class DateOperands(NamedTuple):
    """The two sides of a comparison between a date column and an instant."""

    column: str
    instant: str


class SqlDialect(Syntax):
    """The behaviour that most engines share. Each `operand` and `reference` parameter is a rendered SQL fragment."""

    title = ""
    remarks: tuple[str, ...] = ()  # for the header comment
    # Follows "<columns> must" in a caution, if the session's time zone can change a date comparison.
    time_zone_requirement: str | None = None
    whitespace_pattern = r"[\s\p{Z}]+"
    may_lower_only_ascii = False
    lowers_all_unicode = True
    can_override_collation = True
    ignores_trailing_spaces = False
    allows_mixed_types = False  # among the results of one CASE
    has_case_sensitive_aliases = False
    max_alias_bytes: int | None = None
    forbidden_alias_characters: re.Pattern[str] | None = None
    max_column_count: int | None = None
    max_query_length: int | None = None  # in characters
    # Ends a subquery, to stop the planner from copying its expressions into each column that uses them.
    optimization_fence: str | None = None
    math_templates = MATH_TEMPLATES
    reads_exponent_as_decimal = False  # a literal such as 1E0 is not a double
    like_wildcards = "%_"
    # A date column as whole seconds since 1970, and as a value from which EXTRACT takes the parts in UTC.
    epoch_seconds_template = "UNIX_SECONDS(CAST({0} AS TIMESTAMP))"
    utc_date_template = "{0}"

    def build_from_clause(self, table_name: str, used_names: Sequence[str], all_names: Sequence[str]) -> FromClause:
        """Return the clause that reads the columns `used_names` of a table that has the columns `all_names`."""
        table = ".".join(self.render_identifier(part.name) for part in split_table_name(table_name))
        # Qualified, because SQLite reads an unknown quoted name as a string.
        references = {name: f"{SOURCE_ALIAS}.{self.render_identifier(name)}" for name in used_names}
        return FromClause(f"{table} {SOURCE_ALIAS}", references)

    def fold_name(self, name: str) -> str:
        """Return the spelling under which users of this engine expect a column called `name`."""
        return name

    def cast_to_text(self, reference: str, min_length: int) -> str:
        """Return a column of any type as text with a binary collation, keeping at least `min_length` characters."""
        return self.render_cast(reference, "TEXT")

    def make_comparison_exact(self, operand: str) -> str:
        """Return the text `operand` in a form that equals only identical strings."""
        return operand

    def normalize_whitespace(self, operand: str) -> str:
        """Return the text `operand` without outer whitespace, and with inner whitespace as plain spaces."""
        collapsed = exp.RegexpReplace(
            this=wrap_fragment(operand),
            expression=self.build_string_literal(self.whitespace_pattern),
            replacement=self.build_string_literal(" "),
        )
        return self.render(exp.Trim(this=collapsed))

    def convert_to_lowercase(self, operand: str, uppercase_letters: str) -> str:
        """Return the text `operand` in lower case. `uppercase_letters` are the non-ASCII ones that must convert."""
        return f"LOWER({operand})"

    def strip_trailing_zeros(self, operand: str) -> str:
        """Return the text `operand` without the zeros at its end."""
        zero = self.build_string_literal("0")
        return self.render(exp.Trim(this=wrap_fragment(operand), expression=zero, position="TRAILING"))

    def add_bit_literal(self, literals: Sequence[str], bit: int) -> list[str]:
        """Return `literals`, extended by the text of a BIT column that holds `bit` if that is not a digit."""
        return list(literals)

    def render_code_lookup(self, operand: str, literals_by_code: Mapping[int, Sequence[str]]) -> str:
        """Return the code whose literals include the value of `operand`, or else NULL. It names `operand` once."""
        clauses = [f"WHEN {literal} THEN {code}" for code, literals in literals_by_code.items() for literal in literals]
        return f"CASE {operand} {' '.join(clauses)} END"

    def cast_to_number(self, reference: str) -> str:
        """Return a numeric column in a form that compares as a number."""
        return reference

    def cast_flag_to_number(self, reference: str) -> str:
        """Return a column that may be BOOLEAN, BIT or numeric as a number."""
        text = self.cast_to_text(reference, 0)
        return self.render_cast(f"CASE {text} WHEN 'true' THEN '1' WHEN 'false' THEN '0' ELSE {text} END", "DOUBLE")

    def cast_to_double(self, operand: str) -> str:
        """Return the number `operand` in double precision, as one operand."""
        return self.render_cast(operand, "DOUBLE")

    def render_like(self, operand: str, prefix: str, fragment: str, suffix: str) -> str:
        """Return the predicate that `operand` is the literal text `fragment` between two wildcard patterns."""
        escaped = "".join(f"!{letter}" if letter in f"!{self.like_wildcards}" else letter for letter in fragment)
        return f"{operand} LIKE {self.render_string(prefix + escaped + suffix)} ESCAPE '!'"

    def render_epoch_seconds(self, reference: str) -> str:
        """Return a date column as the whole seconds since 1970, in UTC."""
        return self.epoch_seconds_template.format(reference)

    def render_date_part(self, reference: str, part: DatePart) -> str:
        """Return `part` of a date column, in UTC."""
        return f"EXTRACT({part.upper()} FROM {self.utc_date_template.format(reference)})"

    def normalize_date(self, reference: str) -> str:
        """Return a date column in the form that `render_date_operands` takes."""
        return reference

    def render_date_operands(self, reference: str, instant: datetime) -> DateOperands:
        """Return the operands that compare a normalized date column with `instant`, which is in UTC."""
        literal = self.render_string(format_instant(instant) + UTC_OFFSET)
        return DateOperands(reference, self.render_cast(literal, "TIMESTAMPTZ"))


def format_instant(instant: datetime) -> str:
    """Return `instant` with six decimals and no offset, so that equal text with fewer digits sorts before it."""
    return instant.isoformat(" ", "microseconds")


def split_table_name(table_name: str) -> list[NamePart]:
    """Return the parts of `table_name` between the dots that are outside quotes, backticks and brackets."""
    if not _QUALIFIED_NAME.fullmatch(table_name):
        return [NamePart(table_name, is_quoted=False)]
    return [_unquote_part(text) for text in _NAME_PART_BEFORE_DOT.findall(table_name)]


def _unquote_part(text: str) -> NamePart:
    """Return the name that `text` spells, with or without quotes."""
    closing_quote = _CLOSING_QUOTES.get(text[0])
    inner_text = text[1:-1]
    if closing_quote and inner_text and text.endswith(closing_quote):
        return NamePart(inner_text.replace(2 * closing_quote, closing_quote), is_quoted=True)
    return NamePart(text, is_quoted=False)
