"""The `QApplication`, and the startup sequence that creates the window and runs the event loop."""

import gc
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent, QIcon, QImage
from PySide6.QtWidgets import QApplication

from dtviewer.directories import RESOURCES_DIRECTORY
from dtviewer.gui.shell.error_reporter import ErrorReporter
from dtviewer.gui.shell.window import Window
from dtviewer.gui.style.colours import get_window_colours
from dtviewer.gui.style.icons import ICON_PIXELS, render_icon

# Short enough that a background job releases the GIL to the GUI thread within a fraction of a frame.
_SWITCH_INTERVAL_SECONDS = 0.0005
# High, because a large scene allocates many small objects and no reference cycles.
_GC_THRESHOLDS = (50_000, 20, 20)


class Application(QApplication):
    """A `QApplication` that reports the system's requests to open a file."""

    file_open_requested = Signal(object)

    def event(self, event: QEvent) -> bool:
        """Emit `file_open_requested` with the path of a `QFileOpenEvent`."""
        if isinstance(event, QFileOpenEvent):  # from Finder or the Dock
            self.file_open_requested.emit(Path(event.file()))
        return super().event(event)


def tune_interpreter() -> None:
    """Set the thread switch interval and the garbage collection thresholds for a responsive GUI."""
    sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)
    gc.set_threshold(*_GC_THRESHOLDS)


def check_icons() -> None:
    """Raise `RuntimeError` if the icons or the style sheet's images cannot be drawn, which Qt would not report."""
    icon = render_icon("check", get_window_colours().text, ICON_PIXELS, 1.0)
    if not any(bytes(icon.toImage().constBits())):
        raise RuntimeError("the icon 'check' is blank: QtSvg could not draw it")
    image_path = RESOURCES_DIRECTORY / "theme" / "check.svg"
    if QImage(image_path).isNull():
        raise RuntimeError(f"cannot read {image_path}: the file or Qt's qsvg image plugin is missing")


def run_application(on_window_shown: Callable[[Window], object]) -> int:
    """Show the window, call `on_window_shown` with it, run the event loop, and return the exit code."""
    tune_interpreter()
    gc.disable()  # until the libraries are loaded: collection would free nothing, and cost a tenth of the startup time
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    application = Application(["dtviewer"])
    application.setApplicationName("dtviewer")
    application.setDesktopFileName("dtviewer")
    application.setWindowIcon(QIcon(str(RESOURCES_DIRECTORY / "icon.png")))
    window = Window()
    sys.excepthook = ErrorReporter(window).report_exception
    application.file_open_requested.connect(window.open_file)
    window.show()
    application.processEvents()
    QTimer.singleShot(0, check_icons)  # in the event loop, so that a failure is reported and the window stays open
    on_window_shown(window)
    window.run_with_workspace(lambda workspace: workspace.finish_startup())
    return application.exec()
