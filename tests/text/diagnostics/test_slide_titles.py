"""A slide's title states a finding that rests on many rows, and its footnote has the caveats."""

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.text.decision_path import trace_decision_path
from dtviewer.text.diagnostics.slide_text import build_slide_text, describe_main_finding
from tests.helpers.models import NULL_PROGRESS, fit_and_evaluate, fit_frame


def create_two_group_frame(values, target_name, labels):
    """Return 200 rows for each of two `values`. 40% of the first group and 10% of the second have `labels[1]`."""
    first_name, group_values = values
    return pd.DataFrame(
        {
            first_name: pd.Series(group_values).repeat(200).reset_index(drop=True),
            target_name: np.repeat([labels[1], labels[0], labels[1], labels[0]], [80, 120, 20, 180]),
        }
    )


def get_title(frame, **settings):
    return describe_main_finding(fit_frame(frame, **settings), None).replace("\xa0", " ")


@pytest.mark.parametrize(
    ("values", "target_name", "labels", "expected"),
    [
        (
            ("contract", ["monthly", "two years"]),
            "Churn",
            ["No", "Yes"],
            "Churn is 40% where contract is monthly, against 10% where it is “two years”",
        ),
        (
            ("sex", ["female", "male"]),
            "survived",
            ["no", "yes"],
            "40% survived where sex is female, against 10% where it is male",
        ),
        (
            ("late_payments", [2.5, 0.5]),
            "loan_status",
            ["good", "bad"],
            "Loan status is bad in 40% of cases where late payments are above 2, against 10% otherwise",
        ),
        (
            ("opened", pd.to_datetime(["2024-03-01", "2024-02-29"])),
            "default",
            ["no", "yes"],
            "The default rate is 40% where opened is 1 Mar 2024 or later, against 10% otherwise",
        ),
    ],
)
def test_title_compares_the_groups_of_the_first_split(values, target_name, labels, expected):
    assert get_title(create_two_group_frame(values, target_name, labels)) == expected


def test_title_names_each_class_if_neither_is_an_event():
    frame = pd.DataFrame({"size": np.repeat([1, 2], 100), "type": np.repeat(["A", "B", "A"], [100, 80, 20])})
    assert get_title(frame) == "Type is A in 100% of cases where size is 1, and B in 80% otherwise"


def test_title_ignores_a_group_of_few_rows():
    frame = pd.DataFrame({"age": np.arange(400), "cost": np.repeat([10.0, 20.0, 30.0], [200, 192, 8])})
    assert get_title(frame, pruning="none", min_leaf=1) == (
        "Mean cost is 20 where age is 200 to 391, against 10 where it is at most 199.5"
    )


def test_title_names_no_unstable_split():
    model = fit_frame(create_two_group_frame(("contract", ["monthly", "yearly"]), "churn", ["no", "yes"]))
    assert describe_main_finding(model, None, {0}) == "Churn ranges from 10% to 40% across the groups"


def test_caption_has_the_baseline_and_the_validation_method():
    frame = pd.DataFrame({"size": np.repeat([1, 2], 100), "type": np.repeat(["A", "B", "A"], [100, 80, 20])})
    caption = build_slide_text(*fit_and_evaluate(frame)).caption
    assert caption == "Accuracy 90% (baseline 60%), 10-fold cross-validation"


def test_slide_reports_a_test_file_that_reverses_the_finding(tmp_path):
    frame = create_two_group_frame(("contract", ["monthly", "yearly"]), "churn", ["no", "yes"])
    test_frame = create_two_group_frame(("contract", ["yearly", "monthly"]), "churn", ["no", "yes"])
    dtviewer.fit(frame, "churn").test(test_frame).export(tmp_path / "tree.svg")
    svg = (tmp_path / "tree.svg").read_text(encoding="utf-8")
    assert "the test file differs significantly in 2 of 2 leaves" in svg
    assert "Churn is 40%" not in svg


def test_long_rule_of_a_row_omits_whole_conditions():
    names = [f"{'long ' * 30}name {index}" for index in range(6)]
    frame = pd.DataFrame(np.arange(64)[:, np.newaxis] >> np.arange(6) & 1, columns=names).assign(y=np.arange(64.0))
    model = fit_frame(frame, pruning="none", min_leaf=1, min_split=2, selection="raw")
    rule = trace_decision_path(model, np.zeros(6), NULL_PROGRESS).rule
    assert rule.endswith("name 3 is 0 and 3 more conditions hold then y = 0")
