"""The choice of the class whose output SHAP values explain."""

from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.positive_class import normalize_class_settings


def resolve_explained_class(model: FittedModel, class_name: object | None) -> int | None:
    """Return the code of `class_name`, or for None that of the positive class, or else of the second of two.

    The result is None for regression, and for more classes if none is named or positive. Raises `Error` if the target
    has no class `class_name`.
    """
    labels = model.target.labels
    if class_name is not None:
        return labels.index(normalize_class_settings(model.target, class_name, None)["positive"])
    if model.positive_class is None and 0 < len(labels) <= 2:
        return len(labels) - 1
    return model.positive_class
