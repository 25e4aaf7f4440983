"""Recoding merges labels, and whatever refers to them follows."""

from dataclasses import replace

import pytest

from dtviewer.data.condition import Filter, Operator
from dtviewer.data.encoding.column import DisplayNames
from dtviewer.data.source_table import ColumnType
from dtviewer.document.edits.column_edits import add_column, retype_columns
from dtviewer.document.edits.computed_columns import format_column_expression
from dtviewer.document.edits.recoding import apply_groups_from_text, apply_recoding, count_original_labels
from dtviewer.document.edits.step_removal import remove_steps
from dtviewer.document.edits.table_replacement import replace_table
from dtviewer.document.edits.value_edits import apply_display_names, apply_order_from_text, get_value_order
from dtviewer.document.step_list import list_step_groups
from dtviewer.errors import Error
from dtviewer.model.config import ManualEdit
from tests.helpers.documents import create_inline_document, fit_document, read_inline_table, save_and_reopen
from tests.helpers.expressions import create_input_document, list_values

LOANS = "size,status / low,Paid / low,Paid / medium,Open / high,Late / high,Lost / medium,Paid"
GROUPS = {"Late": "bad", "Lost": "bad", "Paid": "good", "Open": None}


@pytest.fixture
def document():
    """Loans with four statuses."""
    return create_inline_document(LOANS).with_target("status")


def test_target_is_merged_and_missing_rows_do_not_train(document):
    recoded = apply_recoding(document, "status", GROUPS)
    model = fit_document(recoded)
    assert model.target.labels == ("bad", "good")
    assert model.training.dataset.missing_row_counts == {"status": 1}
    assert count_original_labels(recoded, "status") == {"Late": 1, "Lost": 1, "Open": 1, "Paid": 3}


def test_class_references_follow_groups_and_their_removal(document):
    document = document.with_class_settings("Lost", {"Lost": 5}).with_display_options(colours={"Paid": "#112233"})
    document = apply_display_names(document, "status", DisplayNames(values={"Lost": "Written off"}))
    recoded = apply_recoding(document, "status", GROUPS)
    assert (recoded.config["positive"], recoded.config["costs"]) == ("bad", {"bad": 5})
    assert recoded.display_options.colours == {"good": "#112233"}
    assert fit_document(recoded).target.display_labels == ("bad", "good")
    restored = remove_steps(recoded, list_step_groups(recoded)[-1])
    assert restored.config["costs"] == {"Late": 5, "Lost": 5}
    assert restored.prepare_frame().equals(document.prepare_frame())


def test_positive_class_that_becomes_missing_is_dropped(document):
    assert apply_recoding(document.with_class_settings("Open", None), "status", GROUPS).config["positive"] is None


def test_filter_order_manual_split_and_expression_follow(document):
    document = apply_order_from_text(document, "size", ["high", "medium", "low"])
    document = add_column(document, "is low", 'size == "low"')
    document = document.set_filters([Filter("size", Operator.IN, values=frozenset({"low", "high"}))])
    edit = ManualEdit((), "split", "size", groups=(("low",), ("medium",)), missing_branch=2)
    document = replace(document, config=document.config.with_manual_edit((), edit))
    recoded = apply_recoding(document, "size", {"low": "small", "medium": "small"})
    assert recoded.config.filters[0].values == {"small", "high"}
    assert get_value_order(recoded, "size").values == ("high", "small")
    assert recoded.config.manual_edits[0].groups == (("small",),)
    assert recoded.config.manual_edits[0].missing_branch == 1
    assert not fit_document(recoded).training.stale_edits
    assert format_column_expression(recoded, "is low") == 'size == "small"'


@pytest.mark.parametrize(("member", "is_ordered"), [("medium", True), ("high", False)])
def test_scale_stays_ordered_only_if_groups_are_adjacent(document, member, is_ordered):
    recoded = apply_recoding(document, "size", {"low": "merged", member: "merged"})
    assert get_value_order(recoded, "size").is_ordered is is_ordered


def test_label_that_differs_only_in_case_stays_separate():
    recoded = apply_recoding(create_input_document(), "code", {"a": "x", "b": "x"})
    assert list_values(recoded.prepare_frame()["code"]) == ["x", "A", "x", "x", None]


def test_swapped_labels_survive_redaction(document, tmp_path):
    document = apply_recoding(document, "status", {"Paid": "Late", "Late": "Paid", "Lost": "Paid"})
    document = document.with_cells({(4, "status"): "Open"})
    reopened = save_and_reopen(document, tmp_path)
    assert list_values(reopened.prepare_frame()["status"]) == ["Late", "Late", "Open", "Paid", "Open", "Late"]
    assert "Lost" not in repr(reopened.pipeline)


def test_replaced_data_takes_old_labels_in_other_spellings(document):
    table = read_inline_table("size,status / low,PAID / high,late / low,New")
    replaced = replace_table(apply_recoding(document, "status", GROUPS), table)
    assert list_values(replaced.prepare_frame()["status"]) == ["good", "bad", "New"]


def test_recoded_codes_stay_categories_when_target_changes():
    document = create_inline_document(
        "x,stars,y / " + " / ".join(f"{i % 4},{i % 3 + 1},{'pq'[i % 2]}" for i in range(12))
    )
    document = apply_recoding(document.with_target("stars"), "stars", {"1": "low", "2": "low"}).with_target("y")
    assert get_value_order(document, "stars").values == ("3", "low")
    assert retype_columns(document, {"stars": ColumnType.NUMBER}).prepare_frame()["stars"].sum() == 24


def test_existing_group_can_be_member(document):
    recoded = apply_groups_from_text(apply_recoding(document, "status", GROUPS), "status", [("risky", ["bad", "open"])])
    assert list_values(recoded.prepare_frame()["status"]) == ["good", "good", "risky", "risky", "risky", "good"]


def test_recoding_that_leaves_nothing_is_refused(document):
    with pytest.raises(Error, match="Every value"):
        apply_recoding(document, "status", dict.fromkeys(GROUPS))
    filtered = document.set_filters([Filter("status", Operator.IN, values=frozenset({"Open"}))])
    with pytest.raises(Error, match="No row would pass"):
        apply_recoding(filtered, "status", GROUPS)
