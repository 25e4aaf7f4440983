"""Text on one round of boosting: its position, its figures, and what its leaves add to."""

from dtviewer.formatting import elide_middle, format_percent, format_rounded_number, quote_text
from dtviewer.model.ensembles.boosting import Link
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.boosting_round import (
    BoostingRound,
    compute_squared_error_after_round,
    get_round_sample_fraction,
)
from dtviewer.progress import Progress

_FIGURE_DECIMALS = 4
_SQUARED_ERROR_DECIMALS = 3
_MAX_CLASS_NAME_LENGTH = 24


def format_round_title(boosting_round: BoostingRound) -> str:
    """Return the position of `boosting_round`, as in "Round 3 of 100"."""
    return f"Round {boosting_round.number:,} of {boosting_round.ensemble.round_count:,}"


def format_round_tree(model: FittedModel, boosting_round: BoostingRound) -> str:
    """Return a name for the tree of `boosting_round`, as in "the “Adelie” tree of round 3".

    A `tree_model` of residuals has no classes, so with that as `model`, one of several trees is named by its number.
    """
    if boosting_round.ensemble.trees_per_round == 1:
        return f"the tree of round {boosting_round.number:,}"
    if model.is_member_model:
        return f"tree {boosting_round.tree_index + 1:,} of round {boosting_round.number:,}"
    return f"the {quote_class(model, boosting_round.tree_index)} tree of round {boosting_round.number:,}"


def quote_class(model: FittedModel, class_code: int) -> str:
    """Return the shortened name of the class `class_code` of `model`, in quotation marks."""
    return quote_text(elide_middle(model.target.display_labels[class_code], _MAX_CLASS_NAME_LENGTH))


def format_score_name(model: FittedModel, boosting_round: BoostingRound) -> str:
    """Return what a tree of residuals adds to, as in "the log odds of “yes”". `model` is the whole model."""
    class_code = boosting_round.scored_class
    if boosting_round.ensemble.link is Link.LOG:
        return f"the logarithm of the predicted {elide_middle(model.target.display_name)}"
    if class_code is None:
        return f"the predicted {elide_middle(model.target.display_name)}"
    quantity = "log odds" if boosting_round.ensemble.link is Link.LOGISTIC else "score"
    return f"the {quantity} of {quote_class(model, class_code)}"


def format_signed_score(score: float) -> str:
    """Return the rounded `score` with its sign, as in "+0.12"."""
    return f"+{format_rounded_number(score)}" if score > 0 else format_rounded_number(score)


def format_added_score(score: float) -> str:
    """Return the headline of a leaf of residuals, as in "adds +0.12"."""
    return f"adds {format_signed_score(score)}"


def describe_round(model: FittedModel, boosting_round: BoostingRound) -> str:
    """Return the figures of the displayed `boosting_round` of the whole `model`, or what its tree is fitted to."""
    member = boosting_round.member
    if member.weighted_error is not None and member.alpha is not None:
        return f"Weighted error {member.weighted_error:.{_FIGURE_DECIMALS}f} · α {member.alpha:.{_FIGURE_DECIMALS}f}"
    if model.model_import and boosting_round.fits_residuals:
        return f"Adds to {format_score_name(model, boosting_round)}"
    if model.model_import:
        vote_weight = model.model_import.source.trees[boosting_round.member_index].vote_weight
        return f"Vote weight {vote_weight:.{_FIGURE_DECIMALS}f}"
    sample_fraction = get_round_sample_fraction(model)
    sample_suffix = f", on a sample of {format_percent(sample_fraction)}" if sample_fraction else ""
    if boosting_round.scored_class is not None:
        return f"Fitted to the residuals of {quote_class(model, boosting_round.scored_class)}{sample_suffix}"
    if sample_fraction or not (model.uses_lesson_presentation and model.training_context):
        return f"Fitted to the residuals of {elide_middle(model.target.display_name)}{sample_suffix}"
    squared_error = compute_squared_error_after_round(model, boosting_round, Progress())
    return f"Squared error so far {format_figure(squared_error, _SQUARED_ERROR_DECIMALS)}"


def format_figure(number: float, decimal_count: int) -> str:
    """Return `number` with `decimal_count` decimals if that suits its magnitude, or else with as many digits."""
    if not 0.01 <= abs(number) < 1000:
        return format_rounded_number(number, decimal_count)
    return f"{number:.{decimal_count}f}"
