"""The types of Parquet columns."""

import json

import pandas as pd
import pytest
from arro3.core import Array, DataType, Table, list_array
from arro3.io import write_parquet

from dtviewer.data import limits
from dtviewer.errors import Error
from tests.helpers.binary_files import join_notes, read_in_process

# As pyarrow stores an ordered dictionary x and an unordered one y. arro3 cannot write the flag.
_ORDERED_SCHEMA = (
    "//////AAAAAUAAAAAAAAAAAACgAMAAYABQAIAAoAAAAAAQQADAAAAAgACAAAAAQACAAAAAQAAAACAAAAaAAAAAQAAACw////AAAB"
    "BRQAAABAAAAAHAAAAAQAAAAAAAAAAQAAAHkAAAAIABQACAAEAAgAAAAQAAAAAQAAAAAAAAAAAAAAqP///wAAAAEgAAAAoP///xAA"
    "GAAIAAYABwAMABAAFAAQAAAAAAABBRQAAABEAAAAHAAAAAQAAAAAAAAAAQAAAHgACgAMAAAACAAHAAoAAAAAAAABDAAAAAgADAAI"
    "AAcACAAAAAAAAAEgAAAABAAEAAQAAAA="
)
_NUMBERS = Array([1.5, 2.5, 3.5], DataType.float64())


def read_arrays(tmp_path, arrays, metadata=None):
    path = tmp_path / "table.parquet"
    write_parquet(Table.from_pydict(arrays, metadata=metadata), path, key_value_metadata=metadata)
    return read_in_process(path)


@pytest.mark.parametrize(
    ("texts", "data_type", "expected"),
    [
        (["1.10", "2.35"], DataType.decimal128(5, 2), [1.1, 2.35]),
        (["0.1", "5.7"], DataType.float32(), [0.1, 5.7]),
        (["true", "false"], DataType.bool(), ["True", "False"]),
        (["9007199254740993", "9007199254740992"], DataType.int64(), ["9007199254740993", "9007199254740992"]),
        (["2020-01-02", "1900-03-04"], DataType.date32(), [pd.Timestamp("2020-01-02"), pd.Timestamp("1900-03-04")]),
        (["01:30:00", "02:00:00"], DataType.time32("ms"), [pd.Timedelta(hours=1.5), pd.Timedelta(hours=2)]),
        (
            ["2020-01-01T05:00:00+01:00", "2020-01-01T06:00:00+01:00"],
            DataType.timestamp("ns", tz="+01:00"),
            [pd.Timestamp("2020-01-01 04:00"), pd.Timestamp("2020-01-01 05:00")],
        ),
    ],
)
def test_values_keep_their_type_beside_null(tmp_path, texts, data_type, expected):
    array = Array([*texts, None], DataType.string()).cast(data_type)
    series = read_arrays(tmp_path, {"x": array, "y": _NUMBERS}).frame["x"]
    assert series[:2].tolist() == expected
    assert pd.isna(series[2])


def test_nested_column_is_skipped_with_a_note(tmp_path):
    lists = list_array(Array([0, 1, 2, 3], DataType.int32()), _NUMBERS)
    table = read_arrays(tmp_path, {"tags": lists, "y": _NUMBERS})
    assert table.frame.columns.tolist() == ["y"]
    assert "“tags”" in join_notes(table)


def test_pandas_index_comes_first_and_row_numbers_are_skipped(tmp_path):
    arrays = {"y": _NUMBERS, "key": _NUMBERS, "__index_level_1__": Array([4, 2, 7], DataType.int64())}
    metadata = {"pandas": json.dumps({"index_columns": ["key", "__index_level_1__"]})}
    assert read_arrays(tmp_path, arrays, metadata).frame.columns.tolist() == ["key", "y"]


def test_ordered_dictionary_keeps_its_order(tmp_path):
    stages = ["pupa", "larva", "adult"]
    array = Array(stages, DataType.string()).cast(DataType.dictionary(DataType.int32(), DataType.string()))
    path = tmp_path / "table.parquet"
    table = Table.from_pydict({"x": array, "y": array})
    write_parquet(table, path, key_value_metadata={"ARROW:schema": _ORDERED_SCHEMA}, skip_arrow_metadata=True)
    frame = read_in_process(path).frame
    assert frame["x"].dtype == pd.CategoricalDtype(stages, ordered=True)
    assert not frame["y"].cat.ordered


def test_table_over_the_cell_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 5)
    with pytest.raises(Error, match="the limit is 5 cells"):
        read_arrays(tmp_path, {"x": _NUMBERS, "y": _NUMBERS})
