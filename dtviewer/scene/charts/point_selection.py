"""The parts of a curve on which the user drags a decision threshold."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.scene.charts.axes import Axis, Plot, build_ring
from dtviewer.scene.shapes import HitRegion, Line, Rect, Scene, SliderTrack
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.tree_scene import Size

CURVE_WIDTH = 2.4
_DRAG_TOOLTIP = "Drag to move the decision threshold."
_REGION_WIDTH = 2.0
_RIGHT_INSET = 6  # leaves space for the last tick label
_GUIDE_LINE_WIDTH = 1.0


def create_curve_plot(available_size: Size, x_axis: Axis, y_axis: Axis, theme: Theme) -> Plot:
    """Return an empty plot that fills `available_size`."""
    width, height = available_size
    return Plot(Rect(0, 0, width - _RIGHT_INSET, height), x_axis, y_axis, theme)


def mark_point(scene: Scene, plot: Plot, x_value: float, y_value: float) -> Scene:
    """Return `scene` with a ring and guide lines at a point of `plot`, as its last item, and the slider's track."""
    theme = plot.theme
    area = plot.area
    x = float(plot.to_scene_x(x_value))
    y = float(plot.to_scene_y(y_value))
    guides = Line([(area.x, y), (x, y), (x, area.bottom)], colour=f"{theme.accent}70", width=_GUIDE_LINE_WIDTH)
    marker = Scene.from_shapes([guides, *build_ring(x, y, theme.accent, theme)], scene.width, scene.height)
    slider_track = SliderTrack(left=area.x, right=area.right, marker_x=x)
    return replace(scene, items=[*scene.items, *marker.items], slider_track=slider_track)


def build_point_regions(scene_xs: Floats, available_size: Size, *, first_index: int) -> list[HitRegion]:
    """Return vertical strips keyed by point index, for the points at `scene_xs` from `first_index` on."""
    width, height = available_size
    # Of the points that lie above one another, the pointer gets the last.
    strip_indices = scene_xs[first_index:] // _REGION_WIDTH
    _, reversed_indices = np.unique(strip_indices[::-1], return_index=True)
    point_indices = len(scene_xs) - 1 - reversed_indices
    point_xs = scene_xs[point_indices]
    midpoints = (point_xs[1:] + point_xs[:-1]) / 2
    borders = [0.0, *midpoints.tolist(), width]
    return [
        HitRegion(Rect(left, 0, right - left, height), tooltip=_DRAG_TOOLTIP, key=point_index)
        for point_index, (left, right) in zip(point_indices.tolist(), pairwise(borders), strict=True)
    ]
