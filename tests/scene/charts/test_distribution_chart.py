"""The chart of the target by one attribute."""

import numpy as np
import pandas as pd
import pytest

from dtviewer.document.document import DisplayOptions
from dtviewer.model.inspection.split_scores import compute_node_split_scores
from dtviewer.scene.charts.distribution_chart import build_distribution_chart
from dtviewer.scene.theme import THEMES
from tests.helpers.models import NULL_PROGRESS, create_random_frame, fit_frame
from tests.helpers.scene_builders import build_all_pages
from tests.helpers.scene_checks import assert_valid_layout, list_scene_texts

SMALLEST_SIZE = (300.0, 200.0)
ROW_COUNT = 240


def build_chart(frame, attribute=0, **settings):
    split_scores = compute_node_split_scores(fit_frame(frame, **settings), 0, NULL_PROGRESS)
    return build_distribution_chart(split_scores, attribute, DisplayOptions(), "At the root")


def create_churn_frame(labels=("Yes", "No")):
    contracts = np.repeat(["monthly", "yearly"], [100, 200])
    return pd.DataFrame({"contract": contracts, "churn": np.repeat(labels * 2, [60, 40, 30, 170])})


def test_rates_rows_and_split_are_shown():
    texts = list_scene_texts(build_chart(create_churn_frame()).draw(SMALLEST_SIZE, THEMES["light"]))
    assert set(texts) == {"Rows", "monthly", "60%", "100", "split", "yearly", "15%", "200", "overall 30%"}


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (("Yes", "No"), "Churn rate by contract"),
        (("left", "stayed"), "Left rate by contract"),
        (("A", "B"), "Rate of churn “A” by contract"),
        ((2.5, 1.0), "Mean churn by contract"),
    ],
)
def test_title_names_the_outcome(labels, expected):
    assert build_chart(create_churn_frame(labels)).title == expected


@pytest.mark.parametrize("class_count", [0, 2, 9])
@pytest.mark.parametrize(
    "values",
    [
        np.ones(ROW_COUNT),
        np.arange(ROW_COUNT) * 1e9,
        np.arange(ROW_COUNT) / -7e3,
        np.where(np.arange(ROW_COUNT) % 3, np.arange(ROW_COUNT), np.nan),
        pd.date_range("2020-01-01", periods=ROW_COUNT, freq="7h"),
        pd.to_timedelta(np.arange(ROW_COUNT) * 97, unit="s"),
        pd.Categorical([f"grade {number % 20:02}" for number in range(ROW_COUNT)], ordered=True),
        [f"A very long name of a category, number {number % 40}" for number in range(ROW_COUNT)],
    ],
    ids=["constant", "large", "small", "missing", "dates", "durations", "ordered", "long names"],
)
def test_layout_is_valid_in_a_pane_and_on_a_slide(values, class_count):
    frame = pd.DataFrame({"x": values}).join(create_random_frame(0, ROW_COUNT, class_count))
    chart = build_chart(frame)
    scene = chart.draw(SMALLEST_SIZE, THEMES["dark"])
    assert scene.height <= SMALLEST_SIZE[1] + 1e-6
    assert not any("e+" in text or "e-" in text for text in list_scene_texts(scene))
    for page in [scene, *build_all_pages(chart)]:
        assert_valid_layout(page)
