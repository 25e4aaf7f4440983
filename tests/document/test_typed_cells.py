"""Typed cells are read as a file's cells are, and probable typing errors are pointed out."""

from dataclasses import replace

import msgspec
import pytest

from dtviewer.data.readers.reading import read_text
from dtviewer.document.document import Document
from dtviewer.document.edits.column_edits import create_document
from dtviewer.storage.decoding import decode_document
from dtviewer.storage.encoding import encode_document
from dtviewer.text.diagnostics.spelling_notes import iterate_spelling_notes


def type_document(texts):
    document = create_document(["size", "y"])
    document = replace(document, edits=replace(document.edits, added_row_count=len(texts)))
    return document.with_cells({(row, name): text for row, text in enumerate(texts) for name in ("size", "y")})


def list_labels(document):
    return document.prepare_frame()["y"].cat.categories.tolist()


def list_notes(document):
    return list(iterate_spelling_notes(document, document.prepare_frame()))


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["Yes", "yes", "no", "yes ", "NO", "no"], {"yes", "no"}),
        (["AA", "aa", "Aa", "AA"], {"AA", "Aa", "aa"}),
        (["red", "?", "N/A", "dark  red", "dark red", "dark red"], {"red", "dark red"}),
    ],
)
def test_typed_labels_are_merged_as_in_file(texts, expected):
    assert set(list_labels(type_document(texts))) == expected


def test_typed_scale_is_ordered():
    assert list_labels(type_document(["high", "low", "medium"])) == ["low", "medium", "high"]


def test_merged_spellings_can_be_kept_distinct():
    document = type_document(["yes", "Yes", "yes", "no"])
    note = list_notes(document)[-1]
    assert "“Yes” as “yes”" in note.text
    assert set(list_labels(note.actions[0].edit_document(document))) == {"Yes", "yes", "no"}


def test_typing_error_is_corrected_by_its_note():
    document = type_document(["medium", "low", "meduim", "medium", "high"])
    note = list_notes(document)[-1]
    assert note.text.startswith("“meduim” in row 3 of “y”")
    assert list_labels(note.actions[0].edit_document(document)) == ["low", "medium", "high"]


def reopen_document(document, *, is_from_earlier_release):
    record = encode_document(document)
    if is_from_earlier_release:
        record.tree.edits.merges_spellings = msgspec.UNSET
    return decode_document(record, document.table)


def test_earlier_project_keeps_its_labels_when_saved_again():
    document = type_document(["yes", "Yes", "yes", "no"])
    assert set(list_labels(reopen_document(document, is_from_earlier_release=False))) == {"yes", "no"}
    earlier_document = reopen_document(document, is_from_earlier_release=True)
    assert set(list_labels(reopen_document(earlier_document, is_from_earlier_release=False))) == {"Yes", "yes", "no"}


def test_earlier_project_without_variants_merges_later_typing():
    document = reopen_document(type_document(["red", "red", "blue"]), is_from_earlier_release=True)
    assert list_labels(document.with_cells({(2, "y"): "Red"})) == ["red"]


def test_edited_cell_takes_spelling_of_unedited_rows():
    document = Document.from_table(read_text("x,y\n1,yes\n2,no\n3,no\n4,paris\n"))
    document = document.with_cells({(1, "y"): "YES", (2, "y"): "YES", (3, "y"): "Paris"})
    assert document.prepare_frame()["y"].tolist() == ["yes", "yes", "yes", "Paris"]
