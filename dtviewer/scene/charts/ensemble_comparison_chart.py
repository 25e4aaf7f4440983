"""The chart of the scores of a tree and of ensembles, and of each ensemble's difference from the tree."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from dtviewer.formatting import format_rounded_number
from dtviewer.model.evaluation.ensemble_comparison import EnsembleComparison
from dtviewer.model.evaluation.evaluation import Metric
from dtviewer.model.evaluation.score_difference import ComparedMetric, is_lower_better
from dtviewer.scene import fonts
from dtviewer.scene.charts.axes import compute_round_ticks
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import CENTRE, Box, Line, Markers, Rect, Scene, Shape, Text
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.text.ensemble_comparison_text import (
    MetricFormat,
    build_comparison_frame,
    choose_metric_format,
    describe_comparison,
    format_conclusion,
    format_difference,
    format_model_size,
    get_metric_label,
    get_model_title,
)

_INCOMPLETE_TITLE = "A tree against ensembles"
_COLUMN_SPACING = 28.0
_MIN_PLOT_WIDTH = 170.0
_MIN_ROW_HEIGHT = 2 * LINE_HEIGHT + 2
_MAX_ROW_HEIGHT = 100.0
_HEADER_HEIGHT = LINE_HEIGHT + 6
_AXIS_HEIGHT = LINE_HEIGHT + 4
_TICK_SPACING = 36.0
_LABEL_PADDING = 3.0
_INTERVAL_WIDTH = 2.5
_MARKER_RADIUS = 5.0
_TICK_DIGITS = 6


class _Interval(NamedTuple):
    """One row's point, with its confidence interval and its label."""

    value: float
    low: float
    high: float
    label: str
    is_highlighted: bool = False


class _IntervalPlot(NamedTuple):
    """A column of intervals on one axis. `intervals` has an item for each scored model."""

    headings: Sequence[str]  # alternatives, from the longest to the shortest
    intervals: Sequence[_Interval]
    format_tick: Callable[[float], str]
    has_zero_line: bool = False


def build_ensemble_comparison_chart(comparison: EnsembleComparison, metric: ComparedMetric | None = None) -> Chart:
    """Return the chart of `comparison` on `metric`, or on its primary metric if that is None.

    A model that has yet to be scored has an empty row.
    """
    metric = metric or comparison.metrics[0]
    return Chart(
        format_conclusion(comparison, metric) if comparison.is_complete else _INCOMPLETE_TITLE,
        partial(_draw_comparison, comparison, metric),
        caption=describe_comparison(comparison, metric),
        build_frame=lambda _: build_comparison_frame(comparison),
    )


def _draw_comparison(
    comparison: EnsembleComparison, metric: ComparedMetric, available_size: Size, theme: Theme
) -> Scene:
    """Draw the names, the scores and the differences. A narrow chart has the scores in place of the sizes."""
    width, available_height = available_size
    metric_format = choose_metric_format(comparison, metric)
    score_plot = _create_score_plot(comparison, metric, metric_format)
    plots = [score_plot, _create_difference_plot(comparison, metric, metric_format)]
    titles = [get_model_title(model_type) for model_type in comparison.configs]
    details = [format_model_size(model) for model in comparison.models]
    if _measure_names(titles, details) + len(plots) * (_MIN_PLOT_WIDTH + _COLUMN_SPACING) > width:
        plots.remove(score_plot)
        details = [f"{get_metric_label(metric)} {interval.label}" for interval in score_plot.intervals]
    names_width = _measure_names(titles, details)
    plot_width = max(_MIN_PLOT_WIDTH, (width - names_width) / len(plots) - _COLUMN_SPACING)
    width = names_width + len(plots) * (plot_width + _COLUMN_SPACING)
    row_height = (available_height - _HEADER_HEIGHT - _AXIS_HEIGHT) / len(titles)
    row_height = min(max(row_height, _MIN_ROW_HEIGHT), _MAX_ROW_HEIGHT)
    rows_height = len(titles) * row_height
    row_centres = [_HEADER_HEIGHT + (index + 0.5) * row_height for index in range(len(titles))]

    shapes: list[Shape] = []
    # The rules break before the last plot, so that two axes do not read as one.
    rule_spans = [(0.0, width)]
    if len(plots) > 1:
        rule_spans = [(0.0, width - plot_width - _COLUMN_SPACING), (width - plot_width, width)]
    for index in range(len(titles) + 1):
        y = _HEADER_HEIGHT + index * row_height
        shapes += [Line([(left, y), (right, y)], theme.grid) for left, right in rule_spans]
    for index, (title, centre_y) in enumerate(zip(titles, row_centres, strict=True)):
        is_scored = index < len(details)
        colour = theme.foreground if is_scored else theme.muted_foreground
        shapes.append(Text(title, x=0, y=centre_y - LINE_HEIGHT, colour=colour, bold=is_scored))
        detail = details[index] if is_scored else "Not scored yet"
        shapes.append(Text(detail, x=0, y=centre_y, colour=theme.muted_foreground))
    for index, plot in enumerate(plots):
        left = names_width + _COLUMN_SPACING + index * (plot_width + _COLUMN_SPACING)
        shapes += _draw_plot(plot, Rect(left, _HEADER_HEIGHT, plot_width, rows_height), row_centres, theme)
    return Scene.from_shapes(shapes, width, _HEADER_HEIGHT + rows_height + _AXIS_HEIGHT)


def _measure_names(titles: Sequence[str], details: Sequence[str]) -> float:
    """Return the width of the column that has `titles` in bold, above `details`."""
    return max(*(fonts.measure_width(title, bold=True) for title in titles), *map(fonts.measure_width, details))


def _format_tick(scale: float, suffix: str, value: float) -> str:
    return format_rounded_number(value * scale, _TICK_DIGITS).replace("-", "−") + suffix


def _create_score_plot(
    comparison: EnsembleComparison, metric: ComparedMetric, metric_format: MetricFormat
) -> _IntervalPlot:
    scores = [model.scores[metric] for model in comparison.models]
    intervals = [
        _Interval(score.value, score.low, score.high, metric_format.format_score(score.value)) for score in scores
    ]
    heading = get_metric_label(metric)
    if isinstance(metric, Metric):
        heading += " (95% CI)"
    headings = [heading]
    if is_lower_better(metric):
        headings.insert(0, f"{heading}, lower is better")
    return _IntervalPlot(headings, intervals, partial(_format_tick, metric_format.scale, metric_format.score_suffix))


def _create_difference_plot(
    comparison: EnsembleComparison, metric: ComparedMetric, metric_format: MetricFormat
) -> _IntervalPlot:
    """Return the plot of the differences, with those highlighted that are significant, as the conclusion tests it."""
    intervals = [_Interval(0.0, 0.0, 0.0, "")]
    for model in comparison.ensembles:
        difference = model.differences[metric]
        label = format_difference(model, metric, metric_format)
        magnitude = difference._replace(value=abs(difference.value))
        is_significant = magnitude.is_significantly_positive(comparison_count=len(comparison.configs) - 1)
        intervals.append(_Interval(difference.value, difference.low, difference.high, label, is_significant))
    headings = ["Difference from the tree (95% CI)", "Difference (95% CI)"]
    if metric is Metric.ACCURACY:
        headings.insert(0, "Difference from the tree, in points (95% CI)")
    return _IntervalPlot(headings, intervals, partial(_format_tick, metric_format.scale, ""), has_zero_line=True)


def _draw_plot(plot: _IntervalPlot, area: Rect, row_centres: Sequence[float], theme: Theme) -> list[Shape]:
    """Draw `plot` in `area`, with its heading above and its tick labels below."""
    low = min(interval.low for interval in plot.intervals)
    high = max(interval.high for interval in plot.intervals)
    ticks = compute_round_ticks(low, high) if high > low else (low,)
    tick_labels = [plot.format_tick(tick) for tick in ticks]
    max_label_width = max(map(fonts.measure_width, tick_labels))
    inset = max(_MARKER_RADIUS, max_label_width / 2)

    def to_scene_x(value: float) -> float:
        if len(ticks) == 1:
            return area.centre[0]
        return float(np.interp(value, (ticks[0], ticks[-1]), (area.x + inset, area.right - inset)))

    fitting_headings = [text for text in plot.headings if fonts.measure_width(text, bold=True) <= area.width]
    heading = fitting_headings[0] if fitting_headings else plot.headings[-1]
    shapes: list[Shape] = [Text(heading, x=area.centre[0], y=0, colour=theme.foreground, bold=True, align=CENTRE)]
    tick_distance = (area.width - 2 * inset) / max(1, len(ticks) - 1)
    label_stride = int(np.ceil((max_label_width + _TICK_SPACING) / max(1.0, tick_distance)))
    zero_index = int(np.argmin(np.abs(ticks)))
    for index, (tick, label) in enumerate(zip(ticks, tick_labels, strict=True)):
        if (index - zero_index) % label_stride == 0:
            x = to_scene_x(tick)
            shapes.append(Line([(x, area.bottom), (x, area.bottom + _LABEL_PADDING)], theme.border))
            y = area.bottom + _AXIS_HEIGHT - LINE_HEIGHT
            shapes.append(Text(label, x=x, y=y, colour=theme.muted_foreground, align=CENTRE))
    if plot.has_zero_line:
        shapes.append(Line([(to_scene_x(0), area.y), (to_scene_x(0), area.bottom)], theme.border, dashed=True))
    for interval, centre_y in zip(plot.intervals, row_centres, strict=False):
        colour = theme.accent if interval.is_highlighted else theme.muted_foreground
        x = to_scene_x(interval.value)
        y = centre_y + LINE_HEIGHT / 2
        if interval.high > interval.low:
            shapes.append(
                Line([(to_scene_x(interval.low), y), (to_scene_x(interval.high), y)], colour, _INTERVAL_WIDTH)
            )
        shapes.append(Markers([(x, y)], colour, _MARKER_RADIUS))
        if interval.label:
            shapes += _draw_label(interval, (x, centre_y - LINE_HEIGHT), area, theme)
    return shapes


def _draw_label(interval: _Interval, position: tuple[float, float], area: Rect, theme: Theme) -> list[Shape]:
    """Draw the label of `interval` with its top centre near `position`, inside `area` and over the zero line."""
    half_width = fonts.measure_width(interval.label, bold=interval.is_highlighted) / 2
    x = min(max(position[0], area.x + half_width), area.right - half_width)
    text = Text(interval.label, x, position[1], theme.foreground, bold=interval.is_highlighted, align=CENTRE)
    return [Box(text.rect, fill=theme.background), text]
