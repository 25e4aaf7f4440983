"""Observing the window that `Model.show` opens in a child process."""

import json
import os
from pathlib import Path

from PySide6.QtCore import QTimer

from dtviewer.gui.shell.window import Window
from dtviewer.gui.shell.workspace import Workspace
from dtviewer.text.member_text import format_tree_text

_POLL_INTERVAL_MS = 20


def install_probe(report_path: Path, hold_path: Path) -> None:
    """Make this process's window describe its model in `report_path` and close, once `hold_path` does not exist."""

    def report_when_fitted(workspace: Workspace) -> None:
        session = workspace.session
        if session.final_model is None or hold_path.exists():
            QTimer.singleShot(_POLL_INTERVAL_MS, lambda: report_when_fitted(workspace))
            return
        window: Window = workspace.services.window
        report = {
            "process_id": os.getpid(),
            "tree_text": format_tree_text(session.final_model),
            "row_count": session.document.row_count,
            "settings": session.document.config.settings,
            "direction": session.display_options.direction,
            "is_imported": session.final_model.model_import is not None,
            "has_project_path": workspace.document_guard.project_path is not None,
            "recent_file_count": len(window.preferences.recent_files),
        }
        report_path.write_text(json.dumps(report))
        window.close()

    Workspace.finish_startup = report_when_fitted
