"""Recognising a complete truth table, whose rows are every possible input and not a sample of them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from dtviewer.data.encoding.column import Floats

_MAX_INPUT_COUNT = 8


def is_truth_table(columns: Iterable[Floats | pd.Series], input_count: int, row_count: int) -> bool:
    """Return whether the `input_count` `columns` have two values each, and their rows hold each combination once.

    `columns` is read only if `row_count` allows it.
    """
    if not 1 <= input_count <= _MAX_INPUT_COUNT or row_count != 2**input_count:
        return False
    combinations = np.zeros(row_count, np.int64)
    for column in columns:
        codes, values = pd.factorize(column)
        if len(codes) != row_count or len(values) != 2 or codes.min() < 0:
            return False
        combinations = 2 * combinations + codes
    return len(np.unique(combinations)) == row_count
