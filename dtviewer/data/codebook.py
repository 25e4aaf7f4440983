"""What a statistics package's file declares about the codes in a column."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

MAX_BOUND = sys.float_info.max  # stands for the open end of a range, as JSON has no infinity


@dataclass(frozen=True)
class Codebook:
    """The value labels and the missing codes of one column. A code is written as `format_cell` writes it."""

    labels: Mapping[str, str] = field(default_factory=dict)  # distinct, by code; empty if the column holds its codes
    missing_codes: tuple[str, ...] = ()
    missing_ranges: tuple[tuple[float, float], ...] = ()  # with inclusive, finite bounds

    @property
    def missing_numbers(self) -> list[float]:
        """Those missing codes that are finite numbers."""
        numbers = _parse_numbers(np.array(self.missing_codes, object))
        return [float(number) for number in numbers if np.isfinite(number)]

    def compute_missing_mask(self, values: NDArray[Any]) -> NDArray[np.bool_]:
        """Return which of `values`, which are numbers or texts, are declared missing."""
        is_missing = np.zeros(len(values), bool)
        numbers = values
        if values.dtype == object:
            is_missing |= pd.Index(values).isin(self.missing_codes)
            numbers = _parse_numbers(values)
        is_missing |= np.isin(numbers, self.missing_numbers)
        for low, high in self.missing_ranges:
            is_missing |= (numbers >= low) & (numbers <= high)
        return is_missing

    def get_codes_by_label(self) -> dict[str, str]:
        """Return the code of each label."""
        return {label: code for code, label in self.labels.items()}


def _parse_numbers(texts: NDArray[Any]) -> NDArray[np.float64]:
    """Return `texts` as numbers, with NaN for those that are none."""
    return np.asarray(pd.to_numeric(texts, errors="coerce"), np.float64)
