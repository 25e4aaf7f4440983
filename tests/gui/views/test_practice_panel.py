"""Building a tree as an exercise."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from dtviewer.teaching.practice.exercises import SPLIT_FIELD, FieldType, InputField
from dtviewer.teaching.practice.wrong_answers import MistakeType

ENTROPY_FIELD = InputField(FieldType.IMPURITY)


def split_on_attribute(app, name):
    panel = app.get_panel("practice")
    panel.attribute_box.setCurrentIndex(panel.attribute_box.findText(name, Qt.MatchFlag.MatchStartsWith))
    app.click_widget(panel.split_button)


@pytest.mark.slow
def test_practice_reports_mistakes_gives_hints_and_finishes(app):
    app.open_sample("weather")
    app.trigger_command("practise")
    panel = app.get_panel("practice")
    assert len(app.get_card_titles()) == 1
    assert panel.isVisible()
    assert "0.2467" not in app.get_split_scores()["Outlook"]
    assert "0.94" not in app.gain_panel.stats_label.text()

    QTest.keyClicks(panel.exercise_form.fields[ENTROPY_FIELD], "0.652\r")
    assert MistakeType.NATURAL_LOG.value in panel.message.text()
    app.click_widget(panel.hint_button)
    assert "log₂" in panel.message.text()
    assert "0.94" not in panel.message.text()
    app.click_widget(panel.hint_button)
    assert panel.exercise_form.fields[ENTROPY_FIELD].text() == "0.9403"
    assert "9/14 log₂ 9/14" in panel.message.text()

    split_on_attribute(app, "Temperature")
    assert panel.message.text() == MistakeType.LOWEST_SCORE.value
    assert len(app.get_card_titles()) == 1
    for name in ("Outlook", "Windy", "Humidity"):
        split_on_attribute(app, name)
    assert "finished: 5 leaves, with 2 mistakes" in panel.message.text()
    app.trigger_command("practise")
    assert not app.session.document.config.is_manual_mode
    assert app.get_split_scores()["Outlook"][1] == "0.2467"


def list_visible_texts(panel):
    labels = [label for label in panel.window().findChildren(QLabel) if label.isVisible()]
    texts = [label.text() + label.toolTip() for label in labels]
    return texts + [editor.accessibleName() for editor in panel.exercise_form.fields.values()]


def test_threshold_is_hidden_until_student_finds_it(app):
    app.open_sample("loans")
    app.trigger_command("practise")
    panel = app.get_panel("practice")
    split_on_attribute(app, "Income")
    assert MistakeType.NO_SPLIT_ENTERED.value in panel.message.text()
    app.click_widget(panel.hint_button)
    assert "midpoint" in panel.message.text()
    assert not any("97" in text for text in list_visible_texts(panel))

    fields = panel.exercise_form.fields
    QTest.keyClicks(fields[SPLIT_FIELD], "80")
    QTest.keyClicks(fields[InputField(FieldType.GAIN)], "0.42-7/10*0.49\r")
    assert "gives 0.077. That is right for this threshold, but another" in panel.message.text()
    fields[InputField(FieldType.GAIN)].selectAll()
    QTest.keyClick(fields[InputField(FieldType.GAIN)], Qt.Key.Key_Delete)
    app.click_widget(panel.split_button)
    assert MistakeType.NOT_BEST_SPLIT.value in panel.message.text()
    QTest.keyClicks(fields[SPLIT_FIELD], "95")
    app.click_widget(panel.split_button)
    assert app.session.fitted_model.tree.get_split(0).thresholds == (97.5,)
