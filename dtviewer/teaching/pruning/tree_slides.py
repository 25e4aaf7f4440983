"""The first and last slides of the lecture on pruning: the tree before it, and after it."""

import math
from collections.abc import Sequence
from dataclasses import replace

from dtviewer.document.document import DisplayOptions
from dtviewer.formatting import format_count, format_leaf_count
from dtviewer.model.evaluation.evaluation import Evaluation
from dtviewer.model.fitted_model import FittedModel
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.scene.pages.tree_slides import TreeSlides
from dtviewer.scene.tree.expansion import expand_to_fit
from dtviewer.scene.tree.node_content import NodeContentProvider, NodeRef
from dtviewer.scene.tree.tree_scene import TreeView
from dtviewer.teaching.lectures.lecture_blocks import build_definition_block
from dtviewer.teaching.lectures.slide_deck import SlideDeck, build_static_block, build_text_blocks
from dtviewer.teaching.pruning.error_curve import ErrorCurve
from dtviewer.text.diagnostics.score_text import format_score_with_method
from dtviewer.text.diagnostics.slide_text import SlideText

_TREE_WIDTH_FRACTION = 0.6
_DEFINITION = "Grow the full tree, and then replace each subtree that only fits noise with a leaf."
_QUESTION = "Would it do as well on new rows?"
_RECAP = "Grow a large tree, measure what each subtree saves, and prune those that save too little."
_OPENING_NOTES = (
    "Ask the class whether every one of these splits would appear again in a new sample of rows.",
    "Pre-pruning stops the growth early, and can miss a good split below a weak one. Post-pruning grows the tree "
    "first, and then removes the subtrees that do not pay for themselves.",
)
_REPEATED_METHOD_TEMPLATE = "With all of the pruning repeated inside each fold, the validation {name} is {error}."


def add_unpruned_tree_slide(
    deck: SlideDeck, model: FittedModel, display_options: DisplayOptions, setup: PageSetup
) -> None:
    """Add the tree of `model` before pruning, under any title and caption of `setup`."""
    tree = model.unpruned_tree
    size_text = format_leaf_count(tree.leaf_count)
    title = f"Why prune? The full tree has {size_text} for {format_count(tree.get_weight(0), 'row')}"
    caption = f"It predicts {model.target.display_name}, and was grown to fit its training rows. {_QUESTION}"
    slide_text = SlideText(setup.title or title, setup.caption or caption, speaker_notes=_OPENING_NOTES)
    finding = "Its leaves are fitted to the training rows, noise included."
    if not tree.training_risk:
        finding = "This tree fits its training rows exactly, including any noise in them."
    blocks = [build_definition_block("Pruning", _DEFINITION), *build_text_blocks(finding)]
    _add_tree_slide(deck, replace(model, tree=tree), display_options, slide_text, blocks)


def add_pruned_tree_slide(
    deck: SlideDeck,
    model: FittedModel,
    display_options: DisplayOptions,
    evaluation: Evaluation | None,
    errors: ErrorCurve | None,
) -> None:
    """Add the tree of `model` with its score. `evaluation` and `errors` are None if no row can be held out."""
    slide_text = _describe_pruned_tree(model, evaluation, errors)
    blocks = [
        build_definition_block("In short", _RECAP),
        *build_text_blocks(slide_text.footnote),
    ]
    _add_tree_slide(deck, model, display_options, slide_text, blocks)


def _add_tree_slide(
    deck: SlideDeck, model: FittedModel, display_options: DisplayOptions, slide_text: SlideText, blocks: Sequence[Chart]
) -> None:
    """Add the tree of `model` beside `blocks` if all of it fits there, and otherwise alone."""
    size = deck.get_left_column_size(_TREE_WIDTH_FRACTION)
    provider = NodeContentProvider(model, display_options, deck.theme, available_width=size[0])
    view = TreeView(provider, NodeRef(0), is_horizontal=False)
    tree_scene = view.build_tree_scene(expand_to_fit(view, size), size)
    if not all(tree_scene.has_node(NodeRef(node)) for node in range(len(model.tree))):
        deck.add_exportable(TreeSlides(model, display_options, slide_text), multi_page=False)
        return
    deck.add_side_by_side(
        slide_text.title,
        slide_text.caption,
        build_static_block(tree_scene.scene),
        blocks,
        left_fraction=_TREE_WIDTH_FRACTION,
        speaker_notes=slide_text.speaker_notes,
    )


def _describe_pruned_tree(model: FittedModel, evaluation: Evaluation | None, errors: ErrorCurve | None) -> SlideText:
    """Return the text of the last slide. If the tree has two validation scores, it explains the second."""
    leaf_count = model.tree.leaf_count
    unpruned_count = model.unpruned_tree.leaf_count
    title = f"The pruned tree keeps {leaf_count:,} of the {format_leaf_count(unpruned_count)}"
    if leaf_count == unpruned_count:
        title = f"Nothing is pruned: the tree keeps its {format_leaf_count(leaf_count)}"
    if errors is None or evaluation is None:
        return SlideText(title, "The table has too few rows to validate it", speaker_notes=(_RECAP,))

    index = errors.find_index(leaf_count)
    if index is None or model.training.resolved_config.prunes_bottom_up:
        error_text = errors.format_error(evaluation.cost_weighted_error)
        caption = f"Validation {errors.error_name} {error_text}, by {errors.method_label}"
        if errors.uses_brier_score:
            caption = format_score_with_method(evaluation)
        footnote = (
            "Each fold repeats this method, so the score can differ from that of a tree of this size on the curve."
        )
        return SlideText(title, caption, footnote, (_RECAP,))

    caption = f"Validation {errors.error_name} {errors.format_validation_error(index)}"
    if index:
        largest_size = format_leaf_count(errors.curve.leaf_counts[0])
        caption += f", against {errors.format_validation_error(0)} with {largest_size}"
    footnote = ""
    if errors.uses_brier_score:
        caption += f" · {format_score_with_method(evaluation)}"
    else:
        caption += f", by {errors.method_label}"
        error = evaluation.cost_weighted_error
        if not math.isclose(error, errors.curve.validation_errors[index], rel_tol=1e-6, abs_tol=1e-12):
            footnote = _REPEATED_METHOD_TEMPLATE.format(name=errors.error_name, error=errors.format_error(error))
    return SlideText(title, caption, footnote, (_RECAP,))
