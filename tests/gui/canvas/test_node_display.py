"""Card styles, class colours, tooltips and annotations."""

import pytest
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog

from dtviewer.scene.tree.node_content import NodeRef
from tests.helpers.gui_driver import write_csv
from tests.helpers.scene_checks import list_scene_texts


def test_display_commands_change_card_text(app):
    app.open_sample("penguins")
    assert any(text.endswith(" rows") and "% of" in text for text in list_scene_texts(app.canvas.scene))
    app.trigger_command("style counts")
    assert "> 206" in list_scene_texts(app.canvas.scene)
    app.trigger_command("show number")
    assert "node 1" in list_scene_texts(app.canvas.scene)


@pytest.mark.slow
def test_custom_class_colour_survives_refit(app, monkeypatch):
    app.open_sample("penguins")
    monkeypatch.setattr(QColorDialog, "getColor", lambda *_: QColor("#123456"))
    initial_colours = app.canvas.tree_scene.view.content_provider.class_colours
    app.tree_pane.legend.region_clicked.emit("Adelie")
    app.set_setting("algorithm", "C4.5")
    assert app.canvas.tree_scene.view.content_provider.class_colours == ["#123456", *initial_colours[1:]]


def test_tooltip_escapes_html(app, tmp_path):
    app.drop_file(write_csv(tmp_path, "R&D > 5,y / 1,<18 / 9,<b>A&B"))
    text = app.canvas.get_tooltip_at(app.canvas.tree_scene.get_body_rect(NodeRef(0)).centre)
    assert "&lt;b&gt;A&amp;B" in text
    assert "R&amp;D &gt; 5" in text


@pytest.mark.slow
def test_parts_command_labels_nodes_relative_to_selection(app):
    app.open_sample("weather")
    app.click_node("Rainy")
    app.trigger_command("parts")
    assert {"root, parent", "sibling", "sibling, leaf", "child, leaf", "leaf"} <= set(
        list_scene_texts(app.canvas.scene)
    )
    assert len(app.tree_controller.shaded_nodes) == 3
