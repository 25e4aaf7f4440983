"""The small charts inside the nodes of the distributions style."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from dtviewer.data.encoding.column import Column, Floats, convert_to_datetime
from dtviewer.data.source_table import ColumnType
from dtviewer.model.evaluation.node_counts import has_other_table
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection import node_samples
from dtviewer.model.inspection.distribution import NodeRows
from dtviewer.model.inspection.node_samples import CategoryGroup, NodeSampler, SharedAxis
from dtviewer.model.kernels.codes import PRESENCE, THRESHOLD
from dtviewer.model.tree.tree import Tree
from dtviewer.scene import fonts
from dtviewer.scene.shapes import CENTRE, RIGHT, Box, Drawing, Line, Markers, Rect, Shape, Text
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.prediction_style import PredictionStyle
from dtviewer.text.labels.plain_language import format_exact_quantity, format_rounded_value
from dtviewer.text.node_text import sort_tree_classes

_SPLIT_WIDTH = 132.0
_MAX_SPLIT_WIDTH = 240.0  # a chart of categories widens up to this to fit their names
_PLOT_HEIGHT = 36.0
_LEAF_WIDTH = 62.0
_LEAF_BAR_HEIGHT = 7.0
_LEAF_PLOT_HEIGHT = 18.0
_LEAF_PADDING = 3.0
_LEAF_RADIUS = 3.0
_BAR_SPACING = 0.8
_MIN_BAR_HEIGHT = 1.0
_MAX_CATEGORY_BAR_WIDTH = 26.0
_CATEGORY_BAR_FRACTION = 0.72  # of the width for one category
_LABEL_SPACING = 8.0
_MAX_MEASURED_LABEL_LENGTH = 60
_MAX_STACKED_CLASSES = 8
_MAX_BRANCH_COUNT = 12  # a split with more has no chart
_MAX_MARKER_COUNT = 120
_MARKER_RADIUS = 1.3
_MAX_JITTER = 0.3  # in categories
_AXIS_WIDTH = 0.8
_THRESHOLD_WIDTH = 1.2
_THRESHOLD_HALO_WIDTH = 3.0  # separates the line from the bars beside it
_THRESHOLD_OUTSET = 2.5
_MEAN_WIDTH = 2.2
_MIN_MISSING_FRACTION = 0.05  # of a node's weight; fewer missing values have no bar
_MISSING_LABEL = "missing"
_AXIS_DIGITS = 3


class InsetBuilder:
    """Draws the distribution at each node of `model`, which must have a training context.

    An attribute has the same axis in every split, and a numeric target the same axis in every node.
    """

    def __init__(
        self,
        model: FittedModel,
        prediction_style: PredictionStyle,
        class_colours: Sequence[str],
        theme: Theme,
    ) -> None:
        self._model = model
        self._prediction_style = prediction_style
        self._theme = theme
        self._class_codes = _list_stacked_classes(model.tree, prediction_style.positive_class)
        # The colours of `_class_codes`, followed by that of all the other classes.
        self._stack_colours = [*(class_colours[code] for code in self._class_codes), theme.edge]
        if prediction_style.positive_class is not None:
            other_colour = theme.edge if theme.is_greyscale else prediction_style.endpoint_colours[0]
            self._stack_colours = [prediction_style.endpoint_colours[1], other_colour]

    @cached_property
    def _sampler(self) -> NodeSampler:
        return NodeSampler(self._model)

    def list_legend_entries(self) -> list[tuple[str, str]]:
        """Return the names and colours of the stacked classes or, for a regression, a note on the target's axis."""
        target = self._model.target
        source_entries = [("histograms show the table's rows", "")] if has_other_table(self._model) else []
        if self._model.is_regression:
            low_label, high_label = _format_axis_labels(target, self._sampler.get_axis(None))
            return [(f"charts span {low_label} to {high_label}", ""), *source_entries]
        names = [target.display_labels[code] for code in self._class_codes]
        other_codes = set(np.flatnonzero(self._model.tree.get_class_weights(0)).tolist()) - set(self._class_codes)
        if other_codes:
            names.append(target.display_labels[other_codes.pop()] if len(other_codes) == 1 else "other")
        return [*zip(names, self._stack_colours, strict=False), *source_entries]

    def build_leaf_inset(self, tree: Tree, node: int) -> Drawing:
        """Return the bar of the classes at `node`, or the histogram of its target with a line at the mean."""
        plot_height = _LEAF_PLOT_HEIGHT if tree.is_regression else _LEAF_BAR_HEIGHT
        area = Rect(_LEAF_PADDING, _LEAF_PADDING, _LEAF_WIDTH, plot_height)
        panel = area.with_margin(_LEAF_PADDING)
        shapes: list[Shape] = [Box(panel, fill=self._theme.card_fill, radius=_LEAF_RADIUS)]
        if tree.is_regression:
            edges = self._sampler.get_axis(None).edges
            totals = node_samples.compute_histogram(self._sampler.collect_node_rows(tree, node, None, []), edges)
            xs = np.linspace(area.x, area.right, len(edges)).tolist()
            shapes += _build_columns(totals[:, :1], list(pairwise(xs)), area, [self._theme.border])
            x = float(np.interp(tree.predictions[node], edges, xs))
            shapes.append(Line([(x, area.y), (x, area.bottom)], colour=self._theme.foreground, width=_THRESHOLD_WIDTH))
        else:
            fractions = tree.get_class_weights(node)[self._class_codes] / tree.get_weight(node)
            xs = (area.x + area.width * np.concatenate([[0.0], fractions.cumsum(), [1.0]])).tolist()
            for (left, right), colour in zip(pairwise(xs), self._stack_colours, strict=True):
                if right - left > _BAR_SPACING / 10:
                    shapes.append(Box(Rect(left, area.y, right - left, area.height), fill=colour))
        return Drawing(shapes, panel.width, panel.height)

    def build_split_inset(self, tree: Tree, node: int, children: Sequence[int]) -> Drawing | None:
        """Return the chart of the attribute that `node` splits on, or None if it has too many branches.

        `children` are the nodes drawn below it, in display order. They are descendants if ranges are merged.
        """
        if len(children) > _MAX_BRANCH_COUNT:
            return None
        split = tree.get_split(node)
        rows = self._sampler.collect_node_rows(tree, node, split.attribute, self._class_codes)
        if split.split_type == THRESHOLD:
            return self._build_numeric_inset(tree, node, children, rows)
        return self._build_category_inset(tree, node, children, rows)

    def _build_numeric_inset(self, tree: Tree, node: int, children: Sequence[int], rows: NodeRows) -> Drawing:
        """Return a stacked histogram or a scatter plot of `rows`, with a line at each threshold."""
        split = tree.get_split(node)
        axis = self._sampler.get_axis(split.attribute)
        thresholds: set[float] = set()
        for child in children:
            for ancestor in tree.get_path_nodes(child)[tree.get_depth(node) : -1]:
                thresholds.update(tree.get_split(ancestor).thresholds)
        sorted_thresholds = tuple(sorted(thresholds))
        boundaries = node_samples.compute_boundaries(split.column, sorted_thresholds)
        edges = node_samples.align_edges(axis, boundaries)
        area = Rect(0.0, 0.0, _SPLIT_WIDTH, _PLOT_HEIGHT)

        def to_scene_x(values: Floats) -> Floats:
            return np.asarray(np.interp(values, edges[[0, -1]], (area.x, area.right)))

        boundary_xs = to_scene_x(boundaries).tolist()
        missing_rows = rows.select_rows(np.flatnonzero(np.isnan(rows.values)))
        shows_missing = missing_rows.weights.sum() > _MIN_MISSING_FRACTION * rows.weights.sum()
        missing_width = fonts.measure_width(_MISSING_LABEL)
        missing_area = Rect(area.right + _LABEL_SPACING, area.y, missing_width, area.height)
        if tree.is_regression:
            xs = to_scene_x(rows.values)
            if shows_missing:
                xs = np.where(np.isnan(xs), missing_area.centre[0] + _create_jitter(len(xs)) * missing_width, xs)
            shapes = self._build_markers(xs, rows.y, area)
            spans = list(pairwise([area.x, *boundary_xs, area.right]))
            for child in children:
                child_split, branch = tree.get_incoming_edge(child)
                if branch < len(child_split.thresholds):
                    span = spans[sorted_thresholds.index(child_split.thresholds[branch])]
                elif branch == len(child_split.thresholds):
                    span = spans[sorted_thresholds.index(child_split.thresholds[-1]) + 1]
                else:  # only missing values take it
                    continue
                shapes.append(self._build_mean_line(float(tree.predictions[child]), span, area))
        else:
            # A bin that was narrowed or widened to meet a threshold keeps its density, within limits.
            relative_widths = (np.diff(edges) / (axis.edges[1] - axis.edges[0])).clip(0.5, 1.5)
            stacks = _to_stacks(node_samples.compute_histogram(rows, edges)) / relative_widths[:, np.newaxis]
            spans = list(pairwise(to_scene_x(edges).tolist()))
            if shows_missing:  # a wide bar, whose area is on the histogram's scale
                missing_stack = _to_stacks(missing_rows.compute_overall_totals()[np.newaxis])
                bin_width = area.width / (len(axis.edges) - 1)
                stacks = np.concatenate([stacks, missing_stack * bin_width / _MAX_CATEGORY_BAR_WIDTH])
                left = missing_area.centre[0] - _MAX_CATEGORY_BAR_WIDTH / 2
                spans.append((left, left + _MAX_CATEGORY_BAR_WIDTH))
            shapes = _build_columns(stacks, spans, area, self._stack_colours)
        shapes += self._build_axis(area, boundary_xs)
        labels = self._build_range_labels(split.column, axis, area)
        if shows_missing:
            shapes += self._build_axis(missing_area, [])
            labels.append(Text(_MISSING_LABEL, x=missing_area.x, y=area.bottom, colour=self._theme.muted_foreground))
        width = missing_area.right if shows_missing else area.width
        return Drawing([*shapes, *labels], width, area.height + (LINE_HEIGHT if labels else 0.0))

    def _build_range_labels(self, column: Column, axis: SharedAxis, area: Rect) -> list[Text]:
        """Return the labels below the two ends of `area`, or none if they do not fit."""
        low_label, high_label = _format_axis_labels(column, axis)
        if fonts.measure_width(low_label + high_label) + _LABEL_SPACING > area.width:
            return []
        colour = self._theme.muted_foreground
        return [
            Text(low_label, x=area.x, y=area.bottom, colour=colour),
            Text(high_label, x=area.right, y=area.bottom, colour=colour, align=RIGHT),
        ]

    def _build_category_inset(self, tree: Tree, node: int, children: Sequence[int], rows: NodeRows) -> Drawing:
        """Return a stacked bar or a strip of points for each category, with a line between branches."""
        split = tree.get_split(node)
        groups, group_indices = node_samples.group_categories(list(map(tree.get_incoming_edge, children)), rows.values)
        grouped_indices = np.flatnonzero(group_indices >= 0)
        rows = rows.select_rows(grouped_indices)
        group_indices = group_indices[grouped_indices]
        names = [_format_group_name(split.column, group, is_presence=split.split_type == PRESENCE) for group in groups]
        widths = np.array([fonts.measure_width(name[:_MAX_MEASURED_LABEL_LENGTH]) + _LABEL_SPACING for name in names])
        has_names = all(names) and widths.sum() <= _MAX_SPLIT_WIDTH
        if not has_names or widths.max() * len(groups) <= _SPLIT_WIDTH:
            widths = np.full(len(groups), _SPLIT_WIDTH / len(groups))
        widths += max(0.0, _SPLIT_WIDTH - widths.sum()) / len(groups)
        xs = np.concatenate([[0.0], widths.cumsum()])
        centres = xs[:-1] + widths / 2
        area = Rect(0.0, 0.0, float(xs[-1]), _PLOT_HEIGHT)
        bar_width = min(_MAX_CATEGORY_BAR_WIDTH, _CATEGORY_BAR_FRACTION * float(widths.min()))

        starts = np.unique([group.child_index for group in groups], return_index=True)[1].tolist()
        if tree.is_regression:
            jitter = _create_jitter(len(group_indices))
            shapes = self._build_markers(centres[group_indices] + jitter * widths.min(), rows.y, area)
            for start, end in pairwise([*starts, len(groups)]):
                mean = float(tree.predictions[children[groups[start].child_index]])
                shapes.append(self._build_mean_line(mean, (float(xs[start]), float(xs[end])), area))
        else:
            spans = [(centre - bar_width / 2, centre + bar_width / 2) for centre in centres.tolist()]
            stacks = _to_stacks(rows.compute_totals(group_indices, len(groups)))
            shapes = _build_columns(stacks, spans, area, self._stack_colours)
        shapes += self._build_axis(area, xs[starts[1:]].tolist())
        if not has_names:  # the edge labels name the categories, in the same order
            return Drawing(shapes, area.width, area.height)
        for name, centre in zip(names, centres.tolist(), strict=True):
            shapes.append(Text(name, x=centre, y=area.bottom, colour=self._theme.muted_foreground, align=CENTRE))
        return Drawing(shapes, area.width, area.height + LINE_HEIGHT)

    def _to_scene_y(self, target_values: Floats, area: Rect) -> Floats:
        edges = self._sampler.get_axis(None).edges
        return np.asarray(np.interp(target_values, edges[[0, -1]], (area.bottom - _MARKER_RADIUS, area.y)))

    def _build_markers(self, xs: Floats, target_values: Floats, area: Rect) -> list[Shape]:
        """Return the points of the first rows whose scene coordinate in `xs` is not missing."""
        points = np.column_stack([xs, self._to_scene_y(target_values, area)])[~np.isnan(xs)]
        if not len(points):
            return []
        return [Markers(points[:_MAX_MARKER_COUNT], colour=self._theme.border, radius=_MARKER_RADIUS)]

    def _build_mean_line(self, mean: float, span: tuple[float, float], area: Rect) -> Line:
        """Return a line at `mean` between the scene coordinates `span`, in the hue of a leaf with that mean."""
        prediction_style = self._prediction_style
        below_colour, above_colour = prediction_style.endpoint_colours
        is_above = mean > prediction_style.overall_value or self._theme.is_greyscale
        y = float(self._to_scene_y(np.array(mean), area))
        return Line([(x, y) for x in span], colour=above_colour if is_above else below_colour, width=_MEAN_WIDTH)

    def _build_axis(self, area: Rect, boundary_xs: Sequence[float]) -> list[Shape]:
        """Return the baseline of `area`, and a vertical line at each of `boundary_xs`."""
        theme = self._theme
        shapes: list[Shape] = [
            Line([(area.x, area.bottom), (area.right, area.bottom)], colour=theme.border, width=_AXIS_WIDTH)
        ]
        for x in boundary_xs:
            points = [(x, area.y - _THRESHOLD_OUTSET), (x, area.bottom)]
            shapes.append(Line(points, colour=theme.card_fill, width=_THRESHOLD_HALO_WIDTH))
            shapes.append(Line(points, colour=theme.foreground, width=_THRESHOLD_WIDTH))
        return shapes


def _list_stacked_classes(tree: Tree, positive_class: int | None) -> list[int]:
    """Return `positive_class`, or else the most frequent classes in display order; none for a regression."""
    if tree.is_regression:
        return []
    if positive_class is not None:
        return [positive_class]
    class_weights = tree.get_class_weights(0)
    class_count = min(_MAX_STACKED_CLASSES, np.count_nonzero(class_weights))
    return sort_tree_classes(tree, np.argsort(-class_weights, kind="stable")[:class_count].tolist())


def _create_jitter(count: int) -> Floats:
    return np.random.default_rng(0).uniform(-_MAX_JITTER, _MAX_JITTER, count)


def _to_stacks(totals: Floats) -> Floats:
    """Return the weight of each listed class in `totals`, followed by a column for all the other classes."""
    class_weights = totals[:, 1:]
    other_weights = (totals[:, 0] - class_weights.sum(axis=1)).round(6)
    return np.column_stack([class_weights, other_weights])


def _build_columns(
    stacks: Floats, spans: Sequence[tuple[float, float]], area: Rect, colours: Sequence[str]
) -> list[Shape]:
    """Return a column for each row of `stacks`, between the x coordinates in `spans`. The tallest fills `area`."""
    totals = stacks.sum(axis=1)
    shapes: list[Shape] = []
    for weights, total, (left, right) in zip(stacks.tolist(), totals.tolist(), spans, strict=True):
        if total <= 0:
            continue
        column_height = max(_MIN_BAR_HEIGHT, area.height * total / float(totals.max()))
        spacing = min(_BAR_SPACING, (right - left) / 4)
        top = area.bottom
        for weight, colour in zip(weights, colours, strict=True):
            if weight > 0:
                height = column_height * weight / total
                top -= height
                shapes.append(Box(Rect(left + spacing / 2, top, right - left - spacing, height), fill=colour))
    return shapes


def _format_axis_labels(column: Column, axis: SharedAxis) -> tuple[str, str]:
    """Return the labels of the two ends of `axis`. That of a clipped end says that it includes the values beyond."""
    bounds = (axis.low, axis.high)
    if column.column_type is ColumnType.DATE:
        years = [str(convert_to_datetime(bound).year) for bound in bounds]
        low_label, high_label = years if years[0] != years[1] else map(column.format_display_value, bounds)
    elif column.integer_range:
        low_label, high_label = (format_exact_quantity(column, bound) for bound in bounds)
    else:
        # A narrow range far from zero needs more digits.
        relative_magnitude = max(map(abs, bounds)) / (axis.high - axis.low or math.inf)
        digit_count = _AXIS_DIGITS + int(math.log10(max(1.0, relative_magnitude)))
        low_label, high_label = (format_rounded_value(column, bound, digit_count) for bound in bounds)
    return f"≤\xa0{low_label}" if axis.is_low_clipped else low_label, high_label + ("+" if axis.is_high_clipped else "")


def _format_group_name(column: Column, group: CategoryGroup, *, is_presence: bool) -> str:
    """Return the name of the bar for `group`, or "" if it has several categories."""
    if not group.codes:
        return _MISSING_LABEL
    if is_presence:
        return "present"
    return column.display_labels[group.codes[0]] if len(group.codes) == 1 else ""
