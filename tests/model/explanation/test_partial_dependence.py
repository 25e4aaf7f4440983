"""Partial dependence, against brute force through `predict` and against scikit-learn."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.inspection import partial_dependence

import dtviewer
from dtviewer.api.arguments import build_document
from dtviewer.data.transforms import Transform
from dtviewer.errors import Error
from dtviewer.model.explanation import individual_curves
from tests.helpers.depth_ensemble import register_depth_ensemble
from tests.helpers.models import create_random_frame

MODEL_SETTINGS = [
    {"algorithm": "cart", "pruning": "none"},
    {"algorithm": "id3", "pruning": "none"},
    {"algorithm": "c45", "pruning": "none"},
    {"algorithm": "chaid", "min_split": 2, "min_leaf": 2, "significance": 0.9},
    {"algorithm": "ctree", "min_split": 2, "min_leaf": 2, "significance": 0.9},
    {"ensemble": "forest", "trees": 4, "vote": "shares"},
    {"ensemble": "bagging", "trees": 3, "algorithm": "c45", "vote": "majority"},
    {"ensemble": "boosting", "trees": 4, "min_leaf": 2},
    {"ensemble": "boosting", "trees": 3, "min_leaf": 2, "algorithm": "c45"},
]


def assert_matches_brute_force(model, frame, column, values=None, weights=None):
    """Check the curve of the class "a", or of the number, against predictions for copies of `frame`."""
    is_regression = frame["y"].dtype.kind == "f"
    curve = model.compute_partial_dependence(column, values, None if is_regression else "a")
    copies = pd.concat([frame] * len(curve), ignore_index=True)
    copies[column] = curve.index.repeat(len(frame))
    predictions = model.predict(copies) if is_regression else model.predict_proba(copies)["a"].to_numpy()
    expected = np.average(predictions.reshape(len(curve), -1), axis=1, weights=weights)
    np.testing.assert_allclose(curve.to_numpy(), expected, atol=1e-6)
    return curve


@pytest.mark.parametrize("class_count", [0, 2, 3])
@pytest.mark.parametrize("settings", MODEL_SETTINGS, ids=str)
def test_curve_equals_brute_force(settings, class_count):
    frame = create_random_frame(1, class_count=class_count)
    model = dtviewer.fit(frame, "y", **settings)
    curve = assert_matches_brute_force(model, frame, "size", [2.0, None, -0.3, -9, 0.1, 0.1, 0.7, -1.1])
    assert np.ptp(curve.to_numpy()) > 0
    assert_matches_brute_force(model, frame, "count")
    assert_matches_brute_force(model, frame, "colour", ["red", None, "pink", "blue", "green", "grey"])


@pytest.mark.parametrize("class_count", [2, 3])
def test_adaboost_curve_equals_brute_force(class_count):
    frame = create_random_frame(2, class_count=class_count)
    assert_matches_brute_force(dtviewer.fit(frame, "y", ensemble="adaboost", trees=6), frame, "size")


def test_other_ensemble_equals_brute_force():
    frame = create_random_frame(2)
    with register_depth_ensemble():
        assert_matches_brute_force(dtviewer.fit(frame, "y", ensemble="depths"), frame, "count")


def test_curve_equals_scikit_learn():
    rng = np.random.default_rng(0)
    attributes = pd.DataFrame(rng.integers(40, size=(300, 3)).astype(float), columns=list("abc"))
    y = attributes["a"] * (attributes["b"] > 20) + attributes["c"] + rng.normal(size=300)
    settings = {"learning_rate": 0.3, "max_depth": 2}
    peer = GradientBoostingRegressor(n_estimators=8, **settings).fit(attributes, y)
    model = dtviewer.fit(
        attributes.assign(y=y), "y", ensemble="boosting", trees=8, min_leaf=1, sample=1, selection="raw", **settings
    )
    expected = partial_dependence(peer, attributes, ["a"], method="brute")
    curve = model.compute_partial_dependence("a")
    assert curve.index.tolist() == expected["grid_values"][0].tolist()
    np.testing.assert_allclose(curve.to_numpy(), expected["average"][0])


def test_mean_is_weighted_over_training_rows_in_batches(monkeypatch):
    monkeypatch.setattr(individual_curves, "_MAX_BATCH_ROW_COUNT", 16)
    frame = create_random_frame(3, class_count=0)
    frame.insert(0, "w", np.random.default_rng(0).uniform(0.2, 5, len(frame)))
    frame.loc[:9, "y"] = np.nan
    model = dtviewer.fit(frame, "y", weight="w", pruning="none")
    assert_matches_brute_force(model, frame[10:], "count", weights=frame["w"][10:])


@pytest.mark.parametrize("ignored_columns", [[], ["size", "colour"]])
def test_computed_columns_follow_their_input(ignored_columns):
    frame = create_random_frame(4, class_count=0)
    expressions = {"total": "size + 0.4 * count", "double": "2 * total", "is_green": 'colour == "green"'}
    model = dtviewer.fit(frame, "y", compute=expressions, ignore=ignored_columns, pruning="none")
    assert np.ptp(assert_matches_brute_force(model, frame, "size").to_numpy()) > 2
    assert_matches_brute_force(model, frame, "colour", ["green", "red", None])
    assert np.ptp(model.compute_partial_dependence("total").to_numpy()) > 2


@pytest.mark.parametrize("transform", [Transform("log"), Transform("bins", (0.5, 1.0, 2.0))], ids=["log", "bins"])
def test_transformed_column_takes_original_units(transform):
    frame = create_random_frame(5, class_count=0)
    frame["size"] = np.exp(frame["size"]).round(2)
    document = build_document(frame, "y", None, {"pruning": "none"})
    config = replace(document.config, pipeline=document.config.pipeline.set_transform("size", transform))
    model = dtviewer.Model.from_document(replace(document, config=config))
    curve = assert_matches_brute_force(model, frame, "size")
    assert curve.index.tolist() == sorted(frame["size"].dropna().unique())
    assert_matches_brute_force(model, frame, "size", [3, 0, None, 1])
    if transform.is_binning:
        by_label = model.compute_partial_dependence("size", ["up to 0.5", "over 2"])
        assert by_label.tolist() == pytest.approx([curve.iloc[0], curve.iloc[-1]])


def test_dates_and_durations_keep_their_types():
    days = pd.to_timedelta(np.arange(150), unit="D")
    frame = pd.DataFrame({"day": pd.Timestamp("2020-01-01") + days, "wait": days[np.arange(150) * 7 % 150]})
    frame["y"] = np.where(frame["day"] > "2020-03-01", 10.0, 0.5) + (frame["wait"].dt.days > 50)
    model = dtviewer.fit(frame, "y", ignore=[], pruning="none")
    assert assert_matches_brute_force(model, frame, "day").index.dtype.kind == "M"
    assert assert_matches_brute_force(model, frame, "wait").index.dtype.kind == "m"
    curve = model.compute_partial_dependence("day", ["2020-03-01", "2020-03-02"])
    expected = assert_matches_brute_force(model, frame, "day", pd.to_datetime(curve.index))
    assert curve.tolist() == expected.tolist()
    assert curve.iloc[1] > curve.iloc[0]


@pytest.mark.parametrize(
    ("column", "values", "message"),
    [
        ("sise", None, "no column named “sise”"),
        ("y", None, "is the target"),
        ("noise", None, "is excluded"),
        ("colour", ["mauve"], "No training row has the value “mauve”"),
        ("size", ["large"], "must hold numbers"),
        ("colour", "red", "must be a list"),
    ],
)
def test_invalid_argument_is_named(column, values, message):
    model = dtviewer.fit(create_random_frame(0), "y", ignore=["noise"])
    with pytest.raises(Error, match=message):
        model.compute_partial_dependence(column, values)
