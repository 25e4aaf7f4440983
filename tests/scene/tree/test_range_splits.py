"""Successive splits on one ordered attribute are drawn as one node, and every node has a summary."""

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.document.document import DisplayOptions
from dtviewer.scene.shapes import Box, Drawing, Rect
from dtviewer.scene.theme import THEMES
from dtviewer.scene.tree.cards import NodeContent, build_card
from dtviewer.scene.tree.expansion import resolve_expanded_branches
from dtviewer.scene.tree.node_content import NodeContentProvider, NodeRef
from dtviewer.scene.tree.orientation import create_oriented_view
from dtviewer.scene.tree.range_splits import MAX_RANGE_COUNT
from dtviewer.scene.tree.tree_scene import TreeView
from tests.helpers.models import fit_frame
from tests.helpers.range_tables import TENURE_RANGES, create_tenure_frame
from tests.helpers.scene_checks import assert_valid_layout, find_boxes, is_inside, list_scene_texts

ROOT = NodeRef(0)
VIEWPORT_SIZE = (900, 500)


def build_tree_scene(model, *, is_horizontal=False, **options):
    provider = NodeContentProvider(model, DisplayOptions(visible_level_count=99, **options), THEMES["light"])
    view = TreeView(provider, ROOT, is_horizontal=False)
    view = create_oriented_view(view, VIEWPORT_SIZE, is_horizontal=is_horizontal)
    return view.build_tree_scene(resolve_expanded_branches(view, {}), VIEWPORT_SIZE)


def list_root_labels(tree_scene):
    return [tree_scene.nodes[child].content.edge_label for child in tree_scene.graph.successors(ROOT)]


@pytest.fixture(scope="module")
def model():
    return fit_frame(create_tenure_frame(), pruning="none", selection="adjusted")


@pytest.mark.parametrize("is_horizontal", [False, True])
def test_successive_splits_share_one_node(model, is_horizontal):
    tree_scene = build_tree_scene(model, is_horizontal=is_horizontal)
    assert list_root_labels(tree_scene) == TENURE_RANGES
    assert len(tree_scene.list_card_nodes(ROOT)) == 3
    assert "360 rows" in list_scene_texts(tree_scene.scene)
    assert_valid_layout(tree_scene.scene)


@pytest.mark.parametrize("options", [{"merges_ranges": False}, {"style": "counts"}])
def test_binary_form_has_every_node(model, options):
    assert len(build_tree_scene(model, **options).nodes) == len(model.tree)


def test_lesson_tree_stays_binary():
    lesson_model = fit_frame(create_tenure_frame().head(72).iloc[::2], algorithm="cart", pruning="none")
    assert lesson_model.uses_lesson_presentation
    assert len(build_tree_scene(lesson_model, style="answers").nodes) == len(lesson_model.tree) > 3


def test_missing_values_are_labelled_on_one_range():
    frame = pd.concat(
        [create_tenure_frame(), pd.DataFrame({"tenure": [np.nan] * 30, "spend": 60.0})], ignore_index=True
    )
    labels = list_root_labels(build_tree_scene(fit_frame(frame, pruning="none", selection="adjusted")))
    assert labels == ["≤\xa01", "2 to 15 or missing", "16 to 55", "≥\xa056"]


def test_ordered_categories_are_merged_in_order():
    sizes = ["small", "medium", "large", "huge"]
    frame = pd.DataFrame(
        {"size": pd.Categorical(sizes * 30, sizes, ordered=True), "price": [1.0, 5.0, 20.0, 30.0] * 30}
    )
    assert list_root_labels(build_tree_scene(fit_frame(frame, pruning="none"))) == sizes


def test_dates_are_merged():
    frame = create_tenure_frame()
    frame["tenure"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(frame["tenure"], unit="D")
    labels = list_root_labels(build_tree_scene(fit_frame(frame, pruning="none")))
    assert len(labels) == 4
    assert labels[1].replace("\xa0", " ") == "from 3 Jan 2024 to 16 Jan 2024"


def test_branch_with_one_value_names_it_in_binary_form():
    frame = pd.DataFrame({"children": [0, 1, 2, 3, 4] * 30, "spend": [0.0, 0.0, 50.0, 60.0, 60.0] * 30})
    tree_scene = build_tree_scene(fit_frame(frame, pruning="none", selection="adjusted"), merges_ranges=False)
    assert [node.content.edge_label for node in tree_scene.nodes.values()] == ["", "≤\xa01", "≥\xa02", "2", "≥\xa03"]


def test_range_count_is_limited():
    values = np.tile(np.arange(40), 5)
    tree_scene = build_tree_scene(fit_frame(pd.DataFrame({"x": values, "y": values * 1.0}), pruning="none"))
    assert len(list_root_labels(tree_scene)) == MAX_RANGE_COUNT
    assert sum(node.content.node_type == "leaf" for node in tree_scene.nodes.values()) == 40


def test_split_with_test_result_keeps_its_card():
    ctree_model = fit_frame(create_tenure_frame(), algorithm="ctree")
    assert len(build_tree_scene(ctree_model).nodes) == len(ctree_model.tree) > 3


def test_node_numbers_and_gains_cover_merged_splits(model):
    tree_scene = build_tree_scene(model, details=("number", "score"))
    *gain_lines, number_line = tree_scene.nodes[ROOT].content.lines
    numbers = ", ".join(str(node) for node in np.flatnonzero(~model.tree.is_leaf))
    assert number_line == f"nodes {numbers}"
    assert len(gain_lines) == 3


def test_unstable_merged_split_dashes_only_its_branches(model):
    tree_scene = build_tree_scene(model)
    split_ref = tree_scene.list_card_nodes(ROOT)[-1]
    scene = tree_scene.mark_unstable_splits([split_ref.node])
    assert [box.role for box, _ in find_boxes(scene, "card", "label") if box.dashed] == ["label", "label"]


def test_export_option_selects_binary_form(tmp_path):
    fitted = dtviewer.fit(create_tenure_frame(), "spend", pruning="none")
    fitted.export(tmp_path / "ranges.dot")
    fitted.export(tmp_path / "binary.dot", ranges=False)
    assert (tmp_path / "ranges.dot").read_text().count("->") == 4
    assert (tmp_path / "binary.dot").read_text().count("->") == 6


def test_inset_is_drawn_inside_card():
    inset = Drawing([Box(Rect(0, 0, 120, 30), fill="#123456")], 120, 30)
    content = NodeContent(node_type="split", title="age", lines=(), bar_segments=(), tint_colour="", inset=inset)
    card = build_card(content, THEMES["light"], is_horizontal=False)
    body, inset_box = card.drawing.shapes
    assert is_inside(inset_box.rect, card.body_rect)
    assert inset_box.rect.y >= body.lines[-1].rect.bottom
