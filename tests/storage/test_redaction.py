"""A saved project holds what the table shows, and no value that the user has erased."""

from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.data.encoding.column import DisplayNames
from dtviewer.data.preprocessing.steps import ValueOrder
from dtviewer.data.source_table import ColumnType, SourceTable
from dtviewer.document.document import Document
from dtviewer.document.edits.column_edits import remove_columns
from dtviewer.document.edits.value_edits import apply_display_names, apply_value_order
from dtviewer.model.config import ModelConfig
from tests.helpers.documents import create_inline_document, save_and_reopen

PEOPLE = (
    "name,town,salary,y / Zelda,Quito,71234.5,a / Ben,Bern,2.5,a / Cy,Bern,3.5,b / Di,Oslo,secret,b"
    " / Ed,OSLO,5.5,a / Flo,Oslo,6.5,b / Gus,Bern,7.5,b"
)


def read_archive(document, directory):
    save_and_reopen(document, directory)
    with ZipFile(directory / "project.dtree") as archive:
        return b"".join(archive.read(member) for member in archive.namelist())


@pytest.mark.parametrize("new_text", ["", "Anonymous"])
def test_overwritten_name_is_not_saved(new_text, tmp_path):
    document = create_inline_document(PEOPLE).with_cells({(0, "name"): new_text})
    assert b"Zelda" not in read_archive(document, tmp_path)


def test_overwritten_number_is_not_saved(tmp_path):
    content = read_archive(create_inline_document(PEOPLE).with_cells({(0, "salary"): "1"}), tmp_path)
    assert b"71234" not in content
    assert np.float64(71234.5).tobytes() not in content


def test_note_that_quotes_an_overwritten_cell_is_not_saved(tmp_path):
    assert b"secret" not in read_archive(create_inline_document(PEOPLE).with_cells({(3, "salary"): ""}), tmp_path)


def test_removed_column_is_not_saved(tmp_path):
    content = read_archive(remove_columns(create_inline_document(PEOPLE), ["name", "salary"]), tmp_path)
    assert b"Zelda" not in content
    assert b"secret" not in content


def test_order_and_display_names_do_not_keep_an_overwritten_value(tmp_path):
    document = apply_value_order(create_inline_document(PEOPLE), "town", ValueOrder(("Oslo", "Quito", "Bern")))
    document = apply_display_names(document, "town", DisplayNames(values={"Quito": "Capital"}))
    assert b"Quito" not in read_archive(document.with_cells({(0, "town"): ""}), tmp_path)


def test_pinned_tree_does_not_keep_a_column_that_it_does_not_use(tmp_path):
    document = create_inline_document(PEOPLE).with_cells({(1, "name"): "Yorick"})
    document = document.pin_tree(document).with_cells({(0, "name"): "", (1, "name"): ""})
    content = read_archive(document, tmp_path)
    assert b"Zelda" not in content
    assert b"Yorick" not in content


def test_pinned_tree_keeps_its_training_values(tmp_path):
    document = create_inline_document(PEOPLE)
    reopened = save_and_reopen(document.pin_tree(document).with_cells({(0, "salary"): "1"}), tmp_path)
    assert reopened.get_pinned_document().prepare_frame()["salary"][0] == 71234.5
    assert reopened.prepare_frame()["salary"][0] == 1


def test_erasing_cell_that_determined_date_order_does_not_change_other_cells(tmp_path):
    frame = pd.DataFrame({"day": pd.Categorical(["25/03/2020", "01/02/2020", "03/04/2020"]), "y": list("abb")})
    document = (
        Document(SourceTable("days", frame), ModelConfig("y"))
        .with_column_types({"day": ColumnType.DATE})
        .with_cells({(0, "day"): ""})
    )
    assert b"25/03" not in read_archive(document, tmp_path)
    assert save_and_reopen(document, tmp_path).prepare_frame()["day"].equals(document.prepare_frame()["day"])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(30))
def test_redaction_does_not_change_the_table_or_the_trees(seed, tmp_path):
    rng = np.random.default_rng(seed)
    values = {
        "level": ["low", "medium", "high", "LOW", ""],
        "town": ["Bern", "bern", "Oslo", "Quito", ""],
        "count": ["2", "3", "4", "7", "many"],
        "y": ["a", "b", "c"],
    }
    rows = [",".join(rng.choice(choices) for choices in values.values()) for _ in range(12)]
    document = create_inline_document(" / ".join([",".join(values), *rows]))
    for _ in range(8):
        name = str(rng.choice(list(values)))
        action = rng.choice(["edit", "edit", "retype", "pin"])
        if action == "edit":
            document = document.with_cells({(int(rng.integers(12)), name): str(rng.choice(values[name]))})
        elif action == "retype":
            document = document.with_column_types({name: ColumnType(rng.choice(["category", "as_typed"]))})
        else:
            document = document.pin_tree(document)
    reopened = save_and_reopen(document, tmp_path)
    assert reopened.prepare_frame().astype(object).equals(document.prepare_frame().astype(object))
    assert dtviewer.Model(reopened).to_dict() == dtviewer.Model(document).to_dict()
    if document.pinned:
        expected = dtviewer.Model(document.get_pinned_document()).to_dict()
        assert dtviewer.Model(reopened.get_pinned_document()).to_dict() == expected
