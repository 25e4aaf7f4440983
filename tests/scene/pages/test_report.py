"""A report's summary and validation, and the slides that hold more than one thing."""

import re

import numpy as np
import pandas as pd
import pytest
from pptx import Presentation

import dtviewer
from dtviewer.document.document import DisplayOptions
from dtviewer.export.contents import EXPORT_CONTENTS
from dtviewer.export.context import ExportContext
from dtviewer.export.exporting import build_export_pages
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.scene.pages.page_setup import PageSetup
from tests.helpers.exported_files import join_slide_text, list_slide_charts
from tests.helpers.models import NULL_PROGRESS, create_config
from tests.helpers.scene_checks import assert_valid_layout, find_boxes, join_page_texts
from tests.helpers.subscribers import create_subscribers_frame


def export_report(model, directory, **options):
    model.export(directory / "report.pptx", content="report", **options)
    return list(Presentation(directory / "report.pptx").slides)


def build_pages(frame, content, suffix=".pdf", setup=None, **settings):
    pipeline = FitPipeline(frame)
    model = pipeline.fit(create_config(frame, **settings), NULL_PROGRESS)
    exportable = EXPORT_CONTENTS[content].build(ExportContext(pipeline, model, DisplayOptions()), NULL_PROGRESS)
    return build_export_pages(exportable, setup or PageSetup(), suffix, NULL_PROGRESS)


def has_chart(page):
    return any(item.drawing.chart for item in page.items)


def test_summary_has_findings_baseline_and_caveats(tmp_path):
    slides = export_report(dtviewer.fit(create_subscribers_frame(), "churn"), tmp_path)
    summary = join_slide_text(slides[0])
    for expected_text in ("Main findings", "95% CI", "The tree beats the baseline", "No separate test file"):
        assert expected_text in summary
    assert list(list_slide_charts(slides[0])[0].plots[0].categories) == ["Tree", "Baseline"]
    assert all("Target: churn" in join_slide_text(slide) for slide in slides)


def test_findings_and_rules_have_test_rates(tmp_path):
    test_frame = create_subscribers_frame(600, seed=1)
    slides = export_report(dtviewer.fit(create_subscribers_frame(), "churn").test(test_frame), tmp_path)
    is_churned = test_frame.loc[test_frame["contract"] == "monthly", "churn"] == "Yes"
    assert f"{is_churned.mean():.0%} on {len(is_churned)} test rows" in join_slide_text(slides[0])
    (table,) = (shape.table for shape in slides[2].shapes if getattr(shape, "has_table", False))
    assert {"Test", "Test rows"} <= {cell.text for cell in table.rows[0].cells}


def test_summary_gives_decision_threshold_and_profit(tmp_path):
    model = dtviewer.fit(create_subscribers_frame(), "churn").with_decision_threshold(0.2).with_payoff(100, 40)
    summary = join_slide_text(export_report(model, tmp_path)[0])
    assert "threshold of 20%" in summary
    assert f"{model.compute_profit_curve()['profit'].max():,.0f}" in summary


def test_summary_of_leaking_model_makes_no_claim(tmp_path):
    frame = create_subscribers_frame(400)
    frame.insert(0, "status", frame["churn"].map({"Yes": "closed", "No": "open"}))
    summary = join_slide_text(export_report(dtviewer.fit(frame, "churn"), tmp_path)[0])
    assert "Leakage probably inflates the score" in summary
    assert "Main findings" not in summary


def test_summary_of_noise_makes_no_claim():
    frame = create_subscribers_frame(400)
    frame["churn"] = np.random.default_rng(0).permutation(frame["churn"])
    assert "Patterns that may be due to chance" in join_page_texts(build_pages(frame, "report")[:1])


def test_forest_summary_quotes_validated_means():
    frame = create_subscribers_frame(400)[["contract", "tenure", "age"]].assign(spend=lambda rows: 10.0 * rows["age"])
    text = join_page_texts(build_pages(frame, "report", ensemble="forest")[:1])
    highest_mean = float(re.search(r"(\d+) mean spend in the 20% of rows", text)[1])
    assert highest_mean == pytest.approx(frame["spend"].nlargest(80).mean(), rel=0.03)


def test_custom_title_heads_summary(tmp_path):
    slides = export_report(dtviewer.fit(create_subscribers_frame(400), "churn"), tmp_path, title="Third quarter")
    assert [slide.shapes.title.text for slide in slides].count("Third quarter") == 1
    assert slides[0].shapes.title.text == "Third quarter"


@pytest.mark.slow
@pytest.mark.parametrize("shape", ["16:9", "4:3", "a4"])
@pytest.mark.parametrize("min_font", [10, 14, 18, 24])
@pytest.mark.parametrize("target", ["churn", "contract", "tenure"])
def test_report_has_valid_layout(shape, min_font, target):
    frame = create_subscribers_frame(400)
    frame[target] = frame.pop(target)
    for page in build_pages(frame, "report", setup=PageSetup(shape, min_font=min_font)):
        assert_valid_layout(page, min_font)


@pytest.mark.parametrize(
    ("row_count", "suffix", "shape", "expected"),
    [
        (600, ".png", "16:9", True),
        (600, ".pptx", "16:9", True),
        (600, ".png", "tight", False),
        (600, ".tex", "16:9", False),
        (40, ".png", "16:9", False),
    ],
)
def test_small_tree_shares_slide_with_chart(row_count, suffix, shape, expected):
    (page,) = build_pages(create_subscribers_frame(row_count), "tree", suffix, PageSetup(shape), max_depth=1)
    assert has_chart(page) == expected
    assert_valid_layout(page)


@pytest.mark.parametrize("rule_count", range(18, 26))
def test_rules_are_divided_evenly_among_slides(rule_count):
    frame = pd.DataFrame({"store": [f"s{index}" for index in range(rule_count)] * 10})
    frame["kind"] = np.arange(len(frame)) % rule_count % 2
    pages = build_pages(frame.astype(str), "segments", algorithm="id3", pruning="none")
    tables = [item.drawing for page in pages for item in page.items if item.drawing.column_count]
    row_counts = [len(table.shapes) // table.column_count - 1 for table in tables]
    assert sum(row_counts) == rule_count
    assert max(row_counts) - min(row_counts) <= 2


def test_small_subtrees_share_slides_that_report_refers_to():
    frame = pd.MultiIndex.from_product([[f"s{index}" for index in range(12)], ["x", "y"], range(5)]).to_frame(
        index=False
    )
    frame.columns = ["store", "shift", "repeat"]
    frame["kind"] = frame["store"] + frame["shift"]
    pages = build_pages(frame.drop(columns="repeat"), "report", algorithm="id3", pruning="none")
    numbers = [int(number) for number in re.findall(r"see slide (\d+)", join_page_texts(pages))]
    assert len(set(numbers)) < len(numbers)
    for number in set(numbers):
        page = pages[number - 1]
        assert find_boxes(page, "card")
        locations = re.findall("Where store|More branches of", join_page_texts([page]))
        assert len(locations) == numbers.count(number)
        assert_valid_layout(page)
