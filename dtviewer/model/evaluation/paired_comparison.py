"""Whether two models' validation scores can be compared sample by sample, and which of them is significantly better."""

from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Ints
from dtviewer.model.evaluation.evaluation import Evaluation, Metric
from dtviewer.model.evaluation.placements import Placements
from dtviewer.model.evaluation.score_difference import is_significantly_better


class Mismatch(Enum):
    """A reason why two scores cannot be compared."""

    NOT_VALIDATED = auto()
    NOT_HELD_OUT = auto()  # an imported model has no score on rows that are known not to have trained it
    TARGET = auto()
    ROWS = auto()
    WEIGHTS = auto()
    GROUPS = auto()  # a model that is validated without the groups is scored on duplicates of its training rows
    COSTS = auto()
    POSITIVE_CLASS = auto()


class PairedComparison(NamedTuple):
    """How a candidate compares with a reference. Both metrics are None if there is a `mismatch`."""

    mismatch: Mismatch | None = None
    better_metric: Metric | None = None  # on which the candidate is significantly better
    worse_metric: Metric | None = None  # on which the reference is


def compare_evaluations(candidate: Evaluation | None, reference: Evaluation | None) -> PairedComparison:
    """Return how `candidate` compares with `reference`. None is the evaluation of a model that cannot be validated."""
    if any(evaluation and not evaluation.is_held_out for evaluation in (candidate, reference)):
        return PairedComparison(Mismatch.NOT_HELD_OUT)
    if candidate is None or reference is None:
        return PairedComparison(Mismatch.NOT_VALIDATED)
    if not _has_same_target(candidate, reference):
        return PairedComparison(Mismatch.TARGET)
    aligned_candidate = _align_samples(candidate, reference)
    if aligned_candidate is None:
        return PairedComparison(Mismatch.ROWS)
    if mismatch := _find_scoring_mismatch(aligned_candidate, reference):
        return PairedComparison(mismatch)
    return PairedComparison(
        better_metric=_find_winning_metric(aligned_candidate, reference),
        worse_metric=_find_winning_metric(reference, aligned_candidate),
    )


def _has_same_target(first: Evaluation, second: Evaluation) -> bool:
    return first.target.name == second.target.name and first.target.transform == second.target.transform


def _align_samples(candidate: Evaluation, reference: Evaluation) -> Evaluation | None:
    """Return `candidate` with its samples in the order of `reference`, or None if they are not the same samples.

    Cross-validation lists its samples by fold, and an out-of-bag evaluation by row.
    """
    if len(candidate.y_true) != len(reference.y_true):
        return None
    if candidate.rows is None or reference.rows is None:
        is_same_file = candidate.rows is reference.rows and candidate.test_file_name == reference.test_file_name
        return candidate if is_same_file else None
    if np.array_equal(candidate.rows, reference.rows):
        return candidate
    order = np.empty(len(reference.rows), np.int64)
    order[np.argsort(reference.rows)] = np.argsort(candidate.rows)
    if not np.array_equal(candidate.rows[order], reference.rows):
        return None
    return _reorder_samples(candidate, order, reference.rows)


def _reorder_samples(evaluation: Evaluation, order: Ints, ordered_rows: Ints) -> Evaluation:
    """Return `evaluation` with its samples permuted by `order`, which gives `ordered_rows`."""
    compute_placements = evaluation.compute_placements

    def compute_ordered_placements() -> Placements:
        assert compute_placements, "evaluation.compute_placements is None"
        return compute_placements().select_samples(order)

    return replace(
        evaluation,
        y_true=evaluation.y_true[order],
        sample_predictions=evaluation.sample_predictions.select_samples(order),
        fold_ids=None if evaluation.fold_ids is None else evaluation.fold_ids[order],
        weights=evaluation.weights[order],
        group_ids=evaluation.group_ids[order],
        rows=ordered_rows,
        compute_placements=compute_ordered_placements if compute_placements else None,
    )


def _find_scoring_mismatch(candidate: Evaluation, reference: Evaluation) -> Mismatch | None:
    """Return why two evaluations of the same samples, in the same order, are not comparable, or None if they are."""
    labels = reference.target.labels
    if candidate.target.labels != labels or not np.array_equal(candidate.y_true, reference.y_true):
        return Mismatch.TARGET
    if not np.allclose(candidate.weights, reference.weights):
        return Mismatch.WEIGHTS
    if not np.array_equal(candidate.group_ids, reference.group_ids):
        return Mismatch.GROUPS
    if not np.array_equal(candidate.dataset.costs, reference.dataset.costs):
        return Mismatch.COSTS
    # With two classes, the AUC is the same whichever is positive.
    if len(labels) > 2 and candidate.positive_class != reference.positive_class:
        return Mismatch.POSITIVE_CLASS
    return None


def _find_winning_metric(candidate: Evaluation, reference: Evaluation) -> Metric | None:
    """Return the metric on which `candidate` is significantly better than `reference`, or None if it is not."""
    metric = reference.primary_metric
    if metric is Metric.AUC and candidate.roc_curve is None:
        return None
    return metric if is_significantly_better(candidate, reference) else None
