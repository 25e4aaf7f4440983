"""Restating an estimator's splits on the user's columns, so that every row takes the same branch as before."""

from dataclasses import replace

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints, Mask
from dtviewer.errors import Error
from dtviewer.model.importers.binary_model import NO_CHILD, BinaryModel, BinaryTree, CodeSplit
from dtviewer.model.importers.features import CategoricalFeature, NumericFeature, OpaqueFeature
from dtviewer.model.importers.imported_model import (
    NO_COLUMN,
    SINGLE_THRESHOLD,
    ImportedModel,
    ImportedSplit,
    ImportedTree,
)
from dtviewer.model.importers.limits import MAX_DEPTH, DamagedModelError, check_limit, check_model_size
from dtviewer.model.importers.thresholds import MAX_NUMBER, invert_thresholds, undo_float32_rounding
from dtviewer.model.importers.validation import validate_model


def restate_model(model: BinaryModel) -> ImportedModel:
    """Return `model` with splits on its columns. Raise `Error` if it is damaged, or tests an `OpaqueFeature`."""
    node_count = sum(len(tree.left_children) for tree in model.trees)
    check_model_size(tree_count=len(model.trees), node_count=node_count)
    if not model.trees:
        return validate_model(model.description)
    for tree in model.trees:
        _check_tree(tree)
    return validate_model(_Restater(model).restate())


def _check_tree(tree: BinaryTree) -> None:
    node_count = len(tree.left_children)
    arrays = (tree.right_children, tree.feature_indices, tree.thresholds, tree.missing_goes_left, tree.weights)
    lengths = {len(array) for array in (*arrays, tree.values, tree.variances) if array is not None}
    if not node_count or lengths != {node_count}:
        raise DamagedModelError("a tree's arrays differ in length")
    is_split = tree.left_children != NO_CHILD
    children = np.concatenate([tree.left_children[is_split], tree.right_children[is_split]])
    if ((children < 0) | (children >= node_count)).any():
        raise DamagedModelError("a split leads to no child")
    if not children.all() or (np.bincount(children) > 1).any():
        raise DamagedModelError("its nodes form a cycle, or share a child")


class _Restater:
    """Works on the nodes of all trees as one array, so that many small trees are as fast as one large one."""

    def __init__(self, model: BinaryModel) -> None:
        self._model = model
        trees = model.trees
        node_counts = [len(tree.left_children) for tree in trees]
        self._roots = np.cumsum([0, *node_counts[:-1]])
        self._tree_indices = np.repeat(np.arange(len(trees)), node_counts)
        left_children = np.concatenate([tree.left_children for tree in trees])
        right_children = np.concatenate([tree.right_children for tree in trees])
        self._is_split = left_children != NO_CHILD
        self._children = np.column_stack([left_children, right_children]) + self._roots[self._tree_indices, np.newaxis]
        self._feature_indices = np.concatenate([tree.feature_indices for tree in trees])
        self._missing_goes_left = np.concatenate([tree.missing_goes_left for tree in trees]).astype(bool)
        self._feature_thresholds = np.concatenate([tree.thresholds for tree in trees]).astype(np.float64)
        if model.description.rounds_to_float32:
            self._feature_thresholds = undo_float32_rounding(self._feature_thresholds)
        self._code_splits = {
            root + node: code_split
            for root, tree in zip(self._roots.tolist(), trees, strict=True)
            for node, code_split in tree.code_splits.items()
        }
        node_count = len(left_children)
        self._column_indices = np.full(node_count, NO_COLUMN)
        self._split_indices = np.full(node_count, SINGLE_THRESHOLD)
        self._thresholds = np.full(node_count, np.nan)
        self._missing_branches = np.zeros(node_count, np.int64)
        self._splits: dict[ImportedSplit, int] = {}

    def restate(self) -> ImportedModel:
        """Return the model, which has not been validated."""
        nodes = self._list_nodes()
        split_nodes = nodes[self._is_split[nodes]]
        split_nodes = split_nodes[np.argsort(self._feature_indices[split_nodes], kind="stable")]
        feature_indices, starts = np.unique(self._feature_indices[split_nodes], return_index=True)
        for feature_index, feature_nodes in zip(feature_indices, np.split(split_nodes, starts[1:]), strict=False):
            self._restate_feature(int(feature_index), feature_nodes)

        nodes = self._list_nodes()  # again, as some children have changed sides
        tree_nodes = np.split(nodes, np.cumsum(np.bincount(self._tree_indices[nodes]))[:-1])
        trees = tuple(map(self._build_tree, self._model.trees, tree_nodes))
        return replace(self._model.description, trees=trees, splits=tuple(self._splits))

    def _list_nodes(self) -> Ints:
        """Return the nodes that the roots reach, tree by tree and breadth first."""
        levels = [self._roots]
        while len(levels[-1]):
            check_limit(len(levels) - 1, MAX_DEPTH, "or more levels")
            level = levels[-1]
            levels.append(self._children[level[self._is_split[level]]].ravel())
        nodes = np.concatenate(levels)
        return nodes[np.argsort(self._tree_indices[nodes], kind="stable")]

    def _build_tree(self, tree: BinaryTree, nodes: Ints) -> ImportedTree:
        source_nodes = nodes - nodes[0]
        return ImportedTree(
            child_counts=np.where(self._is_split[nodes], 2, 0),
            column_indices=self._column_indices[nodes],
            split_indices=self._split_indices[nodes],
            thresholds=self._thresholds[nodes],
            missing_branches=self._missing_branches[nodes],
            weights=tree.weights[source_nodes].astype(np.float64),
            values=tree.values[source_nodes].astype(np.float64),
            variances=None if tree.variances is None else tree.variances[source_nodes].astype(np.float64),
            vote_weight=tree.vote_weight,
        )

    def _restate_feature(self, feature_index: int, nodes: Ints) -> None:
        """Restate the splits at `nodes`, which all test the feature at `feature_index`."""
        if not 0 <= feature_index < len(self._model.features):
            raise DamagedModelError("a split has no input")
        feature = self._model.features[feature_index]
        if self._model.prepare_values:
            feature = feature.apply(self._model.prepare_values)
        if isinstance(feature, OpaqueFeature):
            raise Error(feature.message)
        self._column_indices[nodes] = feature.column_index
        if isinstance(feature, NumericFeature):
            self._restate_numeric_splits(feature, nodes)
        else:
            self._restate_categorical_splits(feature, nodes)

    def _restate_numeric_splits(self, feature: NumericFeature, nodes: Ints) -> None:
        if self._code_splits and not self._code_splits.keys().isdisjoint(nodes.tolist()):
            raise DamagedModelError("a split does not suit the type of its input")
        feature_thresholds = self._feature_thresholds[nodes]
        if np.isnan(feature_thresholds).any():
            raise DamagedModelError("a threshold is not a number")
        thresholds = invert_thresholds(feature, feature_thresholds)
        missing_value = feature.compute_values(np.array([np.nan]))  # a number, if the pipeline imputes one
        missing_goes_left = _compare_values(missing_value, feature_thresholds, self._missing_goes_left[nodes])

        all_go_right = thresholds < -MAX_NUMBER
        self._swap_children(nodes[all_go_right])
        missing_goes_left ^= all_go_right
        thresholds = np.where(all_go_right, MAX_NUMBER, thresholds.clip(max=MAX_NUMBER))
        is_presence_split = (thresholds == MAX_NUMBER) & ~missing_goes_left
        self._thresholds[nodes] = np.where(is_presence_split, np.nan, thresholds)
        self._missing_branches[nodes] = ~missing_goes_left
        if is_presence_split.any():
            self._split_indices[nodes[is_presence_split]] = self._add_split(ImportedSplit())

    def _restate_categorical_splits(self, feature: CategoricalFeature, nodes: Ints) -> None:
        nodes_by_test: dict[tuple[CodeSplit | float, bool], list[int]] = {}
        thresholds = self._feature_thresholds[nodes].tolist()
        directions = self._missing_goes_left[nodes].tolist()
        for node, threshold, missing_goes_left in zip(nodes.tolist(), thresholds, directions, strict=True):
            test = self._code_splits.get(node, threshold)
            nodes_by_test.setdefault((test, missing_goes_left), []).append(node)

        values = feature.values
        for (test, missing_goes_left), test_nodes in nodes_by_test.items():
            if isinstance(test, CodeSplit):
                is_listed = np.isin(np.trunc(values), list(test.codes))
                goes_left = np.where(np.isnan(values), missing_goes_left, is_listed == test.codes_go_left)
            else:
                goes_left = _compare_values(values, test, missing_goes_left)
            if not goes_left[:-2].any():  # a branch that no category takes comes last
                self._swap_children(np.array(test_nodes))
                goes_left = ~goes_left
            *category_branches, missing_branch, unseen_branch = np.where(goes_left, 0, 1).tolist()
            split = ImportedSplit(category_branches=tuple(category_branches), unseen_branch=unseen_branch)
            self._split_indices[test_nodes] = self._add_split(split)
            self._missing_branches[test_nodes] = missing_branch

    def _swap_children(self, nodes: Ints) -> None:
        self._children[nodes] = self._children[nodes, ::-1]

    def _add_split(self, split: ImportedSplit) -> int:
        """Return the index of `split` among the model's distinct splits."""
        return self._splits.setdefault(split, len(self._splits))


def _compare_values(values: Floats, thresholds: Floats | float, missing_goes_left: Mask | bool) -> Mask:  # noqa: FBT001
    """Return whether `values` go left at `thresholds`. The arguments are broadcast together."""
    return np.where(np.isnan(values), missing_goes_left, values <= thresholds)
