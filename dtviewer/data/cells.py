"""A column of text, held as its distinct values so that work on it does not grow with the rows."""

from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtviewer.data.codebook import Codebook
from dtviewer.data.source_table import ColumnType, ImportNote, RawLines, Roles
from dtviewer.formatting import format_duration, format_list, quote_text

Mask = NDArray[np.bool_]

MAX_NORMALIZED_VALUES = 50_000  # sorting or normalising more values would take longer than parsing them
_MAX_EXAMPLES = 3


def format_cell(value: object, decimal_mark: str = ".") -> str:
    """Return `value` as a user would type it. A missing value is the empty text."""
    if isinstance(value, str):
        return value
    if value is None or value is pd.NA or value != value:
        return ""
    if isinstance(value, float | np.floating):
        return str(value).removesuffix(".0").replace(".", decimal_mark)
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, timedelta):
        return format_duration(value / timedelta(seconds=1))
    return str(value)


@dataclass(frozen=True, eq=False)
class Cells:
    """Row `i` holds `values[codes[i]]`. The values are distinct, and an empty cell is the value ""."""

    codes: NDArray[np.signedinteger[Any]]
    values: list[str]

    @staticmethod
    def from_series(series: pd.Series) -> "Cells":
        """Return the values of `series` as text cells."""
        codes, distinct = pd.factorize(series, use_na_sentinel=False)
        return Cells.from_codes(codes, list(map(format_cell, distinct)))

    @staticmethod
    def from_codes(codes: NDArray[np.signedinteger[Any]], values: list[str]) -> "Cells":
        """Return the cells `values[codes]`, where `values` may repeat."""
        new_codes, distinct = pd.factorize(np.array(values, dtype=object))
        code_dtype = np.min_scalar_type(-len(distinct) - 1)
        return Cells(new_codes.astype(code_dtype)[codes], distinct.tolist())

    @staticmethod
    def concatenate(chunks: list["Cells"]) -> "Cells":
        """Return the rows of all `chunks`, in order."""
        if all(chunk.values == chunks[0].values for chunk in chunks):
            return Cells(np.concatenate([chunk.codes for chunk in chunks]), chunks[0].values)
        values: list[str] = []
        codes = []
        for chunk in chunks:
            codes.append(chunk.codes + np.int32(len(values)))
            values += chunk.values
        return Cells.from_codes(np.concatenate(codes), values)

    @cached_property
    def value_counts(self) -> NDArray[np.intp]:
        """The number of rows that hold each value."""
        return np.bincount(self.codes, minlength=len(self.values))

    def with_values(self, values: list[str]) -> "Cells":
        """Return the cells with each value replaced by its entry in `values`, or `self` if none differs."""
        return self if values == self.values else Cells.from_codes(self.codes, values)

    def strip_whitespace(self) -> "Cells":
        """Return the cells without leading and trailing whitespace."""
        return self.with_values(list(map(str.strip, self.values)))

    def match_values(self, candidates: frozenset[str]) -> Mask:
        """Return which of the distinct values are in `candidates`."""
        return np.fromiter(map(candidates.__contains__, self.values), bool, len(self.values))

    def select_rows(self, row_mask: Mask) -> "Cells":
        """Return the rows that `row_mask` selects, without unused values."""
        codes, used_codes = pd.factorize(self.codes[row_mask])
        return Cells(codes, [self.values[code] for code in used_codes])

    def format_examples(self, value_mask: Mask) -> str:
        """Return the value and row number of the first few cells whose value `value_mask` selects."""
        rows = np.flatnonzero(value_mask[self.codes])
        examples = [f"{quote_text(self.values[self.codes[row]])} (row {row + 1:,})" for row in rows[:_MAX_EXAMPLES]]
        return format_list(examples, len(rows))

    def to_categorical_series(self) -> pd.Series:
        """Return the cells as sorted categories, with empty cells as missing values."""
        values = np.array(self.values, dtype=object)
        present_codes = np.flatnonzero(values != "")
        if len(present_codes) <= MAX_NORMALIZED_VALUES:
            present_codes = present_codes[np.argsort(values[present_codes])]
        new_codes = np.full(len(values), -1, np.min_scalar_type(-len(values) - 1))
        new_codes[present_codes] = np.arange(len(present_codes))
        dtype = pd.CategoricalDtype(pd.Index(values[present_codes], dtype="str"))
        are_codes_unchanged = np.array_equal(new_codes, np.arange(len(values)))
        codes = self.codes if are_codes_unchanged else new_codes.take(self.codes)
        return pd.Series(pd.Categorical.from_codes(codes, dtype=dtype, validate=False), copy=False)

    def to_text_series(self) -> pd.Series:
        """Return the cells as categories, with empty cells as empty text."""
        dtype = pd.CategoricalDtype(pd.Index(self.values, dtype=object))
        return pd.Series(pd.Categorical.from_codes(self.codes, dtype=dtype, validate=False), copy=False)


# The parser converts a large file's plain numbers itself, and their text is never held. A binary file also gives
# arrays of dates and durations.
RawColumn = Cells | NDArray[Any]


def select_column_rows(column: RawColumn, row_mask: Mask) -> RawColumn:
    """Return the rows of `column` that `row_mask` selects."""
    return column.select_rows(row_mask) if isinstance(column, Cells) else column[row_mask]


class DeclaredCategories(NamedTuple):
    """The categories that a file declares for a column, in their order. They are neither merged nor read as missing."""

    values: list[str]
    is_ordered: bool


@dataclass(frozen=True, eq=False)
class RawTable:
    """Named columns that have no types yet."""

    columns: dict[str, RawColumn]
    notes: list[ImportNote]
    delimiter: str = ","
    native_float_columns: frozenset[str] = frozenset()  # columns where a sheet held numbers, not text like them
    decimal_mark: str | None = None  # the mark seen in the columns that the parser converted
    # The file itself declares `column_types`, `roles`, `display_names`, `categories` and `codebooks`.
    column_types: dict[str, ColumnType] = field(default_factory=dict)
    roles: Roles = field(default_factory=Roles)
    display_names: dict[str, str] = field(default_factory=dict)
    categories: dict[str, DeclaredCategories] = field(default_factory=dict)
    codebooks: dict[str, Codebook] = field(default_factory=dict)
    raw_lines: RawLines | None = None
    missing_markers: str | None = None  # the file format's own markers, as a default for `ReadOptions.missing`
