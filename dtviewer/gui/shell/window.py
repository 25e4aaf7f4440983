"""The main window. It depends only on Qt, so it appears at once while the workspace's libraries are imported."""

from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDragLeaveEvent, QDragMoveEvent, QDropEvent, QResizeEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from dtviewer.gui.commands.startup import list_startup_commands
from dtviewer.gui.common.appearance import AppearanceController
from dtviewer.gui.common.banner import Banner
from dtviewer.gui.common.commands import CommandRegistry
from dtviewer.gui.common.jobs import JobKind, JobRunner
from dtviewer.gui.common.preferences import Preferences
from dtviewer.gui.common.status_bar import StatusBar
from dtviewer.gui.common.widgets import set_initial_size
from dtviewer.gui.common.window_services import WindowServices
from dtviewer.gui.shell.command_palette import CommandPalette, list_command_entries
from dtviewer.gui.shell.command_search import PaletteEntry
from dtviewer.gui.shell.manual_dialog import ManualDialog
from dtviewer.gui.shell.welcome_page import WelcomePage

if TYPE_CHECKING:
    from dtviewer.gui.shell.workspace import Workspace

# The window's size at the first start. On a smaller screen it is maximized.
_INITIAL_WIDTH_PX = 1920
_INITIAL_HEIGHT_PX = 1100
_SLOW_START_MS = 2000
_SLOW_START_MESSAGE = "Starting… The first launch takes longer."


class Window(QMainWindow):
    """The main window: the menus, the banner, and the welcome page until the workspace has a table."""

    def __init__(self) -> None:
        super().__init__()
        self.workspace: Workspace | None = None
        self.preferences = Preferences()
        self.appearance_controller = AppearanceController(self.preferences, self)
        self.jobs = JobRunner(self)
        self.banner = Banner()
        self.commands = CommandRegistry(self)
        self.status_bar = StatusBar(self.jobs, self)
        self.services = WindowServices(
            window=self,
            jobs=self.jobs,
            banner=self.banner,
            status_bar=self.status_bar,
            commands=self.commands,
            preferences=self.preferences,
        )
        self._pending_callbacks: list[Callable[[Workspace], object]] = []
        self.commands.register_entries(list_startup_commands(), self)
        self.welcome_page = WelcomePage(self.services, self.open_file)
        self.command_palette = CommandPalette(self, self._list_palette_entries)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome_page)
        self.setCentralWidget(self._pages)
        self.welcome_page.drop_area.setFocus()  # so that no button has a focus ring, and Tab goes to Open
        self.setWindowTitle("dtviewer")
        self.setAcceptDrops(True)
        self.jobs.failed.connect(self.banner.show_error)
        if not self.restoreGeometry(self.preferences.window_geometry):
            set_initial_size(self, _INITIAL_WIDTH_PX, _INITIAL_HEIGHT_PX)
            if self.height() < _INITIAL_HEIGHT_PX:
                self.setWindowState(Qt.WindowState.WindowMaximized)

    def open_file(self, path: Path) -> None:
        """Open the table or project at `path`, once the workspace is loaded."""
        self.run_with_workspace(lambda workspace: workspace.file_actions.open_source(path))

    def run_with_workspace(self, callback: Callable[["Workspace"], object]) -> None:
        """Call `callback` with the workspace, first importing it in a background job if it is not loaded."""
        if self.workspace:
            callback(self.workspace)
            return
        self._pending_callbacks.append(callback)
        if not self.jobs.has_running_job(JobKind.LOAD_WORKSPACE):
            QTimer.singleShot(_SLOW_START_MS, self, self._report_slow_start)
            self.jobs.start_job(
                JobKind.LOAD_WORKSPACE,
                "",
                lambda _: import_module("dtviewer.gui.shell.workspace_factory"),
                self._build_workspace,
            )

    def show_manual_page(self, name: str) -> None:
        """Show the manual at the page `name`."""
        self.manual_dialog.show_page(name)

    def show_command_palette(self) -> None:
        """Open the search over the commands, the views and the settings."""
        self.command_palette.open_palette()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        """Accept URLs or text dragged from another application."""
        if event.source() is None and (event.mimeData().hasUrls() or event.mimeData().hasText()):
            self.welcome_page.drop_area.set_highlighted(is_highlighted=True)
            self.dragMoveEvent(event)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        """Remove the drop area's highlight."""
        self.welcome_page.drop_area.set_highlighted(is_highlighted=False)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        """Accept the drag as a copy."""
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        """Open the dropped URLs or text.

        A drag source deletes its file after a move, so a drop that offers no copy is reported as ignored.
        """
        self.welcome_page.drop_area.set_highlighted(is_highlighted=False)
        can_copy = bool(event.possibleActions() & Qt.DropAction.CopyAction)
        drop_action = Qt.DropAction.CopyAction if can_copy else Qt.DropAction.IgnoreAction
        event.setDropAction(drop_action)
        event.setAccepted(can_copy)
        urls = event.mimeData().urls()
        text = event.mimeData().text()

        def open_dropped_data(workspace: "Workspace") -> None:
            workspace.file_actions.open_urls_or_text(urls, text)

        # Deferred, because the drag source is blocked until this returns, and opening may show a dialog.
        QTimer.singleShot(0, self, lambda: self.run_with_workspace(open_dropped_data))

    def changeEvent(self, event: QEvent) -> None:
        """Check for external changes to the open file when the window is activated."""
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow() and self.workspace:
            self.workspace.file_actions.check_external_changes()
        super().changeEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Reposition the status bar and the command palette."""
        self.status_bar.update_position()
        if self.command_palette.isVisible():
            self.command_palette.update_geometry()

    def closeEvent(self, event: QCloseEvent) -> None:
        """Save the geometry and stop the jobs, unless the document guard refuses or defers the close."""
        if self.workspace and not self.workspace.document_guard.request_close(self.close):
            event.ignore()
            return
        if self.workspace and self.workspace.presentation.is_presenting:
            self.workspace.presentation.toggle_presentation()
        self.preferences.window_geometry = self.saveGeometry()
        self.jobs.close()
        if self.workspace:
            self.workspace.shut_down()

    @cached_property
    def manual_dialog(self) -> ManualDialog:
        """The manual, created on first use."""
        return ManualDialog(self)

    def _list_palette_entries(self) -> list[PaletteEntry]:
        entries = list_command_entries(self.commands)
        if self.workspace:
            from dtviewer.gui.shell.workspace_entries import list_workspace_entries

            entries += list_workspace_entries(self.workspace)
        return entries

    def _reload_open_palette(self) -> None:
        if self.command_palette.isVisible():
            self.command_palette.reload_entries()

    def _report_slow_start(self) -> None:
        """Explain a slow start, such as the first on macOS, when the fonts are enumerated."""
        if self.jobs.has_running_job(JobKind.LOAD_WORKSPACE):
            self.status_bar.show_message(_SLOW_START_MESSAGE)

    def _build_workspace(self, module: Any) -> None:
        """Create the workspace with the imported factory `module`, and run the pending callbacks."""
        workspace = module.create_workspace(self.services)
        self.workspace = workspace
        self.status_bar.show_message("")
        self._pages.addWidget(workspace)
        workspace.session.opened.connect(lambda: self._pages.setCurrentWidget(workspace))
        self.appearance_controller.palette_changed.connect(workspace.session.appearance_changed)
        workspace.session.model_changed.connect(self._reload_open_palette)
        self._reload_open_palette()
        while self._pending_callbacks:
            callback = self._pending_callbacks.pop(0)
            callback(workspace)
