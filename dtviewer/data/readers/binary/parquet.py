"""Parquet files, through arro3. Only the reading process imports this module."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from arro3.core import Array, ChunkedArray, DataType, Field, Table, dictionary_dictionary, dictionary_indices
from arro3.io import read_parquet
from numpy.typing import NDArray

from dtviewer.data.cells import Cells, RawColumn
from dtviewer.data.readers.binary.ordered_dictionaries import list_ordered_columns
from dtviewer.data.readers.binary.stored_table import (
    Measure,
    StoredColumn,
    StoredTable,
    check_stored_size,
    widen_singles,
)
from dtviewer.data.source_table import ImportNote
from dtviewer.errors import NoRowsError
from dtviewer.formatting import format_names

_BATCH_CELLS = 2_000_000
_MIN_CODE_MAGNITUDE = 1e15  # as in delimited text, integers of 16 digits are codes, which a double may alter
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
_EXTENSION_NAME_KEY = "ARROW:extension:name"
_EXTENSION_METADATA_KEY = "ARROW:extension:metadata"


def read_parquet_file(path: Path, max_rows: int | None) -> StoredTable:
    """Return the first `max_rows` rows of the file at `path`, or all if None."""
    table = _read_arrow_table(path, max_rows)
    pandas_metadata = json.loads(table.schema.metadata_str.get("pandas", "{}"))
    index_names = pandas_metadata.get("index_columns", [])
    levels_by_index = _read_dictionary_orders(path)
    index_columns = []
    data_columns = []
    skipped_names = []
    zoned_names = []
    large_integer_names = []
    notes = []
    for index, array in enumerate(table.columns):
        field = table.schema.field(index)
        is_unnamed_index = bool(_UNNAMED_INDEX.fullmatch(field.name))
        if is_unnamed_index and DataType.is_integer(field.type):
            notes.append(ImportNote("Skipped the row numbers that pandas saved as an index."))
            continue
        name = "index" if is_unnamed_index else field.name
        values = _convert_column(field, array)
        if values is None:
            skipped_names.append(name)
            continue
        if DataType.is_timestamp(field.type) and field.type.tz not in (None, "UTC", "+00:00"):
            zoned_names.append(name)
        if DataType.is_numeric(field.type) and isinstance(values, Cells):
            large_integer_names.append(name)
        levels = levels_by_index.get(index, ())
        column = StoredColumn(name, values, measure=Measure.ORDINAL if levels else Measure.UNKNOWN, levels=levels)
        # pandas stores its index last, where it would be taken for the target.
        if field.name in index_names:
            index_columns.append(column)
        else:
            data_columns.append(column)
    if skipped_names:
        text = f"Columns of lists, records or binary data are skipped: {format_names(skipped_names)}."
        notes.append(ImportNote(text, is_warning=True))
    if zoned_names:
        notes.append(ImportNote(f"Times in {format_names(zoned_names)} are shown in UTC."))
    if large_integer_names:
        text = f"Integers of over 15 digits are read as categories in {format_names(large_integer_names)}."
        notes.append(ImportNote(text))
    return StoredTable([*index_columns, *data_columns], notes)


def _read_arrow_table(path: Path, max_rows: int | None) -> Table:
    """Return the first `max_rows` rows in `path`, or all if None. Raise Error if they exceed the limits."""
    schema = read_parquet(path).schema
    column_count = len(schema)
    check_stored_size(1, column_count)
    batch_size = max_rows or _BATCH_CELLS // column_count
    batches = []
    row_count = 0
    # arro3 does not give the row count in the file's metadata, so the rows are counted as they are decoded.
    for batch in read_parquet(path, batch_size=batch_size):
        batches.append(batch)
        row_count += batch.num_rows
        check_stored_size(row_count, column_count)
        if max_rows:
            break
    if not row_count:
        raise NoRowsError(schema.names)
    return Table.from_batches(batches, schema=schema)


def _read_dictionary_orders(path: Path) -> dict[int, tuple[str, ...]]:
    """Return the levels of each ordered dictionary of texts in `path`, by column index."""
    ordered_indices = list_ordered_columns(path)
    if not ordered_indices:
        return {}
    # A batch that spans two row groups has a rebuilt dictionary, so only a single row shows the stored order.
    batch = read_parquet(path, batch_size=1).read_next_batch()
    levels_by_index = {}
    for index in ordered_indices:
        field = batch.schema.field(index)
        if DataType.is_dictionary(field.type) and _is_text(_get_value_type(field)):
            levels_by_index[index] = tuple(dictionary_dictionary(batch.column(index)).to_pylist())
    return levels_by_index


def _get_value_type(field: Field) -> DataType:
    """Return the type of the values of `field`, whether or not they are in a dictionary."""
    value_type = field.type.value_type if DataType.is_dictionary(field.type) else None
    return field.type if value_type is None else value_type


def _is_text(data_type: DataType) -> bool:
    return DataType.is_string(data_type) or DataType.is_large_string(data_type) or DataType.is_string_view(data_type)


def _convert_column(field: Field, column: ChunkedArray) -> RawColumn | None:
    """Return `column` as text cells, numbers, dates or durations, or None if its type has no such form."""
    data_type = _get_value_type(field)
    chunks = column.cast(data_type).chunks if not _is_text(data_type) and data_type != field.type else column.chunks
    if field.metadata_str.get(_EXTENSION_NAME_KEY) == "pandas.period":
        frequency = json.loads(field.metadata_str[_EXTENSION_METADATA_KEY])["freq"]
        ordinals = _convert_to_times(chunks, "timedelta64[s]").view(np.int64)
        periods = pd.PeriodIndex.from_ordinals(ordinals, freq=frequency)
        return periods.to_timestamp().to_numpy()
    if DataType.is_numeric(data_type):
        return _convert_numbers(chunks, data_type)
    if DataType.is_timestamp(data_type):
        return _convert_to_times(chunks, f"datetime64[{data_type.time_unit}]")
    if DataType.is_date(data_type):
        return _convert_to_times(chunks, "datetime64[D]" if DataType.is_date32(data_type) else "datetime64[ms]")
    if DataType.is_time(data_type) or DataType.is_duration(data_type):
        return _convert_to_times(chunks, f"timedelta64[{data_type.time_unit}]")
    if DataType.is_boolean(data_type):
        cells = _convert_to_cells(chunks)
        return cells.with_values([value.capitalize() for value in cells.values])
    if DataType.is_null(data_type):
        return np.full(len(column), np.nan)
    if _is_text(data_type):
        return _convert_to_cells(chunks)
    if DataType.is_fixed_size_binary(data_type):  # such as UUIDs
        identifiers = pd.Series(column.to_pylist(), dtype=object)
        return Cells.from_series(identifiers.map(bytes.hex, na_action="ignore"))
    if DataType.is_binary(data_type) or DataType.is_large_binary(data_type) or DataType.is_binary_view(data_type):
        # Some writers store text without marking it as such. The cast gives null for bytes that are not UTF-8.
        texts = column.cast(DataType.large_string())
        return _convert_to_cells(texts.chunks) if texts.null_count == column.null_count else None
    return None


def _convert_numbers(chunks: list[Array], data_type: DataType) -> RawColumn:
    """Return `chunks` as float64, or as text cells if they are integers with too many digits."""
    if DataType.is_decimal(data_type):  # through text, so that each becomes the nearest double
        chunks = [chunk.cast(DataType.large_string()) for chunk in chunks]
    numbers = np.concatenate([_convert_to_array(chunk.cast(DataType.float64()), np.float64) for chunk in chunks])
    if DataType.is_float32(data_type):
        return widen_singles(numbers)
    if not DataType.is_floating(data_type) and (np.abs(numbers) >= _MIN_CODE_MAGNITUDE).any():
        cells = _convert_to_cells(chunks)
        if not any("." in value for value in cells.values):
            return cells
    return numbers


def _convert_to_times(chunks: list[Array], dtype: str) -> NDArray[Any]:
    """Return the integers that `chunks` store, as the datetime64 or timedelta64 `dtype`."""
    arrays = []
    for chunk in chunks:
        integer_type = DataType.int32() if chunk.type.bit_width == 32 else DataType.int64()
        arrays.append(_convert_to_array(chunk.cast(integer_type), dtype))
    return np.concatenate(arrays)


def _convert_to_cells(chunks: list[Array]) -> Cells:
    """Return `chunks` as text cells, in which null is the empty text."""
    cell_chunks = []
    for chunk in chunks:
        encoded = chunk.cast(DataType.large_string()).cast(DataType.dictionary(DataType.int32(), DataType.string()))
        texts = [text or "" for text in dictionary_dictionary(encoded).to_pylist()]
        indices = _convert_to_array(dictionary_indices(encoded), np.float64)
        codes = np.nan_to_num(indices, nan=len(texts)).astype(np.int32)
        cell_chunks.append(Cells.from_codes(codes, [*texts, ""]))
    cells = Cells.concatenate(cell_chunks)
    return cells.select_rows(np.ones(len(cells.codes), bool)).strip_whitespace()  # drops the unused values


def _convert_to_array(chunk: Array, dtype: Any) -> NDArray[Any]:
    """Return the numeric `chunk` in `dtype`, with NaN or NaT for null, which arro3's `to_numpy` refuses."""
    if chunk.null_count:
        return np.array(chunk.to_pylist(), dtype)
    return chunk.to_numpy().astype(dtype)
