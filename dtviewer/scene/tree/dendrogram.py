"""The horizontal view of a tree in prediction style: full conditions on the edges, and the leaves as bars."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from dtviewer.formatting import format_leaf_count
from dtviewer.model.evaluation.node_counts import is_imported_score_tree
from dtviewer.scene import fonts
from dtviewer.scene.shapes import (
    Box,
    Drawing,
    Link,
    PlacedDrawing,
    Rect,
    Scene,
    Shape,
    Text,
)
from dtviewer.scene.tree.cards import LINE_HEIGHT, SPLIT_RADIUS, get_strip_fill
from dtviewer.scene.tree.dendrogram_bars import (
    HEADER_HEIGHT,
    VALUE_FONT_SIZE,
    BarColumns,
    ColumnLayout,
    measure_columns,
)
from dtviewer.scene.tree.dendrogram_layout import (
    CONNECTOR_WIDTH,
    HEIGHT_TOLERANCE,
    PADDING_X,
    PADDING_Y,
    BranchLabel,
    Dendrogram,
    compute_dendrogram_layout,
)
from dtviewer.scene.tree.node_content import NodeRef
from dtviewer.scene.tree.prediction_style import PredictionStyle
from dtviewer.scene.tree.range_splits import get_bounded_edge
from dtviewer.scene.tree.summary_strip import LabelLines, build_strip
from dtviewer.scene.tree.tree_scene import ExpandedBranches, Size, TreeScene, TreeView, compute_edge_width
from dtviewer.text import node_text
from dtviewer.text.labels.plain_language import format_plain_branch_label, get_label_separator

_MAX_VALUE_WIDTH = 170.0
_MAX_VALUE_LINES = 3
_MAX_EDGE_WIDTH = 6.0
_STRIP_INSET = 0.5  # keeps a strip off its label's border
_VALUE_COUNT_LIMITS = (60, 24, 12, 8, 5, 3, 1)  # per label; the first with which the tree fits is used
_FALLBACK_LAYOUT_INDEX = 2  # among the distinct layouts, if none fits
_ZOOMS = (1.3, 1.15, 1)  # a tree is enlarged, and its bars lengthened, if it still fits
_EXTRA_BAR_LENGTH = 45.0
_ZOOM_NODE_LIMIT = 100  # only a tree with fewer nodes is enlarged
_MAX_ROWS_TO_SHORTEN = 16  # a larger tree is folded rather than given shorter strips
_SMALL_ROW_COUNT = 6
_MAX_ZOOMED_LABEL_LINES = 2  # in an enlarged tree of more than _SMALL_ROW_COUNT rows


class _Arrangement(NamedTuple):
    """The tree's layout and labels, together with the columns to its right."""

    layout: Dendrogram
    labels: tuple[BranchLabel, ...]
    columns: ColumnLayout

    @property
    def size(self) -> Size:
        return self.layout.width + self.columns.min_width, self.layout.height + HEADER_HEIGHT


def _shorten_summaries(labels: tuple[BranchLabel, ...]) -> list[tuple[BranchLabel, ...]]:
    """Return `labels` with only the headline on each strip, and then with no strips."""
    headline_labels = tuple(
        label._replace(summary=label.summary._replace(detail="")) if label.summary else label for label in labels
    )
    return [headline_labels, tuple(label._replace(summary=None) for label in labels)]


@dataclass(frozen=True)
class DendrogramView(TreeView):
    """A tree view that is laid out as a dendrogram."""

    available_size: Size = field(default=(0.0, 0.0), kw_only=True)  # its labels wrap to suit this
    # Fitting a page measures the same nodes in dozens of arrangements.
    _label_cache: dict[tuple[NodeRef, bool, int], BranchLabel] = field(default_factory=dict, init=False, compare=False)

    @property
    def prediction_style(self) -> PredictionStyle:
        """The content provider's prediction style, which a dendrogram requires."""
        assert self.content_provider.prediction_style
        return self.content_provider.prediction_style

    def measure_size(self, expanded_branches: ExpandedBranches) -> Size:
        """Return the size of the dendrogram, including its bar columns."""
        return self.compute_arrangement(expanded_branches, self.available_size).size

    def build_tree_scene(self, expanded_branches: ExpandedBranches, available_size: Size = (0.0, 0.0)) -> TreeScene:
        """Return the DendrogramScene of `expanded_branches`."""
        base_scene = super().build_tree_scene(expanded_branches, available_size)
        return DendrogramScene(self, expanded_branches, base_scene.graph, base_scene.nodes, available_size)

    def compute_arrangement(
        self, expanded_branches: ExpandedBranches, available_size: Size, *, allow_shortening: bool = True
    ) -> _Arrangement:
        """Lay out the tree with the most text that fits in `available_size`, or all of it unless `allow_shortening`.

        A small, fully expanded tree shortens its strips before its lists of values, and both before it overflows.
        """
        nodes_with_children = self._list_nodes_with_children(expanded_branches)
        value_lines = {
            node_ref: self._format_value_lines(node_ref) for node_ref, children in nodes_with_children if not children
        }
        columns = measure_columns(self.content_provider, self.root, value_lines)
        child_counts = tuple(len(children) for _, children in nodes_with_children)
        tree_width = available_size[0] - columns.min_width
        tree_height = available_size[1] - HEADER_HEIGHT
        layouts: dict[tuple[BranchLabel, ...], Dendrogram] = {}
        value_count_limits = _VALUE_COUNT_LIMITS if allow_shortening else _VALUE_COUNT_LIMITS[:1]
        is_small = len(value_lines) <= _MAX_ROWS_TO_SHORTEN
        can_shorten_strips = allow_shortening and is_small and not self.get_collapsed_weights(expanded_branches)
        for max_values in value_count_limits:
            node_labels = []
            for node_ref, children in nodes_with_children:
                key = (node_ref, bool(children), max_values)
                if key not in self._label_cache:
                    min_lines = len(value_lines.get(node_ref, ()))
                    self._label_cache[key] = self._build_label(
                        node_ref, is_expanded=bool(children), max_values=max_values, min_lines=min_lines
                    )
                node_labels.append(self._label_cache[key])
            labels = tuple(node_labels)
            variants = [labels, *_shorten_summaries(labels)] if can_shorten_strips else [labels]
            for variant in variants:
                layout = compute_dendrogram_layout(variant, child_counts, tree_width, tree_height)
                if layout.fits_within(tree_width, tree_height):
                    return _Arrangement(layout=layout, labels=variant, columns=columns)
                layouts.setdefault(labels, layout)
        # The tree will be panned, so the labels need not be the shortest.
        labels, layout = list(layouts.items())[min(_FALLBACK_LAYOUT_INDEX, len(layouts) - 1)]
        return _Arrangement(layout=layout, labels=labels, columns=columns)

    def _format_value_lines(self, node_ref: NodeRef) -> tuple[str, ...]:
        """Return the lines of the value that precedes the bar of `node_ref`."""
        if node_ref.overflow_start:
            return ("",)
        tree = self.content_provider.get_tree(node_ref)
        prediction_style = self.prediction_style
        value = prediction_style.format_value(prediction_style.get_node_value(tree, node_ref.node))
        if self.content_provider.added_scores is not None and tree.is_leaf[node_ref.node]:
            score_text = self.content_provider.format_prediction(tree, node_ref.node)
            return (score_text if is_imported_score_tree(self.content_provider.model) else f"{value}, {score_text}",)
        if prediction_style.has_colour_scale and not prediction_style.shows_predicted_class:
            return (fonts.elide_text(value, _MAX_VALUE_WIDTH, VALUE_FONT_SIZE, bold=True),)
        name = node_text.format_prediction(tree, node_ref.node)
        if prediction_style.positive_class is None:
            text = node_text.format_class_rate(tree, node_ref.node, int(tree.predictions[node_ref.node]))
        else:
            text = f"{node_text.format_class_rate(tree, node_ref.node, prediction_style.positive_class)} → {name}"
        return fonts.wrap_text(text, _MAX_VALUE_WIDTH, VALUE_FONT_SIZE, bold=True, max_lines=_MAX_VALUE_LINES)

    def _build_label(self, node_ref: NodeRef, *, is_expanded: bool, max_values: int, min_lines: int) -> BranchLabel:
        """Return the label of `node_ref`, listing at most `max_values` values."""
        content_provider = self.content_provider
        content = self._get_visible_node(node_ref, is_expanded=is_expanded).content
        if node_ref.overflow_start:
            return BranchLabel(name="", condition=content.title, notes=content.notes)
        tree = content_provider.get_tree(node_ref)
        node = node_ref.node
        if node_ref.category_codes:
            return BranchLabel(
                name=f"{tree.get_split(node).column.display_name}:",
                condition=content.edge_label,
                notes=(),
                min_lines=min_lines,
            )
        if content.node_type == "collapsed":
            detail_lines = [f"{format_leaf_count(tree.subtree_leaf_counts[node])} below"]
        else:
            # The label names the branch into the node, so the test needs to be marked as that of the next split.
            detail_lines = content_provider.get_optional_lines(node_ref, test_prefix="split: ")
        note = " · ".join(filter(None, [*detail_lines, *content.notes, content.edge_note]))
        notes = (note,) if note else ()
        summary = content.summary if is_expanded else None  # the bar columns summarise any other node
        if node_ref == self.root:
            name = "Here" if node else "All"
            return BranchLabel(name=name, condition="", notes=notes, min_lines=min_lines, summary=summary)
        split, child = get_bounded_edge(tree, node, merges_ranges=content_provider.merges_ranges)
        condition = format_plain_branch_label(split, child, max_values)
        condition += node_text.format_missing_fraction_suffix(tree, node)
        name = split.column.display_name + get_label_separator(split, child)
        if min_lines > 1:
            min_lines += 1
        return BranchLabel(name=name, condition=condition, notes=notes, min_lines=min_lines, summary=summary)


@dataclass(frozen=True, eq=False)
class DendrogramScene(TreeScene):
    """A tree scene with labels for nodes, elbow edges, and a bar for each unexpanded node."""

    view: DendrogramView

    @cached_property
    def _arrangement(self) -> tuple[_Arrangement, float]:
        """The arrangement at the largest zoom that fits, and the width to fill."""
        view = self.view
        available_width, available_height = view.available_size
        zooms = _ZOOMS if len(self.node_refs) < _ZOOM_NODE_LIMIT else ()
        for zoom in zooms:
            max_width = available_width / zoom - _EXTRA_BAR_LENGTH
            max_height = available_height / zoom
            arrangement = view.compute_arrangement(
                self.expanded_branches, (max_width, max_height), allow_shortening=False
            )
            width, height = arrangement.size
            fits = width <= max_width and height <= max_height + HEIGHT_TOLERANCE
            has_few_rows = len(arrangement.columns.value_lines) <= _SMALL_ROW_COUNT
            has_short_labels = max(map(len, arrangement.layout.lines)) <= _MAX_ZOOMED_LABEL_LINES
            if fits and (zoom == 1 or has_few_rows or has_short_labels):
                return arrangement, max_width + _EXTRA_BAR_LENGTH
        return view.compute_arrangement(self.expanded_branches, view.available_size), available_width

    def get_body_rect(self, node_ref: NodeRef) -> Rect:
        """Return the rectangle of the label of `node_ref`."""
        return self._arrangement[0].layout.boxes[self.item_indices[node_ref]].with_transform(0, HEADER_HEIGHT)

    def is_label_truncated(self, node_ref: NodeRef) -> bool:
        """Return whether the label of `node_ref` omits some of its values."""
        label = self._arrangement[0].labels[self.item_indices[node_ref]]
        split, child = self.view.content_provider.get_tree(node_ref).get_incoming_edge(node_ref.node)
        return bool(split.groups) and not label.condition.startswith(format_plain_branch_label(split, child))

    def get_split_label_nodes(self, split_ref: NodeRef) -> list[NodeRef]:
        """Return the branches of `split_ref`, whose labels name its attribute."""
        return self.list_branch_nodes(split_ref)

    def _get_marked_role(self, split_ref: NodeRef) -> str:
        return "card"

    @cached_property
    def scene(self) -> Scene:
        """The positioned labels, bars and edges."""
        arrangement, available_width = self._arrangement
        width, height = arrangement.size
        bars = BarColumns(
            self.view.content_provider,
            self.view.prediction_style,
            arrangement.columns,
            tree_width=arrangement.layout.width,
            extra_width=max(0.0, available_width - width),
        )
        items = [self._build_item(node_ref, arrangement, bars) for node_ref in self.node_refs]
        items.append(PlacedDrawing(bars.build_header(height)))
        links = [self._build_link(parent_ref, child_ref) for parent_ref, child_ref in self.graph.edges]
        return Scene(bars.right, height, items, links=links)

    def _build_item(self, node_ref: NodeRef, arrangement: _Arrangement, bars: BarColumns) -> PlacedDrawing:
        """Return the label of `node_ref`, with its summary strip if it is expanded and else its row of `bars`."""
        index = self.item_indices[node_ref]
        columns = arrangement.columns
        body = self.get_body_rect(node_ref)
        value_lines = columns.value_lines.get(node_ref, ())
        width = body.width
        height = max(body.height, len(value_lines) * VALUE_FONT_SIZE * fonts.LINE_HEIGHT_RATIO)
        label_rect = Rect(0, (height - body.height) / 2, body.width, body.height)
        shapes: list[Shape] = [self._build_label_box(node_ref, label_rect, arrangement.layout.lines[index])]
        if summary := arrangement.labels[index].summary:
            strip_lines = arrangement.layout.summary_lines[index]
            strip_height = len(strip_lines) * LINE_HEIGHT + PADDING_Y
            strip_rect = Rect(0, label_rect.bottom - strip_height, body.width, strip_height)
            fill_colour = get_strip_fill(self.nodes[node_ref].content, summary, self.view.content_provider.theme)
            shapes.append(build_strip(strip_lines, strip_rect.with_margin(-_STRIP_INSET), fill_colour))
        if node_ref in columns.value_lines:
            shapes += bars.build_row(node_ref, self.nodes[node_ref], body, height / 2)
            width = bars.right - body.x
        return PlacedDrawing(Drawing(shapes, width, height), x=body.x, y=body.centre[1] - height / 2)

    def _build_link(self, parent_ref: NodeRef, child_ref: NodeRef) -> Link:
        """Return the elbow edge from the label of `parent_ref` to that of `child_ref`."""
        parent_rect = self.get_body_rect(parent_ref)
        child_rect = self.get_body_rect(child_ref)
        child = self.nodes[child_ref]
        bend_x = child_rect.x - CONNECTOR_WIDTH / 2
        start_y = parent_rect.centre[1]
        end_y = child_rect.centre[1]
        return Link(
            start=(parent_rect.right, start_y),
            first_bend=(bend_x, start_y),
            second_bend=(bend_x, end_y),
            end=(child_rect.x, end_y),
            is_horizontal=True,
            width=compute_edge_width(child, self.nodes[self.view.root].weight, _MAX_EDGE_WIDTH),
            colour=self.view.content_provider.theme.edge,
            dashed=child.content.is_pruned,
            source_index=self.item_indices[parent_ref],
            target_index=self.item_indices[child_ref],
            path_style="elbow",
        )

    def _build_label_box(self, node_ref: NodeRef, rect: Rect, lines: LabelLines) -> Box:
        """Return the box of a label, with `lines` as its text."""
        theme = self.view.content_provider.theme
        content = self.nodes[node_ref].content
        colour = theme.muted_foreground if content.is_pruned else theme.foreground
        texts = []
        for row, line in enumerate(lines):
            x = rect.x + PADDING_X
            y = rect.y + PADDING_Y + row * LINE_HEIGHT
            for text, bold in line:
                texts.append(Text(text, x=x, y=y, colour=colour, bold=bold))
                x += fonts.measure_width(text, bold=bold)
        stroke = theme.border if content.node_type == "collapsed" or content.is_pruned else ""
        fill = theme.card_fill if content.is_pruned else theme.label_fill
        return Box(
            rect,
            fill=fill,
            stroke=stroke,
            radius=SPLIT_RADIUS,
            dashed=content.is_pruned,
            lines=tuple(texts),
            role="card",
        )
