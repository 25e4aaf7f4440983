"""Filtering rows by conditions."""

import pytest
from PySide6.QtCore import Qt

import dtviewer
from dtviewer.gui.state import evaluation_state
from tests.helpers.gui_actions import assert_change_is_undoable_and_saved, submit_form, trigger_column_action
from tests.helpers.gui_driver import SAMPLES_DIRECTORY


@pytest.mark.slow
def test_conditions_filter_rows(sizes_app, dialog_stub, tmp_path):
    form = trigger_column_action(sizes_app, "cost", "Filter…")
    form.condition_rows[0].value_edit.setText("many")
    submit_form(sizes_app, form)
    assert "“many”" in form.error_label.text()
    form.condition_rows[0].value_edit.setText("11")
    sizes_app.click_widget(form.add_condition_button)
    form.condition_rows[1].column_combo_box.setCurrentText("kind")
    form.condition_rows[1].value_list.item(0).setCheckState(Qt.CheckState.Checked)
    submit_form(sizes_app, form)
    assert sizes_app.fitted_model.tree.get_weight(0) == 10
    assert sizes_app.table_pane.model.rowCount() == 10
    assert_change_is_undoable_and_saved(sizes_app, dialog_stub, tmp_path)
    sizes_app.trigger_command("unfilter")
    assert sizes_app.table_pane.model.rowCount() == 30


@pytest.mark.slow
def test_filter_keeps_class_colours_and_applies_to_other_files(app, tmp_path):
    app.open_sample("penguins")
    colours = dict(
        zip(app.fitted_model.tree.target.labels, app.canvas.tree_scene.view.content_provider.class_colours, strict=True)
    )
    form = trigger_column_action(app, "island", "Recode, order and name…")
    form.display_name_edit.setText("Home")
    submit_form(app, form)
    form = trigger_column_action(app, "island", "Filter…")
    form.condition_rows[0].value_list.item(0).setCheckState(Qt.CheckState.Checked)
    submit_form(app, form)
    assert "only where Home is Biscoe" in app.summary_text
    assert app.canvas.tree_scene.view.content_provider.class_colours == [colours["Adelie"], colours["Gentoo"]]
    app.evaluation_state.set_test_file(evaluation_state.TestFile(SAMPLES_DIRECTORY / "penguins.csv"))
    app.wait_until_idle()
    assert len(app.evaluation_state.evaluation.y_true) == 168
    notes = dtviewer.Model.from_document(app.session.document).predict_file(
        SAMPLES_DIRECTORY / "penguins.csv", tmp_path / "out.csv"
    )
    assert "would drop 176 rows" in notes[-1]
