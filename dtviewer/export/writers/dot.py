"""The whole tree for Graphviz, which does its own layout. Each node has the text of its card."""

from collections.abc import Collection, Iterable, Iterator
from typing import BinaryIO

from dtviewer.export.exporting import ExportRequest
from dtviewer.export.writers.dot_legend import format_legend_node
from dtviewer.scene import fonts
from dtviewer.scene.shapes import Box
from dtviewer.scene.theme import THEMES, Theme, get_contrasting_colour
from dtviewer.scene.tree.cards import NodeContent, build_card, get_strip_fill
from dtviewer.scene.tree.node_content import NodeContentProvider, NodeRef

_LABEL_WIDTH_POINTS = 260.0
_TITLE_WIDTH_POINTS = 640.0
_MAX_LINES = 12
_NODE_ID_PREFIXES = {"node": "node", "pruned": "ghost", "empty": "empty"}  # by `NodeRef.kind`; part of the output
# Graphviz reads a backslash as an escape and an ampersand as an entity, even between quotes.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


def write(request: ExportRequest, stream: BinaryIO) -> None:
    """Write the tree of `request` to `stream` as a DOT graph."""
    stream.writelines(f"{line}\n".encode() for line in _iter_lines(request))


def _iter_lines(request: ExportRequest) -> Iterator[str]:
    """Yield the lines of the graph, with the nodes in depth-first order."""
    slides = request.tree_slides
    setup = request.setup
    theme = THEMES[setup.theme]
    content_provider = NodeContentProvider(
        slides.model,
        slides.resolve_display_options(setup),
        theme,
        node_notes=slides.node_notes,
        progress=request.progress,
    )
    title = slides.title if setup.title is None else setup.title
    caption = slides.caption if setup.caption is None else setup.caption
    font_attributes = f'fontname="Helvetica", fontcolor="{theme.foreground}"'
    yield "digraph tree {"
    heading_lines = [title, caption] if title else []
    graph_label = _format_label(heading_lines, _TITLE_WIDTH_POINTS)
    yield f"  graph [label={graph_label}, labelloc=t, {font_attributes}];"
    direction = "LR" if slides.display_options.direction == "right" else "TB"
    background = theme.background or "transparent"
    yield f'  graph [rankdir={direction}, ordering=out, nodesep=0.45, bgcolor="{background}"];'
    yield '  node [shape=box, fontname="Helvetica"];'
    yield f'  edge [arrowhead=none, color="{theme.edge}", {font_attributes}];'
    pending: list[tuple[NodeRef | None, NodeRef]] = [(None, NodeRef(0))]
    while pending:
        parent, node_ref = pending.pop()
        content = content_provider.get_content(node_ref, is_expanded=True)
        is_marked_unstable = (
            setup.legend and node_ref == NodeRef(node_ref.node) and node_ref.node in slides.unstable_nodes
        )
        attributes = _format_node_attributes(content, theme, force_dashed=is_marked_unstable)
        node_id = _format_node_id(node_ref)
        yield f"  {node_id} [{attributes}];"
        if parent:
            edge_label = _format_label([content.edge_label], margin=" ")
            is_dashed = setup.legend and _has_unstable_bound(content_provider, parent, node_ref, slides.unstable_nodes)
            edge_style = ", style=dashed" if is_dashed else ""
            yield f"  {_format_node_id(parent)} -> {node_id} [label={edge_label}{edge_style}];"
        children = content_provider.sort_siblings(content_provider.get_children(node_ref))
        pending += [(node_ref, child) for child in reversed(children)]
    if setup.legend:
        yield format_legend_node(content_provider)
    yield "}"


def _has_unstable_bound(
    content_provider: NodeContentProvider, parent: NodeRef, child: NodeRef, unstable_nodes: Collection[int]
) -> bool:
    """Return whether a split among `unstable_nodes` is merged into `parent`, and lies on the path to `child`."""
    return any(
        split_ref.node in unstable_nodes and split_ref.node in content_provider.tree.get_path_nodes(child.node)
        for split_ref in content_provider.get_merged_splits(parent)
    )


def _format_node_attributes(content: NodeContent, theme: Theme, *, force_dashed: bool) -> str:
    """Return the DOT attributes that give a node the text, outline and colours of the card for `content`."""
    shapes = build_card(content, theme, is_horizontal=False).drawing.shapes
    card = next(shape for shape in shapes if isinstance(shape, Box) and shape.role == "card")
    style = "filled,rounded" if content.node_type == "leaf" else "filled"
    if card.dashed or force_dashed:
        style += ",dashed"
    texts = [content.title, *content.lines, *content.notes]
    fill_colour = card.fill
    text_colour = card.lines[0].colour
    if content.summary:  # a plain node has one fill, so all of it takes the strip's
        texts.insert(0, content.summary.text)
        fill_colour = get_strip_fill(content, content.summary, theme)
        text_colour = get_contrasting_colour(fill_colour)
    colours = f'fillcolor="{fill_colour}", color="{card.stroke}", fontcolor="{text_colour}"'
    label = _format_label(texts)
    return f'label={label}, style="{style}", {colours}'


def _format_node_id(node_ref: NodeRef) -> str:
    """Return a DOT identifier that is unique to `node_ref`."""
    prefix = _NODE_ID_PREFIXES[node_ref.kind]
    return "_".join(map(str, (prefix, node_ref.node, *node_ref.category_codes[:1])))


def _format_label(texts: Iterable[str], max_width: float = _LABEL_WIDTH_POINTS, margin: str = "") -> str:
    """Return `texts` as one quoted DOT string, wrapped at `max_width`, with `margin` around each line."""
    lines = []
    for text in filter(None, texts):
        for line in fonts.wrap_text(text, max_width, max_lines=_MAX_LINES, is_list=True):
            lines.append(margin + line.translate(_ESCAPES) + margin)
    return '"' + "\\n".join(lines) + '"'
