"""F1 scores and the histogram of residuals."""

import pytest
from sklearn.metrics import f1_score

from dtviewer.model.inspection.prediction_errors import compute_f1_scores, compute_residual_histogram
from tests.helpers.models import create_random_frame, fit_and_evaluate


def test_f1_scores_match_scikit_learn():
    _, evaluation = fit_and_evaluate(create_random_frame(0, 200))
    expected = f1_score(evaluation.y_true, evaluation.y_pred, average=None)
    assert compute_f1_scores(evaluation) == pytest.approx(expected)


def test_residual_histogram_counts_an_outlier_without_stretching():
    frame = create_random_frame(0, 400, class_count=0)
    frame.loc[0, "y"] = 1e6
    _, evaluation = fit_and_evaluate(frame)
    histogram = compute_residual_histogram(evaluation)
    assert histogram.has_outliers
    assert histogram.edges[-1] < 1e5
    assert histogram.weights.sum() == pytest.approx(evaluation.weights.sum())
