"""The points of a plane, over the model's regions or under its step function."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.data.synthetic import ATTRIBUTE_RANGE, Problem, SampleSpec
from dtviewer.document.document import DisplayOptions
from dtviewer.formatting import format_count, format_leaf_count
from dtviewer.model.evaluation.evaluation import compute_mean_loss
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.decision_boundary import AxisRange, DecisionRegion
from dtviewer.model.playground.plane_sample import PlaneSample
from dtviewer.progress import Progress
from dtviewer.scene.charts.axes import Axis, Plot
from dtviewer.scene.charts.playground import plane_shapes
from dtviewer.scene.charts.playground.error_text import describe_noise, format_error, get_error_name
from dtviewer.scene.charts.playground.keyed_plot import KeyEntry, create_keyed_plot
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import CENTRE, Box, HitRegion, Line, Markers, Point, Rect, Scene, Shape, Text
from dtviewer.scene.theme import Theme, blend_colours, get_class_colours
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.tree_scene import Size

_MODEL_LINE_WIDTH = 2.6
_REGION_STROKE_WIDTH = 0.7
_MARKER_RADIUS_RANGE = (2.0, 5.5)
_MARKER_SPACING_FRACTION = 0.14  # a marker's radius, over the side of its share of the plot area
_MARKER_OUTLINE_WIDTH = 0.9
_POINT_HIT_RADIUS = 7.0


class PointKey(NamedTuple):
    """The key of a point's hit region, which is its data coordinates."""

    x: float
    y: float


class PlotAreaKey(NamedTuple):
    """The key of the hit region of the whole plot area, which comes after those of the points."""

    x_range: AxisRange
    y_range: AxisRange

    def to_data_point(self, area: Rect, scene_point: Point) -> Point:
        """Convert `scene_point` to data coordinates, given the region's rectangle `area`."""
        x = np.interp(scene_point[0], (area.x, area.right), self.x_range)
        y = np.interp(scene_point[1], (area.y, area.bottom), self.y_range[::-1])
        return float(x), float(y)


def build_blank_plane_chart(problem: Problem) -> Chart:
    """Return the axes of `problem`, for a table that has no point yet."""
    y_title = problem.target_name if problem.is_regression else problem.attribute_names[1]
    axes = Axis(problem.attribute_names[0], *ATTRIBUTE_RANGE), Axis(y_title, *problem.y_range)

    def draw(available_size: Size, theme: Theme) -> Scene:
        plot = create_keyed_plot(available_size, axes, [], theme)
        x, y = plot.area.centre
        hint = Text("Click to add points", x=x, y=y - LINE_HEIGHT / 2, colour=theme.muted_foreground, align=CENTRE)
        frame = Box(plot.area, fill=theme.card_fill, stroke=theme.border, stroke_width=_REGION_STROKE_WIDTH)
        return Scene.from_shapes([*plot.shapes, frame, hint], *available_size, [_build_area_region(plot)])

    return Chart("A blank plane", draw, caption="The table has no points yet.")


def build_plane_chart(
    model: FittedModel,
    sample_spec: SampleSpec | None,
    display_options: DisplayOptions,
    progress: Progress,
    *,
    applied_splits: Collection[int] | None = None,
) -> Chart:
    """Return the chart of `model` on its training points. Its hit regions have a `PointKey` or a `PlotAreaKey`.

    `sample_spec` is that of the model's source table, or None if it was not generated. With `applied_splits`, a single
    tree has only those splits.
    """
    sample = PlaneSample.from_dataset(model.training.dataset, sample_spec)
    dataset = sample.dataset
    grid = plane_shapes.Grid.from_sample(sample)
    true_lines = plane_shapes.compute_true_lines(sample.generator.problem, grid) if sample.generator else []
    regions = sample.compute_regions(model.tree, applied_splits)
    estimates = None
    if model.ensemble:
        estimates = model.ensemble.predict_estimates(grid.values, np.arange(grid.values.shape[1]), progress)
    points = np.column_stack([sample.get_values(attribute) for attribute in sample.plane])
    is_drawn = np.isfinite(points).all(axis=1)
    points = points[is_drawn]
    targets = sample.get_values(None)[is_drawn]

    def draw(available_size: Size, theme: Theme) -> Scene:
        if dataset.is_regression:
            colours = [theme.border]
            entries = [KeyEntry("prediction", theme.accent, _MODEL_LINE_WIDTH)]
        else:
            colours = get_class_colours(dataset.target, model.positive_class, display_options.colours, theme)
            entries = list(map(KeyEntry, dataset.target.display_labels, colours))
        if sample.generator:
            entries.append(plane_shapes.create_truth_entry(sample.generator.problem, theme))
        plot = create_keyed_plot(available_size, plane_shapes.create_plane_axes(sample), entries, theme)
        scene_points = plane_shapes.to_scene_points(plot, points)
        if dataset.is_regression:
            plot.shapes += _build_markers(plot, scene_points, np.zeros(len(points)), colours)
            if estimates is None:
                curve = plane_shapes.compute_step_function(model.tree, regions)
            else:
                curve = np.column_stack([grid.values[0], estimates[:, 0]])
            plot.shapes.append(Line(plane_shapes.to_scene_points(plot, curve), theme.accent, _MODEL_LINE_WIDTH))
            plane_shapes.add_true_lines(plot, true_lines)
        else:
            if estimates is None:
                plot.shapes += _build_region_boxes(plot, regions, model.tree.predictions, colours)
            else:
                plot.shapes += plane_shapes.build_class_shading(plot, grid, estimates, colours)
            plane_shapes.add_true_lines(plot, true_lines)
            plot.shapes += _build_markers(plot, scene_points, targets, colours)
        hit_regions = [*_build_point_regions(points, scene_points), _build_area_region(plot)]
        return Scene.from_shapes(plot.shapes, *available_size, hit_regions)

    title = f"The {model.noun}'s predictions on {plane_shapes.format_point_count(sample)}"
    if applied_splits is None or model.ensemble:
        sentences = [_describe_training_error(model, sample, progress)]
    else:
        sentences = [f"This is the tree after {format_count(len(applied_splits), 'split')}."]
    if sample.generator:
        sentences.append(describe_noise(sample.generator))
    if not is_drawn.all():
        sentences.append("Rows with a missing value are not drawn.")
    return Chart(title, draw, caption=" ".join(sentences))


def _describe_training_error(model: FittedModel, sample: PlaneSample, progress: Progress) -> str:
    dataset = sample.dataset
    y_pred = model.predictor.predict(dataset.values, sample.rows, progress)
    training_error = compute_mean_loss(dataset, dataset.y[sample.rows], y_pred, dataset.weights[sample.rows])
    error_text = format_error(training_error, is_regression=dataset.is_regression)
    error_name = get_error_name(is_regression=dataset.is_regression)
    return f"{_describe_model(model)} has a training {error_name} of {error_text}."


def _describe_model(model: FittedModel) -> str:
    if model.ensemble:
        return f"A {model.noun} of {format_count(len(model.ensemble.members), 'tree')}"
    return f"A tree with {format_leaf_count(model.tree.leaf_count)}"


def _build_region_boxes(
    plot: Plot, regions: Sequence[DecisionRegion], node_classes: Floats, colours: Sequence[str]
) -> list[Shape]:
    """Return a box for each of `regions`, tinted with the class of its node."""
    theme = plot.theme
    xs = plot.to_scene_x([region.x_range for region in regions]).tolist()
    ys = plot.to_scene_y([region.y_range for region in regions]).tolist()
    boxes: list[Shape] = []
    for region, (left, right), (bottom, top) in zip(regions, xs, ys, strict=True):
        fill = blend_colours(theme.card_fill, colours[int(node_classes[region.node])], plane_shapes.TINT_FRACTION)
        rect = Rect(left, top, right - left, bottom - top)
        boxes.append(Box(rect, fill=fill, stroke=theme.edge, stroke_width=_REGION_STROKE_WIDTH))
    return boxes


def _build_markers(plot: Plot, scene_points: Floats, groups: Floats, colours: Sequence[str]) -> list[Shape]:
    """Return outlined markers. `groups` has each point's index into `colours`."""
    spacing = math.sqrt(plot.area.width * plot.area.height / max(1, len(scene_points)))
    radius = float(np.clip(_MARKER_SPACING_FRACTION * spacing, *_MARKER_RADIUS_RANGE))
    outlines = Markers(scene_points, colour=plot.theme.card_fill, radius=radius + _MARKER_OUTLINE_WIDTH)
    return [outlines, *(Markers(scene_points[groups == code], colour, radius) for code, colour in enumerate(colours))]


def _build_point_regions(points: Floats, scene_points: Floats) -> list[HitRegion]:
    """Return a region for each point, from left to right."""
    order = np.argsort(points[:, 0], kind="stable")
    return [
        HitRegion(Rect(scene_x, scene_y, 0, 0).with_margin(_POINT_HIT_RADIUS), tooltip="", key=PointKey(x, y))
        for (x, y), (scene_x, scene_y) in zip(points[order].tolist(), scene_points[order].tolist(), strict=True)
    ]


def _build_area_region(plot: Plot) -> HitRegion:
    key = PlotAreaKey((plot.x_axis.low, plot.x_axis.high), (plot.y_axis.low, plot.y_axis.high))
    return HitRegion(plot.area, tooltip="", key=key)
