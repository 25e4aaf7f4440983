"""Choosing the number of rounds, and scoring a boosted model without flattering it."""

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer import memory
from dtviewer.errors import Error
from dtviewer.model.config import ModelConfig
from dtviewer.model.ensembles.boosting_validation import BoostingValidator, RoundSelection
from dtviewer.model.evaluation.boosting_curve import compute_boosting_curve, get_boosting_validator
from dtviewer.model.evaluation.model_evaluation import evaluate_model
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.progress import CancelledError, Progress
from tests.helpers.models import NULL_PROGRESS, create_random_frame


def fit_boosting(frame, progress=NULL_PROGRESS, **settings):
    """Return the pipeline and the model of column y."""
    fit_pipeline = FitPipeline(frame)
    config = ModelConfig("y").with_changes(**{"ensemble": "boosting"} | settings)
    return fit_pipeline, fit_pipeline.fit(config, progress)


def create_noise_frame(seed, row_count=150):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(row_count, 4))).add_prefix("x").assign(y=rng.normal(size=row_count))


@pytest.mark.parametrize(("ensemble", "class_count"), [("boosting", 0), ("boosting", 3), ("adaboost", 2)])
def test_the_chosen_round_has_the_lowest_validation_loss(ensemble, class_count):
    fit_pipeline, model = fit_boosting(create_random_frame(0, 200, class_count), ensemble=ensemble, cv_folds=3)
    curve = compute_boosting_curve(fit_pipeline, model, NULL_PROGRESS)
    losses = curve.validation.losses
    assert curve.is_round_count_validated
    assert len(losses) > model.ensemble.round_count + 20
    assert losses[model.ensemble.round_count] == pytest.approx(losses[1:].min(), abs=1e-4 * losses[0])
    assert curve.training.losses[-1] < curve.training.losses[0]


def test_a_table_of_noise_gets_few_rounds_and_no_skill():
    models = [dtviewer.fit(create_noise_frame(seed), "y", ensemble="boosting", cv_folds=4) for seed in range(6)]
    assert np.median([model._fitted_model.ensemble.round_count for model in models]) < 10
    assert np.mean([model.score for model in models]) < 0.005


def test_a_fold_has_no_say_in_its_own_round_count():
    losses = np.array([[9.0, 5, 4, 1], [9, 2, 3, 4], [9, 2, 2.5, 3]])
    selection = RoundSelection(np.stack([losses, losses], axis=2))
    assert selection.select_round_count() == 3
    assert selection.select_round_count(excluded_fold=0) == 1


def test_a_hold_out_has_no_say_in_the_rounds_that_it_scores():
    fit_pipeline, model = fit_boosting(create_random_frame(1, 300, 0), test_size=0.3)
    validator = get_boosting_validator(fit_pipeline, model)
    resolved_config = model.training.resolved_config
    dataset = model.training.dataset
    (ensemble,) = validator.grow_fold_ensembles(resolved_config, NULL_PROGRESS)

    dataset.y[dataset.samples.rows[validator.folds.validation_samples]] = 0.0
    (other_ensemble,) = BoostingValidator(validator.folds, resolved_config).grow_fold_ensembles(
        resolved_config, NULL_PROGRESS
    )
    assert other_ensemble.round_count == ensemble.round_count > 5


def test_the_curve_ends_at_the_score_of_explicit_rounds():
    fit_pipeline, model = fit_boosting(create_random_frame(2, 150, 2), trees=12, cv_folds=3)
    curve = compute_boosting_curve(fit_pipeline, model, NULL_PROGRESS)
    evaluation = evaluate_model(fit_pipeline, model, NULL_PROGRESS)
    assert len(curve.validation.errors) == 13
    assert curve.validation.errors[-1] == pytest.approx(1 - evaluation.score)


def test_the_model_does_not_depend_on_the_row_order():
    frame = create_random_frame(3, 150, 2)
    shuffled_frame = frame.sample(frac=1, random_state=0)
    probabilities = [
        dtviewer.fit(rows, "y", ensemble="boosting", cv_folds=3, sample=0.7).predict_proba(frame).to_numpy()
        for rows in (frame, shuffled_frame)
    ]
    assert probabilities[0] == pytest.approx(probabilities[1])


def test_a_cancelled_fit_resumes_to_the_same_model():
    frame = create_random_frame(4, 120, 3)
    config = ModelConfig("y").with_changes(ensemble="boosting", trees=8)
    progress = Progress(lambda activity, fraction: progress.cancel() if "rounds" in activity and fraction else None)
    fit_pipeline = FitPipeline(frame)
    with pytest.raises(CancelledError):
        fit_pipeline.fit(config, progress)
    resumed_estimates = fit_pipeline.fit(config, NULL_PROGRESS).predict_estimates(frame, NULL_PROGRESS)
    expected = FitPipeline(frame).fit(config, NULL_PROGRESS).predict_estimates(frame, NULL_PROGRESS)
    assert np.array_equal(resumed_estimates, expected)


def test_rounds_that_cannot_fit_in_memory_are_refused_before_any_is_grown(monkeypatch):
    monkeypatch.setattr(memory, "get_available_bytes", lambda: 100e6)
    activities = []
    with pytest.raises(Error, match=r"10,000 rounds of boosting.* About [\d,]+ rounds would fit"):
        fit_boosting(
            create_random_frame(5, 200, 3), Progress(lambda activity, _: activities.append(activity)), trees=10_000
        )
    assert not any("round" in activity for activity in activities)


@pytest.mark.parametrize("ensemble", ["boosting", "adaboost"])
@pytest.mark.parametrize("classes", ["a", "aa", "ab", "aab", "abc", "aaaaaaab"])
def test_tiny_tables_give_valid_probabilities(ensemble, classes):
    frame = pd.DataFrame({"x": np.arange(len(classes), dtype=float), "y": list(classes)})
    fit_pipeline, model = fit_boosting(frame, ensemble=ensemble)
    evaluate_model(fit_pipeline, model, NULL_PROGRESS)
    assert model.predict_estimates(frame, NULL_PROGRESS).sum(axis=1) == pytest.approx(1)
