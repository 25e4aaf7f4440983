"""The title and the headings of an ensemble's slide. They describe the whole model, and never one of its trees."""

import numpy as np

from dtviewer.formatting import capitalize_first_letter, elide_middle
from dtviewer.model.evaluation.evaluation import Evaluation
from dtviewer.model.evaluation.table_rows import get_table_rows
from dtviewer.model.explanation.leading_attributes import LeadingAttributes, has_main_effect
from dtviewer.model.explanation.partial_dependence import PartialDependence
from dtviewer.model.fitted_model import FittedModel
from dtviewer.progress import Progress
from dtviewer.text.dependence_text import (
    format_finding_subject,
    format_grid_value,
    format_predicted_quantity,
    format_prediction_pair,
    list_typical_indices,
)
from dtviewer.text.diagnostics.column_notes import list_leaks
from dtviewer.text.diagnostics.slide_text import describe_unsupported_model, format_lesson_title
from dtviewer.text.import_text import format_purpose_title, get_table_row_noun
from dtviewer.text.labels.condition_prose import format_prose_label

_MAX_TITLE_LENGTH = 125  # in characters; at most two lines of a slide
_MIN_TREND_FRACTION = 0.8  # of a curve's range, by which its ends must differ for it to rise or fall
_MIN_SECOND_IMPORTANCE_RATIO = 0.25  # of the first; a weaker attribute is not named beside it


def describe_ensemble_finding(model: FittedModel, evaluation: Evaluation | None, leading: LeadingAttributes) -> str:
    """Return how the prediction depends on the most important attribute, or else which attributes it relies on.

    It says instead if validation supports no finding, or if that attribute probably leaks the target.
    """
    if model.uses_lesson_presentation or not leading.ranking:
        return format_lesson_title(model)
    if warning := describe_unsupported_model(model, evaluation):
        return warning
    column = model.attributes[leading.ranking[0]]
    leaks = list_leaks(model, Progress())
    if any(leak.name == column.name for leak in leaks):
        return f"The {model.noun} relies most on {elide_middle(column.display_name)}, which is likely target leakage"
    # One class's probability is not the finding of a model that tells many apart.
    has_one_outcome = len(model.target.labels) <= 2 or model.positive_class is not None
    if has_one_outcome and leading.dependences and has_main_effect(leading.dependences[0]):
        title = _describe_main_effect(leading.dependences[0])
        if 0 < len(title) <= _MAX_TITLE_LENGTH:
            return title
    return _describe_reliance(model, leading)


def _describe_main_effect(dependence: PartialDependence) -> str:
    """Return the range of the mean prediction over the column's common values, or "" if it rounds to one figure.

    "All else equal" matters: where attributes are correlated, the groups in the table differ by more than this.
    """
    column = dependence.input_column.column
    indices = list_typical_indices(dependence)
    means = dependence.means[indices]
    high, low = format_prediction_pair(dependence.input_column.model, means.max(), means.min())
    if high == low:
        return ""
    subject = format_finding_subject(dependence)
    name = elide_middle(column.display_name)
    extreme_indices = (int(indices[means.argmax()]), int(indices[means.argmin()]))
    if dependence.input_column.is_discrete:
        high_value, low_value = (_format_value(dependence, index) for index in extreme_indices)
        return f"{subject} is {high} where {name} is {high_value} and {low} where it is {low_value}, all else equal"
    if max(extreme_indices) < dependence.present_count:
        first_index, *_, last_index = indices[indices < dependence.present_count].tolist()
        first_mean = float(dependence.means[first_index])
        last_mean = float(dependence.means[last_index])
        if abs(last_mean - first_mean) >= _MIN_TREND_FRACTION * np.ptp(means):
            verb = "rises" if last_mean > first_mean else "falls"
            start, end = format_prediction_pair(dependence.input_column.model, first_mean, last_mean)
            values = f"from {format_grid_value(dependence, first_index)} to {format_grid_value(dependence, last_index)}"
            return f"{subject} {verb} from {start} to {end} with {name} going {values}, all else equal"
    return f"{subject} ranges from {low} to {high} over the common values of {name}, all else equal"


def _format_value(dependence: PartialDependence, index: int) -> str:
    if index >= dependence.present_count:
        return "missing"
    return format_prose_label(format_grid_value(dependence, index))


def _describe_reliance(model: FittedModel, leading: LeadingAttributes) -> str:
    """Return a title that names the one or two attributes that `model` relies on most. It must have a split."""
    target_name = elide_middle(model.target.display_name)
    first_attribute, *other_attributes = leading.ranking
    importances = leading.importances
    if importances is not None and importances[first_attribute] <= 0:
        return f"No single attribute improves the prediction of {target_name}"
    name = elide_middle(model.attributes[first_attribute].display_name)
    title = format_purpose_title(model, f"the {model.noun} relies most on {name}")
    if importances is None or not other_attributes:
        return title
    if importances[other_attributes[0]] < _MIN_SECOND_IMPORTANCE_RATIO * importances[first_attribute]:
        return title
    return f"{title}, then on {elide_middle(model.attributes[other_attributes[0]].display_name)}"


def format_importance_heading(model: FittedModel) -> str:
    """Return the heading above the bars of importance."""
    return f"What the {model.noun} relies on most"


def format_dependence_heading(dependence: PartialDependence) -> str:
    """Return the heading above the curves, which names what they show."""
    return capitalize_first_letter(format_predicted_quantity(dependence.input_column.model, dependence.class_code))


def format_dependence_title(dependences: list[PartialDependence]) -> str:
    """Return the title of a report's curves, whose finding already heads its summary."""
    quantity = format_predicted_quantity(dependences[0].input_column.model, dependences[0].class_code)
    if len(dependences) == 1:
        return f"How the {quantity} depends on {elide_middle(dependences[0].input_column.column.display_name)}"
    return f"How the {quantity} depends on the {len(dependences)} most important attributes"


def describe_dependence_rows(dependences: list[PartialDependence]) -> str:
    """Return the line that names the method of the curves, and says if they are from a sample or omit values."""
    training_row_count = len(get_table_rows(dependences[0].input_column.model).indices)
    row_count = min(dependence.averaged_row_count for dependence in dependences)
    text = "Partial dependence"
    if row_count < training_row_count:
        text += f" on a sample of {row_count:,} rows"
    if any(dependence.omitted_value_count and not dependence.input_column.is_discrete for dependence in dependences):
        text += ", without extreme values"
    return f"{text}: association, not cause"


def describe_example_row(model: FittedModel, class_code: int | None, percentile: int) -> str:
    """Return the sentence that says which row a report's waterfall explains."""
    quantity = format_predicted_quantity(model, class_code)
    return f"An example: the {get_table_row_noun(model)} at the {percentile}th percentile of the {quantity}."
