"""The commands on another program's model file, with and without `--data`."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier


@pytest.fixture
def estimator(tmp_path):
    """Write model.txt and its table, rows.csv, to `tmp_path`, and return the fitted estimator."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"monthly fee": rng.normal(50, 10, 300).round(2), "plan": rng.choice(["a", "b", "c"], 300)})
    churn = np.where((frame["monthly fee"] > 50) & (frame["plan"] != "b"), "left", "stayed")
    frame.assign(churn=churn).to_csv(tmp_path / "rows.csv", index=False)
    estimator = LGBMClassifier(n_estimators=20, verbose=-1).fit(frame.astype({"plan": "category"}), churn)
    estimator.booster_.save_model(tmp_path / "model.txt")
    return estimator


def test_predict_uses_the_labels_of_the_table(run_cli, estimator):
    assert run_cli("predict", "model.txt", "rows.csv", "--data", "rows.csv", "-o", "out.csv")[0] == 0
    result = pd.read_csv("out.csv")
    expected = estimator.predict(result[["monthly fee", "plan"]].astype({"plan": "category"}))
    assert result.iloc[:, -1].tolist() == expected.tolist()


def test_predict_needs_no_table(run_cli, estimator):
    assert run_cli("predict", "model.txt", "rows.csv", "-o", "out.csv")[0] == 0
    result = pd.read_csv("out.csv")
    expected = estimator.predict(result[["monthly fee", "plan"]].astype({"plan": "category"}))
    assert estimator.classes_[result.iloc[:, -1]].tolist() == expected.tolist()


@pytest.mark.usefixtures("estimator")
def test_growth_flag_needs_regrow(run_cli):
    exit_code, _, error = run_cli("tree", "model.txt", "--data", "rows.csv", "--max-depth", "1")
    assert exit_code == 1
    assert "--max-depth cannot change an imported model" in error
    exit_code, output, _ = run_cli("tree", "model.txt", "--data", "rows.csv", "--max-depth", "1", "--regrow")
    assert exit_code == 0
    assert "|" not in output


@pytest.mark.usefixtures("estimator")
def test_data_needs_a_model_and_is_never_overwritten(run_cli, tmp_path):
    assert "takes no separate table" in run_cli("tree", "rows.csv", "--data", "rows.csv")[2]
    original = (tmp_path / "rows.csv").read_bytes()
    assert run_cli("export", "model.txt", "--data", "rows.csv", "--content", "segments", "-o", "rows.csv")[0] == 1
    assert (tmp_path / "rows.csv").read_bytes() == original


@pytest.mark.usefixtures("estimator")
def test_flag_that_changes_an_input_is_refused(run_cli):
    exit_code, _, error = run_cli("tree", "model.txt", "--data", "rows.csv", "--recode", "plan", "x", "a", "b")
    assert exit_code == 1
    assert "“plan” is an input of the imported model" in error
    assert run_cli("tree", "model.txt", "--data", "rows.csv", "--where", "plan", "=", "a")[0] == 0
