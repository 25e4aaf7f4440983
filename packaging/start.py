"""Sets a checkout up in .venv, then opens the app or runs its tests.

python3 packaging/start.py [FILE]
python3 packaging/start.py test [pytest's arguments]
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

if sys.version_info < (3, 11):  # noqa: UP036 - an old Python must get this far, so the file keeps to old syntax
    sys.exit(f"dtviewer needs Python 3.11 or newer, and {sys.executable} is {sys.version.split()[0]}.")

CHECKOUT = Path(__file__).resolve().parent.parent
_TEST_EXTRAS = "[test]"
_INTERRUPTED_EXIT_CODE = 130
_STDERR_DESCRIPTOR = 2
_REQUIRE_QT = """
from dtviewer.errors import Error
from dtviewer.gui.shell.launcher import require_qt
try:
    require_qt()
except Error as error:
    raise SystemExit(f"dtviewer: {error}")
"""


def ensure_environment(directory: Path) -> Path:
    """Return the interpreter of the virtual environment in `directory`, creating the environment if needed."""
    python = directory / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if python.exists():
        return python
    exit_code = subprocess.call([sys.executable, "-m", "venv", "--clear", directory])
    if exit_code:
        shutil.rmtree(directory, ignore_errors=True)  # a partial environment would look complete on the next run
        sys.exit(f"Python could not make {directory}. On Debian or Ubuntu: sudo apt install python3-venv")
    return python


def ensure_installed(*, with_tests: bool) -> Path:
    """Install the checkout in .venv unless it is up to date, and return that environment's interpreter."""
    directory = CHECKOUT / ".venv"
    python = ensure_environment(directory)
    stamp_file = directory / "installed-from"
    # The install points at the checkout, so a move outdates it too.
    digest = hashlib.sha256(bytes(CHECKOUT) + (CHECKOUT / "pyproject.toml").read_bytes()).hexdigest()
    extras = _TEST_EXTRAS if with_tests else ""
    if not stamp_file.exists() or stamp_file.read_text() not in (digest + extras, digest + _TEST_EXTRAS):
        print(f"Installing dtviewer's libraries in {directory}. This is done once.", file=sys.stderr)
        command = [python, "-m", "pip", "install", "--prefer-binary", "--editable", "." + extras]
        if subprocess.call(command, cwd=CHECKOUT, stdout=_STDERR_DESCRIPTOR):
            sys.exit("The libraries could not be installed, for the reason above. Run this again to retry.")
        print("Compiling the tree-growing code, so that no table waits for it.", file=sys.stderr)
        subprocess.call([python, "-P", "-m", "dtviewer", "prepare"])  # if it fails, the app compiles when it must
        stamp_file.write_text(digest + extras)
    return python


def main(arguments: list[str]) -> int:
    """Run the tests if `arguments` start with "test", or else the app. Return the exit code."""
    if arguments[:1] != ["test"]:
        # -P keeps a stray csv.py in the current directory from shadowing the standard module.
        return subprocess.call([ensure_installed(with_tests=False), "-P", "-m", "dtviewer", *arguments])
    python = ensure_installed(with_tests=True)
    # pytest-qt loads Qt before any test could say which packages it lacks.
    exit_code = subprocess.call([python, "-P", "-c", _REQUIRE_QT], env={**os.environ, "QT_QPA_PLATFORM": "offscreen"})
    if exit_code:
        return exit_code
    # Without compiled kernels the tests on large tables would be interpreted, and time out.
    exit_code = subprocess.call([python, "-P", "-m", "dtviewer", "prepare"])
    if exit_code:
        return exit_code
    return subprocess.call([python, "-m", "pytest", "--numprocesses=auto", *arguments[1:]], cwd=CHECKOUT)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED_EXIT_CODE)
