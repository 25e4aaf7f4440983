"""What the window loads and tolerates at startup."""

import subprocess
import sys

import pytest

from dtviewer.directories import get_state_directory
from tests.helpers.gui_driver import SAMPLES_DIRECTORY


@pytest.mark.slow
def test_window_shows_before_heavy_imports():
    program = (
        "import sys, dtviewer.cli; from dtviewer.gui.shell.application import Application, Window;"
        "app = Application([]); Window().show();"
        "print(sorted({'pandas', 'numpy', 'matplotlib', 'numba', 'networkx'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout.strip() == "[]"


@pytest.mark.slow
def test_small_tree_does_not_import_numba(tmp_path, monkeypatch):
    monkeypatch.setenv("DTVIEWER_CACHE", str(tmp_path))
    program = (
        "import sys; from tests.helpers.gui_driver import QApplication, Driver;"
        "qt = QApplication([]); app = Driver(); app.open_sample('weather');"
        "print(app.get_card_titles()[0], 'numba' in sys.modules); app.close()"
    )
    process = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, cwd=SAMPLES_DIRECTORY.parents[1]
    )
    assert process.stdout.split() == ["Outlook?", "False"]


@pytest.mark.slow
def test_workspace_does_not_import_export_libraries():
    program = (
        "import sys, dtviewer.gui.shell.workspace_factory;"
        "print(sorted({'matplotlib.figure', 'pptx', 'sqlglot', 'lxml'} & set(sys.modules)))"
    )
    process = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert process.stdout.strip() == "[]"


def test_damaged_preferences_do_not_prevent_startup(open_window):
    get_state_directory().mkdir(parents=True)
    (get_state_directory() / "preferences.ini").write_text("[General]\ndecimals=x\nexport=[\ngeometry=3\n")
    app = open_window()
    app.open_sample("weather")
    assert app.get_card_titles()[0] == "Outlook?"
