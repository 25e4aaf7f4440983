"""The inputs and classes of a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from dtviewer.errors import Error
from dtviewer.model.importers.binary_model import BinaryModel, BinaryTree
from dtviewer.model.importers.features import NumericFeature
from dtviewer.model.importers.imported_model import ImportedColumn, ImportedModel
from dtviewer.model.importers.limits import DamagedModelError, check_limit, check_model_size
from dtviewer.model.importers.scikit_learn.nearest_settings import normalise_settings
from dtviewer.model.importers.scikit_learn.object_view import ObjectView

MAX_FEATURES = 500_000  # that one step takes or gives; one-hot encoding makes many of one column
_LABEL_DTYPE_KINDS = "biufOU"


def build_model(
    estimator: ObjectView, trees: Sequence[BinaryTree], settings: Mapping[str, Any], **description_fields: Any
) -> BinaryModel:
    """Return the model whose `trees` test the inputs of `estimator`. `description_fields` are `ImportedModel`'s."""
    names = read_input_names(estimator)
    description = ImportedModel(
        program="scikit-learn",
        estimator=estimator.class_name,
        columns=tuple(ImportedColumn(name=name) for name in names),
        has_column_names=has_input_names(estimator),
        classes=read_classes(estimator),
        trees=(),
        settings=normalise_settings(settings),
        **description_fields,
    )
    features = tuple(map(NumericFeature, range(len(names))))
    return BinaryModel(description=description, features=features, trees=tuple(trees))


def has_input_names(estimator: ObjectView) -> bool:
    """Return whether `estimator` was fitted on a table with column names."""
    return estimator.get("feature_names_in_") is not None


def read_input_count(estimator: ObjectView) -> int:
    """Return the number of columns that `estimator` was fitted on."""
    input_count = int(estimator["n_features_in_"])
    check_limit(input_count, MAX_FEATURES, "features")
    return input_count


def read_input_names(estimator: ObjectView) -> list[str]:
    """Return the names of the columns that `estimator` was fitted on, or x0, x1, … if they had none."""
    input_count = read_input_count(estimator)
    if not has_input_names(estimator):
        return [f"x{index}" for index in range(input_count)]
    names = list(estimator["feature_names_in_"])
    if len(names) != input_count or not all(isinstance(name, str) for name in names):
        raise DamagedModelError("the names of its inputs do not match their number")
    return list(map(str, names))


def read_classes(estimator: ObjectView) -> tuple[Any, ...]:
    """Return the classes of `estimator`, or () for a regressor."""
    if not estimator.library_class.endswith("Classifier"):
        return ()
    check_model_size(class_count=len(estimator["classes_"]))
    classes = to_labels(estimator["classes_"])
    if not classes or None in classes:
        raise Error(f"The classes of the {estimator.class_name} are not strings, numbers or booleans.")
    return tuple(classes)


def to_labels(array: Any) -> list[Any] | None:
    """Return the items of `array` as strings, numbers, booleans or None. Return None if one has another type."""
    if array.ndim != 1 or array.dtype.kind not in _LABEL_DTYPE_KINDS:
        return None
    labels = [item.item() if isinstance(item, np.number | np.bool_ | np.str_) else item for item in array.tolist()]
    return labels if all(isinstance(label, str | int | float | None) for label in labels) else None
