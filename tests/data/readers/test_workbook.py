"""Reading Excel and OpenDocument workbooks."""

from datetime import date, datetime, time, timedelta

import openpyxl
import pandas as pd
import pytest

from dtviewer.data.options import ReadOptions
from dtviewer.data.readers.reading import read_cells, read_file, read_preview
from dtviewer.document.document import Document
from dtviewer.errors import Error
from tests.helpers.models import SAMPLES_DIRECTORY
from tests.helpers.source_tables import join_notes, list_values


@pytest.fixture
def write_workbook(tmp_path):
    def write_workbook(**sheets):
        workbook = openpyxl.Workbook()
        workbook.remove(workbook.active)
        for name, rows in sheets.items():
            sheet = workbook.create_sheet(name)
            for row in rows:
                sheet.append(row)
        workbook.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return write_workbook


@pytest.fixture
def open_sheet(tmp_path):
    """Return a function that opens a one-sheet workbook as a `Document`. `cells` maps addresses to values."""

    def open_sheet(rows, merged_ranges=(), **cells):
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        for address, value in cells.items():
            workbook.active[address] = value
        for merged_range in merged_ranges:
            workbook.active.merge_cells(merged_range)
        workbook.save(tmp_path / "t.xlsx")
        return Document.from_table(read_file(tmp_path / "t.xlsx"))

    return open_sheet


@pytest.mark.slow
@pytest.mark.parametrize("suffix", [".xlsx", ".ods"])
def test_workbook_reads_like_equivalent_csv(tmp_path, suffix):
    expected = read_file(SAMPLES_DIRECTORY / "penguins.csv").frame
    path = tmp_path / f"penguins{suffix}"
    expected.to_excel(path, index=False, startrow=2, startcol=1)
    pd.testing.assert_frame_equal(read_file(path).frame, expected)
    pd.testing.assert_frame_equal(read_file(path, ReadOptions(header_row=3)).frame, expected)
    assert read_preview(path, ReadOptions(), row_count=5).frame.shape == (5, 8)


def test_cells_keep_their_types(write_workbook):
    rows = [
        ["when", "code", "ratio", "flag", "y"],
        [date(2024, 2, 1), "007", 1.125, True, "two\nlines"],
        [datetime(2024, 3, 4, 5, 6), "010", "#N/A", False, "b"],
    ]
    frame = read_file(write_workbook(Data=rows)).frame
    assert list_values(frame.iloc[0]) == [pd.Timestamp(2024, 2, 1), "007", 1.125, "True", "two\nlines"]
    assert list_values(frame.iloc[1]) == [pd.Timestamp(2024, 3, 4, 5, 6), "010", None, "False", "b"]


def test_numeric_cells_ignore_decimal_mark_of_text_cells(write_workbook):
    frame = read_file(write_workbook(Data=[["x", "z", "y"], [1.125, "2,5", "a"], [3.375, "4,5", "b"]])).frame
    assert frame[["x", "z"]].to_numpy().tolist() == [[1.125, 2.5], [3.375, 4.5]]


def test_text_cells_use_decimal_mark_of_other_text_cells(write_workbook):
    frame = read_file(write_workbook(Data=[["x", "z", "y"], ["3.750", "2,5", "a"], ["4.100", "4,5", "b"]])).frame
    assert frame["x"].tolist() == [3750, 4100]


@pytest.fixture
def multi_sheet_path(write_workbook):
    return write_workbook(Cover=[["About"]], One=[["x", "y"], [1, "a"]], Two=[["p", "q"], [2, "b"]], Blank=[])


def test_first_sheet_with_a_table_is_default(multi_sheet_path):
    table = read_file(multi_sheet_path)
    assert list(table.frame.columns) == ["x", "y"]
    assert table.sheet_names == ("Cover", "One", "Two", "Blank")
    assert "“One”" in join_notes(table)


def test_sheet_option_selects_sheet(multi_sheet_path):
    assert read_cells(multi_sheet_path, ReadOptions(sheet="Two")).to_dict("list") == {"p": ["2"], "q": ["b"]}


def test_unknown_or_empty_sheet_is_rejected(multi_sheet_path):
    for sheet, message in (("Three", "no sheet “Three”"), ("Blank", "empty")):
        with pytest.raises(Error, match=message):
            read_file(multi_sheet_path, ReadOptions(sheet=sheet))


def test_outlier_cell_is_not_inferred_as_target(open_sheet):
    rows = [["x", "y"], *([row * 7 % 11, "ab"[row % 2]] for row in range(20))]
    assert open_sheet(rows, I31="check this").config.target == "y"


def test_merged_cells_are_filled_down(open_sheet):
    rows = [["town", "x", "y"], ["Bern", 4, "a"], [None, 2, "b"], ["Basel", 7, "a"], [None, 1, "b"]]
    assert open_sheet(rows, ["A2:A3", "A4:A5"]).prepare_frame()["town"].tolist() == ["Bern", "Bern", "Basel", "Basel"]


def test_merged_header_cells_are_joined(open_sheet):
    rows = [["Petal", None, "kind"], ["length", "width", None], [1.5, 0.2, "a"], [4.5, 1.4, "b"], [4.1, 1.2, "b"]]
    assert open_sheet(rows, ["A1:B1", "C1:C2"]).columns == ["Petal length", "Petal width", "kind"]


def test_error_cells_are_missing_values(open_sheet):
    document = open_sheet([["x", "y"], [4, "a"], [2, "#VALUE!"], [7, "b"], [1, "a"]])
    assert document.prepare_frame()["y"].isna().tolist() == [False, True, False, False]
    assert "“#VALUE!” is read as missing" in join_notes(document.table)


def test_formulas_without_cached_values_are_reported(open_sheet):
    rows = [["x", "twice", "y"], *([row * 3 % 5, f"=A{row + 2}*2", "ab"[row % 2]] for row in range(5))]
    assert "formulas" in join_notes(open_sheet(rows).table)


def test_time_and_duration_cells_are_durations(write_workbook):
    rows = [[time(9, 5), timedelta(hours=26, seconds=1.5), "a"], [time(13, 30), timedelta(minutes=5), "b"]]
    frame = read_file(write_workbook(Data=[["start", "wait", "y"], *rows])).frame
    assert frame["start"].dt.total_seconds().tolist() == [32700, 48600]
    assert frame["wait"].dt.total_seconds().tolist() == [93601.5, 300]
