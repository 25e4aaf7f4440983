"""Text that is still in an editor when a command runs."""

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

from dtviewer.gui.dialogs.export_dialog import ExportDialog
from dtviewer.progress import Progress
from dtviewer.storage.project import open_project
from tests.helpers.gui_actions import read_saved_cells
from tests.helpers.gui_driver import wait_until


def test_save_then_quit_keeps_pending_cell_text(app, dialog_stub, project_path):
    app.type_in_cell(0, 0, "Fog")
    app.trigger_command("save", wait=False)
    app.trigger_command("quit", wait=False)
    wait_until(lambda: not app.window.isVisible())
    assert read_saved_cells(project_path) == {(0, "Outlook"): "Fog"}
    assert dialog_stub.prompts == []


def test_save_commits_pending_setting(app, project_path):
    app.trigger_command("settings")
    QTest.keyClicks(app.get_setting_field("min_gain"), "0.2")
    app.trigger_command("save")
    assert open_project(project_path, Progress()).config["min_gain"] == 0.2


@pytest.mark.slow
@pytest.mark.parametrize("command", ["quit", "paste", "sample penguins"])
def test_pending_cell_text_prompts(app, dialog_stub, command):
    dialog_stub.response = QMessageBox.StandardButton.Cancel
    app.open_sample("weather")
    QApplication.clipboard().setText("size\tripe\n1\tno\n8\tyes\n")
    app.type_in_cell(0, 0, "Fog")
    app.trigger_command(command)
    assert len(dialog_stub.prompts) == 1
    assert app.get_cell_text(0, 0) == "Fog"
    assert app.window.isVisible() is True


@pytest.mark.slow
def test_reload_and_export_commit_pending_cell_text(app, dialog_stub, tmp_path):
    app.open_sample("weather")
    app.type_in_cell(0, 0, "Fog")
    app.trigger_command("reload")
    app.type_in_cell(1, 0, "Hail")
    dialog_stub.save_path = tmp_path / "tree.svg"
    app.trigger_command("export")
    dialog = app.window.findChild(ExportDialog)
    dialog.format_box.setCurrentIndex(dialog.format_box.findData(".svg"))
    app.click_widget(dialog.export_button)
    assert all(
        text in dialog_stub.save_path.read_text(encoding="utf-8") for text in ("Fog", "Hail", "fold cross-validation")
    )


def test_invalid_pending_text_blocks_close(app):
    app.open_sample("penguins")
    app.type_in_cell(0, 1, "long")
    assert not app.window.close()
    assert "“long” is not a number" in app.notice_texts[0]
