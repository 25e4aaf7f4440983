"""Undo and redo."""

import pytest


@pytest.mark.slow
def test_undo_and_redo_restore_tree_settings_and_selection(app):
    app.open_sample("gems")
    assert app.fitted_model.tree.leaf_count == 9
    assert app.get_card_titles()[0] == "species?"
    assert app.table_pane.model.rowCount() == 12

    app.click_node("pearl")
    assert app.table_pane.model.rowCount() == 3
    assert app.gain_panel.title.text() == "species: pearl"
    assert app.get_split_scores()["age"][1] == "0.9183"

    app.set_setting("criterion", "Gain ratio")
    assert app.get_card_titles()[0] == "rebel?"
    app.trigger_command("undo")
    assert app.get_card_titles()[0] == "species?"
    assert app.get_setting_field("criterion").currentText() == "Information gain"
    assert app.gain_panel.title.text() == "species: pearl"
    app.trigger_command("redo")
    assert app.get_card_titles()[0] == "rebel?"


@pytest.mark.slow
def test_rapid_changes_apply_last_value_as_one_undo_step(app):
    app.open_sample("penguins")
    for depth in (5, 4, 3, 1):
        app.set_setting("max_depth", depth, wait=False)
    app.wait_until_idle()
    assert len(app.get_card_titles()) == 3
    app.trigger_command("undo")
    assert app.session.document.config["max_depth"] is None
