"""A compact picture of the whole tree at one pruning step, with the subtrees in question marked."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dtviewer.document.document import DisplayOptions
from dtviewer.formatting import elide_middle, format_leaf_count
from dtviewer.model.inspection.pruning_steps import PruningStep
from dtviewer.model.inspection.weakest_link import compute_link_strengths
from dtviewer.model.kernels import codes
from dtviewer.model.tree.tree import Tree
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import Scene, build_paragraph, stack_scenes
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.cards import LINE_HEIGHT, NodeContent
from dtviewer.scene.tree.expansion import expand_to_fit
from dtviewer.scene.tree.node_content import NodeContentProvider, NodeRef
from dtviewer.scene.tree.tree_scene import Size, TreeScene, TreeView
from dtviewer.teaching.pruning.number_format import format_compared_number
from dtviewer.text.labels.condition_text import format_branch_condition, format_node_path

_MAX_EXPANSION_ATTEMPTS = 60
_MAX_NAME_LENGTH = 30
_LOCATION_SPACING = 2.0


def has_condition_title(tree: Tree, node: int) -> bool:
    """Return whether the split at `node` is named by its left branch's condition, so that its edges need no labels."""
    return tree.get_split(node).split_type == codes.THRESHOLD and len(tree.get_children(node)) == 2


def format_split_name(tree: Tree, node: int) -> str:
    """Return the name by which the diagram and the slide's text refer to the split at `node`."""
    split = tree.get_split(node)
    if not has_condition_title(tree, node):
        return elide_middle(split.column.display_name, _MAX_NAME_LENGTH)
    # The branch of missing values plays no part in pruning, and would double the width of a card.
    return format_branch_condition(split, 0).removesuffix(" or missing")


class _StepContentProvider(NodeContentProvider):
    """Shows only what pruning compares: g(t) at each split, and R(t) at the leaves of the first of `steps`."""

    def __init__(self, steps: Sequence[PruningStep], display_options: DisplayOptions, theme: Theme) -> None:
        step = steps[0]
        super().__init__(step.model, replace(display_options, details=("counts",)), theme)
        self._errors = dict(zip(step.leaves.tolist(), step.subtree_leaf_errors.tolist(), strict=True))
        self._errors[step.node] = step.leaf_error
        self._marked_ancestors = Counter(node for step in steps for node in self.tree.get_path_nodes(step.node)[:-1])
        self._link_strengths = np.full(len(self.tree), np.inf)
        if not step.model.training.resolved_config.prunes_bottom_up:
            self._link_strengths = compute_link_strengths(step.model)

    def get_content(self, node_ref: NodeRef, *, is_expanded: bool) -> NodeContent:
        """Return the card of `node_ref`, without its counts."""
        tree = self.tree
        node = node_ref.node
        content = super().get_content(node_ref, is_expanded=is_expanded)
        lines = []
        if content.node_type == "collapsed":
            lines.append(format_leaf_count(tree.subtree_leaf_counts[node]))
        if node in self._errors:
            lines.append(f"R = {format_compared_number(self._errors[node])}")
        notes = self.get_notes(node_ref)
        if np.isfinite(self._link_strengths[node]):
            notes = (f"g = {format_compared_number(self._link_strengths[node])}",)
        if content.node_type == "collapsed" and self._marked_ancestors[node]:
            notes = (f"{self._marked_ancestors[node]:,} tied below", *notes)
        content = content._replace(lines=tuple(lines), notes=notes, bar_segments=(), split_lines=())
        if node and has_condition_title(tree, tree.get_parent(node)):
            content = content._replace(edge_label="")
        return content if tree.is_leaf[node] else content._replace(title=format_split_name(tree, node))


def build_step_diagram(steps: Sequence[PruningStep], display_options: DisplayOptions) -> Chart:
    """Return a block with the tree that `steps` share, and their subtrees outlined.

    Other branches are collapsed if the tree does not fit. If that is not enough, its top levels are named instead.
    """

    def draw(available_size: Size, theme: Theme) -> Scene:
        provider = _StepContentProvider(steps, display_options, theme)
        width, height = available_size
        marked_nodes = [step.node for step in steps]
        tree_scene = _fit_tree_scene(provider, marked_nodes, available_size)
        if tree_scene.view.root.node:
            tree_scene = _fit_tree_scene(provider, marked_nodes, (width, height - LINE_HEIGHT - _LOCATION_SPACING))
        root_refs = [NodeRef(step.node) for step in steps]
        descendant_refs = [
            NodeRef(node) for step in steps for node in provider.tree.find_subtree_nodes(step.node)[1:].tolist()
        ]
        overlay = tree_scene.build_overlay(root_refs, halo_nodes=descendant_refs)
        scene = tree_scene.scene
        marked_indices = {tree_scene.item_indices.get(node_ref) for node_ref in descendant_refs}
        links = [
            link._replace(colour=theme.accent) if link.target_index in marked_indices else link for link in scene.links
        ]
        scene = replace(scene, items=[*scene.items, *overlay.items], links=links)
        root = tree_scene.view.root.node
        if not root:
            return scene
        location = f"The part below {format_node_path(provider.tree, root)}"
        return stack_scenes(
            [build_paragraph(location, width, theme.muted_foreground, max_lines=1), scene], _LOCATION_SPACING
        )

    return Chart("", draw)


def _fit_tree_scene(provider: NodeContentProvider, marked_nodes: Sequence[int], available_size: Size) -> TreeScene:
    """Return as much of the tree as fits, from the highest ancestor that leaves space for the first marked split."""
    tree = provider.tree
    path_nodes = tree.get_path_nodes(marked_nodes[0])
    for depth, root in enumerate(path_nodes):
        view = TreeView(provider, NodeRef(root), is_horizontal=False)
        expanded_branches = _list_branches(tree, path_nodes[depth:])
        if not _check_fit(view, expanded_branches, available_size):
            continue
        for node in _list_splits_by_priority(tree, marked_nodes)[:_MAX_EXPANSION_ATTEMPTS]:
            candidate_branches = expanded_branches | _list_branches(tree, [node])
            is_visible = NodeRef(tree.get_parent(node)) in expanded_branches
            if is_visible and _check_fit(view, candidate_branches, available_size):
                expanded_branches = candidate_branches
        return view.build_tree_scene(expanded_branches, available_size)
    view = TreeView(provider, NodeRef(marked_nodes[0]), is_horizontal=False)
    return view.build_tree_scene(expand_to_fit(view, available_size), available_size)


def _list_splits_by_priority(tree: Tree, marked_nodes: Sequence[int]) -> list[int]:
    """Return the splits on the way to each of `marked_nodes` and below it, and then all splits, heaviest first."""
    nodes = []
    for node in marked_nodes:
        nodes += [*tree.get_path_nodes(node), *tree.find_subtree_nodes(node)[:_MAX_EXPANSION_ATTEMPTS].tolist()]
    top_nodes = range(min(len(tree), 2 * _MAX_EXPANSION_ATTEMPTS))
    nodes += sorted(top_nodes, key=tree.get_weight, reverse=True)
    return [node for node in dict.fromkeys(nodes) if not tree.is_leaf[node]]


def _list_branches(tree: Tree, nodes: Sequence[int]) -> dict[NodeRef, range]:
    return {NodeRef(node): range(len(tree.get_children(node))) for node in nodes}


def _check_fit(view: TreeView, expanded_branches: dict[NodeRef, range], available_size: Size) -> bool:
    width, height = view.measure_size(expanded_branches)
    return width <= available_size[0] and height <= available_size[1]
