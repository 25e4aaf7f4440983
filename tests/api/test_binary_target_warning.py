"""The warning that a numeric target of 0 and 1 gives a regression."""

import warnings

import pandas as pd
import pytest

import dtviewer


@pytest.mark.parametrize("dtype", ["int64", "float64", "Int8"])
def test_numeric_binary_target_warns_and_stays_regression(dtype):
    frame = pd.DataFrame({"x": [1, 1, 2, 2], "y": pd.array([0, 1, 1, 1], dtype)})
    with pytest.warns(UserWarning, match=r"regression.*frame\.astype\(\{'y': 'category'\}\)") as records:
        model = dtviewer.fit(frame, "y")
    assert records[0].filename == __file__
    assert model.predict(frame).tolist() == [0.5, 0.5, 1, 1]


@pytest.mark.parametrize("target", [pd.Categorical([0, 1, 1]), [False, True, True], [0, 1, 2], [0, 0.5, 1], [1, 1, 1]])
def test_other_targets_do_not_warn(target):
    with warnings.catch_warnings(record=True, action="always") as records:
        dtviewer.fit(pd.DataFrame({"x": [1, 2, 2], "y": target}), "y")
    assert not records
