"""Saving and reopening a project preserves the document."""

from dataclasses import fields, replace

import numpy as np
import pytest

from dtviewer.data.edits import TableEdits
from dtviewer.errors import Error
from dtviewer.storage.project import open_project, save_project
from tests.helpers.models import NULL_PROGRESS
from tests.helpers.project_documents import assert_same_document, create_full_document, create_preprocessed_document


def test_round_trip_keeps_every_field(project_path):
    opened = open_project(project_path, NULL_PROGRESS)
    assert_same_document(opened, create_full_document())
    assert opened.config == create_full_document().config


def test_round_trip_keeps_import_notes(tmp_path):
    document = replace(create_full_document(), edits=TableEdits())
    save_project(document, tmp_path / "p.dtree", NULL_PROGRESS)
    opened = open_project(tmp_path / "p.dtree", NULL_PROGRESS)
    assert [(note.text, note.column) for note in opened.table.import_notes] == [
        (note.text, note.column) for note in document.table.import_notes
    ]
    assert any(note.action and note.action.column_types for note in opened.table.import_notes)


def create_document_with_every_field():
    document = create_preprocessed_document().with_cells({(0, "town"): "BASEL", (1, "town"): "Basel"})
    return replace(document, edits=replace(document.edits, keeps_typed_labels=True))


def test_round_trip_keeps_preprocessing(tmp_path):
    document = create_document_with_every_field()
    save_project(document, tmp_path / "p.dtree", NULL_PROGRESS)
    opened = open_project(tmp_path / "p.dtree", NULL_PROGRESS)
    assert_same_document(opened, document)
    assert opened.table.column_formats == document.table.column_formats


def test_preprocessed_document_sets_every_field():
    document = create_document_with_every_field()
    for part in (document.display_options, document.edits, document.config):
        default = type(part)("") if part.__class__ is type(document.config) else type(part)()
        names = {field.name for field in fields(part)} - {"imported_model"}  # test_imported_models.py has that
        assert [name for name in names if getattr(part, name) == getattr(default, name)] == []


def test_numpy_integers_are_serialized(tmp_path):
    document = (
        create_full_document()
        .with_settings(excluded_rows=frozenset(np.arange(2)))
        .with_display_options(member_index=np.int64(1))
    )
    save_project(document, tmp_path / "p.dtree", NULL_PROGRESS)
    assert_same_document(open_project(tmp_path / "p.dtree", NULL_PROGRESS), document)


def test_invalid_document_is_not_saved(project_path):
    with pytest.raises(Error, match="Could not save"):
        save_project(
            create_full_document().with_display_options(colours={"yes": "reddish"}), project_path, NULL_PROGRESS
        )
    assert_same_document(open_project(project_path, NULL_PROGRESS), create_full_document())
