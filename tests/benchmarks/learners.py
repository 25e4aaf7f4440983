"""Benchmarks of training and prediction, starting from a DataFrame."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import ShuffleSplit, cross_val_score
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import dtviewer
from dtviewer.model.evaluation.folds import FOLD_COUNT, HOLD_OUT_FRACTION, MAX_CROSS_VALIDATION_ROWS
from dtviewer.model.warmup import warm_kernel_cache
from dtviewer.progress import get_cpu_count
from tests.benchmarks.harness import Comparison, UnavailableError, register_case
from tests.benchmarks.peers import measure_partykit, measure_rpart_seconds
from tests.benchmarks.tables import (
    create_mixed_frame,
    create_numeric_frame,
    format_shape,
    iterate_real_mixed_frames,
    iterate_real_numeric_frames,
)
from tests.helpers.models import load_sample_frame

_SKLEARN_LABEL = "scikit-learn"


def _fit_unpruned(frame, **settings):
    return dtviewer.fit(frame, "y", **{"algorithm": "cart", "pruning": "none"} | settings)


def _split_target(frame):
    """Return x and y in the form that is fastest for scikit-learn."""
    return frame.drop(columns="y"), frame["y"] if frame["y"].dtype.kind == "f" else pd.factorize(frame["y"])[0]


def _compare_with_sklearn(bench, label, frame, estimator, min_speedup=None, **settings):
    x, y = _split_target(frame)
    seconds, model = bench.measure_call(lambda: _fit_unpruned(frame, **settings))
    baseline = bench.measure_seconds(lambda: estimator.fit(x, y))
    _assert_equal_up_to_ties(model._fitted_model.tree, estimator.tree_)
    return Comparison(f"{label}, {format_shape(frame)}", seconds, _SKLEARN_LABEL, baseline, min_speedup)


def _assert_equal_up_to_ties(tree, sklearn_tree):
    """Assert that the trees diverge only at nodes where both splits have the same gain."""
    sizes = sklearn_tree.n_node_samples
    pending = [(0, 0)]
    while pending:
        node, sklearn_node = pending.pop()
        left = sklearn_tree.children_left[sklearn_node]
        right = sklearn_tree.children_right[sklearn_node]
        child_impurity = sizes[[left, right]] @ sklearn_tree.impurity[[left, right]] / sizes[sklearn_node]
        expected_gain = sklearn_tree.impurity[sklearn_node] - child_impurity if left >= 0 else 0
        gain = 0 if tree.is_leaf[node] else tree.nodes["gain"][node]
        assert abs(gain - expected_gain) < 1e-6, f"node {node} has gain {gain}, but {expected_gain} in scikit-learn"
        if left >= 0 and not tree.is_leaf[node]:
            first_child, second_child = tree.get_children(node)
            is_same_attribute = tree.nodes["attribute"][node] == sklearn_tree.feature[sklearn_node]
            if is_same_attribute and tree.get_weight(first_child) == sizes[left]:
                pending += [(first_child, left), (second_child, right)]


@register_case("gini")
def measure_gini_tree(bench):
    """Compare an unpruned Gini tree with scikit-learn's."""
    frame = create_numeric_frame(bench.scale_row_count(100_000))
    yield _compare_with_sklearn(bench, "Full tree", frame, DecisionTreeClassifier(), 20)


@register_case("entropy")
def measure_entropy_tree(bench):
    """Compare an unpruned information gain tree with scikit-learn's."""
    frame = create_numeric_frame(bench.scale_row_count(100_000))
    estimator = DecisionTreeClassifier(criterion="entropy")
    yield _compare_with_sklearn(bench, "Full tree", frame, estimator, 20, criterion="gain")


@register_case("regression")
def measure_regression_tree(bench):
    """Compare an unpruned regression tree with scikit-learn's."""
    frame = create_numeric_frame(bench.scale_row_count(100_000), class_count=0)
    yield _compare_with_sklearn(bench, "Full tree", frame, DecisionTreeRegressor(), 14)


def _prepare_depth_8_fit(row_count):
    frame = create_numeric_frame(row_count)
    warm_kernel_cache()
    return lambda: _fit_unpruned(frame, max_depth=8)


@register_case("million")
def measure_million_rows(bench):
    """Measure the time and peak memory of a tree of depth 8 on a million rows."""
    frame = create_numeric_frame(bench.scale_row_count(1_000_000))
    yield _compare_with_sklearn(bench, "Depth 8", frame, DecisionTreeClassifier(max_depth=8), 20, max_depth=8)
    megabytes = bench.measure_megabytes(_prepare_depth_8_fit, len(frame))
    baseline = frame.memory_usage().sum() / 1e6
    yield Comparison("Its peak memory, beyond the table", megabytes, "the table", baseline, max_ratio=4, unit="MB")


@register_case("binned")
def measure_against_lightgbm(bench):
    """Compare with one LightGBM tree, binning included, on as many threads. It has no single multiclass tree."""
    try:
        import lightgbm
    except ImportError as error:
        raise UnavailableError("LightGBM is not installed") from error

    def train_lightgbm(parameters, x, y):
        return lightgbm.train(parameters | {"verbose": -1}, lightgbm.Dataset(x, y), 1)

    for task, class_count, objective in (("two classes", 2, "binary"), ("regression", 0, "regression")):
        frame = create_numeric_frame(bench.scale_row_count(1_000_000), class_count=class_count)
        parameters = {"objective": objective, "max_depth": 8, "num_leaves": 256, "num_threads": get_cpu_count()}
        baseline = bench.measure_seconds(partial(train_lightgbm, parameters, *_split_target(frame)))
        for name, fit, min_speedup in (
            ("Depth 8", partial(_fit_unpruned, frame, max_depth=8), 1.5),
            ("Default settings, with the score", lambda frame=frame: dtviewer.fit(frame, "y").score, 0.7),
        ):
            label = f"{name}, {task}, {format_shape(frame)}"
            yield Comparison(label, bench.measure_seconds(fit), "LightGBM", baseline, min_speedup)


@register_case("forest")
def measure_forest(bench):
    """Compare a random forest and its out-of-bag score with scikit-learn's."""
    frame = create_numeric_frame(bench.scale_row_count(100_000))
    x, y = _split_target(frame)
    estimator = RandomForestClassifier(30, oob_score=True, n_jobs=get_cpu_count(), random_state=0)

    def fit_forest():
        model = dtviewer.fit(frame, "y", ensemble="forest", trees=estimator.n_estimators, min_split=2)
        return model.oob_score, np.mean([tree.leaf_count for tree in model._fitted_model.ensemble.members])

    seconds, (oob_score, mean_leaf_count) = bench.measure_call(fit_forest)
    baseline = bench.measure_seconds(lambda: estimator.fit(x, y))
    assert abs(oob_score - estimator.oob_score_) < 0.02
    assert abs(mean_leaf_count / np.mean([tree.get_n_leaves() for tree in estimator.estimators_]) - 1) < 0.03
    label = f"{estimator.n_estimators} trees and their out-of-bag score, {format_shape(frame)}"
    yield Comparison(label, seconds, _SKLEARN_LABEL, baseline, 6)


@register_case("mixed_tables")
def measure_mixed_tables(bench):
    """Compare CART and C4.5 with rpart on tables with categories and missing values."""
    tables = [
        ("generated", create_mixed_frame(bench.scale_row_count(100_000)), 3),
        ("generated", create_mixed_frame(5_000), 3),
        ("200 categories", create_mixed_frame(bench.scale_row_count(20_000), category_count=200), 3),
        *((name, frame, 1) for name, frame in iterate_real_mixed_frames()),
    ]
    for name, frame, min_speedup in tables:
        baseline = measure_rpart_seconds(frame, bench.directory, surrogate_count=5)
        no_surrogate_baseline = measure_rpart_seconds(frame, bench.directory, surrogate_count=0)
        for title, settings in (
            ("CART", {"algorithm": "cart", "min_split": 20, "min_leaf": 7, "alpha": 0}),
            ("C4.5", {"algorithm": "c45"}),
        ):
            seconds = bench.measure_seconds(partial(dtviewer.fit, frame, "y", **settings))
            label = f"{title}, {name}, {format_shape(frame)} with missing values"
            yield Comparison(label, seconds, "rpart", baseline, min_speedup)
            yield Comparison("The same", seconds, "rpart with no surrogates", no_surrogate_baseline)


@register_case("significance")
def measure_significance_learners(bench):
    """Compare CHAID with the default tree, and ctree with partykit's."""
    row_count = bench.scale_row_count(100_000)
    for name, frame in (
        ("mixed, two classes", create_mixed_frame(row_count)),
        ("numeric, three classes", create_numeric_frame(row_count).astype({"y": str})),  # R reads no order
        ("mixed, regression", create_mixed_frame(row_count, class_count=0)),
    ):
        label = f"{name}, {format_shape(frame)}"
        seconds = bench.measure_seconds(partial(dtviewer.fit, frame, "y", algorithm="chaid"))
        baseline = bench.measure_seconds(partial(dtviewer.fit, frame, "y"))
        yield Comparison(f"CHAID, {label}", seconds, "the default tree", baseline, max_ratio=2)
        seconds, model = bench.measure_call(partial(dtviewer.fit, frame, "y", algorithm="ctree"))
        baseline, expected_leaf_count = measure_partykit(frame, bench.directory)
        leaf_count = model._fitted_model.tree.leaf_count
        assert abs(leaf_count / expected_leaf_count - 1) < 0.02, f"{leaf_count} leaves, not {expected_leaf_count}"
        yield Comparison(f"ctree, {label}, {leaf_count:,} leaves", seconds, "partykit", baseline, 10)


@register_case("predicting")
def measure_prediction(bench):
    """Compare the prediction time of two trees and a forest with scikit-learn's."""
    frame = create_numeric_frame(bench.scale_row_count(1_000_000))
    training_frame = frame.iloc[: len(frame) // 10]
    x = frame.drop(columns="y")
    for name, settings, estimator in (
        ("a full tree", {}, DecisionTreeClassifier()),
        ("a tree of depth 8", {"max_depth": 8}, DecisionTreeClassifier(max_depth=8)),
        (
            "a forest of 10",
            {"ensemble": "forest", "trees": 10, "min_split": 2},
            RandomForestClassifier(10, n_jobs=get_cpu_count()),
        ),
    ):
        model = _fit_unpruned(training_frame, **settings)
        estimator.fit(*_split_target(training_frame))
        seconds = bench.measure_seconds(partial(model.predict, x))
        baseline = bench.measure_seconds(partial(estimator.predict, x))
        yield Comparison(f"{len(x):,} rows through {name}", seconds, _SKLEARN_LABEL, baseline, 1)


@register_case("shapes")
def measure_table_shapes(bench):
    """Compare unpruned trees with scikit-learn's on small, wide, many-class and real tables."""

    def compare_tree(label, frame):
        return _compare_with_sklearn(bench, label, frame, DecisionTreeClassifier())

    yield compare_tree("Full tree", create_numeric_frame(5_000))
    yield compare_tree("Wide", create_numeric_frame(500 if bench.is_quick else 5_000, 1_000))
    yield compare_tree("100 classes", create_numeric_frame(bench.scale_row_count(50_000), class_count=100))
    for name, frame in iterate_real_numeric_frames():
        yield compare_tree(name.capitalize(), frame)


@register_case("defaults")
def measure_default_settings(bench):
    """Compare the default fit, which also selects the tree size, with cross-validating one size in scikit-learn."""
    weather_frame = load_sample_frame("weather").rename(columns={"Play": "y"})
    for row_count in (14, 5_000, 100_000, 1_000_000):
        frame = create_mixed_frame(bench.scale_row_count(row_count)) if row_count > 14 else weather_frame
        seconds = bench.measure_seconds(partial(dtviewer.fit, frame, "y"))
        baseline = bench.measure_seconds(partial(_validate_with_sklearn, frame))
        yield Comparison(f"Default settings, {format_shape(frame)}", seconds, _SKLEARN_LABEL, baseline)


def _validate_with_sklearn(frame):
    x, y = _split_target(frame)
    encoder = (OrdinalEncoder(), make_column_selector(dtype_include="category"))
    x = make_column_transformer(encoder, remainder="passthrough").fit_transform(x)
    limits = {"max_depth": 5, "min_samples_leaf": min(50, len(frame) // 100)} if len(frame) > 50 else {}
    DecisionTreeClassifier(**limits).fit(x, y)
    if limits:
        folds = FOLD_COUNT if len(frame) <= MAX_CROSS_VALIDATION_ROWS else ShuffleSplit(1, test_size=HOLD_OUT_FRACTION)
        cross_val_score(DecisionTreeClassifier(**limits), x, y, cv=folds)
