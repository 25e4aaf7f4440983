"""Comparing two evaluations sample by sample."""

import numpy as np
import pytest

from dtviewer.model.evaluation.paired_comparison import Mismatch, PairedComparison, compare_evaluations
from tests.helpers.comparisons import create_comparison_input
from tests.helpers.models import create_random_frame


def evaluate_frame(frame, **changes):
    return create_comparison_input(frame, **changes).evaluation


@pytest.mark.parametrize("class_count", [0, 2])
def test_tree_is_significantly_better_than_single_leaf(class_count):
    frame = create_random_frame(0, 300, class_count)
    leaf_evaluation = evaluate_frame(frame, max_depth=0)
    tree_evaluation = evaluate_frame(frame)
    assert compare_evaluations(tree_evaluation, leaf_evaluation) == PairedComparison(
        better_metric=leaf_evaluation.primary_metric
    )
    assert compare_evaluations(leaf_evaluation, tree_evaluation) == PairedComparison(
        worse_metric=leaf_evaluation.primary_metric
    )


def test_samples_are_paired_by_row_when_folds_differ():
    # The errors are the same rows in both, but for a few that only the deeper tree gets right. Paired by position, the
    # shared errors would count as noise and hide that improvement.
    random = np.random.default_rng(0)
    frame = create_random_frame(0, 1000, 2)[["noise"]]
    frame["main"] = random.choice(["p", "q"], 1000)
    frame["exception"] = np.where(np.arange(1000) < 36, "yes", "no")
    is_flipped = (frame["exception"] == "yes") | (random.random(1000) < 0.3)
    frame["y"] = np.where((frame["main"] == "p") ^ is_flipped, "a", "b")
    settings = {"algorithm": "id3", "ignored_columns": ("noise",), "copies": "separate"}
    shallow_evaluation = evaluate_frame(frame, max_depth=1, seed=1, **settings)
    deep_evaluation = evaluate_frame(frame, max_depth=2, seed=2, **settings)
    assert not np.array_equal(shallow_evaluation.rows, deep_evaluation.rows)
    assert compare_evaluations(deep_evaluation, shallow_evaluation).better_metric is not None


def test_out_of_bag_score_is_comparable_with_cross_validation():
    frame = create_random_frame(0, 120, 2)
    forest_evaluation = evaluate_frame(frame, ensemble="forest", trees=40)
    assert compare_evaluations(forest_evaluation, evaluate_frame(frame)).mismatch is None


@pytest.mark.parametrize(
    ("changes", "expected_mismatch"),
    [
        ({"target": "flag"}, Mismatch.TARGET),
        ({"excluded_rows": frozenset({3})}, Mismatch.ROWS),
        ({"test_size": 0.3}, Mismatch.ROWS),
        ({"group": "colour"}, Mismatch.GROUPS),
        ({"costs": {"a": 5}}, Mismatch.COSTS),
        ({"positive": "b"}, Mismatch.POSITIVE_CLASS),
    ],
)
def test_mismatch_prevents_a_verdict(changes, expected_mismatch):
    frame = create_random_frame(0, 120, missing_fraction=0)
    paired_comparison = compare_evaluations(evaluate_frame(frame, **changes), evaluate_frame(frame, max_depth=0))
    assert paired_comparison == PairedComparison(expected_mismatch)


def test_hold_outs_of_equal_size_with_other_rows_are_not_comparable():
    frame = create_random_frame(0, 120)
    first_evaluation = evaluate_frame(frame, test_size=0.3, seed=1)
    second_evaluation = evaluate_frame(frame, test_size=0.3, seed=2)
    assert compare_evaluations(first_evaluation, second_evaluation).mismatch is Mismatch.ROWS
