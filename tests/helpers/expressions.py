"""A small table with every type of column, and the values of expressions on it."""

import numpy as np
import pandas as pd

from dtviewer.data.source_table import SourceTable
from dtviewer.document.document import Document
from dtviewer.document.edits.column_edits import add_column
from dtviewer.model.config import ModelConfig

DATES = ["2024-02-29 23:30:00", "1969-12-31 23:59:59", "2025-01-01 00:10:00", None, "2021-10-03 12:00:00"]


def create_input_frame():
    """Return five rows, of which the fourth is missing in most columns."""
    return pd.DataFrame(
        {
            "a": [7, -7, 1, np.nan, 0],
            "b": [2, 2, 0, 3, -4],
            "unit price": [2.5, -2.5, 0.125, 1250.0, np.nan],
            "job": pd.array(["Head Chef", "50% off_peak", "ÉCOLE [a]!", None, "chef"], dtype="str"),
            "class": pd.array([" head chef", "x", None, "x", "CHEF"], dtype="str"),
            "code": pd.array(["a", "A", "b", "a", None], dtype="str"),
            "smoker": pd.array(["yes", "no", "no", None, "yes"], dtype="str"),
            "level": pd.Categorical(["1", "2", "10", None, "2"]),
            "start": pd.to_datetime(["2020-02-29", "1960-01-31", "2024-12-31", "2020-01-01", "2021-10-04"]),
            "end": pd.to_datetime(DATES),
            "y": ["p", "q", "p", "q", "p"],
        }
    )


def create_input_document(frame=None):
    """Return a document for `frame`, or else for `create_input_frame()`, whose target is y."""
    return Document(SourceTable("Table", create_input_frame() if frame is None else frame), ModelConfig("y"))


def list_values(series):
    """Return the values of `series`, with None for a missing one."""
    return [None if pd.isna(value) else value for value in series.tolist()]


def compute_values(text):
    """Return the values of the expression `text` on `create_input_frame()`."""
    return list_values(add_column(create_input_document(), "result", text).prepare_frame()["result"])


# Each expression with its expected values.
CASES = {
    "a / b": [3.5, -3.5, None, None, 0],
    "1 / (a / b)": [1 / 3.5, -1 / 3.5, None, None, None],
    "a // b": [3, -4, None, None, 0],
    "a % b": [1, 1, None, None, 0],
    "a - (b - 1) * -2": [9, -5, -1, None, -10],
    "-(-a) - -1 + 1 / 4": [8.25, -5.75, 2.25, None, 1.25],
    "a ^ b": [49, 49, 1, None, None],
    "b ** 0.5 * 0 + a ** 0": [1, 1, 1, None, None],
    "round(`unit price`)": [3, -3, 0, 1250, None],
    "round(unit_price, 2)": [2.5, -2.5, 0.13, 1250, None],
    "round(unit_price, -2)": [0, 0, 0, 1300, None],
    "floor(unit_price) / ceil(b / 0.7)": [2 / 3, -1, None, 250, None],
    "abs(a) + sqrt(b * 2)": [9, 9, 1, None, None],
    "log(a) > 1": [True, None, False, None, None],
    "log(b)": [np.log(2), np.log(2), None, np.log(3), None],
    "exp(b * 300) > 1": [True, True, False, None, None],
    "min(a, b, 1)": [1, -7, 0, None, -4],
    "max(a, b)": [7, 2, 1, None, 0],
    "coalesce(a, unit_price, 9)": [7, -7, 1, 1250, 0],
    "0 < a <= 7": [True, False, True, None, False],
    "a > 0 and b < 0": [False, False, False, False, False],
    "a > 0 OR b > 2": [True, False, True, True, False],
    "not (a > 0 & b > 0)": [False, True, True, None, True],
    "a is missing or a = 7": [True, False, False, True, False],
    "is_missing(a / b > 1)": [False, False, True, True, False],
    "a not in (7, 0)": [False, True, True, None, False],
    "(a > 0) + (b > 0)": [2, 1, 1, None, 0],
    '"high" if a > 1 else "low" if b > 0 else missing': ["high", "low", None, None, None],
    "if(a > 0, b > 1, True)": [True, True, False, None, True],
    'coalesce(job, "none")': ["Head Chef", "50% off_peak", "ÉCOLE [a]!", "none", "chef"],
    'job == "CHEF"': [False, False, False, None, True],
    'job not in ("chef", "école [A]!")': [True, True, False, None, False],
    "job == class": [True, False, None, None, True],
    'code == "A"': [False, True, False, False, None],
    'contains(job, "chef")': [True, False, False, None, True],
    'contains(job, "%")': [False, True, False, None, False],
    'contains(job, "f_")': [False, True, False, None, False],
    'starts_with(job, "école [")': [False, False, True, None, False],
    'ends_with(job, "]!")': [False, False, True, None, False],
    'starts_with(job, "chef")': [False, False, False, None, True],
    "smoker and b > 0": [True, False, False, None, False],
    "smoker == False": [False, True, True, None, False],
    "level * 2": [2, 4, 20, None, 4],
    "year(end) * 10000 + month(end) * 100 + day(end)": [20240229, 19691231, 20250101, None, 20211003],
    "quarter(end) * 10 + weekday(end)": [14, 43, 13, None, 47],
    "hour(end) * 100 + minute(end)": [2330, 2359, 10, None, 1200],
    "floor(end - start)": [1461, 3622, 1, None, -1],
    'hours_between("2021-10-03", start) / 24': [-582, -22526, 1185, -641, 1],
    "years_between(start, end)": [4, 9, 0, None, -1],
    "months_between(start, end)": [48, 119, 0, None, -1],
    'end >= "2024-02-29 23:30"': [True, False, True, None, False],
}
