"""Small tables, such as a node's rows or its counts. In a deck each is a real table."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

from dtviewer.scene import fonts
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import (
    CENTRE,
    Box,
    Drawing,
    HitRegion,
    Line,
    PlacedDrawing,
    Rect,
    Scene,
    Shape,
    Text,
    build_paragraph,
    stack_scenes,
)
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.tree_scene import Size

ROW_HEIGHT = LINE_HEIGHT + 2.0
_CELL_PADDING = 9.0
_MAX_CELL_WIDTH = 190.0
_CELL_WIDTH_FACTOR = 1.12  # a cell cannot shrink its text, so it allows for a wider font
_MIN_CELL_WIDTH = 8
_CELL_SHRINK_FACTOR = 0.9
_WIDTH_TOLERANCE = 0.01
_MAX_MEASURED_LENGTH = 100
_ROW_LINE_WIDTH = 0.8
TableCells = Sequence[Sequence[str]]  # row by row, the headings first


class TableStyle(NamedTuple):
    """The fills, emphasis and dimensions of a table."""

    cell_fills: Mapping[tuple[int, int], str] = {}  # by row and column
    bold_rows: Sequence[int] = ()
    muted_rows: Sequence[int] = ()
    row_height: float = ROW_HEIGHT
    min_column_width: float = 0.0
    max_cell_width: float = _MAX_CELL_WIDTH


def compute_column_widths(cells: TableCells, max_cell_width: float = _MAX_CELL_WIDTH) -> list[float]:
    """Return the padded width of each column, with its text limited to `max_cell_width`."""
    padding = min(_CELL_PADDING, max_cell_width / 4)
    widths = []
    for column in zip(*cells, strict=True):
        text_width = max(fonts.measure_width(text[:_MAX_MEASURED_LENGTH], bold=True) for text in column)
        widths.append(padding + _CELL_WIDTH_FACTOR * min(max_cell_width, text_width))
    return widths


def build_grid(cells: TableCells, max_width: float, theme: Theme, description: str, style: TableStyle) -> Scene:
    """Return `cells` as a table. The widest columns are narrowed until it fits in `max_width`."""
    widths, max_cell_width = _fit_column_widths(cells, max_width, style)
    spans = list(pairwise(accumulate(widths, initial=0.0)))
    row_height = style.row_height
    width = spans[-1][1]
    height = len(cells) * row_height
    decorations: list[Shape] = [
        Box(Rect(spans[column][0], row * row_height, widths[column], row_height), fill=fill)
        for (row, column), fill in style.cell_fills.items()
    ]
    boxes: list[Shape] = []
    for row, texts in enumerate(cells):
        is_heading = row == 0
        is_bold = is_heading or row in style.bold_rows
        text_colour = theme.muted_foreground if row in style.muted_rows else theme.foreground
        line_colour = theme.border if is_heading else theme.grid
        top = row * row_height
        bottom = top + row_height
        text_top = top + (row_height - LINE_HEIGHT) / 2
        decorations.append(Line([(0, bottom), (width, bottom)], colour=line_colour, width=_ROW_LINE_WIDTH))
        for text, (left, right) in zip(texts, spans, strict=True):
            elided_text = fonts.elide_text(text, max_cell_width + _WIDTH_TOLERANCE, bold=is_bold)
            line = Text(elided_text, x=(left + right) / 2, y=text_top, colour=text_colour, bold=is_bold, align=CENTRE)
            boxes.append(Box(Rect(left, top, right - left, row_height), lines=(line,)))
    background = Drawing(decorations, width, height, description="The table's lines")
    table = Drawing(boxes, width, height, description=description, column_count=len(widths))
    regions = [
        HitRegion(Rect(0, row * row_height, width, row_height), tooltip="", key=row) for row in range(1, len(cells))
    ]
    return Scene(width, height, [PlacedDrawing(background), PlacedDrawing(table)], hit_regions=regions)


def _fit_column_widths(cells: TableCells, max_width: float, style: TableStyle) -> tuple[list[float], float]:
    """Return column widths that fit in `max_width` if possible, and the text width limit that gives them."""
    min_width = min(style.min_column_width, max_width / len(cells[0]) - _WIDTH_TOLERANCE)
    max_cell_width = style.max_cell_width
    while True:
        widths = [max(min_width, width) for width in compute_column_widths(cells, max_cell_width)]
        if sum(widths) <= max_width or max_cell_width <= _MIN_CELL_WIDTH:
            return widths, max_cell_width
        max_cell_width *= _CELL_SHRINK_FACTOR


def _select_style_rows(style: TableStyle, rows: Sequence[int]) -> TableStyle:
    """Return `style` for a table that consists of only `rows`."""
    indices = {row: index for index, row in enumerate(rows)}
    return style._replace(
        cell_fills={(indices[row], column): fill for (row, column), fill in style.cell_fills.items() if row in indices},
        bold_rows=[indices[row] for row in style.bold_rows if row in indices],
        muted_rows=[indices[row] for row in style.muted_rows if row in indices],
    )


def build_table_chart(
    title: str,
    caption: str,
    cells: TableCells,
    get_style: Callable[[Theme], TableStyle],
    row_keys: Sequence[Hashable] = (),
) -> Chart:
    """Return a table that repeats its headings on each page. With `row_keys`, each row is a hit region with its key."""

    def draw_rows(rows: range, max_width: float, theme: Theme) -> Scene:
        page_rows = [0, *rows]
        page_style = _select_style_rows(get_style(theme), page_rows)
        scene = build_grid([cells[row] for row in page_rows], max_width, theme, title, page_style)
        if not row_keys:
            return replace(scene, hit_regions=[])
        regions = [region._replace(key=row_keys[row - 1]) for region, row in zip(scene.hit_regions, rows, strict=True)]
        return replace(scene, hit_regions=regions)

    def draw_complete(available_size: Size, theme: Theme) -> Scene | None:
        style = get_style(theme)
        fits = (
            len(cells) * style.row_height <= available_size[1]
            and sum(compute_column_widths(cells, style.max_cell_width)) <= available_size[0]
        )
        if not fits:
            return None
        return draw_rows(range(1, len(cells)), available_size[0], theme)

    def draw_pages(available_size: Size, theme: Theme) -> list[Scene]:
        max_rows = max(1, int(available_size[1] // get_style(theme).row_height) - 1)
        pages = []
        for start in range(1, max(2, len(cells)), max_rows):
            end = min(start + max_rows, len(cells))
            pages.append(draw_rows(range(start, end), available_size[0], theme))
        return pages

    def draw(available_size: Size, theme: Theme) -> Scene:
        """Draw as many rows as fit, centred on the first bold row."""
        style = get_style(theme)
        if len(cells) * style.row_height <= available_size[1]:
            return draw_rows(range(1, len(cells)), available_size[0], theme)
        max_rows = max(1, int((available_size[1] - LINE_HEIGHT) // style.row_height) - 1)
        start = max(1, min(min(style.bold_rows, default=0) - max_rows // 2, len(cells) - max_rows))
        overflow_note = build_paragraph(
            f"and {len(cells) - 1 - max_rows:,} more", available_size[0], theme.muted_foreground
        )
        return stack_scenes([draw_rows(range(start, start + max_rows), available_size[0], theme), overflow_note], 0.0)

    return Chart(title, draw, caption=caption, draw_pages=draw_pages, draw_complete=draw_complete)
