"""Progress reporting and cancellation for long-running jobs."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import TypeVar

Item = TypeVar("Item")
Output = TypeVar("Output")
_POLL_INTERVAL_SECONDS = 0.05


class CancelledError(Exception):
    """Raised inside work that has been cancelled."""


class Progress:
    """Shared between a job and whoever started it. Safe to use from several threads."""

    def __init__(self, listener: Callable[[str, float | None], None] | None = None) -> None:
        self._listener = listener
        self.is_cancelled = False

    def cancel(self) -> None:
        """Request cancellation, which takes effect at the job's next check."""
        self.is_cancelled = True

    def check_cancelled(self) -> None:
        """Raise CancelledError if the job has been cancelled."""
        if self.is_cancelled:
            raise CancelledError

    def report(self, activity: str, fraction: float | None = None) -> None:
        """Check for cancellation, and report `activity` with the `fraction` finished, or None if unknown."""
        self.check_cancelled()
        if self._listener:
            self._listener(activity, fraction)

    def create_silent_child(self) -> "Progress":
        """Return the progress for a subtask, which is cancelled with this one and reports nothing."""
        return _SilentProgress(self)


class _SilentProgress(Progress):
    """The progress of a subtask, which only follows its parent's cancellation."""

    def __init__(self, parent: Progress) -> None:
        super().__init__()
        self._parent = parent

    def check_cancelled(self) -> None:
        self._parent.check_cancelled()


def get_cpu_count() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def get_shared_executor() -> ThreadPoolExecutor:
    """Return threads for tasks too short to start one of their own. No task may wait for another."""
    return ThreadPoolExecutor(get_cpu_count())


if hasattr(os, "register_at_fork"):  # a forked process has none of its parent's threads
    os.register_at_fork(after_in_child=get_shared_executor.cache_clear)


def map_parallel(
    function: Callable[[Item], Output],
    items: Sequence[Item],
    progress: Progress,
    activity: str = "",
    thread_count: int | None = None,
) -> list[Output]:
    """Return `function` applied to each of `items`, in order.

    A `thread_count` of 1 runs in the calling thread, and None uses one thread per core. After a cancellation or an
    error, running calls finish and their results are discarded, as library calls cannot be interrupted.
    """
    results: list[Output] = []
    pool = None if thread_count == 1 else ThreadPoolExecutor(thread_count or get_cpu_count())
    try:
        futures = [pool.submit(function, item) for item in items] if pool else []
        while len(results) < len(items):
            index = len(results)
            if activity:
                progress.report(activity, index / len(items))
            else:
                progress.check_cancelled()
            if not pool:
                results.append(function(items[index]))
            elif futures[index].done() or wait([futures[index]], _POLL_INTERVAL_SECONDS).done:
                results.append(futures[index].result())
    finally:
        if pool:
            pool.shutdown(wait=False, cancel_futures=True)
    return results
