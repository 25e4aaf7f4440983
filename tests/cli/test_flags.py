"""Flags that select, type and preprocess columns, and the equivalent `ignore` argument."""

import shlex
import warnings

import pytest

import dtviewer
from dtviewer.cli import main

pytestmark = pytest.mark.usefixtures("people")
PLAY_TABLE = "Outlook,Play,Windy / a,no,p / b,yes,q / a,no,q / b,yes,p"
SIZES_TABLE = "size,x,kind,y / " + " / ".join(
    f"{'SML'[row % 3]},{row * 7 % 30},{'pq'[row % 2]},{row % 3 * 10 + row % 2}" for row in range(30)
)
UNPRUNED_CART_FLAGS = ["--target", "y", "--algorithm", "cart", "--pruning", "none"]


@pytest.fixture
def list_attributes(capsys):
    def list_attributes(arguments):
        assert main(["scores", *shlex.split(arguments)]) == 0
        return [line.split()[0] for line in capsys.readouterr().out.splitlines()[1:]]

    return list_attributes


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--ignore shoe", ["age", "town"]),
        ("--ignore shoe --ignore town", ["age"]),
        ("--ignore", ["Name", "age", "shoe", "town"]),
        ("--ignore shoe --use name", ["Name", "age", "town"]),
        ("--use Name --use age", ["Name", "age", "shoe", "town"]),
        ("--ignore town --group town", ["age", "shoe"]),
        ("--ignore y", ["age", "shoe"]),
    ],
)
def test_flags_select_attributes(list_attributes, flags, expected):
    assert list_attributes(f"people.csv {flags}") == expected


def test_ignore_keeps_note_on_guessed_identifier(capsys):
    main(["tree", "people.csv", "--ignore", "shoe"])
    assert "“Name” looks like an identifier" in capsys.readouterr().err


def test_use_keeps_guessed_weight(list_attributes, tmp_path):
    (tmp_path / "counts.csv").write_text("a,y,Freq\np,yes,3\np,no,2\nq,yes,4\nq,no,9\n")
    assert list_attributes("counts.csv") == ["a"]
    assert list_attributes("counts.csv --use Freq") == ["a", "Freq"]


def test_use_keeps_guessed_group(list_attributes, tmp_path):
    rows = "".join(f"p{index // 3},{index % 5},{'ab'[index % 2]}\n" for index in range(18))
    (tmp_path / "visits.csv").write_text("patient_id,x,y\n" + rows)
    assert list_attributes("visits.csv") == ["x"]
    assert list_attributes("visits.csv --use patient_id") == ["patient_id", "x"]


@pytest.fixture
def project(people):
    """A project that leaves out the identifier `Name`, and `town`."""
    dtviewer.fit(people, "y", ignore=["Name", "town"]).save("people.dtree")


def test_ignore_overrides_project_but_keeps_identifiers_out(list_attributes, project):
    assert list_attributes("people.dtree --ignore shoe") == ["age", "town"]


def test_ignore_reports_columns_restored_in_project(project, capsys):
    main(["tree", "people.dtree", "--ignore", "shoe"])
    assert "may now use “town”" in capsys.readouterr().err


def test_ignore_refuses_project_target(project, capsys):
    assert main(["tree", "people.dtree", "--ignore", "y"]) == 1
    assert "“y” is the target" in capsys.readouterr().err


def test_python_ignore_adds_to_guessed_identifiers(people):
    with pytest.warns(UserWarning, match="“Name”"):
        assert dtviewer.scores(people, "y", ignore=["shoe"]).index.tolist() == ["age", "town"]


@pytest.mark.parametrize(("ignore", "expected_count"), [([], 4), (["name"], 3)])
def test_python_ignore_does_not_warn_without_guess(people, ignore, expected_count):
    with warnings.catch_warnings(action="error"):
        assert len(dtviewer.scores(people, "y", ignore=ignore)) == expected_count


@pytest.mark.parametrize("flags", ["--keep-spellings town", "--keep-spellings TOWN --category town"])
def test_keep_spellings_merges_nothing(capsys, flags):
    assert main(["tree", "people.csv", "--force", "town", *shlex.split(flags)]) == 0
    output = capsys.readouterr()
    assert "town = ayr" in output.out
    assert "town = Ayr" in output.out
    assert "merged" not in output.err


def test_column_name_is_case_insensitive(run_tree_command):
    assert run_tree_command(PLAY_TABLE, "--target", "play")[0]["attribute"] == "Outlook"


def test_unknown_column_name_suggests_closest_match(run_tree_command):
    root, stderr = run_tree_command(PLAY_TABLE, "--target", "plai")
    assert root is None
    assert "“Play”" in stderr


def test_ambiguous_column_name_is_rejected(run_tree_command):
    assert run_tree_command(PLAY_TABLE.replace("Windy", "PLAY"), "--target", "play")[0] is None


def test_bins_and_where_preprocess_the_table(run_tree_command):
    root, stderr = run_tree_command(
        SIZES_TABLE, *UNPRUNED_CART_FLAGS, "--bins", "y", "5", "15", "--where", "kind", "=", "p"
    )
    assert root["weight"] == 15
    assert root["prediction"] == "up to 5"
    assert "15 of 30 rows" in stderr


def test_order_makes_column_ordinal(run_tree_command):
    root, _ = run_tree_command(SIZES_TABLE, *UNPRUNED_CART_FLAGS, "--bins", "y", "5", "--order", "size", "M", "S", "L")
    assert any("children" in child for child in root["children"])


def test_incomplete_order_is_reported(run_tree_command):
    assert "omits “L”" in run_tree_command(SIZES_TABLE, "--order", "size", "M", "S")[1]


def test_where_that_matches_no_row_is_reported(run_tree_command):
    assert "No row passes" in run_tree_command(SIZES_TABLE, "--where", "x", ">", "99")[1]
