"""Finding a document's notes, and applying their actions."""

from dtviewer.progress import Progress
from dtviewer.text.diagnostics.notes import collect_notes


def list_table_notes(document):
    """Return the notes on `document` that need no model."""
    return collect_notes(document, document.prepare_frame(), None, None, Progress())


def find_note(document, fragment):
    """Return the only note on `document` whose text contains `fragment`."""
    [note] = [note for note in list_table_notes(document) if fragment in note.text]
    return note


def apply_note_action(document, fragment):
    """Return `document` after the first action of the note whose text contains `fragment`."""
    return find_note(document, fragment).actions[0].edit_document(document)
