"""Walking an expression's tree, to compute its value with a `Backend`."""

import operator
from collections.abc import Callable, Sequence

from dtviewer.data.expressions import functions, nodes
from dtviewer.data.expressions.backend import Backend, Value
from dtviewer.data.expressions.nodes import ColumnReference, Expression, Literal, Operation, ValueType
from dtviewer.data.matching import LabelMatcher

_BINARY_OPERATORS: dict[str, Callable[[Value, Value], Value]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}
_DERIVED_OPERATORS = {
    "//": functions.divide_floor,
    "%": functions.compute_remainder,
    "**": functions.compute_real_power,
}


def interpret_expression(expression: Expression, backend: Backend) -> Value:
    """Return the value of `expression` in the representation of `backend`."""
    if isinstance(expression, Literal):
        return backend.create_constant(expression)
    if isinstance(expression, ColumnReference):
        return backend.read_column(expression)
    if expression.name in functions.FUNCTIONS:
        value = _call_function(expression, backend)
    elif expression.name in nodes.MEMBERSHIPS:
        value = _test_membership(expression, backend)
    else:
        operands = [interpret_expression(operand, backend) for operand in expression.operands]
        value = _apply_operator(expression, operands, backend)
    return backend.discard_non_finite(value) if expression.value_type is ValueType.NUMBER else value


def _call_function(call: Operation, backend: Backend) -> Value:
    function = functions.FUNCTIONS[call.name]
    arguments = []
    for index, operand in enumerate(call.operands):
        if isinstance(operand, Literal) and function.get_parameter(index).is_literal:
            arguments.append(operand.value)
        else:
            arguments.append(interpret_expression(operand, backend))
    return function.compute(backend, *arguments)


def _apply_operator(operation: Operation, operands: Sequence[Value], backend: Backend) -> Value:
    """Return the value of `operation`, given the values of its `operands`."""
    name = operation.name
    first_node = operation.operands[0]
    match name:
        case "-" if first_node.value_type is ValueType.DATE:
            return functions.count_days(backend, operands[1], operands[0])
        case _ if name in _BINARY_OPERATORS:
            return _BINARY_OPERATORS[name](*operands)
        case _ if name in _DERIVED_OPERATORS:
            return _DERIVED_OPERATORS[name](backend, *operands)
        case nodes.NEGATE:
            return -operands[0]
        case "and" | "or":
            return backend.combine_conditions(name, operands)
        case "not":
            return backend.negate_condition(operands[0])
        case nodes.CONDITIONAL:
            return backend.select_value(*operands)
        case nodes.TO_NUMBER:
            return backend.convert_to_number(operands[0])
        case nodes.TO_CONDITION:
            assert isinstance(first_node, ColumnReference), f"operand={first_node!r} is not a column"
            return _convert_labels_to_condition(operands[0], first_node.anchor_labels, backend)
    return _compare_values(name, first_node.value_type, operands[0], operands[1], backend)


def _compare_values(symbol: str, value_type: ValueType, left: Value, right: Value, backend: Backend) -> Value:
    """Return the condition `left symbol right`, on two numbers, dates or texts."""
    if value_type is ValueType.TEXT:
        is_equal = backend.compare_texts(left, right)
        return is_equal if symbol == "==" else backend.negate_condition(is_equal)
    if value_type is ValueType.DATE:
        return backend.compare_numbers(symbol, backend.get_epoch_seconds(left), backend.get_epoch_seconds(right))
    return backend.compare_numbers(symbol, left, right)


def _test_membership(operation: Operation, backend: Backend) -> Value:
    """Return the condition that the first operand of `operation` is, or is not, one of the others."""
    subject, *members = operation.operands
    value = interpret_expression(subject, backend)
    if subject.value_type is ValueType.TEXT:
        labels = list(subject.anchor_labels) if isinstance(subject, ColumnReference) else []
        anchor_matcher = LabelMatcher(tuple(labels))
        selected_labels = [anchor_matcher.find_name(text) or text for text in nodes.list_literal_texts(operation)]
        labels = list(dict.fromkeys([*labels, *selected_labels]))
        is_member = backend.match_labels(value, labels, sorted(set(map(labels.index, selected_labels))))
    else:
        comparisons = [
            _compare_values("==", subject.value_type, value, interpret_expression(member, backend), backend)
            for member in members
        ]
        is_member = backend.combine_conditions("or", comparisons)
    return is_member if operation.name == "in" else backend.negate_condition(is_member)


def _convert_labels_to_condition(text: Value, labels: Sequence[str], backend: Backend) -> Value:
    """Return the truth value of `text`, whose two `labels` mean true and false. Any other label gives none."""
    true_index = LabelMatcher(labels).boolean_indices[True]
    is_known = backend.match_labels(text, labels, range(len(labels)))
    missing_condition = backend.create_constant(Literal(None, ValueType.CONDITION))
    return backend.select_value(is_known, backend.match_labels(text, labels, [true_index]), missing_condition)
