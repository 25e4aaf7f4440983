"""The dark theme and bidirectional text."""

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QCheckBox

from tests.helpers.gui_driver import write_csv


def test_dark_theme_applies_to_panes_but_not_exports(app):
    app.open_sample("weather")
    app.trigger_command("dark")
    try:
        assert app.canvas.grab().toImage().pixelColor(2, 2).lightness() < 60
        assert app.get_panel("segments").table.palette().base().color().lightness() < 60
        assert app.tree_exports.get_drag_content()[1].theme == "light"
    finally:
        app.trigger_command("light")


@pytest.mark.slow
def test_unchecked_checkbox_is_visible_in_dark_theme(app):
    app.open_sample("penguins")
    app.trigger_command("dark")
    try:
        checkbox = app.open_view("pruning").findChild(QCheckBox)
        image = app.window.grab().toImage()
        corner = checkbox.mapTo(app.window, QPoint(0, checkbox.height() // 2))
        lightness_values = [image.pixelColor(corner + QPoint(x, 0)).lightness() for x in range(-3, 8)]
        assert max(lightness_values) - lightness_values[0] > 60
    finally:
        app.trigger_command("light")


def test_right_to_left_names_are_isolated(app, tmp_path):
    app.drop_file(write_csv(tmp_path, "גיל,עיר,y / 21,a,p / 24,a,p / 30,b,q / 35,a,q"))
    assert app.gain_panel.explanation_label.text().startswith("\u200e\u2068גיל\u2069 (1.0000) has the highest")
    assert "\u2068עיר\u2069 (0.3113)" in app.gain_panel.explanation_label.text()
