"""Upper bounds on the gain of thresholds at large nodes, for Gini and variance.

The node's rows are summed into a histogram over buckets of ranks. The sums score each threshold between two buckets,
and give an upper bound for the thresholds inside each. A threshold whose bound is too low cannot win, so
`compute_attribute_bounds` eliminates whole attributes and `entry_filter` ranges of rows. The search stays exact.
"""

import math

from dtviewer.data.encoding.column import Floats
from dtviewer.data.encoding.ranking import MISSING_RANK_BIN
from dtviewer.model.kernels.arrays import GrowthParams, Record, ScratchBuffers, TrainingArrays, TreeArrays
from dtviewer.model.kernels.codes import CATEGORY, GINI, MISSING_BEST_BRANCH, VARIANCE, WEIGHT_TOLERANCE
from dtviewer.model.kernels.histograms import (
    compute_bucket_bits,
    fill_histograms,
    get_bucket_weight,
    get_histogram_size,
    get_max_positive_sum,
    get_target_sum,
)
from dtviewer.model.kernels.jit import register_inline_kernel, register_kernel

_MIN_BOUNDING_ROWS_PER_CLASS = 200
_MAX_SCALE_RATIO = 1e3  # of an ancestor's largest residual to the node's standard deviation
_MAX_DRIFT = 0.5  # as a fraction of the node's variance
_MIN_DENOMINATOR = 1e-100
_ScanArguments = tuple[float, Floats, Floats, Floats, Floats, Floats, float, float, float, bool, bool]


@register_inline_kernel
def can_use_histogram(data: TrainingArrays, params: GrowthParams) -> bool:
    """Return whether the bounds are valid for this criterion, missing-value policy and class costs."""
    return (
        (params.impurity_code == GINI or params.impurity_code == VARIANCE)
        and params.missing_policy == MISSING_BEST_BRANCH
        and not len(data.costs)
    )


@register_inline_kernel
def prepare_task_histograms(buffers: ScratchBuffers, task: Record, node: Record) -> None:
    """Decide whether `task`, which has just been popped, uses inherited histograms, and whether it keeps new ones."""
    state = buffers.state[0]
    # Inherited sums carry the rounding error of their largest terms.
    max_scale = _MAX_SCALE_RATIO * math.sqrt(node["risk"] / node["adjusted_weight"])
    state["has_inherited_histograms"] = task["has_histograms"] and task["histogram_scale"] <= max_scale
    if not state["has_inherited_histograms"]:
        task["has_histograms"] = _has_histogram_row(buffers, state["task_count"], node["depth"])
        task["histogram_centre"] = node["prediction"]
        task["histogram_scale"] = state["max_residual"]


@register_inline_kernel
def compute_attribute_bounds(
    data: TrainingArrays, params: GrowthParams, tree: TreeArrays, buffers: ScratchBuffers, start: int, end: int
) -> None:
    """Set `gain_upper_bound` and `guaranteed_gain` for `buffers.attribute_order[start:end]` at the task just popped."""
    state = buffers.state[0]
    task = buffers.tasks[state["task_count"]]
    node = tree.nodes[task["node"]]
    rows = buffers.row_entries[task["start"] : task["end"]]
    weight = node["adjusted_weight"]
    histogram_size = get_histogram_size(params, buffers)
    mean_offset = node["prediction"] - task["histogram_centre"]
    histograms = buffers.histogram
    if task["has_histograms"]:
        histograms = buffers.task_histograms[state["task_count"]][start * histogram_size :]
    batch_size = len(histograms) // histogram_size
    upper_bounds = buffers.upper_bounds[:MISSING_RANK_BIN]
    for batch_start in range(start, end, batch_size):
        batch = buffers.attribute_order[batch_start : min(batch_start + batch_size, end)]
        if not state["has_inherited_histograms"]:
            fill_histograms(data, params, buffers, rows, batch, histograms, task["histogram_centre"])
        for index in range(len(batch)):
            candidate = buffers.candidates[batch[index]]
            candidate["guaranteed_gain"] = 0.0
            if data.column_types[batch[index]] >= CATEGORY:
                continue
            has_single_rank_buckets = data.distinct_counts[batch[index]] <= MISSING_RANK_BIN
            histogram = histograms[index * histogram_size :]
            decrease = compute_bucket_bounds(
                params, buffers, histogram, upper_bounds, weight, mean_offset, has_single_rank_buckets, False
            )
            max_bound = decrease
            for bucket in range(MISSING_RANK_BIN):
                max_bound = max(max_bound, upper_bounds[bucket])
            candidate["gain_upper_bound"] = max_bound / weight
            candidate["guaranteed_gain"] = decrease / weight


@register_inline_kernel
def should_pass_histograms(params: GrowthParams, buffers: ScratchBuffers, task: Record, node: Record) -> bool:
    """Return whether the children of `node`, which has its split and is not yet partitioned, should inherit histograms.

    Subtracting other weights than 1 would leave rounding error in empty buckets. For regression, a centre that is far
    from the children's means would loosen their bounds.
    """
    state = buffers.state[0]
    if not task["has_histograms"] or state["is_weighted"] or params.max_features < len(buffers.attribute_order):
        return False
    child_depth = node["depth"] + 1
    if child_depth >= params.max_depth or not _has_histogram_row(buffers, state["task_count"] + 1, child_depth):
        return False
    if task["end"] - task["start"] < 2 * get_min_bounding_rows(len(buffers.class_totals)):
        return False
    if params.impurity_code != VARIANCE:
        return True
    squared_drift = node["gain"] + (node["prediction"] - task["histogram_centre"]) ** 2
    return bool(squared_drift <= _MAX_DRIFT * node["risk"] / node["adjusted_weight"])


@register_inline_kernel
def _has_histogram_row(buffers: ScratchBuffers, task_index: int, depth: int) -> bool:
    """Return whether a task can keep histograms. The depth decides, as the index varies with the thread count."""
    return max(task_index, depth) < len(buffers.task_histograms)


@register_inline_kernel
def get_min_bounding_rows(class_count: int) -> int:
    """Return the fewest rows at which a node's attribute bounds save more time than they take."""
    return _MIN_BOUNDING_ROWS_PER_CLASS * (class_count + 2)


@register_inline_kernel
def compute_bucket_bounds(
    params: GrowthParams,
    buffers: ScratchBuffers,
    histogram: Floats,
    upper_bounds: Floats,
    weight: float,
    mean_offset: float,
    has_single_rank_buckets: bool,
    uses_excursions: bool,
) -> float:
    """Fill `upper_bounds`, by bucket, and return the best weighted impurity decrease between two buckets."""
    arguments = (
        params.min_leaf,
        histogram,
        upper_bounds,
        buffers.class_totals,
        buffers.class_sums,
        buffers.excursions,
        weight,
        mean_offset,
        buffers.state[0]["max_residual"],
        has_single_rank_buckets,
        uses_excursions,
    )
    return _dispatch_scan(arguments, params.impurity_code == VARIANCE)


@register_kernel
def _dispatch_scan(arguments: _ScanArguments, is_regression: bool) -> float:
    """Call `_scan_buckets`. A constant last argument lets the compiler specialise its loops."""
    if is_regression:
        return _scan_buckets(*arguments, True)
    return _scan_buckets(*arguments, False)


@register_inline_kernel
def _scan_buckets(
    min_leaf: float,
    histogram: Floats,
    upper_bounds: Floats,
    totals: Floats,
    scratch_sums: Floats,
    excursions: Floats,
    weight: float,
    mean_offset: float,
    max_residual: float,
    has_single_rank_buckets: bool,
    uses_excursions: bool,
    is_regression: bool,
) -> float:
    """Do the work of `compute_bucket_bounds`.

    `totals` holds the node's class sums.

    A threshold's decrease is Σ s² × weight / (left × right), where s is the excess of a class's sum on the left over
    its proportional part. Inside a bucket, s can rise only by the rows that raise it, and fall only by the others. A
    bucket with a single rank has no threshold inside it. With `uses_excursions`, s also stays within `excursions`,
    which are those of the first class, and the second's reversed.
    """
    class_count = 1 if is_regression else len(totals)
    bucket_count = len(upper_bounds)
    bucket_bits = compute_bucket_bits(class_count, is_regression)
    excess = scratch_sums[0]
    class_fractions = scratch_sums[1]
    best_decrease = 0.0
    missing_weight = get_bucket_weight(histogram, bucket_count << bucket_bits, class_count, is_regression)
    for pass_index in range(2 if missing_weight else 1):  # the missing rows go right, and then left
        left_weight = pass_index * missing_weight
        previous_decrease = 0.0
        for k in range(class_count):
            class_fractions[k] = totals[k] / weight
            missing_sum = get_target_sum(histogram, bucket_count << bucket_bits, k, mean_offset, is_regression)
            excess[k] = pass_index * missing_sum - class_fractions[k] * left_weight
        for bucket in range(bucket_count):
            cell = bucket << bucket_bits
            max_squares = 0.0
            squares = 0.0
            bucket_weight = get_bucket_weight(histogram, cell, class_count, is_regression)
            for k in range(class_count):
                target_sum = get_target_sum(histogram, cell, k, mean_offset, is_regression)
                if is_regression:
                    max_increase = get_max_positive_sum(histogram, cell, bucket_weight, mean_offset)
                else:
                    max_increase = target_sum - class_fractions[k] * target_sum
                next_excess = excess[k] + target_sum - class_fractions[k] * bucket_weight
                max_excess = excess[k] + max_increase
                min_excess = next_excess - max_increase
                if uses_excursions:
                    max_excess = min(max_excess, excess[k] + excursions[k, bucket])
                    min_excess = max(min_excess, excess[k] - excursions[1 - k, bucket])
                max_squares += max(max_excess, -min_excess) ** 2
                squares += next_excess * next_excess
                excess[k] = next_excess
            start_weight = left_weight
            left_weight += bucket_weight
            leaf_margin = min(left_weight, weight - left_weight) - min_leaf
            if leaf_margin > -2 * WEIGHT_TOLERANCE:
                decrease = squares * weight / max(left_weight * (weight - left_weight), _MIN_DENOMINATOR)
            else:
                decrease = 0.0
            # A threshold is invalid if either side weighs less than `min_leaf`.
            min_left_weight = max(start_weight, min_leaf - WEIGHT_TOLERANCE)
            max_left_weight = min(left_weight, weight - min_leaf + WEIGHT_TOLERANCE)
            start_product = min_left_weight * (weight - min_left_weight)
            end_product = max_left_weight * (weight - max_left_weight)
            bound = max_squares * weight / max(min(start_product, end_product), _MIN_DENOMINATOR)
            # Near either end, |s| is also at most `max_residual` for each row of the smaller side.
            if min(start_weight, weight - left_weight) < bucket_weight:
                larger_side_weight = max(start_weight, weight - left_weight, weight / 2)
                bound = min(bound, max_residual * math.sqrt(max_squares) * weight / larger_side_weight)
            if has_single_rank_buckets:
                bound = max(previous_decrease, decrease)
            if bucket_weight == 0:
                upper_bounds[bucket] = -math.inf
            elif pass_index:
                upper_bounds[bucket] = max(upper_bounds[bucket], bound)
            else:
                upper_bounds[bucket] = bound
            previous_decrease = decrease
            best_decrease = max(best_decrease, decrease if leaf_margin >= 0 else 0.0)
    return best_decrease
