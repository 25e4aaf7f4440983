"""The Compare page, and the exports of a comparison."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from dtviewer.export.contents import PINNED_COMPARISON
from dtviewer.gui.common.jobs import JobKind
from dtviewer.gui.dialogs.export_dialog import ExportDialog
from dtviewer.gui.views.view import Page
from dtviewer.scene.pages.comparison import TreeComparison
from dtviewer.scene.tree.node_content import NodeRef
from tests.helpers.comparisons import read_table_rows
from tests.helpers.gui_driver import LEFT_BUTTON, wait_until
from tests.helpers.models import NULL_PROGRESS
from tests.helpers.scene_checks import assert_valid_layout, list_scene_texts


@pytest.fixture
def page(app):
    """The Compare page of the weather sample, with ID3 pinned and CART current."""
    app.open_sample("weather")
    app.trigger_command("pin")
    app.set_setting("algorithm", "CART")
    wait_until(lambda: app.compared_trees.is_idle and app.session.is_idle)
    return app.main_view.get_page(Page.COMPARE)


def get_model_names(app):
    return [heading.name_label.text() for heading in app.compared_trees.headings]


def get_node_position(canvas, node):
    return canvas.map_from_scene(canvas.tree_scene.get_body_rect(NodeRef(node)).centre).toPoint()


def test_pin_opens_the_page_and_again_unpins(app, page):
    assert page.score_table.isVisible()
    assert page.score_table.headings == ["Metric", "ID3 (pinned)", "CART (current)", "Difference"]
    assert read_table_rows(page.settings_table) == {"Algorithm": ["ID3", "CART"]}
    assert get_model_names(app) == ["ID3", "CART"]
    assert "split differs" in list_scene_texts(app.compared_trees.pinned_canvas.scene)
    app.trigger_command("pin")
    assert app.session.document.pinned is None
    assert page.pin_button.isVisible()


@pytest.mark.parametrize(
    ("command_id", "expected_names"),
    [("swap pinned", ["CART", "ID3"]), ("restore pinned", ["ID3", "ID3"]), ("pin current", ["CART", "CART"])],
)
def test_action_is_one_undo_step(app, page, command_id, expected_names):
    initial_document = app.session.document
    app.click_widget(page.buttons[command_id])
    assert get_model_names(app) == expected_names
    app.trigger_command("undo")
    assert app.session.document == initial_document
    assert get_model_names(app) == ["ID3", "CART"]


def test_swap_exchanges_targets_and_cell_edits(app, page):
    app.set_setting("target", "Windy")
    app.edit_cell(0, 0, "Rainy")
    assert page.conclusion_label.text() == "Not comparable: the models predict different targets."
    app.click_widget(page.buttons["swap pinned"])
    assert app.fitted_model.target.name == "Play"
    assert app.get_cell_text(0, 0) == "Sunny"
    assert read_table_rows(page.settings_table)["Edited cells"] == ["1", "0"]


@pytest.mark.slow
def test_variant_is_pinned_without_changing_the_current_model(app):
    app.open_sample("weather")
    page = app.open_page(Page.COMPARE)
    current_model = app.fitted_model
    assert [button.text() for button in page.variant_buttons] == ["Pin a C4.5 tree", "Pin a pruned tree"]
    app.click_widget(page.variant_buttons[0])
    assert app.fitted_model is current_model
    assert get_model_names(app) == ["C4.5", "ID3"]


@pytest.mark.slow
@pytest.mark.parametrize("title", ["Gradient boosting", "AdaBoost"])
def test_boosted_model_is_compared_with_its_displayed_tree(app, page, title):
    app.set_setting("ensemble", title)
    wait_until(lambda: app.compared_trees.is_idle and app.session.is_idle)
    trees = app.compared_trees
    assert get_model_names(app) == ["Single tree", title]
    assert trees.headings[1].role_label.text().startswith("Current · the tree of round 1 of")
    assert "predicted residual" not in " ".join(list_scene_texts(trees.legend.scene))
    assert read_table_rows(page.score_table)["Trees"][1] == f"{len(app.fitted_model.ensemble.members):,}"
    assert trees.current_canvas.current_node_ref == NodeRef(0)
    exportable, setup = app.tree_exports.get_drag_content()
    assert_valid_layout(exportable.build_pages(setup, multi_page=False, progress=NULL_PROGRESS)[0])


def test_hidden_page_starts_no_job(app, page):
    app.open_page(Page.TREE)
    job_kinds = set()
    app.window.jobs.changed.connect(lambda: job_kinds.update(job_id.kind for job_id in app.window.jobs.running_jobs))
    app.set_setting("algorithm", "C4.5")
    assert JobKind.FIT_MODEL in job_kinds
    assert not job_kinds & {JobKind.COMPARE_TREES, JobKind.BUILD_COMPARISON_SCENES}
    app.open_page(Page.COMPARE)
    assert get_model_names(app) == ["ID3", "C4.5"]


def test_selection_is_shared_and_folding_applies_to_both_trees(app, page):
    app.set_setting("algorithm", "C4.5")
    trees = app.compared_trees
    sunny_node = app.find_node("Sunny")
    QTest.mouseClick(trees.current_canvas, LEFT_BUTTON, pos=get_node_position(trees.current_canvas, sunny_node))
    assert app.selection.node == sunny_node
    QTest.keyClick(trees.current_canvas, Qt.Key.Key_Space)
    app.wait_until_idle()
    for canvas in (trees.pinned_canvas, trees.current_canvas):
        assert NodeRef(sunny_node) not in canvas.tree_scene.expanded_branches


@pytest.mark.slow
def test_trees_share_zoom_and_colour_range(app):
    app.open_sample("cpu")
    app.trigger_command("style counts")
    app.trigger_command("pin")
    app.set_setting("size", 2)
    pinned_canvas = app.compared_trees.pinned_canvas
    current_canvas = app.compared_trees.current_canvas
    assert get_model_names(app)[1] == "2 leaves"
    assert pinned_canvas.camera.zoom == current_canvas.camera.zoom
    assert (
        pinned_canvas.tree_scene.view.content_provider.mean_range
        == current_canvas.tree_scene.view.content_provider.mean_range
    )
    fitted_zoom = current_canvas.camera.zoom
    app.trigger_command("zoom in")
    assert current_canvas.camera.zoom > fitted_zoom
    assert pinned_canvas.camera.zoom == pytest.approx(current_canvas.camera.zoom)


def test_stopped_comparison_can_be_retried(app, page):
    app.click_widget(page.buttons["pin current"])
    app.session.apply_change(app.session.document.pin_tree(app.session.document.with_settings(max_depth=1)), "Pin")
    app.window.jobs.stop_visible_jobs()
    assert page.status.message_label.text() == "The comparison was stopped."
    app.click_widget(page.retry_button)
    assert page.score_table.isVisible()


def test_scores_are_copied_as_a_table(app, page):
    app.trigger_menu_item(page.menu, "scores as a table")
    assert QApplication.clipboard().text().startswith("Metric\tID3 (pinned)\tCART (current)\tDifference")


def test_comparison_is_the_default_picture_only_on_its_page(app, page):
    exportable, _ = app.tree_exports.get_drag_content()
    assert isinstance(exportable, TreeComparison)
    preferences = app.window.preferences
    preferences.export_options = preferences.export_options._replace(choice_id=PINNED_COMPARISON.id)
    app.open_page(Page.TREE)
    exportable, _ = app.tree_exports.get_drag_content()
    assert not isinstance(exportable, TreeComparison)


@pytest.mark.slow
def test_export_dialog_lists_current_comparison_from_another_page(app, page, monkeypatch):
    app.open_page(Page.TREE)
    app.set_setting("algorithm", "C4.5")
    dialog_arguments = []
    monkeypatch.setattr(app.exporter, "open_export_dialog", lambda *arguments: dialog_arguments.extend(arguments))
    app.trigger_command("export")
    choices, selected_id = dialog_arguments
    assert selected_id == "tree"
    assert choices[0].exportable.title == "ID3 vs. C4.5"


@pytest.mark.slow
def test_repeated_export_recomputes_comparison_on_another_page(app, page, dialog_stub, tmp_path):
    preferences = app.window.preferences
    preferences.export_options = preferences.export_options._replace(suffix=".svg")
    dialog_stub.save_path = tmp_path / "models.svg"
    app.trigger_command("export")
    app.window.findChild(ExportDialog).export_requested.emit()
    app.wait_until_idle()
    app.open_page(Page.TREE)
    app.set_setting("algorithm", "C4.5")
    app.trigger_command("export again")
    assert "ID3 vs. C4.5" in (tmp_path / "models-2.svg").read_text(encoding="utf-8")
