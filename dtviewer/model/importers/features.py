"""An estimator's inputs, each as a function of one column of the user's table."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from dtviewer.data.encoding.column import Floats

# Maps each value by itself. NaN is a missing value, in the input and in the output.
ValueFunction = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class NumericFeature:
    """A numeric column passed through `functions` in order. Apart from NaN, the result must never decrease."""

    column_index: int
    functions: tuple[ValueFunction, ...] = ()

    def apply(self, function: ValueFunction) -> Self:
        """Return the feature with `function` applied to its values."""
        return replace(self, functions=(*self.functions, function))

    def compute_values(self, numbers: Floats) -> Floats:
        """Return the feature's value for each of the column's `numbers`."""
        with np.errstate(all="ignore"):  # the search for a threshold tries the extremes of float64
            for function in self.functions:
                numbers = function(numbers)
        return numbers


@dataclass(frozen=True, eq=False)
class CategoricalFeature:
    """A number for each category of a column, such as a one-hot indicator or an ordinal code."""

    column_index: int
    values: Floats  # for each category, then for a missing value, then for an unseen one

    @classmethod
    def from_codes(cls, column_index: int, category_count: int) -> Self:
        """Return the feature that is a category's index, and NaN for a missing or unseen value."""
        return cls(column_index, np.array([*range(category_count), np.nan, np.nan]))

    def apply(self, function: ValueFunction) -> Self:
        """Return the feature with `function` applied to its values."""
        return replace(self, values=function(self.values))


@dataclass(frozen=True, eq=False)
class OpaqueFeature:
    """An output of a step that cannot be undone. A model that splits on one is refused with `message`."""

    message: str

    def apply(self, function: ValueFunction) -> Self:
        """Return the feature itself, as no later step makes it a function of one column."""
        return self


Feature = NumericFeature | CategoricalFeature | OpaqueFeature
