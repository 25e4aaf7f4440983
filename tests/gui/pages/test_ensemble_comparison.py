"""The comparison of a tree with ensembles on the Compare page."""

import pytest
from PySide6.QtWidgets import QApplication

from dtviewer.errors import Error
from dtviewer.gui.views.view import Page

pytestmark = pytest.mark.slow


@pytest.fixture
def panel(app):
    """The panel of the weather sample with two folds, before its comparison has been started."""
    app.open_sample("weather")
    app.set_setting("cv_folds", 2)
    return app.open_view("models")


def list_checked_types(panel):
    return [model_type for model_type, button in panel.adopt_buttons.items() if button.isChecked()]


def test_button_scores_each_model_in_turn(app, panel):
    model_counts = []
    state = panel.state
    state.changed.connect(lambda: state.comparison and model_counts.append(len(state.comparison.models)))
    document = app.session.document
    app.click_widget(panel.start_button)
    assert model_counts == [1, 2, 3, 4]
    assert panel.heading.text() == "No ensemble is measurably better than the tree of 5 leaves in accuracy."
    assert app.session.document == document
    app.trigger_view_action("models", "scores as a table")
    assert QApplication.clipboard().text().startswith("model\ttrees\tleaves\taccuracy\taccuracy_difference")


def test_adopting_a_model_keeps_the_results_and_is_one_undo_step(app, panel):
    app.set_setting("max_depth", 1)
    app.click_widget(panel.start_button)
    comparison = panel.state.comparison
    document = app.session.document
    app.click_widget(panel.adopt_buttons["forest"])
    assert app.session.document.config.settings == {"cv_folds": 2, "ensemble": "forest"}
    assert list_checked_types(panel) == ["forest"]
    app.trigger_command("undo")
    assert app.session.document == document
    assert list_checked_types(panel) == ["none"]
    app.set_setting("ensemble", "Bagging")
    app.session.show_member(3)
    app.wait_until_idle()
    assert panel.state.comparison is comparison
    assert list_checked_types(panel) == []  # this one has the tree's depth, so it is not the one that was scored


def test_stale_results_are_hidden_until_undo(app, panel):
    app.click_widget(panel.start_button)
    app.set_setting("algorithm", "CART")
    assert not panel.chart.isVisible()
    with pytest.raises(Error, match="no finished comparison"):
        panel.create_figure_factory()
    app.trigger_command("undo")
    assert panel.chart.isVisible()
    app.open_page(Page.TREE)
    app.edit_cell(0, 0, "Rainy")
    app.open_page(Page.COMPARE)
    assert not panel.chart.isVisible()
    assert "have changed" in panel.empty_state.message_label.text()


def test_stopped_comparison_keeps_its_models_and_continues(app, panel):
    state = panel.state

    def stop_after_tree():
        if state.comparison:
            state.changed.disconnect(stop_after_tree)
            app.window.jobs.stop_visible_jobs()

    state.changed.connect(stop_after_tree)
    app.click_widget(panel.start_button)
    assert panel.heading.text() == "The comparison was stopped."
    assert len(state.comparison.models) == 1
    app.click_widget(panel.resume_button)
    assert state.comparison.is_complete


def test_row_above_a_pinned_model_runs_the_comparison(app, panel):
    app.trigger_command("pin")
    page = app.main_view.get_page(Page.COMPARE)
    assert not panel.isVisible()
    app.click_widget(page.ensemble_button)
    assert panel.chart.isVisible()
    app.trigger_command("cancel")
    assert page.score_table.isVisible()
    assert page.ensemble_status_label.text().startswith("No ensemble is measurably better")
