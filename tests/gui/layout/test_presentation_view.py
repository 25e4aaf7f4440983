"""Full-screen presentation."""

import pytest
from PySide6.QtCore import Qt

from dtviewer.gui.style.typography import get_font_pixels
from dtviewer.gui.views.registry import VIEWS
from dtviewer.gui.views.view import Page
from tests.helpers.gui_actions import press_keys
from tests.helpers.scene_checks import list_scene_texts


@pytest.mark.slow
def test_presenter_keys_step_through_tree_in_full_screen(app):
    app.open_sample("weather")
    initial_size = app.canvas.size()
    press_keys(app, Qt.Key.Key_F11)
    presentation_view = app.presentation.view
    assert app.window.isFullScreen()
    assert app.canvas.isVisible()
    assert not any(widget.isVisible() for widget in (app.table_pane, app.main_view.toolbar, app.window.menuBar()))
    headings = []
    for _ in range(5):
        press_keys(app, Qt.Key.Key_PageDown)
        headings.append(presentation_view.heading.text())
    assert headings[:2] == ["All rows start at the root", "Step 1 of 3: split on Outlook"]
    assert app.tree_controller.current_step is None
    assert not headings[-1].startswith("Step")

    press_keys(app, Qt.Key.Key_PageUp, Qt.Key.Key_PageUp, Qt.Key.Key_F5)
    assert list_scene_texts(presentation_view.rows_panel.chart.scene).count("Rainy") == 5
    press_keys(app, Qt.Key.Key_F5)
    assert {"Windy", "0.9710"} <= set(list_scene_texts(presentation_view.side_panel.chart.scene))
    press_keys(app, Qt.Key.Key_A, Qt.Key.Key_2)
    assert presentation_view.side_panel.heading.text().startswith("Temperature")
    press_keys(app, Qt.Key.Key_B)
    assert not app.canvas.isVisible()
    press_keys(app, Qt.Key.Key_PageDown)
    assert app.canvas.isVisible()
    assert app.tree_controller.current_step == 2

    press_keys(app, Qt.Key.Key_End, Qt.Key.Key_Escape)
    assert not app.window.isFullScreen()
    assert app.table_pane.isVisible()
    assert app.canvas.size() == initial_size
    assert app.canvas.hasFocus()
    assert app.tree_pane.footer.leaf_count_label.font().pointSizeF() == app.window.font().pointSizeF()


@pytest.mark.slow
@pytest.mark.parametrize("size", [(1024, 768), (1920, 1080)])
def test_presented_text_is_as_large_as_slide_text(app, size):
    app.open_sample("weather")
    press_keys(app, Qt.Key.Key_F11)
    app.window.setGeometry(0, 0, *size)
    app.wait_until_idle()
    assert app.canvas.camera.zoom >= size[1] / 540
    for key in (Qt.Key.Key_R, Qt.Key.Key_S, Qt.Key.Key_A):
        press_keys(app, key)
        view = app.presentation.view
        chart = view.rows_panel.chart if key == Qt.Key.Key_R else view.side_panel.chart
        assert chart.camera.zoom >= 0.7 * size[1] / 540
        assert chart.scene.height * chart.camera.zoom <= chart.height()


@pytest.mark.slow
def test_comparison_is_presented_with_names_and_scores(app):
    app.open_sample("weather")
    app.trigger_command("pin")
    app.set_setting("algorithm", "CART")
    press_keys(app, Qt.Key.Key_F11)
    trees = app.compared_trees
    assert app.presentation.view.isAncestorOf(trees)
    assert app.presentation.view.heading.text() == "ID3 vs. CART"
    assert trees.headings[0].scores_label.isVisible()
    assert trees.headings[0].scores_label.text().startswith("Training accuracy 100% · Validation accuracy 79%")

    press_keys(app, Qt.Key.Key_Right, Qt.Key.Key_Right)
    assert app.presentation.view.heading.text().startswith("Step 1 of")
    assert len(trees.current_canvas.selectable_nodes) == 3
    press_keys(app, Qt.Key.Key_End, Qt.Key.Key_Escape)
    assert app.main_view.get_page(Page.COMPARE).isAncestorOf(trees)
    assert trees.current_canvas.hasFocus()
    assert not trees.headings[0].scores_label.isVisible()
    for widget in (trees.current_canvas, trees.headings[0].name_label):
        assert widget.font().pointSizeF() == app.window.font().pointSizeF()


@pytest.mark.slow
@pytest.mark.parametrize("page", [Page.RULES, Page.EVALUATE, Page.EXPLAIN])
def test_presenting_from_a_page_shows_its_chart_and_returns_to_it(app, page):
    app.open_sample("penguins")
    app.open_page(page)
    press_keys(app, Qt.Key.Key_F11)
    side_panel = app.presentation.view.side_panel
    assert app.canvas.isVisible()
    assert side_panel.isVisible()
    assert list_scene_texts(side_panel.chart.scene)
    app.trigger_command("next tree view")
    assert app.view_manager.active_view.page is Page.TREE
    press_keys(app, Qt.Key.Key_Escape)
    assert app.main_view.get_page(page).isVisible()


@pytest.mark.slow
def test_docked_chart_follows_the_slider_which_leaves_the_keys(app):
    app.open_sample("penguins")
    app.view_manager.dock_view(VIEWS["accuracy"])
    app.view_manager.set_active_view(VIEWS["criteria"])
    press_keys(app, Qt.Key.Key_F11)
    assert app.view_manager.active_view is VIEWS["accuracy"]
    chart = app.presentation.view.side_panel.chart
    initial_texts = list_scene_texts(chart.scene)
    initial_leaf_count = app.fitted_model.tree.leaf_count
    press_keys(app, *[Qt.Key.Key_Minus] * 3)
    assert app.fitted_model.tree.leaf_count < initial_leaf_count
    assert list_scene_texts(chart.scene) != initial_texts

    app.tree_pane.footer.size_slider.setFocus()
    app.wait_until_idle()
    press_keys(app, Qt.Key.Key_Right)
    assert app.tree_controller.current_step == 0


@pytest.mark.slow
def test_pinning_while_presenting_switches_trees_at_the_same_text_size(app):
    app.open_sample("weather")
    press_keys(app, Qt.Key.Key_F11)
    point_size = app.canvas.font().pointSizeF()
    assert point_size > app.window.font().pointSizeF()
    app.trigger_command("pin")
    assert app.compared_trees.isVisible()
    assert app.compared_trees.current_canvas.font().pointSizeF() == point_size
    app.trigger_command("pin")
    assert app.canvas.isVisible()
    press_keys(app, Qt.Key.Key_Escape)
    assert app.view_manager.current_page is Page.TREE


@pytest.mark.slow
def test_key_hints_fit_a_small_screen(app):
    app.open_sample("weather")
    press_keys(app, Qt.Key.Key_F11, Qt.Key.Key_H)
    app.window.setGeometry(0, 0, 1024, 700)
    app.wait_until_idle()
    key_hints = app.presentation.view.key_hints
    font = key_hints.create_fitted_font()
    assert key_hints.measure_width(font) <= key_hints.width()
    assert get_font_pixels(font) >= 11
