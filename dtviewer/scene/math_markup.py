"""The structure of an equation, from which a deck writes an editable one, and its size in PowerPoint's math font."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from dtviewer.scene import fonts

RELATIONS = "=≈≠<>≤≥←→"
BINARY_OPERATORS = "+−×±·"
# Upper estimates of Cambria Math's metrics, in font sizes.
_DIGIT_WIDTH = 0.56
_OPERATOR_WIDTH = 0.75
_RELATION_SPACING = 0.28
_OPERATOR_SPACING = 0.23
_CHARACTER_WIDTHS = {".": 0.22, ",": 0.4, "(": 0.42, ")": 0.42, "/": 0.5, " ": 0.25, "\u2009": 0.2}
_LOWER_CASE_WIDTH = 0.66
_SYMBOL_WIDTH = 0.95
TEXT_WIDTH_FACTOR = 1.16  # of a word, relative to the drawn font
_BOLD_WIDTH_FACTOR = 1.08
_SCRIPT_SCALE = 0.8
_FRACTION_PADDING = 0.25
_PARENTHESES_WIDTH = 1.2
_LINE_HEIGHT = 1.2
_SCRIPT_LINE_HEIGHT = 1.35
_FRACTION_HEIGHT = 2.5
_TALL_FRACTION_HEIGHT = 3.0  # with parentheses around it, or a script in it


class MathRun(NamedTuple):
    """Characters of one style: italic variables and numbers, upright symbols, a bold result, or literal text."""

    text: str
    style: Literal["italic", "upright", "bold", "text"]


class MathFraction(NamedTuple):
    """A stacked fraction."""

    numerator: Sequence["MathNode"]
    denominator: Sequence["MathNode"]


class MathScript(NamedTuple):
    """`base` with a subscript, a superscript or both. An absent one is empty."""

    base: "MathNode"
    subscript: Sequence["MathNode"] = ()
    superscript: Sequence["MathNode"] = ()


class MathParentheses(NamedTuple):
    """Parentheses that grow to the height of `content`."""

    content: Sequence["MathNode"]


class MathOverbar(NamedTuple):
    """`base` with a bar above it, as for a mean."""

    base: MathRun


MathNode = MathRun | MathFraction | MathScript | MathParentheses | MathOverbar


def estimate_math_width(nodes: Sequence[MathNode]) -> float:
    """Return an upper estimate of the width of `nodes` in PowerPoint, in points at the default font size."""
    return fonts.DEFAULT_SIZE * _sum_widths(nodes)


def estimate_math_height(nodes: Sequence[MathNode]) -> float:
    """Return an upper estimate of the height of `nodes` in PowerPoint, in points at the default font size."""
    return fonts.DEFAULT_SIZE * max(map(_estimate_height, nodes), default=_LINE_HEIGHT)


def _sum_widths(nodes: Sequence[MathNode]) -> float:
    return sum(map(_estimate_width, nodes))


def _estimate_width(node: MathNode) -> float:
    """Return the width of `node`, in font sizes."""
    if isinstance(node, MathRun):
        return _estimate_run_width(node)
    if isinstance(node, MathFraction):
        return max(_sum_widths(node.numerator), _sum_widths(node.denominator)) + _FRACTION_PADDING
    if isinstance(node, MathScript):
        script_width = max(_sum_widths(node.subscript), _sum_widths(node.superscript))
        return _estimate_width(node.base) + _SCRIPT_SCALE * script_width
    if isinstance(node, MathParentheses):
        return _sum_widths(node.content) + _PARENTHESES_WIDTH
    return _estimate_run_width(node.base)


@lru_cache(maxsize=4096)
def _estimate_run_width(run: MathRun) -> float:
    if run.style == "text" or (len(run.text) > 1 and run.text.isalpha()):
        return TEXT_WIDTH_FACTOR * fonts.measure_width(run.text) / fonts.DEFAULT_SIZE
    width = sum(map(_estimate_character_width, run.text))
    return _BOLD_WIDTH_FACTOR * width if run.style == "bold" else width


def _estimate_character_width(character: str) -> float:
    """Return the width of `character` with the spacing around it, in font sizes."""
    if character.isdigit():
        return _DIGIT_WIDTH
    if character in RELATIONS:
        return _OPERATOR_WIDTH + 2 * _RELATION_SPACING
    if character in BINARY_OPERATORS:
        return _OPERATOR_WIDTH + 2 * _OPERATOR_SPACING
    if character.islower():
        return _LOWER_CASE_WIDTH
    return _CHARACTER_WIDTHS.get(character, _SYMBOL_WIDTH)


def _estimate_height(node: MathNode) -> float:
    """Return the height of `node`, in font sizes."""
    if isinstance(node, MathFraction):
        has_script = any(isinstance(part, MathScript) for part in (*node.numerator, *node.denominator))
        return _TALL_FRACTION_HEIGHT if has_script else _FRACTION_HEIGHT
    if isinstance(node, MathScript):
        return max(_SCRIPT_LINE_HEIGHT, _estimate_height(node.base))
    if isinstance(node, MathParentheses):
        return _TALL_FRACTION_HEIGHT
    return _LINE_HEIGHT
