"""`import_model`, which `docs/commands.md` describes."""

import os
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dtviewer.api.arguments import build_document, convert_array_to_frame, stringify_column_names
from dtviewer.api.grown_estimators import find_grown_model
from dtviewer.api.model import Model
from dtviewer.data.column_names import resolve_column_name
from dtviewer.data.options import ReadOptions
from dtviewer.data.preprocessing.pipeline import make_unique_name
from dtviewer.document.document import Document
from dtviewer.document.edits.model_import import attach_model, create_model_document
from dtviewer.errors import Error
from dtviewer.model.importers.imported_model import ImportedModel
from dtviewer.model.importers.sources import read_model_file, read_model_object
from dtviewer.progress import Progress
from dtviewer.storage.opening import open_document

_UNUSED_TABLE_MESSAGE = (
    "frame and target are not used, because a dtviewer estimator keeps the table that it was fitted to. "
    "To score other rows, pass them to the model's test method."
)


def import_model(source: object, frame: object = None, target: object = None) -> Model:
    """Return the fitted estimator or pipeline `source`, or the model in the file `source`, as a `Model`.

    `frame` is a DataFrame, an array or a file with the model's input columns. `target` is the name of the column that
    it predicts, or that column's values.
    """
    if grown_model := find_grown_model(source):
        if frame is not None or target is not None:
            warnings.warn(_UNUSED_TABLE_MESSAGE, stacklevel=2)
        return grown_model
    if isinstance(source, str | os.PathLike):
        imported_model = read_model_file(Path(source), Progress())
    else:
        imported_model = read_model_object(source)
    has_target_values = np.ndim(target) > 0  # type: ignore[arg-type]
    if frame is None:
        if has_target_values:
            raise Error("The values in target need the rows that they belong to. Pass those as frame.")
        if target is not None:
            imported_model = replace(imported_model, target_name=str(target))
        return Model.from_document(create_model_document(imported_model))

    if isinstance(frame, str | os.PathLike):
        document = open_document(Path(frame), ReadOptions(), Progress())
    else:
        rows = _convert_to_frame(frame, imported_model)
        if has_target_values:
            rows, target = _append_target(rows, target, imported_model)
        document = _build_table_document(rows)
    target_name = None if target is None else resolve_column_name(str(target), document.columns)
    return Model.from_document(attach_model(document, imported_model, target_name))


def _convert_to_frame(rows: object, model: ImportedModel) -> pd.DataFrame:
    """Return `rows` with string column names. The columns of an array take the names of the inputs of `model`."""
    if isinstance(rows, pd.DataFrame):
        return stringify_column_names(rows)
    return convert_array_to_frame(rows, [column.name for column in model.columns])


def _append_target(frame: pd.DataFrame, values: Any, model: ImportedModel) -> tuple[pd.DataFrame, str]:
    """Return `frame` with `values` as a last column, in the order of its rows, and that column's name."""
    shape = np.shape(values)
    if shape[1:] not in ((), (1,)):
        raise Error(f"target must be a column's name or one column of values, not of shape {shape}.")
    if isinstance(values, pd.DataFrame):
        values = values.iloc[:, 0]
    elif len(shape) > 1:
        values = np.ravel(values)
    series = pd.Series(values)
    if len(series) != len(frame):
        raise Error(f"target has {len(series):,} values, but frame has {len(frame):,} rows.")
    name = make_unique_name(str(series.name or model.target_name or "target"), frame.columns)
    return frame.assign(**{name: series.array}), name


def _build_table_document(frame: pd.DataFrame) -> Document:
    if frame.columns.empty:
        raise Error("frame has no columns.")
    return build_document(frame, frame.columns[-1], (), {})
