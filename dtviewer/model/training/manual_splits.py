"""Giving one node a split that a manual edit specifies or requires."""

from dataclasses import replace
from enum import Enum, auto
from itertools import pairwise

import numpy as np

from dtviewer.data.encoding.column import Column, Floats
from dtviewer.model.config import SEPARATE_BRANCH, ManualEdit
from dtviewer.model.kernels import codes
from dtviewer.model.kernels.arrays import Record, Records
from dtviewer.model.training.grower import TreeGrower
from dtviewer.model.training.splitter import Splitter
from dtviewer.model.training.stump import build_stump, exclude_missing_rows, fit_split
from dtviewer.model.tree.split import Split
from dtviewer.model.tree.tree import Tree


class SplitFailure(Enum):
    """Why a manual edit cannot be applied."""

    NODE_NOT_FOUND = auto()
    COLUMN_NOT_FOUND = auto()
    NOT_ORDERED = auto()
    NOT_CATEGORICAL = auto()
    PURE = auto()
    INSEPARABLE = auto()
    CONSTANT = auto()
    EMPTY_BRANCH = auto()


def assign_split(grower: TreeGrower, splitter: Splitter, task: Records, edit: ManualEdit | None) -> SplitFailure | None:
    """Give the task's node the split of `edit`, or else the best split. Return None, or the reason for failure.

    `min_leaf` is ignored if no split satisfies it.
    """
    attribute = None
    if edit and edit.attribute is not None:
        attribute = grower.dataset.find_attribute_index(edit.attribute)
        if attribute is None:
            return SplitFailure.COLUMN_NOT_FOUND
        if edit.thresholds or edit.groups or edit.missing_branch == SEPARATE_BRANCH:
            return _assign_explicit_split(grower, task, attribute, edit)
    elif grower.get_node(task)["risk"] == 0:
        return SplitFailure.PURE
    for min_leaf in (grower.params.min_leaf, 0.0):
        if splitter.assign_best_split(grower, task, attribute, min_leaf):
            return None
    return SplitFailure.INSEPARABLE if attribute is None else SplitFailure.CONSTANT


def group_ordered_labels(column: Column, thresholds: tuple[float, ...]) -> tuple[tuple[str, ...], ...]:
    """Return every label of the ordered `column`, grouped by the ascending `thresholds` on its codes."""
    boundaries = [0, *(int(threshold) + 1 for threshold in thresholds), len(column.labels)]
    return tuple(column.labels[start:end] for start, end in pairwise(boundaries))


def record_missing_branch(node: Record, edit: ManualEdit) -> None:
    """Make the partitioned `node` keep the missing branch of `edit`, although it may have no missing value.

    A separate branch would then have no rows, so a missing value stops at the node instead.
    """
    if isinstance(edit.missing_branch, int):
        node["has_missing"] = True
    elif edit.missing_branch == SEPARATE_BRANCH and not node["has_missing"]:
        node["missing_branch"] = codes.NO_BRANCH


def restore_missing_branches(pruned_tree: Tree, tree: Tree) -> None:
    """Copy the missing branches of the manual splits of `tree` to `pruned_tree`, whose rows were partitioned again."""
    manual_nodes = np.flatnonzero((pruned_tree.nodes["split_source"] == codes.MANUAL) & ~pruned_tree.is_leaf)
    for node in manual_nodes.tolist():
        is_source = tree.nodes["original_node"] == pruned_tree.get_original_node(node)
        for field_name in ("missing_branch", "has_missing"):
            pruned_tree.nodes[field_name][node] = tree.nodes[field_name][is_source][0]


def _assign_explicit_split(grower: TreeGrower, task: Records, attribute: int, edit: ManualEdit) -> SplitFailure | None:
    """Give the task's node the thresholds or groups in `edit`, and its branch for missing values or the learner's."""
    dataset = grower.dataset
    column = dataset.attributes[attribute]
    if edit.thresholds and column.is_categorical:
        return SplitFailure.NOT_ORDERED
    if edit.groups and not column.is_categorical:
        return SplitFailure.NOT_CATEGORICAL
    if edit.groups:
        groups = _encode_groups(column, edit.groups, dataset.values[attribute, grower.get_node_rows(task)])
        ordinal_thresholds = _find_ordinal_thresholds(column, edit.groups)
        split = Split(column, attribute, codes.GROUPS, groups=groups, ordinal_thresholds=ordinal_thresholds)
    elif edit.thresholds:
        split = Split(column, attribute, codes.THRESHOLD, thresholds=tuple(sorted(edit.thresholds)))
    else:
        split = Split(column, attribute, codes.PRESENCE, missing_branch=1)

    # Every branch needs a row with a value, wherever the missing values go.
    known_weights = exclude_missing_rows(dataset, grower.get_node_row_weights(task), attribute)
    if not known_weights.any():
        return SplitFailure.EMPTY_BRANCH
    if split.split_type != codes.PRESENCE:
        stump = build_stump(dataset, grower.params, known_weights, split, grower.progress)
        if stump.leaf_count < split.branch_count:
            return SplitFailure.EMPTY_BRANCH

    params = grower.params
    if edit.missing_branch is not None:  # under this policy, only rows that have no branch get a new one
        params = params._replace(missing_policy=codes.MISSING_SEPARATE_BRANCH)
    if isinstance(edit.missing_branch, int):
        if edit.missing_branch >= split.branch_count:
            return SplitFailure.EMPTY_BRANCH
        split = replace(split, missing_branch=edit.missing_branch)
    fitted_split = fit_split(grower, task, split, params)
    if fitted_split is None:
        return SplitFailure.EMPTY_BRANCH
    grower.set_split(task, fitted_split.split, fitted_split.gain)
    return None


def _find_ordinal_thresholds(column: Column, label_groups: tuple[tuple[str, ...], ...]) -> tuple[float, ...]:
    """Return the thresholds between `label_groups` if they list every category of an ordered `column`, in order."""
    listed_labels = tuple(label for group in label_groups for label in group if label in column.matcher.exact_indices)
    if not column.is_ordered or listed_labels != column.labels:
        return ()
    group_sizes = [len(set(group).intersection(column.labels)) for group in label_groups]
    return tuple((np.cumsum(group_sizes[:-1]) - 0.5).tolist())


def _encode_groups(
    column: Column, label_groups: tuple[tuple[str, ...], ...], node_values: Floats
) -> tuple[tuple[int, ...], ...]:
    """Return the codes of each of `label_groups`, and then any other codes among `node_values` as one more group.

    A label that several groups list belongs to the first.
    """
    present_codes = np.unique(node_values[~np.isnan(node_values)])
    remaining_codes = set(present_codes.astype(np.int64).tolist())
    groups = []
    for labels in map(set, label_groups):
        group_codes = {code for code in remaining_codes if column.labels[code] in labels}
        groups.append(tuple(sorted(group_codes)))
        remaining_codes -= group_codes
    if remaining_codes:
        groups.append(tuple(sorted(remaining_codes)))
    return tuple(groups)
