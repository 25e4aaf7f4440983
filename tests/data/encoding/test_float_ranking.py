"""Ranking of floating-point values."""

import numpy as np
import pytest

from dtviewer.data.encoding.ranking import rank_values


@pytest.mark.parametrize("seed", range(6))
def test_rank_values_distinguishes_adjacent_floats(seed):
    random = np.random.default_rng(seed)
    special_values = [0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan, 5e-324, -5e-324]
    pool = np.array([*special_values[: 2 * seed], *(1 + np.arange(50) * 2e-16), *(-1 - np.arange(50) * 2e-16)])
    values = random.choice(pool, (40, 3000)[seed % 2])
    order, ranks = np.empty((2, len(values)), np.int32)
    distinct_values, expected_ranks = np.unique(values, return_inverse=True)
    assert rank_values(values, order, ranks) == np.count_nonzero(~np.isnan(distinct_values))
    np.testing.assert_array_equal(ranks, expected_ranks)
    np.testing.assert_array_equal(values[order], np.sort(values))
