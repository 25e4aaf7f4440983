"""Excel and OpenDocument workbooks. A sheet is converted to delimited text, then read like any other table."""

import csv
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

from dtviewer.data.cells import format_cell
from dtviewer.data.limits import check_byte_count, check_table_size
from dtviewer.data.options import ReadOptions
from dtviewer.data.readers.archive import WorkbookScan, scan_workbook
from dtviewer.data.readers.csv.records import DelimitedText, Dialect
from dtviewer.data.readers.merged_cells import MergedRange, expand_merged_cells
from dtviewer.data.readers.outlier_cells import (
    MIN_OUTLIER_COLUMN_DISTANCE,
    MIN_OUTLIER_ROW_DISTANCE,
    CellAddress,
    CellCounts,
    format_cell_addresses,
)
from dtviewer.data.source_table import ImportNote, ImportNoteAction
from dtviewer.errors import Error
from dtviewer.formatting import format_count, format_names, quote_text
from dtviewer.progress import Progress, map_parallel

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

_ZIP_SIGNATURE = b"PK\x03\x04"
_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
WORKBOOK_SIGNATURES = (_ZIP_SIGNATURE, _XLS_SIGNATURE)
_XML_ERRORS = (ExpatError, ParseError, KeyError, ValueError)
_ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, *_XML_ERRORS)
_DAMAGED_MESSAGE = "The file cannot be read as a workbook. It may be damaged, or of another kind."
_MIME_TYPE_SEARCH_BYTES = 200
_CHECK_INTERVAL_ROWS = 1000


@dataclass(frozen=True, eq=False)
class SheetContent:
    """One sheet as delimited text."""

    text: DelimitedText
    sheet_names: tuple[str, ...]  # of all the workbook's sheets
    notes: list[ImportNote]


def read_sheet(data: bytes, options: ReadOptions, progress: Progress, max_rows: int | None = None) -> SheetContent:
    """Return the first `max_rows` rows, or all if None, of `options.sheet` or of the first sheet with a table."""
    from python_calamine import CalamineError, MergedCellsNotSupported, PasswordError

    is_zip = data.startswith(_ZIP_SIGNATURE)
    # The binary formats cannot be cropped before they are opened.
    is_binary = not is_zip or b"xl/workbook.bin" in data
    scan = WorkbookScan({}, {}, {})
    try:
        if is_zip:
            data, scan = scan_workbook(data, progress)
        progress.report("Opening the workbook")
        with _convert_panic(lambda: _DAMAGED_MESSAGE):
            [(sheet, sheet_names, visible_count)] = map_parallel(
                lambda workbook_data: _load_sheet(workbook_data, options.sheet, progress), [data], progress
            )
    except PasswordError:
        raise Error("The workbook is protected by a password. Save a copy without one.") from None
    except (CalamineError, *_ARCHIVE_ERRORS) as error:
        raise Error(_DAMAGED_MESSAGE) from error

    last_cell = CellAddress(sheet.total_height + 1, sheet.total_width + 1)
    outliers = scan.outlier_cells.get(sheet.name, [])
    if is_binary and (sheet.height > MIN_OUTLIER_ROW_DISTANCE or sheet.width > MIN_OUTLIER_COLUMN_DISTANCE):
        last_cell, outliers = _find_outlier_cells(sheet, progress)
    if max_rows:
        last_cell = last_cell._replace(row=min(last_cell.row, max_rows))
    merged_ranges = scan.merged_ranges.get(sheet.name, [])
    with suppress(MergedCellsNotSupported):
        merged_ranges = [
            MergedRange(top=top, left=left, bottom=bottom, right=right)
            for (top, left), (bottom, right) in sheet.merged_cell_ranges
        ]

    notes = _build_cell_notes(outliers, scan.unevaluated_formulas.get(sheet.name, []))
    if options.sheet is None and visible_count > 1:
        message = f"This is the sheet {quote_text(sheet.name)}, one of {visible_count} in the workbook."
        notes.append(ImportNote(message, ImportNoteAction("Choose a sheet")))
    if any(merged_range.bottom > merged_range.top for merged_range in merged_ranges):
        notes.append(ImportNote("Cells that are merged down a column give their value to each of their rows."))
    return SheetContent(_convert_to_text(sheet, last_cell, merged_ranges, options, progress), sheet_names, notes)


def _build_cell_notes(outliers: list[CellAddress], unevaluated_formulas: list[CellAddress]) -> list[ImportNote]:
    """Return the notes on the cells that were skipped or read as empty."""
    notes = []
    if outliers:
        cell_count = format_count(len(outliers), "cell")
        notes.append(ImportNote(f"Skipped {cell_count} far from the table: {format_cell_addresses(outliers)}."))
    if unevaluated_formulas:
        message = (
            f"The formulas in {format_cell_addresses(unevaluated_formulas)} have no stored values, and are read as "
            "empty. Open the workbook in a spreadsheet program and save it again."
        )
        notes.append(ImportNote(message, is_problem=True))
    return notes


@contextmanager
def _convert_panic(get_message: Callable[[], str]) -> Iterator[None]:
    """Convert a Rust panic in the library to `Error`. Its class cannot be imported, and is not an `Exception`."""
    try:
        yield
    except BaseException as error:
        if type(error).__name__ != "PanicException":
            raise
        raise Error(get_message()) from error


def _iter_rows(sheet: "CalamineSheet", progress: Progress) -> Iterator[tuple[int, Sequence[object]]]:
    """Yield each row's 1-based number and its cells, which start at the first non-empty column."""
    row_number = 0

    def format_panic_message() -> str:
        return f"Row {row_number + 1:,} has a cell that is formatted as a date or a time, but cannot be one."

    with _convert_panic(format_panic_message):
        rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
        for row_number, row in enumerate(rows, 1):
            progress.check_cancelled()
            if row_number % _CHECK_INTERVAL_ROWS == 0:
                progress.report("Reading the sheet", row_number / (sheet.total_height + 1))
            yield row_number, row


def _count_leading_empty_columns(sheet: "CalamineSheet") -> int:
    """Return the number of columns left of the first non-empty one. `total_width` is the last column's index."""
    return sheet.total_width + 1 - sheet.width


def _find_outlier_cells(sheet: "CalamineSheet", progress: Progress) -> tuple[CellAddress, list[CellAddress]]:
    """Return the last cell of the table in `sheet`, and the non-empty cells beyond it."""
    first_column = _count_leading_empty_columns(sheet) + 1

    def iter_non_empty_columns() -> Iterator[tuple[int, list[int]]]:
        for row_number, row in _iter_rows(sheet, progress):
            if row.count("") < len(row):
                yield row_number, [column for column, cell in enumerate(row, first_column) if cell != ""]

    cell_counts = CellCounts()
    for row_number, columns in iter_non_empty_columns():
        cell_counts.by_row[row_number] = len(columns)
        cell_counts.by_column.update(columns)
    last_cell = cell_counts.last_table_cell
    if last_cell == cell_counts.last_cell:
        return last_cell, []
    addresses = (CellAddress(row, column) for row, columns in iter_non_empty_columns() for column in columns)
    return last_cell, [address for address in addresses if not address.is_within(last_cell)]


def _load_sheet(
    data: bytes, requested_name: str | None, progress: Progress
) -> tuple["CalamineSheet", tuple[str, ...], int]:
    """Return the sheet to read, the names of all sheets, and the number of visible ones."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
        worksheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = [sheet.name for sheet in worksheets]
        visible_names = [sheet.name for sheet in worksheets if sheet.visible == SheetVisibleEnum.Visible]
        if names and requested_name and requested_name not in names:
            raise Error(f"The workbook has no sheet {quote_text(requested_name)}. It has {format_names(names)}.")
        candidate_names = [requested_name] if requested_name else visible_names or names
        is_open_document = b"opendocument" in data[:_MIME_TYPE_SEARCH_BYTES]
        sheet = _find_table_sheet(workbook, candidate_names, progress, load_merged_cells=not is_open_document)
        return sheet, tuple(names), len(visible_names)


def _find_table_sheet(
    workbook: "CalamineWorkbook", names: list[str], progress: Progress, *, load_merged_cells: bool
) -> "CalamineSheet":
    """Return the first of `names` with several rows and columns, unlike a cover sheet, or else the first non-empty."""
    fallback = None
    for name in names:
        progress.check_cancelled()
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=load_merged_cells)
        if sheet.height > 1 and sheet.width > 1:
            return sheet
        if sheet.height and fallback is None:
            fallback = sheet
    if fallback is None:
        message = f"The sheet {quote_text(names[0])} is empty." if len(names) == 1 else "The workbook is empty."
        raise Error(message)
    return fallback


def _convert_to_text(
    sheet: "CalamineSheet",
    last_cell: CellAddress,
    merged_ranges: list[MergedRange],
    options: ReadOptions,
    progress: Progress,
) -> DelimitedText:
    """Return `sheet` up to `last_cell` as CSV, with `merged_ranges` expanded."""
    from python_calamine import CellError

    column_offset = _count_leading_empty_columns(sheet)
    column_count = last_cell.column - column_offset
    check_table_size(min(last_cell.row, sheet.height), column_count)
    decimal_mark = options.decimal or "."
    buffer = io.StringIO()
    float_columns: set[int] = set()

    def iter_text_rows() -> Iterator[list[str]]:
        for row_number, full_row in islice(_iter_rows(sheet, progress), last_cell.row):
            row = full_row[:column_count]
            yield [cell.value if isinstance(cell, CellError) else format_cell(cell, decimal_mark) for cell in row]
            float_columns.update(index for index, cell in enumerate(row) if isinstance(cell, float) and cell % 1)
            if row_number % _CHECK_INTERVAL_ROWS == 0:
                check_byte_count(buffer.tell(), "Unpacked, the sheet")

    rows = iter_text_rows()
    if merged_ranges:
        shifted_ranges = [
            merged_range._replace(left=merged_range.left - column_offset, right=merged_range.right - column_offset)
            for merged_range in merged_ranges
        ]
        rows = expand_merged_cells(rows, shifted_ranges, join_header=options.header_row is None)
    csv.writer(buffer).writerows(rows)
    data = buffer.getvalue().replace("\0", "").encode()
    return DelimitedText(data, Dialect(), is_from_sheet=True, native_float_columns=frozenset(float_columns))
