"""The `Backend` that renders a computed column's expression as SQL.

Every number is a double, so that no engine divides integers or rounds decimals. A condition is a predicate, as some
engines have no boolean values, and SQL's three-valued logic is also the expression's.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum, auto
from typing import Literal, Protocol

from dtviewer.data.expressions import nodes
from dtviewer.data.expressions.backend import DatePart, MathFunction, TextPosition
from dtviewer.data.expressions.nodes import ColumnReference, ValueType
from dtviewer.errors import Error
from dtviewer.export.sql import spellings
from dtviewer.export.sql.dialects.base import SqlDialect

MAX_EXPRESSION_CHARACTERS = 500_000
_EPOCH = datetime(1970, 1, 1)
_SQL_COMPARISONS = {"==": "=", "!=": "<>"}
_PREDICATES_BY_CONSTANT: dict[object, str] = {True: "1 = 1", False: "1 = 0", None: "NULLIF(0, 0) = 0"}


class Precedence(IntEnum):
    """How tightly the outermost operator of a fragment binds, in ascending order."""

    LOGICAL = auto()
    COMPARISON = auto()
    SUM = auto()
    PRODUCT = auto()
    ATOM = auto()


@dataclass(frozen=True)
class SqlValue:
    """A fragment of SQL. The operators of numbers build larger ones."""

    text: str
    value_type: ValueType
    dialect: SqlDialect = field(repr=False)
    precedence: Precedence = Precedence.ATOM
    constant: object = None  # of a literal
    column_id: str | None = None  # of an input, whose type in the database is unknown
    case_clauses: str = ""  # of a searched CASE, which can continue another instead of nesting in it
    is_nullable: bool = True

    def __post_init__(self) -> None:
        if len(self.text) > MAX_EXPRESSION_CHARACTERS:
            raise Error("A computed column's SQL would be too long for a database. Simplify its expression.")

    def enclose_below(self, min_precedence: int) -> str:
        """Return the text, in parentheses if it binds less tightly than `min_precedence`."""
        return self.text if self.precedence >= min_precedence else f"({self.text})"

    def __add__(self, other: "SqlValue | float") -> "SqlValue":
        return self._combine("+", other, Precedence.SUM)

    def __sub__(self, other: "SqlValue | float") -> "SqlValue":
        return self._combine("-", other, Precedence.SUM)

    def __mul__(self, other: "SqlValue | float") -> "SqlValue":
        return self._combine("*", other, Precedence.PRODUCT)

    def __truediv__(self, other: "SqlValue | float") -> "SqlValue":
        if isinstance(other, SqlValue) and not other.constant:
            other = SqlValue(f"NULLIF({other.text}, 0)", ValueType.NUMBER, self.dialect)
        return self._combine("/", other, Precedence.PRODUCT)

    def __neg__(self) -> "SqlValue":
        return SqlValue(f"(-{self.enclose_below(Precedence.ATOM)})", ValueType.NUMBER, self.dialect)

    def _combine(self, symbol: str, other: "SqlValue | float", precedence: Precedence) -> "SqlValue":
        right = other if isinstance(other, SqlValue) else _create_number(other, self.dialect)
        text = f"{self.enclose_below(precedence)} {symbol} {right.enclose_below(precedence + 1)}"
        return SqlValue(text, ValueType.NUMBER, self.dialect, precedence)


class InputRenderer(Protocol):
    """Renders the columns that an expression reads."""

    def render_input(self, reference: ColumnReference) -> str:
        """Return the column as one operand. It is a double if `reference` is a number."""

    def render_label_test(
        self, operand: str, column_id: str | None, labels: Sequence[str], selected_indices: Sequence[int]
    ) -> str:
        """Return the predicate of `Backend.match_labels`. `column_id` is None unless `operand` is a column."""


class SqlBackend:
    """See `Backend` for the meaning of each method."""

    def __init__(self, inputs: InputRenderer, dialect: SqlDialect) -> None:
        self._inputs = inputs
        self._dialect = dialect

    def read_column(self, reference: ColumnReference) -> SqlValue:
        """Return the operand for an input column."""
        text = self._inputs.render_input(reference)
        return SqlValue(text, reference.value_type, self._dialect, column_id=reference.column_id)

    def create_constant(self, literal: nodes.Literal) -> SqlValue:
        """Return a literal. A date has no text, as only its parts are rendered."""
        dialect = self._dialect
        value = literal.value
        if literal.value_type is ValueType.CONDITION:
            return self._create_condition(_PREDICATES_BY_CONSTANT[value])
        if isinstance(value, datetime):
            return SqlValue("", ValueType.DATE, dialect, constant=value)
        if isinstance(value, float):
            return _create_number(value, dialect)
        if literal.value_type is ValueType.TEXT:
            text = dialect.render_string(str(value)) if value else dialect.cast_to_text("NULL", 0)
            return SqlValue(text, ValueType.TEXT, dialect)
        return self._create_double("NULL")

    def discard_non_finite(self, number: SqlValue) -> SqlValue:
        """Return `number` itself, as each division already guards against zero."""
        return number

    def apply_function(self, function: MathFunction, number: SqlValue) -> SqlValue:
        """Return the call. Some engines give FLOOR an integer type."""
        call = self._dialect.math_templates[function].format(number.text)
        return self._create_double(call) if function == "floor" else SqlValue(call, ValueType.NUMBER, self._dialect)

    def compute_power(self, base: SqlValue, exponent: SqlValue) -> SqlValue:
        """Return the call of POWER."""
        return SqlValue(f"POWER({base.text}, {exponent.text})", ValueType.NUMBER, self._dialect)

    def compare_numbers(self, symbol: str, left: SqlValue, right: SqlValue) -> SqlValue:
        """Return the comparison."""
        return self._create_condition(f"{left.text} {_SQL_COMPARISONS.get(symbol, symbol)} {right.text}")

    def combine_conditions(self, keyword: Literal["and", "or"], conditions: Sequence[SqlValue]) -> SqlValue:
        """Return the predicates joined by AND or OR."""
        if len(conditions) == 1:
            return conditions[0]
        text = f" {keyword.upper()} ".join(condition.enclose_below(Precedence.COMPARISON) for condition in conditions)
        return SqlValue(text, ValueType.CONDITION, self._dialect, Precedence.LOGICAL)

    def negate_condition(self, condition: SqlValue) -> SqlValue:
        """Return the predicate under NOT."""
        return self._create_condition(f"NOT ({condition.text})", is_nullable=condition.is_nullable)

    def test_missing(self, value: SqlValue) -> SqlValue:
        """Return the predicate IS NULL."""
        operand = self.convert_to_number(value) if value.value_type is ValueType.CONDITION else value
        return self._create_condition(f"{operand.enclose_below(Precedence.ATOM)} IS NULL", is_nullable=False)

    def select_value(self, condition: SqlValue, if_true: SqlValue, if_false: SqlValue | None = None) -> SqlValue:
        """Return a CASE. A chain of alternatives is one CASE, as SQL Server nests only ten."""
        if if_false and if_false.value_type is ValueType.CONDITION:
            number = self.select_value(condition, self.convert_to_number(if_true), self.convert_to_number(if_false))
            return self._create_condition(f"{number.text} = 1")
        clauses = [f"WHEN {condition.text} THEN {self._render_result(if_true)}"]
        if if_false and if_false.case_clauses:
            if condition.is_nullable:
                clauses.append(f"WHEN {self.test_missing(condition).text} THEN NULL")
            clauses.append(if_false.case_clauses)
        elif if_false:
            keyword = f"WHEN NOT ({condition.text}) THEN" if condition.is_nullable else "ELSE"
            clauses.append(f"{keyword} {self._render_result(if_false)}")
        case_clauses = " ".join(clauses)
        return SqlValue(f"CASE {case_clauses} END", if_true.value_type, self._dialect, case_clauses=case_clauses)

    def convert_to_number(self, value: SqlValue) -> SqlValue:
        """Return a predicate as 1 or 0, or cast a category."""
        dialect = self._dialect
        if value.value_type is ValueType.CONDITION:
            return self.select_value(value, _create_number(1.0, dialect), _create_number(0.0, dialect))
        return self._create_double(dialect.cast_flag_to_number(value.text))

    def get_epoch_seconds(self, date: SqlValue) -> SqlValue:
        """Return the dialect's expression, or a literal for a constant."""
        if isinstance(date.constant, datetime):
            return _create_number((date.constant - _EPOCH).total_seconds(), self._dialect)
        return self._create_double(self._dialect.render_epoch_seconds(date.text))

    def get_date_part(self, date: SqlValue, part: DatePart) -> SqlValue:
        """Return the dialect's expression, or a literal for a constant."""
        if isinstance(date.constant, datetime):
            return _create_number(float(getattr(date.constant, part)), self._dialect)
        return self._create_double(self._dialect.render_date_part(date.text, part))

    def match_labels(self, text: SqlValue, labels: Sequence[str], selected_indices: Sequence[int]) -> SqlValue:
        """Return the predicate that a split on such categories would have."""
        return self._create_condition(
            self._inputs.render_label_test(text.text, text.column_id, labels, selected_indices)
        )

    def search_text(self, text: SqlValue, fragment: str, position: TextPosition) -> SqlValue:
        """Return the predicate LIKE, in which `fragment` has no wildcards."""
        dialect = self._dialect
        operand = dialect.normalize_whitespace(dialect.cast_to_text(text.text, 0))
        # Not every engine's LOWER converts letters outside ASCII.
        for letter in dict.fromkeys(spellings.list_non_ascii_letters(fragment)):
            if letter.upper().lower() == letter:
                operand = (
                    f"REPLACE({operand}, {dialect.render_string(letter.upper())}, {dialect.render_string(letter)})"
                )
        prefix = "" if position == "start" else "%"
        suffix = "" if position == "end" else "%"
        return self._create_condition(dialect.render_like(f"LOWER({operand})", prefix, fragment, suffix))

    def compare_texts(self, left: SqlValue, right: SqlValue) -> SqlValue:
        """Return the equality of both texts in lower case."""
        dialect = self._dialect
        keys = [f"LOWER({dialect.normalize_whitespace(dialect.cast_to_text(side.text, 0))})" for side in (left, right)]
        return self._create_condition(" = ".join(keys))

    def _create_condition(self, text: str, *, is_nullable: bool = True) -> SqlValue:
        return SqlValue(text, ValueType.CONDITION, self._dialect, Precedence.COMPARISON, is_nullable=is_nullable)

    def _create_double(self, operand: str) -> SqlValue:
        return SqlValue(self._dialect.cast_to_double(operand), ValueType.NUMBER, self._dialect)

    def _render_result(self, value: SqlValue) -> str:
        """Return `value` as a result of a CASE, all of which must have one type."""
        is_text_column = value.value_type is ValueType.TEXT and value.column_id is not None
        return self._dialect.cast_to_text(value.text, 0) if is_text_column else value.text


def _create_number(number: float, dialect: SqlDialect) -> SqlValue:
    text = dialect.render_double(number)
    if dialect.reads_exponent_as_decimal:
        text = dialect.cast_to_double(text)
    elif text.startswith("-"):
        text = f"({text})"
    return SqlValue(text, ValueType.NUMBER, dialect, constant=number)
