"""The scikit-learn estimators: their contract, their inputs, and their use inside scikit-learn's tools."""

import copy
import inspect
import pickle
import pydoc
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.inspection import permutation_importance
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

import dtviewer
from dtviewer.estimators import TreeClassifier, TreeRegressor
from dtviewer.model.settings import SETTINGS

ROW_COUNT = 200
ENSEMBLES = ["none", "bagging", "forest", "boosting", "adaboost"]
each_estimator_class = pytest.mark.parametrize("estimator_class", [TreeClassifier, TreeRegressor])


def create_features(row_count=ROW_COUNT):
    """Return a frame with a column of each supported type, missing values and a shuffled index."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "income": rng.normal(size=row_count),
            "job": pd.Categorical(rng.choice(["fixed", "freelance", "retired"], row_count)),
            "city": rng.choice(["Oslo", "Rome"], row_count),
            "is_owner": pd.array(rng.random(row_count) < 0.5, "boolean"),
            "children": pd.array(rng.integers(0, 4, row_count), "Int64"),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, row_count), "D"),
        }
    )
    return frame.mask(rng.random(frame.shape) < 0.05).set_axis(rng.permutation(row_count))


FEATURES = create_features()
IS_POSITIVE = ((FEATURES["income"] > 0.3) | (FEATURES["job"] == "retired")).to_numpy()
LABELS = np.where(IS_POSITIVE, "yes", "no")


@pytest.mark.slow
@each_estimator_class
def test_default_estimator_passes_every_check(estimator_class):
    results = check_estimator(estimator_class(), on_fail=None, on_skip=None)
    assert len(results) > 50
    assert [result for result in results if result["status"] not in ("passed", "skipped")] == []
    check_dataframe_column_names_consistency(estimator_class.__name__, estimator_class())


@each_estimator_class
def test_parameters_are_the_settings(estimator_class):
    assert list(inspect.signature(estimator_class).parameters) == list(SETTINGS)
    estimator = clone(estimator_class(max_depth=2))
    assert estimator.get_params().keys() == SETTINGS.keys()
    assert repr(estimator) == f"{estimator_class.__name__}(max_depth=2)"
    help_text = pydoc.plain(pydoc.render_doc(estimator_class))
    assert "max_depth=None" in help_text
    assert "max_depth : int, default=None" in help_text
    with pytest.raises(TypeError, match="no parameter 'depth'"):
        estimator_class(depth=2)


@pytest.mark.parametrize("algorithm", [None, "id3", "c45", "chaid", "ctree"])
def test_classifier_equals_fit(algorithm):
    estimator = TreeClassifier(algorithm=algorithm).fit(FEATURES, LABELS)
    model = dtviewer.fit(FEATURES.assign(target=LABELS), "target", algorithm=algorithm)
    assert estimator.model_.to_text() == model.to_text()
    np.testing.assert_array_equal(estimator.predict(FEATURES), model.predict(FEATURES))
    np.testing.assert_array_equal(estimator.predict_proba(FEATURES), model.predict_proba(FEATURES))
    np.testing.assert_array_equal(estimator.apply(FEATURES), model.apply(FEATURES))
    assert estimator.feature_names_in_.tolist() == FEATURES.columns.tolist()


@pytest.mark.filterwarnings("error")
def test_regressor_takes_binary_target_without_warning():
    estimator = TreeRegressor().fit(FEATURES, IS_POSITIVE)
    assert estimator.score(FEATURES, IS_POSITIVE) > 0.9
    assert estimator.feature_importances_[:2].sum() == pytest.approx(1)


@pytest.mark.parametrize(
    "classes",
    [
        np.array([10, 2]),
        np.array([10, 2], object),
        np.array([10.0, -2.0], np.float32),
        np.array([True, False]),
        np.array(["b", "B"]),
        np.array([b"b", b"a"]),
        np.array(["2021-01-01", "2020-01-01"], "datetime64[D]"),
        np.array(["2021-01-01", "2020-01-01"], "datetime64[ns]"),
        pd.array([10, 2], "Int64"),
        pd.array(["b", "a"], "str"),
        pd.Categorical(["low", "high"], ["low", "unused", "high"], ordered=True),
        pd.cut([11, 3], [2, 10, 20]),
    ],
    ids=lambda classes: str(classes.dtype),
)
def test_classes_are_sorted_and_match_probabilities(classes):
    labels = classes[IS_POSITIVE.astype(int)]
    estimator = TreeClassifier(pruning="none").fit(FEATURES, labels)
    assert list(estimator.classes_) == [classes[1], classes[0]]
    np.testing.assert_array_equal(estimator.predict(FEATURES), np.asarray(labels))
    np.testing.assert_array_equal(estimator.predict_proba(FEATURES)[:, 0], IS_POSITIVE)


@pytest.mark.parametrize("labels", [["a", None], ["a", np.nan], pd.Categorical(["a", None]), pd.array([1, None])])
def test_missing_label_is_refused(labels):
    with pytest.raises(ValueError, match="y contains NaN"):
        TreeClassifier().fit([[0], [1]], labels)


def test_class_without_weight_keeps_its_column():
    estimator = TreeClassifier().fit([[0], [1], [2]], [5, 10, 20], sample_weight=[1, 0, 1])
    assert estimator.predict_proba([[0], [2]]).tolist() == [[1, 0, 0], [0, 0, 1]]


def test_integer_weights_equal_repeated_rows():
    rng = np.random.default_rng(1)
    weights = rng.integers(0, 4, ROW_COUNT)
    labels = IS_POSITIVE ^ (rng.random(ROW_COUNT) < 0.2)
    rows = np.repeat(np.arange(ROW_COUNT), weights)
    weighted = TreeClassifier().fit(FEATURES, labels, sample_weight=weights)
    repeated = TreeClassifier().fit(FEATURES.iloc[rows], labels[rows])
    np.testing.assert_allclose(weighted.predict_proba(FEATURES), repeated.predict_proba(FEATURES))


def test_added_columns_do_not_replace_features():
    features = FEATURES.rename(columns={"income": "target", "job": "sample_weight"})
    estimator = TreeClassifier().fit(features, pd.Series(LABELS, name="target"), np.ones(ROW_COUNT))
    assert estimator.score(features, LABELS) > 0.95
    assert estimator.feature_importances_[:2].all()


def test_role_column_has_no_importance():
    features = FEATURES.assign(count=2)[["count", *FEATURES.columns]]
    estimator = TreeClassifier(weight="count").fit(features, LABELS)
    assert (estimator.feature_importances_[:3] > 0).tolist() == [False, True, True]
    with pytest.raises(ValueError, match="but not both"):
        estimator.fit(features, LABELS, sample_weight=2)


def test_list_keeps_numbers_beside_text():
    rows = [[1, "a"], [2, "a"], [10, None], [None, "b"], [20, "b"]]
    estimator = TreeClassifier(algorithm="cart").fit(rows, [0, 0, 1, 0, 1])
    assert estimator.predict([[3, "unseen"], [15.5, "a"]]).tolist() == [0, 1]


@pytest.mark.filterwarnings("error")
def test_identifier_is_an_input():
    features = pd.DataFrame({"id": np.arange(ROW_COUNT), "constant": 1})
    estimator = TreeClassifier().fit(features, features["id"] >= 80)
    assert estimator.feature_importances_.tolist() == [1, 0]


def test_class_settings_take_original_labels():
    labels = IS_POSITIVE.astype(int)
    assert TreeClassifier(max_depth=0, costs={0: 100}).fit(FEATURES, labels).predict(FEATURES).max() == 0
    estimator = TreeClassifier(max_depth=0, positive=0, decision_threshold=0.01).fit(FEATURES, labels)
    assert estimator.predict(FEATURES).max() == 0


def test_invalid_setting_is_value_error_and_leaves_estimator_unfitted():
    estimator = TreeClassifier().fit(FEATURES, LABELS).set_params(pruning="all")
    with pytest.raises(ValueError, match="pruning must be one of") as error_info:
        estimator.fit(FEATURES, LABELS)
    assert isinstance(error_info.value, dtviewer.Error)
    assert not hasattr(estimator, "model_")


@pytest.mark.parametrize("ensemble", ENSEMBLES)
def test_copies_predict_alike_and_keep_their_model(ensemble, tmp_path):
    estimator = TreeClassifier(ensemble=ensemble, trees=3, cv_folds=2, decision_threshold=0.3).fit(FEATURES, LABELS)
    expected_score = estimator.model_.score
    joblib.dump(estimator, tmp_path / "estimator.joblib")
    for duplicate in (copy.deepcopy(estimator), joblib.load(tmp_path / "estimator.joblib", mmap_mode="r")):
        np.testing.assert_array_equal(duplicate.predict(FEATURES), estimator.model_.predict(FEATURES))
        np.testing.assert_array_equal(duplicate.predict_proba(FEATURES), estimator.model_.predict_proba(FEATURES))
        assert "model_" not in vars(duplicate)
        assert duplicate.model_.to_text() == estimator.model_.to_text()
    assert pickle.loads(pickle.dumps(estimator.model_)).score == expected_score


def test_apply_has_a_column_per_tree():
    estimator = TreeClassifier(ensemble="forest", trees=3, min_split=10).fit(FEATURES, LABELS)
    leaves = estimator.apply(FEATURES)
    assert leaves.shape == (ROW_COUNT, 3)
    np.testing.assert_array_equal(leaves[:, 0], estimator.model_.apply(FEATURES))


@pytest.mark.parametrize("ensemble", ["none", "forest"])
def test_pickle_is_little_larger_than_table(ensemble):
    features = np.random.default_rng(0).normal(size=(2000, 10))
    estimator = TreeClassifier(ensemble=ensemble, trees=3, max_depth=2).fit(features, features[:, 0] > 0)
    assert len(pickle.dumps(estimator)) < 1.15 * features.nbytes


@pytest.mark.slow
def test_grid_search_runs_in_worker_processes():
    pipeline = Pipeline([("prepare", "passthrough"), ("tree", TreeClassifier(pruning="none"))])
    search = GridSearchCV(pipeline, {"tree__max_depth": np.arange(3)}, cv=2, n_jobs=2, error_score="raise")
    search.fit(FEATURES, LABELS)
    assert search.best_params_ == {"tree__max_depth": 2}
    assert dtviewer.import_model(search) is search.best_estimator_[-1].model_


def test_model_selection_tools_accept_classifier():
    estimator = TreeClassifier(pruning="none", max_depth=3)
    assert cross_val_score(estimator, FEATURES, LABELS, cv=2, scoring="roc_auc").min() > 0.9
    assert CalibratedClassifierCV(estimator, cv=2).fit(FEATURES, LABELS).score(FEATURES, LABELS) > 0.9
    result = permutation_importance(estimator.fit(FEATURES, LABELS), FEATURES, LABELS, n_repeats=1, random_state=0)
    assert set(np.argsort(result.importances_mean)[-2:]) == {0, 1}


def test_import_model_returns_own_model():
    estimator = TreeClassifier()
    with pytest.raises(dtviewer.Error, match="not fitted"):
        dtviewer.import_model(estimator)
    assert dtviewer.import_model(estimator.fit(FEATURES, LABELS)) is estimator.model_
    with pytest.warns(UserWarning, match="frame and target are not used"):
        dtviewer.import_model(estimator, FEATURES, LABELS)


def test_pipeline_with_sparse_output_fits_but_is_not_imported():
    encoder = make_column_transformer((OneHotEncoder(), ["job"]), sparse_threshold=1)
    labels = FEATURES["job"] == "retired"
    pipeline = make_pipeline(encoder, TreeClassifier()).fit(FEATURES, labels)
    assert pipeline.score(FEATURES, labels) == 1
    with pytest.raises(dtviewer.Error, match=r"'columntransformer'.*pipeline\[-1\].model_"):
        dtviewer.import_model(pipeline)


@pytest.mark.slow
def test_only_estimators_need_scikit_learn():
    program = "import sys; sys.modules['sklearn'] = None; import dtviewer.api; print('ok'); dtviewer.estimators"
    process = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert process.stdout.strip() == "ok"
    assert "ImportError: dtviewer.estimators needs scikit-learn" in process.stderr
