"""A model's results as numeric tables, for Python, the clipboard, and CSV or Excel files."""

import numpy as np
import pandas as pd

from dtviewer.errors import Error
from dtviewer.model.evaluation.evaluation import Evaluation
from dtviewer.model.inspection.calibration import CalibrationCurve
from dtviewer.model.inspection.gains_table import GainsTable
from dtviewer.model.inspection.profit_curve import ProfitCurve
from dtviewer.model.inspection.reference_scores import Scores, ScoreSource

_UNSEEN_CLASS_LABEL = "(other classes)"
_DECIMALS = 9  # rounding to these removes the error of summing fractional weights


def build_gains_frame(table: GainsTable, *, is_regression: bool) -> pd.DataFrame:
    """Return a row for each bin of `table`, indexed from 1."""
    columns = {
        "rows": table.row_counts,
        "total" if is_regression else "positives": table.totals,
        "rate": table.rates,
        "lift": table.lifts,
        "captured": table.captured_fractions,
        "cumulative_lift": table.cumulative_lifts,
    }
    return pd.DataFrame(columns, pd.RangeIndex(1, len(table.rates) + 1, name="bin"))


def build_calibration_frame(curve: CalibrationCurve) -> pd.DataFrame:
    """Return a row for each bin of `curve`."""
    columns = {
        "rows": curve.row_counts.round(_DECIMALS),
        "probability": curve.probabilities,
        "rate": curve.rates,
        "low": curve.lower_bounds,
        "high": curve.upper_bounds,
    }
    return pd.DataFrame(columns)


def build_profit_frame(curve: ProfitCurve) -> pd.DataFrame:
    """Return a row for each point of `curve`. The column `best` marks the one with the highest profit."""
    columns = {
        "threshold": curve.thresholds,
        "rows": curve.row_counts.round(_DECIMALS),
        "share": curve.row_fractions,
        "positives": curve.positive_counts.round(_DECIMALS),
        "profit": curve.profits,
        "best": np.arange(len(curve.profits)) == curve.best_index,
    }
    return pd.DataFrame(columns)


def build_roc_frame(evaluation: Evaluation) -> pd.DataFrame:
    """Return a row for each point of the ROC curve, with the lowest probability that it selects."""
    roc_curve = evaluation.require_roc_curve()
    columns = {
        "probability": np.append(np.nan, roc_curve.thresholds[1:]),
        "share": roc_curve.selected_fraction,
        "true_positive_rate": roc_curve.recall,
        "false_positive_rate": roc_curve.false_positive_rate,
    }
    return pd.DataFrame(columns)


def build_confusion_frame(evaluation: Evaluation) -> pd.DataFrame:
    """Return the weights by actual class and predicted class. A last row has any classes that training lacks."""
    if evaluation.dataset.is_regression:
        raise Error("A confusion matrix needs a categorical target.")
    labels = list(evaluation.target.output_labels)
    matrix = evaluation.confusion_matrix.round(_DECIMALS)
    actual_labels = [*labels, _UNSEEN_CLASS_LABEL] if matrix[-1].any() else labels
    column_names = [f"predicted {label}" for label in labels]
    return pd.DataFrame(matrix[: len(actual_labels)], pd.Index(actual_labels, name="actual"), column_names)


def build_score_frame(scores: dict[ScoreSource, Scores]) -> pd.DataFrame:
    """Return a row for each metric, and a column for each source of `scores`."""
    columns = {
        source.value: {metric.name.lower(): value for metric, value in source_scores.items()}
        for source, source_scores in scores.items()
    }
    return pd.DataFrame(columns).rename_axis("metric")
