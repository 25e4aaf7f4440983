"""Reading delimited text one record at a time: for the head and tail of a file, and to locate an invalid line."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from dtviewer.data.options import ReadOptions
from dtviewer.data.readers.formula_escape import unescape_formula
from dtviewer.errors import Error
from dtviewer.formatting import quote_text

DEFAULT_DELIMITERS = ",;\t|"
NO_DELIMITER = "\x1f"  # a control character, for a text with a single column
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_DECLARATION = re.compile(rb'"?sep=([ -~\t])"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)
_SAMPLE_LINES = 100
_MIN_SAMPLE_LINES = 3
_SAMPLE_CHARACTERS = 20_000
_MAX_SCANNED_LINE_CHARACTERS = 1_000_000  # before long words are truncated
_MAX_SAMPLED_LINE_CHARACTERS = 100_000  # after
_MIN_RECORDS_BEFORE_ERROR = 3  # with fewer, a truncated text would have no header and row
_MAX_LINE_CHARACTERS = 1 << 24
# The detector's patterns take quadratic time on a long word, and its end says nothing about the dialect.
_LONG_RUN = re.compile(r"""([^\s,;|"'\\]{100})[^\s,;|"'\\]+""")


@dataclass(frozen=True)
class Dialect:
    """The delimiter and quoting of a delimited text."""

    delimiter: str = ","
    quote: str = '"'
    escape: str | None = None
    skip_initial_space: bool = False  # spaces follow the delimiter

    def parse_lines(self, lines: Iterable[str], *, strict: bool = False) -> Iterator[list[str]]:
        """Return a reader of the records in `lines`. With `strict`, invalid quoting raises `csv.Error`."""
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=self.skip_initial_space,
            strict=strict,
        )


@dataclass(frozen=True)
class Record:
    """One parsed row, which may span several lines, and its position in the text."""

    line_number: int
    start_offset: int  # in bytes
    cells: list[str]

    @cached_property
    def stripped_cells(self) -> list[str]:
        """The cells without surrounding white space."""
        return [cell.strip() for cell in self.cells]

    @cached_property
    def non_empty_cells(self) -> list[str]:
        """The stripped cells that are not empty."""
        return [text for text in self.stripped_cells if text]

    def get_cell(self, column_index: int) -> str:
        """Return the stripped cell at `column_index`, or an empty string if the record is shorter."""
        return self.stripped_cells[column_index] if column_index < len(self.cells) else ""


@dataclass(frozen=True, eq=False)
class DelimitedText:
    """UTF-8 text and its dialect. If `is_from_sheet`, line numbers count records, like the sheet's row numbers."""

    data: bytes
    dialect: Dialect
    is_from_sheet: bool = False
    native_float_columns: frozenset[int] = frozenset()  # columns formatted from a sheet's numbers
    is_tab_file: bool = False  # tab-delimited, with Orange's suffix .tab

    @property
    def record_noun(self) -> str:
        """The word for a record in messages."""
        return "row" if self.is_from_sheet else "line"

    def truncate_records(self, record_count: int) -> "DelimitedText":
        """Return the first `record_count` records, or those before an incomplete one."""
        start_offsets: list[int] = []
        try:
            for record in islice(self.iter_records(), record_count + 1):
                start_offsets.append(record.start_offset)
        except Error:
            if len(start_offsets) < _MIN_RECORDS_BEFORE_ERROR:
                raise
        else:
            if len(start_offsets) <= record_count:
                return self
        return replace(self, data=self.data[: start_offsets[-1]])

    def iter_records(self, start_offset: int = 0, line_number: int = 1) -> Iterator[Record]:
        """Yield the records from `start_offset`, which is on `line_number`. Raise `Error` at a malformed one."""
        record_lines: list[str] = []

        def iter_and_collect_lines() -> Iterator[str]:
            for text in iter_lines(self.data, start_offset):
                record_lines.append(text)
                yield text
            if record_lines:  # the text ended inside a quote
                raise csv.Error

        offset = start_offset
        try:
            for cells in self.dialect.parse_lines(iter_and_collect_lines()):
                if len(record_lines) > 1:
                    # A stray quote swallows lines until the next one, which then is not at the end of a cell.
                    next(self.dialect.parse_lines(record_lines, strict=True))
                yield Record(line_number, offset, cells)
                line_count = 1 if self.is_from_sheet else len(record_lines)
                line_number += line_count
                for line in record_lines:
                    offset += len(line.encode())
                record_lines.clear()
        except csv.Error:
            if len(record_lines) == 1 and len(record_lines[0]) > csv.field_size_limit():
                raise Error(
                    f"Line {line_number:,} has a cell of more than {csv.field_size_limit():,} characters."
                ) from None
            raise Error(f"A quote that opens on line {line_number:,} is not closed.") from None


def iter_lines(data: bytes, start_offset: int = 0) -> Iterator[str]:
    """Yield the decoded lines of `data` from `start_offset`, with their line ends."""
    buffer = io.BytesIO(data)
    buffer.seek(start_offset)
    reader = io.TextIOWrapper(buffer, "utf-8", newline="")
    while line := reader.readline(_MAX_LINE_CHARACTERS):
        if len(line) == _MAX_LINE_CHARACTERS:
            raise Error(f"The file has a line of more than {_MAX_LINE_CHARACTERS:,} characters, so it is not a table.")
        yield line


def detect_dialect(
    data: bytes, options: ReadOptions, candidate_delimiters: str, known_names: Collection[str] = ()
) -> Dialect:
    """Return the dialect of `data`. A first line that is one of `known_names` indicates a single column."""
    sample = _read_sample(data, options.header_row)
    delimiter = _get_explicit_delimiter(data, options)
    first_line = sample.strip().partition("\n")[0].strip('" ')
    if not delimiter and unescape_formula(first_line) in known_names:
        return Dialect(NO_DELIMITER)
    if _has_unpaired_apostrophes(sample, delimiter or candidate_delimiters):
        # The detector would take the text between two such apostrophes for one quoted cell.
        sample = sample.replace("'", "")

    import clevercsv

    detected = None
    if sample.strip():
        detected = clevercsv.Detector().detect(sample, delimiters=delimiter or candidate_delimiters)
    if detected and not delimiter:
        delimiter = detected.delimiter
    delimiter = delimiter or NO_DELIMITER
    # The head may have no quoted cell though later lines do.
    quote = "'" if detected and detected.quotechar == "'" and '"' not in sample else '"'
    escape = "\\" if detected and detected.escapechar == "\\" and f"\\{quote}" in sample else None
    skip_initial_space = delimiter == " " or f"{delimiter} {quote}" in sample
    return Dialect(delimiter, quote, escape, skip_initial_space=skip_initial_space)


def _read_sample(data: bytes, header_row: int | None) -> str:
    """Return the first lines of `data` from `header_row`, with long lines and long words truncated."""
    first_index = max((header_row or 1) - 1, 0)
    sample = ""
    for index, line in enumerate(islice(iter_lines(data), first_index, first_index + _SAMPLE_LINES)):
        if index >= _MIN_SAMPLE_LINES and len(sample) > _SAMPLE_CHARACTERS:
            break
        truncated_line = line.rstrip("\r\n")[:_MAX_SCANNED_LINE_CHARACTERS]
        sample += _LONG_RUN.sub(r"\1", truncated_line)[:_MAX_SAMPLED_LINE_CHARACTERS] + "\n"
    return sample


def _has_unpaired_apostrophes(sample: str, delimiters: str) -> bool:
    """Return whether cells of `sample` begin with apostrophes that are formula escapes or text, not opening quotes."""
    cells = [cell.strip() for cell in re.split(f"[{re.escape(delimiters)}\n]", sample)]
    opening_count = sum(cell.startswith("'") for cell in cells)
    closing_count = sum(cell.endswith("'") for cell in cells)
    if closing_count >= opening_count:
        return False
    return closing_count == 0 or any(unescape_formula(cell) != cell for cell in cells)


def _get_explicit_delimiter(data: bytes, options: ReadOptions) -> str | None:
    """Return the delimiter from `options` or from a sep= line in `data`, or None if neither gives one."""
    if not options.delimiter:
        declaration = _DECLARATION.match(data)
        return declaration[1].decode() if declaration else None
    delimiter = _DELIMITER_NAMES.get(options.delimiter.lower(), options.delimiter)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n':
        raise Error(f"The delimiter must be one plain character or “tab”, not {quote_text(options.delimiter)}.")
    return delimiter
