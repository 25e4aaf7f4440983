"""Journeys through the playground."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from dtviewer.gui.views.panels.playground_plane import PLANE_VIEW
from dtviewer.gui.views.view import Page
from dtviewer.scene.charts.playground.plane_chart import PointKey
from tests.helpers.gui_driver import LEFT_BUTTON, write_csv
from tests.helpers.scene_checks import list_scene_texts


@pytest.fixture
def playground_app(app):
    """`app` with the playground opened from the welcome screen."""
    app.click_widget(app.window.welcome_page.buttons["playground"])
    return app


def get_controls(app):
    return app.main_view.get_page(Page.PLAYGROUND).controls


def list_chart_texts(app, view_id):
    return list_scene_texts(app.get_panel(view_id).chart.scene)


def list_points(app):
    return [region.key for region in app.get_panel("plane").chart.scene.hit_regions if isinstance(region.key, PointKey)]


def click_plane(app, x, y, button=LEFT_BUTTON):
    chart = app.get_panel("plane").chart
    area = chart.scene.hit_regions[-1]
    (left, right), (bottom, top) = area.key
    scene_x = area.rect.x + area.rect.width * (x - left) / (right - left)
    scene_y = area.rect.bottom - area.rect.height * (y - bottom) / (top - bottom)
    QTest.mouseClick(chart, button, pos=chart.map_from_scene((scene_x, scene_y)).toPoint())
    app.wait_until_idle()


def test_charts_follow_controls_and_undo(playground_app):
    app = playground_app
    controls = get_controls(app)
    assert app.view_manager.current_page is Page.PLAYGROUND
    assert {"Single tree", "Bagging", "Forest", "Boosting", "Noise floor"} <= set(
        list_chart_texts(app, "error by depth")
    )
    first_points = list_points(app)
    assert len(first_points) == 200

    for position in (15, 10, 5):
        controls.size_slider.slider.setValue(position)
    controls.depth_slider.slider.setValue(2)
    app.wait_until_idle()
    assert len(list_points(app)) == 50
    assert app.fitted_model.tree.depth == 2
    assert app.get_panel("resampled trees").chart.chart.title == "25 trees of maximum depth 2"

    app.trigger_command("undo")
    app.trigger_command("undo")
    assert list_points(app) == first_points
    assert controls.size_slider.value_label.text() == "200"

    app.click_widget(controls.new_sample_button)
    assert list_points(app) != first_points
    app.click_widget(controls.problem_tabs["curve"])
    controls.noise_slider.slider.setValue(10)
    app.wait_until_idle()
    assert any("noise 0.010" in text for text in list_chart_texts(app, "resampled trees"))


def test_clicks_build_table_without_moving_plane(playground_app):
    app = playground_app
    panel = app.get_panel("plane")
    app.click_widget(get_controls(app).clear_button)
    plane_size = panel.size()
    for x, y, class_label in ((2, 2, "A"), (2, 8, "A"), (8, 3, "B"), (8, 8, "C")):
        app.click_widget(panel.class_buttons[class_label])
        click_plane(app, x, y)
        assert app.session.frame.iloc[-1].tolist() == [
            pytest.approx(x, abs=0.03),
            pytest.approx(y, abs=0.03),
            class_label,
        ]
        assert panel.size() == plane_size
    assert app.fitted_model.tree.leaf_count == 3
    assert "4-fold cross-validation" in app.get_panel("error by depth").caption.text()

    click_plane(app, 8, 3, Qt.MouseButton.RightButton)
    app.click_widget(panel.remove_button)
    click_plane(app, 2, 2)
    click_plane(app, 5, 5)
    assert app.session.frame["class"].tolist() == ["A", "C"]
    app.trigger_command("undo")
    assert len(list_points(app)) == 3


def test_click_on_error_chart_sets_depth(playground_app):
    chart = playground_app.get_panel("error by depth").chart
    region = next(region for region in chart.scene.hit_regions if region.key == 3)
    QTest.mouseClick(chart, LEFT_BUTTON, pos=chart.map_from_scene(region.rect.centre).toPoint())
    playground_app.wait_until_idle()
    assert get_controls(playground_app).depth_slider.slider.value() == 3


def test_saved_playground_reopens_with_generator(playground_app, dialog_stub, tmp_path):
    app = playground_app
    app.click_widget(get_controls(app).problem_tabs["xor"])
    points = list_points(app)
    dialog_stub.save_path = tmp_path / "xor.dtree"
    app.trigger_command("save")
    app.open_sample("weather")
    assert app.main_view.page_rail.buttons[Page.PLAYGROUND].isHidden()
    app.drop_file(dialog_stub.save_path)
    assert get_controls(app).problem_tabs["xor"].isChecked()
    assert list_points(app) == points
    assert "true boundary" in list_chart_texts(app, "plane")


def test_opening_playground_asks_about_unsaved_work(app, dialog_stub):
    app.open_sample("weather")
    app.set_setting("max_depth", 1)
    document = app.session.document
    dialog_stub.response = QMessageBox.StandardButton.Cancel
    app.trigger_command("playground")
    assert app.session.document is document
    page = app.open_page(Page.PLAYGROUND)
    dialog_stub.response = QMessageBox.StandardButton.Discard
    app.click_widget(page.generate_button)
    assert len(dialog_stub.prompts) == 2
    assert len(list_points(app)) == 200


def test_docked_plane_follows_steps(playground_app):
    app = playground_app
    app.view_manager.dock_view(PLANE_VIEW)
    app.trigger_command("steps")
    assert app.get_panel("plane").caption.text().startswith("This is the tree after 0 splits.")


def test_ordinary_table_is_shown_but_not_edited(app, tmp_path):
    app.drop_file(write_csv(tmp_path, "dose,effect / 1,1.5 / 2,2.25 / 3,2.75 / 5,4.5 / 8,4.25 / 9,6.5"))
    assert app.main_view.page_rail.buttons[Page.PLAYGROUND].isVisible()
    app.open_page(Page.PLAYGROUND)
    click_plane(app, 4, 5)
    assert len(list_points(app)) == 6
    assert not get_controls(app).size_slider.isEnabled()
    assert "bootstrap" in app.get_panel("resampled trees").caption.text()
