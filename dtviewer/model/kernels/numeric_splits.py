"""The best threshold of a numeric attribute at one node."""

import math

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.data.encoding.ranking import MISSING_RANK_BIN
from dtviewer.model.kernels import codes
from dtviewer.model.kernels.arrays import (
    CLASS_MASK,
    RANK_SHIFT,
    ROW_MASK,
    ROW_SHIFT,
    GrowthParams,
    Record,
    ScratchBuffers,
    TrainingArrays,
)
from dtviewer.model.kernels.impurity import (
    compute_purity,
    compute_split_info_term,
    compute_unadjusted_weight,
    compute_xlogx,
    get_max_class_weight,
    sum_class_terms,
)
from dtviewer.model.kernels.jit import register_inline_kernel, register_kernel

_BITS_PER_NAT = 1 / math.log(2)
_MIN_DENOMINATOR = 1e-100

# C4.5 requires this fraction of the known weight per class on each side of a threshold, up to a cap.
_C45_MIN_SIDE_FRACTION = 0.1
_C45_MIN_SIDE_CAP = 25.0
_C45_MIDPOINT_TOLERANCE = 2e-9  # relative to half the distance between the two values

_DATE_STEPS_SECONDS = (86_400.0, 3_600.0, 60.0, 1.0)
_ZERO_TOLERANCE = 1e-12  # relative
_EXACT_ROUNDING_TOLERANCE = 1e-14  # relative
_MIN_ROUNDED_MAGNITUDE = 1e-200
_MAX_ROUNDED_MAGNITUDE = 1e200


@register_inline_kernel
def score_numeric_attribute(
    data: TrainingArrays,
    params: GrowthParams,
    buffers: ScratchBuffers,
    totals: Floats,
    weight: float,
    entries: Ints,
    attribute: int,
    gain_lower_bound: float,
    is_weighted: bool,
    is_exhaustive: bool,
    has_rank_aggregates: bool,
) -> None:
    """Fill `buffers.candidates[attribute]` with the best threshold. Gains below `gain_lower_bound` may be ignored.

    `entries` holds the node's entries in rank order, with missing values last. `totals` holds its class sums, and
    `weight` is its cost-adjusted weight. With `has_rank_aggregates`, each entry sums rows of one rank.
    """
    if ((entries[0] ^ entries[-1]) >> RANK_SHIFT) == 0:
        return
    state = buffers.state[0]
    candidate = buffers.candidates[attribute]
    is_entropy = params.impurity_code == codes.ENTROPY
    has_fractional_weights = state["has_fractional_weights"]
    xlogx_table = buffers.xlogx_table
    is_penalised = params.uses_c45_corrections and is_entropy
    left_sums = buffers.class_sums[0]
    right_sums = buffers.class_sums[1]
    missing_sums = buffers.class_sums[2]
    known_sums = buffers.class_sums[3]

    known_count = len(entries)
    missing_weight = 0.0
    for k in range(len(totals)):
        missing_sums[k] = 0.0
    while (entries[known_count - 1] >> RANK_SHIFT) == data.distinct_counts[attribute]:
        known_count -= 1
        row = (entries[known_count] >> ROW_SHIFT) & ROW_MASK
        missing_sums[entries[known_count] & CLASS_MASK] += buffers.weighted_targets[row]
        missing_weight += buffers.weights[row]
    known_weight = weight - missing_weight
    has_missing = known_count < len(entries)
    for k in range(len(totals)):
        known_sums[k] = totals[k] - missing_sums[k]
    known_row_weight = compute_unadjusted_weight(known_sums, known_weight, data.costs)
    missing_row_weight = compute_unadjusted_weight(missing_sums, missing_weight, data.costs)

    min_side_weight = params.min_leaf - codes.WEIGHT_TOLERANCE
    tolerance = state["tolerance"] * weight
    if params.uses_c45_corrections and params.min_leaf > 0:
        c45_min_weight = min(_C45_MIN_SIDE_CAP, _C45_MIN_SIDE_FRACTION * known_row_weight / len(totals))
        min_side_weight = max(params.min_leaf, c45_min_weight) - codes.WEIGHT_TOLERANCE
        effective_count = known_count if params.uses_unweighted_counts else known_row_weight
        if effective_count < 2 * min_side_weight:
            return
    # `base_purity` is what the two sides of a threshold must exceed for a positive gain.
    if params.missing_policy == codes.MISSING_FRACTIONAL:
        base_purity = compute_purity(
            known_sums, known_weight, params.impurity_code, has_fractional_weights, xlogx_table
        )
    else:
        base_purity = compute_purity(totals, weight, params.impurity_code, has_fractional_weights, xlogx_table)
        if has_missing and params.missing_policy == codes.MISSING_SEPARATE_BRANCH:
            if missing_row_weight < min_side_weight:
                return
            base_purity -= compute_purity(
                missing_sums, missing_weight, params.impurity_code, has_fractional_weights, xlogx_table
            )

    best_purity = -math.inf
    best_index = -1
    left_weight = 0.0
    missing_branch = codes.NO_BRANCH
    threshold_count = 0
    # The first candidate separates the missing rows from the others.
    if (
        has_missing
        and params.missing_policy != codes.MISSING_FRACTIONAL
        and min(known_row_weight, missing_row_weight) >= min_side_weight
    ):
        best_purity = compute_purity(
            known_sums, known_weight, params.impurity_code, has_fractional_weights, xlogx_table
        )
        left_weight = known_weight
        if params.missing_policy == codes.MISSING_BEST_BRANCH:
            best_purity += compute_purity(
                missing_sums, missing_weight, params.impurity_code, has_fractional_weights, xlogx_table
            )

    # To choose their branch, scan twice: with the missing rows on the right, and then on the left.
    tries_both_sides = has_missing and params.missing_policy == codes.MISSING_BEST_BRANCH
    for pass_index in range(2 if tries_both_sides else 1):
        is_missing_left = tries_both_sides and pass_index == 1
        is_missing_right = tries_both_sides and pass_index == 0
        for k in range(len(totals)):
            left_sums[k] = missing_sums[k] if is_missing_left else 0.0
            right_sums[k] = totals[k] if is_missing_right else known_sums[k]
        initial_left_weight = missing_weight if is_missing_left else 0.0
        initial_right_weight = weight if is_missing_right else known_weight
        min_purity = base_purity + gain_lower_bound * weight
        records_scores = len(buffers.threshold_scores) > 0
        min_left = min_side_weight
        min_right = min_side_weight
        if len(data.costs):
            left_limit = min_side_weight - missing_row_weight if is_missing_left else min_side_weight
            right_limit = min_side_weight - missing_row_weight if is_missing_right else min_side_weight
            min_left = initial_left_weight + _compute_adjusted_weight_limit(
                left_limit, entries[:known_count], 1, data, buffers
            )
            min_right = missing_weight if is_missing_right else 0.0
            min_right += _compute_adjusted_weight_limit(right_limit, entries[:known_count], -1, data, buffers)
        if is_penalised:
            threshold_count = _count_thresholds(entries[:known_count], buffers.weights, min_left, min_right)
            if threshold_count == 0:
                return
            if not is_exhaustive:
                # Below this, the penalty cancels the gain, whatever the other attributes score.
                min_purity = base_purity + math.log2(threshold_count)
        scan_arguments = (
            entries[:known_count],
            buffers,
            initial_left_weight,
            initial_right_weight,
            min_left,
            min_right,
            min_purity,
            base_purity,
            tolerance,
            is_weighted,
        )
        # Constant arguments let the compiler specialise the loop for the most common cases.
        if params.impurity_code == codes.GINI and not records_scores:
            purity, index, scan_left_weight = _scan_thresholds(*scan_arguments, codes.GINI, False)
        elif params.impurity_code == codes.VARIANCE and not records_scores:
            purity, index, scan_left_weight = _scan_thresholds(*scan_arguments, codes.VARIANCE, False)
        else:
            purity, index, scan_left_weight = _scan_thresholds(*scan_arguments, params.impurity_code, records_scores)
        wins_tie = index < best_index and purity >= best_purity - tolerance
        if index >= 0 and (purity > best_purity + tolerance or wins_tie):
            best_purity = purity
            best_index = index
            left_weight = scan_left_weight
            missing_branch = 1 - pass_index if tries_both_sides else codes.NO_BRANCH
    if best_purity == -math.inf:
        return

    candidate["gain"] = max(best_purity - base_purity, 0.0) / weight
    if best_index >= 0:
        candidate["split_type"] = codes.THRESHOLD
        candidate["missing_branch"] = missing_branch
    else:
        candidate["split_type"] = codes.PRESENCE
        candidate["missing_branch"] = 1
    candidate["low_row"] = (entries[best_index] >> ROW_SHIFT) & ROW_MASK
    candidate["high_row"] = (entries[best_index + 1] >> ROW_SHIFT) & ROW_MASK
    if best_index >= 0 and has_rank_aggregates:
        candidate["low_row"] = _find_row_of_rank(data, attribute, entries[best_index] >> RANK_SHIFT)
        candidate["high_row"] = _find_row_of_rank(data, attribute, entries[best_index + 1] >> RANK_SHIFT)
    if best_index >= 0 and max(candidate["low_row"], candidate["high_row"]) >= len(data.y):
        return  # an aggregate row wins only by rounding error, among weights of vastly different sizes
    if params.uses_gain_ratio:
        separate_weight = 0.0 if tries_both_sides else missing_weight
        split_info = compute_split_info_term(left_weight, weight)
        split_info += compute_split_info_term(weight - left_weight - separate_weight, weight)
        candidate["split_info"] = split_info + compute_split_info_term(separate_weight, weight)
    if is_penalised:
        candidate["threshold_count"] = threshold_count
        candidate["penalty"] = math.log2(threshold_count) / weight
        candidate["gain"] -= candidate["penalty"]
        if candidate["gain"] < codes.WEIGHT_TOLERANCE:
            return
    candidate["status"] = codes.USABLE


@register_inline_kernel
def _find_row_of_rank(data: TrainingArrays, attribute: int, rank: int) -> int:
    """Return a row of the table whose `attribute`, which has a bin for each rank, has `rank`."""
    rank_bin = rank * MISSING_RANK_BIN // data.distinct_counts[attribute]
    return int(data.order[attribute, data.bin_offsets[attribute, rank_bin]])


@register_inline_kernel
def _count_thresholds(entries: Ints, weights: Floats, min_left: float, min_right: float) -> int:
    """Count the thresholds between distinct values of `entries` that leave `min_left` and `min_right` of weight."""
    first = -1
    last = len(entries)
    left_weight = 0.0
    right_weight = 0.0
    threshold_count = 0
    while first < 0 or (left_weight < min_left and first < len(entries) - 1):
        first += 1
        left_weight += weights[(entries[first] >> ROW_SHIFT) & ROW_MASK]
    while last == len(entries) or (right_weight < min_right and last > first):
        last -= 1
        right_weight += weights[(entries[last] >> ROW_SHIFT) & ROW_MASK]
    lower_entries = entries[first:last]
    upper_entries = entries[first + 1 :]
    for i in range(len(lower_entries)):
        threshold_count += ((lower_entries[i] ^ upper_entries[i]) >> RANK_SHIFT) != 0
    return int(threshold_count)


@register_kernel
def _compute_adjusted_weight_limit(
    row_weight: float, entries: Ints, direction: int, data: TrainingArrays, buffers: ScratchBuffers
) -> float:
    """Return just under the cost-adjusted weight of the rows at one end of `entries` that make up `row_weight`.

    `direction` is 1 for the start and -1 for the end. Return infinity if there are too few rows.
    """
    adjusted_weight = 0.0
    for i in range(len(entries)):
        if row_weight <= 0:
            return adjusted_weight - codes.WEIGHT_TOLERANCE
        entry = entries[i if direction > 0 else len(entries) - 1 - i]
        weight = buffers.weights[(entry >> ROW_SHIFT) & ROW_MASK]
        row_weight -= weight / data.costs[entry & CLASS_MASK]
        adjusted_weight += weight
    return math.inf if row_weight > 0 else adjusted_weight - codes.WEIGHT_TOLERANCE


@register_inline_kernel
def _scan_thresholds(
    entries: Ints,
    buffers: ScratchBuffers,
    left_weight: float,
    right_weight: float,
    min_left: float,
    min_right: float,
    min_purity: float,
    base_purity: float,
    tolerance: float,
    is_weighted: bool,
    impurity_code: int,
    records_scores: bool,
) -> tuple[float, int, float]:
    """Move `entries` from right to left, and return the best purity above `min_purity`, its index and left weight.

    The index is that of the last entry on the left, or -1. With `records_scores`, every threshold's score is written to
    `buffers.threshold_scores` instead.

    This is the hottest loop. Each row changes one class, so the sums are updated incrementally, and scores are compared
    as fractions, without dividing.

    The entropy of fractional weights cannot be looked up, and logarithms are slow. But purity is convex, so a row adds
    at most its weight times the slope after the move, ln(p_left / p_right), which is below p_left / p_right − 1. That
    maintains `upper_bound`, and a threshold is evaluated only if its bound exceeds `min_purity`.
    """
    state = buffers.state[0]
    left_sums = buffers.class_sums[0]
    right_sums = buffers.class_sums[1]
    xlogx_table = buffers.xlogx_table
    is_entropy = impurity_code == codes.ENTROPY
    is_regression = impurity_code == codes.VARIANCE
    uses_bound = is_entropy and state["has_fractional_weights"]
    left_terms = 0.0 if uses_bound else sum_class_terms(left_sums, is_entropy, False, xlogx_table)
    right_terms = 0.0 if uses_bound else sum_class_terms(right_sums, is_entropy, False, xlogx_table)
    left_sum = left_sums[0]
    right_sum = right_sums[0]
    best_purity = -math.inf
    best_index = -1
    best_left_weight = 0.0
    upper_bound = math.inf
    evaluated_end = -len(left_sums)

    next_entries = entries[1:]
    for i in range(len(next_entries)):
        entry = entries[i]
        weight = buffers.weights[(entry >> ROW_SHIFT) & ROW_MASK] if is_weighted else 1.0
        left_weight += weight
        right_weight -= weight
        if is_regression:
            weighted_target = buffers.weighted_targets[(entry >> ROW_SHIFT) & ROW_MASK]
            left_sum += weighted_target
            right_sum -= weighted_target
            left_terms = left_sum * left_sum
            right_terms = right_sum * right_sum
        else:
            k = entry & CLASS_MASK
            left_class_weight = left_sums[k]
            right_class_weight = right_sums[k]
            left_sums[k] = left_class_weight + weight
            right_sums[k] = right_class_weight - weight
            if uses_bound:
                odds = (
                    (left_class_weight + weight)
                    * right_weight
                    / max((right_class_weight - weight) * left_weight, _MIN_DENOMINATOR)
                )
                upper_bound += weight * (odds - 1) * _BITS_PER_NAT
            elif is_entropy:
                new_left_term = compute_xlogx(left_class_weight + weight, False, xlogx_table)
                left_terms += new_left_term - compute_xlogx(left_class_weight, False, xlogx_table)
                new_right_term = compute_xlogx(right_class_weight - weight, False, xlogx_table)
                right_terms += new_right_term - compute_xlogx(right_class_weight, False, xlogx_table)
            else:
                left_terms += weight * (2 * left_class_weight + weight)
                right_terms += weight * (weight - 2 * right_class_weight)
        # Equality of neighbours is hard to predict, so it shares one branch with a test that seldom passes.
        is_distinct = ((entry ^ next_entries[i]) >> RANK_SHIFT) != 0
        is_threshold = is_distinct & (left_weight >= min_left) & (right_weight >= min_right)
        if uses_bound:
            if not (is_threshold & (upper_bound > min_purity)):
                continue
            left_terms = _update_entropy_terms(
                left_sums, right_sums, buffers.class_sums[4], left_terms, entries, evaluated_end, i + 1
            )
            upper_bound = (
                left_terms
                - compute_xlogx(left_weight, True, xlogx_table)
                - compute_xlogx(right_weight, True, xlogx_table)
            )
            numerator = upper_bound
            denominator = 1.0
            evaluated_end = i + 1
        elif is_entropy:
            weight_terms = compute_xlogx(left_weight, False, xlogx_table)
            weight_terms += compute_xlogx(right_weight, False, xlogx_table)
            numerator = left_terms + right_terms - weight_terms
            denominator = 1.0
        elif impurity_code == codes.MISCLASSIFICATION:
            numerator = get_max_class_weight(left_sums) + get_max_class_weight(right_sums)
            denominator = 1.0
        else:
            numerator = left_terms * right_weight + right_terms * left_weight
            denominator = left_weight * right_weight
        if is_threshold & (numerator > min_purity * denominator):
            if records_scores:
                row = (entry >> ROW_SHIFT) & ROW_MASK
                score = numerator / denominator - base_purity
                buffers.threshold_scores[row] = max(buffers.threshold_scores[row], score)
            else:
                best_purity = numerator / denominator
                best_index = i
                best_left_weight = left_weight
                min_purity = best_purity + tolerance
    return best_purity, best_index, best_left_weight


@register_inline_kernel
def _update_entropy_terms(
    left_sums: Floats, right_sums: Floats, terms: Floats, total: float, entries: Ints, start: int, end: int
) -> float:
    """Update the entropy `terms`, by class, after `entries[start:end]` have moved left, and return the new `total`."""
    recomputes_all = end - start >= len(terms)
    if recomputes_all:
        total = 0.0
    update_count = len(terms) if recomputes_all else end - start
    for i in range(update_count):
        k = i if recomputes_all else entries[start + i] & CLASS_MASK
        previous_term = 0.0 if recomputes_all else terms[k]
        terms[k] = compute_xlogx(left_sums[k], True, terms) + compute_xlogx(right_sums[k], True, terms)
        total += terms[k] - previous_term
    return total


@register_kernel
def compute_threshold(
    data: TrainingArrays, params: GrowthParams, weights: Floats, attribute: int, candidate: Record
) -> float:
    """Return the threshold between the values of the candidate's `low_row` and `high_row`.

    `weights` is indexed by row, and is zero for rows outside the training set.
    """
    values = data.values[attribute]
    low = values[candidate["low_row"]]
    high = values[candidate["high_row"]]
    is_date = data.column_types[attribute] == codes.DATE
    if params.is_selection_adjusted and not is_date:
        return compute_shortest_number(low, high)
    if not params.uses_c45_corrections or math.isinf(low) or math.isinf(high):
        return compute_rounded_midpoint(low, high, is_date)
    # C4.5 steps down from the midpoint to a value that some training row has.
    order = data.order[attribute]
    midpoint = low / 2 + high / 2 + (high / 2 - low / 2) * _C45_MIDPOINT_TOLERANCE
    low_index = 0
    high_index = len(order)
    while high_index - low_index > 1:
        middle_index = (low_index + high_index) // 2
        if values[order[middle_index]] <= midpoint and values[order[middle_index]] < high:
            low_index = middle_index
        else:
            high_index = middle_index
    while weights[order[low_index]] == 0:
        low_index -= 1
    return float(values[order[low_index]])


@register_kernel
def compute_rounded_midpoint(low: float, high: float, is_date: bool) -> float:
    """Return a number in [`low`, `high`): their midpoint if it has few digits, or else a rounding of it."""
    if math.isinf(high):
        return 0.0 if math.isinf(low) else low
    if math.isinf(low):
        low = high - max(abs(high), 2.0)
    midpoint = low / 2 + high / 2
    max_deviation = high / 4 - low / 4
    if is_date:
        for step in _DATE_STEPS_SECONDS:
            if midpoint // step * step >= low:
                return midpoint // step * step
        return low
    if abs(midpoint) < max_deviation * _ZERO_TOLERANCE:
        return 0.0
    if not _MIN_ROUNDED_MAGNITUDE < abs(midpoint) < _MAX_ROUNDED_MAGNITUDE:
        return low
    magnitude = math.floor(math.log10(abs(midpoint)))
    six_digit_midpoint = round_to_decimals(midpoint, 5 - magnitude)
    if (
        abs(six_digit_midpoint - midpoint) <= abs(midpoint) * _EXACT_ROUNDING_TOLERANCE
        and low <= six_digit_midpoint < high
    ):
        return six_digit_midpoint
    for digits in range(2, 16):
        rounded = round_to_decimals(midpoint, digits - magnitude)
        if abs(rounded - midpoint) <= max_deviation and low <= rounded < high:
            return rounded
    return low


@register_kernel
def compute_shortest_number(low: float, high: float) -> float:
    """Return the number in [`low`, `high`) with the fewest digits, and of several the nearest to their midpoint."""
    midpoint = low / 2 + high / 2
    if not _MIN_ROUNDED_MAGNITUDE < abs(midpoint) < _MAX_ROUNDED_MAGNITUDE:
        return compute_rounded_midpoint(low, high, False)
    magnitude = math.floor(math.log10(abs(midpoint)))
    for decimals in range(min(0, -magnitude), 16 - magnitude):
        rounded = round_to_decimals(midpoint, decimals)
        if low <= rounded < high:
            return rounded
        if round_to_decimals(low, decimals) == low:  # the midpoint was a tie, and was rounded up to `high`
            return low
    return low


@register_kernel
def round_to_decimals(number: float, decimals: int) -> float:
    """Round `number` half up to `decimals` decimal digits, which may be negative."""
    scale = math.pow(10.0, float(abs(decimals)))
    if decimals >= 0:
        return math.floor(number * scale + 0.5) / scale
    return math.floor(number / scale + 0.5) * scale
