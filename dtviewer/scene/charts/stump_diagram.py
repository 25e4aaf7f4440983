"""A tree of one split that shows only its predictions, for calculations whose row weights are listed beside it."""

from collections.abc import Sequence
from typing import NamedTuple

from dtviewer.model.tree.split import Split
from dtviewer.scene import fonts
from dtviewer.scene.shapes import CENTRE, Box, Line, Rect, Scene, Shape, Text, flatten_scene
from dtviewer.scene.theme import Theme, get_contrasting_colour
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.text.labels.condition_text import format_branch_condition, format_branch_label

_PADDING = 4.0
_BOX_HEIGHT = LINE_HEIGHT + 2 * _PADDING
_EDGE_HEIGHT = 2 * LINE_HEIGHT
_MIN_COLUMN_WIDTH = 110.0
_CORNER_RADIUS = 5.0
_EDGE_WIDTH = 1.6
_MAX_LISTED_VALUES = 3
STUMP_HEIGHT = 2 * _BOX_HEIGHT + _EDGE_HEIGHT


class StumpLeaf(NamedTuple):
    """The text and the colour of a leaf."""

    text: str
    fill: str


def draw_stump(split: Split, leaves: Sequence[StumpLeaf], max_width: float, theme: Theme) -> Scene:
    """Draw `split` above `leaves`, which are in the order of its branches."""
    labels = [format_branch_label(split, branch, _MAX_LISTED_VALUES) for branch in range(len(leaves))]
    text_width = max(fonts.measure_width(text, bold=True) for text in [*labels, *(leaf.text for leaf in leaves)])
    column_width = min(max_width / len(leaves), max(_MIN_COLUMN_WIDTH, text_width + 8 * _PADDING))
    width = column_width * len(leaves)
    leaf_top = _BOX_HEIGHT + _EDGE_HEIGHT
    label_top = _BOX_HEIGHT + (_EDGE_HEIGHT - LINE_HEIGHT) / 2
    elbow_y = _BOX_HEIGHT / 2
    shapes: list[Shape] = []
    for branch, (label, leaf) in enumerate(zip(labels, leaves, strict=True)):
        x = (branch + 0.5) * column_width
        shapes.append(Line([(width / 2, elbow_y), (x, elbow_y), (x, leaf_top)], theme.edge, _EDGE_WIDTH))
        shapes.append(_build_box(label, (x, label_top), column_width, theme.label_fill, is_card=False))
        shapes.append(_build_box(leaf.text, (x, leaf_top), column_width, leaf.fill, is_card=True))
    root = _build_box(split.column.display_name, (width / 2, 0.0), width, theme.card_fill, is_card=True)
    shapes.append(root._replace(stroke=theme.border))
    description = "; ".join(
        f"{format_branch_condition(split, branch, _MAX_LISTED_VALUES)}: {leaf.text}"
        for branch, leaf in enumerate(leaves)
    )
    return flatten_scene(Scene.from_shapes(shapes, width, STUMP_HEIGHT), description)


def _build_box(text: str, top_centre: tuple[float, float], max_width: float, fill: str, *, is_card: bool) -> Box:
    x, top = top_centre
    padding = _PADDING if is_card else 0.0
    text = fonts.elide_text(text, max_width - 6 * _PADDING, bold=is_card)
    line = Text(text, x, top + padding, get_contrasting_colour(fill), bold=is_card, align=CENTRE)
    width = line.rect.width + 4 * _PADDING
    return Box(Rect(x - width / 2, top, width, LINE_HEIGHT + 2 * padding), fill, radius=_CORNER_RADIUS, lines=(line,))
