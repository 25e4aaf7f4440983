"""Laying out two trees for comparison, with one direction, one node style and one scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from dtviewer.document.document import DisplayOptions, NodeStyle
from dtviewer.model.fitted_model import FittedModel
from dtviewer.progress import Progress
from dtviewer.scene.legend import build_tree_legend
from dtviewer.scene.shapes import PlacedScene, Scene, combine_scenes
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.dendrogram import DendrogramScene, _Arrangement
from dtviewer.scene.tree.expansion import resolve_expanded_branches
from dtviewer.scene.tree.node_content import NodeContentProvider, NodeRef
from dtviewer.scene.tree.orientation import CanvasMetrics, OrientedView, choose_shared_orientation, list_canvas_zooms
from dtviewer.scene.tree.tree_scene import Size, TreeScene, TreeView
from dtviewer.text.model_comparison import find_diverging_nodes

_LEGEND_SPACING = 16.0


@dataclass(frozen=True, eq=False)
class _MatchedDendrogramScene(DendrogramScene):
    """A dendrogram whose bars are lengthened by `extra_bar_length`, and not by whatever width its labels leave."""

    extra_bar_length: float

    @cached_property
    def _arrangement(self) -> tuple[_Arrangement, float]:
        arrangement = self.view.compute_arrangement(self.expanded_branches, self.view.available_size)
        return arrangement, arrangement.size[0] + self.extra_bar_length


class TreePair:
    """The trees of two `models`, each with `available_width`. They share the node style that the second would have."""

    def __init__(
        self,
        models: Sequence[FittedModel],
        display_options: DisplayOptions,
        theme: Theme,
        available_width: float,
        progress: Progress,
    ) -> None:
        first_model, second_model = models
        is_lesson = second_model.uses_lesson_presentation
        # A lesson's single tree is shrunk to stay whole. Any other is folded to stay legible.
        self._is_worked_tree = is_lesson and not (first_model.ensemble or second_model.ensemble)
        if first_model.ensemble and second_model.ensemble:  # members are samples, and their top splits tell the most
            display_options = replace(display_options, direction=display_options.direction or "down")
        shows_predictions = display_options.uses_prediction_style(uses_lesson_presentation=is_lesson)
        style: NodeStyle = "answers" if shows_predictions else "counts"
        shared_options = replace(display_options, style=display_options.style or style, shows_pruned_nodes=False)
        self.diverging_nodes = find_diverging_nodes(first_model.tree, second_model.tree)
        self.content_providers = [
            NodeContentProvider(
                model,
                shared_options,
                theme,
                node_notes={node: "leaf differs" if model.tree.is_leaf[node] else "split differs" for node in nodes},
                progress=progress,
                available_width=available_width,
                comparison_tree=other_model.tree,
            )
            for model, other_model, nodes in zip(models, reversed(models), self.diverging_nodes, strict=True)
        ]
        self._views = [TreeView(provider, NodeRef(0), is_horizontal=False) for provider in self.content_providers]

    def build_slide_scenes(self, available_size: Size) -> list[TreeScene]:
        """Return as much of each tree as fits in `available_size`."""
        return _build_scenes(choose_shared_orientation(self._views, available_size), available_size)

    def build_canvas_scenes(self, canvas_metrics: CanvasMetrics) -> list[TreeScene]:
        """Return each tree for a canvas with `canvas_metrics`, with the levels and folds that the user has chosen."""
        max_leaf_count = max(provider.tree.leaf_count for provider in self.content_providers)
        zooms = list_canvas_zooms(max_leaf_count, canvas_metrics)
        if not self._is_worked_tree:
            zooms = [zoom for zoom in zooms if zoom >= canvas_metrics.min_readable_zoom]
        for zoom in zooms:
            oriented_views = choose_shared_orientation(self._views, canvas_metrics.get_size_at_zoom(zoom))
            if not any(view.get_collapsed_weights(branches) for view, branches in oriented_views):
                break
        else:
            content_size = canvas_metrics.get_size_at_zoom(canvas_metrics.min_readable_zoom)
            oriented_views = choose_shared_orientation(self._views, content_size)
        oriented_views = [(view, resolve_expanded_branches(view, branches)) for view, branches in oriented_views]
        return _build_scenes(oriented_views, canvas_metrics.get_size_at_zoom(canvas_metrics.small_tree_zoom))

    def build_legend(self, max_width: float, max_rows: int, *, has_bars: bool) -> Scene:
        """Return the legend of both trees, or one under each if their colours mean different things.

        `has_bars` says whether the trees are drawn as dendrograms.
        """
        first_legend, second_legend = (
            build_tree_legend(provider, max_width, max_rows, has_bars=has_bars) for provider in self.content_providers
        )
        if first_legend.items[0].drawing.shapes == second_legend.items[0].drawing.shapes:
            return first_legend
        side_width = max_width / 2
        parts = []
        for side_index, provider in enumerate(self.content_providers):
            legend = build_tree_legend(provider, side_width - _LEGEND_SPACING, max_rows, has_bars=has_bars)
            parts.append(PlacedScene(legend, x=side_index * side_width + (side_width - legend.width) / 2))
        return combine_scenes(parts, max_width, max(part.scene.height for part in parts))

    def list_marked_nodes(self, tree_index: int) -> list[NodeRef]:
        """Return the topmost nodes at which the tree at `tree_index` differs from the other."""
        return [NodeRef(node) for node in sorted(self.diverging_nodes[tree_index])]


def _build_scenes(oriented_views: Sequence[OrientedView], available_size: Size) -> list[TreeScene]:
    """Return the scene of each of `oriented_views`. Dendrograms get bars of one length."""
    tree_scenes = [view.build_tree_scene(branches, available_size) for view, branches in oriented_views]
    dendrograms = [tree_scene for tree_scene in tree_scenes if isinstance(tree_scene, DendrogramScene)]
    if not dendrograms:
        return tree_scenes
    max_width = max(dendrogram.view.measure_size(dendrogram.expanded_branches)[0] for dendrogram in dendrograms)
    return [
        _MatchedDendrogramScene(
            view=dendrogram.view,
            expanded_branches=dendrogram.expanded_branches,
            graph=dendrogram.graph,
            nodes=dendrogram.nodes,
            available_size=available_size,
            extra_bar_length=max(0.0, available_size[0] - max_width),
        )
        for dendrogram in dendrograms
    ]
