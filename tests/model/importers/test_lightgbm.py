"""LightGBM's models predict here as they do there."""

import codecs
import re

import lightgbm
import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.errors import Error
from dtviewer.model.importers.imported_model import Combination
from dtviewer.model.importers.sources import read_model_object
from tests.helpers.boosted_models import (
    LEVELS,
    assert_same_predictions,
    convert_to_codes,
    create_boundary_rows,
    create_frame,
    create_target,
    fit_lightgbm,
)

TOLERANCE = 1e-12
FOREST = {"boosting_type": "rf", "subsample": 0.6, "subsample_freq": 1}
FRAME = create_frame()
NUMBERS = create_target(FRAME, "number")


def create_test_rows(estimator, frame):
    nodes = estimator.booster_.trees_to_dataframe()
    thresholds = {
        name: nodes["threshold"][nodes["split_feature"] == name.replace(" ", "_")].to_numpy(float)
        for name in ("net income", "balance")
    }
    rows = create_boundary_rows(frame, thresholds)
    unseen_rows = frame.head(60).assign(city="new city", level="new level", store=15)
    return pd.concat([rows, unseen_rows], ignore_index=True).astype(
        dict.fromkeys(["city", "level", "store"], "category")
    )


@pytest.mark.parametrize(
    ("seed", "case"),
    list(
        enumerate(
            [
                ("number", {}),
                ("number", {"use_missing": False}),
                ("number", {"objective": "regression_l1"}),
                ("number", {"objective": "quantile", "alpha": 0.8}),
                ("number", {"objective": "huber"}),
                ("number", {"boost_from_average": False}),
                ("number", {"boosting_type": "dart", "drop_rate": 0.5, "skip_drop": 0}),
                ("number", {"data_sample_strategy": "goss", "learning_rate": 0.5}),
                ("number", {"min_child_samples": 1000}),
                ("number", FOREST),
                ("positive", {"objective": "poisson"}),
                ("positive", {"objective": "gamma"}),
                ("positive", {"objective": "tweedie", **FOREST}),
                (2, {}),
                (2, {"sigmoid": 0.7, "is_unbalance": True}),
                (2, FOREST),
                (2, {"objective": "cross_entropy"}),
                (3, {}),
                (4, FOREST),
            ]
        )
    ),
)
def test_predictions_equal_lightgbm_at_thresholds(seed, case, tmp_path):
    kind, parameters = case
    frame = create_frame(seed)
    target = create_target(frame, kind, seed)
    estimator = fit_lightgbm(frame, target, **parameters)
    rows = create_test_rows(estimator, frame)
    path = tmp_path / "model.txt"
    estimator.booster_.save_model(path)
    assert_same_predictions(dtviewer.import_model(estimator, frame, target), estimator, rows, TOLERANCE)
    assert_same_predictions(dtviewer.import_model(path), estimator, rows, TOLERANCE)


def test_zero_as_missing_masks_zeros_and_the_first_ordered_category():
    estimator = fit_lightgbm(FRAME, NUMBERS, zero_as_missing=True)
    rows = create_test_rows(estimator, FRAME)
    magnitudes = rows[["net income", "balance"]].abs()
    # Of the numbers that LightGBM reads as 0, only 0 itself and the two bounds are masked.
    rows = rows[~((magnitudes > 0) & (magnitudes < float(np.float32(1e-35)))).any(axis=1)]
    assert_same_predictions(dtviewer.import_model(estimator), estimator, rows, TOLERANCE)
    assert_same_predictions(dtviewer.import_model(estimator, FRAME, NUMBERS), estimator, rows, TOLERANCE)


def test_softmax_of_two_classes_becomes_log_odds():
    parameters = {"objective": "multiclass", "num_class": 2, "verbose": -1, "num_threads": 1}
    booster = lightgbm.train(parameters, lightgbm.Dataset(FRAME, create_target(FRAME, 2)), 4)
    np.testing.assert_allclose(dtviewer.import_model(booster).predict_proba(FRAME), booster.predict(FRAME), TOLERANCE)


def test_classifier_keeps_its_class_names():
    estimator = fit_lightgbm(FRAME, np.array(["stay", "leave", "pause"])[create_target(FRAME, 3)])
    assert_same_predictions(dtviewer.import_model(estimator), estimator, FRAME, TOLERANCE)


def test_array_with_integer_categories_is_matched_by_position():
    rows = convert_to_codes(FRAME)
    rows[:, 2] *= 7
    estimator = fit_lightgbm(rows, NUMBERS, fit_options={"categorical_feature": [2, 5]})
    assert not read_model_object(estimator).has_column_names
    new_rows = np.tile(rows, (2, 1))
    new_rows[: len(rows), 2] = np.resize([-1, 1, 5000, np.nan], len(rows))
    assert_same_predictions(dtviewer.import_model(estimator), estimator, new_rows, TOLERANCE)
    assert_same_predictions(dtviewer.import_model(estimator, rows, NUMBERS), estimator, new_rows, TOLERANCE)


@pytest.mark.parametrize("categorical_features", ["auto", ["city", "level", "store"], ["city"], ["visits", "store"]])
def test_category_lists_are_matched_to_their_columns(categorical_features):
    frame = FRAME.assign(visits=np.arange(len(FRAME)) % 7, country=pd.Categorical(["France"] * len(FRAME)))
    frame = frame[["visits", "country", *FRAME.columns]]
    estimator = fit_lightgbm(frame, NUMBERS, fit_options={"categorical_feature": categorical_features})
    categories = {column.name: column.categories for column in read_model_object(estimator).columns}
    assert categories["level"] == tuple(LEVELS)
    assert categories["is_member"] is None
    assert_same_predictions(dtviewer.import_model(estimator), estimator, frame, TOLERANCE)


def test_ordered_categorical_next_to_the_same_integers_is_refused():
    frame = FRAME[["level"]].assign(children=np.arange(len(FRAME)) % 3)
    with pytest.raises(Error, match="which of “level” and “children” has the categories “low”"):
        dtviewer.import_model(fit_lightgbm(frame, NUMBERS))


def test_best_iteration_limits_the_trees():
    parameters = {"learning_rate": 0.9, "verbose": -1, "num_threads": 1}
    booster = lightgbm.train(parameters, lightgbm.Dataset(FRAME, NUMBERS), 8)
    booster.best_iteration = 3
    assert len(read_model_object(booster).trees) == 3
    assert_same_predictions(dtviewer.import_model(booster), booster, FRAME, TOLERANCE)


def test_file_with_crlf_and_bom_is_read(tmp_path):
    estimator = fit_lightgbm(FRAME, NUMBERS)
    path = tmp_path / "model.model"
    path.write_bytes(codecs.BOM_UTF8 + estimator.booster_.model_to_string().replace("\n", "\r\n").encode())
    assert_same_predictions(dtviewer.import_model(path), estimator, FRAME, TOLERANCE)


def test_initial_score_is_moved_out_of_the_first_tree():
    estimator = fit_lightgbm(FRAME, NUMBERS + 100)
    model = read_model_object(estimator)
    assert model.initial_scores == pytest.approx([NUMBERS.mean() + 100], abs=0.01)  # the leaves are regularised
    assert np.nanmax(np.abs(model.trees[0].values)) < 1
    second_root = estimator.booster_.dump_model()["tree_info"][1]["tree_structure"]
    assert model.trees[1].values[1, 0] == pytest.approx(second_root["left_child"]["internal_value"], rel=1e-5)
    assert np.nansum(model.trees[1].weights) == len(FRAME)


def test_settings_follow_the_parameters():
    settings = read_model_object(fit_lightgbm(FRAME, NUMBERS, learning_rate=0.25, max_depth=5)).settings
    expected = {"ensemble": "boosting", "trees": 6, "learning_rate": 0.25, "max_depth": 5, "max_leaves": 12}
    assert expected.items() <= settings.items()
    forest = read_model_object(fit_lightgbm(FRAME, NUMBERS, **FOREST))
    assert (forest.combination, forest.settings["ensemble"]) == (Combination.MEAN, "forest")


@pytest.mark.parametrize("kind", ["number", 2, 3])
def test_shap_values_equal_pred_contrib(kind):
    estimator = fit_lightgbm(FRAME, create_target(FRAME, kind))
    shap_values = dtviewer.import_model(estimator).compute_shap_values(FRAME, None if kind == "number" else kind - 1)
    expected = estimator.predict(FRAME, pred_contrib=True)[:, -FRAME.shape[1] - 1 :]
    np.testing.assert_allclose(shap_values, expected[:, :-1], atol=1e-9)
    assert shap_values.attrs["base_value"] == pytest.approx(expected[0, -1])


@pytest.mark.parametrize(
    ("kind", "parameters", "expected"),
    [
        ("number", {"linear_tree": True}, "linear trees"),
        ("number", {"reg_sqrt": True}, "reg_sqrt"),
        ("number", {"objective": lambda y_true, scores: (scores - y_true, np.ones_like(scores))}, "custom objective"),
        (2, {"objective": "cross_entropy_lambda"}, "cross_entropy_lambda"),
        (2, {"objective": "regression"}, "probability for each class"),
        (3, {"objective": "multiclassova"}, "multiclassova"),
        (3, {"estimator_type": lightgbm.LGBMRanker, "fit_options": {"group": [200, 200]}}, "ranking"),
    ],
)
def test_inexact_models_are_refused_by_name(kind, parameters, expected):
    estimator = fit_lightgbm(FRAME, create_target(FRAME, kind), **parameters)
    with pytest.raises(Error, match=expected):
        dtviewer.import_model(estimator)


def test_unfitted_estimator_is_refused():
    with pytest.raises(Error, match="LGBMClassifier is not fitted"):
        dtviewer.import_model(lightgbm.LGBMClassifier())


@pytest.mark.parametrize(
    ("pattern", "replacement", "expected"),
    [
        (r"left_child=-?\d+", "left_child=0", "cycle"),
        (r"left_child=-?\d+", "left_child=-999", "no child"),
        (r"split_feature=\d+", "split_feature=6", "no input"),
        (r"\nnum_leaves=\d+", "\nnum_leaves=2000000000", "the limit is"),
        (r"max_feature_idx=\d+", "max_feature_idx=2000000000", "the limit is"),
        (r"leaf_value=\S+", "leaf_value=nan", "not a number"),
        (r"(?s)Tree=1\n.*?Tree=2", "Tree=2", "tree_sizes"),
        (r"(?s)\nparameters:.*", "", "truncated"),
        ("pandas_categorical:", "pandas_categorical:" + "[" * 5000, "pandas_categorical"),
    ],
    ids=lambda value: value[:20],
)
def test_damaged_file_is_refused(pattern, replacement, expected, write_file):
    text = re.sub(pattern, replacement, fit_lightgbm(FRAME, NUMBERS).booster_.model_to_string(), count=1)
    with pytest.raises(Error, match=rf"^model\.txt cannot be imported.*{expected}"):
        dtviewer.import_model(write_file(text.encode(), "model.txt"))
