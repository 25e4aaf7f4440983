"""Converting one column to numbers, dates or categories."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import time
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtviewer.data.cells import Cells, Mask
from dtviewer.data.inference.booleans import replace_truth_words
from dtviewer.data.inference.categories import clear_missing_markers, merge_spellings
from dtviewer.data.inference.century import choose_first_year
from dtviewer.data.inference.dates import DateCandidates
from dtviewer.data.inference.durations import convert_seconds_to_durations, parse_durations
from dtviewer.data.inference.missing import get_missing_markers
from dtviewer.data.inference.numbers import NumberCandidates, cast_if_integral
from dtviewer.data.options import ReadOptions
from dtviewer.data.source_table import ColumnType, SourceTable
from dtviewer.errors import AmbiguousFormatError, Error
from dtviewer.formatting import format_display_number, quote_text

_DEFAULT_OPTIONS = ReadOptions()
MIN_DATE = np.datetime64("0001-01-01")
END_DATE = np.datetime64("10000-01-01")  # exclusive
_MAX_INVALID_FRACTION = 0.5


def get_column_type(series: pd.Series) -> ColumnType:
    """Return the column type for the dtype of `series`. Durations are numbers."""
    if series.dtype.kind in "iufm":
        return ColumnType.NUMBER
    return ColumnType.DATE if series.dtype.kind == "M" else ColumnType.CATEGORY


def get_input_type(series: pd.Series) -> ColumnType:
    """Return the type that text must be parsed as to become a value of `series`."""
    return ColumnType.DURATION if series.dtype.kind == "m" else get_column_type(series)


def to_float_array(series: pd.Series) -> NDArray[np.float64]:
    """Return the numeric `series` as float64, with NaN for missing values. Durations are in seconds."""
    if series.dtype.kind == "m":
        return np.asarray(series.to_numpy() / np.timedelta64(1, "s"))
    if isinstance(series.dtype, np.dtype):  # NaN is its only missing value, and the check in pandas is slow
        return np.asarray(series.values, np.float64)
    return series.to_numpy(np.float64, na_value=np.nan)


def infer_object_dtype(series: pd.Series) -> pd.Series:
    """Return an object `series` of fractions, dates or durations in its native dtype, and any other unchanged.

    Times of day become durations since midnight.
    """
    inferred_dtype = pd.api.types.infer_dtype(series, skipna=True) if series.dtype == object else ""
    with suppress(ValueError, TypeError, OverflowError):
        if inferred_dtype in ("floating", "mixed-integer-float", "decimal"):
            return series.where(series.notna(), np.nan).astype(np.float64)
        if inferred_dtype in ("date", "datetime", "datetime64"):
            return pd.to_datetime(series, utc=True).dt.tz_localize(None)
        if inferred_dtype in ("timedelta", "timedelta64"):
            return pd.to_timedelta(series)
        if inferred_dtype == "time":
            codes, times = pd.factorize(series)
            texts = [time.isoformat(value.replace(tzinfo=None)) for value in times]
            durations = parse_durations([*texts, ""])  # the code -1 of a missing value selects the last
            return pd.Series(durations[codes], series.index, name=series.name)
    return series


def to_datetime_array(series: pd.Series) -> NDArray[np.datetime64]:
    """Return the dates of `series` in microseconds; in UTC, if it has a time zone."""
    naive_series = series.dt.tz_convert(None) if series.dt.tz else series
    dates = naive_series.to_numpy()
    if dates.dtype != "datetime64[ns]":
        out_of_range = (dates < MIN_DATE) | (dates >= END_DATE)
        if out_of_range.any():
            row = out_of_range.argmax()
            raise Error(f"{quote_text(series.name)} has a date outside the years 1 to 9999, in row {row + 1:,}.")
    return dates.astype("datetime64[us]", copy=False)


def convert_table_column(table: SourceTable, column: str, column_type: ColumnType) -> pd.Series:
    """Return `column` as `column_type`. Up to half of its values may fail to convert, and become missing.

    As numbers, value labels become their codes.
    """
    series = table.frame[column]
    if column_type is not ColumnType.CATEGORY and column_type in (get_column_type(series), get_input_type(series)):
        return series
    codebook = table.codebooks.get(column)
    if column_type is ColumnType.NUMBER and codebook and codebook.labels:
        codes_by_label = codebook.get_codes_by_label()
        cells = Cells.from_series(series)
        cells = cells.with_values([codes_by_label.get(label, label) for label in cells.values])
        codes = cells.to_categorical_series().set_axis(series.index).rename(column)
        return _convert_values(codes, column_type, ReadOptions(decimal="."), _MAX_INVALID_FRACTION)
    return _convert_values(
        table.verbatim_columns.get(column, series).rename(column),
        column_type,
        table.get_column_format(column),
        max_invalid_fraction=_MAX_INVALID_FRACTION,
    )


def convert_series(series: pd.Series, column_type: ColumnType, options: ReadOptions = _DEFAULT_OPTIONS) -> pd.Series:
    """Return `series` as `column_type`. Raise Error unless every value converts or is missing."""
    return _convert_values(series, column_type, options, max_invalid_fraction=0)


@dataclass(frozen=True, eq=False)
class Conversion:
    """Cells as numbers or dates. `converted_values` has an entry for each of their distinct values."""

    cells: Cells
    converted_values: NDArray[Any]
    present_mask: Mask

    @staticmethod
    def from_cells(cells: Cells, converted_values: NDArray[Any], options: ReadOptions) -> "Conversion":
        """Return the conversion of `cells`, with the missing markers of `options` made missing values."""
        present_mask = ~cells.match_values(get_missing_markers(options))
        converted_values = converted_values.copy()
        converted_values[~present_mask] = None
        return Conversion(cells, converted_values, present_mask)

    @property
    def valid_mask(self) -> Mask:
        """Which distinct values were converted."""
        return np.asarray(~pd.isna(self.converted_values))

    @property
    def invalid_mask(self) -> Mask:
        """Which distinct values are not missing, but failed to convert."""
        return self.present_mask & ~self.valid_mask

    def count_rows(self, value_mask: Mask) -> int:
        """Return the number of rows whose value `value_mask` selects."""
        return int(self.cells.value_counts[value_mask].sum())

    def to_series(self) -> pd.Series:
        """Return the converted value of each row."""
        return pd.Series(cast_if_integral(self.converted_values)[self.cells.codes], copy=False)

    def create_error(self, column_name: object, column_type: ColumnType) -> Error:
        """Return the error that lists the invalid values. `column_name` is None for an unnamed series."""
        noun = ColumnType.DURATION if column_type.is_duration else column_type
        if len(self.cells.codes) == 1 or column_name is None:
            first_invalid_row = self.invalid_mask[self.cells.codes].argmax()
            invalid_value = self.cells.values[self.cells.codes[first_invalid_row]]
            return Error(f"{quote_text(invalid_value)} is not a {noun}.")
        examples = self.cells.format_examples(self.invalid_mask)
        return Error(f"{quote_text(column_name)} cannot be read as {noun}s, because it has {examples}.")


def choose_decimal_mark(
    column_name: object,
    cells: Cells,
    candidates: NumberCandidates,
    detected_marks: Collection[str] = (),
    delimiter: str = "",
) -> str:
    """Return the decimal mark: from the column, else from other columns' `detected_marks`, else from `delimiter`.

    Raise AmbiguousFormatError if none of them determines it.
    """
    if candidates.detected_decimal_mark or not candidates.ambiguous_mask.any():
        return candidates.detected_decimal_mark or "."
    if len(detected_marks) == 1:
        return next(iter(detected_marks))
    example = cells.values[candidates.ambiguous_mask.argmax()]
    # Semicolons are what spreadsheets write where the comma is the decimal mark.
    if not detected_marks and (delimiter == "," or ("." in example and delimiter != ";")):
        return "."
    readings = [numbers[candidates.ambiguous_mask.argmax()] for numbers in candidates.values_by_decimal_mark.values()]
    low, high = map(format_display_number, sorted(readings))
    raise AmbiguousFormatError(
        f"{_describe_value(column_name, example)} could be {low} or {high}, depending on the decimal mark.",
        "decimal",
    )


def choose_date_order(
    column_name: object, cells: Cells, candidates: DateCandidates, detected_orders: Collection[str] = ()
) -> str:
    """Return the date order: from the column, else from other columns' `detected_orders`.

    Raise AmbiguousFormatError if neither determines it.
    """
    if not candidates.ambiguous_mask.any():
        return next(iter(candidates.values_by_date_order))
    if len(detected_orders) == 1:
        order = next(iter(detected_orders))
        if order in candidates.values_by_date_order:
            return order
    example = cells.values[candidates.ambiguous_mask.argmax()]
    raise AmbiguousFormatError(
        f"{_describe_value(column_name, example)} could have the day or the month first.", "date_order"
    )


def parse_duration_cells(name: object, cells: Cells, column_type: ColumnType, options: ReadOptions) -> NDArray[Any]:
    """Return the distinct values of `cells` as durations. If none is written as one, plain numbers are seconds."""
    durations = parse_durations(cells.values, starts_with_minutes=column_type is ColumnType.MINUTE_DURATION)
    if not np.isnat(durations).all() or NumberCandidates.from_texts(cells.values).unit:
        return durations
    return convert_seconds_to_durations(_parse_values(name, cells, ColumnType.NUMBER, options))


def _describe_value(name: object, value: str) -> str:
    return quote_text(value) if name is None else f"In {quote_text(name)}, {quote_text(value)}"


def _convert_values(
    series: pd.Series, column_type: ColumnType, options: ReadOptions, max_invalid_fraction: float
) -> pd.Series:
    """Return `series` as `column_type`. Raise Error if over `max_invalid_fraction` of its present values fail."""
    if column_type == get_column_type(series) == ColumnType.DATE:
        return series.dt.tz_convert(None) if series.dt.tz else series
    if column_type == ColumnType.NUMBER and series.dtype.kind in "iufb":
        return pd.Series(cast_if_integral(to_float_array(series)), index=series.index, name=series.name)
    if series.dtype.kind == "m" and column_type.is_duration:
        return series
    if series.dtype.kind == "m" and column_type.base_type == ColumnType.CATEGORY:
        series = series.map(str, na_action="ignore")  # the labels that a model gives to categories of durations
    cells = Cells.from_series(series).strip_whitespace()
    if column_type.base_type == ColumnType.CATEGORY:
        cells, _ = clear_missing_markers(cells, options)
        if column_type != ColumnType.VERBATIM_CATEGORY:
            cells = merge_spellings(cells, ignore_case=column_type == ColumnType.MERGED_CATEGORY).cells
        result = cells.to_categorical_series()
    else:
        conversion = Conversion.from_cells(cells, _parse_values(series.name, cells, column_type, options), options)
        invalid_count = conversion.count_rows(conversion.invalid_mask)
        if invalid_count > max_invalid_fraction * conversion.count_rows(conversion.present_mask):
            raise conversion.create_error(series.name, column_type)
        result = conversion.to_series()
    return pd.Series(result.array, index=series.index, name=series.name, copy=False)


def _parse_values(name: object, cells: Cells, column_type: ColumnType, options: ReadOptions) -> NDArray[Any]:
    """Return the distinct values of `cells` parsed as `column_type`, with NaT or NaN for invalid ones."""
    if column_type == ColumnType.DATE:
        dates = DateCandidates.from_texts(cells.values, options.date_order, choose_first_year(name, options))
        return dates.values_by_date_order[choose_date_order(name, cells, dates)]
    if column_type.is_duration:
        return parse_duration_cells(name, cells, column_type, options)
    numbers = NumberCandidates.from_texts(replace_truth_words(cells.values))
    return numbers.values_by_decimal_mark[options.decimal or choose_decimal_mark(name, cells, numbers)]
