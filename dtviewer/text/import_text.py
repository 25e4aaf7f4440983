"""Text on an imported model: where it came from, what its nodes show, and what the rows of its table are called."""

from dtviewer.formatting import capitalize_first_letter, elide_middle, format_count
from dtviewer.model.evaluation.node_counts import get_weight_unit, has_training_rows, is_imported_score_tree
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.importers.imported_model import ImportedModel, WeightUnit

_MAX_SOURCE_NAME_LENGTH = 60
NO_WEIGHTS_CAVEAT = "The model has no node sizes, so every leaf counts equally."


def format_source_name(source: ImportedModel) -> str:
    """Return the program and its name for the model, as in "scikit-learn DecisionTreeClassifier"."""
    return elide_middle(f"{source.program} {source.estimator or 'model'}".strip(), _MAX_SOURCE_NAME_LENGTH)


def has_target_name(model: FittedModel) -> bool:
    """Return whether the target has a real name. An imported model may have only a placeholder."""
    return model.model_import is None or bool(model.model_import.source.target_name or model.training_context)


def format_purpose_title(model: FittedModel, statement: str) -> str:
    """Return `statement` after "To predict" and the target, or alone if an imported model's target has no name."""
    if not has_target_name(model):
        return capitalize_first_letter(statement)
    return f"To predict {elide_middle(model.target.display_name)}, {statement}"


def get_table_row_noun(model: FittedModel) -> str:
    """Return the noun for a row of the table of `model`, which is "training row" only if it is known to be one."""
    return "training row" if has_training_rows(model) else "table row"


def describe_node_figures(model: FittedModel) -> str:
    """Return a phrase on what the nodes of the displayed tree of the imported `model` count."""
    weight_unit = get_weight_unit(model)
    if weight_unit is WeightUnit.UNKNOWN:
        return "the model has no node sizes"
    if weight_unit is WeightUnit.COVER:
        return "cover is a weight, not a row count"
    if weight_unit is WeightUnit.WEIGHTED_ROWS:
        if is_imported_score_tree(model):
            return "nodes show the weights of its training rows, not counts"
        statistic = "means" if model.tree.is_regression else "percentages"
        return f"nodes show its training weights and weighted {statistic}, not observed ones"
    if model.ensemble:
        return "nodes count this tree's training sample"
    return f"nodes show its {format_count(model.tree.get_weight(0), 'training row')}"
