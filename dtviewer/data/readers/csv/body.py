"""Parsing a table's rows into columns, with the checks that pandas' parser omits."""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dtviewer.data.cells import Cells, Mask, RawColumn, select_column_rows
from dtviewer.data.limits import MAX_CELLS, check_table_memory, check_table_size
from dtviewer.data.options import ReadOptions
from dtviewer.data.readers.csv.parsing import ChunkParser
from dtviewer.data.readers.csv.records import DelimitedText, Record
from dtviewer.data.readers.csv.table_bounds import TableLayout
from dtviewer.data.readers.formula_escape import unescape_cells
from dtviewer.errors import Error
from dtviewer.formatting import format_count
from dtviewer.progress import Progress, map_parallel

CHUNK_BYTES = 1 << 23
_COLUMNS_PER_CHUNK_MULTIPLE = 1000
_MAX_CHUNK_MULTIPLE = 8
_COUNTING_BLOCK_BYTES = 1 << 18
_BYTES_PER_CELL = 8
_PROGRESS_INTERVAL_ROWS = 200
_LINE_END = re.compile(rb"\r\n?|\n")


@dataclass(frozen=True, eq=False)
class TableBody:
    """The parsed columns, and the counts of the rows that were skipped."""

    columns: list[RawColumn]
    empty_row_count: int
    repeated_header_count: int
    decimal_mark: str | None
    is_line_per_row: bool  # each line is one row, with exactly one cell per column
    short_lines: list[int]  # the line numbers of the last rows, if they end early


@dataclass(frozen=True)
class _RowScan:
    """The result of checking every record."""

    column_count: int  # the maximum over all rows
    chunk_offsets: list[int]  # in bytes, at record boundaries
    blank_rows: list[int]
    short_lines: list[int]


class _LengthChecker:
    """Checks the lengths of successive non-blank records. Only the last rows of a table may end early."""

    def __init__(self, layout: TableLayout) -> None:
        self._layout = layout
        self._has_full_row = False
        self._first_short_record: Record | None = None
        self.short_lines: list[int] = []

    def check_record(self, record: Record) -> None:
        """Raise `Error` if `record` is too long, or shows that it or an earlier record is too short."""
        layout = self._layout
        cell_count = len(record.cells)
        if cell_count > layout.max_cells and any(record.stripped_cells[layout.max_cells :]):
            raise _create_length_error(record, layout)
        if cell_count >= layout.min_cells:
            if self._first_short_record:
                raise _create_length_error(self._first_short_record, layout)
            self._has_full_row = True
            return
        if not self._has_full_row or 2 * cell_count < layout.min_cells:
            raise _create_length_error(record, layout)
        self._first_short_record = self._first_short_record or record
        self.short_lines.append(record.line_number)


def read_body(
    text: DelimitedText, layout: TableLayout, options: ReadOptions, text_columns: Collection[int], progress: Progress
) -> TableBody:
    """Return the columns, without empty rows or repeated headers. Those at the indices `text_columns` stay text."""
    head_checker = _LengthChecker(layout)
    for record in layout.head_records:
        head_checker.check_record(record)
    column_count = max(layout.max_cells, *(len(record.cells) for record in layout.head_records))
    delimiter_count, line_feed_count, carriage_return_count = _count_separators(text, layout)
    line_count = max(line_feed_count, carriage_return_count)
    parser = ChunkParser(text, layout, options, text_columns, progress)
    columns = None
    if line_count * column_count <= MAX_CELLS:
        check_table_memory(line_count, column_count, _BYTES_PER_CELL)
        with suppress(pd.errors.ParserError):  # the row scan reports the line, or finds valid chunk offsets
            columns = parser.parse_columns(column_count, _compute_chunk_offsets(text, layout))
    elif text.dialect.quote.encode() not in text.data:
        check_table_size(line_count, column_count)
    blank_rows = []
    short_lines = []
    is_regular = columns is not None and _is_regular(columns, text, delimiter_count)
    if columns is None or not is_regular:
        row_scan = _scan_rows(text, layout, progress)
        blank_rows = row_scan.blank_rows
        short_lines = row_scan.short_lines
        try:
            columns = columns or parser.parse_columns(row_scan.column_count, row_scan.chunk_offsets)
        except pd.errors.ParserError as error:
            raise Error(f"The rows cannot be read: {str(error).strip()}") from error
    check_table_size(_get_row_count(columns[0]), column_count)
    if not text.is_from_sheet:
        for column_index, column in enumerate(columns):
            if isinstance(column, Cells):
                columns[column_index] = unescape_cells(column)
    is_repeated_header = _find_repeated_headers(columns, layout)
    if blank_rows or is_repeated_header.any():
        keep_mask = ~is_repeated_header
        keep_mask[blank_rows] = False
        for column_index, column in enumerate(columns):
            progress.check_cancelled()
            columns[column_index] = select_column_rows(column, keep_mask)
    is_line_per_row = is_regular and column_count == layout.max_cells and not is_repeated_header.any()
    return TableBody(
        columns=columns[: layout.max_cells],
        empty_row_count=len(blank_rows),
        repeated_header_count=int(is_repeated_header.sum()),
        decimal_mark=parser.detected_decimal_mark,
        is_line_per_row=is_line_per_row,
        short_lines=short_lines,
    )


def _compute_chunk_offsets(text: DelimitedText, layout: TableLayout) -> list[int]:
    """Return the byte offsets that divide the rows into chunks at line ends, including the start and the end."""
    # The parser has an overhead per column and chunk, so a wide table gets larger chunks.
    chunk_bytes = CHUNK_BYTES * min(_MAX_CHUNK_MULTIPLE, 1 + layout.max_cells // _COLUMNS_PER_CHUNK_MULTIPLE)
    offsets = [layout.start_offset]
    while offsets[-1] < layout.end_offset:
        line_end = _LINE_END.search(text.data, offsets[-1] + chunk_bytes, layout.end_offset)
        offset = line_end.end() if line_end else layout.end_offset
        offsets.append(offset)
    return offsets


def _find_repeated_headers(columns: list[RawColumn], layout: TableLayout) -> Mask:
    """Return the mask of rows that repeat the header, as in concatenated files. If all rows do, none is marked."""
    header = layout.header or []

    def is_header_cell(column_index: int, value: str) -> bool:
        return column_index < len(header) and value.strip() == header[column_index]

    header_columns = columns[: max(len(header), 1)]
    is_repeated = _find_matching_rows(header_columns, lambda _: False, is_header_cell)
    if len(header) < 2 or is_repeated.all():
        return np.zeros_like(is_repeated)
    return is_repeated


def _get_row_count(column: RawColumn) -> int:
    if isinstance(column, Cells):
        return len(column.codes)
    return len(column)


def _count_separators(text: DelimitedText, layout: TableLayout) -> list[int]:
    """Return the counts of delimiters, line feeds and carriage returns. Several times faster than `bytes.count`."""
    view = np.frombuffer(text.data, np.uint8)[layout.start_offset : layout.end_offset]
    blocks = np.array_split(view, len(view) // _COUNTING_BLOCK_BYTES + 1)
    separators = (text.dialect.delimiter + "\n\r").encode()

    def count_byte(byte: int) -> int:
        block_counts = [np.count_nonzero(block == byte) for block in blocks]
        return int(sum(block_counts))

    thread_count = None if len(view) > CHUNK_BYTES else 1
    return map_parallel(count_byte, separators, Progress(), thread_count=thread_count)


def _is_regular(columns: list[RawColumn], text: DelimitedText, delimiter_count: int) -> bool:
    """Return whether each row is certainly one full line. The parser silently pads rows and follows stray quotes."""
    delimiter = text.dialect.delimiter
    expected_count = _get_row_count(columns[0]) * (len(columns) - 1)
    for column in columns:
        if isinstance(column, Cells):
            joined = "".join(column.values)
            if "\n" in joined or "\r" in joined:
                return False
            if delimiter in joined:
                delimiters_per_value = np.array([value.count(delimiter) for value in column.values])
                expected_count += int(column.value_counts @ delimiters_per_value)
    if delimiter_count != expected_count:
        return False
    is_blank_row = _find_matching_rows(columns, np.isnan, lambda _, value: not value.strip())
    return not is_blank_row.any()


def _find_matching_rows(
    columns: list[RawColumn], number_predicate: Callable[[Any], Any], text_predicate: Callable[[int, str], bool]
) -> Mask:
    """Return the mask of rows in which every cell matches. `text_predicate` takes the column index and a value."""
    mask = np.ones(_get_row_count(columns[0]), bool)
    # Numeric columns are faster to test, so they go first.
    for column_index, column in sorted(enumerate(columns), key=lambda pair: isinstance(pair[1], Cells)):
        if not mask.any():
            break
        if isinstance(column, Cells):
            value_matches = np.array([text_predicate(column_index, value) for value in column.values], bool)
            mask &= value_matches[column.codes]
        else:
            mask &= number_predicate(column)
    return mask


def _scan_rows(text: DelimitedText, layout: TableLayout, progress: Progress) -> _RowScan:
    """Check every record in Python, which is slow. Raise `Error` at the first of the wrong length."""
    column_count = layout.max_cells
    chunk_offsets = [layout.start_offset]
    blank_rows = []
    length_checker = _LengthChecker(layout)
    allowed_cell_counts = range(layout.min_cells, layout.max_cells + 1)
    for row_index, record in enumerate(text.iter_records(layout.start_offset, layout.first_record.line_number)):
        if record.start_offset >= layout.end_offset:
            break
        if row_index % _PROGRESS_INTERVAL_ROWS == 0:
            progress.report("Checking the rows", record.start_offset / layout.end_offset)
        if record.start_offset >= chunk_offsets[-1] + CHUNK_BYTES:
            chunk_offsets.append(record.start_offset)
        if not any(map(str.strip, record.cells)):
            if not (layout.keeps_empty_rows and len(record.cells) in allowed_cell_counts):
                blank_rows.append(row_index)
        else:
            length_checker.check_record(record)
        column_count = max(column_count, len(record.cells))
        check_table_size(row_index + 1, column_count)
    return _RowScan(column_count, [*chunk_offsets, layout.end_offset], blank_rows, length_checker.short_lines)


def _create_length_error(record: Record, layout: TableLayout) -> Error:
    """Return the error that `record` has too few or too many cells for `layout`."""
    reference = "the header" if layout.header else "the first row"
    cell_count = format_count(len(record.cells), "cell")
    message = f"Line {record.line_number:,} has {cell_count}, but {reference} has {layout.max_cells:,}."
    if layout.header and all(len(row.cells) == layout.max_cells + 1 for row in layout.head_records):
        message += " The header is one name short."
    return Error(message)
