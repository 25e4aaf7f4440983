"""Which rows and columns of a table a model learns from, and what each row weighs."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from dtviewer.data.encoding.column import DisplayNames, Floats, Ints, Mask, convert_to_floats
from dtviewer.data.inference.numbers import MAX_EXACT_INTEGER, are_integers
from dtviewer.data.source_table import ColumnType
from dtviewer.data.transforms import Transform
from dtviewer.errors import Error
from dtviewer.formatting import format_display_number

_MAX_SAMPLES = 200_000  # above this total weight, one sample stands for several observations
_MIN_SURVEY_ROWS = 50  # exclusive
_MIN_SURVEY_WEIGHT = 20
_SURVEY_WEIGHT_QUANTILE = 0.1


@dataclass(frozen=True)
class DatasetSpec:
    """The roles, excluded rows and transforms with which a table is encoded."""

    target: str
    ignored_columns: Collection[str] = ()
    excluded_rows: Collection[int] = ()
    weight: str | None = None
    group: str | None = None
    time: str | None = None
    transforms: Mapping[str, Transform] = field(default_factory=dict)
    display_names: Mapping[str, DisplayNames] = field(default_factory=dict)
    computed_inputs: Mapping[str, Collection[str]] = field(default_factory=dict)  # of each computed column, by name
    keeps_unused_categories: bool = False  # a category that only unused rows have still counts
    groups_duplicates: bool = True
    groups_subjects: bool = True  # oversampled rows too

    @property
    def role_columns(self) -> list[str]:
        """The names of the target, weight, group and time columns that are set."""
        return [name for name in (self.target, self.weight, self.group, self.time) if name is not None]

    def list_attributes(self, frame: pd.DataFrame) -> list[str]:
        """Return the names of the predictor columns of `frame`."""
        unused = {*self.role_columns, *self.ignored_columns}
        return [name for name in frame.columns.tolist() if name not in unused]

    def compute_weights(self, frame: pd.DataFrame, filter_mask: Mask | None = None) -> tuple[Floats, dict[str, int]]:
        """Return each row's weight, and by column the number of rows excluded for a missing value in it.

        A row that does not train, such as one outside `filter_mask`, has weight 0. Weights with a mean below 1 are
        scaled up, because the size limits count rows.
        """
        repeated_names = [name for name in self.role_columns if self.role_columns.count(name) > 1]
        if repeated_names:
            raise Error(f"“{repeated_names[0]}” can have only one role.")
        if self.weight:
            weights = np.array(convert_to_floats(frame[self.weight], ColumnType.NUMBER, self.weight))
        else:
            weights = np.ones(len(frame))
        weights[list(self.excluded_rows)] = 0
        if filter_mask is not None:
            weights[~filter_mask] = 0
            if not filter_mask.any():
                raise Error("No row passes the filter.")
        if self.weight:
            _check_weights(self.weight, weights)
        missing_row_counts = {}
        for name in filter(None, [self.target, self.weight, self.time]):
            missing_mask = np.asarray(pd.isna(frame[name].array)) & (weights != 0)
            if missing_mask.any():
                missing_row_counts[name] = int(missing_mask.sum())
                weights[missing_mask] = 0
        if not weights.any():
            requirement = f"a value for “{self.target}”"
            if self.weight:
                requirement += f" and a “{self.weight}” above 0"
            raise Error(f"No row in use has {requirement}, so there are no training rows.")
        if self.weight:
            weights = weights / min(1.0, weights.sum() / np.count_nonzero(weights))
        return weights, missing_row_counts


class Samples(NamedTuple):
    """The units that folds and bootstrap samples draw. A row is one sample, or as many as its frequency weight."""

    rows: Ints  # ascending
    weights: Floats

    @staticmethod
    def from_row_weights(row_weights: Floats, *, detect_survey_weights: bool = True) -> "Samples":
        """Return the samples for `row_weights`. With `detect_survey_weights`, those are not taken as counts."""
        rows = np.flatnonzero(row_weights)
        weights = row_weights[rows]
        if (weights == 1).all() or not are_integers(weights):
            return Samples(rows, weights)
        if detect_survey_weights and are_survey_weights(weights):
            return Samples(rows, weights)
        weight_per_sample = max(1.0, weights.sum() / _MAX_SAMPLES)
        counts = np.ceil(weights / weight_per_sample).astype(np.int64)
        return Samples(np.repeat(rows, counts), np.repeat(weights / counts, counts))


def are_survey_weights(weights: Floats) -> bool:
    """Return whether each row is one response that stands for many. A long frequency table has small counts too."""
    if len(weights) <= _MIN_SURVEY_ROWS:
        return False
    return float(np.quantile(weights, _SURVEY_WEIGHT_QUANTILE)) >= _MIN_SURVEY_WEIGHT


def _check_weights(column_name: str, weights: Floats) -> None:
    """Raise Error if any of `weights` is negative or above `MAX_EXACT_INTEGER`."""
    invalid_mask = (weights < 0) | (weights > MAX_EXACT_INTEGER)
    if invalid_mask.any():
        row = int(invalid_mask.argmax())
        value = format_display_number(weights[row])
        raise Error(f"“{column_name}” cannot be the weight, because row {row + 1:,} has {value}.")
