"""pandas' parser, run in parallel on chunks of a table's rows."""

import io
import re
from collections.abc import Collection
from functools import partial
from itertools import pairwise, permutations
from math import isnan
from typing import Any

import numpy as np
import pandas as pd

from dtviewer.data.cells import Cells, RawColumn
from dtviewer.data.inference.missing import get_missing_markers
from dtviewer.data.inference.numbers import MAX_EXACT_INTEGER, is_digit_code, parse_number
from dtviewer.data.inference.roles import MAX_CLASS_CODES
from dtviewer.data.options import ReadOptions
from dtviewer.data.readers.csv.leading_zeros import count_zero_padded_in_bytes, count_zero_padded_in_cells
from dtviewer.data.readers.csv.records import DelimitedText
from dtviewer.data.readers.csv.table_bounds import TableLayout
from dtviewer.progress import Progress, map_parallel

MIN_FAST_PATH_BYTES = 1 << 18  # below this, every cell's spelling is worth keeping
_DECIMAL_MARKS = (".", ",")  # in the order of the values that `parse_number` returns
_PLAIN_NUMBER = {mark: re.compile(rf"-?\d+(?:[{mark}]\d+)?(?:[eE][-+]?\d+)?", re.ASCII) for mark in _DECIMAL_MARKS}
# With more columns, passing each one's missing value markers to the parser takes longer than parsing the rows.
_MAX_NARROW_COLUMNS = 100
_MAX_CATEGORICAL_DISTINCT_FRACTION = 0.9
_TEXT_SENTINEL = "\x01filler\x01"


class ChunkParser:
    """Converts the columns that are plain numbers in the head and prove so throughout; the rest stay text."""

    def __init__(
        self,
        text: DelimitedText,
        layout: TableLayout,
        options: ReadOptions,
        text_columns: Collection[int],
        progress: Progress,
    ) -> None:
        self._text = text
        self._progress = progress
        self._markers = get_missing_markers(options)
        self._head_row_count = len(layout.head_records)
        self._head_values: dict[int, set[str]] = {}
        self._nullable_columns: set[int] = set()  # only these are searched for missing value markers
        if layout.end_offset - layout.start_offset >= MIN_FAST_PATH_BYTES:
            for column_index in range(layout.max_cells):
                head_values = {record.get_cell(column_index) for record in layout.head_records}
                self._head_values[column_index] = head_values - self._markers
                if len(self._head_values[column_index]) < len(head_values):
                    self._nullable_columns.add(column_index)
        self._assumes_all_nullable = layout.max_cells <= _MAX_NARROW_COLUMNS  # until a chunk has been parsed
        self._numeric_columns: set[int] = set()
        self._code_columns: set[int] = set()  # numeric in the head, but with a code further down
        self.detected_decimal_mark = options.decimal
        self._select_numeric_columns(
            [column_index for column_index in self._head_values if column_index not in text_columns]
        )

    def parse_columns(self, column_count: int, chunk_offsets: list[int]) -> list[RawColumn]:
        """Return the rows that `chunk_offsets` span, as columns. An offset in a quoted cell raises ParserError."""
        spans = list(pairwise(chunk_offsets))

        def parse_chunk(span: tuple[int, int]) -> list[RawColumn]:
            start, end = span
            return self._parse_chunk(column_count, start, end)

        chunks = map_parallel(parse_chunk, spans, self._progress, "Reading the rows")
        concatenate_column = partial(_concatenate_column, chunks)
        thread_count = None if len(spans) > 1 else 1
        columns = map_parallel(concatenate_column, range(column_count), self._progress, thread_count=thread_count)
        lossy_columns = {
            column_index
            for column_index in self._numeric_columns
            if not self._is_conversion_lossless(column_index, columns[column_index])
        }
        if lossy_columns:
            self._numeric_columns -= lossy_columns
            del columns
            return self.parse_columns(column_count, chunk_offsets)
        return columns

    def _select_numeric_columns(self, column_indices: list[int]) -> None:
        """Detect the decimal mark, and select those of `column_indices` that the parser converts to numbers."""
        candidates = {}
        for mark in _DECIMAL_MARKS:
            candidates[mark] = {
                column_index for column_index in column_indices if self._is_numeric_in_head(column_index, mark)
            }
        # A column that fits only one mark proves that mark if one of its values is invalid under the other.
        proven_marks: dict[int, str | None] = {}
        for mark, other_mark in permutations(_DECIMAL_MARKS):
            other_index = _DECIMAL_MARKS.index(other_mark)
            for column_index in candidates[mark] - candidates[other_mark]:
                values_by_mark = (parse_number(value)[:2] for value in self._head_values[column_index])
                is_proven = any(isnan(values[other_index]) for values in values_by_mark)
                proven_marks[column_index] = mark if is_proven else None
        distinct_marks = set(filter(None, proven_marks.values()))
        if not self.detected_decimal_mark and len(distinct_marks) == 1:
            self.detected_decimal_mark = distinct_marks.pop()
        mark = self.detected_decimal_mark or "."
        if mark != self._text.dialect.delimiter:
            self._numeric_columns = {
                column_index for column_index in candidates[mark] if proven_marks.get(column_index, mark) == mark
            }

    def _is_numeric_in_head(self, column_index: int, mark: str) -> bool:
        """Return whether the head has many values, all plain numbers. A few may be codes, as fast to read as text."""
        self._progress.check_cancelled()
        head_values = self._head_values[column_index]
        max_code_count = max(2, min(MAX_CLASS_CODES, self._head_row_count // 2))
        if len(head_values) <= max_code_count:
            return False
        return all(_PLAIN_NUMBER[mark].fullmatch(value) and not is_digit_code(value) for value in head_values)

    def _is_conversion_lossless(self, column_index: int, numbers: RawColumn) -> bool:
        """Return whether `numbers`, the parsed column at `column_index`, preserve all that its text says."""
        if column_index in self._code_columns or isinstance(numbers, Cells) or numbers.dtype.kind not in "if":
            return False
        minimum = np.fmin.reduce(numbers)
        maximum = np.fmax.reduce(numbers)
        if not -np.inf < minimum <= maximum < np.inf:
            return False
        unsigned_texts = (value.lstrip("-") for value in self._head_values[column_index])
        if not all(text.isdigit() for text in unsigned_texts):
            return True
        # A later 1.250 among whole numbers may have a thousands point.
        if numbers.dtype.kind == "f" and not self.detected_decimal_mark and self._text.dialect.delimiter == ";":
            return False
        return bool(max(maximum, -minimum) < MAX_EXACT_INTEGER)

    def _parse_chunk(self, column_count: int, start: int, end: int) -> list[RawColumn]:
        """Parse the bytes from `start` to `end`, again if needed to detect missing values or digit codes."""
        nullable_columns = self._numeric_columns
        if not self._assumes_all_nullable:
            nullable_columns = nullable_columns & self._nullable_columns
        columns, data = self._parse_span(column_count, start, end, self._numeric_columns, nullable_columns)
        incomplete_columns = {
            column_index for column_index in self._numeric_columns if not _is_all_numbers(columns[column_index])
        }
        # A new set, as other threads are reading the old one.
        self._nullable_columns = self._nullable_columns | incomplete_columns
        self._assumes_all_nullable = False
        if incomplete_columns - nullable_columns:
            nullable_columns = nullable_columns | incomplete_columns
            columns, data = self._parse_span(column_count, start, end, self._numeric_columns, nullable_columns)
        if self._numeric_columns and self._may_hide_codes(columns, data):
            text_columns, _ = self._parse_span(column_count, start, end, numeric_columns=(), nullable_columns=())
            for column_index, cells in enumerate(text_columns):
                if isinstance(cells, Cells) and column_index in self._numeric_columns and self._has_code(cells):
                    self._code_columns.add(column_index)
        return columns

    def _may_hide_codes(self, columns: list[RawColumn], data: bytes) -> bool:
        """Return whether a number is very long, or `data` has more leading zeros than the text columns explain."""
        for column in columns:
            if isinstance(column, Cells) or column.dtype.kind not in "if" or not len(column):
                continue
            max_magnitude = max(np.fmax.reduce(column), -np.fmin.reduce(column))
            if max_magnitude >= MAX_EXACT_INTEGER:
                return True
        separators = self._text.dialect.delimiter + self._text.dialect.quote
        padded_count = count_zero_padded_in_bytes(data, separators)
        if not padded_count:
            return False
        text_columns = (column for column in columns if isinstance(column, Cells))
        explained_count = sum(count_zero_padded_in_cells(cells, separators) for cells in text_columns)
        return padded_count != explained_count

    def _has_code(self, cells: Cells) -> bool:
        """Return whether a value of `cells` is a digit code, such as 00501."""
        return any(is_digit_code(value) for value in map(str.strip, cells.values) if value not in self._markers)

    def _parse_span(
        self,
        column_count: int,
        start: int,
        end: int,
        numeric_columns: Collection[int],
        nullable_columns: Collection[int],
    ) -> tuple[list[RawColumn], bytes]:
        """Run the parser on the bytes from `start` to `end`. Return the columns, and the parser's input."""
        dialect = self._text.dialect
        # A sentinel row fixes the width, and stops the parser respelling categories that look like numbers.
        sentinel_cells = []
        dtypes: dict[Any, Any] = {}
        for column_index in range(column_count):
            if column_index in numeric_columns:
                sentinel_cells.append("0")
            else:
                sentinel_cells.append(_TEXT_SENTINEL)
                dtypes[column_index] = "category" if self._is_repetitive(column_index) else object
        sentinel_row = dialect.delimiter.join(sentinel_cells)
        data = b"".join([sentinel_row.encode(), b"\n", memoryview(self._text.data)[start:end]])
        missing_markers: dict[Any, list[str]] = {column_index: list(self._markers) for column_index in nullable_columns}
        decimal_mark = self.detected_decimal_mark if numeric_columns and self.detected_decimal_mark else "."
        frame = pd.read_csv(
            io.BytesIO(data),
            sep=dialect.delimiter,
            quotechar=dialect.quote,
            escapechar=dialect.escape,
            skipinitialspace=dialect.skip_initial_space,
            header=None,
            dtype=dtypes,
            decimal=decimal_mark,
            keep_default_na=False,
            na_values=missing_markers,
            na_filter=bool(missing_markers),
            skip_blank_lines=False,
            low_memory=False,
        )
        columns = [
            _drop_sentinel_row(series, is_numeric=column_index in numeric_columns)
            for column_index, series in frame.items()
        ]
        return columns, data

    def _is_repetitive(self, column_index: int) -> bool:
        """Return whether to parse a column as categorical. The parser sorts categories, so there must be few."""
        return (
            column_index in self._head_values
            and len(self._head_values[column_index]) < _MAX_CATEGORICAL_DISTINCT_FRACTION * self._head_row_count
        )


def _is_all_numbers(column: RawColumn) -> bool:
    """Return whether `column` is numeric and has no missing value."""
    return not isinstance(column, Cells) and column.dtype.kind in "if" and not isnan(column.sum())


def _drop_sentinel_row(series: pd.Series, *, is_numeric: bool) -> RawColumn:
    """Return `series` without its first row, as an array if `is_numeric` and otherwise as `Cells`."""
    if is_numeric:
        dtype = None if series.dtype.kind in "if" else object
        return series.to_numpy(dtype)[1:]
    if isinstance(series.array, pd.Categorical):
        codes = series.array.codes
        values = series.array.categories.tolist()
        sentinel_code = codes[0]
        if not (codes[1:] == sentinel_code).any():
            del values[sentinel_code]
            codes = codes - (codes > sentinel_code)  # the codes above the deleted one decrease by 1
        return Cells(codes[1:], values)
    value_codes, distinct_values = pd.factorize(series.to_numpy()[1:])
    return Cells(value_codes.astype(np.int32), distinct_values.tolist())


def _concatenate_column(chunks: list[list[Any]], column_index: int) -> RawColumn:
    """Remove a column from each of `chunks` and return it whole, so that the table is never in memory twice."""
    parts = [chunk[column_index] for chunk in chunks]
    for chunk in chunks:
        chunk[column_index] = None
    if len(parts) == 1:
        column: RawColumn = parts[0]
        return column
    return Cells.concatenate(parts) if isinstance(parts[0], Cells) else np.concatenate(parts)
