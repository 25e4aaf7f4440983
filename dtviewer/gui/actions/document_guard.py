"""The unsaved-changes guard. Every action that replaces or writes a document goes through it, so none loses work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from dtviewer.document.document import Document
from dtviewer.errors import Error, FileChangedError
from dtviewer.gui.common.jobs import JobKind
from dtviewer.gui.common.window_services import WindowServices
from dtviewer.gui.dialogs.dialogs import StandardButton, ask_question, prompt_save_path
from dtviewer.gui.state.session import Session
from dtviewer.progress import Progress
from dtviewer.storage.atomic_write import FileSignature, get_file_signature, resolve_path
from dtviewer.storage.project import PROJECT_SUFFIX, save_project


class _Barrier(Enum):
    """What an action waits for. Each value lists the kinds of job that must have ended."""

    FILE = (JobKind.EDIT_COLUMNS, JobKind.SAVE_PROJECT)
    CLOSE = (JobKind.EDIT_COLUMNS, JobKind.SAVE_PROJECT, JobKind.WRITE_EXPORT)
    RESULT = (
        JobKind.EDIT_COLUMNS,
        JobKind.FIT_MODEL,
        JobKind.BUILD_TREE_SCENE,
        JobKind.EVALUATE_MODEL,
        JobKind.COMPARE_TREES,
        JobKind.SCORE_SPLITS,
    )


class _PendingAction(NamedTuple):
    barrier: _Barrier
    callback: Callable[[], object]


class DocumentGuard(QObject):
    """Commits open editors, waits for running jobs, asks about unsaved changes, and detects changes on disk."""

    saved = Signal()
    action_allowed = Signal()
    _dispatch_requested = Signal()

    def __init__(self, services: WindowServices, session: Session) -> None:
        super().__init__(session)
        self._services = services
        self._session = session
        self.project_path: Path | None = None
        self._saved_document: Document | None = None  # as it was opened or last saved
        self._file_signatures: dict[Path, FileSignature | None] = {}  # as this window last read or wrote each file
        self._document_to_close: Document | None = None  # the user has confirmed that it may be closed
        self._pending_actions: list[_PendingAction] = []
        self._is_prompting = False
        self._is_dispatching = False
        self._dispatch_requested.connect(self._run_next_pending_action, Qt.ConnectionType.QueuedConnection)
        services.jobs.job_ended.connect(self._request_dispatch)
        session.model_settled.connect(self._request_dispatch)
        session.member_settled.connect(self._request_dispatch)
        services.jobs.stopped.connect(self._pending_actions.clear)
        session.changed.connect(self._update_window_title)

    @property
    def file_stem(self) -> str:
        """The default stem for output files: that of the project or the table, or "tree"."""
        if self.project_path:
            name = self.project_path.name
        elif self._session.history:
            name = self._session.document.table.name
        else:
            name = ""
        return Path(name).stem or "tree"

    @property
    def is_idle(self) -> bool:
        """Whether no action is pending."""
        return not self._pending_actions

    @property
    def has_unsaved_changes(self) -> bool:
        """Whether the document differs in any way from the one that was opened or last saved."""
        if not self._session.history:
            return False
        return self._saved_document is None or self._session.document.saved_state != self._saved_document.saved_state

    def accept_reload(self, reloaded: Document) -> None:
        """Treat `reloaded` as saved, if it is the unmodified table's file read again with the same options."""
        has_same_options = reloaded.table.options == self._session.document.table.options
        if self.project_path is None and has_same_options and not self.has_unsaved_changes:
            self._saved_document = reloaded

    def replace_document(self, document: Document, project_path: Path | None, *, is_saved: bool = True) -> None:
        """Open `document`, and drop any pending export. `is_saved` is False if no file of the user's contains it."""
        self.project_path = project_path
        self._saved_document = document if is_saved else None
        # In place, because the list's `clear` method is connected to a signal.
        self._pending_actions[:] = [action for action in self._pending_actions if action.barrier is not _Barrier.RESULT]
        self._session.open_document(document)

    def record_file_signature(self, path: Path, signature: FileSignature | None) -> None:
        """Record the `signature` that `path` had when this window read or wrote it."""
        self._file_signatures[resolve_path(path)] = signature

    def has_changed_on_disk(self, path: Path) -> bool:
        """Return whether `path` exists and was written by something other than this window."""
        return get_file_signature(path) not in (None, self._file_signatures.get(resolve_path(path)))

    def guard_read(self, callback: Callable[[], object]) -> None:
        """Run `callback` once edits and saves have finished. It must be undoable, as there is no confirmation."""
        self._run_when_idle(_Barrier.FILE, callback)

    def guard_export(self, callback: Callable[[], object]) -> None:
        """Run `callback` once the tree scene and the scores are up to date with the document."""
        self._run_when_idle(_Barrier.RESULT, callback)

    def can_export(self) -> bool:
        """Commit open editors, and return whether an export can start now. This is for a drag, which cannot wait."""
        return self._session.commit_editors() and not self._is_blocked(_Barrier.RESULT)

    def guard_replace(
        self, callback: Callable[[Document | None], object], confirmed_document: Document | None = None
    ) -> None:
        """Run `callback` once there are no unsaved changes, or the user has saved or discarded them.

        `callback` receives the document that may be replaced, or None if none is open. Passing that back as
        `confirmed_document` avoids asking about it twice.
        """

        def confirm_replace() -> None:
            clicked_button = StandardButton.Discard
            if self._needs_confirmation(confirmed_document):
                with self._block_actions():
                    buttons = StandardButton.Save | StandardButton.Discard | StandardButton.Cancel
                    question = f"Save the changes to {self.file_stem}?"
                    detail = "Unsaved changes will be lost."
                    labels = {StandardButton.Discard: "Discard"}
                    clicked_button = ask_question(self._services.window, question, detail, buttons, labels)
            if clicked_button == StandardButton.Save:
                self.save_document(partial(self.guard_replace, callback))
            elif clicked_button == StandardButton.Discard:
                current_document = self._session.document if self._session.history else None
                callback(current_document)

        self._run_when_idle(_Barrier.FILE, confirm_replace)

    def request_close(self, close_callback: Callable[[], object]) -> bool:
        """Return whether the window may close now. If it may close only later, `close_callback` is called then."""
        confirmed_document = self._document_to_close
        self._document_to_close = None
        if not self._session.commit_editors() or self._is_prompting:
            return False
        has_pending_file_action = any(action.barrier is _Barrier.FILE for action in self._pending_actions)
        if self._is_blocked(_Barrier.CLOSE) or has_pending_file_action:
            self._run_when_idle(_Barrier.CLOSE, partial(QTimer.singleShot, 0, self, close_callback))
            return False
        if not self._needs_confirmation(confirmed_document):
            return True

        def schedule_close(document: Document | None) -> None:
            self._document_to_close = document
            QTimer.singleShot(0, self, close_callback)

        self.guard_replace(schedule_close)
        return False

    def save_document(self, on_saved: Callable[[], object] | None = None, *, save_as: bool = False) -> None:
        """Save the project, asking for a path if it has none or if `save_as` is set. Call `on_saved` on success."""

        def choose_path() -> None:
            path = None if save_as else self.project_path
            if path is None:
                with self._block_actions():
                    default_name = self.file_stem + PROJECT_SUFFIX
                    path = prompt_save_path(
                        self._services.window,
                        self._services.preferences,
                        "Save the project",
                        default_name,
                        "dtviewer project",
                    )
            if path:
                # The file dialog has already confirmed overwriting any other file.
                is_project_file = self.project_path is not None and resolve_path(path) == resolve_path(
                    self.project_path
                )
                expected_signature = self._file_signatures.get(resolve_path(path)) if is_project_file else None
                self._start_save(path, expected_signature, on_saved)

        self._run_when_idle(_Barrier.FILE, choose_path)

    def _start_save(
        self, path: Path, expected_signature: FileSignature | None, on_saved: Callable[[], object] | None
    ) -> None:
        """Start the job that writes the project to `path`. The user is asked if the file lacks `expected_signature`."""
        document = self._session.document
        services = self._services

        def write_project(progress: Progress) -> None:
            save_project(document, path, progress, expected_signature)
            # Recorded here, because a cancellation may prevent `on_success` from running.
            self.record_file_signature(path, get_file_signature(path))

        def on_success(_: None) -> None:
            services.preferences.add_recent_file(path)
            services.status_bar.show_message(f"Saved {path.name}")
            self.project_path = path
            self._saved_document = document
            self._update_window_title()
            self.saved.emit()
            if on_saved:
                on_saved()

        def on_error(error: Error) -> None:
            if isinstance(error, FileChangedError):
                self._resolve_save_conflict(path, error, on_saved)
            else:
                services.banner.show_error(str(error))

        on_stop = partial(services.banner.show_error, f"Saving {path.name} was stopped. Your work is not saved.")
        services.jobs.start_job(
            JobKind.SAVE_PROJECT, "Saving", write_project, on_success, on_error=on_error, on_stop=on_stop
        )

    def _resolve_save_conflict(
        self, path: Path, error: FileChangedError, on_saved: Callable[[], object] | None
    ) -> None:
        """Ask whether to overwrite `path`, which has changed on disk, or to save under another name."""
        current_signature = get_file_signature(path)
        question = f"{error} Replace it?"
        detail = "If you replace the file, the changes made outside this window will be lost."
        buttons = StandardButton.Yes | StandardButton.Save | StandardButton.Cancel
        labels = {StandardButton.Yes: "Replace", StandardButton.Save: "Save as…"}
        with self._block_actions():
            clicked_button = ask_question(self._services.window, question, detail, buttons, labels)
        if clicked_button == StandardButton.Yes:
            self._start_save(path, current_signature, on_saved)
        elif clicked_button == StandardButton.Save:
            self.save_document(on_saved, save_as=True)

    def _needs_confirmation(self, confirmed_document: Document | None) -> bool:
        """Return whether replacing the document would lose work other than `confirmed_document`."""
        if not self._session.history:
            return False
        if confirmed_document and confirmed_document.saved_state == self._session.document.saved_state:
            return False
        if self.has_unsaved_changes:
            return True
        return self.project_path is not None and get_file_signature(self.project_path) is None  # the file is missing

    def _is_blocked(self, barrier: _Barrier) -> bool:
        """Return whether an action must wait at `barrier`."""
        if self._is_prompting or self._services.jobs.has_running_job(*barrier.value):
            return True
        return barrier is _Barrier.RESULT and self._session.is_settling

    def _run_when_idle(self, barrier: _Barrier, callback: Callable[[], object]) -> None:
        """Commit open editors, then run `callback` once nothing blocks `barrier`.

        If an editor's text is rejected, `callback` is dropped, so that the error message stays visible.
        """
        if not self._is_prompting and not self._session.commit_editors():
            return
        if self._is_blocked(barrier):
            self._pending_actions.append(_PendingAction(barrier, callback))
        else:
            self.action_allowed.emit()
            callback()

    def _request_dispatch(self) -> None:
        """Check the pending actions on the next pass of the event loop, when any follow-up job has started."""
        if self._pending_actions:
            self._dispatch_requested.emit()

    def _run_next_pending_action(self) -> None:
        """Run the first pending action that is no longer blocked, unless an earlier one is still in a modal dialog."""
        action = next((action for action in self._pending_actions if not self._is_blocked(action.barrier)), None)
        if action is None or self._is_dispatching:
            return
        self._pending_actions.remove(action)
        self._is_dispatching = True
        try:
            self._run_when_idle(action.barrier, action.callback)
        finally:
            self._is_dispatching = False
            self._request_dispatch()

    @contextmanager
    def _block_actions(self) -> Iterator[None]:
        """Defer guarded actions during a modal dialog, in whose event loop a job may finish and request one."""
        self._is_prompting = True
        try:
            yield
        finally:
            self._is_prompting = False
            self._request_dispatch()

    def _update_window_title(self) -> None:
        name = self.project_path.name if self.project_path else self._session.document.table.name
        escaped_name = name.replace("[*]", "[*][*]")  # "[*]" is Qt's placeholder for the modified marker
        self._services.window.setWindowTitle(f"{escaped_name}[*] – dtviewer")
        self._services.window.setWindowModified(self.has_unsaved_changes)
