"""Manual splits and leaves, and edits that no longer apply."""

from dataclasses import replace

import numpy as np
import pytest

from dtviewer.data.condition import Condition, Operator
from dtviewer.model.config import ManualEdit
from dtviewer.model.evaluation.evaluation import BaselineComparison, Caveat
from dtviewer.model.evaluation.model_evaluation import compute_validation_curve, evaluate_model
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.inspection.importance import compute_impurity_importance
from dtviewer.model.inspection.split_scores import compute_node_scores, compute_node_split_scores
from dtviewer.model.kernels.codes import MANUAL
from dtviewer.teaching.derivations.split_derivation import derive_split_score
from dtviewer.text.diagnostics.notes import describe_split_failure
from dtviewer.text.labels.condition_text import format_edge_label
from dtviewer.text.node_text import describe_stop_reason
from dtviewer.text.split_reason import explain_split
from tests.helpers.learner_marks import each_algorithm, each_learner
from tests.helpers.models import (
    NULL_PROGRESS,
    create_config,
    create_membership_condition,
    create_random_frame,
    fit_frame,
    get_split_attribute,
    load_sample_frame,
    summarize_tree,
    summarize_trees,
)

FRAME = create_random_frame(1, 300)
SUNNY_PATH = (create_membership_condition("Outlook", "Sunny"),)
RAINY_PATH = (create_membership_condition("Outlook", "Rainy"),)


def fit_weather(*edits, **settings):
    return fit_frame(load_sample_frame("weather"), manual_edits=edits, **settings)


def test_manual_split_is_marked_and_growth_continues_below_it():
    model = fit_weather(ManualEdit(SUNNY_PATH, "split", "Windy"))
    tree = model.tree
    node = tree.find_node(SUNNY_PATH)
    assert get_split_attribute(tree, node) == "Windy"
    assert model.training.stale_edits == {}
    assert np.flatnonzero(tree.nodes["split_source"] == MANUAL).tolist() == [node]
    assert not tree.nodes["risk"][tree.is_leaf].any()
    assert "Windy was chosen manually" in explain_split(compute_node_split_scores(model, node, NULL_PROGRESS))


def test_manual_leaf_stops_growth():
    model = fit_weather(ManualEdit(SUNNY_PATH, "leaf"))
    assert model.tree.leaf_count == 4
    node = model.tree.find_node(SUNNY_PATH)
    assert describe_stop_reason(model.tree, node, model.training.resolved_config) == "It was made a leaf manually."


def test_edit_can_be_replaced_and_removed():
    config = create_config(load_sample_frame("weather"))
    edited_config = config.with_manual_edit(SUNNY_PATH, ManualEdit(SUNNY_PATH, "leaf"))
    edited_config = edited_config.with_manual_edit(SUNNY_PATH, ManualEdit(SUNNY_PATH, "grow"))
    assert edited_config.manual_edits == (ManualEdit(SUNNY_PATH, "grow"),)
    assert edited_config.with_manual_edit(SUNNY_PATH, None) == config


def test_manual_mode_starts_with_unsplit_root():
    model = fit_weather(is_manual_mode=True)
    assert len(model.tree) == 1
    assert describe_stop_reason(model.tree, 0, model.training.resolved_config) == "It has not been split yet."


def test_manual_mode_grows_only_edited_nodes():
    root_edit = ManualEdit((), "split", "Outlook")
    assert len(fit_weather(root_edit, is_manual_mode=True).tree) == 4
    assert len(fit_weather(root_edit, ManualEdit(RAINY_PATH, "grow"), is_manual_mode=True).tree) == 6
    grown_tree = fit_weather(ManualEdit((), "grow"), is_manual_mode=True).tree
    assert summarize_tree(grown_tree) == summarize_tree(fit_weather().tree)


def test_grow_edit_overrides_max_depth():
    tree = fit_weather(ManualEdit(RAINY_PATH, "grow"), max_depth=1).tree
    assert get_split_attribute(tree, tree.find_node(RAINY_PATH)) == "Windy"
    assert get_split_attribute(tree, tree.find_node(SUNNY_PATH)) is None


@each_learner
@pytest.mark.parametrize(
    ("edit", "label"),
    [
        (ManualEdit((), "split", "size", thresholds=(0.25,)), "≤ 0.25"),
        (ManualEdit((), "split", "colour", groups=(("pink", "red"),)), "pink, red"),
    ],
)
def test_manual_threshold_or_group_is_applied_and_scored(algorithm, criterion, class_count, edit, label):
    frame = create_random_frame(2, 120, class_count)
    model = fit_frame(frame, algorithm=algorithm, criterion=criterion, selection="raw", manual_edits=(edit,))
    tree = model.tree
    root_split = tree.get_split(0)
    scores = compute_node_scores(model, 0, NULL_PROGRESS)

    def derive_gain(split):
        return derive_split_score(scores, split, criterion.removesuffix("_ratio"), 3, NULL_PROGRESS).equations[-1].value

    assert format_edge_label(tree, 1).removesuffix(" or missing") == label
    assert len(tree.get_children(0)) == (3 if algorithm == "id3" else 2)
    assert sum(map(tree.get_weight, tree.get_children(0))) == pytest.approx(120)
    assert tree.nodes["gain"][0] == pytest.approx(derive_gain(root_split))
    assert compute_impurity_importance(tree)[root_split.attribute] > 0
    if algorithm == "cart":
        assert derive_gain(replace(root_split, missing_branch=1 - root_split.missing_branch)) <= tree.nodes["gain"][0]


@pytest.mark.slow
@each_algorithm
@pytest.mark.parametrize(
    "settings",
    [
        {"pruning": "pessimistic", "confidence": 1e-6},
        {"pruning": "cost_complexity", "alpha": 1},
        {"pruning": "cost_complexity"},
        {"pruning": "reduced_error"},
        {"max_depth": 0},
        {"max_leaves": 1},
        {"min_split": 1000},
        {"min_leaf": 1000},
        {"min_gain": 5},
    ],
)
def test_manual_splits_override_pruning_and_limits(algorithm, settings):
    path = (Condition("count", Operator.LESS_EQUAL, 2.5),)
    edits = (ManualEdit((), "split", "count", thresholds=(2.5,)), ManualEdit(path, "split", "flag"))
    frame = FRAME.fillna({"count": 0})
    pipeline = FitPipeline(frame)
    model = pipeline.fit(create_config(frame, algorithm=algorithm, manual_edits=edits, **settings), NULL_PROGRESS)
    assert get_split_attribute(model.tree) == "count"
    assert get_split_attribute(model.tree, 1) == "flag"
    assert model.training.stale_edits == {}
    assert Caveat.MANUAL_EDITS in evaluate_model(pipeline, model, NULL_PROGRESS).caveats
    assert compute_validation_curve(pipeline, model, NULL_PROGRESS).leaf_counts[-1] >= 3


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (ManualEdit((create_membership_condition("colour", "mauve"),), "leaf"), "no longer has that node"),
        (ManualEdit((), "split", "weight"), "not one of the columns"),
        (ManualEdit((), "split", "size", thresholds=(99,)), "no rows"),
        (ManualEdit((), "split", "colour", groups=(("mauve",),)), "no rows"),
        (ManualEdit((), "split", "colour", thresholds=(1,)), "is now a category"),
        (ManualEdit((), "split", "same"), "same value"),
        (ManualEdit((), "split", "empty", thresholds=(1,)), "no rows"),
    ],
)
@each_algorithm
def test_stale_edit_is_reported_and_ignored(algorithm, edit, reason):
    frame = FRAME.assign(same=1.0, empty=np.nan)[["size", "colour", "same", "empty", "y"]]
    settings = {"algorithm": algorithm, "max_depth": 2, "alpha": 0}
    model = fit_frame(frame, manual_edits=(edit,), **settings)
    assert reason in describe_split_failure(edit, model.training.stale_edits[edit])
    assert summarize_tree(model.tree) == summarize_tree(fit_frame(frame, **settings).tree)


def test_stale_edit_does_not_invalidate_descendant_edits():
    root_edit = ManualEdit((), "split", "Season")
    model = fit_weather(root_edit, ManualEdit(SUNNY_PATH, "leaf"))
    assert list(model.training.stale_edits) == [root_edit]
    assert model.tree.leaf_count == 4


def test_edit_is_stale_only_while_ancestor_split_differs():
    child_edit = ManualEdit(SUNNY_PATH, "leaf")
    assert list(fit_weather(child_edit, ManualEdit((), "split", "Windy")).training.stale_edits) == [child_edit]
    assert fit_weather(child_edit, ManualEdit((), "split", "Outlook")).training.stale_edits == {}


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings", [{"algorithm": "c45"}, {"pruning": "pessimistic"}, {"alpha": 0.01}, {"pruning": "reduced_error"}]
)
def test_any_node_of_pruned_tree_can_become_leaf(settings):
    pipeline = FitPipeline(FRAME)
    config = create_config(FRAME, **settings)
    original = pipeline.fit(config, NULL_PROGRESS)
    tree = original.tree
    is_pessimistic = original.training.resolved_config.pruning == "pessimistic"
    if is_pessimistic:
        unpruned_nodes = [original.unpruned_tree.find_node(tree.get_path(node)) for node in range(len(tree))]
        assert None in unpruned_nodes, "no subtree was raised"
    for node in np.flatnonzero(~tree.is_leaf):
        path = tree.get_path(node)
        model = pipeline.fit(config.with_manual_edit(path, ManualEdit(path, "leaf")), NULL_PROGRESS)
        assert not model.training.stale_edits
        assert model.tree.is_leaf[model.tree.find_node(path)]
        assert model.tree.get_weight(model.tree.find_node(path)) == pytest.approx(tree.get_weight(node))
        if node and not is_pessimistic:
            sibling = next(child for child in tree.get_children(tree.get_parent(node)) if child != node)
            new_sibling = model.tree.find_node(tree.get_path(sibling))
            assert summarize_tree(model.tree, new_sibling) == summarize_tree(tree, sibling)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_successive_edits_apply_under_pessimistic_pruning(seed):
    frame = create_random_frame(seed, 300)
    random = np.random.default_rng(seed)
    pipeline = FitPipeline(frame)
    config = create_config(frame, algorithm="c45")
    model = pipeline.fit(config, NULL_PROGRESS)
    for _ in range(6):
        tree = model.tree
        path = tree.get_path(random.choice(np.flatnonzero(tree.is_leaf & (tree.nodes["weight"] > 8))))
        config = config.with_manual_edit(path, ManualEdit(path, "split", "noise"))
        model = pipeline.fit(config, NULL_PROGRESS)
        assert not model.training.stale_edits
        for edit in config.manual_edits:
            assert get_split_attribute(model.tree, model.tree.find_node(edit.path)) == "noise"
    assert evaluate_model(pipeline, model, NULL_PROGRESS).baseline_comparison is BaselineComparison.BETTER


def test_validation_scores_manual_tree():
    pipeline = FitPipeline(FRAME)
    scores = {}
    for name in ("size", "flag"):
        config = create_config(FRAME, is_manual_mode=True, manual_edits=(ManualEdit((), "split", name),))
        scores[name] = evaluate_model(pipeline, pipeline.fit(config, NULL_PROGRESS), NULL_PROGRESS).score
    assert scores["size"] > 0.45
    assert scores["flag"] < 0.4


def test_ensemble_ignores_manual_edits():
    model = fit_weather(ManualEdit((), "leaf"), ensemble="bagging", trees=3)
    assert summarize_trees(model) == summarize_trees(fit_weather(ensemble="bagging", trees=3))
