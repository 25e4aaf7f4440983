"""The output of the `scores`, `tree` and `predict` commands."""

import json

import pytest

import dtviewer
from dtviewer.storage.project import save_project
from tests.helpers.models import NULL_PROGRESS, SAMPLES_DIRECTORY
from tests.helpers.project_documents import create_full_document

WEATHER_PATH = SAMPLES_DIRECTORY / "weather.csv"


@pytest.fixture
def fit_weather(run_cli):
    """Return a function that runs `tree --json` on the weather sample with `flags` and returns the root node."""

    def fit_weather(*flags):
        return json.loads(run_cli("tree", WEATHER_PATH, "--json", *flags)[1])

    return fit_weather


def test_scores_prints_table(run_cli):
    exit_code, stdout, stderr = run_cli("scores", WEATHER_PATH)
    assert exit_code == 0
    assert stderr == ""
    assert [line.split() for line in stdout.splitlines()[:2]] == [
        ["gain", "split_info", "gain_ratio", "gini_gain"],
        ["Outlook", "0.2467", "1.5774", "0.1564", "0.1163"],
    ]


def test_tree_prints_text(run_cli):
    assert run_cli("tree", WEATHER_PATH, "--max-depth", 0) == (0, "Yes (9 Yes, 5 No)\n", "")


def test_tree_json_matches_api(run_cli):
    model = dtviewer.fit(dtviewer.read_table(WEATHER_PATH), "Play", algorithm="cart", pruning="none")
    assert (
        run_cli("tree", WEATHER_PATH, "--json", "--algorithm", "cart", "--pruning", "none")[1]
        == json.dumps(model.to_dict()) + "\n"
    )


def test_ignore_flag_excludes_columns(fit_weather):
    assert fit_weather("--ignore", "Outlook", "Humidity")["attribute"] == "Windy"


def test_target_flag_selects_target(fit_weather):
    assert fit_weather("--target", "Windy")["prediction"] == "False"


def test_force_flag_sets_manual_splits(fit_weather):
    forced = fit_weather("--force", "Windy", "--force", "True", "Temperature")
    assert forced["attribute"] == "Windy"
    assert forced["children"][1]["attribute"] == "Temperature"


def test_inferences_are_reported_and_can_be_overridden(run_cli, tmp_path):
    (tmp_path / "t.csv").write_text("id,x,y\n1,1,0\n2,2,0\n3,8,1\n4,9,1\n")
    _, stdout, stderr = run_cli("tree", "t.csv")
    assert stdout.startswith("x ≤ 5: 0 (2 of “0”)")
    assert all(fragment in stderr for fragment in ("read as classes", "“id” looks like an identifier"))
    _, stdout, stderr = run_cli("scores", "t.csv", "--target", "y", "--number", "y", "--ignore")
    assert stdout.split() == ["variance_reduction", "id", "0.2500", "x", "0.2500"]
    assert stderr == ""


def test_project_settings_apply_unless_overridden_by_flag(run_cli, tmp_path):
    save_project(create_full_document(), tmp_path / "flats.dtree", NULL_PROGRESS)
    assert run_cli("tree", "flats.dtree")[1].startswith("price ≤ 5\n")
    assert (
        "no longer applies: “town” is not one of the columns in use"
        in run_cli("tree", "flats.dtree", "--ignore", "town")[2]
    )


def test_predict_writes_prediction_column(run_cli, tmp_path):
    assert run_cli("predict", WEATHER_PATH, WEATHER_PATH, "-o", "out.csv") == (0, "", "")
    frame = dtviewer.read_table(tmp_path / "out.csv")
    assert frame["predicted Play"].tolist() == frame["Play"].tolist()


@pytest.mark.slow
def test_tree_json_supports_very_deep_tree(run_cli, tmp_path):
    (tmp_path / "deep.csv").write_text("x,y\n" + "".join(f"{x},{'ab'[x % 2]}\n" for x in range(1, 1501)))
    exit_code, stdout, _ = run_cli("tree", "deep.csv", "--pruning", "none", "--json")
    assert exit_code == 0
    assert stdout.count('"children"') == 1499
    assert stdout.count("{") == 2999
    assert stdout.count("}") == 2999
    dtviewer.fit(dtviewer.read_table("deep.csv"), "y", pruning="none").save("deep.dtree")
    assert run_cli("tree", "deep.dtree", "--json")[1] == stdout
