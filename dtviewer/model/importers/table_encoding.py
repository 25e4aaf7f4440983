"""Encoding a table for an imported model, whose categories and classes keep their codes whatever the table holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from dtviewer.data.encoding.column import Column, DisplayNames, Floats, Ints, Mask, encode_training_column, format_label
from dtviewer.data.encoding.dataset import Dataset, encode_dataset
from dtviewer.data.inference.convert import get_column_type
from dtviewer.data.matching import LabelMatcher, StrictLabelMatcher
from dtviewer.data.source_table import ColumnType
from dtviewer.errors import Error
from dtviewer.formatting import format_names, quote_text
from dtviewer.model.config import ModelConfig, build_dataset_spec
from dtviewer.model.importers.imported_model import NO_COLUMN, ImportedModel
from dtviewer.progress import Progress

_FLOAT32_PRECISION = float(np.finfo(np.float32).eps)
_FLOAT64_PRECISION = float(np.finfo(np.float64).eps)


@dataclass(frozen=True, eq=False, kw_only=True)
class EncodedTable:
    """A table's rows as an imported model reads them. The table may have none."""

    attributes: tuple[Column, ...]  # the model's inputs that the table has, in the table's order
    attribute_indices: Ints  # by column of the model; NO_COLUMN for one that no tree tests and the table lacks
    target: Column
    values: Floats  # [attribute, row]
    dataset: Dataset | None  # None unless some row has a target


def encode_table(
    frame: pd.DataFrame, model: ImportedModel, config: ModelConfig, filter_mask: Mask | None, progress: Progress
) -> EncodedTable:
    """Encode `frame` for `model`. Raise `Error` if the table does not suit it."""
    input_names = [config.pipeline.get_name(column.name) for column in model.columns]
    imported_columns = dict(zip(input_names, model.columns, strict=True))
    _check_columns(frame, config, model, input_names)
    names = [name for name in frame.columns if name in imported_columns]
    dataset = None
    if frame[config.target].notna().any():
        spec = replace(
            build_dataset_spec(config),
            ignored_columns=[name for name in frame.columns if name not in imported_columns],
            keeps_unused_categories=True,
            groups_duplicates=False,
            groups_subjects=False,
        )
        dataset = encode_dataset(frame, spec, filter_mask, progress)
        table_columns = list(zip(dataset.attributes, dataset.values, strict=True))
    else:
        table_columns = [
            encode_training_column(frame[name], display_names=config.display_names.get(name)) for name in names
        ]

    thresholds_by_column = dict(zip(input_names, _list_thresholds(model), strict=True))
    attributes = []
    values = np.empty((len(names), len(frame))) if dataset is None else dataset.values
    for index, (table_column, column_values) in enumerate(table_columns):
        imported_column = imported_columns[table_column.name]
        if imported_column.categories is None:
            thresholds = thresholds_by_column[table_column.name]
            attribute = _adopt_thresholds(table_column, column_values, thresholds, model)
            values[index] = column_values
        else:
            attribute, values[index] = _adopt_categories(table_column, column_values, imported_column.categories)
        attributes.append(attribute)

    target = _build_target(config, model, dataset)
    indices = {name: index for index, name in enumerate(names)}
    return EncodedTable(
        attributes=tuple(attributes),
        attribute_indices=np.array([indices.get(name, NO_COLUMN) for name in input_names]),
        target=target,
        values=values,
        dataset=dataset and _recode_dataset(dataset, tuple(attributes), target),
    )


def _check_columns(frame: pd.DataFrame, config: ModelConfig, model: ImportedModel, input_names: list[str]) -> None:
    """Raise `Error` unless the target and the inputs, called `input_names`, are as `model` needs them."""
    absent_names = [input_names[index] for index in model.used_column_indices if input_names[index] not in frame]
    if absent_names:
        raise Error(f"The table has no column named {format_names(absent_names)}, which the imported model needs.")
    for name in set(config.role_columns).intersection(input_names):
        raise Error(f"{quote_text(name)} is an input of the imported model, so it can have no other role.")
    are_categorical = {
        name: column.categories is not None for name, column in zip(input_names, model.columns, strict=True)
    }
    are_categorical[config.target] = bool(model.classes)
    for name, is_categorical in are_categorical.items():
        expected_type = ColumnType.CATEGORY if is_categorical else ColumnType.NUMBER
        if name in frame and (get_column_type(frame[name]) is not expected_type or name in config.transforms):
            expected_values = "categories" if is_categorical else "numbers, with no bins or logarithm"
            raise Error(f"The imported model needs {quote_text(name)} as {expected_values}.")


def _list_thresholds(model: ImportedModel) -> list[Floats]:
    """Return the thresholds of each column of `model`. NaN stands for any other split."""
    column_indices = np.concatenate([tree.column_indices for tree in model.trees])
    thresholds = np.concatenate([tree.thresholds for tree in model.trees])
    order = np.argsort(column_indices.astype(np.int16), kind="stable")  # a radix sort
    starts = np.searchsorted(column_indices[order], np.arange(len(model.columns)))
    return np.split(thresholds[order], starts)[1:]


def _adopt_thresholds(column: Column, values: Floats, thresholds: Floats, model: ImportedModel) -> Column:
    """Return the table's numeric `column` with the precision of the `thresholds` that `model` has for it."""
    precision = _FLOAT32_PRECISION if model.rounds_to_float32 else _FLOAT64_PRECISION
    decimal_count = None if np.isnan(values).all() else column.decimal_count
    column = replace(column, threshold_precision=precision, decimal_count=decimal_count)
    # Labels such as "0" for "≤ 0.5" rest on the table's range, which may be narrower than the training rows'.
    if column.integer_range:
        minimum, maximum = column.integer_range
        if ((thresholds < minimum) | (thresholds >= maximum)).any():
            return replace(column, integer_range=None, is_binary_numeric=False)
        return replace(column, is_binary_numeric=maximum - minimum == 1)
    return column


def _adopt_categories(column: Column, values: Floats, model_categories: Sequence[Any]) -> tuple[Column, Floats]:
    """Return the table's categorical `column` and `values`, with `model_categories` first."""
    categories = list(model_categories)
    # A file has its own spellings of numbers and booleans, but not of text.
    is_strict = all(isinstance(category, str) for category in categories)
    codes = find_category_codes(column.labels, categories, is_strict=is_strict)
    for index, value in enumerate(column.original_values or ()):
        if codes[index] is None:
            codes[index] = len(categories)
            categories.append(value)
    labels = tuple(map(format_label, categories))
    attribute = replace(
        column, labels=labels, original_values=tuple(categories), is_ordered=False, has_strict_labels=is_strict
    )
    return attribute, _recode_values(values, codes)


def find_category_codes(
    labels: Sequence[str], categories: Sequence[Any], *, is_strict: bool = False
) -> list[int | None]:
    """Return the index among a model's `categories` of each of a table's `labels`, or None if it has no match."""
    matcher_class = StrictLabelMatcher if is_strict else LabelMatcher
    matcher = matcher_class([format_label(category) for category in categories])
    # A file may spell the number 1 as 1.0 or 01.
    number_codes = {category: code for code, category in enumerate(categories) if isinstance(category, int | float)}
    numbers = pd.to_numeric(pd.Series(labels, dtype="str"), errors="coerce").tolist()
    codes = map(matcher.find_index, labels)
    return [number_codes.get(number) if code is None else code for code, number in zip(codes, numbers, strict=True)]


def _recode_values(values: Floats, new_codes: Sequence[int | None]) -> Floats:
    """Return `values` with each code replaced by its entry in `new_codes`. None gives NaN."""
    lookup = np.array([*new_codes, None], np.float64)
    return lookup[np.nan_to_num(values, nan=-1).astype(np.intp)]


def _build_target(config: ModelConfig, model: ImportedModel, dataset: Dataset | None) -> Column:
    """Return the target column, with the model's classes in their order."""
    display_names = config.display_names.get(config.target, DisplayNames())
    if not model.classes:
        return dataset.target if dataset else Column(config.target, ColumnType.NUMBER, display_names=display_names)
    labels = tuple(map(format_label, model.classes))
    return Column(config.target, ColumnType.CATEGORY, labels, model.classes, display_names=display_names)


def _recode_dataset(dataset: Dataset, attributes: tuple[Column, ...], target: Column) -> Dataset:
    """Return `dataset`, whose `values` already have the codes of `attributes`, with its ranks and target to match."""
    for index, attribute in enumerate(attributes):
        if attribute.is_categorical:
            dataset.distinct_counts[index] = len(attribute.labels)
            dataset.ranks[index] = np.nan_to_num(dataset.values[index], nan=len(attribute.labels))
    y = dataset.y
    if target.is_categorical:
        y = _recode_values(dataset.y, find_category_codes(dataset.target.labels, target.original_values or ()))
        unknown_codes = np.unique(dataset.y[np.isnan(y) & ~np.isnan(dataset.y)])
        if len(unknown_codes):
            unknown_labels = [dataset.target.labels[int(code)] for code in unknown_codes]
            raise Error(
                f"{quote_text(target.name)} has {format_names(unknown_labels)}, which the imported model never "
                f"predicts. Its classes are {format_names(target.labels)}."
            )
    return replace(dataset, attributes=attributes, target=target, y=y)
