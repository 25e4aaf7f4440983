"""Keeping manual edits, collapsed nodes and the focus on the same rows when a column's transform changes."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from dtviewer.data.condition import Condition, NodePath, Operator
from dtviewer.data.encoding.column import Floats
from dtviewer.data.transforms import Transform
from dtviewer.document.document import Document
from dtviewer.errors import Error
from dtviewer.model.config import ModelConfig
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.progress import Progress


def convert_thresholds_to_bins(document: Document, name: str, bins: Transform) -> Document:
    """Return `document` with each manual threshold on the column `name` that is a bin edge made a group of bins."""

    def count_lower_bins(threshold: float) -> int:
        return bins.thresholds.index(threshold) + 1

    def convert_condition(condition: Condition) -> Condition:
        if condition.column != name:
            return condition
        labels = frozenset(bins.labels)
        for bound in condition.expand_interval():
            if not isinstance(bound.value, float) or bound.value not in bins.thresholds:
                return condition
            lower_labels = frozenset(bins.labels[: count_lower_bins(bound.value)])
            labels = labels & lower_labels if bound.operator is Operator.LESS_EQUAL else labels - lower_labels
        return replace(condition, operator=Operator.IN, value=None, lower_bound=None, values=labels)

    edits = []
    for edit in document.config.manual_edits:
        converted = replace(edit, path=tuple(map(convert_condition, edit.path)))
        if edit.attribute == name and edit.thresholds and set(edit.thresholds).issubset(bins.thresholds):
            boundaries = [0, *sorted(map(count_lower_bins, edit.thresholds))]
            groups = tuple(tuple(bins.labels[start:stop]) for start, stop in pairwise(boundaries))
            converted = replace(converted, thresholds=(), groups=groups)
        edits.append(converted)
    return replace(document, config=replace(document.config, manual_edits=tuple(edits)))


def align_paths(document: Document, name: str) -> Document:
    """Return `document` with its paths through automatic splits on the column `name` set to current thresholds.

    The midpoint of two logarithms is not the logarithm of their midpoint, so converting a threshold is not enough.
    """
    display_options = document.display_options
    paths = [
        *(edit.path for edit in document.config.manual_edits),
        *display_options.visible_branch_counts,
        display_options.focus,
    ]
    if not any(condition.column == name for path in paths for condition in path):
        return document
    fit_pipeline = FitPipeline(document.prepare_frame())
    config = document.config
    try:
        manual_edits = list(config.manual_edits)
        depths = [len(edit.path) for edit in manual_edits]
        # An edit's path leads through the edits above it, so the shallowest go first.
        for index in sorted(range(len(manual_edits)), key=lambda index: depths[index]):
            edit = manual_edits[index]
            aligned_path = _align_path(edit.path, name, fit_pipeline, config)
            manual_edits[index] = replace(edit, path=aligned_path)
            config = replace(config, manual_edits=tuple(manual_edits))
        branch_counts = {
            _align_path(path, name, fit_pipeline, config): count
            for path, count in display_options.visible_branch_counts.items()
        }
        focus = _align_path(display_options.focus, name, fit_pipeline, config)
    except Error:  # no tree can be grown, which the window reports
        return document
    return replace(document, config=config).with_display_options(visible_branch_counts=branch_counts, focus=focus)


def _align_path(path: NodePath, name: str, fit_pipeline: FitPipeline, config: ModelConfig) -> NodePath:
    """Return `path` with each threshold on the column `name` replaced by the tree's own."""
    aligned_path: NodePath = ()
    for condition in path:
        if condition.column == name and isinstance(condition.value, float):
            condition = _find_equivalent_condition(condition, aligned_path, fit_pipeline, config)
        aligned_path = (*aligned_path, condition)
    return aligned_path


def _find_equivalent_condition(
    condition: Condition, parent: NodePath, fit_pipeline: FitPipeline, config: ModelConfig
) -> Condition:
    """Return the branch condition below the node `parent` that selects the same rows as `condition`, or `condition`."""
    progress = Progress()
    dataset = fit_pipeline.encode_dataset(config, progress)
    model = fit_pipeline.fit(config.with_node_expanded(parent, dataset), progress)
    node = model.tree.find_node(parent)
    if node is None or model.tree.is_leaf[node]:
        return condition
    split = model.tree.get_split(node)
    if split.column.name != condition.column:
        return condition
    rows = model.find_node_rows(node, progress)
    values = model.training.dataset.values[split.attribute, rows[model.training.weights[rows] > 0]]
    return next((branch for branch in split.conditions if _has_same_bounds(branch, condition, values)), condition)


def _has_same_bounds(condition: Condition, other: Condition, values: Floats) -> bool:
    """Return whether two conditions on one column have the same operator, and thresholds that divide `values` alike."""
    if condition.operator is not other.operator:
        return False

    def count_lower_values(threshold: float) -> float:
        return float(np.count_nonzero(values <= threshold))

    return condition.map_thresholds(count_lower_values) == other.map_thresholds(count_lower_values)
