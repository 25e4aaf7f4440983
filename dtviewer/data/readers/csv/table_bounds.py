"""Locating the table in a text: its header, its rows, and the records above and below them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import islice

from dtviewer.data.limits import check_table_size
from dtviewer.data.options import ReadOptions
from dtviewer.data.readers.csv.footer import find_table_end
from dtviewer.data.readers.csv.header import find_table_start, make_unique_column_names
from dtviewer.data.readers.csv.last_lines import describe_cut_cell, describe_stray_line, is_stray_line
from dtviewer.data.readers.csv.orange import read_orange_header
from dtviewer.data.readers.csv.preamble import Preamble, read_preamble
from dtviewer.data.readers.csv.records import DelimitedText, Record
from dtviewer.data.readers.formula_escape import unescape_formula
from dtviewer.data.source_table import ImportNote, ImportNoteAction
from dtviewer.errors import Error, NoRowsError
from dtviewer.formatting import format_count, quote_text
from dtviewer.progress import Progress

_MAX_HEAD_RECORDS = 300
_MIN_HEAD_RECORDS = 10
_MAX_HEAD_CELLS = 50_000


@dataclass(frozen=True, eq=False)
class TableLayout:
    """The header of a table, or None if it has none, and the byte range of its rows."""

    header: list[str] | None
    head_records: list[Record]  # the first rows
    first_record: Record  # where the rows begin
    end_offset: int
    notes: list[ImportNote]
    preamble: Preamble
    keeps_empty_rows: bool  # among rows to predict, one whose cells are all empty is still a row

    @property
    def start_offset(self) -> int:
        """The byte offset of the first row."""
        return self.first_record.start_offset

    @property
    def max_cells(self) -> int:
        """The number of columns. Any further cells must be empty."""
        return len(self.header or self.head_records[0].cells)

    @property
    def min_cells(self) -> int:
        """The minimum length of a row, which may end at the last named column."""
        names = self.header or self.head_records[0].stripped_cells
        return max((position for position, name in enumerate(names, 1) if name), default=1)


def detect_layout(
    text: DelimitedText, options: ReadOptions, known_names: Collection[str], progress: Progress
) -> TableLayout:
    """Return the layout of the table in `text`. `known_names` are a model's columns, if these are rows to predict."""
    records = _read_head_records(text, options.header_row, progress)
    notes = []
    if options.header_row is None:
        start_index, has_header = _find_header(text, records, known_names)
        if start_index:
            message = _describe_skipped(text, records[:start_index], "above")
            notes.append(ImportNote(message, ImportNoteAction("Choose the header")))
    else:
        start_index = 0
        has_header = options.header_row > 0
    top_record = records[start_index]
    explicit_options = replace(options, header_row=top_record.line_number)
    if options.header_row is None and not has_header:
        action = ImportNoteAction("Use it as the header", explicit_options)
        notes.append(ImportNote("The first row looks like data, so the columns are numbered.", action))

    rows = records[start_index + 1 :] if has_header else records[start_index:]
    header_cells = top_record.stripped_cells if has_header else []
    preamble = Preamble(header_cells)
    if has_header and options.header_row is None:
        preamble = read_preamble(top_record, rows, is_tab_file=text.is_tab_file)
    header = preamble.names or None
    last_header_record = top_record
    if preamble.row_count:
        last_header_record = rows[preamble.row_count - 1]
        action = ImportNoteAction("Keep as data", explicit_options)
        notes.append(ImportNote(_describe_preamble(text, preamble, rows), action))
        rows = rows[preamble.row_count :]
    if not rows:
        raise NoRowsError(make_unique_column_names(header or [], ()))

    column_count = len(top_record.non_empty_cells)
    end_offset, last_rows, footer = find_table_end(
        text, rows[0].start_offset, rows, column_count, keep_footer=options.footer == "keep"
    )
    if footer:
        action = ImportNoteAction("Keep them", replace(options, footer="keep"))
        notes.append(ImportNote(_describe_skipped(text, footer, "below"), action))
    rows = [row for row in rows if row.start_offset < end_offset]
    if header and _has_row_names(text, top_record, rows):
        header = ["", *header]
    keeps_empty_rows = bool(header and known_names)
    if keeps_empty_rows:
        remaining_records = text.iter_records(last_header_record.start_offset, last_header_record.line_number)
        first_record = next(islice(remaining_records, 1 + preamble.trailing_blank_count, None))
        if not footer:
            end_offset = len(text.data)
    else:
        first_record = rows[0]
    layout = TableLayout(
        header=header,
        head_records=rows,
        first_record=first_record,
        end_offset=end_offset,
        notes=notes,
        preamble=preamble,
        keeps_empty_rows=keeps_empty_rows,
    )
    return _check_last_line(text, layout, last_rows[-1], last_rows[:-1]) if last_rows else layout


def _check_last_line(
    text: DelimitedText, layout: TableLayout, last_record: Record, rows_above: list[Record]
) -> TableLayout:
    """Return `layout` without `last_record` if that is a stray line, and with a note if it is stray or cut off."""
    head_records = [row for row in layout.head_records if row.start_offset < last_record.start_offset]
    other_rows = [*head_records, *rows_above]
    if not is_stray_line(last_record, other_rows, layout.min_cells, layout.max_cells):
        return replace(layout, notes=[*layout.notes, *describe_cut_cell(text, last_record, head_records)])
    notes = [*layout.notes, describe_stray_line(text, last_record, layout.max_cells)]
    return replace(layout, head_records=head_records, end_offset=last_record.start_offset, notes=notes)


def _describe_skipped(text: DelimitedText, records: list[Record], side: str) -> str:
    """Return the message that `records` were skipped. `side` is above or below."""
    record_count = format_count(len(records), text.record_noun)
    return f"Skipped {record_count} {side} the table, starting {quote_text(records[0].non_empty_cells[0])}."


def _describe_preamble(text: DelimitedText, preamble: Preamble, rows: list[Record]) -> str:
    """Return the message that `preamble`, the first one or two of `rows`, was skipped."""
    first_line_number = rows[0].line_number
    if preamble.row_count == 1:
        location = f"{text.record_noun} {first_line_number}"
    else:
        last_line_number = rows[preamble.row_count - 1].line_number
        location = f"{text.record_noun}s {first_line_number} and {last_line_number}"
    return f"Skipped {location}, which {preamble.description}."


def _find_header(text: DelimitedText, records: list[Record], known_names: Collection[str]) -> tuple[int, bool]:
    """Return the index of the table's first record, and whether that record is a header."""
    # Above Orange's rows of types and flags, even numbers are names.
    if text.is_tab_file and len(records[0].non_empty_cells) > 1:
        orange = read_orange_header(records[0], records[1:], is_tab_file=True)
        if orange and orange.row_count:
            return 0, True
    return find_table_start(records, known_names)


def _read_head_records(text: DelimitedText, header_row: int | None, progress: Progress) -> list[Record]:
    """Return the first non-blank records, from line `header_row` if that is given."""
    if header_row is not None and header_row < 0:
        raise Error(f"The header cannot be on {text.record_noun} {header_row}.")
    records: list[Record] = []
    cell_count = 0
    for record in text.iter_records():
        progress.check_cancelled()
        if record.non_empty_cells and record.line_number >= (header_row or 0):
            check_table_size(1, len(record.cells))
            unescaped_record = record if text.is_from_sheet else _unescape_record(record)
            records.append(unescaped_record)
            cell_count += len(record.cells)
            record_limit = _MIN_HEAD_RECORDS if cell_count > _MAX_HEAD_CELLS else _MAX_HEAD_RECORDS
            if len(records) >= record_limit:
                break
    if header_row and (not records or records[0].line_number != header_row):
        raise Error(f"There are no column names on {text.record_noun} {header_row:,}.")
    if not records:
        raise Error("The table is empty.")
    return records


def _unescape_record(record: Record) -> Record:
    """Return `record` without the formula escapes in its cells."""
    return replace(record, cells=list(map(unescape_formula, record.cells)))


def _has_row_names(text: DelimitedText, header: Record, rows: list[Record]) -> bool:
    """Return whether each of `rows` starts with a quoted name that has no header, as R writes them."""
    first_cells = {row.cells[0] for row in rows}
    if len(rows) < 2 or len(first_cells) < len(rows):
        return False
    have_extra_cell = all(len(row.cells) == len(header.cells) + 1 for row in rows)
    start_with_quote = all(text.data.startswith(b'"', row.start_offset) for row in rows)
    return have_extra_cell and start_with_quote and any(row.stripped_cells[-1] for row in rows)
