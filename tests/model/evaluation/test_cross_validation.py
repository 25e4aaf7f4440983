"""Cross-validation, hold-out validation and split stability."""

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.model.config import ManualEdit
from dtviewer.model.evaluation import folds
from dtviewer.model.evaluation.evaluation import ValidationMethod
from dtviewer.model.evaluation.model_evaluation import evaluate_split_stability
from dtviewer.model.fit_pipeline import FitPipeline
from tests.helpers.learner_marks import each_algorithm
from tests.helpers.models import (
    NULL_PROGRESS,
    create_config,
    create_random_frame,
    create_random_target_frame,
    fit_and_evaluate,
    fit_frame,
    read_inline_frame,
)

FRAME = create_random_frame(1, 300)


@each_algorithm
def test_overfitted_tree_scores_at_chance_on_random_target(algorithm):
    _, evaluation = fit_and_evaluate(create_random_target_frame(1000), algorithm=algorithm, pruning="none")
    assert evaluation.score == pytest.approx(0.5, abs=0.05)
    assert evaluation.method == ValidationMethod.CROSS_VALIDATION
    assert evaluation.caveats == ()
    assert sorted(evaluation.rows) == list(range(1000))


def test_each_stratified_fold_is_predicted_by_tree_trained_without_it():
    _, evaluation = fit_and_evaluate(FRAME, pruning="none")
    for rows, predictions in zip(np.split(evaluation.rows, 10), np.split(evaluation.y_pred, 10), strict=True):
        assert FRAME["y"][rows].value_counts().tolist() == [10, 10, 10]
        fold_model = fit_frame(FRAME.drop(rows), pruning="none")
        assert fold_model.predict(FRAME.loc[rows], NULL_PROGRESS).tolist() == predictions.tolist()


def test_large_table_uses_holdout(monkeypatch):
    monkeypatch.setattr(folds, "MAX_CROSS_VALIDATION_ROWS", 299)
    _, evaluation = fit_and_evaluate(FRAME)
    assert evaluation.method == ValidationMethod.HOLD_OUT
    assert len(evaluation.rows) == 60


def test_single_row_has_no_evaluation():
    _, evaluation = fit_and_evaluate(read_inline_frame("x,y / 1,a"), algorithm="cart")
    assert evaluation is None


def test_rows_with_missing_target_are_only_predicted():
    frame = FRAME.assign(y=FRAME["y"].mask(FRAME.index < 50))
    model, evaluation = fit_and_evaluate(frame)
    assert model.tree.get_weight(0) == 250
    assert evaluation.rows.min() == 50
    assert len(model.predict(frame, NULL_PROGRESS)) == 300


def test_true_split_is_stable_across_folds_and_noise_splits_are_not():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((500, 9))).add_prefix("x")
    model = dtviewer.fit(frame.assign(y=3 * (frame.x0 > 0.5) + random.normal(size=500)), "y", size=8)
    root_agreement, *other_agreements = model.agreement.values()
    assert root_agreement == 1
    assert len(other_agreements) == 6
    assert np.mean(other_agreements) < 0.6
    assert model.training_score > model.score


def test_manual_splits_and_their_ancestors_have_no_agreement():
    model = dtviewer.fit(FRAME, "y", force={(): "noise"})
    assert 0 not in model.agreement
    assert model.agreement

    tree = fit_frame(FRAME).tree
    config = create_config(FRAME, size=8, manual_edits=(ManualEdit(tree.get_path(1), "split", "noise"),))
    pipeline = FitPipeline(FRAME)
    stability = evaluate_split_stability(pipeline, pipeline.fit(config, NULL_PROGRESS), NULL_PROGRESS)
    assert stability.agreement_counts
    assert stability.agreement_counts.keys().isdisjoint({0, 1})


def test_small_table_selects_size_without_the_validation_rows():
    frame = create_random_target_frame(80)
    _, evaluation = fit_and_evaluate(frame)
    assert evaluation.caveats == ()
    rows = evaluation.rows[:8]
    fold_model = fit_frame(frame.drop(rows), cv_folds=5)
    probabilities = fold_model.predict_estimates(frame.loc[rows], NULL_PROGRESS)[:, evaluation.positive_class]
    assert evaluation.sample_predictions.positive_probabilities[:8] == pytest.approx(probabilities)
