"""The visible part of a tree: as a graph, and laid out as a scene."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import networkx as nx

from dtviewer.scene import fonts
from dtviewer.scene.shapes import CENTRE, Box, Drawing, Link, PlacedDrawing, Point, Rect, Scene, Text
from dtviewer.scene.theme import PALETTE
from dtviewer.scene.tree.cards import LEAF_RADIUS, SPLIT_RADIUS, Card, NodeContent, build_card
from dtviewer.scene.tree.edge_labels import is_edge_label_truncated
from dtviewer.scene.tree.layout import NodeExtent, TreeLayout, compute_tidy_layout
from dtviewer.scene.tree.node_content import NodeContentProvider, NodeRef

ExpandedBranches = Mapping[NodeRef, range]  # which of a node's branches show, counted from the heaviest
Size = tuple[float, float]

_MIN_EDGE_WIDTH = 1.2
_MAX_EDGE_WIDTH = 12.0
_BADGE_FONT_SIZE = 10.5
_BADGE_PADDING = 3
_BADGE_RADIUS = 5
_BADGE_STROKE_WIDTH = 0.8
_BADGE_OVERHANG = 7  # beyond the right edge of the card
_BADGE_TOP_OVERLAP = 2  # with the card, in a horizontal tree
_BADGE_BOTTOM_OVERLAP = 3  # with the card, in a vertical tree
_WARNING_COLOUR = PALETTE[5]
_OUTLINE_WIDTH = 2.5
_HALO_WIDTH = 3.5
_HALO_MARGIN = 2.5


class VisibleNode(NamedTuple):
    """The content, card, size and weight of a visible node."""

    content: NodeContent
    card: Card
    extent: NodeExtent
    weight: float


def compute_edge_width(node: VisibleNode, root_weight: float, max_width: float) -> float:
    """Return the width of the edge to `node`, which is `max_width` if it has all of `root_weight`."""
    if node.content.is_pruned:
        return _MIN_EDGE_WIDTH
    return max(_MIN_EDGE_WIDTH, max_width * node.weight / root_weight)


@dataclass(frozen=True)
class TreeView:
    """The subtree at `root`, in one orientation."""

    content_provider: NodeContentProvider
    root: NodeRef
    is_horizontal: bool
    format_collapsed_note: Callable[[NodeRef], str] | None = None  # returns a collapsed card's cross-reference
    shows_summaries: bool = True  # if false, a collapsed node looks like a split and hides its subtree's summary
    _node_cache: dict[tuple[NodeRef, bool], VisibleNode] = field(default_factory=dict, init=False, compare=False)

    def build_graph(self, expanded_branches: ExpandedBranches) -> "nx.DiGraph[NodeRef]":
        """Return the graph of the visible nodes, in breadth-first order."""
        graph: nx.DiGraph[NodeRef] = nx.DiGraph()
        nodes_with_children = self._list_nodes_with_children(expanded_branches)
        for node_ref, visible_children in nodes_with_children:
            visible_node = self._get_visible_node(node_ref, is_expanded=bool(visible_children))
            graph.add_node(node_ref, visible_node=visible_node)
        graph.add_edges_from(
            (node_ref, child) for node_ref, visible_children in nodes_with_children for child in visible_children
        )
        return graph

    def measure_size(self, expanded_branches: ExpandedBranches) -> Size:
        """Return the size of the layout. Called repeatedly while fitting, so it builds no graph."""
        shape = []
        for node_ref, visible_children in self._list_nodes_with_children(expanded_branches):
            visible_node = self._get_visible_node(node_ref, is_expanded=bool(visible_children))
            shape.append((visible_node.extent, len(visible_children)))
        return self.to_scene_axes(*_compute_layout_size(tuple(shape)))

    def build_tree_scene(self, expanded_branches: ExpandedBranches, available_size: Size = (0.0, 0.0)) -> "TreeScene":
        """Return the scene of `expanded_branches`, stretched towards `available_size`."""
        graph = self.build_graph(expanded_branches)
        nodes = {node_ref: attributes["visible_node"] for node_ref, attributes in graph.nodes(data=True)}
        return TreeScene(
            view=self, expanded_branches=expanded_branches, graph=graph, nodes=nodes, available_size=available_size
        )

    def get_collapsed_weights(self, expanded_branches: ExpandedBranches) -> dict[NodeRef, float]:
        """Return the weight of each collapsed node that could be expanded."""
        collapsed_nodes = (
            (node_ref, self._get_visible_node(node_ref, is_expanded=False))
            for node_ref, visible_children in self._list_nodes_with_children(expanded_branches)
            if not visible_children
        )
        return {
            node_ref: node.weight
            for node_ref, node in collapsed_nodes
            if node.content.node_type != "leaf" and self.content_provider.get_children(node_ref.base_ref)
        }

    def to_scene_axes(self, breadth: float, length: float) -> Point:
        """Convert layout coordinates to (x, y). The conversion is its own inverse."""
        return (length, breadth) if self.is_horizontal else (breadth, length)

    def _list_nodes_with_children(self, expanded_branches: ExpandedBranches) -> list[tuple[NodeRef, list[NodeRef]]]:
        """Return each visible node with its visible children, in breadth-first order."""
        node_refs = [self.root]
        nodes_with_children = []
        for node_ref in node_refs:
            visible_children = []
            if branch_range := expanded_branches.get(node_ref):
                children = self.content_provider.get_children(node_ref)
                visible_children = self.content_provider.sort_siblings(children[branch_range.start : branch_range.stop])
                if branch_range.stop < len(children):
                    visible_children.append(node_ref._replace(overflow_start=branch_range.stop))
                node_refs += visible_children
            nodes_with_children.append((node_ref, visible_children))
        return nodes_with_children

    def _get_visible_node(self, node_ref: NodeRef, *, is_expanded: bool) -> VisibleNode:
        """Return the cached VisibleNode for `node_ref`, building it on first use."""
        if cached_node := self._node_cache.get((node_ref, is_expanded)):
            return cached_node
        content_provider = self.content_provider
        if node_ref.overflow_start:
            hidden_refs = content_provider.get_children(node_ref.base_ref)[node_ref.overflow_start :]
            content = content_provider.build_overflow_content(hidden_refs)
            weight = sum(map(content_provider.get_weight, hidden_refs))
        else:
            content = content_provider.get_content(node_ref, is_expanded=is_expanded or not self.shows_summaries)
            weight = content_provider.get_weight(node_ref)
        if node_ref == self.root and content.edge_label:
            content = content._replace(edge_label="")
        if self.format_collapsed_note and content.node_type == "collapsed":
            content = content._replace(notes=(*content.notes, self.format_collapsed_note(node_ref)))
        card = build_card(content, content_provider.theme, is_horizontal=self.is_horizontal)
        drawing, body = card
        if self.is_horizontal:
            extent = NodeExtent(breadth=drawing.height, label_length=body.x, card_length=drawing.width - body.x)
        else:
            extent = NodeExtent(breadth=drawing.width, label_length=body.y, card_length=drawing.height - body.y)
        visible_node = VisibleNode(content=content, card=card, extent=extent, weight=weight)
        self._node_cache[node_ref, is_expanded] = visible_node
        return visible_node


@lru_cache(maxsize=256)
def _compute_layout_size(shape: tuple[tuple[NodeExtent, int], ...]) -> Size:
    """Return (breadth, length). Cached, as pruning a large tree seldom changes its top levels."""
    extents, child_counts = zip(*shape, strict=True)
    layout = compute_tidy_layout(extents, child_counts)
    return layout.breadth, layout.length


@dataclass(frozen=True, eq=False)
class TreeScene:
    """The visible nodes of a view, laid out on first use."""

    view: TreeView
    expanded_branches: ExpandedBranches
    graph: "nx.DiGraph[NodeRef]"
    nodes: dict[NodeRef, VisibleNode]
    available_size: Size

    @cached_property
    def node_refs(self) -> list[NodeRef]:
        """The visible nodes, in the order of the scene's items."""
        return list(self.nodes)

    @cached_property
    def item_indices(self) -> dict[NodeRef, int]:
        """The index of each node in the scene's items."""
        return {node_ref: index for index, node_ref in enumerate(self.node_refs)}

    @cached_property
    def merged_split_cards(self) -> dict[NodeRef, NodeRef]:
        """The visible card that stands for each split that has none of its own."""
        return {
            split_ref: card_ref
            for card_ref in self.expanded_branches
            if card_ref in self.nodes
            for split_ref in self.view.content_provider.get_merged_splits(card_ref)
        }

    def get_card_ref(self, node_ref: NodeRef) -> NodeRef:
        """Return the card that `node_ref` is merged into, or else `node_ref`."""
        return self.merged_split_cards.get(node_ref, node_ref)

    def has_node(self, node_ref: NodeRef) -> bool:
        """Return whether `node_ref` is visible, on its own card or merged into another."""
        return self.get_card_ref(node_ref) in self.nodes

    def is_expanded(self, node_ref: NodeRef) -> bool:
        """Return whether the branches of `node_ref` are visible."""
        return self.get_card_ref(node_ref) in self.expanded_branches

    def list_card_nodes(self, card_ref: NodeRef) -> list[NodeRef]:
        """Return `card_ref`, and then the splits that are merged into it."""
        merged_splits = self.view.content_provider.get_merged_splits(card_ref) if self.is_expanded(card_ref) else []
        return [card_ref, *merged_splits]

    def list_branch_nodes(self, split_ref: NodeRef) -> list[NodeRef]:
        """Return the visible children of the card of `split_ref` whose paths pass through `split_ref`."""
        children = list(self.graph.successors(self.get_card_ref(split_ref)))
        if split_ref not in self.merged_split_cards:
            return children
        tree = self.view.content_provider.tree
        return [child for child in children if split_ref.node in tree.get_path_nodes(child.node)]

    @cached_property
    def scene(self) -> Scene:
        """The positioned cards and edges."""
        to_scene_axes = self.view.to_scene_axes
        nodes = list(self.nodes.values())
        child_counts = [len(visible_children) for _, visible_children in self.graph.adjacency()]
        layout = compute_tidy_layout([node.extent for node in nodes], child_counts, to_scene_axes(*self.available_size))
        items = []
        for node, centre, depth in zip(nodes, layout.centres, layout.depths, strict=True):
            label_start = layout.levels[depth].card_start - node.extent.label_length
            x, y = to_scene_axes(centre - node.extent.breadth / 2, label_start)
            items.append(PlacedDrawing(node.card.drawing, x=x, y=y))
        width, height = to_scene_axes(layout.breadth, layout.length)
        return Scene(width, height, items, links=self._build_links(nodes, layout))

    def _build_links(self, nodes: list[VisibleNode], layout: TreeLayout) -> list[Link]:
        """Return the edges between `nodes`, which are in the order of the scene's items."""
        to_scene_axes = self.view.to_scene_axes
        is_horizontal = self.view.is_horizontal
        colour = self.view.content_provider.theme.edge
        centres = layout.centres
        links = []
        for parent_ref, child_ref in self.graph.edges:
            parent = self.item_indices[parent_ref]
            child = self.item_indices[child_ref]
            node = nodes[child]
            parent_body = nodes[parent].card.body_rect
            parent_length = parent_body.width if is_horizontal else parent_body.height
            parent_level = layout.levels[layout.depths[parent]]
            child_level = layout.levels[layout.depths[child]]
            link = Link(
                start=to_scene_axes(centres[parent], parent_level.card_start + parent_length),
                first_bend=to_scene_axes(centres[parent], parent_level.end),
                second_bend=to_scene_axes(centres[child], child_level.start),
                end=to_scene_axes(centres[child], child_level.card_start - node.extent.label_length),
                is_horizontal=is_horizontal,
                width=compute_edge_width(node, nodes[0].weight, _MAX_EDGE_WIDTH),
                colour=colour,
                dashed=node.content.is_pruned or node.content.is_empty,
                source_index=parent,
                target_index=child,
            )
            links.append(link)
        return links

    @cached_property
    def links(self) -> dict[NodeRef, Link]:
        """The incoming edge of each node."""
        return {self.node_refs[link.target_index]: link for link in self.scene.links}

    def warm_caches(self) -> None:
        """Compute the cached properties now, so that the GUI thread does not have to."""
        _ = self.scene.item_bounds, self.links

    def get_parent(self, node_ref: NodeRef) -> NodeRef | None:
        """Return the parent of `node_ref`, or None for the view's root."""
        return next(iter(self.graph.predecessors(node_ref)), None)

    def get_body_rect(self, node_ref: NodeRef) -> Rect:
        """Return the rectangle of a card without its edge label, in scene coordinates."""
        item = self.scene.items[self.item_indices[node_ref]]
        return self.nodes[node_ref].card.body_rect.with_transform(item.x, item.y)

    def find_node_at(self, x: float, y: float) -> NodeRef | None:
        """Return the node at (`x`, `y`), or None."""
        index = self.scene.find_item_index(x, y, len(self.node_refs))
        return None if index is None else self.node_refs[index]

    def build_outline(self, node_ref: NodeRef, *, halo: bool = False) -> PlacedDrawing:
        """Return an outline on a card's border or, with `halo`, a translucent one just outside it."""
        margin = _HALO_MARGIN if halo else 0.0
        body = self.get_body_rect(node_ref).with_margin(margin)
        accent = self.view.content_provider.theme.accent
        card_radius = LEAF_RADIUS if self.nodes[node_ref].content.node_type == "leaf" else SPLIT_RADIUS
        stroke = f"{accent}70" if halo else accent
        stroke_width = _HALO_WIDTH if halo else _OUTLINE_WIDTH
        outline_rect = Rect(0, 0, body.width, body.height)
        outline = Box(outline_rect, stroke=stroke, stroke_width=stroke_width, radius=card_radius + margin)
        return PlacedDrawing(Drawing([outline], body.width, body.height), x=body.x, y=body.y)

    def build_overlay(
        self,
        outlined_nodes: Collection[NodeRef] = (),
        highlighted_path: Collection[NodeRef] = (),
        halo_nodes: Collection[NodeRef] = (),
        highlighted_edge: int | None = None,
    ) -> Scene:
        """Return the outlines, halos and highlighted edges to paint over the scene.

        `highlighted_edge` is the node whose incoming edge is highlighted. A merged split among `outlined_nodes`
        outlines its card, and highlights its own branches.
        """
        accent = self.view.content_provider.theme.accent
        merged_splits = [node_ref for node_ref in outlined_nodes if node_ref in self.merged_split_cards]
        branch_refs = [child for split_ref in merged_splits for child in self.list_branch_nodes(split_ref)]
        outlined_nodes = list(map(self.get_card_ref, outlined_nodes))
        halo_nodes = dict.fromkeys(map(self.get_card_ref, halo_nodes))
        links = [
            self.links[node_ref]._replace(colour=accent)
            for node_ref in (*highlighted_path, *branch_refs, NodeRef(highlighted_edge or 0))
            if node_ref in self.links
        ]
        outlines = [self.build_outline(node_ref, halo=True) for node_ref in halo_nodes if node_ref in self.item_indices]
        outlines += [
            self.build_outline(node_ref)
            for node_ref in {*outlined_nodes, *highlighted_path}
            if node_ref in self.item_indices
        ]
        return Scene(self.scene.width, self.scene.height, outlines, links=links)

    def is_label_truncated(self, node_ref: NodeRef) -> bool:
        """Return whether the label of the edge to `node_ref` omits some of its values."""
        content_provider = self.view.content_provider
        return content_provider.prediction_style is not None and is_edge_label_truncated(
            content_provider.get_tree(node_ref), node_ref.node
        )

    def get_split_label_nodes(self, split_ref: NodeRef) -> list[NodeRef]:
        """Return the nodes that carry the marks of `split_ref`: its own card, or the branches of a merged split."""
        return self.list_branch_nodes(split_ref) if split_ref in self.merged_split_cards else [split_ref]

    def _get_marked_role(self, split_ref: NodeRef) -> str:
        """Return the role of the boxes that carry the marks of `split_ref`."""
        return "label" if split_ref in self.merged_split_cards else "card"

    def mark_unstable_splits(self, unstable_nodes: Collection[int]) -> Scene:
        """Return the scene with dashed borders on the splits at `unstable_nodes`."""
        marked_boxes: list[tuple[NodeRef, str]] = []
        for split_ref in filter(self.has_node, map(NodeRef, unstable_nodes)):
            role = self._get_marked_role(split_ref)
            marked_boxes += [(node_ref, role) for node_ref in self.get_split_label_nodes(split_ref)]
        items = list(self.scene.items)
        text_colour = self.view.content_provider.theme.muted_foreground
        for node_ref, role in marked_boxes:
            index = self.item_indices[node_ref]
            shapes = list(items[index].drawing.shapes)
            for shape_index, shape in enumerate(shapes):
                if isinstance(shape, Box) and shape.role == role:
                    shapes[shape_index] = shape._replace(stroke=text_colour, dashed=True)
            items[index] = items[index]._replace(drawing=replace(items[index].drawing, shapes=shapes))
        return replace(self.scene, items=items) if marked_boxes else self.scene

    def build_badge(self, node_ref: NodeRef, text: str, *, is_warning: bool) -> PlacedDrawing:
        """Return a small badge at a corner of a split's card. It is screen-only and does not affect layout."""
        label_refs = self.get_split_label_nodes(node_ref) or [node_ref]
        body = self.get_body_rect(self.get_card_ref(label_refs[0]))
        is_above = self.view.is_horizontal
        if label_refs != [node_ref]:
            body = self._get_boundary_rect(node_ref, label_refs)
            is_above = True
        theme = self.view.content_provider.theme
        width = fonts.measure_width(text, _BADGE_FONT_SIZE, bold=is_warning) + 2 * _BADGE_PADDING
        height = _BADGE_FONT_SIZE * fonts.LINE_HEIGHT_RATIO
        text_colour = theme.foreground if is_warning else theme.muted_foreground
        stroke = _WARNING_COLOUR if is_warning else theme.grid
        label = Text(text, x=width / 2, y=0, colour=text_colour, size=_BADGE_FONT_SIZE, bold=is_warning, align=CENTRE)
        box = Box(
            Rect(0, 0, width, height),
            fill=theme.card_fill,
            stroke=stroke,
            stroke_width=_BADGE_STROKE_WIDTH,
            radius=_BADGE_RADIUS,
            lines=(label,),
        )
        x = body.right - width + _BADGE_OVERHANG
        y = body.y - height + _BADGE_TOP_OVERLAP if is_above else body.bottom - _BADGE_BOTTOM_OVERLAP
        return PlacedDrawing(Drawing([box], width, height), x=x, y=y)

    def _get_boundary_rect(self, split_ref: NodeRef, branch_refs: list[NodeRef]) -> Rect:
        """Return the label of the last of `branch_refs` on the first side of `split_ref`. No two splits share it."""
        tree = self.view.content_provider.tree
        first_child = tree.get_children(split_ref.node).start
        node_refs = [ref for ref in branch_refs if first_child in tree.get_path_nodes(ref.node)] or branch_refs
        item = self.scene.items[self.item_indices[node_refs[-1]]]
        boxes = (shape for shape in item.drawing.shapes if isinstance(shape, Box))
        role = self._get_marked_role(split_ref)
        return next((box.rect.with_transform(item.x, item.y) for box in boxes if box.role == role), item.rect)

    def build_partial_scene(self, applied_splits: Collection[NodeRef]) -> Scene:
        """Return the scene with only `applied_splits` made, and every node at its final position."""
        full_scene = self.scene
        theme = self.view.content_provider.theme
        revealed_refs = self.list_revealed_nodes(applied_splits)
        items = []
        links = []
        indices = {node_ref: index for index, node_ref in enumerate(revealed_refs)}
        for node_ref in revealed_refs:
            item = full_scene.items[self.item_indices[node_ref]]
            content = self.nodes[node_ref].content
            is_pending = content.node_type == "split" and node_ref not in applied_splits
            if is_pending and node_ref in self.get_split_label_nodes(node_ref):
                card = build_card(content._replace(is_split_pending=True), theme, is_horizontal=self.view.is_horizontal)
                item = item._replace(drawing=card.drawing)
            items.append(item)
            if link := self.links.get(node_ref):
                parent_ref = self.node_refs[link.source_index]
                links.append(link._replace(source_index=indices[parent_ref], target_index=indices[node_ref]))
        return replace(full_scene, items=[*items, *full_scene.items[len(self.node_refs) :]], links=links)

    def list_revealed_nodes(self, applied_splits: Collection[NodeRef]) -> list[NodeRef]:
        """Return the root and the children of `applied_splits`."""
        return [
            node_ref
            for node_ref in self.node_refs
            if node_ref == self.view.root or self.get_parent(node_ref) in applied_splits
        ]

    def list_splits_in_preorder(self) -> list[NodeRef]:
        """Return the expanded splits in depth-first preorder, as a lecture presents them."""
        order = nx.dfs_preorder_nodes(self.graph, self.view.root)
        expanded_refs = (
            node_ref for node_ref in order if node_ref.kind == "node" and node_ref in self.expanded_branches
        )
        return [node_ref for node_ref in expanded_refs if self.nodes[node_ref].content.node_type == "split"]
