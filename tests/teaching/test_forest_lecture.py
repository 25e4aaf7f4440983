"""The lecture on forests is legible, its figures agree, and it says when a table cannot show the point."""

import re

import pytest

from dtviewer.model.ensembles.forest import create_member_trainer
from dtviewer.model.evaluation.model_evaluation import evaluate_model
from dtviewer.model.evaluation.reference_models import compute_single_tree_error
from dtviewer.model.inspection.row_vote import find_contested_vote
from dtviewer.scene.charts.decision_boundary_chart import build_decision_boundary_chart
from dtviewer.scene.shapes import RectBatch
from dtviewer.scene.theme import THEMES, blend_colours, get_class_colours
from dtviewer.teaching.sample_models import fit_sample
from tests.helpers.lectures import build_slides, create_context, get_title
from tests.helpers.models import NULL_PROGRESS, load_sample_frame
from tests.helpers.scene_checks import assert_valid_layout, join_page_texts, list_scene_texts

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def penguins_context():
    return fit_sample("penguins", NULL_PROGRESS, {"ensemble": "forest"})


@pytest.fixture(scope="module")
def penguins_slides(penguins_context):
    return build_slides("forest", penguins_context)


def test_lecture_has_each_topic_on_one_legible_slide(penguins_slides):
    phrases = [
        "one tree is not enough",
        "many different trees",
        "bootstrap sample",
        "its own attributes",
        "less alike",
        "takes a vote",
        "out-of-bag",
        "a few boxes",
        "lowers the error rate",
    ]
    for phrase, slide in zip(phrases, penguins_slides, strict=True):
        assert phrase in get_title(slide)
        assert_valid_layout(slide)
        assert "…" not in join_page_texts([slide])
        assert len(slide.speaker_notes) > 1


def test_oob_axis_fits_the_curve(penguins_slides):
    ticks = [float(text[:-1]) for text in list_scene_texts(penguins_slides[6]) if re.fullmatch(r"[\d.]+%", text)]
    assert 4 <= max(ticks) <= 7


def test_every_class_has_a_region(penguins_context, penguins_slides):
    theme = THEMES["light"]
    model = penguins_context.model
    class_colours = get_class_colours(model.target, model.positive_class, {}, theme)
    shapes = [shape for item in penguins_slides[7].items for shape in item.drawing.shapes]
    region_colours = {shape.colour for shape in shapes if isinstance(shape, RectBatch)}
    assert {blend_colours(theme.card_fill, colour, 0.3) for colour in class_colours} <= region_colours


def test_slice_of_the_whole_forest_names_a_class_with_no_region(penguins_context):
    chart = build_decision_boundary_chart(penguins_context.model, penguins_context.display_options, NULL_PROGRESS)
    assert "No region of this slice predicts “Chinstrap”" in chart.caption


def test_vote_marks_the_trees_that_never_drew_the_row(penguins_context):
    forest = penguins_context.model.ensemble
    vote = find_contested_vote(forest, NULL_PROGRESS)
    trainers = (
        create_member_trainer(forest.dataset, forest.resolved_config, index) for index in range(len(forest.members))
    )
    assert vote.is_oob.tolist() == [trainer.draw_counts[vote.row] == 0 for trainer in trainers]


def test_weather_tree_has_one_score_and_the_forest_is_said_to_be_no_better():
    context = fit_sample("weather", NULL_PROGRESS)
    tree_error = evaluate_model(context.fit_pipeline, context.model, NULL_PROGRESS).error
    last_slide = build_slides("forest", context)[-1]
    assert "no better than one tree" in get_title(last_slide)
    assert f"{tree_error:.1%} Single tree" in join_page_texts([last_slide])
    assert "open the Computers sample" in join_page_texts([last_slide])
    forest_context = fit_sample("weather", NULL_PROGRESS, {"ensemble": "forest", "trees": 5})
    assert compute_single_tree_error(forest_context.fit_pipeline, forest_context.model, NULL_PROGRESS) == tree_error


def test_lesson_does_not_claim_a_gain_that_could_be_chance():
    last_slide = build_slides("forest", fit_sample("loans", NULL_PROGRESS))[-1]
    assert "too few to show" in get_title(last_slide)
    assert "open the Computers sample" in join_page_texts([last_slide])


def test_offered_sample_has_a_forest_that_clearly_beats_its_tree():
    last_slide = build_slides("forest", fit_sample("cpu", NULL_PROGRESS))[-1]
    assert "lowers the RMSE" in get_title(last_slide)
    assert "chance" not in join_page_texts([last_slide])


@pytest.mark.parametrize(
    ("settings", "expected"), [({}, "1 of the 2"), ({"ensemble": "forest"}, "this forest is bagging")]
)
def test_forest_of_two_attributes_samples_one_or_is_said_to_be_bagging(settings, expected):
    slides = build_slides("forest", create_context(load_sample_frame("hitters"), trees=5, **settings))
    assert expected in get_title(slides[3])
