"""Automatic choice of a forest's min_split."""

import numpy as np
import pandas as pd
import pytest

import dtviewer
from tests.helpers.datasets import create_coin_flips_frame
from tests.helpers.models import fit_frame


@pytest.mark.slow
@pytest.mark.parametrize("class_count", [0, 2])
def test_tuned_forest_matches_baseline_on_noisy_table(class_count):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(8, size=(3000, 4)), columns=list("abcd"))
    signal = 0.12 * frame.a + random.normal(size=3000)
    frame["y"] = signal > 1 if class_count else signal
    baseline_score = 1 - frame.y.mean() if class_count else 0
    assert dtviewer.fit(frame, "y", ensemble="forest", min_split=2).oob_score < baseline_score - 0.02
    assert dtviewer.fit(frame, "y", ensemble="forest", min_split=None).oob_score > baseline_score - 0.005


def test_min_split_stays_small_on_noiseless_table():
    frame = create_coin_flips_frame(1000, 3).assign(y=lambda rows: np.sin(9 * rows["0"]) * rows["1"])
    assert fit_frame(frame, ensemble="forest", trees=5).training.resolved_config.min_split <= 5
