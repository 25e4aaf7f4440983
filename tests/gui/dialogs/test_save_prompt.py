"""The prompt for an output path."""

from PySide6.QtWidgets import QMessageBox

from dtviewer.gui.dialogs.dialogs import prompt_save_path


def test_added_suffix_prompts_before_overwriting(app, dialog_stub, tmp_path):
    dialog_stub.save_path = tmp_path / "tree"
    dialog_stub.response = QMessageBox.StandardButton.No
    (tmp_path / "tree.png").write_text("mine")
    app.open_sample("weather")
    assert prompt_save_path(app.window, app.window.preferences, "Export", "weather.png", "PNG") is None
    assert dialog_stub.prompts == ["Replace tree.png?"]
