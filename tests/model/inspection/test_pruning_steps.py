"""The pruning steps reproduce the decisions of each pruning method."""

import numpy as np
import pytest

from dtviewer.model.inspection.pruning_steps import compute_pruning_step, list_bottom_up_steps
from tests.helpers.models import NULL_PROGRESS, create_random_frame, fit_frame, summarize_tree


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("pruning", ["pessimistic", "reduced_error", "cost_complexity"])
def test_node_is_pruned_exactly_if_error_increase_is_within_tolerance(seed, pruning):
    settings = {"alpha": 0.015} if pruning == "cost_complexity" else {}
    model = fit_frame(create_random_frame(seed, 200), algorithm="cart", pruning=pruning, **settings)
    internal_nodes = np.flatnonzero(~model.tree.is_leaf).tolist()
    kept_steps = [compute_pruning_step(model, node, NULL_PROGRESS) for node in internal_nodes]
    pruned_steps = list_bottom_up_steps(model, 500, NULL_PROGRESS)
    assert pruned_steps
    assert all(step.is_pruned for step in pruned_steps)
    for step in (*kept_steps, *pruned_steps):
        tolerances = {
            "pessimistic": 0.1,
            "reduced_error": 0,
            "cost_complexity": 0.015 * step.root_error * (len(step.leaves) - 1),
        }
        assert (step.leaf_error - step.subtree_error <= tolerances[pruning] + 1e-9) == step.is_pruned


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("algorithm", "pruning"), [("c45", "pessimistic"), ("cart", "pessimistic"), ("id3", "reduced_error")]
)
def test_each_bottom_up_step_prunes_its_whole_tree_into_the_next(seed, algorithm, pruning):
    model = fit_frame(create_random_frame(seed, 200), algorithm=algorithm, pruning=pruning)
    steps = list_bottom_up_steps(model, 8, NULL_PROGRESS)
    assert steps
    next_trees = [*(step.model.tree for step in steps[1:]), model.tree]
    for step, next_tree in zip(steps, next_trees, strict=True):
        tree = step.model.tree
        pruned_tree = tree.prune_nodes(np.arange(len(tree)) == step.node, 0)
        assert summarize_tree(pruned_tree) == summarize_tree(next_tree)
        assert sum(map(tree.get_weight, step.leaves)) == pytest.approx(tree.get_weight(step.node))
