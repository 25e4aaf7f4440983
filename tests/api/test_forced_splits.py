"""Forced splits with thresholds, groups and a branch for missing values."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.errors import Error
from tests.helpers.databases import open_database
from tests.helpers.models import create_random_frame
from tests.helpers.queries import assert_matches_model, export_query

FRAME = create_random_frame(2, 200, 2).assign(
    day=pd.date_range("2020-01-01", periods=200),
    wait=pd.to_timedelta(np.arange(200), unit="min"),
    grade=pd.Categorical(list("ABCD") * 50, ordered=True),
)


def fit_root(split, frame=FRAME, **settings):
    return dtviewer.fit(frame, "y", ignore=[], force={(): split}, **{"pruning": "none", "max_depth": 1} | settings)


def list_branches(model):
    return [child["branch"] for child in model.to_dict()["children"]]


@pytest.mark.parametrize(
    ("split", "expected_branches"),
    [
        (("size", [1, -0.5], 1), ["≤ -0.5", "> -0.5 and ≤ 1 or missing", "> 1"]),
        (("size", np.array([0]), "separate"), ["≤ 0", "> 0", "missing"]),
        (("size", [], "separate"), ["has a value", "missing"]),
        (("colour", [["red", "blue"], ["pink"]], 0), ["blue, red or missing", "pink", "green, grey"]),
        (("day", date(2020, 2, 1)), ["≤ 2020-02-01", "> 2020-02-01"]),
        (("day", ["2020-02-01"]), ["≤ 2020-02-01", "> 2020-02-01"]),
        (("wait", [timedelta(hours=1)]), ["≤ 1:00:00", "> 1:00:00"]),
        (("wait", ["1:00:00"]), ["≤ 1:00:00", "> 1:00:00"]),
        (("grade", ["A", "C"]), ["A", "B, C", "D"]),
    ],
)
def test_forced_split_has_given_branches(split, expected_branches):
    assert list_branches(fit_root(split)) == expected_branches


def test_to_dict_has_forced_thresholds():
    assert fit_root(("count", [1, 3])).to_dict()["thresholds"] == [1, 3]


@pytest.mark.parametrize(
    ("split", "message"),
    [
        (("size",), "A forced split is an attribute"),
        (("size", []), "no thresholds or groups"),
        (("size", [1, 1.0]), "same threshold twice"),
        (("size", ["tall"]), "must be a number"),
        (("size", [np.nan]), "must be a number"),
        (("size", [True]), "must be a number"),
        (("size", [0, 99]), "would have no rows"),
        (("size", [[0], [1]]), "is not a category"),
        (("size", [0], 2), "an index from 0 to 1"),
        (("size", [0], "left"), "an index from 0 to 1"),
        (("day", [5]), "must be a date"),
        (("colour", ["red"]), "split into groups"),
        (("colour", [["mauve"]]), "“mauve” is not a category of “colour”"),
        (("colour", [["red"], []]), "empty group"),
        (("colour", [["red"], ["red"]]), "more than one group"),
        (("height", [1]), "not one of the columns"),
    ],
)
def test_invalid_split_is_refused(split, message):
    with pytest.raises(Error, match=message):
        fit_root(split)


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart", "chaid", "ctree"])
@pytest.mark.parametrize("pruning", ["none", "pessimistic"])
@pytest.mark.parametrize("has_missing", [True, False])
@pytest.mark.parametrize("missing_branch", [0, 2, "separate"])
def test_missing_branch_holds_in_prediction_and_sql(algorithm, pruning, has_missing, missing_branch, tmp_path):
    frame = FRAME[["size", "y"]] if has_missing else FRAME[["size", "y"]].dropna()
    fit_root(("size", [-1, 1], missing_branch), frame, algorithm=algorithm, pruning=pruning).save(tmp_path / "a.dtree")
    model = dtviewer.load(tmp_path / "a.dtree")
    rows = pd.DataFrame({"size": [-2, 0, 2, np.nan]})
    nodes = list(model.apply(rows))
    if missing_branch != "separate":
        assert nodes[3] == nodes[missing_branch]
        assert list_branches(model)[missing_branch].endswith("or missing")
    else:
        assert nodes[3] not in nodes[:3]
        assert len(list_branches(model)) == (4 if has_missing else 3)
    with open_database("sqlite") as database:
        database.create_table(rows)
        assert_matches_model(model, rows, database.run_query(export_query(model).text))


def test_c45_distributes_missing_values_below_forced_branch():
    model = fit_root(("count", [2], 0), FRAME[["count", "size", "y"]], algorithm="c45", max_depth=2)
    assert model.to_dict()["children"][0]["attribute"] == "size"
    probabilities = np.asarray(model.predict_proba(pd.DataFrame({"count": [0.0], "size": [np.nan]})))
    branch_classes = FRAME["y"][~(FRAME["count"] > 2)]
    assert probabilities[0, 0] == pytest.approx((branch_classes == "a").mean())


def test_ordered_category_that_node_lacks_is_routed_by_rank():
    frame = FRAME[["grade", "flag", "y"]].assign(flag=np.where(FRAME["grade"] == "D", "off", "on"))
    force = {(): "flag", ("on",): ("grade", ["B"])}
    model = dtviewer.fit(frame, "y", force=force, pruning="none", max_depth=1)
    nodes = list(model.apply(pd.DataFrame({"grade": ["A", "C", "D"], "flag": "on"})))
    assert nodes[0] != nodes[1] == nodes[2]
