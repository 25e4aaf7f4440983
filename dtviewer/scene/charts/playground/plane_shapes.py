"""What the charts of a plane share: its axes, its grid, a tree's step function, and the true boundary or curve."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from contourpy import contour_generator

from dtviewer.data.encoding.column import Floats
from dtviewer.data.synthetic import Problem
from dtviewer.formatting import format_count
from dtviewer.model.inspection.decision_boundary import DecisionRegion
from dtviewer.model.playground.plane_sample import PlaneSample
from dtviewer.model.tree.tree import Tree
from dtviewer.scene.charts.axes import Axis, Plot, format_tick_label
from dtviewer.scene.charts.grid_cells import merge_grid_cells
from dtviewer.scene.charts.playground.keyed_plot import KeyEntry
from dtviewer.scene.shapes import Line, RectBatch, Shape
from dtviewer.scene.theme import Theme, blend_colours

TINT_FRACTION = 0.24
_PLANE_CELL_COUNT = 100  # along each axis
_CURVE_CELL_COUNT = 400
_TRUTH_LINE_WIDTH = 1.8
_SHADE_COUNT = 6


class Grid(NamedTuple):
    """Equal cells over a plane. With one attribute there is one row of them."""

    x_edges: Floats
    y_edges: Floats
    values: Floats  # the centre of each cell, row by row, shape (attribute_count, cell_count)

    @classmethod
    def from_sample(cls, sample: PlaneSample) -> Self:
        """Return the grid over the axes of `sample`."""
        is_curve = sample.dataset.is_regression
        x_edges = np.linspace(*sample.x_range, 1 + (_CURVE_CELL_COUNT if is_curve else _PLANE_CELL_COUNT))
        y_edges = np.linspace(*sample.y_range, 1 + (1 if is_curve else _PLANE_CELL_COUNT))
        centres = np.meshgrid((x_edges[1:] + x_edges[:-1]) / 2, (y_edges[1:] + y_edges[:-1]) / 2)
        return cls(x_edges, y_edges, np.reshape(centres, (2, -1))[: len(sample.dataset.attributes)])

    @property
    def shape(self) -> tuple[int, int]:
        """The number of cells along y and along x."""
        return len(self.y_edges) - 1, len(self.x_edges) - 1


def create_plane_axes(sample: PlaneSample) -> tuple[Axis, Axis]:
    """Return the x and the y axis of `sample`."""
    dataset = sample.dataset
    x_column = dataset.attributes[0]
    y_column = dataset.target if dataset.is_regression else dataset.attributes[1]
    return (
        Axis(x_column.display_name, *sample.x_range, format_tick=partial(format_tick_label, x_column)),
        Axis(y_column.display_name, *sample.y_range, format_tick=partial(format_tick_label, y_column)),
    )


def compute_step_function(tree: Tree, regions: Sequence[DecisionRegion]) -> Floats:
    """Return the corners of the step function that `tree` has on `regions`, in order, shape (point_count, 2)."""
    sorted_regions = sorted(regions, key=lambda region: region.x_range)
    return np.array([(x, tree.predictions[region.node]) for region in sorted_regions for x in region.x_range])


def compute_true_lines(problem: Problem, grid: Grid) -> list[Floats]:
    """Return the true curve, or the pieces of the true boundary, each with shape (point_count, 2)."""
    signal = problem.compute_signal(grid.values)
    if problem.is_regression:
        return [np.column_stack([grid.values[0], signal])]
    xs, ys = grid.values.reshape(2, *grid.shape)
    contours = contour_generator(xs, ys, signal.reshape(grid.shape), line_type="Separate").lines(0.0)
    return [np.asarray(contour, np.float64) for contour in contours]


def create_truth_entry(problem: Problem, theme: Theme) -> KeyEntry:
    """Return the key's entry for the lines of `add_true_lines`."""
    text = "true curve" if problem.is_regression else "true boundary"
    return KeyEntry(text, theme.foreground, _TRUTH_LINE_WIDTH, dashed=True)


def add_true_lines(plot: Plot, true_lines: Sequence[Floats]) -> None:
    """Add the result of `compute_true_lines` to `plot`."""
    for line in true_lines:
        points = to_scene_points(plot, line)
        plot.shapes.append(Line(points, colour=plot.theme.foreground, width=_TRUTH_LINE_WIDTH, dashed=True))


def to_scene_points(plot: Plot, points: Floats) -> Floats:
    """Convert the data `points`, shape (point_count, 2), to scene coordinates."""
    return np.column_stack([plot.to_scene_x(points[:, 0]), plot.to_scene_y(points[:, 1])])


def build_class_shading(plot: Plot, grid: Grid, fractions: Floats, colours: Sequence[str]) -> list[Shape]:
    """Tint each cell with its leading class, the paler the smaller its lead. `fractions` is indexed [cell, class]."""
    sorted_fractions = np.sort(np.pad(fractions, ((0, 0), (1, 0))), axis=1)
    leads = sorted_fractions[:, -1] - sorted_fractions[:, -2]
    levels = (leads * _SHADE_COUNT).astype(np.int64).clip(max=_SHADE_COUNT - 1)
    shades = (fractions.argmax(axis=1) * _SHADE_COUNT + levels).reshape(grid.shape)
    shapes: list[Shape] = []
    for shade, corners in merge_grid_cells(
        shades, plot.to_scene_x(grid.x_edges), plot.to_scene_y(grid.y_edges)
    ).items():
        code, level = divmod(shade, _SHADE_COUNT)
        tint = blend_colours(plot.theme.card_fill, colours[code], TINT_FRACTION * (level + 1) / _SHADE_COUNT)
        shapes.append(RectBatch(corners, tint))
    return shapes


def describe_depth_limit(max_depth: int | None) -> str:
    """Return a phrase such as "of maximum depth 3", to follow "tree" or "trees". None means no limit."""
    return "with no depth limit" if max_depth is None else f"of maximum depth {max_depth:,}"


def format_point_count(sample: PlaneSample) -> str:
    """Return the number of training points, with its noun."""
    return format_count(len(sample.rows), "point")
