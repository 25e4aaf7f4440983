"""Comparing bagging with a random forest."""

from dtviewer.document.edits.setting_changes import list_setting_changes
from dtviewer.gui.pages.compared_trees import ComparedTrees
from tests.helpers.gui_driver import wait_until


def choose_model(app, ensemble):
    session = app.session
    session.update_settings(
        "Model", **list_setting_changes(session.document, session.final_model, "ensemble", ensemble)
    )
    app.wait_until_idle()


def test_switch_between_bagging_and_forest_keeps_other_settings(app):
    app.open_sample("weather")
    app.session.update_settings("Model", ensemble="bagging", pruning="pessimistic", trees=3)
    choose_model(app, "forest")
    assert app.session.document.config.settings == {"ensemble": "forest", "pruning": "pessimistic", "trees": 3}


def test_pinned_bagging_and_forest_differ_only_in_model_and_are_legible(app):
    app.open_sample("penguins")
    app.session.update_settings("Trees", trees=20)
    choose_model(app, "bagging")
    app.trigger_command("pin")
    choose_model(app, "forest")
    compared_trees = app.window.findChild(ComparedTrees)
    comparison = compared_trees.comparison_state.comparison
    assert [difference.title for difference in comparison.differences] == ["Model"]
    assert len({item.model.training.resolved_config.min_split for item in comparison.models}) == 1
    app.trigger_command("present")
    assert [heading.name_label.text() for heading in compared_trees.headings] == ["Bagging", "Random forest"]
    assert "2 of 7 attributes per split" in compared_trees.headings[1].scores_label.text()
    wait_until(lambda: compared_trees.is_idle)
    app.wait_until_idle()
    canvas = compared_trees.current_canvas
    assert canvas.camera.zoom >= 0.99 * canvas.layout_space.min_readable_zoom
    choose_model(app, "none")
    assert app.session.document.config["min_split"] is None
