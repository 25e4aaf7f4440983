"""`Model.compute_shap_values`."""

import numpy as np
import pandas as pd
import pytest

import dtviewer
from tests.helpers.models import create_random_frame

ENSEMBLE_SETTINGS = {"trees": 4, "max_depth": 3}


def sum_shap_values(model, frame, class_name=None):
    shap_values = model.compute_shap_values(frame, class_name)
    return (shap_values.sum(axis=1) + shap_values.attrs["base_value"]).to_numpy()


def test_frame_has_the_index_of_the_rows_and_a_column_per_attribute():
    frame = create_random_frame(0, 80, 0)
    model = dtviewer.fit(frame, "y", max_depth=1)
    rows = frame.iloc[[7, 3, 3]].drop(columns="y").iloc[:, ::-1]
    shap_values = model.compute_shap_values(rows)
    assert shap_values.index.tolist() == [7, 3, 3]
    assert shap_values.columns.tolist() == frame.columns[:-1].tolist()
    assert shap_values.any().sum() == 1
    assert model.compute_shap_values(rows.iloc[:0]).shape == (0, 5)


@pytest.mark.parametrize("ensemble", ["none", "bagging", "forest", "boosting"])
def test_rows_sum_to_the_predicted_number_with_a_computed_column(ensemble):
    frame = create_random_frame(1, 80, 0)
    settings = {} if ensemble == "none" else {"ensemble": ensemble, **ENSEMBLE_SETTINGS}
    model = dtviewer.fit(frame, "y", compute={"total": "size + 0.4 * count"}, **settings)
    assert model.compute_shap_values(frame)["total"].any()
    assert sum_shap_values(model, frame) == pytest.approx(model.predict(frame), abs=1e-12)


@pytest.mark.parametrize("vote", ["majority", "shares"])
def test_forest_rows_sum_to_the_probability_of_the_positive_class(vote):
    frame = create_random_frame(2, 80, 2)
    model = dtviewer.fit(frame, "y", ensemble="forest", vote=vote, positive="a", **ENSEMBLE_SETTINGS)
    probabilities = model.predict_proba(frame)
    assert sum_shap_values(model, frame) == pytest.approx(probabilities["a"], abs=1e-12)
    assert sum_shap_values(model, frame, "b") == pytest.approx(probabilities["b"], abs=1e-12)


@pytest.mark.parametrize("positive", ["a", "b"])
@pytest.mark.parametrize("ensemble", ["boosting", "adaboost"])
def test_boosted_rows_sum_to_the_log_odds_of_the_positive_class(ensemble, positive):
    frame = create_random_frame(3, 80, 2)
    model = dtviewer.fit(frame, "y", ensemble=ensemble, positive=positive, costs={"a": 2}, **ENSEMBLE_SETTINGS)
    probabilities = 1 / (1 + np.exp(-sum_shap_values(model, frame)))
    assert probabilities == pytest.approx(model.predict_proba(frame)[positive], abs=1e-12)


@pytest.mark.parametrize("ensemble", ["boosting", "adaboost"])
def test_softmax_of_the_sums_of_many_boosted_classes_is_their_probability(ensemble):
    frame = create_random_frame(4, 80, 3)
    model = dtviewer.fit(frame, "y", ensemble=ensemble, **ENSEMBLE_SETTINGS)
    odds = np.exp(np.column_stack([sum_shap_values(model, frame, label) for label in "abc"]))
    assert odds / odds.sum(axis=1, keepdims=True) == pytest.approx(model.predict_proba(frame).to_numpy(), abs=1e-12)


def test_class_name_may_be_the_original_value():
    frame = create_random_frame(5, 80, 3)
    frame["y"] = pd.Categorical(frame["y"].cat.codes)
    model = dtviewer.fit(frame, "y", max_depth=3)
    assert sum_shap_values(model, frame, 0) == pytest.approx(model.predict_proba(frame)[0])


@pytest.mark.parametrize(
    ("class_count", "class_name", "message"),
    [(3, None, "Pass the class to explain"), (3, "z", "has no class “z”"), (0, "a", "holds numbers")],
)
def test_invalid_class_name_is_refused(class_count, class_name, message):
    frame = create_random_frame(0, 80, class_count)
    with pytest.raises(dtviewer.Error, match=message):
        dtviewer.fit(frame, "y").compute_shap_values(frame, class_name)


def test_values_equal_lightgbm_contributions_on_the_same_tree():
    lightgbm = pytest.importorskip("lightgbm")
    random = np.random.default_rng(0)
    attributes = pd.DataFrame(random.integers(6, size=(600, 5)).astype(float)).add_prefix("x")
    target = (
        attributes["x0"] * attributes["x1"] + attributes["x2"] ** 2 + 3 * attributes["x3"] + random.normal(size=600)
    )
    parameters = {"max_depth": 4, "learning_rate": 1, "min_data_in_leaf": 1, "min_data_in_bin": 1, "verbose": -1}
    booster = lightgbm.train(parameters | {"num_threads": 1}, lightgbm.Dataset(attributes, target), num_boost_round=1)
    settings = {"algorithm": "cart", "pruning": "none", "max_depth": 4, "min_leaf": 1, "min_split": 2}
    model = dtviewer.fit(attributes.assign(y=target), "y", **settings)
    contributions = booster.predict(attributes, pred_contrib=True)
    shap_values = model.compute_shap_values(attributes)
    assert shap_values.to_numpy() == pytest.approx(contributions[:, :-1], abs=1e-5)
    assert shap_values.attrs["base_value"] == pytest.approx(contributions[0, -1], abs=1e-5)
