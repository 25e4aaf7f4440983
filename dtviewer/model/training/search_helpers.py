"""Threads that share the search of each large node with the thread that grows a shallow tree."""

import threading
from collections.abc import Callable
from types import TracebackType
from typing import Any

import numpy as np

from dtviewer.data.encoding.column import Ints
from dtviewer.model.kernels import shared_jobs
from dtviewer.model.kernels.arrays import GrowthParams, ScratchBuffers, TrainingArrays, TreeArrays
from dtviewer.model.kernels.entry_filter import MAX_AGGREGATE_ROWS
from dtviewer.model.kernels.jit import select_implementation
from dtviewer.progress import Progress, get_cpu_count

MAX_SEARCH_THREADS = 4  # partitioning stays serial, so more threads gain little
KernelArguments = tuple[TrainingArrays, GrowthParams, TreeArrays, ScratchBuffers]
_PRIVATE_BUFFER_NAMES = (
    "search_entries",
    "temp_entries",
    "keys",
    "histogram",
    "excursions",
    "upper_bounds",
    "block_values",
    "is_bucket_active",
    "class_sums",
)


class SearchHelpers:
    """A context manager for successive trees of one dataset. Its threads start on first use, and poll until exit.

    `thread_count` includes the growing thread. None uses every core.
    """

    def __init__(self, thread_count: int | None) -> None:
        self.thread_count = min(thread_count or get_cpu_count(), get_cpu_count(), MAX_SEARCH_THREADS)
        self._job_board = create_job_board(self.thread_count)
        self._threads: list[threading.Thread] = []
        self._call: tuple[KernelArguments, int] | None = None  # the latest, with its number; None stops the threads

    def __enter__(self) -> "SearchHelpers":
        return self

    def __exit__(self, error_type: Any, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._call = None
        next_call_number = self._job_board[shared_jobs.CALL_NUMBER] + 1
        self._job_board[shared_jobs.TICKET] = next_call_number << shared_jobs.CALL_NUMBER_SHIFT

    def share_call(self, arguments: KernelArguments, progress: Progress) -> KernelArguments:
        """Pass the `arguments` of the next call of `grow_nodes` to the threads, and return those to call it with."""
        data, params, tree, buffers = arguments
        shared_arguments = (data, params, tree, buffers._replace(job_board=self._job_board))
        self._job_board[shared_jobs.CALL_NUMBER] += 1
        self._call = (shared_arguments, int(self._job_board[shared_jobs.CALL_NUMBER]))
        if not self._threads:
            self._start_threads(shared_arguments, progress)
        return shared_arguments

    def _start_threads(self, arguments: KernelArguments, progress: Progress) -> None:
        assist = select_implementation(shared_jobs.assist_with_jobs, np.inf, progress)
        assist(*arguments, -1)  # returns at once, and compiles on the thread that reports progress
        for thread_index in range(1, self.thread_count):
            thread = threading.Thread(target=self._assist, args=(assist, thread_index), daemon=True)
            self._threads.append(thread)
            thread.start()

    def _assist(self, assist: Callable[..., None], thread_index: int) -> None:
        """Join each call. `assist` returns only once the next has started, so the GIL is then free."""
        private_buffers: dict[str, Any] = {}
        while (call := self._call) is not None:
            (data, params, tree, buffers), call_number = call
            if not private_buffers:
                private_buffers = {name: np.empty_like(getattr(buffers, name)) for name in _PRIVATE_BUFFER_NAMES}
                private_buffers["first_aggregate_row"] = len(data.y) + thread_index * MAX_AGGREGATE_ROWS
            assist(data, params, tree, buffers._replace(**private_buffers), call_number)


def create_job_board(thread_count: int = 1) -> Ints:
    """Return a `ScratchBuffers.job_board` for `thread_count` threads, with no job."""
    job_board = np.zeros(shared_jobs.JOB_BOARD_SIZE, np.int64)
    job_board[shared_jobs.THREAD_COUNT] = thread_count
    return job_board
