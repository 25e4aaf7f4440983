"""The exercise on predicting new examples with the tree that the student has grown."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.model.tree.tree import Tree
from dtviewer.teaching.assignments.growth_exercise import format_path_conditions
from dtviewer.teaching.assignments.questions import create_number_question, round_tolerance
from dtviewer.teaching.assignments.records import (
    ChoiceQuestion,
    ExerciseContext,
    HomeworkExercise,
    Question,
    QuestionGroup,
    SummaryCell,
    TextTable,
    WorkingStep,
    WrongNumber,
)
from dtviewer.teaching.homework_options import OPTIONAL_EXERCISES
from dtviewer.text.node_text import format_prediction, list_tied_classes

_EXAMPLE_NAMES = ("a", "b", "c")
_DRAW_COUNT = 200
_RELATIVE_TOLERANCE = 0.01  # of the target's standard deviation
_WRONG_LEAF_FEEDBACK = "That is another leaf's prediction. Follow the example's own values down from the root."


class _Example(NamedTuple):
    """A new row, and the leaf that it reaches."""

    values: Floats  # encoded, shape (attribute_count,)
    leaf: int
    is_training_row: bool


def create_classification_exercise(context: ExerciseContext, rng: np.random.Generator) -> HomeworkExercise:
    """Return an exercise with three rows, each of which reaches a leaf."""
    tree = context.model.tree
    target_name = tree.target.display_name
    examples = _select_examples(tree, _draw_examples(context, rng))
    given_cells = [["Example", *(column.display_name for column in tree.attributes)]]
    working_cells = [["Example", "Path", target_name]]
    questions = []
    for name, example in zip(_EXAMPLE_NAMES, examples, strict=False):
        cells = [
            "?" if np.isnan(value) else column.format_display_value(value)
            for column, value in zip(tree.attributes, example.values, strict=True)
        ]
        prediction = format_prediction(tree, example.leaf)
        given_cells.append([name, *cells])
        working_cells.append([name, format_path_conditions(tree, example.leaf) or "The root is a leaf", prediction])
        questions.append(_create_question(tree, f"Prediction for example {name}", example.leaf))
    predictions = "; ".join(row[-1] for row in working_cells[1:])
    title = "Predict new examples" if tree.is_regression else OPTIONAL_EXERCISES["classify"]
    return HomeworkExercise(
        title=title,
        statement=[f"Use the tree that you have grown to predict {target_name} for each of these examples."],
        given=TextTable(given_cells),
        answer_labels=[f"Example {row[0]}" for row in given_cells[1:]],
        question_groups=[QuestionGroup("", questions)],
        working=[WorkingStep("", TextTable(working_cells))],
        summary=[SummaryCell("examples", predictions, "Examples", predictions)],
    )


def _draw_examples(context: ExerciseContext, rng: np.random.Generator) -> list[_Example]:
    """Return random combinations of the table's values, and then its own rows, where they reach exactly one leaf."""
    model = context.model
    training_values = model.training.dataset.values[:, model.training.weights > 0]
    random_columns = []
    for values in training_values:
        known_values = values[~np.isnan(values)]
        random_columns.append(rng.choice(known_values if len(known_values) else values, _DRAW_COUNT))
    all_values = np.hstack([np.array(random_columns), training_values])
    training_rows = {values.tobytes() for values in training_values.T}
    examples = {}
    for values in all_values.T:
        key = values.tobytes()
        if key not in examples and (leaf := _find_leaf(model.tree, values)) is not None:
            examples[key] = _Example(values, leaf, is_training_row=key in training_rows)
    return list(examples.values())


def _find_leaf(tree: Tree, values: Floats) -> int | None:
    """Return the leaf that the encoded `values` reach, or None if a split has no single branch for them."""
    node = 0
    while not tree.is_leaf[node]:
        split = tree.get_split(node)
        value = float(values[split.attribute])
        # The learner routes a category that no training row brought here, but a student's tree has no branch for it.
        if split.groups and not any(value in group for group in split.groups):
            return None
        branch = tree.select_branch(node, value)
        if branch < 0:
            return None
        node = tree.get_children(node)[branch]
    return node


def _select_examples(tree: Tree, examples: list[_Example]) -> list[_Example]:
    """Return a few of `examples`, preferring clear predictions, the longest paths, different leaves and new rows.

    All variants have the same depth, so their paths are equally long.
    """
    tied_leaves = set()
    if not tree.is_regression:
        tied_leaves = {leaf for leaf in range(len(tree)) if len(list_tied_classes(tree, leaf)) > 1}
    leaf_counts: Counter[int] = Counter()

    def rank_example(index: int) -> tuple[bool, int, int, bool]:
        example = examples[index]
        leaf = example.leaf
        return leaf in tied_leaves, -tree.get_depth(leaf), leaf_counts[leaf], example.is_training_row

    remaining_indices = list(range(len(examples)))
    selected_indices = []
    for _ in range(min(len(_EXAMPLE_NAMES), len(examples))):
        index = min(remaining_indices, key=rank_example)
        remaining_indices.remove(index)
        selected_indices.append(index)
        leaf_counts[examples[index].leaf] += 1
    return [examples[index] for index in sorted(selected_indices)]


def _create_question(tree: Tree, label: str, leaf: int) -> Question:
    """Return the question whose answer is the prediction of `leaf`."""
    prediction = float(tree.predictions[leaf])
    if not tree.is_regression:
        labels = tree.target.display_labels
        feedback = ["" if code == prediction else _WRONG_LEAF_FEEDBACK for code in range(len(labels))]
        return ChoiceQuestion(label, labels, int(prediction), feedback)
    standard_deviation = float(np.sqrt(tree.get_risk(0) / tree.get_weight(0)))
    tolerance = round_tolerance(_RELATIVE_TOLERANCE * (standard_deviation or 1.0))
    wrong_numbers = [WrongNumber(mean, _WRONG_LEAF_FEEDBACK) for mean in tree.predictions[tree.is_leaf].tolist()]
    return create_number_question(label, prediction, tolerance, wrong_numbers)
