"""Draws a `TextTable`. Its cells are left-aligned, and wrap instead of being elided."""

from itertools import accumulate

from dtviewer.scene import fonts
from dtviewer.scene.shapes import Box, Drawing, Line, PlacedDrawing, Rect, Scene, Shape, Text
from dtviewer.scene.theme import Theme, blend_colours
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.teaching.assignments.records import ITEM_SEPARATOR, TextTable

ROW_PADDING = 2.0
_COLUMN_PADDING = 14.0
_MAX_MEASURED_LENGTH = 400
_MAX_CELL_LINES = 8
_RULE_WIDTH = 0.8
_HIGHLIGHT_FRACTION = 0.12

_RowLines = list[tuple[str, ...]]  # the lines of each cell


def measure_column_widths(table: TextTable) -> list[float]:
    """Return the width of each column if no cell wraps."""
    bold_rows = {0, *table.bold_rows}
    widths = []
    for column in zip(*table.cells, strict=True):
        text_widths = [
            fonts.measure_width(text[:_MAX_MEASURED_LENGTH], bold=row in bold_rows) for row, text in enumerate(column)
        ]
        widths.append(max(text_widths) + _COLUMN_PADDING)
    return widths


def draw_text_table(
    table: TextTable, available_size: Size, theme: Theme, *, row_padding: float = ROW_PADDING, fills_width: bool = False
) -> list[Scene]:
    """Return `table` in parts that each fit in `available_size` and repeat the headings."""
    max_width, max_height = available_size
    widths = _fit_column_widths(measure_column_widths(table), max_width, fills_width=fills_width)
    max_lines = max(1, min(_MAX_CELL_LINES, int((max_height / 2 - row_padding) // LINE_HEIGHT)))
    row_lines = []
    for row, texts in enumerate(table.cells):
        is_bold = row == 0 or row in table.bold_rows
        cells = zip(texts, widths, strict=True)
        row_lines.append([_wrap_cell(text, width, max_lines, is_bold=is_bold) for text, width in cells])
    heights = [max(map(len, lines)) * LINE_HEIGHT + row_padding for lines in row_lines]
    part_rows = [[0]]
    for row in range(1, len(row_lines)):
        used_height = sum(heights[used_row] for used_row in part_rows[-1])
        if len(part_rows[-1]) > 1 and used_height + heights[row] > max_height:
            part_rows.append([0])
        part_rows[-1].append(row)
    return [_draw_rows(table, {row: row_lines[row] for row in rows}, widths, row_padding, theme) for rows in part_rows]


def _fit_column_widths(widths: list[float], max_width: float, *, fills_width: bool) -> list[float]:
    """Return `widths` with the widest limited so that they fit `max_width`, or widened evenly if `fills_width`."""
    spare_width = max_width - sum(widths)
    if spare_width >= 0:
        extra_width = spare_width / len(widths) if fills_width else 0.0
        return [width + extra_width for width in widths]
    remaining_width = max_width
    width_limit = max_width
    for index, width in enumerate(sorted(widths)):
        width_limit = remaining_width / (len(widths) - index)
        if width > width_limit:
            break
        remaining_width -= width
    return [min(width, width_limit) for width in widths]


def _wrap_cell(text: str, column_width: float, max_lines: int, *, is_bold: bool) -> tuple[str, ...]:
    """Return the lines of `text`, broken between its items if that takes no more than `max_lines`."""
    width = max(column_width - _COLUMN_PADDING, column_width / 2) + fonts.WRAP_TOLERANCE
    joined_items: list[str] = []
    for item in text.split(ITEM_SEPARATOR):
        extended_line = ITEM_SEPARATOR.join([*joined_items[-1:], item])
        if joined_items and fonts.measure_width(extended_line[:_MAX_MEASURED_LENGTH], bold=is_bold) <= width:
            joined_items[-1] = extended_line
        else:
            joined_items.append(item)
    lines = [
        line for items in joined_items for line in fonts.wrap_text(items, width, bold=is_bold, max_lines=max_lines)
    ]
    return tuple(lines) if len(lines) <= max_lines else fonts.wrap_text(text, width, bold=is_bold, max_lines=max_lines)


def _draw_rows(
    table: TextTable, row_lines: dict[int, _RowLines], widths: list[float], row_padding: float, theme: Theme
) -> Scene:
    """Draw the rows in `row_lines`, which are indexed as in `table`."""
    lefts = list(accumulate(widths, initial=0.0))
    table_width = lefts.pop()
    decorations: list[Shape] = []
    boxes: list[Shape] = []
    top = 0.0
    for row, cell_lines in row_lines.items():
        height = max(map(len, cell_lines)) * LINE_HEIGHT + row_padding
        if row in table.bold_rows:
            fill = blend_colours(theme.card_fill, theme.accent, _HIGHLIGHT_FRACTION)
            decorations.append(Box(Rect(0, top, table_width, height), fill=fill))
        is_bold = row == 0 or row in table.bold_rows
        for lines, left, width in zip(cell_lines, lefts, widths, strict=True):
            text_top = top + (height - len(lines) * LINE_HEIGHT) / 2
            texts = tuple(
                Text(line, left, text_top + index * LINE_HEIGHT, theme.foreground, bold=is_bold)
                for index, line in enumerate(lines)
            )
            boxes.append(Box(Rect(left, top, width, height), lines=texts))
        top += height
        rule_colour = theme.border if row == 0 or not all(table.cells[row]) else theme.grid  # a blank is to write on
        decorations.append(Line([(0, top), (table_width, top)], rule_colour, _RULE_WIDTH))
    background = Drawing(decorations, table_width, top, description="The table's lines")
    cells = Drawing(boxes, table_width, top, description=", ".join(table.cells[0]), column_count=len(widths))
    return Scene(table_width, top, [PlacedDrawing(background), PlacedDrawing(cells)])
