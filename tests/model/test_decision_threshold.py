"""The `decision_threshold` setting."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix

import dtviewer
from dtviewer.cli import main
from dtviewer.model.evaluation.roc_curve import compute_separating_thresholds
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.training import pruning
from dtviewer.model.training.pruning_path import PruningPath
from dtviewer.model.training.tree_builder import TreeBuilder
from dtviewer.storage.project import open_project
from tests.helpers.loans import create_loans_frame
from tests.helpers.models import NULL_PROGRESS, create_random_frame

MODEL_SETTINGS = [
    {},
    {"algorithm": "c45"},
    {"algorithm": "chaid"},
    {"costs": {"yes": 3}},
    {"pruning": "reduced_error"},
    {"ensemble": "forest", "trees": 10},
    {"ensemble": "forest", "trees": 10, "vote": "majority", "costs": {"yes": 3}},
    {"ensemble": "bagging", "trees": 5, "cv_folds": 3},
]


def create_incomplete_frame(seed, row_count=180):
    frame = create_loans_frame(seed, row_count)
    frame.loc[::7, "score"] = np.nan
    return frame


@pytest.mark.slow
@pytest.mark.parametrize("settings", MODEL_SETTINGS, ids=str)
def test_predictions_and_test_scores_follow_the_threshold(settings):
    model = dtviewer.fit(create_incomplete_frame(0), "default", decision_threshold=0.3, **settings)
    new_frame = create_incomplete_frame(1)
    expected = np.where(model.predict_proba(new_frame)["yes"] >= 0.3 - 1e-9, "yes", "no")
    assert model.predict(new_frame).tolist() == expected.tolist()
    matrix = model.test(new_frame).compute_confusion_matrix()[["predicted no", "predicted yes"]].loc[["no", "yes"]]
    assert matrix.to_numpy().tolist() == confusion_matrix(new_frame["default"], expected).tolist()


@pytest.mark.slow
@pytest.mark.parametrize("settings", MODEL_SETTINGS, ids=str)
def test_threshold_grows_and_prunes_nothing(settings, monkeypatch):
    model = dtviewer.fit(create_incomplete_frame(0), "default", **settings)
    expected_auc = model.auc
    _ = model.notes

    def fail_test(*arguments, **options):
        pytest.fail("a tree was grown or pruned")

    monkeypatch.setattr(TreeBuilder, "build_tree", fail_test)
    monkeypatch.setattr(PruningPath, "prune_at_level", fail_test)
    monkeypatch.setattr(pruning, "prune_pessimistic", fail_test)
    monkeypatch.setattr(pruning, "prune_reduced_error", fail_test)
    thresholded_model = model.with_decision_threshold(0)
    _ = thresholded_model.notes
    assert thresholded_model.auc == expected_auc
    assert thresholded_model.compute_confusion_matrix()["predicted no"].sum() == 0
    assert thresholded_model.with_decision_threshold(None).score == model.score


def test_hard_voting_with_costs_is_scored_as_it_predicts():
    model = dtviewer.fit(
        create_loans_frame(0, 150), "default", ensemble="forest", trees=10, vote="majority", costs={"yes": 3}
    )
    new_frame = create_loans_frame(1, 150)
    assert model.test(new_frame).score == pytest.approx((model.predict(new_frame) == new_frame["default"]).mean())


def test_leaves_files_and_sql_follow_the_threshold(tmp_path):
    frame = create_loans_frame()
    model = dtviewer.fit(frame, "default", pruning="none", max_depth=3, decision_threshold=0.15)
    segments = model.segments()
    assert segments["rate"].between(0.15, 0.5).any()
    assert segments["answer"].tolist() == np.where(segments["rate"] >= 0.15, "yes", "no").tolist()
    expected = model.predict(frame).tolist()

    frame.to_csv(tmp_path / "rows.csv", index=False)
    model.predict_file(tmp_path / "rows.csv", tmp_path / "predicted.csv")
    assert pd.read_csv(tmp_path / "predicted.csv")["predicted default"].tolist() == expected

    model.export(tmp_path / "tree.sql", dialect="sqlite")
    with closing(sqlite3.connect(":memory:")) as connection:
        frame.to_sql("data", connection, index=False)
        query = (tmp_path / "tree.sql").read_text(encoding="utf-8")
        assert pd.read_sql(query, connection)["prediction"].tolist() == expected

    model.save(tmp_path / "model.dtree")
    assert dtviewer.load(tmp_path / "model.dtree").predict(frame).tolist() == expected


def test_probability_equal_to_the_threshold_is_positive_and_no_tie():
    frame = pd.DataFrame({"x": ["a"] * 4, "y": ["no", "no", "yes", "yes"]})
    assert dtviewer.fit(frame, "y").to_text().startswith("no (tie)")
    assert dtviewer.fit(frame, "y", decision_threshold=0.5).to_text().startswith("yes (2")


def test_below_the_threshold_the_likeliest_other_class_is_predicted():
    frame = create_random_frame(0, 200)
    target = frame.columns[-1]
    positive = frame[target].iloc[0]
    model = dtviewer.fit(frame, target, positive=positive, decision_threshold=0.8, pruning="none", max_depth=2)
    probabilities = model.predict_proba(frame)
    expected = probabilities.drop(columns=positive).idxmax(axis=1).mask(probabilities[positive] >= 0.8, positive)
    assert model.predict(frame).tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("target", "threshold", "message"),
    [("grade", 0.3, "needs a positive class"), ("amount", 0.3, "have no classes"), ("default", 1.5, "from 0 to 1")],
)
def test_invalid_threshold_is_refused(target, threshold, message):
    with pytest.raises(dtviewer.Error, match=message):
        dtviewer.fit(create_loans_frame(0, 40), target, decision_threshold=threshold)


def test_separating_thresholds_are_the_shortest_decimals():
    selected = np.array([np.inf, np.inf, 0.31, 0.3, 0.1234568, 0.1])
    rejected = np.array([1.0, 0.6, 0.26, 0.2, 0.1234567, -np.inf])
    expected = [np.nan, 0.8, 0.3, 0.25, 0.12345675, 0.0]
    np.testing.assert_allclose(compute_separating_thresholds(selected, rejected), expected, rtol=1e-12)


@pytest.fixture
def thresholded_project(tmp_path):
    """Return the path of a project whose threshold is for the class "late", which is positive as the rarer one."""
    frame = create_loans_frame().replace({"yes": "late", "no": "paid"})
    dtviewer.fit(frame, "default", decision_threshold=0.2).save(tmp_path / "loans.dtree")
    return tmp_path / "loans.dtree"


def test_threshold_stays_with_its_class_when_that_becomes_the_majority(thresholded_project):
    document = open_project(thresholded_project, NULL_PROGRESS)
    frame = document.prepare_frame()
    paid_rows = np.flatnonzero(frame["default"] == "paid")
    model = FitPipeline(frame).fit(document.config.with_changes(excluded_rows=frozenset(paid_rows[50:])), NULL_PROGRESS)
    assert model.target.labels[model.decision_threshold.positive_class] == "late"


def test_other_positive_class_removes_threshold_of_project(thresholded_project, capsys):
    model = dtviewer.load(thresholded_project)
    assert main(["tree", str(thresholded_project), "--json", "--positive", "paid"]) == 0
    assert json.loads(capsys.readouterr().out) == model.with_decision_threshold(None).to_dict() != model.to_dict()


def test_unseen_class_in_test_file_is_named_and_has_no_profit():
    model = dtviewer.fit(create_loans_frame(), "default").with_payoff(1, 5, "credit")
    test_frame = create_loans_frame(1)
    test_frame.loc[:20, "default"] = "written off"
    result = model.test(test_frame)
    assert any("no training row has the class “written off”" in note for note in result.notes)
    with pytest.raises(dtviewer.Error, match="The profit is unknown"):
        result.compute_profit_curve()
