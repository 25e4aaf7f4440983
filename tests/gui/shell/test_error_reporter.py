"""Unexpected exceptions."""

import sys

from PySide6.QtWidgets import QApplication, QPushButton

from dtviewer.gui.common.jobs import JobKind
from dtviewer.gui.shell.error_reporter import ErrorReporter


def test_unexpected_error_is_logged_and_window_stays_usable(app, tmp_path, monkeypatch):
    app.open_sample("weather")
    reporter = ErrorReporter(app.window)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "excepthook", reporter.report_exception)
        app.window.jobs.start_job(JobKind.FIT_MODEL, "", lambda _: 1 / 0, print)
        app.wait_until_idle()
    assert "ZeroDivisionError" in reporter.message_box.detailedText()
    assert "ZeroDivisionError" in (tmp_path / "state" / "errors.log").read_text(encoding="utf-8")
    app.set_setting("max_depth", 1)
    assert len(app.get_card_titles()) == 4


def test_message_box_does_not_clip_buttons(app):
    reporter = ErrorReporter(app.window)
    reporter.report_exception(ValueError, ValueError("test"), None)
    QApplication.processEvents()
    buttons = reporter.message_box.findChildren(QPushButton)
    assert len(buttons) == 3
    assert all(button.width() >= button.sizeHint().width() for button in buttons)
