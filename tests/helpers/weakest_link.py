"""Weakest-link pruning by its definition, which shares no code with the package's."""

from typing import NamedTuple

import numpy as np

from tests.helpers.models import NULL_PROGRESS


class ReferenceStep(NamedTuple):
    """One step. Nodes are indices into the unpruned tree."""

    alpha: float
    pruned_nodes: set[int]  # the roots of the pruned subtrees
    leaf_count: int  # after the step


def compute_reference_risks(model):
    """Return each unpruned node's error as a leaf and its split's penalty, from its class weights or its rows."""
    tree = model.unpruned_tree
    dataset = model.training.dataset
    is_sized = model.training.resolved_config.prunes_to_size
    risks = []
    for node in range(len(tree)):
        if tree.is_regression:
            weights = tree.compute_row_fractions(node, dataset.values, dataset.labelled_rows, NULL_PROGRESS)
            targets = dataset.y[weights > 0]
            weights = weights[weights > 0]
            risks.append(weights @ (targets - np.average(targets, weights=weights)) ** 2)
            continue
        class_weights = tree.get_class_weights(node)
        total = class_weights.sum()
        risks.append(total - (class_weights**2).sum() / total if is_sized else total - class_weights.max())
    return risks, tree.selection_penalties if is_sized else np.zeros(len(tree))


def list_reference_steps(model):
    """Return the steps of the unpruned tree of `model`, with g(t) recomputed at every split before each step."""
    tree = model.unpruned_tree
    risks, penalties = compute_reference_risks(model)
    leaves = set(np.flatnonzero(tree.is_leaf).tolist())

    def measure_subtree(node, strengths):
        if node in leaves:
            return risks[node], 1
        measures = [measure_subtree(child, strengths) for child in tree.get_children(node)]
        cost = penalties[node] + sum(child_cost for child_cost, _ in measures)
        leaf_count = sum(child_leaf_count for _, child_leaf_count in measures)
        strengths[node] = (risks[node] - cost) / (leaf_count - 1)
        return cost, leaf_count

    steps = []
    while 0 not in leaves:
        strengths = {}
        measure_subtree(0, strengths)
        alpha = min(strengths.values())
        weakest_nodes = {node for node, strength in strengths.items() if strength <= alpha + 1e-12 * risks[0]}
        leaves |= weakest_nodes
        roots = {node for node in weakest_nodes if weakest_nodes.isdisjoint(tree.get_path_nodes(node)[:-1])}
        _, leaf_count = measure_subtree(0, {})
        steps.append(ReferenceStep(alpha, roots, leaf_count))
    return steps
