"""Computing a node's statistics, scoring its attributes and selecting the best."""

import math

from dtviewer.data.encoding.column import Ints
from dtviewer.data.encoding.ranking import MISSING_RANK_BIN
from dtviewer.model.kernels.arrays import (
    CLASS_MASK,
    RANK_SHIFT,
    ROW_MASK,
    ROW_SHIFT,
    GrowthParams,
    Record,
    ScratchBuffers,
    TrainingArrays,
    TreeArrays,
)
from dtviewer.model.kernels.category_splits import score_category_attribute
from dtviewer.model.kernels.codes import (
    BELOW_AVERAGE,
    CATEGORY,
    ENTROPY,
    ORDERED_CATEGORY,
    UNUSABLE,
    USABLE,
    VARIANCE,
    WEIGHT_TOLERANCE,
)
from dtviewer.model.kernels.contingency_table import NO_HISTOGRAM, fill_candidate_table
from dtviewer.model.kernels.entry_filter import (
    choose_bucket_count,
    filter_entries_by_bound,
    mark_node_rows,
    unmark_node_rows,
)
from dtviewer.model.kernels.gain_bounds import get_min_bounding_rows, prepare_task_histograms
from dtviewer.model.kernels.impurity import compute_impurity_from_sums
from dtviewer.model.kernels.jit import register_inline_kernel
from dtviewer.model.kernels.numeric_splits import round_to_decimals, score_numeric_attribute
from dtviewer.model.kernels.selection_penalty import (
    MAX_COUNTED_THRESHOLDS,
    compute_chance_gain,
    compute_complexity,
    compute_selection_penalty,
    set_numeric_penalty,
    set_selection_penalty,
)
from dtviewer.model.kernels.shared_jobs import COMPUTE_ATTRIBUTE_BOUNDS, SEARCH_HISTOGRAMS, run_shared_job
from dtviewer.model.kernels.sorting import sort_entries

TIE_TOLERANCE = 1e-10
NO_GAIN_BOUND = -math.inf
_CLASS_WEIGHT_DECIMALS = 8  # removes the rounding error of dividing by a cost
_C45_AVERAGE_GAIN_TOLERANCE = 1e-3
_C45_MANY_CATEGORIES_FRACTION = 0.3  # of the training row count


@register_inline_kernel
def hash_seed(seed: int, salt: int) -> int:
    """Return a 32-bit hash of `seed` and `salt`. It never overflows 63 bits, so Python and compiled code agree."""
    bits = (int(seed) + (int(salt) + 1) * 0x3C6EF35F) & 0xFFFFFFFF
    bits = (((bits >> 16) ^ bits) * 0x45D9F3B) & 0xFFFFFFFF
    bits = (((bits >> 16) ^ bits) * 0x45D9F3B) & 0xFFFFFFFF
    return (bits >> 16) ^ bits


@register_inline_kernel
def compute_node_stats(
    data: TrainingArrays, params: GrowthParams, tree: TreeArrays, buffers: ScratchBuffers, task: Record
) -> None:
    """Set the weight, class weights, prediction and risk of the task's node, and prepare `buffers` for its search."""
    node = tree.nodes[task["node"]]
    class_totals = buffers.class_totals
    state = buffers.state[0]
    row_entries = buffers.row_entries[task["start"] : task["end"]]
    node["entries_start"] = task["start"]
    if len(buffers.entry_weights):
        entry_weights = buffers.entry_weights[task["start"] : task["end"]]
        for i in range(len(row_entries)):
            buffers.weights[(row_entries[i] >> ROW_SHIFT) & ROW_MASK] = entry_weights[i]
    for k in range(len(class_totals)):
        class_totals[k] = 0.0
    has_unit_weights = state["has_unit_weights"]
    weight = 0.0
    is_weighted = False
    if has_unit_weights and params.impurity_code == VARIANCE:
        weight = float(len(row_entries))
    else:
        for i in range(len(row_entries)):
            row_weight = 1.0 if has_unit_weights else buffers.weights[(row_entries[i] >> ROW_SHIFT) & ROW_MASK]
            class_totals[row_entries[i] & CLASS_MASK] += row_weight
            weight += row_weight
            is_weighted |= row_weight != 1
    has_fractional_weights = params.impurity_code == ENTROPY and weight >= len(buffers.xlogx_table)
    if is_weighted and params.impurity_code == ENTROPY:
        for i in range(len(row_entries)):
            row_weight = buffers.weights[(row_entries[i] >> ROW_SHIFT) & ROW_MASK]
            if row_weight != math.floor(row_weight):
                has_fractional_weights = True
                break
    node["weight"] = weight
    node["adjusted_weight"] = weight
    state["is_weighted"] = is_weighted
    state["has_fractional_weights"] = has_fractional_weights

    if params.impurity_code != VARIANCE:
        max_class_weight = 0.0
        end = state["class_weight_count"]
        for k in range(len(class_totals)):
            if class_totals[k] > 0:
                if class_totals[k] > max_class_weight + WEIGHT_TOLERANCE or max_class_weight == 0:
                    node["prediction"] = k
                max_class_weight = max(max_class_weight, class_totals[k])
                tree.class_weight_entries[end]["code"] = k
                tree.class_weight_entries[end]["weight"] = class_totals[k]
                end += 1
        if len(data.costs):
            node["weight"] = 0.0
            for entry in tree.class_weight_entries[state["class_weight_count"] : end]:
                entry["weight"] = round_to_decimals(entry["weight"] / data.costs[entry["code"]], _CLASS_WEIGHT_DECIMALS)
                node["weight"] += entry["weight"]
        node["class_weights_start"] = state["class_weight_count"]
        node["class_weights_size"] = end - state["class_weight_count"]
        state["class_weight_count"] = end
        node["risk"] = weight - max_class_weight if weight - max_class_weight > WEIGHT_TOLERANCE else 0.0
        state["tolerance"] = WEIGHT_TOLERANCE if params.uses_c45_corrections else TIE_TOLERANCE
        state["max_residual"] = math.sqrt(2)
        return
    # Differences from one of the values keep the sum small, and make the mean of equal values exact.
    reference_value = data.y[(row_entries[0] >> ROW_SHIFT) & ROW_MASK]
    offset = 0.0
    sum_of_squares = 0.0
    max_residual = 0.0
    for i in range(len(row_entries)):
        row = (row_entries[i] >> ROW_SHIFT) & ROW_MASK
        offset += (buffers.weights[row] if is_weighted else 1.0) * (data.y[row] - reference_value)
    offset /= weight
    for i in range(len(row_entries)):
        row = (row_entries[i] >> ROW_SHIFT) & ROW_MASK
        residual = data.y[row] - reference_value - offset
        weighted_target = buffers.weights[row] * residual if is_weighted else residual
        buffers.weighted_targets[row] = weighted_target
        sum_of_squares += weighted_target * residual
        max_residual = max(max_residual, abs(residual))
    node["prediction"] = reference_value + offset
    node["risk"] = sum_of_squares
    class_totals[0] = 0.0
    state["tolerance"] = TIE_TOLERANCE * sum_of_squares / weight
    state["max_residual"] = max_residual


@register_inline_kernel
def score_attributes(
    data: TrainingArrays,
    params: GrowthParams,
    tree: TreeArrays,
    buffers: ScratchBuffers,
    task: Record,
    is_exhaustive: bool,
) -> None:
    """Fill `buffers.candidates` for the attributes that the task's node may try.

    Unless `is_exhaustive`, attributes that cannot win may be left UNUSABLE.
    """
    node = tree.nodes[task["node"]]
    totals = buffers.class_totals
    state = buffers.state[0]
    attributes = buffers.attribute_order
    attribute_count = len(buffers.attribute_order)
    start = task["start"]
    end = task["end"]
    is_sampling = params.max_features < attribute_count
    if is_sampling:  # undo the last node's draws, so that the draws depend on this node's seed alone
        for i in range(state["tried_attribute_count"]):
            if attributes[i] >= state["tried_attribute_count"]:
                attributes[attributes[i]] = attributes[i]
            attributes[i] = i

        for i in range(params.max_features):
            _draw_attribute(attributes, i, node["seed"])

    needs_best_only = not is_exhaustive and not params.uses_c45_corrections and not params.uses_gain_ratio
    has_bounds = needs_best_only and len(data.binned_ranks) > 0 and end - start >= get_min_bounding_rows(len(totals))
    _set_chance_gain(data, params, buffers, node)
    # A net gain is a gain minus its selection penalty.
    state["guaranteed_net_gain"] = NO_GAIN_BOUND
    if has_bounds:
        _search_by_bounds(data, params, tree, buffers, task)
    has_histograms = has_bounds and task["has_histograms"]
    tried_count = 0
    best_net_gain = NO_GAIN_BOUND
    bucket_count = choose_bucket_count(data, params, buffers, end - start)
    perfect_split_count = 0
    perfect_gain = _compute_node_impurity(node, params, buffers) - state["tolerance"] / 4
    # More than `max_features` attributes are drawn only while none of them can split the node.
    while tried_count < attribute_count and (tried_count < params.max_features or best_net_gain == NO_GAIN_BOUND):
        if tried_count >= params.max_features:
            _draw_attribute(attributes, tried_count, node["seed"])
        attribute = attributes[tried_count]
        has_histogram = has_histograms and tried_count < params.max_features
        tried_count += 1
        candidate = buffers.candidates[attribute]
        if data.column_types[attribute] >= CATEGORY:
            candidate["status"] = UNUSABLE
            candidate["penalty"] = 0.0
            candidate["selection_penalty"] = 0.0
            has_bin_for_each_code = has_histogram and 0 < data.distinct_counts[attribute] <= MISSING_RANK_BIN
            candidate["histogram_index"] = tried_count - 1 if has_bin_for_each_code else NO_HISTOGRAM
            present_count = fill_candidate_table(data, params, buffers, task, node, attribute)
            present_codes = buffers.present_codes[:present_count]
            score_category_attribute(data, params, buffers, totals, node["adjusted_weight"], present_codes, attribute)
            if params.is_selection_adjusted:
                has_thresholds = params.is_binary and data.column_types[attribute] == ORDERED_CATEGORY
                set_selection_penalty(state, candidate, present_count, has_thresholds, not params.is_binary)
        elif not (has_histogram and candidate["is_searched"]):
            candidate["status"] = UNUSABLE
            candidate["penalty"] = 0.0
            set_numeric_penalty(data, params, buffers, task, attribute)
            gain_lower_bound = NO_GAIN_BOUND
            if needs_best_only:
                min_net_gain = max(best_net_gain, state["guaranteed_net_gain"]) - 4 * state["tolerance"]
                gain_lower_bound = min_net_gain + candidate["selection_penalty"]
            is_bounded = has_bounds and tried_count <= params.max_features
            if is_bounded and candidate["gain_upper_bound"] < gain_lower_bound:
                continue
            weight = node["adjusted_weight"]
            if bucket_count or not len(buffers.presorted_entries):
                entry_count = _sort_node_entries(
                    data, params, buffers, task, attribute, bucket_count, weight, gain_lower_bound
                )
                entries = buffers.search_entries[:entry_count]
            else:
                entries = buffers.presorted_entries[buffers.presorted_indices[attribute]][start:end]
            is_weighted = state["is_weighted"] or bucket_count > 0 or is_bounded
            score_numeric_attribute(
                data,
                params,
                buffers,
                totals,
                weight,
                entries,
                attribute,
                gain_lower_bound,
                is_weighted,
                is_exhaustive,
                False,
            )
        if candidate["status"] == USABLE:
            # C4.5 has already charged for a number's thresholds.
            candidate["selection_penalty"] = max(0.0, candidate["selection_penalty"] - candidate["penalty"])
            net_gain = candidate["gain"] - candidate["selection_penalty"]
            best_net_gain = max(best_net_gain, net_gain)
            perfect_split_count += net_gain >= perfect_gain
            # The remaining attributes could only tie, and a tie has already been found.
            if perfect_split_count > 1 and needs_best_only and not is_sampling:
                break
    state["tried_attribute_count"] = tried_count


@register_inline_kernel
def _search_by_bounds(
    data: TrainingArrays, params: GrowthParams, tree: TreeArrays, buffers: ScratchBuffers, task: Record
) -> None:
    """Bound the sampled attributes' gains, and if the task keeps its histograms, search the numeric ones by them."""
    node = tree.nodes[task["node"]]
    state = buffers.state[0]
    prepare_task_histograms(buffers, task, node)
    run_shared_job(data, params, tree, buffers, COMPUTE_ATTRIBUTE_BOUNDS)
    guaranteed_gain = 0.0
    for attribute in buffers.attribute_order[: params.max_features]:
        guaranteed_gain = max(guaranteed_gain, buffers.candidates[attribute]["guaranteed_gain"])
    max_complexity = compute_complexity(MAX_COUNTED_THRESHOLDS + 1, True)
    max_penalty = compute_selection_penalty(max_complexity, state["chance_gain"], state["degrees_of_freedom"], False)
    state["guaranteed_net_gain"] = guaranteed_gain - max_penalty
    if task["has_histograms"]:
        row_entries = buffers.row_entries[task["start"] : task["end"]]
        mark_node_rows(params, buffers, row_entries, node["adjusted_weight"])
        run_shared_job(data, params, tree, buffers, SEARCH_HISTOGRAMS)
        unmark_node_rows(buffers, row_entries)


@register_inline_kernel
def _sort_node_entries(
    data: TrainingArrays,
    params: GrowthParams,
    buffers: ScratchBuffers,
    task: Record,
    attribute: int,
    bucket_count: int,
    weight: float,
    gain_lower_bound: float,
) -> int:
    """Sort the node's entries by `attribute` into `buffers.search_entries`, and return their count.

    They are first filtered by bound, unless `bucket_count` is 0.
    """
    row_entries = buffers.row_entries[task["start"] : task["end"]]
    if len(buffers.presorted_entries):
        entries = buffers.presorted_entries[buffers.presorted_indices[attribute]][task["start"] : task["end"]]
    else:
        entries = buffers.search_entries[: len(row_entries)]
        ranks = data.ranks[attribute]
        for i in range(len(row_entries)):
            entries[i] = row_entries[i] | (int(ranks[(row_entries[i] >> ROW_SHIFT) & ROW_MASK]) << RANK_SHIFT)
    if bucket_count:
        entry_count = filter_entries_by_bound(
            data, params, buffers, entries, attribute, bucket_count, weight, gain_lower_bound
        )
        entries = buffers.search_entries[:entry_count]
    sort_entries(entries, RANK_SHIFT, buffers.temp_entries, buffers.radix_counts, buffers.keys)
    return len(entries)


@register_inline_kernel
def _set_chance_gain(data: TrainingArrays, params: GrowthParams, buffers: ScratchBuffers, node: Record) -> None:
    """Set the part of `buffers.state` from which the selection penalties at `node` follow."""
    state = buffers.state[0]
    state["chance_gain"] = 0.0
    state["degrees_of_freedom"] = 1.0
    if params.is_selection_adjusted:
        state["chance_gain"], state["degrees_of_freedom"] = compute_chance_gain(
            node, buffers.class_totals, data.costs, params.impurity_code, params.sample_weight
        )


@register_inline_kernel
def _draw_attribute(attributes: Ints, index: int, seed: int) -> None:
    """Swap a random one of `attributes[index:]` into `index`: one step of a Fisher-Yates shuffle."""
    drawn_index = index + hash_seed(seed, index) % (len(attributes) - index)
    attributes[index], attributes[drawn_index] = attributes[drawn_index], attributes[index]


@register_inline_kernel
def _compute_node_impurity(node: Record, params: GrowthParams, buffers: ScratchBuffers) -> float:
    """Return the impurity of `node`, which must be the last one passed to `compute_node_stats`."""
    if params.impurity_code == VARIANCE:
        return float(node["risk"] / node["adjusted_weight"])
    return compute_impurity_from_sums(
        buffers.class_totals,
        node["adjusted_weight"],
        params.impurity_code,
        buffers.state[0]["has_fractional_weights"],
        buffers.xlogx_table,
    )


@register_inline_kernel
def select_best_attribute(
    data: TrainingArrays, params: GrowthParams, buffers: ScratchBuffers, training_row_count: int
) -> tuple[int, bool]:
    """Return the best attribute, or -1, and whether another ties with it. The lowest index wins a tie."""
    tried_attributes = buffers.attribute_order[: buffers.state[0]["tried_attribute_count"]]
    tolerance = buffers.state[0]["tolerance"]
    min_gain = NO_GAIN_BOUND
    if params.uses_c45_corrections and params.uses_gain_ratio:
        min_gain = compute_average_gain(data, buffers, training_row_count) - _C45_AVERAGE_GAIN_TOLERANCE
    best_score = NO_GAIN_BOUND
    for attribute in tried_attributes:
        candidate = buffers.candidates[attribute]
        if candidate["status"] >= USABLE:
            candidate["score"] = candidate["gain"]
            candidate["adjusted_score"] = candidate["gain"] - candidate["selection_penalty"]
            if params.uses_gain_ratio:
                candidate["score"] /= candidate["split_info"]
                candidate["adjusted_score"] /= candidate["split_info"]
            candidate["status"] = USABLE if candidate["gain"] >= min_gain else BELOW_AVERAGE
            if candidate["status"] == USABLE:
                best_score = max(best_score, candidate["adjusted_score"])
    best_attribute = len(buffers.candidates)
    tied_count = 0
    for attribute in tried_attributes:
        candidate = buffers.candidates[attribute]
        if candidate["status"] == USABLE and candidate["adjusted_score"] >= best_score - tolerance:
            best_attribute = min(best_attribute, attribute)
            tied_count += 1
    if tied_count == 0:
        return -1, False
    return best_attribute, tied_count > 1


@register_inline_kernel
def compute_average_gain(data: TrainingArrays, buffers: ScratchBuffers, training_row_count: int) -> float:
    """Return the mean gain of the usable candidates, which is C4.5's minimum gain, or infinity if there are none.

    Attributes with very many categories are excluded, unless all attributes are of that kind.
    """
    category_limit = _C45_MANY_CATEGORIES_FRACTION * training_row_count - WEIGHT_TOLERANCE
    all_have_many = True
    for attribute in range(len(data.column_types)):
        all_have_many &= data.column_types[attribute] >= CATEGORY and data.distinct_counts[attribute] >= category_limit
    total_gain = 0.0
    count = 0
    for attribute in buffers.attribute_order[: buffers.state[0]["tried_attribute_count"]]:
        is_included = (
            all_have_many or data.column_types[attribute] < CATEGORY or data.distinct_counts[attribute] < category_limit
        )
        if is_included and buffers.candidates[attribute]["status"] >= USABLE:
            total_gain += buffers.candidates[attribute]["gain"]
            count += 1
    return total_gain / count if count else math.inf
