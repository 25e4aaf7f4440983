"""Reduced-error, cost-complexity and pessimistic pruning."""

import numpy as np
import pytest

from dtviewer.model.fit_pipeline import FitPipeline
from tests.helpers.learner_marks import each_algorithm
from tests.helpers.models import (
    NULL_PROGRESS,
    create_config,
    create_random_frame,
    fit_frame,
    join_stop_reasons,
    read_inline_frame,
)

FRAME = create_random_frame(1, 300)


@each_algorithm
@pytest.mark.parametrize("class_count", [0, 3])
def test_reduced_error_keeps_smallest_tree_with_minimum_holdout_loss(algorithm, class_count):
    frame = create_random_frame(6, 300, class_count, missing_fraction=0 if algorithm == "c45" else 0.1)
    model = fit_frame(frame, algorithm=algorithm, pruning="reduced_error", holdout=0.3)
    holdout_samples = model.training.holdout_samples
    assert len(holdout_samples) == 90
    assert model.training.weights[holdout_samples].sum() == 0
    assert model.tree.get_weight(0) == 210

    def compute_loss(tree):
        errors = (
            tree.predict(model.training.dataset.values, holdout_samples, NULL_PROGRESS)
            - model.training.dataset.y[holdout_samples]
        )
        return np.sum(errors != 0 if class_count else errors**2)

    assert len(model.tree) < len(model.unpruned_tree)
    assert compute_loss(model.tree) <= compute_loss(model.unpruned_tree)
    for node in np.flatnonzero(~model.tree.is_leaf):
        assert compute_loss(model.tree.prune_nodes(np.arange(len(model.tree)) == node, 0)) > compute_loss(model.tree)
    assert "held-out rows" in join_stop_reasons(model)


def test_cost_complexity_keeps_minimum_cost_subtree():
    pipeline = FitPipeline(FRAME)
    for alpha in (0.002, 0.01, 0.05):
        config = create_config(FRAME, algorithm="id3", pruning="cost_complexity", alpha=alpha)
        model = pipeline.fit(config, NULL_PROGRESS)
        unpruned_tree = model.unpruned_tree
        tree = model.tree
        leaf_penalty = alpha * unpruned_tree.nodes["risk"][0]
        min_costs = unpruned_tree.nodes["risk"] + leaf_penalty
        for node in np.flatnonzero(~unpruned_tree.is_leaf)[::-1]:
            min_costs[node] = min(min_costs[node], min_costs[list(unpruned_tree.get_children(node))].sum())
        assert tree.nodes["risk"][tree.is_leaf].sum() + leaf_penalty * tree.leaf_count == pytest.approx(min_costs[0])
        original_paths = [unpruned_tree.get_path(node) for node in tree.nodes["original_node"]]
        assert original_paths == [tree.get_path(node) for node in range(len(tree))]


def test_zero_alpha_keeps_low_gain_splits_despite_outlier():
    frame = read_inline_frame("x,y / 1,0 / 2,0.01 / 3,1 / 4,1.01 / 5,10000000")
    assert fit_frame(frame, alpha=0).tree.leaf_count == 5


def test_lower_confidence_prunes_more():
    sizes = [len(fit_frame(FRAME, algorithm="c45", confidence=confidence).tree) for confidence in (0.5, 0.25, 0.001)]
    assert sizes[0] >= sizes[1] > sizes[2]
