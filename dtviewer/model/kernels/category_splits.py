"""The best split of a categorical attribute at one node: a branch per category, or two groups."""

import math

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.model.kernels.arrays import ROW_MASK, GrowthParams, Keys, ScratchBuffers, TrainingArrays
from dtviewer.model.kernels.codes import (
    ENTROPY,
    GROUPS,
    MISCLASSIFICATION,
    MISSING_FRACTIONAL,
    MULTIWAY,
    NO_BRANCH,
    ORDERED_CATEGORY,
    USABLE,
    WEIGHT_TOLERANCE,
)
from dtviewer.model.kernels.contingency_table import add_category, compute_category_row_weight, project_category
from dtviewer.model.kernels.impurity import (
    compute_purity,
    compute_purity_from_terms,
    compute_split_info_term,
    compute_unadjusted_weight,
    compute_xlogx,
    sum_class_terms,
)
from dtviewer.model.kernels.jit import register_inline_kernel
from dtviewer.model.kernels.sorting import sort_entries

_INDEX_BITS = 26
_KEY_STEPS = float(1 << 36)
_KEY_ROUNDING_OFFSET = 0.4321
_MIN_KEY_RANGE = 1e-290
_POWER_ITERATION_COUNT = 12
_MIN_AXIS_NORM = 1e-12
_MIN_INCREMENTAL_CLASSES = 17  # with fewer, it is as fast to sum every class at each step


@register_inline_kernel
def score_category_attribute(
    data: TrainingArrays,
    params: GrowthParams,
    buffers: ScratchBuffers,
    totals: Floats,
    weight: float,
    present_codes: Ints,
    attribute: int,
) -> None:
    """Fill `buffers.candidates[attribute]` from the contingency table.

    `totals` holds the node's class sums and `weight` its cost-adjusted weight. For two groups,
    `buffers.category_branches` is left holding the branch of each of `present_codes`.
    """
    if len(present_codes) < 2:
        return
    candidate = buffers.candidates[attribute]
    has_fractional_weights = buffers.state[0]["has_fractional_weights"]
    has_missing = present_codes[-1] == data.distinct_counts[attribute]
    children_purity = 0.0
    split_info = 0.0
    if params.is_binary:
        ordered_count = len(present_codes) - has_missing if data.column_types[attribute] == ORDERED_CATEGORY else 0
        children_purity, moved_weight = _find_best_grouping(
            data, params, buffers, totals, weight, present_codes, ordered_count
        )
        if children_purity == -math.inf:
            return
        if params.uses_gain_ratio:
            split_info = compute_split_info_term(moved_weight, weight)
            split_info += compute_split_info_term(weight - moved_weight, weight)
        parent_purity = compute_purity(
            totals, weight, params.impurity_code, has_fractional_weights, buffers.xlogx_table
        )
        candidate["split_type"] = GROUPS
        candidate["missing_branch"] = buffers.category_branches[len(present_codes) - 1] if has_missing else NO_BRANCH
    else:
        known_sums = buffers.class_sums[3]
        known_weight = 0.0
        large_branch_count = 0
        for k in range(len(known_sums)):
            known_sums[k] = 0.0
        for index in range(len(present_codes)):
            category_weight = buffers.category_weights[index]
            if params.uses_gain_ratio:
                split_info += compute_split_info_term(category_weight, weight)
            if params.missing_policy == MISSING_FRACTIONAL and present_codes[index] == data.distinct_counts[attribute]:
                continue
            cell_sums = buffers.cell_sums[buffers.cell_offsets[index] : buffers.cell_offsets[index + 1]]
            children_purity += compute_purity(
                cell_sums, category_weight, params.impurity_code, has_fractional_weights, buffers.xlogx_table
            )
            known_weight += category_weight
            branch_weight = compute_category_row_weight(buffers, index, data.costs)
            large_branch_count += branch_weight >= params.min_leaf - WEIGHT_TOLERANCE
            add_category(buffers, index, 1.0, known_sums)
        required_branch_count = 2 if params.uses_c45_corrections else len(present_codes)
        if large_branch_count < required_branch_count:
            return
        parent_purity = compute_purity(
            known_sums, known_weight, params.impurity_code, has_fractional_weights, buffers.xlogx_table
        )
        candidate["split_type"] = MULTIWAY
        candidate["missing_branch"] = NO_BRANCH
    candidate["gain"] = max(children_purity - parent_purity, 0.0) / weight
    candidate["split_info"] = split_info
    candidate["status"] = USABLE


@register_inline_kernel
def _find_best_grouping(
    data: TrainingArrays,
    params: GrowthParams,
    buffers: ScratchBuffers,
    totals: Floats,
    weight: float,
    present_codes: Ints,
    ordered_count: int,
) -> tuple[float, float]:
    """Search groupings that differ by one category each, and return the best purity and one group's weight.

    The first `ordered_count` categories, if any, change group in their order. If that leaves the missing rows behind,
    the categories then move back in the same order, so that each threshold is tried with those rows on either side.
    """
    present_count = len(present_codes)
    state = buffers.state[0]
    has_fractional_weights = state["has_fractional_weights"]
    # For two classes or regression, the best grouping is a threshold on the categories sorted by mean.
    is_exhaustive = present_count == 2 or (
        not ordered_count and len(totals) > 2 and present_count <= params.max_exhaustive_categories
    )
    order = buffers.search_entries[:present_count]
    branches = buffers.category_branches[:present_count]
    moved_sums = buffers.class_sums[0]
    remaining_sums = buffers.class_sums[1]
    if not is_exhaustive and not ordered_count:
        _sort_categories(buffers, totals, weight, order)
    for i in range(present_count):
        branches[i] = 0
    for k in range(len(totals)):
        moved_sums[k] = 0.0
        remaining_sums[k] = totals[k]

    impurity_code = params.impurity_code
    is_entropy = impurity_code == ENTROPY
    xlogx_table = buffers.xlogx_table
    is_incremental = len(totals) >= _MIN_INCREMENTAL_CLASSES and impurity_code != MISCLASSIFICATION
    moved_terms = 0.0
    remaining_terms = (
        sum_class_terms(totals, is_entropy, has_fractional_weights, xlogx_table) if is_incremental else 0.0
    )
    best_purity = -math.inf
    best_step = 0
    best_weight = 0.0
    moved_weight = 0.0
    if is_exhaustive:
        step_count = 1 << (present_count - 1)
    elif 0 < ordered_count < present_count:
        step_count = 2 * ordered_count
    else:
        step_count = present_count
    for step in range(1, step_count):
        index = 0
        if is_exhaustive:  # a Gray code
            while not (step >> index) & 1:
                index += 1
        elif ordered_count:
            index = (step - 1) % ordered_count
        else:
            index = order[step - 1] & ROW_MASK
        sign = 1.0 - 2 * branches[index]
        branches[index] ^= 1
        moved_weight += sign * buffers.category_weights[index]
        remaining_weight = weight - moved_weight
        if is_incremental:
            moved_terms += _compute_term_change(buffers, index, sign, moved_sums, is_entropy)
            remaining_terms += _compute_term_change(buffers, index, -sign, remaining_sums, is_entropy)
        add_category(buffers, index, sign, moved_sums)
        add_category(buffers, index, -sign, remaining_sums)
        smaller_weight = min(
            compute_unadjusted_weight(moved_sums, moved_weight, data.costs),
            compute_unadjusted_weight(remaining_sums, remaining_weight, data.costs),
        )
        if smaller_weight >= params.min_leaf - WEIGHT_TOLERANCE:
            if is_incremental:
                purity = compute_purity_from_terms(
                    moved_terms, moved_weight, is_entropy, has_fractional_weights, xlogx_table
                )
                purity += compute_purity_from_terms(
                    remaining_terms, remaining_weight, is_entropy, has_fractional_weights, xlogx_table
                )
            else:
                purity = compute_purity(moved_sums, moved_weight, impurity_code, has_fractional_weights, xlogx_table)
                purity += compute_purity(
                    remaining_sums, remaining_weight, impurity_code, has_fractional_weights, xlogx_table
                )
            if purity > best_purity + state["tolerance"] * weight:
                best_purity = purity
                best_step = step
                best_weight = moved_weight

    for i in range(present_count):
        if is_exhaustive:
            branches[i] = ((best_step ^ (best_step >> 1)) >> i) & 1
        elif ordered_count:
            branches[i] = best_step - ordered_count <= i < min(best_step, ordered_count)
        else:
            branches[order[i] & ROW_MASK] = i < best_step
    for i in range(present_count - 1, -1, -1):  # the first category's group is the first child
        branches[i] ^= branches[0]
    return best_purity, best_weight


@register_inline_kernel
def _compute_term_change(
    buffers: ScratchBuffers, index: int, sign: float, class_sums: Floats, is_entropy: bool
) -> float:
    """Return how `sum_class_terms` of `class_sums` would change if `sign` times the category at `index` were added."""
    has_fractional_weights = buffers.state[0]["has_fractional_weights"]
    change = 0.0
    for cell in range(buffers.cell_offsets[index], buffers.cell_offsets[index + 1]):
        old_sum = class_sums[buffers.cell_classes[cell]]
        new_sum = old_sum + sign * buffers.cell_sums[cell]
        if is_entropy:
            change += compute_xlogx(new_sum, has_fractional_weights, buffers.xlogx_table)
            change -= compute_xlogx(old_sum, has_fractional_weights, buffers.xlogx_table)
        else:
            change += new_sum * new_sum - old_sum * old_sum
    return change


@register_inline_kernel
def _sort_categories(buffers: ScratchBuffers, totals: Floats, weight: float, order: Ints) -> None:
    """Fill `order` with (key << _INDEX_BITS) | index in `present_codes`, sorted by the category's projected mean."""
    axis = buffers.class_sums[2]
    for k in range(len(axis)):
        axis[k] = 1.0 if k == 0 else 0.0
    if len(axis) > 2:
        _compute_principal_axis(buffers, len(order), totals, weight, axis)
    low = math.inf
    high = -math.inf
    for index in range(len(order)):
        key = project_category(buffers, index, axis)
        low = min(low, key)
        high = max(high, key)
    # Keys are rounded to 36 bits, so that equal means stay equal whatever order they were summed in.
    scale = (_KEY_STEPS - 1) / (high - low) if high - low > _MIN_KEY_RANGE else 0.0
    for index in range(len(order)):
        key = project_category(buffers, index, axis)
        order[index] = (int((key - low) * scale + _KEY_ROUNDING_OFFSET) << _INDEX_BITS) | index
    sort_entries(order, _INDEX_BITS, buffers.temp_entries, buffers.radix_counts, buffers.keys)


@register_inline_kernel
def _compute_principal_axis(
    buffers: ScratchBuffers, category_count: int, totals: Floats, weight: float, axis: Floats
) -> None:
    """Set `axis` to the direction in which the categories' class fractions differ most, by power iteration."""
    class_count = 0
    for k in range(len(totals)):  # a small node has few of the classes, and the others have no effect
        buffers.keys[class_count] = k
        class_count += int(totals[k] > 0)
    present_classes = buffers.keys[:class_count]
    product = buffers.class_sums[3]
    for k in present_classes:
        axis[k] = math.sin(1.0 + float(k) * float(k))  # an arbitrary initial vector, about which no table is symmetric
    for _ in range(_POWER_ITERATION_COUNT):
        centre = _compute_dot_product(totals, axis, present_classes) / weight
        for k in present_classes:
            product[k] = 0.0
        for index in range(category_count):
            offset = project_category(buffers, index, axis) - centre
            add_category(buffers, index, offset, product)
        norm = math.sqrt(_compute_dot_product(product, product, present_classes))
        if norm < _MIN_AXIS_NORM:
            return
        for k in present_classes:
            axis[k] = product[k] / norm


@register_inline_kernel
def _compute_dot_product(sums: Floats, axis: Floats, classes: Keys) -> float:
    """Return the dot product of `sums` and `axis` over `classes`."""
    total = 0.0
    for k in classes:
        total += sums[k] * axis[k]
    return total
