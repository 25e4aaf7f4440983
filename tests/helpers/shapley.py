"""Shapley values by enumerating every coalition, as a reference for TreeSHAP."""

from itertools import combinations
from math import comb

import numpy as np

from dtviewer.model.kernels.codes import ALL_BRANCHES, NO_BRANCH


def compute_coalition_value(tree, node_values, node_weights, row_values, coalition, *, node=0):
    """Return the expected value of the subtree at `node` if only the attributes in `coalition` are known."""
    if tree.is_leaf[node]:
        return node_values[node]
    children = list(tree.get_children(node))
    attribute = tree.get_split(node).attribute
    branch = tree.select_branch(node, row_values[attribute])
    if attribute not in coalition:
        total_weight = sum(node_weights[child] for child in children)
        fractions = {child: node_weights[child] / total_weight for child in children}
    elif branch == NO_BRANCH:
        return node_values[node]
    elif branch == ALL_BRANCHES:
        fractions = {child: tree.get_adjusted_weight(child) / tree.get_adjusted_weight(node) for child in children}
    else:
        fractions = {children[branch]: 1.0}
    return sum(
        fraction * compute_coalition_value(tree, node_values, node_weights, row_values, coalition, node=child)
        for child, fraction in fractions.items()
    )


def compute_shapley_values(tree, node_values, row_values, node_weights=None):
    """Return each attribute's Shapley value for one encoded row. A `node_weights` of None means the tree's own."""
    if node_weights is None:
        node_weights = [tree.get_weight(node) for node in range(len(tree))]
    attributes = tree.used_attributes
    coalition_values = {
        frozenset(coalition): compute_coalition_value(tree, node_values, node_weights, row_values, coalition)
        for size in range(len(attributes) + 1)
        for coalition in combinations(attributes, size)
    }
    shapley_values = np.zeros(len(row_values))
    for coalition, value in coalition_values.items():
        for attribute in set(attributes) - coalition:
            marginal_contribution = coalition_values[coalition | {attribute}] - value
            coalition_count = comb(len(attributes) - 1, len(coalition))
            shapley_values[attribute] += marginal_contribution / (len(attributes) * coalition_count)
    return shapley_values
