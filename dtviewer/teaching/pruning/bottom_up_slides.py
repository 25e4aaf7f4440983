"""The slides on pessimistic and reduced-error pruning, which decide one split at a time from the leaves upward."""

from dtviewer.document.document import DisplayOptions
from dtviewer.formatting import format_count, format_leaf_count, format_percent, quote_text
from dtviewer.model.config import ResolvedConfig
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.pruning_steps import find_closest_kept_split, list_bottom_up_steps
from dtviewer.teaching.derivations.equations import build_derivation_chart
from dtviewer.teaching.derivations.pruning_derivation import build_pruning_formulas, derive_pruning_step, get_loss_name
from dtviewer.teaching.lectures.lecture_blocks import build_definition_block
from dtviewer.teaching.lectures.pseudocode import CodeLine, build_pseudocode_block
from dtviewer.teaching.lectures.slide_deck import SlideDeck, reveal_block
from dtviewer.teaching.pruning.step_diagram import format_split_name
from dtviewer.teaching.pruning.step_slide import add_step_slide

_MAX_WORKED_STEPS = 3
_PESSIMISTIC_CODE = (
    CodeLine("for each split t, from the bottom up:"),
    CodeLine("if R(t) ≤ R(Tₜ) + 0.1, make t a leaf", 1, "unless its largest branch does better still"),
    CodeLine("else if its largest branch does as well, raise it", 1, "subtree raising, on all the rows of t"),
)
_REDUCED_ERROR_CODE = (
    CodeLine("grow the tree without the held-out rows"),
    CodeLine("for each split t, from the bottom up:", 0, "Tₜ is already pruned"),
    CodeLine("if R(t) ≤ R(Tₜ), make t a leaf", 1, "a tie goes to the smaller tree"),
)


def add_bottom_up_slides(deck: SlideDeck, model: FittedModel, display_options: DisplayOptions, decimals: int) -> None:
    """Add the rule of the method of `model`, its last steps, and the split that it came closest to pruning."""
    resolved_config = model.training.resolved_config
    _add_rule_slide(deck, resolved_config)
    steps = list_bottom_up_steps(model, _MAX_WORKED_STEPS, deck.progress)
    if kept_step := find_closest_kept_split(model, deck.progress):
        steps.append(kept_step)
    for index, step in enumerate(steps):
        tree = step.model.tree
        name = quote_text(format_split_name(tree, step.node))
        caption = f"R measures {get_loss_name(resolved_config)}. The tree has {format_leaf_count(tree.leaf_count)}"
        if index == 0 and tree.leaf_count < model.unpruned_tree.leaf_count:
            caption += f", as earlier steps have removed {model.unpruned_tree.leaf_count - tree.leaf_count:,}"
        if step.is_pruned:
            title = f"Prune {name}: one leaf replaces {format_count(len(step.leaves), 'leaf', 'leaves')}"
        else:
            title = f"Keep {name}: its subtree does better than a leaf"
        derivation = derive_pruning_step(step, decimals)
        add_step_slide(deck, [step], derivation, display_options, title=title, caption=f"{caption}.")


def _add_rule_slide(deck: SlideDeck, resolved_config: ResolvedConfig) -> None:
    """Add the definition of the method, its formulas and its algorithm."""
    formulas = build_pruning_formulas(resolved_config)
    if resolved_config.pruning == "pessimistic":
        title = "Prune a subtree unless it is expected to make fewer errors than a leaf"
        code = _PESSIMISTIC_CODE
        definition = (
            "A leaf misclassifies E of its n training rows. Assume that its true error rate is U, the upper bound at a "
            f"confidence factor of {format_percent(resolved_config.confidence)}. The fewer the rows, the higher U is."
        )
        note = "This is C4.5's method. It needs no held-out rows, and a lower confidence factor prunes more."
    else:
        title = "Prune a subtree unless it beats a leaf on held-out rows"
        code = _REDUCED_ERROR_CODE
        definition = (
            f"Hold out {format_percent(resolved_config.holdout)} of the rows while the tree grows. "
            "A split that only fits noise in the training rows will not help to predict them."
        )
        note = "It is the simplest method, but the tree is grown on fewer rows, which matters on a small table."
    blocks = [
        build_definition_block(formulas.title, definition),
        reveal_block(build_derivation_chart(formulas, ""), 1),
        reveal_block(build_pseudocode_block(code), 2),
    ]
    deck.add_stacked_blocks(
        title, "Each split is judged once, after all the splits below it", blocks, [definition, note]
    )
