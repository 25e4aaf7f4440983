"""What a manual edit leaves alone, and what validation folds copy from it."""

import numpy as np
import pandas as pd
import pytest

from dtviewer.api.arguments import build_document
from dtviewer.model.config import ManualEdit
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.inspection.split_scores import compute_node_split_scores
from dtviewer.model.kernels.codes import NO_BRANCH
from dtviewer.model.training.outside_branches import count_outside_leaves, has_same_outside_branches
from dtviewer.model.training.trainer import TreeTrainer
from dtviewer.text.rules import build_rule
from tests.helpers.documents import save_and_reopen
from tests.helpers.models import NULL_PROGRESS, create_config, create_random_frame, fit_frame

FRAME = create_random_frame(1, 400, 2)


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{}, {"size": 5}, {"pruning": "cost_complexity"}])
def test_manual_split_keeps_other_branches(settings):
    pipeline = FitPipeline(FRAME)
    config = create_config(FRAME, **settings)
    tree = pipeline.fit(config, NULL_PROGRESS).tree
    assert tree.leaf_count > 2
    for node in range(1, len(tree)):
        path = tree.get_path(node)
        edit = ManualEdit(path, "split", "noise", thresholds=(0.3, 0.6))
        edited_config = config.with_changes(manual_edits=(edit,), outside_leaf_count=count_outside_leaves(tree, path))
        model = pipeline.fit(edited_config, NULL_PROGRESS)
        assert not model.training.stale_edits
        assert has_same_outside_branches(tree, model.tree, path)


@pytest.mark.parametrize(
    ("changes", "expected_count"),
    [({"positive": "a"}, 3), ({"size": None}, None), ({"pruning": "best"}, None), ({"manual_edits": ()}, None)],
)
def test_outside_leaf_count_ends_when_size_must_be_selected_again(changes, expected_count):
    config = create_config(FRAME, manual_edits=(ManualEdit((), "grow"),), outside_leaf_count=3)
    assert config.with_changes(**changes).outside_leaf_count == expected_count


def test_project_keeps_outside_leaf_count(tmp_path):
    document = build_document(FRAME, "y", [], {}).with_settings(outside_leaf_count=3)
    assert save_and_reopen(document, tmp_path).config.outside_leaf_count == 3


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart"])
@pytest.mark.parametrize(("missing_branch", "expected_branch"), [(0, 0), ("separate", NO_BRANCH)])
def test_fold_without_missing_values_keeps_missing_branch(algorithm, missing_branch, expected_branch):
    frame = pd.DataFrame({"x": [*range(9), np.nan], "y": list("aabbbbccca")})
    edit = ManualEdit((), "split", "x", thresholds=(1.0, 5.0), missing_branch=missing_branch)
    training = fit_frame(frame, algorithm=algorithm, manual_edits=(edit,)).training
    fold_trainer = TreeTrainer(training.dataset, np.arange(9), TreeTrainer(training.dataset))
    fold_tree = fold_trainer.get_pruned_tree(training.resolved_config, NULL_PROGRESS)
    assert fold_tree.get_split(0).missing_branch == expected_branch


def test_best_threshold_with_other_missing_branch_is_scored_separately():
    frame = FRAME[["size", "y"]]
    split = fit_frame(frame, max_depth=1).tree.get_split(0)
    edit = ManualEdit((), "split", "size", thresholds=split.thresholds, missing_branch=1 - split.missing_branch)
    model = fit_frame(frame, max_depth=1, manual_edits=(edit,))
    split_scores = compute_node_split_scores(model, 0, NULL_PROGRESS)
    gain = split_scores.scores.candidates[split_scores.chosen_index].get_score("gini")
    assert gain == pytest.approx(model.tree.get_gain(0))


def test_rule_lists_ordered_categories_that_are_not_a_range():
    frame = pd.DataFrame({"grade": pd.Categorical(list("ABC") * 2, ordered=True), "y": list("aba") * 2})
    tree = fit_frame(frame, manual_edits=(ManualEdit((), "split", "grade", groups=(("A", "C"),)),)).tree
    assert build_rule(tree, 1, use_plain_language=True).conditions == ("grade is A or C",)
