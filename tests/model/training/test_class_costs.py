"""Misclassification costs."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.model.inspection.split_scores import compute_node_scores
from dtviewer.teaching.derivations.split_derivation import derive_split_score
from tests.helpers.learner_marks import each_algorithm
from tests.helpers.models import NULL_PROGRESS, add_weight_column, create_random_frame, fit_frame

RPART_DIRECTORY = Path(__file__).parents[2] / "fixtures" / "rpart-costs"
FRAME = pd.read_csv(RPART_DIRECTORY / "table.csv")
RPART_OUTPUTS = pd.read_csv(RPART_DIRECTORY / "answers.csv")
RPART_CASES = pd.read_csv(RPART_DIRECTORY / "cases.csv", keep_default_na=False).to_dict("records")
each_model = pytest.mark.parametrize("settings", [{}, {"algorithm": "c45"}, {"ensemble": "forest", "trees": 20}])


@pytest.mark.parametrize("case_index", range(len(RPART_CASES)))
def test_costs_and_weights_match_rpart(case_index):
    settings = dict(RPART_CASES[case_index])
    expected = RPART_OUTPUTS[RPART_OUTPUTS.case == case_index]
    costs = {name: settings.pop(name) for name in ("bad", "good")}
    weight = settings.pop("weight") or None
    model = dtviewer.fit(FRAME, "y", costs=costs, weight=weight, ignore={"count", "share"} - {weight}, **settings)
    assert pd.factorize(model.apply(FRAME))[0].tolist() == pd.factorize(expected.leaf)[0].tolist()
    assert model.predict(FRAME).tolist() == expected.answer.tolist()
    assert model.predict_proba(FRAME)["bad"].tolist() == pytest.approx(expected.bad.tolist(), abs=1e-6)


@pytest.mark.parametrize("algorithm", ["id3", "cart"])
@pytest.mark.parametrize("seed", range(3))
def test_costs_split_like_weights_but_keep_class_counts(algorithm, seed):
    frame = create_random_frame(seed, 150)
    settings = {"algorithm": algorithm, "pruning": "none", "max_depth": 3}
    tree = fit_frame(frame, costs={"a": 4, "b": 2}, **settings).tree
    weighted_frame = add_weight_column(frame, frame.y.astype(str).map({"a": 4, "b": 2, "c": 1}))
    weighted_tree = fit_frame(weighted_frame, weight="w", **settings).tree
    expected_paths = [weighted_tree.get_path(node) for node in range(len(weighted_tree))]
    assert [tree.get_path(node) for node in range(len(tree))] == expected_paths
    assert tree.predictions.tolist() == weighted_tree.predictions.tolist()
    assert tree.get_class_weights(0).tolist() == frame.y.value_counts(sort=False).tolist()


def fit_with_costs(algorithm, seed):
    return fit_frame(create_random_frame(seed, 200), algorithm=algorithm, pruning="none", min_leaf=9, costs={"a": 7.5})


@each_algorithm
@pytest.mark.parametrize("seed", range(3))
def test_min_leaf_counts_rows_regardless_of_costs(algorithm, seed):
    tree = fit_with_costs(algorithm, seed).tree
    for node in np.flatnonzero(~tree.is_leaf).tolist():
        weights = sorted(tree.get_weight(child) for child in tree.get_children(node))
        assert weights[-2 if algorithm == "c45" else 0] >= 9 - 1e-6
        assert sum(weights) == pytest.approx(tree.get_weight(node))


@each_algorithm
@pytest.mark.parametrize("seed", range(3))
def test_derivation_matches_cost_adjusted_score(algorithm, seed):
    result = fit_with_costs(algorithm, seed)
    scores = compute_node_scores(result, 0, NULL_PROGRESS)
    criterion = result.resolved_config.criterion
    split = result.tree.get_split(0)
    derivation = derive_split_score(scores, split, criterion, 4, NULL_PROGRESS)
    assert derivation.equations[-1].value == pytest.approx(scores.candidates[split.attribute].get_score(criterion))


@each_model
def test_costly_class_is_predicted_more_often(settings):
    default_model = dtviewer.fit(FRAME, "y", costs=None, **settings)
    model = dtviewer.fit(FRAME, "y", costs={"bad": 6}, **settings)
    assert (model.predict(FRAME) == "bad").mean() > (default_model.predict(FRAME) == "bad").mean() + 0.1


@each_model
def test_equal_costs_do_not_change_model(settings):
    model = dtviewer.fit(FRAME, "y", costs={"bad": 3, "good": 3}, **settings)
    assert model.to_dict() == dtviewer.fit(FRAME, "y", costs=None, **settings).to_dict()


@each_model
def test_prediction_maximizes_cost_weighted_probability(settings):
    model = dtviewer.fit(FRAME, "y", costs={"bad": 6}, **settings)
    weighted_probabilities = model.predict_proba(FRAME) * [6, 1]
    is_untied = (weighted_probabilities.bad - weighted_probabilities.good).abs() > 1e-4
    assert (weighted_probabilities.idxmax(axis=1) == model.predict(FRAME))[is_untied].all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"costs": {"ugly": 2}}, "has no class “ugly”. It has “bad” and “good”"),
        ({"positive": "ugly"}, "has no class “ugly”"),
        ({"costs": {"bad": 0}}, "The cost of “bad” must be a number from"),
        ({"costs": {"bad": float("nan")}}, "The cost of “bad” must be a number from"),
        ({"costs": [5, 1]}, "a number for each class"),
    ],
)
def test_invalid_class_or_cost_is_rejected(settings, message):
    with pytest.raises(dtviewer.Error, match=message):
        dtviewer.fit(FRAME, "y", **settings)
    with pytest.raises(dtviewer.Error):
        dtviewer.fit(FRAME, "debt", **settings)


def test_costs_accept_boolean_classes_and_survive_saving(tmp_path):
    model = dtviewer.fit(FRAME.assign(y=FRAME.y == "bad"), "y", costs={True: 5}, positive=False)
    assert model.predict_proba(FRAME).columns.tolist() == [False, True]
    model.save(tmp_path / "p.dtree")
    pd.testing.assert_frame_equal(dtviewer.load(tmp_path / "p.dtree").segments(), model.segments())
