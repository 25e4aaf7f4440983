"""The layout that the steps of every pruning method share."""

from collections.abc import Sequence
from dataclasses import replace

from dtviewer.document.document import DisplayOptions
from dtviewer.model.inspection.pruning_steps import PruningStep
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.teaching.derivations.notation import Derivation
from dtviewer.teaching.derivations.pruning_derivation import abbreviate_names
from dtviewer.teaching.lectures.lecture_blocks import build_compact_derivation_block
from dtviewer.teaching.lectures.slide_deck import SlideDeck, build_text_blocks, reveal_block
from dtviewer.teaching.pruning.step_diagram import build_step_diagram, has_condition_title
from dtviewer.text.labels.condition_text import format_node_path

_MAX_INSPECTED_NODES = 60
_TREE_WIDTH_FRACTION = 0.57
_PESSIMISTIC_TREE_WIDTH_FRACTION = 0.48  # its equations are the longest


def add_step_slide(
    deck: SlideDeck,
    steps: Sequence[PruningStep],
    derivation: Derivation,
    display_options: DisplayOptions,
    *,
    title: str,
    caption: str,
    comparison_blocks: Sequence[Chart] = (),
) -> None:
    """Add the tree with the subtrees of `steps` marked. `derivation` appears first, and then its conclusion.

    `comparison_blocks` appear with the conclusion, above it.
    """
    tree = steps[0].model.tree
    node = steps[0].node
    top_splits = [split for split in range(min(len(tree), _MAX_INSPECTED_NODES)) if not tree.is_leaf[split]]
    if any(has_condition_title(tree, split) for split in [node, *top_splits]):
        caption += " Rows that meet a condition go left."
    blocks = [reveal_block(build_compact_derivation_block(replace(abbreviate_names(derivation), conclusion="")), 1)]
    blocks += [reveal_block(block, 2) for block in (*comparison_blocks, *build_text_blocks(derivation.conclusion))]
    is_pessimistic = steps[0].model.training.resolved_config.pruning == "pessimistic"
    location = f"The marked subtree is at: {format_node_path(tree, node, tree.depth)}."
    deck.add_side_by_side(
        title,
        caption,
        build_step_diagram(steps, display_options),
        blocks,
        left_fraction=_PESSIMISTIC_TREE_WIDTH_FRACTION if is_pessimistic else _TREE_WIDTH_FRACTION,
        speaker_notes=[location, *derivation.to_text().splitlines()],
    )
