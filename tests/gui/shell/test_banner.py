"""The notices of the banner and their actions."""

import pytest
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractButton, QLabel

from dtviewer.gui.common.banner import Notice, Severity
from dtviewer.gui.style.colours import get_window_colours
from tests.helpers.gui_driver import write_csv


@pytest.mark.slow
def test_inferred_role_and_type_can_be_overridden(app, tmp_path):
    rows = " / ".join(f"D{row},{row * 7 % 10},{row % 2}" for row in range(12))
    app.drop_file(write_csv(tmp_path, f"Day,x,cluster / {rows}"))
    assert not app.fitted_model.is_regression
    assert "“Day” looks like an identifier, and is excluded." in app.notice_texts
    app.click_notice_action("Use it")
    assert app.get_card_titles()[0] == "Day?"
    next(action for action in app.table_pane.create_column_menu(2).actions() if action.text() == "&Number").trigger()
    app.wait_until_idle()
    assert app.fitted_model.is_regression
    assert list(app.get_split_scores()) == ["Day", "x"]
    assert app.gain_panel.model.score_names == ["after", "variance"]


@pytest.mark.slow
def test_notice_action_restores_column(app, tmp_path):
    app.drop_file(write_csv(tmp_path, "dose,refund,y / 1,a,no / 2,b,no / 3,a,no / 4,b,yes / 5,b,yes / 6,b,yes"))
    app.click_notice_action("Use it")
    assert app.get_card_titles()[0] == "dose?"


def test_target_leakage_is_reported(app, tmp_path):
    rows = " / ".join(f"{row % 7},{'pq'[row % 2]},{'ab'[row % 2]}" for row in range(80))
    app.drop_file(write_csv(tmp_path, f"x,leak,y / {rows}"))
    assert "“leak” alone predicts" in app.notice_texts[0]
    app.click_notice_action("Exclude it")
    assert [notice.text for notice in app.window.banner.visible_notices] == [
        "This tree does no better than the baseline. It is the best small tree, and its splits may be due to chance."
    ]


def test_warning_is_shown_and_minor_notes_are_counted(app, tmp_path):
    rows = " / ".join(f"{row},{row % 7},{'pq'[row % 2]},{'ab'[row % 2]}" for row in range(80))
    app.drop_file(write_csv(tmp_path, f"id,x,leak,y / {rows}"))
    buttons = [button for button in app.window.banner.findChildren(QAbstractButton) if button.isVisible()]
    assert [button.text() for button in buttons] == ["Exclude it", "Dismiss"]
    assert app.main_view.notes_button.text() == "2 notes"
    app.click_widget(buttons[1])
    assert not app.window.banner.visible_notices
    assert app.main_view.notes_button.text() == "3 notes"
    app.click_notice_action("Exclude it")
    assert "leak" in app.session.document.config.ignored_columns


def test_notes_popup_has_opaque_background(app):
    app.open_sample("weather")
    app.window.banner.set_notices("test", [Notice("A minor note.", severity=Severity.MINOR)])
    app.click_widget(app.main_view.notes_button)
    image = app.main_view.notes_button.popup.grab().toImage()
    assert image.pixelColor(4, 4) == QColor(get_window_colours().surface)


def test_every_warning_is_shown_in_full(open_window):
    app = open_window((1024, 700))
    app.open_sample("weather")
    texts = [f"Warning {number}. {'It is long. ' * 20}" for number in range(4)]
    app.window.banner.set_notices("test", [Notice(text, severity=Severity.WARNING) for text in texts])
    app.wait_until_idle()
    labels = [label for label in app.window.banner.findChildren(QLabel) if label.isVisible()]
    assert [label.text() for label in labels] == texts
    assert all(label.height() >= label.heightForWidth(label.width()) for label in labels)
    assert app.window.size().toTuple() == (1024, 700)


@pytest.mark.slow
def test_error_notice_is_cleared_by_next_change(app):
    app.open_sample("penguins")
    app.table_pane.model.setData(app.table_pane.model.index(2, 1), "abc")
    assert app.notice_texts[0].startswith("Row 3 of “bill_length_mm” was not changed.")
    app.set_setting("max_depth", 2)
    assert app.notice_texts == []
