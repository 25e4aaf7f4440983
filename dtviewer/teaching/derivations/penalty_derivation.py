"""The calculation of the penalty that adjusted selection subtracts from a gain."""

import math

from dtviewer.model.kernels.selection_penalty import MAX_COUNTED_THRESHOLDS
from dtviewer.model.training.splitter import SelectionPenalty
from dtviewer.teaching.derivations.notation import Equation, EquationFormatter, Expression, Fraction
from dtviewer.text.split_reason import describe_candidate_count

_MIN_SIGNIFICANT_DIGITS = 3  # a chance gain is about an impurity divided by a row count, so it needs more decimals


def derive_selection_penalty(
    penalty: SelectionPenalty, formatter: EquationFormatter, *, is_multiway: bool, has_c45_penalty: bool
) -> list[Equation]:
    """Return the equations for `penalty`. With `has_c45_penalty`, it is only what C4.5's own leaves to subtract."""
    if has_c45_penalty:
        return [formatter.build_equation("Further selection penalty", [], penalty.value)]
    required_decimals = _MIN_SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(penalty.chance_gain))
    precise_formatter = formatter
    if formatter.zero_tolerance is None:  # otherwise it already rounds a small value to significant digits
        precise_formatter = EquationFormatter(max(formatter.decimals, required_decimals))
    equations = [
        _derive_complexity(penalty, formatter),
        precise_formatter.build_equation("Mean gain of a random split", [], penalty.chance_gain),
    ]
    complexity = formatter.round_number(penalty.complexity)
    chance_gain = precise_formatter.round_number(penalty.chance_gain)
    if is_multiway or penalty.degrees_of_freedom == 1:
        terms = (("2", "×", complexity.text), ("×", chance_gain.text))
        product = Expression(terms, 2 * complexity.value * chance_gain.value)
    else:
        equations.append(formatter.build_equation("Degrees of freedom", [], penalty.degrees_of_freedom))
        degrees = formatter.round_number(penalty.degrees_of_freedom)
        cross_term = formatter.round_number(math.sqrt(penalty.complexity * (penalty.degrees_of_freedom - 1)))
        radicand = (("√", f"({complexity.text}", "×", f"({degrees.text}", "−", "1))"),)
        root = Expression(radicand, math.sqrt(complexity.value * (degrees.value - 1)))
        equations.append(formatter.build_equation("Term for several classes", [root], cross_term.value))
        excess_terms = ("2", "×", f"({complexity.text}", "+", f"{cross_term.text})")
        excess = complexity.value + cross_term.value
        product = Expression(
            (excess_terms, ("×", Fraction(chance_gain.text, degrees.text))),
            2 * excess * chance_gain.value / degrees.value,
        )
    equations.append(formatter.build_equation("Selection penalty", [product], penalty.value))
    return equations


def _derive_complexity(penalty: SelectionPenalty, formatter: EquationFormatter) -> Equation:
    """Return the equation for the attribute's complexity."""
    if penalty.has_thresholds:
        threshold_count = min(penalty.value_count - 1, MAX_COUNTED_THRESHOLDS)
        step = Expression((("ln", str(threshold_count)),), math.log(threshold_count))
    else:
        step = Expression(((str(penalty.value_count),), ("−", "2")), penalty.value_count - 2)
    return formatter.build_equation(f"Complexity of {describe_candidate_count(penalty)}", [step], penalty.complexity)
