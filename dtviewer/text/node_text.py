"""Text for a node: its prediction, its class counts, and the reason that a leaf was not split."""

import math
from collections.abc import Iterable

import numpy as np

from dtviewer.data.encoding.class_order import compute_class_ranks
from dtviewer.data.encoding.column import Column, Floats
from dtviewer.formatting import (
    format_count,
    format_leaf_count,
    format_list,
    format_percent,
    format_rounded_number,
    format_weight,
)
from dtviewer.model.config import ResolvedConfig
from dtviewer.model.criteria import Criterion
from dtviewer.model.kernels import codes
from dtviewer.model.kernels.codes import WEIGHT_TOLERANCE
from dtviewer.model.tree.tree import SIZE_LEVEL_OFFSET, Tree
from dtviewer.text.labels.condition_text import format_branch_label, format_edge_label
from dtviewer.text.labels.outcome_name import format_outcome_name
from dtviewer.text.labels.plain_language import format_rounded_quantity, format_rounded_value
from dtviewer.text.significance_text import (
    describe_insignificance,
    format_p_value,
    format_statistic,
    get_statistic_symbol,
)

_MIN_MEAN_DIGITS = 3
_MAX_MEAN_DIGITS = 15
_ZERO_MEAN_TOLERANCE = 1e-12  # as a fraction of the root's standard deviation
# Rounding to these decimals removes floating-point error, so that equal weights tie.
_WEIGHT_DECIMALS = 6
_ZERO_GAIN_TOLERANCE = 1e-12  # in a regression, as a fraction of the node's variance
# A pruning margin up to these values is rounding error.
_COST_COMPLEXITY_TOLERANCE = 1e-12
_REDUCED_ERROR_TOLERANCE = 1e-9
_MAX_ROUTING_LABEL_VALUES = 3
_MAX_TOOLTIP_LABEL_VALUES = 60
MAX_TOOLTIP_CLASSES = 12


def list_tied_classes(tree: Tree, node: int) -> list[str]:
    """Return the labels of the classes with the largest cost-adjusted weight at `node`."""
    if tree.decision_threshold:  # a probability that equals it is positive, so there is no tie
        return [tree.target.display_labels[int(tree.predictions[node])]]
    weights = tree.get_adjusted_class_weights(node)
    return [tree.target.display_labels[code] for code in np.flatnonzero(weights >= weights.max() - WEIGHT_TOLERANCE)]


def format_prediction(tree: Tree, node: int) -> str:
    """Return the mean or the class that `node` predicts, marking a tie."""
    if tree.is_regression:
        return format_node_mean(tree, node)
    label = tree.target.format_display_value(tree.predictions[node])
    return f"{label} (tie)" if len(list_tied_classes(tree, node)) > 1 else label


def format_class_rate(tree: Tree, node: int, class_code: int) -> str:
    """Return the fraction of `node` in class `class_code`, as in "23% churn"."""
    percentage = format_percent(compute_class_fraction(tree, node, class_code))
    return f"{percentage} {format_outcome_name(tree.target, class_code)}"


def compute_standard_deviation(tree: Tree, node: int) -> float:
    """Return the weighted standard deviation of the target at `node` of a regression tree."""
    return math.sqrt(tree.get_risk(node) / tree.get_weight(node))


def format_node_mean(tree: Tree, node: int) -> str:
    """Return the rounded mean of the target at `node`."""
    return format_mean(tree, float(tree.predictions[node]))


def format_mean(tree: Tree, mean: float) -> str:
    """Return `mean` with enough digits to distinguish the nodes of `tree`."""
    return format_rounded_value(tree.target, _remove_rounding_error(tree, mean), _choose_mean_digits(tree, mean))


def format_plain_mean(tree: Tree, mean: float) -> str:
    """Return `mean` in plain language, with the target's unit."""
    return format_rounded_quantity(tree.target, _remove_rounding_error(tree, mean), _choose_mean_digits(tree, mean))


def _remove_rounding_error(tree: Tree, mean: float) -> float:
    """Return `mean`, or 0 if it differs from that only by rounding error, as the mean of all residuals does."""
    return 0.0 if abs(mean) < _ZERO_MEAN_TOLERANCE * compute_standard_deviation(tree, 0) else float(mean)


def _choose_mean_digits(tree: Tree, mean: float) -> int:
    """Return enough significant digits to distinguish nodes, even if the target varies little around a large value."""
    scale = compute_standard_deviation(tree, 0)
    extra_digits = 0
    if scale and abs(mean) > scale:
        extra_digits = math.floor(math.log10(abs(mean) / scale))
    return min(_MAX_MEAN_DIGITS, _MIN_MEAN_DIGITS + extra_digits)


def compute_class_fraction(tree: Tree, node: int, class_code: int | None = None) -> float:
    """Return the fraction of the weight of `node` in class `class_code`. None means the predicted class."""
    if class_code is None:
        class_code = int(tree.predictions[node])
    return float(tree.get_class_weights(node)[class_code] / tree.get_weight(node))


def format_class_counts(tree: Tree, node: int, max_classes: int = 3, *, as_percentages: bool = False) -> list[str]:
    """Return the counts of the largest classes, as in "9 yes", "5 no", in the same order at every node."""
    class_weights = tree.get_class_weights(node)
    node_weight = tree.get_weight(node)
    present_codes = np.flatnonzero(class_weights > WEIGHT_TOLERANCE).tolist()
    present_codes.sort(key=lambda code: -_get_rounded_weight(class_weights, code))
    listed_codes = present_codes if len(present_codes) <= max_classes else present_codes[: max_classes - 1]
    entries = [
        (float(class_weights[code]), format_class_suffix(tree.target.display_labels[code]))
        for code in sort_tree_classes(tree, listed_codes)
    ]
    if len(listed_codes) < len(present_codes):
        entries.append((node_weight - sum(weight for weight, _ in entries), "other"))
    if as_percentages:
        return [f"{format_percent(weight / node_weight)} {label}" for weight, label in entries]
    return [f"{format_weight(weight)} {label}" for weight, label in entries]


def sort_tree_classes(tree: Tree, class_codes: Iterable[int]) -> list[int]:
    """Return `class_codes` in display order, using the class weights at the root."""
    return sort_classes(tree.target, tree.get_class_weights(0), class_codes)


def sort_classes(target: Column, class_totals: Floats, class_codes: Iterable[int]) -> list[int]:
    """Return `class_codes` in their natural order if they have one, and otherwise by descending `class_totals`."""
    if ranks := compute_class_ranks(target):
        return sorted(class_codes, key=ranks.__getitem__)
    return sorted(class_codes, key=lambda code: (-_get_rounded_weight(class_totals, code), code))


def _get_rounded_weight(class_weights: Floats, class_code: int) -> float:
    return round(class_weights.item(class_code), _WEIGHT_DECIMALS)


def format_class_suffix(label: str) -> str:
    """Return `label` to follow a count, quoted if it starts with a digit or sign that would merge with the count."""
    return label if label[:1].isalpha() else f"of “{label}”"


def format_impurity(tree: Tree, node: int, criterion: Criterion) -> str:
    """Return the name and the value of the impurity at `node`."""
    impurity = criterion.impurity
    return f"{impurity.name} {format_rounded_number(tree.compute_impurity(node, impurity.code))}"


def format_split_gain(tree: Tree, node: int, criterion: Criterion) -> str:
    """Return the impurity decrease of the split at `node`, marking a tie."""
    gain = tree.get_gain(node)
    scale = tree.compute_impurity(node, codes.VARIANCE) if tree.is_regression else 1.0
    if gain < _ZERO_GAIN_TOLERANCE * scale:
        gain = 0.0
    text = f"{criterion.impurity.short_gain_label} {format_rounded_number(gain)}"
    return f"{text} (tie)" if tree.is_tied(node) else text


def format_missing_fraction_suffix(tree: Tree, node: int) -> str:
    """Return the edge label's suffix where C4.5 distributes rows with missing values among the branches, or ""."""
    split, _ = tree.get_incoming_edge(node)
    if split.missing_branch != codes.ALL_BRANCHES or not split.has_missing:
        return ""
    fraction = tree.get_adjusted_weight(node) / tree.get_adjusted_weight(tree.get_parent(node))
    return f", +{format_percent(fraction)}\xa0of\xa0missing"


def describe_stop_reason(tree: Tree, node: int, resolved_config: ResolvedConfig | None) -> str:
    """Return a sentence that says why `node` is a leaf. `resolved_config` may be None if the tree is imported."""
    stop_reason = tree.get_stop_reason(node)
    if stop_reason == codes.IMPORTED_LEAF:
        return "The imported tree has no split here."
    assert resolved_config, f"resolved_config is None for {stop_reason=}"
    margin = tree.get_stop_score(node)
    loss_name = _get_loss_name(tree)
    if stop_reason == codes.PENDING_MANUAL_SPLIT and tree.get_risk(node) == 0:
        stop_reason = codes.PURE
    if stop_reason == codes.NO_SPLIT:
        return _describe_no_split(resolved_config)
    if stop_reason == codes.NOT_SIGNIFICANT:
        return describe_insignificance(margin, resolved_config)
    if stop_reason == codes.MIN_GAIN_LIMIT and resolved_config.min_gain and margin < resolved_config.min_gain:
        min_gain = format_rounded_number(resolved_config.min_gain)
        return f"Its best split scores {format_rounded_number(margin)}, below the minimum gain of {min_gain}."
    if stop_reason == codes.COST_COMPLEXITY and margin > _COST_COMPLEXITY_TOLERANCE:
        return (
            f"Pruned: its effective α is {format_rounded_number(margin)} of the root's {loss_name}, "
            f"which does not exceed alpha, {format_rounded_number(resolved_config.alpha or 0)}."
        )
    if stop_reason == codes.PRUNED_TO_SIZE and math.isfinite(margin):
        size = format_leaf_count(round(SIZE_LEVEL_OFFSET - margin))
        return f"Pruned: its split enters the pruning sequence at {size}, after those that reduce the error more."
    if stop_reason == codes.PESSIMISTIC:
        direction = "fewer" if margin >= 0 else "more"
        change = f"{format_rounded_number(abs(margin))} {direction}"
        return f"Pruned: C4.5 expects {change} errors from this leaf than from its subtree, and allows 0.1 more."
    if stop_reason == codes.REDUCED_ERROR:
        if margin > _REDUCED_ERROR_TOLERANCE:
            change = f"{format_rounded_number(margin)} better than"
        else:
            change = "no worse than"
        return f"Pruned: in {loss_name} on the held-out rows, this leaf is {change} its subtree."
    if stop_reason == codes.MIN_SPLIT_LIMIT:
        weight = tree.get_weight(node)
        if weight < resolved_config.min_split:
            return f"It has {format_count(weight, 'row')}, and a split needs {resolved_config.min_split:,}."
        return "It was a leaf before pruning raised its subtree and sent it more rows."
    target_noun = "value" if tree.is_regression else "class"
    descriptions = {
        codes.PURE: f"Pure: all its rows have the same {target_noun}.",
        codes.DEPTH_LIMIT: f"It is at the maximum depth of {tree.get_depth(node)}.",
        codes.MIN_GAIN_LIMIT: "No split has a positive gain.",
        codes.LEAF_LIMIT: f"Better splits reached the limit of {format_leaf_count(resolved_config.max_leaves or 1)}.",
        codes.COLLAPSED: "Collapsed: its subtree made no fewer training errors.",
        codes.COST_COMPLEXITY: f"Pruned: its subtree did not lower the training {loss_name}.",
        codes.PRUNED_TO_SIZE: "Pruned: its subtree did not lower the squared error in training.",
        codes.MANUAL_LEAF: "It was made a leaf manually.",
        codes.PENDING_MANUAL_SPLIT: "It has not been split yet.",
    }
    return descriptions[stop_reason]


def _get_loss_name(tree: Tree) -> str:
    if tree.is_regression:
        return "squared error"
    return "costs" if len(tree.costs) else "errors"


def _describe_no_split(resolved_config: ResolvedConfig) -> str:
    """Return why a node has no valid split under `resolved_config`."""
    min_leaf = resolved_config.min_leaf
    if resolved_config.learner.uses_c45_corrections:
        return f"No split has a positive gain and two branches of {format_count(min_leaf, 'row')} or more."
    if resolved_config.learner.tests_branches:
        return f"No attribute has two groups of {format_count(min_leaf, 'row')} or more after merging."
    if resolved_config.learner.uses_significance_test:
        return "No significant attribute has a split that leaves enough rows in each branch."
    if min_leaf > 1:
        return f"No split leaves {min_leaf:,} rows or more in each branch."
    return "Its rows have the same value for every attribute, so no split can separate them."


def describe_missing_routing(tree: Tree, node: int, *, is_imported: bool = False) -> str:
    """Return how the split at `node` routes a missing value, or "" if an edge label already says so."""
    split = tree.get_split(node)
    if node in tree.surrogates:
        return _describe_surrogates(tree, node)
    if split.missing_branch == codes.ALL_BRANCHES:
        return "A row with a missing value is distributed among the branches, in proportion to their sizes."
    if split.missing_branch == codes.NO_BRANCH:
        return "A row with a missing value stops here and gets this node's prediction."
    if split.has_missing:
        return ""
    label = format_branch_label(split, split.missing_branch, _MAX_ROUTING_LABEL_VALUES)
    if is_imported:  # its source chose the branch, whatever the sizes
        return f"A missing value takes the branch for {label}."
    if split.branch_count > 2:
        return f"A missing value takes the largest branch, {label}."
    return f"A missing value takes the larger branch, {label}."


def _describe_surrogates(tree: Tree, node: int) -> str:
    """Return how the surrogate splits at `node` route a row with a missing value."""
    surrogates = tree.surrogates[node]
    default_outcome = "stops here"
    if surrogates.default_branch != codes.NO_BRANCH:
        label = format_branch_label(tree.get_split(node), surrogates.default_branch, _MAX_ROUTING_LABEL_VALUES)
        default_outcome = f"takes the branch for {label}"
    if not surrogates.splits:
        return f"A row with a missing value {default_outcome}."
    names = [tree.attributes[surrogate.attribute].display_name for surrogate in surrogates.splits]
    noun = "a surrogate split" if len(names) == 1 else "surrogate splits"
    return f"A row with a missing value follows {noun} on {', then '.join(names)}, and otherwise {default_outcome}."


def format_incoming_condition(tree: Tree, node: int) -> str:
    """Return the attribute and the label of the edge to `node`, which must not be the root, for a tooltip."""
    split, _ = tree.get_incoming_edge(node)
    return f"{split.column.display_name}: {format_edge_label(tree, node, _MAX_TOOLTIP_LABEL_VALUES)}"


def format_node_details(tree: Tree, node: int, resolved_config: ResolvedConfig, weight_text: str = "") -> list[str]:
    """Return the lines of the tooltip for `node`. `weight_text`, unless empty, replaces its count of rows."""
    lines = [format_incoming_condition(tree, node)] if node else []
    weight = tree.get_weight(node)
    weight_text = weight_text or format_count(weight, "row")
    lines.append(f"{weight_text} ({format_percent(weight / tree.get_weight(0))} of all), node {node:,}")
    if tree.is_regression:
        deviation = format_rounded_value(tree.target, compute_standard_deviation(tree, node))
        lines.append(f"Mean {format_node_mean(tree, node)}, standard deviation {deviation}")
    else:
        lines.append(" · ".join(format_class_counts(tree, node, MAX_TOOLTIP_CLASSES)))

    if tree.is_leaf[node]:
        tied_classes = [] if tree.is_regression else list_tied_classes(tree, node)
        if len(tied_classes) > 1:
            lines.append(f"{format_list(tied_classes)} tie, and the first is predicted.")
        lines.append(describe_stop_reason(tree, node, resolved_config))
        return lines
    prefix = "Manual split on" if tree.is_manual(node) else "Splits on"
    tie_note = " It ties with another attribute, and is the leftmost." if tree.is_tied(node) else ""
    lines.append(f"{prefix} {tree.get_split(node).column.display_name}.{tie_note}")
    if test_result := tree.get_test_result(node):
        statistic, log_p = test_result
        symbol = get_statistic_symbol(resolved_config)
        lines.append(f"{symbol} = {format_statistic(statistic, 4)}, adjusted p = {format_p_value(log_p)}")
    if missing_routing := describe_missing_routing(tree, node):
        lines.append(missing_routing)
    return lines
