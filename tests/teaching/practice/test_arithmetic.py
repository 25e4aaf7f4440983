"""Evaluating typed arithmetic."""

import pytest

from dtviewer.teaching.practice.arithmetic import parse_number


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0,25", 0.25),
        ("−.5", -0.5),
        ("1,234.5", 1234.5),
        ("12 345,5", 12345.5),
        ("2.5e-3", 0.0025),
        ("= 1 − (1/2)² − (1/2)^2", 0.5),
        ("-2**2", -4),
        ("2^-1", 0.5),
        ("2×10⁻²", 0.02),
        ("3 x [1 + 1] ÷ 4", 1.5),
        ("1 - 2 - 3", -4),
        ("-1/2 log2(1/2) - 1/2 log₂ 1/2", 1),
        ("-4/4*log2(4/4) - 0/4*log2(0/4)", 0),
        ("ln(8)/ln(2)", 3),
        ("LOG(8)", 3),
        ("√9 + 50%", 3.5),
    ],
)
def test_arithmetic_is_evaluated(text, expected):
    assert parse_number(text).value == pytest.approx(expected)


@pytest.mark.parametrize(
    "text",
    ["", ".", "1 2", "1.2.3", "1+", "(1", "1)", "1/0", "log2(0)", "log2(-1)", "(-8)^0.5", "9^9^9^9", "1e999", "nan"],
)
def test_malformed_or_infinite_arithmetic_is_rejected(text):
    assert parse_number(text) is None


@pytest.mark.parametrize("text", ["(" * 99 + "1" + ")" * 99, "1+" * 500 + "1", "abs(1)", "√" * 200])
def test_oversized_or_unknown_input_is_rejected(text):
    assert parse_number(text) is None
