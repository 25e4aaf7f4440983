"""SHAP values of boosted trees beside LightGBM's, and of a deep forest beside the shap package's."""

from functools import partial
from importlib import import_module

from sklearn.ensemble import RandomForestRegressor

import dtviewer
from dtviewer.progress import get_cpu_count
from tests.benchmarks.harness import Comparison, UnavailableError, register_case
from tests.benchmarks.tables import create_numeric_frame, format_shape

_ROUND_COUNT = 100
_BOOSTING_DEPTH = 4
_FOREST_TREE_COUNT = 20
_FOREST_EXPLAINED_FRACTION = 0.02  # the shap package takes minutes for every row


def _import_baseline(module_name):
    try:
        return import_module(module_name)
    except ImportError as error:
        raise UnavailableError(f"{module_name} is not installed") from error


@register_case("shap-boosting")
def measure_boosting_shap(bench):
    """Compare the SHAP values of every row with LightGBM's `pred_contrib`. Both use every core."""
    lightgbm = _import_baseline("lightgbm")
    frame = create_numeric_frame(bench.scale_row_count(100_000), class_count=0)
    attributes = frame.drop(columns="y")
    model = dtviewer.fit(frame, "y", ensemble="boosting", trees=_ROUND_COUNT, max_depth=_BOOSTING_DEPTH)
    parameters = {
        "max_depth": _BOOSTING_DEPTH,
        "num_leaves": 2**_BOOSTING_DEPTH,
        "num_threads": get_cpu_count(),
        "verbose": -1,
    }
    booster = lightgbm.train(parameters, lightgbm.Dataset(attributes, frame["y"]), num_boost_round=_ROUND_COUNT)
    seconds = bench.measure_seconds(partial(model.compute_shap_values, attributes))
    baseline_seconds = bench.measure_seconds(
        partial(booster.predict, attributes, pred_contrib=True, num_threads=get_cpu_count())
    )
    label = f"{_ROUND_COUNT} trees of depth {_BOOSTING_DEPTH}, {format_shape(frame)}"
    yield Comparison(label, seconds, "LightGBM", baseline_seconds, min_speedup=5)


@register_case("shap-forest")
def measure_forest_shap(bench):
    """Compare the SHAP values of fully grown trees with those of the shap package, which uses one core."""
    shap = _import_baseline("shap")
    frame = create_numeric_frame(bench.scale_row_count(10_000), class_count=0)
    attributes = frame.drop(columns="y")
    rows = attributes.iloc[: round(_FOREST_EXPLAINED_FRACTION * len(frame))]
    settings = {"trees": _FOREST_TREE_COUNT, "features": 7, "min_split": 2, "min_leaf": 1, "selection": "raw"}
    model = dtviewer.fit(frame, "y", ensemble="forest", **settings)
    forest = RandomForestRegressor(_FOREST_TREE_COUNT, max_features=7, random_state=0, n_jobs=-1)
    explainer = shap.TreeExplainer(forest.fit(attributes, frame["y"]))
    seconds = bench.measure_seconds(partial(model.compute_shap_values, rows))
    baseline_seconds = bench.measure_seconds(partial(explainer.shap_values, rows, check_additivity=False))
    label = f"{len(rows):,} rows, {_FOREST_TREE_COUNT} full trees of {format_shape(frame)}"
    yield Comparison(label, seconds, "shap", baseline_seconds, min_speedup=2)
