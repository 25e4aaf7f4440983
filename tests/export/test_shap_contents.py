"""Exporting the SHAP summary and the waterfall."""

import pandas as pd
import pytest
from pptx import Presentation

import dtviewer
from dtviewer.cli.commands import main
from tests.helpers.models import create_random_frame

FRAME = create_random_frame(0, 300, 3)


@pytest.fixture(scope="module")
def model():
    return dtviewer.fit(FRAME, "y", pruning="none", max_depth=3)


@pytest.mark.parametrize("content", ["shap", "waterfall"])
@pytest.mark.parametrize("suffix", ["png", "svg", "pdf", "xlsx"])
def test_every_format_is_written(model, tmp_path, content, suffix):
    model.export(tmp_path / f"chart.{suffix}", content=content)
    assert (tmp_path / f"chart.{suffix}").stat().st_size > 0


def test_summary_slide_has_few_shapes(model, tmp_path):
    model.export(tmp_path / "summary.pptx", content="shap", row=2)
    (slide,) = Presentation(tmp_path / "summary.pptx").slides
    assert 10 < len(slide.element.xpath(".//p:sp | .//p:cxnSp")) < 120


def test_summary_table_has_the_values_of_the_named_class(model, tmp_path):
    model.export(tmp_path / "summary.csv", content="shap", class_name="b")
    table = pd.read_csv(tmp_path / "summary.csv", index_col="row")
    assert table.index.tolist() == list(range(1, 301))
    assert table.sum(axis=1).to_numpy() == pytest.approx(model.predict_proba(FRAME)["b"].to_numpy())


def test_command_explains_the_named_row_and_class(tmp_path):
    FRAME.to_csv(tmp_path / "table.csv", index=False)
    arguments = ["export", str(tmp_path / "table.csv"), "--target", "y", "--content", "waterfall"]
    assert main([*arguments, "--row", "7", "--class-name", "c", "-o", str(tmp_path / "row.svg")]) == 0
    assert "The probability of c for row 7 is" in (tmp_path / "row.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"content": "waterfall", "row": 0}, "There is no row 0"),
        ({"content": "shap", "row": 301}, "rows 1 to 300"),
        ({"content": "waterfall", "row": "3"}, "must be the number of a row"),
        ({"content": "waterfall", "class_name": "z"}, "has no class"),
        ({"content": "tree", "row": 3}, "only for the content shap or waterfall"),
    ],
)
def test_invalid_option_is_refused(model, tmp_path, options, message):
    with pytest.raises(dtviewer.Error, match=message):
        model.export(tmp_path / "chart.svg", **options)
