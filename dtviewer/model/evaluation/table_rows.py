"""The rows of a table that a model is explained on. Those of an imported model need no target."""

from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.errors import Error
from dtviewer.model.fitted_model import FittedModel


class TableRows(NamedTuple):
    """The rows in use of a model's table."""

    indices: Ints
    weights: Floats  # by row of the whole table; 0 for one that is not in use


def get_table_rows(model: FittedModel) -> TableRows:
    """Return the rows that have a target or, if the table has none, those that pass its filters. There may be none."""
    if model.training_context or model.model_import is None:
        dataset = model.training.dataset
        return TableRows(dataset.labelled_rows, dataset.weights)
    filter_mask = model.preprocessor.training_mask
    weights = np.ones(model.table_values.shape[1]) if filter_mask is None else filter_mask.astype(np.float64)
    return TableRows(np.flatnonzero(weights), weights)


def require_table_rows(model: FittedModel) -> TableRows:
    """Return the result of `get_table_rows`. Raise `Error` if there is no row."""
    table_rows = get_table_rows(model)
    if not len(table_rows.indices):
        raise Error("That needs a table with rows of the model's inputs, and this model has none.")
    return table_rows
