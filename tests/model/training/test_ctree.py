"""ctree's tests and splits."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import dtviewer
from dtviewer.model.inspection.split_scores import compute_node_scores
from dtviewer.model.training.ctree_splits import MAX_EXHAUSTIVE_CATEGORIES
from tests.helpers.models import NULL_PROGRESS, REFERENCE_DIRECTORY, create_random_frame, fit_frame, load_reference
from tests.helpers.significance import compute_quadratic_statistic, find_best_binary_statistic

PARTYKIT_TREES = json.loads((REFERENCE_DIRECTORY / "partykit.json").read_text())


def fit_ctree(frame, target="y", **settings):
    return dtviewer.fit(frame, target, ignore=[], algorithm="ctree", **settings).to_dict()


def list_splits(node):
    """Return the rows, attribute and p-value of each split under `node`, largest first."""
    if "children" not in node:
        return []
    splits = [split for child in node["children"] for split in list_splits(child)]
    return sorted([[node["weight"], node["attribute"], node["p_value"]], *splits], reverse=True)


@pytest.mark.parametrize("name", PARTYKIT_TREES)
def test_tree_matches_partykit(name):
    frame, reference = load_reference(name)
    splits = list_splits(fit_ctree(frame, reference["target"]))
    expected_splits = sorted(PARTYKIT_TREES[name], reverse=True)
    assert [split[:2] for split in splits] == [split[:2] for split in expected_splits]
    assert [split[2] for split in splits] == pytest.approx([split[2] for split in expected_splits], rel=1e-6)


@pytest.mark.parametrize("class_count", [0, 2, 4])
@pytest.mark.parametrize("missing_fraction", [0, 0.15])
def test_every_attribute_matches_definition(class_count, missing_fraction):
    frame = create_random_frame(3, 120, class_count, missing_fraction)
    if class_count:
        frame["y"] = frame["y"].astype(str)
    model = fit_frame(frame, algorithm="ctree", max_depth=1)
    for candidate in compute_node_scores(model, 0, NULL_PROGRESS).candidates:
        known = frame.dropna(subset=candidate.column.name)
        x = known[candidate.column.name]
        statistic, degrees = compute_quadratic_statistic(x, known["y"])
        assert (candidate.test.statistic, candidate.test.degrees) == (pytest.approx(statistic), degrees)
        expected_p = -np.expm1(5 * np.log1p(-stats.chi2.sf(statistic, degrees)))
        assert np.exp(candidate.test.log_adjusted_p) == pytest.approx(expected_p)

        split = candidate.splits[model.training.resolved_config.criterion]
        is_left = x <= split.thresholds[0] if split.thresholds else x.isin(split.conditions[0].values)
        split_statistic, _ = compute_quadratic_statistic(is_left.astype(float), known["y"])
        assert split_statistic == pytest.approx(find_best_binary_statistic(x, known["y"], 7))


def test_ordered_classes_are_tested_as_scores():
    frame = create_random_frame(4, 200, 4)
    numeric_frame = frame.assign(y=frame["y"].cat.codes.astype(float))
    assert list_splits(fit_ctree(frame)) == list_splits(fit_ctree(numeric_frame)) != []


def test_second_attribute_is_tried_if_first_cannot_split():
    y = np.concatenate([np.full(5, 50.0), np.zeros(45), np.full(50, -12.0)])
    frame = pd.DataFrame({"rare": y > 0, "common": np.repeat(["a", "b"], 50), "y": y})
    assert fit_ctree(frame, min_leaf=5)["attribute"] == "rare"
    assert fit_ctree(frame)["attribute"] == "common"


def test_branch_has_one_percent_of_node():
    frame = pd.DataFrame({"x": np.arange(2000.0), "y": np.where(np.arange(2000) < 10, 9.0, 0.0)})
    assert fit_ctree(frame)["children"][0]["weight"] == 20


def test_missing_values_take_larger_branch():
    frame = pd.DataFrame({"x": [*range(50), *[np.nan] * 5], "y": ["a"] * 20 + ["b"] * 30 + ["a"] * 5})
    root = fit_ctree(frame, max_depth=1)
    assert (root["threshold"], [child["weight"] for child in root["children"]]) == (19, [20, 35])


@pytest.mark.parametrize("labels", ["ab", "abab", "aabc"])
def test_many_categories_are_grouped_by_class(labels):
    category_count = 4 * MAX_EXHAUSTIVE_CATEGORIES
    codes = np.arange(20 * category_count) % category_count
    frame = pd.DataFrame({"x": codes.astype(str), "y": np.array(list(labels))[codes % len(labels)]})
    model = dtviewer.fit(frame, "y", ignore=[], algorithm="ctree", max_depth=2)
    assert model.training_score == 1
