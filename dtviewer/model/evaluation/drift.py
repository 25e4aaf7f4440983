"""Detects how a new table differs from the training table."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from dtviewer.data.encoding.column import UNSEEN_CODE, Column, Floats, format_label
from dtviewer.data.source_table import ColumnType
from dtviewer.model.evaluation.node_counts import has_training_rows
from dtviewer.model.fitted_model import FittedModel

_MAX_SAMPLED_ROWS = 5_000
_MIN_VALUE_COUNT = 5
_TAIL_FRACTION = 0.01
_MIN_OUTLIER_FRACTION = 0.9


class UnseenCategories(NamedTuple):
    """Categories that the training table does not have."""

    column: Column
    row_count: int
    values: tuple[str, ...]


class UnitMismatch(NamedTuple):
    """Numbers written with a `unit` other than the training table's."""

    column: Column
    unit: str


class ScaleMismatch(NamedTuple):
    """Numbers that nearly all lie in or beyond the tails of the training distribution."""

    column: Column
    median: float
    training_median: float


class SkippedFilter(NamedTuple):
    """The table lacks a column that the training rows were filtered by."""

    column: Column


Drift = UnseenCategories | UnitMismatch | ScaleMismatch | SkippedFilter


def detect_drift(model: FittedModel, frame: pd.DataFrame, values: Floats, units: Mapping[str, str]) -> Iterator[Drift]:
    """Yield the drift in each attribute that `model` uses. A change of scale is found only with its training rows.

    `values` is `frame` encoded, and `units` has the unit that its file gave each numeric column, by name.
    """
    for attribute in model.used_attributes:
        column = model.attributes[attribute]
        new_values = values[attribute]
        if column.display_names.unit and units.get(column.name) not in (None, column.display_names.unit):
            yield UnitMismatch(column, units[column.name])
        elif column.column_type is ColumnType.NUMBER and has_training_rows(model):
            dataset = model.training.dataset
            training_stride = len(dataset.labelled_rows) // _MAX_SAMPLED_ROWS + 1
            new_stride = len(new_values) // _MAX_SAMPLED_ROWS + 1
            training_values = dataset.values[attribute, dataset.labelled_rows[::training_stride]]
            yield from _detect_scale_mismatch(column, training_values, new_values[::new_stride])
        elif column.labels and not column.transform:
            unseen_rows = np.flatnonzero(new_values == UNSEEN_CODE)
            if len(unseen_rows):
                labels = tuple(map(format_label, frame[column.name].iloc[unseen_rows].unique()))
                yield UnseenCategories(column, len(unseen_rows), labels)


def _detect_scale_mismatch(column: Column, training_values: Floats, new_values: Floats) -> Iterator[ScaleMismatch]:
    """Yield a mismatch if nearly all of `new_values` are outside the central range of `training_values`."""
    training_values = training_values[np.isfinite(training_values)]
    new_values = new_values[np.isfinite(new_values)]
    if not len(training_values) or len(new_values) < _MIN_VALUE_COUNT:
        return
    low, high = np.quantile(training_values, [_TAIL_FRACTION, 1 - _TAIL_FRACTION], method="nearest")
    if ((new_values < low) | (new_values > high)).mean() >= _MIN_OUTLIER_FRACTION:
        medians = np.array([np.median(new_values), np.median(training_values)])
        if column.transform:  # undo the logarithm
            medians = np.exp(medians)
        median, training_median = medians.tolist()
        yield ScaleMismatch(column, median, training_median)
