"""The settings that stop tree growth."""

import numpy as np
import pytest

from tests.helpers.learner_marks import each_algorithm
from tests.helpers.models import NULL_PROGRESS, create_random_frame, fit_frame, join_stop_reasons, load_sample_frame

FRAME = create_random_frame(1, 300)


@each_algorithm
@pytest.mark.parametrize("max_depth", [0, 1, 3])
def test_max_depth_limits_depth(algorithm, max_depth):
    model = fit_frame(FRAME, algorithm=algorithm, pruning="none", max_depth=max_depth)
    assert model.tree.depth == max_depth
    assert f"maximum depth of {max_depth}" in join_stop_reasons(model)


@each_algorithm
@pytest.mark.parametrize("max_leaves", [1, 2, 7, 20])
def test_max_leaves_limits_leaf_count(algorithm, max_leaves):
    model = fit_frame(FRAME, algorithm=algorithm, pruning="none", max_leaves=max_leaves)
    if algorithm == "cart":
        assert model.tree.leaf_count == max_leaves
    else:
        assert model.tree.leaf_count <= max_leaves
    assert "depth" not in join_stop_reasons(model)
    assert f"limit of {max_leaves} lea" in join_stop_reasons(model)


def test_max_leaves_matches_sklearn():
    sklearn_tree = pytest.importorskip("sklearn.tree")
    frame = create_random_frame(4, 400, class_count=0, missing_fraction=0)[["size", "count", "noise", "y"]]
    estimator = sklearn_tree.DecisionTreeRegressor(max_leaf_nodes=12).fit(frame.iloc[:, :3], frame["y"])
    model = fit_frame(frame, pruning="none", max_leaves=12)
    assert model.predict(frame, NULL_PROGRESS) == pytest.approx(estimator.predict(frame.iloc[:, :3]))


@each_algorithm
def test_min_split_bounds_internal_node_weight(algorithm):
    model = fit_frame(FRAME, algorithm=algorithm, pruning="none", min_split=40)
    assert model.tree.nodes["weight"][~model.tree.is_leaf].min() >= 40
    assert "a split needs 40" in join_stop_reasons(model)


@each_algorithm
def test_min_leaf_bounds_child_weight(algorithm):
    tree = fit_frame(FRAME, algorithm=algorithm, pruning="none", min_leaf=12).tree
    assert len(tree) > 3
    for node in np.flatnonzero(~tree.is_leaf):
        weights = sorted(map(tree.get_weight, tree.get_children(node)))
        assert weights[-2 if algorithm == "c45" else 0] >= 12  # C4.5 requires min_leaf of only two branches


@each_algorithm
def test_min_gain_bounds_split_gain(algorithm):
    model = fit_frame(FRAME, algorithm=algorithm, pruning="none", criterion="gain", min_gain=0.14)
    assert model.tree.nodes["gain"][~model.tree.is_leaf].min() >= 0.14
    assert "below the minimum gain of 0.14" in join_stop_reasons(model)


def test_min_gain_above_root_gain_gives_single_leaf():
    assert len(fit_frame(load_sample_frame("weather"), min_gain=0.25).tree) == 1
    assert len(fit_frame(load_sample_frame("weather"), min_gain=0.24).tree) == 8
