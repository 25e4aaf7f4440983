"""The values that `Model.compute_partial_dependence` takes, and the Series that it returns."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from dtviewer.data.encoding.column import UNSEEN_CODE, Floats
from dtviewer.errors import Error
from dtviewer.formatting import format_names, quote_text
from dtviewer.model.explanation.input_column import InputColumn
from dtviewer.model.explanation.partial_dependence import (
    compute_mean_predictions,
    compute_value_distribution,
    select_grid,
)
from dtviewer.progress import Progress
from dtviewer.text.dependence_text import format_predicted_quantity


def build_dependence_series(
    input_column: InputColumn, values: Iterable[object] | None, class_code: int | None
) -> pd.Series:
    """Return the exact partial dependence at `values`, or if that is None, at a grid of the column's own values."""
    if values is None:
        grid = select_grid(input_column, compute_value_distribution(input_column))
        index = input_column.decode_values(grid)
    else:
        if not pd.api.types.is_list_like(values):
            raise Error(f"values must be a list of values of {quote_text(input_column.column.name)}, not {values!r}.")
        index = pd.Index(list(values), name=input_column.column.name, tupleize_cols=False)
        grid = _encode_values(input_column, index)
    means = compute_mean_predictions(input_column, grid, class_code, Progress()) if len(grid) else np.empty(0)
    return pd.Series(means, index, name=f"mean {format_predicted_quantity(input_column.model, class_code)}")


def _encode_values(input_column: InputColumn, values: pd.Index) -> Floats:
    """Return `values` in the encoding of `input_column`. Raise `Error` if the column cannot hold one of them."""
    column = input_column.column
    grid = column.encode_series(pd.Series(_replace_bin_labels(input_column, values), name=column.name))
    if column.is_categorical and (grid == UNSEEN_CODE).any():
        unknown_value = values[int(np.argmax(grid == UNSEEN_CODE))]
        raise Error(
            f"No training row has the value {quote_text(unknown_value)} in {quote_text(column.name)}. "
            f"Its values are {format_names(column.labels)}."
        )
    return grid


def _replace_bin_labels(input_column: InputColumn, values: pd.Index) -> pd.Index | list[object]:
    """Return `values` with the label of each of the column's bins replaced by a number in that bin."""
    transform = input_column.transform
    if transform is None or not transform.is_binning:
        return values
    numbers = np.array([*transform.thresholds, np.nextafter(transform.thresholds[-1], np.inf)])
    values_by_label = dict(zip(transform.labels, input_column.decode_values(numbers), strict=True))
    return [values_by_label.get(value, value) for value in values]
