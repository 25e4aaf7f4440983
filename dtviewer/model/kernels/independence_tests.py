"""Tests of whether the target is independent of an attribute, for CHAID and ctree.

A *table* has a row for each category or group. Column 0 is its weight. The others are the weight of each class, or
the weighted sums of the residuals and of their squares. A row with weight 0 is skipped.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtviewer.data.encoding.column import Floats, Ints, Mask
from dtviewer.model.kernels.arrays import Record, Records, make_record_dtype
from dtviewer.model.kernels.jit import register_entry_point, register_kernel
from dtviewer.model.kernels.p_values import compute_chi_square_log_p, compute_f_log_p

REGRESSION_TABLE_WIDTH = 3
_RELATIVE_TOLERANCE = 1e-12  # a smaller fraction of a sum of squares is rounding error

# The result of testing one attribute. `degrees` is 0 if it cannot be tested.
TEST = make_record_dtype(
    statistic="f8",
    degrees="f8",
    residual_degrees="f8",  # 0 unless the statistic is F
    log_p="f8",
    weight="f8",  # of the rows that were tested
    category_count="i8",  # this and the next two are CHAID's
    group_count="i8",
    has_missing="?",
)


class EncodedAttributes(NamedTuple):
    """The arrays of a `Dataset` that ctree's tests read."""

    values: Floats
    ranks: NDArray[np.int32]
    distinct_counts: Ints
    is_unordered: Mask  # by attribute; an ordered category is tested as a number


class NodeSample(NamedTuple):
    """The rows of one node, as parallel arrays."""

    rows: Ints
    weights: Floats  # in observations, and without class costs
    targets: Floats  # class codes, or residuals from the node's mean
    is_regression: bool


@register_kernel
def fill_table(category_codes: NDArray[Any], sample: NodeSample, table: Floats) -> None:
    """Sum `sample` into `table`. `category_codes` gives each row of the dataset its row of the table."""
    for code in range(len(table)):
        for column in range(table.shape[1]):
            table[code, column] = 0.0
    rows = sample.rows
    weights = sample.weights
    targets = sample.targets
    if sample.is_regression:
        for i in range(len(rows)):
            code = category_codes[rows[i]]
            table[code, 0] += weights[i]
            table[code, 1] += weights[i] * targets[i]
            table[code, 2] += weights[i] * targets[i] * targets[i]
        return
    for i in range(len(rows)):
        table[category_codes[rows[i]], 1 + int(targets[i])] += weights[i]
    for code in range(len(table)):
        for column in range(1, table.shape[1]):
            table[code, 0] += table[code, column]


@register_kernel
def run_table_test(table: Floats, is_regression: bool, totals: Floats, test: Record) -> None:
    """Write Pearson's χ² test of `table`, or ANOVA's F test, to `test`. `totals` is scratch space for one row."""
    group_count = _sum_columns(table, totals)
    test["weight"] = totals[0]
    if not is_regression:
        statistic, class_count = _compute_chi_square(table, totals)
        test["statistic"] = statistic
        test["degrees"] = (group_count - 1) * (class_count - 1)
        test["residual_degrees"] = 0.0
        test["log_p"] = compute_chi_square_log_p(statistic, test["degrees"])
        return
    between_squares, within_squares = _compute_sums_of_squares(table, totals)
    test["degrees"] = group_count - 1
    test["residual_degrees"] = max(totals[0] - group_count, 0.0)
    if between_squares == 0:
        test["statistic"] = 0.0
    elif within_squares == 0:  # as in SPSS, even if each group is a single row
        test["statistic"] = math.inf
    else:
        test["statistic"] = (between_squares / within_squares) * (test["residual_degrees"] / test["degrees"])
    test["log_p"] = compute_f_log_p(test["statistic"], test["degrees"], test["residual_degrees"])


@register_kernel
def _sum_columns(table: Floats, totals: Floats) -> int:
    """Write the column sums of `table` to `totals`, and return how many of its rows have any weight."""
    for column in range(len(totals)):
        totals[column] = 0.0
    group_count = 0
    for group in range(len(table)):
        if table[group, 0] > 0:
            group_count += 1
            for column in range(len(totals)):
                totals[column] += table[group, column]
    return group_count


@register_kernel
def _compute_chi_square(table: Floats, totals: Floats) -> tuple[float, int]:
    """Return Pearson's χ² of `table`, whose column sums are `totals`, and the number of classes that it has."""
    statistic = 0.0
    class_count = 0
    for column in range(1, len(totals)):
        if totals[column] > 0:
            class_count += 1
            for group in range(len(table)):
                if table[group, 0] > 0:
                    expected = table[group, 0] * totals[column] / totals[0]
                    statistic += (table[group, column] - expected) ** 2 / expected
    return statistic, class_count


@register_kernel
def _compute_sums_of_squares(table: Floats, totals: Floats) -> tuple[float, float]:
    """Return the sums of squares between and within the groups of `table`, whose column sums are `totals`."""
    between_squares = 0.0
    within_squares = 0.0
    for group in range(len(table)):
        if table[group, 0] > 0:
            mean = table[group, 1] / table[group, 0]
            between_squares += table[group, 0] * (mean - totals[1] / totals[0]) ** 2
            within_squares += table[group, 2] - table[group, 1] * mean
    tolerance = _RELATIVE_TOLERANCE * totals[2]
    return (
        between_squares if between_squares > tolerance else 0.0,
        within_squares if within_squares > tolerance else 0.0,
    )


@register_entry_point
def run_conditional_tests(
    data: EncodedAttributes, sample: NodeSample, attributes: Ints, table: Floats, totals: Floats, tests: Records
) -> None:
    """Write ctree's test of each of `attributes` to the same position of `tests`. Missing values are excluded."""
    for position in range(len(attributes)):
        attribute = attributes[position]
        test = tests[position]
        if data.is_unordered[attribute]:
            category_count = data.distinct_counts[attribute]
            fill_table(data.ranks[attribute], sample, table[: category_count + 1])
            association = _measure_category_association(table[:category_count], sample.is_regression, totals, test)
        elif sample.is_regression:
            association = _compute_squared_correlation(data.values[attribute], sample, test)
        else:
            association = _compute_correlation_ratio(data.values[attribute], sample, totals, table[0], test)
        test["statistic"] = max(test["weight"] - 1, 0.0) * association
        test["log_p"] = compute_chi_square_log_p(test["statistic"], test["degrees"])


@register_kernel
def _measure_category_association(table: Floats, is_regression: bool, totals: Floats, test: Record) -> float:
    """Return R² or χ²/n of `table`, and set the weight and the degrees of freedom of `test`."""
    group_count = _sum_columns(table, totals)
    test["weight"] = totals[0]
    test["degrees"] = 0.0
    if group_count < 2:
        return 0.0
    if not is_regression:
        chi_square, class_count = _compute_chi_square(table, totals)
        test["degrees"] = (group_count - 1) * (class_count - 1)
        return float(chi_square / totals[0])
    between_squares, within_squares = _compute_sums_of_squares(table, totals)
    if between_squares + within_squares == 0:
        return 0.0
    test["degrees"] = group_count - 1
    return between_squares / (between_squares + within_squares)


@register_kernel
def _find_first_known(values: Floats, rows: Ints) -> int:
    """Return the first position in `rows` whose value is not missing, or 0.

    Differences from that row keep the sums small, and make the variance of equal values exactly 0.
    """
    for i in range(len(rows)):
        if not math.isnan(values[rows[i]]):
            return i
    return 0


@register_kernel
def _compute_squared_correlation(values: Floats, sample: NodeSample, test: Record) -> float:
    """Return the squared correlation of `values` with the target, and set the weight and degrees of `test`."""
    first_known = _find_first_known(values, sample.rows)
    x_origin = values[sample.rows[first_known]]
    y_origin = sample.targets[first_known]
    weight = 0.0
    x_sum = 0.0
    y_sum = 0.0
    x_squares = 0.0
    y_squares = 0.0
    products = 0.0
    for i in range(len(sample.rows)):
        x = values[sample.rows[i]] - x_origin
        if not math.isnan(x):
            y = sample.targets[i] - y_origin
            row_weight = sample.weights[i]
            weight += row_weight
            x_sum += row_weight * x
            y_sum += row_weight * y
            x_squares += row_weight * x * x
            y_squares += row_weight * y * y
            products += row_weight * x * y
    test["weight"] = weight
    test["degrees"] = 0.0
    if not (0 < x_squares < math.inf and y_squares > 0):
        return 0.0
    test["degrees"] = 1.0
    x_squares -= x_sum * x_sum / weight
    y_squares -= y_sum * y_sum / weight
    products -= x_sum * y_sum / weight
    return float((products / x_squares) * (products / y_squares))


@register_kernel
def _compute_correlation_ratio(
    values: Floats, sample: NodeSample, class_weights: Floats, class_sums: Floats, test: Record
) -> float:
    """Return the fraction of the variance of `values` between classes, and set the weight and degrees of `test`.

    `class_weights` and `class_sums` are scratch space.
    """
    for code in range(len(class_weights)):
        class_weights[code] = 0.0
        class_sums[code] = 0.0
    x_origin = values[sample.rows[_find_first_known(values, sample.rows)]]
    x_squares = 0.0
    for i in range(len(sample.rows)):
        x = values[sample.rows[i]] - x_origin
        if not math.isnan(x):
            code = int(sample.targets[i])
            class_weights[code] += sample.weights[i]
            class_sums[code] += sample.weights[i] * x
            x_squares += sample.weights[i] * x * x
    weight = 0.0
    x_sum = 0.0
    for code in range(len(class_weights)):
        weight += class_weights[code]
        x_sum += class_sums[code]
    test["weight"] = weight
    test["degrees"] = 0.0
    if not 0 < x_squares < math.inf:
        return 0.0
    between_squares = 0.0
    class_count = 0
    for code in range(len(class_weights)):
        if class_weights[code] > 0:
            class_count += 1
            between_squares += class_weights[code] * (class_sums[code] / class_weights[code] - x_sum / weight) ** 2
    test["degrees"] = class_count - 1
    return float(between_squares / (x_squares - x_sum * x_sum / weight))
