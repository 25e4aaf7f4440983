"""One attribute's rows at a node, summed so that any split of them is scored without another pass over the rows."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.model.config import SEPARATE_BRANCH, MissingBranch
from dtviewer.model.inspection.distribution import choose_round_edge, collect_node_rows
from dtviewer.model.inspection.split_scores import NodeScores
from dtviewer.model.kernels import codes

_BLOCK_ROW_COUNT = 1024  # cumulative totals are stored at this interval
_RELATIVE_TIE_TOLERANCE = 1e-12


class SplitOutcome(NamedTuple):
    """The effect of a split on a node's rows."""

    branch_totals: Floats  # shape (branch_count, 1 + sum_count), with the missing values and any branch of their own
    missing_branch: int  # an index into `branch_totals`, ALL_BRANCHES, or NO_BRANCH if they stop at the node
    gain: float


class SplitProfile:
    """The rows of the node of `scores`, sorted by `attribute`.

    A vector of totals holds a weight, followed by the weight of every class or by the weighted sum of the target.
    """

    def __init__(self, scores: NodeScores, attribute: int) -> None:
        dataset = scores.dataset
        self.attribute = attribute
        self.column = dataset.attributes[attribute]
        self.missing_policy = scores.resolved_config.growth_params.missing_policy
        self.min_leaf = scores.resolved_config.growth_params.min_leaf
        self.is_regression = dataset.is_regression
        self._impurity_code = scores.resolved_config.split_criterion.impurity.code
        class_codes = list(range(len(dataset.target.labels)))
        self.class_costs = dataset.relative_costs if len(dataset.relative_costs) else np.ones(len(class_codes))

        node_rows = collect_node_rows(scores, attribute, class_codes)
        is_missing = np.isnan(node_rows.values)
        self.has_missing = bool(is_missing.any())
        self.missing_totals = node_rows.select_rows(np.flatnonzero(is_missing)).compute_overall_totals()
        known_indices = np.flatnonzero(~is_missing)
        if self.column.is_categorical:
            known_indices = known_indices[np.argsort(node_rows.values[known_indices], kind="stable")]
        self.rows = node_rows.select_rows(known_indices)
        is_first_of_value = np.ones(len(known_indices), bool)
        is_first_of_value[1:] = self.rows.values[1:] > self.rows.values[:-1]
        self.values: Floats = self.rows.values[is_first_of_value]  # distinct and ascending

        block_indices = np.arange(len(known_indices)) // _BLOCK_ROW_COUNT + 1
        block_totals = self.rows.compute_totals(block_indices, len(known_indices) // _BLOCK_ROW_COUNT + 2)
        self._cumulative_totals = block_totals.cumsum(axis=0)
        self.totals: Floats = self._cumulative_totals[-1] + self.missing_totals

    @cached_property
    def category_totals(self) -> Floats:
        """The totals of each category of the column, by code."""
        return self.rows.compute_totals(self.rows.values.astype(np.int64), len(self.column.labels))

    def count_lower_values(self, thresholds: Floats | tuple[float, ...]) -> Ints:
        """Return how many of the distinct `values` are at or below each of `thresholds`."""
        return np.searchsorted(self.values, thresholds, "right").astype(np.int64)

    def has_empty_interval(self, thresholds: tuple[float, ...]) -> bool:
        """Return whether some interval of the ascending `thresholds` has no rows."""
        boundaries = np.concatenate([[0], self.count_lower_values(thresholds), [len(self.values)]])
        return bool((np.diff(boundaries) <= 0).any())

    def choose_threshold(self, lower_value_count: int) -> float:
        """Return the shortest threshold that has the first `lower_value_count` of `values` at or below it."""
        low = float(self.values[lower_value_count - 1])
        high = float(self.values[lower_value_count])
        if self.column.is_categorical:
            return low
        if math.isinf(low):  # a threshold is finite
            high = min(high, np.finfo(np.float64).max)
            low = high - max(abs(high), 2.0)
        max_threshold = math.nextafter(high, -math.inf) if math.isfinite(high) else low
        decimal_count = self.column.decimal_count
        if decimal_count is not None:  # a threshold needs no more decimals than the values have
            max_threshold = min(max_threshold, round(high - 10.0**-decimal_count, decimal_count))
        return choose_round_edge(self.column, low, max(low, max_threshold))

    def compute_interval_totals(self, thresholds: Floats | tuple[float, ...]) -> Floats:
        """Return the totals of each interval of the ascending `thresholds`, without the missing values."""
        cumulative_totals = [self._cumulative_totals[0]]
        for end in np.searchsorted(self.rows.values, thresholds, "right").tolist():
            block_index = end // _BLOCK_ROW_COUNT
            remaining_rows = self.rows.select_rows(slice(block_index * _BLOCK_ROW_COUNT, end))
            cumulative_totals.append(self._cumulative_totals[block_index] + remaining_rows.compute_overall_totals())
        return np.diff([*cumulative_totals, self._cumulative_totals[-1]], axis=0)

    def compute_adjusted_weights(self, totals: Floats) -> Floats:
        """Return the cost-adjusted weight of each vector along the last axis of `totals`."""
        return totals[..., 0] if self.is_regression else totals[..., 1:] @ self.class_costs

    def compute_purities(self, totals: Floats) -> Floats:
        """Return the purity, as the kernels define it, of each vector along the last axis of `totals`; 0 if empty."""
        weights = np.maximum(self.compute_adjusted_weights(totals), np.finfo(np.float64).tiny)
        if self.is_regression:
            residual_sums = totals[..., 1] - totals[..., 0] * (self.totals[1] / self.totals[0])
            return np.asarray(residual_sums**2 / weights)
        sums = totals[..., 1:] * self.class_costs
        if self._impurity_code == codes.MISCLASSIFICATION:
            return np.asarray(sums.max(axis=-1))
        if self._impurity_code == codes.ENTROPY:
            logarithms = np.log2(sums, out=np.zeros_like(sums), where=sums > 0)
            return np.asarray((sums * logarithms).sum(axis=-1) - weights * np.log2(weights))
        return np.asarray((sums**2).sum(axis=-1) / weights)

    def compute_outcome(self, value_totals: Floats, missing_branch: MissingBranch) -> SplitOutcome:
        """Return the effect of the split whose branches have `value_totals` before the missing values are added."""
        branch_index = self._resolve_missing_branch(value_totals, missing_branch)
        branch_totals = value_totals.copy()
        if branch_index == len(value_totals):
            branch_totals = np.vstack([value_totals, self.missing_totals])
        elif branch_index >= 0:
            branch_totals[branch_index] += self.missing_totals
        purity_increase = self.compute_purities(branch_totals).sum() - self.compute_purities(branch_totals.sum(axis=0))
        if branch_index == codes.ALL_BRANCHES:  # they count in the branches, but not in the gain
            weights = self.compute_adjusted_weights(value_totals)
            branch_totals += np.outer(weights / weights.sum(), self.missing_totals)
        gain = float(purity_increase / self.compute_adjusted_weights(self.totals))
        return SplitOutcome(branch_totals, branch_index, gain=max(0.0, gain))

    def _resolve_missing_branch(self, value_totals: Floats, missing_branch: MissingBranch) -> int:
        """Return the `missing_branch` of the outcome. None follows the learner's policy, as growth does."""
        if isinstance(missing_branch, int):
            return missing_branch
        if missing_branch != SEPARATE_BRANCH and self.missing_policy == codes.MISSING_FRACTIONAL:
            return codes.ALL_BRANCHES
        if missing_branch == SEPARATE_BRANCH or self.missing_policy != codes.MISSING_BEST_BRANCH:
            return len(value_totals) if self.has_missing else codes.NO_BRANCH
        if not self.has_missing:
            return int(self.compute_adjusted_weights(value_totals).argmax())
        purities = self.compute_purities(value_totals)
        increases = self.compute_purities(value_totals + self.missing_totals) - purities
        is_best = increases >= increases.max() - _RELATIVE_TIE_TOLERANCE * np.abs(purities).sum()
        return int(np.flatnonzero(is_best)[-1])
