"""Finds splits that may reflect how a table was recorded: those on many small categories, or on missingness."""

import math

import numpy as np

from dtviewer.data.condition import Operator
from dtviewer.data.encoding.column import Column, Floats
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress

_MIN_HIGH_CARDINALITY = 25
_MAX_ROWS_PER_CATEGORY = 10
_MAX_INSPECTED_NODES = 63  # the splits with the most rows
_MIN_MISSINGNESS_IMPORTANCE = 0.1  # of the total impurity decrease; the root counts whatever its fraction
_MIN_MISSINGNESS_FRACTION = 0.5  # of the attribute's own impurity decrease
_MAX_PRESENT_FRACTION = 0.1  # of a branch that counts as holding only missing values
_MAX_SAMPLE_ROWS = 20_000


def find_high_cardinality_columns(tree: Tree) -> list[Column]:
    """Return the categorical columns that `tree` uses with so few rows per category that it may memorise them."""
    min_category_count = max(_MIN_HIGH_CARDINALITY, tree.get_weight(0) / _MAX_ROWS_PER_CATEGORY)
    used_columns = (tree.attributes[attribute] for attribute in tree.used_attributes)
    return [column for column in used_columns if len(column.labels) >= min_category_count]


def find_missingness_attributes(model: FittedModel) -> list[int]:
    """Return the attributes whose missingness decides the root split or important splits, ascending."""
    tree = model.tree
    nodes = _find_missingness_splits(model)
    decreases = _sum_impurity_decreases(tree, nodes)
    min_decrease = _MIN_MISSINGNESS_IMPORTANCE * tree.impurity_decreases.sum()
    attributes = {attribute for attribute, decrease in decreases.items() if decrease >= min_decrease}
    if 0 in nodes:
        attributes.add(tree.get_split(0).attribute)
    return sorted(attributes)


def is_used_for_missingness(model: FittedModel, attribute: int) -> bool:
    """Return whether splits on missingness give most of the impurity decrease of `attribute`."""
    decrease = _sum_impurity_decreases(model.tree, _find_missingness_splits(model)).get(attribute, 0.0)
    return bool(decrease > _MIN_MISSINGNESS_FRACTION * model.tree.impurity_decreases[attribute])


def _sum_impurity_decreases(tree: Tree, nodes: list[int]) -> dict[int, float]:
    """Return the weighted impurity decrease of the splits at `nodes`, by attribute."""
    decreases: dict[int, float] = {}
    for node in nodes:
        attribute = tree.get_split(node).attribute
        decreases[attribute] = decreases.get(attribute, 0.0) + tree.get_gain(node) * tree.get_adjusted_weight(node)
    return decreases


def _find_missingness_splits(model: FittedModel) -> list[int]:
    """Return the nodes, among the largest, whose split separates the missing values from all or nearly all others."""
    tree = model.tree
    split_nodes = np.flatnonzero(~tree.is_leaf)
    weights = tree.nodes["adjusted_weight"][split_nodes]
    presence_nodes = []
    mixed_nodes = []
    for node in split_nodes[np.argsort(-weights, kind="stable")[:_MAX_INSPECTED_NODES]].tolist():
        conditions = tree.get_split(node).conditions
        if len(conditions) != 2:
            continue
        if any(condition.operator is Operator.MISSING for condition in conditions):
            presence_nodes.append(node)
        elif any(condition.includes_missing for condition in conditions):
            mixed_nodes.append(node)
    if not mixed_nodes or model.training_context is None:
        return presence_nodes
    return presence_nodes + _select_near_presence_splits(model, mixed_nodes)


def _select_near_presence_splits(model: FittedModel, nodes: list[int]) -> list[int]:
    """Return those of `nodes` whose branch for missing values takes almost no rows that have a value.

    Those rows must be few within the branch, and few among the node's rows that have a value. The second test
    keeps an informative threshold on a mostly empty column from counting as missingness.
    """
    tree = model.tree
    values = model.training.dataset.values
    training_rows = np.flatnonzero(model.training.weights)
    rows = training_rows[:: math.ceil(len(training_rows) / _MAX_SAMPLE_ROWS)]
    row_weights = model.training.weights[rows]
    terminal_nodes = tree.predictor.find_terminal_nodes(values, rows, Progress())

    def sum_by_node(weights: Floats) -> Floats:
        return tree.sum_over_subtrees(np.bincount(terminal_nodes, weights, len(tree)).astype(np.float64))

    total_weights = sum_by_node(row_weights)
    attributes = {tree.get_split(node).attribute for node in nodes}
    present_weights_by_attribute = {
        attribute: sum_by_node(np.where(np.isnan(values[attribute, rows]), 0.0, row_weights))
        for attribute in attributes
    }
    selected_nodes = []
    for node in nodes:
        split = tree.get_split(node)
        child = tree.get_children(node)[split.missing_branch]
        present_weights = present_weights_by_attribute[split.attribute]
        if present_weights[child] < _MAX_PRESENT_FRACTION * min(total_weights[child], present_weights[node]):
            selected_nodes.append(node)
    return selected_nodes
