"""Which combinations of flags are rejected."""

import shlex

import pytest

from dtviewer.cli import main

pytestmark = pytest.mark.usefixtures("people")


@pytest.mark.parametrize(
    "arguments",
    [
        "tree people.csv --target y --target town",
        "tree people.csv --max-depth 1 --max-depth 2",
        "tree people.csv --cv-folds 5 --test-size 0.3",
        "tree people.csv --weight age --weight ''",
        "tree people.csv --delimiter , --delimiter ';'",
        "export people.csv -o a.png --output b.png",
        "export people.csv -o a.png --legend --no-legend",
        "homework people.csv -o out --variants 0 --variants 2",
        "tree people.csv --number age --category age",
        "tree people.csv --number age --category AGE",
        "tree people.csv --number age --keep-spellings age",
        "tree people.csv --bins age 40 --category age",
        "tree people.csv --use shoe --ignore town Shoe",
        "tree people.csv --use age --weight age",
        "tree people.csv --target y --ignore y",
        "tree people.csv --weight age --time age",
        "tree people.csv --cost yes 2 --cost yes 3",
        "tree people.csv --cost yes 2 --cost YES 3",
        "tree people.csv --bins age 30 --bins age 40",
        "tree people.csv --order town Ayr Ely --order Town Ely Ayr",
        "tree people.csv --force age --force shoe",
        "people.csv --use shoe --ignore shoe",
    ],
)
def test_conflicting_flags_exit_with_code_2(capsys, monkeypatch, arguments):
    monkeypatch.setattr("dtviewer.gui.shell.launcher.launch_gui", lambda *_: pytest.fail("the window was launched"))
    assert main(shlex.split(arguments)) == 2
    output = capsys.readouterr()
    assert output.out == ""
    assert len(output.err.splitlines()) == 1
    assert "conflicts with" in output.err


@pytest.mark.parametrize(
    "flags",
    [
        "--target y --target y",
        "--cost yes 2 --cost YES 2.0 --cost no 3",
        "--bins age 30 40 --bins age 40 30 --bins shoe 40 --number age",
        "--where age '>' 25 --where age '<' 60",
    ],
)
def test_consistent_repeats_are_accepted(flags):
    assert main(["tree", "people.csv", *shlex.split(flags)]) == 0
