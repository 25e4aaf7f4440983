"""Launches the GUI, or reports the missing display or system library."""

import ctypes
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from dtviewer.data.options import ReadOptions
from dtviewer.errors import Error

if TYPE_CHECKING:
    from dtviewer.document.document import Document
    from dtviewer.gui.shell.window import Window

# With what they depend on, these hold every system library that Qt's widgets and its display plugins link to.
DEBIAN_PACKAGES = (
    "libdbus-1-3 libegl1 libfontconfig1 libgl1 libglib2.0-0 libwayland-client0 libwayland-cursor0 "
    "libwayland-egl1 libx11-xcb1 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-randr0 libxcb-shape0 "
    "libxcb-sync1 libxcb-xfixes0 libxkbcommon-x11-0 libxkbcommon0"
)
_FEDORA_PACKAGES = (
    "dbus-libs fontconfig glib2 libglvnd-egl libglvnd-glx libwayland-client libwayland-cursor libwayland-egl "
    "libX11-xcb libxkbcommon libxkbcommon-x11 xcb-util-cursor xcb-util-keysyms xcb-util-wm"
)
_LINUX_ADVICE = (
    f"On Debian or Ubuntu, run “sudo apt install {DEBIAN_PACKAGES}”. "
    f"On Fedora, run “sudo dnf install {_FEDORA_PACKAGES}”."
)
# Each platform's plugin, by its file names in newer and in older versions of Qt.
_PLUGIN_FILES = {
    "xcb": ("libqxcb.so",),
    "wayland": ("libqwayland.so", "libqwayland-generic.so"),
    "wayland-egl": ("libqwayland.so", "libqwayland-egl.so"),
}


def launch_gui(file: Path | None, options: ReadOptions, transform_document: Callable[["Document"], "Document"]) -> int:
    """Open the window on `file`, and return the exit code."""
    require_qt()
    from dtviewer.gui.shell.application import run_application

    def open_file(window: "Window") -> None:
        if file:
            window.run_with_workspace(
                lambda workspace: workspace.file_actions.open_source(file, options, transform_document)
            )

    return run_application(open_file)


def require_qt(no_display_advice: str = "The commands in “dtviewer --help” need none.") -> None:
    """Raise `Error` if a display or a system library is missing, where Qt would abort with a message about plugins."""
    platforms = []
    if sys.platform == "linux":
        platforms = _list_platforms()
        if not platforms:
            raise Error(f"There is no display to open a window on. {no_display_advice}")
    try:
        from PySide6 import QtCore, QtWidgets  # noqa: F401

        plugin_directory = QtCore.QLibraryInfo.path(QtCore.QLibraryInfo.LibraryPath.PluginsPath)
        _load_platform_plugin(platforms, Path(plugin_directory, "platforms"))
    except (ImportError, OSError) as error:
        advice = _LINUX_ADVICE if sys.platform == "linux" else "Install dtviewer again."
        raise Error(f"The window needs a system library that is missing ({error}). {advice}") from error


def _list_platforms() -> list[str]:
    """Return the platforms that Qt can try on Linux, in its order, without those that have no display."""
    requested = os.environ.get("QT_QPA_PLATFORM")
    if requested:  # such as "wayland;xcb:option"
        platforms = [entry.partition(":")[0].lower() for entry in requested.split(";") if entry]
    elif os.environ.get("WAYLAND_DISPLAY"):
        platforms = ["wayland", "xcb"]
    else:
        platforms = ["xcb"]
    if not os.environ.get("DISPLAY"):
        platforms = [platform for platform in platforms if platform != "xcb"]
    return platforms


def _load_platform_plugin(platforms: Sequence[str], plugin_directory: Path) -> None:
    """Load the first plugin among `platforms` whose libraries are installed, or raise the first one's `OSError`."""
    errors = []
    for platform in platforms:
        if platform not in _PLUGIN_FILES:  # such as "offscreen", which needs no other library
            return
        paths = [plugin_directory / name for name in _PLUGIN_FILES[platform]]
        try:
            plugin_path = next(filter(Path.exists, paths), paths[0])
            ctypes.CDLL(str(plugin_path))
        except OSError as error:
            errors.append(error)
        else:
            return
    if errors:
        raise errors[0]
