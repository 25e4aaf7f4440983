"""Modal message boxes, and the system's file dialogs."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from dtviewer.gui.common.preferences import Preferences
from dtviewer.gui.dialogs.message_box import MessageBox
from dtviewer.storage.atomic_write import get_file_signature

StandardButton = QMessageBox.StandardButton


def ask_question(
    parent: QWidget,
    text: str,
    detail: str,
    buttons: StandardButton,
    labels: Mapping[StandardButton, str] | None = None,
) -> StandardButton:
    """Show the question `text` above `detail` in a modal message box, and return the clicked button.

    `labels` overrides the buttons' texts.
    """
    message_box = MessageBox(parent, text)
    message_box.setInformativeText(detail)
    message_box.setStandardButtons(buttons)
    for button, label in (labels or {}).items():
        message_box.button(button).setText(label)
    for safe_button in (StandardButton.No, StandardButton.Save):
        if buttons & safe_button:
            message_box.setDefaultButton(safe_button)
    clicked_button = StandardButton(message_box.exec())
    message_box.deleteLater()
    return clicked_button


def confirm_action(parent: QWidget, text: str, detail: str, action_label: str) -> bool:
    """Ask the question `text`, and return whether the user chose `action_label`. Cancel is the default."""
    labels = {StandardButton.Yes: action_label, StandardButton.No: "Cancel"}
    return ask_question(parent, text, detail, StandardButton.Yes | StandardButton.No, labels) == StandardButton.Yes


def prompt_open_path(parent: QWidget, preferences: Preferences, title: str, name_filter: str) -> Path | None:
    """Return the existing file that the user chooses, or None if the dialog is cancelled."""
    file_name, _ = QFileDialog.getOpenFileName(
        parent, title, str(preferences.last_directory), f"{name_filter};;All files (*)"
    )
    if not file_name:
        return None
    path = Path(file_name)
    preferences.last_directory = path.parent
    return path


def prompt_directory(parent: QWidget, preferences: Preferences, title: str) -> Path | None:
    """Return the directory that the user chooses, or None if the dialog is cancelled."""
    directory_name = QFileDialog.getExistingDirectory(parent, title, str(preferences.last_directory))
    if not directory_name:
        return None
    preferences.last_directory = Path(directory_name)
    return Path(directory_name)


def prompt_save_path(
    parent: QWidget, preferences: Preferences, title: str, default_name: str, file_type_name: str
) -> Path | None:
    """Return the output path that the user chooses, with the suffix of `default_name`, or None if cancelled."""
    suffix = Path(default_name).suffix
    file_name, _ = QFileDialog.getSaveFileName(
        parent, title, str(preferences.last_directory / default_name), f"{file_type_name} (*{suffix})"
    )
    if not file_name:
        return None
    has_suffix = file_name.lower().endswith(suffix)
    path = Path(file_name) if has_suffix else Path(file_name + suffix)
    # The file dialog confirms overwriting only for the name as it was typed, without the appended suffix.
    if path != Path(file_name) and get_file_signature(path):
        detail = "A file with this name already exists."
        if not confirm_action(parent, f"Replace {path.name}?", detail, "Replace"):
            return None
    preferences.last_directory = path.parent
    return path
