"""Ranking positive against negative samples, without comparing the probabilities of different models.

A model trained without a positive sample gives a lower probability than one trained without a negative sample, so
pooling the probabilities of several folds biases the AUC downward.
"""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints, Mask

PROBABILITY_DECIMALS = 7  # probabilities that agree to this precision are tied


class Placements(NamedTuple):
    """DeLong's placement values, by sample, as fractions of the samples of the other class that it is compared with."""

    misranked_fractions: Floats  # ranked above a positive sample, or below a negative one
    tied_fractions: Floats
    weights: Floats  # each class has the same total; 0 for a sample that is compared with none

    @classmethod
    def create_empty(cls, sample_count: int) -> Self:
        """Return the placements of `sample_count` samples that are not compared."""
        return cls(np.zeros(sample_count), np.zeros(sample_count), np.zeros(sample_count))

    @property
    def values(self) -> Floats:
        """The fraction of the other class that each sample is correctly ranked against. Ties count as half."""
        return np.asarray(1 - self.misranked_fractions - self.tied_fractions / 2)

    def select_samples(self, indices: Ints) -> Self:
        """Return the placements of the samples at `indices`."""
        return self._replace(
            misranked_fractions=self.misranked_fractions[indices],
            tied_fractions=self.tied_fractions[indices],
            weights=self.weights[indices],
        )

    def expand_samples(self, indices: Ints, sample_count: int) -> Self:
        """Return the placements of `sample_count` samples, of which only those at `indices`, these, are compared."""
        placements = self.create_empty(sample_count)
        for field, values in zip(placements, self, strict=True):
            field[indices] = values
        return placements


def compute_fold_placements(
    probabilities: Floats, is_positive: Mask, weights: Floats, fold_indices: Iterable[Ints]
) -> Placements:
    """Rank each sample within its fold. `fold_indices` has the indices of each fold's samples.

    A fold has the Mantel–Haenszel weight, which is 0 if it has only one class.
    """
    placements = Placements.create_empty(len(probabilities))
    for indices in fold_indices:
        fold_weights = weights[indices]
        is_fold_positive = is_positive[indices]
        if is_fold_positive.all() or not is_fold_positive.any():
            continue
        _, ranks = np.unique(probabilities[indices].round(PROBABILITY_DECIMALS), return_inverse=True)
        positive_weights = np.bincount(ranks, fold_weights * is_fold_positive)
        negative_weights = np.bincount(ranks, fold_weights * ~is_fold_positive)
        positive_fractions = positive_weights / positive_weights.sum()
        negative_fractions = negative_weights / negative_weights.sum()
        positives_below = positive_fractions.cumsum() - positive_fractions
        negatives_above = negative_fractions[::-1].cumsum()[::-1] - negative_fractions
        other_class_weights = np.where(is_fold_positive, negative_weights.sum(), positive_weights.sum())
        misranked_fractions = np.where(is_fold_positive, negatives_above[ranks], positives_below[ranks])
        tied_fractions = np.where(is_fold_positive, negative_fractions[ranks], positive_fractions[ranks])
        placements.misranked_fractions[indices] = misranked_fractions
        placements.tied_fractions[indices] = tied_fractions
        placements.weights[indices] = fold_weights * other_class_weights / fold_weights.sum()
    return placements
