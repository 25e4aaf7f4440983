"""Every split of a node with ranges can be selected, folded and stepped through."""

import pytest
from PySide6.QtCore import Qt

from dtviewer.scene.tree.node_content import NodeRef
from tests.helpers.gui_actions import assert_change_is_undoable_and_saved, press_keys
from tests.helpers.range_tables import create_tenure_frame

RANGE_CARD_COUNT = 5
BINARY_CARD_COUNT = 7


@pytest.fixture
def tenure_app(app, tmp_path):
    create_tenure_frame().to_csv(tmp_path / "tenure.csv", index=False)
    app.drop_file(tmp_path / "tenure.csv")
    app.session.update_display_options("Direction", direction="down")
    app.wait_until_idle()
    assert len(app.canvas.tree_scene.nodes) == RANGE_CARD_COUNT
    return app


def list_root_splits(app):
    return [node_ref.node for node_ref in app.canvas.tree_scene.list_card_nodes(NodeRef(0))]


def test_repeated_clicks_cycle_through_splits(tenure_app):
    for expected_node in [*list_root_splits(tenure_app)[1:], 0]:
        tenure_app.click_node()
        assert tenure_app.selection.node == expected_node
        assert tenure_app.selection.split_scores.node == expected_node
        assert bool(tenure_app.canvas.overlay.links) == (expected_node != 0)


def test_keys_reach_and_fold_merged_split(tenure_app):
    splits = list_root_splits(tenure_app)
    tenure_app.canvas.setFocus()
    press_keys(tenure_app, Qt.Key.Key_Down, Qt.Key.Key_Down)
    assert tenure_app.selection.node == splits[2]
    press_keys(tenure_app, Qt.Key.Key_Space)
    assert tenure_app.canvas.tree_scene.nodes[NodeRef(splits[2])].content.node_type == "collapsed"
    press_keys(tenure_app, Qt.Key.Key_Space)
    assert list_root_splits(tenure_app) == splits
    press_keys(tenure_app, Qt.Key.Key_Up)
    assert tenure_app.selection.node == splits[1]


def test_search_visits_every_split(tenure_app):
    tenure_app.tree_controller.search_for_attribute("tenure")
    visited_nodes = []
    for _ in range(3):
        visited_nodes.append(tenure_app.selection.node)
        tenure_app.tree_controller.go_to_next_match()
    assert visited_nodes == sorted(list_root_splits(tenure_app))


@pytest.mark.parametrize(("entry_step", "expected_step"), [(0, 0), (1, 3)])
def test_stepping_uses_binary_form(tenure_app, entry_step, expected_step):
    tree_controller = tenure_app.tree_controller
    tree_controller.go_to_step(entry_step)
    tenure_app.wait_until_idle()
    assert len(tree_controller.step_nodes) == 3
    assert tree_controller.current_step == expected_step
    tree_controller.go_to_step(None)
    tenure_app.wait_until_idle()
    assert len(tenure_app.canvas.tree_scene.nodes) == RANGE_CARD_COUNT


def test_binary_form_is_undoable_and_saved(tenure_app, dialog_stub, tmp_path):
    tenure_app.trigger_command("ranges")
    assert_change_is_undoable_and_saved(tenure_app, dialog_stub, tmp_path)
    assert len(tenure_app.canvas.tree_scene.nodes) == BINARY_CARD_COUNT
