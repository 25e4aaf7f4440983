"""Ranking a forest's positive against its negative samples, out of bag.

Two samples that share leaves are each in the bootstrap samples of the other's out-of-bag trees, so a positive sample
raises the probability of a negative one. Such a pair is compared only on the trees that drew neither (leave-pair-out).
Any other pair is compared on all the out-of-bag trees of each, of which there are nearly three times as many.
"""

from typing import NamedTuple, Self

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints, Mask
from dtviewer.model.evaluation.placements import PROBABILITY_DECIMALS, Placements

MAX_RANKING_TREE_COUNT = 300
_MAX_SAMPLES_PER_CLASS = 20_000
_MAX_CELLS_PER_CLASS = 1_000_000  # samples times classes
_BLOCK_SIZE = 256  # samples of the rarer class; pairs are compared only within a block
_BATCH_SIZE = 1_024  # samples of the commoner class, which bounds the memory for one block
_MIN_PAIRED_CORRELATION = 0.1  # between two samples' votes across trees, above which they share leaves


class _OobVotes(NamedTuple):
    """Some samples' out-of-bag votes. The matrices have shape (sample_count, tree_count), and are 0 where in bag."""

    means: Floats
    is_oob: Floats
    residuals: Floats  # each vote minus the sample's mean

    @classmethod
    def from_votes(cls, votes: Floats) -> Self:
        """Build the summary of `votes`, which is NaN where a sample is in bag."""
        means = np.nanmean(votes, axis=1)
        return cls(means, (~np.isnan(votes)).astype(np.float64), np.nan_to_num(votes - means[:, np.newaxis]))


def select_ranked_samples(is_positive: Mask, class_count: int, seed: int) -> Ints:
    """Return indices into `is_positive` in random order: all of them, or of a large class a random subset."""
    max_count = min(_MAX_SAMPLES_PER_CLASS, _MAX_CELLS_PER_CLASS // class_count)
    indices = np.random.default_rng(seed).permutation(len(is_positive))
    positive_indices = indices[is_positive[indices]]
    negative_indices = indices[~is_positive[indices]]
    return np.concatenate([positive_indices[:max_count], negative_indices[:max_count]])


def compute_oob_placements(votes: Floats, is_positive: Mask, weights: Floats) -> Placements:
    """Return the placements of samples that are in random order within each class.

    `votes` has shape (sample_count, tree_count): the positive class's probability, or NaN where a sample is in bag.
    """
    placements = Placements.create_empty(len(votes))
    has_votes = ~np.isnan(votes).all(axis=1)
    positive_indices = np.flatnonzero(is_positive & has_votes)
    negative_indices = np.flatnonzero(~is_positive & has_votes)
    rare_indices, common_indices = sorted([positive_indices, negative_indices], key=len)
    block_count = -(-len(rare_indices) // _BLOCK_SIZE)
    for block in range(block_count):
        rare_block = rare_indices[block::block_count]
        common_block = common_indices[block::block_count]
        rare_votes = _OobVotes.from_votes(votes[rare_block])
        rare_fractions = weights[rare_block] / weights[rare_block].sum()
        common_weight = weights[common_block].sum()
        for start in range(0, len(common_block), _BATCH_SIZE):
            batch = common_block[start : start + _BATCH_SIZE]
            differences = _compute_vote_differences(rare_votes, _OobVotes.from_votes(votes[batch]))
            is_misranked = differences < 0 if rare_indices is positive_indices else differences > 0
            is_tied = differences == 0
            batch_fractions = weights[batch] / common_weight
            placements.misranked_fractions[rare_block] += is_misranked @ batch_fractions
            placements.tied_fractions[rare_block] += is_tied @ batch_fractions
            placements.misranked_fractions[batch] = rare_fractions @ is_misranked
            placements.tied_fractions[batch] = rare_fractions @ is_tied
        placements.weights[rare_block] = weights[rare_block]
        placements.weights[common_block] = weights[common_block] * weights[rare_block].sum() / common_weight
    return placements


def _compute_vote_differences(first: _OobVotes, second: _OobVotes) -> Floats:
    """Return each mean vote of `first` minus each of `second`, shape (first_count, second_count)."""
    # These sums are over the trees that drew neither sample.
    shared_tree_counts = first.is_oob @ second.is_oob.T
    residual_differences = first.residuals @ second.is_oob.T - first.is_oob @ second.residuals.T
    residual_products = first.residuals @ second.residuals.T
    residual_squares = first.residuals**2 @ second.is_oob.T + first.is_oob @ (second.residuals**2).T

    is_paired = 2 * residual_products >= _MIN_PAIRED_CORRELATION * residual_squares
    corrections = np.where(is_paired, residual_differences / shared_tree_counts.clip(1), 0)
    differences = first.means[:, np.newaxis] - second.means + corrections
    return np.asarray(differences.round(PROBABILITY_DECIMALS))
