"""The outputs of scikit-learn's encoders of categories."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.model.importers.limits import MAX_CATEGORIES, check_limit
from dtviewer.model.importers.scikit_learn.model_description import MAX_FEATURES, to_labels
from dtviewer.model.importers.scikit_learn.object_view import get_dtype_name, to_indices
from dtviewer.model.importers.scikit_learn.traces import (
    ApplyFunction,
    EncodeCategories,
    FeatureMatrix,
    Step,
    Storage,
    Trace,
    extend_trace,
    is_nan,
)

_NO_CODE = -1


class _EncodedColumn:
    """One input of an encoder. Arrays by category follow the library's order, in which NaN may be a category."""

    def __init__(self, step: Step, index: int, trace: Trace) -> None:
        self._step = step
        self._trace = trace
        encoder = step.transformer
        categories = encoder["categories_"][index]
        check_limit(len(categories), MAX_CATEGORIES, "categories of one input")
        labels = to_labels(categories)
        if labels is None:
            self._trace = step.create_opaque_feature("has categories that are not strings, numbers or booleans")
        self._labels: list[Any] = labels or [""] * len(categories)
        self.is_nan = np.array(list(map(is_nan, self._labels)), bool)
        if None in self._labels and self.is_nan.any():
            self._trace = step.create_opaque_feature("tells None from NaN, while a table has one missing value")

        # The code of each category, after the infrequent ones have been given the last code.
        self.codes: Ints = np.arange(len(categories))
        self.infrequent_code = _NO_CODE
        mapping = encoder["_default_to_infrequent_mappings"][index] if encoder.get("_infrequent_enabled") else None
        if mapping is not None:
            self.codes[: len(mapping)] = to_indices(mapping, len(categories))  # an ordinal encoder's omits NaN
            self.infrequent_code = int(mapping.max())

    def encode(self, outputs: Floats, unknown_output: float, *, is_float32: bool = False) -> Trace:
        """Return the trace that gives `outputs` by category, and `unknown_output` for any other value."""
        missing_output = outputs[self.is_nan][0] if self.is_nan.any() else unknown_output
        categories = tuple(label for label in self._labels if not is_nan(label))
        all_outputs = np.array([*outputs[~self.is_nan], missing_output, unknown_output], np.float64)
        return extend_trace(self._trace, EncodeCategories(self._step, categories, all_outputs), is_float32=is_float32)


def _iterate_columns(step: Step, inputs: FeatureMatrix) -> Iterator[_EncodedColumn]:
    for index, trace in enumerate(inputs.traces):
        yield _EncodedColumn(step, index, trace)


def trace_one_hot_encoder(step: Step, inputs: FeatureMatrix) -> FeatureMatrix:
    """Return the outputs of a OneHotEncoder. An unknown value that it would reject sets no indicator."""
    encoder = step.transformer
    dropped_codes = encoder.get("_drop_idx_after_grouping", encoder["drop_idx_"])
    has_infrequent_unknowns = encoder["handle_unknown"] in ("infrequent_if_exist", "warn")
    traces: list[Trace] = []
    for index, column in enumerate(_iterate_columns(step, inputs)):
        unknown_code = column.infrequent_code if has_infrequent_unknowns else _NO_CODE
        code_trace = column.encode(column.codes.astype(np.float64), unknown_code)
        dropped_code = None if dropped_codes is None else dropped_codes[index]
        for code in range(column.codes.max() + 1):
            if code != dropped_code:
                indicator = ApplyFunction(step, partial(_indicate_code, code), is_increasing=False)
                traces.append(extend_trace(code_trace, indicator))
        check_limit(len(traces), MAX_FEATURES, "or more features")
    is_sparse = encoder.get("sparse_output", encoder.get("sparse"))  # the parameter's name before version 1.2
    return FeatureMatrix(tuple(traces), Storage.SPARSE if is_sparse else Storage.DENSE)


def _indicate_code(code: int, codes: Floats) -> Floats:
    return np.where(codes == code, 1.0, 0.0)


def trace_ordinal_encoder(step: Step, inputs: FeatureMatrix) -> FeatureMatrix:
    """Return the outputs of an OrdinalEncoder. An unknown value that it would reject becomes missing."""
    encoder = step.transformer
    unknown_output = float(encoder["unknown_value"]) if encoder["handle_unknown"] == "use_encoded_value" else np.nan
    is_float32 = get_dtype_name(encoder["dtype"]) == "float32"
    traces = []
    for column in _iterate_columns(step, inputs):
        outputs = np.where(column.is_nan, float(encoder["encoded_missing_value"]), column.codes)
        traces.append(column.encode(outputs, unknown_output, is_float32=is_float32))
    return FeatureMatrix(tuple(traces))


def trace_target_encoder(step: Step, inputs: FeatureMatrix) -> FeatureMatrix:
    """Return the outputs of a TargetEncoder: one for each input, or for each input and class."""
    encoder = step.transformer
    output_count = len(encoder["classes_"]) if encoder["target_type_"] == "multiclass" else 1
    target_means = encoder.get_floats("target_mean_", output_count)
    traces: list[Trace] = []
    for column in _iterate_columns(step, inputs):
        for target_mean in target_means:
            outputs = np.asarray(encoder["encodings_"][len(traces)], np.float64)
            traces.append(column.encode(outputs, target_mean))
    return FeatureMatrix(tuple(traces))
