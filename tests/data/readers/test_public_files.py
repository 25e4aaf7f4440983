"""Third-party test files, which are not distributed with dtviewer. Skipped if they are absent."""

import json
from pathlib import Path

import pandas as pd
import pytest

from dtviewer.data.readers.reading import read_cells, read_file
from tests.helpers.source_tables import list_values

CORPUS_DIRECTORY = Path(__file__).parents[4] / "shared" / "csv-public"
pytestmark = pytest.mark.skipif(not CORPUS_DIRECTORY.is_dir(), reason="the public test files are absent")


@pytest.mark.parametrize(
    "name", ["simple", "comma_in_quotes", "escaped_quotes", "newlines", "utf8", "empty", "json", "quotes_and_newlines"]
)
def test_csv_spectrum_file_matches_reference(name):
    path = CORPUS_DIRECTORY / "csv-spectrum" / f"{name}.csv"
    expected = json.loads(path.with_suffix(".json").read_bytes())
    assert read_cells(path).to_dict("records") == expected
    assert read_file(path).frame.shape == (len(expected), len(expected[0]))


@pytest.mark.parametrize("number", ["001", "002", "003", "008", "009", "010", "051"])
def test_csvw_file_matches_reference(number):
    path = CORPUS_DIRECTORY / "csvw" / f"test{number}.csv"
    rows = [row["describes"][0] for row in json.loads(path.with_suffix(".json").read_bytes())["tables"][0]["row"]]
    expected = [[str(cell).strip() for key, cell in row.items() if key != "@id"] for row in rows]
    frame = read_file(path).frame
    if number == "009":
        expected = [[*row[:-1], pd.to_datetime(row[-1], format="%m/%d/%Y").date().isoformat()] for row in expected]
    assert frame.astype(str).to_numpy().tolist() == expected
    assert number == "051" or list(frame.columns) == list(rows[0])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("test_utf8.csv", "foo,bar,baz 1,2,3 4,5,ʤ"),
        ("test_utf8_bom.csv", "foo,bar,baz 1,2,3 4,5,ʤ"),
        ("test_utf16_little.csv", "a,b,c 1,2,3 4,5,ʤ"),
        ("test_utf16_big.csv", "a,b,c 1,2,3 4,5,ʤ"),
        ("test_latin1.csv", "a,b,c 1,2,3 4,5,©"),
        ("dummy.tsv", "a,b,c 1,2,3"),
        ("test_skip_lines.csv", "a,b,c 1,2,3"),
        ("test_locale.csv", "a,b 1.7,200000000"),
        ("test_locale_converted.csv", "a,b 1.7,200000000"),
    ],
)
def test_csvkit_file_matches_reference(name, expected):
    assert read_file(CORPUS_DIRECTORY / "csvkit" / name).frame.to_csv(index=False).split() == expected.split()


def test_carriage_return_line_endings_are_read():
    assert read_file(CORPUS_DIRECTORY / "csvkit/mac_newlines.csv").frame["a"].tolist() == ["1", "Once upon\ra time"]


def test_leading_empty_workbook_rows_are_skipped():
    frame = read_file(CORPUS_DIRECTORY / "csvkit/test_skip_lines.xlsx").frame
    assert list(frame.columns[:3]) == ["text", "date", "integer"]
    assert len(frame) == 5
    assert frame.iloc[0, :3].tolist() == ["Chicago Reader", pd.Timestamp(1971, 1, 1), 40]


def test_airedale_dates_and_amounts_are_parsed():
    frame = read_file(CORPUS_DIRECTORY / "clevercsv/airedale.csv").frame
    assert len(frame.columns) == 8
    assert frame["Payment Date"][0] == pd.Timestamp(2010, 7, 16)
    assert frame["Amount"][0] == 43774.58


def test_milk_first_row_is_parsed():
    assert list_values(read_file(CORPUS_DIRECTORY / "clevercsv/milk.csv").frame.iloc[0, :3]) == ["1987", None, 14718.2]
