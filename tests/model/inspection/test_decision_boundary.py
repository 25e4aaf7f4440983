"""Decision regions of a tree, and the prediction grid of a forest."""

import numpy as np
import pytest

from dtviewer.model.inspection.decision_boundary import (
    Plane,
    choose_default_plane,
    compute_decision_regions,
    compute_fixed_values,
    get_row_sample,
    predict_forest_grid,
)
from tests.helpers.models import NULL_PROGRESS, create_random_frame, fit_frame


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("algorithm", ["id3", "cart"])
def test_regions_tile_plane_and_match_routing(seed, algorithm):
    frame = create_random_frame(seed, class_count=seed % 2 * 3)
    result = fit_frame(frame, algorithm=algorithm, pruning="none", max_depth=4)
    plane = choose_default_plane(result)
    sample = get_row_sample(result.dataset)
    fixed_values = compute_fixed_values(result, plane, 0, NULL_PROGRESS)
    regions = compute_decision_regions(result.tree, sample, plane, fixed_values)
    plane_area = np.ptp(sample.compute_axis_range(plane.x_axis)) * np.ptp(sample.compute_axis_range(plane.y_axis))
    assert sum(np.ptp(region.x_range) * np.ptp(region.y_range) for region in regions) == pytest.approx(plane_area)

    values = np.zeros((len(result.dataset.attributes), len(regions)))
    for attribute, value in fixed_values.items():
        values[attribute] = value
    x_ranges = [region.x_range for region in regions]
    y_ranges = [region.y_range for region in regions]
    for attribute, ranges in ((plane.x_axis, x_ranges), (plane.y_axis, y_ranges)):
        is_categorical = result.dataset.attributes[attribute].is_categorical
        values[attribute] = [low + 0.5 if is_categorical else (low + high) / 2 for low, high in ranges]
    nodes = result.tree.predictor.find_terminal_nodes(values, np.arange(len(regions)), NULL_PROGRESS)
    assert nodes.tolist() == [region.node for region in regions]


def test_forest_grid_has_more_distinct_values_than_one_tree():
    frame = create_random_frame(1, class_count=0, missing_fraction=0)[["size", "y"]]
    result = fit_frame(frame, ensemble="forest", trees=20, max_depth=2)
    sample = get_row_sample(result.dataset)
    *_, predictions = predict_forest_grid(
        result.forest, sample, Plane(0, None), {}, shape=(300, 1), progress=NULL_PROGRESS
    )
    assert len(np.unique(predictions)) > 4 * result.tree.leaf_count
