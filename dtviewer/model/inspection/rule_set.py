"""A tree's leaves with all their figures: on the training rows, on a test file, and of other numeric columns."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.model.evaluation.segments import SegmentComparison, Segments, compute_training_segments
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.numeric_columns import list_numeric_columns, read_numeric_column
from dtviewer.model.measures import ColumnSummary, Statistic
from dtviewer.progress import Progress


class RuleSet(NamedTuple):
    """The leaves of the displayed tree of `fitted_model`. `comparison` is None unless there is a test file."""

    fitted_model: FittedModel  # a `tree_model`
    segments: Segments
    comparison: SegmentComparison | None
    summary_values: Mapping[ColumnSummary, Floats]  # in the order of `segments`


class RuleSource(NamedTuple):
    """The inputs of a `RuleSet`. `frame` is the training table, and may be None if there are no `summaries`."""

    model: FittedModel
    comparison: SegmentComparison | None = None
    frame: pd.DataFrame | None = None
    summaries: tuple[ColumnSummary, ...] = ()

    def compute_rule_set(self, progress: Progress) -> RuleSet:
        """Return the leaves, the highest rate first. A summary is omitted if `frame` has no such numeric column."""
        tree_model = self.model.tree_model
        segments = self.comparison.training if self.comparison else compute_training_segments(tree_model, progress)
        if tree_model.is_member_model:  # residuals and reweighted rows are no random sample
            segments = segments.without_intervals()
        if tree_model.is_member_model and tree_model.is_regression and tree_model.training_context is None:
            segments = segments._replace(lifts=np.full(len(segments.nodes), np.nan))  # scores have no ratio
        summary_values = {}
        if self.summaries and self.frame is not None:
            numeric_names = list_numeric_columns(self.frame)
            summaries = [summary for summary in self.summaries if summary.column in numeric_names]
            summary_values = _summarize_columns(tree_model, self.frame, summaries, segments.nodes, progress)
        return RuleSet(tree_model, segments, self.comparison, summary_values)


def _summarize_columns(
    model: FittedModel, frame: pd.DataFrame, summaries: Iterable[ColumnSummary], nodes: Ints, progress: Progress
) -> dict[ColumnSummary, Floats]:
    """Return each of `summaries` at `nodes`, over the rows and weights that trained the tree.

    Missing values are skipped, so a node that has no other has a total of 0 and a mean of NaN.
    """
    training = model.training
    training_rows = np.flatnonzero(training.weights)
    assignments = model.tree.predictor.route_rows(training.dataset.values, training_rows, progress)
    rows = training_rows[assignments.input_indices]
    weights = assignments.fractions * training.weights[rows]
    summary_values: dict[ColumnSummary, Floats] = {}
    for summary in summaries:
        progress.check_cancelled()
        values = read_numeric_column(frame, summary.column)[rows]
        known_weights = np.where(np.isnan(values), 0.0, weights)
        totals = np.bincount(assignments.nodes, known_weights * np.nan_to_num(values), len(model.tree))[nodes]
        if summary.statistic is Statistic.TOTAL:
            summary_values[summary] = totals.astype(np.float64)
        else:
            sizes = np.bincount(assignments.nodes, known_weights, len(model.tree))[nodes]
            summary_values[summary] = np.divide(totals, sizes, out=np.full(len(nodes), np.nan), where=sizes > 0)
    return summary_values
