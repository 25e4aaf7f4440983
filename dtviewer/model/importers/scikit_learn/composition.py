"""Composing an estimator with the steps before it, so that its features are functions of the user's columns."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.formatting import format_display_number, quote_text
from dtviewer.model.importers.binary_model import BinaryModel
from dtviewer.model.importers.boosted_models import count_splits
from dtviewer.model.importers.features import CategoricalFeature, Feature, NumericFeature, OpaqueFeature, ValueFunction
from dtviewer.model.importers.imported_model import ImportedColumn
from dtviewer.model.importers.limits import MAX_CATEGORIES, DamagedModelError, check_limit
from dtviewer.model.importers.scikit_learn.model_description import has_input_names, read_input_names
from dtviewer.model.importers.scikit_learn.object_view import ObjectView
from dtviewer.model.importers.scikit_learn.traces import (
    ApplyFunction,
    ColumnTrace,
    EncodeCategories,
    FillMissing,
    IndicateMissing,
    Operation,
    Step,
    Trace,
    Values,
    extend_trace,
    is_nan,
)
from dtviewer.model.importers.thresholds import invert_thresholds

_UNTESTED_FEATURE = OpaqueFeature("No tree tests this feature.")
_UNSEEN_CATEGORY = object()
_MAX_MISSING_NUMBERS = 8  # adjacent floats that rounding turns into one missing value
_MAX_UNDERFLOW = 1e-300  # a number this small may be scaled to 0, and is taken for 0
_MAX_CATEGORY_VALUES = 100_000_000  # tested features times the categories of their columns


def compose_model(
    model: BinaryModel, inputs: Sequence[Trace], source: ObjectView, estimator: ObjectView
) -> BinaryModel:
    """Return `model`, that of `estimator`, on the columns that `source` was fitted on. `inputs` are its own columns.

    A feature that no tree tests becomes opaque. A named column that does not reach the estimator is left out.
    """
    if len(inputs) != len(model.description.columns):
        raise DamagedModelError("its steps do not give the number of inputs that its estimator takes")
    traces = _trace_features(model, inputs, Step("", estimator))
    is_tested = count_splits(model.trees, len(traces)) > 0
    features: list[Feature] = [trace if isinstance(trace, OpaqueFeature) else _UNTESTED_FEATURE for trace in traces]
    traces_by_column: dict[int, dict[int, ColumnTrace]] = {}
    for feature_index, trace in enumerate(traces):
        if isinstance(trace, ColumnTrace):
            traces_by_column.setdefault(trace.column_index, {})[feature_index] = trace

    columns: list[ImportedColumn] = []
    undone_steps: list[str] = []
    category_value_count = 0
    for source_index, name in enumerate(read_input_names(source)):
        column_traces = traces_by_column.get(source_index, {})
        if not column_traces and has_input_names(source):
            continue
        tested_traces = {index: trace for index, trace in column_traces.items() if is_tested[index]}
        resolver = _create_resolver(name, len(columns), list(tested_traces.values()), list(column_traces.values()))
        category_value_count += len(tested_traces) * len(resolver.column.categories or ())
        check_limit(category_value_count, _MAX_CATEGORY_VALUES, "or more categories in its splits")
        columns.append(resolver.column)
        for feature_index, trace in tested_traces.items():
            features[feature_index] = resolver.create_feature(trace)
            steps = (operation.step for operation in trace.operations)
            undone_steps.extend(step.transformer.class_name for step in steps if step.name)
    if not has_input_names(source) and any(map(_has_text_categories, columns)):
        # The array held text, so a column that is only there to keep the others' positions may hold text too.
        for index in set(range(len(columns))).difference(traces_by_column):
            columns[index] = replace(columns[index], categories=())
    description = replace(
        model.description,
        columns=tuple(columns),
        has_column_names=has_input_names(source),
        undone_steps=tuple(dict.fromkeys([*undone_steps, *model.description.undone_steps])),
    )
    return replace(model, description=description, features=tuple(features))


def _has_text_categories(column: ImportedColumn) -> bool:
    return any(isinstance(category, str) for category in column.categories or ())


def _trace_features(model: BinaryModel, inputs: Sequence[Trace], step: Step) -> list[Trace]:
    """Return the trace of each feature of `model`, given those of its columns."""
    traces: list[Trace] = []
    for feature in model.features:
        if isinstance(feature, OpaqueFeature):
            traces.append(feature)
            continue
        column = model.description.columns[feature.column_index]
        operations: list[Operation] = [FillMissing(step, number, math.nan) for number in column.missing_numbers]
        if isinstance(feature, NumericFeature):
            operations.extend(ApplyFunction(step, function) for function in feature.functions)
        else:
            categories = column.categories or ()
            operations.append(EncodeCategories(step, categories, feature.values, column.has_category_names))
        trace = inputs[feature.column_index]
        for operation in operations:
            trace = extend_trace(trace, operation)
        traces.append(trace)
    return traces


def _create_resolver(
    name: str, column_index: int, tested_traces: Sequence[ColumnTrace], traces: Sequence[ColumnTrace]
) -> "_CategoricalResolver | _NumericResolver":
    """Return the resolver of a column. `tested_traces` decide its type, or all its `traces` if those do not."""
    typed_traces = [trace for trace in tested_traces if not isinstance(trace.first_reader, IndicateMissing)] or traces
    if any(isinstance(trace.first_reader, EncodeCategories) for trace in typed_traces):
        resolver = _CategoricalResolver(name, column_index, traces)
        if resolver.column.categories or tested_traces:
            return resolver
    indicators = [trace.first_reader for trace in traces if isinstance(trace.first_reader, IndicateMissing)]
    is_only_indicated = bool(traces) and len(indicators) == len(traces)
    if is_only_indicated and any(isinstance(indicator.missing_value, str) for indicator in indicators):
        return _CategoricalResolver(name, column_index, traces)
    numeric_resolver = _NumericResolver(name, column_index, tested_traces)
    if is_only_indicated and not numeric_resolver.column.missing_numbers:
        # An indicator accepts numbers and text alike, and does not record which it had.
        numeric_resolver.column = replace(numeric_resolver.column, categories=())
    return numeric_resolver


class _CategoricalResolver:
    """Evaluates the traces of a categorical column on each of its categories."""

    def __init__(self, name: str, column_index: int, traces: Sequence[ColumnTrace]) -> None:
        readers = dict.fromkeys(trace.first_reader for trace in traces)
        encoders = [reader for reader in readers if isinstance(reader, EncodeCategories)]
        categories = dict.fromkeys(category for encoder in encoders for category in encoder.categories)
        # An imputer of NaN lets None through, so None as a category shows how the table spells a missing value.
        missing_value = None if None in categories else math.nan
        for trace in traces:
            for operation in trace.operations:
                if isinstance(operation, FillMissing | IndicateMissing) and not is_nan(operation.missing_value):
                    categories.setdefault(operation.missing_value)
                if operation is trace.first_reader:
                    break
        categories.pop(None, None)
        check_limit(len(categories), MAX_CATEGORIES, f"categories of {quote_text(name)}")
        has_category_names = all(encoder.has_category_names for encoder in encoders)
        self.column = ImportedColumn(name=name, categories=tuple(categories), has_category_names=has_category_names)
        self._column_index = column_index
        # By the operations that gave them, as the features of a one-hot encoder share all but the last.
        self._values: dict[tuple[Operation, ...], Values] = {
            (): np.array([*categories, missing_value, _UNSEEN_CATEGORY], object)
        }

    def create_feature(self, trace: ColumnTrace) -> Feature:
        """Return the feature that `trace` computes."""
        quoted_name = quote_text(self.column.name)
        if not isinstance(trace.first_reader, EncodeCategories | IndicateMissing):
            return OpaqueFeature(f"The model splits on {quoted_name} both as a number and as categories.")
        if not self.column.categories:
            return OpaqueFeature(f"The model splits on {quoted_name}, which has no categories.")
        return CategoricalFeature(self._column_index, self._compute_values(trace.operations).astype(np.float64))

    def _compute_values(self, operations: tuple[Operation, ...]) -> Values:
        if operations not in self._values:
            self._values[operations] = operations[-1].apply(self._compute_values(operations[:-1]))
        return self._values[operations]


class _NumericResolver:
    """Turns the traces of a numeric column into increasing functions, and a value for missing numbers."""

    def __init__(self, name: str, column_index: int, traces: Sequence[ColumnTrace]) -> None:
        self._column_index = column_index
        self._functions: dict[ColumnTrace, tuple[ValueFunction, ...] | OpaqueFeature] = {}
        self._missing_numbers: set[float] = set()
        self._name = name
        for trace in traces:
            self._functions[trace] = self._collect_functions(trace)
        self.column = ImportedColumn(name=name, missing_numbers=tuple(sorted(self._missing_numbers)))

    def _collect_functions(self, trace: ColumnTrace) -> tuple[ValueFunction, ...] | OpaqueFeature:
        """Return what `trace` does to numbers that are not missing, and record those that it treats as missing."""
        functions: list[ValueFunction] = []
        for operation in trace.operations:
            if isinstance(operation, ApplyFunction) and operation.is_increasing:
                functions.append(operation.function)
                continue
            if not isinstance(operation, FillMissing | IndicateMissing):
                return operation.step.create_opaque_feature()
            numbers = _find_preimage(functions, operation.missing_value)
            if numbers is None:
                return OpaqueFeature(f"The model treats a range of values of {quote_text(self._name)} as missing.")
            self._missing_numbers.update(numbers)
            if isinstance(operation, IndicateMissing):
                functions.append(np.zeros_like)
        return tuple(functions)

    def create_feature(self, trace: ColumnTrace) -> Feature:
        """Return the feature that `trace` computes."""
        functions = self._functions[trace]
        if isinstance(functions, OpaqueFeature):
            return functions
        missing_numbers = self.column.missing_numbers
        values: Values = np.array([math.nan, *missing_numbers])
        for operation in trace.operations:
            values = operation.apply(values)
        missing_output, *outputs = values.astype(np.float64).tolist()
        for number, output in zip(missing_numbers, outputs, strict=True):
            if output != missing_output and not (is_nan(output) and is_nan(missing_output)):
                return OpaqueFeature(
                    f"The model treats {format_display_number(number)} in {quote_text(self._name)} as missing, "
                    "but differently from an empty cell."
                )
        feature = NumericFeature(self._column_index, functions)
        if not functions and is_nan(missing_output):
            return feature

        def compute_values(numbers: Floats) -> Floats:
            return np.where(np.isnan(numbers), missing_output, feature.compute_values(numbers))

        return NumericFeature(self._column_index, (compute_values,))


def _find_preimage(functions: Sequence[ValueFunction], value: Any) -> list[float] | None:
    """Return the numbers that the increasing `functions` turn into `value`, or None if there are too many."""
    if not isinstance(value, int | float) or is_nan(value):
        return []
    bounds = np.array([math.nextafter(value, -math.inf), value])
    below, last = invert_thresholds(NumericFeature(0, tuple(functions)), bounds).tolist()
    if -_MAX_UNDERFLOW < below < 0 <= last < _MAX_UNDERFLOW:
        return [0.0]
    numbers: list[float] = []
    while last > below:
        if len(numbers) == _MAX_MISSING_NUMBERS:
            return None
        numbers.append(last)
        last = math.nextafter(last, -math.inf)
    return numbers


def find_refusal(model: BinaryModel) -> OpaqueFeature | None:
    """Return the first opaque feature that a tree of `model` tests, or None if there is none."""
    tested_features = (
        model.features[index] for index in np.flatnonzero(count_splits(model.trees, len(model.features)))
    )
    return next((feature for feature in tested_features if isinstance(feature, OpaqueFeature)), None)
