"""The trees of many resamples on one plane, with their average and their bias and variance."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.document.document import DisplayOptions
from dtviewer.formatting import format_count
from dtviewer.model.playground.resampling import ResampledTrees
from dtviewer.progress import Progress
from dtviewer.scene import fonts
from dtviewer.scene.charts.axes import Plot
from dtviewer.scene.charts.grid_cells import find_grid_borders, list_corners
from dtviewer.scene.charts.playground import plane_shapes
from dtviewer.scene.charts.playground.error_text import SQUARED_ERROR_DECIMALS, format_error
from dtviewer.scene.charts.playground.keyed_plot import KeyEntry, create_keyed_plot
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import CENTRE, Line, RectBatch, Scene, Text
from dtviewer.scene.theme import Theme, get_class_colours
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.tree_scene import Size

_TREE_LINE_WIDTH = 0.9
_TREE_BORDER_WIDTH = 0.4  # a `RectBatch` adds its own stroke
_STEP_ALPHA = "48"
_BORDER_ALPHA = "1a"
_AVERAGE_LINE_WIDTH = 2.6
_AVERAGE_BORDER_WIDTH = 1.6
_FIGURES_SPACING = 2.0
_MAX_FIGURE_LINES = 3


def build_overlay_chart(resampled_trees: ResampledTrees, display_options: DisplayOptions, progress: Progress) -> Chart:
    """Return the chart of the trees' boundaries or step functions, above a line with their bias and variance."""
    sample = resampled_trees.sample
    resolved_config = resampled_trees.resolved_config
    overlay = _Overlay.from_trees(resampled_trees, display_options, progress)
    tree_count_text = format_count(len(resampled_trees.trees), "tree")
    title = f"{tree_count_text} {plane_shapes.describe_depth_limit(resolved_config.max_depth)}"
    point_count_text = plane_shapes.format_point_count(sample)
    if sample.generator is None:
        caption = (
            f"Each of the {tree_count_text} has a bootstrap sample of the {point_count_text}. "
            "Bias needs the true function, which only an unedited generated table has."
        )
    elif sample.dataset.is_regression:
        caption = (
            f"Each of the {tree_count_text} has a fresh sample of {point_count_text}. "
            "The sum is their expected squared test error."
        )
    else:
        caption = (
            f"Each of the {tree_count_text} has a fresh sample of {point_count_text}. "
            "Bias is how often their majority misses the true class, and variance how often a tree differs from it."
        )
    return Chart(title, overlay.draw, caption=caption)


def _format_figures(resampled_trees: ResampledTrees, progress: Progress) -> str:
    """Return the line that gives the variance, with the bias if the truth is known."""
    decomposition = resampled_trees.decompose_error(progress)
    if decomposition:
        # The total is that of the printed terms, so that the line can be checked.
        terms = [round(term, SQUARED_ERROR_DECIMALS) for term in decomposition]
        bias, variance, noise, total = (f"{term:.{SQUARED_ERROR_DECIMALS}f}" for term in [*terms, sum(terms)])
        return f"Bias² {bias} + variance {variance} + noise {noise} = {total}"
    is_regression = resampled_trees.sample.dataset.is_regression
    variance = format_error(resampled_trees.compute_variance(progress), is_regression=is_regression)
    majority_error = resampled_trees.compute_majority_error(progress)
    if majority_error is not None:
        return f"Bias {format_error(majority_error, is_regression=False)}, variance {variance}"
    if is_regression:
        return f"Bootstrap variance {variance}"
    return f"A tree differs from the majority at {variance} of the points"


@dataclass(frozen=True, eq=False, kw_only=True)
class _Overlay:
    """The lines of the chart in data coordinates: corners of step functions, or borders of `find_grid_borders`."""

    resampled_trees: ResampledTrees
    display_options: DisplayOptions
    grid: plane_shapes.Grid
    tree_lines: list[Floats]
    average_line: Floats
    vote_fractions: Floats | None  # indexed [cell, class]; None for a numeric target
    true_lines: list[Floats]
    figures_text: str

    @classmethod
    def from_trees(cls, resampled_trees: ResampledTrees, display_options: DisplayOptions, progress: Progress) -> Self:
        """Predict over the plane with each tree."""
        sample = resampled_trees.sample
        grid = plane_shapes.Grid.from_sample(sample)
        predictions = resampled_trees.predict_per_tree(grid.values, progress)

        def find_borders(codes: Floats) -> Floats:
            return find_grid_borders(codes.astype(np.int64).reshape(grid.shape), grid.x_edges, grid.y_edges)

        if sample.dataset.is_regression:
            vote_fractions = None
            tree_lines = [
                plane_shapes.compute_step_function(tree, sample.compute_regions(tree)) for tree in resampled_trees.trees
            ]
            average_line = np.column_stack([grid.values[0], predictions.mean(axis=0)])
        else:
            vote_fractions = resampled_trees.count_votes(predictions).T / len(predictions)
            tree_lines = list(map(find_borders, predictions))
            average_line = find_borders(vote_fractions.argmax(axis=1))
        return cls(
            resampled_trees=resampled_trees,
            display_options=display_options,
            grid=grid,
            tree_lines=tree_lines,
            average_line=average_line,
            vote_fractions=vote_fractions,
            true_lines=plane_shapes.compute_true_lines(sample.generator.problem, grid) if sample.generator else [],
            figures_text=_format_figures(resampled_trees, progress),
        )

    def draw(self, available_size: Size, theme: Theme) -> Scene:
        """Draw the plot above the line of figures."""
        width, height = available_size
        sample = self.resampled_trees.sample
        figure_lines = fonts.wrap_text(self.figures_text, width, bold=True, max_lines=_MAX_FIGURE_LINES)
        figures_top = height - len(figure_lines) * LINE_HEIGHT
        entries = [
            KeyEntry("each tree", theme.border, _TREE_LINE_WIDTH),
            KeyEntry("average" if self.vote_fractions is None else "majority", theme.accent, _AVERAGE_LINE_WIDTH),
        ]
        if sample.generator:
            entries.append(plane_shapes.create_truth_entry(sample.generator.problem, theme))
        plot_size = width, figures_top - _FIGURES_SPACING
        plot = create_keyed_plot(plot_size, plane_shapes.create_plane_axes(sample), entries, theme)
        if self.vote_fractions is None:
            self._add_step_functions(plot)
        else:
            self._add_boundaries(plot, self.vote_fractions)
        plane_shapes.add_true_lines(plot, self.true_lines)
        for index, line in enumerate(figure_lines):
            top = figures_top + index * LINE_HEIGHT
            plot.shapes.append(Text(line, x=width / 2, y=top, colour=theme.foreground, bold=True, align=CENTRE))
        return Scene.from_shapes(plot.shapes, width, height)

    def _add_step_functions(self, plot: Plot) -> None:
        tree_colour = plot.theme.muted_foreground + _STEP_ALPHA
        for line in self.tree_lines:
            plot.shapes.append(Line(plane_shapes.to_scene_points(plot, line), tree_colour, _TREE_LINE_WIDTH))
        average_points = plane_shapes.to_scene_points(plot, self.average_line)
        plot.shapes.append(Line(average_points, plot.theme.accent, _AVERAGE_LINE_WIDTH))

    def _add_boundaries(self, plot: Plot, vote_fractions: Floats) -> None:
        theme = plot.theme
        target = self.resampled_trees.sample.dataset.target
        positive_class = self.resampled_trees.resolved_config.positive_class
        colours = get_class_colours(target, positive_class, self.display_options.colours, theme)
        plot.shapes += plane_shapes.build_class_shading(plot, self.grid, vote_fractions, colours)
        for borders in self.tree_lines:
            _add_borders(plot, borders, theme.foreground + _BORDER_ALPHA, _TREE_BORDER_WIDTH)
        _add_borders(plot, self.average_line, theme.accent, _AVERAGE_BORDER_WIDTH)


def _add_borders(plot: Plot, borders: Floats, colour: str, line_width: float) -> None:
    """Add `borders`, from `find_grid_borders`, as one shape."""
    if not len(borders):
        return
    ends = plane_shapes.to_scene_points(plot, borders.reshape(-1, 2)).reshape(-1, 2, 2)
    bounds = np.hstack([ends.min(axis=1) - line_width / 2, ends.max(axis=1) + line_width / 2])
    plot.shapes.append(RectBatch(list_corners(bounds).reshape(-1, 2), colour))
