"""Opening the window on a document, in a child process.

The window needs a main thread, an application object and interpreter settings of its own, and Qt aborts its process
if it cannot reach the display. The document goes through a pipe, so the table is never written to a temporary file.
"""

import io
import os
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from typing import IO

from dtviewer.document.document import Document
from dtviewer.errors import Error
from dtviewer.progress import Progress
from dtviewer.storage.project import write_project

# It reads a project from standard input, and writes an empty line to standard output once the window is shown. If it
# cannot show one, it writes the reason there instead.
_WINDOW_MODULE = "dtviewer.gui.shell.model_window"
_QT_BINDINGS = ("PySide6", "PySide2", "PyQt6", "PyQt5")


def show_document(document: Document, *, block: bool | None = None) -> None:
    """Open the window on `document`, or raise `Error` with the reason that it cannot be opened.

    `block` is whether to wait until the window closes. None waits unless that would stall a prompt or an event loop.
    A window that is not waited for stays open after the caller exits.
    """
    if block is None:
        block = not (_is_interactive() or _has_running_event_loop())
    project_stream = io.BytesIO()
    write_project(document, project_stream, "the model", Progress())
    # A pipe would block the child once it was full, and break when the caller exits.
    with tempfile.TemporaryFile() as error_log:
        process = _start_window_process(error_log)
        try:
            with project_stream:
                _send_project(process, project_stream.getvalue())
            _wait_until_shown(process, error_log)
            if block and process.wait() != 0:
                raise Error(f"The window ended unexpectedly, with exit code {process.returncode}.")
        except BaseException:  # such as KeyboardInterrupt
            process.kill()
            process.wait()
            raise
    if not block:
        threading.Thread(target=process.wait, daemon=True).start()  # so that no zombie process remains


def _is_interactive() -> bool:
    """Return whether the caller is a notebook or an interactive prompt."""
    ipython = sys.modules.get("IPython")
    has_ipython_shell = ipython is not None and ipython.get_ipython() is not None
    return has_ipython_shell or hasattr(sys, "ps1") or bool(sys.flags.interactive) or "idlelib.run" in sys.modules


def _has_running_event_loop() -> bool:
    """Return whether the calling thread is inside an event loop of asyncio or of Qt. Neither is imported for this."""
    if asyncio := sys.modules.get("asyncio"):
        with suppress(RuntimeError):
            asyncio.get_running_loop()
            return True
    qt_modules = [sys.modules.get(f"{binding}.QtCore") for binding in _QT_BINDINGS]
    return any(module.QThread.currentThread().loopLevel() > 0 for module in qt_modules if module)


def _start_window_process(error_log: IO[bytes]) -> subprocess.Popen[bytes]:
    """Start the window's process, with the caller's import path and with `error_log` as its standard error."""
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    environment.pop("MPLBACKEND", None)  # a notebook sets its own
    try:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", _WINDOW_MODULE],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=error_log,
            env=environment,
            start_new_session=True,  # interrupting or restarting a notebook's kernel signals its whole process group
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        raise Error(f"The window's process could not be started ({error}).") from error


def _send_project(process: subprocess.Popen[bytes], project_bytes: bytes) -> None:
    assert process.stdin, "process.stdin is not a pipe"
    with suppress(OSError), process.stdin:  # if the child has exited, `_wait_until_shown` reports why
        process.stdin.write(project_bytes)


def _wait_until_shown(process: subprocess.Popen[bytes], error_log: IO[bytes]) -> None:
    """Wait until `process` has shown its window. Raise `Error` if it exits instead."""
    assert process.stdout, "process.stdout is not a pipe"
    with process.stdout:
        status_line = process.stdout.readline().decode(errors="replace")
    if reason := status_line.strip():
        raise Error(reason)
    if not status_line:
        exit_code = process.wait()
        error_log.seek(0)
        error_text = error_log.read().decode(errors="replace").strip()
        raise Error(f"The window could not be opened: its process ended with exit code {exit_code}.\n{error_text}")
