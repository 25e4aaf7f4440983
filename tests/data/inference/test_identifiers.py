"""Detecting identifier columns."""

import numpy as np
import pandas as pd
import pytest

from dtviewer.data.inference.identifiers import find_identifier_columns
from dtviewer.data.inference.roles import infer_target
from dtviewer.data.options import ReadOptions
from dtviewer.progress import Progress
from dtviewer.storage.opening import open_document
from dtviewer.text.diagnostics.notes import collect_notes
from tests.helpers.models import SAMPLES_DIRECTORY


@pytest.mark.parametrize(
    ("name", "cells", "is_identifier"),
    [
        ("Day", [f"D{day}" for day in range(1, 15)], True),
        ("Day", range(1, 15), True),
        ("PassengerId", range(892, 920), True),
        ("customer_id", [913, 27, 455, 8], True),
        ("Unnamed: 0", range(10), True),
        ("Name", ["Ann", "Bo", "Cy", "Di", "Ed", "Flo"], True),
        ("store_id", [1, 2, 1, 2, 3, 3], False),
        ("income", [913, 27, 455, 8, 77, 120, 64], False),
        ("x", range(1, 100), False),
        ("humid", [1, 5, 9, 12, 40, 41], False),
        ("colour", ["red", "green", "blue"], False),
        ("when", pd.date_range("2024-01-01", periods=40), False),
        (3, np.linspace(0, 1, 40), False),
    ],
)
def test_find_identifier_columns_uses_name_and_values(name, cells, is_identifier):
    frame = pd.DataFrame({name: cells, "other": "a", "y": "b"})
    assert find_identifier_columns(frame, "y") == ([name] if is_identifier else [])


def test_only_attribute_is_never_an_identifier():
    assert find_identifier_columns(pd.DataFrame({"id": range(20), "y": "a"}), "y") == []


def test_sample_datasets_have_no_identifiers_or_notes():
    documents = [open_document(path, ReadOptions(), Progress()) for path in SAMPLES_DIRECTORY.glob("*.csv")]
    assert len(documents) >= 4
    for document in documents:
        assert find_identifier_columns(document.table.frame, infer_target(document.table.frame)) == []
        assert list(collect_notes(document, document.prepare_frame(), None, None, Progress())) == []


def test_high_cardinality_codes_are_identifiers_but_repeated_categories_are_not():
    rows = range(300)
    frame = pd.DataFrame(
        {
            "ticket": [f"A/{row * 2 // 3}" for row in rows],
            "cabin": [f"C{row // 6}" if row % 4 == 0 else None for row in rows],
            "town": [f"Town {row // 3}" for row in rows],
            "survived": ["yes", "no"] * 150,
        }
    )
    for table in (frame, frame.astype("category")):
        assert find_identifier_columns(table, "survived") == ["ticket", "cabin"]


@pytest.mark.parametrize("name", ["Tid", "编号", "RID", "dose", "Nº", "N°", "N"])
def test_row_number_is_ignored_under_any_name(run_tree_command, name):
    root, stderr = run_tree_command(f"{name},refund,y / 1,a,no / 2,b,no / 3,a,no / 4,b,yes / 5,b,yes / 6,b,yes")
    assert root["attribute"] == "refund"
    assert f"“{name}” looks like an identifier" in stderr


@pytest.mark.parametrize("name", ["id", "Lfd"])
@pytest.mark.parametrize("cell", ["", "inf"])
def test_row_number_with_invalid_cell_is_ignored(open_content, name, cell):
    rows = " / ".join(f"{cell if row == 3 else row},{'ab'[row % 2]},{'pq'[row > 5]}" for row in range(1, 13))
    assert open_content(f"{name},x,y / {rows}").config.ignored_columns == (name,)
