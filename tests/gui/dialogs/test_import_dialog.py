"""The import dialog: date order, sheets and two-digit years."""

import openpyxl
import pytest
from PySide6.QtWidgets import QDialogButtonBox, QWidget

from dtviewer.data.options import ReadOptions
from dtviewer.gui.common.jobs import JobRunner
from dtviewer.gui.dialogs.import_dialog import ImportDialog
from dtviewer.text.labels.condition_text import format_edge_label
from tests.helpers.gui_driver import write_csv


@pytest.fixture
def dialog(qtbot):
    """An import dialog on pasted dates, opened with first_year=1920."""
    parent = QWidget()
    jobs = JobRunner(parent)
    yield ImportDialog(parent, jobs, "born,y\n25/03/25,a\n14/07/58,b\n", ReadOptions(first_year=1920))
    jobs.close()


def is_open_enabled(dialog):
    """Return whether the Open button of `dialog` is enabled."""
    return dialog.button_box.button(QDialogButtonBox.StandardButton.Open).isEnabled()


def test_ambiguous_dates_open_import_dialog(app, tmp_path):
    app.drop_file(write_csv(tmp_path, "when,y / 01/02/2024,a / 02/02/2024,a / 03/04/2024,b / 05/06/2024,b"))
    dialog = app.window.findChild(ImportDialog)
    dialog.combo_boxes["date_order"].setCurrentText("Day, month, year")
    app.wait_until_idle()
    assert dialog.preview_model.index(0, 0).data() == "2024-02-01"
    dialog.accept()
    app.wait_until_idle()
    assert format_edge_label(app.fitted_model.tree, 1).startswith("≤ 2024-0")


def test_another_sheet_can_be_selected(app, tmp_path):
    workbook = openpyxl.Workbook()
    for sheet, name in ((workbook.active, "first"), (workbook.create_sheet("Other"), "second")):
        for row in ((name, "y"), (2, "a"), (7, "b")):
            sheet.append(row)
    workbook.save(tmp_path / "book.xlsx")
    app.drop_file(tmp_path / "book.xlsx")
    app.trigger_command("import")
    dialog = app.window.findChild(ImportDialog)
    dialog.combo_boxes["sheet"].setCurrentText("Other")
    dialog.accept()
    app.wait_until_idle()
    assert app.get_card_titles()[0] == "second?"


def test_initial_first_year_is_kept(dialog):
    assert dialog.options == ReadOptions(first_year=1920)


def test_preview_uses_the_typed_first_year(dialog, qtbot):
    dialog.combo_boxes["first_year"].setCurrentText("1810")
    qtbot.waitUntil(lambda: dialog.preview_model.rowCount() > 0)
    assert dialog.preview_model.index(0, 0).data() == "1825-03-25"


@pytest.mark.parametrize("text", ["19", "soon", "9999"])
def test_invalid_first_year_disables_open(dialog, text):
    dialog.combo_boxes["first_year"].setCurrentText(text)
    assert not is_open_enabled(dialog)
    assert f"not “{text}”" in dialog.error_label.text()


def test_valid_first_year_enables_open_again(dialog):
    dialog.combo_boxes["first_year"].setCurrentText("19")
    dialog.combo_boxes["first_year"].setCurrentText("Automatic")
    assert is_open_enabled(dialog)
