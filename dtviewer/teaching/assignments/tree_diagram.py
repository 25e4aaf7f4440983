"""Draws the tree that an exercise gives."""

from collections.abc import Iterator

from dtviewer.scene import fonts
from dtviewer.scene.shapes import CENTRE, Box, Line, Rect, Scene, Shape, Text
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.teaching.assignments.records import DiagramNode

_BOX_PADDING = 4.0
_BOX_SPACING = 6.0
_BOX_RADIUS = 4.0
_LEVEL_SPACING = 14.0
_MAX_TEXT_LINES = 3
_MAX_MEASURED_LENGTH = 100


def _measure_diagram_width(root: DiagramNode) -> float:
    """Return the width at which no node's text wraps."""
    labels = [_format_label(node)[:_MAX_MEASURED_LENGTH] for node, _ in _iterate_nodes(root)]
    text_width = max(fonts.measure_width(label, bold=True) for label in labels) + fonts.WRAP_TOLERANCE
    return _count_leaves(root) * (text_width + 2 * _BOX_PADDING + _BOX_SPACING)


def draw_diagram(root: DiagramNode, available_size: Size, theme: Theme) -> Scene:
    """Return the tree at `root`, with a column for each leaf. Splits are in bold."""
    width = min(available_size[0], _measure_diagram_width(root))
    column_width = width / _count_leaves(root)
    box_width = column_width - _BOX_SPACING
    level_count = max(depth for _, depth in _iterate_nodes(root)) + 1
    max_text_height = available_size[1] / level_count - _LEVEL_SPACING - 2 * _BOX_PADDING
    max_lines = max(1, min(_MAX_TEXT_LINES, int(max_text_height // LINE_HEIGHT)))

    def wrap_label(node: DiagramNode) -> tuple[str, ...]:
        text_width = box_width - 2 * _BOX_PADDING
        return fonts.wrap_text(_format_label(node), text_width, bold=bool(node.name), max_lines=max_lines, is_list=True)

    box_height = max(len(wrap_label(node)) for node, _ in _iterate_nodes(root)) * LINE_HEIGHT + 2 * _BOX_PADDING
    shapes: list[Shape] = []

    def add_subtree(node: DiagramNode, left: float, top: float) -> float:
        """Add the shapes of the subtree whose first column starts at `left`, and return the x of its root's centre."""
        child_top = top + box_height + _LEVEL_SPACING
        child_left = left
        child_centres = []
        for child in node.children:
            child_centres.append(add_subtree(child, child_left, child_top))
            child_left += _count_leaves(child) * column_width
        centre = sum(child_centres) / len(child_centres) if child_centres else left + box_width / 2
        shapes.extend(Line([(centre, top + box_height), (x, child_top)], theme.border) for x in child_centres)
        lines = wrap_label(node)
        text_top = top + (box_height - len(lines) * LINE_HEIGHT) / 2
        texts = tuple(
            Text(line, centre, text_top + row * LINE_HEIGHT, theme.foreground, bold=bool(node.name), align=CENTRE)
            for row, line in enumerate(lines)
        )
        fill = theme.label_fill if node.name else theme.card_fill
        rect = Rect(centre - box_width / 2, top, box_width, box_height)
        shapes.append(Box(rect, fill, theme.border, radius=_BOX_RADIUS, lines=texts))
        return centre

    add_subtree(root, 0.0, 0.0)
    return Scene.from_shapes(shapes, width - _BOX_SPACING, level_count * (box_height + _LEVEL_SPACING) - _LEVEL_SPACING)


def _format_label(node: DiagramNode) -> str:
    return f"{node.name}: {node.text}" if node.name else node.text


def _count_leaves(node: DiagramNode) -> int:
    return sum(map(_count_leaves, node.children)) or 1


def _iterate_nodes(node: DiagramNode, depth: int = 0) -> Iterator[tuple[DiagramNode, int]]:
    """Yield `node` and its descendants, each with its depth."""
    yield node, depth
    for child in node.children:
        yield from _iterate_nodes(child, depth + 1)
