"""Gradient boosting and AdaBoost, against the worked examples and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, GradientBoostingRegressor
from sklearn.tree import DecisionTreeClassifier

import dtviewer
from dtviewer.errors import Error
from dtviewer.model.config import ModelConfig
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.inspection.split_scores import compute_node_scores
from tests.helpers.models import NULL_PROGRESS, create_random_frame

TEXTBOOK_SETTINGS = {"min_leaf": 1, "sample": 1, "selection": "raw"}
RESIDUAL_EXAMPLE = pd.DataFrame(
    {"x": np.arange(1.0, 11), "y": [5.56, 5.70, 5.91, 6.40, 6.80, 7.05, 8.90, 8.70, 9.00, 9.05]}
)
ADABOOST_EXAMPLE = pd.DataFrame({"x": np.arange(10.0), "y": list("+++---+++-")})


def fit_model(frame, member_index=0, **settings):
    return FitPipeline(frame).fit(ModelConfig("y").with_changes(**settings), NULL_PROGRESS, member_index)


def create_numeric_frame(seed, class_count):
    """Return 300 rows with weights in w. The attributes are exact in float32, as scikit-learn casts to it."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(300, 4)).astype(np.float32).astype(np.float64)
    y = values[:, 0] + values[:, 1] * values[:, 2] + rng.normal(size=300)
    if class_count:
        y = pd.qcut(y, class_count, labels=list("abcd")[:class_count]).astype(str)
    return pd.DataFrame(values).add_prefix("x").assign(y=y, w=rng.uniform(1, 3, 300))


def list_root_thresholds(model):
    return [member.tree.get_split(0).thresholds[0] for member in model.ensemble.members]


def test_adaboost_gives_the_worked_example():
    model = fit_model(ADABOOST_EXAMPLE, member_index=1, ensemble="adaboost", trees=3)
    members = model.ensemble.members
    assert list_root_thresholds(model) == [2.5, 8.5, 5.5]
    assert [member.weighted_error for member in members] == pytest.approx([0.3, 0.2143, 0.1818], abs=5e-5)
    assert [member.alpha for member in members] == pytest.approx([0.4236, 0.6496, 0.7520], abs=5e-5)
    assert model.training.weights / 10 == pytest.approx([1 / 14] * 6 + [1 / 6] * 3 + [1 / 14])
    assert np.array_equal(model.predict(ADABOOST_EXAMPLE, NULL_PROGRESS), model.training.dataset.y)


def test_gradient_boosting_gives_the_worked_example():
    model = fit_model(RESIDUAL_EXAMPLE, ensemble="boosting", trees=6, max_depth=1, learning_rate=1)
    values = model.training.dataset.values
    stages = model.ensemble.iterate_scores(values, np.arange(10), NULL_PROGRESS, first_round=1)
    squared_errors = [((RESIDUAL_EXAMPLE["y"] - scores[0]) ** 2).sum() for scores in stages]
    assert list_root_thresholds(model) == [6.5, 3.5, 6.5, 4.5, 6.5, 2.5]
    assert [squared_errors[0], squared_errors[-1]] == pytest.approx([1.930, 0.172], abs=5e-4)


@pytest.mark.parametrize("class_count", [0, 2, 4])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_gradient_boosting_equals_scikit_learn(class_count, is_weighted):
    frame = create_numeric_frame(class_count, class_count)
    roles = {"weight": "w"} if is_weighted else {"ignore": ["w"]}
    settings = {"learning_rate": 0.3, "max_depth": 3}
    model = dtviewer.fit(frame, "y", ensemble="boosting", trees=20, **settings, **roles, **TEXTBOOK_SETTINGS)
    peer_class = GradientBoostingClassifier if class_count else GradientBoostingRegressor
    attributes = frame.filter(like="x")
    peer = peer_class(n_estimators=20, random_state=0, **settings)
    peer.fit(attributes, frame["y"], sample_weight=frame["w"] if is_weighted else None)
    if class_count:
        assert model.predict_proba(frame).to_numpy() == pytest.approx(peer.predict_proba(attributes), abs=1e-9)
    else:
        assert model.predict(frame) == pytest.approx(peer.predict(attributes), abs=1e-9)


@pytest.mark.parametrize(("class_count", "max_depth", "learning_rate"), [(2, 1, 1.0), (2, 2, 0.5), (4, 2, 1.0)])
def test_adaboost_equals_scikit_learn(class_count, max_depth, learning_rate):
    frame = create_numeric_frame(7, class_count)
    settings = {"max_depth": max_depth, "learning_rate": learning_rate, "min_leaf": 1, "selection": "raw"}
    model = fit_model(frame, ensemble="adaboost", trees=25, weight="w", **settings)
    attributes = frame.filter(like="x")
    peer = AdaBoostClassifier(DecisionTreeClassifier(max_depth=max_depth), n_estimators=25, learning_rate=learning_rate)
    peer.fit(attributes, frame["y"], sample_weight=frame["w"])
    assert [2 * member.alpha for member in model.ensemble.members] == pytest.approx(peer.estimator_weights_)
    assert np.array_equal(peer.classes_[model.predict(frame, NULL_PROGRESS).astype(int)], peer.predict(attributes))


@pytest.mark.parametrize("algorithm", ["cart", "id3", "c45", "chaid", "ctree"])
@pytest.mark.parametrize(("ensemble", "class_count"), [("boosting", 0), ("boosting", 3), ("adaboost", 3)])
def test_scores_are_the_sum_of_the_members_with_categories_and_missing_values(algorithm, ensemble, class_count):
    frame = create_random_frame(1, 200, class_count)
    limits = {"max_depth": 2, "min_leaf": 5, "min_split": 10}
    model = fit_model(frame, ensemble=ensemble, algorithm=algorithm, trees=4, **limits)
    values, rows = model.encode_frame(frame, NULL_PROGRESS)
    *_, staged_scores = model.ensemble.iterate_scores(values, rows, NULL_PROGRESS)
    assert np.ptp(staged_scores, axis=1).max() > 0
    assert model.ensemble.compute_scores(values, rows, NULL_PROGRESS) == pytest.approx(staged_scores)


@pytest.mark.parametrize("ensemble", ["boosting", "adaboost"])
def test_a_weight_equals_repeating_the_row(ensemble):
    frame = create_random_frame(2, 120, 2)
    counts = np.random.default_rng(0).integers(1, 4, len(frame))
    settings = {"ensemble": ensemble, "trees": 10, "max_depth": 2, "selection": "raw", "min_leaf": 1}
    weighted_model = dtviewer.fit(frame.assign(w=counts), "y", weight="w", **settings)
    repeated_model = dtviewer.fit(frame.loc[frame.index.repeat(counts)], "y", **settings)
    assert weighted_model.predict_proba(frame).to_numpy() == pytest.approx(
        repeated_model.predict_proba(frame).to_numpy()
    )


@pytest.mark.parametrize(("ensemble", "class_count"), [("boosting", 0), ("boosting", 3), ("adaboost", 2)])
def test_tree_model_has_the_rows_that_grew_the_member(ensemble, class_count):
    sampling = {"sample": 0.6} if ensemble == "boosting" else {}
    model = fit_model(create_random_frame(3, 150, class_count), member_index=4, ensemble=ensemble, trees=6, **sampling)
    tree_model = model.tree_model
    node_scores = compute_node_scores(tree_model, 0, NULL_PROGRESS)
    best_candidate = node_scores.candidates[tree_model.tree.split_attributes[0]]
    assert tree_model.tree is model.ensemble.members[4].tree
    assert tree_model.is_regression == (ensemble == "boosting")
    assert best_candidate.scores[tree_model.training.resolved_config.criterion] == pytest.approx(model.tree.get_gain(0))


def test_costs_change_the_class_and_not_the_probabilities():
    frame = create_numeric_frame(0, 2)
    plain_model = dtviewer.fit(frame, "y", ensemble="boosting", trees=10)
    costly_model = dtviewer.fit(frame, "y", ensemble="boosting", trees=10, costs={"b": 4})
    probabilities = plain_model.predict_proba(frame)
    assert costly_model.predict_proba(frame).equals(probabilities)
    assert np.array_equal(costly_model.predict(frame) == "b", probabilities["b"] > 0.2)


def test_adaboost_stops_after_a_perfect_tree():
    frame = ADABOOST_EXAMPLE.assign(y=list("+++++-----"))
    model = fit_model(frame, ensemble="adaboost", trees=10)
    assert model.ensemble.round_count == 1
    assert np.isfinite(model.predict_estimates(frame, NULL_PROGRESS)).all()


def test_adaboost_refuses_a_numeric_target():
    with pytest.raises(Error, match="AdaBoost predicts classes"):
        fit_model(RESIDUAL_EXAMPLE, ensemble="adaboost")


def test_more_rounds_reuse_the_earlier_ones():
    fit_pipeline = FitPipeline(create_random_frame(4, 100, 2))
    config = ModelConfig("y").with_changes(ensemble="boosting", sample=0.5)
    short_model = fit_pipeline.fit(config.with_changes(trees=3), NULL_PROGRESS)
    long_model = fit_pipeline.fit(config.with_changes(trees=8), NULL_PROGRESS)
    assert long_model.ensemble.members[:3] == short_model.ensemble.members
