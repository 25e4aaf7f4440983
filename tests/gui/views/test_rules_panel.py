"""The table of rules."""

import pandas as pd
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from dtviewer.gui.views.registry import VIEWS
from dtviewer.gui.views.rules_model import RulesColumn
from tests.helpers.datasets import create_rare_buyers_frame, create_shops_frame
from tests.helpers.gui_driver import LEFT_BUTTON
from tests.helpers.models import create_random_frame


def list_cell_texts(panel, column):
    return [panel.rules_model.get_cell_text(row, column) for row in range(panel.rules_model.rowCount())]


def click_heading(panel, column):
    header = panel.table.horizontalHeader()
    x = header.sectionViewportPosition(column) + header.sectionSize(column) // 2
    QTest.mouseClick(header.viewport(), LEFT_BUTTON, pos=QPoint(x, header.height() // 2))


def test_rule_selects_its_node(app):
    app.open_sample("weather")
    app.click_cell(app.open_view("segments").table, 4)
    assert app.selection.node_path_text == "Outlook: Rainy → Windy: True"


def test_selected_leaf_selects_its_rule(app):
    app.open_sample("weather")
    app.click_node("Sunny", "High")
    table = app.open_view("segments").table
    assert [index.row() for index in table.selectionModel().selectedRows()] == [3]
    QTest.keyClick(table, Qt.Key.Key_Down)
    assert app.selection.node_path_text == "Outlook: Rainy → Windy: True"


def test_rules_are_copied_as_sentences(app):
    app.open_sample("weather")
    app.trigger_view_action("segments", "as sentences")
    first_line = QApplication.clipboard().text().splitlines()[0]
    assert first_line.startswith("If Outlook = Overcast then Play = Yes (4 rows, ")


def test_cumulative_columns_follow_the_sort_order(app):
    app.open_sample("weather")
    panel = app.open_view("segments")
    assert list_cell_texts(panel, RulesColumn.CUMULATIVE_ROWS) == ["29%", "50%", "64%", "86%", "100%"]
    assert list_cell_texts(panel, RulesColumn.CUMULATIVE_TARGET) == ["44%", "78%", "100%", "100%", "100%"]
    click_heading(panel, RulesColumn.ROWS)
    assert list_cell_texts(panel, RulesColumn.ROWS) == ["4", "3", "3", "2", "2"]
    assert list_cell_texts(panel, RulesColumn.CUMULATIVE_TARGET) == ["44%", "78%", "78%", "100%", "100%"]
    app.trigger_menu_item(panel.sort_menu, "Ascending")
    assert list_cell_texts(panel, RulesColumn.ROWS) == ["2", "2", "3", "3", "4"]


def test_docked_table_keeps_the_rule_and_the_rate_in_view(app):
    app.open_sample("weather")
    app.view_manager.dock_view(VIEWS["segments"])
    app.wait_until_idle()
    table = app.get_panel("segments").table
    assert table.horizontalHeader().length() <= table.viewport().width()
    assert not table.isColumnHidden(RulesColumn.RATE)
    assert table.columnWidth(RulesColumn.RULE) > table.viewport().width() / 2


@pytest.mark.slow
def test_last_of_many_wrapped_rules_scrolls_into_view(app, tmp_path):
    create_random_frame(0, 400).add_prefix("a rather long column name ").to_csv(tmp_path / "t.csv", index=False)
    app.drop_file(tmp_path / "t.csv")
    app.set_setting("pruning", "None")
    table = app.open_view("segments").table
    app.click_cell(table, 0)
    QTest.keyClick(table, Qt.Key.Key_End, Qt.KeyboardModifier.ControlModifier)
    app.wait_until_idle()
    assert table.currentIndex().row() == app.fitted_model.tree.leaf_count - 1
    assert table.viewport().rect().contains(table.visualRect(table.currentIndex()).center())


@pytest.mark.slow
def test_best_rule_is_selected_saved_and_copied(buyers_app, dialog_stub, tmp_path):
    dialog_stub.save_path = tmp_path / "best.csv"
    frame = create_rare_buyers_frame()
    expected_rows = frame[(frame.x0 > 6) & (frame.x1 > 7)].reset_index(drop=True)
    panel = buyers_app.open_view("segments")
    buyers_app.click_cell(panel.table, 0)
    assert buyers_app.selection.row_selection.indices.size == len(expected_rows)
    assert int(list_cell_texts(panel, RulesColumn.ROWS)[0]) == len(expected_rows)
    buyers_app.click_widget(panel.save_button)
    pd.testing.assert_frame_equal(pd.read_csv(dialog_stub.save_path), expected_rows)
    buyers_app.trigger_view_action("segments", "as a table")
    assert QApplication.clipboard().text().splitlines()[0].split("\t") == [
        *("node", "rule", "rows", "share", "answer", "rate", "low", "high", "lift"),
        *("cumulative_share", "captured"),
    ]


def test_rules_show_rates_in_test_file(app, dialog_stub, tmp_path):
    dialog_stub.open_path = tmp_path / "later.csv"
    create_shops_frame(0).to_csv(tmp_path / "shops.csv", index=False)
    create_shops_frame(1, (0.1, 0.25, 0.9)).to_csv(dialog_stub.open_path, index=False)
    app.drop_file(tmp_path / "shops.csv")
    app.click_widget(app.open_view("validation").test_file_button)
    panel = app.open_view("segments")
    assert not panel.table.isColumnHidden(RulesColumn.TEST_RATE)
    cells = zip(list_cell_texts(panel, RulesColumn.RULE), list_cell_texts(panel, RulesColumn.TEST_RATE), strict=True)
    drifted_rules = [rule for rule, test_rate in cells if "≠" in test_rate]
    assert len(drifted_rules) == 2
    assert all("town is b and" in " ".join(rule.split()) for rule in drifted_rules)
    assert any("differs significantly from training in 2 of" in notice for notice in app.notice_texts)
    app.click_widget(app.open_view("validation").remove_test_file_button)
    assert app.open_view("segments").table.isColumnHidden(RulesColumn.TEST_RATE)


@pytest.mark.slow
def test_member_rules_are_shown_only_on_request_and_labelled(app):
    app.open_sample("penguins")
    app.set_setting("ensemble", "Random forest")
    panel = app.open_view("segments")
    assert panel.ensemble_state.isVisible()
    assert panel.rules_model.rowCount() == 0
    app.click_widget(panel.show_member_button)
    assert panel.rules_model.rowCount() == app.fitted_model.tree.leaf_count
    assert panel.member_label.isVisible()
    app.trigger_view_action("segments", "as sentences")
    assert QApplication.clipboard().text().startswith("These are the rules of tree 1 of 100 only, not of the forest.")
    app.click_widget(panel.hide_member_button)
    app.click_widget(panel.single_tree_button)
    assert app.fitted_model.ensemble is None
    assert panel.table.isVisible()
    assert not panel.member_label.isVisible()
