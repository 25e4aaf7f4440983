"""Which notes on a table are given, and how prominently."""

from dtviewer.data.source_table import Role
from dtviewer.text.diagnostics.notes import collect_notes
from tests.helpers.documents import create_inline_document, fit_document, list_notes
from tests.helpers.models import NULL_PROGRESS


def test_spellings_that_differ_only_in_spacing_are_described():
    document = create_inline_document("job,y / shop manager,a / shop  manager,a / shop manager,b / cook,b")
    assert "Spellings were merged: in “job”, “shop manager” with different spacing." in list_notes(document)


def test_note_on_ignored_column_returns_when_it_is_used():
    document = create_inline_document("job,age,y / cook,30,a / Cook,41,a / cook,35,b / nurse,52,b")

    def has_spelling_note(document):
        return any(note.startswith("Spellings were merged") for note in list_notes(document))

    ignoring_document = document.with_role(["job"], Role.IGNORED)
    assert has_spelling_note(document)
    assert not has_spelling_note(ignoring_document)
    assert has_spelling_note(ignoring_document.with_role(["job"], Role.USED))


def test_target_missing_in_most_rows_is_warning():
    def find_note(labelled_count):
        rows = [f"{index % 7},{'ab'[index % 2] if index < labelled_count else ''}" for index in range(200)]
        document = create_inline_document(" / ".join(["x,y", *rows]))
        notes = collect_notes(document, None, fit_document(document), None, NULL_PROGRESS)
        return next(note for note in notes if "excluded from training" in note.text)

    assert find_note(60).is_warning
    assert find_note(60).text.endswith("The results describe only the other 60, which may not be representative.")
    assert not find_note(160).is_warning
