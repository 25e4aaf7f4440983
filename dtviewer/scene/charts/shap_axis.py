"""The horizontal axis of the SHAP charts, whose rows are labelled on both sides of the plot."""

from typing import NamedTuple

from numpy.typing import ArrayLike

from dtviewer.data.encoding.column import Floats
from dtviewer.scene import fonts
from dtviewer.scene.charts.axes import Axis
from dtviewer.scene.shapes import CENTRE, Line, Shape, Text
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.cards import LINE_HEIGHT

_TICK_LENGTH = 3.0
_MIN_TICK_SPACING = 50
_MIN_LABEL_SPACING = 8
_MIN_INTERVAL_COUNT = 3  # with fewer, a range may have only one round value
AXIS_HEIGHT = _TICK_LENGTH + 2 * LINE_HEIGHT


class HorizontalScale(NamedTuple):
    """An axis that runs from `left` to `right`, in scene coordinates."""

    axis: Axis
    left: float
    right: float

    def to_scene_x(self, values: ArrayLike) -> Floats:
        """Convert data `values` to scene x coordinates."""
        return self.left + self.axis.normalize_values(values) * (self.right - self.left)

    def build_shapes(self, top: float, scene_width: float, theme: Theme) -> list[Shape]:
        """Return the axis line at `top`, the tick labels that fit, and the title, which may overhang the axis."""
        colour = theme.muted_foreground
        label_top = top + _TICK_LENGTH
        shapes: list[Shape] = [Line([(self.left, top), (self.right, top)], colour=theme.border)]
        ticks = self.axis.compute_ticks(max(_MIN_INTERVAL_COUNT, int((self.right - self.left) // _MIN_TICK_SPACING)))
        min_label_x = 0.0
        for tick, x in zip(ticks, self.to_scene_x(ticks).tolist(), strict=True):
            label = Text(self.axis.format_tick(tick), x=x, y=label_top, colour=colour, align=CENTRE)
            if min_label_x <= label.rect.x and label.rect.right <= scene_width:
                shapes += [label, Line([(x, top), (x, label_top)], colour=theme.border)]
                min_label_x = label.rect.right + _MIN_LABEL_SPACING
        title = fonts.elide_text(self.axis.title, scene_width)
        title_x = min((self.left + self.right) / 2, scene_width - fonts.measure_width(title) / 2)
        title_x = max(title_x, fonts.measure_width(title) / 2)
        shapes.append(Text(title, x=title_x, y=label_top + LINE_HEIGHT, colour=colour, align=CENTRE))
        return shapes
