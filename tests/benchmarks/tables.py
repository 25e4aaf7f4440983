"""The benchmark tables. The target is the last column, y."""

from functools import lru_cache

import numpy as np
import pandas as pd
from sklearn import datasets

from tests.helpers.models import load_reference, load_sample_frame


def _create_target(signal, class_count, random):
    noisy = signal + 0.4 * signal.std() * random.normal(size=len(signal))
    return pd.qcut(noisy, class_count, [f"class_{code}" for code in range(class_count)]) if class_count else noisy


@lru_cache(maxsize=1)
def create_numeric_frame(row_count, column_count=20, class_count=3):
    """Return distinct values that are exact in scikit-learn's float32. A `class_count` of 0 means regression."""
    random = np.random.default_rng(0)
    x = np.empty((column_count, row_count))
    for column in x:
        column[:] = random.standard_normal(row_count, np.float32)
    signal = x[0] + x[1] * x[2] + np.sin(2 * x[3]) + 0.5 * x[4:10].sum(axis=0)
    frame = pd.DataFrame(x.T, columns=[f"x{index}" for index in range(column_count)], copy=False)
    return frame.assign(y=_create_target(signal, class_count, random))


@lru_cache(maxsize=1)
def create_mixed_frame(row_count, category_count=8, class_count=2, missing_fraction=0.05):
    """Return 6 float, 6 integer and 8 categorical columns, of which two have `category_count` categories."""
    random = np.random.default_rng(0)
    columns = {}
    signal = np.zeros(row_count)
    for index in range(6):
        columns[f"size{index}"] = random.normal(size=row_count).round(4)
        columns[f"count{index}"] = random.integers(10 ** (1 + index % 3), size=row_count)
        signal += (columns[f"size{index}"] + (columns[f"count{index}"] < 5)) / (1 + index)
    for index in range(8):
        code_count = category_count if index < 2 else 2 + index
        codes = random.integers(code_count, size=row_count)
        columns[f"kind{index}"] = pd.Categorical.from_codes(codes, [f"type_{code}" for code in range(code_count)])
        signal += random.normal(size=code_count)[codes] / (1 + index)
    frame = pd.DataFrame(columns)
    if missing_fraction:
        frame = frame.mask(random.random(frame.shape) < missing_fraction)
    return frame.assign(y=_create_target(signal, class_count, random))


def iterate_real_numeric_frames():
    """Yield the name and frame of two datasets that come with scikit-learn."""
    for name, load in (("digits", datasets.load_digits), ("breast cancer", datasets.load_breast_cancer)):
        dataset = load(as_frame=True)
        yield name, dataset.data.assign(y=dataset.target.astype("category"))


def iterate_real_mixed_frames():
    """Yield the name and frame of two datasets with categories and missing values."""
    for name, frame in (("penguins", load_sample_frame("penguins")), ("vote", load_reference("vote")[0])):
        yield name, frame.rename(columns={frame.columns[-1]: "y"})


def format_shape(frame):
    """Return the row count and attribute count of `frame` as "rows × attributes"."""
    return f"{len(frame):,} × {frame.shape[1] - 1:,}"


def ensure_csv(frame, path):
    """Write `frame` to `path` unless the file exists, and return `path`."""
    if not path.exists():
        frame.to_csv(path, index=False)
    return path
