"""Attribute importance and the out-of-bag error curve of a forest."""

import pytest

from dtviewer.model.ensembles.ensemble import EnsembleEstimator
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.inspection.importance import (
    compute_impurity_importance,
    compute_oob_curve,
    compute_permutation_importance,
    compute_root_split_fractions,
)
from tests.helpers.models import NULL_PROGRESS, create_config, create_random_frame, fit_frame, read_inline_frame


@pytest.fixture(scope="module", params=[0, 3], ids=["regression", "classification"])
def model(request):
    return fit_frame(create_random_frame(5, 600, request.param), ensemble="forest", trees=40)


def test_permutation_importance_separates_informative_attributes(model):
    size, count, colour, flag, noise = compute_permutation_importance(None, model, NULL_PROGRESS)
    assert min(size, count, colour) > 4 * max(abs(flag), abs(noise))


def test_impurity_importance_is_normalized_and_ranks_attributes(model):
    importances = compute_impurity_importance(model.ensemble)
    assert importances.sum() == pytest.approx(1)
    assert importances.argmax() == 0
    assert importances.argmin() == 3


def test_root_split_fractions_sum_to_one(model):
    assert compute_root_split_fractions(model.ensemble, len(model.attributes)).sum() == pytest.approx(1)


def test_oob_curve_decreases_to_forest_error(model):
    curve = compute_oob_curve(model.ensemble, NULL_PROGRESS)
    evaluation = model.ensemble.oob_evaluation
    assert curve.errors[-1] == pytest.approx(evaluation.rmse**2 if model.tree.is_regression else 1 - evaluation.score)
    assert curve.errors[-1] < curve.errors[0]
    assert curve.errors[-1] < curve.baseline_error


def test_single_row_forest_has_no_oob_results():
    model = fit_frame(read_inline_frame("x,y / 1,a"), ensemble="forest", trees=8)
    forest = model.ensemble
    assert forest.oob_evaluation is None
    assert compute_oob_curve(forest, NULL_PROGRESS) is None
    assert compute_permutation_importance(None, model, NULL_PROGRESS) is None


def test_boosting_is_measured_on_the_validation_rounds(monkeypatch):
    frame = create_random_frame(0, row_count=200, class_count=0)
    fit_pipeline = FitPipeline(frame)
    config = create_config(frame, ensemble="boosting", trees=15, learning_rate=0.5, min_leaf=1, max_depth=5, cv_folds=4)
    boosted_model = fit_pipeline.fit(config, NULL_PROGRESS)
    monkeypatch.delattr(EnsembleEstimator, "fit")  # it would boost every fold a second time
    size, _, _, _, noise = compute_permutation_importance(fit_pipeline, boosted_model, NULL_PROGRESS)
    # The model has overfitted `noise`, which only validation rows can show.
    assert compute_impurity_importance(boosted_model.ensemble)[4] > 0.05
    assert abs(noise) < 0.05
    assert size > 0.2
