"""Allocating and reusing the scratch space of growers."""

from functools import lru_cache

import numpy as np

from dtviewer import memory
from dtviewer.data.encoding.column import Floats
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.data.encoding.ranking import MISSING_RANK_BIN, RANK_BIN_BITS
from dtviewer.errors import Error
from dtviewer.model.kernels import arrays, codes
from dtviewer.model.kernels.arrays import GrowthParams, ScratchBuffers
from dtviewer.model.kernels.entry_filter import MAX_AGGREGATE_ROWS
from dtviewer.model.kernels.histograms import BATCH_CELLS, HISTOGRAM_BLOCK_SIZE, compute_bucket_bits
from dtviewer.model.kernels.sorting import RADIX_BUCKET_COUNT
from dtviewer.model.training.search_helpers import MAX_SEARCH_THREADS, create_job_board

_MAX_KEPT_HISTOGRAM_CELLS = 1 << 20
_MAX_KEPT_TASKS = 12


class BufferPool:
    """Lends buffers to growers whose datasets and parameters have the same shape. Threads may share it.

    A small tree grows in about the time that the system takes to map new memory for it.
    """

    def __init__(self) -> None:
        self._free_buffers: list[ScratchBuffers] = []

    def acquire_buffers(
        self, dataset: Dataset, params: GrowthParams, weights: Floats, total_weight: float
    ) -> ScratchBuffers:
        """Return buffers with no tasks and no entries, which hold a copy of `weights`, shape (row_count,)."""
        try:
            buffers = self._free_buffers.pop()
        except IndexError:
            buffers = _allocate_buffers(dataset, params.max_features)
        buffers.weights[: len(weights)] = weights
        xlogx_size = min(int(total_weight), 8 * len(weights)) + 1  # nodes with more weight compute logarithms
        xlogx_bits = xlogx_size.bit_length() if params.impurity_code == codes.ENTROPY else 0
        return buffers._replace(
            state=np.zeros(1, arrays.STATE),
            tasks=np.zeros(len(buffers.tasks), arrays.TASK),
            attribute_order=np.arange(len(dataset.attributes)),
            xlogx_table=_get_xlogx_table(xlogx_bits),
        )

    def release_buffers(self, buffers: ScratchBuffers) -> None:
        """Keep the scratch space of `buffers`, whose grower has finished, for another."""
        self._free_buffers.append(
            buffers._replace(
                row_entries=np.empty(0, np.int64),
                entry_weights=np.empty(0),
                presorted_entries=np.empty((0, 0), np.int64),
            )
        )


def _allocate_buffers(dataset: Dataset, max_features: int) -> ScratchBuffers:
    """Return buffers for a node that holds every row of `dataset`."""
    attribute_count = len(dataset.attributes)
    is_categorical = np.array([column.is_categorical for column in dataset.attributes])
    class_count = max(1, len(dataset.target.labels))
    code_count = int(dataset.distinct_counts[is_categorical].max(initial=2)) + 2
    if not memory.can_allocate(8 * code_count * class_count):
        widest = max(dataset.attributes, key=lambda column: len(column.labels))
        raise Error(f"“{widest.name}” has too many categories to count against {class_count:,} classes. Exclude it.")
    max_row_count = len(dataset.y) + MAX_AGGREGATE_ROWS
    weights = np.empty(len(dataset.y) + MAX_SEARCH_THREADS * MAX_AGGREGATE_ROWS)
    max_cell_count = min(max_row_count, code_count * class_count)
    histogram_size = 1 << (RANK_BIN_BITS + compute_bucket_bits(class_count, dataset.is_regression))
    task_cell_count = max_features * histogram_size
    kept_task_count = min(_MAX_KEPT_HISTOGRAM_CELLS // task_cell_count, _MAX_KEPT_TASKS)
    weighted_targets = np.empty_like(weights) if dataset.is_regression else weights
    return ScratchBuffers(
        state=np.zeros(1, arrays.STATE),
        tasks=np.zeros(code_count + 64, arrays.TASK),
        row_entries=np.empty(0, np.int64),
        entry_weights=np.empty(0),
        presorted_entries=np.empty((0, 0), np.int64),
        presorted_indices=np.cumsum(~is_categorical) - 1,
        weights=weights,
        weighted_targets=weighted_targets,
        first_aggregate_row=len(dataset.y),
        job_board=create_job_board(),
        search_entries=np.empty(max_row_count, np.int64),
        temp_entries=np.empty(max_row_count + 1, np.int64),
        radix_counts=np.empty(RADIX_BUCKET_COUNT, np.int64),
        keys=np.empty(max_row_count, np.int32),
        histogram=np.empty(max(BATCH_CELLS, histogram_size)),
        task_histograms=np.empty((kept_task_count, task_cell_count)),
        row_residuals=np.zeros(max_row_count, np.float32),
        excursions=np.empty((2, MISSING_RANK_BIN)),
        upper_bounds=np.empty(MISSING_RANK_BIN),
        block_values=np.empty((2, HISTOGRAM_BLOCK_SIZE)),
        is_bucket_active=np.empty(MISSING_RANK_BIN + 1, np.uint8),
        row_branches=np.empty(max_row_count, np.int32),
        right_branch_bitset=np.zeros(max_row_count // 32 + 1, np.uint32),
        class_totals=np.zeros(class_count),
        class_sums=np.zeros((5, class_count)),
        cell_accumulators=np.zeros((code_count, class_count)),
        group_weights=np.zeros(code_count),
        present_codes=np.zeros(code_count, np.int64),
        category_weights=np.empty(code_count),
        cell_offsets=np.empty(code_count + 1, np.int64),
        cell_classes=np.empty(max_cell_count, np.int64),
        cell_sums=np.empty(max_cell_count),
        category_branches=np.zeros(code_count, np.int64),
        candidates=np.zeros(attribute_count, arrays.CANDIDATE),
        attribute_order=np.arange(attribute_count),
        xlogx_table=np.empty(0),
        threshold_scores=np.empty(0),
    )


@lru_cache(maxsize=4)
def _get_xlogx_table(bits: int) -> Floats:
    """Return x * log2(x) for each integer x below 2 ** `bits`."""
    counts = np.arange(1 << bits, dtype=np.float64)
    return np.asarray(counts * np.log2(np.maximum(counts, 1)))
