"""SHAP values equal brute-force Shapley values, and sum to the prediction."""

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer import memory
from dtviewer.data.encoding.column import UNSEEN_CODE
from dtviewer.errors import Error
from dtviewer.model.ensembles.boosting import get_boosted_ensemble
from dtviewer.model.explanation import shap_values as shap_module
from dtviewer.model.explanation.shap_values import TreeExplainer
from dtviewer.model.kernels import jit
from dtviewer.progress import CancelledError, Progress
from tests.helpers.depth_ensemble import DEPTH_ENSEMBLE, register_depth_ensemble
from tests.helpers.models import NULL_PROGRESS, add_weight_column, create_random_frame, fit_frame, list_trees
from tests.helpers.shapley import compute_shapley_values

TOLERANCE = 1e-11
COLOUR_INDEX = 2
LEARNER_SETTINGS = {
    "id3": {"algorithm": "id3", "pruning": "none", "max_depth": 4},
    "c45": {"algorithm": "c45", "pruning": "none", "max_depth": 5},
    "cart": {"algorithm": "cart", "pruning": "none", "max_depth": 6},
    "chaid": {"algorithm": "chaid", "significance": 0.9, "min_split": 6, "min_leaf": 2},
    "ctree": {"algorithm": "ctree", "significance": 0.9, "min_split": 6, "min_leaf": 2},
}


def create_probe_values(model, row_count=5):
    """Return encoded rows of the table, then one with an unseen category and one that is entirely missing."""
    values = model.training.dataset.values[:, : row_count + 2].copy()
    values[COLOUR_INDEX, -2] = UNSEEN_CODE
    values[:, -1] = np.nan
    return values


def compute_node_outputs(tree, class_code):
    if class_code is None:
        return tree.predictions
    return [tree.get_class_weights(node)[class_code] / tree.get_weight(node) for node in range(len(tree))]


def explain_values(model, class_code, values):
    """Return the SHAP values of every row of `values`, shape (row_count, attribute_count), and the base value."""
    explainer = TreeExplainer.from_model(model, class_code, NULL_PROGRESS)
    return explainer.compute_shap_values(values, np.arange(values.shape[1]), NULL_PROGRESS).T, explainer.base_value


def assert_matches_brute_force(model, class_code, values, *, compute_outputs=compute_node_outputs):
    shap_values, base_value = explain_values(model, class_code, values)
    tree_values = [
        [compute_shapley_values(tree, compute_outputs(tree, class_code), row_values) for row_values in values.T]
        for tree in list_trees(model)
    ]
    assert np.abs(shap_values).max() > 0
    assert shap_values == pytest.approx(np.mean(tree_values, axis=0), abs=TOLERANCE)
    estimates = model.predictor.predict_estimates(values, np.arange(values.shape[1]), NULL_PROGRESS)
    assert base_value + shap_values.sum(axis=1) == pytest.approx(estimates[:, class_code or 0], abs=TOLERANCE)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("class_count", [0, 2, 3])
@pytest.mark.parametrize("learner", LEARNER_SETTINGS)
def test_tree_matches_brute_force(learner, class_count, seed):
    model = fit_frame(create_random_frame(seed, 70, class_count), **LEARNER_SETTINGS[learner])
    assert_matches_brute_force(model, seed % class_count if class_count else None, create_probe_values(model))


@pytest.mark.parametrize("learner", ["c45", "cart"])
def test_costs_weights_and_threshold_match_brute_force(learner):
    frame = add_weight_column(create_random_frame(4, 70, 2), np.random.default_rng(0).uniform(0.5, 3, 70))
    model = fit_frame(frame, weight="w", costs={"a": 4}, decision_threshold=0.3, **LEARNER_SETTINGS[learner])
    assert_matches_brute_force(model, 1, create_probe_values(model))


@pytest.mark.parametrize("learner", ["id3", "c45", "cart"])
def test_manual_splits_with_several_thresholds_match_brute_force(learner):
    frame = create_random_frame(5, 90, 2)
    model = dtviewer.fit(frame, "y", force={(): ("size", [-0.5, 0, 0.6])}, **LEARNER_SETTINGS[learner])._fitted_model
    assert len(model.tree.get_children(0)) >= 4
    assert_matches_brute_force(model, 1, create_probe_values(model))


def test_row_that_stops_at_an_inner_node_matches_brute_force():
    frame = create_random_frame(1, 70, 2, missing_fraction=0)
    model = fit_frame(frame[["flag", "count", "colour", "y"]], algorithm="id3", pruning="none")
    values = create_probe_values(model)
    terminal_nodes = model.tree.predictor.find_terminal_nodes(values, np.arange(values.shape[1]), NULL_PROGRESS)
    assert not model.tree.is_leaf[terminal_nodes[-2]]
    assert_matches_brute_force(model, 0, values)


@pytest.mark.parametrize("class_count", [0, 2, 3])
@pytest.mark.parametrize(("ensemble", "algorithm"), [("forest", "cart"), ("bagging", "c45"), ("bagging", "id3")])
def test_averaging_ensemble_matches_brute_force(ensemble, algorithm, class_count):
    frame = create_random_frame(2, 60, class_count)
    model = fit_frame(frame, ensemble=ensemble, algorithm=algorithm, trees=3, max_depth=4, min_split=2)
    assert_matches_brute_force(model, 1 if class_count else None, create_probe_values(model, 2))


@pytest.mark.parametrize("costs", [{}, {"a": 3}])
def test_hard_voting_matches_brute_force(costs):
    frame = create_random_frame(3, 60, 3)
    model = fit_frame(frame, ensemble="forest", trees=3, max_depth=4, vote="majority", costs=costs)
    assert_matches_brute_force(
        model, 0, create_probe_values(model, 2), compute_outputs=lambda tree, code: tree.predictions == code
    )


def test_hard_voting_refuses_only_the_rows_that_c45_divides():
    model = fit_frame(create_random_frame(3, 60, 2), ensemble="bagging", algorithm="c45", trees=3, vote="majority")
    values = model.training.dataset.values
    with pytest.raises(Error, match="Choose soft voting"):
        explain_values(model, 1, values)
    complete_values = values[:, ~np.isnan(values).any(axis=0)][:, :4]
    assert_matches_brute_force(model, 1, complete_values, compute_outputs=lambda tree, code: tree.predictions == code)


@pytest.mark.parametrize("algorithm", ["cart", "c45", "id3"])
@pytest.mark.parametrize(
    ("ensemble", "class_count"), [("boosting", 0), ("boosting", 2), ("boosting", 3), ("adaboost", 2), ("adaboost", 3)]
)
def test_boosting_matches_brute_force(ensemble, class_count, algorithm):
    frame = create_random_frame(8, 60, class_count)
    model = fit_frame(frame, ensemble=ensemble, algorithm=algorithm, trees=3, max_depth=3)
    boosted_ensemble = get_boosted_ensemble(model)
    values = create_probe_values(model, 2)
    output = 2 if class_count == 3 else 0
    shap_values, base_value = explain_values(model, class_count - 1 if class_count else None, values)
    tree_values = [
        [
            compute_shapley_values(member.tree, member.get_node_scores(output), row, member.node_weights)
            for row in values.T
        ]
        for member in boosted_ensemble.members
    ]
    assert np.abs(shap_values).max() > 0
    assert shap_values == pytest.approx(np.sum(tree_values, axis=0), abs=TOLERANCE)
    scores = boosted_ensemble.compute_scores(values, np.arange(values.shape[1]), NULL_PROGRESS)
    assert base_value + shap_values.sum(axis=1) == pytest.approx(scores[output], abs=TOLERANCE)


def test_adaboost_base_value_is_the_mean_score_of_the_training_rows():
    model = fit_frame(create_random_frame(8, 60, 2), ensemble="adaboost", trees=6, max_depth=2)
    values = model.training.dataset.values
    scores = get_boosted_ensemble(model).compute_scores(values, np.arange(60), NULL_PROGRESS)
    assert explain_values(model, 1, values)[1] == pytest.approx(scores.mean())


def test_unknown_kind_of_ensemble_is_refused():
    with register_depth_ensemble():
        model = fit_frame(create_random_frame(0), ensemble=DEPTH_ENSEMBLE.id)
    with pytest.raises(Error, match="not a sum of trees"):
        TreeExplainer.from_model(model, 0, NULL_PROGRESS)


def test_single_leaf_has_only_a_base_value():
    frame = create_random_frame(0, 40, 0)
    model = fit_frame(frame, max_depth=0)
    shap_values, base_value = explain_values(model, None, model.training.dataset.values)
    assert not shap_values.any()
    assert base_value == pytest.approx(frame["y"].mean())


def test_path_with_sixty_distinct_attributes_is_exact():
    # The tree is a chain whose last leaf is 1, so the row of zeros has the game "the product of the covers left out".
    attribute_count = 60
    frame = pd.DataFrame(np.eye(attribute_count + 1)[:, :-1]).add_prefix("x").assign(y=[0.0] * attribute_count + [1.0])
    model = fit_frame(frame, algorithm="cart", pruning="none", min_split=2, min_leaf=1, max_depth=attribute_count)
    assert model.tree.depth == attribute_count
    shap_values, _ = explain_values(model, None, np.zeros((attribute_count, 1)))
    covers = np.arange(attribute_count, 0, -1) / np.arange(attribute_count + 1, 1, -1)
    expected = []
    for index, cover in enumerate(covers):
        # The coefficient k sums the values of the coalitions that leave out k of the other attributes.
        coefficients = np.poly(-np.delete(covers, index))
        coalition_counts = np.poly(-np.ones(attribute_count - 1))
        expected.append((1 - cover) * np.mean(coefficients / coalition_counts))
    assert np.sort(shap_values[0]) == pytest.approx(np.sort(expected), rel=1e-11)


def test_compiled_blocks_and_batches_match_interpreted_rows(monkeypatch):
    model = fit_frame(create_random_frame(6, 700, 2), ensemble="bagging", algorithm="c45", trees=3, max_depth=5)
    values = model.training.dataset.values
    rows = np.array([0, 127, 128, 299, 300, 699])
    monkeypatch.setattr(jit, "forced_mode", "interpret")
    expected, _ = explain_values(model, 1, values[:, rows])
    monkeypatch.setattr(jit, "forced_mode", "compile")
    monkeypatch.setattr(shap_module, "_MAX_BATCH_CELL_COUNT", 300 * len(values))
    monkeypatch.setattr(shap_module, "_MAX_SERIAL_STEPS", 0)
    shap_values, _ = explain_values(model, 1, values)
    assert shap_values[rows] == pytest.approx(expected, abs=TOLERANCE)


def test_cancellation_stops_the_computation():
    model = fit_frame(create_random_frame(0), pruning="none")
    explainer = TreeExplainer.from_model(model, 0, NULL_PROGRESS)
    progress = Progress(lambda *_: progress.cancel())
    with pytest.raises(CancelledError):
        explainer.compute_shap_values(model.training.dataset.values, np.arange(10), progress)


def test_result_that_cannot_fit_is_refused(monkeypatch):
    model = fit_frame(create_random_frame(0), pruning="none")
    explainer = TreeExplainer.from_model(model, 0, NULL_PROGRESS)
    monkeypatch.setattr(memory, "get_available_bytes", lambda: 40_000_000)
    with pytest.raises(Error, match="rows would fit"):
        explainer.compute_shap_values(model.training.dataset.values, np.zeros(1_000_000, np.int64), NULL_PROGRESS)


def test_forest_keeps_integer_weights_compactly():
    model = fit_frame(create_random_frame(0, 600), ensemble="forest", trees=1, min_split=2)
    node_weights = model.ensemble.members[0].node_weights
    assert node_weights.decode_weights().tolist() == [model.tree.get_weight(node) for node in range(len(model.tree))]
    assert node_weights.byte_count < 2 * len(model.tree)
