"""The split editor, driven by the mouse and the keyboard."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from dtviewer.gui.views.split_editor.dialog import SplitEditor
from dtviewer.text.labels.condition_text import format_edge_label
from tests.helpers.scene_checks import list_scene_texts

pytestmark = pytest.mark.slow
LEFT_BUTTON = Qt.MouseButton.LeftButton


def open_editor(app, attribute=None):
    app.trigger_command("edit split")
    editor = next(editor for editor in app.window.findChildren(SplitEditor) if editor.isVisible())
    if attribute:
        editor.attribute_box.setCurrentText(attribute)
        app.wait_until_idle()
    return editor


def get_plot_point(editor, x):
    view = editor.histogram_view
    return view.map_from_scene((x, view.chart_layout.plot.centre[1])).toPoint()


def get_threshold_point(editor, threshold):
    return get_plot_point(editor, editor.histogram_view.chart_layout.to_scene_x(threshold))


def drag_on_histogram(editor, start, end):
    QTest.mousePress(editor.histogram_view, LEFT_BUTTON, pos=start)
    QTest.mouseMove(editor.histogram_view, end)
    QTest.mouseRelease(editor.histogram_view, LEFT_BUTTON, pos=end)


def submit_split(app, editor):
    editor.submitted.emit()
    app.wait_until_idle()
    tree = app.fitted_model.tree
    return [format_edge_label(tree, child) for child in tree.get_children(0)]


def test_thresholds_are_added_dragged_and_removed(app):
    app.open_sample("penguins")
    original_config = app.session.document.config
    editor = open_editor(app)
    assert editor.draft.thresholds == (206,)
    for threshold in (190, 220):
        QTest.mouseClick(editor.histogram_view, LEFT_BUTTON, pos=get_threshold_point(editor, threshold))
    drag_on_histogram(editor, get_threshold_point(editor, 206), get_threshold_point(editor, 200))
    QTest.mouseClick(editor.histogram_view, Qt.MouseButton.RightButton, pos=get_threshold_point(editor, 220))
    assert [field.text() for field in editor.threshold_list.fields if field.isVisible()] == ["190", "200"]
    editor.missing_box.activated.emit(editor.missing_box.findText("Branch 3"))
    shown_gain = editor.gain_row.figures["Gini gain"]
    shown_texts = list_scene_texts(editor.branch_chart.scene)

    assert submit_split(app, editor) == ["≤ 190", "> 190 and ≤ 200", "> 200 or missing"]
    tree = app.fitted_model.tree
    assert shown_gain == f"{tree.get_gain(0):.4f}"
    assert {f"{tree.get_weight(child):.0f}" for child in tree.get_children(0)} <= set(shown_texts)
    editor = open_editor(app)
    assert editor.draft.thresholds == (190, 200)
    assert editor.missing_box.currentText() == "Branch 3"
    editor.reject()
    app.trigger_command("undo")
    assert app.session.document.config == original_config


def test_enter_commits_typed_threshold_and_keeps_editor_open(app):
    app.open_sample("penguins")
    editor = open_editor(app)
    field = editor.threshold_list.fields[0]
    field.selectAll()
    QTest.keyClicks(field, "199.5\r")
    assert editor.isVisible()
    assert editor.draft.thresholds == (199.5,)
    QTest.keyClick(field, Qt.Key.Key_Up)
    assert editor.draft.thresholds[0] > 199.5
    editor.reject()


def test_categories_are_moved_by_drag_and_by_key(app):
    app.open_sample("penguins")
    editor = open_editor(app, "island")
    plot = editor.histogram_view.chart_layout.plot
    drag_on_histogram(editor, get_plot_point(editor, plot.right - 20), get_plot_point(editor, plot.right + 20))
    assert editor.draft.branch_count == 3
    editor.category_list.search_edit.setText("torg")
    editor.category_list.table.selectAll()
    QTest.keyClick(editor.category_list.table, Qt.Key.Key_1)
    assert [label.removesuffix(" or missing") for label in submit_split(app, editor)] == ["Biscoe, Torgersen", "Dream"]


def test_edits_stay_under_branches_that_remain(app):
    app.open_sample("penguins")
    app.manual_split_controller.apply_edit("split", "flipper_length_mm", (190.0, 206.0))
    for node in (1, 3):
        app.wait_until_idle()
        app.selection.select_node(node)
        app.manual_split_controller.apply_edit("leaf")
    app.wait_until_idle()
    app.selection.select_node(0)
    editor = open_editor(app)
    editor.threshold_list.fields[1].setText("210")
    submit_split(app, editor)
    assert [app.fitted_model.tree.is_manual(node) for node in (1, 2, 3)] == [True, False, False]
    assert not app.fitted_model.training.stale_edits


def test_tab_visits_thresholds_in_order(app):
    app.open_sample("penguins")
    editor = open_editor(app)
    editor.threshold_list.add_button.click()
    editor.suggest_button.setFocus()
    names = []
    for _ in range(5):
        editor.focusNextChild()
        names.append(editor.focusWidget().accessibleName())
    editor.reject()
    assert names == ["Threshold 1", "Remove threshold 1", "Threshold 2", "Remove threshold 2", "Add a threshold"]


def test_suggestion_is_shown_or_explained(app):
    app.open_sample("penguins")
    editor = open_editor(app, "island")
    editor.branch_count_box.setValue(4)
    editor.suggest_button.click()
    app.wait_until_idle()
    assert "too few for 4 branches" in editor.error_label.text()
    editor.attribute_box.setCurrentText("bill length mm")
    app.wait_until_idle()
    editor.suggest_button.click()
    app.wait_until_idle()
    assert len(submit_split(app, editor)) == 4


@pytest.mark.parametrize(("settings", "is_reported"), [({"size": 4}, False), ({"max_leaves": 4}, True)])
def test_other_branches_stay_or_user_is_told(app, settings, is_reported):
    app.open_sample("penguins")
    app.session.update_settings("Prune", **settings)
    app.wait_until_idle()
    tree = app.fitted_model.tree
    leaf = max((node for node in range(len(tree)) if tree.is_leaf[node]), key=tree.get_weight)
    app.selection.select_node(leaf)
    app.manual_split_controller.apply_edit("split", "body_mass_g", (3400.0, 3800.0))
    app.wait_until_idle()
    assert (app.fitted_model.tree.leaf_count < tree.leaf_count + 2) == is_reported
    assert ("Other branches changed" in app.window.status_bar.message_label.text()) == is_reported


def test_steps_and_slider_keep_multiway_split(app):
    app.open_sample("penguins")
    app.selection.select_node(1)
    editor = open_editor(app, "body mass g")
    editor.threshold_list.add_button.click()
    submit_split(app, editor)
    app.trigger_command("steps")
    for _ in range(3):
        app.trigger_command("step forward")
    assert any("body mass g" in title for title in app.get_card_titles())
    app.trigger_command("steps")
    app.pruning_state.request_slider_position(0)
    app.wait_until_idle()
    assert len(app.fitted_model.tree.get_children(1)) == 3
    assert app.fitted_model.tree.leaf_count == 4
    assert app.session.document.config.outside_leaf_count is None
