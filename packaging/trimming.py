"""What the bundle leaves out."""

import re
import subprocess
from pathlib import Path

Entry = tuple[str, str, str]  # PyInstaller's: the destination, the source (or a link's target), the type code

# Only scipy.special is used. pandas and networkx name these in functions that the app never calls.
_UNUSED_SCIPY_PACKAGES = [
    *("cluster", "constants", "datasets", "differentiate", "fft", "fftpack", "integrate", "interpolate", "io"),
    *("linalg", "ndimage", "odr", "optimize", "signal", "sparse", "spatial", "stats"),
]
UNUSED_MODULES = [
    *(f"scipy.{name}" for name in _UNUSED_SCIPY_PACKAGES),
    *("PySide6.QtNetwork", "PySide6.QtOpenGL", "PySide6.QtQml", "PySide6.QtTest"),
    *("PIL._avif", "PIL._imagingcms", "PIL._imagingtk", "PIL._webp", "PIL.ImageQt", "PIL.ImageTk"),
    *("numba.tests", "numba.np.ufunc.omppool", "numba.np.ufunc.tbbpool", "pandas.tests", "matplotlib.pyplot"),
    *("pip", "pytest", "setuptools", "sklearn", "lxml.isoschematron", "lxml.objectify"),
    *("_hashlib", "_ssl", "curses", "readline", "sqlite3", "ssl", "tkinter"),
]
# The desktop's own graphics, font and keyboard libraries are used, as copies would clash with its drivers and themes.
# These are the small ones that a desktop may lack.
CARRIED_LIBRARIES = [
    *(f"libxcb-{name}.so*" for name in ("cursor", "icccm", "image", "keysyms", "render-util", "shape", "util")),
    *("libbz2.so*", "libffi.so*", "liblzma.so*", "libmpdec.so*"),
]
_USED_PLUGINS = re.compile(
    r"/platforms/(lib)?q(cocoa|offscreen|wayland|windows|xcb)\.|/(platformthemes|styles)/"
    r"|/imageformats/(lib)?qsvg\.|/iconengines/(lib)?qsvgicon\."  # the style sheet's arrows and check marks
    r"|/platforminputcontexts/lib(compose|ibus)|/wayland-decoration-client/|/libxdg-shell\."
)
_UNUSED_FILES = re.compile(
    r"Qt6?(Egl|Network|OpenGL|Pdf|Qml|Quick|VirtualKeyboard|WlShell)|opengl32sw|PySide6/(Qt/)?translations/"
    r"|mpl-data/(images|sample_data)/"
)
# Only these are stripped: strip can break a library that was patched to fit in a wheel, and Qt goes out unchanged.
_WITH_SYMBOLS = ("libpython*", "python*/lib-dynload/*", "llvmlite/binding/*.so", "kiwisolver/*.so", "fontTools/*/*.so")


def strip_symbols(directory: Path) -> None:
    """Strip the unneeded symbols from the libraries in `directory` that are safe to strip."""
    files = [file for pattern in _WITH_SYMBOLS for file in directory.glob(pattern)]
    subprocess.check_call(["strip", "--strip-unneeded", *files])


def filter_entries(entries: list[Entry]) -> list[Entry]:
    """Return `entries` without the Qt plugins, libraries and data files that the app does not use."""
    return [entry for entry in entries if _is_used(entry)]


def _is_used(entry: Entry) -> bool:
    """Return whether the app needs the file of `entry`."""
    native_destination, _, _ = entry
    destination = Path(native_destination).as_posix()
    if destination.startswith("PySide6/") and "/plugins/" in destination:
        return bool(_USED_PLUGINS.search(destination))
    return not _UNUSED_FILES.search(destination)
