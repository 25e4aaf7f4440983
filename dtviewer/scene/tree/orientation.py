"""Choosing whether a tree runs top-down or sideways."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from dtviewer.scene.tree.dendrogram import DendrogramView
from dtviewer.scene.tree.edge_labels import is_edge_label_truncated
from dtviewer.scene.tree.expansion import expand_to_fit, resolve_expanded_branches
from dtviewer.scene.tree.tree_scene import ExpandedBranches, Size, TreeScene, TreeView

_MAX_LEAVES_TO_FIT = 40
_MAX_LEAVES_TO_SHRINK = 14
_SLIDE_CONTENT_SIZE = (960.0, 480.0)
_SMALL_TREE_SIZE = (900.0, 380.0)
_MIN_READABLE_RATIO = 0.82
_MIN_HORIZONTAL_BRANCH_RATIO = 1.3  # a partial horizontal view must show more than this many times the branches
_MIN_ZOOM = 0.6  # to which a small tree is shrunk so that it stays fully expanded
OrientedView = tuple[TreeView, ExpandedBranches]


class CanvasMetrics(NamedTuple):
    """The size of a canvas, and the zoom at which scene text matches the window's text."""

    available_size: Size
    text_zoom: float

    @property
    def min_readable_zoom(self) -> float:
        """The smallest zoom at which text is legible."""
        return _MIN_READABLE_RATIO * self.text_zoom

    @property
    def default_zoom(self) -> float:
        """The zoom at which the canvas holds as much as a slide."""
        return self._compute_fit_zoom(_SLIDE_CONTENT_SIZE)

    @property
    def small_tree_zoom(self) -> float:
        """The zoom from which a small tree is enlarged."""
        return self._compute_fit_zoom(_SMALL_TREE_SIZE)

    def _compute_fit_zoom(self, content_size: Size) -> float:
        return max(
            self.text_zoom, min(self.available_size[0] / content_size[0], self.available_size[1] / content_size[1])
        )

    def get_size_at_zoom(self, zoom: float) -> Size:
        """Return the canvas size in scene units at `zoom`."""
        return self.available_size[0] / zoom, self.available_size[1] / zoom


def create_oriented_view(view: TreeView, available_size: Size, *, is_horizontal: bool) -> TreeView:
    """Return `view` in the given orientation. A horizontal view in prediction style is a dendrogram.

    A tree whose nodes have insets keeps its cards.
    """
    if is_horizontal and view.content_provider.prediction_style and not view.content_provider.inset_builder:
        return DendrogramView(
            content_provider=view.content_provider,
            root=view.root,
            is_horizontal=True,
            format_collapsed_note=view.format_collapsed_note,
            shows_summaries=view.shows_summaries,
            available_size=available_size,
        )
    return replace(view, is_horizontal=is_horizontal)


def choose_orientation(view: TreeView, available_size: Size, skipped_branch_count: int = 0) -> OrientedView:
    """Return the oriented view and its expanded branches.

    The view is vertical, unless the user chose a direction or the horizontal one hides less.
    """
    direction = view.content_provider.display_options.direction
    vertical_view = create_oriented_view(view, available_size, is_horizontal=False)
    horizontal_view = create_oriented_view(view, available_size, is_horizontal=True)
    vertical_branches: ExpandedBranches = {}
    if direction != "right":
        vertical_branches = expand_to_fit(vertical_view, available_size, skipped_branch_count)
    if direction == "down":
        return vertical_view, vertical_branches
    if (
        not direction
        and not vertical_view.get_collapsed_weights(vertical_branches)
        and not _has_truncated_labels(vertical_view, vertical_branches)
    ):
        return vertical_view, vertical_branches
    horizontal_branches = expand_to_fit(horizontal_view, available_size, skipped_branch_count)
    if not horizontal_branches and isinstance(horizontal_view, DendrogramView):  # not even one row of bars fits
        return vertical_view, expand_to_fit(vertical_view, available_size, skipped_branch_count)
    vertical_count = sum(map(len, vertical_branches.values()))
    horizontal_count = sum(map(len, horizontal_branches.values()))
    is_better = (
        direction
        or not horizontal_view.get_collapsed_weights(horizontal_branches)
        or horizontal_count > _MIN_HORIZONTAL_BRANCH_RATIO * vertical_count
    )
    return (horizontal_view, horizontal_branches) if is_better else (vertical_view, vertical_branches)


def choose_shared_orientation(views: Sequence[TreeView], available_size: Size) -> list[OrientedView]:
    """Return each of `views` in the same orientation, with the branches that fit in `available_size`.

    Where they would choose differently, the orientation is the one that shows more branches in all.
    """
    preferred_views = [choose_orientation(view, available_size) for view in views]
    if len({view.is_horizontal for view, _ in preferred_views}) == 1:
        return preferred_views

    def orient_views(*, is_horizontal: bool) -> list[OrientedView]:
        oriented_views = [create_oriented_view(view, available_size, is_horizontal=is_horizontal) for view in views]
        return [(view, expand_to_fit(view, available_size)) for view in oriented_views]

    def count_branches(oriented_views: list[OrientedView]) -> int:
        return sum(len(branches) for _, expanded_branches in oriented_views for branches in expanded_branches.values())

    return max(orient_views(is_horizontal=True), orient_views(is_horizontal=False), key=count_branches)


def list_canvas_zooms(leaf_count: int, canvas_metrics: CanvasMetrics) -> list[float]:
    """Return the zooms at which to try to show all of a tree with `leaf_count` leaves, the largest first."""
    zooms = []
    if leaf_count <= _MAX_LEAVES_TO_FIT:
        zooms += [canvas_metrics.default_zoom, canvas_metrics.min_readable_zoom]
    if leaf_count <= _MAX_LEAVES_TO_SHRINK:
        zooms.append(_MIN_ZOOM)
    return zooms


def build_canvas_scene(view: TreeView, canvas_metrics: CanvasMetrics) -> TreeScene:
    """Return the scene for the canvas, with a small tree fully expanded and as large as possible.

    The orientation is chosen automatically only in prediction style.
    """
    content_provider = view.content_provider
    display_options = view.content_provider.display_options
    leaf_count = content_provider.tree.subtree_leaf_counts[view.root.node]
    is_orientation_automatic = (
        content_provider.prediction_style
        and display_options.direction is None
        and not display_options.shows_pruned_nodes
    )
    for zoom in list_canvas_zooms(leaf_count, canvas_metrics):
        content_size = canvas_metrics.get_size_at_zoom(zoom)
        oriented_view = create_oriented_view(view, content_size, is_horizontal=display_options.direction == "right")
        if is_orientation_automatic:
            oriented_view, expanded_branches = choose_orientation(view, content_size)
        else:
            expanded_branches = expand_to_fit(oriented_view, content_size)
        if not oriented_view.get_collapsed_weights(expanded_branches):
            break
    else:
        content_size = canvas_metrics.get_size_at_zoom(canvas_metrics.min_readable_zoom)
        oriented_view = create_oriented_view(view, content_size, is_horizontal=display_options.direction == "right")
        has_chosen_levels = display_options.visible_level_count is not None  # they replace the fitted branches
        expanded_branches = {} if has_chosen_levels else expand_to_fit(oriented_view, content_size)
    return oriented_view.build_tree_scene(
        resolve_expanded_branches(oriented_view, expanded_branches),
        canvas_metrics.get_size_at_zoom(canvas_metrics.small_tree_zoom),
    )


def _has_truncated_labels(view: TreeView, expanded_branches: ExpandedBranches) -> bool:
    content_provider = view.content_provider
    if not content_provider.prediction_style:
        return False
    for node_ref in expanded_branches:
        for child in content_provider.get_children(node_ref):
            if is_edge_label_truncated(content_provider.get_tree(child), child.node):
                return True
    return False
