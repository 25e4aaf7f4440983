"""The structure of exported PowerPoint decks."""

from datetime import date
from zipfile import ZipFile

import pandas as pd
import pytest
from pptx import Presentation
from pptx.enum.shapes import MSO_SHAPE_TYPE, PP_PLACEHOLDER

import dtviewer
from dtviewer.cli import main
from tests.helpers.datasets import create_rare_buyers_frame
from tests.helpers.exported_files import list_slide_shapes, list_text_runs
from tests.helpers.models import SAMPLES_DIRECTORY


@pytest.fixture(scope="module")
def deck_paths(tmp_path_factory):
    """The paths of a classification report, a regression report and a lecture, by name."""
    directory = tmp_path_factory.mktemp("decks")
    paths = {name: directory / f"{name}.pptx" for name in ("classification", "regression", "lecture")}
    dtviewer.fit(create_rare_buyers_frame(), "buys").export(paths["classification"], content="report")
    cpu_path = SAMPLES_DIRECTORY / "cpu.csv"
    assert main(["export", str(cpu_path), "-o", str(paths["regression"]), "--content", "report"]) == 0
    assert main(["export", str(SAMPLES_DIRECTORY / "weather.csv"), "-o", str(paths["lecture"]), "--steps"]) == 0
    return paths


@pytest.fixture(params=["classification", "regression", "lecture"])
def deck_path(request, deck_paths):
    return deck_paths[request.param]


@pytest.fixture
def deck(deck_path):
    return Presentation(deck_path)


@pytest.fixture
def tree_deck(weather_model, tmp_path):
    weather_model.export(tmp_path / "tree.pptx")
    return Presentation(tmp_path / "tree.pptx")


def read_slide_titles(path):
    return [slide.shapes.title.text for slide in Presentation(path).slides]


def test_default_aspect_ratio_is_widescreen(tree_deck):
    assert tree_deck.slide_width / tree_deck.slide_height == pytest.approx(16 / 9)


def test_connectors_are_attached_to_native_shapes(tree_deck):
    (slide,) = tree_deck.slides
    shapes_by_id = {str(shape.shape_id): shape for shape in list_slide_shapes(slide)}
    endpoint_id_pairs = [
        shape._element.xpath(".//a:stCxn/@id | .//a:endCxn/@id")
        for shape in slide.shapes
        if shape.shape_type == MSO_SHAPE_TYPE.LINE
    ]
    connections = {
        tuple(shapes_by_id[shape_id].text_frame.text.split("\n")[0] for shape_id in pair) for pair in endpoint_id_pairs
    }
    assert len(connections) == 7
    assert {("Outlook?", "Sunny"), ("Windy?", "True")} <= connections


def test_tree_slide_respects_min_font_size(tree_deck):
    (slide,) = tree_deck.slides
    assert min(run.font.size.pt for run in list_text_runs(slide)) >= 14


def test_right_to_left_name_uses_directional_marks_instead_of_isolates(tmp_path):
    dtviewer.fit(pd.DataFrame({"גיל": [1, 9], "y": ["a", "b"]}), "y").export(tmp_path / "t.pptx")
    slide_xml = ZipFile(tmp_path / "t.pptx").read("ppt/slides/slide1.xml").decode()
    assert "\u200eגיל\u200e?" in slide_xml
    assert "\u2068" not in slide_xml


@pytest.mark.slow
def test_classification_report_sections(deck_paths):
    assert [title.split()[:2] for title in read_slide_titles(deck_paths["classification"])[1:]] == [
        ["The", "tree"],
        ["Rules", "for"],
        ["Cumulative", "gains:"],
        ["The", "strongest"],
        ["Method", "and"],
    ]


@pytest.mark.slow
def test_regression_report_has_scatter_chart(deck_paths):
    assert "Predicted against actual" in read_slide_titles(deck_paths["regression"])


@pytest.mark.slow
def test_segments_are_a_native_table(deck_paths):
    slide = Presentation(deck_paths["classification"]).slides[2]
    (table,) = (shape.table for shape in slide.shapes if getattr(shape, "has_table", False))
    assert [cell.text for cell in table.rows[0].cells] == [
        "Rule",
        "Rows",
        "Percent buys",
        "95% CI",
        "Lift",
        "Cum. rows",
        "Cum. buys",
    ]


@pytest.mark.slow
def test_layout_placeholders_span_slide_width(deck):
    for layout in (deck.slide_master, *deck.slide_layouts):
        right_edge = max(shape.left + shape.width for shape in layout.placeholders)
        assert right_edge == pytest.approx(deck.slide_width, rel=0.01)


@pytest.mark.slow
def test_core_properties_describe_deck(deck):
    assert deck.core_properties.created.year >= date.today().year - 1
    assert deck.core_properties.title == deck.slides[0].shapes.title.text


@pytest.mark.slow
def test_deck_has_no_thumbnail_or_printer_settings(deck_path):
    assert not any("thumbnail" in name or "printer" in name for name in ZipFile(deck_path).namelist())


@pytest.mark.slow
def test_slides_have_title_and_number_placeholders(deck):
    for number, slide in enumerate(deck.slides, 1):
        placeholders = {shape.placeholder_format.type: shape for shape in slide.placeholders}
        assert placeholders.keys() == {PP_PLACEHOLDER.TITLE, PP_PLACEHOLDER.SLIDE_NUMBER}
        number_element = placeholders[PP_PLACEHOLDER.SLIDE_NUMBER]._element
        assert number_element.xpath(".//a:fld[@type='slidenum']/a:t/text()") == [str(number)]


@pytest.mark.slow
def test_slides_have_notes_and_alt_text(deck):
    for slide in deck.slides:
        assert slide.notes_slide.notes_text_frame.text
        assert all(shape._element.xpath("./*/p:cNvPr/@descr")[0] for shape in slide.shapes)


@pytest.mark.slow
def test_shape_count_is_bounded(deck):
    for slide in deck.slides:
        assert len(slide.shapes) <= 55


@pytest.mark.slow
def test_text_has_min_font_size_and_autofit(deck):
    for slide in deck.slides:
        assert min(map(int, slide._element.xpath(".//a:rPr/@sz"))) >= 1400
        assert not slide._element.xpath(".//p:sp/p:txBody[.//a:t]/a:bodyPr[not(a:normAutofit)]")


@pytest.mark.slow
def test_freeform_shapes_have_nonzero_height(deck):
    for slide in deck.slides:
        assert not slide._element.xpath(".//p:sp[p:spPr/a:custGeom]/p:spPr/a:xfrm/a:ext[@cy='0']")


@pytest.mark.slow
def test_drawn_equation_is_one_group(deck_paths):
    slide = Presentation(deck_paths["lecture"]).slides[3]
    group_names = slide._element.xpath(".//*[local-name()='Fallback']/p:grpSp/p:nvGrpSpPr/p:cNvPr/@name")
    assert "Gain(S, Outlook) = 0.9403 − 0.6935 ≈ 0.2467" in group_names


@pytest.mark.slow
def test_chart_is_one_group(deck_paths):
    slide = Presentation(deck_paths["regression"]).slides[3]
    assert [shape.shape_type for shape in slide.shapes].count(MSO_SHAPE_TYPE.GROUP) == 1
