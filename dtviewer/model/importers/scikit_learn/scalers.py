"""The outputs of the transformers that apply an increasing function to each column.

Each function repeats the library's float64 operations in their order, so that a row at a threshold takes the same
branch. NaN stays NaN, also where the library would reject it.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.model.importers.features import ValueFunction
from dtviewer.model.importers.scikit_learn.object_view import ObjectView, get_dtype_name
from dtviewer.model.importers.scikit_learn.traces import (
    ApplyFunction,
    FeatureMatrix,
    OpaqueStepError,
    Step,
    Storage,
    apply_arithmetic,
    extend_trace,
)

_EPSILON = float(np.finfo(np.float64).eps)
_QUANTILE_MARGIN = 1e-7  # from 0 and 1, so that a normal quantile is finite
# By name: the function, and the least number in its domain.
_NUMPY_FUNCTIONS: dict[str, tuple[np.ufunc, float]] = {
    "log": (np.log, 0.0),
    "log2": (np.log2, 0.0),
    "log10": (np.log10, 0.0),
    "log1p": (np.log1p, -1.0),
    "sqrt": (np.sqrt, 0.0),
}


def _apply_functions(step: Step, inputs: FeatureMatrix, functions: Sequence[ValueFunction]) -> FeatureMatrix:
    """Return `inputs` with one of `functions` applied to each column."""
    pairs = zip(inputs.traces, functions, strict=True)
    return replace(
        inputs, traces=tuple(apply_arithmetic(trace, ApplyFunction(step, function)) for trace, function in pairs)
    )


def _apply_parameters(
    step: Step, inputs: FeatureMatrix, function: Callable[[float, Floats], Floats], parameters: Floats
) -> FeatureMatrix:
    """Return `inputs` with `function` applied to each column, given that column's entry in `parameters`."""
    return _apply_functions(step, inputs, [partial(function, parameter) for parameter in parameters.tolist()])


def _add(offset: float, numbers: Floats) -> Floats:
    return numbers + offset


def _multiply(factor: float, numbers: Floats) -> Floats:
    return numbers * factor


def _divide(divisor: float, numbers: Floats) -> Floats:
    return numbers / divisor


def _clip(step: Step, inputs: FeatureMatrix, minimum: float, maximum: float) -> FeatureMatrix:
    def clip_numbers(numbers: Floats) -> Floats:
        return numbers.clip(minimum, maximum)

    return _apply_functions(step, inputs, [clip_numbers] * len(inputs.traces))


def _read_scales(step: Step, scaler: ObjectView, inputs: FeatureMatrix) -> Floats:
    scales = scaler.get_floats("scale_", len(inputs.traces))
    if (scales <= 0).any():
        raise OpaqueStepError(step.create_opaque_feature())
    return scales


def _standardise(
    step: Step, scaler: ObjectView, inputs: FeatureMatrix, centre_name: str, *, scales: bool
) -> FeatureMatrix:
    """Return `inputs` less the attribute `centre_name` unless it is empty, and with `scales`, divided by `scale_`."""
    if centre_name:
        inputs = _apply_parameters(step, inputs, _add, -scaler.get_floats(centre_name, len(inputs.traces)))
        inputs = replace(inputs, storage=Storage.DENSE)  # a sparse matrix cannot be centred
    if not scales:
        return inputs
    divisors = _read_scales(step, scaler, inputs)
    if inputs.storage is Storage.UNKNOWN:
        raise OpaqueStepError(step.create_opaque_feature("depends on whether the step's input is sparse"))
    if inputs.storage is Storage.SPARSE:
        return _apply_parameters(step, inputs, _multiply, 1 / divisors)
    return _apply_parameters(step, inputs, _divide, divisors)


def trace_standard_scaler(step: Step, inputs: FeatureMatrix) -> FeatureMatrix:
    """Return the outputs of a StandardScaler."""
    scaler = step.transformer
    return _standardise(step, scaler, inputs, "mean_" if scaler["with_mean"] else "", scales=scaler["with_std"])


def trace_robust_scaler(step: Step, inputs: FeatureMatrix) -> FeatureMatrix:
    """Return the outputs of a RobustScaler."""
    scaler = step.transformer
    centre_name = "center_" if scaler["with_centering"] else ""
    return _standardise(step, scaler, inputs, centre_name, scales=scaler["with_scaling"])


def trace_max_abs_scaler(step: Step, inputs: FeatureMatrix) -> FeatureMatrix:
    """Return the outputs of a MaxAbsScaler."""
    outputs = _standardise(step, step.transformer, inputs, "", scales=True)
    return _clip(step, outputs, -1.0, 1.0) if step.transformer.get("clip") else outputs


def trace_min_max_scaler(step: Step, inputs: FeatureMatrix) -> FeatureMatrix:
    """Return the outputs of a MinMaxScaler."""
    scaler = step.transformer
    outputs = _apply_parameters(step, FeatureMatrix(inputs.traces), _multiply, _read_scales(step, scaler, inputs))
    outputs = _apply_parameters(step, outputs, _add, scaler.get_floats("min_", len(inputs.traces)))
    if not scaler.get("clip"):
        return outputs
    minimum, maximum = scaler.get_floats("feature_range", 2).tolist()
    return _clip(step, outputs, minimum, maximum)


def apply_weight(step: Step, inputs: FeatureMatrix, weight: float) -> FeatureMatrix:
    """Return `inputs` multiplied by an entry of `transformer_weights`."""
    operation = ApplyFunction(step, partial(_multiply, weight), is_increasing=weight > 0)
    return replace(inputs, traces=tuple(apply_arithmetic(trace, operation) for trace in inputs.traces))


def trace_binarizer(step: Step, inputs: FeatureMatrix) -> FeatureMatrix:
    """Return the outputs of a Binarizer."""
    thresholds = np.full(len(inputs.traces), float(step.transformer["threshold"]))
    return _apply_parameters(step, inputs, _binarise, thresholds)


def _binarise(threshold: float, numbers: Floats) -> Floats:
    return np.where(np.isnan(numbers), np.nan, numbers > threshold)


def trace_discretizer(step: Step, inputs: FeatureMatrix) -> FeatureMatrix:
    """Return the outputs of a KBinsDiscretizer."""
    discretizer = step.transformer
    if discretizer["encode"] != "ordinal":
        raise OpaqueStepError(step.create_opaque_feature('is not one threshold unless encode="ordinal"'))
    is_float32 = get_dtype_name(discretizer.get("dtype")) == "float32"
    traces = []
    for trace, edges in zip(inputs.traces, discretizer["bin_edges_"], strict=True):
        inner_edges = np.asarray(edges, np.float64).ravel()[1:-1]
        operation = ApplyFunction(step, partial(_find_bins, inner_edges, np.float32 if is_float32 else np.float64))
        traces.append(extend_trace(trace, operation, is_float32=is_float32))
    return FeatureMatrix(tuple(traces))


def _find_bins(inner_edges: Floats, dtype: type[np.floating], numbers: Floats) -> Floats:
    return np.where(np.isnan(numbers), np.nan, np.searchsorted(inner_edges, numbers.astype(dtype), side="right"))


def trace_power_transformer(step: Step, inputs: FeatureMatrix) -> FeatureMatrix:
    """Return the outputs of a PowerTransformer."""
    transformer = step.transformer
    function = _compute_box_cox if transformer["method"] == "box-cox" else _compute_yeo_johnson
    exponents = transformer.get_floats("lambdas_", len(inputs.traces))
    outputs = _apply_parameters(step, FeatureMatrix(inputs.traces), function, exponents)
    if not transformer["standardize"]:
        return outputs
    return _standardise(step, transformer.get_object("_scaler"), outputs, "mean_", scales=True)


def _compute_box_cox(exponent: float, numbers: Floats) -> Floats:
    from scipy.special import boxcox

    return np.asarray(boxcox(np.maximum(numbers, 0.0), exponent))


def _compute_yeo_johnson(exponent: float, numbers: Floats) -> Floats:
    logarithms = np.log1p(np.abs(numbers))

    def compute_magnitudes(power: float) -> Floats:
        return logarithms if abs(power) < _EPSILON else np.expm1(power * logarithms) / power

    return np.where(numbers >= 0, compute_magnitudes(exponent), -compute_magnitudes(2 - exponent))


def trace_quantile_transformer(step: Step, inputs: FeatureMatrix) -> FeatureMatrix:
    """Return the outputs of a QuantileTransformer."""
    transformer = step.transformer
    if inputs.storage is not Storage.DENSE:  # the zeros that a sparse matrix omits are not transformed
        raise OpaqueStepError(step.create_opaque_feature())
    levels = np.asarray(transformer["references_"], np.float64).ravel()
    quantiles = np.asarray(transformer["quantiles_"], np.float64).reshape(len(levels), -1)
    is_normal = transformer["output_distribution"] == "normal"
    function = _compute_normal_scores if is_normal else _compute_levels
    return _apply_functions(step, inputs, [partial(function, column, levels) for column in quantiles.T])


def _compute_levels(quantiles: Floats, levels: Floats, numbers: Floats) -> Floats:
    """Return the level of each of `numbers`. Of equal `quantiles`, it is the mean of the first and the last level."""
    results = 0.5 * (np.interp(numbers, quantiles, levels) - np.interp(-numbers, -quantiles[::-1], -levels[::-1]))
    results[numbers == quantiles[-1]] = 1
    results[numbers == quantiles[0]] = 0
    return np.asarray(results)


def _compute_normal_scores(quantiles: Floats, levels: Floats, numbers: Floats) -> Floats:
    from scipy.special import ndtri

    results = _compute_levels(quantiles, levels, numbers)
    results[numbers + _QUANTILE_MARGIN > quantiles[-1]] = 1
    results[numbers - _QUANTILE_MARGIN < quantiles[0]] = 0
    margin = _QUANTILE_MARGIN - _EPSILON
    return np.asarray(ndtri(results).clip(ndtri(margin), ndtri(1 - margin)))


def trace_function_transformer(step: Step, inputs: FeatureMatrix) -> FeatureMatrix:
    """Return the outputs of a FunctionTransformer whose function is the identity, or one of `_NUMPY_FUNCTIONS`."""
    function = step.transformer["func"]
    if function is None:
        return inputs
    is_stored = isinstance(function, ObjectView) and function.module == "numpy"
    for name, (numpy_function, minimum) in _NUMPY_FUNCTIONS.items():
        is_match = function is numpy_function or (is_stored and function.class_name == name)
        if is_match and not step.transformer.get("kw_args"):
            minima = np.full(len(inputs.traces), minimum)
            return _apply_parameters(step, inputs, partial(_apply_in_domain, numpy_function), minima)
    raise OpaqueStepError(step.create_opaque_feature())


def _apply_in_domain(function: np.ufunc, minimum: float, numbers: Floats) -> Floats:
    """Return `function` of `numbers`. One below `minimum`, which has no result, is treated as `minimum`."""
    return np.asarray(function(np.maximum(numbers, minimum)))
