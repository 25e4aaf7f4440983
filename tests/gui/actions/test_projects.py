"""Saving and reopening projects."""

import pytest
from PySide6.QtWidgets import QMessageBox

import dtviewer
from tests.helpers.gui_actions import apply_manual_windy_split, read_saved_cells
from tests.helpers.gui_driver import SAMPLES_DIRECTORY, write_csv


@pytest.mark.slow
def test_project_reopens_with_same_tree(open_window, dialog_stub, tmp_path):
    app = open_window()
    app.open_sample("weather")
    app.trigger_command("pin")
    app.open_page("tree")
    app.click_attribute("Windy")
    app.click_widget(app.gain_panel.split_button)
    app.double_click_node(1)
    assert app.window.isWindowModified()
    dialog_stub.save_path = tmp_path / "lesson"
    app.trigger_command("save")
    assert not app.window.isWindowModified()
    other_app = open_window()
    other_app.drop_file(tmp_path / "lesson.dtree")
    assert other_app.get_card_titles() == app.get_card_titles()
    other_app.open_page("compare")
    assert other_app.compared_trees.headings[1].name_label.text() == "Manual split on Windy"
    assert other_app.session.document.pinned == app.session.document.pinned is not None
    assert other_app.window.preferences.recent_files == [tmp_path / "lesson.dtree"]


def test_reopening_current_project_reads_it_after_saving(app, dialog_stub, project_path):
    app.edit_cell(0, 0, "Fog")
    dialog_stub.response = QMessageBox.StandardButton.Save
    app.drop_file(project_path)
    assert app.get_cell_text(0, 0) == "Fog"
    app.trigger_command("save")
    assert read_saved_cells(project_path) == {(0, "Outlook"): "Fog"}
    assert len(dialog_stub.prompts) == 1


def test_damaged_project_keeps_current_document(app, dialog_stub, tmp_path):
    apply_manual_windy_split(app)
    dialog_stub.response = QMessageBox.StandardButton.Discard
    app.drop_file(write_csv(tmp_path, "not a project", "broken.dtree"))
    assert app.notice_texts == ["broken.dtree is damaged, or is not a dtviewer project."]
    assert app.get_card_titles()[0] == "Windy?"


@pytest.mark.slow
def test_cancelled_save_is_reported(app, dialog_stub, noise_path, tmp_path):
    app.drop_file(noise_path)
    app.edit_cell(0, 0, "7")
    dialog_stub.save_path = tmp_path / "noise.dtree"
    app.trigger_command("save", wait=False)
    app.trigger_command("cancel")
    assert "is not saved" in app.notice_texts[0]
    assert app.window.isWindowModified()


def test_overlong_file_name_is_reported(app, dialog_stub, tmp_path):
    app.open_sample("weather")
    dialog_stub.save_path = tmp_path / ("n" * 300)
    app.trigger_command("save")
    assert app.notice_texts[0].startswith("Could not write")
    app.drop_file(dialog_stub.save_path.with_suffix(".csv"))
    assert "cannot be read" in app.notice_texts[0] or "no file" in app.notice_texts[0]
    assert dtviewer.read_table(SAMPLES_DIRECTORY / "weather.csv").equals(app.table_pane.model.frame)
