"""Converting one tree of LightGBM's text. Its splits are numbered first, and its leaves after them."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints, Mask
from dtviewer.errors import Error
from dtviewer.model.importers.binary_model import NO_CHILD, BinaryTree, CodeSplit
from dtviewer.model.importers.boosted_models import CodeSplitCache
from dtviewer.model.importers.lightgbm.text_format import Section
from dtviewer.model.importers.limits import MAX_CATEGORIES, DamagedModelError, check_limit

ZERO_THRESHOLD = float(np.float32(1e-35))  # LightGBM reads a number of at most this magnitude as 0
_INFINITE_THRESHOLD = 1e300  # older versions write this for infinity
_WORD_BITS = 32

# The bits of a decision type.
_CATEGORICAL_FLAG = 1
_DEFAULT_LEFT_FLAG = 2
_MISSING_TYPE_SHIFT = 2
# The missing types.
_NO_MISSING_TYPE = 0  # NaN is read as 0
_ZERO_IS_MISSING = 1  # and so is NaN
_NAN_IS_MISSING = 2


class ParsedTree(NamedTuple):
    """A tree, with what its text says of the model as a whole."""

    tree: BinaryTree
    mean_value: float  # of the leaves, weighted by their second derivatives
    zero_missing_features: Ints  # of the splits that treat 0 as missing
    nan_missing_features: Ints  # of the splits that separate NaN from 0


def parse_tree(section: Section, split_cache: CodeSplitCache, *, uses_split_values: bool) -> ParsedTree:
    """Return the tree of `section`. Without `uses_split_values`, a split's value is the mean of its children's."""
    if "is_linear" in section and section.get_count("is_linear", 0):
        raise Error("The model has linear trees (linear_tree=True), and dtviewer's leaves hold only constants.")
    leaf_count = section.get_count("num_leaves", 1)
    split_count = leaf_count - 1
    leaf_values = section.get_floats("leaf_value", leaf_count)
    feature_indices = section.get_integers("split_feature", split_count)
    thresholds = section.get_floats("threshold", split_count)
    decision_types = section.get_integers("decision_type", split_count)
    is_categorical = (decision_types & _CATEGORICAL_FLAG) > 0
    missing_types = decision_types >> _MISSING_TYPE_SHIFT
    if ((missing_types < _NO_MISSING_TYPE) | (missing_types > _NAN_IS_MISSING)).any():
        raise DamagedModelError("a split has an unknown decision_type")
    defaults_left = (decision_types & _DEFAULT_LEFT_FLAG) > 0
    missing_goes_left = np.where(missing_types == _NO_MISSING_TYPE, thresholds >= 0, defaults_left) & ~is_categorical

    row_counts = _get_optional_floats(section, "leaf_count", leaf_count, default=1.0)
    split_values = np.full(split_count, np.nan)
    if uses_split_values:
        # Before version 4, the root has neither a weight nor a value.
        has_value = _get_optional_floats(section, "internal_weight", split_count, default=0.0) > 0
        split_values[has_value] = section.get_floats("internal_value", split_count)[has_value]
    tree = BinaryTree(
        left_children=_parse_children(section, "left_child", split_count),
        right_children=_parse_children(section, "right_child", split_count),
        feature_indices=np.concatenate([feature_indices, np.zeros(leaf_count, np.int64)]),
        thresholds=np.concatenate([_adjust_thresholds(thresholds), np.zeros(leaf_count)]),
        missing_goes_left=np.concatenate([missing_goes_left, np.zeros(leaf_count, bool)]),
        code_splits=_parse_code_splits(section, thresholds, is_categorical, split_cache),
        weights=np.concatenate([np.full(split_count, np.nan), row_counts]),
        values=np.concatenate([split_values, leaf_values])[:, np.newaxis],
    )
    hessians = _get_optional_floats(section, "leaf_weight", leaf_count, default=0.0)
    return ParsedTree(
        tree=tree,
        mean_value=_compute_mean(leaf_values, hessians if hessians.any() else row_counts),
        zero_missing_features=feature_indices[(missing_types == _ZERO_IS_MISSING) & ~is_categorical],
        nan_missing_features=feature_indices[(missing_types == _NAN_IS_MISSING) & ~is_categorical],
    )


def _get_optional_floats(section: Section, key: str, count: int, default: float) -> Floats:
    """Return the `count` numbers of `key`, which older versions and trees of one leaf omit."""
    if key in section and section.get_text(key):
        return section.get_floats(key, count)
    return np.full(count, default)


def _compute_mean(values: Floats, weights: Floats) -> float:
    """Return the weighted mean, which is within the range of `values` whatever `weights` are."""
    magnitudes = np.abs(weights)
    mean = values @ magnitudes / magnitudes.sum()
    return float(mean if np.isfinite(mean) else values[0])


def _parse_children(section: Section, key: str, split_count: int) -> Ints:
    children = section.get_integers(key, split_count)
    if (children >= split_count).any():
        raise DamagedModelError("a split leads to no child")
    nodes = np.where(children < 0, split_count + ~children, children)  # leaf i is written as ~i
    return np.concatenate([nodes, np.full(split_count + 1, NO_CHILD)])


def _adjust_thresholds(thresholds: Floats) -> Floats:
    """Return `thresholds` such that every number that is read as 0 is on the side of 0."""
    is_just_below_zero = (thresholds >= -ZERO_THRESHOLD) & (thresholds < 0)
    is_just_above_zero = (thresholds >= 0) & (thresholds < ZERO_THRESHOLD)
    return np.select(
        [is_just_below_zero, is_just_above_zero, thresholds == _INFINITE_THRESHOLD],
        [np.nextafter(-ZERO_THRESHOLD, -np.inf), ZERO_THRESHOLD, np.inf],
        thresholds,
    )


def _parse_code_splits(
    section: Section, thresholds: Floats, is_categorical: Mask, split_cache: CodeSplitCache
) -> dict[int, CodeSplit]:
    """Return the categorical splits by node. The threshold of each is the index of a bitset of codes."""
    nodes = np.flatnonzero(is_categorical)
    if not len(nodes):
        return {}
    boundaries = section.get_integers("cat_boundaries", len(nodes) + 1)
    word_counts = np.diff(boundaries)
    if boundaries[0] or (word_counts < 0).any() or not np.isin(thresholds[nodes], np.arange(len(nodes))).all():
        raise DamagedModelError("a categorical split has no categories")
    words = section.get_integers("cat_threshold", int(boundaries[-1]))
    splits = [split_cache.get_split(_list_set_bits(words[start:stop])) for start, stop in pairwise(boundaries.tolist())]
    bitset_indices = thresholds[nodes].astype(np.int64).tolist()
    return {node: splits[index] for node, index in zip(nodes.tolist(), bitset_indices, strict=True)}


def _list_set_bits(words: Ints) -> Ints:
    """Return the indices of the set bits of `words`. A bitset of large codes is almost all zeros."""
    word_indices = np.flatnonzero(words)
    check_limit(len(word_indices), MAX_CATEGORIES, "or more categories in one split")
    rows, bits = np.nonzero((words[word_indices, np.newaxis] >> np.arange(_WORD_BITS)) & 1)
    return np.asarray(word_indices[rows] * _WORD_BITS + bits)
