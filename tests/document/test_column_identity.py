"""A model keeps reading the columns that it was trained on after they are renamed or removed."""

from dataclasses import replace

import pytest

import dtviewer
from dtviewer.data.condition import Filter, Operator
from dtviewer.document.edits.column_edits import add_column, remove_columns, rename_column
from dtviewer.model.config import ManualEdit
from dtviewer.progress import Progress
from dtviewer.storage.table_export import save_document_table
from tests.helpers.documents import create_inline_document, fit_document, join_lines, list_notes, save_and_reopen

# `score_fixed` determines the class, and `score` is in reverse order.
SCORES = "score,score_fixed,y / " + " / ".join(f"{9.5 - row},{row + 0.5},{'ab'[row >= 5]}" for row in range(10))
CLASSES = list("aaaaabbbbb")


def replace_removed_column(document):
    return rename_column(remove_columns(document, ["score"]), "score_fixed", "score")


def rename_in_chain(document):
    document = document.with_settings(ignored_columns=("score",))
    return rename_column(rename_column(document, "score", "old"), "score_fixed", "score")


def swap_names(document):
    return rename_column(rename_in_chain(document), "old", "score_fixed")


EDITS = [replace_removed_column, rename_in_chain, swap_names]


@pytest.fixture
def source_path(tmp_path):
    path = tmp_path / "scores.csv"
    path.write_text(join_lines(SCORES))
    return path


@pytest.mark.parametrize("edit", EDITS)
def test_predict_reads_the_original_column(edit, source_path):
    model = dtviewer.Model(edit(create_inline_document(SCORES)))
    assert list(model.predict(dtviewer.read_table(source_path))) == CLASSES


@pytest.mark.parametrize("edit", EDITS)
def test_reopened_project_predicts_the_original_file(edit, source_path, tmp_path):
    model = dtviewer.Model(save_and_reopen(edit(create_inline_document(SCORES)), tmp_path))
    model.predict_file(source_path, tmp_path / "out.csv")
    assert list(dtviewer.read_table(tmp_path / "out.csv")["predicted y"]) == CLASSES
    assert model.test(source_path).score == 1


@pytest.mark.parametrize("edit", EDITS)
def test_predict_reads_the_table_saved_under_the_new_names(edit, tmp_path):
    document = edit(create_inline_document(SCORES))
    save_document_table(document, tmp_path / "edited.csv", Progress())
    model = dtviewer.Model(document)
    assert model.test(tmp_path / "edited.csv").score == 1
    assert list(model.predict(document.prepare_frame())) == CLASSES


def test_removed_text_column_does_not_set_the_type_of_its_successor(tmp_path):
    text = "score;score_fixed;y / " + " / ".join(f"{'pq'[row % 2]};{row},5;{'ab'[row >= 5]}" for row in range(10))
    document = replace_removed_column(create_inline_document(text))
    (tmp_path / "original.csv").write_text(join_lines(text))
    save_document_table(document, tmp_path / "edited.csv", Progress())
    model = dtviewer.Model(document)
    assert [model.test(tmp_path / name).score for name in ("original.csv", "edited.csv")] == [1, 1]


def test_removed_column_does_not_stand_in_for_one_that_differs_only_in_case(tmp_path):
    document = remove_columns(create_inline_document(SCORES.replace("score_fixed", "SCORE")), ["score"])
    (tmp_path / "new.csv").write_text("score,y\n1.5,a\n")
    with pytest.raises(dtviewer.Error, match="no column named “SCORE”"):
        dtviewer.Model(document).test(tmp_path / "new.csv")


def test_filter_on_a_removed_column_does_not_pass_to_its_successor():
    document = create_inline_document(SCORES).set_filters([Filter("score", Operator.GREATER, 3.0)])
    document = replace_removed_column(document)
    assert fit_document(document).tree.get_weight(0) == 10
    assert any("no longer applies" in note for note in list_notes(document))


def test_manual_split_on_a_removed_column_does_not_pass_to_its_successor():
    document = create_inline_document(SCORES).with_settings(
        manual_edits=(ManualEdit((), "split", "score", thresholds=(2.0,)),)
    )
    result = fit_document(replace_removed_column(document))
    assert len(result.stale_edits) == 1
    assert result.tree.get_split(0).thresholds == (5,)


def test_added_column_with_a_removed_name_is_not_read_from_the_original_file(source_path):
    document = add_column(remove_columns(create_inline_document(SCORES), ["score"]), "score")
    document = document.with_cells({(row, "score"): str(row + 2) for row in range(10)})
    model = dtviewer.Model(document.with_settings(ignored_columns=("score_fixed",)))
    assert list(model.predict(document.prepare_frame())) == CLASSES
    with pytest.raises(dtviewer.Error, match="no column named “score”"):
        model.predict(dtviewer.read_table(source_path))


def test_query_does_not_read_a_removed_column_in_place_of_an_added_one(tmp_path):
    document = add_column(remove_columns(create_inline_document(SCORES), ["score"]), "score")
    document = document.with_cells({(row, "score"): str(row + 2) for row in range(10)})
    dtviewer.Model(document.with_settings(ignored_columns=("score_fixed",))).export(tmp_path / "tree.sql")
    query = (tmp_path / "tree.sql").read_text("utf-8")
    assert '"score (2)"' in query
    assert '"score"' not in query


def test_renaming_back_restores_the_document():
    document = create_inline_document(SCORES)
    assert rename_column(rename_column(document, "score", "other"), "other", "score") == document


def test_pinned_tree_follows_a_rename():
    document = create_inline_document(SCORES).with_settings(ignored_columns=("score",))
    document = rename_column(document.pin_tree(document), "score", "other")
    assert document.pinned.config == replace(document.config, ignored_columns=("other",))
