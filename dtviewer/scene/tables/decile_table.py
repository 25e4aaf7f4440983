"""The decile table: each tenth of the scored rows, from the highest prediction down."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.formatting import format_percent, format_weight
from dtviewer.model.evaluation.evaluation import Evaluation
from dtviewer.model.inspection.gains_table import GainsTable, compute_gains_table
from dtviewer.scene import fonts
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import (
    RIGHT,
    TEXT_BOX_WIDTH_FACTOR,
    Box,
    Drawing,
    Line,
    PlacedDrawing,
    Rect,
    Scene,
    Shape,
    Text,
)
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.text.diagnostics.score_text import format_method_texts, format_positive_label
from dtviewer.text.diagnostics.segment_text import format_lift
from dtviewer.text.labels.plain_language import format_rounded_quantity
from dtviewer.text.result_frames import build_gains_frame

_REQUIRED_COLUMN_COUNT = 3
_RATE_COLUMN = 2
_MAX_TWO_DECIMAL_RATE = 0.1
_GUTTER = 10.0
_MAX_GUTTER = 36.0
_MAX_ROW_HEIGHT = 36.0
_BAR_WIDTH_FRACTION = 0.22  # of the width, which the columns must leave for there to be bars
_BAR_HEIGHT_FRACTION = 0.6  # of a row
_Column = Sequence[str]  # the heading, and then a cell for each decile


def build_decile_table(evaluation: Evaluation) -> Chart:
    """Return the decile table of `evaluation`. A narrow one omits its bars, and then its last columns."""
    table = compute_gains_table(evaluation)
    is_regression = evaluation.dataset.is_regression
    subject = evaluation.target.display_name if is_regression else format_positive_label(evaluation)
    title = f"Deciles of {subject}"
    if not math.isnan(table.captured_fractions[0]):
        title = f"The top decile holds {format_percent(table.captured_fractions[0])} of {subject}"
    method_label, _ = format_method_texts(evaluation)
    return Chart(
        title,
        partial(_draw_table, _format_columns(evaluation, table), table.rates),
        caption=f"Rows by descending prediction, with ties shared evenly ({method_label}).",
        build_frame=lambda _: build_gains_frame(table, is_regression=is_regression),
    )


def _format_columns(evaluation: Evaluation, table: GainsTable) -> list[_Column]:
    def format_column(heading: str, values: Floats, format_value: Callable[[float], str]) -> _Column:
        return [heading, *map(format_value, values.tolist())]

    if evaluation.target.is_categorical:
        decimals = 2 if table.rates.max() < _MAX_TWO_DECIMAL_RATE else 1
        rate_column = format_column("Rate", table.rates, lambda rate: f"{rate:.{decimals}%}")
    else:
        format_mean = partial(format_rounded_quantity, evaluation.target, digits=3)
        rate_column = format_column("Mean", table.rates, format_mean)
    columns = [
        format_column("Decile", np.arange(1.0, len(table.rates) + 1), format_weight),
        format_column("Rows", table.row_counts, format_weight),
        rate_column,
    ]
    if not np.isnan(table.lifts).all():
        columns.append(format_column("Lift", table.lifts, format_lift))
        columns.append(format_column("Captured", table.captured_fractions, format_percent))
        columns.append(format_column("Cum. lift", table.cumulative_lifts, format_lift))
    return columns


def _draw_table(columns: Sequence[_Column], rates: Floats, available_size: Size, theme: Theme) -> Scene:
    """Draw as many of `columns` as fit, right-aligned, and in any space left a bar for each of `rates`."""
    width, available_height = available_size
    widths = [
        TEXT_BOX_WIDTH_FACTOR * max(fonts.measure_width(text, bold=True) for text in column) + _GUTTER
        for column in columns
    ]
    while len(widths) > _REQUIRED_COLUMN_COUNT and sum(widths) > width:
        widths.pop()
    spare_width = width - sum(widths)
    has_bars = spare_width >= _BAR_WIDTH_FRACTION * width
    extra_width = spare_width / len(widths)
    if has_bars:
        extra_width = min(_MAX_GUTTER, (spare_width - _BAR_WIDTH_FRACTION * width) / len(widths))
    borders = np.cumsum([0.0, *(column_width + extra_width for column_width in widths)]).tolist()
    row_count = len(rates) + 1
    row_height = max(LINE_HEIGHT, min(_MAX_ROW_HEIGHT, available_height / row_count))
    height = row_count * row_height

    cells: list[Shape] = []
    for row in range(row_count):
        top = row * row_height
        for column, (left, right) in enumerate(pairwise(borders)):
            text = Text(
                columns[column][row],
                x=right,
                y=top + (row_height - LINE_HEIGHT) / 2,
                colour=theme.foreground if row and column else theme.muted_foreground,
                bold=row > 0 and column == _RATE_COLUMN,
                align=RIGHT,
            )
            cells.append(Box(Rect(left, top, right - left, row_height), lines=(text,)))
    decorations: list[Shape] = [Line([(0, row_height), (width, row_height)], colour=theme.grid)]
    if has_bars:
        bar_left = borders[-1] + 2 * _GUTTER
        decorations += _build_bars(rates, Rect(bar_left, row_height, width - bar_left, height - row_height), theme)
    drawings = [
        Drawing(decorations, width, height, description="Each decile's rate as a bar"),
        Drawing(cells, borders[-1], height, description="The deciles", column_count=len(widths)),
    ]
    return Scene(width, height, [PlacedDrawing(drawing) for drawing in drawings])


def _build_bars(rates: Floats, area: Rect, theme: Theme) -> list[Shape]:
    """Return a bar in `area` for each of `rates`, and a dashed line at their mean."""
    row_height = area.height / len(rates)
    bar_height = _BAR_HEIGHT_FRACTION * row_height
    value_range = (min(0.0, rates.min()), max(0.0, rates.max()))
    zero_x, mean_x, *rate_xs = np.interp([0.0, rates.mean(), *rates], value_range, (area.x, area.right)).tolist()
    shapes: list[Shape] = []
    for index, rate_x in enumerate(rate_xs):
        top = area.y + index * row_height + (row_height - bar_height) / 2
        bar_rect = Rect(min(zero_x, rate_x), top, max(1.0, abs(rate_x - zero_x)), bar_height)
        shapes.append(Box(bar_rect, fill=f"{theme.accent}70"))
    shapes.append(Line([(mean_x, area.y), (mean_x, area.bottom)], colour=theme.border, dashed=True))
    return shapes
