"""`fit`, `scores`, `load` and `read_table`."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import dtviewer
from tests.helpers.models import SAMPLES_DIRECTORY, create_random_frame

WEATHER = dtviewer.read_table(SAMPLES_DIRECTORY / "weather.csv")


def test_identifiers_are_ignored_by_default():
    frame = WEATHER.assign(Day=[f"D{day}" for day in range(14)])
    with pytest.warns(UserWarning, match="“Day”"):
        roots = [dtviewer.fit(frame, "Play", ignore=ignore).to_dict()["attribute"] for ignore in (None, [], "Day")]
    assert roots == ["Outlook", "Day", "Outlook"]


def test_scores_omits_identifiers():
    frame = WEATHER.assign(Day=[f"D{day}" for day in range(14)])
    with pytest.warns(UserWarning, match="“Day”"):
        assert "Day" not in dtviewer.scores(frame, "Play").index


def test_force_addresses_nodes_by_branch_label():
    frame = create_random_frame(0, missing_fraction=0)
    label = dtviewer.fit(frame, "y", force={(): "count"}).to_dict()["children"][0]["branch"]
    for spelling in (label, label.replace("≤", "<=")):
        root = dtviewer.fit(frame, "y", force={(): "count", (spelling,): "flag"}).to_dict()
        assert root["attribute"] == "count"
        assert root["children"][0]["attribute"] == "flag"


def test_numeric_target_is_scored_by_variance_reduction():
    scores = dtviewer.scores(pd.DataFrame({"x": list("ppqq"), "y": [1, 1, 3, 3]}), "y")
    assert scores.to_dict() == {"variance_reduction": {"x": 1.0}}


@pytest.mark.parametrize(
    ("frame", "settings", "message"),
    [
        (WEATHER.iloc[:0], {}, "no rows"),
        (pd.DataFrame(), {}, "no column named “Play”"),
        (WEATHER[["Play"]], {}, "no column to predict"),
        (WEATHER.to_numpy(), {}, "DataFrame"),
        (WEATHER.iloc[:, [0, 0, 4]], {}, "two columns named “Outlook”"),
        (WEATHER.assign(Play=None), {}, "no training rows"),
        (WEATHER.assign(Play=np.inf), {}, "infinite"),
        (WEATHER.assign(Play=pd.Timestamp("2024-01-01")), {}, "dates"),
        (WEATHER.assign(Windy=[[1]] * 14), {}, "“Windy” holds lists"),
        (pd.DataFrame({"x": 1, "Play": map(str, range(1001))}), {}, "1,001 classes"),
        (WEATHER, {"depth": 3}, "no setting named depth"),
        (WEATHER, {"algorithm": "j48"}, "one of id3, c45, cart"),
        (WEATHER, {"max_depth": -1}, "at least 0"),
        (WEATHER, {"max_depth": 1.5}, "an integer"),
        (WEATHER, {"max_depth": True}, "an integer"),
        (WEATHER, {"seed": 10**400}, "from 0 to 4,294,967,295"),
        (WEATHER, {"alpha": np.nan}, "alpha must be a number"),
        (WEATHER, {"ignore": ["Wind"]}, "no column named “Wind”"),
        (WEATHER, {"ignore": 3}, "list of column names"),
        (WEATHER, {"force": {(): "Wind"}}, "“Wind” cannot be forced at the root"),
        (WEATHER, {"force": {("Foggy",): "Windy"}}, "cannot be forced at Foggy"),
        (WEATHER, {"force": {"Sunny": "Windy"}}, "tuple of branch labels"),
        (WEATHER, {"force": {(): "Windy"}, "ensemble": "forest"}, "not in an ensemble"),
    ],
)
def test_fit_rejects_invalid_arguments(frame, settings, message):
    with pytest.raises(dtviewer.Error, match=message):
        dtviewer.fit(frame, "Play", **settings)


def test_load_reports_missing_file(tmp_path):
    with pytest.raises(dtviewer.Error, match=r"absent\.dtree"):
        dtviewer.load(tmp_path / "absent.dtree")


def test_read_table_rejects_unknown_option():
    with pytest.raises(dtviewer.Error, match="no reading option named sep"):
        dtviewer.read_table(SAMPLES_DIRECTORY / "weather.csv", sep=";")


@pytest.mark.slow
def test_fitting_small_table_imports_no_qt_numba_or_matplotlib():
    script = (
        "import sys, dtviewer; dtviewer.fit(dtviewer.read_table(sys.argv[1]), 'Play');"
        "print({'PySide6', 'numba', 'matplotlib'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, SAMPLES_DIRECTORY / "weather.csv"]
    assert subprocess.check_output(command, text=True, cwd=SAMPLES_DIRECTORY.parents[1]) == "set()\n"
