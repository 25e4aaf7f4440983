"""The logarithms of upper tail probabilities. On a large table the probabilities themselves underflow to 0."""

import math

from dtviewer.model.kernels.jit import register_kernel

_RELATIVE_PRECISION = 1e-15
_MAX_TERM_COUNT = 100_000  # the number needed grows as the square root of the degrees of freedom
_TINY = 1e-300  # replaces a zero denominator in Lentz's method


@register_kernel
def compute_chi_square_log_p(statistic: float, degrees: float) -> float:
    """Return ln P(X ≥ `statistic`) for a χ² variable X with `degrees` degrees of freedom."""
    if statistic <= 0 or degrees <= 0:
        return 0.0
    shape = degrees / 2
    x = statistic / 2
    log_factor = shape * math.log(x) - x - math.lgamma(shape)
    if x < shape + 1:  # the series of the lower tail converges faster
        term = 1 / shape
        total = term
        for index in range(1, _MAX_TERM_COUNT):
            term *= x / (shape + index)
            total += term
            if term < total * _RELATIVE_PRECISION:
                break
        return math.log1p(-total * math.exp(log_factor))

    fraction = x + 1 - shape
    upper_ratio = fraction
    lower_ratio = 0.0
    for index in range(1, _MAX_TERM_COUNT):
        numerator = index * (shape - index)
        denominator = x + 2 * index + 1 - shape
        upper_ratio, lower_ratio = _advance_fraction(numerator, denominator, upper_ratio, lower_ratio)
        fraction *= upper_ratio * lower_ratio
        if abs(upper_ratio * lower_ratio - 1) < _RELATIVE_PRECISION:
            break
    return log_factor - math.log(fraction)


@register_kernel
def compute_f_log_p(statistic: float, degrees: float, residual_degrees: float) -> float:
    """Return ln P(X ≥ `statistic`) for an F variable X with `degrees` and `residual_degrees` degrees of freedom."""
    if statistic == math.inf:
        return -math.inf
    if statistic <= 0 or degrees <= 0 or residual_degrees <= 0:
        return 0.0
    total = residual_degrees + degrees * statistic
    x = residual_degrees / total
    complement = degrees * statistic / total
    a = residual_degrees / 2
    b = degrees / 2
    if x < (a + 1) / (a + b + 2):
        return _compute_log_incomplete_beta(a, b, x, complement)
    return math.log1p(-math.exp(_compute_log_incomplete_beta(b, a, complement, x)))


@register_kernel
def _compute_log_incomplete_beta(a: float, b: float, x: float, complement: float) -> float:
    """Return ln Iₓ(a, b), by a continued fraction that converges for a small `x`. `complement` is 1 − x."""
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    log_factor = a * math.log(x) + b * math.log(complement) - math.log(a) - log_beta
    fraction = 1.0
    upper_ratio = 1.0
    lower_ratio = 0.0
    for index in range(1, _MAX_TERM_COUNT):
        half_index = index // 2
        factor = -(a + half_index) * (a + b + half_index) if index % 2 else half_index * (b - half_index)
        numerator = factor * x / ((a + index - 1) * (a + index))
        upper_ratio, lower_ratio = _advance_fraction(numerator, 1.0, upper_ratio, lower_ratio)
        fraction *= upper_ratio * lower_ratio
        if index % 2 and abs(upper_ratio * lower_ratio - 1) < _RELATIVE_PRECISION:
            break
    return log_factor - math.log(fraction)


@register_kernel
def _advance_fraction(
    numerator: float, denominator: float, upper_ratio: float, lower_ratio: float
) -> tuple[float, float]:
    """Return the two ratios of Lentz's method after one more term of a continued fraction."""
    upper_ratio = denominator + numerator / upper_ratio
    lower_inverse = denominator + numerator * lower_ratio
    return upper_ratio or _TINY, 1 / (lower_inverse or _TINY)
