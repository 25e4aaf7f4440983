"""A plot with a key of markers and lines, which is beside the title of the y axis if it fits there."""

from collections.abc import Sequence
from typing import NamedTuple

from dtviewer.scene import fonts
from dtviewer.scene.charts.axes import Axis, Plot
from dtviewer.scene.shapes import Line, Markers, Rect, Shape, Text
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.tree_scene import Size

_LINE_SYMBOL_WIDTH = 18.0
_MARKER_RADIUS = 4.5
_SYMBOL_SPACING = 5.0
_ENTRY_SPACING = 13.0
_MAX_TEXT_WIDTH = 230.0
_KEY_SPACING = 2.0


class KeyEntry(NamedTuple):
    """A name in a key. Its symbol is a line of `line_width`, or a marker if that is 0."""

    text: str
    colour: str
    line_width: float = 0.0
    dashed: bool = False

    @property
    def symbol_width(self) -> float:
        """The width of the line or the marker."""
        return _LINE_SYMBOL_WIDTH if self.line_width else 2 * _MARKER_RADIUS

    @property
    def width(self) -> float:
        """The width of the symbol and the text."""
        return self.symbol_width + _SYMBOL_SPACING + fonts.measure_width(self.text)


def create_keyed_plot(
    size: Size, axes: tuple[Axis, Axis], entries: Sequence[KeyEntry], theme: Theme, right_margin: float = 0.0
) -> Plot:
    """Return a plot within `size` that already has its key. The key may extend over `right_margin`."""
    width, height = size
    x_axis, y_axis = axes
    rows = _wrap_entries(entries, width)
    title_width = fonts.measure_width(fonts.elide_text(y_axis.title, width))
    fits_beside_title = len(rows) == 1 and title_width + LINE_HEIGHT + _measure_row(rows[0]) <= width
    if fits_beside_title:
        plot = Plot(Rect(0, 0, width - right_margin, height), x_axis, y_axis, theme)
        plot.shapes += _draw_row(rows[0], width - _measure_row(rows[0]), 0.0, theme)
        return plot
    key_top = height - len(rows) * LINE_HEIGHT
    plot = Plot(Rect(0, 0, width - right_margin, key_top - _KEY_SPACING), x_axis, y_axis, theme)
    for index, row in enumerate(rows):
        plot.shapes += _draw_row(row, (width - _measure_row(row)) / 2, key_top + index * LINE_HEIGHT, theme)
    return plot


def _wrap_entries(entries: Sequence[KeyEntry], max_width: float) -> list[list[KeyEntry]]:
    rows: list[list[KeyEntry]] = [[]]
    for entry in entries:
        max_text_width = min(_MAX_TEXT_WIDTH, max_width - entry.symbol_width - _SYMBOL_SPACING)
        elided_entry = entry._replace(text=fonts.elide_text(entry.text, max_text_width))
        if rows[-1] and _measure_row([*rows[-1], elided_entry]) > max_width:
            rows.append([])
        rows[-1].append(elided_entry)
    return rows


def _measure_row(row: Sequence[KeyEntry]) -> float:
    return sum(entry.width + _ENTRY_SPACING for entry in row) - _ENTRY_SPACING


def _draw_row(row: Sequence[KeyEntry], left: float, top: float, theme: Theme) -> list[Shape]:
    shapes: list[Shape] = []
    middle = top + LINE_HEIGHT / 2
    for entry in row:
        if entry.line_width:
            points = [(left, middle), (left + entry.symbol_width, middle)]
            shapes.append(Line(points, colour=entry.colour, width=entry.line_width, dashed=entry.dashed))
        else:
            shapes.append(Markers([(left + _MARKER_RADIUS, middle)], colour=entry.colour, radius=_MARKER_RADIUS))
        text_left = left + entry.symbol_width + _SYMBOL_SPACING
        shapes.append(Text(entry.text, x=text_left, y=top, colour=theme.foreground))
        left += entry.width + _ENTRY_SPACING
    return shapes
