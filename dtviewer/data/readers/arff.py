"""Weka's ARFF files, whose columns have declared types. They are read as leniently as Weka reads them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
import pandas as pd

from dtviewer.data.cells import Cells
from dtviewer.data.inference.century import build_century_notes, choose_first_year
from dtviewer.data.inference.numbers import cast_if_integral
from dtviewer.data.limits import check_table_size
from dtviewer.data.options import ReadOptions
from dtviewer.data.readers.csv.header import make_unique_column_names
from dtviewer.data.readers.csv.records import iter_lines
from dtviewer.data.readers.java_date_format import JavaDateFormat
from dtviewer.data.source_table import ImportNote, Roles
from dtviewer.errors import Error
from dtviewer.formatting import quote_text
from dtviewer.progress import Progress

_FILE_START = re.compile(rb"(?:\s|%[^\r\n]*+)*+@relation\s", re.IGNORECASE)
# Commas and white space only separate tokens. A token keeps its quotes, so that '?' is not a missing value.
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[{}]|%.*|[^\s,{}%]+""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_WEIGHT_TOKEN_COUNT = 3  # a number between braces
_CHUNK_CELLS = 200_000
_PROGRESS_INTERVAL_LINES = 200
TokenizedLine = tuple[int, list[str]]  # the line number and the tokens


@dataclass
class _Attribute:
    """An @attribute declaration."""

    name: str
    type_name: str  # "numeric", "nominal", "string" or "date"
    arguments: list[str] = field(default_factory=list)  # the nominal values, or the date pattern
    date_format: JavaDateFormat | None = None

    @property
    def has_assumed_century(self) -> bool:
        """Whether a value read so far had a two-digit year."""
        return self.date_format is not None and self.date_format.has_assumed_century

    @property
    def default_token(self) -> str:
        """The token that a sparse row omits."""
        if self.type_name == "nominal" and self.arguments:
            return repr(self.arguments[0])
        return "0" if self.type_name == "numeric" else "?"


@dataclass(frozen=True, eq=False)
class ArffTable:
    """The typed columns of an ARFF file, with its declared roles and the fields of `SourceTable` that concern dates."""

    frame: pd.DataFrame
    roles: Roles
    notes: list[ImportNote]
    column_formats: dict[str, ReadOptions]


def is_arff(data: bytes) -> bool:
    """Return whether `data` starts with @relation, after any comments and white space."""
    return _FILE_START.match(data) is not None


def read_arff(data: bytes, options: ReadOptions, progress: Progress, max_rows: int | None = None) -> ArffTable:
    """Return the first `max_rows` rows of `data`, or all if None. A weight column is added if the rows have weights."""
    lines = _tokenize_lines(data, progress)
    attributes = [*_parse_declarations(lines), _Attribute("weight", "numeric")]
    check_table_size(1, len(attributes) - 1)
    names = make_unique_column_names([attribute.name for attribute in attributes], ())
    date_attributes = {
        name: attribute for name, attribute in zip(names, attributes, strict=True) if attribute.type_name == "date"
    }
    first_years = {name: choose_first_year(name, options) for name in date_attributes}
    for name, attribute in date_attributes.items():
        if any(attribute.arguments):
            attribute.date_format = JavaDateFormat(attribute.arguments[0], first_years[name])

    chunks = _parse_chunks(islice(lines, max_rows), attributes)
    if not chunks:
        raise Error("The table has column names but no rows.")
    columns = {}
    for name, attribute, column_chunks in zip(names, attributes, zip(*chunks, strict=True), strict=True):
        columns[name] = _concatenate_chunks(attribute, column_chunks)
    frame = pd.DataFrame(columns, copy=False)

    assumed_years = {name: year for name, year in first_years.items() if date_attributes[name].has_assumed_century}
    notes = build_century_notes(assumed_years) if options.first_year is None else []
    formats = {name: replace(options, first_year=year) for name, year in first_years.items()}
    weight_name = names[-1]
    if (columns[weight_name] == 1).all():
        return ArffTable(frame=frame.drop(columns=weight_name), roles=Roles(), notes=notes, column_formats=formats)
    return ArffTable(frame=frame, roles=Roles(weight=weight_name), notes=notes, column_formats=formats)


def _parse_chunks(lines: Iterator[TokenizedLine], attributes: list[_Attribute]) -> list[list[pd.Series]]:
    """Return the data `lines` in chunks, each with one series per attribute."""
    chunks = []
    row_count = 0
    rows_per_chunk = _CHUNK_CELLS // len(attributes) + 1
    while chunk := list(islice(lines, rows_per_chunk)):
        row_count += len(chunk)
        check_table_size(row_count, len(attributes) - 1)
        token_columns = zip(*(_parse_row(line, attributes) for line in chunk), strict=True)
        pairs = zip(attributes, token_columns, strict=True)
        chunks.append([_parse_column(attribute, tokens, chunk) for attribute, tokens in pairs])
    return chunks


def _concatenate_chunks(attribute: _Attribute, column_chunks: tuple[pd.Series, ...]) -> pd.Series:
    """Return `column_chunks` as one column, in the final dtype for `attribute`."""
    column: pd.Series = pd.concat(column_chunks, ignore_index=True)
    if attribute.type_name == "numeric":
        return pd.Series(cast_if_integral(column.to_numpy()))
    if attribute.type_name == "string":
        return Cells.from_series(column).to_categorical_series()
    if attribute.type_name == "nominal":
        return column.cat.remove_unused_categories()
    return column


def _tokenize_lines(data: bytes, progress: Progress) -> Iterator[TokenizedLine]:
    """Yield each line of `data` that has tokens, without its comment."""
    characters_read = 0
    for line_number, line in enumerate(iter_lines(data), 1):
        characters_read += len(line)
        if line_number % _PROGRESS_INTERVAL_LINES == 0:
            progress.report("Reading the rows", characters_read / len(data))
        tokens = _TOKEN.findall(line)
        if tokens and tokens[-1].startswith("%"):
            tokens.pop()
        if tokens:
            yield line_number, tokens


def _parse_declarations(lines: Iterator[TokenizedLine]) -> Iterator[_Attribute]:
    """Yield the declared attributes, consuming `lines` from @relation to @data."""
    next(lines)
    for line_number, (keyword, *tokens) in lines:
        if keyword.lower() == "@data":
            return
        if keyword.lower() != "@attribute" or len(tokens) < 2:
            raise _build_line_error(line_number, "is not laid out as the format requires")
        name = _unquote_token(tokens[0])
        type_name = tokens[1].lower().partition("[")[0]
        if type_name == "{":
            values = [_unquote_token(token) for token in tokens[2:] if token != "}"]
            yield _Attribute(name, "nominal", list(dict.fromkeys(values)))
        elif type_name in ("numeric", "real", "integer"):
            yield _Attribute(name, "numeric")
        elif type_name in ("string", "date"):
            yield _Attribute(name, type_name, list(map(_unquote_token, tokens[2:3])))
        else:
            reason = f"declares {quote_text(name)} as {quote_text(type_name)}, a type that cannot be read"
            raise _build_line_error(line_number, reason)


def _parse_row(line: TokenizedLine, attributes: list[_Attribute]) -> list[str]:
    """Return a token for each attribute of the dense or sparse row `line`. The last is the row's weight."""
    line_number, tokens = line
    weight = "1"
    has_weight = len(tokens) > _WEIGHT_TOKEN_COUNT and tokens[-_WEIGHT_TOKEN_COUNT] == "{" and tokens[-1] == "}"
    if has_weight:
        weight = tokens[-2]
        tokens = tokens[:-_WEIGHT_TOKEN_COUNT]
    is_sparse = tokens[0] == "{" and tokens[-1] == "}" and len(tokens) % 2 == 0
    if is_sparse:
        sparse_entries = zip(tokens[1:-1:2], tokens[2::2], strict=True)
        tokens = [attribute.default_token for attribute in attributes[:-1]]
        for index, token in sparse_entries:
            if not index.isdecimal() or int(index) >= len(tokens):
                raise _build_line_error(line_number, f"names attribute {quote_text(index)}, which is not declared")
            tokens[int(index)] = token
    if len(tokens) != len(attributes) - 1:
        raise _build_line_error(line_number, "does not have one value for each attribute")
    return [*tokens, weight]


def _parse_column(attribute: _Attribute, tokens: tuple[str, ...], chunk: list[TokenizedLine]) -> pd.Series:
    """Return `tokens`, one per line of `chunk`, as values of `attribute`. Raise `Error` at the first invalid one."""
    codes, distinct_tokens = pd.factorize(np.array(tokens, object))
    unquoted_tokens = [None if token == "?" else _unquote_token(token) for token in distinct_tokens]
    texts = pd.Series(unquoted_tokens, dtype=object)
    if attribute.type_name == "numeric":
        values = pd.to_numeric(texts, errors="coerce").astype(float)
        texts = texts.mask(texts == "NaN")
        reason = "has a word where a number is declared"
    elif attribute.type_name == "date":
        values = _parse_dates(texts, attribute.date_format)
        reason = "has a date that is not in its declared format"
    else:
        values = texts
        reason = "has a value that its attribute does not declare"
        if attribute.type_name == "nominal":
            categories = pd.Index(attribute.arguments, dtype="str")
            category_codes = categories.get_indexer(pd.Index(texts))
            values = pd.Series(pd.Categorical.from_codes(category_codes, categories))
    is_invalid = (values.isna() & texts.notna()).to_numpy()[codes]
    if is_invalid.any():
        row_index = is_invalid.argmax()
        line_number, _ = chunk[row_index]
        raise _build_line_error(line_number, f"{reason}: {quote_text(tokens[row_index])}")
    return values.take(codes)


def _parse_dates(texts: pd.Series, date_format: JavaDateFormat | None) -> pd.Series:
    """Return `texts` as dates in `date_format`, or in ISO 8601 if that is None. Invalid texts become NaT."""
    if date_format is None:
        dates = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True)
        return dates.dt.tz_localize(None).dt.as_unit("us")
    parsed = [None if text is None else date_format.parse_date(text) for text in texts]
    return pd.Series(parsed, dtype="datetime64[us]")


def _unquote_token(token: str) -> str:
    """Return `token` without its quotes and backslash escapes, or unchanged if it is not quoted."""
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _build_line_error(line_number: int, reason: str) -> Error:
    return Error(f"Line {line_number:,} of the ARFF file {reason}.")
