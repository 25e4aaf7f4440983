"""Finding the `Model` of one of `dtviewer.estimators`, without importing them or scikit-learn."""

from dtviewer.api.model import Model
from dtviewer.errors import Error

_ESTIMATOR_PACKAGE = "dtviewer.estimators"


def find_grown_model(source: object) -> Model | None:
    """Return the `model_` of `source`, or None if another program's estimator makes its predictions.

    `source` may be a search or a pipeline around the estimator. Raise `Error` if the estimator is not fitted, or if
    the pipeline transforms its inputs.
    """
    try:
        return _find_nested_model(source)
    except RecursionError as error:
        raise Error(f"This {type(source).__name__} contains itself, or is nested too deeply.") from error


def _find_nested_model(source: object) -> Model | None:
    if any(base.__module__.startswith(_ESTIMATOR_PACKAGE) for base in type(source).__mro__):
        model: Model | None = getattr(source, "model_", None)
        if model is None:
            raise Error(f"This {type(source).__name__} is not fitted. Call its fit method first.")
        return model
    if hasattr(source, "best_estimator_"):
        return _find_nested_model(source.best_estimator_)
    steps = getattr(source, "steps", None)
    if not isinstance(steps, list) or not steps:
        return None
    *earlier_steps, (_, final_estimator) = steps
    model = _find_nested_model(final_estimator)
    step_names = [name for name, transformer in earlier_steps if transformer not in (None, "passthrough")]
    if model and step_names:
        raise Error(
            f"The pipeline's {type(final_estimator).__name__} was grown on the output of the step {step_names[-1]!r}, "
            "so its model takes those columns and not the pipeline's. Use pipeline[-1].model_ to see it, or fit it "
            "without the earlier steps: it needs no scaling, encoding or imputation."
        )
    return model
