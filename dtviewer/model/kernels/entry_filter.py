"""Reducing an attribute's entries to those that the exact search needs.

The rows of each active bucket, in which a threshold could win, are kept. Each run of other buckets is merged into one
aggregate row per class. Both are written to the start of `buffers.search_entries`.
"""

import math

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.data.encoding.ranking import MISSING_RANK_BIN
from dtviewer.model.kernels.arrays import (
    CLASS_MASK,
    RANK_SHIFT,
    ROW_MASK,
    ROW_SHIFT,
    GrowthParams,
    Keys,
    Record,
    ScratchBuffers,
    TrainingArrays,
)
from dtviewer.model.kernels.codes import VARIANCE
from dtviewer.model.kernels.gain_bounds import can_use_histogram, compute_bucket_bounds
from dtviewer.model.kernels.histograms import (
    add_entries_to_histogram,
    compute_bucket_bits,
    get_class_weight,
    get_target_sum,
)
from dtviewer.model.kernels.jit import register_inline_kernel

MAX_AGGREGATE_ROWS = 4096
NOT_COLLECTED = -1
_MIN_FILTER_ROWS = 128
_MIN_PRESORTED_FILTER_ROWS = 400
_MIN_BUCKETS = 8
_SCALE_BITS = 31
_MIN_RESIDUAL = 1e-30
_SINGLE_PRECISION_ERROR = 1e-7  # bounds that of any sum of `row_residuals`, whose magnitudes total at most 1
_MAX_VISITS_PER_ROW = 4  # beyond this, filtering the node's own rows is faster than visiting the table's


@register_inline_kernel
def mark_node_rows(params: GrowthParams, buffers: ScratchBuffers, rows: Ints, weight: float) -> None:
    """Set `buffers.row_residuals` for the node's entries `rows`, which `unmark_node_rows` must undo.

    Each is the row's weighted residual, for classes that of the first class. It is divided by the node's `weight` and
    largest residual, to fit single precision. It is never 0, which stands for a row outside the node.
    """
    is_regression = params.impurity_code == VARIANCE
    scale = 1 / (weight * buffers.state[0]["max_residual"])
    class_fraction = buffers.class_totals[0] / weight
    for i in range(len(rows)):
        row = (rows[i] >> ROW_SHIFT) & ROW_MASK
        factor = 1.0 if is_regression else ((rows[i] & CLASS_MASK) == 0) - class_fraction
        residual = buffers.weighted_targets[row] * factor * scale
        buffers.row_residuals[row] = residual if abs(residual) > _MIN_RESIDUAL else _MIN_RESIDUAL


@register_inline_kernel
def unmark_node_rows(buffers: ScratchBuffers, rows: Ints) -> None:
    """Reset `buffers.row_residuals` for the entries `rows`."""
    for i in range(len(rows)):
        buffers.row_residuals[(rows[i] >> ROW_SHIFT) & ROW_MASK] = 0.0


@register_inline_kernel
def aggregate_each_rank(
    data: TrainingArrays,
    params: GrowthParams,
    buffers: ScratchBuffers,
    task: Record,
    node: Record,
    histogram: Floats,
    attribute: int,
) -> int:
    """Write an entry for each rank and class in `histogram`, which has a bin for each rank, and return the count."""
    missing_rank = data.distinct_counts[attribute]
    mean_offset = node["prediction"] - task["histogram_centre"]
    entry_count = 0
    for rank in range(missing_rank + 1):
        bucket = rank * MISSING_RANK_BIN // max(1, missing_rank)
        output = buffers.search_entries[entry_count:]
        entry_count += _add_aggregate_rows(
            params, buffers, histogram, mean_offset, bucket, bucket + 1, rank, output, entry_count
        )
    return entry_count


@register_inline_kernel
def collect_entries_by_bound(
    data: TrainingArrays,
    params: GrowthParams,
    buffers: ScratchBuffers,
    task: Record,
    node: Record,
    histogram: Floats,
    attribute: int,
    gain_lower_bound: float,
) -> int:
    """Reduce the node's marked rows by the attribute's `histogram` of binned ranks, and return the entry count.

    An active bucket's rows are found in the table's own order, so they come out sorted, and no other row is read.
    The count is 0 if no threshold can win. Return NOT_COLLECTED if `filter_entries_by_bound` would be faster.
    """
    class_count = len(buffers.class_totals)
    weight = node["adjusted_weight"]
    mean_offset = node["prediction"] - task["histogram_centre"]
    missing_rank = data.distinct_counts[attribute]
    upper_bounds = buffers.upper_bounds[:MISSING_RANK_BIN]
    best_decrease = compute_bucket_bounds(params, buffers, histogram, upper_bounds, weight, mean_offset, False, False)
    _mark_active_buckets(buffers, upper_bounds, weight, best_decrease, gain_lower_bound)
    is_active = buffers.is_bucket_active
    offsets = data.bin_offsets[attribute]
    visit_count = 0
    for bucket in range(MISSING_RANK_BIN):
        visit_count += int(is_active[bucket]) * (offsets[bucket + 1] - offsets[bucket])
    if visit_count > _MAX_VISITS_PER_ROW * (task["end"] - task["start"]):
        return NOT_COLLECTED
    if class_count <= 2:
        _measure_excursions(buffers, data.order[attribute], offsets, weight)
        compute_bucket_bounds(params, buffers, histogram, upper_bounds, weight, mean_offset, False, True)
        if not _mark_active_buckets(buffers, upper_bounds, weight, best_decrease, gain_lower_bound):
            return 0

    order = data.order[attribute]
    ranks = data.ranks[attribute]
    is_regression = params.impurity_code == VARIANCE
    entries = buffers.search_entries
    entry_count = 0
    aggregate_count = 0
    run_start = 0
    for bucket in range(MISSING_RANK_BIN + 1):
        if is_active[bucket]:
            first_index = entry_count
            for position in range(offsets[bucket], offsets[bucket + 1]):
                row = int(order[position & ROW_MASK]) & ROW_MASK
                entries[entry_count & ROW_MASK] = row
                entry_count += int(buffers.row_residuals[row] != 0)
            for index in range(first_index, entry_count):
                row = entries[index & ROW_MASK] & ROW_MASK
                class_code = 0 if is_regression else int(data.y[row])
                entries[index & ROW_MASK] = (int(ranks[row]) << RANK_SHIFT) | (row << ROW_SHIFT) | class_code
            run_start = bucket + 1
        elif bucket >= MISSING_RANK_BIN - 1 or is_active[bucket + 1]:
            rank = (run_start * missing_rank + MISSING_RANK_BIN - 1) // MISSING_RANK_BIN  # the lowest in that bin
            added_count = _add_aggregate_rows(
                params,
                buffers,
                histogram,
                mean_offset,
                run_start,
                bucket + 1,
                rank,
                entries[entry_count:],
                aggregate_count,
            )
            entry_count += added_count
            aggregate_count += added_count
            run_start = bucket + 1
    return entry_count


@register_inline_kernel
def _measure_excursions(buffers: ScratchBuffers, order: Keys, offsets: Ints, weight: float) -> None:
    """Fill `buffers.excursions` for the active buckets. Residuals mostly cancel, so this tightens their bounds."""
    scale = weight * buffers.state[0]["max_residual"]
    for bucket in range(MISSING_RANK_BIN):
        highest_sum = math.inf
        lowest_sum = -math.inf
        if buffers.is_bucket_active[bucket]:
            running_sum = 0.0
            highest_sum = 0.0
            lowest_sum = 0.0
            rows = order[offsets[bucket] : offsets[bucket + 1]]
            for i in range(len(rows)):
                residual = np.float64(buffers.row_residuals[int(rows[i]) & ROW_MASK])
                running_sum += residual
                highest_sum = max(highest_sum, running_sum)
                lowest_sum = min(lowest_sum, running_sum)
        buffers.excursions[0, bucket] = (highest_sum + _SINGLE_PRECISION_ERROR) * scale
        buffers.excursions[1, bucket] = (_SINGLE_PRECISION_ERROR - lowest_sum) * scale


@register_inline_kernel
def choose_bucket_count(data: TrainingArrays, params: GrowthParams, buffers: ScratchBuffers, row_count: int) -> int:
    """Return the bucket count for `filter_entries_by_bound`, or 0 if filtering does not apply or would be slower."""
    min_row_count = _MIN_PRESORTED_FILTER_ROWS if len(buffers.presorted_entries) else _MIN_FILTER_ROWS
    if not can_use_histogram(data, params) or len(buffers.threshold_scores) or row_count < min_row_count:
        return 0
    aggregate_limit = min(row_count, MAX_AGGREGATE_ROWS) // len(buffers.class_totals) - 1
    bucket_count = min(int(2 * math.sqrt(row_count)), MISSING_RANK_BIN, aggregate_limit)
    return bucket_count if bucket_count >= _MIN_BUCKETS else 0


@register_inline_kernel
def filter_entries_by_bound(
    data: TrainingArrays,
    params: GrowthParams,
    buffers: ScratchBuffers,
    entries: Ints,
    attribute: int,
    bucket_count: int,
    weight: float,
    gain_lower_bound: float,
) -> int:
    """Reduce the node's `entries`, by a histogram of their own, and return the count. The result is not sorted."""
    class_count = len(buffers.class_totals)
    is_regression = params.impurity_code == VARIANCE
    missing_rank = data.distinct_counts[attribute]
    min_rank = missing_rank
    max_rank = 0
    for i in range(len(entries)):
        rank = entries[i] >> RANK_SHIFT
        min_rank = min(min_rank, rank)
        max_rank = max(max_rank, rank if rank < missing_rank else 0)
    rank_span = max(1, max_rank - min_rank + 1)
    bucket_count = min(bucket_count, rank_span)
    scale = ((bucket_count << _SCALE_BITS) // rank_span) & ((2 << _SCALE_BITS) - 1)
    buckets = buffers.keys[: len(entries)]
    for i in range(len(entries)):
        rank = entries[i] >> RANK_SHIFT
        buckets[i] = bucket_count if rank == missing_rank else (((rank - min_rank) & ROW_MASK) * scale) >> _SCALE_BITS

    histogram = buffers.histogram
    bucket_bits = compute_bucket_bits(class_count, is_regression)
    for cell in range((bucket_count + 1) << bucket_bits):
        histogram[cell] = 0.0
    if is_regression:
        add_entries_to_histogram(buffers, entries, bucket_bits, buffers.state[0]["is_weighted"], True)
    elif buffers.state[0]["is_weighted"]:
        add_entries_to_histogram(buffers, entries, bucket_bits, True, False)
    else:
        add_entries_to_histogram(buffers, entries, bucket_bits, False, False)

    entry_count = 0
    is_active = buffers.is_bucket_active
    upper_bounds = buffers.upper_bounds[:bucket_count]
    best_decrease = compute_bucket_bounds(
        params, buffers, histogram, upper_bounds, weight, 0.0, bucket_count == rank_span, False
    )
    if _mark_active_buckets(buffers, upper_bounds, weight, best_decrease, gain_lower_bound):
        for i in range(len(entries)):
            buffers.search_entries[entry_count & ROW_MASK] = entries[i]
            entry_count += int(is_active[buckets[i] & ROW_MASK])

    aggregate_count = 0
    run_start = 0
    for bucket in range(bucket_count + 1):
        if is_active[bucket]:
            run_start = bucket + 1
        elif bucket >= bucket_count - 1 or is_active[bucket + 1]:
            # The lowest rank in the bucket `run_start`, by ceiling division.
            rank = missing_rank if bucket == bucket_count else min_rank - -(run_start << _SCALE_BITS) // scale
            output = buffers.search_entries[entry_count + aggregate_count :]
            aggregate_count += _add_aggregate_rows(
                params, buffers, histogram, 0.0, run_start, bucket + 1, rank, output, aggregate_count
            )
            run_start = bucket + 1
    return entry_count + aggregate_count


@register_inline_kernel
def _mark_active_buckets(
    buffers: ScratchBuffers, upper_bounds: Floats, weight: float, best_decrease: float, gain_lower_bound: float
) -> bool:
    """Fill `buffers.is_bucket_active`, and return whether any bucket is. That of the missing values never is."""
    bucket_count = len(upper_bounds)
    min_decrease = max(gain_lower_bound * weight, best_decrease - 4 * buffers.state[0]["tolerance"] * weight)
    is_any_active = False
    for bucket in range(bucket_count):
        may_win = upper_bounds[bucket] >= min_decrease
        buffers.is_bucket_active[bucket] = may_win
        is_any_active |= may_win
    buffers.is_bucket_active[bucket_count] = False
    return is_any_active


@register_inline_kernel
def _add_aggregate_rows(
    params: GrowthParams,
    buffers: ScratchBuffers,
    histogram: Floats,
    mean_offset: float,
    start_bucket: int,
    end_bucket: int,
    rank: int,
    output: Ints,
    previous_count: int,
) -> int:
    """Write to `output` an entry of `rank` for each class in the buckets, and return how many there are.

    Their rows follow the `previous_count` aggregate rows that this attribute already has.
    """
    class_count = len(buffers.class_totals)
    is_regression = params.impurity_code == VARIANCE
    bucket_bits = compute_bucket_bits(class_count, is_regression)
    first_row = buffers.first_aggregate_row + previous_count
    count = 0
    for k in range(class_count):
        aggregate_weight = 0.0
        weighted_target = 0.0
        for bucket in range(start_bucket, end_bucket):
            aggregate_weight += get_class_weight(histogram, bucket << bucket_bits, k, is_regression)
            weighted_target += get_target_sum(histogram, bucket << bucket_bits, k, mean_offset, is_regression)
        if aggregate_weight > 0:
            row = first_row + count
            buffers.weights[row] = aggregate_weight
            buffers.weighted_targets[row] = weighted_target
            output[count] = (rank << RANK_SHIFT) | (row << ROW_SHIFT) | k
            count += 1
    return count
