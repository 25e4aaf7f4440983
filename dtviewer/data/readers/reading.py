"""The entry points for reading a file or pasted text, in full or as a preview."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import pandas as pd

from dtviewer.data.cells import Cells, RawColumn, RawTable
from dtviewer.data.inference.century import check_first_year
from dtviewer.data.inference.convert import convert_series, get_column_type
from dtviewer.data.inference.infer_types import infer_column_types
from dtviewer.data.inference.missing import BLANK_ONLY
from dtviewer.data.limits import check_byte_count
from dtviewer.data.options import BINARY_FORMATS, CATALOG_SUFFIX, TEXT_SUFFIXES, WORKBOOK_SUFFIXES, ReadOptions
from dtviewer.data.readers.arff import is_arff, read_arff
from dtviewer.data.readers.binary.process import ReadRequest, read_binary_file
from dtviewer.data.readers.csv.raw_table import read_raw_table
from dtviewer.data.readers.csv.records import DEFAULT_DELIMITERS, DelimitedText, detect_dialect
from dtviewer.data.readers.decoding import convert_to_utf8, read_file_bytes
from dtviewer.data.readers.workbook import WORKBOOK_SIGNATURES, read_sheet
from dtviewer.data.source_table import ColumnType, ImportNote, Roles, SourceTable
from dtviewer.errors import Error
from dtviewer.formatting import format_names, quote_text
from dtviewer.progress import Progress, map_parallel

TABLE_SUFFIXES = (*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES, ".arff", *BINARY_FORMATS)

_DEFAULT_OPTIONS = ReadOptions()
_PASTED_TABLE_NAME = "Pasted cells"
_PREVIEW_BYTES = 1 << 20
_PREVIEW_ROWS = 1000
_SIGNATURE_BYTES = 2000
_TAB_IN_FIRST_LINE = re.compile(rb"[^\t\r\n]*\t")
_UNSUPPORTED_SIGNATURES = {
    "a web page (HTML)": rb"(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|body|meta|table|div|style|!--)"
    rb"|mime-version:",
    "XML": rb"<\?xml|<!doctype|<(\w+)[^<>]*>\s*<\w",
    "JSON": rb"""\{\s*["'][^"'\r\n]*["']\s*:|\[\s*[{\[]""",
    "formatted text (RTF)": rb"\{\\rtf",
    "a PDF document": rb"%pdf-",
}
ColumnTypes = Mapping[str, ColumnType]


@dataclass(frozen=True, eq=False)
class _Content:
    """Delimited text, the columns of a binary file, or a frame whose types the file declares."""

    table: DelimitedText | RawTable | pd.DataFrame
    notes: list[ImportNote]
    sheet_names: tuple[str, ...] = ()
    roles: Roles = field(default_factory=Roles)
    column_formats: Mapping[str, ReadOptions] = field(default_factory=dict)


def read_file(
    path: Path,
    options: ReadOptions = _DEFAULT_OPTIONS,
    progress: Progress | None = None,
    *,
    column_types: ColumnTypes | None = None,
    ignored_names: Collection[str] = (),
) -> SourceTable:
    """Return the table in the file at `path`.

    With `column_types`, the file holds more rows for a known table, and the named columns are read as those types.
    A column in `ignored_names` will not be used, so it stays text if its dates or numbers are ambiguous.
    """
    progress = progress or Progress()
    content = _load_content(path, options, column_types, progress)
    table = _build_table(path.name, content, options, column_types, progress, ignored_names=ignored_names)
    if column_types is None:
        _check_column_count(table)
    return replace(table, source=path)


def read_text(text: str, options: ReadOptions = _DEFAULT_OPTIONS, name: str = _PASTED_TABLE_NAME) -> SourceTable:
    """Return the table in the pasted `text`."""
    progress = Progress()
    content = _load_content(text, options, None, progress)
    table = _build_table(name, content, options, None, progress)
    _check_column_count(table)
    return replace(table, source=text)


def read_preview(source: Path | str, options: ReadOptions, row_count: int = 50) -> SourceTable:
    """Return the first `row_count` rows of a file or of pasted text.

    A single column is not an error here, because it shows that the delimiter is wrong.
    """
    progress = Progress()
    max_rows = max(row_count, _PREVIEW_ROWS) + (options.header_row or 0)
    content = _load_content(source, options, None, progress, max_rows)
    path = source if isinstance(source, Path) else None
    table_name = path.name if path else _PASTED_TABLE_NAME
    table = _build_table(table_name, content, options, None, progress)
    verbatim_columns = {name: column.iloc[:row_count] for name, column in table.verbatim_columns.items()}
    return replace(table, frame=table.frame.iloc[:row_count], verbatim_columns=verbatim_columns, source=path)


def read_cells(
    path: Path,
    options: ReadOptions = _DEFAULT_OPTIONS,
    progress: Progress | None = None,
    *,
    column_types: ColumnTypes | None = None,
) -> pd.DataFrame:
    """Return the rows and columns that `read_file` gives for the same arguments, with each cell as the file's text."""
    progress = progress or Progress()
    if column_types is not None and path.suffix.lower() in BINARY_FORMATS:
        options = replace(options, missing=BLANK_ONLY)  # keeps the codes that the file declares missing
    content = _load_content(path, options, column_types, progress).table
    columns: Mapping[Any, RawColumn]
    if isinstance(content, pd.DataFrame):
        columns = {name: Cells.from_series(series) for name, series in content.items()}
    elif isinstance(content, RawTable):
        columns = {
            name: column if isinstance(column, Cells) else Cells.from_series(pd.Series(column))
            for name, column in content.columns.items()
        }
    else:
        columns = read_raw_table(content, options, column_types, progress, all_text=True).columns
    cell_columns = [column for column in columns.values() if isinstance(column, Cells)]
    text_columns = map_parallel(Cells.to_text_series, cell_columns, progress)
    return pd.DataFrame(dict(zip(columns, text_columns, strict=True)), copy=False)


def _load_content(
    source: Path | str,
    options: ReadOptions,
    column_types: ColumnTypes | None,
    progress: Progress,
    max_rows: int | None = None,
) -> _Content:
    """Detect the format of `source`, a file or pasted text, and return its first `max_rows` rows, or all if None."""
    _check_option_choices(options)
    check_first_year(options.first_year)
    notes: list[ImportNote] = []
    delimiters = DEFAULT_DELIMITERS
    if isinstance(source, str):
        data = source.removeprefix("\ufeff").replace("\0", "").encode(errors="replace")
        check_byte_count(len(data), "The pasted text")
        # Spreadsheets copy with tabs, whatever else the cells hold.
        if "\t" in source and not options.delimiter:
            options = replace(options, delimiter="\t")
    elif source.suffix.lower() in BINARY_FORMATS:
        progress.report("Reading the rows")
        return _Content(read_binary_file(ReadRequest(source, options, column_types, max_rows), progress), [])
    elif source.suffix.lower() == CATALOG_SUFFIX:
        raise Error(f"{quote_text(source.name)} holds only value labels, so open the .sas7bdat file beside it.")
    else:
        max_bytes = _PREVIEW_BYTES if max_rows else None
        data = read_file_bytes(source, max_bytes)
        if data.startswith(WORKBOOK_SIGNATURES):
            if max_rows:  # a workbook cannot be read from its first bytes alone
                data = read_file_bytes(source)
            sheet = read_sheet(data, options, progress, max_rows)
            return _Content(sheet.text, sheet.notes, sheet.sheet_names)
        _reject_unsupported_formats(data)
        is_complete = not max_rows or len(data) < _PREVIEW_BYTES
        [(data, notes)] = map_parallel(
            lambda encoded: convert_to_utf8(encoded, options.encoding, is_complete=is_complete), [data], progress
        )
        if not is_complete:
            last_line_end = max(data.rfind(b"\n"), data.rfind(b"\r"))
            data = data[: last_line_end + 1]
        # In a .csv, spaces are far likelier to separate words than cells.
        if source.suffix.lower() not in (".csv", ".tsv"):
            delimiters += " "
    if not data or data.isspace():
        message = "There is nothing to paste." if isinstance(source, str) else "The file is empty."
        raise Error(message)
    if is_arff(data):
        arff = read_arff(data, options, progress, max_rows)
        return _Content(arff.frame, [*notes, *arff.notes], roles=arff.roles, column_formats=arff.column_formats)
    _reject_unsupported_formats(data)
    has_tab_suffix = isinstance(source, Path) and source.suffix.lower() == ".tab"
    # Orange's rows of types and flags are full of spaces, which could mislead the detector.
    if has_tab_suffix and _TAB_IN_FIRST_LINE.match(data) and not options.delimiter:
        options = replace(options, delimiter="\t")
    dialect = detect_dialect(data, options, delimiters, column_types or ())
    text = DelimitedText(data, dialect, is_tab_file=has_tab_suffix and dialect.delimiter == "\t")
    if max_rows:
        text = text.truncate_records(max_rows)
    return _Content(text, notes)


def _reject_unsupported_formats(data: bytes) -> None:
    """Raise `Error` if `data` starts like a known format that is not a table."""
    for format_name, signature in _UNSUPPORTED_SIGNATURES.items():
        if re.match(signature, data[:_SIGNATURE_BYTES].lstrip(), re.IGNORECASE):
            raise Error(f"This is {format_name}, not a table. Save it as CSV or as a workbook.")


def _check_option_choices(options: ReadOptions) -> None:
    """Raise `Error` if a field of `options` is not one of its declared choices."""
    for option in fields(options):
        value = getattr(options, option.name)
        choices = option.metadata.get("choices")
        if value is not None and choices and value not in choices:
            label = option.name.replace("_", " ")
            raise Error(f"The {label} option takes {format_names(choices)}, not {quote_text(value)}.")


def _build_table(
    name: str,
    content: _Content,
    options: ReadOptions,
    column_types: ColumnTypes | None,
    progress: Progress,
    *,
    ignored_names: Collection[str] = (),
) -> SourceTable:
    """Return `content` as a table. `column_types` overrides the declared or inferred types."""
    if isinstance(content.table, pd.DataFrame):
        frame = content.table
        for column, column_type in (column_types or {}).items():
            if column in frame and get_column_type(frame[column]) != column_type.base_type:
                frame[column] = convert_series(frame[column], column_type, ReadOptions(first_year=options.first_year))
        return SourceTable(
            name,
            frame,
            import_notes=tuple(content.notes),
            options=options,
            column_formats=content.column_formats,
            declared_roles=content.roles,
        )
    if isinstance(content.table, RawTable):
        raw_table = content.table
    else:
        raw_table = read_raw_table(content.table, options, column_types, progress)
    [table] = map_parallel(
        lambda raw_table: infer_column_types(
            name, raw_table, options, column_types, progress, ignored_names=ignored_names
        ),
        [raw_table],
        progress,
    )
    delimiter = "" if content.sheet_names else raw_table.delimiter
    return replace(
        table,
        delimiter=delimiter,
        raw_lines=raw_table.raw_lines,
        import_notes=(*content.notes, *table.import_notes),
        sheet_names=content.sheet_names,
    )


def _check_column_count(table: SourceTable) -> None:
    """Raise `Error` unless `table` has enough columns for a target and a predictor."""
    if len(table.frame.columns) >= 2:
        return
    problems = " ".join(note.text for note in table.import_notes if note.is_problem)
    advice = problems or "If there are more, check the delimiter."
    if Path(table.name).suffix.lower() in BINARY_FORMATS:
        advice = " ".join(note.text for note in table.import_notes if note.is_warning)
    column_name = quote_text(table.frame.columns[0])
    raise Error(f"Only one column has values ({column_name}), and a tree needs at least two. {advice}".rstrip())
