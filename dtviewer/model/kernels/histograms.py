"""Sums of a node's rows by bucket of ranks, from which `gain_bounds` bounds the gain of every threshold.

A histogram is a flat array in which a bucket starts at the cell `bucket << bucket_bits`. The bucket of missing values
follows the last one. A bucket has a column for each class. For regression it has four: the weight and the residual sum
of the rows above a centre, and the same of those below it. A `mean_offset` is the node's mean minus that centre.
"""

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.data.encoding.ranking import RANK_BIN_BITS
from dtviewer.model.kernels.arrays import CLASS_MASK, ROW_MASK, ROW_SHIFT, GrowthParams, ScratchBuffers, TrainingArrays
from dtviewer.model.kernels.codes import VARIANCE
from dtviewer.model.kernels.jit import register_inline_kernel, register_kernel
from dtviewer.model.kernels.simd import add_pair
from dtviewer.model.kernels.sorting import compute_bit_length

HISTOGRAM_BLOCK_SIZE = 256
BATCH_CELLS = 1 << 15  # small enough to stay in the CPU cache
_CHUNK_COUNT = 4
_REGRESSION_BUCKET_BITS = 2
_NEGATIVE_COLUMNS = 2  # the offset of the pair for rows below the centre
_SUM_COLUMN = 1  # within a pair


@register_inline_kernel
def compute_bucket_bits(class_count: int, is_regression: bool) -> int:
    """Return log2 of the cells per bucket: its column count, rounded up to a power of two."""
    return _REGRESSION_BUCKET_BITS if is_regression else compute_bit_length(class_count - 1)


@register_inline_kernel
def get_histogram_size(params: GrowthParams, buffers: ScratchBuffers) -> int:
    """Return the number of cells in one attribute's histogram of binned ranks."""
    return 1 << (RANK_BIN_BITS + compute_bucket_bits(len(buffers.class_totals), params.impurity_code == VARIANCE))


@register_kernel
def fill_histograms(
    data: TrainingArrays,
    params: GrowthParams,
    buffers: ScratchBuffers,
    rows: Ints,
    attributes: Ints,
    histograms: Floats,
    centre: float,
) -> None:
    """Sum the entries `rows` into a histogram of binned ranks for each of `attributes`, consecutive in `histograms`.

    For regression, the residuals are measured from `centre`.
    """
    is_regression = params.impurity_code == VARIANCE
    bucket_bits = compute_bucket_bits(len(buffers.class_totals), is_regression)
    histogram_size = get_histogram_size(params, buffers)
    is_consecutive = params.max_features == len(buffers.attribute_order)
    batch_size = max(1, BATCH_CELLS // histogram_size)
    for start in range(0, len(attributes), batch_size):
        batch = attributes[start : start + batch_size]
        cells = histograms[start * histogram_size :]
        for cell in range(len(batch) * histogram_size):
            cells[cell] = 0.0
        # Constant arguments let the compiler specialise the loop.
        if is_regression:
            _add_rows(data, buffers, rows, batch, cells, centre, _REGRESSION_BUCKET_BITS, True, is_consecutive)
        else:
            _add_rows(data, buffers, rows, batch, cells, centre, bucket_bits, False, is_consecutive)


@register_inline_kernel
def _add_rows(
    data: TrainingArrays,
    buffers: ScratchBuffers,
    rows: Ints,
    attributes: Ints,
    histograms: Floats,
    centre: float,
    bucket_bits: int,
    is_regression: bool,
    is_consecutive: bool,
) -> None:
    """Add `rows` to `histograms`. A row's attributes are contiguous, so one cache miss serves all of them."""
    is_weighted = buffers.state[0]["is_weighted"]
    for block_start in range(0, len(rows), HISTOGRAM_BLOCK_SIZE):
        block = rows[block_start : block_start + HISTOGRAM_BLOCK_SIZE]
        weights = buffers.block_values[0]
        weighted_targets = buffers.block_values[1]
        for i in range(len(block)):  # in a loop of their own, the cache misses overlap
            row = (block[i] >> ROW_SHIFT) & ROW_MASK
            weights[i] = buffers.weights[row] if is_weighted else 1.0
            weighted_targets[i] = weights[i] * (data.y[row] - centre) if is_regression else 0.0
            buffers.temp_entries[i] = data.binned_ranks[row, 0]  # only to prefetch the row
        first_attribute = attributes[0] & ROW_MASK
        for i in range(len(block)):
            buckets = data.binned_ranks[(block[i] >> ROW_SHIFT) & ROW_MASK]
            weight = weights[i]
            weighted_target = weighted_targets[i]
            column = _select_column(block[i], weighted_target, is_regression)
            cells = histograms[column & CLASS_MASK :]
            if is_consecutive:
                buckets = buckets[first_attribute : first_attribute + len(attributes)]
                for index in range(len(buckets)):
                    cell = ((index << RANK_BIN_BITS) + int(buckets[index])) << bucket_bits
                    _add_to_cell(cells, cell, weight, weighted_target, is_regression)
            else:
                for index in range(len(attributes)):
                    cell = ((index << RANK_BIN_BITS) + int(buckets[attributes[index] & ROW_MASK])) << bucket_bits
                    _add_to_cell(cells, cell, weight, weighted_target, is_regression)


@register_inline_kernel
def mark_child_histograms(buffers: ScratchBuffers, centre: float, scale: float) -> None:
    """Record that the two top tasks are to have histograms, with their parent's `centre` and `scale`."""
    task_count = buffers.state[0]["task_count"]
    for index in range(task_count - 2, task_count):
        buffers.tasks[index]["has_histograms"] = True
        buffers.tasks[index]["histogram_centre"] = centre
        buffers.tasks[index]["histogram_scale"] = scale


@register_inline_kernel
def fill_child_histograms(
    data: TrainingArrays, params: GrowthParams, buffers: ScratchBuffers, start: int, end: int
) -> None:
    """Fill the histograms of attributes `start` to `end` for the two top tasks. The lower one holds their parent's.

    Only the smaller child's rows are summed. The other's histograms are the difference.
    """
    upper_index = buffers.state[0]["task_count"] - 1
    upper_task = buffers.tasks[upper_index]
    lower_task = buffers.tasks[upper_index - 1]
    is_upper_smaller = upper_task["end"] - upper_task["start"] <= lower_task["end"] - lower_task["start"]
    smaller_task = buffers.tasks[upper_index if is_upper_smaller else upper_index - 1]
    histogram_size = get_histogram_size(params, buffers)
    upper_cells = buffers.task_histograms[upper_index][start * histogram_size : end * histogram_size]
    lower_cells = buffers.task_histograms[upper_index - 1][start * histogram_size : end * histogram_size]
    rows = buffers.row_entries[smaller_task["start"] : smaller_task["end"]]
    attributes = buffers.attribute_order[start:end]
    fill_histograms(data, params, buffers, rows, attributes, upper_cells, upper_task["histogram_centre"])
    for cell in range(len(upper_cells)):
        smaller_sum = upper_cells[cell]
        larger_sum = lower_cells[cell] - smaller_sum
        upper_cells[cell] = smaller_sum if is_upper_smaller else larger_sum
        lower_cells[cell] = larger_sum if is_upper_smaller else smaller_sum


@register_inline_kernel
def add_entries_to_histogram(
    buffers: ScratchBuffers, entries: Ints, bucket_bits: int, is_weighted: bool, is_regression: bool
) -> None:
    """Add `entries` to `buffers.histogram`. Chunks are interleaved, as sorted neighbours would wait on one cell."""
    chunk_length = len(entries) // _CHUNK_COUNT
    for i in range(chunk_length):
        for chunk in range(_CHUNK_COUNT):
            _add_entry(buffers, entries, (chunk * chunk_length + i) & ROW_MASK, bucket_bits, is_weighted, is_regression)
    for i in range(_CHUNK_COUNT * chunk_length, len(entries)):
        _add_entry(buffers, entries, i, bucket_bits, is_weighted, is_regression)


@register_inline_kernel
def _add_entry(
    buffers: ScratchBuffers, entries: Ints, index: int, bucket_bits: int, is_weighted: bool, is_regression: bool
) -> None:
    """Add `entries[index]` to the bucket `buffers.keys[index]`."""
    entry = entries[index]
    row = (entry >> ROW_SHIFT) & ROW_MASK
    weight = buffers.weights[row] if is_weighted else 1.0
    weighted_target = buffers.weighted_targets[row] if is_regression else 0.0
    cell = (int(buffers.keys[index]) << bucket_bits) + _select_column(entry, weighted_target, is_regression)
    _add_to_cell(buffers.histogram, cell, weight, weighted_target, is_regression)


@register_inline_kernel
def _select_column(entry: int, weighted_target: float, is_regression: bool) -> int:
    """Return the column of a bucket that takes the weight of `entry`."""
    if is_regression:
        return _NEGATIVE_COLUMNS * int(weighted_target < 0)
    return entry & CLASS_MASK


@register_inline_kernel
def _add_to_cell(histogram: Floats, cell: int, weight: float, weighted_target: float, is_regression: bool) -> None:
    if is_regression:
        add_pair(histogram, cell, weight, weighted_target)
    else:
        histogram[cell & ROW_MASK] += weight


@register_inline_kernel
def get_class_weight(histogram: Floats, cell: int, class_code: int, is_regression: bool) -> float:
    """Return the weight of `class_code`, or for regression of all rows, in the bucket that starts at `cell`."""
    cell &= ROW_MASK
    if is_regression:
        return float(histogram[cell] + histogram[cell + _NEGATIVE_COLUMNS])
    return float(histogram[cell + (class_code & CLASS_MASK)])


@register_inline_kernel
def get_bucket_weight(histogram: Floats, cell: int, class_count: int, is_regression: bool) -> float:
    """Return the weight in the bucket that starts at `cell`."""
    weight = 0.0
    for k in range(class_count):
        weight += get_class_weight(histogram, cell, k, is_regression)
    return weight


@register_inline_kernel
def get_target_sum(histogram: Floats, cell: int, class_code: int, mean_offset: float, is_regression: bool) -> float:
    """Return the weight of `class_code`, or for regression the residual sum, in the bucket that starts at `cell`."""
    weight = get_class_weight(histogram, cell, class_code, is_regression)
    if is_regression:
        return get_class_weight(histogram, cell + _SUM_COLUMN, class_code, is_regression) - mean_offset * weight
    return weight


@register_inline_kernel
def get_max_positive_sum(histogram: Floats, cell: int, bucket_weight: float, mean_offset: float) -> float:
    """Return an upper bound on the sum of the positive residuals in the bucket that starts at `cell`."""
    return float(histogram[(cell + _SUM_COLUMN) & ROW_MASK] + max(-mean_offset, 0.0) * bucket_weight)
