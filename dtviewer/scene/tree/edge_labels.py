"""The label of the edge that leads to a node, with as many of its values as fit."""

from dtviewer.model.tree.tree import Tree
from dtviewer.scene import fonts
from dtviewer.scene.tree.cards import MAX_LABEL_LINES, MAX_TEXT_WIDTH, wrap_edge_label
from dtviewer.scene.tree.range_splits import get_bounded_edge
from dtviewer.text import node_text
from dtviewer.text.labels.condition_text import format_edge_label
from dtviewer.text.labels.plain_language import format_plain_branch_label

_MAX_LABEL_VALUES = 40
_SHORT_LABEL_LENGTH = 16
_MAX_LABEL_WIDTH = 2.4 * MAX_TEXT_WIDTH
_PLAIN_VALUE_COUNT_LIMITS = (_MAX_LABEL_VALUES, 12, 8, 6, 4, 3, 2, 1)
_VALUE_COUNT_LIMITS = (6, 4, 3, 2, 1)
_LABEL_LENGTH_LIMIT = 99  # in characters; a label this long is not measured
_UNLIMITED_LINE_COUNT = 99


def fit_edge_label(tree: Tree, node: int) -> str:
    """Return the label of the edge to `node`, listing as many values as fit its width. A blank label is quoted."""
    for max_values in _VALUE_COUNT_LIMITS:
        label = format_edge_label(tree, node, max_values)
        if len(label) < _LABEL_LENGTH_LIMIT and fonts.measure_width(label) <= _MAX_LABEL_WIDTH:
            break
    label = label or format_edge_label(tree, node, 1)
    label += node_text.format_missing_fraction_suffix(tree, node)
    return label if label.strip() else f"“{label}”"


def fit_plain_edge_label(tree: Tree, node: int, *, merges_ranges: bool) -> str:
    """Return the plain-language label of the edge to `node`, listing as many values as fit its lines.

    `merges_ranges` is as for `get_bounded_edge`.
    """
    split, child = get_bounded_edge(tree, node, merges_ranges=merges_ranges)
    for max_values in _PLAIN_VALUE_COUNT_LIMITS:
        label = format_plain_branch_label(split, child, max_values)
        if len(label) <= _SHORT_LABEL_LENGTH:
            break
        lines = wrap_edge_label(label, _UNLIMITED_LINE_COUNT)
        if len(lines) < MAX_LABEL_LINES:
            break
    return label + node_text.format_missing_fraction_suffix(tree, node)


def is_edge_label_truncated(tree: Tree, node: int) -> bool:
    """Return whether the plain-language label of the edge to `node` omits some of its values."""
    split, child = tree.get_incoming_edge(node)
    if not split.groups:
        return False
    fitted_label = fit_plain_edge_label(tree, node, merges_ranges=False)
    full_label = format_plain_branch_label(split, child, 2 * _MAX_LABEL_VALUES)
    return not fitted_label.startswith(full_label)
