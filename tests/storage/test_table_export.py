"""Saving the table as CSV."""

from dataclasses import replace

import numpy as np
import pytest

import dtviewer
from dtviewer.data.source_table import ColumnType
from dtviewer.document.edits.column_edits import add_column, remove_columns, rename_column
from dtviewer.progress import Progress
from dtviewer.storage.table_export import save_document_table
from tests.helpers.documents import create_inline_document, save_and_reopen

LINES = [
    "level,rate,seen,town,y",
    "<5,3%,2024-01-05 10:00+02:00,Bern,a",
    "7.50,4%,2024-01-06 11:00+02:00,bern,a",
    "8,NA,2024-01-07 12:00+02:00,Oslo,b",
    "9,6%,2024-01-08 13:00+02:00,NA,b",
    "12,7%,2024-01-09 14:00+02:00,Oslo,b",
]


@pytest.fixture
def document():
    return create_inline_document(" / ".join(LINES))


@pytest.fixture
def save_lines(tmp_path):
    def save(document, **options):
        save_document_table(document, tmp_path / "saved.csv", Progress(), **options)
        return (tmp_path / "saved.csv").read_text("utf-8-sig").splitlines()

    return save


def test_unedited_cells_keep_source_text(document, save_lines):
    assert save_lines(document) == LINES


def test_reopened_project_saves_the_same_cells(document, save_lines, tmp_path):
    assert save_lines(save_and_reopen(document, tmp_path)) == LINES


def test_retyping_does_not_change_the_cells(document, save_lines):
    assert save_lines(document.with_column_types({"rate": ColumnType.CATEGORY})) == LINES


def test_only_edited_cells_change(document, save_lines):
    lines = save_lines(document.with_cells({(1, "rate"): "5", (1, "town"): ""}))
    assert lines == [*LINES[:2], "7.50,5,2024-01-06 11:00+02:00,,a", *LINES[3:]]


def test_columns_and_rows_are_those_on_screen(document, save_lines):
    document = add_column(rename_column(remove_columns(document, ["seen", "town"]), "rate", "share"), "extra")
    document = replace(document, edits=replace(document.edits, added_row_count=2)).with_cells({(5, "extra"): "x"})
    lines = save_lines(document)
    assert lines[:2] == ["level,share,y,extra", "<5,3%,a,"]
    assert lines[6:] == [",,,x"]


def test_selected_rows_keep_source_text(document, save_lines):
    assert save_lines(document, rows=np.array([0, 2])) == [LINES[0], LINES[1], LINES[3]]


def test_decimal_commas_read_back(save_lines, tmp_path):
    document = create_inline_document("x;y / 1,250;a / 2,5;a / 3,750;b").with_cells({(1, "x"): "2.25"})
    assert save_lines(document) == ["x;y", "1,250;a", "2,25;a", "3,750;b"]
    assert dtviewer.read_table(tmp_path / "saved.csv")["x"].tolist() == [1.25, 2.25, 3.75]
