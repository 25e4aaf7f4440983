"""Entropy, Gini and error against the fraction of one class, with a node and its children marked."""

import numpy as np

from dtviewer.errors import Error
from dtviewer.formatting import quote_text
from dtviewer.model.criteria import ENTROPY, GINI, MISCLASSIFICATION, Impurity
from dtviewer.model.evaluation.node_counts import get_weight_unit, has_node_weights, has_other_table
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.importers.imported_model import WeightUnit
from dtviewer.model.inspection.boosting_round import get_added_scores
from dtviewer.model.tree.tree import Tree, compute_class_impurity
from dtviewer.scene import fonts
from dtviewer.scene.charts.axes import Axis, Plot, build_ring
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import Box, Line, Markers, Point, Rect, Scene, Text
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.text.labels.condition_text import format_edge_label
from dtviewer.text.node_text import sort_tree_classes

_CLASS_FRACTIONS = np.linspace(0, 1, 101)
_MAX_MARKED_CHILDREN = 8
_MAX_LABEL_WIDTH = 120.0
_MAX_AXIS_IMPURITY = 1.1
_CURVE_WIDTH = 1.4
_EMPHASISED_CURVE_WIDTH = 2.6  # of the tree's own impurity
_GAIN_LINE_WIDTH = 3.5
_MEAN_MARKER_RADIUS = 3.5
_CHILD_MARKER_RADIUS = 4.0
_CURVE_LABEL_FRACTION = 0.3
_LABEL_RADIUS = 3
_LABEL_X_OFFSET = 7
_LABEL_Y_OFFSETS = (-LINE_HEIGHT - 2, -LINE_HEIGHT / 2, 4, -2 * LINE_HEIGHT - 2, LINE_HEIGHT + 4)  # best first


def build_impurity_chart(model: FittedModel, split_tree: Tree, node: int, caption_prefix: str) -> Chart:
    """Return the impurity curves, with `node` of `split_tree` and its children marked."""
    if get_added_scores(model) is not None:
        raise Error("Gradient boosting splits residuals by their variance, so its trees have no class impurity.")
    if model.is_regression:
        raise Error("Impurity curves need a categorical target, but the target is numeric.")
    is_model_tree = split_tree is model.tree
    if is_model_tree and not has_node_weights(model):
        raise Error("Impurity curves need the sizes of the nodes, which this imported model does not have.")
    if is_model_tree and get_weight_unit(model) is not WeightUnit.ROWS:
        caption_prefix += ", by the model's training weights"
    elif is_model_tree and has_other_table(model):
        caption_prefix += ", in the model's training rows"
    tree_impurity = model.criterion.impurity
    target = model.tree.target
    code = model.positive_class
    if code is None or model.uses_lesson_presentation:
        code = sort_tree_classes(model.tree, range(len(target.labels)))[0]
    nodes = [node, *split_tree.get_children(node)]
    weights = np.array([split_tree.get_adjusted_weight(node_index) for node_index in nodes])
    fractions = np.array([split_tree.get_adjusted_class_weights(node_index)[code] for node_index in nodes]) / weights
    values = np.array([_compute_binary_impurity(fraction, tree_impurity) for fraction in fractions])
    child_impurity = float(weights[1:] @ values[1:] / weights[1:].sum()) if len(nodes) > 1 else None
    names = ["node", *(format_edge_label(split_tree, child, 2) for child in nodes[1 : _MAX_MARKED_CHILDREN + 1])]

    def draw(available_size: Size, theme: Theme) -> Scene:
        x_axis = Axis(f"p, the share of {quote_text(target.display_labels[code])}", low=0.0, high=1.0)
        y_axis = Axis("Impurity", low=0.0, high=_MAX_AXIS_IMPURITY)
        plot = Plot(Rect(0, 0, *available_size), x_axis, y_axis, theme)
        _add_impurity_curves(plot, tree_impurity)
        xs = plot.to_scene_x(fractions).tolist()
        ys = plot.to_scene_y(values).tolist()
        points = list(zip(xs, ys, strict=True))
        _add_node_markers(plot, names, points[: len(names)], child_impurity)
        plot.add_line_labels()
        return Scene.from_shapes(plot.shapes, *available_size)

    caption = f"{caption_prefix}."
    if child_impurity is not None:
        caption += " The gain is the node's impurity minus its branches' weighted average."
    if len(target.labels) > 2:
        caption += " The other classes count as one here, so the scores differ from the tree's."
    return Chart("Three measures of impurity", draw, caption=caption)


def _add_impurity_curves(plot: Plot, tree_impurity: Impurity) -> None:
    """Add the named curve of each impurity: that of `tree_impurity` in the accent colour, and the others in grey."""
    theme = plot.theme
    other_impurities = [impurity for impurity in (ENTROPY, GINI, MISCLASSIFICATION) if impurity is not tree_impurity]
    for index, impurity in enumerate([*other_impurities, tree_impurity]):
        values = [_compute_binary_impurity(fraction, impurity) for fraction in _CLASS_FRACTIONS]
        if impurity is tree_impurity:
            plot.add_line(_CLASS_FRACTIONS, values, theme.accent, _EMPHASISED_CURVE_WIDTH)
            plot.label_last_line(impurity.name, theme.accent, _CURVE_LABEL_FRACTION)
        else:
            plot.add_line(_CLASS_FRACTIONS, values, theme.border, _CURVE_WIDTH, dashed=index > 0)
            plot.label_last_line(impurity.name, theme.muted_foreground, _CURVE_LABEL_FRACTION)


def _add_node_markers(plot: Plot, names: list[str], points: list[Point], child_impurity: float | None) -> None:
    """Mark and name the node, which is the first of `points`, and its children. `child_impurity` is None for a leaf."""
    theme = plot.theme
    node_point, *child_points = points
    if child_impurity is not None:
        mean_point = node_point[0], float(plot.to_scene_y(child_impurity))
        plot.shapes += [Line([point, mean_point], colour=theme.border, dashed=True) for point in child_points]
        plot.shapes.append(Line([node_point, mean_point], colour=theme.foreground, width=_GAIN_LINE_WIDTH))
        plot.label_last_line("gain", theme.foreground, 0.5)
        plot.shapes.append(Markers([mean_point], colour=theme.foreground, radius=_MEAN_MARKER_RADIUS))
        plot.shapes.append(Markers(child_points, colour=theme.foreground, radius=_CHILD_MARKER_RADIUS))
    plot.shapes += build_ring(*node_point, theme.foreground, theme)
    for label in _position_labels(names, points, plot.area, theme):
        plot.shapes += [Box(label.rect, fill=f"{theme.card_fill}c0", radius=_LABEL_RADIUS), label]


def _compute_binary_impurity(fraction: float, impurity: Impurity) -> float:
    return compute_class_impurity(np.array([fraction, 1 - fraction]), impurity.code)


def _position_labels(names: list[str], points: list[Point], area: Rect, theme: Theme) -> list[Text]:
    """Position each of `names` beside its point, omitting those with no free position in `area`."""
    labels: list[Text] = []
    marker_rects = [Rect(x, y, 0, 0).with_margin(_CHILD_MARKER_RADIUS) for x, y in points]
    for name, (x, y) in zip(names, points, strict=True):
        text = fonts.elide_text(name, _MAX_LABEL_WIDTH)
        sides = (1, -1) if x > area.centre[0] else (-1, 1)
        candidates = (
            Text(
                text,
                x=x + _LABEL_X_OFFSET * side,
                y=y + y_offset,
                colour=theme.foreground,
                bold=not labels,
                align=(1 - side) / 2,
            )
            for y_offset in _LABEL_Y_OFFSETS
            for side in sides
        )
        occupied_rects = [*marker_rects, *(label.rect for label in labels)]
        for candidate in candidates:
            rect = candidate.rect
            is_inside = area.contains(rect.x, rect.y) and area.contains(rect.right, rect.bottom)
            if is_inside and not any(map(rect.intersects, occupied_rects)):
                labels.append(candidate)
                break
    return labels
