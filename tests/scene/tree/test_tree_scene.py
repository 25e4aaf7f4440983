"""The cards, edges and edge labels of a fully expanded tree."""

import re

import pandas as pd
import pytest

from tests.helpers.models import fit_frame
from tests.helpers.scene_builders import build_expanded_scene, fit_inline_csv
from tests.helpers.scene_checks import find_boxes, join_page_texts, list_box_lines


def test_threshold_label_omits_floating_point_error():
    scene = build_expanded_scene(fit_inline_csv("x,y / 0.1,a / 0.2,b"))
    assert list_box_lines(scene, "label") == [["≤ 0.15"], ["> 0.15"]]


def test_missing_value_split_labels():
    scene = build_expanded_scene(fit_inline_csv("x,y / 1,a / 2,a / ,b / ,b", algorithm="cart", pruning="none"))
    assert list_box_lines(scene, "label") == [["has a value"], ["missing"]]


@pytest.fixture
def rare_class_scene():
    frame = pd.DataFrame({"g": ["p"] * 1000 + ["q"] * 1000, "y": ["yes"] + ["no"] * 1995 + ["yes"] * 4})
    return build_expanded_scene(fit_frame(frame, algorithm="id3"), details=("shares",), style="counts")


def test_rare_class_rates_stay_distinct(rare_class_scene):
    assert re.findall(r"([\d.]+)% yes", join_page_texts([rare_class_scene]))[1:] == ["0.1", "0.4"]


def test_rare_class_bar_is_visible(rare_class_scene):
    assert min(rect.width for _, rect in find_boxes(rare_class_scene, "")) > 1


def test_tied_prediction_is_marked():
    scene = build_expanded_scene(fit_inline_csv("x,y / 1,a / 1,b"))
    assert list_box_lines(scene, "card")[0][0] == "a (tie)"


def test_leaves_name_each_of_many_classes():
    names = [f"class {letter}" for letter in "abcdefghijklmno"]
    scene = build_expanded_scene(fit_frame(pd.DataFrame({"x": range(15), "y": names})))
    assert set(names) <= {card[0] for card in list_box_lines(scene, "card")}


@pytest.mark.slow
def test_deep_tree_scene_has_every_node():
    model = fit_frame(pd.DataFrame({"x": range(1500), "y": ["a", "b"] * 750}), pruning="none")
    assert len(build_expanded_scene(model, merges_ranges=False).items) == 2999


def test_edge_width_is_proportional_to_row_count():
    links = build_expanded_scene(fit_inline_csv("x,y / p,a / p,a / p,a / q,b")).links
    assert links[0].width == pytest.approx(3 * links[1].width)
