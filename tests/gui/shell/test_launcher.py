"""The check for Qt's system libraries on Linux."""

import ctypes
import sys
from pathlib import Path

import pytest

from dtviewer.cli import main
from dtviewer.errors import Error
from dtviewer.gui.shell.launcher import require_qt

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has these plugins")

WAYLAND = {"WAYLAND_DISPLAY": "wayland-test"}
XWAYLAND = WAYLAND | {"DISPLAY": ":99"}


@pytest.fixture
def configure_system(monkeypatch):
    """Return a function that sets the display variables and missing libraries, and returns the loaded platforms."""

    def configure_system(variables, **missing_libraries):
        loaded_platforms = []

        def load_library(path):
            platform = "wayland" if "wayland" in Path(path).name else "xcb"
            if platform in missing_libraries:
                raise OSError(f"{missing_libraries[platform]}: cannot open shared object file")
            loaded_platforms.append(platform)

        for name in ("QT_QPA_PLATFORM", "WAYLAND_DISPLAY", "DISPLAY"):
            monkeypatch.setenv(name, variables.get(name, ""))
        monkeypatch.setattr(ctypes, "CDLL", load_library)
        return loaded_platforms

    return configure_system


@pytest.mark.parametrize("variables", [WAYLAND, XWAYLAND | {"QT_QPA_PLATFORM": "wayland"}])
@pytest.mark.parametrize(
    ("library", "package"),
    [
        ("libwayland-cursor.so.0", "libwayland-cursor0"),
        ("libwayland-client.so.0", "libwayland-client0"),
        ("libxkbcommon.so.0", "libxkbcommon0"),
    ],
)
def test_missing_wayland_library_names_package(configure_system, variables, library, package):
    configure_system(variables, wayland=library)
    with pytest.raises(Error, match=f"{library}.*apt install.* {package}"):
        require_qt()


@pytest.mark.parametrize("variables", [XWAYLAND, XWAYLAND | {"QT_QPA_PLATFORM": "wayland;xcb"}])
def test_xwayland_is_accepted_as_fallback(configure_system, variables):
    loaded_platforms = configure_system(variables, wayland="libwayland-cursor.so.0")
    require_qt()
    assert loaded_platforms == ["xcb"]


def test_wayland_needs_no_x11_library(configure_system):
    loaded_platforms = configure_system(XWAYLAND, xcb="libxcb-cursor.so.0")
    require_qt()
    assert loaded_platforms == ["wayland"]


def test_requested_x11_platform_is_checked(configure_system):
    configure_system(XWAYLAND | {"QT_QPA_PLATFORM": "xcb"}, xcb="libxcb-cursor.so.0")
    with pytest.raises(Error, match="libxcb-cursor0"):
        require_qt()


def test_missing_display_is_reported(configure_system):
    configure_system({})
    with pytest.raises(Error, match="no display"):
        require_qt()


def test_main_reports_missing_qt_library(monkeypatch, capsys):
    def raise_load_error(path):
        raise OSError("libxcb-cursor.so.0: cannot open shared object file")

    for name in ("QT_QPA_PLATFORM", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr(ctypes, "CDLL", raise_load_error)
    assert main([]) == 1
    message = capsys.readouterr().err
    assert "apt install" in message
    assert "libxcb-cursor0" in message
