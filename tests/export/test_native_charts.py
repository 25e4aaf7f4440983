"""Bar and line charts in a deck are PowerPoint's own, with their data in a workbook."""

from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from pptx import Presentation

import dtviewer
from dtviewer.export.deck.number_formats import derive_formatted_number
from tests.helpers.exported_files import join_slide_text, list_slide_charts
from tests.helpers.subscribers import create_subscribers_frame


@pytest.fixture(scope="module")
def model():
    return dtviewer.fit(create_subscribers_frame(), "churn").with_payoff(100, 40)


def export_chart(model, directory, **options):
    """Return the only native chart of the only slide that `model` exports."""
    model.export(directory / "chart.pptx", **options)
    (slide,) = Presentation(directory / "chart.pptx").slides
    (chart,) = list_slide_charts(slide)
    return chart


@pytest.mark.parametrize("content", ["tree", "importance", "impurity-importance", "gains", "roc", "ks", "profit"])
def test_chart_is_native_with_readable_text(model, tmp_path, content):
    chart = export_chart(model, tmp_path, content=content)
    assert min(map(int, chart._chartSpace.xpath(".//@sz"))) >= 1400


def test_supporting_chart_holds_rates_of_first_split(model, tmp_path):
    frame = create_subscribers_frame()
    groups = frame["churn"].eq("Yes").groupby(frame["contract"])
    expected_rates = {f"{name} ({len(group):,} rows)": group.mean() for name, group in groups}
    (plot,) = export_chart(model, tmp_path).plots
    assert dict(zip(plot.categories, plot.series[0].values, strict=True)) == pytest.approx(expected_rates)


def test_profit_chart_holds_profits(model, tmp_path):
    series = {series.name: series.values for series in export_chart(model, tmp_path, content="profit").plots[0].series}
    assert series.keys() == {"Profit", "Baseline"}
    assert max(series["Profit"]) == pytest.approx(model.compute_profit_curve()["profit"].max(), rel=0.01)


@pytest.mark.parametrize("name", ["=1+1", "{=SUM(A1)}", "http://example/a", "mailto:a", "<b>&%s{0}"])
def test_user_text_stays_text_in_workbook(tmp_path, name):
    frame = pd.DataFrame({name: np.arange(100) // 50, "y": np.repeat(["a", "b"], 50)})
    chart = export_chart(dtviewer.fit(frame, "y"), tmp_path, content="impurity-importance")
    blob = chart.part.chart_workbook.xlsx_part.blob
    sheet_xml = ZipFile(BytesIO(blob)).read("xl/worksheets/sheet1.xml").decode()
    assert "<f" not in sheet_xml
    assert "hyperlink" not in sheet_xml
    assert list(chart.plots[0].categories) == [name]
    assert pd.read_excel(BytesIO(blob)).iloc[0, 0] == name


@pytest.mark.parametrize(
    ("value", "label", "expected_value", "expected_format"),
    [
        (0.432, "43%", 0.432, "#,##0%"),
        (0.0042, "0.4%", 0.0042, "#,##0.0%"),
        (12.34, "12.3%", 12.34, '#,##0.0"%"'),
        (-5.21, "−$5.2", -5.21, '"$"#,##0.0'),
        (1113.0, "1,110", 1110.0, "#,##0"),
        (2_571_000.0, "2.57M", 2_571_000.0, '#,##0.00,,"M"'),
        (90.0, "0:01:30", 90.0, None),
    ],
)
def test_number_format_reproduces_label(value, label, expected_value, expected_format):
    number = derive_formatted_number(value, label)
    assert number.value == expected_value
    assert (number.number_format and number.number_format.split(";")[0]) == expected_format


@pytest.mark.parametrize("content", ["segments", "importance", "confusion", "roc", "scores"])
def test_exported_chart_states_leak(tmp_path, content):
    frame = create_subscribers_frame(400)
    frame.insert(0, "status", frame["churn"].map({"Yes": "closed", "No": "open"}))
    dtviewer.fit(frame, "churn").export(tmp_path / "chart.pptx", content=content)
    assert "Likely target leakage in “status”" in join_slide_text(Presentation(tmp_path / "chart.pptx").slides[0])
