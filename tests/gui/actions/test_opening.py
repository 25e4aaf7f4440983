"""Opening tables by dropping or pasting them."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QMessageBox

from tests.helpers.gui_driver import SAMPLES_DIRECTORY


@pytest.mark.slow
def test_drop_is_accepted_by_every_pane(app):
    app.open_sample("penguins")
    widgets = app.get_setting_field("max_depth"), app.table_pane.view, app.gain_panel.view, app.tree_page.split_details
    for widget, name in zip(widgets, ("weather.csv", "gems.csv") * 2, strict=True):
        app.drop_file(SAMPLES_DIRECTORY / name, target_widget=widget)
        assert app.session.document.table.name == name


@pytest.mark.slow
@pytest.mark.parametrize("modifiers", [Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier])
@pytest.mark.parametrize(
    ("drop_actions", "expected_action"),
    [
        (Qt.DropAction.CopyAction | Qt.DropAction.MoveAction | Qt.DropAction.LinkAction, Qt.DropAction.CopyAction),
        (Qt.DropAction.MoveAction, Qt.DropAction.IgnoreAction),
    ],
)
def test_drop_is_never_a_move(app, modifiers, drop_actions, expected_action):
    assert (
        app.drop_file(SAMPLES_DIRECTORY / "weather.csv", drop_actions=drop_actions, modifiers=modifiers)
        == expected_action
    )
    assert app.get_card_titles()[0] == "Outlook?"


def test_drop_on_cell_editor_opens_file(app, dialog_stub):
    app.open_sample("weather")
    app.type_in_cell(0, 0, "Fog")
    dialog_stub.response = QMessageBox.StandardButton.Discard
    editor = app.table_pane.view.indexWidget(app.table_pane.view.currentIndex())
    drop_actions = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
    assert (
        app.drop_file(
            SAMPLES_DIRECTORY / "gems.csv",
            wait=True,
            target_widget=editor,
            drop_actions=drop_actions,
            modifiers=Qt.KeyboardModifier.ShiftModifier,
        )
        == Qt.DropAction.CopyAction
    )
    assert app.get_card_titles()[0] == "species?"
    assert len(dialog_stub.prompts) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("content", "expected_text"),
    [(b"", "empty"), (b"\x89PNG\r\n\x1a\n" + bytes(99), "image"), (b"x\n1\n2\n", "one column"), (None, "directory")],
)
def test_invalid_file_is_reported_and_keeps_current_table(app, tmp_path, content, expected_text):
    app.open_sample("weather")
    path = tmp_path / "bad.csv"
    if content is None:
        path.mkdir()
    else:
        path.write_bytes(content)
    app.drop_file(path)
    assert expected_text in app.notice_texts[0]
    assert app.get_card_titles()[0] == "Outlook?"


def test_paste_opens_clipboard_table(app):
    QApplication.clipboard().setText("size\tripe\n1\tno\n2\tno\n8\tyes\n")
    app.trigger_command("paste")
    assert app.get_card_titles() == ["size?", "no", "yes"]
