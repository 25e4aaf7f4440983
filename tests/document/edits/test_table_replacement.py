"""Replacing or reloading the data keeps every reference to a column or a value, or reports it."""

import pytest

from dtviewer.data.condition import Filter, Operator
from dtviewer.data.encoding.column import DisplayNames
from dtviewer.data.preprocessing.steps import ValueOrder
from dtviewer.data.source_table import ColumnType
from dtviewer.document.edits.column_edits import add_column, remove_columns, rename_column, retype_columns
from dtviewer.document.edits.table_replacement import replace_table
from dtviewer.document.edits.value_edits import apply_display_names, apply_value_order
from dtviewer.model.config import ManualEdit
from tests.helpers.documents import create_inline_document, fit_document, list_notes, read_inline_table, save_and_reopen

PATIENTS = (
    "hiv,site,age,ill / pos,Test,30,Yes / neg,Test,41,No / neg,Test,52,No / pos,Test,35,Yes"
    " / neg,Live,33,No / pos,Live,64,No / neg,Demo,28,Yes / neg,Demo,45,No"
)
RESPELLED = PATIENTS.replace("hiv", "HIV").replace("Test", "TEST").replace("Yes", "yes").replace("No", "no")
GRAMS = "mass,y / 3100 g,a / 3200 g,a / 3900 g,a / 5100 g,b / 5300 g,b / 5600 g,b"
KILOGRAMS = "mass,y / 3.1 kg,a / 3.2 kg,a / 3.9 kg,a / 5.1 kg,b / 5.3 kg,b / 5.6 kg,b"


def replace_data(document, text):
    return replace_table(document, read_inline_table(text), keep_column_types=True)


def filter_site(document, operator, *values):
    return document.set_filters([Filter("site", operator, values=frozenset(values))])


@pytest.mark.parametrize(("yes", "no"), [("yes", "no"), ("TRUE", "FALSE"), ("1", "0")])
def test_cost_and_positive_class_follow_their_class(yes, no):
    document = create_inline_document(PATIENTS).with_settings(costs={"Yes": 5}, positive="No")
    result = fit_document(replace_data(document, PATIENTS.replace("Yes", yes).replace("No", no)))
    labels = result.dataset.target.labels
    assert dict(zip(labels, result.dataset.costs, strict=True)) == {yes: 5, no: 1}
    assert labels[result.resolved_config.positive_class] == no


@pytest.mark.parametrize("operator", [Operator.IN, Operator.NOT_IN])
def test_filter_follows_its_value(operator):
    document = filter_site(create_inline_document(PATIENTS), operator, "Test")
    assert fit_document(replace_data(document, RESPELLED)).tree.get_weight(0) == 4


def test_order_display_name_colour_and_manual_group_follow_their_values():
    document = apply_value_order(create_inline_document(PATIENTS), "site", ValueOrder(("Test", "Demo", "Live")))
    document = apply_display_names(document, "site", DisplayNames(values={"Test": "Trial"}))
    document = document.with_settings(manual_edits=(ManualEdit((), "split", "site", groups=(("Test",),)),))
    replaced = replace_data(document.with_display_options(colours={"Yes": "#112233"}), RESPELLED)
    result = fit_document(replaced)
    assert not result.stale_edits
    assert result.tree.get_split(0).column.display_labels == ("Trial", "Demo", "Live")
    assert replaced.display_options.colours == {"yes": "#112233"}


def test_pinned_tree_costs_follow_their_class():
    document = create_inline_document(PATIENTS)
    document = document.pin_tree(document.with_settings(costs={"Yes": 5}))
    assert replace_data(document, RESPELLED).pinned.config["costs"] == {"yes": 5}


def test_filter_does_not_pass_to_a_value_that_was_distinct():
    document = create_inline_document("site,x,y / aa,1,p / AA,2,q / AA,3,p / aa,4,q")
    document = filter_site(document.with_column_types({"site": ColumnType.VERBATIM_CATEGORY}), Operator.NOT_IN, "aa")
    replaced = replace_data(document, "site,x,y / AA,1,p / AA,2,q / AA,3,p")
    assert fit_document(replaced).tree.get_weight(0) == 3


def test_references_follow_spellings_that_are_merged():
    document = create_inline_document("x,y / 1,Yes / 2,Yes / 3,yes / 4,No").with_column_types(
        {"y": ColumnType.VERBATIM_CATEGORY}
    )
    merged = retype_columns(document.with_settings(costs={"yes": 3}), {"y": ColumnType.CATEGORY})
    assert merged.config["costs"] == {"Yes": 3}


def test_references_to_absent_values_are_reported():
    document = create_inline_document(PATIENTS).with_settings(costs={"Yes": 5}, positive="Yes")
    document = filter_site(document, Operator.NOT_IN, "Test")
    notes = " ".join(list_notes(replace_data(document, PATIENTS.replace("Yes", "Ill").replace("Test", "Trial"))))
    assert "The cost of “Yes” does not apply" in notes
    assert "“Yes”, does not apply" in notes
    assert "The filter on “site” names “Test”, which no row has." in notes


@pytest.mark.parametrize("is_reopened", [False, True])
def test_removed_column_stays_removed_under_another_spelling(is_reopened, tmp_path):
    document = remove_columns(create_inline_document(PATIENTS), ["hiv"])
    if is_reopened:
        document = save_and_reopen(document, tmp_path)
    assert replace_data(document, RESPELLED).columns == ["site", "age", "ill"]


def test_removed_column_stays_removed_after_a_file_without_it():
    document = remove_columns(create_inline_document(PATIENTS), ["hiv"])
    document = replace_data(document, "site,age,ill / Test,30,Yes / Live,41,No")
    assert replace_data(document, PATIENTS).columns == ["site", "age", "ill"]


def test_columns_keep_their_identity_across_files_with_either_naming():
    document = rename_column(remove_columns(create_inline_document("a,b,y / 1,5,p / 2,6,q"), ["a"]), "b", "a")
    document = replace_data(document, "a,y / 7,p / 8,q")
    assert document.prepare_frame()["a"].tolist() == [7, 8]
    assert replace_data(document, "a,b,y / 1,5,p / 2,6,q").prepare_frame()["a"].tolist() == [5, 6]


def test_new_column_does_not_take_a_name_that_is_in_use():
    document = rename_column(create_inline_document("a,b,y / 1,5,p / 2,6,q"), "b", "c")
    frame = replace_data(document, "a,b,c,y / 1,5,8,p / 2,6,9,q").prepare_frame()
    assert frame["c"].tolist() == [5, 6]
    assert frame["c (2)"].tolist() == [8, 9]


def test_file_column_replaces_the_added_column_of_its_name():
    document = add_column(create_inline_document("a,y / 1,p / 2,q"), "b")
    assert replace_data(document, "a,y,b / 1,p,5 / 2,q,6").prepare_frame()["b"].tolist() == [5, 6]


def test_column_renamed_in_the_file_keeps_its_role():
    document = create_inline_document(PATIENTS).with_settings(ignored_columns=("age",))
    replaced = replace_data(document, PATIENTS.replace("age", "years"))
    assert replaced.config.ignored_columns == ("years",)
    assert replaced.table_diff.renamed_columns == {"age": "years"}


def test_cell_edits_of_a_reopened_project_survive_the_same_rows(tmp_path):
    document = create_inline_document(PATIENTS).with_cells({(0, "age"): "31", (1, "site"): "Live"})
    assert replace_data(save_and_reopen(document, tmp_path), PATIENTS).edits == document.edits


@pytest.mark.parametrize("keep_column_types", [False, True])
def test_new_unit_is_shown_and_reported(keep_column_types, tmp_path):
    document = save_and_reopen(create_inline_document(GRAMS), tmp_path)
    replaced = replace_table(document, read_inline_table(KILOGRAMS), keep_column_types=keep_column_types)
    assert fit_document(replaced).tree.get_split(0).column.display_names.unit == "kg"
    assert "“mass” is now in kg, and was in g." in list_notes(replaced)


def test_new_unit_names_the_thresholds_that_were_not_converted():
    document = create_inline_document(GRAMS).set_filters([Filter("mass", Operator.LESS, 5500.0)])
    assert any("check your filter" in note for note in list_notes(replace_data(document, KILOGRAMS)))


def test_file_without_the_unit_drops_it():
    replaced = replace_data(create_inline_document(GRAMS), KILOGRAMS.replace(" kg", ""))
    assert fit_document(replaced).tree.get_split(0).column.display_names.unit == ""


def test_typed_unit_stays_while_the_file_gives_none():
    text = KILOGRAMS.replace(" kg", "")
    document = apply_display_names(create_inline_document(text), "mass", DisplayNames(unit="kg"))
    assert replace_data(document, text).config.display_names["mass"].unit == "kg"
