"""Replacing numbers by their ranks, which are all that a threshold search needs."""

import numpy as np
from numpy.typing import NDArray

from dtviewer.data.encoding.column import Floats, Ints

RANK_BIN_BITS = 8
MISSING_RANK_BIN = (1 << RANK_BIN_BITS) - 1
_MIN_PACKED_SORT_ROWS = 500
_CELLS_IN_CACHE = 40_000
_MAGNITUDE_MASK = (1 << 63) - 1


def bin_ranks(ranks: NDArray[np.int32], distinct_counts: Ints) -> NDArray[np.uint8]:
    """Return `ranks` scaled down to bins, indexed [row, attribute]. Only missing values get `MISSING_RANK_BIN`."""
    bins = np.empty(ranks.shape[::-1], np.uint8)
    block_size = _CELLS_IN_CACHE // len(ranks) + 1
    scales = (MISSING_RANK_BIN + 1e-9) / distinct_counts.clip(1)[:, np.newaxis]
    for start in range(0, len(bins), block_size):
        bins[start : start + block_size] = (ranks[:, start : start + block_size] * scales).astype(np.uint8).T
    return bins


def find_bin_offsets(ranks: NDArray[np.int32], sorted_rows: NDArray[np.int32], distinct_count: int) -> Ints:
    """Return the position in one attribute's `sorted_rows` at which each bin of `bin_ranks` starts."""
    first_ranks = -(-np.arange(MISSING_RANK_BIN + 1) * distinct_count // MISSING_RANK_BIN)  # ceiling division
    return ranks.searchsorted(first_ranks.astype(np.int32), sorter=sorted_rows)


def rank_values(values: Floats, sorted_rows: NDArray[np.int32], ranks: NDArray[np.int32]) -> int:
    """Fill `sorted_rows` and `ranks` for `values`, and return the number of distinct non-missing values."""
    rows = _argsort_approximately(values)
    sorted_values = values.take(rows, mode="clip")  # "clip" skips the bounds check
    if (sorted_values[1:] < sorted_values[:-1]).any():
        correction = np.argsort(sorted_values, kind="stable")  # fast on nearly sorted input
        rows = rows[correction]
        sorted_values = sorted_values[correction]
    present_count = int(sorted_values.searchsorted(np.nan))
    increments = np.zeros(len(values), np.int32)
    end = min(present_count + 1, len(values))
    np.not_equal(sorted_values[1:end], sorted_values[: end - 1], out=increments[1:end])
    sorted_ranks = increments.cumsum(out=increments)
    sorted_rows[:] = rows
    ranks[rows] = sorted_ranks
    return int(sorted_ranks[present_count - 1]) + 1 if present_count else 0


def _argsort_approximately(values: Floats) -> Ints:
    """Return the rows sorted by `values`, ignoring the lowest bits, with NaN last.

    Those bits carry the row index through a plain sort, which in numpy is several times faster than `argsort`.
    """
    if len(values) < _MIN_PACKED_SORT_ROWS:
        return values.argsort(kind="stable")
    row_mask = (1 << len(values).bit_length()) - 1
    keys = values.view(np.int64) >> 63
    keys &= _MAGNITUDE_MASK
    keys ^= values.view(np.int64)  # negative floats count downwards
    np.putmask(keys, np.isnan(values), _MAGNITUDE_MASK)
    keys &= ~row_mask
    keys |= np.arange(len(values), dtype=np.int32)
    keys.sort()
    keys &= row_mask
    return keys
