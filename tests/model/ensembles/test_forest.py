"""Growing forests and bagged trees, and combining their predictions."""

import numpy as np
import pytest

from dtviewer.model.ensembles.forest import ForestTrainer
from dtviewer.model.ensembles.min_split_tuner import TUNING_TREE_COUNT
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.inspection.split_scores import compute_node_scores
from dtviewer.progress import CancelledError, Progress
from dtviewer.text.decision_path import trace_decision_path
from tests.helpers.learner_marks import each_algorithm
from tests.helpers.models import (
    NULL_PROGRESS,
    create_config,
    create_random_frame,
    fit_frame,
    list_ensemble_members,
    list_trees,
)

FRAME = create_random_frame(1, 200)
FOREST_SETTINGS = {"ensemble": "forest", "trees": 8}


def summarize_members(forest):
    summaries = []
    for member in forest.members:
        nodes = member.predictor.routing_nodes
        splits = nodes[["split_type", "attribute", "threshold"]][nodes["split_type"] > 0].tolist()
        summaries.append((repr(splits), member.predictor.predictions.tolist()))  # repr makes NaN thresholds equal
    return summaries


def test_forest_depends_on_seed_but_not_thread_count():
    model = fit_frame(FRAME, **FOREST_SETTINGS)
    expected = summarize_members(model.ensemble)
    for thread_count in (1, 5):
        forest = ForestTrainer(model.training.dataset).grow_ensemble(
            model.training.resolved_config, NULL_PROGRESS, thread_count=thread_count
        )
        assert summarize_members(forest) == expected
    assert summarize_members(fit_frame(FRAME, seed=1, **FOREST_SETTINGS).ensemble) != expected


def test_changing_tree_count_reuses_members(grow_calls):
    pipeline = FitPipeline(FRAME)
    forests = {
        tree_count: pipeline.fit(create_config(FRAME, ensemble="forest", trees=tree_count), NULL_PROGRESS).ensemble
        for tree_count in (5, 8, 3)
    }
    assert len(grow_calls) == TUNING_TREE_COUNT + 8
    assert summarize_members(forests[8]) == summarize_members(fit_frame(FRAME, **FOREST_SETTINGS).ensemble)
    assert summarize_members(forests[3]) == summarize_members(forests[5])[:3]


@pytest.mark.slow
def test_cancelled_forest_stops_and_resumes(grow_calls):
    pipeline = FitPipeline(FRAME)
    config = create_config(FRAME, ensemble="forest", trees=200)
    progress = Progress(lambda activity, fraction: "200 trees" in activity and fraction >= 0.1 and progress.cancel())
    with pytest.raises(CancelledError):
        pipeline.fit(config, progress)
    assert 20 <= len(grow_calls) < 150
    assert len(pipeline.fit(config, NULL_PROGRESS).ensemble.members) == 200
    assert len(grow_calls) < TUNING_TREE_COUNT + 220


@pytest.mark.slow
@pytest.mark.parametrize("ensemble", ["bagging", "forest"])
@pytest.mark.parametrize("pruning", ["none", "reduced_error"])
def test_oob_score_of_random_target_is_at_chance(ensemble, pruning):
    random = np.random.default_rng(3)
    frame = create_random_frame(0, 1000)
    settings = {"ensemble": ensemble, "trees": 30, "pruning": pruning}
    classifier = fit_frame(frame.assign(y=random.choice(["a", "b"], 1000)), **settings).ensemble
    assert classifier.oob_evaluation.score == pytest.approx(0.5, abs=0.05)
    regressor = fit_frame(frame.assign(y=random.random(1000)), **settings).ensemble
    assert regressor.oob_evaluation.score < 0.02


@pytest.mark.parametrize("class_count", [0, 3])
@each_algorithm
def test_prediction_is_majority_vote_or_mean(algorithm, class_count):
    frame = create_random_frame(2, 100, class_count)
    model = fit_frame(frame, algorithm=algorithm, vote="majority", **FOREST_SETTINGS)
    values = model.training.dataset.values
    forest = model.ensemble
    votes = np.array([tree.predict(values, np.arange(100), NULL_PROGRESS) for tree in list_trees(model)])
    is_oob = np.array([member.weights == 0 for member in list_ensemble_members(model)])

    def aggregate_votes(row_votes):
        return np.bincount(row_votes.astype(int)).argmax() if class_count else row_votes.mean()

    assert model.predict(frame, NULL_PROGRESS) == pytest.approx([aggregate_votes(row_votes) for row_votes in votes.T])
    assert forest.oob_evaluation.rows.tolist() == np.flatnonzero(is_oob.any(axis=0)).tolist()
    expected = [aggregate_votes(votes[is_oob[:, row], row]) for row in forest.oob_evaluation.rows]
    assert forest.oob_evaluation.y_pred == pytest.approx(expected)
    assert (
        forest.members[3].predict_oob_samples(model.training.dataset, NULL_PROGRESS).tolist()
        == votes[3, is_oob[3]].tolist()
    )
    assert trace_decision_path(model, values[:, 7], NULL_PROGRESS).votes.tolist() == votes[:, 7].tolist()


@pytest.fixture
def member_model():
    return FitPipeline(FRAME).fit(create_config(FRAME, sample=0.5, **FOREST_SETTINGS), NULL_PROGRESS, member_index=4)


def test_member_weights_are_its_bootstrap_sample(member_model):
    assert member_model.training.weights.sum() == 100
    assert member_model.tree.get_weight(0) == 100
    assert member_model.training.weights.max() > 1


def test_member_nodes_split_on_random_attribute_subsets(member_model):
    tree = member_model.tree
    subsets = set()
    for node in np.flatnonzero(~tree.is_leaf).tolist():
        scores = compute_node_scores(member_model, node, NULL_PROGRESS)
        subset = tuple(index for index, candidate in enumerate(scores.candidates) if candidate.is_allowed)
        assert scores.selected_attributes[0] == tree.get_split(node).attribute
        assert tree.get_split(node).attribute in subset
        assert len(subset) == 2 or tree.get_weight(node) < 15  # a small node may draw more to find a valid split
        subsets.add(subset)
    assert len(subsets) > 4


def test_member_holdout_is_disjoint_from_training_and_oob_rows():
    model = fit_frame(FRAME, pruning="reduced_error", **FOREST_SETTINGS)
    assert len(model.training.holdout_samples)
    assert not model.training.weights[model.training.holdout_samples].any()
    assert not set(model.training.holdout_samples) & set(model.ensemble.members[0].oob_samples)
