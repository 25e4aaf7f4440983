"""Scoring a tree, bagging, a random forest and boosting on the same folds."""

import numpy as np
import pandas as pd
import pytest

from dtviewer import memory
from dtviewer.errors import Error
from dtviewer.model.ensembles.boosting_trainer import BoostingTrainer
from dtviewer.model.ensembles.forest import ForestTrainer
from dtviewer.model.evaluation.comparison_configs import is_comparison_current, list_compared_configs
from dtviewer.model.evaluation.ensemble_comparison import compare_with_ensembles
from dtviewer.model.evaluation.evaluation import Caveat, Metric, ValidationMethod
from dtviewer.model.evaluation.paired_comparison import compare_evaluations
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.progress import CancelledError, Progress
from tests.helpers.comparisons import compare_frame
from tests.helpers.models import NULL_PROGRESS, create_config, create_random_frame, fit_and_evaluate, fit_frame


def create_frame_with_roles():
    """Return a two-class frame with columns for a group, a time and a weight."""
    frame = create_random_frame(0, 120, 2)
    frame.insert(0, "site", np.arange(120) % 20)
    frame.insert(0, "day", np.arange(120.0))
    frame.insert(0, "w", 1 + np.arange(120) % 3)
    return frame


def assert_same_folds(comparison):
    reference = comparison.tree.evaluation
    assert len(comparison.ensembles) >= 3
    for model in comparison.ensembles:
        assert model.evaluation.method is reference.method
        np.testing.assert_array_equal(model.evaluation.rows, reference.rows)
        np.testing.assert_array_equal(model.evaluation.fold_ids, reference.fold_ids)
        assert compare_evaluations(model.evaluation, reference).mismatch is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "expected_method"),
    [
        ({"cv_folds": 2, "group": "site", "weight": "w"}, ValidationMethod.CROSS_VALIDATION),
        ({"time": "day", "ensemble": "forest", "trees": 5}, ValidationMethod.TIME_SPLIT),
        ({"test_size": 0.3, "costs": {"a": 4}, "ensemble": "adaboost"}, ValidationMethod.HOLD_OUT),
    ],
)
def test_all_models_share_the_folds(settings, expected_method):
    comparison = compare_frame(create_frame_with_roles(), **settings)
    assert comparison.tree.evaluation.method is expected_method
    assert (comparison.metrics[0] is Metric.COST) == ("costs" in settings)
    assert_same_folds(comparison)


@pytest.mark.slow
def test_detected_subjects_are_grouped_for_a_textbook_tree_too():
    random = np.random.default_rng(0)
    subjects = np.repeat(np.arange(60), 5)
    frame = pd.DataFrame({"patient_id": [f"P{subject:03}" for subject in subjects], "x": random.normal(size=300)})
    frame["y"] = random.choice(["a", "b"], 60)[subjects]
    assert fit_frame(frame).training.dataset.subject_id_names == ("patient_id",)
    comparison = compare_frame(frame, algorithm="c45", cv_folds=2)
    assert_same_folds(comparison)
    assert max(model.evaluation.score for model in comparison.models) < 0.7


def test_other_models_share_only_the_task_and_its_validation():
    shared_settings = {"cv_folds": 4, "costs": {"a": 2.0}, "weight": "w", "seed": 3, "decision_threshold": 0.3}
    config = create_config(create_frame_with_roles(), ensemble="forest", trees=7, max_depth=2, **shared_settings)
    configs = list_compared_configs(config)
    assert list(configs) == ["none", "bagging", "forest", "boosting"]
    assert configs["forest"] == config
    assert configs["none"].settings == shared_settings
    assert configs["boosting"].settings == {**shared_settings, "ensemble": "boosting"}


@pytest.mark.parametrize(
    ("changes", "is_current"),
    [
        ({}, True),
        ({"ensemble": "boosting", "size": None}, True),
        ({"ensemble": "forest", "size": None, "max_depth": None}, True),
        ({"size": None}, False),
        ({"seed": 1}, False),
        ({"ensemble": "forest", "size": None, "trees": 5}, False),
    ],
)
def test_only_another_type_of_model_keeps_a_comparison_current(changes, is_current):
    config = create_config(create_frame_with_roles(), size=3, max_depth=4)
    assert is_comparison_current(list_compared_configs(config), config.with_changes(**changes)) == is_current


@pytest.mark.slow
def test_no_model_is_tuned_on_its_validation_rows_or_fitted_to_all_rows(monkeypatch):
    frame = create_random_frame(0, 260, 2)
    _, boosting_evaluation = fit_and_evaluate(frame, ensemble="boosting", cv_folds=2)
    tuned_sample_counts = []
    tune_config = ForestTrainer.tune_config

    def record_tuning(trainer, *arguments):
        tuned_sample_counts.append(trainer._dataset.sample_count)
        return tune_config(trainer, *arguments)

    monkeypatch.setattr(ForestTrainer, "tune_config", record_tuning)
    monkeypatch.delattr(BoostingTrainer, "grow_ensemble")
    comparison = compare_frame(frame, cv_folds=2)
    assert tuned_sample_counts == [130] * 4
    assert Caveat.SIZE_CROSS_VALIDATED in fit_and_evaluate(frame, cv_folds=2)[1].caveats
    assert comparison.tree.evaluation.caveats == ()
    assert comparison.models[-1].evaluation.auc == boosting_evaluation.auc


@pytest.mark.slow
def test_another_tree_or_threshold_regrows_no_ensemble(monkeypatch):
    frame = create_random_frame(0, 80, 2)
    pipeline = FitPipeline(frame)
    config = create_config(frame, cv_folds=2)
    compare_with_ensembles(pipeline, pipeline.fit(config, NULL_PROGRESS), NULL_PROGRESS)
    for trainer_class in (ForestTrainer, BoostingTrainer):
        monkeypatch.delattr(trainer_class, "tune_config")
    model = pipeline.fit(config.with_changes(size=2, decision_threshold=0.0), NULL_PROGRESS)
    comparison = compare_with_ensembles(pipeline, model, NULL_PROGRESS)
    assert comparison.tree.size == (1, 2)
    assert all((scored.evaluation.y_pred == model.positive_class).all() for scored in comparison.models)


def test_progress_names_each_model_and_can_cancel():
    reports = []

    def record_report(activity, fraction):
        reports.append((activity, fraction))
        if "Random forest" in activity:
            progress.cancel()

    progress = Progress(record_report)
    with pytest.raises(CancelledError):
        compare_frame(create_random_frame(0, 30, 2), progress, cv_folds=2)
    activities, fractions = zip(*reports, strict=True)
    assert activities[0] == "Scoring model 1 of 4: Single tree"
    assert activities[-1] == "Scoring model 3 of 4: Random forest"
    assert list(fractions) == sorted(fractions)


def test_too_little_memory_is_refused_before_any_model_is_scored(monkeypatch):
    frame = create_random_frame(0, 80, 2)
    pipeline = FitPipeline(frame)
    model = pipeline.fit(create_config(frame), NULL_PROGRESS)
    monkeypatch.setattr(memory, "can_allocate", lambda _: False)
    comparisons = []
    with pytest.raises(Error, match="Comparing the models would need"):
        compare_with_ensembles(pipeline, model, NULL_PROGRESS, comparisons.append)
    assert not comparisons


def test_single_row_is_refused():
    with pytest.raises(Error, match="too few rows"):
        compare_frame(pd.DataFrame({"x": [1], "y": ["a"]}))
