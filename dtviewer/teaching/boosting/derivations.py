"""The calculations of one round of boosting."""

import math
from collections import Counter

from dtviewer.data.encoding.column import Floats
from dtviewer.teaching.boosting.worked_rounds import AdaBoostRound, ResidualRound
from dtviewer.teaching.derivations.notation import Derivation, Equation, EquationFormatter, Expression, Fraction, Term


def derive_alpha(boosting_round: AdaBoostRound, formatter: EquationFormatter) -> Derivation:
    """Return the stump's weighted error, and its weight in the vote."""
    wrong_weights = boosting_round.weights[boosting_round.is_misclassified]
    error_equation = formatter.build_equation(
        "ε", [_build_grouped_sum(wrong_weights, formatter)], boosting_round.weighted_error
    )
    error = formatter.round_number(boosting_round.weighted_error)
    alpha_terms = ((Fraction("1", "2"), "ln", Fraction(f"1 − {error.text}", error.text)),)
    printed_alpha = math.log((1 - error.value) / error.value) / 2 if error.value else None
    alpha_equation = formatter.build_equation("α", [Expression(alpha_terms, printed_alpha)], boosting_round.alpha)
    return Derivation("The weighted error and α", (error_equation, alpha_equation))


def derive_weight_factors(boosting_round: AdaBoostRound, formatter: EquationFormatter) -> Derivation:
    """Return the factors by which the weights of the wrong and the right rows change."""
    error = formatter.round_number(boosting_round.weighted_error)
    complement = formatter.round_number(1 - boosting_round.weighted_error)
    alpha = formatter.round_number(boosting_round.alpha)
    normalizer = formatter.round_number(boosting_round.normalizer)
    root = Expression((("2", f"√({error.text} × {complement.text})"),), 2 * math.sqrt(error.value * complement.value))
    equations = [formatter.build_equation("Z", [root], boosting_round.normalizer)]
    for name, sign, sign_text in (("Factor if wrong", 1, ""), ("Factor if right", -1, "−")):
        fraction = Fraction(f"exp({sign_text}{alpha.text})", normalizer.text)
        printed_factor = math.exp(sign * alpha.value) / normalizer.value if normalizer.value else None
        factor = math.exp(sign * boosting_round.alpha) / boosting_round.normalizer
        expression = Expression(((fraction,),), printed_factor)
        equations.append(formatter.build_equation(name, [expression], factor, is_branch=True))
    return Derivation("The new weights", tuple(equations))


def derive_leaf_means(boosting_round: ResidualRound, formatter: EquationFormatter) -> Derivation:
    """Return the mean residual in each leaf of the round's stump."""
    stump = boosting_round.stump
    equations: list[Equation] = []
    for name, leaf in zip(("Left leaf", "Right leaf"), stump.get_children(0), strict=True):
        residuals = boosting_round.residuals[boosting_round.leaves == leaf]
        total = formatter.round_number(float(residuals.sum()))
        mean = Expression(((Fraction(total.text, str(len(residuals))),),), total.value / len(residuals))
        equations.append(formatter.build_equation(name, [mean], float(residuals.mean()), is_branch=True))
    return Derivation("The mean residuals", tuple(equations))


def _build_grouped_sum(values: Floats, formatter: EquationFormatter) -> Expression:
    """Return the sum of the rounded `values`, with equal ones written once, as in "3 × 0.1"."""
    parts: list[tuple[Term, float]] = []
    for number, count in Counter(map(formatter.round_number, values.tolist())).items():
        term = (str(count), "×", number.text) if count > 1 else (number.text,)
        parts.append((term, count * number.value))
    return formatter.build_sum(parts)
