"""Changing the target and the table of an imported model."""

from dataclasses import replace

from sklearn.tree import DecisionTreeClassifier

from dtviewer.data.source_table import Role, SourceTable
from dtviewer.document.document import Document
from dtviewer.document.edits.column_edits import add_column
from dtviewer.document.edits.model_constraints import constrain_edit
from dtviewer.document.edits.model_import import create_model_document
from dtviewer.document.edits.model_rebinding import (
    change_model_target,
    join_model,
    list_target_choices,
    replace_model_table,
)
from dtviewer.model.importers.sources import read_model_object
from dtviewer.progress import Progress
from tests.helpers.loan_models import create_loan_frame


def create_table(*column_names):
    frame = create_loan_frame().astype({"age": float})
    frame["late"] = (frame["repaid"] == "no").astype(float)
    frame["senior"] = (frame["age"] > 60).astype(float)
    return SourceTable("loans", frame[list(column_names)])


def import_coded_tree():
    """Return a tree of `income` and `age` whose classes are codes."""
    frame = create_loan_frame()
    tree = DecisionTreeClassifier(max_depth=2, random_state=0)
    return read_model_object(tree.fit(frame[["income", "age"]], (frame["repaid"] == "yes").astype(int)))


def test_choosing_a_target_among_unnamed_inputs_matches_them_again():
    model = replace(import_coded_tree(), has_column_names=False)
    document = join_model(Document.from_table(create_table("late", "income", "senior")), model, Progress(), "senior")
    corrected = change_model_target(document, "late", Progress())
    assert [column.name for column in corrected.config.imported_model.columns] == ["income", "senior"]


def test_removing_and_restoring_the_target_keeps_unnamed_inputs():
    model = replace(import_coded_tree(), has_column_names=False)
    document = Document.from_table(create_table("late", "income", "age"))
    document = join_model(document, model, Progress(), "late")
    assert list_target_choices(document) == ["late", "income", "age"]
    unlabelled = change_model_target(document, None, Progress())
    labelled = change_model_target(unlabelled, "late", Progress())
    for result in (unlabelled, labelled):
        assert [column.name for column in result.config.imported_model.columns] == ["income", "age"]
    assert labelled.pipeline.added_ids == document.pipeline.added_ids


def test_positive_class_and_threshold_follow_codes_that_a_table_names():
    document = create_model_document(import_coded_tree()).with_settings(positive="0", decision_threshold=0.7)
    table = create_table("income", "age", "repaid")
    table = replace(table, frame=table.frame.astype({"repaid": "category"}))
    joined = replace_model_table(document, table, Progress())
    assert joined.config["positive"] == "no"
    assert joined.config["decision_threshold"] == 0.7


def test_new_column_is_excluded_because_the_model_does_not_read_it():
    document = join_model(Document.from_table(create_table("income", "age", "late")), import_coded_tree(), Progress())
    assert constrain_edit(document, add_column(document, "note")).get_role("note") is Role.IGNORED
