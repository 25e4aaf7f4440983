"""Splits on ordered and high-cardinality categorical columns."""

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.model.inspection.split_scores import compute_node_scores
from dtviewer.text.labels.condition_text import format_edge_label
from tests.helpers.brute_force import compute_expected_gain
from tests.helpers.learner_marks import each_algorithm
from tests.helpers.models import NULL_PROGRESS, add_weight_column, fit_frame, predict_labels


def test_many_categories_are_grouped_without_exhaustive_search():
    towns = np.repeat(np.arange(40), 3)
    frame = pd.DataFrame({"town": [f"town {town}" for town in towns], "y": np.array(list("abc"))[towns % 3]})
    model = fit_frame(frame, algorithm="cart", pruning="none")
    assert model.tree.leaf_count == 3
    assert predict_labels(model, frame) == frame["y"].tolist()


@each_algorithm
def test_thousands_of_categories_fit_with_short_edge_label(algorithm):
    codes = np.repeat(np.arange(5000), 4)
    frame = pd.DataFrame({"code": [f"c{code}" for code in codes], "y": np.where(codes % 7 < 3, "a", "b")})
    model = fit_frame(frame, algorithm=algorithm, pruning="none")
    assert predict_labels(model, frame) == frame["y"].tolist()
    assert len(format_edge_label(model.tree, 1, 3)) < 50


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(12))
def test_ordered_category_splits_like_its_ranks(seed):
    random = np.random.default_rng(seed)
    ranks = random.integers(0, 7, 300)
    signal = np.sin(ranks * seed) + random.normal(size=300)
    y = signal if seed % 3 == 0 else np.digitize(signal, [0, 1][: seed % 3]).astype(str)
    ranks[random.random(300) < 0.1 * (seed % 2)] = -1
    other_columns = {"z": random.random(300), "y": y}
    ordered_frame = pd.DataFrame(
        {"x": pd.Categorical.from_codes(ranks, list("qwertyu"), ordered=True), **other_columns}
    )
    numeric_frame = pd.DataFrame({"x": np.where(ranks < 0, np.nan, ranks), **other_columns})
    ordered_model = dtviewer.fit(ordered_frame, "y", pruning="none", max_depth=4)
    numeric_model = dtviewer.fit(numeric_frame, "y", pruning="none", max_depth=4)
    assert list(ordered_model.predict(ordered_frame)) == list(numeric_model.predict(numeric_frame))


@pytest.mark.parametrize("criterion", ["gini", "gain"])
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.usefixtures("compiled_kernels")
def test_grouping_of_many_classes_matches_brute_force(criterion, is_weighted):
    random = np.random.default_rng(0)
    towns = random.integers(7, size=120)
    frame = pd.DataFrame({"town": towns.astype(str), "y": (3 * towns + random.integers(9, size=120)).astype(str)})
    weights = random.uniform(1, 2, 120) if is_weighted else np.ones(120)
    model = fit_frame(add_weight_column(frame, weights), weight="w", algorithm="cart", criterion=criterion, alpha=0)
    scores = compute_node_scores(model, 0, NULL_PROGRESS)
    expected = compute_expected_gain(model, scores, 0, frame["y"].nunique())
    assert frame["y"].nunique() > 20
    assert scores.candidates[0].get_score(criterion) == pytest.approx(expected)
