"""How often a 95% confidence interval holds the fitted model's score on fresh rows."""

import numpy as np
import pandas as pd
import pytest

from dtviewer.model.evaluation.evaluation import Metric
from dtviewer.model.evaluation.external_test_set import evaluate_test_frame
from dtviewer.model.evaluation.segments import compute_training_segments
from tests.helpers.models import NULL_PROGRESS, fit_and_evaluate, fit_frame

_REPLICATE_COUNT = 60
_FRESH_ROW_COUNT = 20_000


def create_simulated_frame(target_type, row_count, seed):
    """Return three normal attributes and a target y of `target_type`: "weak", "rare", "noise" or "log-normal"."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(row_count, 3)), columns=["a", "b", "c"])
    if target_type == "log-normal":
        return frame.assign(y=np.exp(frame.a + 0.4 * random.normal(size=row_count)))
    log_odds = {"weak": 0.7 * frame.a + 0.5 * frame.b, "rare": 1.2 * frame.a - 3.8, "noise": 0}[target_type]
    return frame.assign(y=np.where(random.logistic(size=row_count) < log_odds, "yes", "no"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target_type", "row_count", "settings", "metric", "max_width"),
    [
        ("weak", 70, {}, Metric.ACCURACY, 0.33),
        ("log-normal", 300, {}, Metric.R_SQUARED, 0.75),
        ("rare", 300, {}, Metric.AUC, 0.45),
        ("rare", 220, {"costs": {"yes": 10}}, Metric.COST, 0.6),
    ],
)
def test_score_interval_covers_score_on_fresh_rows(target_type, row_count, settings, metric, max_width):
    fresh_frame = create_simulated_frame(target_type, _FRESH_ROW_COUNT, _REPLICATE_COUNT)
    is_covered = []
    widths = []
    for seed in range(_REPLICATE_COUNT):
        model, evaluation = fit_and_evaluate(create_simulated_frame(target_type, row_count, seed), **settings)
        true_value = evaluate_test_frame(model, fresh_frame, "", NULL_PROGRESS).estimate_metric(metric).value
        _, low, high, _ = evaluation.estimate_metric(metric)
        is_covered.append(low <= true_value <= high)
        widths.append(high - low)
    assert np.mean(is_covered) >= 0.9
    assert np.median(widths) <= max_width


@pytest.mark.parametrize(("target_type", "metric"), [("weak", Metric.ACCURACY), ("log-normal", Metric.R_SQUARED)])
@pytest.mark.parametrize("group_count", [2, 3])
def test_few_groups_do_not_narrow_interval(target_type, metric, group_count):
    for seed in range(8):
        frame = create_simulated_frame(target_type, 300, seed)
        frame.insert(0, "site", np.arange(300) % group_count)
        _, low, high, _ = fit_and_evaluate(frame, group="site", size=2)[1].estimate_metric(metric)
        assert high - low > 0.15


@pytest.mark.slow
@pytest.mark.parametrize("target_type", ["weak", "noise", "log-normal"])
def test_leaf_interval_covers_rate_on_fresh_rows(target_type):
    fresh_frame = create_simulated_frame(target_type, _FRESH_ROW_COUNT, _REPLICATE_COUNT)
    is_covered = []
    for seed in range(_REPLICATE_COUNT):
        model = fit_frame(create_simulated_frame(target_type, 100, seed), size=5)
        segments = compute_training_segments(model, NULL_PROGRESS)
        true_rates = evaluate_test_frame(model, fresh_frame, "", NULL_PROGRESS).segment_comparison.test.rates
        is_covered.extend((segments.lower_bounds <= true_rates) & (true_rates <= segments.upper_bounds))
    assert np.mean(is_covered) >= 0.9
