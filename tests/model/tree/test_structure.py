"""Structural invariants of fitted trees, and very large trees."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from dtviewer.text.rules import build_rule, iterate_text_lines
from tests.helpers.learner_marks import each_learner
from tests.helpers.models import create_random_frame, fit_frame, list_pruning_methods, predict_labels


@pytest.mark.slow
@each_learner
@pytest.mark.usefixtures("compiled_kernels")
def test_child_weights_sum_to_parent_weight(algorithm, criterion, class_count):
    for seed, pruning in enumerate(list_pruning_methods(class_count) * 3):
        frame = create_random_frame(seed, 200, class_count)
        model = fit_frame(frame, algorithm=algorithm, criterion=criterion, pruning=pruning)
        tree = model.tree
        assert tree.get_weight(0) == pytest.approx(200 - len(model.training.holdout_samples))
        for node in np.flatnonzero(~tree.is_leaf):
            children = list(tree.get_children(node))
            assert len(children) == 2 or (len(children) > 2 and algorithm != "cart")
            assert tree.nodes["weight"][children].sum() == pytest.approx(tree.get_weight(node))
            assert sum(map(tree.get_class_weights, children)) == pytest.approx(tree.get_class_weights(node))
            assert [tree.get_parent(child) for child in children] == [node] * len(children)


def test_parity_target_gives_complete_tree():
    bits = np.array(list(product([0, 1], repeat=6)))
    frame = pd.DataFrame(bits, columns=list("abcdef")).assign(y=bits.sum(axis=1) % 2).astype(str)
    assert fit_frame(frame, algorithm="id3").tree.leaf_count == 64


@pytest.mark.slow
def test_very_deep_tree_can_be_printed_applied_and_pruned():
    frame = pd.DataFrame({"x": np.arange(1, 1501), "y": ["a", "b"] * 750})
    model = fit_frame(frame, pruning="none")
    assert model.tree.depth == 1499
    assert len(list(iterate_text_lines(model.tree))) == 2998
    assert predict_labels(model, frame) == frame["y"].tolist()
    assert build_rule(model.tree, len(model.tree) - 1).conditions == ("x > 1,499.5",)
    for pruning in ("pessimistic", "reduced_error", "cost_complexity"):
        assert fit_frame(frame, pruning=pruning).tree.leaf_count < 1500
