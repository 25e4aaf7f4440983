"""`Model.show`, with a real window in a child process."""

import asyncio
import json
import signal
import sys
import tempfile

import matplotlib
import psutil
import pytest
from PySide6.QtCore import QEventLoop, QTimer
from sklearn.tree import DecisionTreeClassifier

import dtviewer
from dtviewer.api import showing
from dtviewer.sample_datasets import list_sample_datasets

pytestmark = pytest.mark.slow


@pytest.fixture
def weather():
    return dtviewer.read_table(next(sample.path for sample in list_sample_datasets() if sample.path.stem == "weather"))


@pytest.fixture
def read_report(tmp_path, monkeypatch):
    """Install the probe in child processes, and return a function that reads its report."""
    report_path = tmp_path / "report.json"
    (tmp_path / "sitecustomize.py").write_text(
        "from pathlib import Path\n"
        "from tests.helpers.window_probe import install_probe\n"
        f"install_probe(Path({str(report_path)!r}), Path({str(tmp_path / 'hold')!r}))\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("DTVIEWER_STATE", str(tmp_path / "state"))
    return lambda: json.loads(report_path.read_text())


def test_script_waits_for_window_on_same_model(weather, read_report, tmp_path, monkeypatch):
    temporary_directory = tmp_path / "temporary"
    temporary_directory.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary_directory))
    grown_model = dtviewer.fit(weather, "Play", algorithm="c45", force={(): "Humidity"})
    model = dtviewer.Model.from_document(grown_model._document.with_display_options(direction="right"))
    expected_state = (signal.getsignal(signal.SIGINT), matplotlib.get_backend(auto_select=False), sys.excepthook)

    model.show()

    report = read_report()
    assert not psutil.pid_exists(report.pop("process_id"))
    assert report == {
        "tree_text": model.to_text(),
        "row_count": 14,
        "settings": {"algorithm": "c45"},
        "direction": "right",
        "is_imported": False,
        "has_project_path": False,
        "recent_file_count": 0,
    }
    assert (
        signal.getsignal(signal.SIGINT),
        matplotlib.get_backend(auto_select=False),
        sys.excepthook,
    ) == expected_state
    assert not list(temporary_directory.iterdir())
    assert not list(tmp_path.rglob("*.dtree"))


def test_prompt_does_not_wait_for_window_on_imported_model(read_report, tmp_path, monkeypatch, qtbot):
    model = dtviewer.import_model(DecisionTreeClassifier().fit([[0], [1], [2]], ["a", "b", "b"]))
    monkeypatch.setattr(sys, "ps1", ">>> ", raising=False)
    hold_path = tmp_path / "hold"
    hold_path.touch()
    earlier_processes = set(psutil.Process().children())
    try:
        model.show()
        [window_process] = set(psutil.Process().children()) - earlier_processes
    finally:
        hold_path.unlink()
    qtbot.waitUntil(lambda: not window_process.is_running(), timeout=60_000)
    assert read_report()["is_imported"]
    assert read_report()["tree_text"] == model.to_text()


def test_only_running_event_loop_is_detected(qapp):
    async def detect_in_coroutine():
        return showing._has_running_event_loop()

    assert not showing._has_running_event_loop()
    assert asyncio.run(detect_in_coroutine())
    event_loop = QEventLoop()
    QTimer.singleShot(0, lambda: event_loop.exit(int(showing._has_running_event_loop())))
    assert event_loop.exec() == 1


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")
def test_missing_display_raises_error(weather, monkeypatch):
    for name in ("QT_QPA_PLATFORM", "WAYLAND_DISPLAY", "DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(dtviewer.Error, match=r"no display.*model\.export"):
        dtviewer.fit(weather, "Play").show(block=False)


def test_failure_to_start_raises_error_with_cause(weather, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import os; os.write(2, b'could not connect'); os._exit(3)")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(dtviewer.Error, match=r"exit code 3\.\ncould not connect"):
        dtviewer.fit(weather, "Play").show(block=False)
