"""Using the window without a pointer."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QListView,
    QSlider,
    QTableView,
    QWidget,
)

from dtviewer.gui.dialogs.export_dialog import ExportDialog
from dtviewer.gui.views.view import Page
from tests.helpers.gui_driver import SAMPLES_DIRECTORY
from tests.helpers.scene_checks import list_scene_texts

CONTROL_MODIFIER = Qt.KeyboardModifier.ControlModifier


@pytest.mark.slow
def test_open_inspect_prune_and_export_by_keyboard(app, dialog_stub, tmp_path):
    def press_key(*arguments):
        QTest.keyClick(QApplication.focusWidget() or app.window, *arguments)
        app.wait_until_idle()

    def focus_with_tab(widget):
        for _ in range(12):
            if not widget.hasFocus():
                press_key(Qt.Key.Key_Tab)
        assert widget.hasFocus()

    app.activate_window()
    dialog_stub.open_path = SAMPLES_DIRECTORY / "penguins.csv"
    dialog_stub.save_path = tmp_path / "slide.svg"
    press_key(Qt.Key.Key_O, CONTROL_MODIFIER)
    assert app.canvas.hasFocus()
    press_key(Qt.Key.Key_Down)
    assert app.selection.node == 1
    assert app.table_pane.model.rowCount() < 344

    press_key(Qt.Key.Key_F6)
    press_key(Qt.Key.Key_Down)
    assert app.selection.traced_row is not None
    press_key(Qt.Key.Key_F6)
    press_key(Qt.Key.Key_Down)
    press_key(Qt.Key.Key_Right)
    assert "H(S)" in list_scene_texts(app.get_panel("derivation").chart.scene)

    for _ in range(2):
        press_key(Qt.Key.Key_F6, Qt.KeyboardModifier.ShiftModifier)
    assert app.canvas.hasFocus()
    focus_with_tab(app.tree_pane.footer.size_slider)
    leaf_count = app.fitted_model.tree.leaf_count
    press_key(Qt.Key.Key_Left)
    assert app.fitted_model.tree.leaf_count == leaf_count - 1

    press_key(Qt.Key.Key_Comma, CONTROL_MODIFIER)
    focus_with_tab(app.get_setting_field("size"))
    press_key(Qt.Key.Key_3)
    assert app.fitted_model.tree.leaf_count == 3

    press_key(Qt.Key.Key_E, CONTROL_MODIFIER)
    dialog = app.window.findChild(ExportDialog)
    app.activate_window(dialog)
    focus_with_tab(dialog.format_box)
    press_key(Qt.Key.Key_Down)
    press_key(Qt.Key.Key_Return)
    assert "Gentoo" in dialog_stub.save_path.read_text(encoding="utf-8")


@pytest.mark.slow
def test_page_shortcuts(app):
    def press_key(*arguments):
        QTest.keyClick(QApplication.focusWidget() or app.window, *arguments)
        app.wait_until_idle()

    app.open_sample("penguins")
    app.activate_window()
    for index, page in reversed(list(enumerate(Page))):
        press_key(str(index + 1), Qt.KeyboardModifier.AltModifier)
        assert app.view_manager.current_page is page
    press_key("1", CONTROL_MODIFIER)
    assert app.tree_page.split_details.body.view.id == "derivation"
    press_key("2", CONTROL_MODIFIER)
    assert app.view_manager.current_page is Page.EVALUATE
    press_key("3", CONTROL_MODIFIER)
    assert app.view_manager.current_page is Page.RULES
    press_key("3", CONTROL_MODIFIER)
    assert app.view_manager.current_page is Page.EXPLAIN
    press_key("t", CONTROL_MODIFIER)
    assert app.tree_pane.step_bar.isVisible()


@pytest.mark.slow
def test_every_control_has_accessible_name(app):
    app.open_sample("penguins")
    app.trigger_command("pin")
    app.trigger_command("settings")
    control_types = (QAbstractButton, QComboBox, QAbstractSpinBox, QSlider, QTableView, QListView, QLineEdit)
    for page in Page:
        app.open_page(page)
        for control in app.window.findChildren(QWidget):
            is_inner_editor = isinstance(control.parentWidget(), (QComboBox, QAbstractSpinBox, QLineEdit, QTableView))
            if isinstance(control, control_types) and control.isVisible() and not is_inner_editor:
                name = QAccessible.queryAccessibleInterface(control).text(QAccessible.Text.Name)
                assert name, (page, control)
