"""A table's columns as members of a project file: raw little-endian numbers, described in JSON."""

from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtviewer.data.encoding.column import factorize_series, format_label
from dtviewer.data.inference.convert import get_column_type, to_datetime_array
from dtviewer.data.source_table import ColumnType
from dtviewer.progress import Progress
from dtviewer.storage.value_serialization import JSON_SCALAR_TYPES, deserialize_value, serialize_value

_DTYPES = {"number": "<f8", "integer": "<i8", "date": "<i8", "duration": "<i8", "category": "<i4"}
_TEMPORAL_DTYPES = {"date": "datetime64[us]", "duration": "timedelta64[us]"}
_MISSING_CODE = -1
_BLOCK_BYTES = 1 << 22


def write_column(archive: ZipFile, member: str, series: pd.Series, progress: Progress) -> dict[str, Any]:
    """Write `series` as `member` of `archive`, and return its entry for the manifest."""
    column_type = get_column_type(series)
    entry = {"name": str(series.name), "member": member}
    categories: dict[str, Any] = {}
    if column_type is ColumnType.CATEGORY:
        stored_type = "category"
        cells, categories = _encode_categories(series)
    elif column_type is ColumnType.DATE:
        stored_type = "date"
        cells = to_datetime_array(series).view(np.int64)
    elif series.dtype.kind == "m":
        stored_type = "duration"
        cells = series.to_numpy("timedelta64[us]").view(np.int64)
    elif series.dtype == np.int64:
        stored_type = "integer"
        cells = series.to_numpy()
    else:
        stored_type = "number"
        cells = series.to_numpy(np.float64, na_value=np.nan)
    data = np.ascontiguousarray(cells, _DTYPES[stored_type]).view(np.uint8).data
    with archive.open(member, "w") as stream:
        for start in range(0, len(data), _BLOCK_BYTES):
            progress.check_cancelled()
            stream.write(data[start : start + _BLOCK_BYTES])
    return entry | {"type": stored_type} | categories


def _encode_categories(series: pd.Series) -> tuple[NDArray[Any], dict[str, Any]]:
    """Return the category code of each row, -1 if missing, and the manifest's fields for the categories."""
    if isinstance(series.array, pd.Categorical):
        codes = np.asarray(series.array.codes)
        values = series.array.categories.tolist()
    else:
        codes, values = factorize_series(series)
        order = sorted(range(len(values)), key=lambda code: format_label(values[code]))  # as a tree shows them
        codes = _remap_codes(codes, np.argsort(order))
        values = [values[code] for code in order]
    values = [value.item() if isinstance(value, np.number | np.bool_) else value for value in values]
    scalars = [value if isinstance(value, JSON_SCALAR_TYPES) else str(value) for value in values]
    json_values = np.array(scalars, object)
    merged_codes, labels = pd.factorize(json_values)  # a value may be spelled like another
    categories: dict[str, Any] = {"categories": labels.tolist()}
    if isinstance(series.array, pd.Categorical) and series.array.ordered:
        categories["ordered"] = True
    if not all(isinstance(value, JSON_SCALAR_TYPES) for value in values):
        _, first_indices = np.unique(merged_codes, return_index=True)
        categories["objects"] = [serialize_value(values[index]) for index in first_indices]
    return _remap_codes(codes, merged_codes), categories


def _remap_codes(codes: NDArray[Any], new_codes: NDArray[Any]) -> NDArray[Any]:
    """Return `new_codes[codes]`, in which a missing code stays missing."""
    lookup = np.append(new_codes, _MISSING_CODE)  # the code -1 selects the last element
    return np.asarray(lookup[codes])


def read_column(archive: ZipFile, entry: dict[str, Any], row_count: int) -> pd.Series:
    """Return the column of `archive` that the manifest's `entry` describes."""
    cells = np.frombuffer(archive.read(entry["member"]), _DTYPES[entry["type"]]).reshape(row_count)
    if entry["type"] == "category":
        category_dtype = None if entry["categories"] else "str"
        values = pd.Index(entry["categories"], dtype=category_dtype)
        if "objects" in entry:
            objects = [deserialize_value(value) for value in entry["objects"]]
            values = pd.Index(objects, dtype=object, tupleize_cols=False)
        is_ordered = entry.get("ordered") is True
        return pd.Series(pd.Categorical.from_codes(cells, values, ordered=is_ordered), name=entry["name"])
    dtype = _TEMPORAL_DTYPES.get(entry["type"], cells.dtype)
    series = pd.Series(cells.view(dtype), name=entry["name"])
    if entry["type"] == "date":
        to_datetime_array(series)  # raises an error for a year outside the supported range
    return series
