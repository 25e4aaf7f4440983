"""The class and attributes of an object, in the same form whether it is live or stored in a skops file."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.errors import Error
from dtviewer.model.importers.limits import DamagedModelError

# A subclass that defines one of these may predict or transform differently from its base class.
_PREDICTION_METHODS = frozenset({
    "predict", "predict_proba", "decision_function", "transform", "_transform", "_transform_col", "_raw_predict",
    "_raw_predict_init", "_predict_iterations", "_compute_proba_from_decision", "_validate_X_predict", "_preprocess_X",
    "_validate_input", "_check_X", "_check_input", "_iter", "_hstack", "get_support", "_get_support_mask",
})  # fmt: skip


@dataclass(frozen=True, eq=False)
class ObjectView:
    """An object, or a function or class that a file names. Nested objects in `attributes` need `view_object`."""

    module: str
    class_name: str
    # The scikit-learn class whose predictions or transformation the object has. Empty if there is none.
    library_class: str = ""
    attributes: Mapping[str, Any] = field(default_factory=dict)
    live_object: Any = None  # None for an object in a file

    @property
    def package(self) -> str:
        """The top-level package that defines the class."""
        return self.module.partition(".")[0]

    def get(self, name: str, default: Any = None) -> Any:
        """Return the attribute `name`, or `default` if the object lacks it."""
        return self.attributes.get(name, default)

    def __getitem__(self, name: str) -> Any:
        """Return the attribute `name`. Raise `Error` if the object lacks it."""
        if name in self.attributes:
            return self.attributes[name]
        if not any(key.endswith("_") for key in self.attributes):
            raise Error(f"The {self.class_name} is not fitted. Call its fit method first.")
        raise Error(
            f"The {self.class_name} has no attribute {name}, so it is damaged, or from a version of scikit-learn "
            "that dtviewer cannot read."
        )

    def get_object(self, name: str) -> "ObjectView":
        """Return the view of the attribute `name`."""
        return view_object(self[name])

    def get_floats(self, name: str, length: int) -> Floats:
        """Return the attribute `name` as an array of shape (length,)."""
        numbers = np.asarray(self[name], np.float64).ravel()
        if len(numbers) != length:
            raise DamagedModelError(f"{name} of the {self.class_name} has {len(numbers):,} values, not {length:,}")
        return numbers


def to_indices(values: Any, length: int) -> Ints:
    """Return `values` as indices into a sequence of `length` items. Raise `Error` if one is out of range."""
    indices = np.asarray(values, np.int64)
    if indices.ndim != 1 or ((indices < 0) | (indices >= length)).any():
        raise DamagedModelError("an index is out of range")
    return indices


def get_dtype_name(dtype: object) -> str:
    """Return the name of a `dtype` parameter, which may be a dtype, a class, a class in a file, or a name."""
    return dtype.class_name if isinstance(dtype, ObjectView) else str(getattr(dtype, "__name__", dtype))


def is_library_module(module: str) -> bool:
    """Return whether `module` is scikit-learn's, or defines imbalanced-learn's pipeline, which predicts as it does."""
    return module.partition(".")[0] == "sklearn" or module == "imblearn.pipeline"


def view_object(value: object) -> ObjectView:
    """Return the view of `value`, which is live unless it is already a view."""
    if isinstance(value, ObjectView):
        return value
    value_type = type(value)
    library_class = _find_library_class(value_type)
    # The tree structure is an extension type, whose arrays are only in its state.
    state = value.__getstate__() if library_class == "Tree" else getattr(value, "__dict__", {})
    attributes = state if isinstance(state, dict) else {}
    if not _PREDICTION_METHODS.isdisjoint(attributes):
        library_class = ""
    return ObjectView(value_type.__module__, value_type.__name__, library_class, attributes, value)


def _find_library_class(value_type: type) -> str:
    """Return the name of the nearest scikit-learn base of `value_type`, or "" if its predictions are overridden."""
    for base in value_type.__mro__:
        if is_library_module(base.__module__):
            return base.__name__
        if not _PREDICTION_METHODS.isdisjoint(vars(base)):
            break
    return ""


@contextmanager
def report_invalid_attributes() -> Iterator[None]:
    """Raise `Error` in place of the exception that an attribute of the wrong type or shape causes."""
    try:
        with np.errstate(all="ignore"):
            yield
    except RecursionError as error:
        raise DamagedModelError("its objects are nested too deeply, or contain themselves") from error
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise DamagedModelError("an attribute has a type or a shape that scikit-learn does not write") from error
