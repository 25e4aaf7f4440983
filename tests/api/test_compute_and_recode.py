"""`compute` and `recode` in Python, and their flags."""

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.cli.commands import main
from dtviewer.errors import Error

COMPUTE = {"ltv": "amount / value"}
RECODE = {"status": {"bad": ["Late", "Lost"], "good": "Paid", None: ["Open"]}}


@pytest.fixture
def frame():
    """Loans that go bad exactly if the ratio of two columns exceeds 1."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"amount": rng.integers(1, 40, 200), "value": rng.integers(1, 40, 200)})
    is_bad = frame["amount"] > frame["value"]
    frame["status"] = np.where(is_bad, rng.choice(["Late", "Lost"], 200), rng.choice(["Paid", "Open"], 200))
    frame["region"] = rng.choice(["north", "south"], 200)
    return frame


def test_model_predicts_and_tests_from_inputs_and_old_labels(frame, tmp_path):
    dtviewer.fit(frame, "status", compute=COMPUTE, recode=RECODE, positive="bad").save(tmp_path / "loans.dtree")
    model = dtviewer.load(tmp_path / "loans.dtree")
    rows = pd.DataFrame({"value": [1000, 1000], "amount": [2000, 500], "ltv": [0, 9]}, index=[7, 3])
    assert model.predict(rows).tolist() == ["bad", "good"]
    assert list(rows.columns) == ["value", "amount", "ltv"]
    assert model.test(frame).score == 1


def test_error_names_absent_or_invalid_input(frame):
    model = dtviewer.fit(frame, "status", compute=COMPUTE, recode=RECODE)
    with pytest.raises(Error, match="no column named “value”, which “ltv” is computed from"):
        model.predict(frame[["amount"]])
    with pytest.raises(Error, match="“value” must hold numbers"):
        model.predict(frame.assign(value="many"))


def test_unused_computed_column_needs_no_input(frame):
    model = dtviewer.fit(frame, "status", compute={**COMPUTE, "north": 'region == "north"'}, recode=RECODE)
    assert len(model.predict(frame[["amount", "value"]])) == len(frame)


def test_computed_target_excludes_inputs_and_is_computed_for_test_table(frame):
    model = dtviewer.fit(frame, "over", compute={"over": "amount > value"}, ignore=[])
    assert model.predict(frame[["status"]]).tolist() == (frame["amount"] > frame["value"]).tolist()
    assert model.test(frame).score == 1
    assert dtviewer.scores(frame, "over", compute={"over": "amount > value"}).index.tolist() == ["status", "region"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"compute": {"ltv": "amount / valeu"}}, "“ltv” is wrong. At character 10.*“value”"),
        ({"compute": {"value": "amount * 2"}}, "already a column"),
        ({"compute": ["amount"]}, "compute maps"),
        ({"recode": {"status": ["Late"]}}, "recode maps"),
        ({"recode": {"status": {"bad": ["Lait"]}}}, "no value “Lait”"),
        ({"recode": {"status": {"bad": ["Late"], "good": ["late"]}}}, "two groups"),
    ],
)
def test_wrong_argument_is_explained(frame, arguments, message):
    with pytest.raises(Error, match=message):
        dtviewer.fit(frame, "status", **arguments)


def test_flags_compute_recode_and_choose_target(frame, tmp_path, capsys):
    path = str(tmp_path / "loans.csv")
    frame.to_csv(path, index=False)
    flags = ["--compute", "ltv", "amount / value", "--recode", "status", "bad", "Late", "Lost"]
    assert main(["test", path, path, *flags, "--recode", "status", "", "Open", "--target", "status"]) == 0
    assert "Accuracy 100%" in capsys.readouterr().out
    assert main(["scores", path, *flags, "--target", "ltv"]) == 0
    output = capsys.readouterr()
    assert "amount" not in output.out
    assert "the target “ltv” is computed from them" in output.err
    assert main(["tree", path, *flags, "--target", "ltv", "--use", "amount"]) == 1
    assert main(["tree", path, *flags, "--recode", "status", "good", "Late"]) == 2
    assert main(["tree", path, "--recode", "status", "good"]) == 2


def test_project_table_is_not_recoded_twice(tmp_path):
    frame = pd.DataFrame({"stars": [1, 2, 3, 4] * 3, "y": list("ppqq") * 3})
    model = dtviewer.fit(frame, "y", recode={"stars": {1: [1, 2], 2: [3, 4]}})
    model.save(tmp_path / "stars.dtree")
    assert model.predict(frame).tolist() == frame["y"].tolist()
    assert model.predict(dtviewer.read_table(tmp_path / "stars.dtree")).tolist() == frame["y"].tolist()
