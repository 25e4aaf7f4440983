"""Parsing an expression's text into a typed tree.

Python's `ast` supplies the grammar. Its tree is only read, and never compiled or run.
"""

import ast
import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate, islice, pairwise
from typing import Protocol

from dtviewer.data.column_names import resolve_name
from dtviewer.data.expressions import nodes, type_rules
from dtviewer.data.expressions.functions import FUNCTIONS
from dtviewer.data.expressions.nodes import ColumnReference, Expression, ExpressionError, Literal, Operation, ValueType
from dtviewer.data.expressions.tokens import CONSTANTS, TOO_LONG_MESSAGE, Token, TokenKind, split_tokens
from dtviewer.data.expressions.type_rules import Operand, convert_operand
from dtviewer.errors import Error
from dtviewer.formatting import quote_text

_MAX_DEPTH = 100
_MAX_BRACKET_DEPTH = 20
_MAX_NODES = 400
_TOO_DEEP_MESSAGE = "The expression is nested too deeply. Divide it among several computed columns."
_CONDITIONAL_USAGE = "Write a if condition else b, or if(condition, a, b)."
_CLOSING_BRACKETS = {"(": ")", "[": "]"}
_SYMBOLS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.GtE: ">=",
    ast.Gt: ">",
    ast.Is: "is",
    ast.IsNot: "is not",
    ast.In: "in",
    ast.NotIn: "not in",
    ast.And: "and",
    ast.Or: "or",
}


class Scope(Protocol):
    """The columns that an expression may use."""

    def resolve_column(self, name: str) -> ColumnReference:
        """Return the column that `name` stands for. Raise Error if there is none."""

    def check_label(self, reference: ColumnReference, label: str) -> None:
        """Raise Error if comparing the column with `label` is a mistake."""


def parse_expression(text: str, scope: Scope) -> Expression:
    """Return the tree of `text`, which gives a number, a condition or text. Raise ExpressionError at a fault."""
    tokens = split_tokens(text)
    if not tokens:
        raise ExpressionError("The expression is empty.", 0, len(text))
    _check_token_order(text, tokens)
    root = _TreeBuilder(text, tokens, scope).build_root()
    if len(list(islice(nodes.iterate_nodes(root.node), _MAX_NODES + 1))) > _MAX_NODES:
        raise root.create_error(TOO_LONG_MESSAGE)
    if not nodes.collect_references(root.node):
        raise root.create_error(
            "The expression uses no column. A column's name goes in `backticks`, and not in quotes."
        )
    if root.node.value_type is ValueType.DATE:
        convert_operand(root, ValueType.NUMBER)  # raises the error that names the functions of dates
    return root.node


def _check_token_order(text: str, tokens: Sequence[Token]) -> None:
    """Raise ExpressionError for the common faults, which `ast` would report less precisely."""
    open_brackets: list[Token] = []
    for token in tokens:
        if token.kind is not TokenKind.SYMBOL:
            continue
        if token.value in _CLOSING_BRACKETS:
            open_brackets.append(token)
            if len(open_brackets) > _MAX_BRACKET_DEPTH:
                raise ExpressionError(_TOO_DEEP_MESSAGE, token.start, token.end)
        elif token.ends_operand and (not open_brackets or _CLOSING_BRACKETS[open_brackets.pop().value] != token.value):
            raise ExpressionError("This bracket was not opened.", token.start, token.end)
    for previous, token in pairwise(tokens):
        if previous.ends_operand and token.kind is not TokenKind.SYMBOL:
            if previous.kind is TokenKind.NAME and previous.value == "if":
                raise ExpressionError(_CONDITIONAL_USAGE, previous.start, previous.end)
            spelling = quote_text(text[token.start : token.end])
            reason = f"An operator is missing before {spelling}. A name with spaces goes in `backticks`."
            raise ExpressionError(reason, token.start, token.end)
    last = tokens[-1]
    if not last.ends_operand:
        spelling = quote_text(text[last.start : last.end])
        raise ExpressionError(f"A value is missing after {spelling}.", last.start, last.end)
    if open_brackets:
        raise ExpressionError("This bracket is not closed.", open_brackets[-1].start, open_brackets[-1].end)


class _TreeBuilder:
    """Translates the Python syntax tree of `tokens` into an `Expression`, and refuses every other construct."""

    def __init__(self, text: str, tokens: Sequence[Token], scope: Scope) -> None:
        self._text = text
        self._tokens = tokens
        self._scope = scope
        spellings = [token.python_spelling for token in tokens]
        self._source = " ".join(spellings)
        self._source_offsets = [0, *accumulate(len(spelling) + 1 for spelling in spellings[:-1])]

    def build_root(self) -> Operand:
        """Return the whole expression."""
        try:
            tree = ast.parse(self._source, mode="eval")
        except (RecursionError, MemoryError):
            raise ExpressionError(_TOO_DEEP_MESSAGE, 0, len(self._text)) from None
        except SyntaxError as error:
            raise self._describe_syntax_error(error) from None
        return self._build_operand(tree.body, depth=0)

    def _describe_syntax_error(self, error: SyntaxError) -> ExpressionError:
        symbols = [token.value for token in self._tokens if token.kind is TokenKind.SYMBOL]
        if symbols.count("if") > symbols.count("else"):
            token = next(token for token in self._tokens if token.kind is TokenKind.SYMBOL and token.value == "if")
            return ExpressionError(f"An if has no else. {_CONDITIONAL_USAGE}", token.start, token.end)
        token = self._get_token(max((error.offset or 1) - 1, 0))
        spelling = quote_text(self._text[token.start : token.end])
        return ExpressionError(f"{spelling} is not expected here.", token.start, token.end)

    def _get_token(self, source_offset: int) -> Token:
        return self._tokens[bisect_right(self._source_offsets, source_offset) - 1]

    def _locate_node(self, node: ast.expr) -> Operand:
        """Return the text and the position of `node`, as an operand that has no value yet."""
        start = self._get_token(node.col_offset).start
        end = self._get_token((node.end_col_offset or 1) - 1).end
        return Operand(Literal(None, ValueType.MISSING), self._text[start:end], start)

    def _build_operand(self, node: ast.expr, depth: int) -> Operand:
        location = self._locate_node(node)
        if depth > _MAX_DEPTH:
            raise location.create_error(_TOO_DEEP_MESSAGE)

        def build_child(child: ast.expr) -> Operand:
            return self._build_operand(child, depth + 1)

        return location._replace(node=self._build_node(node, location, build_child))

    def _build_node(self, node: ast.expr, location: Operand, build_child: Callable[[ast.expr], Operand]) -> Expression:
        match node:
            case ast.Name():
                return self._build_leaf(self._get_token(node.col_offset), location)
            case ast.UnaryOp(op=ast.Not()):
                condition = convert_operand(build_child(node.operand), ValueType.CONDITION)
                return Operation("not", (condition,), ValueType.CONDITION)
            case ast.UnaryOp():
                number = convert_operand(build_child(node.operand), ValueType.NUMBER)
                return _negate_number(number) if isinstance(node.op, ast.USub) else number
            case ast.BinOp():
                symbol = _SYMBOLS[type(node.op)]
                return type_rules.build_binary_operation(symbol, build_child(node.left), build_child(node.right))
            case ast.BoolOp():
                conditions = [convert_operand(build_child(value), ValueType.CONDITION) for value in node.values]
                return Operation(_SYMBOLS[type(node.op)], tuple(conditions), ValueType.CONDITION)
            case ast.IfExp():
                if_true = build_child(node.body)
                return type_rules.build_conditional(build_child(node.test), if_true, build_child(node.orelse))
            case ast.Compare():
                return self._build_comparisons(node, build_child)
            case ast.Call(func=ast.Name(), keywords=[]):
                return self._build_call(node, location, build_child)
            case ast.Tuple() | ast.List():
                raise location.create_error("A list is allowed only after in. A decimal is written with a point.")
        raise location.create_error(f"{quote_text(location.text)} is not a valid part of an expression.")

    def _build_leaf(self, token: Token, location: Operand) -> Expression:
        if token.kind is TokenKind.TEXT:
            return Literal(token.value, ValueType.TEXT)
        if token.kind is TokenKind.CONSTANT:
            value = CONSTANTS[token.value]
            return Literal(value, ValueType.MISSING if value is None else ValueType.CONDITION)
        if token.kind is TokenKind.NUMBER:
            if math.isinf(float(token.value)):
                raise location.create_error("This number is too large.")
            return Literal(float(token.value), ValueType.NUMBER)
        try:
            return self._scope.resolve_column(token.value)
        except Error as error:
            raise location.create_error(str(error)) from error

    def _build_comparisons(self, node: ast.Compare, build_child: Callable[[ast.expr], Operand]) -> Expression:
        """Return one comparison, or the conjunction of a chain such as 0 < x < 1."""
        comparisons = []
        left = build_child(node.left)
        for operator, comparator in zip(node.ops, node.comparators, strict=True):
            symbol = _SYMBOLS[type(operator)]
            if symbol in nodes.MEMBERSHIPS:
                elements = comparator.elts if isinstance(comparator, ast.Tuple | ast.List) else [comparator]
                members = list(map(build_child, elements))
                if not members or len(node.ops) > 1 or isinstance(left.node, Literal):
                    reason = 'Write x in ("a", "b"), or contains(x, "a") to search in text.'
                    raise self._locate_node(node).create_error(reason)
                comparisons.append(type_rules.build_membership(symbol, left, members))
                self._check_labels(comparisons[-1], members)
            else:
                right = build_child(comparator)
                comparisons.append(type_rules.build_comparison(symbol, left, right))
                self._check_labels(comparisons[-1], [left, right])
                left = right
        return comparisons[0] if len(comparisons) == 1 else Operation("and", tuple(comparisons), ValueType.CONDITION)

    def _check_labels(self, comparison: Expression, operands: Sequence[Operand]) -> None:
        """Have the scope check the literals among `operands`, if `comparison` compares a category with them."""
        column = comparison.operands[0] if isinstance(comparison, Operation) else None
        if not isinstance(column, ColumnReference) or column.value_type is not ValueType.TEXT:
            return
        for operand in operands:
            if isinstance(operand.node, Literal) and isinstance(operand.node.value, str):
                try:
                    self._scope.check_label(column, operand.node.value)
                except Error as error:
                    raise operand.create_error(str(error)) from error

    def _build_call(self, node: ast.Call, location: Operand, build_child: Callable[[ast.expr], Operand]) -> Expression:
        token = self._get_token(node.func.col_offset)
        try:
            name = resolve_name(token.value, [*FUNCTIONS, nodes.CONDITIONAL], "The list of functions does not have")
        except Error as error:
            raise ExpressionError(str(error), token.start, token.end) from error
        arguments = list(map(build_child, node.args))
        if name != nodes.CONDITIONAL:
            return type_rules.build_call(name, location, arguments)
        match arguments:
            case [condition, if_true, if_false]:
                return type_rules.build_conditional(condition, if_true, if_false)
        raise location.create_error(_CONDITIONAL_USAGE)


def _negate_number(number: Expression) -> Expression:
    """Return the negative of `number`, as a literal if it is one."""
    if isinstance(number, Literal) and isinstance(number.value, float):
        return Literal(-number.value, ValueType.NUMBER)
    return Operation(nodes.NEGATE, (number,), ValueType.NUMBER)
