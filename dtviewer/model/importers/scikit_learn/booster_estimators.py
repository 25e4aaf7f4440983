"""The LightGBM and XGBoost estimators that end a pipeline, or that a skops file holds."""

import math
from dataclasses import replace

import numpy as np

from dtviewer.errors import Error
from dtviewer.model.importers.binary_model import BinaryModel
from dtviewer.model.importers.boosted_models import name_classes
from dtviewer.model.importers.features import OpaqueFeature
from dtviewer.model.importers.scikit_learn.model_description import to_labels
from dtviewer.model.importers.scikit_learn.object_view import ObjectView
from dtviewer.model.importers.scikit_learn.traces import (
    ApplyFunction,
    ColumnTrace,
    FeatureMatrix,
    FillMissing,
    Step,
    Storage,
    Trace,
    extend_trace,
)

LIGHTGBM = "lightgbm"
XGBOOST = "xgboost"
SPARSE_INPUT_ADVICE = (
    "XGBoost treats the zeros of a sparse matrix as missing values. Fit the pipeline with dense outputs, as with "
    "ColumnTransformer(sparse_threshold=0) or OneHotEncoder(sparse_output=False)."
)


def find_booster_package(estimator: ObjectView) -> str | None:
    """Return `LIGHTGBM` or `XGBOOST` if `estimator` or one of its bases is from that package, and otherwise None."""
    packages = {estimator.package, *(base.__module__.partition(".")[0] for base in type(estimator.live_object).__mro__)}
    return next((package for package in (LIGHTGBM, XGBOOST) if package in packages), None)


def read_booster(estimator: ObjectView) -> BinaryModel:
    """Return the model of a LightGBM or XGBoost estimator."""
    is_lightgbm = find_booster_package(estimator) == LIGHTGBM
    if estimator.live_object is None:
        if is_lightgbm:
            return _read_stored_lightgbm(estimator)
        raise Error(
            f"An {estimator.class_name} cannot be read from a skops file. Load the file with skops.io.load and pass "
            'the result to dtviewer.import_model, or save the model alone with save_model("model.json").'
        )
    if is_lightgbm:
        from dtviewer.model.importers.lightgbm.reader import read_lightgbm_estimator

        return read_lightgbm_estimator(estimator.live_object)
    from dtviewer.model.importers.xgboost.reader import read_xgboost_estimator

    return read_xgboost_estimator(estimator.live_object)


def _read_stored_lightgbm(estimator: ObjectView) -> BinaryModel:
    """Return the model of an estimator or a `Booster` in a skops file, which holds LightGBM's text."""
    from dtviewer.model.importers.lightgbm.reader import read_lightgbm_file

    booster = estimator.get_object("_Booster") if "_Booster" in estimator.attributes else estimator
    text = booster.get("_handle", booster.get("handle"))  # the attribute's name before version 4
    if not isinstance(text, str):
        raise Error(f"The {estimator.class_name} is not fitted.")
    model = read_lightgbm_file(text.encode())
    best_iteration = booster.get("best_iteration", 0)
    if best_iteration > 0 and best_iteration != model.description.settings.get("trees"):
        raise Error(
            f"The {estimator.class_name} has rounds after its best iteration. "
            'Save it with save_model("model.txt"), which leaves them out, and open that file.'
        )
    if estimator.get("_classes") is not None:
        model = name_classes(model, to_labels(estimator["_classes"]) or (), str(estimator.get("_objective")))
    return replace(model, description=replace(model.description, estimator=estimator.class_name))


def omits_zeros(estimator: ObjectView, inputs: FeatureMatrix) -> bool:
    """Return whether `estimator` may treat the zeros of `inputs` as missing."""
    return find_booster_package(estimator) == XGBOOST and inputs.storage is not Storage.DENSE


def trace_booster_inputs(estimator: ObjectView, model: BinaryModel, inputs: FeatureMatrix) -> list[Trace]:
    """Return `inputs` as the booster `estimator`, whose model is `model`, reads them."""
    step = Step("", estimator)
    traces = []
    for trace, column in zip(inputs.traces, model.description.columns, strict=True):
        if isinstance(trace, ColumnTrace):
            if column.categories is not None and trace.first_reader:
                trace = extend_trace(trace, ApplyFunction(step, np.trunc))  # a number is a category's code
            if omits_zeros(estimator, inputs):
                is_known = inputs.storage is Storage.SPARSE
                unknown_feature = OpaqueFeature("The pipeline does not record which zeros its output stores.")
                trace = extend_trace(trace, FillMissing(step, 0.0, math.nan)) if is_known else unknown_feature
        traces.append(trace)
    return traces
