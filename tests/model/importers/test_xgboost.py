"""XGBoost's models predict here as they do there."""

import json

import numpy as np
import pandas as pd
import pytest
import xgboost

import dtviewer
from dtviewer.errors import Error
from dtviewer.model.importers.imported_model import Combination, WeightUnit
from dtviewer.model.importers.sources import read_model_file, read_model_object
from dtviewer.progress import Progress
from tests.helpers.boosted_models import (
    assert_same_predictions,
    convert_to_codes,
    create_boundary_rows,
    create_frame,
    create_target,
    fit_xgboost,
)

TOLERANCE = 2e-6  # XGBoost sums in float32
FRAME = create_frame()
NUMBERS = create_target(FRAME, "number")


def load_document(estimator):
    return json.loads(estimator.get_booster().save_raw("json"))


def get_tree_model(document):
    booster = document["learner"]["gradient_booster"]
    return booster.get("gbtree", booster)["model"]


def create_test_rows(estimator, frame):
    trees = get_tree_model(load_document(estimator))["trees"]
    nodes = pd.DataFrame(
        {
            key: np.concatenate([tree[key] for tree in trees])
            for key in ("left_children", "split_indices", "split_conditions")
        }
    )
    splits = nodes[nodes["left_children"] >= 0]
    conditions = splits["split_conditions"].to_numpy(np.float32).astype(float)
    return create_boundary_rows(
        frame, {frame.columns[index]: conditions[splits["split_indices"] == index] for index in (0, 1)}
    )


@pytest.mark.parametrize(
    ("seed", "case"),
    list(
        enumerate(
            [
                ("number", {}),
                ("number", {"objective": "reg:absoluteerror"}),
                ("number", {"objective": "reg:quantileerror", "quantile_alpha": 0.8}),
                ("number", {"objective": "reg:pseudohubererror"}),
                ("number", {"objective": "binary:logitraw", "base_score": 0.3}),
                ("number", {"booster": "dart", "rate_drop": 0.5}),
                ("number", {"tree_method": "approx", "max_cat_to_onehot": 50}),
                ("number", {"gamma": 1e9}),
                ("number", {"estimator_type": xgboost.XGBRFRegressor}),
                ("positive", {"objective": "reg:squaredlogerror"}),
                ("positive", {"objective": "count:poisson"}),
                ("positive", {"objective": "reg:gamma"}),
                ("positive", {"objective": "reg:tweedie"}),
                (2, {}),
                (2, {"objective": "reg:logistic", "base_score": 0.2}),
                (2, {"estimator_type": xgboost.XGBRFClassifier}),
                (3, {}),
                (3, {"objective": "multi:softmax", "base_score": 0.4}),
                (4, {"num_parallel_tree": 3, "subsample": 0.7, "booster": "dart", "rate_drop": 0.5}),
            ]
        )
    ),
)
def test_predictions_equal_xgboost_at_thresholds(seed, case, tmp_path):
    kind, parameters = case
    frame = create_frame(seed)
    target = create_target(frame, kind, seed)
    if parameters.get("objective") == "binary:logitraw":
        target = target.clip(0, 1)
    estimator = fit_xgboost(frame, target, **parameters)
    rows = create_test_rows(estimator, frame)
    assert_same_predictions(dtviewer.import_model(estimator, frame, target), estimator, rows, TOLERANCE)
    path = tmp_path / ("model.ubj" if seed % 2 else "model.json")
    estimator.save_model(path)
    assert_same_predictions(dtviewer.import_model(path), estimator, rows, TOLERANCE)


def test_rows_reach_the_same_leaves():
    estimator = fit_xgboost(FRAME, NUMBERS, n_estimators=1, max_depth=8)
    rows = create_test_rows(estimator, FRAME)
    leaves = pd.DataFrame({"ours": dtviewer.import_model(estimator).apply(rows), "theirs": estimator.apply(rows)})
    assert len(leaves.drop_duplicates()) == leaves["ours"].nunique() == leaves["theirs"].nunique() > 30


def test_pruned_nodes_are_ignored():
    frame = FRAME[["net income", "balance"]]
    estimator = fit_xgboost(frame, NUMBERS, tree_method="exact", gamma=15, max_depth=6, enable_categorical=False)
    assert get_tree_model(load_document(estimator))["trees"][0]["tree_param"]["num_deleted"] != "0"
    assert_same_predictions(dtviewer.import_model(estimator), estimator, create_test_rows(estimator, frame), TOLERANCE)


@pytest.mark.parametrize("missing", [0, 0.1])
def test_missing_parameter_masks_that_number(missing):
    estimator = fit_xgboost(FRAME, NUMBERS, missing=missing)
    assert_same_predictions(dtviewer.import_model(estimator), estimator, FRAME, TOLERANCE)


def test_raw_logit_classifier_keeps_its_classes_and_log_odds():
    estimator = fit_xgboost(FRAME, create_target(FRAME, 2), objective="binary:logitraw")
    model = dtviewer.import_model(estimator)
    expected = 1 / (1 + np.exp(-estimator.predict(FRAME, output_margin=True)))
    np.testing.assert_allclose(model.predict_proba(FRAME)[1], expected, atol=TOLERANCE)
    assert model.predict(FRAME).tolist() == estimator.predict(FRAME).tolist()


def test_softmax_of_two_classes_becomes_log_odds():
    matrix = xgboost.DMatrix(FRAME, create_target(FRAME, 2), enable_categorical=True, nthread=1)
    booster = xgboost.train({"objective": "multi:softprob", "num_class": 2, "nthread": 1}, matrix, 4)
    probabilities = dtviewer.import_model(booster).predict_proba(FRAME)
    np.testing.assert_allclose(probabilities, booster.predict(matrix), atol=TOLERANCE)


def test_best_iteration_applies_to_estimators_and_their_files_only(tmp_path):
    other_frame = create_frame(1)
    options = {"eval_set": [(other_frame, create_target(other_frame, 3))], "verbose": False}
    parameters = {"n_estimators": 50, "learning_rate": 1, "early_stopping_rounds": 3, "num_parallel_tree": 2}
    estimator = fit_xgboost(FRAME, create_target(FRAME, 3), fit_options=options, **parameters)
    booster = estimator.get_booster()
    assert estimator.best_iteration + 1 < booster.num_boosted_rounds()
    estimator.save_model(tmp_path / "estimator.ubj")
    booster.save_model(tmp_path / "booster.ubj")
    for source in (estimator, tmp_path / "estimator.ubj"):
        assert_same_predictions(dtviewer.import_model(source), estimator, FRAME, TOLERANCE)
    for source in (booster, tmp_path / "booster.ubj"):
        probabilities = dtviewer.import_model(source).predict_proba(FRAME)
        np.testing.assert_allclose(probabilities, booster.inplace_predict(FRAME), atol=TOLERANCE)


def test_array_with_category_codes_sends_unseen_codes_left():
    rows = convert_to_codes(FRAME)
    estimator = fit_xgboost(rows, NUMBERS, feature_types=list("qqcqcc"), enable_categorical=True)
    assert not read_model_object(estimator).has_column_names
    new_rows = np.tile(rows, (2, 1))
    new_rows[: len(rows), 2] = np.resize([-1, 40, 5000, np.nan], len(rows))
    assert_same_predictions(dtviewer.import_model(estimator), estimator, new_rows, TOLERANCE)


def test_unseen_category_predicts_as_an_unseen_code():
    estimator = fit_xgboost(FRAME, NUMBERS)
    codes = convert_to_codes(FRAME)
    codes[:, 2] = 99
    predictions = dtviewer.import_model(estimator).predict(FRAME.assign(city="new city"))
    np.testing.assert_allclose(predictions, estimator.predict(codes, validate_features=False), TOLERANCE, TOLERANCE)


def test_file_without_category_names_takes_them_from_the_table(write_file):
    frame = FRAME.assign(city=FRAME["city"].astype("str").astype("category"))
    frame["plan"] = pd.Categorical(np.resize(["basic", "plus", "pro"], len(frame)))
    estimator = fit_xgboost(frame, NUMBERS + 9 * (frame["plan"] == "basic").to_numpy(), max_depth=3)
    document = load_document(estimator)
    del get_tree_model(document)["cats"]  # as before version 3.1
    path = write_file(json.dumps(document).encode(), "model.json")
    assert_same_predictions(dtviewer.import_model(path, frame), estimator, frame, TOLERANCE)
    with pytest.raises(Error, match="only codes for the categories of “city”"):
        dtviewer.import_model(path).predict(frame)
    code_frame = pd.DataFrame(convert_to_codes(frame), columns=frame.columns).assign(store=frame["store"].astype(int))
    predictions = dtviewer.import_model(path, code_frame).predict(code_frame)
    np.testing.assert_allclose(predictions, estimator.predict(frame), TOLERANCE, TOLERANCE)


def test_names_that_are_not_ascii_come_from_the_table():
    frame = pd.DataFrame({"city": pd.Categorical(np.resize(["Genève", "Köln", "Paris", "Zürich"], len(FRAME)))})
    estimator = fit_xgboost(frame, frame["city"].cat.codes.to_numpy(float))
    assert_same_predictions(dtviewer.import_model(estimator, frame), estimator, frame, TOLERANCE)
    with pytest.raises(Error, match="5 values do not match its 4 codes"):
        dtviewer.import_model(estimator, pd.DataFrame({"city": ["Bern", "Genève", "Köln", "Paris", "Zürich"]}))


def test_file_of_version_1_is_read(write_file):
    rows = convert_to_codes(FRAME)
    target = create_target(FRAME, 2)
    estimator = fit_xgboost(rows, target, base_score=0.25, missing=0)
    document = load_document(estimator)
    learner = document["learner"]
    tree_model = get_tree_model(document)
    document["version"] = [1, 0, 2]
    learner["learner_model_param"] = {"base_score": "0.250000", "num_class": "0", "num_feature": "6"}
    learner["attributes"] = {"scikit_learn": json.dumps({"missing": 0, "classes_": ["no", "yes"]})}
    del learner["feature_names"], learner["feature_types"], tree_model["cats"], tree_model["iteration_indptr"]
    for tree in tree_model["trees"]:
        tree["default_left"] = list(map(bool, tree["default_left"]))
        del tree["split_type"], tree["categories"]
    probabilities = dtviewer.import_model(write_file(json.dumps(document).encode(), "model.json")).predict_proba(
        pd.DataFrame(rows)
    )
    np.testing.assert_allclose(probabilities[["no", "yes"]], estimator.predict_proba(rows), atol=TOLERANCE)


def test_weights_are_rows_only_if_the_loss_counts_rows():
    assert read_model_object(fit_xgboost(FRAME, NUMBERS)).weight_unit is WeightUnit.ROWS
    assert read_model_object(fit_xgboost(FRAME, create_target(FRAME, 2))).weight_unit is WeightUnit.COVER
    weighted = fit_xgboost(FRAME, NUMBERS, fit_options={"sample_weight": np.linspace(0.5, 2, len(FRAME))})
    assert read_model_object(weighted).weight_unit is WeightUnit.WEIGHTED_ROWS


def test_settings_of_a_file_are_inferred_from_its_trees(tmp_path):
    fit_xgboost(FRAME, NUMBERS, learning_rate=0.15, max_depth=3).save_model(tmp_path / "model.ubj")
    settings = read_model_file(tmp_path / "model.ubj", Progress()).settings
    assert {"ensemble": "boosting", "trees": 6, "learning_rate": 0.15, "max_depth": 3}.items() <= settings.items()
    forest = read_model_object(fit_xgboost(FRAME, NUMBERS, xgboost.XGBRFRegressor))
    assert (forest.combination, forest.settings["ensemble"]) == (Combination.MEAN, "forest")


@pytest.mark.parametrize("kind", ["number", 2, 3])
def test_shap_values_equal_pred_contribs(kind):
    estimator = fit_xgboost(FRAME, create_target(FRAME, kind))
    shap_values = dtviewer.import_model(estimator).compute_shap_values(FRAME, None if kind == "number" else kind - 1)
    expected = estimator.get_booster().predict(xgboost.DMatrix(FRAME, enable_categorical=True), pred_contribs=True)
    expected = expected.reshape(len(FRAME), -1)[:, -FRAME.shape[1] - 1 :]
    np.testing.assert_allclose(shap_values, expected[:, :-1], atol=1e-5)
    assert shap_values.attrs["base_value"] == pytest.approx(expected[0, -1], abs=1e-5)


@pytest.mark.parametrize(
    ("target", "parameters", "expected"),
    [
        (NUMBERS, {"booster": "gblinear", "max_depth": None}, "gblinear"),
        (np.column_stack([NUMBERS, NUMBERS]), {}, "multi-target"),
        (np.exp(NUMBERS), {"objective": "survival:cox"}, "survival"),
        (create_target(FRAME, 2), {"objective": "binary:hinge"}, "binary:hinge"),
        (create_target(FRAME, 3), {"multi_strategy": "multi_output_tree"}, "vector leaves"),
        (create_target(FRAME, 3), {"estimator_type": xgboost.XGBRanker, "fit_options": {"group": [400]}}, "ranking"),
    ],
)
def test_inexact_models_are_refused_by_name(target, parameters, expected):
    estimator = fit_xgboost(convert_to_codes(FRAME), target, **parameters)
    with pytest.raises(Error, match=expected):
        dtviewer.import_model(estimator)


@pytest.mark.parametrize("estimator", [xgboost.XGBClassifier(), xgboost.Booster()], ids=["estimator", "booster"])
def test_unfitted_model_is_refused(estimator):
    with pytest.raises(Error, match="is not fitted"):
        dtviewer.import_model(estimator)


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("left_children", 0, "cycle"),
        ("left_children", 10**6, "no child"),
        ("left_children", 10**30, "left_children"),
        ("split_indices", 6, "no input"),
        ("split_conditions", "text", "split_conditions"),
        ("categories", 10**9, "the limit is"),
        ("categories_sizes", 10**9, "no categories"),
    ],
)
def test_damaged_tree_is_refused(key, value, expected, write_file):
    document = load_document(fit_xgboost(FRAME, NUMBERS))
    tree_model = get_tree_model(document)
    del tree_model["cats"]
    tree_model["trees"][0][key][0] = value
    with pytest.raises(Error, match=rf"^model\.json cannot be imported.*{expected}"):
        dtviewer.import_model(write_file(json.dumps(document).encode(), "model.json"))


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b'{"learner": {"a":' + b"[" * 100_000, "nested too deeply"),
        (b"{i\x07learner{i\x01a" + b"[" * 100_000, "nested too deeply"),
        (b"{i\x07learner{i\x01a[$d#L\x0f" + bytes(7), "truncated"),
        (b"{i\x07learner{i\x01a[#L\x0f" + bytes(7), "the limit is"),
        (b"{i\x07learner{i\x01a[$Z#L\x0f" + bytes(7), "invalid"),
        (b"{i\x07learner{i\xff", "invalid"),
    ],
    ids=range(6),
)
def test_deep_or_oversized_document_is_refused(data, expected, write_file):
    with pytest.raises(Error, match=expected):
        dtviewer.import_model(write_file(data, "model.model"))
