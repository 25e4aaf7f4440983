"""The answer to a field of an exercise, with its working."""

from typing import NamedTuple

import numpy as np

from dtviewer.formatting import format_weight, join_truncated
from dtviewer.model.criteria import CRITERIA
from dtviewer.progress import Progress
from dtviewer.teaching.derivations.notation import TextToken, format_equation
from dtviewer.teaching.derivations.split_derivation import derive_split_score
from dtviewer.teaching.practice.exercises import Exercise, FieldType, InputField
from dtviewer.text.split_reason import format_split_score

_MAX_LISTED_ROWS = 15
_MAX_LISTED_SPLITS = 3
_MIN_TERM_LIMIT = 12


class Answer(NamedTuple):
    """The text that a field should hold, and the working that leads to it."""

    entry: str
    working: str


def build_answer(exercise: Exercise, input_field: InputField, decimals: int) -> Answer:
    """Return the answer to `input_field`, rounded to `decimals`."""
    if input_field.field_type is FieldType.SPLIT:
        return _build_split_answer(exercise, decimals)
    if input_field.field_type is FieldType.COUNT:
        return _build_count_answer(exercise, input_field)
    criterion_name = exercise.scores.resolved_config.criterion
    derivation = derive_split_score(
        exercise.scores,
        exercise.split,
        criterion_name,
        decimals,
        Progress(),
        max_terms=max(_MIN_TERM_LIMIT, len(exercise.stump)),
    )
    # A derivation has an equation for each field that is not a count, in the same order.
    derived_fields = [field for field in exercise.input_fields if field.field_type is not FieldType.COUNT]
    equation = derivation.equations[derived_fields.index(input_field)]
    # A step of prose only repeats the counts, which the form has.
    steps = tuple(step for step in equation.steps if not isinstance(step[0][-1], TextToken))
    working = format_equation(equation._replace(name=exercise.format_field_name(input_field), steps=steps))
    entry = format_split_score(equation.value, criterion_name, decimals).replace(",", "")
    return Answer(entry, working)


def _build_count_answer(exercise: Exercise, input_field: InputField) -> Answer:
    """Return the count of `input_field`, with the numbers of the rows that it counts."""
    dataset = exercise.scores.dataset
    rows = np.flatnonzero(exercise.scores.weights)
    rows = rows[exercise.stump.compute_row_fractions(input_field.node, dataset.values, rows, Progress()) > 0]
    if exercise.classes:
        rows = rows[dataset.y[rows] == input_field.class_code]
    count_text = format_weight(exercise.compute_expected_values()[input_field])
    rows_text = "no row"
    if len(rows):
        noun = "row" if len(rows) == 1 else "rows"
        rows_text = f"{noun} {join_truncated([str(row + 1) for row in rows.tolist()], _MAX_LISTED_ROWS)}"
    working = f"{exercise.format_field_name(input_field)} is {count_text}, from {rows_text}."
    return Answer(count_text.replace(",", ""), working)


def _build_split_answer(exercise: Exercise, decimals: int) -> Answer:
    """Return the best threshold or grouping, with the gains of the best few."""
    search = exercise.split_search
    assert search, "exercise.split_search is None"
    gain_criterion = exercise.criterion.impurity.gain_criterion
    entry = search.format_entry(exercise.best_split)
    ranked_indices = sorted(range(len(search.splits)), key=lambda index: -search.gains[index])
    gain_texts = []
    for index in ranked_indices[:_MAX_LISTED_SPLITS]:
        gain_text = format_split_score(search.gains[index], gain_criterion, decimals)
        gain_texts.append(f"{gain_text} at {search.format_entry(search.splits[index])}")
    if search.has_thresholds:
        lower_text, upper_text = map(search.column.format_threshold, search.get_adjacent_values(exercise.best_split))
        statement = f"The best threshold is {entry}, between {lower_text} and {upper_text}."
    else:
        statement = f"The best grouping is {entry}."
    score_label = CRITERIA[gain_criterion].inline_label
    ranking = f"Of {len(search.splits)} candidates, the highest by {score_label} are {'; '.join(gain_texts)}."
    return Answer(entry, f"{statement} {ranking}")
