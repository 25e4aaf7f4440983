"""Defaults that depend on the dataset, and settings that conflict with the target."""

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.errors import Error
from dtviewer.text.diagnostics.score_text import format_model_summary
from tests.helpers.datasets import create_smokers_frame
from tests.helpers.learner_marks import each_algorithm
from tests.helpers.models import (
    create_random_frame,
    create_random_target_frame,
    fit_and_evaluate,
    fit_frame,
    load_sample_frame,
    read_inline_frame,
)


def test_small_categorical_table_defaults_to_unpruned_id3():
    config = fit_frame(load_sample_frame("weather")).training.resolved_config
    assert config.algorithm == "id3"
    assert config.pruning == "none"


def test_larger_table_defaults_to_cross_validated_cart():
    model, evaluation = fit_and_evaluate(load_sample_frame("penguins"))
    assert model.training.resolved_config.algorithm == "cart"
    assert model.training.is_size_cross_validated is True
    assert model.training.is_fallback_tree is False
    assert 3 <= model.tree.leaf_count <= 10
    assert evaluation.score > 0.93
    assert "size selected on the validation rows" in format_model_summary(model, evaluation)


@each_algorithm
@pytest.mark.parametrize("class_count", [0, 3])
def test_small_table_is_pruned_only_on_request(algorithm, class_count):
    frame = create_random_frame(0, 50, class_count)
    assert fit_frame(frame, algorithm=algorithm).training.resolved_config.pruning == "none"
    assert fit_frame(frame, algorithm=algorithm, alpha=0.1).training.resolved_config.pruning == "cost_complexity"


@each_algorithm
@pytest.mark.parametrize("class_count", [0, 3])
def test_small_table_forest_has_full_trees_and_majority_vote(algorithm, class_count):
    frame = create_random_frame(0, 50, class_count)
    config = fit_frame(frame, algorithm=algorithm, ensemble="forest", trees=3).training.resolved_config
    assert config.min_split == 2 * config.min_leaf
    assert config.vote == "majority"


@pytest.mark.parametrize("row_count", [51, 500, 3000])
def test_default_tree_bounds_leaf_count_and_leaf_size(row_count):
    frame = create_random_frame(row_count, row_count, 0)
    segments = dtviewer.fit(frame.assign(y=np.exp(frame.y)), "y").segments()
    assert 2 <= len(segments) <= 12
    assert segments.rows.min() >= max(5, row_count // 100)


@pytest.mark.parametrize("seed", range(5))
def test_default_tree_finds_single_split_for_rare_class(seed):
    model = dtviewer.fit(create_smokers_frame(seed), "ill")
    segments = model.segments()
    expected = [["smoker is yes", 200, 0.3], ["smoker is no", 800, 0.02]]
    assert segments[["rule", "rows", "rate"]].to_numpy().tolist() == expected
    assert segments.loc[0, ["low", "high", "lift"]].tolist() == pytest.approx([0.2407, 0.3668, 0.3 / 0.076], abs=1e-4)
    assert model.notes == []


def test_small_fallback_tree_is_used_if_none_beats_baseline():
    model = fit_frame(create_random_target_frame(300))
    assert model.training.is_fallback_tree
    assert 2 <= model.tree.leaf_count <= 8


def test_few_integer_codes_are_classes_unless_cast_to_numbers():
    frame = read_inline_frame("x,cluster / 1,0 / 2,0 / 8,1 / 9,1")
    assert not fit_frame(frame).tree.is_regression
    numeric_frame = frame.astype({"cluster": str}).astype({"cluster": int})
    assert fit_frame(numeric_frame, pruning="none").tree.predictions.tolist() == [0.5, 0, 1]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("No Yes Yes", "Yes"),
        ("0 1 1", "1"),
        ("False True True", "True"),
        ("not_spam spam spam", "spam"),
        ("bad good good", "bad"),
        ("1 1 2", "2"),
        ("a b c", None),
    ],
)
def test_positive_class_is_affirmative_or_minority_class(labels, expected):
    model = fit_frame(pd.DataFrame({"x": [1, 2, 3], "y": labels.split()}))
    positive_class = model.positive_class
    label = None if positive_class is None else model.tree.target.labels[positive_class]
    assert label == expected


@pytest.mark.parametrize(
    ("class_count", "settings"),
    [(0, {"pruning": "pessimistic"}), (0, {"criterion": "gini"}), (2, {"criterion": "variance"})],
)
def test_setting_for_other_target_type_is_rejected(class_count, settings):
    with pytest.raises(Error, match="“y” holds"):
        fit_frame(create_random_frame(0, class_count=class_count), **settings)
