"""Animation frames between two tree scenes. A node in both moves, and any other grows or shrinks."""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from dtviewer.model.tree.tree import Tree
from dtviewer.scene.shapes import Link, PlacedDrawing, PlacedScene, Point, Scene, combine_scenes
from dtviewer.scene.tree.node_content import NodeRef
from dtviewer.scene.tree.tree_scene import TreeScene

MAX_ANIMATED_NODES = 160  # the eye cannot follow more
_NodeKey = tuple[int, object]  # a hash of the conditions on the path to a node, and which of its cards this is


class _NodeState(NamedTuple):
    card: PlacedDrawing
    link: Link | None  # the incoming edge
    path_hashes: tuple[int, ...]  # the hashes of the nodes from the root down


NodeStates = dict[_NodeKey, _NodeState]
_path_hash_caches: WeakKeyDictionary[Tree, dict[int, tuple[int, ...]]] = WeakKeyDictionary()


def compute_node_states(tree_scene: TreeScene, node_refs: Sequence[NodeRef], placed_scene: PlacedScene) -> NodeStates:
    """Return the state of each node, positioned as in `placed_scene`. `node_refs` are the nodes of its first items."""
    scene = combine_scenes([placed_scene], 0, 0)
    content_provider = tree_scene.view.content_provider
    links = {link.target_index: link for link in scene.links}
    states: NodeStates = {}
    for index, node_ref in enumerate(node_refs):
        path_hashes = _hash_path(content_provider.get_tree(node_ref), node_ref.node)
        key = path_hashes[-1], node_ref.category_codes or bool(node_ref.overflow_start)
        states[key] = _NodeState(card=scene.items[index], link=links.get(index), path_hashes=path_hashes)
    return states


def _hash_path(tree: Tree, node: int) -> tuple[int, ...]:
    """Return a hash of the conditions down to each node on the path to `node`. They are cached with `tree`."""
    hashes_by_node = _path_hash_caches.setdefault(tree, {0: (0,)})
    pending_nodes = []
    ancestor = node
    while ancestor not in hashes_by_node:
        pending_nodes.append(ancestor)
        ancestor = tree.get_parent(ancestor)
    path_hashes = hashes_by_node[ancestor]
    for path_node in reversed(pending_nodes):
        path_hashes = (*path_hashes, hash((path_hashes[-1], tree.get_condition(path_node))))
        hashes_by_node[path_node] = path_hashes
    return path_hashes


def interpolate_states(start_states: NodeStates, end_states: NodeStates, fraction: float) -> Scene:
    """Return the frame at `fraction` of the transition, from 0 (`start_states`) to 1 (`end_states`)."""
    cards = []
    links = []
    removed_keys = [key for key in start_states if key not in end_states]
    for key in (*removed_keys, *end_states):
        start = start_states.get(key) or _shrink_into_ancestor(key, end_states, start_states)
        end = end_states.get(key) or _shrink_into_ancestor(key, start_states, end_states)
        nearest_state = start if fraction < 0.5 else end
        drawing = nearest_state.card.drawing
        x, y = _interpolate_point(start.card.rect.centre, end.card.rect.centre, fraction)
        scale = _interpolate(start.card.scale, end.card.scale, fraction)
        cards.append(
            PlacedDrawing(drawing, x=x - scale * drawing.width / 2, y=y - scale * drawing.height / 2, scale=scale)
        )
        if start.link and end.link:
            links.append(_interpolate_link(start.link, end.link, fraction))
    return Scene(0, 0, cards, links=links)


def _shrink_into_ancestor(key: _NodeKey, states: NodeStates, other_states: NodeStates) -> _NodeState:
    """Return the node `key` at scale 0, centred on its nearest ancestor in `other_states`."""
    card, link, path_hashes = states[key]
    ancestors = (other_states[node, False] for node in reversed(path_hashes) if (node, False) in other_states)
    point: Point = next(ancestors, states[key]).card.rect.centre
    if link:
        link = link._replace(start=point, first_bend=point, second_bend=point, end=point, width=0.0)
    return _NodeState(PlacedDrawing(card.drawing, x=point[0], y=point[1], scale=0.0), link, path_hashes)


def _interpolate_link(start: Link, end: Link, fraction: float) -> Link:
    nearest_link = start if fraction < 0.5 else end
    return nearest_link._replace(
        start=_interpolate_point(start.start, end.start, fraction),
        first_bend=_interpolate_point(start.first_bend, end.first_bend, fraction),
        second_bend=_interpolate_point(start.second_bend, end.second_bend, fraction),
        end=_interpolate_point(start.end, end.end, fraction),
        width=_interpolate(start.width, end.width, fraction),
    )


def _interpolate_point(start: Point, end: Point, fraction: float) -> Point:
    return _interpolate(start[0], end[0], fraction), _interpolate(start[1], end[1], fraction)


def _interpolate(start: float, end: float, fraction: float) -> float:
    return (1 - fraction) * start + fraction * end
