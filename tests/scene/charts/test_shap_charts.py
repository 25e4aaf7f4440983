"""The SHAP summary and the waterfall."""

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.data.encoding.column import UNSEEN_CODE, encode_training_column
from dtviewer.data.transforms import Transform
from dtviewer.document.document import DisplayOptions
from dtviewer.model.explanation import shap_explanation
from dtviewer.model.explanation.shap_explanation import compute_shap_summary, get_table_row
from dtviewer.scene.charts.shap_summary_chart import build_shap_summary_chart
from dtviewer.scene.charts.shap_swarm import MISSING_SHADE, SHADE_COUNT, compute_shades, position_category_labels
from dtviewer.scene.charts.shap_waterfall_chart import build_waterfall_chart
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.scene.shapes import Markers
from dtviewer.scene.theme import PALETTE, THEMES
from dtviewer.text.shap_text import format_attribute_name, format_attribute_value
from tests.helpers.models import NULL_PROGRESS, add_weight_column, create_random_frame, fit_frame, load_sample_frame
from tests.helpers.scene_checks import assert_valid_layout, list_scene_texts

LARGE_SIZE = (900, 500)
LIGHT_THEME = THEMES["light"]


def build_row_chart(model, row, **options):
    values = get_table_row(model, row)
    return build_waterfall_chart(model, DisplayOptions(), values, NULL_PROGRESS, row=row, **options)


def list_chart_texts(chart, size=LARGE_SIZE):
    return list_scene_texts(chart.draw(size, LIGHT_THEME))


def create_awkward_frame(class_count):
    """Return a random frame with long names and labels, dates, and for regression a huge target."""
    frame = create_random_frame(0, 120, class_count)
    frame["colour"] = frame["colour"] + " with a very long description of its shade and its origin"
    frame["count"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(frame["count"], unit="D")
    if not class_count:
        frame["y"] = 3e12 + 1e9 * frame["y"]
    return frame.rename(
        columns={"size": "the size of the specimen as it was measured on its arrival in the laboratory"}
    )


@pytest.mark.parametrize("class_count", [0, 2, 3])
@pytest.mark.parametrize("settings", [{"pruning": "none"}, {"ensemble": "boosting", "trees": 3}], ids=["tree", "boost"])
def test_slides_and_cards_have_valid_layouts(settings, class_count):
    model = fit_frame(create_awkward_frame(class_count), max_depth=4, **settings)
    for chart in (build_shap_summary_chart(model, NULL_PROGRESS, selected_row=3), build_row_chart(model, 3)):
        for setup in (PageSetup(), PageSetup("4:3", min_font=20)):
            (page,) = chart.build_pages(setup, multi_page=True, progress=NULL_PROGRESS)
            assert_valid_layout(page, setup.min_font)
        for size in ((260, 150), (420, 220)):
            scene = chart.draw(size, LIGHT_THEME)
            assert_valid_layout(scene)
            assert scene.height <= size[1] + 1e-6


def test_waterfall_leads_from_the_base_rate_to_the_prediction():
    model = fit_frame(load_sample_frame("weather"), algorithm="id3")
    chart = build_row_chart(model, 0)
    texts = list_chart_texts(chart)
    assert chart.title == "The probability of play for row 1 is 0%"
    assert texts[:2] == ["Base value", "64.3%"]
    assert texts[texts.index("Prediction") + 1] == "0.0%"
    assert "outlook = sunny" in [text.lower() for text in texts]
    frame = chart.build_frame(NULL_PROGRESS)
    assert frame["shap_value"].sum() == pytest.approx(-9 / 14)
    assert frame["cumulative"].iloc[[0, -1]].tolist() == pytest.approx([9 / 14, 0])


def test_waterfall_merges_the_smallest_contributions():
    model = fit_frame(create_random_frame(0, 120, 0), pruning="none")
    assert "3 other attributes" in list_chart_texts(build_row_chart(model, 0), (400, 100))
    assert "3 other attributes" not in list_chart_texts(build_row_chart(model, 0))


def test_boosted_waterfall_is_in_log_odds_and_states_the_probability():
    frame = create_random_frame(0, 80, 2)
    model = fit_frame(frame, ensemble="boosting", trees=3, positive="a")
    probability = model.predict_estimates(frame, NULL_PROGRESS)[5, 0]
    texts = list_chart_texts(build_row_chart(model, 5))
    log_odds_text = f"{np.log(probability / (1 - probability)):.2f}".replace("-", "−")
    assert texts[texts.index("Prediction") + 1] == f"{log_odds_text} ({probability:.0%})"
    assert texts[-1] == "Log odds of a"


def test_waterfall_of_many_classes_explains_the_predicted_one():
    frame = create_random_frame(0, 80, 3)
    model = fit_frame(frame, pruning="none")
    for row in range(4):
        assert f"probability of {frame['y'][row]} for row {row + 1}" in build_row_chart(model, row).title


def test_single_leaf_has_a_waterfall_and_no_summary():
    model = fit_frame(create_random_frame(0, 40, 0).assign(y=np.arange(40.0)), max_depth=0)
    assert list_chart_texts(build_row_chart(model, 0))[:4] == ["Base value", "19.5", "Prediction", "19.5"]
    with pytest.raises(dtviewer.Error, match="every SHAP value is zero"):
        build_shap_summary_chart(model, NULL_PROGRESS)


def test_values_are_named_as_the_table_has_them():
    income, logarithms = encode_training_column(pd.Series([52_000, 0, None], name="income"), None, Transform("log"))
    assert format_attribute_name(income) == "income"
    assert [format_attribute_value(income, value) for value in logarithms.tolist()] == [
        "52,000",
        "0 or less",
        "missing",
    ]
    job, _ = encode_training_column(pd.Series(["nurse"], name="job"))
    assert format_attribute_value(job, UNSEEN_CODE, "pilot") == "pilot"
    ratio, _ = encode_training_column(pd.Series([1 / 3], name="ratio"))
    assert format_attribute_value(ratio, 1 / 3) == "0.3333"


def test_summary_ranks_attributes_and_names_categories_without_class_colours():
    model = fit_frame(create_random_frame(0, 200, 0), ensemble="forest", trees=3, max_depth=4)
    chart = build_shap_summary_chart(model, NULL_PROGRESS)
    scene = chart.draw(LARGE_SIZE, LIGHT_THEME)
    texts = list_scene_texts(scene)
    mean_magnitudes = chart.build_frame(NULL_PROGRESS).filter(like="shap_").abs().mean()
    assert mean_magnitudes.is_monotonic_decreasing
    names = [name.removeprefix("shap_") for name in mean_magnitudes.index]
    assert [text for text in texts if text in names] == names
    assert {"green", "red", "Missing"} <= set(texts)
    colours = {shape.colour for shape in scene.items[0].drawing.shapes if isinstance(shape, Markers)}
    assert not colours & set(PALETTE)
    assert chart.caption.startswith("SHAP values of 200 training rows.")


def test_summary_weights_its_rows_and_leaves_out_those_without_a_target():
    frame = add_weight_column(create_random_frame(0, 60, 0), np.random.default_rng(0).uniform(0.5, 3, 60))
    frame.loc[:4, "y"] = np.nan
    summary = compute_shap_summary(fit_frame(frame, weight="w", pruning="none", max_depth=3), None, NULL_PROGRESS)
    assert sorted(summary.rows) == list(range(5, 60))
    expected = np.average(np.abs(summary.shap_values), axis=1, weights=frame["w"][summary.rows])
    assert summary.mean_magnitudes == pytest.approx(expected)


def test_slow_summary_uses_a_repeatable_sample_and_says_so(monkeypatch):
    monkeypatch.setattr(shap_explanation, "_MAX_SUMMARY_STEPS", 1)
    models = [fit_frame(create_random_frame(0, 120, 2), pruning="none", max_depth=3) for _ in range(2)]
    first_rows, second_rows = (compute_shap_summary(model, None, NULL_PROGRESS).rows.tolist() for model in models)
    assert first_rows == second_rows
    unsampled_row = min(set(range(120)) - set(first_rows))
    chart = build_shap_summary_chart(models[0], NULL_PROGRESS, selected_row=unsampled_row)
    assert "a random sample of 50 of the 120 training rows" in chart.caption
    assert f"Row {unsampled_row + 1}" in list_chart_texts(chart)


def test_shades_follow_ranks_and_span_the_scale():
    column, values = encode_training_column(pd.Series([0, 0, 0, 1e9, None], name="flag"))
    assert compute_shades(column, values).tolist() == [0, 0, 0, SHADE_COUNT - 1, MISSING_SHADE]


@pytest.mark.parametrize("seed", range(20))
def test_category_labels_stay_at_their_anchors_without_overlapping(seed):
    anchor_xs = np.random.default_rng(seed).uniform(0, 200, 8)
    labels = position_category_labels({f"label {index}": x for index, x in enumerate(anchor_xs)}, 0, 200)
    edges = [edge for label in labels for edge in (label.left, label.left + label.width)]
    assert "label 0" in [label.text for label in labels]
    assert (np.diff([0, *edges, 200]) >= -1e-9).all()
    assert all(label.left - 5.01 <= label.anchor_x <= label.left + label.width + 5.01 for label in labels)
