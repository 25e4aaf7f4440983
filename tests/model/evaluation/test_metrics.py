"""Evaluation metrics and their confidence intervals."""

import numpy as np
import pytest

from dtviewer.model.evaluation.evaluation import Metric
from dtviewer.model.evaluation.external_test_set import evaluate_test_frame
from tests.helpers.models import (
    NULL_PROGRESS,
    add_weight_column,
    create_random_frame,
    fit_and_evaluate,
    fit_frame,
    load_sample_frame,
)


@pytest.mark.slow
def test_classification_metrics_match_sklearn():
    metrics = pytest.importorskip("sklearn.metrics")
    _, evaluation = fit_and_evaluate(create_random_frame(1, 300))
    labels = (evaluation.y_true, evaluation.y_pred)
    assert evaluation.confusion_matrix[:-1].tolist() == metrics.confusion_matrix(*labels).tolist()
    assert evaluation.precision == pytest.approx(metrics.precision_score(*labels, average=None))
    assert evaluation.recall == pytest.approx(metrics.recall_score(*labels, average=None))


def test_regression_metrics_match_sklearn():
    metrics = pytest.importorskip("sklearn.metrics")
    _, evaluation = fit_and_evaluate(load_sample_frame("cpu"))
    values = (evaluation.y_true, evaluation.y_pred)
    assert evaluation.score == pytest.approx(metrics.r2_score(*values))
    assert evaluation.rmse == pytest.approx(metrics.root_mean_squared_error(*values))
    assert evaluation.mae == pytest.approx(metrics.mean_absolute_error(*values))


def test_auc_and_roc_curve_of_hold_out_match_sklearn():
    metrics = pytest.importorskip("sklearn.metrics")
    frame = add_weight_column(create_random_frame(0, 400, 2), np.random.default_rng(0).uniform(1, 3, 400))
    _, evaluation = fit_and_evaluate(frame, weight="w", test_size=0.4)
    arguments = {
        "y_true": evaluation.is_positive,
        "y_score": evaluation.sample_predictions.positive_probabilities.round(7),
        "sample_weight": evaluation.weights,
    }
    false_positive_rate, recall, _ = metrics.roc_curve(**arguments, drop_intermediate=False)
    assert evaluation.auc == pytest.approx(metrics.roc_auc_score(**arguments))
    assert list(evaluation.roc_curve.false_positive_rate) == pytest.approx(list(false_positive_rate))
    assert list(evaluation.roc_curve.recall) == pytest.approx(list(recall))


@pytest.mark.slow
@pytest.mark.parametrize("metric", [Metric.ACCURACY, Metric.AUC, Metric.R_SQUARED])
def test_confidence_interval_has_about_95_percent_coverage(metric):
    frame = create_random_frame(0, 30_300, 0 if metric is Metric.R_SQUARED else 2)
    model = fit_frame(frame[:300])
    population = frame[300:]
    true_value = evaluate_test_frame(model, population, "", NULL_PROGRESS).estimate_metric(metric).value
    estimates = [
        evaluate_test_frame(model, population[start::150], "", NULL_PROGRESS).estimate_metric(metric)
        for start in range(150)
    ]
    assert 0.89 <= np.mean([estimate.low <= true_value <= estimate.high for estimate in estimates]) < 1
