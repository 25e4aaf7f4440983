"""Exporting course slides and homework."""

import shutil

import pytest
from pptx import Presentation
from PySide6.QtWidgets import QMessageBox

from dtviewer.gui.actions.teaching_exports import HomeworkForm
from dtviewer.gui.dialogs.export_dialog import ExportDialog
from tests.helpers.gui_driver import SAMPLES_DIRECTORY
from tests.helpers.quiz_files import read_moodle_quiz


def submit_homework(app, variant_count):
    app.trigger_command("homework")
    form = app.window.findChildren(HomeworkForm)[-1]
    form.variant_count_box.setValue(variant_count)
    form.submitted.emit()
    app.wait_until_idle()
    return form


def test_course_exports_single_topic(app, dialog_stub, tmp_path):
    dialog_stub.save_path = tmp_path / "topic"
    app.open_sample("penguins")
    app.trigger_command("course")
    dialog = app.window.findChild(ExportDialog)
    dialog.content_box.setCurrentText("Pre-pruning")
    dialog.format_box.setCurrentIndex(dialog.format_box.findData(".pptx"))
    app.click_widget(dialog.export_button)
    assert [slide.shapes.title.text for slide in Presentation(tmp_path / "topic.pptx").slides] == ["Pre-pruning"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("response", "expected_keys"),
    [
        (QMessageBox.StandardButton.Yes, ["key.pdf"]),
        (QMessageBox.StandardButton.No, ["key-01.pdf", "key-02.pdf"]),
    ],
)
def test_homework_prompts_before_overwriting(app, dialog_stub, tmp_path, response, expected_keys):
    dialog_stub.save_path = tmp_path / "week 3"
    dialog_stub.response = response
    app.open_sample("weather")
    submit_homework(app, 2)
    submit_homework(app, 0)
    assert [prompt.splitlines()[0] for prompt in dialog_stub.prompts] == ["Replace the homework in week 3?"]
    assert sorted(path.name for path in dialog_stub.save_path.rglob("key*.pdf")) == expected_keys


@pytest.mark.slow
def test_homework_form_writes_quiz_with_checked_exercises(app, dialog_stub, tmp_path):
    dialog_stub.save_path = tmp_path / "week 3"
    app.open_sample("weather")
    app.trigger_command("homework")
    form = app.window.findChild(HomeworkForm)
    form.variant_count_box.setValue(1)
    form.format_box.setCurrentIndex(form.format_box.findData("moodle"))
    form.exercise_boxes["threshold"].setChecked(False)
    form.submitted.emit()
    app.wait_until_idle()
    _, (question,) = read_moodle_quiz(dialog_stub.save_path / "quiz.xml")
    assert question.body.xpath("//h4/text()")[1:] == ["Exercise 2. Classify new examples", "Exercise 3. Prune a tree"]


def test_homework_form_refuses_to_replace_source_table(app, dialog_stub, tmp_path):
    dialog_stub.save_path = tmp_path
    app.drop_file(shutil.copy(SAMPLES_DIRECTORY / "weather.csv", tmp_path / "table.csv"))
    form = submit_homework(app, 0)
    assert "never written to" in form.error_label.text()
    assert dialog_stub.prompts == []
