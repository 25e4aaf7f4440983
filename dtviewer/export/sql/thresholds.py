"""Predicates on a numeric or date column, which the database holds before any bins or logarithms."""

import math
import sys
from bisect import bisect_right
from collections.abc import Sequence
from datetime import datetime, timedelta

import numpy as np

from dtviewer.data.encoding.column import Column, Floats
from dtviewer.export.scoring.thresholds import convert_to_source_units
from dtviewer.export.sql.cautions import Hazard
from dtviewer.export.sql.dialects.base import SqlDialect
from dtviewer.export.sql.syntax import join_tests, round_to_single

_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)
_MICROSECONDS_PER_SECOND = 1e6


class NumberThresholds:
    """Compares a column of any numeric type with thresholds."""

    def __init__(
        self, column: Column, reference: str, training_values: Floats | None, dialect: SqlDialect, *, is_double: bool
    ) -> None:
        """`training_values` show the column's precision. If they are None, any value may have been rounded.

        With `is_double`, the query computes `reference` in double precision.
        """
        self._column = column
        self._dialect = dialect
        self._hazards = {Hazard.DURATION} if column.is_duration else set()
        is_flag = column.integer_range == (0, 1) and not column.transform and not column.is_duration
        self.operand = reference
        if not is_double:
            self.operand = dialect.cast_flag_to_number(reference) if is_flag else dialect.cast_to_number(reference)
        # Transformed values say nothing about the precision of the source column.
        source_values = None if column.transform else training_values
        if source_values is None:
            self._distinct_values = np.empty(0)
        else:
            self._distinct_values = np.unique(source_values[~np.isnan(source_values)])
        with np.errstate(over="ignore"):
            is_exact_in_single = self._distinct_values.astype(np.float32) == self._distinct_values
        self._may_be_rounded = not is_double and (source_values is None or not is_exact_in_single.all())

    def render_comparison(self, threshold: float, *, is_above: bool) -> str:
        """Return the predicate that the value is at most `threshold`, or above it. `threshold` is in model units."""
        if threshold == -math.inf and not self._column.transform:
            operator = ">=" if is_above else "<"
            return f"{self.operand} {operator} {self._dialect.render_double(-sys.float_info.max)}"
        return self._render_limit(convert_to_source_units(self._column, threshold), is_above=is_above)

    def render_predicates(self, codes: Sequence[int]) -> list[str]:
        """Return a predicate for each of the bins `codes`."""
        transform = self._column.transform
        assert transform
        bin_labels = transform.labels
        predicates = []
        for code in codes:
            bin_index = bin_labels.index(self._column.labels[code])
            bounds = []
            if bin_index > 0:
                bounds.append(self._render_limit(transform.thresholds[bin_index - 1], is_above=True))
            if bin_index < len(transform.thresholds):
                bounds.append(self._render_limit(transform.thresholds[bin_index], is_above=False))
            predicates.append(" AND ".join(bounds))
        return predicates

    def render_lookups(self, codes: Sequence[int]) -> list[str]:
        """Return an expression for the value's code if that is one of the bins `codes`, and otherwise NULL."""
        return [join_tests({code: self.render_predicates([code]) for code in codes})]

    def find_hazards(self) -> set[Hazard]:
        """Return the ways in which the column's type could still change the predicates rendered so far."""
        return self._hazards

    def _render_limit(self, limit: float, *, is_above: bool) -> str:
        """Return the predicate that the value is at most `limit`, or above it. `limit` is in source units."""
        operand = self.operand
        operator = ">" if is_above else "<="
        comparison = f"{operand} {operator} {self._dialect.render_number(limit)}"
        if not self._may_be_rounded:
            return comparison
        # A REAL column stores 0.1 as 0.10000000149, which must still count as 0.1. An integer gets no such exception,
        # as it is a likely value in its own right. Nor does an imported threshold, which is exact for every double.
        single = round_to_single(limit)
        is_imported = self._column.threshold_precision is not None
        has_exception = limit < single < math.inf and not single.is_integer() and not is_imported
        effective_limit = single if has_exception else limit
        if not self._separates_singles(limit, effective_limit):
            self._hazards.add(Hazard.NEEDS_DOUBLE)
            return comparison
        if not has_exception:
            return comparison
        literal = self._dialect.render_double(single)
        if is_above:
            return f"{comparison} AND {operand} <> {literal}"
        return f"({comparison} OR {operand} = {literal})"

    def _separates_singles(self, limit: float, single_limit: float) -> bool:
        """Return whether `single_limit` splits the training values in single precision as `limit` does in double."""
        index = int(np.searchsorted(self._distinct_values, limit, side="right"))
        if index > 0 and round_to_single(self._distinct_values[index - 1]) > single_limit:
            return False
        return index == len(self._distinct_values) or round_to_single(self._distinct_values[index]) > single_limit


class DateThresholds:
    """Compares a date or timestamp column with instants in UTC."""

    def __init__(self, reference: str, dialect: SqlDialect) -> None:
        self.operand = dialect.normalize_date(reference)
        self._dialect = dialect

    def render_comparison(self, threshold: float, *, is_above: bool) -> str:
        """Return the predicate that the value is at most `threshold` seconds after 1970, or later."""
        operands = self._dialect.render_date_operands(self.operand, _find_last_instant(threshold))
        operator = ">" if is_above else "<="
        return f"{operands.column} {operator} {operands.instant}"

    def find_hazards(self) -> set[Hazard]:
        """Return the ways in which the column's type could still change a comparison."""
        return {Hazard.TIME_ZONE} if self._dialect.time_zone_requirement else set()


def _find_last_instant(threshold: float) -> datetime:
    """Return the last microsecond whose float encoding is at most `threshold`."""
    ticks = range((datetime.min - _EPOCH) // _MICROSECOND, (datetime.max - _EPOCH) // _MICROSECOND)
    index = bisect_right(ticks, threshold, key=lambda tick: float(tick) / _MICROSECONDS_PER_SECOND)
    return _EPOCH + ticks[index - 1] * _MICROSECOND
