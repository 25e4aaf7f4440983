"""Validating an arbitrary estimator, and restricting a dataset to a fold."""

from dataclasses import dataclass

import numpy as np
import pytest

from dtviewer.model.evaluation.folds import ValidationScheme, create_folds
from dtviewer.model.evaluation.validator import validate_estimator
from tests.helpers.models import NULL_PROGRESS, add_weight_column, create_random_frame, fit_frame

FRAME = create_random_frame(0, 100, class_count=0)


@dataclass
class ConstantPredictor:
    mean: float

    @property
    def costs(self):
        return np.empty(0)

    def predict_estimates(self, values, rows, progress):
        return np.full((len(rows), 1), self.mean)


@dataclass
class MeanEstimator:
    dataset: object

    def fit(self, training_samples, progress):
        return ConstantPredictor(self.dataset.select_samples(training_samples).baseline_prediction[0])


def test_each_fold_is_predicted_from_the_other_rows():
    dataset = fit_frame(FRAME).training.dataset
    folds = create_folds(dataset, ValidationScheme(seed=0))
    evaluation = validate_estimator(MeanEstimator(dataset), folds, None, NULL_PROGRESS)
    expected = [FRAME["y"].drop(rows).mean() for _, rows in folds.splits for _ in rows]
    assert evaluation.y_pred == pytest.approx(expected)
    assert evaluation.fold_count == 10


def test_select_samples_divides_frequency_weights():
    dataset = fit_frame(add_weight_column(FRAME[:3], [7, 2, 1]), weight="w").training.dataset
    subset = dataset.select_samples(np.array([0, 1, 2, 9]))
    assert subset.weights.tolist() == [3, 0, 1]
    assert subset.labelled_rows.tolist() == [0, 2]
