"""What is visible at each screen size."""

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QAbstractSpinBox, QComboBox, QScrollArea, QSplitter

from dtviewer.gui.dialogs.export_dialog import ExportDialog
from dtviewer.gui.views.view import Page

SCREEN_SIZES = [(1024, 700), (1366, 740), (1920, 1040)]


def get_area(widget):
    return widget.width() * widget.height()


def list_visible_controls(app):
    widget_types = QAbstractButton, QComboBox, QAbstractSpinBox
    return [
        widget for widget_type in widget_types for widget in app.window.findChildren(widget_type) if widget.isVisible()
    ]


def has_scroll_area_ancestor(widget):
    return widget is not None and (isinstance(widget, QScrollArea) or has_scroll_area_ancestor(widget.parentWidget()))


def is_tree_fully_visible(app):
    return len(app.canvas.tree_scene.node_refs) == len(app.fitted_model.tree) and not app.canvas.minimap.isVisible()


@pytest.mark.slow
@pytest.mark.parametrize("size", SCREEN_SIZES)
def test_small_samples_are_fully_visible(open_window, size):
    app = open_window(size)
    app.open_sample("weather")
    view = app.table_pane.view
    assert view.horizontalScrollBar().maximum() == 0
    assert view.verticalScrollBar().maximum() == 0
    assert app.gain_panel.view.verticalScrollBar().maximum() == 0
    assert get_area(app.canvas) > max(map(get_area, (app.table_pane, app.gain_panel, app.tree_page.split_details)))
    assert len(list_visible_controls(app)) <= 36
    for sample in ("two-of-three", "gems"):
        app.open_sample(sample)
        assert is_tree_fully_visible(app), sample


def test_lesson_tree_fills_two_fifths_of_laptop_screen(open_window):
    app = open_window((1366, 768))
    app.open_sample("weather")
    assert get_area(app.canvas) >= 0.4 * 1366 * 768


@pytest.mark.slow
def test_canvas_fills_two_fifths_of_laptop_screen(open_window, wide_table_path):
    app = open_window((1366, 768))
    app.drop_file(wide_table_path)
    assert app.window.banner.visible_notices
    assert app.fitted_model.tree.leaf_count == 12
    assert get_area(app.canvas) >= 0.4 * 1366 * 768
    assert is_tree_fully_visible(app)
    assert app.canvas.camera.zoom >= 0.9
    assert app.table_pane.view.viewport().height() >= 4 * app.table_pane.view.rowHeight(0)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["Single tree", "Random forest"])
def test_no_control_is_clipped_on_small_screen(open_window, model):
    app = open_window((1024, 700))
    app.open_sample("penguins")
    app.set_setting("ensemble", model)
    app.trigger_command("pin")
    for page in Page:
        app.open_page(page)
        assert app.window.size().toTuple() == (1024, 700)
        for control in list_visible_controls(app):
            visible_width = control.visibleRegion().boundingRect().width()
            is_scrolled_away = not visible_width and has_scroll_area_ancestor(control)
            assert visible_width == control.width() or is_scrolled_away, (page, control.accessibleName())


@pytest.mark.slow
@pytest.mark.parametrize("size", SCREEN_SIZES)
def test_toolbar_controls_never_move(open_window, size):
    app = open_window(size)
    app.open_sample("weather")
    toolbar = app.main_view.toolbar
    buttons = [button for name, button in toolbar.buttons.items() if name != "regrow"]  # only for imported models
    controls = [toolbar.target_box, *toolbar.fields.values(), *buttons]

    def list_positions():
        return [control.mapTo(app.window, QPoint()) for control in controls]

    positions = list_positions()
    assert max(position.y() for position in positions) - min(position.y() for position in positions) < 5
    app.open_sample("penguins")
    app.set_setting("ensemble", "Random forest")
    app.set_setting("trees", 5)
    app.window.banner.show_error("An error.")
    app.open_page("evaluate")
    assert list_positions() == positions


@pytest.mark.slow
def test_panes_keep_their_positions_between_tables(app):
    def list_geometries():
        return [pane.geometry() for pane in (app.canvas, app.gain_panel, app.tree_page.split_details)]

    app.open_sample("penguins")
    geometries = list_geometries()
    app.open_sample("cpu")
    assert list_geometries() == geometries


def test_table_position_can_be_chosen(app):
    app.open_sample("weather")
    assert app.tree_page.is_table_beside_tree
    app.trigger_command("table below")
    assert app.table_pane.mapTo(app.window, QPoint()).y() > app.canvas.height()
    app.trigger_command("reset layout")
    assert app.tree_page.is_table_beside_tree


@pytest.mark.slow
def test_new_window_and_export_dialog_fit_screen(app):
    screen = app.window.screen().availableGeometry()
    window = type(app.window)()
    assert screen.contains(window.rect())
    window.deleteLater()
    app.open_sample("penguins")
    app.trigger_command("export")
    assert screen.contains(app.window.findChild(ExportDialog).rect())


@pytest.mark.slow
def test_splitter_position_persists_until_reset(app, open_window):
    app.open_sample("penguins")
    default_width = app.tree_pane.width()
    app.tree_page.findChild(QSplitter).moveSplitter(700, 2)
    moved_width = app.tree_pane.width()
    assert moved_width < default_width - 100
    other_app = open_window()
    other_app.open_sample("penguins")
    assert abs(other_app.tree_pane.width() - moved_width) < 5
    other_app.trigger_command("reset layout")
    assert other_app.tree_pane.width() == default_width


@pytest.mark.slow
def test_charts_scale_with_window(open_window):
    small_app = open_window((1024, 700))
    large_app = open_window((1920, 1040))
    for app in (small_app, large_app):
        app.open_sample("weather")
    assert (
        large_app.get_panel("derivation").chart.camera.zoom > 1.4 * small_app.get_panel("derivation").chart.camera.zoom
    )
    assert large_app.canvas.camera.zoom > 1.4 * small_app.canvas.camera.zoom


@pytest.mark.slow
def test_text_size_scales_fonts_without_resizing_windows(open_window):
    small_app = open_window((1024, 700))
    large_app = open_window((1920, 1040))
    for app in (small_app, large_app):
        app.open_sample("weather")
    widgets = (
        large_app.main_view.score_strip,
        large_app.gain_panel.title,
        large_app.table_pane.view,
        large_app.get_setting_field("target"),
        large_app.window.menuBar(),
    )
    initial_heights = [widget.fontMetrics().height() for widget in widgets]
    try:
        large_app.trigger_command("text 150")
        assert all(
            widget.fontMetrics().height() > 1.35 * height
            for widget, height in zip(widgets, initial_heights, strict=True)
        )
        assert large_app.table_pane.view.rowHeight(0) > large_app.table_pane.fontMetrics().height()
        assert large_app.table_pane.view.verticalScrollBar().maximum() == 0
        assert small_app.window.size().toTuple() == (1024, 700)
    finally:
        large_app.trigger_command("text 100")


def test_status_message_hides_under_pointer(app):
    app.open_sample("weather")
    status_bar = app.window.status_bar
    window_handle = app.window.windowHandle()
    QTest.mouseMove(window_handle, app.window.rect().center())
    status_bar.show_message("Saved weather.dtree")
    assert status_bar.isVisible()
    QTest.mouseMove(window_handle, status_bar.geometry().center())
    assert not status_bar.isVisible()
