"""Converts the tokens of an equation to the structure that a deck writes as an editable equation."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from dtviewer.scene.math_markup import (
    BINARY_OPERATORS,
    RELATIONS,
    MathFraction,
    MathNode,
    MathOverbar,
    MathParentheses,
    MathRun,
    MathScript,
)
from dtviewer.teaching.derivations.notation import Fraction, TextToken, Token

_SUBSCRIPTS = "₀-ₜᵢ-ᵥⱼ"
_SUPERSCRIPTS = "⁰ⁱ⁴-ⁿ¹²³ᵃ-ᵡʰ-ʸ"
_ATOM_PATTERN = re.compile(
    rf"(?P<base>[0-9]+(?:[.,][0-9]+)*|[A-Za-z]+(?: [A-Za-z]{{2,}})*|\S)"
    rf"(?P<subscript>[{_SUBSCRIPTS}]*)(?P<superscript>[{_SUPERSCRIPTS}]*)"
)
_SYMBOLS = {"Σ": "∑", "-": "−"}
_MEANS = {"ȳ": "y"}
_THIN_SPACE = MathRun("\u2009", "italic")
_FUNCTION_NAMES = ("log", "ln", "max", "min")
_SQUARE = (MathRun("2", "italic"),)


def convert_tokens(tokens: Sequence[Token], *, has_result: bool = False) -> list[MathNode]:
    """Return `tokens` as math nodes. A `TextToken` stays literal text. With `has_result`, the last number is bold."""
    nodes: list[MathNode] = []
    for index, token in enumerate(tokens):
        if isinstance(token, Fraction):
            fraction = MathFraction(_parse_symbols(token.numerator), _parse_symbols(token.denominator))
            nodes.append(MathScript(MathParentheses([fraction]), superscript=_SQUARE) if token.is_squared else fraction)
        elif isinstance(token, TextToken):
            _append_text(nodes, str(token))
        elif has_result and index == len(tokens) - 1:
            nodes += map(_embolden_number, _parse_symbols(token))
        else:
            nodes += _parse_symbols(token)
    return nodes


def _append_text(nodes: list[MathNode], text: str) -> None:
    """Append literal `text` to `nodes`. PowerPoint puts no space between runs, so one is added unless after a sign."""
    previous_node = nodes[-1] if nodes else None
    if isinstance(previous_node, MathRun) and previous_node.style == "text":
        nodes[-1] = MathRun(f"{previous_node.text} {text}", "text")
        return
    is_after_sign = isinstance(previous_node, MathRun) and previous_node.text in RELATIONS + BINARY_OPERATORS
    if previous_node and not is_after_sign:
        nodes.append(_THIN_SPACE)
    nodes.append(MathRun(text, "text"))


def _embolden_number(node: MathNode) -> MathNode:
    return node._replace(style="bold") if isinstance(node, MathRun) and node.text[0].isdigit() else node


@lru_cache(maxsize=4096)
def _parse_symbols(text: str) -> tuple[MathNode, ...]:
    """Return the nodes of `text`, in which Unicode subscripts and superscripts follow their base."""
    nodes: list[MathNode] = []
    for match in _ATOM_PATTERN.finditer(text):
        node = _convert_atom(match["base"])
        if match["subscript"] or match["superscript"]:
            subscript = _parse_symbols(unicodedata.normalize("NFKC", match["subscript"]))
            superscript = _parse_symbols(unicodedata.normalize("NFKC", match["superscript"]))
            node = MathScript(node, subscript, superscript)
        nodes.append(node)
        if match["base"] in _FUNCTION_NAMES:
            nodes.append(_THIN_SPACE)
    return tuple(nodes)


def _convert_atom(text: str) -> MathNode:
    """Return the node of one number, word or symbol."""
    if text in _MEANS:
        return MathOverbar(MathRun(_MEANS[text], "italic"))
    if text in _SYMBOLS:
        return MathRun(_SYMBOLS[text], "upright")
    is_variable = len(text) == 1 and text.isalpha()
    if is_variable or text[0].isdigit():
        return MathRun(text, "italic")
    return MathRun(text, "text" if " " in text else "upright")
