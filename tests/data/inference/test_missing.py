"""Recognising missing value markers."""

import pytest

from dtviewer.data.inference.convert import get_column_type
from dtviewer.data.readers.reading import read_file
from dtviewer.data.source_table import ColumnType
from tests.helpers.source_tables import list_values

pytestmark = pytest.mark.usefixtures("small_and_large_file")


@pytest.mark.parametrize("marker", ["", "?", "NA", "N/A", "#N/A", "null", "NaN"])
@pytest.mark.parametrize(
    ("cells", "column_type"),
    [
        (["1.5", "2"], ColumnType.NUMBER),
        (["red", "no"], ColumnType.CATEGORY),
        (["2024-01-05", "2024-01-06"], ColumnType.DATE),
    ],
)
def test_marker_is_missing_in_every_column_type(read_column, marker, cells, column_type):
    series = read_column(*cells, marker).frame["x"]
    assert get_column_type(series) == column_type
    assert series.isna().tolist() == [False, False, True]


def test_markers_are_inferred_per_column_and_can_be_overridden(read_content):
    table = read_content("country,colour,y / NA,NA,a / US,red,b / DE,blue,a")
    assert list_values(table.frame.iloc[0]) == ["NA", None, "a"]
    row_with_markers, row_with_missing = (
        read_file(table.source, note.action.options).frame.iloc[0] for note in table.import_notes
    )
    assert list_values(row_with_markers) == ["NA", "NA", "a"]
    assert list_values(row_with_missing) == [None, None, "a"]


def test_rows_with_missing_target_are_kept(read_content):
    assert list_values(read_content("x,y / 1,a / 2, / 3,b / 4,").frame["y"]) == ["a", None, "b", None]
