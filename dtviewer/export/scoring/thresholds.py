"""Thresholds in the units of the source table, which holds numbers before any logarithm."""

from bisect import bisect_right
from functools import lru_cache

import numpy as np

from dtviewer.data.encoding.column import Column
from dtviewer.data.transforms import compute_logarithm


def convert_to_source_units(column: Column, threshold: float) -> float:
    """Return the greatest number in the source table that the numeric `column` encodes as at most `threshold`."""
    return _invert_logarithm(threshold) if column.transform else threshold


@lru_cache(maxsize=4096)
def _invert_logarithm(threshold: float) -> float:
    """Return the greatest float whose logarithm is at most `threshold`. `exp` could be off by one bit."""

    def convert_to_float(bit_pattern: int) -> float:
        return float(np.int64(bit_pattern).view(np.float64))

    # Non-negative floats have the same order as their bit patterns.
    bit_patterns = range(int(np.float64(np.inf).view(np.int64)))
    index = bisect_right(bit_patterns, threshold, key=lambda pattern: compute_logarithm(convert_to_float(pattern)))
    return convert_to_float(index - 1)
