"""Importing scikit-learn's trees and ensembles."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    BaggingClassifier,
    BaggingRegressor,
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    VotingRegressor,
)
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier, ExtraTreeRegressor

import dtviewer
from dtviewer.errors import Error
from dtviewer.model.importers.imported_model import WeightUnit
from dtviewer.model.importers.sources import read_model_object
from tests.helpers.imported_models import (
    BINARY_TARGET,
    CATEGORICAL_COLUMNS,
    MULTICLASS_TARGET,
    NUMERIC_COLUMNS,
    NUMERIC_TARGET,
    fit_estimator,
    fit_forest,
    fit_tree,
    make_mixed_table,
)
from tests.helpers.prediction_checks import assert_exact_import, assert_same_predictions

COMPLETE_TABLE = make_mixed_table()
INCOMPLETE_TABLE = make_mixed_table(has_missing_values=True)
ESTIMATORS = [
    (DecisionTreeClassifier(), MULTICLASS_TARGET),
    (DecisionTreeClassifier(criterion="entropy", class_weight="balanced", ccp_alpha=0.01), BINARY_TARGET),
    (DecisionTreeClassifier(monotonic_cst=[0, 1, -1], max_depth=5), BINARY_TARGET),
    (DecisionTreeRegressor(max_leaf_nodes=20), NUMERIC_TARGET),
    (DecisionTreeRegressor(criterion="absolute_error", max_depth=4), NUMERIC_TARGET),
    (ExtraTreeClassifier(), BINARY_TARGET),
    (ExtraTreeRegressor(min_samples_leaf=0.02), NUMERIC_TARGET),
    (RandomForestClassifier(4), MULTICLASS_TARGET),
    (RandomForestRegressor(3, max_samples=100), NUMERIC_TARGET),
    (ExtraTreesClassifier(4), BINARY_TARGET),
    (ExtraTreesRegressor(3, max_depth=5), NUMERIC_TARGET),
    (BaggingClassifier(n_estimators=5, max_features=2, max_samples=0.5), MULTICLASS_TARGET),
    (BaggingRegressor(n_estimators=4, bootstrap_features=True), NUMERIC_TARGET),
    (AdaBoostClassifier(n_estimators=6), BINARY_TARGET),
    (AdaBoostClassifier(DecisionTreeClassifier(max_depth=2), n_estimators=6, learning_rate=0.5), MULTICLASS_TARGET),
    (AdaBoostClassifier(DecisionTreeClassifier(), n_estimators=6), BINARY_TARGET),  # it stops after one perfect tree
    (GradientBoostingClassifier(n_estimators=4, subsample=0.6), BINARY_TARGET),
    (GradientBoostingClassifier(n_estimators=4, loss="exponential"), BINARY_TARGET),
    (GradientBoostingClassifier(n_estimators=3), MULTICLASS_TARGET),
    (GradientBoostingClassifier(n_estimators=3, init="zero"), MULTICLASS_TARGET),
    (GradientBoostingRegressor(n_estimators=20, n_iter_no_change=1, learning_rate=1), NUMERIC_TARGET),
    (GradientBoostingRegressor(n_estimators=3, init=DummyRegressor(strategy="constant", constant=7)), NUMERIC_TARGET),
    (GradientBoostingRegressor(n_estimators=3, loss="absolute_error"), NUMERIC_TARGET),
    (GradientBoostingRegressor(n_estimators=3, loss="huber", max_depth=None), NUMERIC_TARGET),
    (GradientBoostingRegressor(n_estimators=3, loss="quantile"), NUMERIC_TARGET),
    (HistGradientBoostingClassifier(max_iter=4, class_weight="balanced"), BINARY_TARGET),
    (HistGradientBoostingClassifier(max_iter=3), MULTICLASS_TARGET),
    (HistGradientBoostingRegressor(max_iter=3), NUMERIC_TARGET),
    (HistGradientBoostingRegressor(max_iter=3, loss="poisson"), NUMERIC_TARGET),
    (HistGradientBoostingRegressor(max_iter=3, loss="gamma"), NUMERIC_TARGET),
    (HistGradientBoostingRegressor(max_iter=3, loss="quantile", quantile=0.8), NUMERIC_TARGET),
]


class LoggedTree(DecisionTreeClassifier):
    def fit(self, X, y):
        self.row_count_ = len(X)
        return super().fit(X, y)


class NegatedTree(DecisionTreeRegressor):
    def predict(self, X):
        return -super().predict(X)


def list_library_thresholds(estimator):
    """Return the thresholds of the first tree, by column name."""
    if hasattr(estimator, "_predictors"):
        nodes = estimator._predictors[0][0].nodes
        return {
            name: nodes["num_threshold"][nodes["feature_idx"] == index] for index, name in enumerate(NUMERIC_COLUMNS)
        }
    tree = np.ravel(getattr(estimator, "estimators_", [estimator]))[0].tree_
    return {name: tree.threshold[tree.feature == index] for index, name in enumerate(NUMERIC_COLUMNS)}


@pytest.mark.parametrize(("estimator", "target"), ESTIMATORS, ids=lambda value: getattr(type(value), "__name__", ""))
def test_estimator_predicts_as_the_library_does(estimator, target):
    estimator = clone(estimator).set_params(random_state=0)
    accepts_missing = estimator.__sklearn_tags__().input_tags.allow_nan
    table = INCOMPLETE_TABLE if accepts_missing else COMPLETE_TABLE
    fit_estimator(estimator, target, table=table)
    rows = table[NUMERIC_COLUMNS]
    if accepts_missing:  # income was complete in training
        rows = pd.concat([rows, rows.head(30).assign(income=np.nan)])
    assert_exact_import(estimator, rows, extra_thresholds=list_library_thresholds(estimator))
    assert_same_predictions(estimator, dtviewer.import_model(estimator, table, target), rows)


@pytest.mark.parametrize("categorical_features", ["from_dtype", ["plan", "visits", "region"]])
@pytest.mark.parametrize("has_missing_values", [False, True])
def test_histogram_boosting_keeps_its_native_categories(categorical_features, has_missing_values):
    table = make_mixed_table(has_missing_values=has_missing_values)
    rows = table[["age", "region", "income", "plan", "visits"]]
    estimator = HistGradientBoostingClassifier(
        max_iter=5, min_samples_leaf=5, categorical_features=categorical_features
    )
    estimator.fit(rows.astype(dict.fromkeys(CATEGORICAL_COLUMNS, "category")), table[MULTICLASS_TARGET])
    new_rows = [rows.head(40).assign(region="moon", visits=99), rows.head(40).assign(plan=np.nan)]
    assert_exact_import(estimator, pd.concat([rows, *new_rows]))
    assert read_model_object(estimator).columns[1].categories == ("east", "islands", "north", "south", "west")


def test_array_columns_are_matched_by_position():
    rows = COMPLETE_TABLE[NUMERIC_COLUMNS]
    estimator = DecisionTreeClassifier(max_depth=4).fit(rows.to_numpy(), COMPLETE_TABLE[BINARY_TARGET] == "yes")
    model = dtviewer.import_model(estimator, rows, COMPLETE_TABLE[BINARY_TARGET] == "yes")
    assert model.predict(rows).tolist() == estimator.predict(rows.to_numpy()).tolist()


def test_search_and_frozen_estimator_give_their_model():
    pipeline = make_pipeline(StandardScaler(), DecisionTreeClassifier(random_state=0))
    search = fit_estimator(GridSearchCV(pipeline, {"decisiontreeclassifier__max_depth": [1, 3]}, cv=2))
    assert_exact_import(search, COMPLETE_TABLE[NUMERIC_COLUMNS])
    assert_exact_import(FrozenEstimator(fit_forest()), COMPLETE_TABLE[NUMERIC_COLUMNS])


def test_subclass_that_predicts_as_its_base_is_imported():
    estimator = fit_estimator(LoggedTree(max_depth=3))
    assert_exact_import(estimator, COMPLETE_TABLE[NUMERIC_COLUMNS], checks_file=False)
    assert read_model_object(estimator).estimator == "LoggedTree"


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (NegatedTree(), "NegatedTree overrides"),
        (LinearRegression(), "LinearRegression is not a decision tree"),
        (make_pipeline(StandardScaler(), LinearRegression()), "LinearRegression is not a decision tree"),
        (AdaBoostRegressor(n_estimators=2), "AdaBoostRegressor cannot be imported, as it predicts a weighted median"),
        (BaggingRegressor(LinearRegression(), n_estimators=2), "of the class LinearRegression"),
        (CalibratedClassifierCV(DecisionTreeClassifier(), cv=2), "CalibratedClassifierCV cannot be imported"),
        (TransformedTargetRegressor(DecisionTreeRegressor()), "TransformedTargetRegressor cannot be imported"),
        (VotingRegressor([("tree", DecisionTreeRegressor())]), "VotingRegressor cannot be imported"),
        (GradientBoostingRegressor(n_estimators=2, init=LinearRegression()), "predictions of a LinearRegression"),
        (GridSearchCV(DecisionTreeRegressor(), {"max_depth": [1]}, cv=2, refit=False), "refit=False"),
    ],
)
def test_unsupported_estimator_is_refused_by_name(estimator, message):
    fit_estimator(estimator, BINARY_TARGET if is_classifier(estimator) else NUMERIC_TARGET)
    with pytest.raises(Error, match=message):
        dtviewer.import_model(estimator)


@pytest.mark.parametrize(
    "estimator",
    [
        DecisionTreeClassifier(),
        RandomForestRegressor(),
        GradientBoostingClassifier(),
        HistGradientBoostingRegressor(),
        AdaBoostClassifier(),
        GridSearchCV(DecisionTreeRegressor(), {}),
        make_pipeline(StandardScaler(), DecisionTreeRegressor()),
        make_pipeline(StandardScaler(), fit_tree()),
    ],
)
def test_unfitted_estimator_is_refused(estimator):
    with pytest.raises(Error, match="is not fitted"):
        dtviewer.import_model(estimator)


@pytest.mark.parametrize("estimator", [DecisionTreeClassifier(), RandomForestClassifier(2)])
def test_multi_output_estimator_is_refused(estimator):
    fit_estimator(estimator, [BINARY_TARGET, MULTICLASS_TARGET])
    with pytest.raises(Error, match="2 outputs"):
        dtviewer.import_model(estimator)


@pytest.mark.parametrize(
    "estimator",
    [
        DecisionTreeClassifier(),
        RandomForestClassifier(2),
        BaggingClassifier(),
        GradientBoostingClassifier(n_estimators=2),
    ],
)
def test_sample_weights_change_the_weight_unit(estimator):
    assert read_model_object(fit_estimator(estimator)).weight_unit is WeightUnit.ROWS
    weights = COMPLETE_TABLE["visits"] + 1
    estimator.fit(COMPLETE_TABLE[NUMERIC_COLUMNS], COMPLETE_TABLE[BINARY_TARGET], sample_weight=weights)
    assert read_model_object(estimator).weight_unit is WeightUnit.WEIGHTED_ROWS


@pytest.mark.parametrize("estimator_class", [DecisionTreeClassifier, RandomForestClassifier])
def test_class_weights_change_the_weight_unit(estimator_class):
    estimator = fit_estimator(estimator_class(class_weight={"yes": 3, "no": 1}, max_depth=1))
    assert read_model_object(estimator).weight_unit is WeightUnit.WEIGHTED_ROWS


@pytest.mark.parametrize(
    "estimator", [GradientBoostingClassifier(n_estimators=2), HistGradientBoostingClassifier(max_iter=2)]
)
def test_boosted_root_value_is_the_mean_of_its_leaves(estimator):
    tree = dtviewer.import_model(fit_estimator(estimator))._fitted_model.tree
    leaves = np.flatnonzero(tree.nodes["child_count"] == 0)
    leaf_weights = [tree.get_weight(leaf) for leaf in leaves]
    expected = np.average(tree.predictions[leaves], weights=leaf_weights)
    assert tree.predictions[0] == pytest.approx(expected, abs=1e-8)  # float32 noise around 0 is shown as 0


@pytest.mark.parametrize(
    ("estimator", "target"),
    [
        (DecisionTreeClassifier(max_depth=3, min_samples_leaf=15), MULTICLASS_TARGET),
        (DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=7, min_samples_leaf=0.05), MULTICLASS_TARGET),
        (DecisionTreeRegressor(max_depth=4, min_samples_split=40, min_samples_leaf=5), NUMERIC_TARGET),
    ],
)
def test_regrown_tree_has_the_same_splits(estimator, target):
    fit_estimator(estimator, target)
    regrown_leaves = dtviewer.import_model(estimator, COMPLETE_TABLE, target).regrow().apply(COMPLETE_TABLE)
    expected_leaves = estimator.apply(COMPLETE_TABLE[NUMERIC_COLUMNS])
    np.testing.assert_array_equal(pd.factorize(regrown_leaves)[0], pd.factorize(expected_leaves)[0])


@pytest.mark.parametrize(
    ("estimator", "expected_settings"),
    [
        (RandomForestClassifier(3, max_samples=150), {"ensemble": "forest", "trees": 3, "sample": 0.5, "features": 1}),
        (BaggingClassifier(n_estimators=2), {"ensemble": "bagging", "trees": 2, "vote": "shares"}),
        (AdaBoostClassifier(n_estimators=2, learning_rate=3), {"ensemble": "adaboost", "learning_rate": 2}),
        (GradientBoostingClassifier(n_estimators=2), {"ensemble": "boosting", "max_depth": 3, "sample": 1}),
        (HistGradientBoostingClassifier(max_iter=2), {"trees": 2, "max_leaves": 31, "min_leaf": 20}),
    ],
)
def test_ensemble_has_the_nearest_valid_settings(estimator, expected_settings):
    fit_estimator(estimator)
    settings = read_model_object(estimator).settings
    assert {name: settings[name] for name in expected_settings} == expected_settings
    assert dtviewer.import_model(estimator, COMPLETE_TABLE, BINARY_TARGET).regrow().training_score > 0.5
