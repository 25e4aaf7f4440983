"""Saving a document's table as CSV, with every untouched cell spelled as its file had it."""

from pathlib import Path

import numpy as np
import pandas as pd

from dtviewer.data.cells import Cells, format_cell
from dtviewer.data.encoding.column import Ints
from dtviewer.data.preprocessing.steps import ColumnId
from dtviewer.data.source_table import SourceTable
from dtviewer.document.document import Document
from dtviewer.progress import Progress
from dtviewer.storage.atomic_write import check_not_source_file
from dtviewer.storage.csv_writing import write_csv


def save_document_table(document: Document, path: Path, progress: Progress, *, rows: Ints | None = None) -> None:
    """Write `rows` of the table of `document` to `path`, or else all rows. Rows with no values are left out."""
    check_not_source_file(path, document.table.path)
    frame = document.prepare_frame()
    columns = []
    has_value = np.zeros(len(frame), bool)
    for column_id, name in document.table_state.columns.items():
        progress.check_cancelled()
        cells = _format_column(document, column_id, frame[name])
        has_value |= ~cells.match_values(frozenset({""}))[cells.codes]
        columns.append(cells)
    written_rows = np.flatnonzero(has_value) if rows is None else rows[has_value[rows]]
    columns = [Cells(cells.codes[written_rows], cells.values) for cells in columns]
    write_csv(document.columns, columns, path, progress, delimiter=choose_delimiter(document.table))


def _format_column(document: Document, column_id: ColumnId, prepared: pd.Series) -> Cells:
    """Return the file's own text for the untouched cells of a column, and the `prepared` values for the others."""
    table = document.table
    decimal_mark = table.get_column_format(column_id).decimal or "."
    if column_id not in table.frame:
        return format_values(prepared, decimal_mark)
    source = table.verbatim_columns.get(column_id, table.frame[column_id])
    source_cells = format_values(source.reindex(prepared.index), decimal_mark)
    edited_rows = list(document.edits.get_column_texts(column_id))
    if not edited_rows:
        return source_cells
    edited_cells = format_values(prepared.iloc[edited_rows], decimal_mark)
    codes = source_cells.codes.astype(np.intp)
    codes[edited_rows] = edited_cells.codes + len(source_cells.values)
    return Cells(codes, [*source_cells.values, *edited_cells.values])


def format_values(series: pd.Series, decimal_mark: str) -> Cells:
    """Return the values of `series` as text, with `decimal_mark` in numbers."""
    codes, values = pd.factorize(series, use_na_sentinel=False)
    return Cells(codes, [format_cell(value, decimal_mark) for value in values])


def has_decimal_comma(table: SourceTable) -> bool:
    """Return whether any column of `table` was read with a decimal comma."""
    return any(options.decimal == "," for options in (table.options, *table.column_formats.values()))


def choose_delimiter(table: SourceTable) -> str:
    """Return a semicolon if `table` had them or has decimal commas, which commas between cells would obscure."""
    return ";" if has_decimal_comma(table) or table.delimiter == ";" else ","
