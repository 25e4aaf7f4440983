"""The decision boundary chart."""

from dtviewer.gui.views.registry import VIEWS
from tests.helpers.gui_actions import click_region_at_index


def list_region_keys(panel):
    return [region.key for region in panel.chart.scene.hit_regions if region.key is not None]


def test_regions_follow_selection_size_and_steps(app):
    app.open_sample("hitters")
    app.view_manager.dock_view(VIEWS["decision boundary"])
    app.wait_until_idle()
    panel = app.get_panel("decision boundary")
    assert len(list_region_keys(panel)) == app.fitted_model.tree.leaf_count
    assert click_region_at_index(app, panel, -1) == app.selection.node > 0
    app.set_setting("size", 3)
    assert len(list_region_keys(panel)) == 3
    app.trigger_command("steps")
    app.trigger_command("step forward")
    assert sorted(list_region_keys(panel)) == [1, 2]


def test_caption_explains_fixed_attributes(app):
    app.open_sample("penguins")
    assert "fixed at typical values" in app.open_view("decision boundary").caption.text()
