"""Writing an expression's tree as text that parses to the same tree."""

from collections.abc import Callable
from datetime import datetime
from enum import IntEnum, auto
from typing import NamedTuple

from dtviewer.data.cells import format_cell
from dtviewer.data.expressions import nodes
from dtviewer.data.expressions.functions import FUNCTIONS
from dtviewer.data.expressions.nodes import ColumnReference, Expression, Literal, Operation
from dtviewer.data.expressions.tokens import add_quotes, quote_name


class _Precedence(IntEnum):
    """How tightly an operator binds, in ascending order."""

    CONDITIONAL = auto()
    OR = auto()
    AND = auto()
    NOT = auto()
    COMPARISON = auto()
    SUM = auto()
    PRODUCT = auto()
    SIGN = auto()
    POWER = auto()
    ATOM = auto()


_INFIX_PRECEDENCES = {
    "or": _Precedence.OR,
    "and": _Precedence.AND,
    **dict.fromkeys(("<", "<=", "==", "!=", ">=", ">"), _Precedence.COMPARISON),
    **dict.fromkeys(("+", "-"), _Precedence.SUM),
    **dict.fromkeys(("*", "/", "//", "%"), _Precedence.PRODUCT),
    "**": _Precedence.POWER,
}
_LEFT_ASSOCIATIVE = (_Precedence.SUM, _Precedence.PRODUCT)


class _Fragment(NamedTuple):
    """The text of a node, and the precedence of its outermost operator."""

    text: str
    precedence: _Precedence

    def enclose_below(self, min_precedence: int) -> str:
        """Return the text, in parentheses if it binds less tightly than `min_precedence`."""
        return self.text if self.precedence >= min_precedence else f"({self.text})"


def format_expression(expression: Expression, get_name: Callable[[str], str]) -> str:
    """Return the text of `expression`, with `get_name(column_id)` for each column."""
    return _format_node(expression, get_name).text


def _format_node(node: Expression, get_name: Callable[[str], str]) -> _Fragment:
    if isinstance(node, ColumnReference):
        return _Fragment(quote_name(get_name(node.column_id)), _Precedence.ATOM)
    if isinstance(node, Literal):
        text = _format_literal(node)
        return _Fragment(text, _Precedence.SIGN if text.startswith("-") else _Precedence.ATOM)
    return _format_operation(node, [_format_node(operand, get_name) for operand in node.operands])


def _format_literal(literal: Literal) -> str:
    if literal.value is None:
        return "missing"
    text = format_cell(literal.value)
    return add_quotes(text, '"') if isinstance(literal.value, str | datetime) else text


def _format_operation(operation: Operation, operands: list[_Fragment]) -> _Fragment:
    name = operation.name
    first, *others = operands
    if name in (nodes.TO_NUMBER, nodes.TO_CONDITION):  # the context implies them
        return first
    if name in FUNCTIONS:
        return _Fragment(f"{name}({', '.join(operand.text for operand in operands)})", _Precedence.ATOM)
    if name == nodes.NEGATE:
        return _Fragment(f"-{first.enclose_below(_Precedence.SIGN)}", _Precedence.SIGN)
    if name == "not":
        return _Fragment(f"not {first.enclose_below(_Precedence.NOT)}", _Precedence.NOT)
    if name == nodes.CONDITIONAL:
        if_true, if_false = others
        text = f"{if_true.enclose_below(_Precedence.OR)} if {first.enclose_below(_Precedence.OR)} else {if_false.text}"
        return _Fragment(text, _Precedence.CONDITIONAL)
    if name in nodes.MEMBERSHIPS and len(others) > 1:
        members = ", ".join(member.text for member in others)
        return _Fragment(f"{first.enclose_below(_Precedence.SUM)} {name} ({members})", _Precedence.COMPARISON)
    symbol = {"in": "==", "not in": "!="}.get(name, name)
    precedence = _INFIX_PRECEDENCES[symbol]
    texts = [first.enclose_below(precedence if precedence in _LEFT_ASSOCIATIVE else precedence + 1)]
    texts.extend(operand.enclose_below(precedence + 1) for operand in others)
    return _Fragment(f" {symbol} ".join(texts), precedence)
