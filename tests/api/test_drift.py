"""Comparing a test table with the training table."""

import pandas as pd
import pytest

import dtviewer
from dtviewer.cli import main
from tests.helpers.datasets import create_shops_frame

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def model():
    return dtviewer.fit(create_shops_frame(0), "bought")


def test_segments_list_test_rate_beside_training_rate(model):
    rows = create_shops_frame(1, (0.1, 0.25, 0.9))
    evaluation = model.test(rows)
    leaves = model.apply(rows)
    pd.testing.assert_frame_equal(evaluation.segments.iloc[:, :11], model.segments())
    for leaf in evaluation.segments.itertuples():
        assert leaf.test_rows == (leaves == leaf.node).sum()
        assert leaf.test_rate == pytest.approx((rows.bought[leaves == leaf.node] == "yes").mean())
    has_changed_rate = evaluation.segments.rule.str.startswith("town is b and") & (evaluation.segments.rate > 0.25)
    assert evaluation.segments.shifted.tolist() == has_changed_rate.tolist()
    assert "differs significantly from training in 2 of 7 leaves" in evaluation.notes[-1]
    assert evaluation.score == pytest.approx((model.predict(rows) == rows.bought).mean())


def test_same_distribution_produces_no_drift_note(model):
    evaluation = model.test(create_shops_frame(2).query("town != 'c'"))
    assert not evaluation.segments.shifted.any()
    assert not [note for note in evaluation.notes if "Test table:" in note]


def test_empty_leaf_has_no_test_rate(model):
    evaluation = model.test(create_shops_frame(2).query("town != 'c'"))
    assert evaluation.segments.test_rate.isna().tolist() == (evaluation.segments.test_rows == 0).tolist()
    assert evaluation.segments.test_rate.isna().any()


def test_unseen_categories_and_changed_scale_are_reported(model, tmp_path, capsys):
    rows = create_shops_frame(3).assign(grams=lambda frame: frame.grams / 1000).replace({"town": {"a": "z"}})
    rows.to_csv(tmp_path / "new.csv", index=False)
    model.save(tmp_path / "model.dtree")
    assert main(["test", str(tmp_path / "model.dtree"), str(tmp_path / "new.csv")]) == 0
    output = capsys.readouterr()
    assert output.out.splitlines()[1].split()[:3] == ["Node", "Rows", "yes"]
    for notes in (output.err, " ".join(model.predict_file(tmp_path / "new.csv", tmp_path / "out.csv"))):
        assert "not in the training rows: “z”" in notes
        assert "“grams” is typically 2.9" in notes
