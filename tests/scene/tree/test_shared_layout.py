"""Laying out two trees alike."""

import pytest

from dtviewer.document.document import DisplayOptions
from dtviewer.scene.shapes import Line
from dtviewer.scene.theme import THEMES
from dtviewer.scene.tree.orientation import CanvasMetrics
from dtviewer.scene.tree.shared_layout import TreePair
from tests.helpers.datasets import create_shops_frame, create_towns_frame
from tests.helpers.models import NULL_PROGRESS, fit_frame
from tests.helpers.scene_checks import list_scene_texts


def create_tree_pair(models, **display_options):
    return TreePair(models, DisplayOptions(**display_options), THEMES["light"], 600, NULL_PROGRESS)


@pytest.mark.parametrize("size", [(450, 280), (620, 340), (900, 600)])
def test_small_and_large_tree_share_a_direction(size):
    frame = create_towns_frame()
    tree_pair = create_tree_pair([fit_frame(frame, size=2), fit_frame(frame, size=12)])
    for tree_scenes in (tree_pair.build_slide_scenes(size), tree_pair.build_canvas_scenes(CanvasMetrics(size, 1.0))):
        assert tree_scenes[0].view.is_horizontal == tree_scenes[1].view.is_horizontal


def test_lesson_sized_subset_takes_the_current_node_style():
    frame = create_shops_frame(0)
    tree_pair = create_tree_pair([fit_frame(frame[:30]), fit_frame(frame)])
    assert all(provider.prediction_style for provider in tree_pair.content_providers)


def test_dendrograms_have_bars_of_one_length():
    frame = create_shops_frame(0)
    tree_pair = create_tree_pair([fit_frame(frame, size=2), fit_frame(frame, size=4)], direction="right")
    overall_line_offsets = []
    for tree_scene in tree_pair.build_slide_scenes((480, 400)):
        header = tree_scene.scene.items[-1].drawing
        overall_line = next(shape for shape in header.shapes if isinstance(shape, Line))
        overall_line_offsets.append(header.width - overall_line.points[0][0])
    assert overall_line_offsets[0] == pytest.approx(overall_line_offsets[1])


def test_legend_is_repeated_only_if_the_colours_differ():
    frame = create_shops_frame(0)
    model = fit_frame(frame)
    same_target_pair = create_tree_pair([model, fit_frame(frame, size=2)], style="counts")
    assert list_scene_texts(same_target_pair.build_legend(800, 2, has_bars=False)).count("bought:") == 1
    other_target_pair = create_tree_pair([model, fit_frame(frame, target="town")], style="counts")
    assert {"bought:", "town:"} <= set(list_scene_texts(other_target_pair.build_legend(800, 2, has_bars=False)))
