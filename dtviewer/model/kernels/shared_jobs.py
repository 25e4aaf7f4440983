"""Dividing the work at one large node among threads, by attribute.

The growing thread posts a job in `buffers.job_board`. It and any helper threads then claim the job's items one at a
time, so a helper that is late or absent delays nothing. No item depends on another, so the tree is the same for any
number of threads. Helpers poll, because waking a thread takes longer than most jobs do.
"""

import numpy as np

from dtviewer.model.kernels.arrays import GrowthParams, ScratchBuffers, TrainingArrays, TreeArrays
from dtviewer.model.kernels.atomics import compare_and_swap, fetch_add
from dtviewer.model.kernels.gain_bounds import compute_attribute_bounds
from dtviewer.model.kernels.histogram_search import search_attribute_histogram
from dtviewer.model.kernels.histograms import fill_child_histograms
from dtviewer.model.kernels.jit import register_entry_point, register_inline_kernel, register_kernel

# The types of job. An item of the first two is a range of attributes, as each range reads the rows again.
# numba would compile `run_shared_job` once for each literal `int`.
FILL_CHILD_HISTOGRAMS = np.int64(0)
COMPUTE_ATTRIBUTE_BOUNDS = np.int64(1)
SEARCH_HISTOGRAMS = np.int64(2)

# The indices of `job_board`.
TICKET = 0  # (call number << CALL_NUMBER_SHIFT) | number of unclaimed items
CALL_NUMBER = 1  # counts the calls of `grow_nodes`, whose arguments a helper must share
THREAD_COUNT = 2
_JOB_TYPE = 3
_ITEM_COUNT = 4
_UNFINISHED_COUNT = 5
JOB_BOARD_SIZE = 6
CALL_NUMBER_SHIFT = 24
_ITEM_MASK = (1 << CALL_NUMBER_SHIFT) - 1


@register_kernel
def run_shared_job(
    data: TrainingArrays, params: GrowthParams, tree: TreeArrays, buffers: ScratchBuffers, job_type: np.int64
) -> None:
    """Post a job of `job_type`, work on it, and return when every item is finished."""
    board = buffers.job_board
    item_count = params.max_features
    if job_type != SEARCH_HISTOGRAMS:
        item_count = min(item_count, board[THREAD_COUNT])
    board[_JOB_TYPE] = job_type
    board[_ITEM_COUNT] = item_count
    board[_UNFINISHED_COUNT] = item_count
    ticket = (board[CALL_NUMBER] << CALL_NUMBER_SHIFT) | item_count
    fetch_add(board, TICKET, ticket - board[TICKET])
    while fetch_add(board, _UNFINISHED_COUNT, 0):
        _try_next_item(data, params, tree, buffers, fetch_add(board, TICKET, 0))


@register_entry_point
def assist_with_jobs(
    data: TrainingArrays, params: GrowthParams, tree: TreeArrays, buffers: ScratchBuffers, call_number: int
) -> None:
    """Work on the jobs of the call `call_number`, until the ticket has a later number."""
    while True:
        ticket = fetch_add(buffers.job_board, TICKET, 0)
        if ticket >> CALL_NUMBER_SHIFT > call_number:
            return
        _try_next_item(data, params, tree, buffers, ticket)


@register_inline_kernel
def _try_next_item(
    data: TrainingArrays, params: GrowthParams, tree: TreeArrays, buffers: ScratchBuffers, ticket: int
) -> None:
    """Claim and finish an item, if `ticket` has one and is still current."""
    board = buffers.job_board
    unclaimed_count = ticket & _ITEM_MASK
    if not unclaimed_count or compare_and_swap(board, TICKET, ticket, ticket - 1) != ticket:
        return
    item_count = board[_ITEM_COUNT]
    item = item_count - unclaimed_count
    start = item * params.max_features // item_count
    end = (item + 1) * params.max_features // item_count
    if board[_JOB_TYPE] == FILL_CHILD_HISTOGRAMS:
        fill_child_histograms(data, params, buffers, start, end)
    elif board[_JOB_TYPE] == COMPUTE_ATTRIBUTE_BOUNDS:
        compute_attribute_bounds(data, params, tree, buffers, start, end)
    else:
        search_attribute_histogram(data, params, tree, buffers, item)
    fetch_add(board, _UNFINISHED_COUNT, -1)
