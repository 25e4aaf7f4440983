"""Reading a fitted scikit-learn estimator, with any pipelines and searches around it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from dtviewer.errors import Error
from dtviewer.model.importers.binary_model import BinaryModel
from dtviewer.model.importers.scikit_learn.booster_estimators import (
    SPARSE_INPUT_ADVICE,
    find_booster_package,
    omits_zeros,
    read_booster,
    trace_booster_inputs,
)
from dtviewer.model.importers.scikit_learn.composition import compose_model, find_refusal
from dtviewer.model.importers.scikit_learn.decision_trees import FOREST_CLASSES, TREE_CLASSES, read_decision_tree
from dtviewer.model.importers.scikit_learn.gradient_boosting import read_gradient_boosting
from dtviewer.model.importers.scikit_learn.histogram_boosting import read_histogram_boosting
from dtviewer.model.importers.scikit_learn.model_description import read_input_count
from dtviewer.model.importers.scikit_learn.object_view import ObjectView, report_invalid_attributes, view_object
from dtviewer.model.importers.scikit_learn.traces import FeatureMatrix, OpaqueStepError, Step, Storage
from dtviewer.model.importers.scikit_learn.transformers import (
    PipelineTracer,
    find_input_source,
    is_skipped,
    list_steps,
)
from dtviewer.model.importers.scikit_learn.voting_ensembles import read_adaboost, read_bagging, read_forest

_READERS: dict[str, Callable[[ObjectView], BinaryModel]] = {
    **dict.fromkeys(TREE_CLASSES, read_decision_tree),
    **dict.fromkeys(FOREST_CLASSES, read_forest),
    "BaggingClassifier": read_bagging,
    "BaggingRegressor": read_bagging,
    "AdaBoostClassifier": read_adaboost,
    "GradientBoostingClassifier": read_gradient_boosting,
    "GradientBoostingRegressor": read_gradient_boosting,
    "HistGradientBoostingClassifier": read_histogram_boosting,
    "HistGradientBoostingRegressor": read_histogram_boosting,
}
_SEARCH_CLASSES = ("GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV", "BaseSearchCV")
_SEVERAL_MODELS = "it combines several models. Import each of its estimators_ by itself"
_CHANGED_THRESHOLD = "it changes its model's decision threshold. Import its estimator_, and set the threshold here"
# By class: why it is refused, as a clause and any advice.
_REFUSALS = {
    "AdaBoostRegressor": "it predicts a weighted median of its trees, and not their sum or mean",
    "CalibratedClassifierCV": "it changes its models' probabilities. Import the model without the calibration",
    "TransformedTargetRegressor": "it transforms its model's predictions. Import its regressor_ instead",
    "FixedThresholdClassifier": _CHANGED_THRESHOLD,
    "TunedThresholdClassifierCV": _CHANGED_THRESHOLD,
    "IsolationForest": "it scores anomalies, and predicts no target",
    "RandomTreesEmbedding": "it encodes rows, and predicts no target",
    **dict.fromkeys(
        ("VotingClassifier", "VotingRegressor", "StackingClassifier", "StackingRegressor"), _SEVERAL_MODELS
    ),
    **dict.fromkeys(("OneVsRestClassifier", "OneVsOneClassifier", "OutputCodeClassifier"), _SEVERAL_MODELS),
    **dict.fromkeys(("MultiOutputClassifier", "MultiOutputRegressor"), _SEVERAL_MODELS),
    **dict.fromkeys(("ClassifierChain", "RegressorChain"), _SEVERAL_MODELS),
}


@dataclass
class _Unwrapper:
    """Finds the estimator inside pipelines and searches, and collects the steps before it."""

    steps: list[Step] = field(default_factory=list)
    # Python expressions, for a message: the estimator found so far, and the rows that it takes.
    estimator_code: str = "model"
    rows_code: str = "X"

    def unwrap_estimator(self, value: object) -> ObjectView:
        """Return the view of the estimator that makes the predictions of `value`."""
        view = view_object(value)
        if view.library_class == "FrozenEstimator":
            self.estimator_code += ".estimator"
            return self.unwrap_estimator(view["estimator"])
        if view.library_class in _SEARCH_CLASSES:
            if not view["refit"]:
                raise Error(f"The {view.class_name} has refit=False, so it holds no fitted model.")
            self.estimator_code += ".best_estimator_"
            return self.unwrap_estimator(view["best_estimator_"])
        if view.library_class != "Pipeline":
            return view
        *named_transformers, (_, final_estimator) = view["steps"]
        applied_indices = [index for index, (_, item) in enumerate(named_transformers) if not is_skipped(item)]
        if applied_indices:
            self.steps.extend(list_steps(named_transformers))
            stop = applied_indices[-1] - len(named_transformers)  # a slice that ends in a sampler cannot transform
            self.rows_code = f"{self.estimator_code}[:{stop}].transform({self.rows_code})"
        self.estimator_code += "[-1]"
        return self.unwrap_estimator(final_estimator)

    def format_advice(self, *, is_sparse: bool = False) -> str:
        """Return the sentence and the line of Python that import the estimator without its steps."""
        rows_code = f"{self.rows_code}.toarray()" if is_sparse else self.rows_code
        return (
            "To import the model on the transformed columns instead, run this line of Python:\n"
            f"dtviewer.import_model({self.estimator_code}, {rows_code}, y)"
        )


def read_estimator(estimator: object) -> BinaryModel:
    """Return the model of the fitted `estimator`, live or an `ObjectView`. Raise `Error` if it cannot be imported."""
    with report_invalid_attributes():
        unwrapper = _Unwrapper()
        final_estimator = unwrapper.unwrap_estimator(estimator)
        model = _read_final_estimator(final_estimator)
        if not unwrapper.steps:
            return model
        try:
            return _compose_steps(model, final_estimator, unwrapper)
        except OpaqueStepError as error:
            raise Error(f"{error} {unwrapper.format_advice()}") from error


def _read_final_estimator(estimator: ObjectView) -> BinaryModel:
    class_name = estimator.class_name
    if estimator.library_class in _READERS:
        return _READERS[estimator.library_class](estimator)
    if find_booster_package(estimator):
        return read_booster(estimator)
    if estimator.library_class in _REFUSALS:
        raise Error(f"The {class_name} cannot be imported, as {_REFUSALS[estimator.library_class]}.")
    if estimator.live_object is None and not estimator.library_class and estimator.package != "builtins":
        raise Error(
            f"The class {class_name} is not scikit-learn's, and a file does not show how it predicts. "
            "Load the file with skops.io.load, and pass the result to dtviewer.import_model."
        )
    if any(base.__name__ in _READERS for base in type(estimator.live_object).__mro__):
        raise Error(f"The {class_name} overrides how its scikit-learn base class predicts, so it cannot be imported.")
    raise Error(f"The {class_name} is not a decision tree or an ensemble of trees that dtviewer can import.")


def _compose_steps(model: BinaryModel, estimator: ObjectView, unwrapper: _Unwrapper) -> BinaryModel:
    """Return `model`, that of `estimator`, on the inputs of the steps. Raise `Error` if it tests an opaque output."""
    source = find_input_source(unwrapper.steps[0])
    if source is None:
        raise OpaqueStepError(unwrapper.steps[0].create_opaque_feature())
    columns = FeatureMatrix.from_columns(read_input_count(source))
    inputs = PipelineTracer().trace_steps(unwrapper.steps, columns, len(model.description.columns))
    traces = trace_booster_inputs(estimator, model, inputs) if find_booster_package(estimator) else inputs.traces
    composed_model = compose_model(model, traces, source, estimator)
    refusal = find_refusal(composed_model)
    if refusal is None:
        return composed_model
    is_sparse = inputs.storage is Storage.SPARSE
    advice = unwrapper.format_advice(is_sparse=is_sparse)
    if omits_zeros(estimator, inputs) and (is_sparse or refusal not in inputs.traces):
        advice = SPARSE_INPUT_ADVICE
    raise Error(f"{refusal.message} {advice}")
