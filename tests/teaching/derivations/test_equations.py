"""Each printed equation holds when its rounded numbers are evaluated."""

import math
import re
from itertools import pairwise, product

import pytest

from dtviewer.model.inspection.pruning_steps import compute_pruning_step
from dtviewer.model.inspection.split_scores import compute_node_scores
from dtviewer.teaching.derivations.notation import format_token
from dtviewer.teaching.derivations.pruning_derivation import derive_pruning_step
from dtviewer.teaching.derivations.split_derivation import derive_split_score
from tests.helpers.models import LEARNER_PARAMS, NULL_PROGRESS, create_random_frame, fit_frame

PYTHON_OPERATORS = str.maketrans({"−": "-", "×": "*", "²": "**2", ",": ""})


def evaluate_step(step_text):
    """Return the value after the relation sign of `step_text`, or None if it contains words or is truncated."""
    expression = re.sub(r"([\d./]+) log₂ ([\d./]+)", r"(\1) * log2(\2)", step_text[2:])
    expression = re.sub(r"log₂ (\d+)", r"log2(\1)", expression).translate(PYTHON_OPERATORS)
    if not re.fullmatch(r"(log2|\de[-+]?\d|[-+*/().\d ])+", expression):
        return None
    return eval(expression, {"log2": math.log2})


def assert_equations_hold(derivation, decimals):
    """Assert that each = and ≈ in `derivation` is correct to `decimals`, and return the number checked."""
    checked_count = 0
    precision = 10.0**-decimals
    for equation in derivation.equations:
        step_texts = [" ".join(format_token(token) for term in step for token in term) for step in equation.steps]
        assert " ".join([equation.name, *step_texts]) in derivation.to_text().splitlines()
        assert evaluate_step(step_texts[-1]) == pytest.approx(equation.value, abs=0.5001 * precision), equation
        for left_text, right_text in pairwise(step_texts):
            left = evaluate_step(left_text)
            right = evaluate_step(right_text)
            if left is None or right is None:
                continue
            expected_sign = "=" if abs(left - right) <= 0.5001 * precision else "≈"
            assert right_text[0] == expected_sign, (left_text, right_text)
            assert abs(left - right) < 100 * precision + 0.1 * abs(right), (left_text, right_text)
            checked_count += 1
    return checked_count


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("algorithm", "criterion", "class_count"), LEARNER_PARAMS)
def test_split_derivation_equations_hold(seed, algorithm, criterion, class_count):
    row_count = (14, 30, 90)[seed]
    frame = create_random_frame(seed, row_count=row_count, class_count=class_count, missing_fraction=0.1 * seed)
    result = fit_frame(frame, algorithm=algorithm, criterion=criterion, pruning="none")
    checked_count = 0
    for node in range(min(4, len(result.tree))):
        scores = compute_node_scores(result, node, NULL_PROGRESS)
        candidates = [candidate for candidate in scores.candidates if criterion in candidate.splits]
        for candidate, decimals in product(candidates, (2, 3, 4)):
            derivation = derive_split_score(scores, candidate.splits[criterion], criterion, decimals, NULL_PROGRESS)
            assert derivation.equations[-1].value == pytest.approx(candidate.get_score(criterion), abs=1e-9)
            checked_count += assert_equations_hold(derivation, decimals)
    assert checked_count > 20


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pruning", "class_count"),
    [("pessimistic", 3), *product(["reduced_error", "cost_complexity", "slide", "none"], [0, 2])],
)
def test_pruning_derivation_equations_hold(pruning, class_count):
    frame = create_random_frame(4, row_count=150, class_count=class_count)
    result = fit_frame(frame, algorithm="cart", pruning=pruning)
    steps = [compute_pruning_step(result, node, NULL_PROGRESS) for node in range(min(12, len(result.tree)))]
    checked_count = sum(assert_equations_hold(derive_pruning_step(step, 3), 3) for step in steps if step)
    assert checked_count > 2
