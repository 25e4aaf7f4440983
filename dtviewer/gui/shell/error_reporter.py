"""The handler for uncaught exceptions, which logs and shows them while the application keeps running."""

import platform
import sys
import traceback
from contextlib import suppress
from datetime import datetime
from types import TracebackType

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

from dtviewer import __version__
from dtviewer.directories import get_state_directory
from dtviewer.gui.dialogs.message_box import MessageBox

_MAX_LOG_BYTES = 1_000_000


class ErrorReporter:
    """Reports exceptions in a non-modal message box over `window`."""

    def __init__(self, window: QWidget) -> None:
        self._details = ""
        self.message_box = MessageBox(window, "An unexpected error occurred.", is_error=True)
        self.message_box.setWindowModality(Qt.WindowModality.NonModal)
        self.message_box.addButton(QMessageBox.StandardButton.Close)
        self.message_box.setDefaultButton(QMessageBox.StandardButton.Close)
        copy_button = self.message_box.addButton("Copy details", QMessageBox.ButtonRole.ActionRole)
        copy_button.clicked.connect(lambda: QApplication.clipboard().setText(self._details))

    def report_exception(
        self, error_type: type[BaseException], error: BaseException, error_traceback: TracebackType | None
    ) -> None:
        """Write `error` to stderr and to errors.log, and show it. The signature is that of `sys.excepthook`."""
        system_info = f"dtviewer {__version__}, Python {platform.python_version()}, {platform.platform()}"
        traceback_text = "".join(traceback.format_exception(error_type, error, error_traceback))
        self._details = f"{system_info}\n{traceback_text}"
        log_path = get_state_directory() / "errors.log"
        if sys.stderr:
            sys.stderr.write(self._details)
        with suppress(OSError):
            log_path.parent.mkdir(parents=True, exist_ok=True)
            is_log_full = log_path.exists() and log_path.stat().st_size > _MAX_LOG_BYTES
            mode = "w" if is_log_full else "a"
            with log_path.open(mode, encoding="utf-8") as stream:
                stream.write(f"{datetime.now():%Y-%m-%d %H:%M:%S} {self._details}\n")
        self.message_box.setInformativeText(
            f"Your work is still open, and can be saved. The details are in {log_path}."
        )
        self.message_box.setDetailedText(self._details)
        self.message_box.show()
