"""Checking an imported model, as a file may hold anything and the kernels check no index."""

import numpy as np

from dtviewer.data.encoding.column import format_label
from dtviewer.errors import Error
from dtviewer.formatting import quote_text
from dtviewer.model.importers.imported_model import (
    MOST_PROBABLE_CLASS,
    SINGLE_THRESHOLD,
    Combination,
    ImportedModel,
    ImportedNodeSurrogates,
    ImportedSplit,
    ImportedTree,
)
from dtviewer.model.importers.limits import MAX_CATEGORIES, DamagedModelError, check_limit, check_model_size
from dtviewer.model.importers.tree_shape import TreeShape
from dtviewer.model.kernels.codes import ALL_BRANCHES, NO_BRANCH
from dtviewer.model.tree.surrogates import NEXT_SURROGATE

_MAX_MAGNITUDE = 1e70  # so that a weighted square is finite
_MAX_ROUTE_COUNT = 50_000_000


def validate_model(model: ImportedModel) -> ImportedModel:
    """Return `model`. Raise `Error` if it is inconsistent or too large."""
    check_model_size(
        tree_count=len(model.trees),
        node_count=sum(len(tree.child_counts) for tree in model.trees),
        input_count=len(model.columns),
        class_count=len(model.classes) if model.has_class_values else 0,
    )
    check_model_size(class_count=len(model.classes))
    if not model.trees:
        raise Error("The model has no trees.")
    _check_names(model)
    _check_combination(model)
    # By split index. The last entry is for SINGLE_THRESHOLD.
    category_counts = np.array([*(len(split.category_branches) for split in model.splits), 0])
    branch_counts = np.array([*map(_count_value_branches, model.splits), 2])
    column_category_counts = np.array([len(column.categories or ()) for column in model.columns])
    route_count = 0
    for tree in model.trees:
        _check_shape(tree)
        _check_values(tree, len(model.classes) if model.has_class_values else 1)
        is_split = tree.child_counts > 0
        column_indices = tree.column_indices[is_split]
        split_indices = tree.split_indices[is_split]
        child_counts = tree.child_counts[is_split]
        missing_branches = tree.missing_branches[is_split]
        _require(((column_indices >= 0) & (column_indices < len(model.columns))).all(), "a split has no input")
        is_known_split = (split_indices >= SINGLE_THRESHOLD) & (split_indices < len(model.splits))
        _require(is_known_split.all(), "a node has no split")
        has_matching_type = category_counts[split_indices] == column_category_counts[column_indices]
        _require(has_matching_type.all(), "a split does not suit the type of its input")
        has_branches = (branch_counts[split_indices] <= child_counts) & (missing_branches < child_counts)
        _require((has_branches & (missing_branches >= ALL_BRANCHES)).all(), "a split leads to no child")
        is_numeric = category_counts[split_indices] == 0
        expected_child_counts = np.maximum(branch_counts[split_indices], missing_branches + 1)
        has_extra_child = (child_counts > branch_counts[split_indices] + 1) | (child_counts > expected_child_counts)
        _require(not (has_extra_child & is_numeric).any(), "a child has no condition")
        thresholds = tree.thresholds[is_split][split_indices == SINGLE_THRESHOLD]
        _require(np.isfinite(thresholds).all(), "a threshold is not a number")
        route_count += int(category_counts[np.unique(split_indices)].sum())
        if tree.surrogates:
            _require(model.combination is Combination.SINGLE_TREE, "a member of an ensemble has surrogate splits")
            _require(ALL_BRANCHES not in missing_branches, "a tree with surrogate splits also divides rows")
        for node_surrogates in tree.surrogates:
            _check_surrogates(model, tree, node_surrogates)
    check_limit(route_count, _MAX_ROUTE_COUNT, "categories in its splits")
    return model


def _require(condition: bool | np.bool_, cause: str) -> None:  # noqa: FBT001 - the subject, and not a flag
    if not condition:
        raise DamagedModelError(cause)


def _check_names(model: ImportedModel) -> None:
    _require(bool(model.columns), "it has no inputs")
    names = [column.name for column in model.columns]
    _require(len(set(names)) == len(names), "two inputs have the same name")
    _require(all(names), "an input has no name")
    _require(len(set(map(format_label, model.classes))) == len(model.classes), "two classes have the same name")
    _require(len(model.class_display_names) in (0, len(model.classes)), "its display names do not match its classes")
    for column in model.columns:
        has_matching_names = len(column.category_display_names) in (0, len(column.categories or ()))
        _require(has_matching_names, "an input's display names do not match its categories")
        if column.categories is None:
            continue
        quoted_name = quote_text(column.name)
        check_limit(len(column.categories), MAX_CATEGORIES, f"categories of {quoted_name}")
        labels = set(map(format_label, column.categories))
        _require(len(labels) == len(column.categories), f"two categories of {quoted_name} have the same name")


def _check_combination(model: ImportedModel) -> None:
    class_count = len(model.classes)
    combination = model.combination
    _require(combination is not Combination.SINGLE_TREE or len(model.trees) == 1, "a single tree has several roots")
    _require(combination is not Combination.EXPONENTIAL_OF_SUM or not class_count, "a log link has classes")
    is_vote = combination in (Combination.MAJORITY_VOTE, Combination.WEIGHTED_VOTE)
    _require(not is_vote or class_count > 0, "its trees vote, but it has no classes")
    if not model.is_boosted:
        return
    _require(class_count != 1, "it has only one class")
    score_count = class_count if class_count > 2 else 1
    _require(len(model.initial_scores) == score_count, "its initial scores do not match its classes")
    scores = [*model.initial_scores, *(tree.vote_weight for tree in model.trees)]
    _require((np.abs(scores) <= _MAX_MAGNITUDE).all(), "a score is not a number")
    _require(is_vote or len(model.trees) % score_count == 0, "its last round lacks a tree")


def _count_value_branches(split: ImportedSplit) -> int:
    """Return how many children the values that are not missing need. Raise `Error` if `split` is invalid."""
    if split.category_branches:
        branches = (*split.category_branches, split.unseen_branch)
        _require(min(branches) >= NO_BRANCH and not split.thresholds, "a category leads to no child")
        return max(branches) + 1
    return _count_intervals(split.thresholds)


def _count_intervals(thresholds: tuple[float, ...]) -> int:
    """Return the number of intervals that `thresholds` bound. Raise `Error` unless they are finite and ascend."""
    _require(np.isfinite(thresholds).all() and (np.diff(thresholds) > 0).all(), "a split's thresholds do not ascend")
    return len(thresholds) + 1


def _check_surrogates(model: ImportedModel, tree: ImportedTree, surrogates: ImportedNodeSurrogates) -> None:
    node = surrogates.node
    _require(0 <= node < len(tree.child_counts) and tree.child_counts[node] > 0, "a surrogate belongs to no split")
    _require(tree.missing_branches[node] == NO_BRANCH, "a split has both surrogates and a branch for missing values")
    if surrogates.missing_codes:
        _require(model.columns[tree.column_indices[node]].categories is not None, "a number has missing categories")
        primary_split = model.splits[tree.split_indices[node]]
        primary_branches = (*primary_split.category_branches, primary_split.unseen_branch)
        stopped_codes = {code for code, branch in enumerate(primary_branches) if branch == NO_BRANCH}
        _require(stopped_codes.issuperset(surrogates.missing_codes), "a category has both surrogates and a branch")
    valid_branches = set(range(NO_BRANCH, tree.child_counts[node]))
    _require(surrogates.default_branch in valid_branches, "a surrogate leads to no child")
    for split in surrogates.splits:
        _require(0 <= split.column_index < len(model.columns), "a surrogate has no input")
        _require(set(split.branches) - {NEXT_SURROGATE} <= valid_branches, "a surrogate leads to no child")
        categories = model.columns[split.column_index].categories
        branch_count = _count_intervals(split.thresholds) if categories is None else len(categories) + 1
        _require(len(split.branches) == branch_count, "a surrogate does not suit the type of its input")


def _check_shape(tree: ImportedTree) -> None:
    child_counts = tree.child_counts
    node_count = len(child_counts)
    arrays = (tree.column_indices, tree.split_indices, tree.thresholds, tree.missing_branches, tree.weights)
    optional_arrays = (tree.variances, tree.predicted_classes)
    shapes = {array.shape for array in (child_counts, *arrays, *optional_arrays) if array is not None}
    _require(shapes == {(node_count,)}, "a tree's arrays differ in length")
    has_valid_counts = (child_counts == 0) | ((child_counts >= 2) & (child_counts < node_count))
    _require(has_valid_counts.all() and child_counts.sum() == node_count - 1, "its nodes do not form a tree")
    _require(TreeShape(child_counts).levels[-1].stop == node_count, "its nodes do not form a tree")


def _check_values(tree: ImportedTree, value_count: int) -> None:
    _require(tree.values.shape == (len(tree.child_counts), value_count), "a tree's values do not match its classes")
    is_split = tree.child_counts > 0
    has_weight = (tree.weights >= 0) & (tree.weights <= _MAX_MAGNITUDE)
    _require((has_weight | (is_split & np.isnan(tree.weights))).all(), "a node's weight is negative or not a number")
    has_values = (np.abs(tree.values) <= _MAX_MAGNITUDE).all(axis=1)
    lacks_values = is_split & np.isnan(tree.values).all(axis=1)
    _require((has_values | lacks_values).all(), "a node's value is not a number")
    if value_count > 1:
        probabilities = tree.values[has_values]
        are_valid = (probabilities >= 0).all() and np.allclose(probabilities.sum(axis=1), 1)
        _require(are_valid, "a node's probabilities do not sum to 1")
    if tree.predicted_classes is not None:
        is_class = (tree.predicted_classes >= MOST_PROBABLE_CLASS) & (tree.predicted_classes < value_count)
        _require(is_class.all(), "a node predicts an unknown class")
    if tree.variances is not None:
        _require(np.isfinite(tree.variances).all(), "a node's variance is not a number")
