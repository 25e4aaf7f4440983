"""The welcome screen's list of recent files."""

import os
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from dtviewer.gui.common.card import IconLabel
from dtviewer.gui.common.jobs import JobKind, JobRunner
from dtviewer.gui.common.preferences import Preferences
from dtviewer.gui.common.widgets import (
    ElidedLabel,
    clear_layout,
    create_column_layout,
    create_row_layout,
    format_tooltip,
)
from dtviewer.gui.shell.tile_button import TileButton
from dtviewer.gui.style.spacing import SPACE_M, SPACE_S, SPACE_XS

_PROJECT_SUFFIX = ".dtree"  # `storage.project` cannot be imported before the window shows, as it loads pandas
_ICON_PIXELS = 20


class RecentFileList(QWidget):
    """A row for each recent file. A click on one calls `open_file`, and Tab reaches them after `preceding_widget`."""

    def __init__(self, jobs: JobRunner, open_file: Callable[[Path], None], preceding_widget: QWidget) -> None:
        super().__init__()
        self._jobs = jobs
        self._open_file = open_file
        self._preceding_widget = preceding_widget
        self._missing_paths: Collection[Path] = ()
        self.rows: dict[Path, TileButton] = {}
        heading = ElidedLabel("Recent files", bold=True)
        heading.setContentsMargins(0, SPACE_M, 0, SPACE_XS)
        self._empty_label = ElidedLabel("The files that you open will appear here.", muted=True)
        self._rows_layout = create_column_layout(spacing=0)
        self.setLayout(create_column_layout(heading, self._empty_label, self._rows_layout, None, spacing=0))

    def showEvent(self, event: QShowEvent) -> None:
        """Refresh the list."""
        self._refresh_rows()

    def event(self, event: QEvent) -> bool:
        """Refresh the list when the window is activated, as another program may have opened or moved a file."""
        if event.type() == QEvent.Type.WindowActivate and self.isVisible():
            self._refresh_rows()
        return super().event(event)

    def _refresh_rows(self) -> None:
        """Show the stored paths, and look for missing files in a job, as a network drive can take long to answer."""
        paths = Preferences().recent_files  # a new instance reads what other processes have stored
        self._show_rows(paths, self._missing_paths)
        if paths:
            self._jobs.start_job(
                JobKind.CHECK_RECENT_FILES,
                "",
                lambda _: {path for path in paths if not os.path.isfile(path)},  # noqa: PTH113 - never raises OSError
                partial(self._show_rows, paths),
            )

    def _show_rows(self, paths: list[Path], missing_paths: Collection[Path]) -> None:
        """Recreate the rows, unless they are unchanged."""
        if paths == list(self.rows) and set(missing_paths) == set(self._missing_paths):
            return
        self._missing_paths = missing_paths
        clear_layout(self._rows_layout)
        self.rows = {path: _create_row(path, is_missing=path in missing_paths) for path in paths}
        previous_widget = self._preceding_widget
        for path, row in self.rows.items():
            row.clicked.connect(partial(self._open_file, path))
            self._rows_layout.addWidget(row)
            row.show()  # the layout would show it only on the next pass of the event loop
            QWidget.setTabOrder(previous_widget, row)
            previous_widget = row
        self._empty_label.setVisible(not paths)


def _create_row(path: Path, *, is_missing: bool) -> TileButton:
    """Return the row of `path`, which is disabled if the file is missing."""
    if is_missing:
        status = "Not found"
        icon = IconLabel("file-x", "disabled_text", _ICON_PIXELS)
    elif path.suffix.lower() == _PROJECT_SUFFIX:
        status = "Project"
        icon = IconLabel("network", "accent", _ICON_PIXELS)
    else:
        status = ""
        icon = IconLabel("file-spreadsheet", "muted_text", _ICON_PIXELS)
    detail = " · ".join(filter(None, (status, _format_directory(path.parent))))
    row = TileButton(path.name, is_flat=True)
    row.setAccessibleDescription(detail)
    row.setToolTip(format_tooltip(str(path)))
    row.setEnabled(not is_missing)
    text_layout = create_column_layout(ElidedLabel(path.name), ElidedLabel(detail, muted=True), spacing=0)
    layout = create_row_layout(icon, text_layout, stretch_item=text_layout, spacing=SPACE_M)
    layout.setContentsMargins(SPACE_S, SPACE_XS, SPACE_S, SPACE_XS)
    row.setLayout(layout)
    return row


def _format_directory(directory: Path) -> str:
    """Return `directory`, with "~" for the home directory."""
    if directory.is_relative_to(Path.home()):
        return str("~" / directory.relative_to(Path.home()))
    return str(directory)
