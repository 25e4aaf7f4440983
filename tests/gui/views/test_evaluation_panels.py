"""The cards of the Evaluate page."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from tests.helpers.gui_actions import click_region
from tests.helpers.gui_driver import LEFT_BUTTON, write_csv
from tests.helpers.scene_checks import list_scene_texts


def test_confusion_cell_selects_its_rows(app):
    app.open_sample("penguins")
    click_region(app.open_view("accuracy").chart, (0, 1))
    rows = app.selection.row_selection.indices
    assert len(rows) == app.evaluation_state.evaluation.confusion_matrix[0, 1] > 0
    assert set(app.session.frame["species"].iloc[rows]) == {"Adelie"}


def test_confusion_cell_is_selected_by_keyboard(app):
    app.open_sample("weather")
    chart = app.open_view("accuracy").chart
    QTest.keyClick(chart, Qt.Key.Key_Right)
    QTest.keyClick(chart, Qt.Key.Key_Space)
    assert app.selection.row_selection.description == "are No and were predicted as Yes"


def test_gains_chart_and_slider_set_the_threshold(buyers_app):
    panel = buyers_app.open_view("cumulative gains")
    assert "“buys” captured, fold mean" in list_scene_texts(panel.chart.scene)
    QTest.mouseClick(panel.chart, LEFT_BUTTON, pos=QPoint(panel.chart.width() - 12, 60))
    assert panel.figure_row.figures["Rows"] == "100%"
    assert panel.figure_row.figures["Captured"] == "100%"
    panel.threshold_slider.setValue(6)
    assert panel.figure_row.figures["Rows"] == "6%"


def test_curves_share_one_threshold(buyers_app):
    roc_panel = buyers_app.open_view("roc")
    gains_panel = buyers_app.get_panel("cumulative gains")
    roc_panel.threshold_slider.setValue(60)
    assert gains_panel.threshold_slider.value() == 60
    assert gains_panel.figure_row.figures["Captured"] == roc_panel.figure_row.figures["TPR"]


def test_roc_chart_names_its_axes(buyers_app):
    texts = list_scene_texts(buyers_app.open_view("roc").chart.scene)
    assert {"False positive rate", "True positive rate, fold mean"} <= set(texts)


def test_scores_compare_training_validation_and_baseline(app):
    app.open_sample("weather")
    texts = list_scene_texts(app.open_view("validation").chart.scene)
    assert texts[:8] == ["Metric", "Training", "Validation", "Baseline", "Accuracy", "100%", "79%", "64%"]


def test_test_file_is_named_and_removed(app, dialog_stub, tmp_path):
    app.open_sample("weather")
    panel = app.open_view("validation")
    rows = "Windy,Humidity,Outlook,Play / True,High,Overcast,Yes / True,High,Sunny,Yes"
    dialog_stub.open_path = write_csv(tmp_path, rows, "later.csv")
    app.click_widget(panel.test_file_button)
    assert panel.test_file_label.text() == "later.csv"
    assert list_scene_texts(panel.chart.scene)[2:9] == [
        "Validation",
        "Test",
        "Baseline",
        "Accuracy",
        "100%",
        "79%",
        "50%",
    ]
    app.click_widget(panel.remove_test_file_button)
    assert panel.test_file_label.text() == "No test file"
    assert "Test" not in list_scene_texts(panel.chart.scene)


@pytest.mark.slow
def test_numeric_target_has_residuals_in_place_of_the_matrix(app):
    app.open_sample("hitters")
    assert list(app.open_view("residuals").figure_row.figures) == ["RMSE", "MAE"]
    assert "predicted = actual" in list_scene_texts(app.get_panel("predicted against actual").chart.scene)
    assert "accuracy" not in app.list_view_ids()


@pytest.mark.parametrize("sample", ["weather", "gems"])
def test_lesson_roc_curve_passes_through_confusion_matrix_point(app, sample):
    app.open_sample(sample)
    evaluation = app.evaluation_state.evaluation
    recall = evaluation.recall[evaluation.positive_class]
    false_positive_rate = 1 - evaluation.recall[1 - evaluation.positive_class]
    curve = evaluation.roc_curve
    assert np.interp(false_positive_rate + recall, curve.false_positive_rate + curve.recall, curve.recall) == (
        pytest.approx(recall)
    )
