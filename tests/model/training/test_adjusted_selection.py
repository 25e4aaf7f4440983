"""Adjusted selection: columns of noise lose to weaker real ones, and the scores still explain each choice."""

import json
import math
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.model.config import resolve_defaults
from dtviewer.model.criteria import ADJUSTED_SCORE
from dtviewer.model.evaluation.model_evaluation import compute_validation_curve, evaluate_split_stability
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.inspection.pruning_steps import list_weakest_link_steps
from dtviewer.model.inspection.split_enumeration import enumerate_splits
from dtviewer.model.inspection.split_scores import compute_node_scores, compute_node_split_scores
from dtviewer.model.inspection.weakest_link import compute_weakest_link_sequence
from dtviewer.model.kernels.numeric_splits import compute_shortest_number
from dtviewer.teaching.derivations.pruning_derivation import derive_pruning_step
from dtviewer.teaching.derivations.split_derivation import derive_split_score
from dtviewer.text.split_reason import explain_split
from tests.helpers.datasets import create_branches_frame
from tests.helpers.learner_marks import each_learner
from tests.helpers.models import (
    NULL_PROGRESS,
    add_weight_column,
    create_config,
    create_random_frame,
    fit_and_evaluate,
    fit_frame,
    get_split_attribute,
    load_sample_frame,
    summarize_tree,
)

pytestmark = pytest.mark.usefixtures("compiled_kernels")


def add_noise_columns(frame, seed):
    random = np.random.default_rng(seed)
    noise = {f"noise_{count}": random.integers(count, size=len(frame)).astype(str) for count in (12, 50, 120)}
    return pd.concat([pd.DataFrame(noise), frame], axis="columns")


def list_used_columns(model):
    return [model.attributes[attribute].name for attribute in model.tree.used_attributes]


@pytest.mark.parametrize("class_count", [0, 2, 4, 12])
def test_default_tree_ignores_random_categories(class_count):
    frame = add_noise_columns(create_random_frame(0, 600, class_count), seed=1)
    assert not any(name.startswith("noise_") for name in list_used_columns(fit_frame(frame)))
    assert "noise_120" in list_used_columns(fit_frame(frame, selection="raw", size=12))


@pytest.mark.parametrize("class_fractions", [(0.5, 0.5), (0.95, 0.05), (0.7, 0.2, 0.05, 0.03, 0.02), (0.05,) * 20])
@pytest.mark.parametrize("criterion", ["gini", "gain"])
def test_many_random_categories_seldom_beat_one_random_flag(class_fractions, criterion):
    win_count = 0
    for seed in range(10):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame(
            {
                "town": random.integers(40, size=800).astype(str),
                "flag": random.choice(["on", "off"], 800),
                "y": random.choice(len(class_fractions), 800, p=class_fractions).astype(str),
            }
        )
        win_count += get_split_attribute(fit_frame(frame, criterion=criterion, size=2).tree) == "town"
    assert win_count <= 1


def test_random_categories_cost_forest_little():
    frame = create_random_frame(0, 600, class_count=0)
    scores = [
        fit_and_evaluate(table, ensemble="forest", trees=40)[1].score for table in (frame, add_noise_columns(frame, 1))
    ]
    assert scores[1] > scores[0] - 0.03


def test_default_tree_is_not_mostly_unstable_splits():
    replaced_count = 0
    for seed in range(12):
        random = np.random.default_rng(seed)
        skill = random.normal(size=260)
        frame = pd.DataFrame({f"x{index}": skill + random.normal(size=260) / 2 for index in range(8)})
        frame["y"] = np.exp(skill / 2 + random.normal(size=260) / 2)
        pipeline = FitPipeline(frame)
        model = pipeline.fit(create_config(frame), NULL_PROGRESS)
        curve = compute_validation_curve(pipeline, model, NULL_PROGRESS)
        if model.tree.leaf_count < curve.leaf_counts[curve.find_best_index(1)]:
            replaced_count += 1
            assert not evaluate_split_stability(pipeline, model, NULL_PROGRESS).is_mostly_unstable
    assert replaced_count


def test_project_saved_without_selection_keeps_raw_tree(tmp_path):
    frame = create_branches_frame()
    raw_model = dtviewer.fit(frame, "y", selection="raw")
    dtviewer.fit(frame, "y").save(tmp_path / "new.dtree")
    with ZipFile(tmp_path / "new.dtree") as source, ZipFile(tmp_path / "old.dtree", "w") as target:
        manifest = json.loads(source.read("project.json"))
        del manifest["choices"]["tree"]["defaults"]["selection"]
        for name in source.namelist():
            target.writestr(name, json.dumps(manifest) if name == "project.json" else source.read(name))
    assert dtviewer.load(tmp_path / "old.dtree").to_dict() == raw_model.to_dict()
    assert dtviewer.load(tmp_path / "new.dtree").to_dict() != raw_model.to_dict()


def test_category_with_real_effect_is_still_selected():
    random = np.random.default_rng(0)
    states = random.integers(50, size=3000)
    rates = random.uniform(0.2, 0.8, 50)
    frame = pd.DataFrame({"x": random.random(3000), "state": states.astype(str)})
    frame["y"] = np.where(random.random(3000) < rates[states], "yes", "no")
    assert get_split_attribute(fit_frame(frame).tree) == "state"


def test_free_text_does_not_hide_weak_pattern_of_rare_class():
    random = np.random.default_rng(0)
    rate = random.uniform(5, 30, 10_000).round(2)
    frame = pd.DataFrame({"job_title": random.zipf(1.2, 10_000).astype(str), "rate": rate})
    frame["late"] = np.where(random.random(10_000) < 0.002 * np.exp(rate / 9), "yes", "no")
    model, evaluation = fit_and_evaluate(frame)
    assert list_used_columns(model) == ["rate"]
    assert evaluation.auc > 0.62


def test_states_do_not_stop_tree_of_rare_class_at_two_leaves():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"state": random.integers(50, size=10_000).astype(str), "rate": random.normal(size=10_000)})
    frame["y"] = np.where(random.logistic(size=10_000) < frame["rate"] - 3.3, "bad", "good")
    model, evaluation = fit_and_evaluate(frame)
    assert list_used_columns(model) == ["rate"]
    assert model.tree.leaf_count > 2
    assert evaluation.auc > 0.7


@pytest.mark.parametrize(
    ("rate", "settings", "expected"),
    [(0.01, {}, "gain"), (0.1, {}, "gini"), (0.01, {"selection": "raw"}, "gini"), (0.01, {"pruning": "none"}, "gini")],
)
def test_very_rare_class_defaults_to_entropy(rate, settings, expected):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.random(2000), "y": pd.Categorical(random.random(2000) < rate)})
    assert fit_frame(frame, **settings).training.resolved_config.criterion == expected
    assert resolve_defaults(create_config(frame, **settings), frame)["criterion"] == expected


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, "adjusted"),
        ({"pruning": "best"}, "adjusted"),
        ({"size": 4}, "adjusted"),
        ({"ensemble": "forest", "trees": 2}, "adjusted"),
        ({"ensemble": "bagging", "trees": 2, "algorithm": "c45"}, "raw"),
        ({"pruning": "none"}, "raw"),
        ({"alpha": 0.01}, "raw"),
        ({"algorithm": "id3"}, "raw"),
        ({"algorithm": "c45"}, "raw"),
    ],
)
def test_default_selection_follows_pruning(settings, expected):
    assert fit_frame(create_random_frame(0), **settings).training.resolved_config.selection == expected


def test_lesson_keeps_raw_selection_under_any_pruning():
    assert fit_frame(load_sample_frame("weather"), pruning="slide").training.resolved_config.selection == "raw"


def test_penalties_follow_documented_formula():
    frame = create_branches_frame()
    model = fit_frame(frame)
    rate = (model.training.dataset.y == 0).mean()
    chance_gain = 2 * rate * (1 - rate) / len(frame)
    complexities = {"member": 0, "branch": 40 - 2, "age": math.log(16), "visits": math.log(4)}
    for candidate in compute_node_scores(model, 0, NULL_PROGRESS).candidates:
        expected = candidate.get_score("gini") - 2 * complexities[candidate.column.name] * chance_gain
        assert candidate.get_score(ADJUSTED_SCORE) == pytest.approx(expected)


@each_learner
def test_each_split_has_highest_adjusted_score(algorithm, criterion, class_count):
    frame = create_random_frame(2, 150, class_count)
    model = fit_frame(
        frame, algorithm=algorithm, criterion=criterion, selection="adjusted", pruning="none", max_depth=3
    )
    for node in np.flatnonzero(~model.tree.is_leaf).tolist():
        split_scores = compute_node_split_scores(model, node, NULL_PROGRESS)
        scores = split_scores.scores
        contenders = [
            candidate for candidate in scores.candidates if candidate.splits and not candidate.is_below_average
        ]
        adjusted_score = scores.candidates[split_scores.chosen_index].get_score(ADJUSTED_SCORE)
        assert split_scores.chosen_index == scores.selected_attributes[0]
        if algorithm != "c45":  # which passes over gains below the average
            assert adjusted_score == pytest.approx(max(other.get_score(ADJUSTED_SCORE) for other in contenders))
        derivation = derive_split_score(scores, model.tree.get_split(node), criterion, 4, NULL_PROGRESS)
        assert derivation.equations[-1].value == pytest.approx(adjusted_score)
        assert derivation.to_latex().isascii()


def test_explanation_names_penalised_attribute():
    model = fit_frame(create_branches_frame())
    explanation = explain_split(compute_node_split_scores(model, 0, NULL_PROGRESS))
    assert explanation.startswith("member (")
    assert "has the highest adjusted gain" in explanation
    assert "branch has a higher raw Gini gain" in explanation
    assert explanation.endswith("is penalised for its 40 categories.")


@pytest.mark.parametrize("factor", [0.01, 1000.5])
def test_scale_of_survey_weights_does_not_change_selection(factor):
    frame = create_random_frame(1, 300)
    weights = np.random.default_rng(0).uniform(1, 3, 300)
    trees = [fit_frame(add_weight_column(frame, weights * scale), weight="w", size=6).tree for scale in (1, factor)]
    assert [row[:3] for row in summarize_tree(trees[0])] == [row[:3] for row in summarize_tree(trees[1])]


def test_high_cost_does_not_let_noise_win():
    frame = add_noise_columns(create_random_frame(0, 600, 2), seed=1)
    model = fit_frame(frame, costs={"a": 20})
    assert not any(name.startswith("noise_") for name in list_used_columns(model))


def test_pruning_steps_show_penalties_that_order_them():
    model = fit_frame(create_random_frame(0, 400, 2), size=3)
    sequence = compute_weakest_link_sequence(model, NULL_PROGRESS)
    step_numbers = range(1, sequence.step_count + 1)
    steps = [
        step for number in step_numbers for step in list_weakest_link_steps(model, sequence, number, NULL_PROGRESS)
    ]
    penalised_steps = [step for step in steps if step.selection_penalty]
    assert penalised_steps
    for step in penalised_steps:
        equations = derive_pruning_step(step, 3).equations
        leaf_error, subtree_error, penalty, effective_alpha = (equation.value for equation in equations)
        assert effective_alpha == pytest.approx((leaf_error - subtree_error - penalty) / (len(step.leaves) - 1))


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (4, 5, 4),
        (0, 1, 0),
        (-5, -4, -5),
        (-1, 1, 0),
        (0, 1000, 500),
        (99, 250, 200),
        (9, 12, 10),
        (1.9, 3, 2),
        (0.7012, 0.7103, 0.71),
        (0.705698, 0.7057, 0.705699),
        (1.2e-9, 2.6e-9, 2e-9),
        (123_456_789, 123_456_790, 123_456_789),
        (1, math.nextafter(1, 2), 1),
        (3, math.inf, 3),
    ],
)
def test_compute_shortest_number(low, high, expected):
    assert compute_shortest_number(float(low), float(high)) == expected


def test_shortest_number_lies_between_and_has_fewest_decimals():
    random = np.random.default_rng(0)
    for _ in range(2000):
        scale = 10.0 ** random.integers(-6, 7)
        low, high = np.sort(random.normal(size=2) * scale + random.normal() * scale * 100).tolist()
        number = compute_shortest_number(low, high)
        assert low <= number < high
        decimals = next(count for count in range(20) if round(number, count) == number)
        assert decimals == 0 or math.ceil(low * 10 ** (decimals - 1)) >= high * 10 ** (decimals - 1)


def test_candidate_list_shows_tree_threshold():
    model = fit_frame(create_random_frame(3, 200, 0, 0)[["count", "y"]])
    scores = compute_node_scores(model, 0, NULL_PROGRESS)
    thresholds = [scored.split.thresholds[0] for scored in enumerate_splits(scores, 0, NULL_PROGRESS).scored_splits]
    assert thresholds == [0, 1, 2, 3, 4]
    assert model.tree.get_split(0).thresholds[0] in thresholds


def test_force_follows_labels_of_default_tree():
    frame = create_branches_frame()
    label = dtviewer.fit(frame, "y").to_dict()["children"][0]["branch"]
    root = dtviewer.fit(frame, "y", force={(label,): "age"}).to_dict()
    assert root["attribute"] == "member"
    assert root["children"][0]["attribute"] == "age"
