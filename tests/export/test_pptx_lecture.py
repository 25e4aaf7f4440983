"""A lecture's click effects and editable equations in PowerPoint."""

from zipfile import ZipFile

import pandas as pd
import pytest
from lxml import etree
from pptx import Presentation

import dtviewer
from dtviewer.scene.shapes import Rect
from tests.helpers.models import load_sample_frame
from tests.helpers.scene_checks import find_overlaps, is_inside

pytestmark = pytest.mark.slow

NAMESPACES = {
    "a": "http://schemas.openxmlformats.org/drawingml/2006/main",
    "a14": "http://schemas.microsoft.com/office/drawing/2010/main",
    "m": "http://schemas.openxmlformats.org/officeDocument/2006/math",
    "mc": "http://schemas.openxmlformats.org/markup-compatibility/2006",
    "p": "http://schemas.openxmlformats.org/presentationml/2006/main",
}
COMPARISON_SLIDE_INDEX = 2
EMU_PER_POINT = 12_700


def select(element, path):
    return element.xpath(path, namespaces=NAMESPACES)


def export_slides(model, directory, **options):
    """Return the XML root of each slide of the growth lecture of `model`."""
    path = directory / "lecture.pptx"
    model.export(path, steps=True, **options)
    slide_count = len(Presentation(path).slides)
    with ZipFile(path) as archive:
        names = [f"ppt/slides/slide{number}.xml" for number in range(1, slide_count + 1)]
        return [etree.fromstring(archive.read(name)) for name in names]


def read_rect(transform):
    offset, extent = transform[:2]
    lengths = offset.get("x"), offset.get("y"), extent.get("cx"), extent.get("cy")
    return Rect(*(int(length) / EMU_PER_POINT for length in lengths))


def list_click_texts(slide):
    """Return the text that each click of `slide` reveals."""
    texts = []
    for click in select(slide, ".//p:cTn[@nodeType='mainSeq']/p:childTnLst/p:par"):
        shape_ids = select(click, ".//p:spTgt/@spid")
        paths = [f".//*[*/p:cNvPr/@id='{shape_id}']//a:t/text()" for shape_id in shape_ids]
        texts.append(" ".join(text for path in paths for text in select(slide, path)))
    return texts


@pytest.fixture(scope="module")
def slides(tmp_path_factory):
    return export_slides(dtviewer.fit(load_sample_frame("weather"), "Play"), tmp_path_factory.mktemp("lecture"))


def test_clicks_reveal_entropy_then_each_gain_then_winner(slides):
    entropy, *gains, winner = list_click_texts(slides[COMPARISON_SLIDE_INDEX])
    assert entropy.endswith("0.9403")
    assert gains == ["0.6935 0.2467", "0.9111 0.0292", "0.7885 0.1518", "0.8922 0.0481"]
    assert "Outlook?" in winner
    assert "has the highest information gain" in winner


def test_effects_target_top_level_shapes_and_have_unique_ids(slides):
    slide = slides[COMPARISON_SLIDE_INDEX]
    top_level_ids = select(slide, ".//p:spTree/*/*/p:cNvPr/@id")
    equation_ids = select(slide, ".//mc:Choice/p:sp/p:nvSpPr/p:cNvPr/@id")
    target_ids = set(select(slide, ".//p:spTgt/@spid"))
    assert equation_ids
    assert set(equation_ids) <= target_ids <= {*top_level_ids, *equation_ids}
    node_ids = select(slide, ".//p:cTn/@id")
    assert len(set(node_ids)) == len(node_ids)


def test_handout_has_no_effects(weather_model, tmp_path):
    assert not any(select(slide, "p:timing") for slide in export_slides(weather_model, tmp_path, build_up=False))


def test_each_equation_has_fallback_with_same_id(slides):
    alternatives = [element for slide in slides for element in select(slide, ".//mc:AlternateContent")]
    assert len(alternatives) > 20
    for element in alternatives:
        assert len(select(element, "mc:Choice/p:sp/p:txBody/a:p/a14:m/m:oMathPara/m:oMath")) == 1
        assert select(element, "mc:Choice/*/*/p:cNvPr/@id") == select(element, "mc:Fallback/*/*/p:cNvPr/@id")
        assert int(select(element, "mc:Choice//a:defRPr/@sz")[0]) >= 1400


def test_entropy_has_fractions_and_subscripts(slides):
    slide = slides[COMPARISON_SLIDE_INDEX]
    assert select(slide, ".//m:f/m:num//m:t/text()") == ["9", "9", "5", "5"]
    assert select(slide, ".//m:sSub//m:t/text()") == ["log", "2", "log", "2"]


def test_equation_boxes_overlap_nothing(slides):
    for slide in slides:
        rects = list(map(read_rect, select(slide, ".//mc:Choice//a:xfrm | .//p:graphicFrame/p:xfrm")))
        assert find_overlaps(rects) == []
        assert all(is_inside(rect, Rect(0, 0, 960, 540)) for rect in rects)


def test_class_labels_are_literal_text_in_equations(tmp_path):
    labels = ["x_1^2 <b>", "a&b Σ²"]
    frame = pd.DataFrame({"A": list("ppqq"), "Class": [labels[0], labels[0], labels[1], labels[1]]})
    slide = export_slides(dtviewer.fit(frame, "Class"), tmp_path)[COMPARISON_SLIDE_INDEX]
    literal_text = " ".join(select(slide, ".//m:r[m:rPr/m:nor]/m:t/text()"))
    assert [label for label in labels if label not in literal_text] == []
