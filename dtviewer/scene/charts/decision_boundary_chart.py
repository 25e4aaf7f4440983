"""The rows on two attributes, over the model's partition of that plane."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from dtviewer.data.encoding.column import Column, Floats
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.data.source_table import ColumnType
from dtviewer.document.document import DisplayOptions
from dtviewer.errors import Error
from dtviewer.formatting import (
    elide_middle,
    format_count,
    format_names,
    format_percent,
    format_rounded_number,
    join_truncated,
    quote_text,
)
from dtviewer.model.ensembles.boosting import get_boosted_ensemble
from dtviewer.model.evaluation.node_counts import get_weight_unit
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.importers.imported_model import WeightUnit
from dtviewer.model.inspection.decision_boundary import (
    MAX_AXIS_CATEGORIES,
    DecisionRegion,
    Plane,
    RowSample,
    choose_default_plane,
    compute_decision_regions,
    compute_fixed_values,
    compute_region_estimates,
    get_row_sample,
    predict_ensemble_grid,
)
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress
from dtviewer.scene import fonts
from dtviewer.scene.charts.axes import Axis, Plot, compute_duration_ticks, format_tick_label, get_plot_rect
from dtviewer.scene.charts.grid_cells import merge_grid_cells
from dtviewer.scene.legend import LegendEntry, ScaleEntry, build_legend
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import (
    Box,
    Drawing,
    HitRegion,
    Line,
    Markers,
    PlacedDrawing,
    PlacedScene,
    Rect,
    RectBatch,
    Scene,
    Shape,
    Text,
    combine_scenes,
    flatten_scene,
)
from dtviewer.scene.theme import Theme, blend_colours, get_class_colours, get_mean_colour
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.prediction_style import PredictionStyle
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.text import node_text
from dtviewer.text.labels.condition_text import format_node_path
from dtviewer.text.labels.outcome_name import format_outcome_name
from dtviewer.text.labels.plain_language import format_rounded_value
from dtviewer.text.labels.rate_name import get_event_class

_GRID_SHAPE = (90, 60)
_SHADE_COUNT = 10
_TINT_FRACTION = 0.3
_MAX_FIXED_VALUES_LISTED = 3
_MAX_TICK_WIDTH = 120.0
_PLOT_WIDTH_FRACTION = 0.65  # of the chart's width, which the category names on the x axis share
_COLOUR_SCALE_QUANTILES = (0.02, 0.98)
_MAX_JITTER = 0.3  # in categories
_FIXED_VALUE_DIGITS = 4
_MAX_SHORT_CHART_HEIGHT = 200  # such a chart's legend has one row
_MARKER_RADII = ((60, 4.5), (500, 2.6))  # the largest row count for each radius
_MIN_MARKER_RADIUS = 1.8
_REGION_STROKE_WIDTH = 0.9
_SELECTION_STROKE_WIDTH = 2.6
_STEP_STROKE_WIDTH = 0.8
_TREE_STEP_LINE_WIDTH = 2.6
_ENSEMBLE_STEP_LINE_WIDTH = 2.2
_MIN_HIT_REGION_SIDE = 3
_LABEL_PADDING_X = 4
_LABEL_PADDING_Y = 2
_LABEL_RADIUS = 3
_MAX_MEASURED_LABEL_LENGTH = 80
_LABEL_POSITION_COUNT = 7  # that are tried along each axis of a region
_MAX_COVERED_FRACTION = 0.1  # of a region's points; a label that must cover more is omitted
_RATE_TINT_FRACTION = 0.55  # of a leaf's fill, so that the points stand out from their region
ClassColours = tuple[str, ...]  # by class


def build_decision_boundary_chart(
    model: FittedModel,
    display_options: DisplayOptions,
    progress: Progress,
    plane: Plane | None = None,
    selected_node: int = 0,
    *,
    applied_splits: Collection[int] | None = None,
    round_count: int | None = None,
) -> Chart:
    """Return the chart of the model's regions on `plane`, or on a default plane if None.

    A hit region's key is its node. With `applied_splits`, only those splits are made. With `round_count`, a
    boosted model has only that many of its rounds; the plane and the fixed values stay those of the whole model.
    """
    plane = plane or choose_default_plane(model)
    if plane is None:
        raise Error(f"An axis needs numbers, or at most {MAX_AXIS_CATEGORIES} categories, and no attribute has them.")
    dataset = model.training.dataset
    sample = get_row_sample(model.training.dataset)
    fixed_values = compute_fixed_values(model, plane, selected_node, progress)
    if applied_splits is not None and not model.ensemble:  # the caption must not name the attribute of a later split
        applied_attributes = model.tree.split_attributes[list(applied_splits)]
        fixed_values = {
            attribute: value for attribute, value in fixed_values.items() if attribute in applied_attributes
        }
    uses_prediction_style = display_options.uses_prediction_style(
        uses_lesson_presentation=model.uses_lesson_presentation
    )
    boosted_ensemble = get_boosted_ensemble(model)
    ensemble = boosted_ensemble.truncate(round_count) if boosted_ensemble and round_count else model.ensemble
    # A leaf's own figure describes only some of a region's rows if the tree also splits on other attributes, and none
    # of them if it is weighted.
    labels_observed_rows = bool(fixed_values) or get_weight_unit(model) is not WeightUnit.ROWS
    absent_class_sentences = []
    if ensemble:
        shape = (4 * _GRID_SHAPE[0], 1) if plane.y_axis is None else _GRID_SHAPE
        x_edges, y_edges, estimates = predict_ensemble_grid(
            ensemble, sample, plane, fixed_values, shape=shape, progress=progress
        )
        draw_regions = partial(_draw_ensemble_regions, x_edges, y_edges, estimates)
        if fixed_values and len(dataset.target.labels) > 2:
            absent_class_sentences = _describe_absent_classes(dataset.target, estimates)
    else:
        cells = compute_decision_regions(model.tree, sample, plane, fixed_values, applied_splits)
        observed_estimates = compute_region_estimates(dataset, plane, cells) if labels_observed_rows else None
        draw_regions = partial(_draw_tree_regions, model.tree, cells, observed_estimates, selected_node=selected_node)

    def draw(available_size: Size, theme: Theme) -> Scene:
        colours = tuple(get_class_colours(dataset.target, model.positive_class, display_options.colours, theme))
        scatter_layer = _build_scatter_layer(sample, plane, colours, available_size, theme)
        prediction_style = PredictionStyle(model, colours, theme)
        rate_style = prediction_style if uses_prediction_style and prediction_style.has_colour_scale else None
        below, above, regions = draw_regions(scatter_layer, rate_style)
        width, height = available_size
        layers = Drawing(below, width, height), scatter_layer.rows, Drawing(above, width, height)
        return Scene(width, height, [PlacedDrawing(layer) for layer in layers], hit_regions=regions)

    names = [elide_middle(dataset.attributes[attribute].display_name) for attribute in plane if attribute is not None]
    title = f"Decision boundary on {' and '.join(names)}"
    sentences = [*absent_class_sentences, *_build_caption_sentences(sample, plane, fixed_values)]
    shows_figures = model.is_regression or (uses_prediction_style and get_event_class(model) is not None)
    if labels_observed_rows and not model.ensemble and shows_figures:
        sentences.insert(1, "A region's label describes all the rows inside it.")
    event_class = get_event_class(model)
    if model.ensemble and uses_prediction_style and event_class is not None:
        name = quote_text(elide_middle(model.target.display_labels[event_class]))
        sentences.append(f"A region has the colour of {name} where its probability is above the overall rate.")
    if boosted_ensemble:
        total_count = boosted_ensemble.round_count
        if ensemble is boosted_ensemble:
            title += f", after {format_count(total_count, 'round')}"
        else:
            title += f", after round {round_count:,} of {total_count:,}"
            sentences.insert(0, "This is the ensemble so far, not the whole model.")
    if applied_splits is not None and not model.ensemble:
        sentences.insert(0, f"This is the tree after {format_count(len(applied_splits), 'split')}.")
    return Chart(title, draw, caption=" ".join(sentences))


def _describe_absent_classes(target: Column, estimates: Floats) -> list[str]:
    """Return a sentence on the classes that are nowhere the most probable in the grid of `estimates`, if any."""
    absent_codes = np.setdiff1d(np.arange(len(target.labels)), estimates.argmax(axis=2)).tolist()
    names = format_names([target.display_labels[code] for code in absent_codes]) if absent_codes else ""
    return [f"No region of this slice predicts {names}."] if names else []


def _format_fixed_value(column: Column, value: float) -> str:
    if np.isnan(value):
        return "missing"
    if column.column_type is ColumnType.NUMBER and not float(value).is_integer():
        return format_rounded_number(value, _FIXED_VALUE_DIGITS)
    return elide_middle(column.format_display_value(value))


def _build_caption_sentences(sample: RowSample, plane: Plane, fixed_values: dict[int, float]) -> list[str]:
    """Return the sentences of the caption, which say what the plot fixes or omits."""
    dataset = sample.dataset
    sentences = []
    if fixed_values:
        descriptions = []
        for attribute, value in fixed_values.items():
            column = dataset.attributes[attribute]
            descriptions.append(f"{elide_middle(column.display_name)} at {_format_fixed_value(column, value)}")
        fixed_text = join_truncated(descriptions, _MAX_FIXED_VALUES_LISTED)
        sentences.append(
            f"The other attributes are fixed at typical values: {fixed_text}. "
            "A row with other values may get another prediction."
        )
    if len(sample.rows) < len(dataset.labelled_rows):
        sentences.append(f"The points are {len(sample.rows):,} of the {len(dataset.labelled_rows):,} rows.")
    finite_masks = (np.isfinite(sample.get_values(attribute)) for attribute in plane)
    if not all(mask.all() for mask in finite_masks):
        sentences.append("Rows with a missing value on an axis are not drawn.")
    return sentences or ["Each point is a row, and each region has one prediction."]


@dataclass(frozen=True)
class _ScatterLayer:
    """The part of the chart that does not depend on the tree."""

    plot: Plot
    rows: Drawing  # with the axes and the legend
    colours: ClassColours
    target_range: tuple[float, float]  # the ends of a regression's colours
    overall_mean: float  # of a regression's target
    is_step_plot: bool  # the y axis is the regression target
    points: Floats  # the centres of the markers, shape (point_count, 2)

    def compute_colour(self, estimates: Floats) -> str:
        """Return the colour of a mean, or the class colours mixed by the probabilities `estimates`."""
        theme = self.plot.theme
        if not self.colours:
            return get_mean_colour(float(estimates[0]), self.overall_mean, self.target_range, theme)
        codes = np.flatnonzero(estimates)
        class_channels = [list(bytes.fromhex(self.colours[code][1:7])) for code in codes.tolist()]
        mean_channels = np.average(class_channels, axis=0, weights=estimates[codes])
        channel_bytes = bytes(mean_channels.round().astype(np.uint8))
        return "#" + channel_bytes.hex()

    def compute_tint(self, estimates: Floats, rate_style: PredictionStyle | None) -> str:
        """Return the pale background of a region with `estimates`; on the scale of `rate_style` unless that is None."""
        theme = self.plot.theme
        if rate_style and rate_style.positive_class is not None:
            return _compute_rate_tint(float(estimates[rate_style.positive_class]), rate_style, theme)
        return blend_colours(theme.card_fill, self.compute_colour(estimates), _TINT_FRACTION)


def _compute_rate_tint(rate: float, rate_style: PredictionStyle, theme: Theme) -> str:
    return blend_colours(theme.card_fill, rate_style.get_value_colour(rate), _RATE_TINT_FRACTION)


# The shapes below the markers, the shapes above them, and the hit regions.
BoundaryLayers = tuple[list[Shape], list[Shape], list[HitRegion]]


@lru_cache(maxsize=3)
def _build_scatter_layer(
    sample: RowSample, plane: Plane, colours: ClassColours, available_size: Size, theme: Theme
) -> _ScatterLayer:
    """Draw the axes, the legend and a marker for each row of `sample`."""
    dataset = sample.dataset
    width, height = available_size
    target_values = sample.get_values(None)
    overall_mean = float(dataset.baseline_prediction[0])
    low, high = np.quantile(target_values, _COLOUR_SCALE_QUANTILES).tolist()
    low = min(low, overall_mean)
    high = max(high, overall_mean)
    is_step_plot = plane.y_axis is None and dataset.is_regression
    entries: list[LegendEntry]
    if is_step_plot:
        entries = [("actual", theme.border), ("predicted", theme.accent)]
        groups = np.zeros(len(target_values))
        group_colours = [f"{theme.border}c0"]
    else:
        entries = _list_target_entries(dataset, colours, (low, high), theme)
        groups = target_values
        group_colours = list(colours)
        if dataset.is_regression:
            shade_values = np.interp(
                np.arange(_SHADE_COUNT + 1), (0, _SHADE_COUNT / 2, _SHADE_COUNT), (low, overall_mean, high)
            )
            groups = np.abs(target_values[:, np.newaxis] - shade_values).argmin(axis=1).astype(np.float64)
            group_colours = [get_mean_colour(value, overall_mean, (low, high), theme) for value in shade_values]
    max_legend_rows = 2 if height > _MAX_SHORT_CHART_HEIGHT else 1
    legend = build_legend(entries, width, theme, max_rows=max_legend_rows)
    x_column = _get_axis_column(dataset, plane.x_axis)
    y_column = _get_axis_column(dataset, plane.y_axis)
    max_y_tick_width = min(_MAX_TICK_WIDTH, width / 4)
    category_width = _PLOT_WIDTH_FRACTION * width / max(1, len(x_column.labels))
    x_axis = _create_axis(x_column, sample.compute_axis_range(plane.x_axis), max(max_y_tick_width, category_width))
    y_axis = _create_axis(y_column, sample.compute_axis_range(plane.y_axis), max_y_tick_width)
    title_width = fonts.measure_width(y_axis.title[:_MAX_MEASURED_LABEL_LENGTH])
    if legend.height <= LINE_HEIGHT and title_width + 2 * LINE_HEIGHT + legend.width <= width:
        plot = Plot(Rect(0, 0, width, height), x_axis, y_axis, theme)
        placed_legend = PlacedScene(legend, x=width - legend.width)
    else:
        plot = Plot(get_plot_rect(available_size, legend), x_axis, y_axis, theme)
        placed_legend = PlacedScene(legend, x=(width - legend.width) / 2, y=height - legend.height)
    axis_shapes = [shape for shape in plot.shapes if not (isinstance(shape, Line) and shape.colour == theme.grid)]
    markers = _build_markers(sample, plane, plot, groups, group_colours)
    legend_shapes = flatten_scene(combine_scenes([placed_legend], width, height)).items[0].drawing.shapes
    rows = Drawing([*axis_shapes, *markers, *legend_shapes], width, height)
    return _ScatterLayer(
        plot=plot,
        rows=rows,
        colours=colours,
        target_range=(low, high),
        overall_mean=overall_mean,
        is_step_plot=is_step_plot,
        points=np.concatenate([np.empty((0, 2)), *(group.points for group in markers)]),
    )


def _get_axis_column(dataset: Dataset, attribute: int | None) -> Column:
    return dataset.target if attribute is None else dataset.attributes[attribute]


def _list_target_entries(
    dataset: Dataset, colours: ClassColours, target_range: tuple[float, float], theme: Theme
) -> list[LegendEntry]:
    """Return the legend's entries for the classes or, for a regression, for the colour scale over `target_range`."""
    entries: list[LegendEntry] = [(f"{dataset.target.display_name}:", "")]
    if dataset.is_regression:
        overall_mean = float(dataset.baseline_prediction[0])
        get_colour = partial(get_mean_colour, overall_mean=overall_mean, mean_range=target_range, theme=theme)
        if target_range[0] < target_range[1]:
            format_value = partial(format_rounded_value, dataset.target)
            entries.append(ScaleEntry(target_range, overall_mean, get_colour, format_value))
    else:
        codes = node_text.sort_classes(dataset.target, dataset.baseline_prediction, range(len(colours)))
        entries += [(dataset.target.display_labels[code], colours[code]) for code in codes]
    return entries


def _build_markers(
    sample: RowSample, plane: Plane, plot: Plot, groups: Floats, group_colours: list[str]
) -> list[Markers]:
    """Return the markers of each group, with the rarest on top. `groups` has each row's index into `group_colours`."""
    jitter = np.random.default_rng(0).uniform(-_MAX_JITTER, _MAX_JITTER, (2, len(groups)))
    coordinates = []
    for attribute, offsets in zip(plane, jitter, strict=True):
        values = sample.get_values(attribute)
        if _get_axis_column(sample.dataset, attribute).is_categorical:
            values = values + offsets
        coordinates.append(values)
    xs, ys = coordinates
    is_known = np.isfinite(xs) & np.isfinite(ys)
    points = np.column_stack([plot.to_scene_x(xs), plot.to_scene_y(ys)])[is_known]
    point_groups = groups[is_known]
    radius = next((radius for max_rows, radius in _MARKER_RADII if len(xs) <= max_rows), _MIN_MARKER_RADIUS)
    group_counts = np.unique_counts(point_groups)
    groups_by_frequency = group_counts.values[np.argsort(-group_counts.counts)].astype(int).tolist()
    return [
        Markers(points[point_groups == group], colour=group_colours[group], radius=radius)
        for group in groups_by_frequency
    ]


def _create_axis(column: Column, span: tuple[float, float], max_tick_width: float) -> Axis:
    """Return the axis of `column` over `span`, with a tick for each category if it has any."""
    low, high = span
    if not column.is_categorical:
        return Axis(
            column.display_name,
            low=low,
            high=high,
            format_tick=partial(format_tick_label, column),
            is_integer=column.integer_range is not None,
            fixed_ticks=compute_duration_ticks(column, low, high),
        )
    category_count = len(column.labels)
    ticks = tuple(map(float, range(category_count)))

    def format_category(code: float) -> str:
        if not ticks:
            return ""
        label = column.format_display_value(max(0, code))
        return fonts.elide_text(label, max_tick_width)

    return Axis(column.display_name, low=low, high=high, format_tick=format_category, fixed_ticks=ticks)


def _draw_tree_regions(
    tree: Tree,
    cells: list[DecisionRegion],
    observed_estimates: Sequence[Floats | None] | None,
    scatter_layer: _ScatterLayer,
    rate_style: PredictionStyle | None,
    *,
    selected_node: int,
) -> BoundaryLayers:
    """Draw a tree's regions `cells`, outlining those under `selected_node`.

    `observed_estimates` describe the rows inside each cell; None means that those are the rows of its node.
    `rate_style` is None unless the regions show rates or means in plain language.
    """
    plot = scatter_layer.plot
    theme = scatter_layer.plot.theme
    below: list[Shape] = []
    above: list[Shape] = []
    outlines: list[Shape] = []
    regions = []
    selected_nodes: set[int] = set()
    if selected_node:
        selected_nodes = set(tree.find_subtree_nodes(selected_node).tolist())
    xs = plot.to_scene_x([cell.x_range for cell in cells]).tolist()
    ys = plot.to_scene_y([cell.y_range for cell in cells]).tolist()
    for index, (cell, (left, right), (bottom, top)) in enumerate(zip(cells, xs, ys, strict=True)):
        rect = Rect(left, top, right - left, bottom - top)
        node = cell.node
        if tree.is_regression:
            estimates = tree.predictions[node : node + 1]
        else:
            estimates = tree.get_class_weights(node) / tree.get_weight(node)
        row_estimates = estimates if observed_estimates is None else observed_estimates[index]
        if scatter_layer.is_step_plot:
            level = float(plot.to_scene_y(estimates[0]))
            below.append(Box(rect, stroke=theme.grid, stroke_width=_STEP_STROKE_WIDTH))
            above.append(Line([(left, level), (right, level)], colour=theme.accent, width=_TREE_STEP_LINE_WIDTH))
        else:
            shows_figures = tree.is_regression or rate_style is not None
            tint_estimates = row_estimates if shows_figures else estimates
            fill = "" if tint_estimates is None else scatter_layer.compute_tint(tint_estimates, rate_style)
            below.append(Box(rect, fill=fill, stroke=theme.border, stroke_width=_REGION_STROKE_WIDTH))
        if node in selected_nodes:
            outlines.append(Box(rect, stroke=theme.accent, stroke_width=_SELECTION_STROKE_WIDTH))
        if min(rect.width, rect.height) < _MIN_HIT_REGION_SIDE:
            continue
        prediction_text = _format_estimates(tree, node, estimates, rate_style)
        regions.append(HitRegion(rect, tooltip=f"{format_node_path(tree, node)}: {prediction_text}", key=node))
        if row_estimates is None:
            continue
        shows_class = not tree.is_regression and rate_style is None
        if shows_class and observed_estimates and row_estimates[int(tree.predictions[node])] < row_estimates.max():
            continue  # most of the rows in view have another class
        text = _format_estimates(tree, node, row_estimates, rate_style)
        above += _build_region_label(text, rect, scatter_layer.points, theme)
    return below, above + outlines, regions


def _format_estimates(tree: Tree, node: int, estimates: Floats, rate_style: PredictionStyle | None) -> str:
    """Return the mean or the positive class's rate in `estimates`, or else the class that `node` predicts."""
    if tree.is_regression:
        format_mean = node_text.format_plain_mean if rate_style else node_text.format_mean
        return format_mean(tree, float(estimates[0]))
    if rate_style and rate_style.positive_class is not None:
        rate = float(estimates[rate_style.positive_class])
        return f"{format_percent(rate)} {format_outcome_name(tree.target, rate_style.positive_class)}"
    return node_text.format_prediction(tree, node)


def _build_region_label(text: str, rect: Rect, points: Floats, theme: Theme) -> list[Shape]:
    """Return `text` where it covers the fewest `points` in `rect`; nothing if it does not fit, or must cover many."""
    width = fonts.measure_width(text[:_MAX_MEASURED_LABEL_LENGTH], bold=True) + 2 * _LABEL_PADDING_X
    height = LINE_HEIGHT + 2 * _LABEL_PADDING_Y
    if width > rect.width or height > rect.height:
        return []
    lefts = np.linspace(rect.x, rect.right - width, _LABEL_POSITION_COUNT)
    tops = np.linspace(rect.y, rect.bottom - height, _LABEL_POSITION_COUNT)
    xs, ys = points.T
    in_columns = (xs >= lefts[:, np.newaxis]) & (xs <= lefts[:, np.newaxis] + width)
    in_rows = (ys >= tops[:, np.newaxis]) & (ys <= tops[:, np.newaxis] + height)
    covered_counts = (in_rows[:, np.newaxis] & in_columns).sum(axis=2)
    row, column = divmod(int(covered_counts.argmin()), _LABEL_POSITION_COUNT)
    point_count = np.count_nonzero((xs >= rect.x) & (xs <= rect.right) & (ys >= rect.y) & (ys <= rect.bottom))
    if covered_counts[row, column] > _MAX_COVERED_FRACTION * point_count:
        return []
    x = float(lefts[column]) + _LABEL_PADDING_X
    y = float(tops[row]) + _LABEL_PADDING_Y
    label = Text(text, x=x, y=y, colour=theme.foreground, bold=True)
    if not covered_counts[row, column]:
        return [label]
    return [Box(label.rect.with_margin(1), fill=f"{theme.card_fill}b0", radius=_LABEL_RADIUS), label]


def _draw_ensemble_regions(
    x_edges: Floats,
    y_edges: Floats,
    estimates: Floats,
    scatter_layer: _ScatterLayer,
    rate_style: PredictionStyle | None,
) -> BoundaryLayers:
    """Draw an ensemble's grid of `estimates`, shape (y_count, x_count, output_count), in quantised shades."""
    plot = scatter_layer.plot
    xs = plot.to_scene_x(x_edges)
    ys = plot.to_scene_y(y_edges)
    if scatter_layer.is_step_plot:
        points = np.column_stack([np.repeat(xs, 2)[1:-1], np.repeat(plot.to_scene_y(estimates[0, :, 0]), 2)])
        return [], [Line(points, colour=plot.theme.accent, width=_ENSEMBLE_STEP_LINE_WIDTH)], []
    if rate_style and rate_style.positive_class is not None:
        # The overall rate is an edge, so that no shade has rates on both sides of it.
        rate_edges = np.interp(np.linspace(0, 1, 2 * _SHADE_COUNT + 1), (0, 0.5, 1), (0, rate_style.overall_value, 1))
        shades = np.searchsorted(rate_edges[1:-1], estimates[:, :, rate_style.positive_class]).astype(np.int64)
        rate_batches: list[Shape] = [
            RectBatch(corners, _compute_rate_tint(rate_edges[shade : shade + 2].mean(), rate_style, plot.theme))
            for shade, corners in merge_grid_cells(shades, xs, ys).items()
        ]
        return rate_batches, [], []
    if scatter_layer.colours:
        step = 1.0 / _SHADE_COUNT
        # However many classes share the vote, the most probable keeps its colour.
        is_most_probable = estimates == estimates.max(axis=2, keepdims=True)
        levels = np.maximum((estimates / step).round(), is_most_probable)
    else:
        low, high = scatter_layer.target_range
        step = (high - low or 1.0) / (2 * _SHADE_COUNT)
        levels = (estimates / step).round()
    unique_levels, shades = np.unique(levels.reshape(-1, levels.shape[2]), axis=0, return_inverse=True)
    corners_by_shade = merge_grid_cells(shades.reshape(levels.shape[:2]), xs, ys)
    batches: list[Shape] = [
        RectBatch(corners, scatter_layer.compute_tint(unique_levels[shade] * step, rate_style))
        for shade, corners in corners_by_shade.items()
    ]
    return batches, [], []
