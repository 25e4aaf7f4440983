"""The content of each node's card."""

import math
from collections.abc import Container, Hashable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from dtviewer.document.document import DisplayOptions
from dtviewer.formatting import format_count, format_leaf_count, format_percent, format_weight, join_truncated
from dtviewer.model.evaluation.node_counts import has_node_impurities, has_node_weights, is_imported_score_tree
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.boosting_round import get_added_scores
from dtviewer.model.kernels import codes
from dtviewer.model.training.trainer import StageCache
from dtviewer.model.tree.split import Split
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress
from dtviewer.scene import fonts
from dtviewer.scene.theme import Theme, blend_colours, get_class_colours, get_mean_colour
from dtviewer.scene.tree.card_bars import build_class_bar, build_scale_bar
from dtviewer.scene.tree.cards import (
    MAX_TEXT_WIDTH,
    BarSegments,
    NodeContent,
    NodeType,
)
from dtviewer.scene.tree.edge_labels import fit_edge_label, fit_plain_edge_label
from dtviewer.scene.tree.node_insets import InsetBuilder
from dtviewer.scene.tree.prediction_style import PredictionStyle
from dtviewer.scene.tree.range_splits import get_range_sort_key, list_merged_splits
from dtviewer.scene.tree.residual_colours import get_residual_colour
from dtviewer.scene.tree.summary_strip import NodeSummary
from dtviewer.text import node_text
from dtviewer.text.labels.condition_text import format_node_path
from dtviewer.text.labels.plain_language import (
    format_plain_branch_label,
    format_plain_node_path,
    format_rounded_value,
    is_complement_branch,
)
from dtviewer.text.round_text import format_added_score
from dtviewer.text.significance_text import format_test_result
from dtviewer.text.weight_text import format_node_weight, get_weight_plural

_MAX_EMPTY_BRANCHES = 6
_MAX_SPLIT_WIDTH = 300.0  # a split has free space beside it, and fewer lines leave height for more levels
_MAX_COUNT_WIDTH = 155.0
_MAX_CLASS_NAME_LINES = 2
_MIN_WIDTH_TO_WRAP_CLASSES = 700.0  # a narrower page is also too low for taller cards, so long class names are elided
_MAX_SPLIT_WIDTH_FRACTION = 0.4  # of the available width
_SPLIT_WIDTH_STEP = 20  # the width is rounded down to a multiple of this, so that similar sizes share a cache
_MAX_LISTED_CLASSES = 3
_STROKE_FRACTION = 0.2  # of the foreground colour, blended into a card's fill
_content_caches: WeakKeyDictionary[Tree, StageCache] = WeakKeyDictionary()


class NodeRef(NamedTuple):
    """Identifies a card: a node, a pruned node, an empty branch, or a node's overflow branches."""

    node: int  # of an empty branch, its parent
    kind: Literal["node", "pruned", "empty"] = "node"
    overflow_start: int = 0  # if not 0, the card for the node's branches after that many
    category_codes: tuple[int, ...] = ()  # the codes that lead to an empty branch

    @property
    def base_ref(self) -> "NodeRef":
        """This reference without `overflow_start`."""
        return self._replace(overflow_start=0)


class NodeContentProvider:
    """Builds and caches the content and the children of each node.

    `node_notes` adds text to some nodes. Only `expandable_nodes` can be expanded; None allows all. `available_width` is
    the width to fill. `comparison_tree` shares this tree's colour and bar scales. The edge to the node `annotated_edge`
    is labelled "edge".
    """

    def __init__(
        self,
        model: FittedModel,
        display_options: DisplayOptions,
        theme: Theme,
        *,
        node_notes: Mapping[int, str] | None = None,
        expandable_nodes: Container[NodeRef] | None = None,
        progress: Progress | None = None,
        available_width: float = math.inf,
        comparison_tree: Tree | None = None,
        annotated_edge: int | None = None,
    ) -> None:
        self.model = model
        self.tree_model = tree_model = model.tree_model
        self.tree = model.tree
        self.added_scores = get_added_scores(model)  # by node; None unless it is a tree of residuals
        self.has_weights = has_node_weights(model)
        self.has_impurities = has_node_impurities(model)
        self.display_options = display_options = _remove_unknown_details(model, display_options)
        self.theme = theme
        is_comparable = comparison_tree and _has_same_target(self.tree, comparison_tree)
        self.comparison_tree = comparison_tree if is_comparable else None
        self.class_colours = get_class_colours(
            self.tree.target, tree_model.positive_class, display_options.colours, theme
        )
        uses_prediction_style = display_options.uses_prediction_style(
            uses_lesson_presentation=model.uses_lesson_presentation
        )
        self.prediction_style = (
            PredictionStyle(tree_model, self.class_colours, theme) if uses_prediction_style else None
        )
        can_merge_ranges = display_options.can_merge_ranges(uses_lesson_presentation=model.uses_lesson_presentation)
        # An annotated edge names the parts of the tree, which are those of the binary form.
        self.merges_ranges = can_merge_ranges and display_options.merges_ranges and annotated_edge is None
        self.inset_builder = None
        # An imported tree of scores has no distribution that its nodes summarise.
        has_distributions = model.training_context is not None and not is_imported_score_tree(model)
        if self.prediction_style and display_options.style == "distributions" and has_distributions:
            self.inset_builder = InsetBuilder(tree_model, self.prediction_style, self.class_colours, theme)
        self.colour_cache_key = (
            tuple(self.class_colours),
            theme,
            self.tree.is_regression and self.mean_range,
            uses_prediction_style,
            tree_model.positive_class,
            self.prediction_style and self.prediction_style.positive_class,
            self.inset_builder is not None,
        )
        self.weight_plural = get_weight_plural(tree_model)
        self._notes = node_notes or {}
        self._expandable_nodes = expandable_nodes
        self._annotated_edge = annotated_edge
        self._split_text_width = _compute_split_text_width(display_options, available_width)
        self._max_class_lines = _MAX_CLASS_NAME_LINES if available_width >= _MIN_WIDTH_TO_WRAP_CLASSES else 1
        self._progress = progress or Progress()
        self._content_cache: dict[Hashable, NodeContent] = {}
        # Pessimistic pruning raises subtrees, which changes their rows.
        training = model.training_context
        self._preserves_node_rows = training is not None and training.resolved_config.pruning != "pessimistic"
        if self._preserves_node_rows:
            key = (
                tree_model.criterion,
                display_options.details,
                self.weight_plural,
                self.merges_ranges,
                self._split_text_width,
                self._max_class_lines,
                self.colour_cache_key,
            )
            stage_cache = _content_caches.setdefault(model.unpruned_tree, StageCache())
            self._content_cache = stage_cache.get_or_compute("node_content", key, dict)
        self._children: dict[NodeRef, list[NodeRef]] = {}
        self._merged_splits: dict[NodeRef, list[NodeRef]] = {}
        self._sibling_orders: dict[tuple[NodeRef, ...], list[NodeRef]] = {}

    @cached_property
    def mean_range(self) -> tuple[float, float]:
        """The minimum and maximum of a regression's colour and bar scales."""
        means = [tree.predictions for tree in (self.tree, self.comparison_tree) if tree]
        return float(min(map(np.min, means))), float(max(map(np.max, means)))

    def get_tree(self, node_ref: NodeRef) -> Tree:
        """Return the tree that `node_ref` indexes: the unpruned tree for a pruned node."""
        return self.model.unpruned_tree if node_ref.kind == "pruned" else self.tree

    def get_weight(self, node_ref: NodeRef) -> float:
        """Return the training weight at `node_ref`, which is 0 for an empty branch."""
        return 0.0 if node_ref.category_codes else self.get_tree(node_ref).get_weight(node_ref.node)

    def format_weight(self, weight: float) -> str:
        """Return `weight` with its unit."""
        return format_node_weight(self.tree_model, weight)

    def get_mean_colour(self, mean: float) -> str:
        """Return the solid colour of `mean` in a regression tree whose nodes show counts."""
        get_colour = get_mean_colour if self.added_scores is None else get_residual_colour
        return get_colour(mean, float(self.tree.predictions[0]), self.mean_range, self.theme)

    def format_prediction(self, tree: Tree, node: int) -> str:
        """Return the class or the mean that `node` predicts or, in a tree of residuals, what it adds to the score."""
        if self.added_scores is None:
            return node_text.format_prediction(tree, node)
        return format_added_score(self.added_scores[node])

    def can_expand(self, node_ref: NodeRef) -> bool:
        """Return whether `node_ref` is allowed to show its children."""
        return self._expandable_nodes is None or node_ref.base_ref in self._expandable_nodes

    def get_children(self, node_ref: NodeRef) -> list[NodeRef]:
        """Return the children of `node_ref`, in descending order of weight."""
        if node_ref.category_codes or not self.can_expand(node_ref):
            return []
        if node_ref not in self._children:
            children = self._list_children(node_ref)
            self._children[node_ref] = sorted(children, key=self.get_weight, reverse=True)
        return self._children[node_ref]

    def get_merged_splits(self, node_ref: NodeRef) -> list[NodeRef]:
        """Return the splits below `node_ref` that its card also stands for when it is expanded."""
        if not self.merges_ranges or node_ref != NodeRef(node_ref.node):
            return []
        if node_ref not in self._merged_splits:
            merged_nodes = list_merged_splits(self.tree, node_ref.node, self._needs_own_card)
            self._merged_splits[node_ref] = list(map(NodeRef, merged_nodes))
        return self._merged_splits[node_ref]

    def _needs_own_card(self, node: int) -> bool:
        """Return whether `node` has a note, or has been folded."""
        return bool(self._notes.get(node)) or node in self._folded_nodes

    @cached_property
    def _folded_nodes(self) -> set[int | None]:
        branch_counts = self.display_options.visible_branch_counts
        return {self.tree.find_node(path) for path, count in branch_counts.items() if count == 0}

    def sort_siblings(self, siblings: list[NodeRef]) -> list[NodeRef]:
        """Return `siblings` in display order, with a complement branch after the one that lists its values."""
        key = tuple(siblings)
        if key not in self._sibling_orders:  # fitting the tree lists the same siblings many times
            self._sibling_orders[key] = self._compute_sibling_order(siblings)
        return list(self._sibling_orders[key])

    def _compute_sibling_order(self, siblings: list[NodeRef]) -> list[NodeRef]:
        if any(node_ref.category_codes for node_ref in siblings):
            return sorted(siblings, key=self._get_first_category_code)
        if self.merges_ranges and len({self.get_tree(ref).get_parent(ref.node) for ref in siblings}) > 1:
            return sorted(siblings, key=lambda node_ref: get_range_sort_key(self.tree, node_ref.node))
        ordered = sorted(siblings)
        if (
            self.prediction_style
            and len(ordered) == 2
            and is_complement_branch(*self.get_tree(ordered[0]).get_incoming_edge(ordered[0].node))
        ):
            ordered.reverse()
        return ordered

    def get_content(self, node_ref: NodeRef, *, is_expanded: bool) -> NodeContent:
        """Return the content of the card of `node_ref`."""
        if node_ref.category_codes:
            return self._build_empty_content(node_ref)
        key = self._get_content_key(node_ref, is_expanded=is_expanded)
        if key not in self._content_cache:
            self._progress.check_cancelled()
            self._content_cache[key] = self._build_content(node_ref, is_expanded=is_expanded)
        content = self._content_cache[key]
        if self._annotated_edge and node_ref == NodeRef(self._annotated_edge):
            return content._replace(edge_note="edge")
        return content

    def build_overflow_content(self, hidden_refs: list[NodeRef]) -> NodeContent:
        """Return the content of the card that stands for the branches `hidden_refs`."""
        title = f"+{format_count(len(hidden_refs), 'more branch', 'more branches')}"
        lines = (self.format_weight(sum(map(self.get_weight, hidden_refs))),) if self.has_weights else ()
        return NodeContent(
            node_type="collapsed",
            title=title,
            lines=lines,
            bar_segments=(),
            tint_colour=self.theme.border,
            is_pruned=hidden_refs[0].kind == "pruned",
        )

    def get_notes(self, node_ref: NodeRef) -> tuple[str, ...]:
        """Return the manual-split marker and the note of `node_ref` as one line, or () if it has neither."""
        is_manual = self.get_tree(node_ref).is_manual(node_ref.node)
        notes = ["manual split"] if is_manual else []
        if node_ref.kind == "node" and self._notes.get(node_ref.node):
            notes.append(self._notes[node_ref.node])
        return (", ".join(notes),) if notes else ()

    def format_path(self, node_ref: NodeRef) -> str:
        """Return the conditions on the path from the root to `node_ref`."""
        format_conditions = format_plain_node_path if self.prediction_style else format_node_path
        return format_conditions(self.get_tree(node_ref), node_ref.node)

    def get_optional_lines(self, node_ref: NodeRef, test_prefix: str = "") -> list[str]:
        """Return the lines of `display_options.details`, and any test of the node's split, after `test_prefix`."""
        tree = self.get_tree(node_ref)
        node = node_ref.node
        details = self.display_options.details
        lines = []
        if self.prediction_style and "shares" in details:
            lines.append(f"{format_percent(tree.get_weight(node) / tree.get_weight(0))} of {self.weight_plural}")
        if "impurity" in details:
            lines.append(node_text.format_impurity(tree, node, self.tree_model.criterion))
        lines += self._format_split_lines(node_ref, test_prefix)
        if "number" in details and node_ref.kind == "node":
            numbers = [f"{split_ref.node:,}" for split_ref in (node_ref, *self.get_merged_splits(node_ref))]
            noun = "node" if len(numbers) == 1 else "nodes"
            lines += fonts.wrap_text(f"{noun} {', '.join(numbers)}", _MAX_COUNT_WIDTH)
        return lines

    def _format_split_lines(self, node_ref: NodeRef, test_prefix: str = "") -> list[str]:
        """Return the gain of each split of the card of `node_ref` if that is enabled, and any test that selected it."""
        tree = self.get_tree(node_ref)
        node = node_ref.node
        lines: list[str] = []
        if "score" in self.display_options.details and not tree.is_leaf[node]:
            merged_splits = self.get_merged_splits(node_ref)
            for split_ref in (node_ref, *merged_splits):
                text = node_text.format_split_gain(tree, split_ref.node, self.tree_model.criterion)
                if merged_splits:
                    text = f"{format_plain_branch_label(tree.get_split(split_ref.node), 0)}: {text}"
                lines += fonts.wrap_text(text, _MAX_COUNT_WIDTH)
        if test_result := tree.get_test_result(node):
            training = self.tree_model.training_context
            lines.append(test_prefix + format_test_result(*test_result, training.resolved_config if training else None))
        return lines

    def _list_children(self, node_ref: NodeRef) -> list[NodeRef]:
        """Return the unsorted children of `node_ref`, with a split's empty branches or a leaf's pruned nodes."""
        child_nodes = self.get_tree(node_ref).get_children(node_ref.node)
        children = [NodeRef(child, node_ref.kind) for child in child_nodes]
        if node_ref.kind != "node":
            return children
        if merged_splits := self.get_merged_splits(node_ref):
            children += [
                NodeRef(child) for split_ref in merged_splits for child in self.tree.get_children(split_ref.node)
            ]
            return [child for child in children if child not in merged_splits]
        if children:
            return children + self._list_empty_branches(node_ref.node)
        return self._list_pruned_children(node_ref.node)

    def _list_pruned_children(self, leaf: int) -> list[NodeRef]:
        """Return the children that `leaf` has in the unpruned tree, or [] if pruned nodes are hidden."""
        if not self.display_options.shows_pruned_nodes or self.tree is self.model.unpruned_tree:
            return []
        original_node = self.tree.get_original_node(leaf)
        return [NodeRef(child, "pruned") for child in self.model.unpruned_tree.get_children(original_node)]

    def _list_empty_branches(self, node: int) -> list[NodeRef]:
        """Return the branches for categories absent at `node`. Such a row gets the prediction of `node`."""
        if "empty" not in self.display_options.details:
            return []
        split = self.tree.get_split(node)
        if split.split_type != codes.MULTIWAY:
            return []
        all_codes = set(range(len(split.column.labels)))
        absent_codes = sorted(all_codes.difference(*split.groups))
        if len(absent_codes) > _MAX_EMPTY_BRANCHES:
            return [NodeRef(node, "empty", category_codes=tuple(absent_codes))]
        return [NodeRef(node, "empty", category_codes=(code,)) for code in absent_codes]

    def _get_first_category_code(self, node_ref: NodeRef) -> float:
        if node_ref.category_codes:
            return node_ref.category_codes[0]
        split, child = self.tree.get_incoming_edge(node_ref.node)
        return min(split.groups[child], default=math.inf) if child < len(split.groups) else math.inf

    def _get_content_key(self, node_ref: NodeRef, *, is_expanded: bool) -> Hashable:
        """Return the cache key of the content of `node_ref`.

        It uses the node's index in the unpruned tree, so that a pruning step rebuilds few cards.
        """
        tree = self.get_tree(node_ref)
        node = node_ref.node
        original_node = tree.get_original_node(node) if self._preserves_node_rows else node
        displayed_number = node if "number" in self.display_options.details else None
        note = self._notes.get(node, "") if node_ref.kind == "node" else ""
        leaf_count = tree.subtree_leaf_counts.item(node)
        collapsed_leaf_count = 0 if is_expanded else leaf_count
        is_split = leaf_count > 1
        lists_splits = is_expanded and not {"number", "score"}.isdisjoint(self.display_options.details)
        merged_splits = self.get_merged_splits(node_ref) if lists_splits or self.inset_builder else []
        merged_key = tuple((split_ref.node, tree.get_original_node(split_ref.node)) for split_ref in merged_splits)
        return original_node, displayed_number, node_ref.kind, note, collapsed_leaf_count, is_split, merged_key

    def _build_empty_content(self, node_ref: NodeRef) -> NodeContent:
        titles = self.tree.get_split(node_ref.node).column.display_labels
        tree = self.tree
        label = join_truncated([titles[code] for code in node_ref.category_codes], 2)
        tint = self.theme.border if tree.is_regression else self.class_colours[int(tree.predictions[node_ref.node])]
        return NodeContent(
            node_type="leaf",
            title=self.format_prediction(tree, node_ref.node),
            lines=(f"no {self.weight_plural or 'rows'}",),
            bar_segments=(),
            tint_colour=tint,
            edge_label=label,
            is_empty=True,
        )

    def _build_content(self, node_ref: NodeRef, *, is_expanded: bool) -> NodeContent:
        """Build the uncached content of a node or a pruned node."""
        tree = self.get_tree(node_ref)
        node = node_ref.node
        node_type: NodeType
        if tree.is_leaf[node]:
            node_type = "leaf"
            title = self.format_prediction(tree, node)
        else:
            node_type = "split" if is_expanded else "collapsed"
            title = self._format_split_title(tree.get_split(node))
        is_collapsed = node_type == "collapsed"
        bar_segments, tint_colour = self._build_bar(tree, node, node_type)
        if is_collapsed and not self.prediction_style:
            bar_segments = ()
        edge_label = self._format_edge_label(tree, node)
        lines = self._format_lines(node_ref, is_collapsed=is_collapsed)
        content = NodeContent(
            node_type=node_type,
            title=title,
            lines=tuple(lines),
            bar_segments=bar_segments,
            tint_colour=tint_colour,
            edge_label=edge_label,
            notes=self.get_notes(node_ref),
            is_pruned=node_ref.kind == "pruned",
            split_lines=tuple(self._format_split_lines(node_ref)),
            max_word_width=self._split_text_width,
        )
        if self.prediction_style:
            content = self._apply_prediction_style(content, tree, node, self.prediction_style)
        if self.inset_builder and node_type == "leaf":
            content = content._replace(inset=self.inset_builder.build_leaf_inset(tree, node), bar_segments=())
        elif self.inset_builder and node_type == "split":
            children = [
                child.node for child in self.sort_siblings(self._list_children(node_ref)) if not child.category_codes
            ]
            content = content._replace(inset=self.inset_builder.build_split_inset(tree, node, children))
        may_show_pruned_nodes = node_type == "leaf" and is_expanded and self.display_options.shows_pruned_nodes
        if may_show_pruned_nodes and self.get_children(node_ref):
            content = content._replace(lines=(*content.lines, *self._format_pruned_split(tree, node)))
        return content

    def _build_bar(self, tree: Tree, node: int, node_type: NodeType) -> tuple[BarSegments, str]:
        """Return the bar and the tint colour of `node`. Both are empty if the prediction style omits the bar."""
        if self.prediction_style and (node_type == "split" or not self.prediction_style.shows_class_distribution):
            return (), ""
        if node_type != "leaf" and not self.has_weights:
            return (), self.theme.border
        if tree.is_regression:
            return build_scale_bar(
                tree, node, self.mean_range, self.get_mean_colour, self.theme, has_spread=self.has_impurities
            )
        return build_class_bar(tree, node, self.class_colours, self.theme)

    def _format_edge_label(self, tree: Tree, node: int) -> str:
        """Return the label of the edge to `node`, or "" for the root."""
        if node == 0:
            return ""
        if self.prediction_style:
            return fit_plain_edge_label(tree, node, merges_ranges=self.merges_ranges)
        return fit_edge_label(tree, node)

    def _format_lines(self, node_ref: NodeRef, *, is_collapsed: bool) -> list[str]:
        """Return the lines below the title of the card of `node_ref`."""
        tree = self.get_tree(node_ref)
        node = node_ref.node
        if is_collapsed:
            leaf_count_text = format_leaf_count(tree.subtree_leaf_counts[node])
            if self.prediction_style or not self.has_weights:  # its strip has the rest
                return [leaf_count_text]
            row_count_text = self.format_weight(tree.get_weight(node))
            return [
                *self._wrap_class_text(_format_collapsed_summary(tree, node)),
                f"{leaf_count_text} · {row_count_text}",
            ]
        detail_lines = [] if self.prediction_style else self._format_detail_lines(tree, node)
        return detail_lines + self.get_optional_lines(node_ref)

    def _format_pruned_split(self, tree: Tree, node: int) -> tuple[str, ...]:
        """Return the lines that name the split pruned at `node`, which the edges to the pruned nodes refer to."""
        split = self.model.unpruned_tree.get_split(tree.get_original_node(node))
        return fonts.wrap_text(f"pruned: {self._format_split_title(split)}", _MAX_COUNT_WIDTH, max_lines=2)

    def _format_split_title(self, split: Split) -> str:
        """Return the name of the attribute of `split`, which the counts style phrases as a question."""
        name = split.column.display_name
        return name if self.prediction_style or name.endswith("?") else f"{name}?"

    def _apply_prediction_style(
        self, content: NodeContent, tree: Tree, node: int, prediction_style: PredictionStyle
    ) -> NodeContent:
        """Restyle `content`: a split gains a summary strip, and a leaf shows its prediction and then its row count."""
        count_text = ""
        if "counts" in self.display_options.details:
            count_text = self.format_weight(tree.get_weight(node))
        if content.node_type != "leaf":
            if not self.has_weights:
                return content
            summary = _build_summary(prediction_style, tree, node, count_text)
            if self._max_class_lines == 1:
                summary = summary._replace(headline=fonts.elide_text(summary.headline, MAX_TEXT_WIDTH, bold=True))
            return content._replace(summary=summary)
        fill_colour = prediction_style.get_fill_colour(tree, node)
        content = content._replace(
            fill_colour=fill_colour, tint_colour=blend_colours(fill_colour, self.theme.foreground, _STROKE_FRACTION)
        )
        if not prediction_style.has_colour_scale:
            percent_text = format_percent(prediction_style.get_node_value(tree, node))
            count_text = f"{percent_text} of {count_text}" if count_text else percent_text
        title = prediction_style.format_title(tree, node)
        lines = list(prediction_style.outcome_lines)
        if self.added_scores is not None:
            if not is_imported_score_tree(self.model):
                lines.append(f"residual {title}")
            title = content.title
        if prediction_style.shows_predicted_class:
            lines += self._wrap_class_text(f"→ {node_text.format_prediction(tree, node)}")
        if count_text:
            lines.append(count_text)
        return content._replace(title=title, lines=(*lines, *content.lines))

    def _wrap_class_text(self, text: str, max_width: float = 0.0) -> tuple[str, ...]:
        """Wrap `text`, which names classes, to the larger of `max_width` and `_MAX_COUNT_WIDTH`."""
        return fonts.wrap_text(text, max(_MAX_COUNT_WIDTH, max_width), max_lines=self._max_class_lines)

    def _format_detail_lines(self, tree: Tree, node: int) -> list[str]:
        """Return the standard deviation or class count lines of a card."""
        details = self.display_options.details
        weight = tree.get_weight(node)
        lines: list[str] = []
        if not (self.has_weights or tree.is_leaf[node]):
            return lines
        max_width = MAX_TEXT_WIDTH if tree.is_leaf[node] else self._split_text_width
        if tree.is_regression:
            is_mean_in_title = tree.is_leaf[node] and (self.added_scores is None or is_imported_score_tree(self.model))
            mean = "" if is_mean_in_title else node_text.format_node_mean(tree, node)
            if self.has_impurities:
                deviation = format_rounded_value(tree.target, node_text.compute_standard_deviation(tree, node), 2)
                parts = [f"{mean} ± {deviation}".lstrip()]
            else:
                parts = [f"mean {mean}"] if mean else []
            if "counts" in details:
                parts.append(self.format_weight(weight))
            if "shares" in details:
                parts.append(f"{format_percent(weight / tree.get_weight(0))} of {self.weight_plural}")
            lines += fonts.join_into_lines(parts, " · ", max_width)
        else:
            for detail in ("counts", "shares"):
                if detail not in details:
                    continue
                class_texts = node_text.format_class_counts(
                    tree, node, _MAX_LISTED_CLASSES, as_percentages=detail == "shares"
                )
                for line in fonts.join_into_lines(class_texts, " · ", max_width):
                    lines += self._wrap_class_text(line, max_width)
        return lines


def _remove_unknown_details(model: FittedModel, display_options: DisplayOptions) -> DisplayOptions:
    """Return `display_options` without the details that the source of an imported `model` does not have."""
    unknown_details = set()
    if not has_node_impurities(model):
        unknown_details.add("impurity")
    if is_imported_score_tree(model):
        unknown_details.add("score")  # the gain of its scores is not the one that selected the split
    if not has_node_weights(model):
        unknown_details.update(("counts", "shares", "score"))
    if not unknown_details:
        return display_options
    details = tuple(detail for detail in display_options.details if detail not in unknown_details)
    return replace(display_options, details=details)


def _has_same_target(tree: Tree, other_tree: Tree) -> bool:
    return tree.target.display_name == other_tree.target.display_name and tree.target.labels == other_tree.target.labels


def _compute_split_text_width(display_options: DisplayOptions, available_width: float) -> float:
    """Return the maximum width of the text on a split's card."""
    if display_options.direction == "right":
        return MAX_TEXT_WIDTH
    max_width = min(_MAX_SPLIT_WIDTH, _MAX_SPLIT_WIDTH_FRACTION * available_width)
    return max(MAX_TEXT_WIDTH, _SPLIT_WIDTH_STEP * (max_width // _SPLIT_WIDTH_STEP))


def _build_summary(prediction_style: PredictionStyle, tree: Tree, node: int, count_text: str) -> NodeSummary:
    """Return the strip of `node`: its mean, rate or predicted class, and then `count_text` unless that is empty."""
    value_text = prediction_style.format_value(prediction_style.get_node_value(tree, node))
    short_count_text = format_weight(tree.get_weight(node)) if count_text else ""
    headline = value_text
    separator = " ·"
    details = [count_text, short_count_text]
    if tree.is_regression:
        details = [count_text, count_text]  # two bare numbers would be ambiguous
    elif prediction_style.has_colour_scale:
        separator = ""
        details = [f"of {text}" if text else "" for text in details]
    else:
        headline = prediction_style.format_title(tree, node)
        details = [f"{value_text} of {text}" if text else value_text for text in details]
    return NodeSummary(
        headline=headline,
        separator=separator,
        detail=details[0],
        short_detail=details[1],
        fill_colour=prediction_style.get_fill_colour(tree, node),
    )


def _format_collapsed_summary(tree: Tree, node: int) -> str:
    """Return the prediction that a collapsed node would make as a leaf, in the counts style."""
    if tree.is_regression:
        return f"mean {node_text.format_node_mean(tree, node)}"
    code = int(tree.get_class_weights(node).argmax())
    fraction = node_text.compute_class_fraction(tree, node, code)
    frequency_word = "mostly" if fraction > 0.5 else "often"
    return f"{frequency_word} {tree.target.format_display_value(code)}, {format_percent(fraction)}"
