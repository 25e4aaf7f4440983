"""The text, orientation and pagination of a tree's slides."""

import itertools
import re

import numpy as np
import pandas as pd
import pytest

from dtviewer.data.condition import Filter, Operator
from dtviewer.data.preprocessing.pipeline import Pipeline
from dtviewer.document.document import CustomText, DisplayOptions
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.scene.pages.tree_slides import TreeSlides
from dtviewer.scene.shapes import Scene
from dtviewer.text.diagnostics.slide_text import SlideText, build_slide_text
from tests.helpers.datasets import create_coin_flips_frame, create_smokers_frame, create_towns_frame
from tests.helpers.models import NULL_PROGRESS, create_random_frame, fit_frame, load_sample_frame
from tests.helpers.scene_builders import build_all_pages, build_expanded_scene, fit_and_evaluate, fit_inline_csv
from tests.helpers.scene_checks import (
    assert_valid_layout,
    find_boxes,
    join_page_texts,
    list_box_lines,
    list_scene_texts,
)


def build_single_slide(frame, display_options=None, **settings):
    """Return the single-page slide of the tree of `frame`, after checking its layout."""
    model, evaluation = fit_and_evaluate(frame, **settings)
    slides = TreeSlides(model, display_options or DisplayOptions(), build_slide_text(model, evaluation))
    (page,) = slides.build_pages(PageSetup(), multi_page=False, progress=NULL_PROGRESS)
    assert_valid_layout(page)
    return page


def build_counts_style_pages(model):
    return build_all_pages(TreeSlides(model, DisplayOptions(style="counts"), SlideText("Title")))


@pytest.fixture(scope="module")
def filtered_slide():
    return build_single_slide(
        create_smokers_frame(0),
        excluded_rows=frozenset({999}),
        pipeline=Pipeline().set_filters([Filter("shoe", Operator.GREATER_EQUAL, 30.0)]),
    )


def test_leaf_cards_start_with_positive_rate(filtered_slide):
    assert list_box_lines(filtered_slide, "card") == [["smoker"], ["2% ill", "799 rows"], ["30% ill", "200 rows"]]
    assert "8%\xa0 of 999 rows" in join_page_texts([filtered_slide])


def test_title_and_caption_give_rate_range_and_score(filtered_slide):
    title, caption, *_ = list_scene_texts(filtered_slide)
    assert title == "30% ill where smoker is yes, against 2% where it is no"
    assert re.fullmatch(
        r"AUC 0\.\d\d \(baseline 0\.50\), 10-fold cross-validation; "
        r"the top 20% by probability captures 7\d% of all “ill”",
        caption,
    )


def test_slide_reports_filters_and_excluded_rows(filtered_slide):
    assert "999 rows · only where shoe ≥ 30 · 1 more excluded manually" in list_scene_texts(filtered_slide)[2:]


@pytest.mark.slow
def test_custom_caption_with_numbers_is_dropped_when_tree_changes():
    frame = create_smokers_frame(0)
    default_text = build_slide_text(*fit_and_evaluate(frame))
    display_options = DisplayOptions(
        title=CustomText("Who falls ill", default_text.title), caption=CustomText("Found 79%", default_text.caption)
    )
    assert list_scene_texts(build_single_slide(frame, display_options))[:2] == ["Who falls ill", "Found 79%"]
    title, caption, *_ = list_scene_texts(build_single_slide(frame, display_options, costs={"yes": 9}))
    assert title == "Who falls ill"
    assert caption.startswith("Mean cost")


def test_large_font_keeps_full_title_and_moves_legend_to_last_page():
    frame = create_smokers_frame(0).rename(columns={"ill": "flu"})  # its title takes more lines
    model, evaluation = fit_and_evaluate(frame)
    slide_text = build_slide_text(model, evaluation)
    slides = TreeSlides(model, DisplayOptions(), slide_text)
    first_page, *_, last_page = build_all_pages(slides, PageSetup("4:3", min_font=24))
    assert join_page_texts([first_page]).startswith(f"{slide_text.title} {slide_text.caption}")
    assert "1,000 rows" in list_scene_texts(last_page)


@pytest.mark.slow
def test_title_reports_no_pattern_for_random_target():
    assert list_scene_texts(build_single_slide(create_coin_flips_frame(600)))[:2] == [
        "No clear pattern in y was found",
        "Accuracy 53% (baseline 53%), 10-fold cross-validation; "
        "no better than the baseline, so its splits may be due to chance",
    ]


def test_small_table_defaults_to_counts_style():
    assert ["Yes", "4 Yes"] in list_box_lines(build_single_slide(load_sample_frame("weather")), "card")


def test_answers_style_applies_to_small_table():
    page = build_single_slide(load_sample_frame("weather"), DisplayOptions(style="answers"))
    assert ["100% play", "4 rows"] in list_box_lines(page, "card")


def test_counts_style_applies_to_large_table():
    page = build_single_slide(create_smokers_frame(0), DisplayOptions(details=("counts", "number"), style="counts"))
    assert ["no", "140 no · 60 yes", "node 2"] in list_box_lines(page, "card")


@pytest.mark.slow
def test_long_category_lists_use_dendrogram_without_truncation():
    page = build_single_slide(create_towns_frame("Newtown"))
    assert {link.path_style for link in page.links} == {"elbow"}
    assert not re.search(r"\+\d+ more|…|below ·|leaves", join_page_texts([page]))
    town_labels = [text for text in list_scene_texts(page) if "Newtown" in text or text == "any other"]
    assert next(label for label in town_labels if not label.startswith("town:")) != "any other"
    # A leaf's row count is the third shape from the end of its drawing.
    count_texts = [getattr(item.drawing.shapes[-3:][0], "text", "") for item in page.items]
    assert sum(float(text.replace(",", "")) for text in count_texts if text[:1].isdigit()) == 3000


@pytest.mark.slow
def test_truncated_category_list_continues_on_later_pages():
    model, evaluation = fit_and_evaluate(create_towns_frame("The royal and ancient borough of"))
    slides = TreeSlides(model, DisplayOptions(), build_slide_text(model, evaluation))
    first_page, *later_pages = build_all_pages(slides)
    assert re.search(r"\+\d+ more", join_page_texts([first_page]))
    later_text = join_page_texts(later_pages)
    towns = min((condition.values for condition in model.tree.get_split(0).conditions), key=len)
    assert all(town in later_text for town in towns)


def test_leaf_colours_stay_distinct_with_outlier():
    frame = pd.DataFrame({"x": np.repeat(np.arange(6), [100] * 5 + [6])})
    frame["y"] = np.where(frame.x == 5, 400, 10 * frame.x) + np.random.default_rng(0).normal(size=len(frame))
    fills = [box.fill for box, _ in find_boxes(build_single_slide(frame), "card") if len(box.lines) > 1]
    assert len(fills) == 6
    colours = np.array([list(bytes.fromhex(fill[1:])) for fill in fills])
    distances = np.abs(colours[:, None] - colours).sum(axis=2)
    nearest_distances = np.sort(distances)[:, 1]
    assert nearest_distances.min() > 20


@pytest.mark.slow
def test_collapsed_card_shows_prediction_and_leaf_count():
    page = build_single_slide(create_random_frame(0, 3000), DisplayOptions(direction="down"), pruning="none")
    card_texts = [" ".join(list_scene_texts(Scene(0, 0, [item]))) for item in page.items]
    collapsed_texts = [text for text in card_texts if "leaves" in text]
    assert collapsed_texts
    for text in collapsed_texts:
        assert re.search(r"[\d,]+ leaves [abc] ·\xa0 [\d.]+% of [\d,]+ rows$", text)


def test_single_leaf_slide_gives_stop_reason():
    (page,) = build_counts_style_pages(fit_inline_csv("x,y / 1,a / 2,a"))
    assert list_box_lines(page, "card") == [["a", "2 a"]]
    assert any("all its rows have the same class" in text for text in list_scene_texts(page))


def test_long_edge_labels_are_wrapped_and_truncated():
    rows = [(f"Town number {town}", "abc"[town % 3]) for town in range(40)] * 3
    (page,) = build_counts_style_pages(fit_frame(pd.DataFrame(rows, columns=["town", "y"]), algorithm="cart"))
    assert_valid_layout(page)
    for lines in list_box_lines(page, "label"):
        assert len(lines) > 1
        assert lines[-1].endswith("more")


def test_long_attribute_names_are_not_truncated():
    names = [f"customer_satisfaction_score_{year}" for year in (2023, 2024)]
    (page,) = build_counts_style_pages(fit_inline_csv(f"{','.join(names)},y / 1,1,a / 1,2,b / 2,1,c / 2,2,c"))
    for name in names:
        assert any(" ".join(card).startswith(f"{name.replace('_', ' ')}?") for card in list_box_lines(page, "card"))


@pytest.mark.slow
def test_large_tree_continues_on_cross_referenced_detail_pages():
    rows = [(*map(str, bits), str(sum(bits) % 2)) for bits in itertools.product((0, 1), repeat=6)]
    model = fit_frame(pd.DataFrame(rows, columns=list("abcdefy")), algorithm="id3")
    assert_valid_layout(build_expanded_scene(model))
    pages = build_counts_style_pages(model)
    cards = [card for page in pages for card in list_box_lines(page, "card")]
    leaf_cards = [card for card in cards if len(card) == 2 and card[1].startswith("1 ") and "?" not in card[0]]
    assert len(leaf_cards) == 64
    references = [text for page in pages for text in list_scene_texts(page) if text.startswith("see slide")]
    # Small subtrees share a page, which has one heading for each reference to it.
    heading_page_numbers = [
        page_number
        for page_number, page in enumerate(pages, 1)
        for text in list_scene_texts(page)
        if text.startswith("Where a: ")
    ]
    assert sorted(int(text.split()[-1]) for text in references) == heading_page_numbers
    assert set(heading_page_numbers) == set(range(2, len(pages) + 1))
