"""A student's table, as it is written to CSV."""

import numpy as np
import pandas as pd

from dtviewer.data.encoding.column import Column, Floats
from dtviewer.formatting import format_exact_number
from dtviewer.model.fitted_model import FittedModel


def build_student_table(model: FittedModel) -> pd.DataFrame:
    """Return the rows and columns on the worksheet of `model`, as the text that the sheet prints.

    It is built from the encoded dataset, because the source frame also has unused columns and unbinned numbers.
    """
    dataset = model.training.dataset
    rows = np.flatnonzero(model.training.weights)
    columns = [
        _format_column(column, values[rows]) for column, values in zip(dataset.attributes, dataset.values, strict=True)
    ]
    columns.append(_format_column(dataset.target, dataset.y[rows]))
    if (model.training.weights[rows] != 1).any():
        weight_texts = [format_exact_number(weight) for weight in model.training.weights[rows]]
        columns.append(pd.Series(weight_texts, name=model.training.resolved_config.weight))
    return pd.concat(columns, axis="columns")


def _format_column(column: Column, values: Floats) -> pd.Series:
    """Return `values` with the column's display names, and missing values as empty cells."""
    format_value = column.format_display_value if column.is_categorical else column.format_value
    cells = []
    for value in values:
        cell = None if np.isnan(value) else format_value(value)
        cells.append(cell)
    return pd.Series(cells, name=column.display_name)
