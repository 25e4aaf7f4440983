"""Answers the unsaved-changes prompt in scripts that drive the window outside pytest."""

from unittest.mock import patch

from dtviewer.gui.actions import document_guard
from dtviewer.gui.dialogs.dialogs import StandardButton


def discard_unsaved_changes():
    """Return a context manager in which the prompt is answered with Discard, without opening its modal dialog."""
    return patch.object(document_guard, "ask_question", lambda *_: StandardButton.Discard)
