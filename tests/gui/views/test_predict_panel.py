"""Predicting a typed row or a file."""

import csv

import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import dtviewer
from dtviewer.gui.views.registry import VIEWS
from tests.helpers.gui_driver import write_csv
from tests.helpers.models import load_sample_frame
from tests.helpers.scene_checks import list_scene_texts


def open_threshold_project(app, directory, ensemble):
    """Open a model of 100 rows whose class is "yes" from x = 70."""
    frame = pd.DataFrame({"x": range(100), "y": ["no"] * 70 + ["yes"] * 30})
    settings = {"ensemble": ensemble, "trees": 20} if ensemble else {}
    dtviewer.fit(frame, "y", ignore=[], **settings).save(directory / "threshold.dtree")
    app.drop_file(directory / "threshold.dtree")


def test_typed_row_highlights_decision_path(app):
    app.open_sample("weather")
    app.view_manager.dock_view(VIEWS["predict"])
    panel = app.get_panel("predict")
    for name, text in (("Outlook", "Sunny"), ("Humidity", "High")):
        QTest.keyClicks(panel.form.fields[name], text)
    app.wait_until_idle()
    assert panel.prediction_label.text() == "Predicted Play for this case: No (node 6)"
    assert panel.explanation_label.text() == "If Outlook = Sunny and Humidity = High then Play = No."
    assert len(app.canvas.overlay.links) == 2
    QTest.keyClicks(panel.form.fields["Outlook"], "ish")
    app.wait_until_idle()
    assert "“Sunnyish” was never seen" in panel.explanation_label.text()


def test_row_box_predicts_that_row(app):
    app.open_sample("weather")
    panel = app.open_view("predict")
    panel.row_box.setValue(3)
    app.wait_until_idle()
    assert panel.prediction_label.text() == "Predicted Play for row 3: Yes (node 1)"
    assert panel.form.fields["Outlook"].text() == "Overcast"
    panel.row_box.setValue(0)
    assert app.selection.decision_path is None
    assert panel.form.fields["Outlook"].text() == ""


def test_form_starts_at_first_row_with_important_attributes_first(app):
    app.open_sample("penguins")
    panel = app.open_view("predict")
    assert panel.prediction_label.text().startswith("Predicted species for row 1: Adelie")
    importances = dtviewer.fit(load_sample_frame("penguins"), "species").compute_importance()
    assert list(panel.form.fields)[:2] == importances.index[:2].tolist()
    app.open_page("tree")
    assert app.selection.traced_row is None  # the user did not choose it


@pytest.mark.parametrize("ensemble", [None, "forest", "boosting", "adaboost"])
def test_slider_changes_prediction_until_reset(app, tmp_path, ensemble):
    open_threshold_project(app, tmp_path, ensemble)
    panel = app.open_view("predict")
    slider = panel.form.sliders["x"]
    for position in range(slider.maximum() + 1):  # faster than they can be traced
        slider.setValue(position)
    app.wait_until_idle()
    assert panel.form.fields["x"].text() == "99"
    assert panel.prediction_label.text().startswith("Predicted y for edited row 1: yes")
    assert "“yes” rises from" in panel.change_label.text()
    assert "x from 0 to 99" in panel.explanation_label.text()
    assert ("If x" in panel.explanation_label.text()) == (ensemble is None)
    assert any("Votes" in text for text in list_scene_texts(panel.probability_chart.scene)) == (ensemble == "forest")
    assert "x = 99" in list_scene_texts(app.get_panel("waterfall").chart.scene)

    app.click_widget(panel.reset_button)
    assert panel.prediction_label.text().startswith("Predicted y for row 1: no")
    assert slider.value() == 0
    assert not panel.change_label.isVisible()


def test_edit_survives_refit_and_invalid_text(app, tmp_path):
    open_threshold_project(app, tmp_path, None)
    panel = app.open_view("predict")
    panel.form.fields["x"].selectAll()
    QTest.keyClicks(panel.form.fields["x"], "80z")
    app.wait_until_idle()
    assert "must hold numbers" in panel.explanation_label.text()
    QTest.keyClick(panel.form.fields["x"], Qt.Key.Key_Backspace)
    app.set_setting("ensemble", "Gradient boosting")
    assert panel.prediction_label.text() == "Predicted y for edited row 1: yes"
    assert panel.form.sliders["x"].value() == 80
    app.selection.trace_row(2)
    app.wait_until_idle()
    assert panel.prediction_label.text() == "Predicted y for row 3: no"
    assert panel.form.fields["x"].text() == "2"


def test_file_prediction_appends_column(app, dialog_stub, tmp_path):
    app.open_sample("weather")
    dialog_stub.open_path = write_csv(
        tmp_path, "Windy,Humidity,Outlook,note / True,High,Overcast,=1+1 / True,High,Sunny,007"
    )
    dialog_stub.save_path = tmp_path / "out.csv"
    app.click_widget(app.open_view("predict").file_button)
    with dialog_stub.save_path.open(encoding="utf-8-sig", newline="") as stream:
        assert [row[-2:] for row in csv.reader(stream)] == [["note", "predicted Play"], ["'=1+1", "Yes"], ["007", "No"]]
