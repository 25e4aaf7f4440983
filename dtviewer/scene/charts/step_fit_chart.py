"""A few points, and a step function that is fitted to them."""

from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.scene.charts.axes import Axis, Plot
from dtviewer.scene.shapes import Rect, Scene, flatten_scene
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.tree_scene import Size

_MARGIN_FRACTION = 0.07  # of an axis's range, on each side
_CURVE_WIDTH = 2.6
_RESIDUAL_WIDTH = 1.2
_MARKER_RADIUS = 3.6


class StepFit(NamedTuple):
    """Points in ascending order of `x`, and the prediction at each. The steps lie midway between the points."""

    x: Floats
    y: Floats
    predictions: Floats
    x_title: str
    y_title: str


def draw_step_fit(fit: StepFit, size: Size, theme: Theme) -> Scene:
    """Draw the points and the step function, with a line for each residual."""
    x_axis = _build_axis(fit.x_title, fit.x)
    plot = Plot(Rect(0, 0, *size), x_axis, _build_axis(fit.y_title, fit.y), theme, show_x_labels=False)
    for x, y, prediction in zip(fit.x, fit.y, fit.predictions, strict=True):
        plot.add_line([x, x], [y, prediction], theme.muted_foreground, _RESIDUAL_WIDTH)
    midpoints = (fit.x[1:] + fit.x[:-1]) / 2
    edges = np.concatenate([[x_axis.low], midpoints.repeat(2), [x_axis.high]])
    plot.add_line(edges, fit.predictions.repeat(2), theme.accent, _CURVE_WIDTH)
    plot.add_markers(fit.x, fit.y, theme.foreground, _MARKER_RADIUS)
    return flatten_scene(Scene.from_shapes(plot.shapes, *size), f"{fit.y_title} against {fit.x_title}")


def _build_axis(title: str, values: Floats) -> Axis:
    margin = _MARGIN_FRACTION * float(np.ptp(values))
    return Axis(title, float(values.min()) - margin, float(values.max()) + margin)
