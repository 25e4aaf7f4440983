"""CHAID's merging of an attribute's categories into groups that differ significantly."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtviewer.data.encoding.column import Floats, Ints, Mask
from dtviewer.model.kernels.arrays import Record, Records, make_record_dtype
from dtviewer.model.kernels.codes import WEIGHT_TOLERANCE
from dtviewer.model.kernels.independence_tests import NodeSample, fill_table, run_table_test
from dtviewer.model.kernels.jit import register_entry_point, register_kernel

MERGE_SIGNIFICANCE = 0.05  # two groups are merged while their p-value is above this
_LOG_P_TOLERANCE = 1e-10  # closer logarithms of p-values are tied

# Why two groups were merged.
SIMILAR = 0
UNDERSIZED = 1
MISSING = 2

# `first` and `second` are positions among the categories at the node. A group has the position of its first category.
MERGE = make_record_dtype(first="i8", second="i8", statistic="f8", log_p="f8", reason="i8")


class BinnedAttributes(NamedTuple):
    """Every attribute as categories: its own, or the bins of a number."""

    codes: NDArray[np.int16]  # [attribute, row]
    category_counts: Ints  # by attribute; it is also the code of a missing value
    is_ordered: Mask  # by attribute


class MergeBuffers(NamedTuple):
    """The scratch space for merging. After a call, it describes the last attribute."""

    table: Floats  # by position; a group that has been merged into another has weight 0
    present_codes: Ints  # by position
    merges: Records  # in order
    partners: Ints  # by position: the most similar later group, or -1
    partner_log_ps: Floats
    saved_rows: Floats  # two rows of a table
    pair_table: Floats  # two rows of a table
    totals: Floats  # one row of a table
    pair_tests: Records  # one TEST


@register_entry_point
def merge_categories(
    binned: BinnedAttributes,
    sample: NodeSample,
    attributes: Ints,
    min_leaf: float,
    buffers: MergeBuffers,
    tests: Records,
) -> None:
    """Merge the categories of each of `attributes`, and write the test of its groups to that position of `tests`."""
    for position in range(len(attributes)):
        attribute = attributes[position]
        test = tests[position]
        missing_code = binned.category_counts[attribute]
        fill_table(binned.codes[attribute], sample, buffers.table[: missing_code + 1])
        category_count = _compact_table(buffers.table[: missing_code + 1], buffers.present_codes)
        table = buffers.table[:category_count]
        test["category_count"] = category_count
        test["group_count"] = category_count
        test["has_missing"] = buffers.present_codes[category_count - 1] == missing_code

        is_ordered = binned.is_ordered[attribute]
        has_floating_category = is_ordered and test["has_missing"]
        merged_table = table[: category_count - 1] if has_floating_category else table
        _merge_similar_groups(merged_table, is_ordered, sample.is_regression, buffers, test)
        _merge_undersized_groups(merged_table, is_ordered, sample.is_regression, min_leaf, buffers, test)
        if has_floating_category and category_count > 1:
            _place_missing_category(table, sample.is_regression, min_leaf, buffers, test)
        run_table_test(table, sample.is_regression, buffers.totals, test)


@register_kernel
def _compact_table(table: Floats, present_codes: Ints) -> int:
    """Move the rows of `table` that have any weight to its start, list their codes, and return their count."""
    count = 0
    for code in range(len(table)):
        if table[code, 0] > 0:
            present_codes[count] = code
            _copy_row(table[count], table[code])
            count += 1
    return count


@register_kernel
def _merge_similar_groups(
    table: Floats, is_ordered: bool, is_regression: bool, buffers: MergeBuffers, test: Record
) -> None:
    """Merge the most similar pair of groups until every pair differs significantly, or two groups remain."""
    partners = buffers.partners
    partner_log_ps = buffers.partner_log_ps
    for group in range(len(table)):
        _update_partner(table, group, is_ordered, is_regression, buffers)
    for _ in range(len(table) - 2):
        first = 0
        for group in range(1, len(table)):
            if partner_log_ps[group] > partner_log_ps[first] + _LOG_P_TOLERANCE:
                first = group
        if partner_log_ps[first] <= math.log(MERGE_SIGNIFICANCE):
            return
        second = partners[first]
        _merge_pair(table, first, second, SIMILAR, is_regression, buffers, test)
        partner_log_ps[second] = -math.inf
        for group in range(second):
            if table[group, 0] == 0:
                continue
            if partners[group] == first or partners[group] == second:
                _update_partner(table, group, is_ordered, is_regression, buffers)
            elif group < first and not is_ordered:
                log_p = _compute_pair_log_p(table, group, first, is_regression, buffers)
                tolerance = -_LOG_P_TOLERANCE if first < partners[group] else _LOG_P_TOLERANCE  # the earlier wins a tie
                if log_p > partner_log_ps[group] + tolerance:
                    partners[group] = first
                    partner_log_ps[group] = log_p


@register_kernel
def _update_partner(table: Floats, group: int, is_ordered: bool, is_regression: bool, buffers: MergeBuffers) -> None:
    """Record which of the later groups is most similar to `group`."""
    partner, log_p = _find_partner(table, group, group + 1, is_ordered, is_regression, buffers)
    buffers.partners[group] = partner
    buffers.partner_log_ps[group] = log_p


@register_kernel
def _find_partner(
    table: Floats, group: int, start: int, is_ordered: bool, is_regression: bool, buffers: MergeBuffers
) -> tuple[int, float]:
    """Return the first of the groups from `start` on that are most similar to `group`, or -1, and its ln p.

    If `is_ordered`, only its neighbours are tried.
    """
    partner = -1
    max_log_p = -math.inf
    for other in range(start, len(table)):
        if other == group or table[other, 0] == 0:
            continue
        log_p = _compute_pair_log_p(table, group, other, is_regression, buffers)
        if partner < 0 or log_p > max_log_p + _LOG_P_TOLERANCE:
            partner = other
            max_log_p = log_p
        if (is_ordered and other > group) or max_log_p == 0:
            break
    return partner, max_log_p


@register_kernel
def _merge_undersized_groups(
    table: Floats, is_ordered: bool, is_regression: bool, min_leaf: float, buffers: MergeBuffers, test: Record
) -> None:
    """Merge each group with less weight than `min_leaf`, smallest first, into its most similar partner."""
    while True:
        smallest = -1
        min_weight = min_leaf
        for group in range(len(table)):
            if 0 < table[group, 0] < min_weight - WEIGHT_TOLERANCE:
                smallest = group
                min_weight = table[group, 0]
        if smallest < 0:
            return
        start = 0
        if is_ordered:
            for group in range(smallest):
                if table[group, 0] > 0:
                    start = group
        partner, _ = _find_partner(table, smallest, start, is_ordered, is_regression, buffers)
        if partner < 0:
            return
        _merge_pair(table, min(smallest, partner), max(smallest, partner), UNDERSIZED, is_regression, buffers, test)


@register_kernel
def _place_missing_category(
    table: Floats, is_regression: bool, min_leaf: float, buffers: MergeBuffers, test: Record
) -> None:
    """Merge the last row of `table`, the missing values, into its most similar group, unless it is better apart."""
    missing = len(table) - 1
    partner, _ = _find_partner(table, missing, 0, False, is_regression, buffers)
    if min(table[missing, 0], table[partner, 0]) < min_leaf - WEIGHT_TOLERANCE:
        _merge_pair(table, partner, missing, UNDERSIZED, is_regression, buffers, test)
        return
    run_table_test(table, is_regression, buffers.totals, test)
    separate_log_p = test["log_p"]
    _copy_row(buffers.saved_rows[0], table[partner])
    _copy_row(buffers.saved_rows[1], table[missing])
    _merge_pair(table, partner, missing, MISSING, is_regression, buffers, test)
    run_table_test(table, is_regression, buffers.totals, test)
    if separate_log_p < test["log_p"]:
        _copy_row(table[partner], buffers.saved_rows[0])
        _copy_row(table[missing], buffers.saved_rows[1])
        test["group_count"] += 1


@register_kernel
def _compute_pair_log_p(table: Floats, first: int, second: int, is_regression: bool, buffers: MergeBuffers) -> float:
    """Return ln p of the test between two groups. The whole result is left in `buffers.pair_tests`."""
    _copy_row(buffers.pair_table[0], table[first])
    _copy_row(buffers.pair_table[1], table[second])
    run_table_test(buffers.pair_table, is_regression, buffers.totals, buffers.pair_tests[0])
    return float(buffers.pair_tests[0]["log_p"])


@register_kernel
def _merge_pair(
    table: Floats, first: int, second: int, reason: int, is_regression: bool, buffers: MergeBuffers, test: Record
) -> None:
    """Add the group `second` to the earlier group `first`, and record the merge."""
    merge = buffers.merges[test["category_count"] - test["group_count"]]
    merge["first"] = first
    merge["second"] = second
    merge["reason"] = reason
    merge["log_p"] = _compute_pair_log_p(table, first, second, is_regression, buffers)
    merge["statistic"] = buffers.pair_tests[0]["statistic"]
    for column in range(table.shape[1]):
        table[first, column] += table[second, column]
    table[second, 0] = 0.0
    test["group_count"] -= 1


@register_kernel
def _copy_row(target: Floats, source: Floats) -> None:
    for column in range(len(target)):
        target[column] = source[column]
