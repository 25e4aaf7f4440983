"""Folding, focus and the limits on how many nodes are displayed."""

import pytest

from dtviewer.scene.tree.node_content import NodeRef
from tests.helpers.gui_actions import write_parity_csv
from tests.helpers.gui_driver import write_csv
from tests.helpers.scene_checks import list_scene_texts


def show_levels(app, text):
    app.trigger_menu_item(app.tree_pane.levels_menu, text)


def test_folding_and_focus_do_not_refit(app):
    app.open_sample("weather")
    fitted_model = app.fitted_model
    app.double_click_node(app.find_node("Sunny"))
    assert "2 leaves · 5 rows" in list_scene_texts(app.canvas.scene)
    app.click_node("Rainy")
    app.trigger_command("focus")
    assert app.get_card_titles() == ["Windy?", "Yes", "No"]
    assert app.tree_pane.breadcrumb.isVisible()
    app.trigger_command("unfocus")
    show_levels(app, "1 level")
    assert len(app.get_card_titles()) == 4
    assert app.fitted_model is fitted_model


@pytest.mark.slow
def test_large_tree_opens_readable_and_stays_in_viewport_after_shrinking(app, tmp_path):
    app.drop_file(write_parity_csv(tmp_path))
    app.set_setting("algorithm", "ID3")
    assert app.fitted_model.tree.leaf_count == 64
    assert len(app.get_card_titles()) < 127
    assert app.canvas.camera.zoom >= 0.77
    show_levels(app, "All levels")
    assert len(app.get_card_titles()) == 127
    app.canvas.zoom_by(20)
    app.canvas.centre_on((app.canvas.scene.width, app.canvas.scene.height))
    app.set_setting("max_depth", 2)
    assert all(app.canvas.rect().contains(app.get_node_position(node)) for node in range(7))


@pytest.mark.slow
def test_high_cardinality_split_limits_tooltip_and_branches(app, tmp_path):
    rows = " / ".join(f"c{row % 5000},{'ab'[row % 5000 % 3 == 0]}" for row in range(10_000))
    app.drop_file(write_csv(tmp_path, f"code,y / {rows}"))
    app.set_setting("pruning", "None")
    assert len(app.canvas.get_tooltip_at(app.canvas.tree_scene.get_body_rect(NodeRef(1)).centre)) < 1_000
    app.set_setting("algorithm", "ID3")
    assert app.fitted_model.tree.leaf_count == 5_000
    card_count = len(app.get_card_titles())
    assert card_count < 20
    assert any(title.endswith("more branches") for title in app.get_card_titles())
    app.tree_controller.toggle_fold(
        next(node_ref for node_ref in app.canvas.tree_scene.node_refs if node_ref.overflow_start)
    )
    app.wait_until_idle()
    assert len(app.get_card_titles()) == card_count + 40


@pytest.mark.slow
def test_manual_edits_folds_and_focus_survive_new_missing_values(app):
    app.open_sample("penguins")
    right_child = app.find_node("> 206")
    app.selection.select_node(right_child)
    app.trigger_command("leaf")
    app.selection.select_node(1)
    app.trigger_command("focus")
    app.trigger_command("fold")
    flipper_lengths = app.table_pane.model.frame["flipper_length_mm"]
    app.selection.select_node(0)
    app.wait_until_idle()
    app.edit_cell(int(flipper_lengths.argmax()), app.table_pane.model.column_names.index(flipper_lengths.name), "")
    tree = app.fitted_model.tree
    assert not app.fitted_model.training.stale_edits
    assert tree.is_leaf[app.find_node("> 206 or missing")]
    assert app.canvas.tree_scene.view.root.node == app.find_node("≤ 206")
    assert len(app.get_card_titles()) == 1
