"""Background jobs.

Each `JobKind` has a queue, which runs one job at a time on its own thread. Starting a job cancels the previous one
with the same kind and key, so exports that are keyed by their paths run in turn, and neither cancels the other.
"""

import time
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from enum import Enum, auto
from functools import partial
from typing import NamedTuple, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from dtviewer.errors import Error, to_user_error
from dtviewer.progress import Progress

ResultT = TypeVar("ResultT")
_HEARTBEAT_INTERVAL_MS = 10
# A job sleeps for _YIELD_SECONDS whenever the age of the last heartbeat is between the two bounds.
_YIELD_SECONDS = 0.01
_MIN_GUI_LAG_SECONDS = 0.03
_MAX_GUI_LAG_SECONDS = 0.5


class JobKind(Enum):
    """What a background job does."""

    LOAD_WORKSPACE = auto()
    PRELOAD_RESOURCES = auto()
    CHECK_RECENT_FILES = auto()

    OPEN_DOCUMENT = auto()
    SAVE_PROJECT = auto()
    WRITE_RECOVERY_FILE = auto()
    PREVIEW_IMPORT = auto()
    EDIT_COLUMNS = auto()  # keyed by the edit and its column

    PREPARE_FRAME = auto()
    PROFILE_COLUMNS = auto()
    SORT_ROWS = auto()

    FIT_MODEL = auto()
    BUILD_TREE_SCENE = auto()
    EVALUATE_MODEL = auto()
    FIND_LARGER_TREE = auto()
    COMPARE_TREES = auto()
    COMPARE_ENSEMBLES = auto()
    BUILD_COMPARISON_SCENES = auto()
    SCORE_SPLITS = auto()
    FIND_NODE_ROWS = auto()
    TRACE_DECISION_PATH = auto()
    EXPLAIN_ROW = auto()
    COLLECT_NOTES = auto()

    BUILD_CHART = auto()  # keyed by the panel
    RESAMPLE_TREES = auto()  # keyed by the panel
    COMPUTE_VALIDATION_CURVE = auto()
    FIND_REPRESENTATIVE_MEMBER = auto()
    LIST_SEGMENTS = auto()
    CREATE_EXERCISES = auto()

    PREPARE_EXPORT = auto()  # keyed by a serial number
    PREVIEW_EXPORT = auto()
    WRITE_EXPORT = auto()  # keyed by the output path
    COPY_TO_CLIPBOARD = auto()


class JobId(NamedTuple):
    """Identifies a running job. `key` is None for a kind that has only one job at a time."""

    kind: JobKind
    key: Hashable = None


class _Heartbeat(QTimer):
    """Records when the GUI thread last processed events."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent, interval=_HEARTBEAT_INTERVAL_MS)
        self.last_tick_time = 0.0
        self.timeout.connect(self._record_tick)

    def set_active(self, *, is_active: bool) -> None:
        """Start or stop the timer, unless it is already in that state."""
        if is_active == self.isActive():
            return
        self._record_tick()
        if is_active:
            self.start()
        else:
            self.stop()

    def _record_tick(self) -> None:
        self.last_tick_time = time.monotonic()


class Job(Progress):
    """The progress of one background job. An empty `activity` hides it from the user."""

    def __init__(self, activity: str, on_stop: Callable[[], None] | None, heartbeat: _Heartbeat) -> None:
        super().__init__(self._record_progress)
        self._heartbeat = heartbeat
        self.activity = activity
        self.on_stop = on_stop
        self.start_time = time.monotonic()
        self.fraction: float | None = None  # None: indeterminate

    def check_cancelled(self) -> None:
        """Raise if the job is cancelled, and sleep briefly if the GUI thread is lagging.

        A series of short library calls keeps reacquiring the GIL, which would starve the GUI thread.
        """
        super().check_cancelled()
        gui_lag_seconds = time.monotonic() - self._heartbeat.last_tick_time
        if _MIN_GUI_LAG_SECONDS < gui_lag_seconds < _MAX_GUI_LAG_SECONDS:
            time.sleep(_YIELD_SECONDS)

    def _record_progress(self, activity: str, fraction: float | None) -> None:
        self.activity = activity or self.activity
        self.fraction = fraction


class JobRunner(QObject):
    """Runs jobs on worker threads, and their callbacks on the GUI thread."""

    changed = Signal()
    job_ended = Signal()  # by finishing or by cancellation; emitted before any of the job's callbacks
    failed = Signal(str)
    stopped = Signal()  # by the user
    _callback_posted = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.running_jobs: dict[JobId, Job] = {}
        self._executors: dict[JobKind, ThreadPoolExecutor] = {}
        self._is_closed = False
        self._heartbeat = _Heartbeat(self)

        def update_heartbeat() -> None:
            self._heartbeat.set_active(is_active=bool(self.running_jobs))

        self._heartbeat.timeout.connect(update_heartbeat)
        self._callback_posted.connect(self._run_callback, Qt.ConnectionType.QueuedConnection)

    def start_job(
        self,
        kind: JobKind,
        activity: str,
        task: Callable[[Progress], ResultT],
        on_success: Callable[[ResultT], object],
        *,
        key: Hashable = None,
        on_error: Callable[[Error], object] | None = None,
        on_stop: Callable[[], None] | None = None,
    ) -> None:
        """Run `task` in the background, cancelling any job with the same `kind` and `key`.

        `activity` is the text for the status bar. `on_error` defaults to emitting `failed`, and `on_stop` is called
        if the user cancels the job. The callbacks run on the GUI thread, and never for a job that was replaced.
        """
        if self._is_closed:
            return
        job_id = JobId(kind, key)
        self.cancel_job(job_id)
        job = Job(activity, on_stop, self._heartbeat)
        self.running_jobs[job_id] = job
        self._heartbeat.set_active(is_active=True)
        error_handler = on_error or self._report_error

        def finish_job(callback: Callable[[], object]) -> None:
            self.cancel_job(job_id)  # discards any later callback from the finished job
            try:
                callback()
            finally:
                self.changed.emit()

        def run_task() -> None:
            callback: Callable[[], object]
            try:
                job.check_cancelled()
                callback = partial(on_success, task(job))
            except BaseException as exception:  # a panic in a Rust library is not an `Exception`
                if job.is_cancelled:
                    return
                callback = partial(_handle_exception, error_handler, exception)
            self.call_in_gui_thread(job, partial(finish_job, callback))

        if kind not in self._executors:
            self._executors[kind] = ThreadPoolExecutor(max_workers=1, thread_name_prefix=kind.name)
        try:
            self._executors[kind].submit(run_task)
        except RuntimeError:  # the system cannot start another thread
            report_memory_error = partial(_handle_exception, error_handler, MemoryError())
            self.call_in_gui_thread(job, partial(finish_job, report_memory_error))
        self.changed.emit()

    def call_in_gui_thread(self, job: Progress, callback: Callable[[], object]) -> None:
        """Post `callback` from a worker thread to the GUI thread. It is skipped if `job` is cancelled by then."""

        def call_unless_cancelled() -> None:
            if not job.is_cancelled:
                callback()

        if not job.is_cancelled:
            self._callback_posted.emit(call_unless_cancelled)

    def has_running_job(self, *kinds: JobKind) -> bool:
        """Return whether a job of any of `kinds` is unfinished."""
        return any(job_id.kind in kinds for job_id in self.running_jobs)

    def cancel_job(self, job_id: JobId) -> None:
        """Cancel the job with `job_id`, if there is one, without calling its callbacks."""
        if job := self.running_jobs.pop(job_id, None):
            job.cancel()
            self.job_ended.emit()

    def cancel_jobs(self, *kinds: JobKind) -> None:
        """Cancel every job of `kinds`, without calling their callbacks."""
        for job_id in list(self.running_jobs):
            if job_id.kind in kinds:
                self.cancel_job(job_id)

    def stop_visible_jobs(self) -> None:
        """Cancel the jobs that show an activity, for the Cancel button. The others are internal, and continue."""
        visible_jobs = {job_id: job for job_id, job in self.running_jobs.items() if job.activity}
        for job_id in visible_jobs:
            self.cancel_job(job_id)
        for job in visible_jobs.values():
            if job.on_stop:
                job.on_stop()
        if visible_jobs:
            self.stopped.emit()
        self.changed.emit()

    def close(self) -> None:
        """Cancel all jobs, wait for the worker threads to exit, and ignore any later job."""
        self._is_closed = True
        self.cancel_jobs(*JobKind)
        for executor in self._executors.values():
            executor.shutdown()

    def _run_callback(self, callback: Callable[[], object]) -> None:
        callback()

    def _report_error(self, error: Error) -> None:
        self.failed.emit(str(error))


def _handle_exception(on_error: Callable[[Error], object], exception: BaseException) -> None:
    """Pass `exception` to `on_error` as a user error. An unexpected one is also raised, so that it is logged."""
    on_error(to_user_error(exception))
    if not isinstance(exception, Error | MemoryError):
        raise RuntimeError("A job failed.") from exception
