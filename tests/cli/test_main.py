"""Errors, help, imports and standard streams of the command line."""

import os
import subprocess
import sys

import pytest

from tests.helpers.models import SAMPLES_DIRECTORY

WEATHER_PATH = SAMPLES_DIRECTORY / "weather.csv"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tree", "absent.csv"], "absent.csv"),
        (["tree", "."], "directory"),
        (["tree", "damaged.dtree"], "damaged"),
        (["tree", "dates.csv"], "Pass --date-order."),
        (["tree"], "FILE"),
        (["tree", WEATHER_PATH, "--target", "Weather"], "no column named “Weather”"),
        (["tree", WEATHER_PATH, "--number", "Outlook"], "“Outlook” cannot be read as numbers"),
        (["tree", WEATHER_PATH, "--max-depth", "deep"], "--max-depth"),
        (["tree", WEATHER_PATH, "--min-leaf", "0"], "at least 1"),
        (["tree", WEATHER_PATH, "--criterion", "variance"], "no variance"),
        (["tree", WEATHER_PATH, "--force", "Wind"], "cannot be forced"),
        (["tree", WEATHER_PATH, "--encoding", "runes"], "runes"),
        (["scores", WEATHER_PATH, "--colour"], "--colour"),
        (["predict", WEATHER_PATH, SAMPLES_DIRECTORY / "gems.csv", "-o", "out.csv"], "no column named “Outlook”"),
        (["predict", WEATHER_PATH, WEATHER_PATH, "-o", "nowhere/out.csv"], "directory does not exist"),
        (["predict", WEATHER_PATH, WEATHER_PATH, "-o", "out.xlsx"], "ends in .csv"),
        (["predict", "dates.csv", WEATHER_PATH, "-o", "dates.csv"], "never written to"),
    ],
)
def test_error_is_one_line_on_stderr(run_cli, tmp_path, arguments, message):
    (tmp_path / "damaged.dtree").write_text("x,y")
    (tmp_path / "dates.csv").write_text("day,y\n01/02/2024,a\n03/04/2024,b\n")
    exit_code, stdout, stderr = run_cli(*arguments)
    assert exit_code in (1, 2)
    assert stdout == ""
    assert len(stderr.splitlines()) == 1
    assert message in stderr


@pytest.mark.parametrize("command", [[], ["scores"], ["tree"], ["export"], ["predict"], ["prepare"]])
def test_help_prints_usage(run_cli, command):
    exit_code, stdout, _ = run_cli(*command, "--help")
    assert exit_code == 0
    assert stdout.split()[:2] == ["usage:", "dtviewer"]


@pytest.mark.slow
def test_command_does_not_import_qt():
    command = [sys.executable, "-X", "importtime", "-m", "dtviewer", "tree", WEATHER_PATH]
    process = subprocess.run(
        command, capture_output=True, encoding="utf-8", cwd=SAMPLES_DIRECTORY.parents[1], check=True
    )
    assert process.stdout.startswith("Outlook = Overcast")
    assert "pandas" in process.stderr
    assert "PySide6" not in process.stderr


@pytest.mark.slow
def test_help_can_be_piped_under_a_legacy_code_page():
    environment = os.environ | {"PYTHONIOENCODING": "cp1251"}
    stdout = subprocess.check_output([sys.executable, "-m", "dtviewer", "export", "--help"], env=environment)
    assert "1920 × 1080" in " ".join(stdout.decode().split())


def test_command_runs_without_stdout(run_cli, monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    assert run_cli("tree", WEATHER_PATH)[0] == 0
    sys.stdout.close()


@pytest.mark.skipif(os.name != "nt", reason="only Windows locks a file that is open")
def test_locked_output_file_is_reported(run_cli, tmp_path):
    with (tmp_path / "open.svg").open("w"):
        exit_code, _, stderr = run_cli("export", WEATHER_PATH, "-o", "open.svg")
    assert exit_code == 1
    assert "open in another program" in stderr
