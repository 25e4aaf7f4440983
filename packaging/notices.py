"""Gathers the licences of everything that the bundle carries."""

import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from importlib.metadata import Distribution, distributions, version
from pathlib import Path

from build_paths import PACKAGING

from dtviewer.directories import RESOURCES_DIRECTORY
from dtviewer.sample_datasets import list_sample_datasets

NAME = "THIRD-PARTY-NOTICES.txt"
_LICENCES_DIRECTORY = PACKAGING / "licences"  # the texts that their packages do not carry
_LICENCE_FILE = re.compile(r"(^|/)(licen[cs]e|copying|notice)", re.IGNORECASE)
_SEPARATOR = "=" * 100
_COVERED_ELSEWHERE = ("dtviewer", "PySide6_Essentials", "shiboken6")
_QT_NOTICE = """\
dtviewer uses Qt, PySide6 and Shiboken6, copyright The Qt Company Ltd. and other contributors, under the GNU Lesser
General Public License, version 3. That licence follows, with the General Public License that it builds on.
The libraries are unchanged, and are separate files in the app's PySide6 and shiboken6 folders. You may replace them
with your own builds.

Source of Qt: https://download.qt.io/official_releases/qt/
Source of PySide6 and Shiboken6: https://code.qt.io/cgit/pyside/pyside-setup.git/
Other people's code inside Qt, and its licences: https://doc.qt.io/qt-6/licenses-used-in-qt.html
"""


def write_notices(path: Path, sources: list[str]) -> None:
    """Write to `path` the licences that cover `sources`, the files that went into the bundle."""
    sections = [
        f"{_SEPARATOR}\n{title}\n{_SEPARATOR}\n\n{text.strip()}\n"
        for title, text in _iter_sections(set(map(Path, sources)))
    ]
    path.write_text("\n".join(["dtviewer includes the following works of others.\n", *sections]), encoding="utf-8")


def _iter_sections(sources: set[Path]) -> Iterator[tuple[str, str]]:
    """Yield the title and the licence text of each bundled work."""
    qt_licences = _read_files(_LICENCES_DIRECTORY / "LGPL-3.0.txt", _LICENCES_DIRECTORY / "GPL-3.0.txt")
    yield f"Qt and PySide6 {version('shiboken6')}", f"{_QT_NOTICE}\n{qt_licences}"
    if any(source.match("libicu*") for source in sources):
        yield "ICU, which comes with Qt", _read_files(_LICENCES_DIRECTORY / "ICU.txt")
    python_licences = [Path(directory, "LICENSE.txt") for directory in (sysconfig.get_path("stdlib"), sys.base_prefix)]
    yield f"Python {platform.python_version()}", _read_files(next(filter(Path.exists, python_licences)))
    for package in sorted(distributions(), key=lambda package: package.name.lower()):
        if package.name not in _COVERED_ELSEWHERE and sources.intersection(_get_package_files(package).values()):
            yield f"{package.name} {package.version}", _read_licence(package)
    for name in _find_debian_packages(sources):
        yield name, _read_files(Path("/usr/share/doc", name, "copyright"))
    yield "The Carlito and Inter fonts", _read_files(RESOURCES_DIRECTORY / "fonts" / "OFL.txt")
    yield "The Lucide icons", _read_files(RESOURCES_DIRECTORY / "icons" / "LICENSE.txt")
    yield "The samples", "\n".join(f"{sample.title}: {sample.credit}" for sample in list_sample_datasets())


def _get_package_files(package: Distribution) -> dict[str, Path]:
    """Return the installed path of each file of `package`, by its relative name."""
    return {file.as_posix(): Path(file.locate()) for file in package.files or ()}


def _read_licence(package: Distribution) -> str:
    """Return the licence text of `package`. If it has none, the build fails until one is added to licences/."""
    licence_paths = [
        path
        for name, path in _get_package_files(package).items()
        if _LICENCE_FILE.search(name) and ".py" not in path.name
    ]
    if not licence_paths:
        return _read_files(_LICENCES_DIRECTORY / f"{package.name}.txt")
    return _read_files(*licence_paths)


def _find_debian_packages(sources: set[Path]) -> list[str]:
    """Return the names of the Debian packages that own the system libraries among `sources`."""
    libraries = [f"*/{path.name}" for path in sources if path.match("lib*.so*") and _is_system_path(path)]
    if not libraries:
        return []
    if not shutil.which("dpkg-query"):
        sys.exit("The Linux bundle is built on Debian or Ubuntu, whose packages supply the libraries' licences.")
    owners = subprocess.check_output(["dpkg-query", "--search", *libraries], text=True)
    return sorted({line.partition(":")[0] for line in owners.splitlines()})


def _is_system_path(path: Path) -> bool:
    return path.is_relative_to("/lib") or path.is_relative_to("/usr/lib")


def _read_files(*paths: Path) -> str:
    return "\n\n".join(path.read_text(encoding="utf-8", errors="replace") for path in paths)
