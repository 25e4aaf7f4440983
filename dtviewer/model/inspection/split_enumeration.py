"""Every threshold or grouping of one attribute at one node, with its counts and its score."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dtviewer import memory
from dtviewer.data.encoding.column import Column, Floats, Ints, Mask
from dtviewer.data.source_table import ColumnType
from dtviewer.model.config import ResolvedConfig
from dtviewer.model.inspection.split_scores import NodeScores, compute_threshold_curve
from dtviewer.model.kernels import codes
from dtviewer.model.kernels.impurity import compute_purity, compute_unadjusted_weight
from dtviewer.model.kernels.numeric_splits import compute_rounded_midpoint, compute_shortest_number
from dtviewer.model.tree.split import Split
from dtviewer.model.tree.tree import compute_class_impurity
from dtviewer.progress import Progress

MAX_LISTED_SPLITS = 511  # all the groupings of ten values


class ScoredSplit(NamedTuple):
    """A binary split with its branch statistics and its gain."""

    split: Split
    branch_weights: tuple[float, float]  # of the two sides
    branch_values: tuple[Floats, Floats]  # their weights by class, or for regression their one mean
    conditional_impurity: float  # the sides' average impurity
    gain: float  # before any penalty
    is_allowed: bool  # by the minimum row counts


class SplitEnumeration(NamedTuple):
    """The listed splits of one attribute, and the number that exist."""

    scored_splits: list[ScoredSplit]
    total_count: int  # exceeds len(scored_splits) if only some are listed


def enumerate_splits(scores: NodeScores, attribute: int, progress: Progress) -> SplitEnumeration:
    """Score the binary splits of `attribute` at the node of `scores`, listing about `MAX_LISTED_SPLITS` at most."""
    histogram = _ValueHistogram(scores, attribute)
    if histogram.column.is_categorical:
        return _enumerate_groupings(histogram)
    allowed_values, _ = compute_threshold_curve(scores, attribute, progress)
    return _enumerate_thresholds(histogram, allowed_values)


def choose_threshold(resolved_config: ResolvedConfig, column: Column, low: float, high: float) -> float:
    """Return the threshold that the learner would put between the adjacent values `low` and `high`."""
    is_date = column.column_type is ColumnType.DATE
    if resolved_config.is_selection_adjusted and not is_date:
        return float(compute_shortest_number(low, high))
    if resolved_config.learner.uses_c45_corrections:
        return float(low)
    return float(compute_rounded_midpoint(low, high, is_date))


class _ValueHistogram:
    """The rows of a node, summed by the distinct values of one attribute.

    Each vector of sums holds the weight of each class, or the sum of deviations from the mean, then the total weight.
    """

    def __init__(self, scores: NodeScores, attribute: int) -> None:
        dataset = scores.dataset
        rows = np.flatnonzero(scores.weights)
        self.attribute = attribute
        self.column = dataset.attributes[attribute]
        self.resolved_config = scores.resolved_config
        self.missing_policy = scores.resolved_config.learner.missing_policy
        self.best_split = scores.candidates[attribute].splits.get(scores.resolved_config.criterion)
        self.costs = dataset.relative_costs

        values, value_indices = np.unique(dataset.values[attribute, rows], return_inverse=True)  # NaN sorts last
        weights = (scores.weights * dataset.row_costs)[rows]
        y = dataset.y[rows]
        self.mean = float(np.average(y, weights=weights)) if dataset.is_regression else None
        if self.mean is None:
            class_count = len(dataset.target.labels)
            cell_count = len(values) * class_count
            memory.require_available(8 * cell_count, "A table of these splits", lambda _: "See them as a chart.")
            cells = value_indices * class_count + y.astype(np.int64)
            sums = np.bincount(cells, weights, cell_count).reshape(len(values), -1)
        else:
            sums = np.bincount(value_indices, weights * (y - self.mean))[:, np.newaxis]
            is_counted = ~np.isnan(values[value_indices]) | (self.missing_policy != codes.MISSING_FRACTIONAL)
            self.sum_of_squares = float((weights * is_counted) @ (y - self.mean) ** 2)
        sums = np.column_stack([sums, np.bincount(value_indices, weights)])

        is_known = ~np.isnan(values)
        self.values = values[is_known]
        self.sums = sums[is_known]
        self.missing_sums = sums[~is_known].sum(axis=0)
        self.known_sums = self.sums.sum(axis=0)

    def score_split(self, split: Split, left: Floats, *, is_allowed: bool | None = None) -> ScoredSplit:
        """Score `split`, whose first branch has the sums `left`, under the learner's missing-value policy.

        If `is_allowed` is None, it is derived from `min_leaf`.
        """
        right = self.known_sums - left
        missing = self.missing_sums
        total_weight = self.known_sums[-1] + missing[-1]
        counted_sums = self.known_sums if self.missing_policy == codes.MISSING_FRACTIONAL else self.known_sums + missing
        parent_purity = self._compute_purity(counted_sums)
        if self.missing_policy == codes.MISSING_SEPARATE_BRANCH:
            parent_purity -= self._compute_purity(missing)
        if self.missing_policy == codes.MISSING_BEST_BRANCH and missing[-1]:
            sides_by_branch = {1: (left, right + missing), 0: (left + missing, right)}  # a tie goes to branch 1

            def rank_branch(branch: int) -> tuple[bool, float]:
                sides = sides_by_branch[branch]
                return self._meets_min_leaf(*sides), round(sum(map(self._compute_purity, sides)), 9)

            missing_branch = max(sides_by_branch, key=rank_branch)
            split = replace(split, missing_branch=missing_branch, has_missing=True)
            left, right = sides_by_branch[missing_branch]

        gain = max(0.0, self._compute_purity(left) + self._compute_purity(right) - parent_purity) / total_weight
        left_values = self._get_branch_values(left)
        right_values = self._get_branch_values(right)
        if self.mean is None:
            branch_weights = (float(left_values.sum()), float(right_values.sum()))
        else:
            branch_weights = (left[-1], right[-1])
        conditional_impurity = self._compute_impurity(counted_sums) - gain * total_weight / counted_sums[-1]
        if is_allowed is None:
            is_allowed = self._meets_min_leaf(left, right)
        return ScoredSplit(
            split=split,
            branch_weights=branch_weights,
            branch_values=(left_values, right_values),
            conditional_impurity=max(0.0, conditional_impurity),
            gain=gain,
            is_allowed=is_allowed,
        )

    def _compute_purity(self, sums: Floats) -> float:
        if not sums[-1]:
            return 0.0
        return compute_purity(sums[:-1], sums[-1], self.resolved_config.split_criterion.impurity.code, True, sums)

    def _compute_impurity(self, sums: Floats) -> float:
        if self.mean is None:
            return compute_class_impurity(sums[:-1], self.resolved_config.split_criterion.impurity.code)
        return float((self.sum_of_squares - self._compute_purity(sums)) / sums[-1])

    def _get_branch_values(self, sums: Floats) -> Floats:
        """Return the mean, or the class weights with the costs divided out."""
        if self.mean is not None:
            return np.asarray(self.mean + sums[:-1] / sums[-1])
        return sums[:-1] / self.costs if len(self.costs) else sums[:-1]

    def _meets_min_leaf(self, *sides: Floats) -> bool:
        return all(
            compute_unadjusted_weight(side[:-1], side[-1], self.costs)
            >= self.resolved_config.growth_params.min_leaf - codes.WEIGHT_TOLERANCE
            for side in sides
        )


def _enumerate_thresholds(histogram: _ValueHistogram, allowed_values: Floats) -> SplitEnumeration:
    """Score the thresholds between adjacent values. One is allowed if its lower value is in `allowed_values`."""
    values = histogram.values
    best_split = histogram.best_split
    left_sums = np.cumsum(histogram.sums, axis=0)
    best_threshold = best_split.thresholds[0] if best_split and len(best_split.thresholds) == 1 else None
    best_index = 0 if best_threshold is None else int(np.searchsorted(values, best_threshold, "right")) - 1
    indices = _select_listed_indices(len(values) - 1, best_index)
    scored_splits = []
    for index, is_allowed in zip(indices.tolist(), np.isin(values[indices], allowed_values).tolist(), strict=True):
        low, high = values[index : index + 2].tolist()
        if best_threshold is not None and index == best_index:
            threshold = best_threshold
        else:
            threshold = choose_threshold(histogram.resolved_config, histogram.column, low, high)
        split = Split(histogram.column, histogram.attribute, codes.THRESHOLD, thresholds=(threshold,))
        scored_splits.append(histogram.score_split(split, left_sums[index], is_allowed=is_allowed))
    return SplitEnumeration(scored_splits, max(0, len(values) - 1))


def _enumerate_groupings(histogram: _ValueHistogram) -> SplitEnumeration:
    """Score the binary groupings of the categories that are present, always including the best split's."""
    category_count = len(histogram.values)
    category_codes = histogram.values.astype(np.int64)
    indices = np.arange(category_count)
    is_ordered = histogram.column.is_ordered
    total_count = category_count - 1 if is_ordered else 2 ** max(0, category_count - 1) - 1
    left_masks: list[Mask]
    if total_count <= MAX_LISTED_SPLITS and not is_ordered:
        # Each odd number is a bitmask that has the first category on the left.
        left_masks = [np.asarray(((2 * number + 1) >> indices) & 1, bool) for number in range(total_count)]
    else:
        # Split in category order, or in order of mean, which includes the best grouping for regression or two classes.
        if is_ordered:
            sort_keys = indices
        else:
            largest_sum_index = histogram.known_sums[:-1].argmax()
            sort_keys = histogram.sums[:, largest_sum_index] / histogram.sums[:, -1]
        ranks = np.argsort(np.argsort(sort_keys, kind="stable"))
        left_masks = [(ranks <= rank) == (ranks[0] <= rank) for rank in _select_listed_indices(category_count - 1, 0)]

    best_split = histogram.best_split
    if best_split and best_split.split_type == codes.GROUPS and len(best_split.groups) == 2 and all(best_split.groups):
        best_mask = np.isin(category_codes, best_split.groups[0])
        if not any(np.array_equal(best_mask, mask) for mask in left_masks):
            left_masks.append(best_mask)

    scored_splits = []
    for mask in left_masks:
        groups = (tuple(category_codes[mask].tolist()), tuple(category_codes[~mask].tolist()))
        split = Split(histogram.column, histogram.attribute, codes.GROUPS, groups=groups)
        scored_splits.append(histogram.score_split(split, histogram.sums[mask].sum(axis=0)))
    return SplitEnumeration(scored_splits, total_count)


def _select_listed_indices(count: int, required_index: int) -> Ints:
    """Return all indices below `count`, or if there are too many, evenly spaced ones and `required_index`."""
    if count <= MAX_LISTED_SPLITS:
        return np.arange(max(0, count))
    spaced_indices = np.linspace(0, count - 1, MAX_LISTED_SPLITS - 1).round().astype(np.int64)
    return np.union1d(spaced_indices, [required_index])
