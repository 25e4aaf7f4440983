"""Weights as text: those of a tree's nodes, and those of its table's rows. They differ only for an imported model."""

from dtviewer.formatting import format_count, format_weight
from dtviewer.model.evaluation.node_counts import get_weight_unit
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.importers.imported_model import WeightUnit
from dtviewer.model.inspection.boosting_round import is_reweighted_tree

_WEIGHT_NAMES = {WeightUnit.WEIGHTED_ROWS: "weight", WeightUnit.COVER: "cover", WeightUnit.UNKNOWN: ""}


def get_count_noun(model: FittedModel) -> str:
    """Return the noun for one unit of the weight of the table's rows."""
    return "case" if model.training_context and model.training_context.resolved_config.weight else "row"


def get_weight_plural(model: FittedModel) -> str:
    """Return the word for what the node weights of `model` measure, such as "rows" or "weight"; "" if it has none."""
    if model.model_import:
        return _WEIGHT_NAMES.get(get_weight_unit(model), "rows")
    return get_table_weight_plural(model)


def format_node_weight(model: FittedModel, weight: float) -> str:
    """Return a node's `weight` with its unit, as in "12 rows" or "weight 7.1", or "" if `model` has no weights."""
    if model.model_import is None:
        return format_table_weight(model, weight)
    weight_unit = get_weight_unit(model)
    if weight_unit is WeightUnit.ROWS:
        return format_count(weight, "row")
    return "" if weight_unit is WeightUnit.UNKNOWN else f"{_WEIGHT_NAMES[weight_unit]} {format_weight(weight)}"


def get_table_weight_plural(model: FittedModel) -> str:
    """Return the word for what the weights of the table's rows measure: "rows", "cases" or "weight"."""
    return "weight" if is_reweighted_tree(model) else f"{get_count_noun(model)}s"


def format_table_weight(model: FittedModel, weight: float) -> str:
    """Return the total `weight` of some of the table's rows, with its unit."""
    if is_reweighted_tree(model):
        return f"weight {format_weight(weight)}"
    return format_count(weight, get_count_noun(model))
