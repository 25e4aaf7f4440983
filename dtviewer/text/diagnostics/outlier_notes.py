"""The note and the slide's caveat on extreme values of a numeric target."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from dtviewer.data.encoding.dataset import Dataset
from dtviewer.data.transforms import Transform
from dtviewer.document.document import Document
from dtviewer.document.edits.value_edits import apply_transform
from dtviewer.formatting import format_list, format_rounded_number, quote_text
from dtviewer.model.evaluation.node_counts import has_training_rows
from dtviewer.model.evaluation.outliers import find_target_outliers
from dtviewer.model.fitted_model import FittedModel
from dtviewer.text.diagnostics.table_notes import Note, NoteAction

_VALUE_DIGITS = 7  # significant digits, which hide the rounding error of undoing a logarithm
_MEDIAN_DIGITS = 3


def iterate_outlier_notes(model: FittedModel) -> Iterator[Note]:
    """Yield one note that names the target's outliers, if it has any."""
    if model.training_context is None:
        return
    dataset = model.training.dataset
    rows = find_target_outliers(dataset)
    if not rows:
        return
    target = quote_text(dataset.target.name)
    y = dataset.y[dataset.labelled_rows]
    median = _format_target_value(dataset, float(np.median(y)), _MEDIAN_DIGITS)
    subject = f"The {model.noun} and its score" if has_training_rows(model) else "The score"
    if len(rows) == 1:
        text = f"{target} has an outlier in {_format_rows(dataset, rows)}, against a median of {median}."
        text += f" {subject} may depend on that row alone."
        label = "Exclude the row"
    else:
        text = f"{target} has outliers in {_format_rows(dataset, rows)}, against a median of {median}."
        text += f" {subject} may depend on those rows alone."
        label = "Exclude the rows"
    actions = [NoteAction(label, partial(_exclude_rows, rows=rows))]
    # A logarithm needs positive values, and shrinks only the upper tail.
    can_transform = not (dataset.target.transform or model.model_import)
    if can_transform and y.min() > 0 and (dataset.y[rows] > np.median(y)).all():
        take_logarithms = partial(apply_transform, name=dataset.target.name, transform=Transform("log"))
        actions.append(NoteAction("Take logarithms", take_logarithms))
    yield Note(text, tuple(actions), is_warning=True)


def list_outlier_rows(model: FittedModel) -> list[int]:
    """Return the training rows whose target is an outlier; none if `model` does not have its training rows."""
    return find_target_outliers(model.training.dataset) if has_training_rows(model) else []


def list_outlier_caveats(model: FittedModel) -> list[str]:
    """Return a phrase for a slide's footnote that names the target's outliers, if it has any."""
    rows = list_outlier_rows(model)
    if not rows:
        return []
    noun = "outlier" if len(rows) == 1 else "outliers"
    return [f"splits and means may depend on the {noun} in {_format_rows(model.training.dataset, rows)}"]


def _exclude_rows(document: Document, rows: list[int]) -> Document:
    return document.with_settings(excluded_rows=document.config.excluded_rows.union(rows))


def _format_rows(dataset: Dataset, rows: list[int]) -> str:
    """Return the numbers of `rows`, as the table shows them, each with its target value."""
    items = [f"{row + 1:,} ({_format_target_value(dataset, float(dataset.y[row]), _VALUE_DIGITS)})" for row in rows]
    noun = "row" if len(rows) == 1 else "rows"
    return f"{noun} {format_list(items)}"


def _format_target_value(dataset: Dataset, value: float, significant_digits: int) -> str:
    """Return the encoded `value` on the scale of the table, which has no logarithm applied."""
    if dataset.target.is_duration:
        return dataset.target.format_display_value(value)
    return format_rounded_number(math.exp(value) if dataset.target.transform else value, significant_digits)
