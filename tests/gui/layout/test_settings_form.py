"""The settings form and its fields."""

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest

from dtviewer.model.settings import ROLE_SETTINGS, SETTINGS


def test_every_setting_has_one_field(app):
    app.open_sample("weather")
    names = [*app.main_view.toolbar.fields, *app.main_view.settings_form.fields, *ROLE_SETTINGS]
    assert sorted(names) == sorted(SETTINGS)


@pytest.mark.slow
def test_explicit_setting_is_counted_in_toolbar_until_reset(app):
    app.open_sample("penguins")
    settings_button = app.main_view.toolbar.buttons["settings"]
    app.click_widget(settings_button)
    form = app.main_view.settings_form
    assert not form.reset_buttons["min_leaf"].isVisible()
    app.set_setting("min_leaf", 60)
    assert settings_button.text() == "Settings · 1"
    assert min(map(app.fitted_model.tree.get_weight, range(len(app.fitted_model.tree)))) >= 60
    app.click_widget(form.reset_buttons["min_leaf"])
    assert settings_button.text() == "Settings"
    assert app.session.document.config["min_leaf"] is None


@pytest.mark.slow
def test_form_lists_applicable_settings_and_leaves_tree_uncovered(app):
    app.open_sample("penguins")
    canvas_size = app.canvas.size()
    app.trigger_command("settings")
    form = app.main_view.settings_form
    assert app.canvas.size() == canvas_size
    assert app.canvas.mapTo(app.main_view, app.canvas.rect().topRight()).x() < form.x()
    assert not form.fields["trees"].isVisible()
    app.set_setting("ensemble", "Random forest")
    assert form.fields["trees"].isVisible()
    app.trigger_command("cancel")
    assert not form.isVisible()
    assert not app.main_view.toolbar.buttons["settings"].isChecked()


def test_scrolling_over_field_changes_no_setting(app):
    app.open_sample("weather")
    app.trigger_command("settings")
    document = app.session.document
    for name in ("max_depth", "copies", "algorithm"):
        QTest.wheelEvent(
            app.window.windowHandle(), app.get_setting_field(name).mapTo(app.window, QPointF(20, 8)), QPoint(0, -120)
        )
    assert app.session.document == document


def test_decrementing_unlimited_depth_starts_at_tree_depth(app):
    app.open_sample("weather")
    QTest.keyClick(app.get_setting_field("max_depth"), Qt.Key.Key_Down)
    app.wait_until_idle()
    assert app.fitted_model.tree.depth == 1


@pytest.mark.slow
def test_depth_field_handles_typing_undo_and_clearing(app):
    app.open_sample("penguins")
    app.window.activateWindow()
    app.trigger_command("settings")
    spin_box = app.get_setting_field("max_depth")
    QTest.mouseClick(spin_box.lineEdit(), Qt.MouseButton.LeftButton)
    QTest.keyClicks(spin_box, "2")
    app.wait_until_idle()
    assert app.fitted_model.tree.depth == 2
    QTest.keyClick(spin_box, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert app.session.document.config["max_depth"] is None
    QTest.keyClicks(spin_box, "3")
    QTest.keyClick(spin_box, Qt.Key.Key_Backspace)
    app.wait_until_idle()
    assert spin_box.text() == "auto (5)"
    assert app.session.document.config["max_depth"] is None
