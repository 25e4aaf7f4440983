"""The decision path of one row: the nodes visited, the prediction, and notes on missing or unseen values."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from dtviewer.data.encoding.column import UNSEEN_CODE, Column, Floats
from dtviewer.formatting import format_count
from dtviewer.model.explanation.row_prediction import predict_row
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.kernels.codes import ALL_BRANCHES, GROUPS, MULTIWAY, NO_BRANCH
from dtviewer.model.tree.split import Split
from dtviewer.model.tree.surrogates import NO_SURROGATE
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress
from dtviewer.text.labels.condition_text import format_branch_label
from dtviewer.text.labels.plain_language import format_rounded_value
from dtviewer.text.node_text import format_node_mean
from dtviewer.text.rules import Rule, build_rule

_MAX_PREMISE_LENGTH = 600  # in characters
_MAX_BRANCH_LABEL_VALUES = 3
_STOPPED_OUTCOME = "that node's own prediction was used"


@dataclass(frozen=True, eq=False)
class DecisionPath:
    """The route of one row through the displayed tree, and the model's prediction for it."""

    nodes: frozenset[int]  # visited in the displayed tree
    terminal_node: int  # receives the largest fraction of the row
    prediction: str  # of the whole model
    predicted_value: float  # the same as a class code or a number
    class_probabilities: Floats | None  # by class: from the terminal training rows, or from the whole ensemble
    votes: Floats | None  # by tree; None unless the model is bagged
    rule: str  # this and the notes on routing are only for a single tree, as one member explains no ensemble
    notes: tuple[str, ...]


def trace_decision_path(
    model: FittedModel, values: Floats, progress: Progress, input_texts: Mapping[str, str] | None = None
) -> DecisionPath:
    """Return the path of the encoded row `values`, shape (attribute_count,).

    `input_texts` has the text entered for each column, so that a note can quote an unseen value.
    """
    tree = model.tree
    matrix = np.array(values, np.float64).reshape(-1, 1)
    rows = np.zeros(1, np.int64)
    routing = tree.predictor.route_rows(matrix, rows, progress)
    nodes = frozenset(node for terminal in routing.nodes.tolist() for node in tree.get_path_nodes(terminal))
    terminal_node = int(routing.nodes[np.argmax(routing.fractions)])
    prediction, estimates, votes = predict_row(model, values, progress)

    if not model.is_regression:
        prediction_text = model.target.format_display_value(prediction)
    elif model.ensemble is None and prediction == tree.predictions[terminal_node]:
        prediction_text = format_node_mean(tree, terminal_node)
    else:
        prediction_text = format_rounded_value(model.target, prediction, 4)

    if model.ensemble:
        rule = ""
        notes = _describe_unseen_values(model, values, input_texts or {})
    else:
        rule = _describe_terminal_node(model, terminal_node)
        split_nodes = [node for node in sorted(nodes) if not tree.is_leaf[node]]
        if model.model_import:
            notes = [_describe_imported_routing(tree, node, values, input_texts or {}) for node in split_nodes]
        else:
            notes = [_describe_routing(tree.get_split(node), values, input_texts or {}) for node in split_nodes]
    distinct_notes = dict.fromkeys(note for note in notes if note)
    return DecisionPath(
        nodes=nodes,
        terminal_node=terminal_node,
        prediction=prediction_text,
        predicted_value=prediction,
        class_probabilities=None if model.is_regression else estimates,
        votes=votes,
        rule=rule,
        notes=tuple(distinct_notes),
    )


def _describe_terminal_node(model: FittedModel, node: int) -> str:
    """Return the rule of a leaf, or the reason that the row stopped at an internal `node`."""
    tree = model.tree
    rule = _abbreviate_rule(build_rule(tree, node, use_plain_language=not model.uses_lesson_presentation))
    if tree.is_leaf[node]:
        return rule.format_sentence()
    location = f"where {rule.premise}" if node else "at the root"
    name = tree.get_split(node).column.display_name
    return f"The row stopped {location}, as no branch of {name} takes it. There, {rule.conclusion}"


def _abbreviate_rule(rule: Rule) -> Rule:
    """Return `rule` with the conditions that do not fit in `_MAX_PREMISE_LENGTH` replaced by their count."""
    kept_conditions = []
    available_length = _MAX_PREMISE_LENGTH
    for condition in rule.conditions:
        if len(condition) <= available_length:
            kept_conditions.append(condition)
            available_length -= len(f"{condition} and ")
    omitted_count = len(rule.conditions) - len(kept_conditions)
    if omitted_count:
        adjective = "more" if kept_conditions else "long"
        kept_conditions.append(
            format_count(omitted_count, f"{adjective} condition holds", f"{adjective} conditions hold")
        )
    return replace(rule, conditions=tuple(kept_conditions))


def _describe_unseen_values(model: FittedModel, values: Floats, input_texts: Mapping[str, str]) -> list[str]:
    """Return a sentence for each category in `values` that no training row has."""
    columns = [model.attributes[index] for index in model.used_attributes if values[index] == UNSEEN_CODE]
    return [
        f"{_format_unseen_value(column, input_texts)} was never seen in training."
        for column in columns
        if column.is_categorical
    ]


def _format_unseen_value(column: Column, input_texts: Mapping[str, str]) -> str:
    """Return the subject of a sentence on an unseen value of `column`, which quotes it if it was typed."""
    name = column.display_name
    return f"The {name} “{input_texts[column.name].strip()}”" if column.name in input_texts else f"This {name}"


def _describe_imported_routing(tree: Tree, node: int, values: Floats, input_texts: Mapping[str, str]) -> str:
    """Return how the imported split at `node` routes a missing or unseen value, or "" if its labels show that."""
    split = tree.get_split(node)
    value = float(values[split.attribute])
    surrogates = tree.surrogates.get(node)
    if surrogates and surrogates.is_missing(np.array([value]))[0]:
        choices = surrogates.select_branches(values.reshape(-1, 1), np.zeros(1, np.int64))
        branch = int(choices.branches[0])
        surrogate_index = int(choices.surrogate_indices[0])
    else:
        is_listed = not split.column.is_categorical or any(value in group for group in split.groups)
        if is_listed and not np.isnan(value):
            return ""
        branch = split.missing_branch if np.isnan(value) else tree.select_branch(node, value)
        surrogate_index = NO_SURROGATE

    if surrogates and surrogate_index != NO_SURROGATE and branch != NO_BRANCH:
        surrogate_name = tree.attributes[surrogates.splits[surrogate_index].attribute].display_name
        outcome = f"the surrogate split on {surrogate_name} was used"
    elif branch == ALL_BRANCHES:
        outcome = "the row was distributed among the branches"
    elif branch == NO_BRANCH:
        outcome = _STOPPED_OUTCOME
    else:
        outcome = f"it took the branch for {format_branch_label(split, branch, _MAX_BRANCH_LABEL_VALUES)}"
    if np.isnan(value):
        return f"{split.column.display_name} is missing, so {outcome}."
    reason = "was never seen in training" if value == UNSEEN_CODE else "has no branch of its own"
    return f"{_format_unseen_value(split.column, input_texts)} {reason}, so {outcome}."


def _describe_routing(split: Split, values: Floats, input_texts: Mapping[str, str]) -> str:
    """Return how `split` routes a missing or unseen value, or "" if training saw the value there."""
    column = split.column
    name = column.display_name
    value = float(values[split.attribute])
    default_branch_outcome = "it took the largest branch" if split.branch_count > 2 else "it took the larger branch"
    if np.isnan(value):
        if split.missing_branch == ALL_BRANCHES:
            return f"{name} is missing, so the row was distributed among the branches."
        if split.has_missing:
            return ""
        outcome = default_branch_outcome if split.missing_branch >= 0 else _STOPPED_OUTCOME
        return f"{name} is missing, so {outcome}."
    if split.split_type not in (MULTIWAY, GROUPS) or any(value in group for group in split.groups):
        return ""

    if split.ordinal_thresholds and value >= 0:
        outcome = "it was routed by its rank in the category order"
    elif split.split_type == GROUPS and split.missing_branch >= 0:
        outcome = "it took the branch for missing values" if split.has_missing else default_branch_outcome
    else:
        outcome = _STOPPED_OUTCOME
    if value < 0:
        return f"{_format_unseen_value(column, input_texts)} was never seen in training, so {outcome}."
    return f"No training row at that node had {name} = {column.format_display_value(value)}, so {outcome}."
