"""Column roles, types and transforms. Each change can be undone and is saved."""

import pytest
from PySide6.QtWidgets import QApplication

from tests.helpers.gui_actions import (
    assert_change_is_undoable_and_saved,
    find_visible_dialog,
    get_column_caption,
    submit_form,
    trigger_column_action,
)


@pytest.mark.slow
@pytest.mark.parametrize("role", ["Weight", "Group", "Time"])
def test_column_menu_assigns_role(sizes_app, dialog_stub, tmp_path, role):
    trigger_column_action(sizes_app, "cost", role)
    assert get_column_caption(sizes_app, "cost") == f"number · {role.lower()}"
    assert "cost" not in sizes_app.get_split_scores()
    assert_change_is_undoable_and_saved(sizes_app, dialog_stub, tmp_path)


def test_incompatible_column_type_is_rejected(app):
    app.open_sample("weather")
    next(action for action in app.table_pane.create_column_menu(0).actions() if action.text() == "&Number").trigger()
    app.wait_until_idle()
    assert "Outlook" in app.notice_texts[0]
    assert app.get_card_titles()[0] == "Outlook?"


@pytest.mark.slow
def test_column_edits_survive_reload_and_never_overwrite_source(sizes_app, dialog_stub, tmp_path):
    sizes_app.trigger_command("add column")
    form = find_visible_dialog(sizes_app)
    form.name_edit.setText("kind")
    submit_form(sizes_app, form)
    assert "already a column" in form.error_label.text()
    form.name_edit.setText("extra")
    submit_form(sizes_app, form)
    form = trigger_column_action(sizes_app, "y", "Rename…")
    form.name_edit.setText("bought")
    submit_form(sizes_app, form)
    trigger_column_action(sizes_app, "cost", "Remove the column")
    sizes_app.trigger_command("reload")
    assert sizes_app.table_pane.model.column_names == ["size", "kind", "bought", "extra"]
    assert sizes_app.fitted_model.training.config.target == "bought"
    dialog_stub.save_path = tmp_path / "table.csv"
    sizes_app.trigger_command("save table")
    assert "never written to" in sizes_app.notice_texts[0]
    assert_change_is_undoable_and_saved(sizes_app, dialog_stub, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("is_pasted", [False, True])
def test_new_table_is_typed_and_saved_as_csv(app, dialog_stub, tmp_path, is_pasted):
    if is_pasted:
        QApplication.clipboard().setText("age\tbuys\n")
    app.trigger_command("paste" if is_pasted else "new")
    if not is_pasted:
        find_visible_dialog(app).names_edit.setPlainText("age\nbuys")
        submit_form(app, find_visible_dialog(app))
    app.type_in_cell(0, 0, "20\tno\t25\tno\t50\t=yes\t60\t=yes")
    dialog_stub.save_path = tmp_path / "typed.csv"
    app.trigger_command("save table")
    assert app.get_card_titles()[0] == "age?"
    assert get_column_caption(app, "age") == "number"
    assert dialog_stub.save_path.read_text("utf-8-sig").split() == [
        "age,buys",
        "20,no",
        "25,no",
        "50,'=yes",
        "60,'=yes",
    ]
    assert app.document_guard.has_unsaved_changes
    assert_change_is_undoable_and_saved(app, dialog_stub, tmp_path)


@pytest.mark.slow
def test_summary_names_log_transformed_target(sizes_app):
    trigger_column_action(sizes_app, "cost", "Target")
    trigger_column_action(sizes_app, "cost", "Logarithm")
    assert "predicts log(cost)" in sizes_app.summary_text


@pytest.mark.slow
def test_weight_column_rejects_logarithm(sizes_app):
    trigger_column_action(sizes_app, "cost", "Target")
    trigger_column_action(sizes_app, "cost", "Logarithm")
    trigger_column_action(sizes_app, "y", "Target")
    trigger_column_action(sizes_app, "cost", "Weight")
    trigger_column_action(sizes_app, "cost", "Logarithm")
    assert get_column_caption(sizes_app, "cost") == "number · weight"
    assert "is the weight" in sizes_app.notice_texts[0]
