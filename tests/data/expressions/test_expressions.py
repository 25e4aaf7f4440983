"""Parsing, evaluating and formatting the expressions of computed columns."""

import pytest

from dtviewer.data.expressions.nodes import ExpressionError
from dtviewer.document.edits.column_edits import add_column
from dtviewer.document.edits.computed_columns import format_column_expression
from tests.helpers.expressions import CASES, compute_values, create_input_document


@pytest.mark.parametrize(("text", "expected"), CASES.items())
def test_expression_has_expected_values(text, expected):
    assert compute_values(text) == pytest.approx(expected)


@pytest.mark.parametrize("text", [*CASES, "(-2) ** a ** b", "(a ** b) ** 2", "a / (b * 2)", "(a > 1) == (b > 1)"])
def test_formatted_expression_parses_to_same_tree(text):
    document = add_column(create_input_document(), "result", text)
    reparsed = add_column(create_input_document(), "result", format_column_expression(document, "result"))
    assert reparsed.pipeline == document.pipeline


@pytest.mark.parametrize(
    ("text", "fault", "reason"),
    [
        ("a / smokr", "smokr", "The nearest: “smoker”"),
        ('"é" if a > 0 else jobb', "jobb", "The nearest: “job”"),
        ("sqr(a)", "sqr", "“sqrt”"),
        ("unit price * 2", "price", "backticks"),
        ('"unit price" * 2', '"unit price"', "backticks"),
        ("a +", "+", "A value is missing"),
        ("a + * b", "*", "not expected"),
        ("(a + b", "(", "not closed"),
        ("a + b)", ")", "not opened"),
        ("job == 'chef", "'chef", "quote is not closed"),
        ('job == "cheff"', '"cheff"', "The nearest: “chef”"),
        ("1 if a > 0", "if", "has no else"),
        ("a + job", "job", "is text, but a number"),
        ("a and b > 0", "a", "Compare it"),
        ("job and b > 0", "job", "is text, but a condition"),
        ('job < "x"', "job", "no order"),
        ("year(a)", "a", "but a date"),
        ("start", "start", "year or days_between"),
        ('start > "31/01/2020"', '"31/01/2020"', "not a date"),
        ("round(a, b)", "b", "must be an integer"),
        ("abs(a, b)", "abs(a, b)", "Write abs(x)"),
        ("a * 1,5", "a * 1,5", "with a point"),
        ("1 + 2", "1 + 2", "uses no column"),
        ("a * 1e999", "1e999", "too large"),
        ("a[0]", "a[0]", "not a valid part"),
        ("a; b", ";", "not an operator"),
        ("open('file')", "open", "does not have “open”"),
        ("abs(a).real", ".", "not an operator"),
        ("abs(*a)", "*a", "not a valid part"),
        ("", "", "empty"),
    ],
)
def test_error_points_at_fault(text, fault, reason):
    with pytest.raises(ExpressionError) as raised:
        compute_values(text)
    error = raised.value
    assert text[error.start : error.end] == fault
    assert str(error).startswith(f"At character {error.start + 1}: ")
    assert reason in str(error)


@pytest.mark.parametrize(
    "text",
    [
        "(" * 400 + "a" + ")" * 400,
        "-" * 900 + "a",
        "+".join(["a"] * 400),
        "**".join(["a"] * 400),
        "a" * 1_000_000,
        "0 < (" * 19 + "a" + ") < 1" * 19,
    ],
    ids=["brackets", "signs", "sum", "powers", "characters", "chained comparisons"],
)
def test_oversized_expression_is_refused(text):
    with pytest.raises(ExpressionError, match=r"too long|too deeply"):
        compute_values(text)


def test_overflow_gives_missing_value():
    assert compute_values("b ** 9 ** 9 ** 9") == [None] * 5
