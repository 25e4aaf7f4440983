"""The charts of gain, and of gain beside gain ratio."""

import pytest

from dtviewer.model.inspection.split_scores import compute_node_scores
from dtviewer.scene.charts.criteria_chart import build_criteria_chart
from dtviewer.scene.theme import THEMES
from tests.helpers.models import NULL_PROGRESS, fit_frame, load_sample_frame


def list_chart_data(frame, size):
    scores = compute_node_scores(fit_frame(frame), 0, NULL_PROGRESS)
    scene = build_criteria_chart(scores, "", 4).draw(size, THEMES["light"])
    assert scene.width <= size[0]
    assert scene.height <= size[1]
    return [item.drawing.chart.data for item in scene.items if item.drawing.chart]


@pytest.mark.parametrize("size", [(900, 400), (280, 420)])
def test_gems_has_gain_chart_and_grouped_chart_on_one_scale(size):
    gain_data, grouped_data = list_chart_data(load_sample_frame("gems").astype(str), size)
    assert gain_data.series == grouped_data.series[:1]
    assert gain_data.max_value == grouped_data.max_value
    assert [series.labels[:2] for series in grouped_data.series] == [["0.5207", "0.4764"], ["0.2117", "0.4862"]]


def test_small_area_keeps_grouped_chart():
    (data,) = list_chart_data(load_sample_frame("gems"), (280, 260))
    assert [series.name for series in data.series] == ["Gain", "Gain ratio"]


def test_regression_has_one_chart():
    (data,) = list_chart_data(load_sample_frame("cpu"), (900, 400))
    assert [series.name for series in data.series] == ["Variance reduction"]
