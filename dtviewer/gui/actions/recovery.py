"""Crash recovery: unsaved work is written to a recovery file as it changes, and offered at the next start."""

import secrets
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer

from dtviewer.directories import get_state_directory
from dtviewer.document.document import Document
from dtviewer.errors import Error
from dtviewer.gui.actions.document_guard import DocumentGuard
from dtviewer.gui.actions.file_actions import FileActions
from dtviewer.gui.common.banner import Notice
from dtviewer.gui.common.jobs import JobKind
from dtviewer.gui.common.window_services import WindowServices
from dtviewer.gui.state.session import Session
from dtviewer.progress import Progress
from dtviewer.storage.atomic_write import get_file_signature
from dtviewer.storage.project import PROJECT_SUFFIX, open_project, save_project

_AUTOSAVE_DELAY_MS = 1000
_NANOSECONDS_PER_SECOND = 1e9


class CrashRecovery(QObject):
    """Maintains a window's recovery file. The window locks it, so a file whose lock can be acquired is orphaned."""

    def __init__(
        self, services: WindowServices, session: Session, document_guard: DocumentGuard, file_actions: FileActions
    ) -> None:
        super().__init__(session)
        self._services = services
        self._session = session
        self._guard = document_guard
        self._file_actions = file_actions
        self._directory = get_state_directory() / "recovery"
        self._recovery_path = self._directory / f"{secrets.token_hex(8)}{PROJECT_SUFFIX}"
        self._lock = _create_lock(self._recovery_path)
        self._restored_path: Path | None = None  # kept until this window has written its own recovery file
        self._autosave_timer = QTimer(self, singleShot=True, interval=_AUTOSAVE_DELAY_MS)
        self._autosave_timer.timeout.connect(self._update_recovery_file)
        session.changed.connect(self._schedule_autosave)
        document_guard.saved.connect(self._update_recovery_file)

    def show_recovery_notices(self) -> None:
        """Show a notice, with Restore and Discard buttons, for each orphaned recovery file."""
        notices = []
        for path in sorted(self._directory.glob(f"*{PROJECT_SUFFIX}")):
            if path == self._restored_path or not _is_orphaned(path):
                continue
            signature = get_file_signature(path)
            if not signature:
                continue
            modified_time = datetime.fromtimestamp(signature[0] / _NANOSECONDS_PER_SECOND)
            time_text = modified_time.strftime("%H:%M:%S on %d %B")
            actions = [("Restore", partial(self._restore_file, path)), ("Discard", partial(self._discard_file, path))]
            notices.append(Notice(f"dtviewer closed with unsaved work from {time_text}.", actions))
        self._services.banner.set_notices("recovery", notices)

    def close(self) -> None:
        """Remove this window's recovery files and release its lock, on a normal exit."""
        self._autosave_timer.stop()
        _remove_files(self._recovery_path, self._restored_path)
        self._lock.unlock()

    def _schedule_autosave(self) -> None:
        if not self._autosave_timer.isActive():
            self._autosave_timer.start()

    def _update_recovery_file(self) -> None:
        """Start the job that writes the recovery file, or removes it if there are no unsaved changes."""
        document = self._session.document if self._guard.has_unsaved_changes else None
        restored_path = self._restored_path
        self._restored_path = None
        if document and not self._lock.isLocked():
            with suppress(OSError):
                self._directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock.tryLock(0)

        def update_files(progress: Progress) -> None:
            if document:
                save_project(document, self._recovery_path, progress.create_silent_child())
                _remove_files(restored_path)
            else:
                _remove_files(restored_path, self._recovery_path)

        def on_success(_: None) -> None:
            self._services.banner.set_notices("backup", [])

        def on_error(error: Error) -> None:
            notice = Notice("No copy for crash recovery could be written. Save your work.")
            self._services.banner.set_notices("backup", [notice])

        # Continuous editing must not keep cancelling a slow write.
        if self._services.jobs.has_running_job(JobKind.WRITE_RECOVERY_FILE):
            self._restored_path = restored_path
            self._schedule_autosave()
        elif document or restored_path or self._recovery_path.exists():
            self._services.jobs.start_job(JobKind.WRITE_RECOVERY_FILE, "", update_files, on_success, on_error=on_error)

    def _restore_file(self, path: Path) -> None:
        """Open the recovery file at `path` as unsaved work."""

        def show_document(document: Document, _: Document | None) -> None:
            self._restored_path = path
            self._file_actions.restore_document(document)
            self.show_recovery_notices()

        def start_loading(confirmed_document: Document | None) -> None:
            def on_success(document: Document) -> None:
                self._guard.guard_replace(partial(show_document, document), confirmed_document)

            self._services.jobs.start_job(JobKind.OPEN_DOCUMENT, "Opening", partial(open_project, path), on_success)

        self._guard.guard_replace(start_loading)

    def _discard_file(self, path: Path) -> None:
        _remove_files(path)
        self.show_recovery_notices()


def _remove_files(*paths: Path | None) -> None:
    """Delete each of `paths` that is not None, ignoring errors."""
    for path in paths:
        if path is not None:
            with suppress(OSError):
                path.unlink()


def _create_lock(recovery_path: Path) -> QLockFile:
    """Return the lock of `recovery_path`, without acquiring it."""
    lock = QLockFile(str(recovery_path.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # it becomes stale only when its process exits
    return lock


def _is_orphaned(recovery_path: Path) -> bool:
    """Return whether no running window holds the lock of `recovery_path`.

    A lock file may be empty after a power failure, or name a process id or a host name that has been reused. Removing
    it is safe, because the operating system refuses to remove one that a running window holds.
    """
    lock = _create_lock(recovery_path)
    if lock.tryLock(0) or lock.removeStaleLockFile():
        return True
    return lock.error() != QLockFile.LockError.LockFailedError
