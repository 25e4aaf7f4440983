"""A summary of a column's values, from a sample of its rows, for ranking it as a target."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

import numpy as np
import pandas as pd

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.data.inference.booleans import parse_boolean
from dtviewer.data.inference.convert import get_column_type, to_float_array
from dtviewer.data.inference.identifiers import find_group_column, is_mostly_distinct, is_row_identifier
from dtviewer.data.inference.target_vocabulary import FREE_TEXT_WORDS, split_name
from dtviewer.data.source_table import ColumnType

_SAMPLE_ROW_COUNT = 1000
_MAX_FEW_VALUES = 10
_MAX_NAMED_CLASSES = 100
_MIN_FREE_TEXT_WORDS = 5
_MIN_BALANCED_ROWS = 31
_MIN_CONSTANT_ROWS = 4  # in a shorter table, the other classes may not have been typed yet


class ValueKind(Enum):
    """What a column holds. Integer codes have the same kind whether they are typed as numbers or as categories."""

    UNKNOWN = auto()  # too few rows to tell
    CONSTANT = auto()  # or empty
    BINARY = auto()
    CLASSES = auto()  # a few labels
    CODES = auto()  # a few numbers
    MANY_CLASSES = auto()
    MEASUREMENT = auto()
    LABELS = auto()  # a different word in each row: names, or one row for each class
    SERIAL = auto()  # numbers that increase by one, as when teachers, towns or periods are numbered
    IDENTIFIER = auto()  # of rows or of groups
    FREE_TEXT = auto()
    DATE = auto()


@dataclass(frozen=True)
class ColumnProfile:
    """The facts about one column that bear on whether it is the target."""

    name: str
    words: tuple[str, ...]
    kind: ValueKind
    missing_fraction: float
    skewness: float  # 0 unless it holds numbers
    is_balanced: bool  # it has a few values, each in the same number of rows
    binary_values: frozenset[str]  # its two values as case-folded text, or none unless it is binary

    @property
    def is_boolean(self) -> bool:
        """Whether its two values are 0 and 1, yes and no, or true and false."""
        return set(map(parse_boolean, self.binary_values)) == {False, True}

    @property
    def is_zero_or_one(self) -> bool:
        """Whether its two values are 0 and 1."""
        return self.binary_values == {"0", "1"}


def _sample_rows(series: pd.Series) -> pd.Series:
    """Return a bounded number of the rows of `series`, in order, and the same rows on every call."""
    if len(series) <= _SAMPLE_ROW_COUNT:
        return series
    return series.take(_draw_sample_rows(len(series)))


@lru_cache(maxsize=1)  # every column of a table has the same sample
def _draw_sample_rows(row_count: int) -> Ints:
    # Evenly spaced rows could all fall on one phase of a periodic column.
    return np.sort(np.random.default_rng(0).choice(row_count, _SAMPLE_ROW_COUNT, replace=False))


def profile_column(series: pd.Series, *, is_first_column: bool) -> ColumnProfile:
    """Return the profile of `series`."""
    sample = _sample_rows(series)
    present = sample.dropna()
    values = _list_distinct_values(present)
    if len(values) < 2 and len(sample) < len(series):  # the sample may have missed a rare class
        values = _list_distinct_values(series.dropna())
    words = split_name(str(series.name))
    kind = _classify_values(series, present, values, is_first_column=is_first_column)
    if kind is ValueKind.LABELS and not FREE_TEXT_WORDS.isdisjoint(words):
        kind = ValueKind.FREE_TEXT
    binary_values: frozenset[str] = frozenset()
    if kind is ValueKind.BINARY:
        binary_values = frozenset(str(value).casefold().removesuffix(".0") for value in values)
    return ColumnProfile(
        name=str(series.name),
        words=words,
        kind=kind,
        missing_fraction=1 - len(present) / len(sample) if len(sample) else 0.0,
        skewness=_compute_skewness(present) if kind in (ValueKind.CODES, ValueKind.MEASUREMENT) else 0.0,
        is_balanced=_is_balanced(present, len(values)),
        binary_values=binary_values,
    )


def _compute_skewness(present: pd.Series) -> float:
    """Return the skewness of numbers, or of categories that spell numbers. It is NaN if any is infinite."""
    is_numeric = get_column_type(present) is ColumnType.NUMBER
    numbers = to_float_array(present if is_numeric else pd.to_numeric(present.astype(str), errors="coerce"))
    with np.errstate(all="ignore"):
        deviations = numbers - numbers.mean()
        return float(np.mean((deviations / deviations.std()) ** 3))


def _is_balanced(present: pd.Series, value_count: int) -> bool:
    """Return whether a few values each fill the same number of rows, in a table too long for that to be chance."""
    if not 1 < value_count <= _MAX_FEW_VALUES or len(present) < _MIN_BALANCED_ROWS or len(present) % value_count:
        return False
    return present.astype(str).value_counts().nunique() == 1


def _list_distinct_values(present: pd.Series) -> list[object]:
    hashable = present.astype(str) if present.dtype == object else present  # cells may be lists
    return list(hashable.unique().tolist())


def _classify_values(
    series: pd.Series, present: pd.Series, values: list[object], *, is_first_column: bool
) -> ValueKind:
    """Return the kind of `series`, of which `present` is a sample without missing values and `values` are distinct."""
    column_type = get_column_type(series)
    if len(values) < 2:
        return ValueKind.CONSTANT if len(series) >= _MIN_CONSTANT_ROWS else ValueKind.UNKNOWN
    if column_type is ColumnType.DATE:
        return ValueKind.DATE
    if len(values) == 2:
        return ValueKind.BINARY
    first_rows = series.iloc[:_SAMPLE_ROW_COUNT]
    if find_group_column(first_rows.to_frame(str(series.name)), [str(series.name)]):
        return ValueKind.IDENTIFIER
    if len(values) > _MAX_FEW_VALUES and "id" in split_name(str(series.name)):
        return ValueKind.IDENTIFIER
    has_few_values = len(values) <= min(_MAX_FEW_VALUES, len(present) // 2)
    if column_type is ColumnType.NUMBER:
        if is_row_identifier(first_rows, is_first_column=is_first_column):
            return ValueKind.IDENTIFIER
        if len(values) > _MAX_FEW_VALUES and _is_serial_number(series):
            return ValueKind.SERIAL
        return ValueKind.CODES if has_few_values else ValueKind.MEASUREMENT
    if is_row_identifier(present, is_first_column=is_first_column) or is_mostly_distinct(present):
        return _classify_distinct_texts(values)
    if has_few_values and all(str(value).lstrip("-").replace(".", "", 1).isdigit() for value in values):
        return ValueKind.CODES
    return ValueKind.CLASSES if len(values) <= _MAX_FEW_VALUES else ValueKind.MANY_CLASSES


def _classify_distinct_texts(values: list[object]) -> ValueKind:
    """Return the kind of a text column that has mostly distinct `values`."""
    if len(values) > _MAX_NAMED_CLASSES:
        return ValueKind.IDENTIFIER
    mean_word_count = np.mean([len(str(value).split()) for value in values])
    return ValueKind.FREE_TEXT if mean_word_count >= _MIN_FREE_TEXT_WORDS else ValueKind.LABELS


def _is_serial_number(series: pd.Series) -> bool:
    """Return whether each new value of `series` is one more than the last."""

    def compute_increments(subset: pd.Series) -> Floats:
        distinct_values = pd.unique(to_float_array(subset))
        return np.diff(distinct_values[~np.isnan(distinct_values)])

    with np.errstate(invalid="ignore", over="ignore"):
        if not (compute_increments(series.iloc[:_SAMPLE_ROW_COUNT]) == 1).all():
            return False
        return bool((compute_increments(series) == 1).all())
