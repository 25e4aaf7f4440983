"""Saving a table of results as CSV or as an Excel workbook. Numbers stay numbers, and no text becomes a formula."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dtviewer.data.cells import format_cell
from dtviewer.data.source_table import SourceTable
from dtviewer.errors import Error
from dtviewer.progress import Progress
from dtviewer.storage.atomic_write import write_atomically
from dtviewer.storage.csv_writing import write_csv
from dtviewer.storage.table_export import choose_delimiter, format_values, has_decimal_comma

_SHEET_NAME = "Table"
_MAX_SHEET_ROW_COUNT = 1_048_575  # below the header
_MAX_SHEET_COLUMN_COUNT = 16_384
_MAX_COLUMN_WIDTH_PIXELS = 600


def flatten_index(frame: pd.DataFrame) -> pd.DataFrame:
    """Return `frame` with its index as the first column if the index has a name."""
    return frame.reset_index() if frame.index.name else frame


def save_result_frame(frame: pd.DataFrame, path: Path, source_table: SourceTable | None, progress: Progress) -> None:
    """Write `frame` to `path` atomically: as a workbook if it ends in .xlsx, and otherwise as CSV.

    CSV has the delimiter and the decimal mark that suit `source_table`, which the user's spreadsheet is known to read.
    """
    frame = flatten_index(frame)
    if path.suffix.lower() == ".xlsx":
        _write_workbook(frame, path)
        return
    decimal_mark = "," if source_table and has_decimal_comma(source_table) else "."
    delimiter = choose_delimiter(source_table) if source_table else ","
    columns = [format_values(series, decimal_mark) for _, series in frame.items()]
    write_csv(list(frame.columns), columns, path, progress, delimiter=delimiter)


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    """Write `frame` as the only sheet of a workbook. pandas imports XlsxWriter when it is first needed."""
    if len(frame) > _MAX_SHEET_ROW_COUNT or len(frame.columns) > _MAX_SHEET_COLUMN_COUNT:
        raise Error("The table is too large for an Excel sheet. Save it as CSV.")
    text_columns = {
        str(name): series.map(_convert_cell) for name, series in frame.items() if series.dtype.kind not in "iufb"
    }
    with write_atomically(path) as stream, pd.ExcelWriter(stream, engine="xlsxwriter") as writer:
        sheet = writer.book.add_worksheet(_SHEET_NAME)
        sheet.add_write_handler(str, _write_text)
        frame.assign(**text_columns).to_excel(writer, sheet_name=_SHEET_NAME, index=False, freeze_panes=(1, 0))
        sheet.autofit(_MAX_COLUMN_WIDTH_PIXELS)


def _convert_cell(value: object) -> object:
    """Return `value` if it is a number, and otherwise its text, as a class may be any object."""
    return value if isinstance(value, int | float | np.number | np.bool_) else format_cell(value)


def _write_text(sheet: Any, row: int, column: int, text: str, *_: object) -> Any:
    """Write `text` literally, where XlsxWriter's default would make a formula of "{=…}" whatever its options."""
    if not text:
        return sheet.write_blank(row, column, None)
    if text.startswith("<r>"):  # XlsxWriter takes such a string for markup, but it escapes fragments
        return sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    return sheet.write_string(row, column, text)
