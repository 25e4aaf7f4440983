"""Partial dependence in words and as a table. The words describe the model's predictions, and never a cause."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from dtviewer.data.encoding.column import Ints
from dtviewer.data.source_table import ColumnType
from dtviewer.formatting import elide_middle, format_count, format_percent, quote_text
from dtviewer.model.evaluation.table_rows import get_table_rows
from dtviewer.model.explanation.partial_dependence import PartialDependence
from dtviewer.model.fitted_model import FittedModel
from dtviewer.text.import_text import get_table_row_noun
from dtviewer.text.labels.outcome_name import format_outcome_name, quote_outcome
from dtviewer.text.labels.plain_language import format_exact_quantity, format_rounded_quantity
from dtviewer.text.labels.rate_name import is_rate_noun

MISSING_LABEL = "(missing)"
_TYPICAL_QUANTILES = np.array([0.05, 0.95])  # a title quotes no number outside them
_MIN_TYPICAL_CATEGORY_FRACTION = 0.02
_DIGIT_COUNTS = range(3, 8)  # significant digits; more than the first only to tell two predictions apart
_MIN_VALUE_DIGITS = 3
_PLATEAU_TOLERANCE = 1e-9  # relative to the range of the curve
_NO_CAUSE_SENTENCE = "This describes the model, not cause and effect."


def format_predicted_quantity(model: FittedModel, class_code: int | None) -> str:
    """Return what the curves show, as in "predicted price" or "predicted probability of churn"."""
    if class_code is None:
        return f"predicted {elide_middle(model.target.display_name)}"
    outcome_name = format_outcome_name(model.target, class_code)
    outcome_text = outcome_name if is_rate_noun(outcome_name) else quote_outcome(model.target, class_code)
    return f"predicted probability of {outcome_text}"


def format_prediction(model: FittedModel, prediction: float, digits: int = _DIGIT_COUNTS[0]) -> str:
    """Return a probability as a percentage, or a predicted number to `digits` significant digits with its unit."""
    if model.is_regression:
        return format_rounded_quantity(model.target, prediction, digits)
    return format_percent(prediction)


def format_grid_value(dependence: PartialDependence, index: int) -> str:
    """Return the value at `index` of the grid as it is drawn."""
    column = dependence.input_column.column
    value = float(dependence.grid[index])
    if np.isnan(value):
        return MISSING_LABEL
    if column.column_type is not ColumnType.NUMBER:
        return column.format_display_value(value)
    if column.decimal_count is None:
        # Values that are far from zero need more digits to differ.
        span = float(np.nanmax(dependence.grid) - np.nanmin(dependence.grid))
        extra_digit_count = int(np.log10(max(1.0, abs(value) / span))) if span else 0
        return format_rounded_quantity(column, value, _MIN_VALUE_DIGITS + extra_digit_count)
    return format_exact_quantity(column, value)


def describe_dependence(dependence: PartialDependence) -> str:
    """Return the finding: the highest and the lowest mean prediction, among the values that many rows have."""
    model = dependence.input_column.model
    name = elide_middle(dependence.input_column.column.display_name)
    if not dependence.input_column.is_used:
        return f"The {model.noun} does not use {name}"
    subject = format_finding_subject(dependence)
    indices = list_typical_indices(dependence)
    means = dependence.means[indices]
    high_text, low_text = format_prediction_pair(model, means.max(), means.min())
    if high_text == low_text:
        return f"{subject} averages {high_text} at any common value of {name}"
    high_setting = _format_setting(dependence, int(indices[means.argmax()]))
    low_setting = _format_setting(dependence, int(indices[means.argmin()]))
    return f"{subject} averages {high_text} with {name} set to {high_setting}, against {low_text} with {low_setting}"


def describe_largest_dependence(dependences: Sequence[PartialDependence]) -> str:
    """Return the finding of the one of `dependences` whose mean prediction varies most over its common values."""
    return describe_dependence(
        max(dependences, key=lambda dependence: np.ptp(dependence.means[list_typical_indices(dependence)]))
    )


def describe_constant_model(model: FittedModel) -> str:
    """Return why a model without a split has no chart."""
    return f"The {model.noun} has no split, so its prediction depends on no attribute."


def describe_method(dependence: PartialDependence, marked_row: int | None) -> str:
    """Return the caption of one column's chart: its rows, its samples, any `marked_row` and what it leaves out."""
    input_column = dependence.input_column
    model = input_column.model
    marks = "dots" if input_column.is_discrete else "lines"
    curve_count = len(dependence.curve_rows)
    curve_text = "each row" if curve_count == dependence.averaged_row_count else f"a sample of {curve_count} rows"
    sentences = [f"The mean over {_format_averaged_rows([dependence])}, with grey {marks} for {curve_text}."]
    if marked_row is not None:
        sentences.append(f"The thin solid line is row {marked_row + 1:,}.")
    if input_column.dependent_indices:
        sentences.append("The columns that are computed from it change with it.")
    if model.preprocessor.pipeline.list_source_inputs(input_column.column.name) != [input_column.column.name]:
        sentences.append("The columns that it is computed from keep their values.")
    if dependence.omitted_value_count and not input_column.is_discrete:
        omitted_text = format_count(dependence.omitted_value_count, "extreme value is", "extreme values are")
        sentences.append(f"{omitted_text} off the axis.")
    if not dependence.has_every_step:
        sentences.append(f"The model is evaluated at {dependence.present_count} values.")
    return " ".join([*sentences, _NO_CAUSE_SENTENCE])


def describe_overview_method(dependences: Sequence[PartialDependence]) -> str:
    """Return the caption of the small multiples of `dependences`."""
    quantity = format_predicted_quantity(dependences[0].input_column.model, dependences[0].class_code)
    sentences = [
        f"Partial dependence: the mean {quantity} over {_format_averaged_rows(dependences)}, on one scale.",
        "Grey bars show where the rows lie.",
    ]
    if any(dependence.omitted_value_count and not dependence.input_column.is_discrete for dependence in dependences):
        sentences.append("Extreme values are off the axis.")
    return " ".join([*sentences, _NO_CAUSE_SENTENCE])


def build_dependence_frame(dependences: Sequence[PartialDependence]) -> pd.DataFrame:
    """Return a row for each grid value of each of `dependences`. A missing value is an empty cell."""
    frames = []
    for dependence in dependences:
        input_column = dependence.input_column
        quantity = format_predicted_quantity(input_column.model, dependence.class_code)
        is_number = input_column.column.input_type is ColumnType.NUMBER
        values = [
            value if is_number or np.isnan(value) else input_column.column.format_value(value)
            for value in dependence.grid.tolist()
        ]
        columns = {"attribute": input_column.column.name, "value": values, f"mean {quantity}": dependence.means}
        frames.append(pd.DataFrame(columns))
    return pd.concat(frames, ignore_index=True)


def _format_averaged_rows(dependences: Sequence[PartialDependence]) -> str:
    row_count = len(get_table_rows(dependences[0].input_column.model).indices)
    averaged_counts = {dependence.averaged_row_count for dependence in dependences}
    rows_text = format_count(row_count, get_table_row_noun(dependences[0].input_column.model))
    if min(averaged_counts) == row_count:
        return rows_text
    qualifier = "at least " if len(averaged_counts) > 1 else ""
    return f"a sample of {qualifier}{min(averaged_counts):,} of the {rows_text}"


def format_finding_subject(dependence: PartialDependence) -> str:
    """Return the subject of a finding, as in "The prediction of price" or "The probability of “Adelie”"."""
    model = dependence.input_column.model
    if dependence.class_code is None:
        return f"The prediction of {elide_middle(model.target.display_name)}"  # agrees with a plural name too
    outcome_name = format_outcome_name(model.target, dependence.class_code)
    if is_rate_noun(outcome_name):
        return f"The predicted {outcome_name} rate"
    return f"The probability of {quote_outcome(model.target, dependence.class_code)}"


def format_prediction_pair(model: FittedModel, high: float, low: float) -> tuple[str, str]:
    """Return `high` and `low` with the fewest digits that tell them apart, or else with the fewest."""
    pairs = [
        (format_prediction(model, high, digits), format_prediction(model, low, digits)) for digits in _DIGIT_COUNTS
    ]
    return next((pair for pair in pairs if pair[0] != pair[1]), pairs[0])


def list_typical_indices(dependence: PartialDependence) -> Ints:
    """Return the indices of the grid values that enough rows have, or lie near, for a title to rest on them."""
    distribution = dependence.distribution
    grid = dependence.grid
    is_typical = np.isnan(grid) & (distribution.missing_fraction >= _TYPICAL_QUANTILES[0])
    if dependence.input_column.is_discrete:
        is_typical[: dependence.present_count] = distribution.fractions >= _MIN_TYPICAL_CATEGORY_FRACTION
    elif dependence.present_count:
        low, high = distribution.compute_quantiles(_TYPICAL_QUANTILES)
        is_typical |= (grid >= low) & (grid <= high)
    return np.flatnonzero(is_typical) if np.count_nonzero(is_typical) > 1 else np.arange(len(grid))


def _format_setting(dependence: PartialDependence, index: int) -> str:
    """Return the grid value at `index`, or the bound of the range around it if the curve is level to an end."""
    if index >= dependence.present_count:
        return "a missing value"
    if dependence.input_column.column.is_categorical:
        return quote_text(format_grid_value(dependence, index))
    means = dependence.means[: dependence.present_count]
    is_level = np.abs(means - means[index]) <= _PLATEAU_TOLERANCE * np.ptp(dependence.means)
    if is_level.all():
        return "any value"
    is_date = dependence.input_column.column.column_type is ColumnType.DATE
    last_low_index = int(is_level.argmin()) - 1
    first_high_index = len(means) - int(is_level[::-1].argmin())
    if index <= last_low_index and last_low_index > 0:
        return f"{format_grid_value(dependence, last_low_index)} or {'earlier' if is_date else 'less'}"
    if first_high_index <= index and first_high_index < len(means) - 1:
        return f"{format_grid_value(dependence, first_high_index)} or {'later' if is_date else 'more'}"
    return format_grid_value(dependence, index)
