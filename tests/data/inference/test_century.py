"""The century of two-digit years."""

import pandas as pd
import pytest

from dtviewer.cli import main
from dtviewer.data.edits import normalize_cell_text
from dtviewer.data.inference.convert import convert_series, convert_table_column
from dtviewer.data.source_table import ColumnType, ImportNoteAction
from dtviewer.errors import Error
from tests.helpers.source_tables import join_notes

RETIREMENTS = "born,retired / 25/03/55,yes / 14/07/58,yes / 21/05/75,no / 13/11/82,no"


def get_years(series):
    """Return the year of each date in `series`."""
    return series.dt.year.tolist()


def test_birth_dates_are_in_the_past(read_content):
    assert get_years(read_content(RETIREMENTS).frame["born"]) == [1955, 1958, 1975, 1982]


@pytest.mark.parametrize(
    ("name", "first_year"),
    [
        *((name, 1930) for name in ("born", "DOB", "D.O.B.", "patientDOB", "DoB", "date_of_birth", "Geburtsdatum")),
        *((name, 1969) for name in ("due", "DueDate", "maturity_date", "Expiry", "valid until")),
        *((name, 1940) for name in ("hired", "residue", "airborne", "premature")),
    ],
)
def test_default_window_follows_the_column_name(read_content, name, first_year):
    table = read_content(f"{name},y / 25/03/{first_year % 100},a / 25/03/{first_year % 100 - 1},b")
    assert get_years(table.frame[name]) == [first_year, first_year + 99]


@pytest.mark.parametrize("cell", ["25/03/55", "3/25/55", "25-Mar-55", "March 25, 55", "25.03.55 10:00 +0200"])
def test_note_states_the_assumed_window(read_column, cell):
    [note] = [note for note in read_column(cell, "2024-01-02").import_notes if "century" in note.text]
    assert "1940 to 2039 in “x”" in note.text
    assert note.action == ImportNoteAction("Change the century")


@pytest.mark.parametrize("cell", ["25/03/1955", "25.03.1955 10:00", "1955-03-25", "25Mar1955"])
def test_four_digit_years_get_no_note(read_column, cell):
    assert "century" not in join_notes(read_column(cell, cell, "?"))


def test_one_row_is_read_like_the_training_file(read_content):
    assert get_years(read_content("born / 25/03/35", column_types={"born": ColumnType.DATE}).frame["born"]) == [1935]


def test_first_year_overrides_the_default(read_content):
    assert get_years(read_content(RETIREMENTS, first_year=1969).frame["born"]) == [2055, 2058, 1975, 1982]


def test_first_year_suppresses_the_note(read_content):
    assert "century" not in join_notes(read_content(RETIREMENTS, first_year=1900))


def test_first_year_flag_is_applied(write_file, capsys):
    main(["tree", str(write_file(RETIREMENTS)), "--first-year", "1800", "--pruning", "none"])
    assert "186" in capsys.readouterr().out


@pytest.mark.parametrize("first_year", [30, -1930, 9901, "1930", 1930.5, True])
def test_invalid_first_year_is_refused(read_content, first_year):
    with pytest.raises(Error, match="first year option takes a year from 1000 to 9900"):
        read_content(RETIREMENTS, first_year=first_year)


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, "1935-02-01"), ({"date_order": "dmy"}, "1935-02-01"), ({"first_year": 1800}, "1835-02-01")],
)
def test_typed_cell_uses_the_column_window(read_content, options, expected):
    assert (
        normalize_cell_text("01/02/35", ColumnType.DATE, read_content(RETIREMENTS, **options).get_column_format("born"))
        == expected
    )


def test_typed_cell_uses_the_window_of_a_column_with_four_digit_years(read_content):
    table = read_content("born,y / 1955-03-25,a / 1975-05-21,b")
    assert normalize_cell_text("25/03/35", ColumnType.DATE, table.get_column_format("born")) == "1935-03-25"


def test_default_window_is_recorded(read_column):
    assert read_column("25/03/55", "14/07/58").column_formats["x"].first_year == 1940


def test_retype_uses_the_column_window(read_content):
    table = read_content("born,y / 25/03/35,a / 25/03/36,a / unknown,b / unknown,b", first_year=1800)
    assert get_years(convert_table_column(table, "born", ColumnType.DATE).dropna()) == [1835, 1836]


def test_convert_uses_the_series_name():
    assert get_years(convert_series(pd.Series(["25/03/35"], name="born"), ColumnType.DATE)) == [1935]
