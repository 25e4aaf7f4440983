"""The penalty that adjusted selection subtracts from an attribute's gain.

On a column of noise, the best of many candidate splits gains more than a single split would. The penalty bounds that
excess. It grows with the attribute's `complexity`, which is about the logarithm of its number of candidate splits.
"""

import math

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.model.kernels import codes
from dtviewer.model.kernels.arrays import (
    ROW_MASK,
    ROW_SHIFT,
    GrowthParams,
    Keys,
    Record,
    ScratchBuffers,
    TrainingArrays,
)
from dtviewer.model.kernels.jit import register_inline_kernel, register_kernel

# Neighbouring thresholds divide the rows almost alike, so any number of them counts as at most this many.
MAX_COUNTED_THRESHOLDS = 16
_FILTER_BITS = 61  # a prime below the width of an int64
_BITS_PER_NAT = 1 / math.log(2)
_MIN_GINI = 1e-6  # below this, rounding error swamps the degrees of freedom


@register_kernel
def count_distinct_values(ranks: Keys, missing_rank: int, entries: Ints, seen_ranks: Keys) -> int:
    """Return the number of distinct values among `entries`, up to `MAX_COUNTED_THRESHOLDS` + 1.

    `ranks` holds one attribute's ranks, by row. `seen_ranks` is scratch space.
    """
    max_count = min(MAX_COUNTED_THRESHOLDS + 1, missing_rank)
    count = 0
    seen_bits = 0  # a Bloom filter, so that most new values need no search
    for i in range(len(entries)):
        rank = int(ranks[(entries[i] >> ROW_SHIFT) & ROW_MASK])
        bit = 1 << (rank % _FILTER_BITS)
        if rank == missing_rank or (seen_bits & bit and _contains(seen_ranks[:count], rank)):
            continue
        seen_bits |= bit
        seen_ranks[count] = rank
        count += 1
        if count == max_count:
            break
    return count


@register_inline_kernel
def _contains(ranks: Keys, rank: int) -> bool:
    is_found = False
    for i in range(len(ranks)):
        is_found |= ranks[i] == rank
    return is_found


@register_inline_kernel
def compute_complexity(value_count: int, has_thresholds: bool) -> float:
    """Return the complexity of an attribute with `value_count` values at a node. It is 0 for a single candidate split.

    With thresholds, it is the logarithm of their number. Unordered categories count 1 each, as in Akaike's criterion.
    """
    if has_thresholds:
        return math.log(max(1, min(value_count - 1, MAX_COUNTED_THRESHOLDS)))
    return max(0.0, value_count - 2.0)


@register_kernel
def compute_chance_gain(
    node: Record, class_totals: Floats, costs: Floats, impurity_code: int, sample_weight: float
) -> tuple[float, float]:
    """Return the mean gain of one random binary split of `node`, and the degrees of freedom of its distribution.

    That distribution is close to a scaled chi-squared one. `class_totals` holds the node's cost-adjusted class weights,
    and `sample_weight` is the weight of one independent sample. Misclassification error is treated as Gini is.
    """
    weight = node["adjusted_weight"]
    if impurity_code == codes.VARIANCE:
        return node["risk"] / weight * (sample_weight / weight), 1.0
    square_sum = 0.0
    cube_sum = 0.0
    class_count = 0.0
    for k in range(len(class_totals)):
        fraction = class_totals[k] / weight
        square_sum += fraction * fraction
        cube_sum += fraction * fraction * fraction
        class_count += fraction > 0
    gini = 1 - square_sum
    if gini < _MIN_GINI:
        return 0.0, 1.0
    sample_fraction = sample_weight / weight
    if len(costs):  # a dearer row counts for more, but is still one sample
        mean_cost = 0.0
        for k in range(len(class_totals)):
            fraction = class_totals[k] / weight
            squared_residual = 1 - 2 * fraction + square_sum
            mean_cost += costs[k] * fraction * squared_residual / gini
        sample_fraction *= mean_cost
    if impurity_code == codes.ENTROPY:
        return (class_count - 1) * _BITS_PER_NAT / 2 * sample_fraction, class_count - 1
    if class_count == 2:
        return gini * sample_fraction, 1.0
    # Satterthwaite's approximation, from the covariance matrix of the class indicators: rare classes count for less.
    squared_covariance_sum = square_sum - 2 * cube_sum + square_sum * square_sum
    return gini * sample_fraction, max(1.0, gini * gini / squared_covariance_sum)


@register_inline_kernel
def compute_selection_penalty(
    complexity: float, chance_gain: float, degrees_of_freedom: float, is_multiway: bool
) -> float:
    """Return the penalty of a split, from `compute_complexity` and the results of `compute_chance_gain`."""
    if is_multiway:  # each further branch gains by chance in every direction, where two groups choose one
        return 2 * complexity * chance_gain
    # The upper tail of the chi-squared distribution, in the form of Laurent and Massart's bound.
    excess = complexity + math.sqrt(complexity * (degrees_of_freedom - 1))
    return 2 * excess * chance_gain / degrees_of_freedom


@register_inline_kernel
def compute_squared_error_penalty(
    data: TrainingArrays, params: GrowthParams, class_totals: Floats, node: Record, candidate: Record
) -> float:
    """Return the penalty of `candidate` as a sum of squared errors, which pruning to a size compares."""
    impurity_code = codes.VARIANCE if params.impurity_code == codes.VARIANCE else codes.GINI
    chance_gain, degrees_of_freedom = compute_chance_gain(
        node, class_totals, data.costs, impurity_code, params.sample_weight
    )
    is_multiway = candidate["split_type"] == codes.MULTIWAY
    penalty = compute_selection_penalty(candidate["complexity"], chance_gain, degrees_of_freedom, is_multiway)
    return float(penalty * node["adjusted_weight"])


@register_inline_kernel
def set_selection_penalty(
    state: Record, candidate: Record, value_count: int, has_thresholds: bool, is_multiway: bool
) -> None:
    """Set the complexity and the selection penalty of `candidate`, whose attribute has `value_count` values."""
    candidate["value_count"] = value_count
    candidate["has_thresholds"] = has_thresholds
    candidate["complexity"] = compute_complexity(value_count, has_thresholds)
    candidate["selection_penalty"] = compute_selection_penalty(
        candidate["complexity"], state["chance_gain"], state["degrees_of_freedom"], is_multiway
    )


@register_inline_kernel
def set_numeric_penalty(
    data: TrainingArrays, params: GrowthParams, buffers: ScratchBuffers, task: Record, attribute: int
) -> None:
    """Set the selection penalty of the numeric `attribute` at the task's node, which is 0 under raw selection."""
    candidate = buffers.candidates[attribute]
    candidate["selection_penalty"] = 0.0
    if params.is_selection_adjusted:
        row_entries = buffers.row_entries[task["start"] : task["end"]]
        missing_rank = data.distinct_counts[attribute]
        value_count = count_distinct_values(data.ranks[attribute], missing_rank, row_entries, buffers.keys)
        set_selection_penalty(buffers.state[0], candidate, value_count, True, False)
