"""The lecture on pruning shows the steps of its own rule, in their tree, with figures that agree."""

import re
from collections import Counter

import pytest

from dtviewer.scene.shapes import Box
from dtviewer.scene.theme import THEMES
from dtviewer.teaching.sample_models import fit_sample
from tests.helpers.lectures import build_slides, create_context, get_title
from tests.helpers.models import NULL_PROGRESS, create_random_frame, load_sample_frame, read_inline_frame
from tests.helpers.scene_checks import assert_valid_layout, find_boxes, join_page_texts, list_box_lines
from tests.helpers.weakest_link import list_reference_steps

pytestmark = pytest.mark.slow

STEP_TITLE = re.compile(r"Step (\d+): at α = (\S+), ")


def parse_number(text):
    return float(text.replace("−", "-").replace(",", ""))


def list_outlined_cards(slide):
    """Return the lines of each card that has a solid outline in the accent colour."""
    outlines = [
        shape.rect.with_transform(x, y, scale)
        for drawing, x, y, scale in slide.items
        for shape in drawing.shapes
        if isinstance(shape, Box) and shape.stroke == THEMES["light"].accent
    ]
    cards = [
        box for box, rect in find_boxes(slide, "card") if any(outline.contains(*rect.centre) for outline in outlines)
    ]
    return [[line.text for line in box.lines] for box in cards]


def assert_steps_are_weakest_links(context):
    """Assert that each step's slide marks the reference's subtrees, and return the reference steps shown."""
    expected_steps = list_reference_steps(context.model)
    tree = context.model.unpruned_tree
    shown_steps = {}
    for slide in build_slides("pruning", context):
        assert_valid_layout(slide)
        match = STEP_TITLE.match(get_title(slide))
        if not match:
            continue
        expected = expected_steps[int(match[1]) - 1]
        shown_steps[int(match[1])] = expected
        assert parse_number(match[2]) == pytest.approx(expected.alpha, rel=0.006, abs=1e-9)
        assert f"gives {expected.leaf_count} lea" in join_page_texts([slide])
        marked_cards = list_outlined_cards(slide)
        expected_names = sorted(tree.get_split(node).column.display_name for node in expected.pruned_nodes)
        marked_names = [card[0].split(" ≤")[0] for card in marked_cards]
        collapsed_count = sum(map(int, re.findall(r"(\d+) tied below", join_page_texts([slide]))))
        assert Counter(marked_names) <= Counter(expected_names)
        assert len(marked_names) + collapsed_count == len(expected_names)
        assert {card[-1] for card in marked_cards} == {f"g = {match[2]}"}
        strengths = [
            parse_number(card[-1][4:]) for card in list_box_lines(slide, "card") if card[-1].startswith("g = ")
        ]
        assert min(strengths) == parse_number(match[2])
    assert list(shown_steps) == list(range(min(shown_steps), max(shown_steps) + 1))
    assert len(shown_steps) == min(3, len(expected_steps))
    return list(shown_steps.values())


def test_hitters_steps_are_the_weakest_links_that_lead_to_the_pruned_tree():
    context = fit_sample("hitters", NULL_PROGRESS)
    assert assert_steps_are_weakest_links(context)[-1].leaf_count == context.model.tree.leaf_count


@pytest.mark.parametrize("name", ["hitters", "penguins", "restaurant"])
@pytest.mark.parametrize("pruning", ["slide", "cost_complexity"])
def test_steps_of_samples_are_the_weakest_links(name, pruning):
    assert_steps_are_weakest_links(create_context(load_sample_frame(name), pruning=pruning))


def test_tied_links_are_marked_together():
    frame = read_inline_frame("x,y / 1,0.5 / 2,1.5 / 3,10.5 / 4,11.5 / 5,100.5 / 6,101.5 / 7,110.5 / 8,111.5")
    context = create_context(frame, pruning="cost_complexity", alpha=0.0, min_leaf=1, min_split=2)
    assert [len(step.pruned_nodes) for step in assert_steps_are_weakest_links(context)] == [4, 2, 1]


@pytest.mark.parametrize(("selection", "has_penalty"), [("adjusted", True), ("raw", False)])
def test_rule_names_the_penalty_only_if_it_applies(selection, has_penalty):
    slides = build_slides("pruning", create_context(create_random_frame(0, 300, 0), selection=selection))
    assert ("P(Tₜ)" in join_page_texts(slides[2:3])) == has_penalty


def test_weather_says_that_it_cannot_show_overfitting_and_hitters_can():
    slides = build_slides("pruning", fit_sample("weather", NULL_PROGRESS))
    assert "does not show overfitting" in get_title(slides[1])
    assert "open the Hitters sample" in join_page_texts(slides[1:2])
    assert all("21.4%" in join_page_texts([slides[index]]) for index in (1, -2, -1))
    hitters_slides = build_slides("pruning", fit_sample("hitters", NULL_PROGRESS))
    assert get_title(hitters_slides[1]) == "Beyond 6 leaves, the tree fits noise: it overfits"
    assert "Hitters sample" not in join_page_texts(hitters_slides)


def test_second_score_of_the_pruned_tree_is_explained():
    slides = build_slides("pruning", create_context(load_sample_frame("cpu"), pruning="cost_complexity"))
    assert "repeated inside each fold" in join_page_texts(slides[-1:])


@pytest.mark.parametrize(
    ("pruning", "measure"), [("pessimistic", "expected errors"), ("reduced_error", "held-out errors")]
)
def test_bottom_up_steps_are_marked_in_the_whole_tree(pruning, measure):
    slides = build_slides("pruning", create_context(load_sample_frame("penguins"), pruning=pruning))
    step_slides = [slide for slide in slides if re.match("(Prune|Keep) “", get_title(slide))]
    assert [get_title(slide)[:4] for slide in step_slides][-2:] == ["Prun", "Keep"]
    for slide in step_slides:
        (marked_card,) = list_outlined_cards(slide)
        assert f"“{marked_card[0]}”" in get_title(slide)
        assert list_box_lines(slide, "card")[0][0].startswith("flipper length")
        assert measure in join_page_texts([slide])
    assert all(any(slide.speaker_notes) for slide in slides)


def test_subtree_raising_is_reported():
    slides = build_slides("pruning", create_context(load_sample_frame("restaurant"), pruning="pessimistic"))
    assert "Fri had been raised" in join_page_texts(slides)
