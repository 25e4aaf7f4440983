"""An algorithm as numbered lines, each with a remark beside it."""

from collections.abc import Sequence
from typing import NamedTuple

from dtviewer.scene import fonts
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import Box, PlacedScene, Rect, Scene, build_paragraph, combine_scenes
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.tree_scene import Size

_MAX_CODE_WIDTH_FRACTION = 0.62
_INDENT = 18.0
_NUMBER_WIDTH = 22.0
_MAX_LINE_SPACING = LINE_HEIGHT
_MIN_LINE_SPACING = 2.0
_PADDING = 9.0
_CORNER_RADIUS = 6.0


class CodeLine(NamedTuple):
    """One statement. `depth` counts the loops and conditions around it."""

    text: str
    depth: int = 0
    remark: str = ""

    @property
    def left(self) -> float:
        """The x coordinate of the statement."""
        return _PADDING + _NUMBER_WIDTH + _INDENT * self.depth


def build_pseudocode_block(lines: Sequence[CodeLine]) -> Chart:
    """Return a block with `lines`. It is complete only at a size at which nothing wraps."""
    code_width = max(line.left + fonts.measure_width(line.text) for line in lines) + 2 * _PADDING
    unwrapped_width = code_width + _PADDING + max(fonts.measure_width(line.remark) for line in lines)

    def draw_complete(available_size: Size, theme: Theme) -> Scene | None:
        return _draw_lines(lines, code_width, available_size, theme) if unwrapped_width <= available_size[0] else None

    def draw(available_size: Size, theme: Theme) -> Scene:
        return _draw_lines(lines, min(code_width, _MAX_CODE_WIDTH_FRACTION * available_size[0]), available_size, theme)

    return Chart("", draw, draw_complete=draw_complete)


def _draw_lines(lines: Sequence[CodeLine], code_width: float, available_size: Size, theme: Theme) -> Scene:
    """Draw the statements on a panel of `code_width`, spread over the available height."""
    width, height = available_size
    remark_left = code_width + _PADDING
    rows = []
    for number, line in enumerate(lines, 1):
        number_text = build_paragraph(str(number), _NUMBER_WIDTH, theme.muted_foreground)
        statement = build_paragraph(line.text, code_width - line.left, theme.foreground)
        remark = build_paragraph(line.remark, width - remark_left, theme.accent)
        rows.append(
            [PlacedScene(number_text, _PADDING), PlacedScene(statement, line.left), PlacedScene(remark, remark_left)]
        )
    row_heights = [max(part.scene.height for part in row) for row in rows]
    free_height = height - 2 * _PADDING - sum(row_heights)
    spacing = max(_MIN_LINE_SPACING, min(_MAX_LINE_SPACING, int(free_height / len(rows))))
    parts = []
    top = _PADDING + spacing / 2
    for row, row_height in zip(rows, row_heights, strict=True):
        parts += [part._replace(y=top) for part in row]
        top += row_height + spacing
    total_height = top - spacing / 2 + _PADDING
    panel = Box(Rect(0, 0, code_width, total_height), fill=theme.label_fill, radius=_CORNER_RADIUS)
    panel_scene = Scene.from_shapes([panel], code_width, total_height)
    total_width = max(part.x + part.scene.width for part in parts)
    return combine_scenes([PlacedScene(panel_scene), *parts], total_width, total_height)
