"""Row weights and excluded rows, for every learner."""

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.errors import Error
from dtviewer.model.inspection.split_scores import compute_node_scores
from tests.helpers.learner_marks import each_learner
from tests.helpers.models import (
    NULL_PROGRESS,
    add_weight_column,
    create_random_frame,
    fit_and_evaluate,
    fit_frame,
    list_pruning_methods,
    load_sample_frame,
    read_inline_frame,
    summarize_tree,
    summarize_trees,
)

pytestmark = pytest.mark.usefixtures("compiled_kernels")


def iterate_settings(class_count):
    yield from ({"pruning": method} for method in list_pruning_methods(class_count))
    yield {"min_leaf": 5, "max_leaves": 6}
    yield {"ensemble": "forest", "trees": 3}
    yield {"ensemble": "bagging", "trees": 2, "pruning": "reduced_error", "sample": 0.7}


def summarize_fit(frame, **settings):
    model, evaluation = fit_and_evaluate(frame, **settings)
    candidates = compute_node_scores(model, 0, NULL_PROGRESS).candidates
    return {
        "trees": summarize_trees(model),
        "score": round(evaluation.score, 8),
        "root_gains": [
            round(candidate.get_score(model.training.resolved_config.criterion), 8) for candidate in candidates
        ],
    }


@pytest.mark.slow
@each_learner
@pytest.mark.parametrize("seed", range(2))
def test_integer_weights_equal_repeated_rows(algorithm, criterion, class_count, seed):
    frame = create_random_frame(seed, 70, class_count)
    counts = np.random.default_rng(seed).integers(5, size=70)
    repeated_frame = frame.loc[frame.index.repeat(counts)].reset_index(drop=True)
    for settings in iterate_settings(class_count):
        settings |= {"algorithm": algorithm, "criterion": criterion}
        expected = summarize_fit(repeated_frame, **settings)
        assert summarize_fit(add_weight_column(frame, counts), weight="w", **settings) == expected, settings


@pytest.mark.slow
@each_learner
def test_excluding_rows_equals_deleting_them(algorithm, criterion, class_count):
    frame = create_random_frame(3, 150, class_count and class_count + 1)
    is_excluded = (frame["colour"] == "green") | (frame["y"] == "a") | (frame.index % 7 == 0)
    excluded_rows = frozenset(np.flatnonzero(is_excluded).tolist())
    for settings in iterate_settings(class_count):
        settings |= {"algorithm": algorithm, "criterion": criterion}
        expected = summarize_fit(frame[~is_excluded].reset_index(drop=True), **settings)
        assert summarize_fit(frame, excluded_rows=excluded_rows, **settings) == expected, settings
        assert summarize_fit(frame.assign(y=frame["y"].mask(is_excluded)), **settings) == expected, settings


def test_excluding_every_row_is_rejected():
    frame = read_inline_frame("n,day,colour,y / 1,2024-01-05,red,a / 2,2024-01-06,red,a / 3,2024-01-07,blue,b")
    with pytest.raises(Error, match="no training rows"):
        fit_frame(frame, excluded_rows=frozenset(range(3)))


@pytest.mark.parametrize("weight", [1.5, 0.3, 1e-9, 1e9])
@pytest.mark.parametrize("algorithm", ["id3", "cart"])
def test_uniform_weight_changes_no_gain_or_split(weight, algorithm):
    frame = load_sample_frame("weather")
    weighted_frame = add_weight_column(frame, weight)
    assert dtviewer.scores(weighted_frame, "Play", weight="w")["gain"]["Outlook"] == pytest.approx(0.2467, abs=5e-5)
    tree = fit_frame(weighted_frame, weight="w", algorithm=algorithm, pruning="none").tree
    expected_tree = fit_frame(frame, algorithm=algorithm, pruning="none").tree
    assert [node[:3] for node in summarize_tree(tree)] == [node[:3] for node in summarize_tree(expected_tree)]


def test_scaling_weights_keeps_default_tree():
    frame = load_sample_frame("penguins").assign(w=np.random.default_rng(0).uniform(1, 2, 344))
    segments, scaled_segments = (
        dtviewer.fit(frame.assign(w=frame.w * scale), "species", weight="w", size=6).segments() for scale in (1, 150.5)
    )
    assert segments.rule.tolist() == scaled_segments.rule.tolist()
    assert segments.low.tolist() == pytest.approx(scaled_segments.low.tolist())


def test_low_weight_row_can_have_own_leaf():
    frame = pd.DataFrame({"w": [0.01, 5, 5], "x": [1, 2, 3], "y": list("abb")})
    assert dtviewer.fit(frame, "y", weight="w").predict(frame).tolist() == list("abb")


@pytest.mark.parametrize(
    ("weights", "message"),
    [([1, -2, 1], "row 2 has -2"), ([1, np.inf, 1], "row 2"), (list("1x1"), "must hold numbers"), (0, "above 0")],
)
def test_invalid_weights_are_rejected(weights, message):
    with pytest.raises(dtviewer.Error, match=message):
        dtviewer.fit(pd.DataFrame({"w": weights, "x": [1, 2, 3], "y": list("abb")}), "y", weight="w")


def test_missing_weight_is_reported():
    frame = pd.DataFrame({"w": [1, None, 2], "x": [1, 2, 3], "y": list("abb")})
    assert dtviewer.fit(frame, "y", weight="w").notes == ["1 row with a missing “w” is excluded from training."]
