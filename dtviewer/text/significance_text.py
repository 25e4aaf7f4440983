"""Text for the tests of CHAID and ctree: statistics, p-values, and why a test selected a split."""

import math

from dtviewer.formatting import format_power_of_ten, format_rounded_number
from dtviewer.model.config import ResolvedConfig
from dtviewer.model.criteria import LOGWORTH, TEST_DEGREES, TEST_STATISTIC
from dtviewer.model.significance import SignificanceTest

_MIN_DECIMAL_P = 1e-4  # a smaller p-value is written with a power of ten
_MIN_CARD_P = 0.001  # a node states only that a smaller p-value is below this


def get_statistic_symbol(resolved_config: ResolvedConfig) -> str:
    """Return the symbol of the statistic that the learner's test computes."""
    is_anova = resolved_config.learner.tests_branches and resolved_config.dataset_stats.is_regression
    return "F" if is_anova else "χ²"


def get_test_heading(score_name: str, resolved_config: ResolvedConfig) -> str:
    """Return the column heading for one of `TEST_SCORES`."""
    headings = {TEST_STATISTIC: get_statistic_symbol(resolved_config), TEST_DEGREES: "df", LOGWORTH: "Adjusted p"}
    return headings[score_name]


def format_test_score(test: SignificanceTest, score_name: str, significant_digits: int = 3) -> str:
    """Return the part of `test` that `score_name`, one of `TEST_SCORES`, stands for."""
    if score_name == TEST_STATISTIC:
        return format_statistic(test.statistic, significant_digits)
    if score_name == TEST_DEGREES:
        return format_rounded_number(test.degrees)
    return format_p_value(test.log_adjusted_p, significant_digits - 1)


def format_statistic(statistic: float, significant_digits: int = 3) -> str:
    """Return a test statistic. F is infinite if the target is constant within each group."""
    return "∞" if math.isinf(statistic) else format_rounded_number(statistic, significant_digits)


def format_degrees(test: SignificanceTest) -> str:
    """Return the degrees of freedom of `test`: one number for χ², and two for F."""
    degrees = format_rounded_number(test.degrees)
    return f"{degrees}; {format_rounded_number(test.residual_degrees)}" if test.residual_degrees else degrees


def format_p_value(log_p: float, significant_digits: int = 3) -> str:
    """Return the p-value whose natural logarithm is `log_p`, even one that is too small for a float."""
    if log_p == -math.inf or log_p >= math.log(_MIN_DECIMAL_P):
        return format_rounded_number(math.exp(log_p), significant_digits)
    return format_from_logarithm(log_p, significant_digits)


def format_from_logarithm(logarithm: float, significant_digits: int = 3) -> str:
    """Return the number whose natural logarithm is `logarithm`, with a power of ten."""
    exponent, fraction = divmod(logarithm / math.log(10), 1)
    mantissa_text, carry_text = f"{10**fraction:.{significant_digits - 1}e}".split("e")
    return mantissa_text + format_power_of_ten(int(exponent) + int(carry_text))


def format_test_result(statistic: float, log_p: float, resolved_config: ResolvedConfig | None) -> str:
    """Return a split's test for its node, as in "χ² = 124, p < 0.001". Without `resolved_config`, only the p-value."""
    p_text = f"p < {_MIN_CARD_P}" if log_p < math.log(_MIN_CARD_P) else f"p = {math.exp(log_p):.3f}"
    if resolved_config is None:
        return p_text
    return f"{get_statistic_symbol(resolved_config)} = {format_statistic(statistic)}, {p_text}"


def describe_insignificance(log_p: float, resolved_config: ResolvedConfig) -> str:
    """Return why a node is a leaf, given ln of its smallest adjusted p-value."""
    level = format_rounded_number(resolved_config.significance)
    return f"No attribute is significant: the smallest adjusted p-value is {format_p_value(log_p)}, above {level}."
