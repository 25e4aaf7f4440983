"""Resolving branch labels to a node path, for `force=`. Labels are compared with the tree's own, never parsed."""

from collections.abc import Sequence

from dtviewer.data.condition import Condition, NodePath
from dtviewer.model.config import ModelConfig
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress
from dtviewer.text.labels.condition_text import format_edge_label, format_public_label

PathSteps = Sequence[Condition | str]


def resolve_label_path(
    steps: PathSteps, fit_pipeline: FitPipeline, config: ModelConfig, progress: Progress
) -> NodePath | None:
    """Return the path that `steps` name, or None if there is none.

    The path may continue below where limits or pruning end the tree, so nodes are expanded one at a time.
    """
    path: NodePath = ()
    for step in steps:
        expanded_config = config.with_node_expanded(path, fit_pipeline.encode_dataset(config, progress))
        expanded_tree = fit_pipeline.fit(expanded_config, progress).tree
        extended_path = _follow_steps(expanded_tree, [*path, step])
        if extended_path is None:  # pessimistic pruning raises subtrees, so only the pruned tree may have the node
            return _follow_steps(fit_pipeline.fit(config, progress).tree, steps)
        path = extended_path
    return path


def _follow_steps(tree: Tree, steps: PathSteps) -> NodePath | None:
    """Return the path that `steps` name in `tree`, or None if a step matches no branch."""
    node = 0
    for step in steps:
        child = tree.find_node((step,), node) if isinstance(step, Condition) else _find_child(tree, node, step)
        if child is None:
            return None
        node = child
    return tree.get_path(node)


def _find_child(tree: Tree, node: int, label: str) -> int | None:
    """Return the child of `node` whose public label, or else displayed label, is `label`."""
    spellings = {label, label.replace("<=", "≤", 1)}
    children = tree.get_children(node)
    for sort_values in (False, True):
        for child in children:
            if format_public_label(tree, child, sort_values=sort_values) in spellings:
                return child
    return next((child for child in children if format_edge_label(tree, child) in spellings), None)
