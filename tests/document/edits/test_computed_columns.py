"""Computed columns follow their inputs, never leak the target, and carry over to projects and other files."""

import json
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

from dtviewer.api import Model
from dtviewer.data.source_table import ColumnType, Role
from dtviewer.document.edits.column_edits import add_column, remove_columns, rename_column, retype_columns
from dtviewer.document.edits.computed_columns import format_column_expression, replace_expression
from dtviewer.document.edits.step_removal import remove_steps
from dtviewer.document.edits.table_replacement import replace_table
from dtviewer.document.step_list import list_step_groups
from dtviewer.errors import Error
from dtviewer.progress import Progress
from dtviewer.storage.project import open_project
from dtviewer.text.step_text import describe_steps
from tests.helpers.documents import create_inline_document, fit_document, list_notes, read_inline_table, save_and_reopen
from tests.helpers.expressions import CASES, create_input_document, list_values

LOANS = "amount,value,term,paid / 5,10,1,yes / 9,10,2,no / 30,40,2,no / 4,20,1,yes / 8,8,2,no / 6,12,1,yes"


@pytest.fixture
def document():
    """The loans, with a ratio and a column that is computed from it."""
    document = create_inline_document(LOANS).with_target("paid")
    return add_column(add_column(document, "ltv", "amount / value"), "high", "ltv > 0.6")


def list_attributes(document):
    return [column.name for column in fit_document(document).attributes]


def test_swapped_names_do_not_redirect_expression(document):
    for name, new_name in [("amount", "other"), ("value", "amount"), ("other", "loan `size`")]:
        document = rename_column(document, name, new_name)
    assert format_column_expression(document, "ltv") == "`loan ``size``` / amount"
    assert document.prepare_frame()["ltv"][0] == 0.5


def test_cell_edit_and_added_row_flow_through(document):
    frame = document.with_cells({(0, "amount"): "10", (1, "value"): "0"}).prepare_frame()
    assert list_values(frame["high"])[:2] == [True, None]


def test_input_is_removed_only_with_its_dependents(document):
    with pytest.raises(Error, match="“ltv” is computed from “value”"):
        remove_columns(document, ["value"])
    assert remove_columns(document, ["value", "ltv", "high"]).columns == ["amount", "term", "paid"]


def test_input_keeps_its_numbers_as_category(document):
    retyped = retype_columns(document, {"value": ColumnType.CATEGORY})
    assert retyped.prepare_frame()["ltv"].equals(document.prepare_frame()["ltv"])


def test_change_that_breaks_dependent_is_refused(document):
    with pytest.raises(Error, match="“high” could no longer be computed"):
        replace_expression(document, "ltv", '"long" if term > 1 else "short"')
    with pytest.raises(Error, match="does not give a date"):
        retype_columns(document, {"ltv": ColumnType.DATE})


def test_circular_expression_is_refused(document):
    with pytest.raises(Error, match="computed from itself"):
        replace_expression(document, "ltv", "high + 1")


def test_column_may_use_later_one(document):
    document = replace_expression(add_column(document, "half", "value / 2"), "ltv", "amount / half")
    assert document.prepare_frame()["ltv"][0] == 1
    sentences = [describe_steps(document, group) for group in list_step_groups(document)]
    assert sentences[-3:-1] == ["Compute “half” as value / 2.", "Compute “ltv” as amount / half."]


@pytest.mark.parametrize(
    ("target", "attributes", "reason"),
    [
        ("paid", ["amount", "value", "term", "ltv", "high", "monthly"], None),
        (
            "value",
            ["amount", "term", "paid", "monthly"],
            "“ltv” and “high” are excluded, because they are computed from",
        ),
        ("ltv", ["term", "paid"], "“monthly” is excluded, because it shares an input"),
        ("high", ["term", "paid"], "because the target “high” is computed from them"),
    ],
)
def test_columns_related_to_target_are_never_attributes(document, target, attributes, reason):
    document = add_column(document, "monthly", "amount / term").with_target(target)
    document = document.with_role(document.columns, Role.USED)
    assert list_attributes(document) == attributes
    assert [name for name in document.columns if document.get_role(name) is Role.USED] == attributes
    notes = " ".join(list_notes(document))
    assert reason in notes if reason else "excluded" not in notes


def test_columns_return_when_target_changes_back(document):
    assert list_attributes(document.with_target("ltv").with_target("paid")) == list_attributes(document)


def test_computed_integer_codes_become_classes_as_target(document):
    document = add_column(document, "band", "1 if ltv > 0.6 else 0").with_target("band")
    assert not document.is_regression
    assert not document.with_target("band").is_regression


def test_input_of_computed_target_can_be_weight(document):
    document = document.with_target("ltv").with_role(["value"], Role.WEIGHT)
    assert fit_document(document).training.dataset.weights.tolist() == [10, 10, 40, 20, 8, 12]
    assert "value" not in document.leaking_columns


def test_pinned_tree_does_not_gain_attribute(tmp_path):
    document = create_inline_document(LOANS)
    document = add_column(document.pin_tree(document), "ltv", "amount / value")
    reopened = save_and_reopen(rename_column(document, "ltv", "ratio"), tmp_path)
    assert list_attributes(reopened.get_pinned_document()) == ["amount", "value", "term"]


def test_every_expression_survives_saving(tmp_path):
    document = create_input_document()
    for index, text in enumerate(CASES):
        document = add_column(document, f"c{index}", text)
    assert save_and_reopen(document, tmp_path).pipeline == document.pipeline


def test_removed_expression_and_overwritten_input_are_not_saved(document, tmp_path):
    document = remove_steps(document, list_step_groups(document)[-1]).with_cells({(2, "amount"): "1"})
    reopened = save_and_reopen(document, tmp_path)
    assert list(reopened.pipeline.expressions) == ["ltv"]
    assert 30 not in reopened.table.frame["amount"].tolist()
    assert reopened.prepare_frame()["ltv"].equals(document.prepare_frame()["ltv"])


@pytest.mark.parametrize("expression", ["amount +", "unknown * 2", "ltv * 2", "gone * 2"])
def test_project_with_invalid_expression_is_refused(document, tmp_path, expression):
    save_and_reopen(document, tmp_path)
    with ZipFile(tmp_path / "project.dtree") as source, ZipFile(tmp_path / "bad.dtree", "w") as destination:
        manifest = json.loads(source.read("project.json"))
        step = next(step for step in manifest["choices"]["tree"]["pipeline"]["steps"] if step["step"] == "compute")
        step["expression"] = expression
        step["inputs"] |= {"ltv": {"kind": "number"}, "gone": {"kind": "number"}}
        for name in source.namelist():
            destination.writestr(name, json.dumps(manifest) if name == "project.json" else source.read(name))
    with pytest.raises(Error, match="is damaged"):
        open_project(tmp_path / "bad.dtree", Progress())


@pytest.mark.parametrize(
    "text", ["Value,amount,paid / 4,1,yes / 2,2,no", "value,amount,paid,ltv / 4,1,yes,7 / 2,2,no,7"]
)
def test_replaced_data_is_computed_from_its_inputs(document, tmp_path, text):
    replaced = save_and_reopen(replace_table(document, read_inline_table(text), keep_column_types=True), tmp_path)
    assert replaced.prepare_frame()["ltv"].tolist() == [0.25, 1]


@pytest.mark.parametrize("text", ["amount,paid / 1,yes / 2,no", "amount,value,paid / 1,low,yes / 2,high,no"])
def test_replaced_data_without_suitable_input_reports_removal(document, tmp_path, text):
    replaced = replace_table(document.with_target("high"), read_inline_table(text))
    assert "no suitable inputs for “ltv” and “high”" in " ".join(list_notes(replaced))
    assert "ltv" not in save_and_reopen(replaced, tmp_path).columns


def test_file_is_predicted_from_excluded_and_renamed_inputs(document, tmp_path):
    document = rename_column(document, "amount", "loan").with_role(["loan", "value", "term", "high"], Role.IGNORED)
    (tmp_path / "new.csv").write_text("Amount,value\n1,10\n19,20\n")
    Model.from_document(document).predict_file(tmp_path / "new.csv", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text("utf-8-sig").split()[-2:] == ["1,10,yes", "19,20,no"]


@pytest.mark.parametrize("seed", range(3))
def test_computed_attributes_do_not_make_rows_look_repeated(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({name: rng.integers(1, 25, 1500) for name in ("a", "b")})
    frame["y"] = np.where(frame["a"] > frame["b"], "p", "q")
    document = create_input_document(frame)
    plain_dataset = fit_document(document).training.dataset
    for name, text in {"ratio": "a / b", "total": "a + b", "product": "a * b"}.items():
        document = add_column(document, name, text)
    dataset = fit_document(document).training.dataset
    assert dataset.deduplicated_sample_count == plain_dataset.deduplicated_sample_count
    assert dataset.has_confirmed_subjects == plain_dataset.has_confirmed_subjects
