"""The chart and the conclusion of a comparison of a tree with ensembles."""

from dataclasses import replace

import pytest

from dtviewer.model.evaluation.evaluation import Metric
from dtviewer.model.evaluation.score_difference import ScoreDifference
from dtviewer.scene.charts.ensemble_comparison_chart import build_ensemble_comparison_chart
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.scene.shapes import Rect, Text
from dtviewer.scene.theme import THEMES
from tests.helpers.comparisons import compare_frame, create_additive_frame
from tests.helpers.models import NULL_PROGRESS, create_random_frame
from tests.helpers.scene_checks import assert_valid_layout, find_overlaps, is_inside, list_scene_texts

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def class_comparison():
    return compare_frame(create_random_frame(0, 100, 2), cv_folds=2, size=3)


@pytest.fixture(scope="module")
def number_comparison():
    frame = create_additive_frame(200)
    return compare_frame(frame.assign(y=1e6 * frame.y), cv_folds=2, size=3)


@pytest.mark.parametrize(
    ("boosting_gap", "expected_title"),
    [
        (0.04, "The tree of 3 leaves gives up 4.0 points of accuracy to gradient boosting (95% CI 2.0 to 6.0)"),
        (
            0.022,
            "The tree of 3 leaves may give up 2.2 points of accuracy to gradient boosting, but that could be chance",
        ),
        (0.015, "No ensemble is measurably better than the tree of 3 leaves in accuracy"),
    ],
)
def test_title_allows_for_picking_the_best_ensemble(class_comparison, boosting_gap, expected_title):
    ensembles = [
        model._replace(differences={Metric.ACCURACY: ScoreDifference(gap, 0.01, 1000)})
        for model, gap in zip(class_comparison.ensembles, (-0.05, 0.01, boosting_gap), strict=True)
    ]
    comparison = replace(class_comparison, metrics=[Metric.ACCURACY], models=[class_comparison.tree, *ensembles])
    assert build_ensemble_comparison_chart(comparison).title == expected_title


def test_lower_error_is_a_positive_gap(number_comparison):
    for metric in number_comparison.metrics:
        title = build_ensemble_comparison_chart(number_comparison, metric).title
        assert title.startswith("The tree of 3 leaves gives up")
        assert "−" not in title


@pytest.mark.parametrize("size", [(330, 300), (620, 200), (1100, 480)])
def test_texts_fit_and_do_not_overlap(class_comparison, number_comparison, size):
    for comparison in (class_comparison, number_comparison):
        for metric in comparison.metrics:
            chart = build_ensemble_comparison_chart(comparison, metric)
            scene = chart.draw(size, THEMES["light"])
            rects = [shape.rect for shape in scene.items[0].drawing.shapes if isinstance(shape, Text)]
            assert not find_overlaps(rects)
            assert all(is_inside(rect, Rect(0, 0, scene.width, scene.height)) for rect in rects)
            assert_valid_layout(chart.build_pages(PageSetup(), multi_page=False, progress=NULL_PROGRESS)[0])


def test_incomplete_comparison_draws_no_conclusion(class_comparison):
    chart = build_ensemble_comparison_chart(replace(class_comparison, models=class_comparison.models[:1]))
    assert chart.title == "A tree against ensembles"
    assert list_scene_texts(chart.draw((800, 400), THEMES["light"])).count("Not scored yet") == 3
