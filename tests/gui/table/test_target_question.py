"""The question of which column to predict."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolButton

from tests.helpers.column_specs import create_frame_from_spec


def drop_spec(app, directory, spec):
    """Open a table of 80 rows with the columns of `spec`."""
    create_frame_from_spec(spec, 80).to_csv(directory / "table.csv", index=False)
    app.drop_file(directory / "table.csv")


@pytest.fixture
def asking_app(open_window, tmp_path):
    """A small window with a table that has no clear target."""
    app = open_window((1024, 700))
    drop_spec(app, tmp_path, "ozone wind soil:labels shade slope humidity pressure")
    return app


def test_answer_is_undone_saved_and_not_asked_again(asking_app, open_window, dialog_stub, tmp_path):
    app = asking_app
    question = app.target_question
    assert question.isVisible()
    assert app.window.width() == 1024
    assert app.fitted_model.target.name == "pressure"
    assert [card.accessibleName() for card in question.cards[:2]] == ["Predict pressure", "Predict ozone"]
    assert question.cards[0].accessibleDescription().startswith("Inferred target. 20")
    assert not any("inferred to be" in text for text in app.notice_texts)

    app.click_widget(question.cards[1])
    assert app.fitted_model.target.name == "ozone"
    assert not question.isVisible()

    app.trigger_command("undo")
    assert app.fitted_model.target.name == "pressure"
    assert question.isVisible()

    app.trigger_command("redo")
    dialog_stub.save_path = tmp_path / "air.dtree"
    app.trigger_command("save")
    other_app = open_window()
    other_app.drop_file(dialog_stub.save_path)
    assert other_app.fitted_model.target.name == "ozone"
    assert not other_app.target_question.isVisible()


def test_confirming_inferred_target_keeps_model(asking_app):
    fitted_model = asking_app.fitted_model
    asking_app.click_widget(asking_app.target_question.cards[0])
    assert not asking_app.target_question.isVisible()
    assert asking_app.fitted_model is fitted_model
    assert not asking_app.window.isWindowModified()


def test_dismissed_question_returns_with_next_table(asking_app, tmp_path):
    question = asking_app.target_question
    document = asking_app.session.document
    assert question.height() <= 48
    asking_app.click_widget(question.dismiss_button)
    assert not question.isVisible()
    assert asking_app.session.document is document
    drop_spec(asking_app, tmp_path, "ozone wind shade slope humidity pressure")
    assert question.isVisible()


@pytest.mark.parametrize("name", ["pressure", "slope"])
def test_target_field_answers_question(asking_app, name):
    asking_app.set_setting("target", name)
    assert not asking_app.target_question.isVisible()


def test_card_is_chosen_by_keyboard(asking_app):
    asking_app.activate_window()
    asking_app.target_question.cards[0].setFocus()
    for key in (Qt.Key.Key_Tab, Qt.Key.Key_Return):
        QTest.keyClick(QApplication.focusWidget(), key)
    asking_app.wait_until_idle()
    assert asking_app.fitted_model.target.name == "ozone"
    assert asking_app.canvas.hasFocus()


def test_other_column_is_chosen_only_in_open_list(asking_app):
    column_box = asking_app.target_question.column_box
    QTest.keyClick(column_box, Qt.Key.Key_Down)
    assert asking_app.session.document.config.target == "pressure"
    column_box.view().setCurrentIndex(column_box.model().index(column_box.findText("soil"), 0))
    QTest.keyClick(column_box.view(), Qt.Key.Key_Return)
    asking_app.wait_until_idle()
    assert asking_app.fitted_model.target.name == "soil"
    assert not asking_app.target_question.isVisible()


def test_clear_target_has_no_question_and_no_buttons(app, tmp_path):
    drop_spec(app, tmp_path, "age churn:yes overtime:yes years")
    assert "The target was inferred to be “churn”." in app.notice_texts
    assert not any(button.text().startswith("Predict") for button in app.window.banner.findChildren(QToolButton))
    assert not app.target_question.isVisible()
