"""Comparing models: their names, differences and scores, and the nodes at which two trees diverge."""

import pandas as pd
import pytest

from dtviewer.text.model_comparison import compare_models, find_diverging_nodes
from tests.helpers.comparisons import compare_configs, create_comparison_input
from tests.helpers.models import NULL_PROGRESS, create_random_frame, fit_frame


def test_regression_leaf_diverges_from_split():
    frame = pd.DataFrame({"x": [1, 2, 3, 4], "y": [1.5, 2.5, 8.5, 9.5]})
    leaf_tree = fit_frame(frame, max_depth=0, pruning="none").tree
    split_tree = fit_frame(frame, max_depth=1, pruning="none").tree
    assert find_diverging_nodes(leaf_tree, split_tree) == ({0}, {0})
    assert find_diverging_nodes(split_tree, leaf_tree) == ({0}, {0})


@pytest.mark.parametrize(
    ("pinned_changes", "current_changes", "expected_names", "expected_titles"),
    [
        ({"algorithm": "id3"}, {"algorithm": "c45"}, ["ID3", "C4.5"], ["Algorithm"]),
        ({}, {"algorithm": "cart"}, ["CART", "CART"], []),
        ({"size": 4}, {"size": 2}, ["4 leaves", "2 leaves"], ["Size"]),
        ({"pruning": "none"}, {}, ["Unpruned", "Pruned"], ["Pruning"]),
        ({}, {"ensemble": "forest", "trees": 30}, ["Single tree", "Random forest"], ["Model", "Trees"]),
        ({}, {"ignored_columns": ("size",)}, ["With size", "Without size"], ["Ignored columns"]),
        ({}, {"excluded_rows": frozenset({1, 2})}, ["All rows", "2 excluded rows"], ["Excluded rows"]),
        ({}, {"target": "flag"}, ["y", "flag"], ["Target"]),
    ],
)
def test_names_and_differences_are_the_users_choices(pinned_changes, current_changes, expected_names, expected_titles):
    comparison = compare_configs(create_random_frame(0, 120), pinned_changes, current_changes)
    assert [compared_model.name for compared_model in comparison.models] == expected_names
    assert [difference.title for difference in comparison.differences] == expected_titles


def test_significantly_better_score_is_marked():
    comparison = compare_configs(create_random_frame(0, 300, 0), {"max_depth": 0}, {})
    primary_row = comparison.score_rows[0]
    assert primary_row.title == "R² (95% CI)"
    assert [cell.is_better for cell in primary_row.cells] == [False, True]
    assert primary_row.difference.startswith("+")
    assert comparison.conclusion.endswith("(current) has a significantly better R².")


def test_scores_on_different_rows_have_no_difference():
    comparison = compare_configs(create_random_frame(0, 300, 0), {"max_depth": 0}, {"test_size": 0.3})
    assert comparison.conclusion == "Not comparable: the models were scored on different rows."
    assert not any(cell.is_better for row in comparison.score_rows for cell in row.cells)
    assert [row.title for row in comparison.score_rows if row.difference] == ["Leaves", "Depth", "Mean path length"]


def test_three_models_get_a_column_and_a_name_each():
    frame = create_random_frame(0, 120)
    all_changes = [{"algorithm": "id3"}, {"size": 2}, {"size": 4}]
    comparison = compare_models([create_comparison_input(frame, **changes) for changes in all_changes], NULL_PROGRESS)
    assert len({compared_model.name for compared_model in comparison.models}) == 3
    assert {len(row.cells) for row in comparison.score_rows} == {3}


def test_thresholds_that_divide_the_rows_alike_do_not_diverge():
    frame = pd.DataFrame({"x": [1.13] * 40 + [2.58] * 40, "y": ["a"] * 40 + ["b"] * 40})
    raw_tree = fit_frame(frame, selection="raw", pruning="none", copies="separate").tree
    adjusted_tree = fit_frame(frame, selection="adjusted", pruning="none", copies="separate").tree
    assert raw_tree.get_split(0).conditions != adjusted_tree.get_split(0).conditions
    assert find_diverging_nodes(raw_tree, adjusted_tree) == (set(), set())
