"""The four classroom lessons, run through the window."""

import pytest
from pptx import Presentation
from PySide6.QtWidgets import QApplication

from dtviewer.gui.dialogs.export_dialog import ExportDialog
from tests.helpers.scene_checks import list_scene_texts


def test_weather_split_scores(app):
    app.open_sample("weather")
    assert app.gain_panel.stats_label.text() == "14 rows · entropy 0.9403"
    assert app.get_split_scores() == {
        "Outlook": ["0.6935", "0.2467", "1.5774", "0.1564", "0.1163"],
        "Temperature": ["0.9111", "0.0292", "1.5567", "0.0188", "0.0187"],
        "Humidity": ["0.7885", "0.1518", "1.0000", "0.1518", "0.0918"],
        "Windy": ["0.8922", "0.0481", "0.9852", "0.0488", "0.0306"],
    }


def test_weather_derivation_is_displayed_and_copied(app):
    app.open_sample("weather")
    derivation_panel = app.get_panel("derivation")
    app.click_attribute("Windy")
    assert {"0.9403", "0.8922", "0.0481"} <= set(list_scene_texts(derivation_panel.chart.scene))
    app.trigger_command("decimals 2")
    app.trigger_view_action("derivation", "as text")
    assert QApplication.clipboard().text().endswith("Gain(S, Windy) = 0.94 − 0.89 = 0.05")
    app.trigger_view_action("derivation", "as LaTeX")
    assert r"\frac{9}{14} \log_2 \frac{9}{14}" in QApplication.clipboard().text()


@pytest.mark.slow
def test_weather_steps(app):
    app.open_sample("weather")
    app.trigger_command("steps")
    assert app.get_card_titles() == ["?"]
    app.click_widget(app.tree_pane.step_bar.forward_button)
    assert app.get_card_titles() == ["Outlook?", "Yes", "?", "?"]
    app.click_widget(app.tree_pane.step_bar.forward_button)
    assert app.gain_panel.title.text() == "Outlook: Rainy"
    assert app.table_pane.model.rowCount() == 5
    assert app.get_card_titles()[2:4] == ["Windy?", "?"]
    app.click_widget(app.tree_pane.step_bar.back_button)
    assert len(app.get_card_titles()) == 4
    assert [item.rect for item in app.canvas.scene.items] == [
        item.rect for item in app.canvas.tree_scene.scene.items[:4]
    ]


@pytest.mark.slow
def test_weather_lecture_slides(app, dialog_stub, tmp_path):
    app.open_sample("weather")
    app.trigger_command("steps")
    dialog_stub.save_path = tmp_path / "lecture"
    app.trigger_command("lecture")
    app.click_widget(app.window.findChild(ExportDialog).export_button)
    titles = [slide.shapes.title.text for slide in Presentation(tmp_path / "lecture.pptx").slides]
    assert titles[2:4] == ["Step 1: which attribute is best?", "Step 1: the information gain of Outlook"]
    assert titles[5::2] == ["Step 2: the information gain of Windy", "Step 3: the information gain of Humidity"]


@pytest.mark.slow
def test_two_attributes_with_manual_root_split(app):
    app.open_sample("two-attributes")
    assert [scores[1] for scores in app.get_split_scores().values()] == ["0.0464", "0.6100"]
    app.click_attribute("A")
    app.click_widget(app.gain_panel.split_button)
    assert app.get_card_titles()[0] == "A?"
    assert "manual split" in list_scene_texts(app.canvas.scene)
    assert app.fitted_model.tree.mean_path_length == 2
    explanation = app.gain_panel.explanation_label.text()
    assert explanation == "A was chosen manually; information gain would select B (0.6100)."
    assert "chosen using all rows" in app.summary_text
    app.trigger_command("undo")
    assert app.get_card_titles()[0] == "B?"


def test_two_of_three_ties_and_splits_at_zero_gain(app):
    app.open_sample("two-of-three")
    assert [scores[1] for scores in app.get_split_scores().values()] == ["0.0488"] * 3
    assert "X, Y and Z tie" in app.gain_panel.explanation_label.text()
    app.click_node("1")
    assert [scores[1] for scores in app.get_split_scores().values()] == ["–", "0.0000", "0.0000"]
    assert "splitting continues" in app.gain_panel.explanation_label.text()
    assert app.tree_pane.footer.leaf_count_label.text() == "7"


@pytest.mark.slow
def test_gems_gain_and_gain_ratio_disagree(app):
    app.open_sample("gems")
    assert app.get_split_scores()["species"][1:] == ["0.5207", "2.4591", "0.2117", "0.2639"]
    assert app.get_split_scores()["age"][1:] == ["0.0616", "1.5000", "0.0410", "0.0417"]
    assert (
        "Gain selects species; gain ratio selects rebel, because species has 6 values."
        in app.gain_panel.explanation_label.text()
    )
    app.open_view("criteria")
    assert {"Gain", "Gain ratio", "0.5207", "0.4862"} <= set(list_scene_texts(app.get_panel("criteria").chart.scene))
    app.set_setting("criterion", "Gain ratio")
    assert app.get_card_titles()[0] == "rebel?"
