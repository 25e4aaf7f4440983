"""The prediction for one row in words, with how it changes when the row is edited."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dtviewer.data.encoding.column import Column
from dtviewer.formatting import elide_middle, format_count, format_list, format_percent, format_rounded_number
from dtviewer.model.evaluation.node_counts import has_training_rows
from dtviewer.model.explanation.row_prediction import RowPrediction
from dtviewer.model.fitted_model import FittedModel
from dtviewer.text.decision_path import DecisionPath
from dtviewer.text.labels.outcome_name import quote_outcome
from dtviewer.text.labels.plain_language import format_rounded_value

_MAX_NOTES = 4
_MAX_VALUE_LENGTH = 24
_PREDICTION_DIGITS = 4
_CHANGE_TOLERANCE = 1e-9  # of a probability, or relative to a number


def format_prediction_heading(
    model: FittedModel, decision_path: DecisionPath, row: int | None, *, is_edited: bool
) -> str:
    """Return the headline for the table's `row`, or for typed values if it is None."""
    sample_text = "this case"
    if row is not None:
        sample_text = f"edited row {row + 1:,}" if is_edited else f"row {row + 1:,}"
    target_name = elide_middle(model.target.display_name)
    node_text = "" if model.ensemble else f" (node {decision_path.terminal_node:,})"
    return f"Predicted {target_name} for {sample_text}: {elide_middle(decision_path.prediction)}{node_text}"


def explain_prediction(model: FittedModel, decision_path: DecisionPath, row: int | None) -> list[str]:
    """Return a sentence each for the true value of `row`, a regression forest's range, the rule and the notes."""
    sentences = []
    if row is not None and model.training_context and row < len(model.training.weights):
        sentences.append(_describe_true_value(model, row))
    votes = decision_path.votes
    if votes is not None and model.is_regression:
        low = format_rounded_value(model.target, float(votes.min()))
        high = format_rounded_value(model.target, float(votes.max()))
        tree_text = format_count(len(votes), "tree")
        sentences.append(f"The mean of {tree_text}, whose predictions range from {low} to {high}.")
    if decision_path.rule:
        sentences.append(f"{decision_path.rule}.")
    return [*sentences, *decision_path.notes[:_MAX_NOTES]]


def describe_prediction_change(model: FittedModel, original: RowPrediction, decision_path: DecisionPath) -> str:
    """Return how the prediction of `decision_path` differs from `original`.

    For classes it gives the probability of the positive class, or else of the class that was first predicted.
    """
    if decision_path.class_probabilities is None:
        change = decision_path.predicted_value - original.prediction
        if abs(change) <= _CHANGE_TOLERANCE * abs(original.prediction):
            return "The prediction is unchanged."
        change_text = format_rounded_value(model.target, abs(change))
        original_text = format_rounded_value(model.target, original.prediction, _PREDICTION_DIGITS)
        return f"{'Up' if change > 0 else 'Down'} {change_text} from {original_text}."
    class_code = int(original.prediction) if model.positive_class is None else model.positive_class
    original_probability = float(original.estimates[class_code])
    probability = float(decision_path.class_probabilities[class_code])
    subject = f"The probability of {quote_outcome(model.target, class_code)}"
    if abs(probability - original_probability) <= _CHANGE_TOLERANCE:
        return f"{subject} stays at {format_percent(probability)}."
    original_text = format_percent(original_probability)
    probability_text = format_percent(probability)
    verb = "rises" if probability > original_probability else "falls"
    if probability_text == original_text:
        point_text = format_rounded_number(100 * abs(probability - original_probability), 1)
        return f"{subject} {verb} by {point_text} points."
    return f"{subject} {verb} from {original_text} to {probability_text}."


def format_input_name(column: Column) -> str:
    """Return the display name of the values that `column` is given, which are not logarithms even if it takes them."""
    return replace(column, transform=None).display_name


def describe_edits(edits: Sequence[tuple[Column, str, str]]) -> str:
    """Return the sentence that lists `edits`, each a column with its original text and its new one."""
    phrases = [
        f"{elide_middle(format_input_name(column))} from {_format_text(original_text)} to {_format_text(text)}"
        for column, original_text, text in edits
    ]
    return f"The edit changes {format_list(phrases)}."


def _format_text(text: str) -> str:
    return elide_middle(text, _MAX_VALUE_LENGTH) or "missing"


def _describe_true_value(model: FittedModel, row: int) -> str:
    value = model.training.dataset.y[row]
    if not has_training_rows(model):
        if np.isnan(value):
            return "This row is not scored."
        return f"The actual value of this row is {elide_middle(model.target.format_display_value(value))}."
    if np.isnan(value):
        return "This is not a training row."
    return f"This is a training row, whose actual value is {elide_middle(model.target.format_display_value(value))}."
