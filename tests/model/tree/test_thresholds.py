"""Numeric and date thresholds, and how they are printed."""

import numpy as np
import pandas as pd
import pytest

from dtviewer.text.labels.condition_text import format_edge_label
from tests.helpers.learner_marks import each_algorithm
from tests.helpers.models import fit_frame, predict_labels, read_inline_frame


@each_algorithm
@pytest.mark.parametrize(
    "pair",
    [
        (0.00000001, 0.00000003),
        (16777216, 16777217),
        (1.0, np.nextafter(1.0, 2)),
        (-1e308, 1e308),
        (0, 5e-324),
        (-np.inf, 3),
        (3, np.inf),
        (-np.inf, np.inf),
    ],
)
def test_printed_threshold_separates_any_two_numbers(algorithm, pair):
    model = fit_frame(pd.DataFrame({"x": pair, "y": ["a", "b"]}), algorithm=algorithm, pruning="none", min_leaf=1)
    label = format_edge_label(model.tree, 1).removeprefix("≤ ")
    ascii_label = label.translate(str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", ","))
    threshold = float(ascii_label.replace("×10", "e"))
    assert pair[0] <= threshold < pair[1]
    assert np.isfinite(threshold)
    assert predict_labels(model, pd.DataFrame({"x": [*pair, threshold]})) == ["a", "b", "a"]


def test_threshold_is_printed_without_rounding_error():
    assert format_edge_label(fit_frame(read_inline_frame("x,y / 0.1,a / 0.2,b")).tree, 1) == "≤ 0.15"


def test_date_column_has_date_threshold():
    model = fit_frame(read_inline_frame("day,y / 2024-03-01,a / 2024-03-05,b"))
    assert format_edge_label(model.tree, 1) == "≤ 2024-03-03"
    assert predict_labels(model, pd.DataFrame({"day": ["2024-03-03", "2024-03-04"]})) == ["a", "b"]
