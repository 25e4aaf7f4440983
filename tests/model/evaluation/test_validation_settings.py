"""The settings `cv_folds` and `test_size`."""

import numpy as np
import pytest

import dtviewer
from dtviewer.model.evaluation import folds
from dtviewer.model.evaluation.model_evaluation import compute_validation_curve
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.text.diagnostics.score_text import format_score_summary
from tests.helpers.models import NULL_PROGRESS, add_weight_column, create_config, create_random_frame, fit_and_evaluate

FRAME = add_weight_column(create_random_frame(1, 300, 2), np.arange(300) // 15)


@pytest.mark.parametrize(
    ("settings", "expected_label", "expected_row_count"),
    [
        ({"cv_folds": 4}, ", 4-fold cross-validation", 300),
        ({"cv_folds": 50, "group": "w"}, ", 20-fold cross-validation", 300),
        ({"cv_folds": 2, "time": "w"}, ", 2-fold time-series cross-validation", 150),
        ({"cv_folds": 3, "ensemble": "forest", "trees": 5}, ", 3-fold cross-validation", 300),
        ({"test_size": 0.3}, ", 30% hold-out", 90),
        ({"test_size": 0.27, "group": "w"}, ", 25% hold-out", 75),
        ({"test_size": 0.3, "time": "w"}, ", hold-out of the latest 30%", 90),
        ({"test_size": 0.3, "ensemble": "bagging", "trees": 5}, ", 30% hold-out", 90),
    ],
    ids=str,
)
def test_label_and_scored_rows_follow_settings(settings, expected_label, expected_row_count):
    _, evaluation = fit_and_evaluate(FRAME, **settings)
    assert expected_label in format_score_summary(evaluation)
    assert len(evaluation.rows) == expected_row_count
    if "time" in settings:
        assert evaluation.rows.min() == len(FRAME) - expected_row_count


def test_size_selection_follows_change_of_settings():
    pipeline = FitPipeline(FRAME)
    for settings, expected_fold_count in [({}, 10), ({"cv_folds": 3}, 3), ({"test_size": 0.5}, 1)]:
        model = pipeline.fit(create_config(FRAME, **settings), NULL_PROGRESS)
        curve = compute_validation_curve(pipeline, model, NULL_PROGRESS)
        assert len(curve.fold_errors) == expected_fold_count
        assert model.tree.leaf_count == curve.leaf_counts[curve.preferred_index]


def test_explicit_folds_replace_hold_out_on_large_table(monkeypatch):
    monkeypatch.setattr(folds, "MAX_CROSS_VALIDATION_ROWS", 299)
    _, evaluation = fit_and_evaluate(FRAME, cv_folds=3)
    assert evaluation.fold_count == 3


@pytest.mark.parametrize("test_size", [0.05, 0.9])
def test_hold_out_of_tiny_table_has_training_and_validation_rows(test_size):
    _, evaluation = fit_and_evaluate(FRAME[:3], test_size=test_size)
    assert len(evaluation.rows) in (1, 2)


def test_explicit_folds_keep_oob_score_and_survive_saving(tmp_path):
    model = dtviewer.fit(FRAME, "y", ensemble="forest", trees=5, cv_folds=3)
    assert model.oob_score == dtviewer.fit(FRAME, "y", ensemble="forest", trees=5).score
    assert model.score != model.oob_score
    model.save(tmp_path / "model.dtree")
    assert dtviewer.load(tmp_path / "model.dtree").score == model.score


def test_folds_with_test_size_are_refused():
    with pytest.raises(dtviewer.Error, match=r"cv_folds=5 conflicts with test_size=0\.3"):
        dtviewer.fit(FRAME, "y", cv_folds=5, test_size=0.3)


def test_later_setting_replaces_the_other():
    config = create_config(FRAME, cv_folds=5).with_changes(test_size=0.3)
    assert config.settings == {"test_size": 0.3}
    assert config.with_changes(cv_folds=4).settings == {"cv_folds": 4}
