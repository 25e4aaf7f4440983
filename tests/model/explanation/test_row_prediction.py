"""Predicting one row through a merged forest."""

import numpy as np
import pytest

from dtviewer.model.explanation import row_prediction
from dtviewer.model.explanation.row_prediction import predict_row
from tests.helpers.models import NULL_PROGRESS, create_random_frame, fit_frame


@pytest.mark.parametrize("max_merged_bytes", [0, 10**8])
@pytest.mark.parametrize(
    ("class_count", "settings"),
    [
        (0, {"algorithm": "c45"}),
        (3, {"algorithm": "c45", "vote": "majority"}),
        (3, {"algorithm": "id3", "vote": "shares", "costs": {"b": 3}}),
        (2, {"decision_threshold": 0.2}),
    ],
)
def test_forest_row_equals_batch_prediction(class_count, settings, max_merged_bytes, monkeypatch):
    monkeypatch.setattr(row_prediction, "_MAX_MERGED_BYTES", max_merged_bytes)
    model = fit_frame(create_random_frame(0, class_count=class_count), ensemble="bagging", trees=5, **settings)
    values = model.training.dataset.values
    rows = np.arange(25)
    predictions, estimates, votes = zip(
        *(predict_row(model, values[:, row], NULL_PROGRESS) for row in rows), strict=True
    )
    np.testing.assert_allclose(predictions, model.predictor.predict(values, rows, NULL_PROGRESS))
    np.testing.assert_allclose(estimates, model.predictor.predict_estimates(values, rows, NULL_PROGRESS), atol=1e-6)
    np.testing.assert_allclose(np.transpose(votes), model.ensemble.predict_per_member(values, rows, NULL_PROGRESS))
