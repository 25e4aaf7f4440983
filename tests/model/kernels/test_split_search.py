"""The split search, compared with a brute-force search, and its tie-breaking."""

import numpy as np
import pandas as pd
import pytest

from dtviewer.model.inspection.split_scores import compute_node_scores
from dtviewer.text.labels.condition_text import format_edge_label
from dtviewer.text.rules import iterate_text_lines
from tests.helpers.brute_force import compute_expected_gain
from tests.helpers.learner_marks import each_algorithm, each_learner
from tests.helpers.models import (
    NULL_PROGRESS,
    add_weight_column,
    create_random_frame,
    fit_frame,
    get_split_attribute,
    predict_labels,
    read_inline_frame,
)


@pytest.mark.slow
@each_learner
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.usefixtures("compiled_kernels")
def test_gains_match_brute_force(algorithm, criterion, class_count, seed):
    # min_leaf can exclude the best prefix of sorted categories, and then another subset may have a higher gain.
    min_leaf = 1 + 2 * seed if algorithm != "cart" or class_count > 2 else 1
    frame = create_random_frame(seed, 50, class_count)
    result = fit_frame(frame, algorithm=algorithm, criterion=criterion, pruning="none", min_leaf=min_leaf, max_depth=3)
    tree = result.tree
    assert len(tree) > 1
    for node in np.flatnonzero(~tree.is_leaf).tolist():
        scores = compute_node_scores(result, node, NULL_PROGRESS)
        expected = [
            compute_expected_gain(result, scores, attribute, class_count)
            for attribute in range(len(result.dataset.attributes))
        ]
        gains = [candidate.get_score(criterion.removesuffix("_ratio")) for candidate in scores.candidates]
        assert gains == pytest.approx([gain or 0 for gain in expected], abs=1e-9)
        assert tree.nodes["gain"][node] == pytest.approx(expected[tree.get_split(node).attribute], abs=1e-9)
        if criterion != "gain_ratio":
            assert tree.nodes["gain"][node] == pytest.approx(max(gain or 0 for gain in expected), abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("class_count", [2, 12])
@pytest.mark.usefixtures("compiled_kernels")
def test_gains_match_brute_force_with_fractional_rows(class_count):
    frame = create_random_frame(1, 400, class_count, missing_fraction=0.3)
    result = fit_frame(frame, algorithm="c45", pruning="none", max_depth=3)
    for node in range(1, min(12, len(result.tree))):
        scores = compute_node_scores(result, node, NULL_PROGRESS)
        assert (scores.weights % 1).any()
        for attribute in (0, 1, 4):  # the numeric attributes
            expected = compute_expected_gain(result, scores, attribute, class_count)
            assert scores.candidates[attribute].get_score("gain") == pytest.approx(expected or 0, abs=1e-6)


@pytest.mark.slow
@each_learner
@pytest.mark.parametrize("scale", [1, 1e7])
@pytest.mark.usefixtures("compiled_kernels")
def test_gains_match_brute_force_with_row_weights(algorithm, criterion, class_count, scale):
    weights = np.random.default_rng(1).uniform(1, 4, 60) * scale
    frame = add_weight_column(create_random_frame(1, 60, class_count), weights if scale == 1 else weights.round())
    result = fit_frame(frame, weight="w", algorithm=algorithm, criterion=criterion, pruning="none", max_depth=2)
    for node in np.flatnonzero(~result.tree.is_leaf).tolist():
        scores = compute_node_scores(result, node, NULL_PROGRESS)
        for attribute in range(len(result.dataset.attributes)):
            gain = scores.candidates[attribute].get_score(criterion.removesuffix("_ratio"))
            assert gain == pytest.approx(compute_expected_gain(result, scores, attribute, class_count) or 0, abs=1e-6)


@each_algorithm
@pytest.mark.parametrize("text", ["p,q,y / 0,0,a / 1,1,b", "p,q,y / 1,1,b / 0,0,a"])
def test_leftmost_column_wins_tie(algorithm, text):
    result = fit_frame(read_inline_frame(text), algorithm=algorithm, pruning="none", min_leaf=1)
    assert get_split_attribute(result.tree) == "p"


def test_lowest_threshold_wins_tie():
    assert format_edge_label(fit_frame(read_inline_frame("x,y / 1,a / 2,b / 3,b / 4,a")).tree, 1) == "≤ 1.5"


@pytest.mark.parametrize("algorithm", ["id3", "cart"])
def test_split_can_separate_missing_values(algorithm):
    frame = read_inline_frame("x,y / 1,a / 2,a / ,b / ,b")
    tree = fit_frame(frame, algorithm=algorithm, pruning="none", min_leaf=1).tree
    assert list(iterate_text_lines(tree)) == ["x has a value: a (2 a)", "x is missing: b (2 b)"]


def test_fifteen_classes_are_separated():
    frame = pd.DataFrame({"x": np.arange(45), "y": [f"class {row // 3}" for row in range(45)]})
    assert predict_labels(fit_frame(frame), frame) == frame["y"].tolist()
