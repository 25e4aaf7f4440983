"""The target's totals by category or interval of one attribute."""

import numpy as np
import pandas as pd
import pytest

from dtviewer.data.encoding.column import convert_to_datetime
from dtviewer.model.inspection.distribution import BinType, compute_distribution
from dtviewer.model.inspection.split_scores import compute_node_scores
from tests.helpers.models import NULL_PROGRESS, add_weight_column, create_random_frame, fit_frame


def list_bins(model, attribute=0, max_count=8, node=0):
    scores = compute_node_scores(model, node, NULL_PROGRESS)
    split = scores.candidates[attribute].splits.get(scores.resolved_config.criterion)
    class_codes = list(range(len(model.target.labels)))
    return compute_distribution(scores, attribute, split, class_codes).list_bins(max_count)


def create_step_frame(values):
    return pd.DataFrame({"x": values, "y": np.where(np.arange(len(values)) < len(values) // 3, "no", "yes")})


@pytest.mark.parametrize("class_count", [0, 2, 3])
@pytest.mark.parametrize("algorithm", ["cart", "c45"])
@pytest.mark.parametrize("max_count", [1, 4, 12])
def test_bins_partition_the_rows_of_a_node(class_count, algorithm, max_count):
    frame = create_random_frame(1, 400, class_count)
    model = fit_frame(frame, algorithm=algorithm if class_count else "cart", pruning="none", max_depth=2)
    for node in (0, 1):
        for attribute in range(len(model.attributes)):
            bins = list_bins(model, attribute, max_count, node)
            assert sum(value_bin.weight for value_bin in bins) == pytest.approx(model.tree.get_weight(node))
            assert all(value_bin.weight > 0 for value_bin in bins)


def test_rates_are_weighted():
    frame = pd.DataFrame({"x": list("aabb"), "y": ["no", "yes", "no", "yes"]})
    model = fit_frame(add_weight_column(frame, [1.0, 3.0, 4.0, 1.0]), weight="w")
    rates = {value_bin.weight: value_bin.means[1] for value_bin in list_bins(model)}
    assert rates == pytest.approx({4.0: 0.75, 5.0: 0.2})


def test_no_bin_straddles_the_threshold():
    model = fit_frame(create_step_frame(np.arange(300) * 1.37))
    threshold = model.tree.get_split(0).thresholds[0]
    for value_bin in list_bins(model):
        assert [int(value > threshold) for value in value_bin.value_range] == [value_bin.branch] * 2


def test_outlier_does_not_stretch_the_bins():
    bins = list_bins(fit_frame(create_step_frame(np.append(np.arange(599.0), 1e12))))
    assert len(bins) == 8
    assert max(value_bin.weight for value_bin in bins) < 150


def test_each_of_few_values_has_a_bin():
    bins = list_bins(fit_frame(create_step_frame(np.repeat([0.5, 1.5, 900.5], [100, 198, 2]))))
    assert [value_bin.bin_type for value_bin in bins] == [BinType.VALUE] * 3


def test_date_edges_end_a_month():
    model = fit_frame(create_step_frame(pd.date_range("2015-01-01", periods=3000)))
    threshold = model.tree.get_split(0).thresholds[0]
    edges = {value_bin.bounds[1] for value_bin in list_bins(model)[:-1]} - {threshold}
    assert len(edges) == 6
    assert all(pd.Timestamp(convert_to_datetime(edge)).is_month_end for edge in edges)


def test_missing_values_have_their_own_bin():
    values = np.arange(300.0)
    values[::10] = np.nan
    bins = list_bins(fit_frame(create_step_frame(values)))
    assert [value_bin.weight for value_bin in bins if value_bin.bin_type is BinType.MISSING] == [30]
    assert len(bins) == 8


def test_rare_categories_are_folded_within_their_branch():
    random = np.random.default_rng(0)
    towns = random.integers(30, size=3000)
    is_positive = random.random(3000) < np.where(towns < 10, 0.2, 0.8)
    frame = pd.DataFrame({"town": [f"town {town}" for town in towns], "y": np.where(is_positive, "yes", "no")})
    bins = list_bins(fit_frame(frame, algorithm="cart"))
    other_bins = [value_bin for value_bin in bins if value_bin.bin_type is BinType.OTHER]
    assert len(bins) == 8
    assert [value_bin.branch for value_bin in other_bins] == [0, 1]
    assert sorted(value_bin.means[1] for value_bin in other_bins) == pytest.approx([0.2, 0.8], abs=0.05)
