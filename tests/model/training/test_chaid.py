"""CHAID's bins, merging and adjusted p-values."""

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.model.inspection.split_scores import compute_node_scores
from dtviewer.model.training.chaid import MAX_CATEGORIES, count_groupings
from tests.helpers.models import NULL_PROGRESS, create_random_frame, fit_frame
from tests.helpers.significance import bin_series, run_chaid_test


def fit_chaid(frame, **settings):
    return dtviewer.fit(frame, "y", ignore=[], algorithm="chaid", **settings).to_dict()


def list_branches(node):
    return [child["branch"] for child in node["children"]]


@pytest.mark.parametrize("class_count", [0, 2, 3])
@pytest.mark.parametrize(("seed", "missing_fraction", "min_leaf"), [(0, 0, 10), (1, 0.15, 8), (2, 0.04, 40)])
def test_every_attribute_matches_direct_implementation(seed, missing_fraction, min_leaf, class_count):
    frame = create_random_frame(seed, 300, class_count, missing_fraction)
    model = fit_frame(frame, algorithm="chaid", min_leaf=min_leaf, max_depth=1)
    p_values = {}
    for candidate in compute_node_scores(model, 0, NULL_PROGRESS).candidates:
        series = frame[candidate.column.name]
        is_ordered = series.dtype.kind == "f"
        categories = bin_series(series) if is_ordered else series
        expected_p, expected_sizes = run_chaid_test(categories, frame["y"], min_leaf, is_ordered=is_ordered)
        p_values[series.name] = expected_p
        if not expected_sizes:
            assert candidate.test is None
            continue
        assert candidate.test.merging.group_count == len(expected_sizes)
        assert np.exp(candidate.test.log_adjusted_p) == pytest.approx(min(expected_p, 1), rel=1e-6)
    assert model.tree.get_split(0).column.name == min(p_values, key=p_values.get)


def test_threshold_is_largest_value_of_bin():
    root = fit_chaid(pd.DataFrame({"x": np.arange(1.0, 301), "y": np.repeat(list("abc"), [90, 120, 90])}))
    assert root["thresholds"] == [90, 210]


def test_max_bins_limits_thresholds():
    frame = pd.DataFrame({"x": np.arange(1000.0), "y": np.arange(1000.0)})
    assert [len(fit_chaid(frame, max_bins=count)["children"]) for count in (4, 10)] == [4, 10]


@pytest.mark.parametrize(
    ("is_ordered", "expected"), [(False, ["high, low", "middle"]), (True, ["low", "middle", "high"])]
)
def test_ordered_categories_merge_only_with_neighbours(is_ordered, expected):
    labels = ["low", "middle", "high"] if is_ordered else ["high", "low", "middle"]
    levels = pd.Categorical(np.repeat(["low", "middle", "high"], 60), labels, ordered=is_ordered)
    assert list_branches(fit_chaid(pd.DataFrame({"x": levels, "y": np.repeat(list("aba"), 60)}))) == expected


@pytest.mark.parametrize("value", [1.0, "known"])
def test_missing_values_can_be_only_difference(value):
    frame = pd.DataFrame({"x": [value] * 60 + [None] * 70, "y": ["a"] * 60 + ["b"] * 70})
    model = dtviewer.fit(frame, "y", ignore=[], algorithm="chaid")
    assert [child["weight"] for child in model.to_dict()["children"]] == [60, 70]
    assert model.predict(frame).tolist() == frame["y"].tolist()


def test_attributes_are_ranked_where_p_values_underflow():
    random = np.random.default_rng(0)
    y = random.integers(2, size=6000)
    frame = pd.DataFrame(
        {name: np.where(random.random(6000) < noise, 1 - y, y) for name, noise in (("a", 0.1), ("b", 0.05))}
    )
    root = fit_chaid(frame.assign(y=y.astype(str)))
    assert (root["attribute"], root["p_value"]) == ("b", 0)


@pytest.mark.parametrize(
    ("is_ordered", "has_missing", "expected"), [(True, False, 36), (True, True, 8 + 3 * 28), (False, False, 9330)]
)
def test_count_groupings_of_ten_into_three(is_ordered, has_missing, expected):
    assert count_groupings(10, 3, is_ordered=is_ordered, has_missing=has_missing) == expected


def test_too_many_categories_are_refused():
    labels = [f"c{index}" for index in range(MAX_CATEGORIES + 1)]
    with pytest.raises(dtviewer.Error, match="“x” has 1,001 categories, and CHAID merges at most 1,000"):
        fit_chaid(pd.DataFrame({"x": labels * 2, "y": ["a", "b"] * len(labels)}))
