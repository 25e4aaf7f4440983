"""The typed syntax tree of an expression. It refers to columns by id, so a rename cannot redirect it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum

from dtviewer.data.source_table import ColumnType
from dtviewer.errors import Error

# The operations that are not named after their symbol or their function.
NEGATE = "negate"
CONDITIONAL = "if"  # its operands are the condition, the value if it holds, and the value if it does not
IS_MISSING = "is_missing"
TO_NUMBER = "to_number"
TO_CONDITION = "to_condition"
MEMBERSHIPS = ("in", "not in")  # the operands after the first are literals


class ValueType(StrEnum):
    """The type of a node. Each value is the noun phrase for it in a message."""

    NUMBER = "a number"
    DATE = "a date"
    TEXT = "text"
    CONDITION = "a condition"
    MISSING = "a missing value"  # the literal, until its context gives it another type


@dataclass(frozen=True)
class Literal:
    """A constant. None is the missing value."""

    value: float | bool | str | datetime | None
    value_type: ValueType


@dataclass(frozen=True)
class ColumnReference:
    """An input column, with what the expression assumes about it."""

    column_id: str
    column_type: ColumnType  # what its values are read as
    anchor_labels: tuple[str, ...] = ()  # see `list_anchor_labels`
    has_numeric_labels: bool = False  # it is a category whose labels are all numbers

    @property
    def value_type(self) -> ValueType:
        """The type of the column's values. A duration is a number of seconds."""
        if self.column_type is ColumnType.DATE:
            return ValueType.DATE
        return ValueType.NUMBER if self.column_type.base_type is ColumnType.NUMBER else ValueType.TEXT


@dataclass(frozen=True)
class Operation:
    """The operator or function `name`, applied to `operands`."""

    name: str
    operands: tuple["Expression", ...]
    value_type: ValueType


Expression = Literal | ColumnReference | Operation


class ExpressionError(Error):
    """A fault in the characters from `start` up to `end` of an expression's text."""

    def __init__(self, reason: str, start: int, end: int) -> None:
        super().__init__(f"At character {start + 1:,}: {reason}")
        self.start = start
        self.end = end


def iterate_nodes(expression: Expression) -> Iterator[Expression]:
    """Yield every node of `expression`, from left to right and each before its operands."""
    stack = [expression]
    while stack:
        node = stack.pop()
        yield node
        if isinstance(node, Operation):
            stack.extend(reversed(node.operands))


def collect_references(expression: Expression) -> dict[str, ColumnReference]:
    """Return the input columns of `expression` by id, in order of first use."""
    return {node.column_id: node for node in iterate_nodes(expression) if isinstance(node, ColumnReference)}


def map_compared_labels(expression: Expression, map_labels: Callable[[str, list[str]], tuple[str, ...]]) -> Expression:
    """Return `expression` with the labels that a column is compared with replaced by `map_labels(id, labels)`."""
    if not isinstance(expression, Operation):
        return expression
    column = expression.operands[0]
    if expression.name in MEMBERSHIPS and isinstance(column, ColumnReference) and column.value_type is ValueType.TEXT:
        labels = map_labels(column.column_id, list_literal_texts(expression))
        return replace(expression, operands=(column, *(Literal(label, ValueType.TEXT) for label in labels)))
    operands = [map_compared_labels(operand, map_labels) for operand in expression.operands]
    return replace(expression, operands=tuple(operands))


def list_literal_texts(operation: Operation) -> list[str]:
    """Return the text literals that follow the first operand of `operation`."""
    return [str(operand.value) for operand in operation.operands[1:] if isinstance(operand, Literal)]
