"""Applying cell edits and added rows to a source table."""

import pandas as pd
import pytest

from dtviewer.data.edits import TableEdits, normalize_cell_text
from dtviewer.data.options import ReadOptions
from dtviewer.data.preprocessing.pipeline import Pipeline
from dtviewer.data.preprocessing.preparation import TableState
from dtviewer.data.preprocessing.steps import SetType
from dtviewer.data.readers.reading import read_text
from dtviewer.data.source_table import ColumnType, SourceTable
from dtviewer.errors import Error
from tests.helpers.models import fit_frame, predict_labels

TABLE = read_text("n,day,colour,y\n1,2024-01-05,red,a\n2,2024-01-06,red,a\n3,2024-01-07,blue,b\n")


def prepare_frame(table, edits, *steps):
    return TableState(table, edits, Pipeline(steps)).prepare_frame()


def list_cells(frame, name):
    return frame[name].astype(object).where(frame[name].notna(), None).tolist()


def test_edits_are_parsed_into_new_frame():
    original_frame = TABLE.frame.copy()
    cells = {
        (0, "n"): "1,5",
        (1, "n"): "2.25",
        (2, "n"): " ",
        (0, "day"): "3 May 2020",
        (1, "colour"): "green",
        (1, "day"): "",
        (2, "colour"): "",
    }
    frame = prepare_frame(TABLE, TableEdits(cells=cells))
    assert list_cells(frame, "n") == [1.5, 2.25, None]
    assert list_cells(frame, "day") == [pd.Timestamp("2020-05-03"), None, pd.Timestamp("2024-01-07")]
    assert list_cells(frame, "colour") == ["red", "green", None]
    assert TABLE.frame.equals(original_frame)


def test_added_row_is_used_for_training_once_it_has_target():
    edits = TableEdits(cells={(3, "n"): "9"}, added_row_count=2)
    assert fit_frame(prepare_frame(TABLE, edits)).tree.get_weight(0) == 3
    frame = prepare_frame(TABLE, edits.with_cells({(3, "y"): "c"}))
    assert predict_labels(fit_frame(frame), frame)[:4] == ["a", "a", "b", "c"]


def test_text_in_numeric_column_is_rejected():
    with pytest.raises(Error, match="“many” is not a number"):
        normalize_cell_text("many", ColumnType.NUMBER, ReadOptions())


def test_text_edit_becomes_missing_when_column_is_numeric_again():
    edits = TableEdits({(0, "n"): "many", (1, "n"): "7"})
    assert list_cells(prepare_frame(TABLE, edits, SetType("n", ColumnType.CATEGORY)), "n") == ["many", "7", "3"]
    assert list_cells(prepare_frame(TABLE, edits, SetType("n", ColumnType.NUMBER)), "n") == [None, 7, 3]


def test_boolean_and_categorical_frame_columns_can_be_edited():
    table = SourceTable("Table", pd.DataFrame({"flag": [True, False], "code": pd.Categorical([1, 2])}))
    frame = prepare_frame(table, TableEdits(cells={(0, "flag"): "False", (2, "code"): "2"}, added_row_count=1))
    assert list_cells(frame, "flag") == ["False", "False", None]
    assert list_cells(frame, "code") == ["1", "2", "2"]
