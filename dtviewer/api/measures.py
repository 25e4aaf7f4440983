"""Converting the arguments that name a payoff, a decision threshold, or the extra columns of the rules."""

from collections.abc import Iterable

import pandas as pd

from dtviewer.api.arguments import check_known_names
from dtviewer.data.column_names import resolve_column_name
from dtviewer.errors import Error
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.numeric_columns import require_numeric_column
from dtviewer.model.measures import ColumnSummary, Payoff, ProfitScenario, Statistic
from dtviewer.text.profit_text import parse_amount

ColumnNames = str | Iterable[str]


def build_summaries(frame: pd.DataFrame, mean: ColumnNames, total: ColumnNames) -> tuple[ColumnSummary, ...]:
    """Return the summaries of the columns `mean` and `total`. Raise `Error` unless each is numeric in `frame`."""
    summaries = []
    for statistic, names in ((Statistic.MEAN, mean), (Statistic.TOTAL, total)):
        if not isinstance(names, Iterable):
            raise Error(f"{statistic} takes a list of column names, not {names!r}.")
        for name in [names] if isinstance(names, str) else names:
            column = resolve_column_name(str(name), frame.columns)
            require_numeric_column(frame, column)
            summaries.append(ColumnSummary(statistic, column))
    return tuple(dict.fromkeys(summaries))


def build_payoff(frame: pd.DataFrame, value: float | str, cost: float | str, scenario: str) -> Payoff:
    """Return the payoff of `value` and `cost`. Raise `Error` unless their columns are numeric in `frame`."""
    check_known_names([scenario], list(ProfitScenario), "scenario")
    payoff = Payoff(ProfitScenario(scenario), parse_amount(value, frame.columns), parse_amount(cost, frame.columns))
    for amount in (payoff.value, payoff.cost):
        if amount.column is not None:
            require_numeric_column(frame, amount.column)
    return payoff


def require_positive_class(model: FittedModel, threshold: float | None) -> None:
    """Raise `Error` if a decision `threshold` is given, but `model` has no positive class that it could apply to."""
    if threshold is not None and model.positive_class is None:
        raise Error(f"decision_threshold needs a positive class. Pass one class of “{model.target.name}” as positive.")
