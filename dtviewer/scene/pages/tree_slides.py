"""A tree on slides: as much as fits on the first, and the heaviest of the rest on detail pages."""

import heapq
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from dtviewer.document.document import DisplayOptions
from dtviewer.model.evaluation.node_counts import has_training_rows
from dtviewer.model.fitted_model import FittedModel
from dtviewer.progress import Progress
from dtviewer.scene import fonts
from dtviewer.scene.charts.rate_chart import choose_supporting_chart
from dtviewer.scene.legend import build_tree_legend
from dtviewer.scene.pages.page_layout import PageLayout
from dtviewer.scene.pages.page_setup import NODE_STYLES, PageSetup
from dtviewer.scene.pages.page_sharing import MIN_CHART_HEIGHT, SHARED_SPACING, draw_one_above_other, draw_side_by_side
from dtviewer.scene.shapes import PlacedScene, Scene, build_paragraph, combine_scenes, paginate_scenes
from dtviewer.scene.theme import THEMES
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.layout import MAX_SCALE
from dtviewer.scene.tree.node_content import NodeContentProvider, NodeRef
from dtviewer.scene.tree.orientation import choose_orientation
from dtviewer.scene.tree.tree_scene import ExpandedBranches, Size, TreeScene, TreeView
from dtviewer.text.diagnostics.outlier_notes import list_outlier_rows
from dtviewer.text.diagnostics.slide_text import SlideText
from dtviewer.text.labels.plain_language import format_plain_branch_label
from dtviewer.text.member_text import adapt_rule_to_round
from dtviewer.text.node_text import describe_stop_reason
from dtviewer.text.rules import build_rule

MAX_PAGES = 20
_MAX_RULES_IN_NOTES = 30
_MAX_LIST_WIDTH = 900.0
_MAX_SUBTREES_PER_PAGE = 3
_MAX_LOCATION_LINES = 2
_LOCATION_HEIGHT = (_MAX_LOCATION_LINES + 0.5) * LINE_HEIGHT
_MIN_CHART_WIDTH = 340.0
_SHARED_TREE_SCALE = 1.3
_MAX_SHARED_TREE_SCALE = 2.0
_PLACEHOLDER_NOTE = "see slide 00"  # reserves space on a collapsed card until the page numbers are known


class TreePage(NamedTuple):
    """The part of the tree that one page shows."""

    view: TreeView
    expanded_branches: ExpandedBranches
    continued_from: NodeRef  # the collapsed card that refers to this page


@dataclass(frozen=True)
class TreeSlides:
    """The exportable slides of the subtree at `root`."""

    model: FittedModel
    display_options: DisplayOptions
    slide_text: SlideText
    root: int = 0
    expandable_nodes: Collection[NodeRef] | None = None  # if set, only these expand, as on the screen
    node_notes: Mapping[int, str] = field(default_factory=dict)
    highlighted_path: Collection[NodeRef] = ()
    halo_nodes: Collection[NodeRef] = ()
    unstable_nodes: Collection[int] = ()
    annotated_edge: int | None = None
    allows_supporting_chart: bool = False  # whether a small tree may share its slide with a chart
    first_page_number: int = 1
    needs_multiple_pages: bool = False

    @property
    def title(self) -> str:
        """The user's title, or else the generated one."""
        custom_title = self.display_options.title
        if custom_title is None:
            return self.slide_text.title
        return custom_title.resolve_text(self.slide_text.title, self.slide_text.earlier_titles)

    @property
    def caption(self) -> str:
        """The user's caption, or else the generated one."""
        custom_caption = self.display_options.caption
        return custom_caption.resolve_text(self.slide_text.caption) if custom_caption else self.slide_text.caption

    def resolve_display_options(self, setup: PageSetup) -> DisplayOptions:
        """Return `display_options`, with any style of `setup`, and in the binary form unless `setup.ranges`."""
        display_options = self.display_options
        if setup.style:
            display_options = replace(display_options, style=NODE_STYLES[setup.style])
        return display_options if setup.ranges else replace(display_options, merges_ranges=False)

    def build_pages(self, setup: PageSetup, *, multi_page: bool, progress: Progress) -> list[Scene]:
        """Return the tree's pages and, if `multi_page`, any pages for the legend and truncated labels."""
        content_provider = NodeContentProvider(
            self.model,
            self.resolve_display_options(setup),
            THEMES[setup.theme],
            node_notes=self.node_notes,
            expandable_nodes=self.expandable_nodes,
            progress=progress,
            available_width=setup.layout_width,
            annotated_edge=self.annotated_edge,
        )
        format_placeholder = (lambda _: _PLACEHOLDER_NOTE) if multi_page else None
        root_view = TreeView(
            content_provider, NodeRef(self.root), is_horizontal=False, format_collapsed_note=format_placeholder
        )
        create_page_layout = partial(self._create_page_layout, content_provider, setup)
        max_pages = MAX_PAGES if multi_page else 1
        pages = paginate_tree(
            root_view, lambda node_ref: create_page_layout(node_ref).available_size, max_pages, progress
        )
        page_groups = _group_small_pages(pages, lambda node_ref: create_page_layout(node_ref).available_size, setup)
        page_numbers = {
            page.continued_from: number
            for number, page_group in enumerate(page_groups, self.first_page_number)
            for page in page_group
        }

        def format_collapsed_note(node_ref: NodeRef) -> str:
            return f"see slide {page_numbers[node_ref]}" if node_ref in page_numbers else "not shown"

        scenes = []
        truncated_refs = []
        for page_group in page_groups:
            first_page = page_group[0]
            is_shared = len(page_group) > 1
            page_layout = create_page_layout(
                first_page.continued_from, has_bars=first_page.view.is_horizontal, has_caption=not is_shared
            )
            available_size = page_layout.available_size
            tree_size = _compute_column_size(available_size, len(page_group)) if is_shared else available_size
            note_formatter = format_collapsed_note if multi_page else None
            tree_scenes = [
                replace(page.view, format_collapsed_note=note_formatter).build_tree_scene(
                    page.expanded_branches, tree_size
                )
                for page in page_group
            ]
            speaker_notes = list(self._get_method_notes(setup))
            for tree_scene in tree_scenes:
                speaker_notes += _format_leaf_rules(tree_scene)
                truncated_refs += _list_truncated_nodes(tree_scene)
            content = None
            if is_shared:
                content = self._draw_columns(tree_scenes, page_layout, setup)
            elif len(pages) == 1:
                content = self._draw_with_supporting_chart(tree_scenes[0], page_layout, setup)
            content = content or self._annotate_scene(tree_scenes[0], setup)
            scenes.append(page_layout.compose_page(content, speaker_notes))
        if multi_page and not create_page_layout(NodeRef(self.root)).has_footer:
            scenes += self._build_legend_pages(content_provider, setup)
        if multi_page and truncated_refs:
            scenes += _build_value_pages(content_provider, truncated_refs, setup)
        return scenes

    @property
    def _legend_notes(self) -> list[str]:
        return ["dashed: an unstable split"] if self.unstable_nodes else []

    def _draw_columns(self, tree_scenes: Sequence[TreeScene], page_layout: PageLayout, setup: PageSetup) -> Scene:
        """Return `tree_scenes` side by side at one scale, each under its location in the tree."""
        column_width, tree_height = _compute_column_size(page_layout.available_size, len(tree_scenes))
        scenes = [self._annotate_scene(tree_scene, setup) for tree_scene in tree_scenes]
        scale = min(MAX_SCALE, *(min(column_width / scene.width, tree_height / scene.height) for scene in scenes))
        parts = []
        for index, (tree_scene, scene) in enumerate(zip(tree_scenes, scenes, strict=True)):
            centre = index * (column_width + SHARED_SPACING) + column_width / 2
            location = format_node_location(tree_scene.view.content_provider, tree_scene.view.root)
            heading = build_paragraph(
                location, column_width, page_layout.theme.foreground, max_lines=_MAX_LOCATION_LINES
            )
            heading_top = _MAX_LOCATION_LINES * LINE_HEIGHT - heading.height
            parts.append(PlacedScene(heading, x=centre - heading.width / 2, y=heading_top))
            parts.append(PlacedScene(scene, x=centre - scale * scene.width / 2, y=_LOCATION_HEIGHT, scale=scale))
        height = _LOCATION_HEIGHT + scale * max(scene.height for scene in scenes)
        return combine_scenes(parts, page_layout.available_size[0], height)

    def _draw_with_supporting_chart(
        self, tree_scene: TreeScene, page_layout: PageLayout, setup: PageSetup
    ) -> Scene | None:
        """Return the tree beside or above a chart of its first split, or None if it has its page to itself."""
        model = self.model
        view = tree_scene.view
        branches = tree_scene.expanded_branches
        # The chart must agree with the nodes beside it.
        is_real_table = has_training_rows(model) and not model.uses_lesson_presentation
        if not (self.allows_supporting_chart and is_real_table and setup.shape != "tight" and branches):
            return None
        if view.get_collapsed_weights(branches) or list_outlier_rows(model):
            return None
        width, height = page_layout.available_size
        draw_chart = choose_supporting_chart(model, self.display_options).draw

        def build_scaled_tree(available_size: Size) -> PlacedScene:
            scene = self._annotate_scene(view.build_tree_scene(branches, available_size), setup)
            return PlacedScene(
                scene,
                scale=min(_MAX_SHARED_TREE_SCALE, available_size[0] / scene.width, available_size[1] / scene.height),
            )

        tree_width, tree_height = view.measure_size(branches)
        max_tree_width = width - SHARED_SPACING - _MIN_CHART_WIDTH
        if not view.is_horizontal and tree_width <= max_tree_width:
            column_width = min(max_tree_width, max(width / 2, _SHARED_TREE_SCALE * tree_width))
            tree = build_scaled_tree((column_width, height))
            return draw_side_by_side(tree, column_width, draw_chart, (width, height), page_layout.theme)
        max_tree_height = height - SHARED_SPACING - MIN_CHART_HEIGHT
        if tree_height <= max_tree_height:
            tree = build_scaled_tree((width, max_tree_height))
            return draw_one_above_other(tree, draw_chart, (width, height), page_layout.theme)
        return None

    def _create_page_layout(
        self,
        content_provider: NodeContentProvider,
        setup: PageSetup,
        node_ref: NodeRef,
        *,
        has_bars: bool = True,
        has_caption: bool = True,
    ) -> PageLayout:
        """Return the layout of the page for `node_ref`. Its content size does not depend on `has_bars`."""
        title = self.title if setup.title is None else setup.title
        if title and node_ref != NodeRef(self.root):
            title += ", continued"
        caption = format_node_location(content_provider, node_ref) or self._format_root_caption(setup)
        build_legend = partial(build_tree_legend, content_provider, notes=self._legend_notes)
        legend_factories = [partial(build_legend, has_bars=has_bars), partial(build_legend, has_bars=not has_bars)]
        page_setup = replace(setup, title=None, caption=None)
        return PageLayout(
            page_setup, title, caption if has_caption else "", legend_factories, footnote=self.slide_text.footnote
        )

    def _format_root_caption(self, setup: PageSetup) -> str:
        """Return the caption of the root's page. If the tree has no split, it also says why."""
        tree = self.model.tree
        caption = self.caption if setup.caption is None else setup.caption
        training = self.model.training_context
        stop_reason = describe_stop_reason(tree, 0, training.resolved_config) if training and len(tree) == 1 else ""
        return " · ".join(filter(None, [caption, stop_reason]))

    def _annotate_scene(self, tree_scene: TreeScene, setup: PageSetup) -> Scene:
        """Return the scene with its unstable splits and its highlights marked."""
        marked_nodes = self.unstable_nodes if setup.legend else ()
        scene = tree_scene.mark_unstable_splits(marked_nodes)
        overlay = tree_scene.build_overlay(
            highlighted_path=self.highlighted_path, halo_nodes=self.halo_nodes, highlighted_edge=self.annotated_edge
        )
        return replace(scene, items=[*scene.items, *overlay.items], links=[*scene.links, *overlay.links])

    def _build_legend_pages(self, content_provider: NodeContentProvider, setup: PageSetup) -> list[Scene]:
        """Return pages with the legend and the footnote, for a tree whose own pages have no footer."""
        page_layout = PageLayout(replace(setup, title=None, caption=None), "Key", "")
        width, height = page_layout.available_size
        legend = build_tree_legend(
            content_provider, width, max_rows=int(height // LINE_HEIGHT), notes=self._legend_notes
        )
        footnote = build_paragraph(self.slide_text.footnote, width, page_layout.theme.muted_foreground)
        pages = paginate_scenes([legend, footnote], height, LINE_HEIGHT)
        return [page_layout.compose_page(page, allow_upscaling=False) for page in pages]

    def _get_method_notes(self, setup: PageSetup) -> Sequence[str]:
        """Return the speaker notes on the method. They quote the filter, so they are dropped if the slide hides it."""
        caption = self.caption if setup.caption is None else setup.caption
        title = self.title if setup.title is None else setup.title
        has_standard_caption = bool(title) and caption.startswith(self.slide_text.caption)
        has_filter_footnote = bool(self.slide_text.footnote) and not self.model.uses_lesson_presentation
        if self.model.filters and not has_filter_footnote and not has_standard_caption:
            return ()
        return self.slide_text.speaker_notes


def _compute_column_size(available_size: Size, column_count: int) -> Size:
    """Return the space for each of `column_count` subtrees that share a page of `available_size`."""
    width, height = available_size
    return (width - (column_count - 1) * SHARED_SPACING) / column_count, height - _LOCATION_HEIGHT


def _group_small_pages(
    pages: Sequence[TreePage], get_available_size: Callable[[NodeRef], Size], setup: PageSetup
) -> list[list[TreePage]]:
    """Return the `pages` of each slide. Consecutive detail pages share one if they fit side by side."""

    def fits_column(page: TreePage, column_size: Size) -> bool:
        if page.view.is_horizontal or page.continued_from.overflow_start:
            return False
        width, height = page.view.measure_size(page.expanded_branches)
        location = format_node_location(page.view.content_provider, page.continued_from)
        location_lines = fonts.wrap_text(location, column_size[0], max_lines=_MAX_LOCATION_LINES + 1)
        return width <= column_size[0] and height <= column_size[1] and len(location_lines) <= _MAX_LOCATION_LINES

    page_groups = [[pages[0]]]
    for page in pages[1:]:
        shared_pages = [*page_groups[-1], page]
        can_share = len(page_groups) > 1 and len(shared_pages) <= _MAX_SUBTREES_PER_PAGE and setup.shape != "tight"
        column_size = _compute_column_size(get_available_size(shared_pages[0].continued_from), len(shared_pages))
        if can_share and all(fits_column(shared_page, column_size) for shared_page in shared_pages):
            page_groups[-1] = shared_pages
        else:
            page_groups.append([page])
    return page_groups


def _format_leaf_rules(tree_scene: TreeScene) -> list[str]:
    """Return the rules of the first visible leaves, for the speaker notes."""
    content_provider = tree_scene.view.content_provider
    tree = content_provider.tree
    use_plain_language = bool(content_provider.prediction_style)
    leaves = (
        node_ref.node for node_ref in tree_scene.node_refs if node_ref.kind == "node" and tree.is_leaf[node_ref.node]
    )
    model = content_provider.model
    texts = []
    for leaf in islice(leaves, _MAX_RULES_IN_NOTES):
        rule = build_rule(tree, leaf, use_plain_language=use_plain_language)
        if model.model_import:
            rule = adapt_rule_to_round(model, leaf, rule)
        texts.append(rule.to_text())
    return texts


def _list_truncated_nodes(tree_scene: TreeScene) -> list[NodeRef]:
    """Return the visible nodes whose edge label omits some of its values."""
    return [
        node_ref
        for node_ref in tree_scene.node_refs[1:]
        if node_ref == NodeRef(node_ref.node) and tree_scene.is_label_truncated(node_ref)
    ]


def _build_value_pages(
    content_provider: NodeContentProvider, node_refs: Sequence[NodeRef], setup: PageSetup
) -> list[Scene]:
    """Return pages that list in full the values of the truncated edges to `node_refs`."""
    page_layout = PageLayout(replace(setup, title=None, caption=None), "The longer branches in full", "")
    width = min(page_layout.available_size[0], _MAX_LIST_WIDTH)
    height = page_layout.available_size[1]
    parts = []
    max_lines = int(height // LINE_HEIGHT)
    for node_ref in node_refs:
        path_text = content_provider.format_path(node_ref)
        split, child = content_provider.tree.get_incoming_edge(node_ref.node)
        label = format_plain_branch_label(split, child)
        parts.append(build_paragraph(path_text, width, page_layout.theme.muted_foreground, max_lines=2))
        parts.append(build_paragraph(label, width, page_layout.theme.foreground, max_lines=max_lines))
    pages = paginate_scenes(parts, height, LINE_HEIGHT / 3)[:MAX_PAGES]
    return [page_layout.compose_page(replace(page, width=width), allow_upscaling=False) for page in pages]


def format_node_location(content_provider: NodeContentProvider, node_ref: NodeRef) -> str:
    """Return the caption that locates `node_ref` in the tree, or "" for the root."""
    path_text = content_provider.format_path(node_ref)
    if node_ref.overflow_start:
        return f"More branches of {path_text}"
    return f"Where {path_text}" if node_ref.node else ""


def paginate_tree(
    root_view: TreeView, get_available_size: Callable[[NodeRef], Size], max_pages: int, progress: Progress
) -> list[TreePage]:
    """Return up to `max_pages` pages: the root's, then those of the heaviest collapsed nodes in tree order."""
    content_provider = root_view.content_provider
    pages: list[TreePage] = []
    queue = [(0.0, root_view.root)]
    while queue and len(pages) < max_pages:
        progress.check_cancelled()
        node_ref = heapq.heappop(queue)[1]
        view, expanded_branches = choose_orientation(
            replace(root_view, root=node_ref.base_ref), get_available_size(node_ref), node_ref.overflow_start
        )
        if pages and not expanded_branches:
            continue
        pages.append(TreePage(view, expanded_branches, node_ref))
        for collapsed_ref, weight in view.get_collapsed_weights(expanded_branches).items():
            if collapsed_ref.kind == "node" and collapsed_ref != node_ref:
                heapq.heappush(queue, (-weight, collapsed_ref))
    return sorted(
        pages, key=lambda page: (content_provider.tree.get_path_nodes(page.continued_from.node), page.continued_from)
    )
