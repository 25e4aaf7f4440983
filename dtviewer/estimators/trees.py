"""`TreeClassifier` and `TreeRegressor`."""

import copy
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from dtviewer.api.arguments import build_document, stringify_column_names
from dtviewer.api.measures import require_positive_class
from dtviewer.api.model import Model
from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.data.preprocessing.pipeline import make_unique_name
from dtviewer.errors import Error
from dtviewer.estimators.inputs import convert_features, convert_labels, convert_numbers, convert_weights
from dtviewer.estimators.parameters import PARAMETER_DEFAULTS, build_init_signature, format_parameter_section
from dtviewer.model.detaching import detach_training_data
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.importance import compute_impurity_importance
from dtviewer.progress import Progress


class InputError(Error, ValueError):
    """A dtviewer `Error` that is also the `ValueError` that scikit-learn's callers expect."""


@contextmanager
def _convert_errors() -> Iterator[None]:
    """Raise any `Error` as an `InputError`."""
    try:
        yield
    except Error as error:
        raise InputError(str(error)) from error


class _TreeEstimator(BaseEstimator):  # type: ignore[misc]
    """The parameters are the settings of `dtviewer.fit`. None selects a default that depends on the table.

    By default, cross-validation prunes the tree to at most 12 leaves and a depth of 5, and a table of up to 50 rows is
    not pruned. Pass `pruning="best"` for the most accurate size, or `pruning="none"` to grow up to the limits given.

    `X` may hold numbers, text, categories, booleans, dates and missing values. Each of its columns is an input, unless
    `weight`, `group` or `time` names it. The columns of an array are named x0, x1 and so on.
    """

    def __init__(self, **settings: Any) -> None:
        for name in settings:
            if name not in PARAMETER_DEFAULTS:
                raise TypeError(
                    f"{type(self).__name__} has no parameter {name!r}. It has {', '.join(PARAMETER_DEFAULTS)}."
                )
        self.__dict__.update(PARAMETER_DEFAULTS | settings)

    # scikit-learn reads the parameters from the signature, as `help` does.
    __init__.__signature__ = build_init_signature()  # type: ignore[attr-defined]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fitted_model")

    def __getstate__(self) -> dict[str, Any]:
        """Return the state without `model_`, whose encoded rows and caches are several times the table's size."""
        state = dict(super().__getstate__())
        state.pop("model_", None)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Restore `state`. joblib may map its arrays read-only, for which numba would compile the kernels again."""
        super().__setstate__(state)
        if self.__sklearn_is_fitted__():
            self._fitted_model: FittedModel = copy.deepcopy(self._fitted_model)

    @cached_property
    def model_(self) -> Model:
        """The fitted `dtviewer.Model`. A copied or unpickled estimator grows it again on first use."""
        check_is_fitted(self)
        return Model.from_document(self._document)

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's fraction of the total impurity decrease, shape (feature_count,)."""
        check_is_fitted(self)
        model = self._fitted_model
        importances = compute_impurity_importance(model.ensemble or model.tree)
        attribute_names = [column.name for column in model.attributes]
        importances_by_name = dict(zip(attribute_names, importances, strict=True))
        return np.array([importances_by_name.get(name, 0.0) for name in self._column_names])

    def apply(self, X: Any) -> Ints:
        """Return the index of each row's leaf, shape (sample_count,), or (sample_count, tree_count) for an ensemble."""
        progress = Progress()
        with _convert_errors():
            frame = self._prepare_rows(X)
            model = self._fitted_model
            if model.ensemble is None:
                return model.find_terminal_nodes(frame, progress)
            values, rows = model.encode_frame(frame, progress)
        return np.column_stack(
            [member.predictor.find_terminal_nodes(values, rows, progress) for member in model.ensemble.members]
        )

    def _validate_training_data(self, X: Any, y: Any) -> pd.DataFrame:
        """Return `X` as a frame with string column names, and record its features in place of an earlier fit."""
        for name in ("_fitted_model", "model_"):
            self.__dict__.pop(name, None)
        frame = convert_features(X)
        validate_data(self, X, y, skip_check_array=True)
        if hasattr(self, "feature_names_in_"):  # `X` may be another library's data frame
            frame = frame.set_axis(self.feature_names_in_, axis="columns")
        return stringify_column_names(frame)

    def _fit_model(
        self, frame: pd.DataFrame, target_values: Floats | pd.Categorical, target_name: object, sample_weight: Any
    ) -> None:
        """Fit `model_` to the features in `frame`. A `target_name` of None or of a feature is replaced."""
        check_consistent_length(frame, target_values)
        self._column_names: list[str] = frame.columns.tolist()
        settings = {name: getattr(self, name) for name in PARAMETER_DEFAULTS}
        target = make_unique_name("target" if target_name is None else str(target_name), frame.columns)
        added_columns = {target: target_values}
        if sample_weight is not None:
            if settings["weight"] is not None:
                raise ValueError(f"Pass sample_weight or weight={settings['weight']!r}, but not both.")
            weight_name = make_unique_name("sample_weight", [*self._column_names, target])
            settings["weight"] = weight_name
            added_columns[weight_name] = convert_weights(sample_weight, len(frame))
        table = pd.concat([frame.reset_index(drop=True), pd.DataFrame(added_columns)], axis="columns")
        table.attrs = frame.attrs
        self._document = build_document(table, target, (), settings)
        model = Model.from_document(self._document)
        require_positive_class(model._fitted_model, settings["decision_threshold"])
        self.model_ = model
        self._fitted_model = detach_training_data(model._fitted_model)

    def _prepare_rows(self, X: Any) -> pd.DataFrame:
        """Return the new rows `X`, which must have the features of `fit` in order, as the fitted model takes them."""
        check_is_fitted(self)
        frame = convert_features(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return self._fitted_model.preprocessor.select_columns(frame.set_axis(self._column_names, axis="columns"))


class TreeClassifier(ClassifierMixin, _TreeEstimator):  # type: ignore[misc]
    """A decision tree, or an ensemble of them, that predicts classes."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model to the rows of `X` and their labels `y`. An integer `sample_weight` repeats a row."""
        with _convert_errors():
            frame = self._validate_training_data(X, y)
            labels, self.classes_ = convert_labels(y)
            self._fit_model(frame, labels, _get_target_name(y), sample_weight)
        # The model orders its classes by their text, and omits one whose rows all have a weight of 0.
        model_classes = pd.Index(self._fitted_model.target.original_values or (), tupleize_cols=False)
        self._class_indices = pd.Index(self.classes_, tupleize_cols=False).get_indexer(model_classes)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the class of each row, shape (sample_count,). `costs` and `decision_threshold` apply to it."""
        with _convert_errors():
            frame = self._prepare_rows(X)
            class_codes = self._fitted_model.predict(frame, Progress())
        return self.classes_[self._class_indices[class_codes.astype(np.intp)]]

    def predict_proba(self, X: Any) -> Floats:
        """Return the probabilities of `classes_`, shape (sample_count, class_count)."""
        with _convert_errors():
            frame = self._prepare_rows(X)
            estimates = self._fitted_model.predict_estimates(frame, Progress())
        probabilities = np.zeros((len(frame), len(self.classes_)))
        probabilities[:, self._class_indices] = estimates
        return probabilities


class TreeRegressor(RegressorMixin, _TreeEstimator):  # type: ignore[misc]
    """A decision tree, or an ensemble of them, that predicts numbers."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model to the rows of `X` and the numbers `y`. An integer `sample_weight` repeats a row."""
        with _convert_errors():
            frame = self._validate_training_data(X, y)
            self._fit_model(frame, convert_numbers(y), _get_target_name(y), sample_weight)
        return self

    def predict(self, X: Any) -> Floats:
        """Return the prediction for each row, shape (sample_count,)."""
        with _convert_errors():
            frame = self._prepare_rows(X)
            return self._fitted_model.predict(frame, Progress())


def _get_target_name(y: Any) -> object:
    """Return the name of the Series or one-column DataFrame `y`, or None if it has none."""
    return y.columns[0] if isinstance(y, pd.DataFrame) else getattr(y, "name", None)


def _extend_docstring(estimator_class: type) -> None:
    """Append the description that both estimators share, and their parameters, to that of `estimator_class`."""
    sections = [estimator_class.__doc__, inspect.getdoc(_TreeEstimator), format_parameter_section()]
    estimator_class.__doc__ = "\n\n".join(filter(None, sections))


_extend_docstring(TreeClassifier)
_extend_docstring(TreeRegressor)
