"""ctree's choice of a split on one attribute: the two branches that give the largest test statistic.

That statistic is proportional to Σ (sum of z on the left)² / (left weight × right weight), over the columns z of the
standardised target.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints, Mask
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.model.kernels import codes
from dtviewer.model.kernels.independence_tests import NodeSample
from dtviewer.model.significance import choose_observed_threshold
from dtviewer.model.tree.split import Split

MAX_EXHAUSTIVE_CATEGORIES = 18  # with more, only the thresholds along one ordering of the categories are tried
_RELATIVE_TOLERANCE = 1e-10  # closer statistics are tied
# Takes a sum for each distinct value, and returns the sum on the left of each candidate split.
LeftSummation = Callable[[Floats], Floats]


def find_binary_split(dataset: Dataset, attribute: int, sample: NodeSample, min_leaf: float) -> Split | None:
    """Return the best split of `sample` on `attribute`, or None if none leaves `min_leaf` known values on each side.

    Missing values take the larger branch.
    """
    column = dataset.attributes[attribute]
    values = dataset.values[attribute, sample.rows]
    is_known = ~np.isnan(values)
    distinct_values, value_indices = np.unique(values[is_known], return_inverse=True)
    if len(distinct_values) < 2:
        return None
    known_sample = NodeSample(
        sample.rows[is_known], sample.weights[is_known], sample.targets[is_known], sample.is_regression
    )
    value_weights = np.bincount(value_indices, known_sample.weights).astype(np.float64)
    target_sums = _iterate_target_sums(known_sample, value_indices, value_weights)
    if column.is_categorical and not column.is_ordered:
        is_left = _group_categories(value_weights, np.array(list(target_sums)), min_leaf)
    else:
        position = _select_candidate(_sum_prefixes, value_weights, target_sums, min_leaf)
        is_left = None if position is None else np.arange(len(distinct_values)) <= position
    if is_left is None:
        return None

    left_values = distinct_values[is_left]
    is_right_larger = value_weights[~is_left].sum() > value_weights[is_left].sum() + codes.WEIGHT_TOLERANCE
    split = Split(column, attribute, codes.THRESHOLD, missing_branch=int(is_right_larger))
    if not column.is_categorical:
        low, high = distinct_values[len(left_values) - 1 : len(left_values) + 1].tolist()
        return replace(split, thresholds=(choose_observed_threshold(dataset, attribute, low, high),))
    return replace(
        split,
        split_type=codes.GROUPS,
        groups=tuple(tuple(group.astype(np.int64).tolist()) for group in (left_values, distinct_values[~is_left])),
        ordinal_thresholds=(float(left_values[-1]) + 0.5,) if column.is_ordered else (),
    )


def _iterate_target_sums(sample: NodeSample, value_indices: Ints, value_weights: Floats) -> Iterator[Floats]:
    """Yield each column of the standardised target, summed by distinct value: the residual, or a class's indicator."""
    total_weight = value_weights.sum()
    if sample.is_regression:
        sums = np.bincount(value_indices, sample.weights * sample.targets)
        yield sums - value_weights * (sums.sum() / total_weight)
        return
    class_fractions = np.bincount(sample.targets.astype(np.int64), sample.weights) / total_weight
    present_classes = np.flatnonzero(class_fractions)
    if len(present_classes) == 2:
        present_classes = present_classes[:1]  # the other's column is proportional to it
    for code in present_classes:
        class_weights = np.bincount(value_indices, np.where(sample.targets == code, sample.weights, 0.0))
        yield (class_weights - value_weights * class_fractions[code]) / np.sqrt(class_fractions[code])


def _select_candidate(
    sum_left: LeftSummation, value_weights: Floats, target_sums: Iterator[Floats], min_leaf: float
) -> int | None:
    """Return the index of the first best candidate of `sum_left`, or None if each has a branch below `min_leaf`."""
    left_weights = sum_left(value_weights)
    right_weights = value_weights.sum() - left_weights
    min_weight = max(min_leaf - codes.WEIGHT_TOLERANCE, _RELATIVE_TOLERANCE * value_weights.sum())
    candidates = np.flatnonzero(np.minimum(left_weights, right_weights) >= min_weight)
    if not len(candidates):
        return None
    squares = sum(sum_left(sums)[candidates] ** 2 for sums in target_sums)
    scores = squares / (left_weights[candidates] * right_weights[candidates])
    return int(candidates[np.argmax(scores >= scores.max() * (1 - _RELATIVE_TOLERANCE))])


def _sum_prefixes(sums: Floats) -> Floats:
    """Return the sum up to each threshold."""
    return sums.cumsum()[:-1]


def _sum_subsets(sums: Floats) -> Floats:
    """Return the sum of each subset that lacks the first category. Bit i of its index selects category i + 1."""
    subset_sums = np.zeros(1 << (len(sums) - 1))
    for bit, category_sum in enumerate(sums[1:]):
        np.add(subset_sums[: 1 << bit], category_sum, out=subset_sums[1 << bit : 2 << bit])
    return subset_sums


def _group_categories(category_weights: Floats, target_sums: Floats, min_leaf: float) -> Mask | None:
    """Return which categories join the first one, or None. `target_sums` is indexed [target column, category]."""
    category_count = len(category_weights)
    if category_count <= MAX_EXHAUSTIVE_CATEGORIES:
        subset = _select_candidate(_sum_subsets, category_weights, iter(target_sums), min_leaf)
        return None if subset is None else np.asarray((2 * subset >> np.arange(category_count)) & 1 == 0)

    # For a number or two classes the first principal component is the mean, whose order holds the best grouping.
    scaled_sums = target_sums / np.sqrt(category_weights)
    _, components = np.linalg.eigh(scaled_sums @ scaled_sums.T)
    order = np.argsort(components[:, -1] @ target_sums / category_weights, kind="stable")
    position = _select_candidate(_sum_prefixes, category_weights[order], iter(target_sums[:, order]), min_leaf)
    if position is None:
        return None
    is_low = np.isin(np.arange(category_count), order[: position + 1])
    return np.asarray(is_low == is_low[0])
