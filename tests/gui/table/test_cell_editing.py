"""Editing cells and rows."""

import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from dtviewer.document.edits.column_edits import remove_columns
from dtviewer.text.labels.condition_text import format_edge_label
from tests.helpers.gui_actions import get_column_caption
from tests.helpers.gui_driver import write_csv


@pytest.mark.slow
def test_edits_refit_tree_without_changing_source_file(app, tmp_path):
    path = write_csv(tmp_path, "x,y / 1,a / 2,a / 8,b / 9,b")
    original_bytes = path.read_bytes()
    app.drop_file(path)
    model = app.table_pane.model
    model.setData(model.index(1, 0), "6")
    app.wait_until_idle()
    assert format_edge_label(app.fitted_model.tree, 1) == "≤ 7"
    assert not model.setData(model.index(1, 0), "six")
    assert "six" in app.notice_texts[0]
    app.trigger_command("add row")
    for text in ("20\t", "c\r"):
        QTest.keyClicks(app.table_pane.view.indexWidget(app.table_pane.view.currentIndex()), text)
        app.wait_until_idle()
    assert app.fitted_model.tree.leaf_count == 3
    app.click_cell(app.table_pane.view, 4)
    app.trigger_command("exclude rows")
    assert app.fitted_model.tree.leaf_count == 2
    for _ in range(5):
        app.trigger_command("undo")
    assert format_edge_label(app.fitted_model.tree, 1) == "≤ 5"
    assert path.read_bytes() == original_bytes


def test_editor_stays_open_when_visible_rows_change(app):
    app.open_sample("weather")
    app.type_in_cell(0, 0, "Fo")
    app.selection.select_node(app.find_node("Rainy"))
    app.wait_until_idle()
    app.type_text("g\t")
    assert app.session.document.edits.cells == {(0, "Outlook"): "Fog"}


def test_tab_past_last_cell_adds_row(app):
    app.open_sample("weather")
    app.trigger_command("add row")
    app.type_text("Fog\tHot\tHigh\tTrue\tNo\tHail\tMild\t")
    app.wait_until_idle()
    assert [app.get_cell_text(row, 0) for row in (0, 14, 15)] == ["Sunny", "Fog", "Hail"]
    assert app.get_cell_text(14, 4) == "No"
    assert app.get_cell_text(15, 1) == "Mild"
    assert app.table_pane.model.rowCount() == 16


def test_shift_tab_does_not_wrap_to_last_row(app):
    app.open_sample("weather")
    app.type_in_cell(0, 0, "Fog")
    QTest.keyClick(app.table_pane.view.indexWidget(app.table_pane.view.currentIndex()), Qt.Key.Key_Backtab)
    assert app.table_pane.view.currentIndex().row() == 0


@pytest.mark.slow
def test_tab_advances_to_next_cell_during_refit(app):
    app.open_sample("weather")
    app.trigger_command("add row")
    view = app.table_pane.view
    for text in ("Foggy", "Mild"):
        editor = view.indexWidget(view.currentIndex())
        QTest.keyClicks(editor, f"{text}\t")
        app.wait_until_idle()
    assert app.session.frame.iloc[14, :2].tolist() == ["Foggy", "Mild"]


def test_typed_value_is_parsed_in_column_format(app, tmp_path):
    app.drop_file(write_csv(tmp_path, "sum;day;y / 2.037,5;25/01/2024;a / 1,125;26/01/2024;b / 4,5;27/01/2024;b"))
    app.edit_cell(0, 0, "1.250")
    app.edit_cell(0, 1, "01/02/2024")
    app.edit_cell(1, 0, app.get_cell_text(1, 0))
    assert app.session.frame["sum"].tolist() == [1250, 1.125, 4.5]
    assert app.session.frame["day"][0] == pd.Timestamp("2024-02-01")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "expected_first", "expected_caption"), [("very low", "very low", "ordered"), ("odd", "low", "category")]
)
def test_new_value_extends_or_removes_ordering(app, tmp_path, text, expected_first, expected_caption):
    app.drop_file(write_csv(tmp_path, "x,y / " + " / ".join(["low,a", "medium,b", "high,a"] * 3)))
    app.edit_cell(0, 0, text)
    assert app.session.frame["x"].cat.categories[0] == expected_first
    assert get_column_caption(app, "x") == expected_caption


def test_backspace_excludes_rows_on_macos(open_window, monkeypatch):
    monkeypatch.setattr("dtviewer.gui.table.table_pane.system", lambda: "Darwin")
    app = open_window()
    app.open_sample("weather")
    app.activate_window()
    app.click_cell(app.table_pane.view, 2)
    app.table_pane.view.setFocus()
    QTest.keyClick(app.table_pane.view, Qt.Key.Key_Backspace)
    assert app.session.document.config.excluded_rows == {2}


def test_hidden_table_refuses_edit_of_removed_column(app):
    app.open_sample("weather")
    app.open_page("rules")
    app.session.apply_change(remove_columns(app.session.document, ["Outlook"]), "Remove columns")
    app.wait_until_idle()
    model = app.table_pane.model
    assert not model.setData(model.index(0, model.column_names.index("Outlook")), "Rainy")
    assert not app.session.document.edits.cells
