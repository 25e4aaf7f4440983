"""From delimited text to named columns."""

from collections.abc import Mapping
from dataclasses import replace

from dtviewer.data.cells import Cells, RawColumn, RawTable
from dtviewer.data.inference.categories import fold_text
from dtviewer.data.options import ReadOptions
from dtviewer.data.readers.csv.body import TableBody, read_body
from dtviewer.data.readers.csv.header import make_unique_column_names
from dtviewer.data.readers.csv.last_lines import describe_short_rows, drop_unclosed_last_line
from dtviewer.data.readers.csv.orange import ORANGE_MISSING_MARKERS, has_tilde_cell
from dtviewer.data.readers.csv.records import DelimitedText, Dialect
from dtviewer.data.readers.csv.subtotals import skip_total_rows
from dtviewer.data.readers.csv.table_bounds import detect_layout
from dtviewer.data.source_table import ColumnType, ImportNote, ImportNoteAction, RawLines, Role, Roles
from dtviewer.formatting import format_count, format_names, quote_text
from dtviewer.progress import Progress


def read_raw_table(
    text: DelimitedText,
    options: ReadOptions,
    column_types: Mapping[str, ColumnType] | None,
    progress: Progress,
    *,
    all_text: bool = False,
) -> RawTable:
    """Return the named columns of `text`. With `all_text`, the parser converts none to numbers.

    `column_types` is None for a new table, or else the types of the known table that these rows are for.
    """
    known_types = column_types or {}
    text, last_line_notes = drop_unclosed_last_line(text)
    layout = detect_layout(text, options, known_types, progress)
    preamble = layout.preamble
    headers = layout.header or [""] * layout.max_cells
    names = make_unique_column_names(headers, known_types)
    declared_types = {names[index]: declared for index, declared in preamble.column_types.items() if index < len(names)}
    expected_types = {**declared_types, **known_types}
    text_columns = {
        index
        for index, name in enumerate(names)
        if all_text or expected_types.get(name, ColumnType.NUMBER) != ColumnType.NUMBER
    }
    format_markers = None
    body_options = options
    if options.missing is None and (preamble.is_orange or has_tilde_cell(text)):
        format_markers = ",".join(ORANGE_MISSING_MARKERS)
        body_options = replace(options, missing=format_markers)
    body = read_body(text, layout, body_options, text_columns, progress)

    columns: dict[str, RawColumn] = {}
    empty_headers = []
    renamed_columns = []
    for name, header, column in zip(names, headers, body.columns, strict=True):
        # Rows to predict often have an empty target column, which is kept.
        if _is_empty(column) and not (header and column_types is not None):
            empty_headers.append(header)
            continue
        columns[name] = column
        if layout.header and fold_text(name) != fold_text(header):
            renamed_columns.append(name)

    columns, total_notes = skip_total_rows(columns, options, text.dialect.delimiter)

    raw_lines = None
    is_standard_csv = text.dialect == Dialect(text.dialect.delimiter) and not text.is_from_sheet
    has_every_cell = not empty_headers and not total_notes
    if column_types is not None and is_standard_csv and body.is_line_per_row and has_every_cell:
        texts = [value for column in columns.values() if isinstance(column, Cells) for value in column.values]
        raw_lines = RawLines(memoryview(text.data)[layout.start_offset : layout.end_offset], texts)
    kept_names = {index: name for index, name in enumerate(names) if name in columns}
    roles = {kept_names[index]: role for index, role in preamble.roles.items() if index in kept_names}
    display_names = {
        kept_names[index]: display_name
        for index, display_name in preamble.display_names.items()
        if index in kept_names and display_name != kept_names[index]
    }
    notes = [
        *layout.notes,
        *last_line_notes,
        *total_notes,
        *_build_skip_notes(body, empty_headers),
        *_build_rename_notes(headers, names, renamed_columns),
    ]
    native_float_columns = frozenset(name for index, name in enumerate(names) if index in text.native_float_columns)
    return RawTable(
        columns=columns,
        notes=notes,
        delimiter=text.dialect.delimiter,
        native_float_columns=native_float_columns,
        decimal_mark=body.decimal_mark,
        column_types=declared_types,
        roles=_build_roles(roles),
        display_names=display_names,
        raw_lines=raw_lines,
        missing_markers=format_markers,
    )


def build_empty_notes(empty_row_count: int, empty_headers: list[str]) -> list[ImportNote]:
    """Return the note on the skipped empty rows and on the empty columns headed `empty_headers`, if there are any."""
    counts = {"empty row": empty_row_count, "empty column": len(empty_headers)}
    skipped = " and ".join(format_count(count, noun) for noun, count in counts.items() if count)
    if named_columns := list(filter(None, empty_headers)):
        return [ImportNote(f"Skipped {skipped} ({format_names(named_columns)}).")]
    return [ImportNote(f"Skipped {skipped}.")] if skipped else []


def _build_skip_notes(body: TableBody, empty_headers: list[str]) -> list[ImportNote]:
    """Return the notes on the skipped rows of `body`, and on the empty columns headed `empty_headers`."""
    notes = build_empty_notes(body.empty_row_count, empty_headers)
    if body.repeated_header_count:
        row_count = format_count(body.repeated_header_count, "row")
        notes.append(ImportNote(f"Skipped {row_count} where the header is repeated."))
    if body.short_lines:
        notes.append(describe_short_rows(len(body.short_lines), body.short_lines[0]))
    return notes


def _build_rename_notes(headers: list[str], names: list[str], renamed_columns: list[str]) -> list[ImportNote]:
    """Return the notes on `renamed_columns`, those of `names` that differ from their `headers`."""
    messages = []
    if headers.count("") == 1 and not headers[-1] and names[-1] in renamed_columns:
        renamed_columns = renamed_columns[:-1]
        messages.append(
            f"The header is one name short, so the last column is called {quote_text(names[-1])}. "
            "Check that each name is over its own column."
        )
    if renamed_columns:
        messages.append(f"Columns with no name or a repeated name are now called {format_names(renamed_columns)}.")
    return [ImportNote(message, ImportNoteAction("Choose the header")) for message in messages]


def _build_roles(roles: Mapping[str, Role]) -> Roles:
    """Return `roles`, given by column name. Of several targets or weights, all but the first are ignored."""
    target = next((name for name, role in roles.items() if role is Role.TARGET), None)
    weight = next((name for name, role in roles.items() if role is Role.WEIGHT), None)
    ignored_names = tuple(name for name in roles if name not in (target, weight))
    return Roles(target, ignored_names, weight)


def _is_empty(column: RawColumn) -> bool:
    """Return whether every cell of `column` is blank."""
    return isinstance(column, Cells) and not any(map(str.strip, column.values))
