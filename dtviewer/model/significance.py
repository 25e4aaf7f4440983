"""The result of a significance test, and the rules for weights and thresholds that CHAID and ctree share."""

import math
from dataclasses import dataclass
from typing import Any, Self

from dtviewer.data.encoding.dataset import Dataset
from dtviewer.model.kernels.arrays import Record
from dtviewer.model.kernels.numeric_splits import compute_shortest_number


@dataclass(frozen=True, kw_only=True)
class SignificanceTest:
    """A test of independence from the target. P-values are natural logarithms, as they underflow on large tables."""

    statistic: float
    degrees: float
    residual_degrees: float  # 0 unless the statistic is F
    weight: float  # the number of observations that were tested
    log_p: float
    log_adjusted_p: float  # at most 0

    @classmethod
    def from_record(cls, record: Record, **other_fields: Any) -> Self:
        """Return the test in the kernels' TEST `record`. `other_fields` are those that it does not hold."""
        return cls(
            statistic=float(record["statistic"]),
            degrees=float(record["degrees"]),
            residual_degrees=float(record["residual_degrees"]),
            weight=float(record["weight"]),
            log_p=float(record["log_p"]),
            **other_fields,
        )

    @property
    def logworth(self) -> float:
        """−log₁₀ of the adjusted p-value."""
        return abs(self.log_adjusted_p) / math.log(10)


def compute_observation_weight(dataset: Dataset) -> float:
    """Return the row weight that a test counts as one observation.

    Frequency weights are counts. Any others are scaled to a mean of 1: taken as counts, survey weights in the
    thousands would make every attribute significant.
    """
    row_count = len(dataset.labelled_rows)
    has_frequency_weights = dataset.sample_count > row_count
    return 1.0 if has_frequency_weights else float(dataset.weights.sum()) / row_count


def choose_observed_threshold(dataset: Dataset, attribute: int, low: float, high: float) -> float:
    """Return the threshold between the adjacent values `low` and `high`. As in SPSS and partykit, it is `low`.

    A ratio or a logarithm is in no table and has endless digits, so it gets the shortest number from `low` up.
    """
    column = dataset.attributes[attribute]
    is_derived = column.transform is not None or column.name in dataset.derived_names
    return float(compute_shortest_number(low, high)) if is_derived and low < high else low
