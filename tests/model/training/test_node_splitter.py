"""A learner written in plain numpy gets everything but its choice of split from the shared code."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.model.evaluation.model_evaluation import compute_training_score
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.inspection.split_scores import compute_node_split_scores
from dtviewer.model.kernels import codes
from dtviewer.model.learners import LEARNERS, Learner
from dtviewer.model.settings import SETTINGS
from dtviewer.model.training.node_splitter import NodeSplitter, SearchResult
from dtviewer.model.tree.split import Split
from dtviewer.text.split_reason import explain_split
from tests.helpers.databases import ENGINES, open_database
from tests.helpers.models import NULL_PROGRESS, create_config, create_random_frame, fit_frame, list_trees
from tests.helpers.queries import assert_matches_model, export_query


class TercileSplitter(NodeSplitter):
    """Splits the numeric attribute that correlates most with the target at its terciles."""

    def find_split(self, request):
        best_split = None
        best_correlation = -1.0
        for attribute in request.attributes:
            column = self.dataset.attributes[attribute]
            order = np.argsort(request.rows)
            known_positions = order[~np.isnan(self.dataset.values[attribute, request.rows[order]])]
            rows = request.rows[known_positions]
            weights = request.weights[known_positions]
            values = self.dataset.values[attribute, rows]
            y = self.dataset.y[rows]
            if column.is_categorical or len(np.unique(y)) < 2:
                continue
            lower, upper = np.quantile(values, [1 / 3, 2 / 3], method="inverted_cdf").tolist()
            branch_weights = np.bincount(np.searchsorted([lower, upper], values), weights, 3)
            if not branch_weights.all() or branch_weights.min() < request.min_leaf:
                continue
            correlation = abs(np.corrcoef(values, y)[0, 1])
            if correlation > best_correlation:
                best_correlation = correlation
                best_split = Split(column, attribute, codes.THRESHOLD, thresholds=(lower, upper))
        return SearchResult(best_split)


TERCILE_LEARNER = Learner(
    title="Terciles",
    splitter=f"{__name__}:TercileSplitter",
    is_binary=False,
    missing_policy=codes.MISSING_SEPARATE_BRANCH,
    default_criterion="gain",
    default_pruning="none",
    default_regression_pruning="none",
)


@pytest.fixture(autouse=True)
def tercile_learner(monkeypatch):
    monkeypatch.setitem(LEARNERS, "terciles", TERCILE_LEARNER)
    # The setting listed the registry's entries when it was imported.
    monkeypatch.setitem(SETTINGS["algorithm"].choices, "terciles", TERCILE_LEARNER.title)


def fit_model(frame, **settings):
    return dtviewer.fit(frame, "y", ignore=[], algorithm="terciles", **settings)


def create_steps_frame():
    """Return 90 rows whose class is the tercile of x."""
    return pd.DataFrame(
        {"noise": np.random.default_rng(0).random(90), "x": np.arange(90.0), "y": np.repeat(list("abc"), 30)}
    )


def list_stop_reasons(tree):
    return {tree.get_stop_reason(leaf) for leaf in np.flatnonzero(tree.is_leaf)}


def test_fit_uses_split_of_splitter():
    root = fit_model(create_steps_frame()).to_dict()
    assert (root["attribute"], root["thresholds"]) == ("x", [29, 59])
    assert [child["prediction"] for child in root["children"]] == list("abc")


def test_split_records_impurity_decrease():
    assert fit_frame(create_steps_frame(), algorithm="terciles").tree.get_gain(0) == pytest.approx(np.log2(3))


def test_validation_scores_fold_trees():
    model = fit_model(create_steps_frame())
    assert model.training_score == 1
    assert 0.9 < model.score < 1


@pytest.mark.parametrize(
    ("settings", "stop_reason"),
    [
        ({"max_depth": 1}, codes.DEPTH_LIMIT),
        ({"min_split": 100}, codes.MIN_SPLIT_LIMIT),
        ({"min_leaf": 30}, codes.MIN_SPLIT_LIMIT),
        ({"min_leaf": 30, "min_split": 2}, codes.NO_SPLIT),
        ({"max_leaves": 3}, codes.LEAF_LIMIT),
    ],
)
def test_limit_stops_growth_below_root(settings, stop_reason):
    tree = fit_frame(create_random_frame(0, 150, 0, 0), algorithm="terciles", **settings).tree
    assert tree.leaf_count == 3
    assert list_stop_reasons(tree) == {stop_reason}


def test_stop_reason_of_splitter_is_recorded(monkeypatch):
    monkeypatch.setattr(
        TercileSplitter, "find_split", lambda *_: SearchResult(stop_reason=codes.MIN_GAIN_LIMIT, stop_score=0.25)
    )
    tree = fit_frame(create_steps_frame(), algorithm="terciles").tree
    assert (tree.get_stop_reason(0), tree.get_stop_score(0)) == (codes.MIN_GAIN_LIMIT, 0.25)


@pytest.mark.parametrize("pruning", ["pessimistic", "cost_complexity", "reduced_error", "best"])
def test_pruning_shrinks_tree(pruning):
    model = fit_frame(create_random_frame(1, 120, 2), algorithm="terciles", pruning=pruning)
    assert 1 < model.tree.leaf_count < model.unpruned_tree.leaf_count


def test_missing_values_get_own_branch():
    tree = fit_frame(create_random_frame(2), algorithm="terciles", max_depth=3).tree
    assert len(tree.get_children(0)) == 4
    assert sum(map(tree.get_weight, np.flatnonzero(tree.is_leaf))) == pytest.approx(80)


@pytest.mark.parametrize("ensemble", ["bagging", "forest"])
def test_ensemble_members_use_splitter(ensemble):
    model = fit_frame(create_steps_frame(), algorithm="terciles", ensemble=ensemble, trees=10, min_split=2)
    root_splits = [tree.get_split(0) for tree in list_trees(model)]
    assert {len(split.thresholds) for split in root_splits} == {2}
    assert {split.column.name for split in root_splits} == ({"x"} if ensemble == "bagging" else {"x", "noise"})
    assert compute_training_score(model, NULL_PROGRESS) > 0.9


def test_forced_attribute_is_split_by_splitter():
    root = fit_model(create_steps_frame(), force={(): "noise"}).to_dict()
    assert (root["attribute"], len(root["thresholds"])) == ("noise", 2)


def test_attribute_scores_come_from_splitter():
    model = fit_frame(create_steps_frame(), algorithm="terciles")
    split_scores = compute_node_split_scores(model, 0, NULL_PROGRESS)
    assert split_scores.chosen_index == 1
    assert [len(candidate.splits["gain"].thresholds) for candidate in split_scores.scores.candidates] == [2, 2]
    assert explain_split(split_scores).startswith("x (1.5850) has the highest information gain, ahead of noise")


def test_explanation_admits_choice_against_criterion():
    frame = create_steps_frame().assign(y=np.repeat(list("aba"), 30))  # x separates the classes, with no correlation
    split_scores = compute_node_split_scores(fit_frame(frame, algorithm="terciles"), 0, NULL_PROGRESS)
    assert explain_split(split_scores).startswith("Terciles selects noise")


def test_cached_tree_of_same_policies_is_not_reused():
    frame = create_steps_frame()
    fit_pipeline = FitPipeline(frame)
    trees = [fit_pipeline.fit(create_config(frame, algorithm=name), NULL_PROGRESS).tree for name in ("id3", "terciles")]
    assert [len(tree.get_children(0)) for tree in trees] == [2, 3]


def test_change_of_splitter_setting_regrows_tree(monkeypatch):
    monkeypatch.setitem(LEARNERS, "terciles", TERCILE_LEARNER._replace(splitter_settings=("seed",)))
    monkeypatch.setattr(
        TercileSplitter, "find_split", lambda self, _: SearchResult(stop_score=self.resolved_config.seed)
    )
    frame = create_steps_frame()
    fit_pipeline = FitPipeline(frame)
    configs = [create_config(frame, algorithm="terciles", seed=seed) for seed in (1, 2)]
    assert [fit_pipeline.fit(config, NULL_PROGRESS).tree.get_stop_score(0) for config in configs] == [1, 2]


def test_diagram_labels_interval(tmp_path):
    fit_model(create_steps_frame()).export(tmp_path / "tree.dot")
    assert "30 to 59" in (tmp_path / "tree.dot").read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize(("file_name", "signature"), [("tree.png", b"\x89PNG"), ("steps.pdf", b"%PDF")])
def test_tree_is_drawn(file_name, signature, tmp_path):
    fit_model(create_random_frame(3, 30), max_depth=1).export(tmp_path / file_name, steps=file_name == "steps.pdf")
    assert (tmp_path / file_name).read_bytes().startswith(signature)


def test_saved_project_gives_same_tree(tmp_path):
    model = fit_model(create_random_frame(4))
    model.save(tmp_path / "terciles.dtree")
    assert dtviewer.load(tmp_path / "terciles.dtree").to_dict() == model.to_dict()


@pytest.mark.slow
@pytest.mark.parametrize("class_count", [0, 3])
@pytest.mark.parametrize("engine", ENGINES)
def test_sql_matches_model(class_count, engine):
    frame = create_random_frame(5, 200, class_count)
    model = fit_model(frame)
    rows = pd.concat([frame, create_random_frame(6, 200)], ignore_index=True).drop(columns="y")
    with open_database(engine) as database:
        database.create_table(rows)
        output = database.run_query(export_query(model, dialect=database.dialect).text)
    assert_matches_model(model, rows, output)


def test_registry_imports_no_splitter():
    code = "import sys, dtviewer.model.learners; print('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "False\n"
