"""Tracing columns through a transformer, and through the pipelines and unions that hold others."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from dtviewer.model.importers.features import OpaqueFeature
from dtviewer.model.importers.limits import DamagedModelError, check_limit
from dtviewer.model.importers.scikit_learn import encoders, imputers, scalers
from dtviewer.model.importers.scikit_learn.model_description import MAX_FEATURES, read_input_count
from dtviewer.model.importers.scikit_learn.object_view import ObjectView, to_indices, view_object
from dtviewer.model.importers.scikit_learn.selectors import SELECTOR_CLASSES, trace_selector
from dtviewer.model.importers.scikit_learn.traces import (
    ColumnTrace,
    FeatureMatrix,
    OpaqueStepError,
    Step,
    Storage,
    Trace,
)

_TRACERS: dict[str, Callable[[Step, FeatureMatrix], FeatureMatrix]] = {
    "StandardScaler": scalers.trace_standard_scaler,
    "RobustScaler": scalers.trace_robust_scaler,
    "MaxAbsScaler": scalers.trace_max_abs_scaler,
    "MinMaxScaler": scalers.trace_min_max_scaler,
    "Binarizer": scalers.trace_binarizer,
    "KBinsDiscretizer": scalers.trace_discretizer,
    "PowerTransformer": scalers.trace_power_transformer,
    "QuantileTransformer": scalers.trace_quantile_transformer,
    "FunctionTransformer": scalers.trace_function_transformer,
    "SimpleImputer": imputers.trace_simple_imputer,
    "MissingIndicator": imputers.trace_missing_indicator,
    "OneHotEncoder": encoders.trace_one_hot_encoder,
    "OrdinalEncoder": encoders.trace_ordinal_encoder,
    "TargetEncoder": encoders.trace_target_encoder,
    **dict.fromkeys(SELECTOR_CLASSES, trace_selector),
}
_IDENTITY = ObjectView("sklearn", "FunctionTransformer", "FunctionTransformer", {"func": None})
_MAX_TRACED_FEATURES = 2_000_000  # the outputs of all steps together
_MAX_OPERATIONS = 100  # on one column


def is_skipped(transformer: object) -> bool:
    """Return whether a pipeline skips `transformer` when it predicts, as it does imbalanced-learn's samplers."""
    if transformer is None or isinstance(transformer, str):  # "passthrough"
        return True
    view = view_object(transformer)
    is_stored_sampler = view.live_object is None and view.package == "imblearn" and not view.library_class
    return is_stored_sampler or hasattr(view.live_object, "fit_resample")


def list_steps(named_transformers: Sequence[Any]) -> list[Step]:
    """Return the steps that a pipeline applies, of its pairs of a name and a transformer."""
    return [_create_step(name, transformer) for name, transformer in named_transformers if not is_skipped(transformer)]


def _create_step(name: object, transformer: object) -> Step:
    view = _IDENTITY if isinstance(transformer, str) else view_object(transformer)  # "passthrough"
    if view.library_class == "FrozenEstimator":
        return _create_step(name, view["estimator"])
    return Step(str(name), view)


def _list_union_steps(union: ObjectView) -> list[Step]:
    return [_create_step(name, item) for name, item in union["transformer_list"] if not _is_dropped(item)]


def _is_dropped(transformer: object) -> bool:
    return isinstance(transformer, str) and transformer == "drop"


def find_input_source(step: Step) -> ObjectView | None:
    """Return the object that recorded the columns that `step` was fitted on, or None if none did."""
    transformer = step.transformer
    if transformer.library_class == "Pipeline":
        first_steps = list_steps(transformer["steps"])[:1]
    elif transformer.library_class == "FeatureUnion":
        first_steps = _list_union_steps(transformer)
    elif transformer.library_class == "SelectFromModel":
        return _add_input_count(transformer)
    else:
        # A known transformer that lacks the count is not fitted, which reading the count reports.
        needs_fit = transformer.library_class in _TRACERS and transformer.library_class != "FunctionTransformer"
        return transformer if needs_fit or transformer.get("n_features_in_") is not None else None
    return next(filter(None, map(find_input_source, first_steps)), None)


def _add_input_count(selector: ObjectView) -> ObjectView | None:
    """Return a SelectFromModel with `n_features_in_`, which only its estimator stores, or None if that does not."""
    stored_count = view_object(selector.get("estimator_")).get("n_features_in_")
    input_count = getattr(selector.live_object, "n_features_in_", stored_count)
    if input_count is None:
        return None
    return replace(selector, attributes={**selector.attributes, "n_features_in_": input_count})


class PipelineTracer:
    """Traces the steps of one model, and bounds the work that they take together.

    Each `output_count` is the number of columns that the next step takes, or None if that is not recorded. With None,
    a step that cannot be undone raises `OpaqueStepError`, which the nearest container that has a count catches.
    """

    def __init__(self) -> None:
        self._traced_count = 0

    def trace_steps(self, steps: Sequence[Step], inputs: FeatureMatrix, output_count: int | None) -> FeatureMatrix:
        """Return the outputs of `steps`, applied in order to `inputs`."""
        for index, step in enumerate(steps[:-1]):
            source = find_input_source(steps[index + 1])
            inputs = self._trace_step(step, inputs, read_input_count(source) if source else None)
        return self._trace_step(steps[-1], inputs, output_count) if steps else inputs

    def _trace_step(self, step: Step, inputs: FeatureMatrix, output_count: int | None) -> FeatureMatrix:
        check_limit(output_count or 0, MAX_FEATURES, "features")
        try:
            outputs = self._trace_known_step(step, inputs, output_count)
        except OpaqueStepError as error:
            if output_count is None:
                raise
            outputs = FeatureMatrix((error.feature,) * output_count, Storage.UNKNOWN)
        if output_count not in (None, len(outputs.traces)):
            raise DamagedModelError("a step does not give the number of columns that the next one takes")
        self._traced_count += len(outputs.traces)
        check_limit(self._traced_count, _MAX_TRACED_FEATURES, "or more features in its steps")
        lengths = (len(trace.operations) for trace in outputs.traces if isinstance(trace, ColumnTrace))
        check_limit(max(lengths, default=0), _MAX_OPERATIONS, "or more operations on one column")
        return outputs

    def _trace_known_step(self, step: Step, inputs: FeatureMatrix, output_count: int | None) -> FeatureMatrix:
        library_class = step.transformer.library_class
        if library_class == "Pipeline":
            return self.trace_steps(list_steps(step.transformer["steps"]), inputs, output_count)
        if library_class == "ColumnTransformer":
            return self._trace_column_transformer(step.transformer, inputs)
        if library_class == "FeatureUnion":
            return self._trace_union(step.transformer, inputs, output_count)
        if library_class not in _TRACERS:
            raise OpaqueStepError(step.create_opaque_feature())
        return _TRACERS[library_class](step, inputs)

    def _trace_column_transformer(self, container: ObjectView, inputs: FeatureMatrix) -> FeatureMatrix:
        parts = []
        for name, transformer, _ in container["transformers_"]:
            # The library has resolved each selection to indices, whether it was names, a slice, a mask or a callable.
            indices = to_indices(container["_transformer_to_input_indices"][name], len(inputs.traces))
            if _is_dropped(transformer) or not len(indices):
                continue
            step = _create_step(name, transformer)
            output_slice = container["output_indices_"][name]
            outputs = self._trace_step(step, inputs.select_columns(indices), output_slice.stop - output_slice.start)
            parts.append(_apply_weight(container, step, outputs))
        if not container["sparse_output_"]:
            return _concatenate(parts, Storage.DENSE)
        has_stored_zeros = any(part.storage is Storage.UNKNOWN and _has_columns(part) for part in parts)
        return _concatenate(parts, Storage.UNKNOWN if has_stored_zeros else Storage.SPARSE)

    def _trace_union(self, union: ObjectView, inputs: FeatureMatrix, output_count: int | None) -> FeatureMatrix:
        parts: list[FeatureMatrix] = []
        opaque_features: dict[int, OpaqueFeature] = {}  # by the number of parts before each
        for step in _list_union_steps(union):
            try:
                parts.append(_apply_weight(union, step, self._trace_step(step, inputs, None)))
            except OpaqueStepError as error:
                opaque_features.setdefault(len(parts), error.feature)
        if opaque_features:
            # The total gives the width of the parts from the first opaque one to the last, which are taken as one.
            start = min(opaque_features)
            stop = max(opaque_features)
            if output_count is None:
                raise OpaqueStepError(opaque_features[start])
            opaque_count = output_count - sum(len(part.traces) for part in (*parts[:start], *parts[stop:]))
            parts[start:stop] = [FeatureMatrix((opaque_features[start],) * opaque_count, Storage.UNKNOWN)]
        storages = {part.storage for part in parts}
        if Storage.UNKNOWN in storages:
            return _concatenate(parts, Storage.UNKNOWN)
        return _concatenate(parts, Storage.SPARSE if Storage.SPARSE in storages else Storage.DENSE)


def _has_columns(matrix: FeatureMatrix) -> bool:
    """Return whether any output in `matrix` is a function of one column."""
    return any(isinstance(trace, ColumnTrace) for trace in matrix.traces)


def _apply_weight(container: ObjectView, step: Step, outputs: FeatureMatrix) -> FeatureMatrix:
    weight = (container["transformer_weights"] or {}).get(step.name)
    return outputs if weight is None else scalers.apply_weight(Step(step.name, container), outputs, float(weight))


def _concatenate(parts: Sequence[FeatureMatrix], storage: Storage) -> FeatureMatrix:
    traces: list[Trace] = [trace for part in parts for trace in part.traces]
    return FeatureMatrix(tuple(traces), storage)
