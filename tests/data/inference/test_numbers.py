"""Inferring numeric columns and their decimal mark."""

import pytest

from dtviewer.data.inference.convert import convert_table_column, get_column_type
from dtviewer.data.source_table import ColumnType
from dtviewer.errors import AmbiguousFormatError
from tests.helpers.source_tables import join_notes

pytestmark = pytest.mark.usefixtures("small_and_large_file")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", "2,25"], [1.5, 2.25]),
        (["1,234.5", "12"], [1234.5, 12]),
        (["1.234,5", "1.250"], [1234.5, 1250]),
        (["1\u00a0234,5", "2\u202f000"], [1234.5, 2000]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["12%", "7.5 %"], [12, 7.5]),
        (["$1,200.50", "-$3", "($4.00)", "(5)"], [1200.5, -3, -4, -5]),
        (["3,50 €", "12 €"], [3.5, 12]),
        (["−3", "１２", "+4", ".5", "1E-8"], [-3, 12, 4, 0.5, 1e-8]),
        (["1 kg", "2 kg", "3.5kg", "4 kg", "5 kg"], [1, 2, 3.5, 4, 5]),
        (["16777216", "16777217"], [16777216, 16777217]),
        (["0.1", "0.30000000000000004"], [0.1, 0.30000000000000004]),
    ],
)
@pytest.mark.parametrize("delimiter", [",", ";"])
def test_common_number_formats_are_parsed(read_column, cells, expected, delimiter):
    assert read_column(*cells, delimiter=delimiter).frame["x"].tolist() == expected


def test_ambiguous_decimal_mark_requires_option(read_column):
    with pytest.raises(AmbiguousFormatError, match=r"“1\.250” could be 1\.25 or 1250") as raised:
        read_column("1.250", "3.500", delimiter=";")
    assert raised.value.option == "decimal"
    assert read_column("1.250", "3.500", delimiter=";", decimal=",").frame["x"].tolist() == [1250, 3500]
    assert read_column("1.250", "3.500", delimiter=";", decimal=".").frame["x"].tolist() == [1.25, 3.5]
    assert read_column("1.250", "3.500").frame["x"].tolist() == [1.25, 3.5]


def test_decimal_mark_is_inferred_from_another_column(read_content):
    table = read_content("x;z;y / 1.250;0,5;a / 3.500;1,5;b")
    assert table.frame["x"].tolist() == [1250, 3500]
    assert "“1.250” is 1250" in join_notes(table)


def test_ambiguous_decimal_mark_in_late_row_raises(read_column):
    with pytest.raises(AmbiguousFormatError):
        read_column(*range(600), "1.250", delimiter=";")


@pytest.mark.parametrize("word", ["twelve", "about 3", "#DIV/0!", "3 kg"])
def test_outlier_text_in_numeric_column_is_reported_by_row_and_value(read_column, word):
    cells = [str(number / 4) for number in range(900)]
    cells[700] = word
    table = read_column(*cells)
    assert table.frame["x"].dtype == "float64"
    assert table.frame["x"].isna().sum() == 1
    [note] = table.import_notes
    assert f"“{word}” (row 701)" in note.text
    assert convert_table_column(table, "x", note.action.column_types["x"])[700] == word


def test_frequent_text_makes_column_categorical_with_note(read_column):
    table = read_column(*range(100, 160), *(f"PC {number}" for number in range(30)))
    assert get_column_type(table.frame["x"]) == ColumnType.CATEGORY
    assert "“PC 0” (row 61)" in join_notes(table)
    assert convert_table_column(table, "x", table.import_notes[0].action.column_types["x"]).isna().sum() == 30


def test_second_currency_is_reported(read_column):
    assert "“€4” (row 4)" in join_notes(read_column("$1", "$2", "$3", "€4"))
