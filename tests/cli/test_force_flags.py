"""The flags that follow `--force`."""

import json

import pytest


@pytest.mark.parametrize(
    ("flags", "expected_branches"),
    [
        ("age --force-at 30 50 --force-missing 0", ["≤ 30 or missing", "> 30 and ≤ 50", "> 50"]),
        ("town --force-group Ely --force-group Ayr", ["Ely", "Ayr"]),
    ],
)
def test_flags_give_branches(run_cli, people, flags, expected_branches):
    exit_code, output, _ = run_cli("tree", "people.csv", "--json", "--force", *flags.split())
    assert exit_code == 0
    assert [child["branch"] for child in json.loads(output)["children"]] == expected_branches


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--force-at 30", "must follow"),
        ("--force age --force-at 30 --force-group a", "conflicts"),
        ("--force age --force-at 30 --force age --force-at 40", "conflicts"),
        ("--force age --force-at 30 --force-missing 0 --force-missing 1", "twice"),
    ],
)
def test_misused_flags_are_usage_errors(run_cli, people, flags, message):
    exit_code, _, error_text = run_cli("tree", "people.csv", *flags.split())
    assert exit_code == 2
    assert message in error_text
