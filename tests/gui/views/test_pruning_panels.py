"""The pruning curve, its slider and the pruning steps."""

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from dtviewer.gui.views.registry import VIEWS
from tests.helpers.gui_actions import click_region
from tests.helpers.gui_driver import LEFT_BUTTON, wait_until
from tests.helpers.models import create_random_frame
from tests.helpers.scene_checks import list_scene_texts


@pytest.mark.slow
def test_dragging_slider_visits_every_tree_size(app):
    app.open_sample("penguins")
    app.view_manager.dock_view(VIEWS["pruning"])
    app.wait_until_idle()
    panel = app.get_panel("pruning")
    curve = app.view_manager.context.pruning_state.curve
    auto_leaf_count = app.fitted_model.tree.leaf_count
    unpruned_tree = app.fitted_model.unpruned_tree
    slider = panel.slider
    leaf_counts = []
    centre_y = slider.height() // 2
    handle_x = round(slider.track_positions[-1])
    QTest.mousePress(slider, LEFT_BUTTON, pos=QPoint(handle_x, centre_y))
    for x in range(slider.width(), -40, -10):
        QTest.mouseMove(slider, QPoint(x, centre_y))
        wait_until(lambda: not app.window.jobs.running_jobs)
        leaf_counts.append(app.canvas.tree_scene.view.content_provider.tree.leaf_count)
    QTest.mouseRelease(slider, LEFT_BUTTON, pos=QPoint(0, centre_y))
    assert list(dict.fromkeys(leaf_counts)) == curve.leaf_counts.tolist()
    assert app.fitted_model.unpruned_tree is unpruned_tree

    click_region(panel.chart, len(curve.leaf_counts) - 3)
    app.wait_until_idle()
    assert app.fitted_model.tree.leaf_count == 3
    app.click_widget(panel.pruned_branches_checkbox)
    assert any(node_ref.kind == "pruned" for node_ref in app.canvas.tree_scene.node_refs)
    app.click_widget(panel.auto_size_button)
    assert app.fitted_model.tree.leaf_count == auto_leaf_count


@pytest.mark.slow
def test_slider_handle_aligns_with_chart_marker(app):
    app.open_sample("cpu")
    app.set_setting("pruning", "Cost-complexity")
    panel = app.open_view("pruning")
    for value in (0, 5, panel.slider.maximum()):
        panel.slider.setValue(value)
        app.wait_until_idle()
        marker = panel.chart.scene.items[-1].drawing.shapes[0].points[0]
        assert panel.slider.track_positions[-1] == pytest.approx(panel.chart.map_from_scene(marker).x())


@pytest.mark.slow
def test_slider_auto_size_and_notice_set_leaf_count(app, tmp_path):
    create_random_frame(0, 4000, 0, missing_fraction=0).round(3).to_csv(tmp_path / "t.csv", index=False)
    app.drop_file(tmp_path / "t.csv")
    panel = app.open_view("pruning")
    panel.slider.setValue(3)
    app.wait_until_idle()
    assert app.fitted_model.tree.leaf_count == 4
    assert app.fitted_model.training.resolved_config.pruning == "slide"
    app.click_widget(panel.auto_size_button)
    assert app.fitted_model.tree.leaf_count == 12
    app.click_notice_action("Most accurate")
    assert app.fitted_model.tree.leaf_count > 12
    assert not any("clearly better" in notice for notice in app.notice_texts)


@pytest.mark.slow
def test_curve_marks_validation_error_of_reduced_error_pruning(app):
    app.open_sample("penguins")
    panel = app.open_view("pruning")
    app.set_setting("pruning", "Reduced error")
    assert f"● this tree: {100 * app.evaluation_state.evaluation.error:.3g}%" in list_scene_texts(panel.chart.scene)


@pytest.mark.slow
def test_pruned_node_shows_leaf_and_subtree_errors(app):
    app.open_sample("restaurant")
    app.set_setting("pruning", "Pessimistic")
    app.click_node("Full")
    assert {"Leaf R(t)", "Subtree R(Tₜ)"} <= set(list_scene_texts(app.open_view("pruning step").chart.scene))
