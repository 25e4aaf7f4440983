"""The isolated environment of every test, and fixtures that tests of several packages share."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import matplotlib
import pytest

# Set before Qt and dtviewer are imported, so that no window opens and the user's state directory is not touched.
os.environ["QT_QPA_PLATFORM"] = "offscreen"
_state_directory = tempfile.TemporaryDirectory(prefix="dtviewer-tests-")
os.environ["DTVIEWER_STATE"] = _state_directory.name
if os.name == "nt":  # Qt's offscreen platform finds no fonts on Windows, which makes text metrics wrong.
    _font_directory = Path(_state_directory.name, "fonts")
    _font_directory.mkdir()
    for name in ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf"):
        shutil.copy(Path(matplotlib.get_data_path(), "fonts", "ttf", name), _font_directory)
    os.environ["QT_QPA_FONTDIR"] = str(_font_directory)


@pytest.fixture
def write_file(tmp_path):
    """Return a function that writes bytes, or text in which " / " separates lines, and returns the path."""

    def write_file(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else (content.replace(" / ", "\n") + "\n").encode())
        return path

    return write_file


@pytest.fixture
def run_tree_command(write_file, capsys):
    """Return a function that runs `tree --json` on an inline table and returns (root node or None, stderr)."""
    from dtviewer.cli import main  # Must follow the environment setup above.

    def run_tree_command(text, *flags):
        exit_code = main(["tree", str(write_file(text)), "--json", *flags])
        stdout, stderr = capsys.readouterr()
        return json.loads(stdout) if exit_code == 0 else None, stderr

    return run_tree_command
