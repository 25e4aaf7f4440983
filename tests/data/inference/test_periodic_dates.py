"""Ambiguous dates that need no question: monthly ones, and those in a column that is left out."""

import pytest

import dtviewer
from dtviewer.errors import AmbiguousFormatError
from tests.helpers.documents import create_inline_document

QUARTERS = "day,y / 1/1/2020,a / 4/1/2020,a / 7/1/2020,b / 10/1/2020,b"


@pytest.mark.parametrize(
    ("cells", "expected_months"),
    [
        (["1/1/2020", "4/1/2020", "7/1/2020"], [1, 4, 7]),
        (["01.01.2020", "01.02.2020", "01.03.2020"], [1, 2, 3]),
        (["11/5/2020", "12/5/2020", "1/5/2021"], [11, 12, 1]),
    ],
)
def test_dates_that_are_months_apart_are_read(read_column, cells, expected_months):
    table = read_column(*cells)
    assert table.frame["x"].dt.month.tolist() == expected_months
    [note] = table.import_notes
    assert note.is_warning
    assert read_column(*cells, date_order=note.action.options.date_order).frame["x"].dt.day.tolist() == expected_months


def test_days_of_one_month_are_still_ambiguous(read_column):
    with pytest.raises(AmbiguousFormatError):
        read_column("1/5/2020", "2/5/2020", "3/5/2020")


def test_new_rows_take_the_training_order(write_file, tmp_path):
    model = dtviewer.Model.from_document(create_inline_document(QUARTERS))
    notes = model.predict_file(write_file("day / 1/8/2020 / 8/1/2020"), tmp_path / "predicted.csv")
    assert (tmp_path / "predicted.csv").read_text().split()[-2:] == ["1/8/2020,a", "8/1/2020,b"]
    assert "month first, as in the training table" in notes[0]


def test_ambiguous_date_in_an_ignored_column_does_not_stop_a_command(run_tree_command):
    content = "Start day,x,y / 01/02/2024,1,a / 03/04/2024,2,a / 05/06/2024,8,b / 07/08/2024,9,b"
    root, _ = run_tree_command(content, "--ignore", "start_day")
    assert root["attribute"] == "x"
