"""Creating filters from typed text or from the path to a node."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

import pandas as pd

from dtviewer.data.column_names import resolve_name
from dtviewer.data.condition import Filter, NodePath, Operator
from dtviewer.data.edits import normalize_cell_text
from dtviewer.data.encoding.column import Column, Floats, convert_to_datetime, convert_to_floats, encode_training_column
from dtviewer.data.preprocessing.filtering import compute_filter_mask
from dtviewer.data.source_table import ColumnType
from dtviewer.document.document import Document
from dtviewer.errors import Error

_SET_OPERATORS = {Operator.EQUAL: Operator.IN, Operator.NOT_EQUAL: Operator.NOT_IN}
_MIN_SIGNIFICANT_DIGITS = 3
_MAX_SIGNIFICANT_DIGITS = 16


def apply_filters(document: Document, filters: Iterable[Filter]) -> Document:
    """Return `document` with `filters` replacing its own. Raise Error if no row passes them."""
    document = document.set_filters(filters)
    filter_mask = compute_filter_mask(document.prepare_frame(), document.pipeline)
    if filter_mask is not None and not filter_mask.any():
        raise Error("No row passes the filter.")
    return document


def convert_path_to_filters(path: NodePath, document: Document) -> list[Filter]:
    """Return the filters that select the rows reaching the node at `path`, on the source scale.

    An interval gives a filter for each bound.
    """
    filters = []
    for condition in chain.from_iterable(step.expand_interval() for step in path):
        row_filter = Filter(**vars(condition))
        transform = document.config.transforms.get(condition.column)
        if transform and isinstance(row_filter.value, float):
            numbers = convert_to_floats(
                document.prepare_frame()[row_filter.column], ColumnType.NUMBER, row_filter.column
            )
            row_filter = replace(row_filter, value=_round_threshold(math.exp(row_filter.value), numbers))
        filters.append(row_filter)
    return filters


def parse_filter(document: Document, name: str, operator: Operator, texts: Sequence[str]) -> Filter:
    """Return a filter on the column `name`. `texts` holds any number of categories, or one number or date."""
    if operator in (Operator.MISSING, Operator.PRESENT):
        return Filter(name, operator)
    column, _ = encode_training_column(document.prepare_frame()[name])
    if not texts or not all(map(str.strip, texts)):
        raise Error(f"The filter on “{name}” needs a value.")
    if column.is_categorical:
        return _parse_category_filter(column, operator, texts)
    if operator in _SET_OPERATORS.values() or len(texts) > 1:
        raise Error(f"“{name}” holds {column.column_type}s, so it is compared with one value, as in “> 5”.")
    value = parse_column_value(document, name, texts[0])
    if column.column_type is ColumnType.DATE:
        return Filter(name, operator, convert_to_datetime(value))
    return Filter(name, operator, value)


def parse_column_value(document: Document, name: str, text: str) -> float:
    """Return `text` parsed in the format of the column `name`, as a number or as seconds since 1970."""
    column_type = document.table_state.get_input_type(document.pipeline.get_id(name))
    if column_type.base_type is ColumnType.CATEGORY:
        column_type = ColumnType.NUMBER
    normalized_text = normalize_cell_text(text, column_type, document.get_format(name))
    value = float(convert_to_floats(pd.Series([normalized_text or None], dtype="str"), column_type, name)[0])
    if not math.isfinite(value):
        raise Error(f"“{text}” is not a {column_type}.")
    return value


def _parse_category_filter(column: Column, operator: Operator, texts: Sequence[str]) -> Filter:
    """Return a set filter on the categorical `column`. An inequality needs ordered categories."""
    values = [resolve_name(text, column.labels, f"“{column.name}” has no value") for text in texts]
    if operator in (*_SET_OPERATORS, *_SET_OPERATORS.values()):
        return Filter(column.name, _SET_OPERATORS.get(operator, operator), values=frozenset(values))
    if not column.is_ordered:
        raise Error(f"The values of “{column.name}” have no order. Use = or !=, or make it a number.")
    boundary = column.labels.index(values[0])
    if operator in (Operator.LESS_EQUAL, Operator.GREATER):
        boundary += 1
    is_lower = operator in (Operator.LESS_EQUAL, Operator.LESS)
    selected_labels = column.labels[:boundary] if is_lower else column.labels[boundary:]
    if not selected_labels:
        raise Error("No row passes the filter.")
    return Filter(column.name, Operator.IN, values=frozenset(selected_labels))


def _round_threshold(threshold: float, numbers: Floats) -> float:
    """Return `threshold` rounded to the fewest digits that partition `numbers` in the same way."""
    for digit_count in range(_MIN_SIGNIFICANT_DIGITS, _MAX_SIGNIFICANT_DIGITS + 1):
        rounded = float(f"{threshold:.{digit_count}g}")
        if (numbers <= rounded).sum() == (numbers <= threshold).sum():
            return rounded
    return threshold
