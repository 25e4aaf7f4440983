"""Validating scikit-learn's `X` and `y`, and converting them to pandas without losing their types."""

from collections.abc import Hashable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d

from dtviewer.data.limits import check_table_size

_NATIVE_LABEL_TYPES = ("integer", "boolean", "floating", "mixed-integer-float")  # as pandas infers them


def convert_features(X: Any) -> pd.DataFrame:
    """Return `X` as a frame. The columns of anything but a DataFrame are named x0, x1 and so on."""
    if isinstance(X, pd.DataFrame):
        if X.empty:
            raise ValueError(f"X has shape {X.shape}, but at least 1 sample and 1 feature are required.")
        frame = X.copy(deep=False)
    else:
        array = _convert_to_array(X)
        frame = pd.DataFrame(array, columns=[f"x{index}" for index in range(array.shape[1])])
    for index, dtype in enumerate(frame.dtypes.tolist()):
        if dtype.kind == "c":
            raise ValueError(f"Complex data not supported, but column {frame.columns[index]!r} of X is complex.")
        if dtype == np.dtype(object):
            frame.isetitem(index, _convert_objects(frame.iloc[:, index]).array)
    return frame


def _convert_to_array(X: Any) -> NDArray[Any]:
    """Return `X` as a dense array of shape (sample_count, feature_count)."""
    if sparse.issparse(X):
        check_table_size(X.shape[0], X.shape[-1])
        X = X.toarray()
    elif isinstance(X, list | tuple):
        X = np.array(X, dtype=object)  # numpy would convert the numbers to text if any value were text
    array: NDArray[Any] = check_array(X, dtype=None, ensure_all_finite=False, input_name="X")
    return array


def _convert_objects(series: pd.Series) -> pd.Series:
    """Return the object `series` with a numeric dtype if it holds integers, which would otherwise be categories."""
    inferred_dtype = pd.api.types.infer_dtype(series, skipna=True)
    if inferred_dtype == "integer":
        return series.convert_dtypes()
    if inferred_dtype.startswith("mixed"):
        for value_type in set(map(type, series)):
            if not issubclass(value_type, Hashable):
                raise TypeError(
                    "Each value of the X argument must be a string, a number, a boolean or a date, "
                    f"but column {series.name!r} holds a {value_type.__name__}."
                )
    return series


def convert_labels(y: Any) -> tuple[pd.Categorical, NDArray[Any]]:
    """Return the class labels `y` as a categorical, and its distinct labels in ascending order."""
    if isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
        labels = pd.Categorical(y)
        _check_no_missing_labels(labels)
        return labels, _sort_labels(np.asarray(labels.unique()))
    values = _convert_label_vector(y)
    codes, distinct_values = pd.factorize(values)
    classes = _sort_labels(distinct_values.astype(values.dtype))
    if classes.dtype.kind in "fc":
        check_classification_targets(values)
    return pd.Categorical.from_codes(codes, pd.Index(distinct_values, tupleize_cols=False)), classes


def _convert_label_vector(y: Any) -> NDArray[Any]:
    """Return the labels `y` with shape (sample_count,). Numbers and booleans held as objects get their own dtype."""
    values: NDArray[Any] = column_or_1d(np.asarray(y), warn=True)
    # In a list of text, numpy converts NaN to text too.
    _check_no_missing_labels(np.array(y, dtype=object) if isinstance(y, list | tuple) else values)
    if values.dtype == object and pd.api.types.infer_dtype(values) in _NATIVE_LABEL_TYPES:
        return np.array(values.tolist())
    return values


def _check_no_missing_labels(labels: NDArray[Any] | pd.Categorical) -> None:
    missing_count = np.count_nonzero(pd.isna(labels))
    if missing_count:
        raise ValueError(f"Input y contains NaN: {missing_count:,} of its {len(labels):,} labels are missing.")


def _sort_labels(distinct_labels: NDArray[Any]) -> NDArray[Any]:
    try:
        return np.sort(distinct_labels)
    except TypeError as error:
        raise ValueError(f"Unknown label type: the labels in y cannot be sorted ({error}).") from error


def convert_numbers(y: Any) -> NDArray[np.float64]:
    """Return the regression target `y` as finite floats, shape (sample_count,)."""
    if np.asarray(y).dtype.kind in "mM":
        raise ValueError("y holds dates or durations. Convert it to numbers in the unit that is to be predicted.")
    values = check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")
    vector: NDArray[np.float64] = column_or_1d(values, warn=True)
    return vector


def convert_weights(sample_weight: Any, sample_count: int) -> NDArray[np.float64]:
    """Return `sample_weight`, which may be one number for all rows, as floats of shape (sample_count,)."""
    if isinstance(sample_weight, Real):
        sample_weight = np.full(sample_count, sample_weight)
    weights: NDArray[np.float64] = check_array(
        sample_weight, dtype=np.float64, ensure_2d=False, ensure_non_negative=True, input_name="sample_weight"
    )
    if weights.shape != (sample_count,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X needs shape {(sample_count,)}.")
    if not weights.any():
        raise ValueError("Every sample_weight is zero, but at least one must be positive.")
    return weights
