"""Converting XGBoost's trees, and inferring from them the parameters that its files omit."""

import math
from collections.abc import Sequence

import numpy as np

from dtviewer.errors import Error
from dtviewer.model.importers.binary_model import NO_CHILD, BinaryTree, CodeSplit
from dtviewer.model.importers.boosted_models import CodeSplitCache
from dtviewer.model.importers.limits import DamagedModelError, check_model_size
from dtviewer.model.importers.xgboost.json_fields import JsonObject

DEFAULT_LEAF_PENALTY = 1.0
_CATEGORICAL_SPLIT_TYPE = 1
_MAX_MEASURED_DEPTH = 64


def parse_trees(tree_objects: Sequence[JsonObject]) -> list[BinaryTree]:
    """Return the trees. A split's value is the mean of its children's, as XGBoost's own lacks the learning rate."""
    parameters = [tree_object.get_object("tree_param") for tree_object in tree_objects]
    if any(tree_parameters.get_count("size_leaf_vector", 1) > 1 for tree_parameters in parameters):
        raise Error('The model has vector leaves (multi_strategy="multi_output_tree"), which dtviewer does not import.')
    node_counts = [tree_parameters.get_count("num_nodes") for tree_parameters in parameters]
    check_model_size(node_count=sum(node_counts))
    split_cache = CodeSplitCache(codes_go_left=False)
    return [
        _parse_tree(tree_object, node_count, split_cache)
        for tree_object, node_count in zip(tree_objects, node_counts, strict=True)
    ]


def _parse_tree(tree_object: JsonObject, node_count: int, split_cache: CodeSplitCache) -> BinaryTree:
    left_children = tree_object.get_integers("left_children", node_count)
    right_children = tree_object.get_integers("right_children", node_count)
    is_leaf = left_children == NO_CHILD
    children = np.concatenate([left_children[~is_leaf], right_children[~is_leaf]])
    if not node_count or ((children < 0) | (children >= node_count)).any():
        raise DamagedModelError("a split leads to no child")
    conditions = tree_object.get_floats("split_conditions", node_count)  # a split's threshold, or a leaf's value
    # XGBoost tests value < threshold in float32, which is value <= the float32 before it.
    thresholds = np.nextafter(conditions.astype(np.float32), np.float32(-np.inf))
    return BinaryTree(
        left_children=left_children,
        right_children=right_children,
        feature_indices=tree_object.get_integers("split_indices", node_count),
        thresholds=thresholds.astype(np.float64),
        missing_goes_left=tree_object.get_integers("default_left", node_count) != 0,
        code_splits={
            node: split
            for node, split in _parse_code_splits(tree_object, node_count, split_cache).items()
            if not is_leaf[node]
        },
        weights=np.where(is_leaf, tree_object.get_floats("sum_hessian", node_count), np.nan),
        values=np.where(is_leaf, conditions, np.nan)[:, np.newaxis],
    )


def _parse_code_splits(tree_object: JsonObject, node_count: int, split_cache: CodeSplitCache) -> dict[int, CodeSplit]:
    if "split_type" not in tree_object:  # before version 1.3
        return {}
    nodes = np.flatnonzero(tree_object.get_integers("split_type") == _CATEGORICAL_SPLIT_TYPE)
    if not len(nodes):
        return {}
    codes = tree_object.get_integers("categories")
    sizes = tree_object.get_integers("categories_sizes", len(nodes))
    starts = tree_object.get_integers("categories_segments", len(nodes))
    stops = np.cumsum(sizes)
    has_nodes = nodes[-1] < node_count and np.array_equal(tree_object.get_integers("categories_nodes"), nodes)
    has_segments = sizes.min() >= 0 and stops[-1] == len(codes) and np.array_equal(starts, stops - sizes)
    if not has_nodes or not has_segments or (codes < 0).any():
        raise DamagedModelError("a categorical split has no categories")
    return dict(zip(nodes.tolist(), map(split_cache.get_split, np.split(codes, starts[1:])), strict=True))


def measure_depth(tree: BinaryTree) -> int:
    """Return the depth of `tree`, up to `_MAX_MEASURED_DEPTH`."""
    level = np.zeros(1, np.int64)
    for depth in range(_MAX_MEASURED_DEPTH):
        splits = level[tree.left_children[level] != NO_CHILD]
        if not len(splits):
            return depth
        level = np.union1d(tree.left_children[splits], tree.right_children[splits])
    return _MAX_MEASURED_DEPTH


def estimate_learning_rate(tree_object: JsonObject, tree: BinaryTree) -> float:
    """Return the factor between the leaves of `tree` and the unscaled weights of their parents, or NaN if none.

    A node's weight times its cover plus the leaf penalty is its sum of gradients, which its children's add up to.
    """
    base_weights = tree_object.get_floats("base_weights", len(tree.values))
    denominators = tree_object.get_floats("sum_hessian", len(tree.values)) + DEFAULT_LEAF_PENALTY
    leaf_sums = tree.values[:, 0] * denominators
    splits = np.flatnonzero(tree.left_children != NO_CHILD)
    child_sums = leaf_sums[tree.left_children[splits]] + leaf_sums[tree.right_children[splits]]
    ratios = child_sums / (base_weights * denominators)[splits]
    ratios = ratios[np.isfinite(ratios) & (ratios > 0)]
    return float(np.median(ratios)) if len(ratios) else math.nan
