"""The lecture on boosting, and the figures of its worked rounds."""

import numpy as np
import pytest

from dtviewer.document.document import DisplayOptions
from dtviewer.export.context import ExportContext
from dtviewer.model.config import ModelConfig
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.inspection.boosting_round import compute_round_rows, get_displayed_round
from dtviewer.teaching.boosting.lecture import BoostingLecture
from dtviewer.teaching.boosting.worked_rounds import (
    compute_adaboost_example,
    compute_residual_example,
    compute_textbook_adaboost_example,
    compute_textbook_residual_example,
)
from dtviewer.teaching.sample_models import fit_sample
from tests.helpers.models import NULL_PROGRESS, read_inline_frame
from tests.helpers.scene_builders import build_all_pages
from tests.helpers.scene_checks import assert_valid_layout, join_page_texts


def fit_inline_table(text, **settings):
    fit_pipeline = FitPipeline(read_inline_frame(text))
    model = fit_pipeline.fit(ModelConfig("y").with_changes(**settings), NULL_PROGRESS)
    return ExportContext(fit_pipeline, model, DisplayOptions())


def test_adaboost_gives_the_textbook_figures():
    rounds = compute_textbook_adaboost_example(NULL_PROGRESS).rounds
    assert [part.stump.get_split(0).thresholds for part in rounds] == [(2.5,), (8.5,), (5.5,)]
    assert [part.weighted_error for part in rounds] == pytest.approx([0.3, 0.2143, 0.1818], abs=5e-5)
    assert [part.alpha for part in rounds] == pytest.approx([0.4236, 0.6496, 0.7520], abs=5e-5)


def test_residuals_give_the_textbook_figures():
    rounds = compute_textbook_residual_example(NULL_PROGRESS).rounds
    assert [part.stump.get_split(0).thresholds[0] for part in rounds] == [6.5, 3.5, 6.5, 4.5, 6.5, 2.5]
    squared_errors = [part.next_residuals @ part.next_residuals for part in rounds]
    assert [squared_errors[0], squared_errors[-1]] == pytest.approx([1.930, 0.172], abs=5e-4)


@pytest.mark.parametrize("sample_name", ["ten-signs", "weather", "loans", "gems"])
def test_worked_weights_are_those_of_the_window(sample_name):
    context = fit_sample(sample_name, NULL_PROGRESS, {"ensemble": "adaboost", "trees": 3})
    for index, boosting_round in enumerate(compute_adaboost_example(context, NULL_PROGRESS).rounds):
        model = context.fit_pipeline.fit(context.model.training.config, NULL_PROGRESS, index)
        weights = compute_round_rows(model, get_displayed_round(model), NULL_PROGRESS).weights
        assert boosting_round.weights == pytest.approx(weights / weights.sum())
        assert boosting_round.next_weights[boosting_round.is_misclassified].sum() == pytest.approx(0.5)


def test_worked_residuals_follow_the_learning_rate():
    context = fit_sample("ten-values", NULL_PROGRESS, {"learning_rate": 0.5})
    example = compute_residual_example(context, NULL_PROGRESS)
    expected = context.model.predict(context.fit_pipeline.frame, NULL_PROGRESS)
    np.testing.assert_allclose(example.rounds[-1].next_predictions, expected)


@pytest.mark.parametrize(
    "text",
    [
        "x,y / 1,a / 2,a / 3,b / 4,b",  # the first stump is perfect
        "x,z,y / 0,0,a / 0,1,b / 1,0,b / 1,1,a",  # no stump beats chance
        "x,y / 1,a / 2,b / 3,c / 4,a / 5,b",
        "x,y / 1,a / ,b / 3,b / 4,a / 5,b",
    ],
)
def test_unsuitable_table_is_not_worked(text):
    assert compute_adaboost_example(fit_inline_table(text), NULL_PROGRESS) is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sample_name", "borrowed_samples"),
    [
        ("weather", ["Ten values", "Hitters"]),
        ("ten-values", ["Ten signs", "Hitters"]),
        ("penguins", ["Ten signs", "Ten values"]),
    ],
)
def test_lecture_names_each_borrowed_table(sample_name, borrowed_samples):
    pages = build_all_pages(BoostingLecture(fit_sample(sample_name, NULL_PROGRESS)))
    for page in pages:
        assert_valid_layout(page)
    text = join_page_texts(pages)
    assert [title for title in ("Ten signs", "Ten values", "Hitters") if f"{title} sample" in text] == borrowed_samples
    assert "continued" not in text
