"""Handling the end of a text whose last line is stray or cut off."""

import csv
from dataclasses import replace

from dtviewer.data.inference.numbers import is_number
from dtviewer.data.readers.csv.records import DelimitedText, Record
from dtviewer.data.source_table import ImportNote
from dtviewer.formatting import format_count, quote_text

_LINE_ENDS = (b"\n", b"\r")
_TRUNCATION_ADVICE = "The file may be truncated."
_MIN_LINES_BEFORE = 2  # a header and a row
_MIN_ROWS_PER_VALUE = 4  # for a column to be one of categories


def drop_unclosed_last_line(text: DelimitedText) -> tuple[DelimitedText, list[ImportNote]]:
    """Return `text` without its last line if the text ends inside a quote that opens there, and a note if so."""
    data = text.data
    if data.endswith(_LINE_ENDS):
        return text, []
    line_start = max(map(data.rfind, _LINE_ENDS)) + 1
    quote = text.dialect.quote.encode()
    # After an odd number of quotes, the line would close a cell that spans several.
    if quote not in data[line_start:] or _is_complete_line(text, data[line_start:].decode()):
        return text, []
    if data.count(quote, 0, line_start) % 2 or max(map(data.count, _LINE_ENDS)) < _MIN_LINES_BEFORE:
        return text, []
    line = quote_text(data[line_start:].decode())
    note = ImportNote(
        f"Skipped the last line, {line}, which ends inside a quote. {_TRUNCATION_ADVICE}", is_warning=True
    )
    return replace(text, data=data[:line_start]), [note]


def _is_complete_line(text: DelimitedText, line: str) -> bool:
    """Return whether `line` ends outside any quote."""
    try:
        records = list(text.dialect.parse_lines([line, ""]))
    except csv.Error:
        return True  # reading the rows reports it
    return len(records) > 1


def is_stray_line(record: Record, rows_above: list[Record], min_cells: int, max_cells: int) -> bool:
    """Return whether the last `record` is no row of the table, whose rows have `min_cells` to `max_cells` cells.

    A row that lacks only its last cell is still a row, and so is one that is as short as the row above it.
    """
    if not rows_above or len(rows_above[-1].cells) == len(record.cells):
        return False
    if any(record.stripped_cells[max_cells:]):
        return True
    if len(record.cells) >= min_cells:
        return False
    if len(record.cells) < min_cells - 1:
        return True
    if len(record.cells) > 1:
        return False
    # In a table of two columns, any one word would otherwise pass for a row.
    first_cell = record.get_cell(0)
    first_cells = {row.get_cell(0) for row in rows_above}
    is_among_numbers = is_number(first_cell) and any(map(is_number, first_cells))
    return not is_among_numbers and first_cell not in first_cells


def describe_stray_line(text: DelimitedText, record: Record, max_cells: int) -> ImportNote:
    """Return the note that the last `record` was skipped, from a table of `max_cells` columns."""
    line = quote_text(text.dialect.delimiter.join(record.cells))
    cell_count = format_count(len(record.cells), "cell")
    message = f"Skipped the last line, {line}, which has {cell_count} where the others have {max_cells:,}."
    if not text.data.endswith(_LINE_ENDS):
        message += f" {_TRUNCATION_ADVICE}"
    return ImportNote(message, is_warning=True)


def describe_short_rows(row_count: int, first_line_number: int) -> ImportNote:
    """Return the note on the last `row_count` rows, which end early from `first_line_number` on."""
    if row_count == 1:
        message = f"The last row, on line {first_line_number:,}, ends early, so its last cell is read as missing."
        return ImportNote(f"{message} {_TRUNCATION_ADVICE}", is_warning=True)
    message = (
        f"The last {row_count:,} rows, from line {first_line_number:,}, end early, "
        "so their last cells are read as missing."
    )
    return ImportNote(message, is_warning=True)


def describe_cut_cell(text: DelimitedText, record: Record, rows_above: list[Record]) -> list[ImportNote]:
    """Return a note if `text` ends, without a line end, in the first letters of one of the last column's categories."""
    last_cell = record.stripped_cells[-1]
    if text.data.endswith(_LINE_ENDS) or not last_cell or is_number(last_cell):
        return []
    values = {row.get_cell(len(record.cells) - 1) for row in rows_above}
    if last_cell in values or _MIN_ROWS_PER_VALUE * len(values) > len(rows_above):
        return []
    completions = sorted(value for value in values if value.startswith(last_cell))
    if not completions:
        return []
    message = f"The last cell, {quote_text(last_cell)}, is only the start of {quote_text(completions[0])}."
    return [ImportNote(f"{message} {_TRUNCATION_ADVICE}", is_warning=True)]
