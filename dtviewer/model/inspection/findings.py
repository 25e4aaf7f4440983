"""The groups of rows that a report's summary quotes, with their figures on the training rows and on a test file."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.model.evaluation.evaluation import Evaluation
from dtviewer.model.evaluation.node_counts import get_weight_unit, has_training_rows
from dtviewer.model.evaluation.segments import (
    LabelledSamples,
    SegmentComparison,
    Segments,
    compute_segments,
    read_node_segments,
)
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.importers.imported_model import WeightUnit
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress

EXTREME_ROW_FRACTION = 0.2
_MAX_IMPORTED_DEPTH = 5
_MIN_SEGMENT_FRACTION = 0.03  # of the rows; a smaller leaf is not a main finding


class SegmentFinding(NamedTuple):
    """One leaf of `tree`, which is the displayed tree or a pruned copy of it."""

    tree: Tree
    node: int  # in the displayed tree
    training: Segments  # of this leaf alone
    test: Segments | None  # None without a test file, or a table beside an imported tree's own counts
    has_shifted: bool
    has_test_file: bool  # if not, any `test` is of the table


def list_segment_findings(
    model: FittedModel, evaluation: Evaluation | None, leading_nodes: Sequence[int], max_count: int, progress: Progress
) -> list[SegmentFinding]:
    """Return the figures of up to `max_count` nodes of the displayed tree, the first of which are `leading_nodes`.

    For a rate or a mean, the others are the extreme leaves and the root, and all are in descending order. Otherwise
    they are the largest leaves, with each predicted class once before any is repeated.

    An imported tree that counts rows has its own figures, beside those of any other table. One that does not is
    measured on its table, and without a target there it has no findings.
    """
    tree = model.tree
    context = model.training_context
    table_samples = LabelledSamples.from_dataset(context.dataset, context.weights) if context else None
    training_samples = table_samples
    test_samples = _collect_test_samples(model, evaluation, progress)
    has_test_file = test_samples is not None
    if uses_node_counts(model):
        training_samples = None
        test_samples = test_samples or table_samples
    elif table_samples is None:
        return []
    corrects_selection = has_training_rows(model) and not model.uses_lesson_presentation

    @cache
    def measure_leaves(pruned_node: int | None) -> tuple[Tree, Ints, Segments, SegmentComparison | None]:
        """Return the tree with any `pruned_node` as a leaf, its nodes' indices in `tree`, and its leaves' figures."""
        subtree, source_nodes = tree.extract_reachable_nodes(0, np.arange(len(tree)) == pruned_node)
        if training_samples is None:
            training = read_node_segments(subtree, model.positive_class)
        else:
            training = compute_segments(
                subtree, training_samples, model.positive_class, progress, corrects_selection=corrects_selection
            )
        if not has_training_rows(model):
            training = training.without_intervals()
        if test_samples is None:
            return subtree, source_nodes, training, None
        test = compute_segments(subtree, test_samples, model.positive_class, progress)
        return subtree, source_nodes, training, SegmentComparison.from_segments(training, test)

    def measure_node(node: int) -> SegmentFinding:
        subtree, source_nodes, training, comparison = measure_leaves(None if tree.is_leaf[node] else node)
        index = int(np.flatnonzero(source_nodes[training.nodes] == node)[0])
        return SegmentFinding(
            tree=subtree,
            node=node,
            training=_select_segment(training, index),
            test=_select_segment(comparison.test, index) if comparison else None,
            has_shifted=bool(comparison and comparison.has_shifted[index]),
            has_test_file=has_test_file,
        )

    whole_tree, source_nodes, segments, _ = measure_leaves(None)
    has_common_scale = model.is_regression or model.positive_class is not None
    if has_common_scale:
        indices = _select_extreme_leaves(segments)
    else:
        indices = _select_large_leaves(whole_tree, segments, tree.predictions[list(leading_nodes)])
    if model.model_import:  # it is often unpruned, and neither a leaf of a few rows nor a long rule is a finding
        depths = whole_tree.nodes["depth"][segments.nodes]
        is_notable = (segments.fractions >= _MIN_SEGMENT_FRACTION) & (depths <= _MAX_IMPORTED_DEPTH)
        indices = [index for index in indices if is_notable[index]]
    nodes = list(dict.fromkeys([*leading_nodes, *source_nodes[segments.nodes[indices]].tolist(), 0]))
    findings = [measure_node(node) for node in nodes[:max_count]]
    if has_common_scale:
        findings.sort(key=lambda finding: -finding.training.rates[0])
    return findings


def uses_node_counts(model: FittedModel) -> bool:
    """Return whether the findings of `model` are the counts of its nodes, as its training rows are not available."""
    return get_weight_unit(model) is WeightUnit.ROWS and not has_training_rows(model)


def compute_extreme_means(evaluation: Evaluation) -> tuple[float, float]:
    """Return the actual rate or mean of the `EXTREME_ROW_FRACTION` of the rows predicted highest, and then lowest.

    `evaluation` must have a numeric target or a ROC curve.
    """
    if curve := evaluation.roc_curve:
        top_recall = curve.compute_cumulative_gain(EXTREME_ROW_FRACTION)
        bottom_recall = 1 - curve.compute_cumulative_gain(1 - EXTREME_ROW_FRACTION)
        scale = curve.base_rate / EXTREME_ROW_FRACTION
        return min(1.0, scale * top_recall), min(1.0, scale * bottom_recall)
    # Rows with the same prediction count proportionally, so that their order in the table has no effect.
    _, ranks = np.unique(evaluation.y_pred, return_inverse=True)
    weights = evaluation.weights / evaluation.weights.sum()
    row_fractions = np.append(0.0, np.bincount(ranks, weights).cumsum())
    totals = np.append(0.0, np.bincount(ranks, weights * evaluation.y_true).cumsum())
    bottom_total, lower_total = np.interp([EXTREME_ROW_FRACTION, 1 - EXTREME_ROW_FRACTION], row_fractions, totals)
    return float(totals[-1] - lower_total) / EXTREME_ROW_FRACTION, float(bottom_total) / EXTREME_ROW_FRACTION


def _collect_test_samples(
    model: FittedModel, evaluation: Evaluation | None, progress: Progress
) -> LabelledSamples | None:
    """Return the scored samples of the test file of `evaluation`, or None if it has no test file."""
    if evaluation is None or evaluation.test_frame is None or evaluation.test_rows is None:
        return None
    values, _ = model.encode_frame(evaluation.test_frame, progress)
    return LabelledSamples(values, evaluation.test_rows, evaluation.y_true, evaluation.weights, evaluation.group_ids)


def _select_extreme_leaves(segments: Segments) -> list[int]:
    """Return the indices of the highest and the lowest of `segments`, of which small ones count only if they must."""
    indices = np.flatnonzero(segments.fractions >= _MIN_SEGMENT_FRACTION)
    if len(indices) < 2:
        indices = np.flatnonzero(segments.fractions)
    return [int(indices[0]), int(indices[-1])]


def _select_large_leaves(tree: Tree, segments: Segments, covered_classes: Floats) -> list[int]:
    """Return the indices of the non-empty `segments`, by size. The largest of each class not yet covered is first."""
    indices = np.argsort(-segments.row_counts, kind="stable")[: np.count_nonzero(segments.row_counts)]
    classes, first_positions = np.unique(tree.predictions[segments.nodes[indices]], return_index=True)
    first_positions = np.sort(first_positions[~np.isin(classes, covered_classes)])
    return [*indices[first_positions].tolist(), *np.delete(indices, first_positions).tolist()]


def _select_segment(segments: Segments, index: int) -> Segments:
    return Segments._make(column[index : index + 1] for column in segments)
