"""The growth lecture."""

from itertools import pairwise

import pytest

from dtviewer.document.document import DisplayOptions
from dtviewer.export.contents import EXPORT_CONTENTS
from dtviewer.export.context import ExportContext
from dtviewer.export.exporting import build_export_pages
from dtviewer.export.vector import iter_scene_texts
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.teaching.lectures.growth_lecture import GrowthLecture
from dtviewer.text.diagnostics.slide_text import SlideText, build_slide_text
from tests.helpers.models import NULL_PROGRESS, create_config, fit_frame, load_sample_frame
from tests.helpers.scene_builders import build_all_pages, fit_and_evaluate, fit_inline_csv
from tests.helpers.scene_checks import join_page_texts, list_scene_texts

pytestmark = pytest.mark.slow


def build_lecture_text(content, sample_name, setup=None, **settings):
    frame = load_sample_frame(sample_name)
    pipeline = FitPipeline(frame)
    model = pipeline.fit(create_config(frame, **settings), NULL_PROGRESS)
    lecture = EXPORT_CONTENTS[content].build(ExportContext(pipeline, model, DisplayOptions()), NULL_PROGRESS)
    return join_page_texts(build_all_pages(lecture, setup))


def list_equations(pages):
    return [item.drawing.description for page in pages for item in page.items if " = " in item.drawing.description]


def test_growth_lecture_mentions_only_its_criterion():
    text = build_lecture_text("lecture", "weather", PageSetup(every_attribute=False))
    assert "Gini" not in text
    assert "ratio" not in text


def test_growth_lecture_derives_other_attributes_only_on_request():
    short_text = build_lecture_text("lecture", "weather", PageSetup(every_attribute=False))
    full_text = build_lecture_text("lecture", "weather", PageSetup(every_attribute=True))
    assert "Step 1: the information gain of Outlook" in short_text
    assert "Step 1: the information gain of Windy" not in short_text
    assert "Step 1: the information gain of Windy" in full_text


def build_weather_pdf_pages(setup):
    lecture = GrowthLecture(fit_frame(load_sample_frame("weather")), DisplayOptions(), SlideText("Title"))
    return build_export_pages(lecture, setup, ".pdf", NULL_PROGRESS)


def test_growth_lecture_builds_up_in_fixed_positions():
    pages = [page for page in build_weather_pdf_pages(PageSetup()) if list_scene_texts(page)[0].startswith("Step 1: w")]
    texts_by_page = [set(iter_scene_texts(page)) for page in pages]
    assert all(earlier < later for earlier, later in pairwise(texts_by_page))
    answers = ["0.9403", "0.2467", "0.0292", "0.1518", "0.0481", "Outlook?"]
    for step, page in enumerate(pages):
        assert [answer for answer in answers if answer in list_scene_texts(page)] == answers[:step]
    assert {"Overcast", "Conditional entropy", "9 Yes · 5 No"} <= set(list_scene_texts(pages[0]))
    assert [len(page.links) for page in pages] == [0, 0, 0, 0, 0, 0, 3]


def test_handout_has_two_complete_slides_for_each_split():
    pages = build_weather_pdf_pages(PageSetup(build_up=False))
    assert len(pages) == 3 + 2 * 3
    assert {"0.9403", "0.0481", "Outlook?"} <= set(list_scene_texts(pages[2]))


def test_growth_lecture_uses_notation_throughout():
    text = build_lecture_text("lecture", "weather", PageSetup(gain_notation="ig", count_notation="signed"))
    assert [phrase for phrase in ("IG(S, A)", "IG(S, Windy)", "H([9+, 5−])", "Yes (+)") if phrase not in text] == []
    assert "Gain" not in text


@pytest.mark.parametrize("shape", ["16:9", "4:3"])
@pytest.mark.parametrize("sample_name", ["weather", "loans", "gems", "penguins"])
def test_growth_lecture_has_no_continued_slide(sample_name, shape):
    assert "continued" not in build_lecture_text("lecture", sample_name, PageSetup(shape))


def test_growth_lecture_of_forest_marks_unsampled_attributes():
    assert "Sampled" in build_lecture_text("lecture", "weather", ensemble="forest", trees=5)


@pytest.mark.parametrize("min_font_size", [18, 24])
def test_growth_lecture_keeps_every_equation_in_large_font(min_font_size):
    model, evaluation = fit_and_evaluate(load_sample_frame("weather"))
    lecture = GrowthLecture(model, DisplayOptions(), build_slide_text(model, evaluation))
    expected = list_equations(build_all_pages(lecture))
    assert list_equations(build_all_pages(lecture, PageSetup(min_font=min_font_size))) == expected
    assert len(expected) == 22


def test_growth_lecture_handles_long_attribute_names():
    names = [f"To what extent do you agree with the following statement about the course: {suffix}" for suffix in "ABC"]
    model = fit_inline_csv(f"{','.join(names)} / agree,agree,yes / agree,no,no / no,agree,maybe / no,no,maybe")
    pages = build_all_pages(GrowthLecture(model, DisplayOptions(style="counts"), SlideText("Title")))
    assert {list_scene_texts(page)[0][:6] for page in pages[2:-1]} == {"Step 1", "Step 2"}
