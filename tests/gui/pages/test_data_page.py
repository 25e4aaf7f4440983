"""The Data page: the detailed table, the column list and the preprocessing steps."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from dtviewer.data.source_table import ColumnType
from dtviewer.gui.views.view import Page
from tests.helpers.gui_actions import (
    assert_change_is_undoable_and_saved,
    find_visible_dialog,
    get_column_caption,
    press_keys,
    submit_form,
    trigger_column_action,
)
from tests.helpers.repeated_rows import create_mice_frame


def list_sentences(page):
    return [row.sentence for row in page.step_panel.rows]


def trigger_add_item(app, page, submenu_title, column_name):
    action = next(action for action in page.add_menu.actions() if submenu_title in action.text().replace("&", ""))
    app.trigger_menu_item(action.menu(), column_name)


def drop_wide_table(app, directory, column_count):
    """Open a table of 12 rows, in which two of every seven columns are named "old". Return the names."""
    names = [f"{'old' if index % 7 < 2 else 'new'} {index}" for index in range(column_count)]
    values = np.random.default_rng(0).random((12, column_count)).round(2)
    pd.DataFrame(values, columns=names).assign(label=list("pq") * 6).to_csv(directory / "wide.csv", index=False)
    app.drop_file(directory / "wide.csv")
    return names


def test_header_has_details_only_on_data_page(app):
    app.open_sample("penguins")
    header = app.table_pane.header
    compact_height = header.height()
    assert not header.profiler.profiles
    app.open_page("data")
    assert header.profiler.profiles["sex"].missing_count == 11
    assert header.height() > 3 * compact_height
    app.open_page("tree")
    assert header.height() == compact_height


def test_only_columns_near_viewport_are_profiled(app, tmp_path):
    names = drop_wide_table(app, tmp_path, 140)
    page = app.open_page("data")
    profiles = app.table_pane.header.profiler.profiles
    assert names[0] in profiles
    assert names[90] not in profiles
    app.click_cell(page.column_list.view, 90)
    assert names[90] in profiles


def test_search_results_are_changed_together(app, tmp_path):
    old_names = [name for name in drop_wide_table(app, tmp_path, 70) if "old" in name]
    app.activate_window()
    app.trigger_command("columns")
    assert app.view_manager.current_page is Page.DATA
    page = app.main_view.get_page(Page.DATA)
    column_list = page.column_list
    QTest.keyClicks(QApplication.focusWidget(), "OLD")
    press_keys(app, Qt.Key.Key_Return, Qt.Key.Key_Delete)
    assert list(app.session.document.config.ignored_columns) == old_names
    app.trigger_menu_item(column_list.role_button.menu(), "Attribute")
    assert not app.session.document.config.ignored_columns
    app.trigger_menu_item(column_list.type_button.menu(), "Category")
    assert {app.session.document.get_column_type(name) for name in old_names} == {ColumnType.CATEGORY}
    assert len(page.step_panel.rows) == 1
    app.trigger_menu_item(column_list.edit_button.menu(), "Remove 20 columns")
    assert len(app.table_pane.model.column_names) == 51
    app.trigger_menu_item(page.step_panel.rows[0].edit_button.menu(), "Restore “old 7”")
    assert column_list.model.column_names == ["old 7"]


def test_step_is_added_edited_and_removed(sizes_app, dialog_stub, tmp_path):
    app = sizes_app
    page = app.open_page("data")
    assert page.step_panel.empty_state.isVisible()
    trigger_add_item(app, page, "logarithm", "cost")
    trigger_add_item(app, page, "missing-value codes", "cost")
    form = find_visible_dialog(app)
    form.codes_edit.setText("one")
    submit_form(app, form)
    assert "one" in form.error_label.text()
    form.codes_edit.setText("1")
    submit_form(app, form)
    assert list_sentences(page) == ["Read 1 as missing in “cost”.", "Take the logarithm of “cost”."]
    assert app.get_cell_text(0, 1) == ""

    app.click_widget(page.step_panel.rows[0].edit_button)
    form = find_visible_dialog(app)
    form.codes_edit.setText(form.codes_edit.text() + ", 8")
    submit_form(app, form)
    app.click_widget(page.step_panel.rows[1].remove_button)
    assert list_sentences(page) == ["Read 1 and 8 as missing in “cost”."]
    app.trigger_command("undo")
    assert len(page.step_panel.rows) == 2
    app.trigger_command("redo")
    assert_change_is_undoable_and_saved(app, dialog_stub, tmp_path)


def test_node_selection_shows_on_data_page(app):
    app.open_sample("weather")
    app.click_node("Sunny")
    app.open_page("data")
    assert app.table_pane.model.rowCount() == 5
    assert app.table_pane.card_header.subtitle_label.text().startswith("5 of 14 rows")
    app.click_widget(app.table_pane.selected_only_button)
    assert app.table_pane.model.rowCount() == 14
    assert app.table_pane.model.highlight_mask.sum() == 5


def test_row_is_added_from_page_without_table(sizes_app):
    sizes_app.open_page("rules")
    sizes_app.trigger_command("add row")
    assert sizes_app.view_manager.current_page is Page.DATA
    assert sizes_app.table_pane.view.active_editor


@pytest.mark.slow
def test_detected_subject_id_is_marked_as_group(app, tmp_path):
    frame = create_mice_frame("noisy number")
    frame.to_csv(tmp_path / "mice.csv", index=False)
    app.drop_file(tmp_path / "mice.csv")
    app.open_page("data")
    assert app.fitted_model.training.dataset.subject_id_names == ("mouse",)
    assert get_column_caption(app, "mouse") == "number · group"
    trigger_column_action(app, "mouse", "Attribute")
    assert get_column_caption(app, "mouse") == "number"
