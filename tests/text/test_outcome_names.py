"""The name of the outcome in leaves and in headings."""

import numpy as np
import pandas as pd
import pytest

from dtviewer.text.diagnostics.finding_text import describe_best_contrast
from dtviewer.text.labels.rate_name import format_node_outcome, format_rate_name
from tests.helpers.models import fit_frame


def fit_pure_leaves(target_name, labels, **settings):
    """Return a model whose first leaf has 120 rows of `labels[0]`, and whose second has 80 rows of `labels[1]`."""
    frame = pd.DataFrame({"x": np.arange(200), target_name: pd.Categorical(np.repeat(labels, [120, 80]))})
    return fit_frame(frame, **settings)


@pytest.mark.parametrize(
    ("target_name", "labels", "expected_leaves", "expected_heading"),
    [
        ("Churn", ["No", "Yes"], ["0% churn", "100% churn"], "Churn rate"),
        ("is_fraud", [0, 1], ["0% fraud", "100% fraud"], "Fraud rate"),
        ("survived", [False, True], ["0% survived", "100% survived"], "Percent survived"),
        ("Loan_status", ["good", "bad"], ["0% bad", "100% bad"], "Percent bad"),
        ("Loan_status", [0, 1], ["0% class\xa01", "100% class\xa01"], "Percent class\xa01"),
        ("type", ["A", "B"], ["100% A", "100% B"], "Percent B"),
        ("race", ["Black", "White"], ["100% Black", "100% White"], "Percent White"),
        ("grade", [1, 2], ["100% class\xa01", "100% class\xa02"], "Percent class\xa02"),
    ],
)
def test_leaves_and_heading_name_the_outcome(target_name, labels, expected_leaves, expected_heading):
    model = fit_pure_leaves(target_name, labels)
    assert [format_node_outcome(model, model.tree, leaf) for leaf in (1, 2)] == expected_leaves
    assert format_rate_name(model) == expected_heading


def test_requested_positive_class_is_reported_by_every_leaf():
    model = fit_pure_leaves("type", ["A", "B"], positive="A")
    assert [format_node_outcome(model, model.tree, leaf) for leaf in (1, 2)] == ["100% A", "0% A"]


@pytest.mark.parametrize(
    ("target_name", "expected_statement"),
    [
        ("churn", "Churn is 100%"),
        ("survived", "100% survived"),
        ("received_callback", "100% received callback"),
        ("dead", "100% dead"),
        ("high_speed", "The rate of “high speed” is 100%"),
    ],
)
def test_title_states_the_outcome_by_its_part_of_speech(target_name, expected_statement):
    model = fit_pure_leaves(target_name, ["no", "yes"])
    assert describe_best_contrast(model, None, ()).startswith(f"{expected_statement} where x is at least 120")
