"""Restating a threshold on a feature as the exact threshold on its column."""

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.model.importers.features import NumericFeature

MAX_NUMBER = float(np.finfo(np.float64).max)
_SIGN_BIT = np.iinfo(np.int64).min


def undo_float32_rounding(thresholds: Floats) -> Floats:
    """Return, for each of `thresholds`, the largest float64 that is at most it when rounded to a float32."""
    with np.errstate(over="ignore", invalid="ignore"):
        nearest = thresholds.astype(np.float32)
        lower = np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)
        upper = np.nextafter(lower, np.float32(np.inf))
        midpoints = (lower.astype(np.float64) + upper.astype(np.float64)) / 2
        # A midpoint is rounded to whichever neighbour is even.
        return np.where(midpoints.astype(np.float32) == lower, midpoints, np.nextafter(midpoints, -np.inf))


def invert_thresholds(feature: NumericFeature, thresholds: Floats) -> Floats:
    """Return, for each of `thresholds`, the largest number whose `feature` is at most it; -inf if there is none.

    Inverting the formula would round differently from the library, so this bisects on the formula itself.
    """
    if not feature.functions:
        return thresholds
    distinct_thresholds, indices = np.unique(thresholds, return_inverse=True)
    lower = _to_ordinals(np.full(len(distinct_thresholds), -np.inf))
    upper = _to_ordinals(np.full(len(distinct_thresholds), np.inf))
    while (lower + 1 < upper).any():
        middle = (lower >> 1) + (upper >> 1) + (lower & upper & 1)  # the plain sum could overflow
        is_above = feature.compute_values(_from_ordinals(middle)) > distinct_thresholds
        upper = np.where(is_above, middle, upper)
        lower = np.where(is_above, lower, middle)
    return _from_ordinals(lower)[indices]


def _to_ordinals(numbers: Floats) -> Ints:
    """Return integers in the order of `numbers`, which are consecutive for adjacent floats."""
    bits = numbers.view(np.int64)
    return np.where(bits < 0, _SIGN_BIT - bits, bits)


def _from_ordinals(ordinals: Ints) -> Floats:
    return np.where(ordinals < 0, _SIGN_BIT - ordinals, ordinals).view(np.float64)
