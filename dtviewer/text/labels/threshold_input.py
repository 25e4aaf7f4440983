"""Reading a threshold that a user gives, in the editor, in Python or as a flag."""

import math
from dataclasses import replace
from datetime import date, timedelta
from numbers import Real

import numpy as np
import pandas as pd

from dtviewer.data.encoding.column import UNSEEN_CODE, Column, format_label
from dtviewer.data.source_table import ColumnType
from dtviewer.errors import Error
from dtviewer.formatting import quote_text


def find_category_code(column: Column, value: object) -> int:
    """Return the code of the category that `value` is or is displayed as. Raise `Error` if there is none."""
    label = format_label(value)
    code = column.find_code(label)
    if code != UNSEEN_CODE:
        return int(code)
    if label in column.display_labels:
        return column.display_labels.index(label)
    raise Error(f"{quote_text(label)} is not a category of {quote_text(column.name)}.")


def parse_threshold(column: Column, value: object) -> float:
    """Return the threshold `value`, which may be text, as `column` encodes it. Raise `Error` if it is invalid.

    It is on the scale that the tree shows, so a logarithm is given as one. For an ordered category, it is the last
    category of the lower branch.
    """
    if column.is_categorical:
        return float(find_category_code(column, value))
    if column.transform:
        column = replace(column, transform=None, is_duration=False)
    expected_types: tuple[type, ...] = (Real,)
    noun = "a number"
    if column.column_type is ColumnType.DATE:
        expected_types = (date, np.datetime64)
        noun = "a date, such as 2024-12-31"
    elif column.is_duration:
        expected_types = (timedelta, np.timedelta64)
        noun = "a duration, such as 1:30:00 or 2 days"
    message = f"A threshold of {quote_text(column.exact_name)} must be {noun}, not {quote_text(value)}."
    if isinstance(value, bool) or not isinstance(value, (str, *expected_types)):
        raise Error(message)
    if isinstance(value, str):
        value = value.strip().replace("−", "-")
    elif isinstance(value, date):
        value = pd.Timestamp(value)
    try:
        threshold = float(column.encode_series(pd.Series([value]))[0])
    except (Error, OverflowError) as error:
        raise Error(message) from error
    if not math.isfinite(threshold):
        raise Error(message)
    return threshold
