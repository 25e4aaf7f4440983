"""What a tree's own node statistics measure, and how those of an imported tree relate to the rows of its table."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.model.evaluation.table_rows import get_table_rows
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.importers.imported_model import Combination, WeightUnit
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress

_RELATIVE_TOLERANCE = 1e-5  # a file may store its statistics with six significant digits
_WEIGHT_TOLERANCE = 0.01


class TableCounts(NamedTuple):
    """The rows of an imported model's table at each node of its displayed tree."""

    weights: Floats  # of the rows that have a target, or of all rows if none has
    # Class weights, shape (node_count, class_count), or the weighted sums of a numeric target, shape (node_count, 1).
    # None if the table has no target.
    target_totals: Floats | None


_table_counts: WeakKeyDictionary[Tree, TableCounts] = WeakKeyDictionary()


def get_weight_unit(model: FittedModel) -> WeightUnit:
    """Return what the node weights of an imported model measure. It is ROWS for any model that was grown here."""
    if model.model_import is None:
        return WeightUnit.ROWS
    source = model.model_import.source
    if source.combination is Combination.WEIGHTED_VOTE and source.weight_unit is WeightUnit.ROWS:
        return WeightUnit.WEIGHTED_ROWS
    return source.weight_unit


def has_node_weights(model: FittedModel) -> bool:
    """Return whether the nodes have real weights. If not, the statistics of a split are unweighted means of leaves."""
    return get_weight_unit(model) is not WeightUnit.UNKNOWN


def has_node_impurities(model: FittedModel) -> bool:
    """Return whether the impurity at each node of the displayed tree is known, which for numbers is the variance."""
    if model.model_import is None:
        return True
    if not model.tree.is_regression:
        return has_node_weights(model)
    source = model.model_import.source
    return not source.sums_scores and source.trees[model.member_index].variances is not None


def is_imported_score_tree(model: FittedModel) -> bool:
    """Return whether the displayed tree is of imported gradient boosting, whose nodes hold scores and no residuals."""
    return model.model_import is not None and model.model_import.source.sums_scores


def count_table_rows(model: FittedModel) -> TableCounts:
    """Return the table's rows at each node of the displayed tree of the imported `model`. The result is cached."""
    tree_model = model.without_decision_threshold().tree_model
    if tree_model.tree not in _table_counts:
        _table_counts[tree_model.tree] = _route_table_rows(tree_model)
    return _table_counts[tree_model.tree]


def _route_table_rows(model: FittedModel) -> TableCounts:
    tree = model.tree
    values = model.table_values
    training = model.training_context
    counted_rows, row_weights = get_table_rows(model)
    assignments = tree.predictor.route_rows(values, counted_rows, Progress())
    rows = counted_rows[assignments.input_indices]
    weights = assignments.fractions * row_weights[rows]

    def sum_by_node(amounts: Floats) -> Floats:
        return tree.sum_over_subtrees(np.bincount(assignments.nodes, amounts, len(tree)).astype(np.float64))

    if training is None:
        return TableCounts(sum_by_node(weights), None)
    y_true = training.dataset.y[rows]
    if tree.is_regression:
        totals = [sum_by_node(weights * y_true)]
    else:
        totals = [sum_by_node(np.where(y_true == code, weights, 0.0)) for code in range(len(tree.target.labels))]
    return TableCounts(sum_by_node(weights), np.column_stack(totals))


def has_training_rows(model: FittedModel) -> bool:
    """Return whether the table of `model` is known to hold exactly the rows that trained it.

    For an imported model, that is known only of a single tree whose node statistics the table reproduces.
    """
    training = model.training_context
    if training is None:
        return False
    if model.model_import is None:
        return True
    tree = model.tree
    if model.ensemble or get_weight_unit(model) is not WeightUnit.ROWS:
        return False
    if not _are_equal_weights(training.weights.sum(), tree.get_weight(0)):
        return False
    weights, target_totals = count_table_rows(model)
    assert target_totals is not None, "target_totals is None, although there is a training context"
    if not _are_equal_weights(weights, tree.nodes["weight"]):
        return False
    if tree.is_regression:
        tolerances = _RELATIVE_TOLERANCE * np.abs(tree.predictions).max() * np.maximum(weights, 1)
        return bool((np.abs(target_totals[:, 0] - tree.predictions * weights) <= tolerances).all())
    return all(
        _are_equal_weights(target_totals[:, code], compute_class_fractions(tree, code) * weights)
        for code in range(target_totals.shape[1])
    )


def compute_class_fractions(tree: Tree, class_code: int) -> Floats:
    """Return the fraction of each node's weight in the class `class_code`. `tree` must have no costs."""
    offsets, codes, fractions = tree.adjusted_class_fractions
    entry_nodes = np.repeat(np.arange(len(tree)), np.diff(offsets))
    return np.bincount(entry_nodes, np.where(codes == class_code, fractions, 0.0), len(tree)).astype(np.float64)


def _are_equal_weights(first: Floats | float, second: Floats | float) -> bool:
    return np.allclose(first, second, rtol=0, atol=_WEIGHT_TOLERANCE)


def has_other_table(model: FittedModel) -> bool:
    """Return whether `model` is imported, and has a table with rows that is not known to be its training table."""
    return model.model_import is not None and model.table_values.shape[1] > 0 and not has_training_rows(model)
