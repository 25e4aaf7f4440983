"""Listing the preprocessing steps of a document as sentences, and removing any one of them."""

from dataclasses import replace

import pytest

from dtviewer.data.condition import Operator
from dtviewer.data.preprocessing.steps import ValueOrder
from dtviewer.data.source_table import ColumnType, Role
from dtviewer.data.transforms import Transform
from dtviewer.document.edits.column_edits import add_column, remove_columns, rename_column, retype_columns
from dtviewer.document.edits.filters import apply_filters, parse_filter
from dtviewer.document.edits.missing_codes import apply_missing_codes
from dtviewer.document.edits.step_removal import remove_steps
from dtviewer.document.edits.value_edits import apply_transform, apply_value_order
from dtviewer.document.step_list import list_step_groups
from dtviewer.errors import Error
from dtviewer.text.step_text import describe_steps
from tests.helpers.documents import create_inline_document, fit_document, save_and_reopen

TABLE = "id,age,income,rooms,hue,note,y / " + " / ".join(
    f"{row + 1},{20 + row * 7 % 31},{100 + row * 37 % 91},{row * 3 % 7 + 0.5},{'pqr'[row % 3]},{'uv'[row % 2]},"
    f"{'ab'[row % 5 > 1]}"
    for row in range(40)
)
# Each step by its sentence, in the order in which they apply.
CHANGES = {
    "Add the column “extra”.": lambda document: add_column(document, "extra"),
    "Remove the column “note”.": lambda document: remove_columns(document, ["note"]),
    "Rename “y” to “bought”.": lambda document: rename_column(document, "y", "bought"),
    "Read “rooms” as categories.": lambda document: retype_columns(document, {"rooms": ColumnType.CATEGORY}),
    "Add 2 rows.": lambda document: replace(document, edits=replace(document.edits, added_row_count=2)),
    "Edit “age” in row 4.": lambda document: document.with_cells({(3, "age"): "33"}),
    "Read 20 and 27 as missing in “age”.": lambda document: apply_missing_codes(document, "age", ["27", "20"]),
    "Order the values of “hue” as “r”, “p” and “q”.": lambda document: apply_value_order(
        document, "hue", ValueOrder(("r", "p", "q"))
    ),
    "Bin “income” at 120 and 150.5.": lambda document: apply_transform(
        document, "income", Transform("bins", (120.0, 150.5))
    ),
    "Keep the rows where “age” > 22.": lambda document: apply_filters(
        document, [parse_filter(document, "age", Operator.GREATER, ["22"])]
    ),
    "Exclude 2 rows.": lambda document: document.with_settings(excluded_rows=frozenset({1, 5})),
}


def create_changed_document(sentences):
    document = create_inline_document(TABLE)
    for sentence in sentences:
        document = CHANGES[sentence](document)
    return document


def list_sentences(document):
    return [describe_steps(document, group) for group in list_step_groups(document)]


def test_steps_are_listed_in_application_order():
    assert list_sentences(create_changed_document([])) == []
    assert list_sentences(create_changed_document(reversed(CHANGES))) == list(CHANGES)


@pytest.mark.parametrize("index", range(len(CHANGES)))
def test_removing_step_equals_never_making_it(index, tmp_path):
    document = create_changed_document(CHANGES)
    other_sentences = [sentence for other_index, sentence in enumerate(CHANGES) if other_index != index]
    expected_document = create_changed_document(other_sentences)
    actual_document = remove_steps(document, list_step_groups(document)[index])
    assert list_sentences(actual_document) == other_sentences
    assert actual_document.prepare_frame().equals(expected_document.prepare_frame())
    expected_weights = fit_document(expected_document).tree.nodes["weight"].tolist()
    assert fit_document(save_and_reopen(actual_document, tmp_path)).tree.nodes["weight"].tolist() == expected_weights


def test_many_removals_are_one_group_and_identifier_returns_excluded():
    original_document = create_inline_document(TABLE)
    document = remove_columns(original_document, ["id", "age", "income", "rooms"])
    (group,) = list_step_groups(document)
    assert remove_steps(document, group[1:2]).columns == ["age", "hue", "note", "y"]
    restored_document = remove_steps(document, group)
    assert restored_document.columns == original_document.columns
    assert restored_document.config.ignored_columns == ("id",)


def test_restored_column_leaves_pinned_tree_unchanged():
    document = remove_columns(create_inline_document(TABLE), ["age"])
    document = document.pin_tree(document)
    restored_document = remove_steps(document, list_step_groups(document)[0])
    pinned_document = restored_document.get_pinned_document()
    assert pinned_document.columns == restored_document.columns
    assert pinned_document.get_role("age") is Role.IGNORED
    assert restored_document.get_role("age") is Role.USED


def test_column_is_not_restored_over_its_name_or_from_saved_project(tmp_path):
    document = remove_columns(create_inline_document(TABLE), ["note"])
    renamed_document = rename_column(document, "hue", "note")
    with pytest.raises(Error, match="Rename that column first"):
        remove_steps(renamed_document, list_step_groups(renamed_document)[0])
    reopened_document = save_and_reopen(document, tmp_path)
    with pytest.raises(Error, match="does not hold the values"):
        remove_steps(reopened_document, list_step_groups(reopened_document)[0])


def test_saved_cell_edit_says_that_it_has_no_earlier_value(tmp_path):
    document = save_and_reopen(create_changed_document(["Edit “age” in row 4."]), tmp_path)
    assert list_sentences(document) == ["Fill in “age” in row 4."]


def test_removing_added_rows_drops_their_edits_and_exclusions():
    document = create_changed_document(["Add 2 rows."]).with_cells({(41, "age"): "9", (0, "age"): "8"})
    document = document.with_settings(excluded_rows=frozenset({2, 40}))
    document = remove_steps(document, list_step_groups(document)[0])
    assert list_sentences(document) == ["Edit “age” in row 1.", "Exclude row 3."]
