"""Binning a column, taking its logarithm, ordering its values and giving them display names."""

from collections.abc import Sequence

import numpy as np

from dtviewer.data.column_names import resolve_name
from dtviewer.data.encoding.column import DisplayNames, Floats, convert_to_floats, encode_training_column
from dtviewer.data.encoding.dataset import require_positive_values
from dtviewer.data.preprocessing.filtering import compute_filter_mask
from dtviewer.data.preprocessing.steps import SetOrder, ValueOrder
from dtviewer.data.source_table import ColumnType
from dtviewer.data.transforms import Transform
from dtviewer.document.document import Document
from dtviewer.document.edits.column_edits import can_retype_column
from dtviewer.document.edits.thresholds import align_paths, convert_thresholds_to_bins
from dtviewer.errors import Error
from dtviewer.model.settings import ROLE_SETTINGS


def get_included_numbers(document: Document, name: str) -> Floats:
    """Return the numbers of the column `name`, with NaN in filtered or excluded rows.

    Classes that are integer codes count as numbers.
    """
    if document.get_column_type(name) is ColumnType.DATE:
        raise Error(f"“{name}” holds dates, and only numbers can be binned or have a logarithm.")
    frame = _ensure_numeric(document, name).prepare_frame()
    numbers = np.array(convert_to_floats(frame[name], ColumnType.NUMBER, name))
    config = document.config
    numbers[list(config.excluded_rows)] = np.nan
    filter_mask = compute_filter_mask(frame, config.pipeline)
    return numbers if filter_mask is None else np.where(filter_mask, numbers, np.nan)


def apply_transform(document: Document, name: str, transform: Transform | None) -> Document:
    """Return `document` with `transform` on the column `name`. Manual splits keep their rows where they can."""
    if transform:
        role = document.get_role(name)
        if role in ROLE_SETTINGS:
            raise Error(f"“{name}” is the {role}, so it cannot be transformed. Give it another role first.")
        numbers = get_included_numbers(document, name)
        if not transform.is_binning:
            require_positive_values(name, numbers)
        elif _count_occupied_bins(transform, numbers) < 2:
            raise Error(f"Those thresholds would put every value of “{name}” in one bin.")
        document = _ensure_numeric(document, name)
    document = document.set_pipeline(document.pipeline.set_transform(document.pipeline.get_id(name), transform))
    if name == document.config.target:
        return document.with_settings(alpha=None)
    if transform and transform.is_binning:
        return convert_thresholds_to_bins(document, name, transform)
    return align_paths(document, name)


def get_value_order(document: Document, name: str) -> ValueOrder:
    """Return the current order of the values of the column `name`, or of its bins if it is binned."""
    column, _ = encode_training_column(document.prepare_frame()[name], transform=document.config.transforms.get(name))
    return ValueOrder(column.labels, column.is_ordered)


def _count_occupied_bins(transform: Transform, numbers: Floats) -> int:
    """Return how many bins of `transform` hold at least one of `numbers`, ignoring missing values."""
    bins = transform.apply(numbers[~np.isnan(numbers)])
    return len(np.unique(bins))


def apply_value_order(document: Document, name: str, order: ValueOrder) -> Document:
    """Return `document` with the values of the column `name` in `order`."""
    step = SetOrder(document.pipeline.get_id(name), order)
    return document.set_pipeline(document.pipeline.set_step(step))


def apply_order_from_text(document: Document, name: str, texts: Sequence[str]) -> Document:
    """Return `document` with the column `name` ordered as `texts`, which must name every value once."""
    if document.get_column_type(name) in (ColumnType.NUMBER, ColumnType.DATE):
        document = document.with_column_types({name: ColumnType.CATEGORY})
    labels = get_value_order(document, name).values
    values = tuple(resolve_name(text, labels, f"“{name}” has no value") for text in texts)
    for value in labels:
        if value not in values:
            raise Error(f"The order of “{name}” omits “{value}”.")
        if values.count(value) > 1:
            raise Error(f"The order of “{name}” repeats “{value}”.")
    return apply_value_order(document, name, ValueOrder(values))


def apply_display_names(document: Document, name: str, names: DisplayNames) -> Document:
    """Return `document` with display `names` for the column `name`. Raise Error if two values would look alike."""
    value_names = {value: text.strip() for value, text in names.values.items() if text.strip() not in ("", value)}
    display_labels = []
    if value_names:
        display_labels = [value_names.get(value, value) for value in get_value_order(document, name).values]
    repeated_labels = [text for text in value_names.values() if display_labels.count(text) > 1]
    if repeated_labels:
        raise Error(
            f"Two values of “{name}” would both be shown as “{repeated_labels[0]}”. To merge them, recode the column."
        )
    display_names = {
        column: column_names for column, column_names in document.config.display_names.items() if column != name
    }
    if value_names or names.column.strip() not in ("", name) or names.unit.strip():
        display_names[name] = DisplayNames(names.column.strip(), value_names, names.unit.strip())
    return document.with_settings(display_names=display_names)


def _ensure_numeric(document: Document, name: str) -> Document:
    """Return `document` with the column `name` retyped as numbers, if it is not numeric already."""
    if document.get_column_type(name) is ColumnType.NUMBER:
        return document
    is_recoded = document.pipeline.get_state(document.pipeline.get_id(name)).recoding is not None
    if is_recoded or not can_retype_column(document, name, ColumnType.NUMBER):
        raise Error(f"“{name}” holds categories, and only numbers can be binned or have a logarithm.")
    return document.with_column_types({name: ColumnType.NUMBER})
