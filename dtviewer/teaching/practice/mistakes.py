"""Finding a student's first incorrect value, and the common mistake that explains it."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from dtviewer.formatting import quote_text
from dtviewer.model.inspection.split_scores import NodeScores
from dtviewer.teaching.practice.arithmetic import ParsedNumber, parse_number
from dtviewer.teaching.practice.exercises import SPLIT_FIELD, Exercise, FieldType, InputField
from dtviewer.teaching.practice.wrong_answers import MistakeType, list_wrong_answers

_INTERMEDIATE_DECIMALS = (None, 4, 3, 2)  # that a student may round each step to
_COUNT_TOLERANCE = 0.051
_MISTAKE_TOLERANCE_FACTORS = (1, 2)  # a close match takes precedence over a likelier mistake
_MAX_RELATIVE_RESOLUTION = 0.01  # of `Exercise.value_scale`, so 0.9 means 0.90
_MIN_RESOLUTION = 1e-9


class Mistake(NamedTuple):
    """An incorrect field and the probable cause."""

    input_field: InputField
    mistake_type: MistakeType


def find_first_mistake(exercise: Exercise, input_texts: Mapping[InputField, str]) -> Mistake | None:
    """Return the first incorrect field of `input_texts`, or None. Empty fields are skipped.

    A value is correct if it follows from the earlier ones, however those were rounded. The values are those of
    the threshold or grouping that was entered, or else of the best.
    """
    search = exercise.split_search
    split_text = input_texts.get(SPLIT_FIELD, "")
    if search and split_text.strip() and search.find_split(split_text) is None:
        return Mistake(SPLIT_FIELD, MistakeType.INVALID_THRESHOLD)
    exercise = exercise.with_entered_split(input_texts)
    accepted_values: dict[InputField, float] = {}
    for input_field in exercise.input_fields:
        if not input_texts.get(input_field, "").strip():
            continue
        entry = parse_number(input_texts[input_field], _MAX_RELATIVE_RESOLUTION * exercise.value_scale)
        if entry is None:
            return Mistake(input_field, MistakeType.NOT_A_NUMBER)
        solutions = _list_solutions(exercise, accepted_values)
        if not any(_is_match(entry, solution[input_field], input_field) for solution in solutions):
            return Mistake(input_field, _classify_mistake(exercise, input_field, entry, solutions))
        accepted_values[input_field] = entry.value
    return None


def diagnose_split_choice(exercise: Exercise, input_texts: Mapping[InputField, str]) -> MistakeType | None:
    """Return why the threshold or grouping in `input_texts` will not do, or None if it is a best one or not needed."""
    if exercise.split_search is None:
        return None
    if not input_texts.get(SPLIT_FIELD, "").strip():
        return MistakeType.NO_SPLIT_ENTERED
    return None if exercise.with_entered_split(input_texts).has_best_split else MistakeType.NOT_BEST_SPLIT


def diagnose_attribute_choice(scores: NodeScores, attribute: int) -> MistakeType | None:
    """Return why `attribute` is the wrong choice, or None if it has or ties for the best score."""
    criterion = scores.resolved_config.criterion
    if attribute in scores.best_attributes[criterion]:
        return None
    lowest_score = min(candidate.get_score(criterion) for candidate in scores.candidates if candidate.splits)
    if math.isclose(scores.candidates[attribute].get_score(criterion), lowest_score, abs_tol=1e-10):
        return MistakeType.LOWEST_SCORE
    return MistakeType.NOT_HIGHEST_SCORE


def get_hint(exercise: Exercise, input_field: InputField) -> str:
    """Return how to calculate `input_field`, without revealing its value."""
    impurity = exercise.criterion.impurity
    rows = "this node's rows"
    if input_field.node:
        rows = f"the rows of the branch {quote_text(exercise.format_form_label(input_field.node))}"
    split_hint = "Score each way to divide the values into two groups, and keep the highest."
    if exercise.split.thresholds:
        split_hint = "Sort this node's values. Score the midpoint of each adjacent pair, and keep the highest."
    class_clause = f" that are {exercise.get_heading(input_field)}" if exercise.classes else ""
    impurity_hints = {
        "gain": "Divide each count by this line's total to get p, and add up −p log₂ p. A count of 0 adds 0.",
        "gini": "Divide each class's count by the total of this line, square each, and subtract their sum from 1.",
        "error": "Divide the largest count of this line by its total, and subtract that from 1.",
        "variance": f"Find the mean of {rows}, and then the mean of their squared deviations from it.",
    }
    hints = {
        FieldType.SPLIT: split_hint,
        FieldType.COUNT: f"In the table, count {rows}{class_clause}.",
        FieldType.IMPURITY: impurity_hints[impurity.gain_criterion],
        FieldType.AVERAGE: f"Multiply each branch's {impurity.name} by its proportion of the rows, and sum them.",
        FieldType.GAIN: f"Subtract the branches' weighted average from this node's {impurity.name}.",
        FieldType.SPLIT_INFO: "It is the entropy of the branches' proportions of the rows, whatever their classes.",
        FieldType.RATIO: "Divide the gain by the split information.",
    }
    return hints[input_field.field_type]


def _list_solutions(exercise: Exercise, accepted_values: dict[InputField, float]) -> list[dict[InputField, float]]:
    """Return the expected values under each rounding convention, with and without `accepted_values`."""
    solutions = []
    for decimals in _INTERMEDIATE_DECIMALS:
        solutions.append(exercise.compute_expected_values(decimals))
        solutions.append(exercise.compute_expected_values(decimals, accepted_values))
    for decimals in _INTERMEDIATE_DECIMALS:
        entered_values = _round_impurities(exercise, decimals) | accepted_values
        solutions.append(exercise.compute_expected_values(None, entered_values))
    return solutions


def _round_impurities(exercise: Exercise, decimals: int | None) -> dict[InputField, float]:
    """Return the impurities rounded only at the end, as in most textbooks, which keep proportions as fractions."""
    exact_values = exercise.compute_expected_values()
    return {
        input_field: round(exact_values[input_field], decimals or 12)
        for input_field in exact_values
        if input_field.field_type is FieldType.IMPURITY
    }


def _classify_mistake(
    exercise: Exercise, input_field: InputField, entry: ParsedNumber, solutions: list[dict[InputField, float]]
) -> MistakeType:
    """Return the first common mistake that would turn one of `solutions` into `entry`."""
    wrong_answers = [
        wrong_answer for solution in solutions for wrong_answer in list_wrong_answers(exercise, input_field, solution)
    ]
    for tolerance_factor in _MISTAKE_TOLERANCE_FACTORS:
        for wrong_answer in wrong_answers:
            if _is_match(entry, wrong_answer.value, input_field, tolerance_factor):
                return wrong_answer.mistake_type
    return MistakeType.UNKNOWN


def _is_match(entry: ParsedNumber, value: float, input_field: InputField, tolerance_factor: float = 1.0) -> bool:
    """Return whether `entry` is `value`, rounded or truncated, or is arithmetic on rounded operands that gives it."""
    if input_field.field_type is FieldType.COUNT:
        return abs(entry.value - value) < _COUNT_TOLERANCE
    tolerance = tolerance_factor * max(entry.resolution, _MIN_RESOLUTION * max(1.0, abs(value)))
    if entry.is_arithmetic:
        return abs(entry.value - value) <= tolerance
    magnitude_error = (value - entry.value) * math.copysign(1, value)
    return -0.5001 * tolerance <= magnitude_error < 0.9999 * tolerance
