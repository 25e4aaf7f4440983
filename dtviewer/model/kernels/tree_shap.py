"""Path-dependent TreeSHAP, by Gauss–Legendre quadrature.

A row follows its own branch at the splits on the attributes of a coalition, and at every other split it is divided by
the training weights. If each attribute joins the coalition with probability t, an attribute's Shapley value is the
integral, over t from 0 to 1, of its expected marginal contribution. That is a polynomial of a lower degree than the
count of distinct attributes on a path, so half as many quadrature points integrate it exactly.

One depth-first traversal sums the integrand. For each split, row and point t, it has:

- `reach`, the probability of arriving at the split;
- `inclusion`, the probability that its attribute is in the coalition, given that arrival. It is t unless an ancestor
  tests the same attribute;
- `included` and `excluded`, the expected value of the subtree when the split follows the row and the weights.

The split adds `reach * inclusion * (1 - inclusion) / (t * (1 - t)) * (included - excluded)` to its attribute's
integrand. The first two are probabilities and the others are means of node values, so long paths lose no precision.

The innermost loops run over a block of rows and have no branches, so that the compiler vectorises them.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.model.kernels.arrays import Records, make_record_dtype
from dtviewer.model.kernels.codes import ALL_BRANCHES, NO_BRANCH, THRESHOLD
from dtviewer.model.kernels.jit import register_entry_point, register_inline_kernel, register_kernel
from dtviewer.model.kernels.routing import select_branch

# Keeps `inclusion` defined below a branch with no training weight, and its products clear of subnormal numbers.
_MIN_PATH_COVER = 1e-150

# A split on the current path. Level 0 is a virtual parent of the root, which sends every row to it.
SHAP_LEVEL = make_record_dtype(
    node="i8",
    branch="i8",  # the child being visited
    previous_level="i8",  # of the nearest ancestor on the same attribute, or 0
    cover="f8",  # the fraction of the split's weight that takes `branch`
    path_cover="f8",  # the product of `cover` over this split and its ancestors on the same attribute
)

# The first index of `ShapBuffers.row_terms`.
_BRANCH = 0  # the result of `select_branch`
_FRACTION = 1  # the fraction of the row that takes the branch being visited
_PATH_FRACTION = 2  # the product of that over this split and its ancestors on the same attribute
ROW_TERM_COUNT = 3

# The first index of `ShapBuffers.point_terms`.
_REACH = 0
_INCLUSION = 1
_INCLUDED = 2
_EXCLUDED = 3
POINT_TERM_COUNT = 4


class ShapTree(NamedTuple):
    """A tree as the kernel reads it. Every array but `routes` is indexed by node."""

    nodes: Records  # ROUTING_NODE records
    routes: Ints
    child_counts: NDArray[np.int32]
    covers: Floats  # a node's fraction of the training weight of itself and its siblings
    routing_weights: Floats  # by which C4.5 divides a row with a missing value; empty if no split does
    node_values: Floats  # the output for a row that stops at the node


class Quadrature(NamedTuple):
    """A quadrature rule on the interval from 0 to 1."""

    points: Floats
    weights: Floats


class ShapBuffers(NamedTuple):
    """One thread's scratch space."""

    levels: Records
    attribute_levels: Ints  # by attribute: the deepest level that tests it; 0 between traversals
    row_terms: Floats  # [term, level, row of the block]
    point_terms: Floats  # [term, level, point, row of the block]


@register_entry_point
def measure_paths(tree: ShapTree, parents: Ints, depths: Ints, distinct_counts: Ints, path_covers: Floats) -> None:
    """Normalise `tree.covers`, which holds the node weights on entry, and fill the other arrays, which hold zeros.

    By node, `distinct_counts` is the count of distinct attributes that its ancestors test, and `path_covers` is the
    product of the covers from the root.
    """
    tree.covers[0] = 1.0
    path_covers[0] = 1.0
    for node in range(len(tree.nodes)):
        child_count = int(tree.child_counts[node])
        if child_count == 0:
            continue
        distinct_count = distinct_counts[node] + 1
        ancestor = node
        while ancestor != 0:
            ancestor = parents[ancestor]
            if tree.nodes[ancestor]["attribute"] == tree.nodes[node]["attribute"]:
                distinct_count -= 1
                break
        first_child = int(tree.nodes[node]["first_child"])
        total_weight = 0.0
        for child in range(first_child, first_child + child_count):
            total_weight += tree.covers[child]
        for child in range(first_child, first_child + child_count):
            tree.covers[child] = tree.covers[child] / total_weight if total_weight > 0 else 1 / child_count
            parents[child] = node
            depths[child] = depths[node] + 1
            distinct_counts[child] = distinct_count
            path_covers[child] = path_covers[node] * tree.covers[child]


@register_entry_point
def accumulate_shap_values(
    tree: ShapTree, quadrature: Quadrature, values: Floats, buffers: ShapBuffers, shap_values: Floats
) -> None:
    """Add the SHAP values of `tree`, whose root is a split, to `shap_values`.

    `values` and `shap_values` are indexed by [attribute, row].
    """
    row_count = values.shape[1]
    block_size = buffers.row_terms.shape[2]
    for start in range(0, row_count, block_size):
        stop = min(row_count, start + block_size)
        _reset_virtual_level(buffers, len(quadrature.points), stop - start)
        level = 0
        node = 0
        while node >= 0:
            level += 1
            _enter_split(tree, node, values[tree.nodes[node]["attribute"], start:stop], buffers, level)
            _initialize_point_terms(quadrature, buffers, level, stop - start)
            node = _advance_to_inner_child(tree, buffers, level, stop - start)
            while node < 0 < level:
                attribute = tree.nodes[buffers.levels[level]["node"]]["attribute"]
                _leave_split(quadrature, buffers, level, shap_values[attribute, start:stop])
                buffers.attribute_levels[attribute] = buffers.levels[level]["previous_level"]
                level -= 1
                if level > 0:
                    node = _advance_to_inner_child(tree, buffers, level, stop - start)


@register_kernel
def _reset_virtual_level(buffers: ShapBuffers, point_count: int, row_count: int) -> None:
    """Make level 0 a split that sends all of the weight, and all of every row, to the root."""
    buffers.levels[0]["cover"] = 1.0
    buffers.levels[0]["path_cover"] = 1.0
    for row in range(row_count):
        buffers.row_terms[_FRACTION, 0, row] = 1.0
        buffers.row_terms[_PATH_FRACTION, 0, row] = 1.0
    for point in range(point_count):
        reaches = buffers.point_terms[_REACH, 0, point]
        for row in range(row_count):
            reaches[row] = 1.0


@register_inline_kernel
def _enter_split(tree: ShapTree, node: int, values: Floats, buffers: ShapBuffers, level: int) -> None:
    """Put the split at `node` on the path at `level`, and select the branch of each of its attribute's `values`.

    It also starts `included` and `excluded`, at the first point, with the rows that stop here and the leaf children.
    """
    record = tree.nodes[node]
    state = buffers.levels[level]
    state["node"] = node
    state["branch"] = -1
    state["previous_level"] = buffers.attribute_levels[record["attribute"]]
    buffers.attribute_levels[record["attribute"]] = level

    branches = buffers.row_terms[_BRANCH, level]
    if record["split_type"] == THRESHOLD:  # `select_branch` cannot be vectorised
        threshold = record["threshold"]
        missing_branch = float(record["missing_branch"])
        for row in range(len(values)):
            present_branch = 1.0 if values[row] > threshold else 0.0
            branches[row] = missing_branch if math.isnan(values[row]) else present_branch
    else:
        for row in range(len(values)):
            branches[row] = select_branch(record, tree.routes, values[row])

    included = buffers.point_terms[_INCLUDED, level, 0]
    node_value = tree.node_values[node]
    for row in range(len(values)):
        included[row] = node_value if branches[row] == NO_BRANCH else 0.0
    leaf_total = 0.0
    for branch in range(tree.child_counts[node]):
        child = record["first_child"] + branch
        if tree.child_counts[child] == 0:
            leaf_value = tree.node_values[child]
            leaf_total += tree.covers[child] * leaf_value
            divided_fraction = _get_divided_fraction(tree, node, child)
            for row in range(len(values)):
                included[row] += leaf_value * _get_row_fraction(branches[row], branch, divided_fraction)
    buffers.point_terms[_EXCLUDED, level, 0, 0] = leaf_total


@register_inline_kernel
def _initialize_point_terms(quadrature: Quadrature, buffers: ShapBuffers, level: int, row_count: int) -> None:
    """Compute `reach` and `inclusion` at `level`, and copy the sums that `_enter_split` started to every point."""
    terms = buffers.point_terms
    previous_level = buffers.levels[level]["previous_level"]
    path_cover = buffers.levels[previous_level]["path_cover"]
    path_fractions = buffers.row_terms[_PATH_FRACTION, previous_level]
    cover = buffers.levels[level - 1]["cover"]
    fractions = buffers.row_terms[_FRACTION, level - 1]
    leaf_total = terms[_EXCLUDED, level, 0, 0]
    first_included = terms[_INCLUDED, level, 0]
    for point in range(len(quadrature.points)):
        parent_reaches = terms[_REACH, level - 1, point]
        parent_inclusions = terms[_INCLUSION, level - 1, point]
        reaches = terms[_REACH, level, point]
        excluded = terms[_EXCLUDED, level, point]
        for row in range(row_count):
            reaches[row] = parent_reaches[row] * (cover + parent_inclusions[row] * (fractions[row] - cover))
            excluded[row] = leaf_total

        prior = quadrature.points[point]
        inclusions = terms[_INCLUSION, level, point]
        if previous_level == 0:
            for row in range(row_count):
                inclusions[row] = prior
        else:
            excluded_reach = (1 - prior) * path_cover
            for row in range(row_count):
                included_reach = prior * path_fractions[row]
                inclusions[row] = included_reach / (included_reach + excluded_reach)

        if point > 0:
            included = terms[_INCLUDED, level, point]
            for row in range(row_count):
                included[row] = first_included[row]


@register_inline_kernel
def _advance_to_inner_child(tree: ShapTree, buffers: ShapBuffers, level: int, row_count: int) -> int:
    """Move the split at `level` to its next child that is a split, and return that child, or -1 if there is none."""
    state = buffers.levels[level]
    node = state["node"]
    first_child = tree.nodes[node]["first_child"]
    branch = state["branch"] + 1
    while branch < tree.child_counts[node] and tree.child_counts[first_child + branch] == 0:
        branch += 1
    if branch == tree.child_counts[node]:
        return -1

    child = int(first_child + branch)
    previous_level = state["previous_level"]
    state["branch"] = branch
    state["cover"] = tree.covers[child]
    state["path_cover"] = max(_MIN_PATH_COVER, buffers.levels[previous_level]["path_cover"] * tree.covers[child])
    divided_fraction = _get_divided_fraction(tree, node, child)
    branches = buffers.row_terms[_BRANCH, level]
    fractions = buffers.row_terms[_FRACTION, level]
    previous_path_fractions = buffers.row_terms[_PATH_FRACTION, previous_level]
    path_fractions = buffers.row_terms[_PATH_FRACTION, level]
    for row in range(row_count):
        fraction = _get_row_fraction(branches[row], branch, divided_fraction)
        fractions[row] = fraction
        path_fractions[row] = previous_path_fractions[row] * fraction
    return child


@register_inline_kernel
def _leave_split(quadrature: Quadrature, buffers: ShapBuffers, level: int, shap_values: Floats) -> None:
    """Add the split at `level` to its attribute's `shap_values`, and its expected value to the sums of its parent."""
    terms = buffers.point_terms
    cover = buffers.levels[level - 1]["cover"]
    fractions = buffers.row_terms[_FRACTION, level - 1]
    for point in range(len(quadrature.points)):
        prior = quadrature.points[point]
        scale = quadrature.weights[point] / (prior * (1 - prior))
        reaches = terms[_REACH, level, point]
        inclusions = terms[_INCLUSION, level, point]
        included = terms[_INCLUDED, level, point]
        excluded = terms[_EXCLUDED, level, point]
        parent_included = terms[_INCLUDED, level - 1, point]
        parent_excluded = terms[_EXCLUDED, level - 1, point]
        # Separate loops, as the compiler does not vectorise one that must check many arrays for overlap.
        for row in range(len(shap_values)):
            gain = inclusions[row] * (included[row] - excluded[row])
            shap_values[row] += scale * reaches[row] * (1 - inclusions[row]) * gain
            excluded[row] += gain
        expected_values = excluded
        for row in range(len(shap_values)):
            expected_value = expected_values[row]
            parent_included[row] += fractions[row] * expected_value
            parent_excluded[row] += cover * expected_value


@register_inline_kernel
def _get_divided_fraction(tree: ShapTree, node: int, child: int) -> float:
    """Return the fraction that `child` receives of a row that is divided among all the children of `node`."""
    if tree.nodes[node]["missing_branch"] != ALL_BRANCHES:
        return 0.0
    return float(tree.routing_weights[child] / tree.routing_weights[node])


@register_inline_kernel
def _get_row_fraction(row_branch: float, branch: int, divided_fraction: float) -> float:
    """Return the fraction that `branch` receives of a row for which `select_branch` returned `row_branch`."""
    other_fraction = divided_fraction if row_branch == ALL_BRANCHES else 0.0
    return 1.0 if row_branch == branch else other_fraction
