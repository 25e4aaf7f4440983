"""The diagram of one step of a growth lecture: the tree so far, in which the step's split appears on a click."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from dtviewer.scene.reveal import defer_lines, reveal_item
from dtviewer.scene.shapes import Box, Scene, Text
from dtviewer.scene.tree.node_content import NodeContentProvider, NodeRef
from dtviewer.scene.tree.tree_scene import TreeScene, TreeView

_MAX_BRANCHES = 8  # of a split; the others share one card
_REDUCED_BRANCH_COUNTS = (4, 2)


def iter_step_trees(provider: NodeContentProvider, split_nodes: Sequence[int]) -> Iterator[TreeScene]:
    """Yield ever smaller diagrams of the last of `split_nodes`, which are the splits made so far.

    The first is the whole tree so far. The others start at the node's grandparent, its parent and the node itself,
    and the last ones have only its heaviest branches.
    """
    node = split_nodes[-1]

    def build_tree_scene(root: int, max_branches: int) -> TreeScene:
        view = TreeView(provider, NodeRef(root), is_horizontal=False, shows_summaries=False)
        expanded_branches = {}
        for node_ref in map(NodeRef, split_nodes):
            branch_count = len(provider.get_children(node_ref))
            # A card for one further branch would save nothing.
            expanded_branches[node_ref] = range(branch_count if branch_count <= max_branches + 1 else max_branches)
        return view.build_tree_scene(expanded_branches)

    for root in dict.fromkeys([0, *provider.tree.get_path_nodes(node)[-3:]]):
        tree_scene = build_tree_scene(root, _MAX_BRANCHES)
        if tree_scene.has_node(NodeRef(node)):
            yield tree_scene
    for max_branches in _REDUCED_BRANCH_COUNTS:
        if len(provider.get_children(NodeRef(node))) > max_branches + 1:
            yield build_tree_scene(node, max_branches)


def build_step_scene(tree_scene: TreeScene, node: int, split_step: int | None) -> Scene:
    """Return `tree_scene` with `node` outlined. Its attribute and its children appear at `split_step`, if not None."""
    node_ref = NodeRef(node)
    split_refs = tree_scene.list_splits_in_preorder()
    scene = tree_scene.build_partial_scene(split_refs)
    items = [*scene.items, tree_scene.build_outline(node_ref)]
    if split_step is None:
        return replace(scene, items=items)
    node_refs = tree_scene.list_revealed_nodes(split_refs)
    for child_ref in tree_scene.list_branch_nodes(node_ref):
        child_index = node_refs.index(child_ref)
        items[child_index] = reveal_item(items[child_index], split_step)
    index = node_refs.index(node_ref)
    split_lines = tree_scene.nodes[node_ref].content.split_lines

    def get_step(box: Box, line: Text) -> int:
        is_title = line.bold
        return split_step if box.role == "card" and (is_title or line.text in split_lines) else 0

    items[index], *deferred_items = defer_lines(items[index], get_step)
    return replace(scene, items=[*items, *deferred_items])
