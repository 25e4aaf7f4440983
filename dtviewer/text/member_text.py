"""The displayed tree of a model as rules, text and plain data, with what boosting adds to each."""

from dataclasses import replace
from functools import partial
from typing import Any

from dtviewer.model.evaluation.node_counts import (
    get_weight_unit,
    has_node_impurities,
    has_node_weights,
    is_imported_score_tree,
)
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.importers.imported_model import WeightUnit
from dtviewer.model.inspection.boosting_round import get_added_scores, get_displayed_round
from dtviewer.text.diagnostics.score_text import describe_ensemble_member
from dtviewer.text.node_text import format_class_counts, format_prediction
from dtviewer.text.round_text import describe_round, format_added_score, format_score_name, format_signed_score
from dtviewer.text.rules import MAX_TEXT_CLASSES, Rule, format_leaf_text, iterate_text_lines
from dtviewer.text.weight_text import format_node_weight


def adapt_rule_to_round(model: FittedModel, node: int, rule: Rule) -> Rule:
    """Return `rule`, which is that of `node`, as it applies in a round of the whole `model`, if that is boosted.

    For an imported model, it keeps only the figures that the source has.
    """
    if model.model_import:
        rule = _adapt_rule_to_source(model, node, rule)
    boosting_round = get_displayed_round(model)
    if boosting_round is None:
        return rule
    if not boosting_round.fits_residuals:
        return replace(rule, row_count_text=format_node_weight(model.tree_model, model.tree.get_weight(node)))
    score_text = format_signed_score(boosting_round.member.node_scores[node])
    return replace(
        rule,
        conclusion=f"add {score_text} to {format_score_name(model, boosting_round)}",
        training_score_text="" if model.model_import else f"{rule.conclusion} {rule.training_score_text}",
    )


def _adapt_rule_to_source(model: FittedModel, node: int, rule: Rule) -> Rule:
    score_text = rule.training_score_text if has_node_impurities(model) else ""
    if score_text and not model.tree.is_regression and get_weight_unit(model) is not WeightUnit.ROWS:
        score_text = f"weighted {score_text}"
    row_count_text = format_node_weight(model, model.tree.get_weight(node))
    return replace(rule, row_count_text=row_count_text, training_score_text=score_text)


def format_tree_text(model: FittedModel) -> str:
    """Return the displayed tree as indented text. For an ensemble, the first lines say what the tree is."""
    lines = [f"{describe_ensemble_member(model)}."] if model.ensemble else []
    boosting_round = get_displayed_round(model)
    if model.model_import:
        if boosting_round:
            lines.append(f"{describe_round(model, boosting_round)}.")
        return "\n".join([*lines, *iterate_text_lines(model.tree, partial(_format_imported_leaf, model))])
    if boosting_round:
        if boosting_round.fits_residuals:
            lines.append(f"Each leaf has its mean residual, and adds to {format_score_name(model, boosting_round)}.")
        else:
            lines.append(f"{describe_round(model, boosting_round)}. The figures are row weights.")
    format_leaf = partial(format_leaf_text, model.tree, added_scores=get_added_scores(model))
    return "\n".join([*lines, *iterate_text_lines(model.tree, format_leaf)])


def _format_imported_leaf(model: FittedModel, node: int) -> str:
    """Return what `node` predicts or adds, with its weight in the unit of the source."""
    tree = model.tree
    if is_imported_score_tree(model):
        text = format_added_score(tree.predictions[node])
    elif get_weight_unit(model) is WeightUnit.ROWS:
        return format_leaf_text(tree, node)
    else:
        text = format_prediction(tree, node)
    if not has_node_weights(model):
        return text
    details = format_node_weight(model, tree.get_weight(node))
    if not tree.is_regression:
        details += f": {', '.join(format_class_counts(tree, node, MAX_TEXT_CLASSES, as_percentages=True))}"
    return f"{text} ({details})"


def get_member_fields(model: FittedModel) -> dict[str, Any]:
    """Return the fields that mark a serialised tree as a member of an ensemble, or give an imported one's unit."""
    fields: dict[str, Any] = {"note": describe_ensemble_member(model)} if model.ensemble else {}
    if model.model_import:
        fields["weight_unit"] = get_weight_unit(model).value
    if boosting_round := get_displayed_round(model):
        fields["round"] = boosting_round.number
        if model.model_import and not boosting_round.fits_residuals:
            fields["vote_weight"] = model.model_import.source.trees[model.member_index].vote_weight
        elif not boosting_round.fits_residuals:
            fields["weighted_error"] = boosting_round.member.weighted_error
            fields["alpha"] = boosting_round.member.alpha
        elif boosting_round.scored_class is not None:
            fields["class"] = (model.target.original_values or model.target.labels)[boosting_round.scored_class]
    return fields
