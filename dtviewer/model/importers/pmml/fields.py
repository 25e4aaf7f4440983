"""The fields that predicates test, each as a function of one column of the user's table."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf, nextafter

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.errors import Error
from dtviewer.model.importers.features import NumericFeature, ValueFunction
from dtviewer.model.importers.pmml.data_dictionary import DataColumn
from dtviewer.model.importers.pmml.elements import parse_number
from dtviewer.model.importers.pmml.values import DataType, SpecialValue, Value, parse_value
from dtviewer.model.importers.thresholds import invert_thresholds

CategoryFunction = Callable[[Value | SpecialValue], Value | SpecialValue]


def round_to_float32(numbers: Floats) -> Floats:
    """Return `numbers` rounded to single precision."""
    with np.errstate(over="ignore"):
        return numbers.astype(np.float32).astype(np.float64)


@dataclass(frozen=True, eq=False, kw_only=True)
class NumberField:
    """A monotonic function of a numeric column."""

    feature: NumericFeature  # the field's value, negated if `is_decreasing`
    data_type: DataType
    is_decreasing: bool = False
    _pending_constants: set[str] = field(default_factory=set, init=False)
    _bounds: dict[str, tuple[float, float]] = field(default_factory=dict, init=False)

    @property
    def column_index(self) -> int:
        """The index of the column among the model's inputs."""
        return self.feature.column_index

    @cached_property
    def missing_replacement(self) -> float:
        """The field's value where the column's is missing; NaN if it is missing too."""
        number = self.feature.compute_values(np.array([np.nan])).item()
        return -number if self.is_decreasing else number

    def apply(self, function: ValueFunction, data_type: DataType, *, is_decreasing: bool = False) -> "NumberField":
        """Return the field of `data_type` that is the monotonic `function` of this one."""
        feature = self.feature
        if self.is_decreasing:
            feature = feature.apply(np.negative)
        feature = feature.apply(function)
        if data_type is DataType.FLOAT:
            feature = feature.apply(round_to_float32)
        is_result_decreasing = self.is_decreasing != is_decreasing
        if is_result_decreasing:
            feature = feature.apply(np.negative)
        return NumberField(feature=feature, data_type=data_type, is_decreasing=is_result_decreasing)

    def parse_constant(self, text: str) -> float:
        """Return the number in `text`, at the field's precision."""
        number = parse_number(text)
        return round_to_float32(np.array(number)).item() if self.data_type is DataType.FLOAT else number

    def register_constants(self, texts: Iterable[str]) -> None:
        """Note that the field is compared with `texts`, so that one search finds the bounds of them all."""
        self._pending_constants.update(texts)

    def find_bounds(self, text: str) -> tuple[float, float]:
        """Return the interval (lower, upper] of the column's numbers at which the field equals the constant `text`."""
        if text not in self._bounds:
            texts = [text, *self._pending_constants]
            self._pending_constants.clear()
            sign = -1.0 if self.is_decreasing else 1.0
            constants = [sign * self.parse_constant(pending_text) for pending_text in texts]
            lower_constants = [nextafter(constant, -inf) for constant in constants]
            bounds = invert_thresholds(self.feature, np.array([*lower_constants, *constants]))
            lower_bounds, upper_bounds = bounds.reshape(2, -1).tolist()
            self._bounds.update(zip(texts, zip(lower_bounds, upper_bounds, strict=True), strict=True))
        return self._bounds[text]


@dataclass(frozen=True, eq=False, kw_only=True)
class CategoryField:
    """A categorical column passed through `functions` in order."""

    column: DataColumn
    column_index: int
    data_type: DataType
    functions: tuple[CategoryFunction, ...] = ()
    keeps_values: bool = True  # a value that is not replaced stays as the column has it

    @cached_property
    def cell_values(self) -> list[Value | SpecialValue]:
        """The field's value for a missing value, for each category, and for an unseen value.

        Every constant must have been registered by now.
        """
        values: list[Value | SpecialValue] = [SpecialValue.MISSING, *self.column.category_codes, SpecialValue.UNSEEN]
        for function in self.functions:
            values = list(map(function, values))
        return values

    @cached_property
    def cells_by_value(self) -> dict[Value | SpecialValue, list[int]]:
        """For each of the field's values, its indices in `cell_values`."""
        cells_by_value: dict[Value | SpecialValue, list[int]] = {}
        for cell, value in enumerate(self.cell_values):
            cells_by_value.setdefault(value, []).append(cell)
        return cells_by_value

    def select_cells(self, values: Iterable[Value | SpecialValue]) -> int:
        """Return the bit mask of the cells at which the field has one of `values`."""
        return sum(1 << cell for value in set(values) for cell in self.cells_by_value.get(value, ()))

    def map_values(self, function: CategoryFunction, data_type: DataType, *, keeps_values: bool) -> "CategoryField":
        """Return the field of `data_type` that is `function` of this one."""
        return replace(
            self,
            data_type=data_type,
            functions=(*self.functions, function),
            keeps_values=self.keeps_values and keeps_values,
        )

    def apply(self, function: ValueFunction, data_type: DataType, *, is_decreasing: bool = False) -> "CategoryField":
        """Return the field of `data_type` that is `function` of this one, whose values are numbers or booleans."""

        def compute_value(value: Value | SpecialValue) -> Value | SpecialValue:
            if isinstance(value, SpecialValue):
                return value
            with np.errstate(all="ignore"):
                return round_value(function(np.array([value], np.float64)).item(), data_type)

        return self.map_values(compute_value, data_type, keeps_values=False)

    def parse_constant(self, text: str) -> Value:
        """Return the value in `text`. A computed field has it at its own precision."""
        value = parse_value(text, self.data_type)
        return value if self.keeps_values else round_value(value, self.data_type)

    def register_constants(self, texts: Iterable[str]) -> None:
        """Note that the field is compared with `texts`, which makes them categories of its column."""
        if self.keeps_values:
            for text in texts:
                with suppress(Error):  # after a cast, no value of the column need be spelled so
                    self.column.add_category_text(text)


Field = NumberField | CategoryField


def round_value(value: Value, data_type: DataType) -> Value:
    """Return `value`, which is of `data_type`, at that type's precision."""
    return round_to_float32(np.array(value)).item() if data_type is DataType.FLOAT else value


def replace_missing_values(source: Field, text: str | None) -> Field:
    """Return `source` with the constant `text` in place of a missing value. None replaces nothing."""
    if text is None:
        return source
    if isinstance(source, NumberField):
        number = source.parse_constant(text)
        return source.apply(lambda numbers: np.where(np.isnan(numbers), number, numbers), source.data_type)
    replacement = source.parse_constant(text)
    return source.map_values(
        lambda value: replacement if value is SpecialValue.MISSING else value, source.data_type, keeps_values=True
    )
