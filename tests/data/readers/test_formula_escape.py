"""Formula-like cells are escaped when they are written, and restored when they are read."""

import csv
from itertools import product

import openpyxl
import pandas as pd
import pytest

import dtviewer
from dtviewer.data.readers.formula_escape import escape_formula, unescape_formula
from dtviewer.data.readers.reading import read_cells, read_file, read_text
from dtviewer.data.source_table import ColumnType
from dtviewer.progress import Progress
from dtviewer.storage.csv_writing import save_table

SHORT_TEXTS = ["".join(characters) for length in range(6) for characters in product("'-=a5 \t", repeat=length)]


def read_raw_rows(path):
    """Return the rows of the CSV file at `path`, with their escapes."""
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.reader(stream))


def test_unescape_inverts_escape():
    assert [text for text in SHORT_TEXTS if unescape_formula(escape_formula(text)) != text] == []


def test_escaped_text_never_starts_a_formula():
    escaped_texts = [escape_formula(text).lstrip() for text in SHORT_TEXTS]
    assert [text for text in escaped_texts if text.startswith(("=", "-a", "-="))] == []


@pytest.mark.parametrize("text", ["'-inf-5'", "'tis", "'-5", "-5", "'007", "'", "a'=b"])
def test_other_text_is_unchanged_in_both_directions(text):
    assert escape_formula(text) == text
    assert unescape_formula(text) == text


@pytest.mark.usefixtures("small_and_large_file")
@pytest.mark.parametrize(
    "labels",
    [["+ve", "-ve"], ["=1+1", "@home"], ["'+ve", "+ve"], ["-5 to 0", "-a'"], ["'tis", "'twas"], ["-a,b", "+c"]],
)
@pytest.mark.parametrize("names", [["x", "y"], ["+/- error", "=y"]])
def test_saved_table_is_read_back_unchanged(tmp_path, labels, names):
    expected = dict.fromkeys(names, labels * 3)
    path = tmp_path / "saved.csv"
    save_table(pd.DataFrame(expected), path, Progress())
    assert read_file(path).frame.to_dict("list") == expected
    assert read_cells(path).to_dict("list") == expected


def test_escaped_and_plain_spellings_are_one_category(read_column):
    assert read_column("'+ve", "+ve", "'-ve").frame["x"].cat.categories.tolist() == ["+ve", "-ve"]


def test_escaped_number_with_unit_is_a_number(read_column):
    assert read_column("'-5 kg", "'-4 kg", "3 kg", "7 kg", "9 kg").frame["x"].tolist() == [-5, -4, 3, 7, 9]


def test_escape_after_a_padded_delimiter_is_removed(read_content):
    assert read_content("x, '+y / 2, '+ve / 5, '-ve").frame.to_dict("list") == {"x": [2, 5], "+y": ["+ve", "-ve"]}


def test_pasted_text_is_unescaped():
    assert read_text("x\ty\n1\t'+ve\n5\t'-ve\n").frame["y"].tolist() == ["+ve", "-ve"]


def test_repeated_escaped_header_is_skipped(read_content):
    assert read_content("'+x,y / 2,a / '+x,y / 5,b").frame.to_dict("list") == {"+x": [2, 5], "y": ["a", "b"]}


def test_escaped_header_matches_known_column(read_content):
    table = read_content("'+x, y / 2 / 5", column_types={"+x, y": ColumnType.NUMBER})
    assert table.frame.to_dict("list") == {"+x, y": [2, 5]}


def test_single_quoted_value_keeps_both_quotes(read_column):
    assert read_column("'-inf-5'", "'5-inf'").frame["x"].tolist() == ["'-inf-5'", "'5-inf'"]


def test_single_quote_dialect_is_still_detected(read_content):
    table = read_content("'x','y' / '-inf, 5','a' / '5, inf','b' / '-inf, 5','a'")
    assert table.frame["x"].tolist() == ["-inf, 5", "5, inf", "-inf, 5"]


def test_workbook_cells_are_not_unescaped(tmp_path):
    workbook = openpyxl.Workbook()
    for row in (["'+x", "y"], [2, "'+ve"], [5, "'-ve"]):
        workbook.active.append(row)
    workbook.save(tmp_path / "book.xlsx")
    assert read_file(tmp_path / "book.xlsx").frame.to_dict("list") == {"'+x": [2, 5], "y": ["'+ve", "'-ve"]}


def test_predicting_on_own_output_adds_no_second_apostrophe(write_file, tmp_path):
    path = write_file("+x,y / 2,+ve / 3,+ve / 8,-ve / 9,-ve")
    model = dtviewer.fit(dtviewer.read_table(path), target="y", pruning="none")
    model.predict_file(path, tmp_path / "first.csv")
    model.predict_file(tmp_path / "first.csv", tmp_path / "second.csv")
    assert read_raw_rows(tmp_path / "second.csv")[:2] == [
        ["'+x", "y", "predicted y", "predicted y (new)"],
        ["2", "'+ve", "'+ve", "'+ve"],
    ]
