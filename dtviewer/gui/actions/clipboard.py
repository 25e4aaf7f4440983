"""Formats tables for the clipboard: as tab-separated text for a spreadsheet, and as HTML for a document or a slide."""

import csv
import io
from collections.abc import Iterable, Iterator
from html import escape
from typing import NamedTuple

import pandas as pd
from PySide6.QtCore import QLocale

from dtviewer.data.cells import format_cell
from dtviewer.data.readers.formula_escape import escape_formula
from dtviewer.progress import Progress

_ZERO_TOLERANCE = 1e-12  # a smaller magnitude is rounding error, and is shown as zero


class ClipboardTable(NamedTuple):
    """One table in both clipboard formats."""

    text: str
    html: str


def format_rows_for_clipboard(frame: pd.DataFrame, progress: Progress) -> str:
    """Return `frame` as tab-separated text, with a header."""
    return _format_tsv(_iterate_rows(frame, progress))


def format_table_for_clipboard(frame: pd.DataFrame, decimals: int, progress: Progress) -> ClipboardTable:
    """Return `frame` as text and HTML, with its floats rounded to `decimals`.

    They have the locale's decimal mark, because a spreadsheet would otherwise read them as text.
    """
    decimal_mark = QLocale().decimalPoint()

    def format_float(number: float) -> str:
        rounds_to_zero = _ZERO_TOLERANCE < abs(number) < 10.0**-decimals / 2
        text = f"{number:.1e}" if rounds_to_zero else f"{number:z.{decimals}f}"
        return text.replace(".", decimal_mark)

    float_columns = {
        str(name): series.map(format_float, na_action="ignore")
        for name, series in frame.items()
        if series.dtype.kind == "f"
    }
    rows = list(_iterate_rows(frame.assign(**float_columns), progress))
    cell_attributes = [' align="right"' if dtype.kind in "if" else "" for dtype in frame.dtypes]
    return ClipboardTable(_format_tsv(rows), _format_html(rows, cell_attributes))


def _iterate_rows(frame: pd.DataFrame, progress: Progress) -> Iterator[list[str]]:
    """Yield the header and then each row, escaping any text that a spreadsheet would run as a formula."""
    yield list(map(escape_formula, frame.columns))
    for cells in frame.itertuples(index=False):
        progress.check_cancelled()
        yield [escape_formula(format_cell(cell)) for cell in cells]


def _format_tsv(rows: Iterable[list[str]]) -> str:
    stream = io.StringIO()
    csv.writer(stream, "excel-tab").writerows(rows)
    return stream.getvalue()


def _format_html(rows: list[list[str]], cell_attributes: list[str]) -> str:
    """Return an HTML table whose header is `rows[0]`. `cell_attributes` has the HTML attributes of each column."""
    html_rows = []
    for row_index, row in enumerate(rows):
        tag = "th" if row_index == 0 else "td"
        cells = "".join(
            f"<{tag}{attributes}>{escape(text)}</{tag}>" for text, attributes in zip(row, cell_attributes, strict=True)
        )
        html_rows.append(f"<tr>{cells}</tr>")
    return f'<meta charset="utf-8"><table>{"".join(html_rows)}</table>'
