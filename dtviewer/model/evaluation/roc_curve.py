"""The ROC and cumulative gains curves of one class's predicted probabilities."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints, Mask
from dtviewer.model.evaluation.placements import PROBABILITY_DECIMALS, Placements

_FRACTION_DECIMALS = 10  # fractions that agree to this precision are one point
_PRECISION_DECIMALS = 9  # removes the error of averaging the folds' curves


@dataclass(frozen=True, eq=False)
class RocCurve:
    """Point 0 selects no row, and each later point adds the rows with the next highest probability."""

    thresholds: Floats  # the lowest probability that is selected
    true_positives: Floats  # the selected weight of the positive class
    false_positives: Floats  # the selected weight of the other classes

    @classmethod
    def from_probabilities(cls, probabilities: Floats, is_positive: Mask, weights: Floats) -> Self:
        """Build the curve from each sample's positive-class probability, true label and weight."""
        thresholds, ranks = rank_probabilities(probabilities)
        point_indices = ranks + 1
        point_count = len(thresholds) + 1
        true_positives = np.bincount(point_indices, weights * is_positive, point_count).cumsum()
        false_positives = np.bincount(point_indices, weights * ~is_positive, point_count).cumsum()
        return cls(
            thresholds=np.append(np.inf, thresholds),
            true_positives=true_positives.astype(np.float64),
            false_positives=false_positives.astype(np.float64),
        )

    def with_placements(self, placements: Placements, is_positive: Mask) -> "RocCurve":
        """Return the curve whose recall comes from `placements`, so that its area is their AUC.

        It keeps this curve's class totals, and the fraction of the rows that each threshold selects.
        """
        false_positive_rates, recalls = _compute_placement_curve(placements, is_positive)
        base_rate = self.base_rate
        vertex_fractions = base_rate * recalls + (1 - base_rate) * false_positive_rates
        threshold_fractions = self.selected_fraction.round(_FRACTION_DECIMALS)
        fractions = np.union1d(vertex_fractions.round(_FRACTION_DECIMALS), threshold_fractions)
        return RocCurve(
            thresholds=self.thresholds[np.searchsorted(threshold_fractions, fractions)],
            true_positives=self.true_positives[-1] * np.interp(fractions, vertex_fractions, recalls),
            false_positives=self.false_positives[-1] * np.interp(fractions, vertex_fractions, false_positive_rates),
        )

    @cached_property
    def selected_fraction(self) -> Floats:
        """The fraction of the total weight that each point selects."""
        return np.asarray(
            (self.true_positives + self.false_positives) / (self.true_positives[-1] + self.false_positives[-1])
        )

    @cached_property
    def recall(self) -> Floats:
        """The true positive rate at each point."""
        return np.asarray(self.true_positives / self.true_positives[-1])

    @cached_property
    def false_positive_rate(self) -> Floats:
        """The fraction of the negative weight that each point selects."""
        return np.asarray(self.false_positives / self.false_positives[-1])

    @property
    def base_rate(self) -> float:
        """The positive class's fraction of the total weight."""
        return self.compute_precision(-1)

    @property
    def ks_index(self) -> int:
        """The first point at which the recall most exceeds the false positive rate."""
        return int((self.recall - self.false_positive_rate).round(_FRACTION_DECIMALS).argmax())

    @property
    def ks_statistic(self) -> float:
        """The one-sided Kolmogorov–Smirnov distance between the probabilities of the positives and of the negatives."""
        return float(self.recall[self.ks_index] - self.false_positive_rate[self.ks_index])

    def compute_decision_threshold(self, index: int) -> float:
        """Return a short decision threshold that selects the probabilities of the point `index`, other than 0."""
        probability = self.thresholds[index]
        next_probability = self.thresholds[self.thresholds < probability].max(initial=-np.inf)
        return float(compute_separating_thresholds(np.array([probability]), np.array([next_probability]))[0])

    def compute_precision(self, index: int) -> float:
        """Return the precision at the point `index`."""
        precision = self.true_positives[index] / (self.true_positives[index] + self.false_positives[index])
        return round(float(precision), _PRECISION_DECIMALS)

    def compute_cumulative_gain(self, fraction: float) -> float:
        """Return the fraction of the positive class that lies in the top `fraction` of the rows."""
        return float(np.interp(fraction, self.selected_fraction, self.recall))

    def find_fraction_index(self, fraction: float) -> int:
        """Return the point, other than 0, that selects the nearest to `fraction` of the rows."""
        return 1 + int(np.abs(self.selected_fraction[1:] - fraction).argmin())

    def find_threshold_index(self, threshold: float) -> int:
        """Return the point, other than 0, that selects the rows with a probability of at least `threshold`."""
        return max(1, int(np.count_nonzero(self.thresholds >= threshold)) - 1)


def rank_probabilities(probabilities: Floats) -> tuple[Floats, Ints]:
    """Return the distinct rounded `probabilities` in descending order, and the index among them of each."""
    negated_probabilities, ranks = np.unique(-probabilities.round(PROBABILITY_DECIMALS), return_inverse=True)
    return -negated_probabilities, ranks


def compute_separating_thresholds(selected_probabilities: Floats, rejected_probabilities: Floats) -> Floats:
    """Return the shortest decimal between each pair of rounded probabilities, of which the selected is the higher.

    A rejected probability of -inf selects every row, and gives 0. A selected probability of inf selects no row, which
    no threshold does if the rejected probability is 1, and the result is then NaN.
    """
    rounding_error = 0.5 * 10.0**-PROBABILITY_DECIMALS
    upper_bounds = np.minimum(selected_probabilities, 1.0)
    lower_bounds = np.maximum(rejected_probabilities, 0.0)
    midpoints = (lower_bounds + upper_bounds) / 2
    thresholds: Floats = midpoints.round(PROBABILITY_DECIMALS + 1)
    for decimals in range(PROBABILITY_DECIMALS, 0, -1):
        candidates = midpoints.round(decimals)
        is_between = (candidates > lower_bounds + rounding_error) & (candidates < upper_bounds - rounding_error)
        thresholds[is_between] = candidates[is_between]
    thresholds[rejected_probabilities >= 1] = np.nan
    thresholds[rejected_probabilities < 0] = 0.0
    return thresholds


def _compute_placement_curve(placements: Placements, is_positive: Mask) -> tuple[Floats, Floats]:
    """Return the false positive rate and the recall at each vertex of the curve of the positives' placements.

    A positive sample is recalled at the rate of the negatives above it, or evenly along the negatives that it ties
    with. For folds, this is the vertical average of their ROC curves.
    """
    is_compared = is_positive & (placements.weights > 0)
    weights = placements.weights[is_compared] / placements.weights[is_compared].sum()
    start_rates = placements.misranked_fractions[is_compared]
    end_rates = start_rates + placements.tied_fractions[is_compared]
    all_rates = np.concatenate([start_rates, end_rates, [0.0, 1.0]]).round(_FRACTION_DECIMALS).clip(0, 1)
    rates, rate_indices = np.unique(all_rates, return_inverse=True)
    start_indices, end_indices, _ = np.split(rate_indices, [len(weights), 2 * len(weights)])

    is_tied = end_indices > start_indices
    jumps = np.bincount(start_indices[~is_tied], weights[~is_tied], len(rates))
    start_indices = start_indices[is_tied]
    end_indices = end_indices[is_tied]
    slopes = weights[is_tied] / (rates[end_indices] - rates[start_indices])
    slope_changes = np.bincount(start_indices, slopes, len(rates)) - np.bincount(end_indices, slopes, len(rates))
    rises = np.append(0, slope_changes.cumsum()[:-1].clip(0) * np.diff(rates))
    # Each rate has two vertices: before its jump, and after.
    recalls = np.column_stack([rises, jumps]).ravel().cumsum()
    return np.repeat(rates, 2), recalls / recalls[-1]
