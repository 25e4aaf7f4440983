"""The exercise on choosing a threshold, on a small table that is made for it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dtviewer.data.encoding.column import DisplayNames, Floats
from dtviewer.formatting import format_weight
from dtviewer.model.config import ModelConfig
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.split_enumeration import ScoredSplit, enumerate_splits
from dtviewer.model.inspection.split_scores import NodeScores, compute_node_scores
from dtviewer.teaching.assignments.questions import create_field_question, create_number_question, round_tolerance
from dtviewer.teaching.assignments.records import (
    ExerciseContext,
    HomeworkExercise,
    Question,
    QuestionGroup,
    SummaryCell,
    TextTable,
    WorkingStep,
    WrongNumber,
)
from dtviewer.teaching.derivations.class_counts import format_class_counts
from dtviewer.teaching.derivations.node_tables import get_score_headings
from dtviewer.teaching.homework_options import OPTIONAL_EXERCISES
from dtviewer.teaching.practice.exercises import FieldType, InputField, create_exercises
from dtviewer.teaching.variant_tables import NumberGrid, find_number_grid
from dtviewer.teaching.variants import MIN_SCORE_MARGIN
from dtviewer.text.node_text import format_mean
from dtviewer.text.split_reason import format_split_score

_ROW_COUNT = 8
_REGRESSION_ROW_COUNT = 6  # a variance takes longer than an entropy
_CLASS_CHANGE_COUNT = 3  # between adjacent rows; fixed, since a student may score only those thresholds
_MAX_REGRESSION_TARGET = 20
_DEFAULT_GRID = NumberGrid(start=10.0, step=1.0, size=90)
_DEFAULT_ATTRIBUTE_NAME = "Measurement"
_TOLERANCE_FRACTION = 0.1  # of the smallest difference between two values
# The columns of the frame that is fitted. Their display names come from the lesson.
_ATTRIBUTE = "x"
_TARGET = "y"


class _ThresholdTable(NamedTuple):
    """A table with one numeric attribute, with its stump and the score of every threshold."""

    model: FittedModel
    scores: NodeScores
    scored_splits: list[ScoredSplit]  # by ascending threshold

    @property
    def best_split(self) -> ScoredSplit:
        """The threshold with the highest gain."""
        return max(self.scored_splits, key=lambda scored_split: scored_split.gain)


def create_threshold_exercise(context: ExerciseContext, rng: np.random.Generator) -> HomeworkExercise:
    """Return an exercise whose best threshold leads all others by a margin."""
    table = _draw_clear_table(context, rng)
    dataset = table.model.training.dataset
    column = dataset.attributes[0]
    criterion = table.model.criterion
    headings = get_score_headings(criterion, notation=context.notation)
    given_cells = [[column.display_name, dataset.target.display_name]]
    for value, y in zip(dataset.values[0], dataset.y, strict=True):
        given_cells.append([column.format_display_value(value), dataset.target.format_display_value(y)])
    form_cells = [["Threshold", "Rows ≤", "Rows >", *headings]]
    form_cells += [[""] * len(form_cells[0])] * len(table.scored_splits)
    working_table = _build_working_table(context, table, form_cells[0])
    threshold_text, *_, gain_text = working_table.cells[working_table.bold_rows[0]]
    threshold = table.best_split.split.thresholds[0]
    statement = (
        f"These rows are separate from the first table. Try a threshold midway between each two adjacent values of "
        f"{column.display_name}, and find the one with the highest {criterion.inline_label}."
    )
    gain_label = f"Its {criterion.inline_label}"
    return HomeworkExercise(
        title=OPTIONAL_EXERCISES["threshold"],
        statement=[statement],
        given=TextTable(given_cells),
        form=TextTable(form_cells),
        answer_labels=["Best threshold", gain_label],
        question_groups=[QuestionGroup("", _list_questions(context, table, gain_label))],
        working=[WorkingStep("", working_table)],
        summary=[
            SummaryCell("threshold", column.format_value(threshold), "Threshold", threshold_text),
            SummaryCell("threshold_gain", f"{table.best_split.gain:z.{context.decimals}f}", "Its gain", gain_text),
        ],
    )


def _draw_clear_table(context: ExerciseContext, rng: np.random.Generator) -> _ThresholdTable:
    """Return a random table whose best threshold leads by the margin, and has at least two rows on each side."""
    model = context.model
    attribute_name, grid = _select_attribute(model)
    config = _create_config(model, attribute_name)
    while True:
        context.progress.check_cancelled()
        targets = _draw_targets(model, rng)
        frame = pd.DataFrame({_ATTRIBUTE: grid.sample_values(len(targets), rng), _TARGET: targets})
        stump_model = FitPipeline(frame).fit(config, context.progress)
        scores = compute_node_scores(stump_model, 0, context.progress)
        table = _ThresholdTable(stump_model, scores, enumerate_splits(scores, 0, context.progress).scored_splits)
        gains = sorted(scored_split.gain for scored_split in table.scored_splits)
        margin = MIN_SCORE_MARGIN
        if model.tree.is_regression:
            margin *= float(frame[_TARGET].var(ddof=0))
        if gains[-1] - gains[-2] > margin and min(table.best_split.branch_weights) > 1:
            return table


def _select_attribute(model: FittedModel) -> tuple[str, NumberGrid]:
    """Return the name and the values of the first numeric attribute that has enough values, or made-up ones."""
    for column, values in zip(model.attributes, model.training.dataset.values, strict=True):
        grid = find_number_grid(column, values[model.training.weights > 0])
        if grid and grid.size >= 2 * _ROW_COUNT:
            return column.display_name, grid
    return _DEFAULT_ATTRIBUTE_NAME, _DEFAULT_GRID


def _create_config(model: FittedModel, attribute_name: str) -> ModelConfig:
    """Return the config of a stump that has midway thresholds, and the impurity and the target's names of `model`."""
    target = model.tree.target
    class_names = dict(zip(target.labels, target.display_labels, strict=True))
    display_names = {_ATTRIBUTE: DisplayNames(attribute_name), _TARGET: DisplayNames(target.display_name, class_names)}
    config = ModelConfig(_TARGET, display_names=display_names)
    return config.with_changes(algorithm="id3", criterion=model.criterion.impurity.gain_criterion, max_depth=1)


def _draw_targets(model: FittedModel, rng: np.random.Generator) -> "Floats | pd.Categorical":
    """Return the targets in order of the attribute: small integers, or runs of two of the lesson's classes."""
    if model.tree.is_regression:
        return rng.integers(1, _MAX_REGRESSION_TARGET + 1, _REGRESSION_ROW_COUNT).astype(np.float64)
    labels = model.tree.target.labels
    run_starts = np.sort(rng.choice(np.arange(1, _ROW_COUNT), _CLASS_CHANGE_COUNT, replace=False))
    run_indices = np.searchsorted(run_starts, np.arange(_ROW_COUNT), side="right")
    class_codes = rng.choice(len(labels), 2, replace=False)[run_indices % 2]
    return pd.Categorical([labels[code] for code in class_codes])


def _build_working_table(context: ExerciseContext, table: _ThresholdTable, headings: list[str]) -> TextTable:
    """Return each threshold with its two sides and its scores, and the best in bold."""
    tree = table.model.tree
    criterion_name = table.scores.resolved_config.criterion
    # The counts are written in the lesson's order and notation, although this table has only two of its classes.
    lesson_scores = compute_node_scores(context.model, 0, context.progress)
    lesson_labels = context.model.tree.target.labels
    lesson_codes = [lesson_labels.index(label) for label in tree.target.labels]
    cells = [headings]
    for scored_split in table.scored_splits:
        row = [tree.attributes[0].format_threshold(scored_split.split.thresholds[0])]
        for weight, values in zip(scored_split.branch_weights, scored_split.branch_values, strict=True):
            if tree.is_regression:
                row.append(f"[n = {format_weight(weight)}, mean {format_mean(tree, float(values[0]))}]")
            else:
                class_weights = np.bincount(lesson_codes, values, len(lesson_labels)).astype(np.float64)
                row.append(format_class_counts(class_weights, lesson_scores, context.notation))
        for score in (scored_split.conditional_impurity, scored_split.gain):
            row.append(format_split_score(score, criterion_name, context.decimals))
        cells.append(row)
    best_index = int(np.argmax([scored_split.gain for scored_split in table.scored_splits]))
    return TextTable(cells, bold_rows=[best_index + 1])


def _list_questions(context: ExerciseContext, table: _ThresholdTable, gain_label: str) -> list[Question]:
    """Return the questions on the best threshold and on its gain."""
    values = table.model.training.dataset.values[0]
    tolerance = round_tolerance(_TOLERANCE_FRACTION * float(np.diff(values).min()))
    wrong_numbers = [
        WrongNumber(scored_split.split.thresholds[0], "Another threshold scores higher.")
        for scored_split in table.scored_splits
    ]
    midpoint_feedback = "That is a row's own value. Put the threshold midway between two adjacent values."
    wrong_numbers += [WrongNumber(value, midpoint_feedback) for value in values.tolist()]
    best_split = table.best_split
    exercise = create_exercises(table.model, table.scores, 0, context.progress)[0]
    return [
        create_number_question(
            "Best threshold", best_split.split.thresholds[0], tolerance, wrong_numbers, is_exact=True
        ),
        create_field_question(gain_label, exercise, InputField(FieldType.GAIN), best_split.gain),
    ]
