"""The details of a node of an imported tree: the model's own figures, and then those of the table."""

from dtviewer.formatting import capitalize_first_letter, format_percent, format_rounded_number
from dtviewer.model.evaluation.node_counts import (
    count_table_rows,
    get_weight_unit,
    has_node_impurities,
    has_node_weights,
    has_other_table,
    is_imported_score_tree,
)
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.importers.imported_model import WeightUnit
from dtviewer.text import node_text
from dtviewer.text.labels.outcome_name import format_outcome_name
from dtviewer.text.labels.plain_language import format_rounded_value
from dtviewer.text.labels.rate_name import get_reported_class
from dtviewer.text.round_text import format_added_score
from dtviewer.text.weight_text import format_node_weight, format_table_weight

_RESIDUAL_DECIMALS = 6  # rounding to these removes the error of a mean that is 0


def format_imported_node_details(model: FittedModel, node: int) -> list[str]:
    """Return the lines of the tooltip for `node` of the displayed tree of the imported `model`."""
    tree = model.tree
    lines = [node_text.format_incoming_condition(tree, node)] if node else []
    if has_node_weights(model):
        weight = tree.get_weight(node)
        weight_text = capitalize_first_letter(format_node_weight(model, weight))
        lines.append(f"{weight_text} in training ({format_percent(weight / tree.get_weight(0))} of all), node {node:,}")
    else:
        lines.append(f"Node {node:,}")
    if has_node_weights(model) or tree.is_leaf[node]:
        lines.append(_format_node_value(model, node))
    if has_other_table(model):
        lines.append(summarize_table_rows(model, node))
    if tree.is_leaf[node]:
        return [*lines, node_text.describe_stop_reason(tree, node, None)]
    lines.append(f"Splits on {tree.get_split(node).column.display_name}.")
    if missing_routing := node_text.describe_missing_routing(tree, node, is_imported=True):
        lines.append(missing_routing)
    return lines


def _format_node_value(model: FittedModel, node: int) -> str:
    """Return the score, the mean or the classes that the source model has at `node`."""
    tree = model.tree
    if is_imported_score_tree(model):
        if tree.is_leaf[node]:
            return capitalize_first_letter(format_added_score(tree.predictions[node]))
        return f"Mean added score {node_text.format_node_mean(tree, node)}"
    counts_rows = get_weight_unit(model) is WeightUnit.ROWS
    prefix = "Weighted: " if has_node_weights(model) and not counts_rows else ""
    if not tree.is_regression:
        class_texts = node_text.format_class_counts(
            tree, node, node_text.MAX_TOOLTIP_CLASSES, as_percentages=not counts_rows
        )
        return prefix + " · ".join(class_texts)
    text = f"{prefix}mean {node_text.format_node_mean(tree, node)}"
    if has_node_impurities(model):
        deviation = format_rounded_value(tree.target, node_text.compute_standard_deviation(tree, node))
        text += f", standard deviation {deviation}"
    return capitalize_first_letter(text)


def summarize_table_rows(model: FittedModel, node: int) -> str:
    """Return the count of the table's rows at `node` of the imported `model`, with their outcome if they have one."""
    tree_model = model.tree_model
    tree = model.tree
    weights, target_totals = count_table_rows(model)
    text = f"{format_table_weight(tree_model, weights[node])} of the table"
    if target_totals is None or not weights[node]:
        return text
    means = target_totals[node] / weights[node]
    if is_imported_score_tree(model):
        return f"{text} · mean residual {format_rounded_number(round(float(means[0]), _RESIDUAL_DECIMALS))}"
    if tree.is_regression:
        return f"{text} · mean {node_text.format_plain_mean(tree, float(means[0]))}"
    class_code = get_reported_class(tree_model, tree, node)
    return f"{text} · {format_percent(means[class_code])} {format_outcome_name(tree.target, class_code)}"
