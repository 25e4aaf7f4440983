"""What a pipeline does to a column of the user's table, as a sequence of operations on single values."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dtviewer.data.encoding.column import Floats, Mask
from dtviewer.errors import Error
from dtviewer.formatting import quote_text
from dtviewer.model.importers.features import OpaqueFeature, ValueFunction
from dtviewer.model.importers.scikit_learn.object_view import ObjectView

Values = NDArray[Any]  # floats, or objects until an operation has turned categories into numbers


class Step(NamedTuple):
    """A step of a pipeline. `name` is empty for something that the estimator itself does."""

    name: str
    transformer: ObjectView

    def create_opaque_feature(self, cause: str = "cannot be restated on the table's columns") -> OpaqueFeature:
        """Return an output of the step that no tree may test. `cause` is a clause whose subject is the output."""
        class_name = self.transformer.class_name
        source = f"the step {quote_text(self.name)} ({class_name})" if self.name else f"the {class_name}'s encoding"
        return OpaqueFeature(f"The model splits on an output of {source}, which {cause}.")


class OpaqueStepError(Error):
    """A step cannot be undone, and does not itself tell how many outputs it has. Each of them is `feature`."""

    def __init__(self, feature: OpaqueFeature) -> None:
        super().__init__(feature.message)
        self.feature = feature


def is_nan(value: object) -> bool:
    """Return whether `value`, which may be of any type, is NaN."""
    return isinstance(value, float) and math.isnan(value)


@dataclass(frozen=True, eq=False)
class ApplyFunction:
    """Passes numbers through `function`."""

    step: Step
    function: ValueFunction
    is_increasing: bool = True  # it never decreases

    def apply(self, values: Values) -> Floats:
        """Return the result for each of `values`."""
        return self.function(values.astype(np.float64))


@dataclass(frozen=True, eq=False)
class _MissingValueOperation:
    step: Step
    missing_value: Any  # a number, a string or None. NaN is missing whatever this is, as the library rejects it then.

    def _find_missing(self, values: Values) -> Mask:
        return np.array([is_nan(value) or value == self.missing_value for value in values.tolist()])


@dataclass(frozen=True, eq=False)
class FillMissing(_MissingValueOperation):
    """Replaces missing values by `fill_value`."""

    fill_value: Any

    def apply(self, values: Values) -> Values:
        """Return the result for each of `values`."""
        filled_values = values.astype(object)
        filled_values[self._find_missing(values)] = self.fill_value
        return filled_values


@dataclass(frozen=True, eq=False)
class IndicateMissing(_MissingValueOperation):
    """Gives 1 for a missing value, and 0 for any other."""

    def apply(self, values: Values) -> Floats:
        """Return the result for each of `values`."""
        return self._find_missing(values).astype(np.float64)


@dataclass(frozen=True, eq=False)
class EncodeCategories:
    """Looks up each value among `categories`, which may include None but not NaN."""

    step: Step
    categories: tuple[Any, ...]
    outputs: Floats  # for each category, then for a missing value, then for an unseen one
    has_category_names: bool = True  # as in `ImportedColumn`

    def apply(self, values: Values) -> Floats:
        """Return the result for each of `values`."""
        missing_index = len(self.categories)
        unseen_index = missing_index + 1
        indices = {None: missing_index} | {category: index for index, category in enumerate(self.categories)}
        return self.outputs[
            [missing_index if is_nan(value) else indices.get(value, unseen_index) for value in values.tolist()]
        ]


Operation = ApplyFunction | FillMissing | IndicateMissing | EncodeCategories


@dataclass(frozen=True, eq=False)
class ColumnTrace:
    """A column of the user's table after `operations`."""

    column_index: int
    operations: tuple[Operation, ...] = ()
    is_float32: bool = False  # the library holds the result at that precision, so it would compute with it too

    @property
    def first_reader(self) -> ApplyFunction | IndicateMissing | EncodeCategories | None:
        """The first operation that gives numbers, which decides how the column is read. None if there is none."""
        return next((operation for operation in self.operations if not isinstance(operation, FillMissing)), None)


Trace = ColumnTrace | OpaqueFeature


def extend_trace(trace: Trace, operation: Operation, *, is_float32: bool = False) -> Trace:
    """Return `trace` followed by `operation`. With `is_float32`, the library stores the result at that precision."""
    if isinstance(trace, OpaqueFeature):
        return trace
    if isinstance(operation, EncodeCategories) and isinstance(trace.first_reader, ApplyFunction):
        return operation.step.create_opaque_feature("encodes transformed numbers as categories")
    return ColumnTrace(trace.column_index, (*trace.operations, operation), trace.is_float32 or is_float32)


def apply_arithmetic(trace: Trace, operation: ApplyFunction) -> Trace:
    """Return `trace` followed by `operation`, whose result depends on the precision of its input."""
    if isinstance(trace, ColumnTrace) and trace.is_float32:
        return operation.step.create_opaque_feature("is computed in float32")
    return extend_trace(trace, operation)


class Storage(Enum):
    """How a step's output is stored. XGBoost treats the entries that a sparse matrix omits as missing."""

    DENSE = auto()
    SPARSE = auto()  # exactly the zeros are omitted
    UNKNOWN = auto()  # it may be sparse, and may then store some of its zeros


@dataclass(frozen=True, eq=False)
class FeatureMatrix:
    """The input or the output of a step, with a trace for each of its columns."""

    traces: tuple[Trace, ...]
    storage: Storage = Storage.DENSE

    @classmethod
    def from_columns(cls, column_count: int) -> Self:
        """Return the user's table itself."""
        return cls(tuple(map(ColumnTrace, range(column_count))))

    def select_columns(self, indices: Iterable[int]) -> Self:
        """Return the columns at `indices`."""
        return replace(self, traces=tuple(self.traces[index] for index in indices))
