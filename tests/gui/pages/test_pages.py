"""Switching pages, and enlarging and docking views."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from dtviewer.gui.common.jobs import JobKind
from dtviewer.gui.views.panel import ANSWER_HIDDEN_MESSAGE
from dtviewer.gui.views.registry import VIEWS
from dtviewer.gui.views.view import Page
from dtviewer.progress import Progress
from tests.helpers.scene_checks import list_scene_texts

MODEL_JOB_KINDS = {JobKind.FIT_MODEL, JobKind.EVALUATE_MODEL, JobKind.FIND_LARGER_TREE, JobKind.COLLECT_NOTES}


def test_page_buttons_have_their_names_and_file_opens_on_tree_page(app):
    app.open_sample("weather")
    buttons = [button for button in app.main_view.page_rail.buttons.values() if button.isVisible()]
    assert [button.text() for button in buttons] == ["Tree", "Data", "Rules", "Evaluate", "Explain", "Compare"]
    app.open_page("data")
    app.open_sample("gems")
    assert [button.text() for button in buttons if button.isChecked()] == ["Tree"]
    assert all(widget.isVisible() for widget in (app.canvas, app.table_pane, app.gain_panel))
    assert app.canvas.accessibleName() == "Tree"


@pytest.mark.slow
def test_hidden_pages_start_no_job(app, monkeypatch):
    app.open_sample("penguins")
    app.trigger_command("pin")
    for page in Page:
        app.open_page(page)
    app.open_page("rules")
    started_kinds = set()
    start_job = app.window.jobs.start_job

    def record_job(kind, *arguments, **options):
        started_kinds.add(kind)
        return start_job(kind, *arguments, **options)

    monkeypatch.setattr(app.window.jobs, "start_job", record_job)
    app.set_setting("max_depth", 2)
    assert started_kinds - MODEL_JOB_KINDS - {JobKind.WRITE_RECOVERY_FILE} == {JobKind.LIST_SEGMENTS}

    app.open_page("tree")
    assert app.canvas.tree_scene.view.content_provider.model is app.fitted_model
    assert app.selection.current_split_scores
    assert app.pruning_state.curve.leaf_counts.max() == app.fitted_model.unpruned_tree.leaf_count


@pytest.mark.slow
def test_lesson_opens_on_calculation_and_real_table_on_distribution(app):
    app.open_sample("weather")
    assert app.get_panel("derivation").isVisible()
    assert app.gain_panel.stats_label.text() == "14 rows · entropy 0.9403"
    assert app.summary_text.startswith("Training accuracy 100%")
    assert "CI" not in app.summary_text
    app.open_view("criteria")

    app.open_sample("penguins")
    assert app.get_panel("distribution").isVisible()
    assert app.gain_panel.stats_label.text() == "344 rows · 44% Adelie"
    assert app.summary_text.startswith("Accuracy 96% 95% CI")
    app.click_cell(app.gain_panel.view, 0, app.gain_panel.model.score_names.index("gini") + 1)
    assert app.get_panel("derivation").isVisible()


@pytest.mark.slow
@pytest.mark.parametrize("model", ["Single tree", "Random forest"])
def test_every_view_can_be_docked_and_enlarged(buyers_app, model):
    app = buyers_app
    app.set_setting("ensemble", model)
    for view in app.view_manager.applicable_views:
        panel = app.get_panel(view.id)
        app.view_manager.dock_view(view)
        app.wait_until_idle()
        assert app.canvas.isVisible()
        assert app.tree_page.dock.isAncestorOf(panel), view.id
        assert panel.isVisible(), view.id
        app.click_widget(app.tree_page.dock.size_button)
        assert panel.width() > 0.9 * app.tree_page.width(), view.id
        app.trigger_command("cancel")
        assert app.tree_page.dock.isAncestorOf(panel), view.id
        app.click_widget(app.tree_page.dock.dock_button)
        assert app.open_view(view.id).isVisible(), view.id


@pytest.mark.slow
def test_docked_chart_follows_steps_and_slider(app):
    app.open_sample("hitters")
    app.view_manager.dock_view(VIEWS["decision boundary"])
    app.wait_until_idle()
    chart = app.get_panel("decision boundary").chart

    def count_regions():
        return len({region.key for region in chart.scene.hit_regions})

    leaf_count = app.fitted_model.tree.leaf_count
    assert count_regions() == leaf_count
    QTest.keyClick(app.tree_pane.footer.size_slider, Qt.Key.Key_Right)
    app.wait_until_idle()
    assert count_regions() == app.fitted_model.tree.leaf_count > leaf_count
    app.trigger_command("steps")
    app.trigger_command("step forward")
    assert count_regions() == 2


@pytest.mark.slow
def test_dock_closes_while_its_view_does_not_apply(app):
    app.open_sample("penguins")
    app.view_manager.dock_view(VIEWS["pruning"])
    app.set_setting("ensemble", "Bagging")
    assert not app.tree_page.dock.isVisible()
    app.trigger_command("undo")
    assert "Leaves" in list_scene_texts(app.get_panel("pruning").chart.scene)
    assert app.get_panel("pruning").isVisible()


def test_data_page_keeps_detailed_header_after_page_without_table(app):
    app.open_sample("weather")
    for page in ("data", "evaluate", "data"):
        app.open_page(page)
    assert app.table_pane.header.is_detailed
    app.open_page("tree")
    assert not app.table_pane.header.is_detailed


def test_hidden_answer_message_fills_its_pane_until_answer_is_revealed(app):
    app.open_sample("weather")
    app.trigger_command("hide answer")
    body = app.tree_page.split_details.body
    label = next(label for label in body.findChildren(QLabel) if label.text() == ANSWER_HIDDEN_MESSAGE)
    assert label.isVisible()
    assert label.geometry() == body.contentsRect()
    app.trigger_command("hide answer")
    assert app.tree_controller.current_step == 1
    assert not label.isVisible()
    assert app.get_panel("derivation").isVisible()


def test_lesson_calculation_is_shown_to_its_last_line(open_window):
    app = open_window((1366, 768))
    app.open_sample("weather")
    chart = app.get_panel("derivation").chart
    assert "Gain(S, Outlook)" in list_scene_texts(chart.scene)
    assert chart.map_from_scene((0, chart.scene.height)).y() <= chart.height()


@pytest.mark.slow
def test_exported_chart_states_filter(app):
    app.open_sample("penguins")
    app.click_node("> 206")
    app.trigger_command("keep node")
    chart = app.open_view("accuracy").create_export_factory()(Progress())
    assert chart.caption.startswith("Only where flipper_length_mm")
