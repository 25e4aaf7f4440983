"""The outputs of scikit-learn's SimpleImputer and MissingIndicator."""

from dataclasses import replace
from typing import Any

import numpy as np

from dtviewer.model.importers.scikit_learn.model_description import to_labels
from dtviewer.model.importers.scikit_learn.object_view import ObjectView, to_indices, view_object
from dtviewer.model.importers.scikit_learn.traces import (
    FeatureMatrix,
    FillMissing,
    IndicateMissing,
    OpaqueStepError,
    Step,
    Storage,
    Trace,
    extend_trace,
    is_nan,
)


def trace_simple_imputer(step: Step, inputs: FeatureMatrix) -> FeatureMatrix:
    """Return the outputs of a SimpleImputer: the filled columns that were not empty, and then any indicators."""
    imputer = step.transformer
    statistics = imputer["statistics_"]
    is_kept = [imputer.get("keep_empty_features") or not is_nan(value) for value in statistics.tolist()]
    statistics = statistics[np.array(is_kept, bool)]
    fill_dtype = imputer.get("_fill_dtype")
    if isinstance(fill_dtype, np.dtype) and fill_dtype.kind in "iuf":
        statistics = statistics.astype(fill_dtype)
    fill_values = to_labels(statistics)
    if fill_values is None:
        raise OpaqueStepError(step.create_opaque_feature())

    missing_value = _read_missing_value(step)
    kept_traces = [trace for trace, is_trace_kept in zip(inputs.traces, is_kept, strict=True) if is_trace_kept]
    traces = [
        extend_trace(trace, FillMissing(step, missing_value, fill_value))
        for trace, fill_value in zip(kept_traces, fill_values, strict=True)
    ]
    if imputer.get("indicator_") is not None:
        traces.extend(_trace_indicators(step, imputer.get_object("indicator_"), inputs))
    stores_zeros = inputs.storage is Storage.SPARSE and 0 in fill_values
    return FeatureMatrix(tuple(traces), Storage.UNKNOWN if stores_zeros else inputs.storage)


def trace_missing_indicator(step: Step, inputs: FeatureMatrix) -> FeatureMatrix:
    """Return the outputs of a MissingIndicator."""
    outputs = replace(inputs, traces=tuple(_trace_indicators(step, step.transformer, inputs)))
    if step.transformer["sparse"] == "auto":
        return outputs
    return replace(outputs, storage=Storage.SPARSE if step.transformer["sparse"] else Storage.DENSE)


def _trace_indicators(step: Step, indicator: ObjectView, inputs: FeatureMatrix) -> list[Trace]:
    operation = IndicateMissing(step, _read_missing_value(step))
    indices = to_indices(indicator["features_"], len(inputs.traces))
    return [extend_trace(trace, operation) for trace in inputs.select_columns(indices).traces]


def _read_missing_value(step: Step) -> Any:
    """Return the `missing_values` parameter as a number, a string or None, which stands for pandas's NA too."""
    value = step.transformer["missing_values"]
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str | int | float | None):
        return value
    if view_object(value).class_name == "NAType":
        return None
    raise OpaqueStepError(step.create_opaque_feature())
