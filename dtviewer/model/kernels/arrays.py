"""The flat records and arrays that the kernels share."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtviewer.data.encoding.column import Floats, Ints

Record = Any  # one element of a structured array; writing to it writes to the array
Records = NDArray[Any]
Keys = NDArray[np.int32]

# An entry is an int64: (rank << RANK_SHIFT) | (row << ROW_SHIFT) | class code.
# A scan of sorted entries therefore reads one stream and gathers nothing.
ROW_SHIFT = 10
RANK_SHIFT = 36
CLASS_MASK = (1 << ROW_SHIFT) - 1
ROW_MASK = (1 << (RANK_SHIFT - ROW_SHIFT)) - 1


def make_record_dtype(**fields: str) -> np.dtype[Any]:
    """Return an aligned structured dtype with `fields`, given as name=type code."""
    return np.dtype(list(fields.items()), align=True)


# The fields of a node that routing reads.
_ROUTING_FIELDS = {
    "threshold": "f8",
    "first_child": "i4",  # siblings are contiguous, and follow their parent
    "missing_branch": "i4",
    "routes_start": "i4",
    "attribute": "i2",
    "routes_bits": "i1",  # log2 of the size of its hash table in `TreeArrays.routes`
    "split_type": "i1",
}
ROUTING_NODE = make_record_dtype(**_ROUTING_FIELDS)
CLASS_WEIGHT = make_record_dtype(weight="f8", code="i8")

NODE = make_record_dtype(
    **_ROUTING_FIELDS,
    split_source="i1",
    is_tied="?",  # another attribute scored the same
    has_missing="?",  # some training row at this node has a missing value of the attribute
    stop_reason="i1",
    class_weights_start="i4",  # its slice of `TreeArrays.class_weight_entries`
    class_weights_size="i4",
    child_count="i4",
    parent="i4",
    depth="i4",
    original_node="i4",  # the index of the same node in the unpruned tree
    entries_start="i4",  # where its rows began in `ScratchBuffers.row_entries`
    seed="u4",
    weight="f8",
    adjusted_weight="f8",  # the weight, with each row multiplied by the cost of its class
    prediction="f8",  # the mean, or the code of the first class with the largest cost-adjusted weight
    risk="f8",  # as a leaf: the cost-adjusted weight of misclassified rows, or the sum of squares
    gain="f8",  # for a split, the impurity decrease; for a leaf, the score that stopped or pruned it
    selection_penalty="f8",  # for an automatic split under adjusted selection: its penalty, as a squared error
    test_statistic="f8",  # 0 unless a significance test selected the split
    log_p_value="f8",  # the natural logarithm of that test's adjusted p-value
)

CANDIDATE = make_record_dtype(
    gain="f8",
    split_info="f8",
    penalty="f8",  # C4.5's, which is already subtracted from `gain`
    selection_penalty="f8",  # 0 unless selection is adjusted
    complexity="f8",  # this and the next two are set only if it is
    value_count="i4",
    has_thresholds="?",
    score="f8",  # by the criterion
    adjusted_score="f8",  # the same after the selection penalty; it selects the attribute
    gain_upper_bound="f8",  # this and the next are set only if `compute_attribute_bounds` ran at the node
    guaranteed_gain="f8",  # of the best threshold between two buckets
    is_searched="?",  # set only if `search_attribute_histogram` ran at the node
    histogram_index="i4",  # for a category: its index among the task's histograms, or NO_HISTOGRAM
    low_row="i4",  # the threshold lies between the values of these two rows
    high_row="i4",
    threshold_count="i4",
    missing_branch="i4",
    split_type="i1",
    status="i1",
)

# A pending node, with its span of `ScratchBuffers.row_entries`. Only pruning uses the fields from `source_node`.
TASK = make_record_dtype(
    node="i8",
    start="i8",
    end="i8",
    used_rows_end="i8",
    has_histograms="?",  # in the row of `ScratchBuffers.task_histograms` at its index in the stack
    histogram_centre="f8",  # for regression, the value from which their residuals are measured
    histogram_scale="f8",  # the largest such residual that has been summed in them
    source_node="i8",
    phase="i8",
    is_trial="?",
    checkpoint="i8",
    class_weight_count="i8",
)

STATE = make_record_dtype(
    node_count="i8",
    route_count="i8",
    class_weight_count="i8",
    task_count="i8",
    used_rows_end="i8",  # the end of the part of `ScratchBuffers.row_entries` in use
    required_row_count="i8",
    tried_attribute_count="i8",
    completed_weight="f8",  # the weight that has reached a leaf
    tolerance="f8",  # gains closer than this are tied at the node being searched
    chance_gain="f8",  # this and the next are the results of `compute_chance_gain`; 0 and 1 under raw selection
    degrees_of_freedom="f8",
    max_residual="f8",  # bounds a row's distance from the node's mean, or from its class fractions
    guaranteed_net_gain="f8",  # a gain minus its selection penalty, which some attribute at the node surely reaches
    has_inherited_histograms="?",  # the node's task has its parent's valid sums
    has_unit_weights="?",  # every row of the tree has weight 1, so `ScratchBuffers.weights` need not be read
    is_weighted="?",  # some weight at this node is not 1
    has_fractional_weights="?",  # if so, entropy terms cannot be read from `xlogx_table`
)


def concatenate_records(*parts: Records) -> Records:
    """Return a new array of `parts`, end to end. Copying bytes is many times faster than copying field by field."""
    return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)


class TrainingArrays(NamedTuple):
    """The encoded dataset, which the kernels only read."""

    values: Floats  # [attribute, row]; NaN if missing
    ranks: NDArray[np.int32]  # [attribute, row]; a missing value has the rank `distinct_counts[attribute]`
    order: NDArray[np.int32]  # [attribute, position]: the rows in ascending order of value
    binned_ranks: NDArray[np.uint8]  # [row, attribute]; empty if no node is to compute attribute bounds
    bin_offsets: Ints  # [attribute, bin]: the position in `order` at which each bin starts; empty with `binned_ranks`
    distinct_counts: Ints  # by attribute
    column_types: Ints  # by attribute
    y: Floats  # by row: the class code or the target value
    costs: Floats  # by class; empty if they are all equal


class GrowthParams(NamedTuple):
    """The criterion, policies and limits that control growth."""

    impurity_code: int
    uses_gain_ratio: bool
    is_binary: bool  # this and the next two are a learner's policies
    missing_policy: int
    uses_c45_corrections: bool
    max_depth: int
    min_split: float
    min_leaf: float
    min_gain: float
    requires_positive_gain: bool  # a node whose best gain is zero becomes a leaf
    max_features: int
    max_exhaustive_categories: int
    uses_unweighted_counts: bool  # C4.5's corrections count a row once, however often it was drawn
    is_selection_adjusted: bool
    sample_weight: float  # the mean weight of an independent sample, which scales the selection penalty


class TreeArrays(NamedTuple):
    """The arrays that store one tree."""

    nodes: Records
    class_weight_entries: Records  # the weight of each class that is present at a node
    # Each category split's hash table of (code << 32) | branch, and the threshold table of each split that has
    # several thresholds: their count, then the bits of each as a float64.
    routes: Ints


class ClassFractions(NamedTuple):
    """Each node's class fractions, as a sparse matrix: most nodes of a large tree hold few of the classes."""

    offsets: NDArray[np.int32]  # a node's entries are offsets[node]:offsets[node + 1]
    codes: NDArray[np.int16]
    fractions: Floats


class ScratchBuffers(NamedTuple):
    """One grower's scratch space."""

    state: Records
    tasks: Records
    row_entries: Ints  # entries without ranks; each node owns a span
    entry_weights: Floats  # parallel to `row_entries`; empty unless rows can be divided among branches
    # Per numeric attribute, its sorted entries, partitioned like `row_entries`. Empty if each node sorts its own.
    presorted_entries: Ints
    presorted_indices: Ints  # by attribute, if numeric: its index in `presorted_entries`
    # By row: the product of its sample weight, cost, bootstrap count and fraction at this node.
    weights: Floats
    weighted_targets: Floats  # by row: the weight, or for regression the weighted residual from the node's mean
    first_aggregate_row: int  # each thread's aggregate rows follow the dataset's rows in those two arrays
    job_board: Ints  # see `shared_jobs`
    search_entries: Ints
    temp_entries: Ints
    radix_counts: Ints
    keys: Keys  # by position within the node; temporary storage for any step
    histogram: Floats  # this and the next six belong to `histograms`, `gain_bounds` and `entry_filter`
    task_histograms: Floats  # [index in `tasks`, cell]: the histogram of each tried attribute; later tasks have none
    row_residuals: NDArray[np.float32]  # by row: see `mark_node_rows`; 0 outside the node being searched
    excursions: Floats  # [side, bucket]: how far the running sum of residuals rises and falls inside the bucket
    upper_bounds: Floats
    block_values: Floats
    is_bucket_active: NDArray[np.uint8]
    row_branches: NDArray[np.int32]  # by row
    right_branch_bitset: NDArray[np.uint32]  # for two branches: a bit for each row, which stays in the cache
    class_totals: Floats  # by class, from the last `compute_node_stats`; a single zero for regression
    class_sums: Floats  # five rows of one value per class
    cell_accumulators: Floats  # [code, class]; this and the next are zero between steps
    group_weights: Floats  # by code or by child
    present_codes: Ints  # the codes at this node; `contingency_table` describes this and the next four
    category_weights: Floats
    cell_offsets: Ints
    cell_classes: Ints
    cell_sums: Floats
    category_branches: Ints  # by index in `present_codes`, or by child
    candidates: Records
    attribute_order: Ints  # a permutation that starts with the attributes tried
    xlogx_table: Floats
    threshold_scores: Floats  # by row: the score of the threshold just above it; empty unless requested
