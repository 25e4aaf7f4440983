"""Validation with a group column or a time column."""

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.model.evaluation.folds import ValidationScheme, create_folds
from dtviewer.model.evaluation.model_evaluation import evaluate_model
from dtviewer.model.fit_pipeline import FitPipeline
from tests.helpers.models import NULL_PROGRESS, create_config, fit_frame

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def create_fold_frames(**settings):
    """Return a (training frame, validation frame) pair for each fold."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame({name: random.integers(0, 40, 400) for name in ("who", "day", "x")})
    frame["y"] = random.choice(["a", "b"], 400)
    model = fit_frame(frame, **settings)
    rows = model.training.dataset.samples.rows
    assert {column.name for column in model.attributes}.isdisjoint(settings.values())
    splits = create_folds(model.training.dataset, ValidationScheme(seed=0)).splits
    return [(frame.iloc[rows[training]], frame.iloc[rows[validation]]) for training, validation in splits]


def test_training_and_validation_groups_are_disjoint():
    folds = create_fold_frames(group="who")
    assert sum(len(validation) for _, validation in folds) == 400
    assert all(set(training["who"]).isdisjoint(validation["who"]) for training, validation in folds)


def test_training_rows_precede_validation_rows():
    folds = create_fold_frames(time="day")
    assert len(folds) > 1
    assert all(training["day"].max() < validation["day"].min() for training, validation in folds)


@pytest.mark.slow
@pytest.mark.parametrize("ensemble", ["none", "forest"])
def test_group_does_not_leak_across_time_folds(ensemble):
    random = np.random.default_rng(0)
    people = pd.DataFrame({"who": range(90), "x": random.random(90), "y": random.choice(["a", "b"], 90)})
    frame = pd.DataFrame({"day": range(10)}).merge(people, how="cross")
    pipeline = FitPipeline(frame)

    def compute_score(**roles):
        config = create_config(frame, ensemble=ensemble, pruning="none", time="day", **roles)
        return evaluate_model(pipeline, pipeline.fit(config, NULL_PROGRESS), NULL_PROGRESS).score

    assert compute_score(group="who") < 0.7
    assert compute_score() > 0.95


def test_constant_time_column_explains_missing_score():
    frame = pd.DataFrame({"day": 1, "x": [4, 1, 3, 9], "y": list("abab")})
    assert any("no score" in note for note in dtviewer.fit(frame, "y", time="day").notes)


@pytest.fixture
def longitudinal_frame():
    """12 consecutive observations of each of 50 subjects."""
    random = np.random.default_rng(0)
    subject = np.arange(600) // 12
    frame = pd.DataFrame({"subject": subject, "height": random.random(50)[subject], "noise": random.random(600)})
    return frame.assign(y=random.normal(size=50)[subject] + 0.1 * random.normal(size=600))


def test_group_column_scores_unseen_subjects(longitudinal_frame):
    assert dtviewer.fit(longitudinal_frame, "y", ignore=["subject"], pruning="best", copies="exact").score > 0.5
    assert dtviewer.fit(longitudinal_frame, "y", group="subject", pruning="best").score < 0.1


def test_time_column_scores_later_years(longitudinal_frame):
    step = np.arange(600) % 12
    frame = longitudinal_frame.assign(
        year=step + 2000, index=step + longitudinal_frame.noise, y=step + 0.1 * longitudinal_frame.y
    )
    assert dtviewer.fit(frame, "y", ignore=["year"]).score > 0.9
    assert dtviewer.fit(frame, "y", time="year").score + 0.2 < 0.9
