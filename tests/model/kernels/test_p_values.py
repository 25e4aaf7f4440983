"""The logarithms of tail probabilities agree with scipy's, and stay finite where those underflow."""

import math

import numpy as np
import pytest
from scipy import stats

from dtviewer.model.kernels.p_values import compute_chi_square_log_p, compute_f_log_p

TAIL_PROBABILITIES = [0.999, 0.7, 0.4, 0.05, 1e-5, 1e-12]


@pytest.mark.parametrize("degrees", [1, 2, 3, 10, 99, 5_000])
def test_chi_square_matches_scipy(degrees):
    statistics = stats.chi2.isf([*TAIL_PROBABILITIES, 1e-200], degrees)
    log_ps = [compute_chi_square_log_p(statistic, degrees) for statistic in statistics]
    np.testing.assert_allclose(log_ps, stats.chi2.logsf(statistics, degrees), rtol=1e-8)


@pytest.mark.parametrize("degrees", [1, 2, 9, 200])
@pytest.mark.parametrize("residual_degrees", [1, 2.5, 40, 1e6])
def test_f_matches_scipy(degrees, residual_degrees):
    statistics = stats.f.isf(TAIL_PROBABILITIES, degrees, residual_degrees)
    log_ps = [compute_f_log_p(statistic, degrees, residual_degrees) for statistic in statistics]
    np.testing.assert_allclose(log_ps, stats.f.logsf(statistics, degrees, residual_degrees), rtol=1e-6)


def test_log_p_is_exact_beyond_underflow():
    assert compute_chi_square_log_p(50_000.0, 2) == pytest.approx(-25_000)
    assert compute_f_log_p(1e4, 2, 1e4) == pytest.approx(-5_000 * math.log(3))
