"""The controls on the canvas: the pruning slider, and an ensemble's member and Re-bag."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest


@pytest.mark.slow
def test_slider_visits_every_size_and_resets_to_validated_size(app):
    app.open_sample("penguins")
    footer = app.tree_pane.footer
    validated_leaf_count = app.fitted_model.tree.leaf_count
    assert not footer.reset_size_button.isVisible()
    leaf_counts = []
    for key in (Qt.Key.Key_Home, *[Qt.Key.Key_Right] * footer.size_slider.maximum()):
        QTest.keyClick(footer.size_slider, key)
        app.wait_until_idle()
        leaf_counts.append(app.canvas.tree_scene.view.content_provider.tree.leaf_count)
        assert footer.leaf_count_label.text() == str(leaf_counts[-1])
    assert leaf_counts == sorted(app.pruning_state.curve.leaf_counts)
    app.click_widget(footer.reset_size_button)
    assert app.fitted_model.tree.leaf_count == validated_leaf_count


def test_tree_is_fitted_above_footer(app):
    app.open_sample("weather")
    app.window.resize(1024, 500)
    app.wait_until_idle()
    assert app.canvas.map_from_scene((0, app.canvas.scene.height)).y() <= app.tree_pane.footer.y()


@pytest.mark.slow
def test_ensemble_has_member_box_and_rebag_in_place_of_slider(app):
    app.open_sample("penguins")
    app.set_setting("ensemble", "Random forest")
    footer = app.tree_pane.footer
    assert not footer.size_slider.isVisible()
    footer.member_box.setValue(7)
    app.wait_until_idle()
    assert app.fitted_model.member_index == 6
    app.click_widget(footer.rebag_button)
    assert app.fitted_model.training.resolved_config.seed == 1


@pytest.mark.slow
def test_fold_counts_are_shown_only_on_request(app):
    app.open_sample("penguins")
    plain_item_count = len(app.canvas.overlay.items)
    app.trigger_command("fold counts")
    split_count = len(app.fitted_model.tree) - app.fitted_model.tree.leaf_count
    assert len(app.canvas.overlay.items) == plain_item_count + split_count
