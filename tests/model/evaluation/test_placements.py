"""The AUC, the ROC curve and gains, when several models predict the validation rows."""

import numpy as np
import pandas as pd
import pytest

from dtviewer.model.ensembles import oob_ranking
from dtviewer.model.evaluation.evaluation import Metric
from tests.helpers.models import add_weight_column, create_random_frame, fit_and_evaluate


def create_binary_attribute_frame(row_count):
    """Return a frame whose `member` column gives "yes" a rate of 69% against 31%, for an AUC of 0.69."""
    random = np.random.default_rng(0)
    is_member = random.random(row_count) < 0.5
    is_yes = random.random(row_count) < np.where(is_member, 0.69, 0.31)
    return pd.DataFrame({"member": np.where(is_member, "a", "b"), "y": np.where(is_yes, "yes", "no")})


def compute_member_auc(frame):
    """Return the AUC of ranking `frame` by its `member` column alone."""
    member_rates = (frame.member == "a").groupby(frame.y).mean()
    return (1 + member_rates["yes"] - member_rates["no"]) / 2


@pytest.mark.parametrize(
    "settings", [{}, {"ensemble": "forest"}, {"ensemble": "forest", "trees": 20, "cv_folds": 4}], ids=str
)
def test_auc_of_one_binary_attribute_is_unbiased(settings):
    frame = create_binary_attribute_frame(1000)
    _, evaluation = fit_and_evaluate(frame, **settings)
    curve = evaluation.roc_curve
    assert evaluation.auc == pytest.approx(compute_member_auc(frame), abs=0.005)
    assert np.trapezoid(curve.recall, curve.false_positive_rate) == pytest.approx(evaluation.auc)
    assert (curve.recall >= curve.selected_fraction - 1e-9).all()


def test_oob_auc_of_large_table_uses_subset_in_blocks(monkeypatch):
    monkeypatch.setattr(oob_ranking, "_MAX_SAMPLES_PER_CLASS", 300)
    monkeypatch.setattr(oob_ranking, "_BLOCK_SIZE", 100)
    monkeypatch.setattr(oob_ranking, "_BATCH_SIZE", 30)
    frame = create_binary_attribute_frame(1000)
    _, evaluation = fit_and_evaluate(frame, ensemble="forest", trees=50)
    assert evaluation.auc == pytest.approx(compute_member_auc(frame), abs=0.03)
    assert np.count_nonzero(evaluation.estimate_metric(Metric.AUC).influences) == 600


@pytest.mark.parametrize(
    "settings",
    [{}, {"cv_folds": 100}, {"group": "w"}, {"time": "w"}, {"weight": "w"}, {"ensemble": "bagging"}],
    ids=str,
)
def test_single_leaf_has_auc_of_one_half(settings):
    frame = add_weight_column(create_random_frame(0, 73, 2), np.arange(73) // 3 + 0.5)
    _, evaluation = fit_and_evaluate(frame, max_depth=0, **settings)
    # Out of bag, a few pairs that share few trees are compared on all of their trees.
    tolerance = 0.002 if "ensemble" in settings else 1e-9
    assert evaluation.auc == pytest.approx(0.5, abs=tolerance)
    assert evaluation.roc_curve.compute_cumulative_gain(0.2) == pytest.approx(0.2, abs=tolerance)


@pytest.mark.parametrize(("row_count", "positive_count"), [(8, 4), (100, 6)])
def test_separable_classes_have_auc_of_one_if_folds_have_one_class(row_count, positive_count):
    is_yes = np.arange(row_count) < positive_count
    frame = pd.DataFrame({"x": np.where(is_yes, "a", "b"), "y": np.where(is_yes, "yes", "no")})
    _, evaluation = fit_and_evaluate(frame, pruning="none", copies="separate")
    assert evaluation.fold_count == min(row_count, 10)
    assert evaluation.auc == pytest.approx(1)


def test_weighted_auc_is_mean_of_fold_aucs():
    metrics = pytest.importorskip("sklearn.metrics")
    frame = add_weight_column(create_random_frame(0, 400, 2), np.random.default_rng(0).uniform(1, 3, 400))
    _, evaluation = fit_and_evaluate(frame, weight="w")
    fold_aucs = []
    fold_weights = []
    for indices in np.split(np.arange(400), 10):
        is_positive = evaluation.is_positive[indices]
        weights = evaluation.weights[indices]
        probabilities = evaluation.sample_predictions.positive_probabilities[indices].round(7)
        fold_aucs.append(metrics.roc_auc_score(is_positive, probabilities, sample_weight=weights))
        fold_weights.append(weights[is_positive].sum() * weights[~is_positive].sum() / weights.sum())
    assert evaluation.auc == pytest.approx(np.average(fold_aucs, weights=fold_weights))


def test_auc_is_none_if_no_period_has_both_classes():
    frame = pd.DataFrame({"day": np.arange(100), "x": np.arange(100) % 7, "y": ["no"] * 70 + ["yes"] * 30})
    _, evaluation = fit_and_evaluate(frame, time="day")
    assert evaluation.auc is None
    assert evaluation.primary_metric is Metric.ACCURACY
