"""The order of the table's rows."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from dtviewer.data.encoding.column import Ints


class SortState(NamedTuple):
    """The column by which the table is sorted, and the direction."""

    column_name: str
    is_descending: bool


def sort_rows(frame: pd.DataFrame, sort_state: SortState | None) -> Ints | None:
    """Return the row indices of `frame` in sorted order, or None if it has no sort column.

    Categories with no order of their own are compared case-insensitively.
    """
    if sort_state is None or sort_state.column_name not in frame:
        return None
    series = frame[sort_state.column_name]
    if isinstance(series.dtype, pd.CategoricalDtype) and _is_alphabetical(series):
        categories = sorted(series.cat.categories, key=lambda label: str(label).casefold())
        series = series.cat.reorder_categories(categories)
    return series.sort_values(ascending=not sort_state.is_descending, kind="stable").index.to_numpy()


def _is_alphabetical(series: pd.Series) -> bool:
    return not series.cat.ordered and series.cat.categories.is_monotonic_increasing


@lru_cache(maxsize=1)
def get_file_order(row_count: int) -> Ints:
    """Return the indices of `row_count` rows in file order. The array is shared, so it must not be modified."""
    return np.arange(row_count)
