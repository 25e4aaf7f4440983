"""A target that holds durations: its predictions and its text."""

import re

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.data.transforms import Transform
from dtviewer.document.edits.value_edits import apply_transform
from dtviewer.text.rules import build_rule
from tests.helpers.documents import create_inline_document

SIZES = np.arange(60) % 20
SECONDS = np.where(SIZES < 10, 600, 7200) + np.arange(60) * 7
FRAME = pd.DataFrame({"size": SIZES, "wait": pd.to_timedelta(SECONDS, "s")})


@pytest.mark.parametrize("dtype", ["timedelta64[ns]", object])
def test_duration_target_is_a_regression_that_predicts_timedeltas(dtype, tmp_path):
    model = dtviewer.fit(FRAME.astype({"wait": dtype}), "wait")
    predictions = model.predict(FRAME)
    assert model.score > 0.9
    assert (FRAME["wait"] - predictions).abs().max() < pd.Timedelta(minutes=5)
    model.save(tmp_path / "model.dtree")
    np.testing.assert_array_equal(dtviewer.load(tmp_path / "model.dtree").predict(FRAME), predictions)


def test_error_and_standard_deviation_are_durations():
    model = dtviewer.fit(FRAME, "wait")
    assert re.search(r"RMSE 0:0\d:\d\d", model.test(FRAME).summary)
    tree = model._fitted_model.tree
    assert re.search(r"± 0:0\d:\d\d", build_rule(tree, len(tree) - 1).to_text())


def test_error_of_whole_days_is_in_days():
    frame = FRAME.assign(wait=pd.to_timedelta(SECONDS // 60, "D"))
    assert re.search(r"RMSE [\d.]+ days", dtviewer.fit(frame, "wait").test(frame).summary)


def test_predicted_bins_are_written_as_durations(write_file, tmp_path):
    document = create_inline_document("size,wait / 1,0:05:00 / 2,0:45:00 / 7,1:30:00 / 8,2:00:00")
    document = apply_transform(document, "wait", Transform("bins", (3600,)))
    model = dtviewer.Model.from_document(document.with_class_settings("over 1:00:00", None))
    assert model.predict(pd.DataFrame({"size": [1, 8]})).tolist() == ["up to 1:00:00", "over 1:00:00"]
    model.predict_file(write_file("size / 1 / 8"), tmp_path / "predicted.csv", details=True)
    model.export(tmp_path / "tree.sql")
    for name in ("predicted.csv", "tree.sql"):
        text = (tmp_path / name).read_text(encoding="utf-8")
        assert "over 1:00:00" in text
        assert "over 3600" not in text
