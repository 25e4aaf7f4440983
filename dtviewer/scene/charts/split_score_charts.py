"""Charts of one node's candidate splits."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.document.document import DisplayOptions
from dtviewer.model.inspection.split_enumeration import choose_threshold
from dtviewer.model.inspection.split_scores import NodeScores, compute_threshold_curve
from dtviewer.model.kernels.codes import THRESHOLD
from dtviewer.model.tree.split import Split
from dtviewer.progress import Progress
from dtviewer.scene import fonts
from dtviewer.scene.charts.axes import Axis, Plot, compute_duration_ticks, format_tick_label
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import LEFT, RIGHT, Box, HitRegion, Rect, Scene, Text
from dtviewer.scene.theme import Theme, get_class_colours
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.text.glossary import SCORE_TERMS

_MIN_BINS = 8
_MAX_BINS = 30
_RESOLUTION_SAMPLE_SIZE = 20_000
_HISTOGRAM_HEIGHT_FRACTION = 0.45
_ROW_AXIS_HEADROOM_FACTOR = 1.05
_GAIN_AXIS_HEADROOM_FACTOR = 1.1
_MIN_BAR_HEIGHT = 0.05
_BAR_SPACING = 0.8
_GAIN_LINE_WIDTH = 1.5
_MIN_LABEL_X = 40.0  # clears the title of the y axis


class _Histogram(NamedTuple):
    """The weight of a node's rows in each bin of one attribute."""

    edges: Floats  # shape (bin_count + 1,)
    weights: Floats  # shape (bin_count, class_count), with the classes in stacking order
    class_codes: Ints  # in stacking order; a regression has one class


def build_threshold_chart(
    scores: NodeScores,
    attribute: int,
    threshold: float,
    progress: Progress,
    *,
    display_options: DisplayOptions,
    caption: str,
) -> Chart:
    """Return a histogram of a node's rows above the score of every threshold.

    `threshold` is marked on both. A hit region's key is the split at that position.
    """
    dataset = scores.dataset
    column = dataset.attributes[attribute]
    thresholds, gains = compute_threshold_curve(scores, attribute, progress)
    histogram = _compute_histogram(scores, attribute, threshold)
    x_axis = Axis(
        column.display_name,
        low=float(histogram.edges[0]),
        high=float(histogram.edges[-1]),
        format_tick=partial(format_tick_label, column),
        fixed_ticks=compute_duration_ticks(column, float(histogram.edges[0]), float(histogram.edges[-1])),
    )
    max_bin_weight = float(histogram.weights.sum(axis=1).max())
    row_axis = Axis("Rows", low=0.0, high=_ROW_AXIS_HEADROOM_FACTOR * max_bin_weight or 1.0, is_integer=True)
    score_name = SCORE_TERMS[scores.resolved_config.split_criterion.impurity.gain_criterion]
    max_gain = float(gains.max(initial=0.0))
    gain_axis = Axis(f"{score_name} at each threshold", low=0.0, high=_GAIN_AXIS_HEADROOM_FACTOR * max_gain or 1.0)
    sorted_rows = dataset.sorted_rows[attribute]
    sorted_values = dataset.values[attribute, sorted_rows[scores.weights[sorted_rows] > 0]]

    def get_next_value(index: int) -> float:
        """Return the node's smallest value above the threshold at `index`."""
        next_value: float = sorted_values[np.searchsorted(sorted_values, thresholds[index], "right")]
        return next_value

    def create_split(index: int) -> Split:
        split_threshold = choose_threshold(scores.resolved_config, column, thresholds[index], get_next_value(index))
        return Split(column, attribute, THRESHOLD, thresholds=(split_threshold,))

    # Beyond the last threshold that leaves enough rows, there is no score to draw.
    curve_end = get_next_value(-1) if len(thresholds) else x_axis.high
    step_edges = np.append(thresholds, curve_end).clip(x_axis.low, x_axis.high)

    def draw(available_size: Size, theme: Theme) -> Scene:
        width, height = available_size
        histogram_rect = Rect(0, 0, width, _HISTOGRAM_HEIGHT_FRACTION * height)
        gain_rect = Rect(0, histogram_rect.height, width, height - histogram_rect.height)
        gain_plot = Plot(gain_rect, x_axis, gain_axis, theme)
        row_plot = Plot(histogram_rect, x_axis, row_axis, theme, show_x_labels=False, left_margin=gain_plot.area.x)
        positive_class = scores.resolved_config.positive_class
        colours = get_class_colours(dataset.target, positive_class, display_options.colours, theme) or [theme.edge]
        _add_histogram_bars(row_plot, histogram, colours)
        gain_plot.add_line(np.repeat(step_edges, 2)[1:-1], np.repeat(gains, 2), theme.foreground, _GAIN_LINE_WIDTH)
        for plot in (row_plot, gain_plot):
            plot.add_vertical_line(threshold, theme.accent)
        threshold_x = float(row_plot.to_scene_x(threshold))
        label = _build_threshold_label(f"≤ {column.format_threshold(threshold)}", threshold_x, width, theme)
        regions = _build_split_regions(gain_plot, step_edges, create_split)
        return Scene.from_shapes([*row_plot.shapes, *gain_plot.shapes, label], width, height, regions)

    return Chart(f"Candidate thresholds of {column.display_name}", draw, caption=caption)


def _compute_histogram(scores: NodeScores, attribute: int, threshold: float) -> _Histogram:
    """Return the histogram of `attribute` at the node of `scores`, with a bin edge at `threshold`."""
    dataset = scores.dataset
    rows = np.flatnonzero((scores.weights > 0) & np.isfinite(dataset.values[attribute]))
    values = dataset.values[attribute, rows]
    low = float(values.min()) if len(rows) else threshold
    high = float(values.max()) if len(rows) else threshold
    target_bin_count = min(_MAX_BINS, max(_MIN_BINS, len(rows) // 2))
    edges = _compute_bin_edges(low, high, threshold, target_bin_count, _detect_resolution(values))
    bin_count = len(edges) - 1
    class_codes = _get_stacking_order(dataset)
    class_count = len(class_codes)
    cell_indices = (np.searchsorted(edges, values) - 1).clip(0, bin_count - 1) * class_count
    if not dataset.is_regression:
        cell_indices += dataset.y[rows].astype(np.int64)
    weights = np.bincount(cell_indices, scores.weights[rows], bin_count * class_count).reshape(-1, class_count)
    return _Histogram(edges=edges, weights=weights[:, class_codes].astype(float, copy=False), class_codes=class_codes)


def _get_stacking_order(dataset: Dataset) -> Ints:
    """Return the class codes in their own order if the target is ordered, and otherwise the most frequent first."""
    class_count = max(1, len(dataset.target.labels))
    if class_count == 1 or dataset.target.is_ordered:
        return np.arange(class_count)
    class_counts = np.bincount(dataset.y[dataset.labelled_rows].astype(np.int64), minlength=class_count)
    return np.argsort(-class_counts, kind="stable")


def _add_histogram_bars(plot: Plot, histogram: _Histogram, class_colours: Sequence[str]) -> None:
    """Add a stack of bars for each bin of `histogram`."""
    xs = plot.to_scene_x(histogram.edges)
    tops = plot.to_scene_y(np.cumsum(histogram.weights, axis=1))
    bottoms = np.column_stack([np.full(len(tops), plot.area.bottom), tops[:, :-1]])
    heights = bottoms - tops
    for bin_index, layer in np.argwhere(heights > _MIN_BAR_HEIGHT).tolist():
        width = xs[bin_index + 1] - xs[bin_index] - _BAR_SPACING
        rect = Rect(xs[bin_index] + _BAR_SPACING / 2, tops[bin_index, layer], width, heights[bin_index, layer])
        plot.shapes.append(Box(rect, fill=class_colours[histogram.class_codes[layer]]))


def _build_threshold_label(text: str, x: float, chart_width: float, theme: Theme) -> Text:
    """Return `text` at the top of the chart: to the right of `x` if it fits there, and otherwise to the left."""
    fits_right = x + fonts.measure_width(text, bold=True) < chart_width
    align = LEFT if fits_right else RIGHT
    return Text(text, x=max(x, _MIN_LABEL_X), y=0, colour=theme.accent, bold=True, align=align)


def _build_split_regions(plot: Plot, step_edges: Floats, create_split: Callable[[int], Split]) -> list[HitRegion]:
    """Return a vertical strip for each step of the gain curve, with at most one per unit of width."""
    xs = plot.to_scene_x(step_edges)
    indices = np.unique(xs[:-1].astype(int), return_index=True)[1].tolist()
    borders = [*xs[indices].tolist(), float(xs[-1])]
    return [
        HitRegion(
            Rect(left, 0, right - left, plot.area.bottom), tooltip="Click to split here.", key=create_split(index)
        )
        for index, (left, right) in zip(indices, pairwise(borders), strict=True)
    ]


def _detect_resolution(values: Floats) -> float:
    """Return the spacing of the regular grid on which all `values` lie, or 0 if there is none."""
    differences = np.diff(np.unique(values[:: len(values) // _RESOLUTION_SAMPLE_SIZE + 1]))
    if not len(differences):
        return 0.0
    steps = differences / differences.min()
    return float(differences.min()) if np.allclose(steps, steps.round(), 0, 1e-3) else 0.0


def _compute_bin_edges(low: float, high: float, threshold: float, bin_count: int, resolution: float) -> Floats:
    """Return bin edges such that no bin straddles `threshold`.

    The bin width is a multiple of `resolution`, so that no bin is spuriously empty.
    """
    step = (max(high, threshold) - min(low, threshold)) / bin_count or 1.0
    if resolution > step / 1e6:
        step = resolution * max(1, math.ceil(step / resolution - 1e-9))
        threshold = low + resolution * (math.floor((threshold - low) / resolution + 1e-6) + 0.5)
    return threshold + step * np.arange(
        min(-1, np.floor((low - threshold) / step)), max(1, np.ceil((high - threshold) / step)) + 1
    )
