"""The slide on overfitting, which says so if the table cannot show it."""

from dtviewer.formatting import capitalize_first_letter, format_leaf_count
from dtviewer.scene.charts.error_charts import build_overfitting_chart
from dtviewer.teaching.lectures.lecture_blocks import build_definition_block, enlarge_chart
from dtviewer.teaching.lectures.slide_deck import SlideDeck, build_text_blocks, reveal_block
from dtviewer.teaching.pruning.error_curve import ErrorCurve

_CHART_WIDTH_FRACTION = 0.6
_DEFINITION = "A tree overfits when its extra leaves lower the error on the training rows, but raise it on new rows."
_SAMPLE_OFFER = "To see the error fall and then rise, open the Hitters sample."
_NOTES = (
    "Ask the class which line they would trust, and why the training error can never rise as leaves are added.",
    "Each point is the full tree, pruned back to that size. The ring marks the lowest validation error.",
    "A small tree has high bias, and a large one has high variance. Pruning looks for the size between them.",
)


def add_overfitting_slide(deck: SlideDeck, errors: ErrorCurve) -> None:
    """Add the chart of `errors` by tree size, beside the definition and what this table shows."""
    title, findings = _describe_curve(errors)
    chart = build_overfitting_chart(errors.curve, errors.lowest_index, is_regression=errors.is_regression)
    caption = f"{capitalize_first_letter(errors.error_name)} on the training rows and by {errors.method_label}"
    if errors.uses_brier_score:
        caption += ". The Brier score is the mean squared error of the class probabilities"
    blocks = [build_definition_block("Overfitting", _DEFINITION)]
    blocks += [reveal_block(block, 1) for block in build_text_blocks(*findings)]
    deck.add_side_by_side(
        title,
        caption,
        enlarge_chart(chart),
        blocks,
        left_fraction=_CHART_WIDTH_FRACTION,
        speaker_notes=[*findings, *_NOTES],
    )


def _describe_curve(errors: ErrorCurve) -> tuple[str, list[str]]:
    """Return the slide's title, and the sentences that support it."""
    leaf_counts = errors.curve.leaf_counts
    index = errors.lowest_index
    best_size = format_leaf_count(leaf_counts[index])
    largest_size = format_leaf_count(leaf_counts[0])
    best_error = errors.format_validation_error(index)
    largest_error = errors.format_validation_error(0)
    if index == 0:
        finding = f"Here the validation {errors.error_name} is lowest, {best_error}, for the largest tree."
        return "This table does not show overfitting: the largest tree validates best", [finding, _SAMPLE_OFFER]
    finding = (
        f"From {best_size} to {leaf_counts[0]:,}, the training {errors.error_name} goes from "
        f"{errors.format_training_error(index)} to {errors.format_training_error(0)}."
    )
    if best_error == largest_error:
        validation_finding = f"In validation it is {best_error} at both sizes."
    else:
        validation_finding = f"In validation it rises from {best_error} to {largest_error}."
    if errors.shows_overfitting:
        return f"Beyond {best_size}, the tree fits noise: it overfits", [finding, validation_finding]
    if index == len(leaf_counts) - 1:
        title = f"On this table no larger tree validates better than {best_size}"
    else:
        title = f"This table shows little overfitting: {largest_size} do about as well as {leaf_counts[index]:,}"
    return title, [f"{finding} {validation_finding}", _SAMPLE_OFFER]
