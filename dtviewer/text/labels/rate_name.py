"""Which outcome a model's nodes report, and the name of its rate."""

import re

from dtviewer.formatting import capitalize_first_letter, elide_middle
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.boosting_round import is_reweighted_tree
from dtviewer.model.tree.tree import Tree
from dtviewer.text.labels.outcome_name import format_outcome_name, is_event_class
from dtviewer.text.labels.plain_language import format_rounded_quantity
from dtviewer.text.node_text import format_class_rate, format_plain_mean

_BOOSTED_MEAN_DIGITS = 4
# Nouns that "rate" can follow. Any other outcome may be an adjective or a participle.
_RATE_NOUN_PATTERN = re.compile(
    r"(?!has |had |was )([a-z]+ )?(churn|default|fraud|response|survival|death|mortality|failure|success|spam|"
    r"pass|play|win|click|purchase|claim|return|renewal|approval|denial|dropout|turnover|relapse|recurrence|defect|error|"
    r"arrest|delinquency|bankruptcy|attrition|conversion|retention|(re)?admission|cancellation|infection|"
    r"participation|subscription|completion|acceptance|(un)?employment)",
    re.IGNORECASE,
)


def get_event_class(model: FittedModel) -> int | None:
    """Return the class whose rate every node reports, or None if each node reports its own class, or a mean.

    It is the positive class, unless that is merely the rarer of two classes of which neither is an event.
    """
    positive_class = model.positive_class
    if positive_class is None:
        return None
    is_requested = model.training_context is not None and model.training_context.config["positive"] is not None
    has_custom_rule = len(model.predictor.costs) > 0 or model.decision_threshold is not None
    if is_requested or has_custom_rule or len(model.target.labels) > 2:
        return positive_class
    return positive_class if is_event_class(model.target, positive_class) else None


def is_own_class_reported(model: FittedModel) -> bool:
    """Return whether each node reports its own class, so that the nodes' figures have no common scale."""
    return not model.is_regression and get_event_class(model) is None


def get_reported_class(model: FittedModel, tree: Tree, node: int) -> int:
    """Return the class that `node` of the classification `tree` reports: the event, or else its own prediction."""
    event_class = get_event_class(model)
    return int(tree.predictions[node]) if event_class is None else event_class


def format_node_outcome(model: FittedModel, tree: Tree, node: int) -> str:
    """Return the headline of `node`: "43% churn", "92% Adelie", "46% class 2", or a mean with its unit.

    `tree` is the tree of `model`, or another with the same target.
    """
    if tree.is_regression:
        return format_plain_mean(tree, float(tree.predictions[node]))
    return format_class_rate(tree, node, get_reported_class(model, tree, node))


def format_model_mean(model: FittedModel, mean: float) -> str:
    """Return `mean` of the numeric target of `model`, with its unit. A boosted model's tree has another target."""
    if model.tree_model is model:
        return format_plain_mean(model.tree, mean)
    return format_rounded_quantity(model.target, mean, _BOOSTED_MEAN_DIGITS)


def format_rate_name(model: FittedModel) -> str:
    """Return the heading of what `model` predicts: "Churn rate", "Percent bad", "Mean price" or "Species"."""
    target_name = elide_middle(model.target.display_name)
    if model.is_regression:
        return f"Mean {target_name}"
    if model.positive_class is None:
        return capitalize_first_letter(target_name)
    outcome_name = elide_middle(format_outcome_name(model.target, model.positive_class))
    rate_name = f"{outcome_name} rate" if is_rate_noun(outcome_name) else f"percent {outcome_name}"
    return f"Weighted {rate_name}" if is_reweighted_tree(model) else capitalize_first_letter(rate_name)


def is_rate_noun(outcome_name: str) -> bool:
    """Return whether `outcome_name` is known to be a noun that has a rate, as "churn" does."""
    return _RATE_NOUN_PATTERN.fullmatch(outcome_name) is not None
