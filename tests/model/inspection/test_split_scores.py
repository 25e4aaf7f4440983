"""The split scores of a node agree with the fitted tree."""

import pytest

from dtviewer.model.inspection.split_enumeration import enumerate_splits
from dtviewer.model.inspection.split_scores import (
    compute_node_scores,
    compute_node_split_scores,
    compute_threshold_curve,
)
from dtviewer.teaching.derivations.split_derivation import derive_split_score
from dtviewer.text.node_text import format_node_details
from dtviewer.text.split_reason import explain_split
from tests.helpers.learner_marks import each_learner
from tests.helpers.models import NULL_PROGRESS, create_random_frame, fit_frame


@pytest.mark.slow
@each_learner
@pytest.mark.usefixtures("compiled_kernels")
def test_node_scores_and_derivations_match_tree(algorithm, criterion, class_count):
    result = fit_frame(
        create_random_frame(5, 45, class_count), algorithm=algorithm, criterion=criterion, pruning="none"
    )
    tree = result.tree
    for node in range(len(tree)):
        scores = compute_node_scores(result, node, NULL_PROGRESS)
        assert scores.weights.sum() == pytest.approx(tree.get_weight(node))
        assert explain_split(compute_node_split_scores(result, node, NULL_PROGRESS)).endswith(".")
        assert all(format_node_details(tree, node, result.resolved_config))
        if not tree.is_leaf[node]:
            tree_split = tree.get_split(node)
            best_attributes = scores.best_attributes[criterion]
            candidate_split = scores.candidates[tree_split.attribute].splits[criterion]
            assert best_attributes[0] == tree_split.attribute
            assert (len(best_attributes) > 1) == tree.nodes["is_tied"][node]
            assert candidate_split.split_type == tree_split.split_type
            assert candidate_split.thresholds == tree_split.thresholds
            assert [*filter(None, candidate_split.groups)] == [*filter(None, tree_split.groups)]
            derived_score = derive_split_score(scores, tree_split, criterion, 3, NULL_PROGRESS).equations[-1].value
            assert derived_score == pytest.approx(
                scores.candidates[tree_split.attribute].get_score(criterion), abs=1e-9
            )
        for candidate in scores.candidates:
            for name, split in candidate.splits.items():
                derived_score = derive_split_score(scores, split, name, 3, NULL_PROGRESS).equations[-1].value
                assert derived_score == pytest.approx(candidate.get_score(name), abs=1e-9)


def test_node_score_weights_match_pruned_tree():
    result = fit_frame(create_random_frame(1, 300), algorithm="c45")
    weights = [compute_node_scores(result, node, NULL_PROGRESS).weights.sum() for node in range(len(result.tree))]
    assert weights == pytest.approx(result.tree.nodes["weight"])


@each_learner
@pytest.mark.usefixtures("compiled_kernels")
def test_threshold_curve_peaks_at_chosen_threshold(algorithm, criterion, class_count):
    result = fit_frame(
        create_random_frame(3, 120, class_count), algorithm=algorithm, criterion=criterion, pruning="none"
    )
    scores = compute_node_scores(result, 0, NULL_PROGRESS)
    gain_criterion = criterion.removesuffix("_ratio")
    candidate = scores.candidates[0]
    values, gains = compute_threshold_curve(scores, 0, NULL_PROGRESS)
    penalty = candidate.penalty * (gain_criterion == "gain")
    assert gains.max() - penalty == pytest.approx(candidate.get_score(gain_criterion))
    assert values[gains.argmax()] <= candidate.splits[criterion].thresholds[0] < values[gains.argmax() + 1]
    assert not len(compute_threshold_curve(scores, 2, NULL_PROGRESS)[0])  # attribute 2 is categorical


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("criterion", "class_count"), [("gain", 2), ("gini", 3), ("error", 3), ("variance", 0)])
def test_best_enumerated_split_matches_candidate_score(seed, criterion, class_count):
    missing_fraction = 0.1 * (seed % 2)
    result = fit_frame(
        create_random_frame(seed, 40, class_count, missing_fraction), algorithm="cart", criterion=criterion
    )
    scores = compute_node_scores(result, 0, NULL_PROGRESS)
    for attribute, candidate in enumerate(scores.candidates):
        splits = enumerate_splits(scores, attribute, NULL_PROGRESS).scored_splits
        best_gain = max(split.gain for split in splits if split.is_allowed)
        assert best_gain <= candidate.get_score(criterion) + 1e-9
        if not missing_fraction:  # otherwise the best split may isolate the missing values
            assert best_gain == pytest.approx(candidate.get_score(criterion))
