"""The one-line summary of a node that heads the gain panel."""

from dtviewer.formatting import capitalize_first_letter, format_count
from dtviewer.model.ensembles.forest import get_bagged_ensemble
from dtviewer.model.evaluation.node_counts import has_other_table, is_imported_score_tree
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.boosting_round import is_reweighted_tree
from dtviewer.model.inspection.split_scores import compute_node_impurity
from dtviewer.text.imported_node_text import summarize_table_rows
from dtviewer.text.labels.rate_name import format_node_outcome
from dtviewer.text.node_text import format_plain_mean
from dtviewer.text.split_reason import format_split_score
from dtviewer.text.weight_text import format_node_weight


def summarize_node(model: FittedModel, node: int, decimals: int, *, hides_impurity: bool = False) -> str:
    """Return the row count of `node`, and then its impurity in a lesson or its outcome in a real table.

    With `hides_impurity`, the impurity reads "?", as a student has yet to calculate it.
    """
    if has_other_table(model):
        return summarize_table_rows(model, node)
    weight = model.tree.get_weight(node)
    row_count_text = format_count(weight, "bootstrap row" if get_bagged_ensemble(model) else "row")
    if is_reweighted_tree(model) or model.model_import:
        row_count_text = capitalize_first_letter(format_node_weight(model, weight))
    if hides_impurity:
        return f"{row_count_text} · {model.criterion.impurity.name} ?"
    if model.uses_lesson_presentation:
        return f"{row_count_text} · {format_node_impurity(model, node, decimals)}"
    return f"{row_count_text} · {_format_outcome(model, node)}"


def format_node_impurity(model: FittedModel, node: int, decimals: int) -> str:
    """Return the name and the value of the impurity of `node`."""
    impurity = model.criterion.impurity
    value = compute_node_impurity(model, node)
    return f"{impurity.name} {format_split_score(value, model.training.resolved_config.criterion, decimals)}"


def _format_outcome(model: FittedModel, node: int) -> str:
    """Return the mean at `node`, or the percentage and the name of its outcome."""
    tree = model.tree
    if tree.is_regression:
        quantity = "mean residual" if model.is_member_model else "mean"
        if is_imported_score_tree(model):
            quantity = "mean added score"
        return f"{quantity} {format_plain_mean(tree, float(tree.predictions[node]))}"
    return format_node_outcome(model, tree, node)
