"""The profit of acting on the scored rows, at each decision threshold."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dtviewer.data.encoding.column import Floats
from dtviewer.errors import Error
from dtviewer.model.evaluation.evaluation import Evaluation
from dtviewer.model.evaluation.roc_curve import compute_separating_thresholds, rank_probabilities
from dtviewer.model.inspection.numeric_columns import read_numeric_column, require_numeric_column
from dtviewer.model.measures import Amount, Payoff, ProfitScenario

_RELATIVE_TOLERANCE = 1e-12  # profits that differ by less than this fraction of the largest are equal


@dataclass(frozen=True, eq=False)
class ProfitCurve:
    """Point 0 acts on no row, and each later point adds the rows with the next probability.

    A campaign starts from the highest probability, and credit from the lowest.
    """

    evaluation: Evaluation
    payoff: Payoff
    thresholds: Floats  # the decision threshold that gives each point; NaN if none does
    row_counts: Floats  # the weight that is acted on
    positive_counts: Floats  # the part of it in the positive class
    profits: Floats
    current_index: int  # the last point that the model's own predictions reach
    missing_row_count: float  # the weight of the rows whose value or cost is missing, and counts as 0

    @property
    def row_fractions(self) -> Floats:
        """The fraction of the total weight that each point acts on."""
        return np.asarray(self.row_counts / self.row_counts[-1])

    @property
    def best_index(self) -> int:
        """The point with the highest profit. Of several, it is the one that acts on the fewest rows."""
        tolerance = _RELATIVE_TOLERANCE * np.abs(self.profits).max()
        return int((self.profits >= self.profits.max() - tolerance).argmax())


def compute_profit_curve(evaluation: Evaluation, training_frame: pd.DataFrame, payoff: Payoff | None) -> ProfitCurve:
    """Return the profit of the samples of `evaluation`. Raise `Error` if `payoff` is None or cannot be applied.

    The columns of `payoff` are read from the test file if there is one, and otherwise from `training_frame`. A
    threshold applies to the probabilities themselves, so the folds are pooled, as in the confusion matrix.
    """
    evaluation.require_roc_curve()
    if payoff is None:
        raise Error("A profit curve needs the value and the cost of a row.")
    if evaluation.unseen_classes:
        raise Error(
            f"The profit is unknown: no training row has the class “{evaluation.unseen_classes[0]}” of "
            f"{evaluation.test_file_name}. Recode it, or correct the file."
        )
    values = _read_amounts(payoff.value, evaluation, training_frame)
    costs = _read_amounts(payoff.cost, evaluation, training_frame)
    is_positive = evaluation.is_positive
    is_predicted_positive = evaluation.y_pred == evaluation.positive_class
    probabilities, ranks = rank_probabilities(evaluation.sample_predictions.positive_probabilities)
    thresholds = compute_separating_thresholds(np.append(np.inf, probabilities), np.append(probabilities, -np.inf))
    if payoff.scenario is ProfitScenario.CAMPAIGN:
        earnings = np.where(is_positive, values, 0.0)
        losses = costs
        is_acted_on = is_predicted_positive
    else:
        earnings = np.where(is_positive, 0.0, values)
        losses = np.where(is_positive, costs, 0.0)
        is_acted_on = ~is_predicted_positive
        ranks = len(probabilities) - 1 - ranks
        thresholds = thresholds[::-1]
    weights = evaluation.weights
    sample_profits = weights * (np.nan_to_num(earnings) - np.nan_to_num(losses))

    def accumulate_amounts(amounts: Floats) -> Floats:
        return np.bincount(ranks + 1, amounts).cumsum().astype(np.float64)

    return ProfitCurve(
        evaluation=evaluation,
        payoff=payoff,
        thresholds=thresholds,
        row_counts=accumulate_amounts(weights),
        positive_counts=accumulate_amounts(np.where(is_positive, weights, 0.0)),
        profits=accumulate_amounts(sample_profits),
        current_index=int(ranks[is_acted_on].max(initial=-1)) + 1,
        missing_row_count=float(weights[np.isnan(earnings - losses)].sum()),
    )


def _read_amounts(amount: Amount, evaluation: Evaluation, training_frame: pd.DataFrame) -> Floats:
    """Return `amount` for each sample of `evaluation`, with NaN where its column has no value."""
    if amount.column is None:
        return np.full(len(evaluation.y_true), amount.factor)
    require_numeric_column(training_frame, amount.column)
    if evaluation.test_frame is None:
        return amount.factor * read_numeric_column(training_frame, amount.column)[evaluation.rows]
    if amount.column not in evaluation.test_frame:
        raise Error(f"{evaluation.test_file_name} has no column named “{amount.column}”, which the profit needs.")
    return amount.factor * read_numeric_column(evaluation.test_frame, amount.column)[evaluation.test_rows]
