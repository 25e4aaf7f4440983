"""Converting a column to another type after it has been read."""

import pandas as pd
import pytest

from dtviewer.data.inference.convert import convert_series, convert_table_column, get_column_type
from dtviewer.data.options import ReadOptions
from dtviewer.data.source_table import ColumnType
from dtviewer.errors import AmbiguousFormatError, Error
from tests.helpers.source_tables import list_values


@pytest.mark.parametrize(
    ("dtype", "column_type"),
    [
        *((dtype, ColumnType.NUMBER) for dtype in ("float32", "uint8", "Int64", "Float64")),
        *((dtype, ColumnType.CATEGORY) for dtype in ("bool", "boolean", "str", "object", "category")),
        *((dtype, ColumnType.DATE) for dtype in ("datetime64[s]", "datetime64[ns, UTC]")),
    ],
)
def test_every_dtype_maps_and_converts_to_a_column_type(dtype, column_type):
    series = pd.Series([0, 1]).astype(dtype)
    assert get_column_type(series) == get_column_type(convert_series(series, column_type)) == column_type


def test_whole_floats_become_categories_without_a_fraction():
    converted = convert_series(pd.Series([1.0, None, 2.5], index=[7, 8, 9], name="x"), ColumnType.CATEGORY)
    assert list_values(converted) == ["1", None, "2.5"]
    assert converted.name == "x"
    assert converted.index.tolist() == [7, 8, 9]


def test_convert_parses_text_cells():
    assert list_values(convert_series(pd.Series([" 1,5", "?", None]), ColumnType.NUMBER)) == [1.5, None, None]
    assert list_values(convert_series(pd.Series([""]), ColumnType.DATE)) == [None]
    assert convert_series(pd.Series(["1/2/2024"]), ColumnType.DATE, ReadOptions(date_order="dmy"))[0] == pd.Timestamp(
        2024, 2, 1
    )
    assert convert_series(pd.Series([], dtype=object), ColumnType.NUMBER).empty


@pytest.mark.parametrize(
    ("cells", "column_type", "invalid_value"),
    [
        (["1", "two", "three"], ColumnType.NUMBER, "two"),
        (["3x"], ColumnType.NUMBER, "3x"),
        (["2024-02-30"], ColumnType.DATE, "2024-02-30"),
    ],
)
def test_convert_reports_first_invalid_value(cells, column_type, invalid_value):
    with pytest.raises(Error, match=f"“{invalid_value}”"):
        convert_series(pd.Series(cells), column_type)


def test_convert_rejects_ambiguous_date_order():
    with pytest.raises(AmbiguousFormatError):
        convert_series(pd.Series(["1/2/2024"]), ColumnType.DATE)


def test_retype_uses_source_text(read_column):
    assert list_values(convert_table_column(read_column("1.50", "NA", "2.0"), "x", ColumnType.CATEGORY)) == [
        "1.50",
        None,
        "2.0",
    ]
    assert convert_table_column(read_column("007", "010"), "x", ColumnType.NUMBER).tolist() == [7, 10]


def test_retype_tolerates_minority_of_invalid_values(read_column):
    assert list_values(convert_table_column(read_column("2", "3", "more", "2", "more"), "x", ColumnType.NUMBER)) == [
        2,
        3,
        None,
        2,
        None,
    ]


def test_retype_rejects_majority_of_invalid_values(read_column):
    with pytest.raises(Error, match=r"“red” \(row 1\)"):
        convert_table_column(read_column("red", "blue", "3"), "x", ColumnType.NUMBER)
