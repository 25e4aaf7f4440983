"""Project files that another window or program changes."""

import pytest
from PySide6.QtWidgets import QMessageBox

from tests.helpers.gui_actions import read_saved_cells


@pytest.mark.slow
@pytest.mark.parametrize(
    ("response", "expected_text"),
    [
        (QMessageBox.StandardButton.Cancel, "Fog"),
        (QMessageBox.StandardButton.Yes, "Hail"),
        (QMessageBox.StandardButton.Save, "Fog"),
    ],
)
def test_overwriting_external_change_prompts(app, open_window, dialog_stub, project_path, response, expected_text):
    other_app = open_window()
    other_app.drop_file(project_path)
    app.edit_cell(0, 0, "Fog")
    app.trigger_command("save")
    other_app.edit_cell(0, 0, "Hail")
    dialog_stub.response = response
    dialog_stub.save_path = project_path.with_name("mine.dtree")
    other_app.trigger_command("save")
    assert len(dialog_stub.prompts) == 1
    assert "has changed on disk" in dialog_stub.prompts[0]
    assert read_saved_cells(project_path) == {(0, "Outlook"): expected_text}
    assert other_app.window.isWindowModified() == (response == QMessageBox.StandardButton.Cancel)
    assert response != QMessageBox.StandardButton.Save or read_saved_cells(dialog_stub.save_path) == {
        (0, "Outlook"): "Hail"
    }


def test_consecutive_saves_do_not_prompt(app, dialog_stub, project_path):
    for text in ("Fog", "Hail", "Snow"):
        app.edit_cell(0, 0, text, wait=False)
        app.trigger_command("save", wait=False)
    app.wait_until_idle()
    assert dialog_stub.prompts == []
    assert app.notice_texts == []
    assert read_saved_cells(project_path) == {(0, "Outlook"): "Snow"}


@pytest.mark.slow
def test_external_change_offers_reload(app, open_window, project_path, tmp_path):
    other_app = open_window()
    other_app.drop_file(project_path)
    app.edit_cell(0, 0, "Fog")
    app.trigger_command("save")
    other_app.trigger_command("copy")
    assert other_app.notice_texts == ["weather.dtree has changed on disk."]
    other_app.click_notice_action("Reload")
    assert other_app.get_cell_text(0, 0) == "Fog"
    assert other_app.notice_texts == []


def test_closing_prompts_if_project_was_deleted(app, dialog_stub, project_path):
    dialog_stub.response = QMessageBox.StandardButton.Cancel
    project_path.unlink()
    assert not app.window.close()
    assert len(dialog_stub.prompts) == 1
