"""The controller that shows notes on the open table and its tree in the banner."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject

from dtviewer.data.options import ReadOptions
from dtviewer.gui.common.banner import Banner, Notice, Severity
from dtviewer.gui.common.jobs import JobKind
from dtviewer.gui.state.evaluation_state import EvaluationState
from dtviewer.gui.state.session import Session
from dtviewer.progress import Progress
from dtviewer.text.diagnostics.notes import collect_notes
from dtviewer.text.diagnostics.table_notes import Note, NoteAction


class BannerController(QObject):
    """Keeps the banner's notices in sync with the session, which is its Qt parent."""

    def __init__(
        self,
        session: Session,
        evaluation_state: EvaluationState,
        banner: Banner,
        reimport_table: Callable[[ReadOptions | None], None],
    ) -> None:
        super().__init__(session)
        self._session = session
        self._evaluation_state = evaluation_state
        self._banner = banner
        self._reimport_table = reimport_table
        self._notes: list[Note] = []
        self._are_notes_folded = False

        def on_document_changed() -> None:
            if session.jobs.has_running_job(JobKind.FIT_MODEL):
                session.jobs.cancel_jobs(JobKind.COLLECT_NOTES)
            else:
                self._refresh()

        def on_model_settled() -> None:
            if not session.jobs.has_running_job(JobKind.EVALUATE_MODEL):
                self._refresh()

        session.opened.connect(self._on_document_opened)
        session.changed.connect(lambda: banner.set_notices("problem", []))  # an edit dismisses the last error
        session.changed.connect(on_document_changed)
        session.jobs.changed.connect(self._update_stopped_notice)
        session.model_settled.connect(on_model_settled)
        evaluation_state.evaluation_finished.connect(self._refresh)
        evaluation_state.larger_tree_found.connect(self._refresh)

    def set_notes_folded(self, *, is_folded: bool) -> None:
        """Set whether every note but a problem is only counted, so that the page never moves under the pointer."""
        if is_folded != self._are_notes_folded:
            self._are_notes_folded = is_folded
            self._show_notes(self._notes)

    def _on_document_opened(self) -> None:
        self._banner.reset_state()
        for topic in ("predictions", "export"):
            self._banner.set_notices(topic, [])
        self._show_notes(collect_notes(self._session.document, None, None, None, Progress()))

    def _refresh(self) -> None:
        """Start a job that collects the notes.

        It is called only once the tree is fitted and evaluated, so that the banner is stable during a slider drag.
        """
        session = self._session
        frame = session.frame if session.frame_state == session.document.table_state else None
        task = partial(
            collect_notes,
            session.document,
            frame,
            session.final_model,
            self._evaluation_state.evaluation,
            larger_tree=self._evaluation_state.larger_tree,
        )
        self._session.jobs.start_job(JobKind.COLLECT_NOTES, "", task, self._show_notes)

    def _show_notes(self, notes: list[Note]) -> None:
        self._notes = notes
        notices = []
        for note in notes:
            if note.is_target_question:  # `TargetQuestion` asks it
                continue
            actions: list[tuple[str, Callable[[], object]]] = [
                (action.label, partial(self._apply_action, action)) for action in note.actions
            ]
            is_folded = self._are_notes_folded and not note.is_problem
            notices.append(Notice(note.text, actions, Severity.MINOR if is_folded else _get_severity(note)))
        self._banner.set_notices("notes", notices)

    def _apply_action(self, action: NoteAction) -> None:
        if action.edit_document:
            self._session.apply_change(action.edit_document(self._session.document), action.label)
        else:
            self._reimport_table(action.read_options)

    def _update_stopped_notice(self) -> None:
        """Offer to refit or to undo while the fit is stopped."""
        session = self._session
        actions: list[tuple[str, Callable[[], object]]] = [("Grow the tree", session.start_fit)]
        if session.history and session.history.undo_label:
            actions.append((f"Undo {session.history.undo_label}", partial(session.move_in_history, -1)))
        notices = [Notice("Training was stopped.", actions)] if session.is_stopped else []
        self._banner.set_notices("stopped", notices)


def _get_severity(note: Note) -> Severity:
    if note.is_problem:
        return Severity.ERROR
    if note.is_warning:
        return Severity.WARNING
    return Severity.INFO if note.is_high_priority else Severity.MINOR
