"""One column as the learners see it: numbers, or codes for categories, and how to print them."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtviewer.data.encoding.readable_names import format_readable_name
from dtviewer.data.inference.convert import (
    convert_series,
    get_column_type,
    infer_object_dtype,
    to_datetime_array,
    to_float_array,
)
from dtviewer.data.inference.durations import convert_seconds_to_durations
from dtviewer.data.inference.numbers import are_integers
from dtviewer.data.matching import LabelMatcher, StrictLabelMatcher
from dtviewer.data.source_table import ColumnType
from dtviewer.data.transforms import Transform
from dtviewer.errors import Error
from dtviewer.formatting import format_date, format_days, format_display_number, format_duration, format_exact_number

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

UNSEEN_CODE = -1.0  # the code of a category that the training table does not have
_DECIMAL_SCALES: Floats = 10.0 ** np.arange(6.0)[:, np.newaxis]  # by the count of decimals
_SAMPLE_ROW_COUNT = 100
_SECONDS_PER_DAY = 86_400
_YEAR_RANGE = (1000, 2999)  # for a column whose name says that it holds years
_LIKELY_YEAR_RANGE = (1800, 2100)  # for any other column


@dataclass(frozen=True)
class DisplayNames:
    """The names drawn for a column and its values. An empty text keeps the name in the table."""

    column: str = ""
    values: Mapping[str, str] = field(default_factory=dict)
    unit: str = ""


@dataclass(frozen=True, eq=False)
class Column:
    """The encoding of one column, fitted to a training table."""

    name: str
    column_type: ColumnType
    labels: tuple[str, ...] = ()  # a category's values, in the order that they are shown; a code is an index here
    original_values: tuple[Any, ...] | None = None  # the same values as the caller's own objects
    has_times: bool = False  # some of its dates or durations are not whole days
    has_midnights: bool = False  # it has times, and some are exactly midnight
    is_duration: bool = False  # the table holds durations, which are encoded as seconds before any transform
    is_ordered: bool = False  # its categories are split like numbers
    transform: Transform | None = None  # what was done to the table's numbers
    display_names: DisplayNames = DisplayNames()
    decimal_count: int | None = None  # the maximum among its numbers, or None if above 5
    integer_range: tuple[float, float] | None = None  # its minimum and maximum, if all are integers
    is_binary_numeric: bool = False  # it holds no values but the two bounds of `integer_range`
    keeps_exact_name: bool = False  # its name is drawn as the table has it, and not as separate words
    # The relative precision of the thresholds that another program chose for it. None means that they are exact.
    threshold_precision: float | None = None
    has_strict_labels: bool = False  # another spelling of a label is an unseen value

    @property
    def is_categorical(self) -> bool:
        """Whether the encoded values are category codes."""
        return self.column_type is ColumnType.CATEGORY

    @property
    def display_name(self) -> str:
        """The name that is drawn for the column: the user's, or else its own as separate words."""
        return self._format_name(self.name if self.keeps_exact_name else format_readable_name(self.name))

    @property
    def exact_name(self) -> str:
        """The name for text that may be typed or searched for: the user's, or else its own unchanged."""
        return self._format_name(self.name)

    def _format_name(self, default_name: str) -> str:
        name = self.display_names.column or default_name
        return f"log({name})" if self.transform and not self.transform.is_binning else name

    @cached_property
    def with_exact_name(self) -> "Column":
        """A copy whose `display_name` is its `exact_name`."""
        return replace(self, keeps_exact_name=True)

    @cached_property
    def holds_years(self) -> bool:
        """Whether the column appears to hold years, which take no thousands separator."""
        if self.display_names.unit:
            return False
        has_year_name = bool(re.search("year|yr|jahr|année|año", self.exact_name.lower()))
        if not self.integer_range:  # an imported model may have no rows to tell by
            return has_year_name and self.threshold_precision is not None and not self.decimal_count
        first_year, last_year = _YEAR_RANGE if has_year_name else _LIKELY_YEAR_RANGE
        return first_year <= self.integer_range[0] and self.integer_range[1] <= last_year

    @cached_property
    def output_labels(self) -> tuple[str, ...]:
        """The labels that predictions are written with, by code. In `labels`, bins of durations are in seconds."""
        if not (self.is_duration and self.transform and self.transform.is_binning):
            return self.labels
        duration_labels = dict(zip(self.transform.labels, self.transform.format_labels(format_duration), strict=True))
        return tuple(duration_labels.get(label, label) for label in self.labels)

    @cached_property
    def display_labels(self) -> tuple[str, ...]:
        """The labels that are drawn, by code."""
        names = self.display_names.values
        label_pairs = zip(self.labels, self.output_labels, strict=True)
        return tuple(names.get(label) or output_label for label, output_label in label_pairs)

    @property
    def input_type(self) -> ColumnType:
        """The type that the values of new rows are parsed as."""
        if self.is_duration:
            return ColumnType.DURATION
        return ColumnType.NUMBER if self.transform else self.column_type

    def format_value(self, value: float) -> str:
        """Return the encoded `value` as a table would hold it."""
        if self.is_categorical:
            return self.output_labels[int(value)]
        if self.column_type is ColumnType.DATE:
            return format_date(convert_to_datetime(value), include_time=self.has_times)
        if self.is_duration and not self.transform:
            return format_duration(value) if self.has_times else format_days(value)
        return format_exact_number(value)

    def format_display_value(self, value: float) -> str:
        """Return the encoded `value` as it is drawn."""
        if self.is_categorical:
            return self.display_labels[int(value)]
        is_number = self.column_type is not ColumnType.DATE and not self.is_duration
        return format_display_number(value) if is_number else self.format_value(value)

    def format_threshold(self, value: float) -> str:
        """Return the encoded `value` as pictures show a threshold: exact, with grouped digits and a minus sign."""
        if self.column_type is ColumnType.DATE:
            return format_date(convert_to_datetime(value))
        if self.is_categorical or (self.is_duration and not self.transform):
            return self.format_display_value(value)
        integer_part, point, fraction = format_display_number(abs(value)).partition(".")
        if integer_part.isdigit() and not self.holds_years:
            integer_part = f"{int(integer_part):,}"
        sign = "−" if value < 0 else ""
        return sign + integer_part + point + fraction

    def decode_values(self, values: Floats) -> NDArray[Any]:
        """Return the encoded `values` as the caller's original classes, as timedeltas, or as unchanged numbers."""
        if self.is_duration and not self.transform:
            return convert_seconds_to_durations(values)
        if self.original_values is None:
            return values
        return np.asarray(pd.Index(self.original_values, tupleize_cols=False)).take(values.astype(np.intp))

    def get_codes(self, labels: Collection[str]) -> list[int]:
        """Return the codes of `labels`, in ascending order."""
        return sorted(self.matcher.exact_indices[label] for label in labels)

    def encode_series(self, series: pd.Series) -> Floats:
        """Return the new rows `series` in this column's encoding, shape (row_count,)."""
        if not self.transform:
            if not self.is_categorical:
                return convert_to_floats(series, self.input_type, self.name)
            value_indices, values = factorize_series(series)
            return self._encode_categories(value_indices, values)

        numbers = self.transform.apply(convert_to_floats(series, self.input_type, self.name))
        if not self.is_categorical:
            return numbers
        bin_indices = np.nan_to_num(numbers, nan=-1).astype(np.intp)
        return self._encode_categories(bin_indices, self.transform.labels)

    def _encode_categories(self, value_indices: NDArray[np.intp], values: Iterable[object]) -> Floats:
        """Return the code of each row, given its index in `values`. An index of -1 gives NaN."""
        codes = [self.find_code(format_label(value)) for value in values]
        lookup = np.array([*codes, np.nan])
        return lookup[value_indices]

    def find_code(self, label: str) -> float:
        """Return the code that `label` matches, or `UNSEEN_CODE`."""
        code = self.matcher.find_index(label)
        if code is None and self.is_duration and label in self.output_labels:
            code = self.output_labels.index(label)
        return UNSEEN_CODE if code is None else code

    @cached_property
    def matcher(self) -> LabelMatcher:
        """The matcher from other spellings to `labels`."""
        return StrictLabelMatcher(self.labels) if self.has_strict_labels else LabelMatcher(self.labels)


def encode_training_column(
    series: pd.Series,
    training_mask: Mask | None = None,
    transform: Transform | None = None,
    display_names: DisplayNames | None = None,
    *,
    preserve_category_order: bool = True,
) -> tuple[Column, Floats]:
    """Return the encoding of `series`, and its encoded values with shape (row_count,).

    Only the rows in `training_mask` contribute labels; None means every row. Labels are sorted, unless `series` is
    an ordered categorical, or any categorical and `preserve_category_order` is true.
    """
    name = str(series.name)
    column_type = get_column_type(series)
    fields: dict[str, Any] = {"name": name, "transform": transform, "display_names": display_names or DisplayNames()}
    fields["is_duration"] = series.dtype.kind == "m"

    if transform:
        values = transform.apply(convert_to_floats(series, ColumnType.NUMBER, name))
        if transform.is_binning:
            bin_indices = np.nan_to_num(values, nan=-1).astype(np.int8)
            bins = pd.Categorical.from_codes(bin_indices, pd.Index(transform.labels), ordered=True)
            column, codes = _encode_training_categories(pd.Series(bins), training_mask, fields, preserve_order=True)
            return replace(column, original_values=column.output_labels), codes
    elif column_type is ColumnType.CATEGORY:
        return _encode_training_categories(series, training_mask, fields, preserve_order=preserve_category_order)
    else:
        values = _cast_to_floats(series)

    rows = slice(None) if training_mask is None else training_mask
    has_times = False
    if series.dtype.kind in "Mm":
        seconds_of_day = values[rows] % _SECONDS_PER_DAY
        has_times = bool((seconds_of_day > 0).any())
        fields["has_midnights"] = has_times and bool((seconds_of_day == 0).any())
    if column_type is ColumnType.NUMBER:
        fields |= _infer_precision(values[rows])
    column = Column(column_type=column_type, has_times=has_times, **fields)
    return column, values


def _encode_training_categories(
    series: pd.Series, training_mask: Mask | None, fields: dict[str, Any], *, preserve_order: bool
) -> tuple[Column, Floats]:
    """Return the encoding of `series` as categories, and the code of each row. `fields` are passed to `Column`."""
    codes, originals = factorize_series(series)
    if training_mask is None:
        training_codes = np.arange(len(originals))
    else:
        row_counts = np.bincount(codes[training_mask] + 1)[1:]
        training_codes = np.flatnonzero(row_counts)
    spellings = [format_label(originals[code]) for code in training_codes.tolist()]

    # Distinct values may have the same label. The first of them represents it.
    first_codes: dict[str, int] = {}
    for label, code in zip(spellings, training_codes.tolist(), strict=True):
        first_codes.setdefault(label, code)

    cells = series.array
    is_ordered = isinstance(cells, pd.Categorical) and bool(cells.ordered)
    keeps_order = is_ordered or (preserve_order and isinstance(cells, pd.Categorical))
    labels = tuple(first_codes) if keeps_order else tuple(sorted(first_codes))
    original_values = tuple(originals[first_codes[label]] for label in labels)
    column = Column(
        column_type=ColumnType.CATEGORY, labels=labels, original_values=original_values, is_ordered=is_ordered, **fields
    )

    label_codes = {label: code for code, label in enumerate(labels)}
    lookup = np.full(len(originals) + 1, UNSEEN_CODE)
    lookup[training_codes] = [label_codes[label] for label in spellings]
    lookup[-1] = np.nan  # a missing value has code -1
    return column, lookup[codes]


def _infer_precision(values: Floats) -> dict[str, Any]:
    """Return the `Column` fields that describe the precision and integer range of `values`."""

    def is_exact(numbers: Floats, scale: Floats) -> Mask:
        is_changed_by_rounding = np.abs(np.rint(numbers * scale) / scale - numbers) > 0
        return np.asarray(~is_changed_by_rounding.any(axis=-1))

    # Testing the first rows saves most columns a full pass for each count of decimals.
    with np.errstate(invalid="ignore", over="ignore"):
        candidate_counts = np.flatnonzero(is_exact(values[:_SAMPLE_ROW_COUNT], _DECIMAL_SCALES)).tolist()
        decimal_count = next((count for count in candidate_counts if is_exact(values, _DECIMAL_SCALES[count])), None)
    if decimal_count != 0:
        return {"decimal_count": decimal_count}
    present = values[~np.isnan(values)]
    if not len(present) or not are_integers(present):
        return {"decimal_count": 0}
    minimum = float(present.min())
    maximum = float(present.max())
    is_binary = not ((present > minimum) & (present < maximum)).any()
    return {"decimal_count": 0, "integer_range": (minimum, maximum), "is_binary_numeric": is_binary}


def convert_to_floats(series: pd.Series, column_type: ColumnType, column_name: str) -> Floats:
    """Return `series` converted to `column_type`, as numbers or as seconds since 1970."""
    if get_column_type(series) is not column_type.base_type:
        series = infer_object_dtype(series)
    if get_column_type(series) is not column_type.base_type:
        if series.dtype == object:
            factorize_series(series)  # raises Error for lists
        try:
            series = convert_series(series, column_type)
        except Error as error:
            raise Error(f"Column “{column_name}” must hold {column_type}s. {error}") from error
    return _cast_to_floats(series)


def _cast_to_floats(series: pd.Series) -> Floats:
    """Return a numeric, date or duration `series` as floats, the latter two in seconds."""
    if series.dtype.kind != "M":
        return to_float_array(series)
    durations = to_datetime_array(series) - np.datetime64(0, "us")
    return np.asarray(durations / np.timedelta64(1, "s"))


def convert_to_datetime(seconds: float) -> datetime:
    """Return the timestamp that is `seconds` after the start of 1970."""
    return datetime(1970, 1, 1) + timedelta(microseconds=round(seconds * 1e6))


def factorize_series(series: pd.Series) -> tuple[NDArray[np.intp], list[Any]]:
    """Return each cell's index among the distinct values, or -1 if it is missing, and those values."""
    cells = series.array
    if isinstance(cells, pd.Categorical):
        used_mask = np.bincount(cells.codes + np.intp(1), minlength=len(cells.categories) + 1)[1:] > 0
        values = cells.categories if used_mask.all() else cells.categories[used_mask]
        return np.append(np.cumsum(used_mask) - 1, -1).take(cells.codes), values.tolist()
    try:
        array = np.asarray(cells) if isinstance(cells, pd.arrays.StringArray) else cells
        codes, distinct = pd.factorize(array)
    except TypeError as error:
        raise Error(f"Column “{series.name}” holds lists or other compound values, which a tree cannot use.") from error
    return codes, distinct.tolist()


def format_label(value: object) -> str:
    """Return the category label for `value`. An integral float has no decimals."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
