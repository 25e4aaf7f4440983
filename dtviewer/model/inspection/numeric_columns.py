"""Reading the numeric columns that a model is measured by, whether or not it uses them."""

import numpy as np
import pandas as pd

from dtviewer.data.encoding.column import Floats, convert_to_floats
from dtviewer.data.source_table import ColumnType
from dtviewer.errors import Error


def list_numeric_columns(frame: pd.DataFrame) -> list[str]:
    """Return the names of the columns of `frame` that hold numbers, and not dates or durations."""
    return [str(name) for name, dtype in frame.dtypes.items() if dtype.kind in "iuf"]


def require_numeric_column(frame: pd.DataFrame, name: str) -> None:
    """Raise `Error` unless `frame` has a column `name` that holds numbers."""
    if name not in frame:
        raise Error(f"The table has no column named “{name}”.")
    if name not in list_numeric_columns(frame):
        raise Error(f"Column “{name}” must hold numbers.")


def read_numeric_column(frame: pd.DataFrame, name: str) -> Floats:
    """Return the column `name` of `frame` as floats, with NaN for a value that is missing or infinite."""
    values = convert_to_floats(frame[name], ColumnType.NUMBER, name)
    return np.where(np.isfinite(values), values, np.nan)
