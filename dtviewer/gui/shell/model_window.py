"""The process that `Model.show` starts: a window on the project that arrives on standard input.

It writes one line to standard output: an empty one once the window is shown, or else the reason that it cannot be.
"""

import io
import os
import sys
from functools import partial
from typing import TYPE_CHECKING

from dtviewer.errors import Error
from dtviewer.gui.shell.launcher import require_qt

if TYPE_CHECKING:
    from dtviewer.document.document import Document
    from dtviewer.gui.shell.window import Window
    from dtviewer.gui.shell.workspace import Workspace

_NO_DISPLAY_ADVICE = 'Use model.export("tree.svg") for a picture, or model.save("tree.dtree") to open it elsewhere.'


def run_model_window() -> int:
    """Show the project on standard input, and return the exit code."""
    # The caller closes the pipe after one line, so all other output goes to standard error.
    status_stream = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def report_status(reason: str) -> None:
        with status_stream:
            print(" ".join(reason.splitlines()), file=status_stream)

    try:
        require_qt(_NO_DISPLAY_ADVICE)
    except Error as error:
        report_status(str(error))
        return 1
    from dtviewer.gui.shell.application import run_application

    project_stream = io.BytesIO(sys.stdin.buffer.read())

    def on_window_shown(window: "Window") -> None:
        report_status("")
        window.run_with_workspace(partial(_open_project_stream, project_stream))

    return run_application(on_window_shown)


def _open_project_stream(project_stream: io.BytesIO, workspace: "Workspace") -> None:
    """Open the project in `project_stream` as a document without a file, so that saving it asks for a name."""
    # Imported late, so that the window is shown before pandas is loaded.
    from dtviewer.gui.common.jobs import JobKind
    from dtviewer.storage.project import read_project

    def show_document(document: "Document") -> None:
        project_stream.close()
        # The caller still has the model, so closing the window asks to save only after a change.
        workspace.document_guard.replace_document(document, None)

    read_document = partial(read_project, project_stream, "The model")
    workspace.services.jobs.start_job(JobKind.OPEN_DOCUMENT, "Opening", read_document, show_document)


if __name__ == "__main__":
    sys.exit(run_model_window())
