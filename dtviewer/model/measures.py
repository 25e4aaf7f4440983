"""What the user measures a model by, besides its target. None of it changes the model."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple, Self

from dtviewer.errors import Error

MAX_AMOUNT_FACTOR = 1e15


class Statistic(StrEnum):
    """How a column is summarised over a leaf's rows."""

    MEAN = "mean"
    TOTAL = "total"


class ColumnSummary(NamedTuple):
    """The `statistic` of the numeric column named `column`, for each leaf."""

    statistic: Statistic
    column: str


@dataclass(frozen=True)
class Amount:
    """An amount for each row: `factor` times its value in `column`, or `factor` itself if `column` is None."""

    factor: float
    column: str | None = None

    def __post_init__(self) -> None:
        if math.isnan(self.factor) or abs(self.factor) > MAX_AMOUNT_FACTOR:
            raise Error(f"An amount must be a number within ±{MAX_AMOUNT_FACTOR:,.0f}, not {self.factor!r}.")

    def rename_column(self, map_name: Callable[[str], str]) -> Self:
        """Return the amount with `map_name` applied to its column."""
        return self if self.column is None else replace(self, column=map_name(self.column))


class ProfitScenario(StrEnum):
    """Which rows are acted on, and what each of them earns."""

    # The rows that are predicted positive are selected. Each incurs the cost, and a positive one earns the value.
    CAMPAIGN = "campaign"
    # The rows that are predicted negative are accepted. A negative one earns the value, and a positive loses the cost.
    CREDIT = "credit"


@dataclass(frozen=True)
class Payoff:
    """The `value` and the `cost` of a row, which `scenario` applies."""

    scenario: ProfitScenario
    value: Amount
    cost: Amount


@dataclass(frozen=True)
class Measures:
    """The extra columns of the rules, and the payoff of the profit curve, which is None until it is set.

    A reference to a column that is removed or retyped stays, and applies again if the column returns.
    """

    summaries: tuple[ColumnSummary, ...] = ()
    payoff: Payoff | None = None

    def rename_columns(self, map_name: Callable[[str], str]) -> Self:
        """Return the measures with `map_name` applied to each column name."""
        summaries = [summary._replace(column=map_name(summary.column)) for summary in self.summaries]
        payoff = self.payoff
        if payoff:
            payoff = Payoff(payoff.scenario, payoff.value.rename_column(map_name), payoff.cost.rename_column(map_name))
        return replace(self, summaries=tuple(dict.fromkeys(summaries)), payoff=payoff)
