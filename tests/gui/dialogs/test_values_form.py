"""Grouping, ordering and naming the values of a column."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit

from dtviewer.gui.dialogs.value_tree import ROW_COUNT_COLUMN
from dtviewer.text.labels.condition_text import format_edge_label
from tests.helpers.gui_actions import (
    assert_change_is_undoable_and_saved,
    find_visible_dialog,
    get_column_caption,
    submit_form,
    trigger_column_action,
)
from tests.helpers.gui_driver import write_csv


@pytest.mark.slow
def test_values_are_reordered_and_renamed(sizes_app, dialog_stub, tmp_path):
    form = trigger_column_action(sizes_app, "size", "Recode, order and name…")
    while form.value_list.topLevelItem(0).text(0) != "M":
        form.value_list.setCurrentItem(form.value_list.findItems("M", Qt.MatchFlag.MatchExactly)[0])
        sizes_app.click_widget(form.move_up_button)
    form.display_name_edit.setText("Shirt size")
    form.value_list.topLevelItem(0).setText(1, "S")
    submit_form(sizes_app, form)
    assert "both be shown as “S”" in form.error_label.text()
    form.value_list.topLevelItem(0).setText(1, "Medium")
    submit_form(sizes_app, form)
    assert get_column_caption(sizes_app, "size") == "ordered"
    assert sizes_app.get_card_titles()[0] == "Shirt size?"
    assert "Medium" in format_edge_label(sizes_app.fitted_model.tree, 1)
    assert_change_is_undoable_and_saved(sizes_app, dialog_stub, tmp_path)


@pytest.mark.slow
def test_typed_display_name_is_stored_as_its_value(sizes_app):
    form = trigger_column_action(sizes_app, "kind", "Recode, order and name…")
    form.value_list.topLevelItem(1).setText(1, "Quiet")
    submit_form(sizes_app, form)
    sizes_app.edit_cell(0, 2, "Quiet")
    assert sizes_app.get_cell_text(0, 2) == "q"


def select_values(form, *labels):
    """Select exactly the rows of `form` that have `labels`."""
    form.value_list.clearSelection()
    for label in labels:
        form.value_list.findItems(label, Qt.MatchFlag.MatchExactly | Qt.MatchFlag.MatchRecursive)[0].setSelected(True)


def list_top_rows(form):
    """Return the label and the row count of each ungrouped value and group."""
    return [(item.label, item.text(ROW_COUNT_COLUMN)) for item in form.value_list.top_items]


def test_target_values_are_grouped_and_edited_again(app, dialog_stub, tmp_path):
    app.drop_file(write_csv(tmp_path, "x,status / 1,Paid / 2,Paid / 3,Open / 8,Late / 9,Lost / 9,Lost"))
    trigger_column_action(app, "status", "Target")
    app.trigger_command("recode target")
    form = find_visible_dialog(app)
    select_values(form, "Late", "Lost")
    form.group_button.click()
    QTest.keyClicks(form.value_list.findChild(QLineEdit), "bad")
    QTest.keyClick(form.value_list.findChild(QLineEdit), Qt.Key.Key_Return)
    app.wait_until_idle()
    select_values(form, "Open")
    form.missing_button.click()
    assert list_top_rows(form) == [("bad", "3"), ("Paid", "2"), ("Missing", "1")]
    submit_form(app, form)
    assert app.fitted_model.target.labels == ("Paid", "bad")
    assert get_column_caption(app, "status") == "category · target"
    assert_change_is_undoable_and_saved(app, dialog_stub, tmp_path)

    form = trigger_column_action(app, "status", "Recode, order and name…")
    select_values(form, "Missing")
    form.ungroup_button.click()
    select_values(form, "Open", "bad")
    form.group_button.click()
    assert list_top_rows(form) == [("Paid", "2"), ("bad", "4")]
    submit_form(app, form)
    assert app.get_cell_text(2, 1) == "bad"
