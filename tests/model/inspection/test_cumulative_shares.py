"""The cumulative shares down a list of leaves."""

import numpy as np
import pandas as pd
import pytest

from dtviewer.model.evaluation.segments import compute_training_segments
from dtviewer.model.inspection.cumulative_shares import compute_cumulative_shares
from tests.helpers.models import NULL_PROGRESS, fit_frame


def compute_shares(y, order):
    model = fit_frame(pd.DataFrame({"x": list("aaaabbbbbb"), "y": y}), pruning="none")
    return compute_cumulative_shares(model, compute_training_segments(model, NULL_PROGRESS), np.array(order))


@pytest.mark.parametrize(("order", "rows", "positives"), [([0, 1], 0.4, 0.75), ([1, 0], 0.6, 0.25)])
def test_shares_follow_the_order(order, rows, positives):
    shares = compute_shares(["yes"] * 3 + ["no"] * 6 + ["yes"], order)
    assert shares.row_fractions == pytest.approx([rows, 1])
    assert shares.target_fractions == pytest.approx([positives, 1])


def test_numeric_target_accumulates_its_total():
    assert compute_shares([6.0] * 4 + [1.0] * 6, [0, 1]).target_fractions == pytest.approx([0.8, 1])


@pytest.mark.parametrize("y", [[6.0] * 4 + [-1.0] * 6, list("pppqrrrrrq")])
def test_target_without_a_total_has_no_share(y):
    assert compute_shares(y, [0, 1]).target_fractions is None
