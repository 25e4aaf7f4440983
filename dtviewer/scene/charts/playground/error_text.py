"""The words and the number formats that the playground's charts share."""

from dtviewer.data.synthetic import SampleSpec
from dtviewer.formatting import format_rounded_number

SQUARED_ERROR_DECIMALS = 3
_FIXED_DECIMALS_RANGE = (0.01, 10.0)


def get_error_name(*, is_regression: bool) -> str:
    """Return the name of the error that the playground measures."""
    return "mean squared error" if is_regression else "error rate"


def format_error(error: float, *, is_regression: bool) -> str:
    """Return an error rate as a percentage, or a squared error with about three digits."""
    if not is_regression:
        return f"{100 * error:.1f}%"
    low, high = _FIXED_DECIMALS_RANGE
    return f"{error:.{SQUARED_ERROR_DECIMALS}f}" if low <= error < high else format_rounded_number(error)


def describe_noise(sample_spec: SampleSpec) -> str:
    """Return a sentence that says what the noise of `sample_spec` is."""
    if not sample_spec.noise:
        return "There is no noise."
    if sample_spec.problem.is_regression:
        return f"The noise in y has a standard deviation of {sample_spec.noise:.2f}."
    return f"Noise flips each point's class with a probability of {sample_spec.noise:.0%}."
