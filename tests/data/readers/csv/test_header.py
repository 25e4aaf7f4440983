"""Detecting the header and naming the columns."""

import pytest

from dtviewer.data.readers.reading import read_file
from tests.helpers.source_tables import join_notes

pytestmark = pytest.mark.usefixtures("small_and_large_file")
TABLE = "size,colour,kind / 1.5,red,a / 2.5,blue,b / 3.5,red,a"


def test_units_row_is_skipped_and_can_be_kept(read_content):
    table = read_content("length,mass,kind / mm,g, / 1.5,30,a / 2.5,40,b")
    assert table.frame["mass"].tolist() == [30, 40]
    assert "units" in join_notes(table)
    assert len(read_file(table.source, table.import_notes[0].action.options).frame) == 3


@pytest.mark.parametrize(
    "rows",
    [
        "5.1,3.5,setosa / 4.9,3.0,setosa / 6.3,3.3,virginica",
        "sun,low,yes / rain,low,no / sun,high,yes",
        "1,2,30 / 4,5,60 / 7,8,90",
        "5.1,,a / 4.9,3.0,a / 6.3,3.3,b",
    ],
)
def test_headerless_file_gets_numbered_columns_and_keeps_every_row(read_content, rows):
    table = read_content(rows, "iris.data")
    assert list(table.frame.columns) == ["Column 1", "Column 2", "Column 3"]
    assert len(table.frame) == 3
    assert len(read_file(table.source, table.import_notes[0].action.options).frame) == 2


@pytest.mark.parametrize("header", ["country,2019,2020", "#,low,high", "# of rooms,low,high", "who,low,3"])
def test_header_with_numeric_or_hash_names_is_detected(read_content, header):
    assert list(read_content(f"{header} / p,1.5,2.5 / q,3.5,4.5 / r,5.5,6.5").frame.columns) == header.split(",")


def test_numbers_above_text_columns_are_a_header(read_content):
    assert list(read_content("1,2,verdict / yes,no,a / no,no,b").frame.columns) == ["1", "2", "verdict"]


def test_header_row_option_overrides_detection(read_content):
    assert list(read_content(f"p,q,r / {TABLE}", header_row=2).frame.columns) == ["size", "colour", "kind"]
    assert len(read_content(TABLE, header_row=0).frame) == 4


def test_duplicate_and_empty_names_are_made_unique_and_reported(read_content):
    table = read_content("a,a,,a (2),y / 1,2,3,4,p / 5,6,7,8,q")
    assert list(table.frame.columns) == ["a", "a (3)", "Column 3", "a (2)", "y"]
    assert "“a (3)” and “Column 3”" in join_notes(table)


def test_r_row_names_do_not_shift_columns(read_content):
    table = read_content('"size","kind" / "1",1.5,"a" / "2",2.5,"b"')
    assert table.frame["size"].tolist() == [1.5, 2.5]
