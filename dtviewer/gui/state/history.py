"""Undo and redo, as a list of immutable documents."""

import time
from typing import NamedTuple

from dtviewer.document.document import Document

_MAX_UNDO_STEPS = 500
_MERGE_TIMEOUT_SECONDS = 1.0


class _HistoryEntry(NamedTuple):
    label: str
    document: Document


class UndoHistory:
    """The versions of a document, and the index of the current one."""

    def __init__(self, document: Document) -> None:
        self._entries = [_HistoryEntry("", document)]
        self._index = 0
        self._merge_deadline = 0.0

    @property
    def document(self) -> Document:
        """The current document."""
        return self._entries[self._index].document

    @property
    def undo_label(self) -> str:
        """The label of the change that undo reverts, or "" if there is none."""
        return self._entries[self._index].label if self._index else ""

    @property
    def redo_label(self) -> str:
        """The label of the change that redo applies, or "" if there is none."""
        return self._entries[self._index + 1].label if self._index + 1 < len(self._entries) else ""

    def push(self, document: Document, label: str, *, mergeable: bool = False) -> None:
        """Make `document` current, and discard the redo entries.

        `mergeable` changes with the same `label` in quick succession, as in a drag or a typed number, are one step.
        """
        should_merge = mergeable and label == self.undo_label and time.monotonic() < self._merge_deadline
        retained_count = self._index if should_merge else self._index + 1
        retained_entries = self._entries[:retained_count]
        self._entries = [*retained_entries[-_MAX_UNDO_STEPS:], _HistoryEntry(label, document)]
        self._index = len(self._entries) - 1
        self._merge_deadline = time.monotonic() + _MERGE_TIMEOUT_SECONDS if mergeable else 0.0

    def move_index(self, offset: int) -> None:
        """Move by `offset` entries, stopping at either end. A negative `offset` undoes."""
        self._index = max(0, min(len(self._entries) - 1, self._index + offset))
        self._merge_deadline = 0.0
