"""Defining a computed column in the window, and using it there."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from dtviewer.gui.views.view import Page
from tests.helpers.gui_actions import (
    assert_change_is_undoable_and_saved,
    find_visible_dialog,
    get_column_caption,
    submit_form,
    trigger_column_action,
)
from tests.helpers.gui_driver import write_csv

LOANS = "amount,house value,paid / 5,10,yes / 9,10,no / 30,40,no / 4,20,yes / 8,8,no / 16,32,yes"


@pytest.fixture
def loans_app(app, tmp_path):
    """`app` with loans that are paid if a ratio is low."""
    app.drop_file(write_csv(tmp_path, LOANS))
    trigger_column_action(app, "paid", "Target")
    return app


def open_form(app, name, text=""):
    """Return the form for a new column, filled in with `name` and the expression `text`."""
    app.trigger_command("compute column")
    form = find_visible_dialog(app)
    form.name_edit.setText(name)
    form.expression_edit.setPlainText(text)
    return form


def update_preview(app, form):
    form.start_preview()
    app.wait_until_idle()


def test_name_is_completed_and_values_are_previewed(loans_app, dialog_stub, tmp_path):
    form = open_form(loans_app, "ltv")
    QTest.keyClicks(form.expression_edit, "amount / val")
    QTest.keyClick(form.expression_edit.popup, Qt.Key.Key_Tab)
    assert form.expression_edit.toPlainText() == "amount / `house value`"
    update_preview(loans_app, form)
    assert [form.preview_list.topLevelItem(1).text(column) for column in range(4)] == ["2", "9", "10", "0.9"]
    assert form.summary_label.text() == "Numbers from 0.2 to 1."
    submit_form(loans_app, form)
    assert loans_app.get_card_titles()[0].startswith("ltv")
    assert_change_is_undoable_and_saved(loans_app, dialog_stub, tmp_path)


def test_fault_is_underlined_and_form_stays_open(loans_app):
    form = open_form(loans_app, "ltv", "2 * amuont + 1")
    submit_form(loans_app, form)
    assert "The nearest: “amount”" in form.error_label.text()
    (selection,) = form.expression_edit.extraSelections()
    assert selection.cursor.selectedText() == "amuont"
    form.reject()


def test_cells_are_read_only_and_step_is_edited_again(loans_app):
    submit_form(loans_app, open_form(loans_app, "ltv", "amount / house_value"))
    page = loans_app.open_page(Page.DATA)
    model = loans_app.table_pane.model
    assert not model.flags(model.index(0, 3)) & Qt.ItemFlag.ItemIsEditable
    loans_app.edit_cell(0, 0, "7")
    assert loans_app.get_cell_text(0, 3) == "0.7"
    loans_app.click_widget(page.step_panel.rows[-1].edit_button)
    form = find_visible_dialog(loans_app)
    assert form.expression_edit.toPlainText() == "amount / `house value`"
    form.name_edit.setText("large")
    form.expression_edit.setPlainText("amount > 8")
    submit_form(loans_app, form)
    assert loans_app.get_cell_text(0, 3) == "False"
    trigger_column_action(loans_app, "large", "Target")
    assert get_column_caption(loans_app, "amount") == "number · excluded"
    assert "“amount” is excluded, because the target “large” is computed from it." in loans_app.notice_texts


def test_form_warns_of_column_computed_from_target(loans_app):
    form = open_form(loans_app, "flag", 'paid == "yes"')
    update_preview(loans_app, form)
    assert "would leak the target “paid”" in form.leakage_row.label.text()
    form.reject()


def test_predict_panel_asks_for_inputs(loans_app):
    submit_form(loans_app, open_form(loans_app, "ltv", "amount / house_value"))
    trigger_column_action(loans_app, "amount", "Excluded")
    panel = loans_app.open_view("predict")
    panel.row_box.setValue(0)
    assert list(panel.form.fields) == ["amount", "house value"]
    QTest.keyClicks(panel.form.fields["amount"], "900")
    QTest.keyClicks(panel.form.fields["house value"], "1000")
    loans_app.wait_until_idle()
    assert "this case: no" in panel.prediction_label.text()
    QTest.keyClicks(panel.form.fields["house value"], "0")
    loans_app.wait_until_idle()
    assert "this case: yes" in panel.prediction_label.text()
