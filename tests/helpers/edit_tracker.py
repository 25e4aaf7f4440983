"""Checks that each typed cell text stays in a window or a project file until the user discards it."""

from PySide6.QtWidgets import QMessageBox

from dtviewer.gui.state.history import UndoHistory
from dtviewer.progress import Progress
from dtviewer.storage.atomic_write import get_file_signature
from dtviewer.storage.project import open_project

StandardButton = QMessageBox.StandardButton
# The undo labels of the actions by which the user asks for cell edits to go.
EDIT_REMOVING_LABELS = {"Remove columns", "Remove a step", "Swap models", "Revert to the pinned model"}
# These replace or remove the playground's rows, and their edits with them.
EDIT_REMOVING_LABELS |= {
    "Choose a dataset",
    "Sample size",
    "Noise",
    "New sample",
    "Clear the plane",
    "Remove a point",
}


class EditTracker:
    """Tracks `expected_edits` across the windows `apps` and the projects in `directory`."""

    def __init__(self, apps, directory, monkeypatch):
        self.apps = apps
        self.directory = directory
        self.expected_edits = set()
        self.saved_edits = set()
        self._file_cache = {}
        monkeypatch.setattr(UndoHistory, "move_index", self._wrap_intentional_removal(UndoHistory.move_index))
        push = UndoHistory.push
        push_removal = self._wrap_intentional_removal(UndoHistory.push)

        def push_tracked(history, document, label, *arguments, **options):
            method = push_removal if label in EDIT_REMOVING_LABELS else push
            return method(history, document, label, *arguments, **options)

        monkeypatch.setattr(UndoHistory, "push", push_tracked)

    def get_window_edits(self, app):
        """Return the edited cell texts of `app`, including the text of an open editor."""
        editor = app.table_pane.view.active_editor
        return {*app.session.document.edits.cells.values(), editor.text() if editor else ""}

    def read_file_edits(self, path):
        """Return the edited cell texts of the project at `path`."""
        key = (path, get_file_signature(path))
        if key not in self._file_cache:
            self._file_cache[key] = set(open_project(path, Progress()).edits.cells.values())
        return self._file_cache[key]

    def read_disk_edits(self):
        """Return the edited cell texts of all projects in the directory."""
        return {text for path in self.directory.glob("*.dtree") for text in self.read_file_edits(path)}

    def record_dialog_response(self, message_box, response):
        """Stop expecting the edits that `response` discards: only those that `message_box` names."""
        app = next(app for app in self.apps if message_box in app.window.findChildren(QMessageBox))
        named_paths = [path for path in self.directory.glob("*.dtree") if path.name in message_box.text()]
        if response == StandardButton.Yes and named_paths:
            self.expected_edits -= self.read_file_edits(named_paths[0])
        elif response == StandardButton.Discard or (response == StandardButton.Yes and "edits" in message_box.text()):
            self.expected_edits -= self.get_window_edits(app) - (
                self.read_disk_edits() if response == StandardButton.Discard else set()
            )

    def assert_no_lost_edits(self):
        """Assert that each expected edit is in a window or a project file."""
        disk_edits = self.read_disk_edits()
        self.saved_edits |= disk_edits
        lost_edits = (
            self.expected_edits - disk_edits - {text for app in self.apps for text in self.get_window_edits(app)}
        )
        assert not lost_edits, f"edits {lost_edits} are in no window and no project file"

    def _wrap_intentional_removal(self, method):
        """Wrap the `UndoHistory` method `method` so that the edits it removes are no longer expected."""

        def call_and_discard_edits(history, *arguments, **options):
            previous_edits = set(history.document.edits.cells.values())
            method(history, *arguments, **options)
            self.expected_edits -= previous_edits - set(history.document.edits.cells.values())

        return call_and_discard_edits
