"""Testing whether rows hold the sums of the blocks of rows above or below them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtviewer.data.cells import Mask

_RELATIVE_TOLERANCE = 2e-3  # for sums of values that were rounded afterwards
_OVERALL_TOLERANCE = 1e-4
_MAX_NESTING_LEVELS = 6
_MIN_TERMS = 2  # a sum of one term is only a repeated value


class BlockSums(NamedTuple):
    """Which candidate rows hold sums, and the evidence for that."""

    is_sum: Mask  # shape (candidate_count,)
    term_count: int  # the non-zero terms in all sums that have several


def match_block_sums(numbers: NDArray[np.float64], candidate_mask: Mask) -> BlockSums:
    """Return which of the rows in `candidate_mask` hold sums of the other `numbers`. Both have shape (row_count,).

    Totals may all be below their rows, or all above them.
    """
    below = _match_preceding_blocks(numbers, candidate_mask)
    reversed_above = _match_preceding_blocks(numbers[::-1], candidate_mask[::-1])
    above = BlockSums(reversed_above.is_sum[::-1], reversed_above.term_count)
    return max(below, above, key=lambda sums: (sums.is_sum.sum(), sums.term_count))


def match_overall_sum(numbers: NDArray[np.float64], candidate_mask: Mask) -> BlockSums:
    """Return all rows of `candidate_mask` as sums if together they repeat the other rows' sum, or else none.

    This finds totals that are not next to their rows, as in a table sorted by a column of Female, Male and Total.
    """
    totals = np.nan_to_num(numbers[candidate_mask])
    terms = np.nan_to_num(numbers[~candidate_mask])
    term_count = int(np.count_nonzero(terms))
    has_same_sum = np.isclose(totals.sum(), terms.sum(), rtol=_OVERALL_TOLERANCE, atol=0)
    if has_same_sum and term_count >= _MIN_TERMS * len(totals):
        return BlockSums(np.ones(len(totals), bool), term_count)
    return BlockSums(np.zeros(len(totals), bool), 0)


def _match_preceding_blocks(numbers: NDArray[np.float64], candidate_mask: Mask) -> BlockSums:
    """Return which candidates hold the sum of the rows since the previous candidate of the same or a higher level."""
    rows = np.flatnonzero(candidate_mask)
    terms = np.where(candidate_mask, 0, np.nan_to_num(numbers))
    running_sums = np.cumsum(terms)[rows]
    running_counts = np.cumsum(terms != 0)[rows]
    totals = numbers[rows]
    is_sum = np.zeros(len(rows), bool)
    term_count = 0
    # Each pass matches the innermost totals, which then no longer bound the blocks of the others.
    for _ in range(_MAX_NESTING_LEVELS):
        indices = np.flatnonzero(~is_sum)
        block_sums = np.diff(running_sums[indices], prepend=0)
        block_counts = np.diff(running_counts[indices], prepend=0)
        is_match = np.isclose(totals[indices], block_sums, rtol=_RELATIVE_TOLERANCE, atol=0)
        if not is_match.any():
            break
        is_sum[indices[is_match]] = True
        term_count += int(block_counts[is_match & (block_counts >= _MIN_TERMS)].sum())
    return BlockSums(is_sum, term_count)
