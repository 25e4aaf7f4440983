"""Finds the two nodes of a tree whose difference is its main finding."""

import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from dtviewer.model.evaluation.evaluation import Evaluation
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.tree.tree import Tree

_ROOT = 0
# A group is large enough if it reaches both numbers of any pair: a weight, and a fraction of the root's weight.
_MIN_GROUP_SIZES = ((15, 0.05), (100, 0.01), (500, 0.001))
_MIN_Z_SCORE = 3.0  # above the usual 1.96, as the split was selected for its difference


class Contrast(NamedTuple):
    """Two nodes that differ in their outcome. `reference_node` is the root if the comparison is with all rows."""

    node: int
    reference_node: int


def iterate_contrasts(
    model: FittedModel, evaluation: Evaluation | None, event_class: int | None, unstable_nodes: Collection[int]
) -> Iterator[Contrast]:
    """Yield the contrasts that rest on many rows and on stable splits, the best first.

    The first compares two groups of the root's attribute. The others compare a group with all rows, minorities first.
    They differ in the mean, in the rate of `event_class`, or if that is None, in that of the first node's class.
    """
    tree = model.tree

    def is_eligible(node: int) -> bool:
        ancestors = tree.get_path_nodes(node)[:-1]
        return has_many_rows(model, node) and not any(ancestor in unstable_nodes for ancestor in ancestors)

    def compute_z_score(contrast: Contrast) -> float:
        return _compute_z_score(tree, contrast, event_class)

    groups = list(filter(is_eligible, list_attribute_groups(tree, _ROOT)))
    contrasts = []
    if len(groups) > 1:
        contrasts.append(_select_extreme_groups(tree, groups, event_class))
    subgroups = [node for group in groups for node in list_attribute_groups(tree, group) if is_eligible(node)]
    # A group of nearly all rows differs from the root only by the few rows that it lacks.
    total_weight = tree.get_weight(_ROOT)
    nodes = [node for node in (*groups, *subgroups) if _is_large_group(model, total_weight - tree.get_weight(node))]
    nodes.sort(key=lambda node: (2 * tree.get_weight(node) > total_weight, -compute_z_score(Contrast(node, _ROOT))))
    contrasts += [Contrast(node, _ROOT) for node in nodes]
    for contrast in contrasts:
        if compute_z_score(contrast) >= _MIN_Z_SCORE and not _is_contradicted(model, evaluation, contrast):
            yield contrast


def has_many_rows(model: FittedModel, node: int) -> bool:
    """Return whether `node` has enough rows for a title to quote it."""
    return _is_large_group(model, model.tree.get_weight(node))


def _is_large_group(model: FittedModel, weight: float) -> bool:
    fraction = weight / model.tree.get_weight(_ROOT)
    # With a weight column, a large weight may belong to very few rows, so only the largest fraction counts.
    training = None if model.model_import else model.training_context
    is_weighted = bool(training and training.resolved_config.weight)
    min_sizes = _MIN_GROUP_SIZES[:1] if is_weighted else _MIN_GROUP_SIZES
    return any(weight >= min_weight and fraction >= min_fraction for min_weight, min_fraction in min_sizes)


def list_attribute_groups(tree: Tree, node: int) -> list[int]:
    """Return the children of `node`, with each that splits the same ordered attribute replaced by its own groups.

    Successive splits on one number are drawn as one node, so only these nodes are always in the picture.
    """
    if tree.is_leaf[node]:
        return []
    split = tree.get_split(node)
    is_ordered = split.column.is_ordered or not split.column.is_categorical
    groups = []
    stack = list(reversed(tree.get_children(node)))
    while stack:
        child = stack.pop()
        if is_ordered and not tree.is_leaf[child] and tree.get_split(child).attribute == split.attribute:
            stack.extend(reversed(tree.get_children(child)))
        else:
            groups.append(child)
    return groups


def get_node_value(tree: Tree, node: int, class_code: int | None) -> float:
    """Return the mean at `node`, or the fraction of class `class_code`. None means the predicted class."""
    if tree.is_regression:
        return float(tree.predictions[node])
    if class_code is None:
        class_code = int(tree.predictions[node])
    return float(tree.get_class_weights(node)[class_code] / tree.get_weight(node))


def _select_extreme_groups(tree: Tree, groups: list[int], event_class: int | None) -> Contrast:
    """Return the groups with the highest and the lowest value. Without an event, they differ in class if they can."""
    highest_group = max(groups, key=lambda node: get_node_value(tree, node, event_class))
    other_groups = [node for node in groups if node != highest_group]
    if not tree.is_regression and event_class is None:
        rivals = [node for node in other_groups if tree.predictions[node] != tree.predictions[highest_group]]
        if rivals:
            return Contrast(highest_group, max(rivals, key=lambda node: get_node_value(tree, node, None)))
    return Contrast(highest_group, min(other_groups, key=lambda node: get_node_value(tree, node, event_class)))


def _compute_z_score(tree: Tree, contrast: Contrast, event_class: int | None) -> float:
    """Return the absolute difference between the nodes of `contrast`, in standard errors."""
    node, reference_node = contrast
    weight = tree.get_weight(node)
    reference_weight = tree.get_weight(reference_node)
    class_code = event_class
    if class_code is None and not tree.is_regression:
        class_code = int(tree.predictions[node])
    if tree.is_regression:
        variance = tree.get_risk(_ROOT) / tree.get_weight(_ROOT)
    else:
        overall_rate = get_node_value(tree, _ROOT, class_code)
        variance = overall_rate * (1 - overall_rate)
    # The root contains the node, which makes their difference vary less than that of disjoint groups.
    reference_term = -1 / reference_weight if reference_node == _ROOT else 1 / reference_weight
    difference_variance = variance * (1 / weight + reference_term)
    difference = get_node_value(tree, node, class_code) - get_node_value(tree, reference_node, class_code)
    return abs(difference) / math.sqrt(difference_variance) if difference_variance > 0 else 0.0


def _is_contradicted(model: FittedModel, evaluation: Evaluation | None, contrast: Contrast) -> bool:
    """Return whether a test file's rows lack the difference of `contrast`, or have it in the opposite direction."""
    comparison = evaluation.segment_comparison if evaluation else None
    if comparison is None or not (model.is_regression or model.positive_class is not None):
        return False
    tree = model.tree
    test = comparison.test
    leaf_totals = np.nan_to_num(test.rates) * test.row_counts
    totals = tree.sum_over_subtrees(np.bincount(test.nodes, leaf_totals, len(tree)).astype(np.float64))
    row_counts = tree.sum_over_subtrees(np.bincount(test.nodes, test.row_counts, len(tree)).astype(np.float64))
    nodes = list(contrast)
    if not row_counts[nodes].all():
        return False
    test_value, test_reference = totals[nodes] / row_counts[nodes]
    training_value, training_reference = (get_node_value(tree, node, model.positive_class) for node in nodes)
    return bool((test_value - test_reference) * (training_value - training_reference) <= 0)
