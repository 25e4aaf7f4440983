"""Bagging and random forests in the window."""

import numpy as np
import pytest
from PySide6.QtWidgets import QMessageBox

from dtviewer.gui.common.jobs import JobId, JobKind
from dtviewer.gui.views.registry import VIEWS
from dtviewer.gui.views.view import Page
from tests.helpers.gui_driver import wait_until
from tests.helpers.models import list_trees, summarize_tree
from tests.helpers.scene_checks import list_scene_texts


@pytest.fixture(autouse=True)
def fitted_forest(app):
    app.open_sample("penguins")
    app.set_setting("ensemble", "Random forest")


@pytest.mark.slow
def test_rebag_draws_new_bootstrap_sample(app):
    assert "out-of-bag" in app.summary_text
    initial_weights = app.fitted_model.training.weights
    app.trigger_command("rebag")
    assert not np.array_equal(initial_weights, app.fitted_model.training.weights)


@pytest.mark.slow
def test_gallery_selects_member_tree(app):
    app.click_cell(app.open_view("ensemble trees").gallery, 4)
    app.open_page(Page.TREE)
    assert summarize_tree(app.canvas.tree_scene.view.content_provider.tree) == summarize_tree(
        list_trees(app.fitted_model)[4]
    )
    assert [app.table_pane.model.get_row_status(row) == "out of bag" for row in range(344)] == (
        app.fitted_model.training.weights == 0
    ).tolist()
    assert sum("not sampled here" in app.gain_panel.model.describe_candidate(row) for row in range(7)) == 5


@pytest.mark.slow
def test_forest_panels_draw_charts(app):
    for view_id in ("oob error", "root splits", "importance"):
        assert app.open_view(view_id).chart.scene.items


@pytest.mark.slow
def test_prediction_shows_votes(app):
    app.view_manager.dock_view(VIEWS["predict"])
    panel = app.get_panel("predict")
    app.click_cell(app.table_pane.view, 0)
    assert panel.prediction_label.text() == "Predicted species for row 1: Adelie"
    assert "actual value is Adelie" in panel.explanation_label.text()
    assert "Votes of 100 trees" in list_scene_texts(panel.probability_chart.scene)
    assert app.canvas.overlay.links


@pytest.mark.slow
def test_cancelled_ensemble_fit_can_be_undone(app, dialog_stub, noise_path):
    dialog_stub.response = QMessageBox.StandardButton.Discard
    app.drop_file(noise_path)
    assert app.session.document.table.name == "noise.csv"
    app.set_setting("ensemble", "Bagging", wait=False)
    wait_until(
        lambda: (
            app.window.jobs.running_jobs[JobId(JobKind.FIT_MODEL)].fraction
            and app.window.status_bar.cancel_button.isVisible()
        )
    )
    app.click_widget(app.window.status_bar.cancel_button)
    assert app.fitted_model is None
    assert app.get_setting_field("ensemble").currentText() == "Bagging"
    app.click_notice_action("Undo Model")
    app.set_setting("max_depth", 1)
    assert len(app.get_card_titles()) == 3
