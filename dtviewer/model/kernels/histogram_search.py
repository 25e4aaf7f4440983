"""The exact search of a numeric attribute at a node that keeps its histograms."""

from dtviewer.data.encoding.ranking import MISSING_RANK_BIN
from dtviewer.model.kernels.arrays import GrowthParams, ScratchBuffers, TrainingArrays, TreeArrays
from dtviewer.model.kernels.codes import CATEGORY, UNUSABLE
from dtviewer.model.kernels.entry_filter import (
    MAX_AGGREGATE_ROWS,
    NOT_COLLECTED,
    aggregate_each_rank,
    collect_entries_by_bound,
)
from dtviewer.model.kernels.histograms import get_histogram_size
from dtviewer.model.kernels.jit import register_inline_kernel
from dtviewer.model.kernels.numeric_splits import score_numeric_attribute
from dtviewer.model.kernels.selection_penalty import set_numeric_penalty


@register_inline_kernel
def search_attribute_histogram(
    data: TrainingArrays, params: GrowthParams, tree: TreeArrays, buffers: ScratchBuffers, index: int
) -> None:
    """Fill the candidate of `buffers.attribute_order[index]` for the task just popped, whose rows are marked.

    The candidate's `is_searched` is False if the attribute needs the general search.
    """
    state = buffers.state[0]
    attribute = buffers.attribute_order[index]
    candidate = buffers.candidates[attribute]
    candidate["is_searched"] = data.column_types[attribute] < CATEGORY
    if not candidate["is_searched"]:
        return
    task = buffers.tasks[state["task_count"]]
    node = tree.nodes[task["node"]]
    candidate["status"] = UNUSABLE
    candidate["penalty"] = 0.0
    set_numeric_penalty(data, params, buffers, task, attribute)
    gain_lower_bound = state["guaranteed_net_gain"] - 4 * state["tolerance"] + candidate["selection_penalty"]
    if candidate["gain_upper_bound"] < gain_lower_bound:
        return
    histogram = buffers.task_histograms[state["task_count"]][index * get_histogram_size(params, buffers) :]
    has_single_rank_buckets = data.distinct_counts[attribute] <= MISSING_RANK_BIN
    if (MISSING_RANK_BIN + 1) * len(buffers.class_totals) > MAX_AGGREGATE_ROWS:
        entry_count = NOT_COLLECTED
    elif has_single_rank_buckets:
        entry_count = aggregate_each_rank(data, params, buffers, task, node, histogram, attribute)
    else:
        entry_count = collect_entries_by_bound(
            data, params, buffers, task, node, histogram, attribute, gain_lower_bound
        )
    if entry_count == NOT_COLLECTED:
        candidate["is_searched"] = False
    elif entry_count:
        entries = buffers.search_entries[:entry_count]
        totals = buffers.class_totals
        weight = node["adjusted_weight"]
        score_numeric_attribute(
            data,
            params,
            buffers,
            totals,
            weight,
            entries,
            attribute,
            gain_lower_bound,
            True,
            False,
            has_single_rank_buckets,
        )
