"""Splitting nodes manually."""

import pytest

from dtviewer.gui.views.split_editor.dialog import SplitEditor
from dtviewer.text.labels.condition_text import format_edge_label
from tests.helpers.scene_checks import list_scene_texts


@pytest.mark.slow
def test_tree_is_built_manually_from_root(app):
    app.open_sample("penguins")
    app.trigger_command("manual tree")
    assert len(app.get_card_titles()) == 1
    app.click_attribute("body mass g")
    app.trigger_command("edit split")
    editor = app.window.findChild(SplitEditor)
    editor.threshold_list.fields[0].setText("99999")
    editor.submitted.emit()
    assert "no rows" in editor.error_label.text()
    editor.threshold_list.fields[0].setText("4500")
    editor.submitted.emit()
    app.wait_until_idle()
    assert format_edge_label(app.fitted_model.tree, 2) == "> 4,500"
    app.click_node(format_edge_label(app.fitted_model.tree, 1))
    app.trigger_command("grow")
    assert not app.fitted_model.tree.is_leaf[1]
    assert app.fitted_model.tree.is_leaf[2]

    section = app.table_pane.model.column_names.index("body_mass_g")
    app.table_pane.create_column_menu(section).actions()[2].trigger()
    app.wait_until_idle()
    assert any("“body_mass_g” at the root no longer applies" in notice for notice in app.notice_texts)


@pytest.mark.slow
def test_manual_threshold_is_scored_beside_best(app):
    app.open_sample("penguins")
    app.manual_split_controller.apply_edit("split", "flipper_length_mm", (190.0,))
    app.wait_until_idle()
    model = app.gain_panel.model
    rows = [row for row in range(model.rowCount()) if model.get_candidate(row).column.name == "flipper_length_mm"]
    assert [model.describe_candidate(row).split(" or ")[0] for row in rows] == ["≤\xa0206", "≤\xa0190"]
    app.open_view("derivation")
    manual_score = model.index(rows[1], 1 + model.score_names.index("gini")).data()
    assert manual_score == f"{app.fitted_model.tree.nodes['gain'][0]:.4f}" != "0.3297"
    assert manual_score in list_scene_texts(app.get_panel("derivation").chart.scene)
    assert "would select flipper length mm ≤ 206" in app.gain_panel.explanation_label.text()
