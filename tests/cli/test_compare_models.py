"""Comparing a tree with ensembles from the commands and from Python, and the commands with boosting."""

import pandas as pd
import pytest

import dtviewer
from tests.helpers.comparisons import create_additive_frame

pytestmark = pytest.mark.slow


def test_command_export_and_python_agree(run_cli, tmp_path):
    create_additive_frame(150).to_csv(tmp_path / "sums.csv", index=False)
    scores = dtviewer.fit(dtviewer.read_table("sums.csv"), "y", test_size=0.4).compare_models()
    assert list(scores.index) == ["tree", "bagging", "forest", "boosting"]
    assert scores.loc["boosting", "r_squared_difference"] == pytest.approx(
        scores.loc["boosting", "r_squared"] - scores.loc["tree", "r_squared"]
    )
    assert scores.loc["boosting", "rmse_difference_low"] < scores.loc["boosting", "rmse_difference"] < 0
    flags = ("sums.csv", "--target", "y", "--test-size", 0.4)
    exit_code, output, _ = run_cli("compare", *flags)
    assert exit_code == 0
    assert output.splitlines()[0] == scores.attrs["conclusion"]
    assert run_cli("export", *flags, "--content", "models", "-o", "scores.csv")[0] == 0
    pd.testing.assert_frame_equal(pd.read_csv("scores.csv", index_col="model"), scores)


def test_export_refuses_a_test_table(run_cli, people):
    exit_code, _, error = run_cli("export", "people.csv", "--content", "models", "--test", "people.csv", "-o", "a.png")
    assert exit_code == 1
    assert "takes no test table" in error


@pytest.mark.parametrize("ensemble", ["boosting", "adaboost"])
def test_predict_uses_the_boosted_model(run_cli, people, ensemble):
    flags = ("--target", "y", "--ensemble", ensemble, "--learning-rate", 0.5, "--trees", 3)
    assert run_cli("predict", "people.csv", "people.csv", "-o", "out.csv", "--details", *flags)[0] == 0
    model = dtviewer.fit(people.drop(columns="Name"), "y", ensemble=ensemble, learning_rate=0.5, trees=3)
    probabilities = pd.read_csv("out.csv").select_dtypes(float)
    assert sorted(probabilities.iloc[0]) == pytest.approx(sorted(model.predict_proba(people).iloc[0]), abs=1e-3)


@pytest.mark.parametrize(
    ("flags", "expected_notes"),
    [
        ("--learning-rate 0.5", ["--learning-rate has no effect without --ensemble."]),
        ("--ensemble boosting --trees 2 --size 3", ["--size has no effect with --ensemble boosting."]),
        ("--ensemble adaboost --trees 2 --learning-rate 0.5", []),
    ],
)
def test_flag_that_the_model_ignores_gets_a_note(run_cli, people, flags, expected_notes):
    _, _, error = run_cli("tree", "people.csv", *flags.split())
    notes = [line.removeprefix("dtviewer: note: ") for line in error.splitlines() if "no effect" in line]
    assert notes == expected_notes


def test_nan_is_reported_as_out_of_range(run_cli, people):
    assert "must be a number from" in run_cli("tree", "people.csv", "--learning-rate", "nan")[2]
