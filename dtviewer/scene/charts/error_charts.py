"""Charts of error against the size of a tree or a forest."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.formatting import format_leaf_count, format_rounded_number
from dtviewer.model.evaluation.validation_curve import ValidationCurve
from dtviewer.model.inspection.importance import OobCurve
from dtviewer.scene import fonts
from dtviewer.scene.charts.axes import Axis, Plot, attach_legend, build_ring, get_plot_rect
from dtviewer.scene.legend import build_legend
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import HitRegion, Line, Markers, PlacedScene, Rect, Scene, Shape, SliderTrack, combine_scenes
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.text.diagnostics.score_text import format_probability

_MAX_LINEAR_AXIS_LEAVES = 40
_MAX_MARKERS = 30
_AXIS_HEADROOM_FACTOR = 1.08
_AXIS_MARGIN_FRACTION = 0.08
_SLIDER_LINE_WIDTH = 1.2
_CURRENT_MARKER_RADIUS = 4.5
_CURVE_MARKER_RADIUS = 2.6
_CURVE_WIDTH = 2.4
_OOB_AXIS_MARGIN_FRACTION = 0.2
_END_LABELS_WIDTH = 66.0  # fits the longest name of a line


class _PlottedErrors(NamedTuple):
    """The errors of a validation curve in the unit of the y axis, which for a regression is the RMSE."""

    training: Floats
    validation: Floats
    upper_bounds: Floats  # one standard error above `validation`
    baseline: float
    one_standard_error_limit: float

    @classmethod
    def from_curve(cls, curve: ValidationCurve, *, is_regression: bool) -> "_PlottedErrors":
        """Return the errors of `curve`, or their square roots if `is_regression`."""
        exponent = 0.5 if is_regression else 1.0
        return cls(
            training=curve.training_errors.clip(0) ** exponent,
            validation=curve.validation_errors.clip(0) ** exponent,
            upper_bounds=(curve.validation_errors + curve.standard_errors).clip(0) ** exponent,
            baseline=max(0.0, curve.baseline_error) ** exponent,
            one_standard_error_limit=max(0.0, curve.one_standard_error_limit) ** exponent,
        )


def build_pruning_chart(
    curve: ValidationCurve, current_leaf_count: int, current_error: float | None, *, is_regression: bool, caption: str
) -> Chart:
    """Return the chart of error against leaf count.

    A hit region's key is the index of its tree in `curve`. `current_error` is given for a tree that is not on the
    curve.
    """

    if is_regression and current_error is not None:
        current_error = math.sqrt(current_error)

    def draw(available_size: Size, theme: Theme) -> Scene:
        max_leaf_count = max(current_leaf_count, int(curve.leaf_counts.max()))
        plot, scene = _draw_pruning_curves(
            curve, max_leaf_count, current_error, available_size, theme, is_regression=is_regression
        )
        x = float(plot.to_scene_x(current_leaf_count))
        marker: list[Shape] = [
            Line([(x, plot.area.y), (x, plot.area.bottom)], colour=theme.foreground, width=_SLIDER_LINE_WIDTH)
        ]
        if current_error is not None:
            y = float(plot.to_scene_y(current_error))
            marker.append(Markers([(x, y)], colour=theme.foreground, radius=_CURRENT_MARKER_RADIUS))
        return replace(
            scene,
            items=[*scene.items, *Scene.from_shapes(marker, *available_size).items],
            slider_track=SliderTrack(left=plot.area.x, right=plot.area.right, marker_x=x),
        )

    return Chart("Error by tree size", draw, caption=caption)


def build_overfitting_chart(curve: ValidationCurve, marked_index: int, *, is_regression: bool) -> Chart:
    """Return the chart of only the training and validation errors of `curve`, with a ring at `marked_index`."""
    leaf_counts = curve.leaf_counts
    errors = _PlottedErrors.from_curve(curve, is_regression=is_regression)
    y_axis = _create_pruning_error_axis(curve, errors, None, is_regression=is_regression)

    def draw(available_size: Size, theme: Theme) -> Scene:
        width, height = available_size
        plot = Plot(Rect(0, 0, width - _END_LABELS_WIDTH, height), _create_leaf_axis(leaf_counts.max()), y_axis, theme)
        _add_error_lines(plot, curve, errors, marked_index)
        return Scene.from_shapes(plot.shapes, width, height)

    return Chart("Error by tree size", draw)


def _create_leaf_axis(max_leaf_count: int) -> Axis:
    is_logarithmic = max_leaf_count > _MAX_LINEAR_AXIS_LEAVES
    return Axis("Leaves", low=1.0, high=max(2, max_leaf_count), is_integer=True, is_logarithmic=is_logarithmic)


@lru_cache(maxsize=2)
def _draw_pruning_curves(
    curve: ValidationCurve,
    max_leaf_count: int,
    current_error: float | None,
    available_size: Size,
    theme: Theme,
    *,
    is_regression: bool,
) -> tuple[Plot, Scene]:
    """Draw the part of the chart that does not depend on the slider."""
    x_axis = _create_leaf_axis(max_leaf_count)
    errors = _PlottedErrors.from_curve(curve, is_regression=is_regression)
    y_axis = _create_pruning_error_axis(curve, errors, current_error, is_regression=is_regression)
    current_label = "| this tree"
    if current_error is not None:
        current_label = f"● this tree: {y_axis.format_tick(current_error)}"
    legend = build_legend([(current_label, ""), (_format_best_label(curve), "")], available_size[0], theme)
    width, height = available_size
    plot_width = width - _END_LABELS_WIDTH
    fits_beside_title = fonts.measure_width(y_axis.title) + LINE_HEIGHT + legend.width <= width
    plot_rect = Rect(0, 0, plot_width, height) if fits_beside_title else get_plot_rect((plot_width, height), legend)
    plot = Plot(plot_rect, x_axis, y_axis, theme)
    _add_pruning_curves(plot, curve, errors)
    scene = Scene.from_shapes(plot.shapes, width, height, _build_pruning_regions(plot, curve, errors, width))
    if not fits_beside_title:
        return plot, attach_legend(scene, legend)
    return plot, combine_scenes([PlacedScene(scene), PlacedScene(legend, x=width - legend.width)], width, height)


def _uses_one_standard_error_rule(curve: ValidationCurve) -> bool:
    return not curve.resolved_config.prunes_to_size and not curve.resolved_config.prunes_bottom_up


def _get_validation_label(curve: ValidationCurve) -> str:
    return "hold-out" if curve.resolved_config.pruning == "reduced_error" else "validation"


def _create_pruning_error_axis(
    curve: ValidationCurve, errors: _PlottedErrors, current_error: float | None, *, is_regression: bool
) -> Axis:
    """Return the y axis that covers the errors of `curve` and any `current_error`."""
    resolved_config = curve.resolved_config
    plotted_errors: list[Floats | float] = [errors.upper_bounds, errors.baseline, current_error or 0.0]
    if curve.pessimistic_errors is not None:
        plotted_errors.append(curve.pessimistic_errors)
    axis = _create_error_axis(plotted_errors, is_regression=is_regression)
    if resolved_config.prunes_to_size:  # a rare class's error changes little, so the axis does not start at zero
        all_errors = np.concatenate([errors.training, errors.validation, [errors.baseline]])
        margin = _AXIS_MARGIN_FRACTION * float(np.ptp(all_errors)) or 1.0
        title = axis.title if is_regression else "Brier score"
        low = max(0.0, all_errors.min() - margin)
        axis = Axis(title, low=low, high=all_errors.max() + margin, format_tick=format_rounded_number)
    if resolved_config.costs and not is_regression:
        axis = replace(axis, title=f"{axis.title}, weighted by cost")
    return axis


def _format_best_label(curve: ValidationCurve) -> str:
    """Return the key to the ring at the preferred tree of `curve`."""
    best_size_text = format_leaf_count(curve.leaf_counts[curve.preferred_index])
    if _uses_one_standard_error_rule(curve):
        return f"○ smallest within 1 SE: {best_size_text}"
    limit_suffix = " on a slide" if curve.leaf_counts[0] > curve.resolved_config.max_pruned_leaves else ""
    return f"○ best{limit_suffix}: {best_size_text}"


def _add_pruning_curves(plot: Plot, curve: ValidationCurve, errors: _PlottedErrors) -> None:
    """Add the reference lines and the errors of `curve` with their labels, and a ring at its preferred tree."""
    theme = plot.theme
    leaf_counts = curve.leaf_counts
    if _uses_one_standard_error_rule(curve):
        plot.add_horizontal_line(errors.one_standard_error_limit, f"{theme.accent}80")
        plot.label_last_line("min + 1 SE", theme.accent)
    _add_baseline(plot, errors.baseline)
    if curve.pessimistic_errors is not None:
        plot.add_line(leaf_counts, curve.pessimistic_errors, theme.foreground, dashed=True)
        plot.label_last_line("pessimistic", theme.foreground)
    _add_error_lines(plot, curve, errors, curve.preferred_index)


def _add_error_lines(plot: Plot, curve: ValidationCurve, errors: _PlottedErrors, marked_index: int) -> None:
    """Add the training and validation errors, a ring at the tree at `marked_index`, and the labels of all lines."""
    theme = plot.theme
    leaf_counts = curve.leaf_counts
    plot.add_line(leaf_counts, errors.training, theme.border)
    plot.label_last_line("training", theme.muted_foreground)
    plot.add_line(leaf_counts, errors.validation, theme.accent, _CURVE_WIDTH)
    plot.label_last_line(_get_validation_label(curve), theme.accent)
    if len(leaf_counts) <= _MAX_MARKERS:
        plot.add_markers(leaf_counts, errors.validation, theme.accent, _CURVE_MARKER_RADIUS)
    x = float(plot.to_scene_x(leaf_counts[marked_index]))
    y = float(plot.to_scene_y(errors.validation[marked_index]))
    plot.shapes += build_ring(x, y, theme.foreground, theme)
    plot.add_end_labels()


def _add_baseline(plot: Plot, baseline_error: float) -> None:
    plot.add_horizontal_line(baseline_error, plot.theme.border)
    plot.label_last_line("baseline", plot.theme.muted_foreground)


def _build_pruning_regions(
    plot: Plot, curve: ValidationCurve, errors: _PlottedErrors, chart_width: float
) -> list[HitRegion]:
    """Return a vertical strip for each tree of `curve`, from right to left, with at most one per unit of width."""
    xs = plot.to_scene_x(curve.leaf_counts)
    indices = np.sort(np.unique(xs.astype(int), return_index=True)[1])
    midpoints = (xs[indices[1:]] + xs[indices[:-1]]) / 2
    borders = [chart_width, *midpoints.tolist(), 0.0]
    validation_label = _get_validation_label(curve)
    regions = []
    for index, (right, left) in zip(indices.tolist(), pairwise(borders), strict=True):
        size_text = format_leaf_count(curve.leaf_counts[index])
        validation_text = plot.y_axis.format_tick(errors.validation[index])
        training_text = plot.y_axis.format_tick(errors.training[index])
        tooltip = f"{size_text}: {validation_label} {validation_text}, training {training_text}"
        regions.append(
            HitRegion(Rect(left, 0, right - left, plot.area.bottom + LINE_HEIGHT), tooltip=tooltip, key=index)
        )
    return regions


def build_oob_error_chart(oob_curve: OobCurve, single_tree_error: float | None, *, is_regression: bool) -> Chart:
    """Return the chart of out-of-bag error against tree count, with `single_tree_error` unless None."""
    counts = np.arange(1, len(oob_curve.errors) + 1)
    errors = oob_curve.errors
    baseline_error = oob_curve.baseline_error
    if is_regression:
        errors = np.sqrt(errors)
        baseline_error = math.sqrt(baseline_error)
        single_tree_error = None if single_tree_error is None else math.sqrt(single_tree_error)
    plotted_errors = errors if single_tree_error is None else np.append(errors, single_tree_error)
    y_axis = _create_oob_error_axis(plotted_errors, baseline_error, is_regression=is_regression)
    shows_baseline = baseline_error <= y_axis.high

    def draw(available_size: Size, theme: Theme) -> Scene:
        x_axis = Axis("Trees", low=1.0, high=max(2.0, len(counts)), is_integer=True)
        width, height = available_size
        plot = Plot(Rect(0, 0, width - _END_LABELS_WIDTH, height), x_axis, y_axis, theme)
        if shows_baseline:
            _add_baseline(plot, baseline_error)
        if single_tree_error is not None:
            plot.add_horizontal_line(single_tree_error, theme.foreground)
            plot.label_last_line("single tree", theme.foreground)
        plot.add_line(counts, errors, theme.accent, _CURVE_WIDTH)
        plot.label_last_line("out-of-bag", theme.accent)
        plot.add_end_labels()
        return Scene.from_shapes(plot.shapes, *available_size)

    caption = "Each row is scored by the trees whose bootstrap samples omit it."
    if single_tree_error is not None:
        caption += " The single tree's error is on validation rows."
    if not shows_baseline:
        caption += f" The baseline, at {y_axis.format_tick(baseline_error)}, is above the chart."
    return Chart("Out-of-bag error by number of trees", draw, caption=caption)


def _create_oob_error_axis(errors: Floats, baseline_error: float, *, is_regression: bool) -> Axis:
    """Return a y axis on which `errors` visibly vary. It covers `baseline_error` only if that is near them."""
    min_error = float(np.nanmin(errors))
    max_error = float(np.nanmax(errors))
    error_range = max_error - min_error
    is_baseline_near = baseline_error <= max_error + error_range
    values = np.append(errors, baseline_error) if is_baseline_near else errors
    axis = _create_error_axis([values], is_regression=is_regression)
    if not 0 < error_range < min_error:
        return axis
    margin = _OOB_AXIS_MARGIN_FRACTION * error_range
    return replace(axis, low=max(0.0, float(np.nanmin(values)) - margin), high=float(np.nanmax(values)) + margin)


def _create_error_axis(values: Sequence[Floats | float], *, is_regression: bool) -> Axis:
    """Return a y axis from 0 that covers `values`."""
    maxima = [np.nanmax(np.append(part, 0.0)) for part in values]
    max_error = _AXIS_HEADROOM_FACTOR * float(max(maxima)) or 1.0
    if is_regression:
        return Axis("RMSE", low=0.0, high=max_error, format_tick=format_rounded_number)
    return Axis("Error rate", low=0.0, high=min(1.0, max_error), format_tick=format_probability)
