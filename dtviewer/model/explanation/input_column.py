"""A column of the training table that a model reads, directly or through computed columns, in the table's units."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from dtviewer.data.column_names import resolve_column_name
from dtviewer.data.encoding.column import Column, Floats, Ints, encode_training_column
from dtviewer.data.inference.numbers import are_integers
from dtviewer.data.source_table import ColumnType
from dtviewer.data.transforms import Transform
from dtviewer.errors import Error
from dtviewer.formatting import format_names, quote_text
from dtviewer.model.evaluation.table_rows import require_table_rows
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.kernels.codes import INTERVALS, THRESHOLD
from dtviewer.model.kernels.routing import get_threshold_table_start
from dtviewer.model.tree.predictor import TreePredictor

# A threshold may be the logarithm of one of the table's values, which its rounded exponential must not fall below.
_EXPONENTIAL_MARGIN = 1 + 1e-12
_MICROSECONDS_PER_SECOND = 1e6


@dataclass(frozen=True, eq=False, kw_only=True)
class InputColumn:
    """A column whose value can be varied, with the attributes that then change.

    Attributes:
        model: The model that reads the column.
        frame: The table that `model` was fitted to, after its table steps.
        column: The encoding of `values`. It has no bins and no logarithm.
        values: The column's value in each row of `frame`, shape (row_count,).
        attribute_index: The attribute of the same name, or None if the column is only an input of computed ones.
        dependent_indices: The attributes that are computed from the column, and that `model` splits on.
    """

    model: FittedModel
    frame: pd.DataFrame
    column: Column
    values: Floats
    attribute_index: int | None
    dependent_indices: list[int]

    @classmethod
    def from_name(cls, model: FittedModel, frame: pd.DataFrame, name: str) -> Self:
        """Return the column `name` of `frame`. Raise `Error` unless it is an attribute or an input of one."""
        name = resolve_column_name(name, frame.columns.tolist())
        _check_input_name(model, name)
        require_table_rows(model)
        attribute_index = next((index for index, column in enumerate(model.attributes) if column.name == name), None)
        if attribute_index is None:
            column, values = encode_training_column(frame[name])
        else:
            column = model.attributes[attribute_index]
            values = model.table_values[attribute_index]
            if column.transform:
                plain_column, values = encode_training_column(frame[name], display_names=column.display_names)
                column = replace(plain_column, keeps_exact_name=column.keeps_exact_name)
        pipeline = model.preprocessor.pipeline
        dependent_names = set(map(pipeline.get_name, pipeline.list_dependents([pipeline.get_id(name)])))
        return cls(
            model=model,
            frame=frame,
            column=column,
            values=values,
            attribute_index=attribute_index,
            dependent_indices=[
                index for index in model.used_attributes if model.attributes[index].name in dependent_names
            ],
        )

    @property
    def transform(self) -> Transform | None:
        """The bins or the logarithm that the attribute applies to the column, or None if there is neither."""
        return None if self.attribute_index is None else self.model.attributes[self.attribute_index].transform

    @property
    def is_logarithmic(self) -> bool:
        """Whether the attribute is the column's logarithm."""
        return self.transform is not None and not self.transform.is_binning

    @property
    def is_discrete(self) -> bool:
        """Whether no value lies between two adjacent ones: the column has categories, or only two integers."""
        return self.column.is_categorical or self.column.is_binary_numeric

    @property
    def is_used(self) -> bool:
        """Whether any split depends on the column."""
        return bool(self.dependent_indices) or self.attribute_index in self.model.used_attributes

    @cached_property
    def attribute_thresholds(self) -> Floats:
        """The ascending distinct thresholds of the model's splits on the numeric attribute, in its encoding."""
        if self.attribute_index is None:
            return np.empty(0)
        thresholds = [_list_thresholds(predictor, self.attribute_index) for predictor in list_predictors(self.model)]
        return np.unique(np.concatenate(thresholds))

    @property
    def thresholds(self) -> Floats:
        """The ascending values of a numeric column above which its own attribute may take another branch."""
        if self.transform is None:
            return self.attribute_thresholds
        if self.transform.is_binning:
            return np.array(self.transform.thresholds)
        return np.exp(self.attribute_thresholds) * _EXPONENTIAL_MARGIN

    def decode_values(self, values: Floats) -> pd.Index:
        """Return the encoded `values` as the table would hold them."""
        column = self.column
        is_missing = np.isnan(values)
        if column.is_categorical:
            labels = column.decode_values(np.nan_to_num(values))
            if is_missing.any():
                labels = np.where(is_missing, np.array(None), labels.astype(object))
            return pd.Index(labels, name=column.name, tupleize_cols=False)
        if column.column_type is ColumnType.DATE:
            microseconds = np.rint(values * _MICROSECONDS_PER_SECOND)
            return pd.Index(pd.to_datetime(microseconds, unit="us"), name=column.name)
        if column.integer_range and not column.is_duration and not is_missing.any() and are_integers(values):
            return pd.Index(values.astype(np.int64), name=column.name)
        index: pd.Index = pd.Index(column.decode_values(values), name=column.name)
        return index

    def encode_attribute(self, grid: Floats) -> Floats:
        """Return the values `grid` of the column in the encoding of its own attribute."""
        if self.attribute_index is None or self.transform is None:
            return grid
        return self.model.attributes[self.attribute_index].encode_series(self.decode_values(grid).to_series())

    def compute_varied_attributes(self, rows: Ints, grid: Floats) -> dict[int, Floats]:
        """Return the attributes that change when the column takes each value of `grid` in each of `rows`.

        The result is by attribute index, and each array has the shape (grid_size, row_count).
        """
        shape = (len(grid), len(rows))
        varied_attributes = {}
        if self.attribute_index is not None:
            varied_attributes[self.attribute_index] = np.broadcast_to(self.encode_attribute(grid)[:, np.newaxis], shape)
        if not self.dependent_indices:
            return varied_attributes
        preprocessor = self.model.preprocessor
        pipeline = preprocessor.pipeline
        dependent_ids = pipeline.list_dependents([pipeline.get_id(self.column.name)])
        input_names = list(map(pipeline.get_name, pipeline.list_inputs(dependent_ids)))
        varied_frame = self.frame[input_names].iloc[np.tile(rows, len(grid))].reset_index(drop=True)
        varied_frame[self.column.name] = self.decode_values(grid).repeat(len(rows))
        varied_frame = preprocessor.recompute_dependents(varied_frame, self.column.name)
        for index in self.dependent_indices:
            attribute = self.model.attributes[index]
            varied_attributes[index] = attribute.encode_series(varied_frame[attribute.name]).reshape(shape)
        return varied_attributes


def list_predictors(model: FittedModel) -> list[TreePredictor]:
    """Return the predictor of each tree of `model`."""
    return [member.predictor for member in model.ensemble.members] if model.ensemble else [model.tree.predictor]


def list_input_names(model: FittedModel, attribute_indices: list[int]) -> list[str]:
    """Return the names of the attributes at `attribute_indices`, each followed by those that it is computed from."""
    names = []
    for index in attribute_indices:
        name = model.attributes[index].name
        names += [name, *model.preprocessor.pipeline.list_source_inputs(name)]
    return list(dict.fromkeys(names))


def _check_input_name(model: FittedModel, name: str) -> None:
    """Raise `Error` unless `name` is an attribute of `model`, or a column that one is computed from."""
    input_names = list_input_names(model, list(range(len(model.attributes))))
    if name in input_names:
        return
    if name == model.target.name:
        reason = f"{quote_text(name)} is the target."
    else:
        reason = f"The column {quote_text(name)} is excluded from the model."
    raise Error(f"{reason} The model's columns are {format_names(input_names)}.")


def _list_thresholds(predictor: TreePredictor, attribute_index: int) -> Floats:
    """Return the thresholds of the tree's splits on the numeric attribute at `attribute_index`."""
    nodes = predictor.routing_nodes[predictor.routing_nodes["attribute"] == attribute_index]
    thresholds = [nodes["threshold"][nodes["split_type"] == THRESHOLD]]
    routes = predictor.routes
    for node in nodes[nodes["split_type"] == INTERVALS]:
        start = get_threshold_table_start(node)
        thresholds.append(routes[start + 1 : start + 1 + routes[start]].view(np.float64))
    for surrogates in predictor.surrogates.values():
        thresholds += [np.array(split.thresholds) for split in surrogates.splits if split.attribute == attribute_index]
    return np.concatenate(thresholds)
