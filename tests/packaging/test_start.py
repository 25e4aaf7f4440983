"""The start script creates the virtual environment and installs only when necessary."""

import runpy
import shutil
import subprocess
from pathlib import Path

import pytest


class FakeCheckout:
    """A copy of start.py in `directory`, whose subprocess calls are recorded instead of run."""

    def __init__(self, directory):
        self.directory = directory
        self.failing_step = ""
        self.commands = []
        (directory / "packaging").mkdir()
        (directory / "pyproject.toml").write_text("one")
        script = shutil.copy(Path(__file__).parents[2] / "packaging" / "start.py", directory / "packaging")
        self.main = runpy.run_path(script)["main"]

    def record_call(self, command, **_):
        module = command[command.index("-m") + 1] if "-m" in command else "require_qt"
        self.commands.append(f"pip {command[-1]}" if module == "pip" else module)
        if module == "venv":
            for python in (command[-1] / "bin/python", command[-1] / "Scripts/python.exe"):
                python.parent.mkdir(parents=True)
                python.touch()
        return int(module == self.failing_step)

    def start(self, *arguments):
        self.commands = []
        self.main(list(arguments))
        return self.commands


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    fake_checkout = FakeCheckout(tmp_path)
    monkeypatch.setattr(subprocess, "call", fake_checkout.record_call)
    return fake_checkout


def test_reinstalls_only_for_test_extra_or_changed_pyproject(checkout):
    assert checkout.start() == ["venv", "pip .", "dtviewer", "dtviewer"]  # it prepares, and then opens
    assert checkout.start("table.csv") == ["dtviewer"]
    assert checkout.start("test") == ["pip .[test]", "dtviewer", "require_qt", "dtviewer", "pytest"]
    assert checkout.start("test") == ["require_qt", "dtviewer", "pytest"]
    assert checkout.start() == ["dtviewer"]
    (checkout.directory / "pyproject.toml").write_text("two")
    assert checkout.start() == ["pip .", "dtviewer", "dtviewer"]


@pytest.mark.parametrize(("failing_step", "advice"), [("venv", "python3-venv"), ("pip", "retry")])
def test_failed_step_is_reported_and_retried(checkout, failing_step, advice):
    checkout.failing_step = failing_step
    with pytest.raises(SystemExit, match=advice):
        checkout.start()
    checkout.failing_step = ""
    assert checkout.start()[0].startswith(failing_step)


@pytest.mark.parametrize("failing_step", ["require_qt", "dtviewer", "pytest"])
def test_test_command_stops_at_failing_step(checkout, failing_step):
    checkout.failing_step = failing_step
    assert checkout.main(["test"]) == 1
    assert checkout.commands[-1] == failing_step
