"""Row filters fitted to a training table, so that new rows are tested as they are predicted."""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
import pandas as pd

from dtviewer.data.condition import Filter, Operator
from dtviewer.data.encoding.column import Column, Floats, Mask, encode_training_column
from dtviewer.data.inference.convert import get_column_type
from dtviewer.data.preprocessing.pipeline import Pipeline
from dtviewer.data.source_table import ColumnType

_EPOCH = datetime(1970, 1, 1)
_COMPARISONS = {
    Operator.LESS: operator.lt,
    Operator.LESS_EQUAL: operator.le,
    Operator.EQUAL: operator.eq,
    Operator.NOT_EQUAL: operator.ne,
    Operator.GREATER_EQUAL: operator.ge,
    Operator.GREATER: operator.gt,
}


@dataclass(frozen=True, eq=False)
class FittedFilter:
    """A filter with the encoding that its column has in the training table."""

    condition: Filter
    column: Column
    training_mask: Mask  # shape (row_count,): the training table's rows that pass

    @property
    def unknown_values(self) -> list[str]:
        """The categories that the condition names and the training table lacks."""
        return sorted(self.condition.values.difference(self.column.labels))

    def compute_mask(self, frame: pd.DataFrame) -> Mask:
        """Return which rows of `frame` pass, shape (row_count,)."""
        # New rows may hold a category that the condition names and the training table lacks.
        column = replace(self.column, labels=(*self.column.labels, *self.unknown_values))
        values = column.encode_series(frame[column.name])
        return _evaluate_condition(values, column, self.condition)


def fit_filters(frame: pd.DataFrame, pipeline: Pipeline) -> list[FittedFilter]:
    """Return the filters of `pipeline` that apply to the training table `frame`.

    A threshold is compared with the table's own numbers, whatever their transform. Categories may name bins.
    """
    fitted_filters = []
    for condition in pipeline.filters:
        if is_applicable(condition, frame, pipeline):
            transform = pipeline.transforms.get(condition.column) if condition.values else None
            column, values = encode_training_column(frame[condition.column], transform=transform)
            training_mask = _evaluate_condition(values, column, condition)
            fitted_condition = replace(condition, is_duration=column.is_duration)
            fitted_filters.append(FittedFilter(fitted_condition, column, training_mask))
    return fitted_filters


def is_applicable(condition: Filter, frame: pd.DataFrame, pipeline: Pipeline) -> bool:
    """Return whether `frame` has the column of `condition`, with a type that the condition can test."""
    if condition.column not in frame:
        return False
    column_type = get_column_type(frame[condition.column])
    if condition.operator in _COMPARISONS:
        expected_type = ColumnType.DATE if isinstance(condition.value, datetime) else ColumnType.NUMBER
        return column_type is expected_type and condition.value is not None
    transform = pipeline.transforms.get(condition.column)
    if transform and transform.is_binning:
        return condition.values.issubset(transform.labels)
    return column_type is ColumnType.CATEGORY or not condition.values


def compute_filter_mask(frame: pd.DataFrame, pipeline: Pipeline) -> Mask | None:
    """Return which rows of the training table `frame` pass every filter, or None if no filter applies."""
    return combine_training_masks(fit_filters(frame, pipeline))


def combine_training_masks(filters: Iterable[FittedFilter]) -> Mask | None:
    """Return which rows of the training table pass all `filters`, or None if there are none."""
    return combine_masks([fitted_filter.training_mask for fitted_filter in filters])


def combine_masks(masks: Sequence[Mask]) -> Mask | None:
    """Return the conjunction of `masks`, or None if there are none."""
    return np.logical_and.reduce(masks) if masks else None


def _evaluate_condition(values: Floats, column: Column, condition: Filter) -> Mask:
    """Return which of the encoded `values` of `column` meet `condition`."""
    if condition.operator in _COMPARISONS and condition.value is not None:
        threshold = condition.value
        if isinstance(threshold, datetime):
            threshold = (threshold - _EPOCH).total_seconds()
        present_passes = _COMPARISONS[condition.operator](values, threshold)
    elif condition.operator in (Operator.IN, Operator.NOT_IN):
        codes = [code for code, label in enumerate(column.labels) if label in condition.values]
        present_passes = np.isin(values, codes, invert=condition.operator is Operator.NOT_IN)
    else:
        present_passes = condition.operator is Operator.PRESENT
    missing_passes = condition.includes_missing or condition.operator is Operator.MISSING
    return np.where(np.isnan(values), missing_passes, present_passes)
