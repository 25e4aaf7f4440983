"""The labels of an imported model's thresholds, which are short and still true of every row."""

import operator

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import dtviewer
from dtviewer.data.condition import Operator
from dtviewer.data.encoding.column import Column
from dtviewer.data.source_table import ColumnType
from dtviewer.model.importers.thresholds import undo_float32_rounding
from dtviewer.text.labels.plain_language import format_plain_branch_label
from dtviewer.text.labels.threshold_rounding import round_bound

FLOAT32_COLUMN = Column("x", ColumnType.NUMBER, threshold_precision=float(np.finfo(np.float32).eps))
FLOAT64_COLUMN = Column("x", ColumnType.NUMBER, threshold_precision=float(np.finfo(np.float64).eps))
COMPARISONS = {Operator.LESS: operator.lt, Operator.LESS_EQUAL: operator.le}


def get_strict_boundary(value):
    """Return the largest float64 that XGBoost takes to be less than `value`."""
    below = np.nextafter(np.float32(value), np.float32(-np.inf))
    return float(undo_float32_rounding(np.array([below], np.float64))[0])


@pytest.mark.parametrize(
    ("column", "threshold", "expected"),
    [
        (FLOAT32_COLUMN, 2.4499999284744263, (Operator.LESS, 2.45)),
        (FLOAT32_COLUMN, 1.7500000596046448, (Operator.LESS_EQUAL, 1.75)),
        (FLOAT32_COLUMN, 0.05000001378, (Operator.LESS_EQUAL, 0.05)),
        (FLOAT32_COLUMN, 600000.53125, (Operator.LESS_EQUAL, 600000.5)),
        (FLOAT32_COLUMN, get_strict_boundary(3), (Operator.LESS, 3)),
        (FLOAT32_COLUMN, get_strict_boundary(600_000), (Operator.LESS, 600_000)),
        (FLOAT32_COLUMN, get_strict_boundary(0), (Operator.LESS, 0)),
        (FLOAT64_COLUMN, 1.0000000180025095e-35, (Operator.LESS_EQUAL, 0)),
        (FLOAT64_COLUMN, 2.4500000000000006, (Operator.LESS_EQUAL, 2.45)),
        (Column("x", ColumnType.NUMBER), 2.4499999284744263, (Operator.LESS_EQUAL, 2.4499999284744263)),
    ],
)
def test_threshold_is_shown_short(column, threshold, expected):
    assert round_bound(Operator.LESS_EQUAL, threshold, column) == expected


def test_shown_bound_agrees_with_the_exact_one_on_values_of_six_digits():
    rng = np.random.default_rng(0)
    for exponent in range(-9, 4):
        for digits in rng.integers(100_000, 999_990, 40):
            values = [float(f"{sign * (digits + step)}e{exponent}") for sign in (1, -1) for step in range(4)]
            for threshold in undo_float32_rounding(np.array([values[1], np.mean(values[1:3]), values[5]])).tolist():
                shown_operator, shown = round_bound(Operator.LESS_EQUAL, threshold, FLOAT32_COLUMN)
                assert all(COMPARISONS[shown_operator](value, shown) == (value <= threshold) for value in values)


def test_text_is_short_and_the_dictionary_is_exact():
    frame = pd.DataFrame({"length": [1.9, 3.0]})
    estimator = DecisionTreeClassifier().fit(frame, ["short", "long"])
    model = dtviewer.import_model(estimator)
    assert estimator.predict(pd.DataFrame({"length": [2.45]})).tolist() == ["long"]
    assert [line.partition(":")[0] for line in model.to_text().splitlines()] == ["length < 2.45", "length ≥ 2.45"]
    threshold = model.to_dict()["threshold"]
    rows = pd.DataFrame({"length": [threshold, np.nextafter(threshold, 3)]})
    assert estimator.predict(rows).tolist() == ["short", "long"]


def test_table_with_a_narrower_range_does_not_rename_a_branch():
    estimator = DecisionTreeClassifier().fit(pd.DataFrame({"visits": [0, 5, 9]}), ["few", "few", "many"])
    model = dtviewer.import_model(estimator, pd.DataFrame({"visits": [0, 1]}))
    split = model._fitted_model.tree.get_split(0)
    assert [format_plain_branch_label(split, branch) for branch in (0, 1)] == ["≤\xa07", ">\xa07"]
