"""Drafts of manual splits, and suggestions checked against brute force."""

from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from dtviewer.model.inspection.split_draft import SplitDraft
from dtviewer.model.inspection.split_editing import create_initial_split
from dtviewer.model.inspection.split_histogram import Histogram
from dtviewer.model.inspection.split_scores import compute_node_split_scores
from dtviewer.model.inspection.split_suggestion import find_best_split, suggest_split
from tests.helpers.models import NULL_PROGRESS, add_weight_column, create_random_frame, fit_frame

MISSING_BRANCHES = pytest.mark.parametrize("missing_branch", [None, 0, 2, "separate"])
LEARNERS = pytest.mark.parametrize(
    ("algorithm", "criterion", "class_count"),
    [
        ("cart", "gini", 2),
        ("cart", "variance", 0),
        ("c45", "gain", 2),
        ("id3", "error", 2),
        ("cart", "gain", 3),
        ("chaid", "gini", 2),
        ("ctree", "variance", 0),
    ],
)


def create_weighted_frame(class_count):
    frame = create_random_frame(3, 90, class_count)
    frame["size"] = (2 * frame["size"]).round()
    return add_weight_column(frame, np.random.default_rng(0).uniform(0.5, 2, len(frame)))


def fit_stump(frame, **settings):
    if "w" in frame:
        settings["weight"] = "w"
        if frame["y"].dtype != float:
            settings["costs"] = {"a": 2.5}
    return fit_frame(frame, **{"pruning": "none", "max_depth": 1, "selection": "raw"} | settings)


def start_draft(model, name):
    attribute = model.training.dataset.find_attribute_index(name)
    return create_initial_split(compute_node_split_scores(model, 0, NULL_PROGRESS), attribute).draft


def list_missing_variants(draft):
    """Return `draft` with each branch that its missing values may take."""
    if draft.missing_branch is None and draft.outcome.missing_branch in range(draft.branch_count):
        return [replace(draft, missing_branch=branch) for branch in range(draft.branch_count)]
    return [draft]


def meets_min_leaf(draft):
    is_joined = draft.outcome.missing_branch in range(draft.branch_count)
    totals = draft.outcome.branch_totals if is_joined else draft.value_totals
    return totals[:, 0].min() >= draft.profile.min_leaf


@LEARNERS
@MISSING_BRANCHES
@pytest.mark.parametrize("name", ["size", "colour"])
def test_draft_has_gain_and_rows_of_fitted_split(algorithm, criterion, class_count, missing_branch, name):
    frame = create_weighted_frame(class_count)
    settings = {"algorithm": algorithm, "criterion": criterion}
    draft = replace(start_draft(fit_stump(frame, **settings), name), missing_branch=missing_branch)
    draft = replace(draft, groups=((0, 3), (1,), (2, 4))) if draft.groups else replace(draft, thresholds=(-1.0, 1.0))
    model = fit_stump(frame, manual_edits=(draft.to_manual_edit(()),), **settings)
    tree = model.tree
    assert draft.outcome.gain == pytest.approx(tree.get_gain(0), abs=1e-9)
    assert draft.outcome.branch_totals[:, 0] == pytest.approx(list(map(tree.get_weight, tree.get_children(0))))
    assert draft.to_split().conditions == tree.get_split(0).conditions
    assert start_draft(model, name).to_manual_edit(()) == draft.to_manual_edit(())


@LEARNERS
@MISSING_BRANCHES
@pytest.mark.parametrize(("branch_count", "min_leaf"), [(3, 1), (4, 10), (4, 14)])
def test_suggested_thresholds_match_brute_force(
    algorithm, criterion, class_count, missing_branch, branch_count, min_leaf
):
    model = fit_stump(create_weighted_frame(class_count), algorithm=algorithm, criterion=criterion, min_leaf=min_leaf)
    draft = replace(start_draft(model, "size"), missing_branch=missing_branch)
    gains = [
        variant.outcome.gain
        for thresholds in combinations(draft.profile.values[:-1].tolist(), branch_count - 1)
        for variant in list_missing_variants(replace(draft, thresholds=thresholds))
        if meets_min_leaf(variant)
    ]
    suggestion = find_best_split(draft, branch_count, NULL_PROGRESS)
    assert (suggestion is not None) == bool(gains)
    if gains:
        assert suggestion.branch_count == branch_count
        assert meets_min_leaf(suggestion)
        assert suggestion.outcome.gain == pytest.approx(max(gains))


@LEARNERS
@MISSING_BRANCHES
def test_suggested_groups_match_brute_force(algorithm, criterion, class_count, missing_branch):
    model = fit_stump(create_weighted_frame(class_count), algorithm=algorithm, criterion=criterion, min_leaf=1)
    draft = replace(start_draft(model, "colour"), missing_branch=missing_branch)
    gains = []
    for branches in product(range(3), repeat=5):
        groups = tuple(tuple(code for code in range(5) if branches[code] == branch) for branch in range(3))
        if all(groups):
            gains.append(replace(draft, groups=groups).outcome.gain)
    gain = find_best_split(draft, 3, NULL_PROGRESS).outcome.gain
    assert gain == pytest.approx(max(gains), rel=1e-9 if class_count <= 2 else 0.05)  # a heuristic for more classes


def test_impossible_suggestion_is_none():
    draft = start_draft(fit_stump(create_random_frame(0, 60), min_leaf=25), "size")
    assert suggest_split(draft, 3, NULL_PROGRESS) is None


def test_suggestion_for_many_values_has_short_thresholds():
    x = np.random.default_rng(0).uniform(0, 100, 5000)
    frame = pd.DataFrame({"x": x, "y": np.where((x > 30) & (x <= 72), "a", "b")})
    assert suggest_split(start_draft(fit_stump(frame), "x"), 3, NULL_PROGRESS).thresholds == (30, 72)


@pytest.mark.parametrize(("branch_count", "expected_thresholds"), [(2, ()), (3, (199,))])
def test_suggestion_gives_distinct_missing_values_their_own_branch(branch_count, expected_thresholds):
    x = np.append(np.arange(400.0), np.full(400, np.nan))
    frame = pd.DataFrame({"x": x, "y": np.repeat([0.0, 1.0, 9.0, 9.0], 200)})
    draft = replace(start_draft(fit_stump(frame), "x"), missing_branch=None)
    suggestion = suggest_split(draft, branch_count, NULL_PROGRESS)
    assert suggestion.thresholds == expected_thresholds
    assert suggestion.missing_branch == "separate"


def test_missing_branch_follows_its_rows():
    model = fit_stump(create_random_frame(0))
    draft = replace(start_draft(model, "size"), thresholds=(0.0,), missing_branch=1)
    assert draft.add_threshold(-1.0).missing_branch == 2
    assert draft.remove_threshold(0).missing_branch == 0
    draft = replace(start_draft(model, "colour"), groups=((0,), (1, 2), (3, 4)), missing_branch=0)
    assert draft.move_categories([0], 2) == replace(draft, groups=((1, 2), (0, 3, 4)), missing_branch=1)


def test_dragged_threshold_stops_before_emptying_a_branch():
    draft = replace(start_draft(fit_stump(create_random_frame(0)), "count"), thresholds=(1.0, 3.0))
    assert draft.move_threshold(0, 99.0).thresholds == (2, 3)
    assert draft.move_threshold(0, -99.0).thresholds == (0, 3)
    assert draft.add_threshold(3.5) is None


@pytest.mark.parametrize("uses_quantiles", [None, True, False])
@pytest.mark.parametrize(
    "values",
    [
        np.arange(200.0) ** 8,
        np.append(np.zeros(150), np.arange(50.0)),
        np.append(np.arange(198.0), [-np.inf, np.inf]),
        np.arange(200.0) * 1e-300,
        1e15 + np.arange(200.0),
        pd.date_range("2020-01-01", periods=200),
        pd.date_range("1950-01-01", periods=200, freq="100D"),
        pd.to_timedelta(np.arange(200) * 37, unit="s"),
        pd.Categorical(np.arange(200) % 60, ordered=True),
    ],
)
def test_every_histogram_position_gives_valid_draft(values, uses_quantiles):
    draft = start_draft(fit_stump(pd.DataFrame({"x": values, "y": ["a"] * 170 + ["b"] * 30})), "x")
    histogram = Histogram(draft.profile, uses_quantiles=uses_quantiles)
    assert histogram.totals[:, 0].sum() == 200
    for position in np.linspace(-1, len(histogram.totals) + 1, 30):
        moved_draft = draft.move_threshold(0, histogram.to_threshold(position, 0.1))
        assert moved_draft.value_totals[:, 0].all()
        assert np.isfinite(histogram.to_position(moved_draft.thresholds[0]))
    assert histogram.add_best_threshold(SplitDraft(draft.profile)).branch_count == 2
