"""Branch conditions and row filters. A path of conditions identifies a node across refits, unlike its index."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import Self


class Operator(StrEnum):
    """The comparison that a condition makes."""

    LESS_EQUAL = "<="
    GREATER = ">"
    BETWEEN = "between"  # above `lower_bound` and at most `value`; only branches use it
    IN = "in"
    MISSING = "missing"
    PRESENT = "present"
    # Only filters use these.
    LESS = "<"
    GREATER_EQUAL = ">="
    EQUAL = "="
    NOT_EQUAL = "!="
    NOT_IN = "not in"


@dataclass(frozen=True)
class Condition:
    """A test on one column that a row must pass to take a branch."""

    column: str
    operator: Operator
    value: float | datetime | None = None  # a threshold, or the upper bound of an interval
    values: frozenset[str] = frozenset()  # categories
    # Not compared, so that a branch is still the same branch when missing values come, go or change sides.
    includes_missing: bool = field(default=False, compare=False)
    lower_bound: float | datetime | None = None  # of an interval
    # `values` are ordered categories, and one that lies between them takes another branch.
    is_interleaved: bool = field(default=False, compare=False)

    def expand_interval(self) -> tuple["Condition", ...]:
        """Return an interval as its two comparisons, lower bound first, and any other condition alone."""
        if self.operator is not Operator.BETWEEN:
            return (self,)
        return (
            replace(self, operator=Operator.GREATER, value=self.lower_bound, lower_bound=None),
            replace(self, operator=Operator.LESS_EQUAL, lower_bound=None),
        )

    def map_thresholds(self, convert: Callable[[float], float]) -> Self:
        """Return the condition with `convert` applied to each numeric threshold. Dates stay as they are."""
        if not isinstance(self.value, float):
            return self
        lower_bound = convert(self.lower_bound) if isinstance(self.lower_bound, float) else None
        return replace(self, value=convert(self.value), lower_bound=lower_bound)


@dataclass(frozen=True)
class Filter(Condition):
    """A condition that rows must meet to be used. Its `includes_missing` counts towards equality."""

    includes_missing: bool = False
    is_duration: bool = field(default=False, compare=False)  # `value` is in seconds; set from the table, for display

    def __post_init__(self) -> None:
        if self.operator is Operator.BETWEEN:
            raise ValueError(f"the filter on {self.column!r} has operator='between'; use one filter for each bound")


NodePath = tuple[Condition, ...]  # from the root down
