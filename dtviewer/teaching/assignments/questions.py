"""The questions on a split's figures, with the tolerances and the known mistakes of Practice."""

import math
from collections.abc import Iterable

from dtviewer.teaching.assignments.records import NumberQuestion, WrongNumber
from dtviewer.teaching.practice.exercises import Exercise, FieldType, InputField
from dtviewer.teaching.practice.wrong_answers import list_wrong_answers

_STEP_DECIMALS = (4, 3, 2)  # that a student may round each step to
_TOLERANCE_DECIMALS = 3
_MIN_TOLERANCE = 0.001
_RELATIVE_TOLERANCE = 0.005  # of the node's variance, for regression
_COUNT_TOLERANCE = 0.05
_RELATIVE_ZERO = 1e-6


def create_field_question(label: str, exercise: Exercise, input_field: InputField, value: float) -> NumberQuestion:
    """Return the question on `input_field`, whose answer by the learner's own calculation is `value`."""
    tolerance = _compute_tolerance(exercise, input_field)
    expected_value = exercise.compute_expected_values()[input_field]
    if abs(expected_value - value) > _RELATIVE_ZERO * exercise.value_scale:  # C4.5 has corrected it
        feedback = "C4.5 corrects this score for the number of thresholds, and for missing values."
        wrong_numbers = [WrongNumber(expected_value, feedback)]
    else:
        wrong_answers = list_wrong_answers(exercise, input_field)
        wrong_numbers = [WrongNumber(answer.value, answer.feedback) for answer in wrong_answers]
    is_whole_count = input_field.field_type is FieldType.COUNT and value == round(value)
    return create_number_question(label, value, tolerance, wrong_numbers, is_exact=is_whole_count)


def create_number_question(
    label: str, value: float, tolerance: float, wrong_numbers: Iterable[WrongNumber] = (), *, is_exact: bool = False
) -> NumberQuestion:
    """Return a question with those of `wrong_numbers` whose ranges meet neither the answer's nor an earlier one's."""
    listed_values = [value]
    distinct_numbers = []
    for wrong_number in wrong_numbers:
        if all(abs(wrong_number.value - listed_value) > 2 * tolerance for listed_value in listed_values):
            listed_values.append(wrong_number.value)
            distinct_numbers.append(wrong_number)
    return NumberQuestion(label, value, tolerance, distinct_numbers, is_exact=is_exact)


def round_tolerance(tolerance: float) -> float:
    """Return `tolerance` to one significant digit."""
    return float(f"{tolerance:.1g}")


def _compute_tolerance(exercise: Exercise, input_field: InputField) -> float:
    """Return a tolerance that admits the result of rounding every step, only the impurities, or only the answer."""
    if input_field.field_type is FieldType.COUNT:
        return _COUNT_TOLERANCE
    if exercise.stump.is_regression:
        return round_tolerance(_RELATIVE_TOLERANCE * exercise.value_scale) or _MIN_TOLERANCE
    exact_values = exercise.compute_expected_values()
    max_error = 0.0
    for decimals in _STEP_DECIMALS:
        rounded_impurities = {
            field: round(value, decimals)
            for field, value in exact_values.items()
            if field.field_type is FieldType.IMPURITY
        }
        solutions = (
            exact_values,
            exercise.compute_expected_values(decimals),
            exercise.compute_expected_values(None, rounded_impurities),
        )
        for solution in solutions:
            for answer in (solution[input_field], round(solution[input_field], decimals)):
                max_error = max(max_error, abs(answer - exact_values[input_field]))
    # The margin covers the rounding of the answer that a quiz stores.
    step_count = math.floor(max_error / _MIN_TOLERANCE + 0.1) + 1
    return round(step_count * _MIN_TOLERANCE, _TOLERANCE_DECIMALS)
