"""The weakest-link sequence equals a brute-force computation, and scikit-learn's pruning path."""

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from dtviewer.model.inspection.pruning_steps import compute_pruning_step, list_weakest_link_steps
from dtviewer.model.inspection.weakest_link import compute_link_strengths, compute_weakest_link_sequence
from dtviewer.teaching.derivations.pruning_derivation import derive_pruning_step
from tests.helpers.models import NULL_PROGRESS, create_random_frame, fit_frame, load_sample_frame
from tests.helpers.weakest_link import list_reference_steps

SETTINGS = [
    {"algorithm": "cart", "pruning": "cost_complexity", "alpha": 0.02},
    {"algorithm": "id3", "pruning": "cost_complexity", "alpha": 0.02},
    {"size": 5},
    {"size": 5, "selection": "raw"},
]


def assert_matches_reference(model):
    sequence = compute_weakest_link_sequence(model, NULL_PROGRESS)
    expected_steps = list_reference_steps(model)
    assert sequence.leaf_counts[1:].tolist() == [step.leaf_count for step in expected_steps]
    for number, expected in enumerate(expected_steps, 1):
        steps = list_weakest_link_steps(model, sequence, number, NULL_PROGRESS)
        expected_alpha = pytest.approx(expected.alpha, abs=1e-8)
        assert {step.model.tree.get_original_node(step.node) for step in steps} == expected.pruned_nodes
        assert sequence.alphas[number] == expected_alpha
        assert compute_link_strengths(steps[0].model).min() == expected_alpha
        assert all(step.effective_alpha == expected_alpha for step in steps)
    return expected_steps


def assert_matches_sklearn(model, estimator, frame):
    sequence = compute_weakest_link_sequence(model, NULL_PROGRESS)
    path = estimator.cost_complexity_pruning_path(frame.iloc[:, :-1], frame.iloc[:, -1])
    # scikit-learn divides by the row count, starts with 0, and lists tied links one by one.
    alphas = path.ccp_alphas[1:] * len(frame)
    is_last_of_tie = np.append(~np.isclose(alphas[1:], alphas[:-1], rtol=1e-8), True)
    assert sequence.alphas[1:] == pytest.approx(alphas[is_last_of_tie])
    trees = map(sequence.build_tree, range(1, sequence.step_count + 1))
    errors = [tree.squared_errors[tree.is_leaf].sum() / len(frame) for tree in trees]
    assert errors == pytest.approx(path.impurities[1:][is_last_of_tie])
    return is_last_of_tie


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize(("seed", "class_count"), [(0, 0), (1, 2), (2, 3), (3, 2)])
def test_sequence_matches_brute_force(seed, class_count, settings):
    assert assert_matches_reference(fit_frame(create_random_frame(seed, 120, class_count), **settings))


@pytest.mark.parametrize("name", ["hitters", "penguins", "restaurant", "loans", "weather"])
def test_sequence_of_sample_matches_brute_force(name):
    assert assert_matches_reference(fit_frame(load_sample_frame(name), pruning="cost_complexity", max_depth=6))


def test_tied_links_are_pruned_in_one_step():
    frame = pd.DataFrame({"x": np.arange(8.0), "y": [0.0, 1, 10, 11, 100, 101, 110, 111]})
    model = fit_frame(frame, pruning="cost_complexity", alpha=0.0, min_leaf=1, min_split=2)
    assert [len(step.pruned_nodes) for step in assert_matches_reference(model)] == [4, 2, 1]
    assert not assert_matches_sklearn(model, DecisionTreeRegressor(), frame).all()


@pytest.mark.parametrize("seed", range(3))
def test_regression_sequence_matches_sklearn(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(150, 3)).round(4), columns=["a", "b", "y"])
    frame["y"] += 2 * (frame["a"] > 0) + frame["b"]
    model = fit_frame(frame, pruning="cost_complexity", min_leaf=5)
    assert_matches_sklearn(model, DecisionTreeRegressor(min_samples_leaf=5), frame)


def test_hitters_sequence_matches_sklearn():
    frame = load_sample_frame("hitters")
    model = fit_frame(frame, selection="raw", min_leaf=5)
    assert_matches_sklearn(model, DecisionTreeRegressor(min_samples_leaf=5, max_depth=model.unpruned_tree.depth), frame)


def test_classification_sequence_by_size_matches_sklearn():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 2)).round(4), columns=["a", "b"])
    frame["y"] = np.where(frame["a"] + frame["b"] + 2 * rng.normal(size=400) > 0, "yes", "no")
    model = fit_frame(frame, selection="raw", min_leaf=20, max_depth=4)
    assert_matches_sklearn(model, DecisionTreeClassifier(min_samples_leaf=20, max_depth=4), frame)


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize("class_count", [0, 2])
def test_step_at_pruned_leaf_has_the_alpha_of_the_sequence(class_count, settings):
    model = fit_frame(create_random_frame(5, 300, class_count), **settings)
    alphas = {node: step.alpha for step in list_reference_steps(model) for node in step.pruned_nodes}
    leaves = np.flatnonzero(model.tree.is_leaf).tolist()
    steps = list(filter(None, (compute_pruning_step(model, leaf, NULL_PROGRESS) for leaf in leaves)))
    assert steps
    for step in steps:
        node = step.model.tree.get_original_node(step.node)
        assert step.is_inside_weakest_link == (node not in alphas)
        if node in alphas:
            assert step.effective_alpha == pytest.approx(alphas[node], abs=1e-8)


def test_size_between_two_steps_is_explained():
    model = fit_frame(load_sample_frame("penguins"), size=9)
    assert 9 not in compute_weakest_link_sequence(model, NULL_PROGRESS).leaf_counts
    steps = (compute_pruning_step(model, leaf, NULL_PROGRESS) for leaf in np.flatnonzero(model.tree.is_leaf).tolist())
    (step,) = filter(None, steps)
    assert "part of a weaker link above it" in derive_pruning_step(step, 3).conclusion
