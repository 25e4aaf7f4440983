"""The plot of partial dependence on a number or a date: step curves above a histogram of the rows."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

import numpy as np
from matplotlib.ticker import LogLocator, MaxNLocator

from dtviewer.data.encoding.column import Column, Floats, Ints, convert_to_datetime
from dtviewer.data.source_table import ColumnType
from dtviewer.formatting import format_rounded_number
from dtviewer.model.explanation.partial_dependence import PartialDependence
from dtviewer.scene import fonts
from dtviewer.scene.charts.axes import Axis, Plot, compute_duration_ticks, format_tick_label
from dtviewer.scene.charts.dependence_marks import (
    INDIVIDUAL_DOT_RADIUS,
    MEAN_DOT_RADIUS,
    SELECTED_DOT_RADIUS,
    TICK_LABEL_OFFSET,
    RowCurve,
    draw_column_heading,
    get_distribution_colour,
    get_individual_colour,
)
from dtviewer.scene.matplotlib_settings import isolate_settings
from dtviewer.scene.shapes import CENTRE, RIGHT, Box, HitRegion, Line, Markers, Rect, Scene, Text
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.text.dependence_text import MISSING_LABEL

_MEAN_LINE_WIDTH = 3.0
_SELECTED_LINE_WIDTH = 1.6
_INDIVIDUAL_LINE_WIDTH = 0.9
_HISTOGRAM_HEIGHT = 25.0  # with the space above its bars
_HISTOGRAM_SPACING = 7.0
_MIN_BAR_HEIGHT = 1.5  # so that a bin with one row is not mistaken for an empty one
_MAX_BIN_COUNT = 40
_BAR_SPACING = 1.0
_MISSING_BAR_WIDTH = 12.0
_MISSING_SPACING = 8.0
_AXIS_MARGINS_HEIGHT = 3.5 * LINE_HEIGHT + TICK_LABEL_OFFSET  # what a `Plot` takes for its titles and tick labels
_MIN_Y_TICK_SPACING = 26
_X_TICK_SPACING = 75
_Y_LABEL_SPACING = 5
_HIT_CELL_SIZE = 8.0
_MONTH_STEPS = (1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 6000, 12_000, 60_000)
_SECONDS_PER_DAY = 86_400
_SECONDS_PER_MONTH = 30.44 * _SECONDS_PER_DAY
_MIN_MONTHS_FOR_MONTH_TICKS = 3
_MIN_LOGARITHMIC_RATIO = 10  # a narrower range reads better on a linear axis
_TICK_DIGITS = 9
_MAX_TICK_INTEGER_DIGITS = 6


def draw_step_curves(
    dependence: PartialDependence,
    prediction_axis: Axis,
    available_size: Size,
    theme: Theme,
    *,
    row_curves: Sequence[RowCurve] = (),
    selected_curve: RowCurve | None = None,
) -> Scene:
    """Return the mean curve over `row_curves`, whose hit regions are keyed by their rows.

    If `prediction_axis` has no title, the plot is one of several, and has the column's name as its heading.
    """
    width, height = available_size
    has_missing = dependence.present_count < len(dependence.grid)
    missing_width = fonts.measure_width(MISSING_LABEL) + _MISSING_SPACING if has_missing else 0.0
    bin_edges = _compute_bin_edges(dependence)
    x_axis = _create_value_axis(dependence, bin_edges, width - missing_width)
    is_panel = not prediction_axis.title
    plot_height = height + LINE_HEIGHT if is_panel else height  # a panel has no title under its axis
    y_axis = _extend_for_histogram(prediction_axis, plot_height)
    plot_rect = Rect(0, 0, width - missing_width, plot_height)
    plot = Plot(plot_rect, replace(x_axis, title="") if is_panel else x_axis, y_axis, theme)
    if is_panel:
        plot.shapes = [shape for shape in plot.shapes if not isinstance(shape, Text) or shape.text]
        plot.shapes.append(draw_column_heading(x_axis.title, width, theme))
    missing_x = width - fonts.measure_width(MISSING_LABEL) / 2 if has_missing else None
    _add_histogram(plot, dependence, bin_edges, missing_x)
    values = dependence.distribution.values
    last_value = min(values[-1] + 0.5, x_axis.high) if x_axis.is_integer else values[-1]
    step_xs = plot.to_scene_x([x_axis.low, *dependence.compute_step_positions(), last_value])

    def add_curve(predictions: Floats, colour: str, line_width: float, dot_radius: float) -> None:
        ys = plot.to_scene_y(predictions)
        plot.shapes.append(Line(_list_step_points(step_xs, ys[: dependence.present_count]), colour, line_width))
        if missing_x is not None:
            plot.shapes.append(Markers([(missing_x, float(ys[-1]))], colour, dot_radius))

    for curve in row_curves:
        add_curve(curve.predictions, get_individual_colour(theme), _INDIVIDUAL_LINE_WIDTH, INDIVIDUAL_DOT_RADIUS)
    add_curve(dependence.means, theme.accent, _MEAN_LINE_WIDTH, MEAN_DOT_RADIUS)
    if selected_curve:
        add_curve(selected_curve.predictions, theme.foreground, _SELECTED_LINE_WIDTH, INDIVIDUAL_DOT_RADIUS)
        _mark_own_value(plot, dependence, selected_curve, step_xs, missing_x)
    return Scene.from_shapes(plot.shapes, width, height, _build_curve_regions(plot, step_xs, row_curves))


def _list_step_points(step_xs: Floats, ys: Floats) -> Floats:
    """Return the corners of the curve that is at `ys[i]` from `step_xs[i]` to `step_xs[i + 1]`."""
    starts = np.flatnonzero(np.diff(ys, prepend=np.inf))
    xs = np.append(step_xs[starts], step_xs[-1])
    return np.column_stack([xs.repeat(2)[1:-1], ys[starts].repeat(2)])


def _find_step_indices(step_xs: Floats, xs: Floats) -> Ints:
    """Return the index of the grid value whose step holds each of the scene coordinates `xs`."""
    return np.asarray(np.searchsorted(step_xs[1:-1], xs))


def _mark_own_value(
    plot: Plot, dependence: PartialDependence, curve: RowCurve, step_xs: Floats, missing_x: float | None
) -> None:
    """Add a dot on `curve` at the value that its row has, unless that is off the axis."""
    value = float(dependence.input_column.values[curve.row])
    values = dependence.distribution.values
    if values[0] <= value <= values[-1]:
        xs = plot.to_scene_x([value])
        point = (float(xs[0]), float(plot.to_scene_y(curve.predictions[_find_step_indices(step_xs, xs)])[0]))
    elif math.isnan(value) and missing_x is not None:
        point = (missing_x, float(plot.to_scene_y(curve.predictions[-1])))
    else:
        return
    plot.shapes.append(Markers([point], plot.theme.foreground, SELECTED_DOT_RADIUS))


def _build_curve_regions(plot: Plot, step_xs: Floats, row_curves: Sequence[RowCurve]) -> list[HitRegion]:
    """Return a region for each cell of a square grid that a curve crosses, keyed by the nearest curve's row."""
    if not row_curves:
        return []
    curve_ys = plot.to_scene_y([curve.predictions for curve in row_curves])
    lefts = np.arange(step_xs[0], step_xs[-1], _HIT_CELL_SIZE)
    tops = np.arange(plot.area.y - _HIT_CELL_SIZE, plot.area.bottom, _HIT_CELL_SIZE)
    cell_ys = curve_ys[:, _find_step_indices(step_xs, lefts + _HIT_CELL_SIZE / 2)]
    distances = np.abs(cell_ys[:, :, np.newaxis] - (tops + _HIT_CELL_SIZE / 2))  # [curve, column, row]
    nearest_indices = distances.argmin(axis=0)
    regions = []
    for column_index, row_index in np.argwhere(distances.min(axis=0) <= _HIT_CELL_SIZE).tolist():
        curve = row_curves[nearest_indices[column_index, row_index]]
        rect = Rect(float(lefts[column_index]), float(tops[row_index]), _HIT_CELL_SIZE, _HIT_CELL_SIZE)
        regions.append(HitRegion(rect, curve.label, curve.row))
    return regions


def _extend_for_histogram(axis: Axis, height: float) -> Axis:
    """Return `axis` with space for the histogram below its range, in which it has no tick."""
    curve_height = max(_HISTOGRAM_HEIGHT, height - _AXIS_MARGINS_HEIGHT - _HISTOGRAM_HEIGHT)
    max_tick_count = max(1, int(curve_height // _MIN_Y_TICK_SPACING))
    ticks = axis.compute_ticks(max_tick_count)
    if len(ticks) <= 1:
        ticks = [axis.low, axis.high]
    low = axis.low - (axis.high - axis.low) * _HISTOGRAM_HEIGHT / curve_height
    # A `Plot` sizes its margin for a label at `low` too, which would have many digits.
    labels = {tick: axis.format_tick(tick) for tick in ticks}
    return replace(axis, low=low, fixed_ticks=tuple(ticks), format_tick=lambda value: labels.get(value, ""))


def _is_logarithmic(dependence: PartialDependence) -> bool:
    values = dependence.distribution.values
    return dependence.input_column.is_logarithmic and bool(values[-1] >= _MIN_LOGARITHMIC_RATIO * values[0])


def _compute_bin_edges(dependence: PartialDependence) -> Floats:
    """Return the edges of the histogram's bins. For integers, each bin holds equally many of them."""
    values = dependence.distribution.values
    if _is_logarithmic(dependence):
        return np.geomspace(values[0], values[-1], _MAX_BIN_COUNT + 1)
    if not dependence.input_column.column.integer_range:
        return np.linspace(values[0], values[-1], _MAX_BIN_COUNT + 1)
    integer_count = values[-1] - values[0] + 1
    bin_width = math.ceil(integer_count / _MAX_BIN_COUNT)
    return np.asarray(values[0] - 0.5 + float(bin_width) * np.arange(math.ceil(integer_count / bin_width) + 1))


def _add_histogram(plot: Plot, dependence: PartialDependence, bin_edges: Floats, missing_x: float | None) -> None:
    """Add a bar for each bin that has rows, and a labelled one at `missing_x` unless that is None."""
    area = plot.area
    theme = plot.theme
    distribution = dependence.distribution
    bin_indices = np.searchsorted(bin_edges[1:-1], distribution.values)
    fractions = np.bincount(bin_indices, distribution.fractions, len(bin_edges) - 1).tolist()
    edge_xs = plot.to_scene_x(bin_edges).tolist()
    bars = list(zip(edge_xs[:-1], np.diff(edge_xs).tolist(), fractions, strict=True))
    if missing_x is not None:
        bars.append((missing_x - _MISSING_BAR_WIDTH / 2, _MISSING_BAR_WIDTH, distribution.missing_fraction))
        plot.shapes.append(
            Text(MISSING_LABEL, missing_x, area.bottom + TICK_LABEL_OFFSET, theme.muted_foreground, align=CENTRE)
        )
    max_fraction = max(fraction for _, _, fraction in bars)
    for left, bar_width, fraction in bars:
        if fraction:
            bar_height = max(_MIN_BAR_HEIGHT, (_HISTOGRAM_HEIGHT - _HISTOGRAM_SPACING) * fraction / max_fraction)
            rect = Rect(left, area.bottom - bar_height, max(_BAR_SPACING, bar_width - _BAR_SPACING), bar_height)
            plot.shapes.append(Box(rect, fill=get_distribution_colour(theme)))
    label_top = area.bottom - LINE_HEIGHT + TICK_LABEL_OFFSET
    plot.shapes.append(Text("rows", area.x - _Y_LABEL_SPACING, label_top, theme.muted_foreground, align=RIGHT))


@isolate_settings()
def _create_value_axis(dependence: PartialDependence, bin_edges: Floats, width: float) -> Axis:
    """Return the axis of the column, in the table's units."""
    column = dependence.input_column.column
    low = float(bin_edges[0])
    high = float(bin_edges[-1])
    max_tick_count = max(2, int(width // _X_TICK_SPACING))
    unit = column.display_names.unit
    title = f"{column.display_name} ({unit})" if unit else column.display_name
    axis = Axis(title, low, high, partial(_format_value_tick, column), is_integer=column.integer_range is not None)
    if _is_logarithmic(dependence):
        multiples = (1, 2, 5) if 3 * math.log10(high / low) <= max_tick_count + 1 else (1,)
        ticks = np.asarray(LogLocator(subs=multiples).tick_values(low, high)).tolist()
        visible_ticks = tuple(tick for tick in ticks if low <= tick <= high)
        return replace(axis, title=f"{title}, log scale", is_logarithmic=True, fixed_ticks=visible_ticks)
    if column.column_type is ColumnType.DATE:
        return _add_date_ticks(axis, max_tick_count)
    return replace(axis, fixed_ticks=compute_duration_ticks(column, low, high))


def _format_value_tick(column: Column, value: float) -> str:
    if column.input_type is ColumnType.NUMBER and not column.holds_years:
        return format_rounded_number(value, _TICK_DIGITS, _MAX_TICK_INTEGER_DIGITS)
    return format_tick_label(column, value)


def _add_date_ticks(axis: Axis, max_tick_count: int) -> Axis:
    """Return `axis`, of seconds since 1970, with ticks at the starts of years, of months, of days, or else at times."""
    month_count = (axis.high - axis.low) / _SECONDS_PER_MONTH
    if month_count >= _MIN_MONTHS_FOR_MONTH_TICKS:
        step = next((step for step in _MONTH_STEPS if month_count / step <= max_tick_count + 1), _MONTH_STEPS[-1])
        first_year = convert_to_datetime(axis.low).year
        months = range(math.ceil(12 * first_year / step) * step, 12 * (convert_to_datetime(axis.high).year + 1), step)
        ticks = [datetime(month // 12, month % 12 + 1, 1, tzinfo=UTC).timestamp() for month in months]
        date_format = "%Y" if step % 12 == 0 else "%Y-%m"
    else:
        has_day_ticks = axis.high - axis.low >= 2 * _SECONDS_PER_DAY
        unit_seconds = _SECONDS_PER_DAY if has_day_ticks else 3_600
        locator = MaxNLocator(max_tick_count, steps=[1, 2, 3, 6, 10], integer=True)
        ticks = (
            np.asarray(locator.tick_values(axis.low / unit_seconds, axis.high / unit_seconds)) * unit_seconds
        ).tolist()
        date_format = "%Y-%m-%d" if has_day_ticks else "%m-%d %H:%M"
    visible_ticks = tuple(tick for tick in ticks if axis.low <= tick <= axis.high)
    return replace(
        axis, fixed_ticks=visible_ticks, format_tick=lambda value: convert_to_datetime(value).strftime(date_format)
    )
