"""The paired confidence interval of the difference between two models' scores."""

import numpy as np
import pandas as pd
import pytest

from dtviewer.model.evaluation.evaluation import Metric
from dtviewer.model.evaluation.external_test_set import evaluate_test_frame
from dtviewer.model.evaluation.score_difference import ErrorMetric, ScoreDifference, estimate_difference, estimate_score
from tests.helpers.models import NULL_PROGRESS, create_random_frame, fit_and_evaluate

_REPLICATE_COUNT = 60
_FRESH_ROW_COUNT = 10_000
_MAX_MARGIN_RATIO = 3.5  # to the root mean squared error of the estimate; an exact interval has 1.96


def create_simulated_frame(target_type, row_count, seed):
    """Return three normal attributes and a target y of `target_type`: "noise", "classes" or "numbers"."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(row_count, 3)), columns=["a", "b", "c"])
    signal = 0 if target_type == "noise" else frame.a + frame.b + 0.7 * frame.c
    if target_type == "numbers":
        return frame.assign(y=signal + random.normal(size=row_count))
    return frame.assign(y=np.where(random.logistic(size=row_count) < signal, "yes", "no"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target_type", "row_count", "metric"),
    [
        ("noise", 80, Metric.ACCURACY),
        ("classes", 80, Metric.ACCURACY),
        ("classes", 500, Metric.AUC),
        ("numbers", 150, ErrorMetric.RMSE),
    ],
)
def test_interval_covers_difference_on_fresh_rows(target_type, row_count, metric):
    fresh_frame = create_simulated_frame(target_type, _FRESH_ROW_COUNT, _REPLICATE_COUNT)
    errors = []
    margins = []
    for seed in range(_REPLICATE_COUNT):
        frame = create_simulated_frame(target_type, row_count, seed)
        tree, tree_evaluation = fit_and_evaluate(frame, size=4, cv_folds=5)
        forest, forest_evaluation = fit_and_evaluate(frame, ensemble="forest", trees=5, min_split=20, cv_folds=5)
        tree_score, forest_score = (
            estimate_score(evaluate_test_frame(model, fresh_frame, "", NULL_PROGRESS), metric).value
            for model in (tree, forest)
        )
        difference = estimate_difference(forest_evaluation, tree_evaluation, metric)
        errors.append(difference.value - (forest_score - tree_score))
        margins.append(difference.margin)
    assert np.mean(np.abs(errors) <= margins) >= 0.9
    assert np.median(margins) <= _MAX_MARGIN_RATIO * np.sqrt(np.mean(np.square(errors)))


def test_identical_predictions_leave_a_margin():
    _, evaluation = fit_and_evaluate(create_random_frame(0, 100, 2))
    difference = estimate_difference(evaluation, evaluation, Metric.ACCURACY)
    assert difference.value == 0
    assert difference.margin == pytest.approx(0.02, abs=0.001)


def test_interval_of_two_rows_stays_within_the_range_of_accuracy():
    _, evaluation = fit_and_evaluate(pd.DataFrame({"x": [1, 2], "y": ["a", "b"]}))
    difference = estimate_difference(evaluation, evaluation, Metric.ACCURACY)
    assert (difference.low, difference.high) == (-1, 1)


def test_error_metrics_equal_those_of_the_evaluation():
    _, evaluation = fit_and_evaluate(create_random_frame(0, 100, 0))
    assert estimate_score(evaluation, ErrorMetric.RMSE).value == evaluation.rmse
    assert estimate_score(evaluation, ErrorMetric.MAE).value == evaluation.mae


def test_best_of_three_needs_a_larger_difference():
    difference = ScoreDifference(value=2.2, standard_error=1, degrees_of_freedom=1000)
    assert difference.is_significantly_positive(comparison_count=1)
    assert not difference.is_significantly_positive(comparison_count=3)
