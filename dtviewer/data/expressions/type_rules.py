"""Building typed operations from their operands, with the implicit conversions that they allow."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from math import isnan
from typing import NamedTuple

from dtviewer.data.expressions import nodes
from dtviewer.data.expressions.array_backend import parse_number_label
from dtviewer.data.expressions.functions import FUNCTIONS, MAX_ROUNDING_DIGITS, Parameter, format_signature
from dtviewer.data.expressions.nodes import ColumnReference, Expression, ExpressionError, Literal, Operation, ValueType
from dtviewer.data.matching import LabelMatcher
from dtviewer.formatting import quote_text

# Among operands of different types, the first of these that occurs is the one that the others convert to.
_TYPE_PRIORITY = (ValueType.DATE, ValueType.NUMBER, ValueType.CONDITION, ValueType.TEXT)
_EQUALITY_MEMBERSHIPS = {"==": "in", "is": "in", "!=": "not in", "is not": "not in"}


class Operand(NamedTuple):
    """A node, with the `text` that spells it from the character at `start` on."""

    node: Expression
    text: str
    start: int

    def create_error(self, reason: str) -> ExpressionError:
        """Return the error that points at the operand."""
        return ExpressionError(reason, self.start, self.start + len(self.text))


def convert_operand(operand: Operand, value_type: ValueType) -> Expression:
    """Return the node of `operand` as `value_type`. Raise ExpressionError if there is no such conversion."""
    node = operand.node
    if node.value_type is value_type:
        return node
    if node.value_type is ValueType.MISSING and value_type is not ValueType.DATE:
        return Literal(None, value_type)
    if isinstance(node, Literal) and isinstance(node.value, str):
        return _convert_text_literal(operand, node.value, value_type)
    is_boolean_column = isinstance(node, ColumnReference) and bool(LabelMatcher(node.anchor_labels).boolean_indices)
    if value_type is ValueType.NUMBER and isinstance(node, ColumnReference) and node.has_numeric_labels:
        return Operation(nodes.TO_NUMBER, (node,), value_type)
    if is_boolean_column and value_type in (ValueType.CONDITION, ValueType.NUMBER):
        node = Operation(nodes.TO_CONDITION, (node,), ValueType.CONDITION)
    if node.value_type is ValueType.CONDITION and value_type is ValueType.NUMBER:
        node = Operation(nodes.TO_NUMBER, (node,), value_type)
    if node.value_type is value_type:
        return node
    reason = f"{quote_text(operand.text)} is {node.value_type}, but {value_type} is needed here."
    if value_type is ValueType.CONDITION:
        reason += " Compare it with a value."
    elif node.value_type is ValueType.DATE:
        reason += " Use a function such as year or days_between."
    raise operand.create_error(reason)


def build_binary_operation(symbol: str, left: Operand, right: Operand) -> Expression:
    """Return the node for a numeric operator. The difference of two dates is in days."""
    value_types = {left.node.value_type, right.node.value_type}
    is_date_difference = symbol == "-" and ValueType.DATE in value_types and ValueType.NUMBER not in value_types
    operand_type = ValueType.DATE if is_date_difference else ValueType.NUMBER
    operands = (convert_operand(left, operand_type), convert_operand(right, operand_type))
    return Operation(symbol, operands, ValueType.NUMBER)


def build_comparison(symbol: str, left: Operand, right: Operand) -> Expression:
    """Return the node for `left symbol right`, where `symbol` may also be "is" or "is not"."""
    if isinstance(left.node, Literal) and isinstance(right.node, Literal):
        raise left.create_error("Both sides are constants. A column's name goes in `backticks`, and not in quotes.")
    if symbol not in _EQUALITY_MEMBERSHIPS:
        value_type = _find_common_type([left, right])
        if value_type is ValueType.TEXT:
            raise left.create_error(f'Text has no order. Use == or in, as in {left.text} in ("a", "b").')
        return _build_value_comparison(symbol, left, right)
    membership = _EQUALITY_MEMBERSHIPS[symbol]
    subject, other = (right, left) if isinstance(left.node, Literal) else (left, right)
    if other.node.value_type is ValueType.MISSING:
        is_missing = Operation(nodes.IS_MISSING, (subject.node,), ValueType.CONDITION)
        return is_missing if membership == "in" else Operation("not", (is_missing,), ValueType.CONDITION)
    if isinstance(other.node, Literal):
        return build_membership(membership, subject, [other])
    return _build_value_comparison("==" if membership == "in" else "!=", left, right)


def build_membership(keyword: str, subject: Operand, members: Sequence[Operand]) -> Expression:
    """Return the node for `subject in members`, or for "not in"."""
    for member in members:
        if not isinstance(member.node, Literal):
            raise member.create_error("The list can hold only constants.")
        if member.node.value in (None, ""):
            raise member.create_error(f"To test for a missing value, write is_missing({subject.text}).")
    return Operation(keyword, _convert_for_comparison([subject, *members]), ValueType.CONDITION)


def build_conditional(condition: Operand, if_true: Operand, if_false: Operand) -> Expression:
    """Return the node for `if_true if condition else if_false`."""
    condition_node = convert_operand(condition, ValueType.CONDITION)
    branches = _convert_alternatives([if_true, if_false])
    return Operation(nodes.CONDITIONAL, (condition_node, *branches), branches[0].value_type)


def build_call(name: str, call: Operand, arguments: Sequence[Operand]) -> Expression:
    """Return the node for the function `name` with `arguments`. An error in their count points at `call`."""
    function = FUNCTIONS[name]
    required_count = sum(not parameter.is_optional for parameter in function.parameters)
    has_too_many = len(arguments) > len(function.parameters) and not function.is_variadic
    if len(arguments) < required_count or has_too_many:
        raise call.create_error(f"The number of arguments is wrong. Write {format_signature(name)}.")
    if function.result_type is None:
        operands = _convert_alternatives(arguments)
        return Operation(name, operands, operands[0].value_type)
    converted = [_convert_argument(argument, function.get_parameter(index)) for index, argument in enumerate(arguments)]
    return Operation(name, tuple(converted), function.result_type)


def _convert_argument(argument: Operand, parameter: Parameter) -> Expression:
    if parameter.value_type is None:
        return argument.node
    node = convert_operand(argument, parameter.value_type)
    if not parameter.is_literal:
        return node
    value = node.value if isinstance(node, Literal) else None
    if parameter.value_type is ValueType.TEXT and not value:
        raise argument.create_error('This argument must be some text in quotes, such as "abc".')
    if parameter.value_type is ValueType.NUMBER and value not in range(-MAX_ROUNDING_DIGITS, MAX_ROUNDING_DIGITS + 1):
        limit = MAX_ROUNDING_DIGITS
        raise argument.create_error(f"{parameter.name} must be an integer from -{limit} to {limit}.")
    return node


def _convert_text_literal(operand: Operand, text: str, value_type: ValueType) -> Literal:
    """Return the quoted `text` as a date or a number."""
    if value_type is ValueType.DATE:
        with suppress(ValueError, OverflowError):
            date = datetime.fromisoformat(text)
            if date.tzinfo:
                date = date.astimezone(UTC).replace(tzinfo=None)
            return Literal(date.replace(microsecond=0), value_type)
        raise operand.create_error(f'{quote_text(text)} is not a date. Write a date like "2025-01-31".')
    if value_type is ValueType.NUMBER and not isnan(parse_number_label(text)):
        return Literal(float(text), value_type)
    raise operand.create_error(
        f"{quote_text(text)} is text, but {value_type} is needed here. A column's name goes in `backticks`."
    )


def _find_common_type(operands: Sequence[Operand]) -> ValueType:
    value_types = {operand.node.value_type for operand in operands}
    return next((value_type for value_type in _TYPE_PRIORITY if value_type in value_types), ValueType.NUMBER)


def _convert_for_comparison(operands: Sequence[Operand]) -> tuple[Expression, ...]:
    """Return `operands` as one type. Conditions are compared as numbers."""
    value_type = _find_common_type(operands)
    if value_type is ValueType.CONDITION:
        value_type = ValueType.NUMBER
    return tuple(convert_operand(operand, value_type) for operand in operands)


def _build_value_comparison(symbol: str, left: Operand, right: Operand) -> Expression:
    return Operation(symbol, _convert_for_comparison([left, right]), ValueType.CONDITION)


def _convert_alternatives(operands: Sequence[Operand]) -> tuple[Expression, ...]:
    """Return `operands`, of which one becomes the result in each row, as one type."""
    value_type = _find_common_type(operands)
    for operand in operands:
        if operand.node.value_type is ValueType.DATE:
            raise operand.create_error("A date cannot be a result. Use a function such as year or days_between.")
    return tuple(convert_operand(operand, value_type) for operand in operands)
