"""Applying a decision threshold, the profit curve, the grouped cards, and the rules' extra columns."""

from dataclasses import replace

import pandas as pd
import pytest

from dtviewer.document.edits.column_edits import remove_columns
from dtviewer.gui.dialogs.payoff_form import PayoffForm
from dtviewer.gui.dialogs.summary_form import SummaryForm
from dtviewer.gui.views.view import Page
from dtviewer.model.measures import Amount, ColumnSummary, Measures, Payoff, ProfitScenario, Statistic
from tests.helpers.gui_actions import find_visible_dialog
from tests.helpers.loans import create_loans_frame
from tests.helpers.scene_checks import list_scene_texts

pytestmark = pytest.mark.slow
CREDIT_PAYOFF = Payoff(ProfitScenario.CREDIT, Amount(0.1, "amount"), Amount(1.0, "amount"))


@pytest.fixture
def loans_app(app, tmp_path):
    create_loans_frame().to_csv(tmp_path / "loans.csv", index=False)
    app.drop_file(tmp_path / "loans.csv")
    return app


def apply_document(app, document):
    app.session.apply_change(document, "Test")
    app.wait_until_idle()


def test_threshold_on_a_curve_is_applied_reset_and_undone(loans_app):
    panel = loans_app.open_view("roc")
    panel.threshold_slider.setValue(60)
    threshold_text = panel.figure_row.figures["Threshold"]
    loans_app.click_widget(panel.apply_button)
    assert f"decision threshold {threshold_text}" in loans_app.evaluation_state.score_summary.remarks
    assert loans_app.evaluation_state.evaluation.y_pred.mean() == pytest.approx(0.6, abs=0.03)
    assert panel.apply_button.text() == "Reset"
    loans_app.click_widget(panel.apply_button)
    assert loans_app.fitted_model.decision_threshold is None
    loans_app.trigger_command("undo")
    assert panel.figure_row.figures["Threshold"] == threshold_text


def test_payoff_is_entered_and_its_best_threshold_applied(loans_app):
    panel = loans_app.open_view("profit")
    fitted_model = loans_app.fitted_model
    loans_app.click_widget(panel.payoff_button)
    form = find_visible_dialog(loans_app, PayoffForm)
    form.scenario_box.setCurrentIndex(1)
    for fields in (form.value_fields, form.cost_fields):
        fields.column_box.setCurrentIndex(fields.column_box.findData("amount"))
    form.value_fields.factor_edit.setText("1,500")
    form.submitted.emit()
    assert "ambiguous" in form.error_label.text()
    form.value_fields.factor_edit.setText("10%")
    form.submitted.emit()
    loans_app.wait_until_idle()
    assert loans_app.session.document.measures.payoff == CREDIT_PAYOFF
    assert loans_app.fitted_model.unpruned_tree is fitted_model.unpruned_tree
    assert loans_app.session.document.config["positive"] == "yes"

    best_figures = panel.figure_row.figures
    loans_app.click_widget(panel.apply_button)
    assert loans_app.fitted_model.without_decision_threshold().unpruned_tree is fitted_model.unpruned_tree
    assert panel.figure_row.figures == best_figures
    assert panel.apply_button.text() == "Reset"
    loans_app.trigger_command("undo")
    loans_app.trigger_command("undo")
    assert panel.payoff_button.isVisible()


def test_measures_follow_a_renamed_column_and_outlast_a_removed_one(loans_app):
    measures = Measures((ColumnSummary(Statistic.TOTAL, "amount"),), CREDIT_PAYOFF)
    document = replace(loans_app.session.document, measures=measures)
    document = document.set_pipeline(document.pipeline.rename_column("amount", "loan"))
    apply_document(loans_app, document)
    assert "Total loan" in loans_app.open_view("segments").rules_model.headings.values()
    assert "Profit" in loans_app.open_view("profit").figure_row.figures
    apply_document(loans_app, remove_columns(document, ["loan"]))
    assert loans_app.get_panel("profit").chart.placeholder_text == "The table has no column named “amount”."
    assert not loans_app.open_view("segments").rules_model.summary_columns


def test_summary_is_added_sorted_saved_and_undone(loans_app, dialog_stub, tmp_path):
    panel = loans_app.open_view("segments")
    loans_app.trigger_menu_item(panel.summary_menu, "Add a mean")
    form = find_visible_dialog(loans_app, SummaryForm)
    form.column_box.setCurrentIndex(form.column_box.findData("amount"))
    form.submitted.emit()
    loans_app.wait_until_idle()
    loans_app.trigger_menu_item(panel.sort_menu, "Mean amount")
    dialog_stub.save_path = tmp_path / "rules.xlsx"
    loans_app.trigger_view_action("segments", "Excel")
    assert pd.read_excel(dialog_stub.save_path, engine="openpyxl")["mean_amount"].is_monotonic_decreasing
    loans_app.trigger_command("undo")
    assert "Mean amount" not in panel.rules_model.headings.values()


def test_related_views_share_a_card(loans_app):
    gains_panel = loans_app.open_view("cumulative gains")
    page = loans_app.open_page(Page.EVALUATE)
    assert len(page.list_panes()) == 5
    loans_app.click_widget(page.cards["cumulative gains"].tabs["deciles"])
    assert not gains_panel.isVisible()
    assert "Captured" in list_scene_texts(loans_app.get_panel("deciles").chart.scene)


def test_curves_show_training_validation_and_test(loans_app, dialog_stub, tmp_path):
    dialog_stub.open_path = tmp_path / "test.csv"
    create_loans_frame(1).to_csv(dialog_stub.open_path, index=False)
    loans_app.click_widget(loans_app.open_view("validation").test_file_button)
    assert {"training", "validation", "test"} <= set(list_scene_texts(loans_app.open_view("roc").chart.scene))


def test_compare_names_and_scores_each_threshold(loans_app):
    document = loans_app.session.document
    apply_document(loans_app, document.pin_tree(document).with_settings(decision_threshold=0.1))
    loans_app.open_page(Page.COMPARE)
    comparison = loans_app.comparison_state.current_comparison
    assert [difference.title for difference in comparison.differences] == ["Decision threshold"]
    pinned_cell, current_cell = next(row.cells for row in comparison.score_rows if row.title.startswith("Accuracy"))
    assert current_cell.value == pytest.approx(loans_app.evaluation_state.evaluation.score)
    assert current_cell.value < pinned_cell.value


def test_profit_on_test_file_is_that_of_applied_threshold(loans_app, dialog_stub, tmp_path):
    document = replace(loans_app.session.document, measures=Measures((), CREDIT_PAYOFF))
    apply_document(loans_app, document.with_settings(decision_threshold=0.9))
    dialog_stub.open_path = tmp_path / "test.csv"
    create_loans_frame(1).to_csv(dialog_stub.open_path, index=False)
    loans_app.click_widget(loans_app.open_view("validation").test_file_button)
    panel = loans_app.open_view("profit")
    assert panel.figure_row.figures["Threshold"] == "90%"
    loans_app.click_widget(panel.best_button)
    assert panel.figure_row.figures["Threshold"] != "90%"
    assert not panel.best_button.isVisible()
