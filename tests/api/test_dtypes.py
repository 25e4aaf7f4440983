"""The pandas dtypes, column labels and indexes that `fit` accepts."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

import dtviewer

CLASSES = ["a", "a", "b", "b"]
DATES = pd.to_datetime(["2024-01-01", "2024-01-02", "2024-02-01", None])
COLUMNS = {
    "bool": pd.Series([True, True, False, False]),
    "nullable bool": pd.Series([True, True, False, None], dtype="boolean"),
    "nullable integers": pd.Series([1, 2, 8, None], dtype="Int64"),
    "nullable floats": pd.Series([1.5, 2, 8, None], dtype="Float32"),
    "small integers": pd.Series([1, 2, 200, 250], dtype="uint8"),
    "half floats": pd.Series([1, 2, 8, 9], dtype="float16"),
    "sparse": pd.Series(pd.arrays.SparseArray([0.0, 0.0, 1.0, 2.0], fill_value=0.0)),
    "infinities": pd.Series([-np.inf, 1, np.inf, np.inf]),
    "category of numbers": pd.Series(pd.Categorical([3, 3, 1, None], categories=[9, 3, 1])),
    "intervals": pd.Series(pd.cut([1, 2, 8, 9], 2)),
    "strings": pd.Series(["p", "p", "q", None], dtype="string"),
    "mixed objects": pd.Series([1, "1", (2, 3), None], dtype=object),
    "dates": pd.Series(DATES),
    "seconds": pd.Series(DATES.as_unit("s")),
    "dates with a zone": pd.Series(DATES.tz_localize("UTC+09:00")),
    "durations": pd.Series(pd.to_timedelta([1, 1, 5, 5], unit="D")),
    "periods": pd.Series(DATES.to_period("M")),
}


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["id3", "cart"])
@pytest.mark.parametrize("name", COLUMNS)
def test_every_dtype_can_be_fitted_and_saved(name, algorithm, tmp_path):
    frame = pd.DataFrame({"x": COLUMNS[name], "y": CLASSES})
    model = dtviewer.fit(frame, "y", algorithm=algorithm, pruning="none")
    assert model.predict(frame).tolist() == CLASSES
    model.save(tmp_path / "model.dtree")
    loaded = dtviewer.load(tmp_path / "model.dtree")
    assert loaded.to_dict() == model.to_dict()
    assert loaded.predict(frame).tolist() == CLASSES


@pytest.mark.parametrize(
    "target",
    [
        pd.Series([True, True, False, False]),
        pd.Series([True, True, False, False], dtype="boolean"),
        pd.Series([7, 7, 10, 10], dtype="category"),
        pd.Series([1, 1, 4, 4], dtype="Int64"),
        pd.Series([(1, 2), (1, 2), (3, 4), (3, 4)]),
    ],
)
def test_predictions_keep_target_values(target):
    frame = pd.DataFrame({"x": [1, 2, 8, 9], "y": target})
    assert dtviewer.fit(frame, "y", pruning="none").predict(frame).tolist() == target.tolist()


def test_predictions_are_independent_of_time_zone():
    timestamps = pd.Series(pd.date_range("2024-01-01 10:00", periods=4, freq="h", tz="UTC"))
    model = dtviewer.fit(pd.DataFrame({"x": timestamps, "y": CLASSES}), "y")
    assert model.predict(pd.DataFrame({"x": timestamps.dt.tz_convert("UTC+09:00")})).tolist() == CLASSES


@pytest.mark.parametrize("columns", [[0, 1], [("a", 1), ("a", 2)], [1.5, None]])
@pytest.mark.parametrize("index", [[5, 5, 2, 2], list("wxyz"), pd.MultiIndex.from_product([[0, 1], [0, 1]])])
def test_any_column_labels_and_index_are_accepted(columns, index):
    frame = pd.DataFrame(zip([1, 2, 8, 9], CLASSES, strict=True), index, pd.Index(columns))
    original = frame.copy()
    assert dtviewer.fit(frame, frame.columns[1]).predict(frame).tolist() == CLASSES
    assert frame.equals(original)


@pytest.mark.parametrize(
    "values",
    [
        pd.to_timedelta(np.arange(60) * 7 % 60, "h"),
        pd.Series([row * 7 % 60 + 0.5 for row in range(60)], dtype=object),
        pd.Series([date(2024, 1, 1) + timedelta(row * 7 % 60) for row in range(60)]),
    ],
)
def test_timedelta_and_object_columns_are_numeric(values):
    frame = pd.DataFrame({"x": values, "z": list("pq") * 30, "y": np.where(np.arange(60) * 7 % 60 < 30, "a", "b")})
    model = dtviewer.fit(frame, "y")
    assert model.to_dict()["attribute"] == "x"
    assert list(model.predict(frame)) == list(frame["y"])
