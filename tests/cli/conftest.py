"""Fixtures that run the command line in a temporary working directory."""

import pytest

import dtviewer
from dtviewer.cli import main

PEOPLE_CSV = """Name,age,shoe,town,y
Ann,31,38,Ayr,yes
Bob,45,44,ayr,no
Cy,22,41,Ely,yes
Di,58,37,Ely,no
Ed,36,45,Ayr,yes
Flo,63,39,Ely,no
Gus,27,43,Ayr,yes
Hal,49,42,Ely,no
"""


@pytest.fixture
def run_cli(capsys, tmp_path, monkeypatch):
    """Return a function that runs `main` in `tmp_path` and returns (exit_code, stdout, stderr)."""
    monkeypatch.chdir(tmp_path)

    def run_cli(*arguments):
        try:
            exit_code = main([str(argument) for argument in arguments])
        except SystemExit as system_exit:
            exit_code = system_exit.code
        return exit_code, *capsys.readouterr()

    return run_cli


@pytest.fixture
def people(tmp_path, monkeypatch):
    """Write people.csv to `tmp_path`, make that the working directory, and return the table."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "people.csv").write_text(PEOPLE_CSV)
    return dtviewer.read_table("people.csv")
