"""Zooming, panning and moving the selection on the canvas."""

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from dtviewer.scene.tree.node_content import NodeRef
from tests.helpers.datasets import create_towns_frame
from tests.helpers.gui_actions import write_parity_csv
from tests.helpers.gui_driver import LEFT_BUTTON, NO_MODIFIERS


def send_wheel_event(app, point, angle_delta):
    event = QWheelEvent(
        point,
        point,
        QPoint(),
        QPoint(0, angle_delta),
        Qt.MouseButton.NoButton,
        NO_MODIFIERS,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(app.canvas, event)


def zoom_in_at_node(app, node):
    """Open the weather sample and send a wheel event at `node`. Return the pointer position and the previous zoom."""
    app.open_sample("weather")
    point = QPointF(app.get_node_position(node))
    initial_zoom = app.canvas.camera.zoom
    send_wheel_event(app, point, 480)
    return point, initial_zoom


def test_wheel_zooms_at_pointer(app):
    point, initial_zoom = zoom_in_at_node(app, 2)
    assert app.canvas.camera.zoom > 1.5 * initial_zoom
    assert (app.get_node_position(2) - point.toPoint()).manhattanLength() <= 2
    assert app.canvas.minimap.isVisible()


def test_dragging_pans_without_selecting(app):
    zoom_in_at_node(app, 2)
    press_position = app.get_node_position(2)
    QTest.mousePress(app.canvas, LEFT_BUTTON, pos=press_position)
    QTest.mouseMove(app.canvas, press_position + QPoint(40, 30))
    QTest.mouseRelease(app.canvas, LEFT_BUTTON, pos=press_position + QPoint(40, 30))
    assert app.get_node_position(2) == press_position + QPoint(40, 30)
    assert app.selection.node == 0


def test_fit_hides_minimap(app):
    zoom_in_at_node(app, 2)
    assert app.canvas.minimap.isVisible()
    app.trigger_command("fit")
    assert not app.canvas.minimap.isVisible()


def test_trackpad_scroll_pans_on_windows(app, monkeypatch):
    monkeypatch.setattr("dtviewer.gui.canvas.canvas.system", lambda: "Windows")
    app.open_sample("weather")
    point = QPointF(50, 50)
    initial_camera = app.canvas.camera
    for angle_delta in (14, 120, 31):
        send_wheel_event(app, point, angle_delta)
    assert app.canvas.camera.zoom == initial_camera.zoom
    assert app.canvas.camera.y > initial_camera.y


def test_arrow_keys_move_selection(app):
    app.open_sample("weather")
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Right, Qt.Key.Key_Down, Qt.Key.Key_Right):
        QTest.keyClick(app.canvas, key)
    assert app.selection.node == app.find_node("Rainy", "True")
    QTest.keyClick(app.canvas, Qt.Key.Key_Up)
    assert app.selection.node == app.find_node("Rainy")


@pytest.mark.slow
def test_selection_and_camera_survive_refit(app):
    app.open_sample("penguins")
    app.click_node("> 206")
    app.canvas.zoom_by(1.7)
    position = app.get_node_position(app.selection.node)
    app.set_setting("max_depth", 2)
    assert app.selection.node == app.find_node("> 206")
    assert (app.get_node_position(app.selection.node) - position).manhattanLength() <= 2


@pytest.mark.slow
def test_find_expands_path_to_attribute(app, tmp_path):
    app.drop_file(write_parity_csv(tmp_path))
    app.set_setting("algorithm", "ID3")
    app.tree_pane.find_menu.aboutToShow.emit()
    app.tree_pane.find_menu.actions()[0].trigger()
    app.wait_until_idle()
    for _ in range(20):
        app.trigger_command("find next")
    assert app.fitted_model.tree.get_split(app.selection.node).column.name == "f"
    assert app.canvas.rect().contains(app.get_node_position(app.selection.node))


@pytest.mark.slow
def test_horizontal_tree_handles_clicks_keys_and_steps(app, tmp_path):
    create_towns_frame().round(2).to_csv(tmp_path / "towns.csv", index=False)
    app.drop_file(tmp_path / "towns.csv")
    app.trigger_command("direction right")
    app.set_setting("size", 6)
    tree_scene = app.canvas.tree_scene
    assert len(tree_scene.node_refs) == len(app.fitted_model.tree)
    leaf = tree_scene.node_refs[-1]
    QTest.mouseClick(app.canvas, LEFT_BUTTON, pos=app.get_node_position(leaf.node))
    app.wait_until_idle()
    assert app.selection.node == leaf.node
    QTest.keyClick(app.canvas, Qt.Key.Key_Left)
    app.wait_until_idle()
    assert NodeRef(app.selection.node) == tree_scene.get_parent(leaf)
    app.trigger_command("steps")
    assert app.get_card_titles() == ["All"]
