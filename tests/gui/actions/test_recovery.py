"""Recovering unsaved changes after a crash."""

import subprocess
import sys

import pytest

from dtviewer.directories import get_state_directory
from dtviewer.progress import Progress
from dtviewer.storage.project import save_project
from tests.helpers.gui_driver import SAMPLES_DIRECTORY, wait_until


@pytest.mark.slow
def test_restart_after_crash_offers_recovery(open_window):
    program = (
        "import os; from tests.helpers.gui_driver import QApplication, Driver, wait_until;"
        "qt = QApplication([]); app = Driver(); app.open_sample('weather');"
        "app.manual_split_controller.apply_edit('split', 'Windy');"
        "wait_until(app.recovery._recovery_path.exists); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=SAMPLES_DIRECTORY.parents[1]).returncode == 9
    app = open_window()
    app.window.run_with_workspace(lambda workspace: workspace.recovery.show_recovery_notices())
    app.wait_until_idle()
    app.click_notice_action("Restore")
    assert app.get_card_titles()[0] == "Windy?"
    assert app.window.isWindowModified()

    wait_until(lambda: app.recovery._recovery_path.exists() and app.tree_controller.is_idle)
    concurrent_app = open_window()
    concurrent_app.window.run_with_workspace(lambda workspace: workspace.recovery.show_recovery_notices())
    concurrent_app.wait_until_idle()
    assert concurrent_app.notice_texts == []


@pytest.mark.slow
@pytest.mark.parametrize("lock_text", ["", "garbled", "1\npython\nanother-machine\n"])
def test_recovery_is_offered_despite_stale_lock(app, lock_text):
    app.open_sample("weather")
    directory = get_state_directory() / "recovery"
    directory.mkdir(parents=True)
    save_project(app.session.document, directory / "lost.dtree", Progress())
    (directory / "lost.lock").write_text(lock_text)
    app.recovery.show_recovery_notices()
    assert app.notice_texts[0].startswith("dtviewer closed with unsaved work")
