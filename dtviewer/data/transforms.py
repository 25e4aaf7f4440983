"""Binning and log transforms. The table keeps the original numbers, so new rows need only those."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from dtviewer.errors import Error
from dtviewer.formatting import format_exact_number

MAX_BINS = 100
_MAX_SIGNIFICANT_DIGITS = 17  # of a float64


@dataclass(frozen=True)
class Transform:
    """Binning at `thresholds`, or the natural logarithm, of a numeric column."""

    kind: Literal["bins", "log"]
    thresholds: tuple[float, ...] = ()  # ascending; a value equal to a threshold belongs to the bin below

    def __post_init__(self) -> None:
        are_finite = all(map(math.isfinite, self.thresholds))
        are_ascending = all(low < high for low, high in pairwise(self.thresholds))
        if self.is_binning and not (are_finite and are_ascending and 0 < len(self.thresholds) < MAX_BINS):
            raise Error(f"Bins need from 1 to {MAX_BINS - 1} thresholds, each a different number.")

    @property
    def is_binning(self) -> bool:
        """Whether the transform gives bins, and not logarithms."""
        return self.kind == "bins"

    @property
    def labels(self) -> list[str]:
        """The label of each bin, in ascending order."""
        return self.format_labels(format_exact_number)

    def format_labels(self, format_threshold: Callable[[float], str]) -> list[str]:
        """Return the label of each bin, with its bounds written by `format_threshold`."""
        edges = list(map(format_threshold, self.thresholds))
        inner_labels = [f"over {low} to {high}" for low, high in pairwise(edges)]
        return [f"up to {edges[0]}", *inner_labels, f"over {edges[-1]}"]

    def apply(self, numbers: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return each number's bin index, or its natural logarithm, which is -inf for a non-positive number."""
        if self.is_binning:
            return np.where(np.isnan(numbers), np.nan, np.searchsorted(self.thresholds, numbers))
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(numbers.clip(0)))


def compute_logarithm(number: float) -> float:
    """Return the natural logarithm of `number`, exactly as the log transform computes it for a column."""
    return float(Transform("log").apply(np.array([number]))[0])


def invert_logarithm(logarithm: float) -> float:
    """Return the number with the fewest digits whose logarithm is `logarithm`, so that log(4) gives back exactly 4."""
    with np.errstate(over="ignore"):
        estimate = float(np.exp(logarithm))
    for digit_count in range(1, _MAX_SIGNIFICANT_DIGITS):
        rounded = float(f"{estimate:.{digit_count}g}")
        if compute_logarithm(rounded) == logarithm:
            return rounded
    return estimate


def compute_quantile_thresholds(numbers: NDArray[np.float64], bin_count: int) -> tuple[float, ...]:
    """Return thresholds that divide `numbers` into `bin_count` bins, as equal in size as ties allow."""
    values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    if len(values) < 2:
        raise Error("There are too few distinct values to make bins.")
    cumulative_counts = np.cumsum(counts)[:-1]
    ideal_counts = np.arange(1, bin_count) * counts.sum() / bin_count
    upper_indices = np.searchsorted(cumulative_counts, ideal_counts).clip(max=len(cumulative_counts) - 1)
    lower_indices = (upper_indices - 1).clip(0)
    is_lower_nearer = ideal_counts - cumulative_counts[lower_indices] < cumulative_counts[upper_indices] - ideal_counts
    nearest_indices = np.where(is_lower_nearer, lower_indices, upper_indices)
    return tuple(np.unique(values[nearest_indices]).tolist())
