"""An ensemble that is not bagged, in the window."""

import pytest

import dtviewer
from dtviewer.gui.canvas.canvas_footer import CanvasFooter
from dtviewer.gui.views.view import Page
from tests.helpers.depth_ensemble import register_depth_ensemble
from tests.helpers.models import load_sample_frame
from tests.helpers.scene_checks import list_scene_texts


@pytest.fixture(autouse=True)
def _registered_ensemble():
    with register_depth_ensemble():
        yield


@pytest.fixture
def ensemble_app(app):
    app.open_sample("penguins")
    app.set_setting("ensemble", "Depth average")
    return app


def test_project_opens_with_cross_validated_score(app, tmp_path):
    dtviewer.fit(load_sample_frame("penguins"), "species", ensemble="depths").save(tmp_path / "depths.dtree")
    app.drop_file(tmp_path / "depths.dtree")
    assert app.get_setting_field("ensemble").currentText() == "Depth average"
    assert len(app.fitted_model.ensemble.members) == 3
    assert "fold cross-validation" in app.summary_text


@pytest.mark.slow
def test_gallery_selects_member(ensemble_app):
    gallery = ensemble_app.open_view("ensemble trees").gallery
    assert gallery.member_model.index(0).data().endswith("\n2 leaves")
    ensemble_app.click_cell(gallery, 2)
    ensemble_app.open_page(Page.TREE)
    assert ensemble_app.canvas.tree_scene.view.content_provider.tree.depth == 3


def test_bagging_controls_are_hidden(ensemble_app):
    assert not ensemble_app.window.findChild(CanvasFooter).rebag_button.isVisible()
    assert not ensemble_app.get_setting_field("trees").isVisible()
    assert not ensemble_app.open_view("ensemble trees").typical_tree_button.isVisible()
    assert "oob error" not in ensemble_app.list_view_ids()
    assert ensemble_app.table_pane.model.get_row_status(0) == ""


@pytest.mark.slow
@pytest.mark.parametrize("view_id", ["root splits", "importance", "decision boundary", "accuracy"])
def test_view_draws_chart(ensemble_app, view_id):
    assert ensemble_app.open_view(view_id).chart.scene.items


@pytest.mark.slow
def test_prediction_has_probabilities_and_no_votes(ensemble_app):
    panel = ensemble_app.open_view("predict")
    panel.row_box.setValue(1)
    ensemble_app.wait_until_idle()
    assert panel.prediction_label.text() == "Predicted species for row 1: Adelie"
    assert "Probability" in list_scene_texts(panel.probability_chart.scene)
