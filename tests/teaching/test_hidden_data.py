"""Homework and decks hold nothing that their pages do not show."""

import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pptx import Presentation

import dtviewer
from dtviewer.api import Model
from dtviewer.cli import main
from dtviewer.data.encoding.column import DisplayNames
from dtviewer.data.options import ReadOptions
from dtviewer.data.transforms import Transform
from dtviewer.document.edits.value_edits import apply_display_names, apply_transform
from dtviewer.storage.opening import open_document
from tests.helpers.models import NULL_PROGRESS, load_sample_frame

pytestmark = pytest.mark.slow

FILTER_FLAGS = ["--ignore", "Salary", "--where", "Student", "!=", "Zelda"]


@pytest.fixture
def source(tmp_path):
    """The weather table with personal columns. Zelda is in the first row."""
    frame = load_sample_frame("weather")
    frame.insert(0, "Student", ["Zelda", *(f"Pupil {letter}" for letter in "abcdefghijklm")])
    frame.insert(1, "Salary", np.arange(14) * 137 + 71_003)
    frame.insert(2, "Team", list("ppqqrrssttuuvv"))
    frame.insert(3, "Joined", pd.date_range("2021-03-01", periods=14))
    frame.insert(4, "Age", np.arange(14) * 3 + 20.125)
    frame.to_csv(tmp_path / "class.csv", index=False)
    return tmp_path / "class.csv"


def run_homework(source, *flags):
    directory = source.parent / "out"
    assert main(["homework", str(source), "-o", str(directory), "--format", "pptx", *flags]) == 0
    return directory


def read_cells(path):
    return pd.read_csv(path, header=None, dtype=str, keep_default_na=False).to_numpy().tolist()


def read_row_tables(path):
    """Return the cells of each table of rows in a deck."""
    tables = [shape.table for slide in Presentation(path).slides for shape in slide.shapes if shape.has_table]
    grids = [[[cell.text.strip() for cell in row.cells] for row in table.rows] for table in tables]
    return [grid for grid in grids if grid[0][0] == "#"]


def read_xml(path):
    """Return every XML part of a deck, which includes its notes, alt text and metadata."""
    with zipfile.ZipFile(path) as archive:
        return "".join(archive.read(name).decode() for name in archive.namelist() if name.endswith(".xml"))


@pytest.mark.parametrize(("variant_count", "suffix"), [("0", ""), ("1", "-01")])
def test_table_equals_sheet(source, variant_count, suffix):
    flags = [*FILTER_FLAGS, "--group", "Team", "--time", "Joined", "--bins", "Age", "40", "--variants", variant_count]
    directory = run_homework(source, *flags)
    header, *rows = read_cells(directory / f"table{suffix}.csv")
    assert header == ["Age", "Outlook", "Temperature", "Humidity", "Windy", "Play"]
    assert len(rows) == 13
    assert {row[0] for row in rows} == {"up to 40", "over 40"}
    assert [row[1:] for row in read_row_tables(directory / f"sheet{suffix}.pptx")[0]] == [header, *rows]


def test_table_has_bins_of_binned_target(source):
    directory = run_homework(source, "--target", "Salary", "--bins", "Salary", "72000")
    assert set(dtviewer.read_table(directory / "table.csv")["Salary"]) == {"up to 72000", "over 72000"}


def test_table_has_display_names_and_logarithms(source, tmp_path):
    document = open_document(source, ReadOptions(), NULL_PROGRESS)
    document = apply_display_names(document, "Team", DisplayNames("Side", {"p": "first"}))
    document = apply_transform(document, "Age", Transform("log"))
    Model.from_document(document).homework(tmp_path / "out")
    table = dtviewer.read_table(tmp_path / "out" / "table.csv")
    assert table["Side"][0] == "first"
    assert table["log(Age)"][0] == pytest.approx(np.log(20.125))


def test_table_omits_excluded_rows(source, tmp_path):
    document = open_document(source, ReadOptions(), NULL_PROGRESS)
    config = document.config.with_changes(excluded_rows=frozenset({0}))
    Model.from_document(replace(document, config=config)).homework(tmp_path / "out")
    assert dtviewer.read_table(tmp_path / "out" / "table.csv")["Age"].min() == 23.125


@pytest.fixture
def weighted_source(tmp_path):
    load_sample_frame("weather").assign(Freq=[2, 1] * 7).to_csv(tmp_path / "counts.csv", index=False)
    return tmp_path / "counts.csv"


def test_weighted_table_equals_sheet(weighted_source):
    directory = run_homework(weighted_source, "--weight", "Freq")
    assert [row[1:] for row in read_row_tables(directory / "sheet.pptx")[0]] == read_cells(directory / "table.csv")


def test_variant_of_weighted_table_has_one_row_per_case(weighted_source):
    directory = run_homework(weighted_source, "--weight", "Freq", "--variants", "1")
    assert dtviewer.read_table(directory / "table-01.csv").shape == (21, 5)


def test_rows_are_numbered_from_one(source):
    directory = run_homework(source, *FILTER_FLAGS, "--ignore", "Joined", "Team", "Age")
    rows = read_row_tables(directory / "sheet.pptx")[0][1:]
    assert [row[0] for row in rows] == [str(number) for number in range(1, 14)]
    rainy_numbers = ", ".join(row[0] for row in rows if row[1] == "Rainy")
    assert f"Rainy (rows {rainy_numbers})" in read_xml(directory / "keys" / "key.pptx")


def test_sheet_and_key_do_not_quote_filter(source):
    directory = run_homework(source, *FILTER_FLAGS)
    for name in ("sheet.pptx", "keys/key.pptx"):
        xml = read_xml(directory / name)
        assert [word for word in ("Zelda", "Student", "Salary", "Pupil") if word in xml] == []


@pytest.mark.parametrize("flags", [["--caption", "Week 2"], ["--title", ""], ["--steps", "--caption", ""]])
def test_notes_do_not_quote_filter_that_slide_hides(source, tmp_path, flags):
    assert main(["export", str(source), "-o", str(tmp_path / "deck.pptx"), *FILTER_FLAGS, *flags]) == 0
    assert "Zelda" not in read_xml(tmp_path / "deck.pptx")


def test_chart_notes_and_alt_text_drop_replaced_caption(tmp_path):
    model = dtviewer.fit(load_sample_frame("penguins"), "species", pruning="none")
    model.export(tmp_path / "standard.pptx", content="regions")
    model.export(tmp_path / "replaced.pptx", content="regions", caption="Week 2")
    assert "fixed at typical values" in read_xml(tmp_path / "standard.pptx")
    assert "fixed at typical values" not in read_xml(tmp_path / "replaced.pptx")
