"""The histogram of a regression's residuals."""

from functools import partial
from itertools import pairwise

from dtviewer.formatting import format_count
from dtviewer.model.evaluation.evaluation import Evaluation
from dtviewer.model.inspection.prediction_errors import compute_residual_histogram
from dtviewer.scene.charts.axes import Axis, Plot, compute_duration_ticks
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import Box, HitRegion, Rect, Scene
from dtviewer.scene.theme import Theme, blend_colours
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.text.labels.plain_language import format_rounded_quantity

_AXIS_HEADROOM_FACTOR = 1.05
_BAR_SPACING = 1.0
_BAR_TINT_FRACTION = 0.65


def build_residual_chart(evaluation: Evaluation) -> Chart:
    """Return the histogram of the residuals of `evaluation`, whose target is numeric."""
    target = evaluation.target
    histogram = compute_residual_histogram(evaluation)
    edges = histogram.edges.tolist()
    format_residual = partial(format_rounded_quantity, target)
    x_axis = Axis(
        "Actual − predicted (outliers in the outer bars)" if histogram.has_outliers else "Actual − predicted",
        low=edges[0],
        high=edges[-1],
        format_tick=format_residual,
        fixed_ticks=compute_duration_ticks(target, edges[0], edges[-1]),
    )
    y_axis = Axis("Rows", low=0.0, high=_AXIS_HEADROOM_FACTOR * float(histogram.weights.max()), is_integer=True)

    def format_bin(low: float, high: float) -> str:
        if low == edges[0]:
            return f"< {format_residual(high)}"
        if high == edges[-1]:
            return f"≥ {format_residual(low)}"
        return f"{format_residual(low)} to {format_residual(high)}"

    def draw(available_size: Size, theme: Theme) -> Scene:
        plot = Plot(Rect(0, 0, *available_size), x_axis, y_axis, theme)
        fill = blend_colours(theme.card_fill, theme.accent, _BAR_TINT_FRACTION)
        regions = []
        for (low, high), weight in zip(pairwise(edges), histogram.weights.tolist(), strict=True):
            left, right = plot.to_scene_x([low, high]).tolist()
            top = float(plot.to_scene_y(weight))
            if weight:
                bar_rect = Rect(left + _BAR_SPACING / 2, top, right - left - _BAR_SPACING, plot.area.bottom - top)
                plot.shapes.append(Box(bar_rect, fill=fill))
            tooltip = f"{format_bin(low, high)}: {format_count(weight, 'row')}"
            regions.append(HitRegion(Rect(left, plot.area.y, right - left, plot.area.height), tooltip=tooltip))
        plot.add_reference_line([0, 0], [y_axis.low, y_axis.high], theme.foreground)
        return Scene.from_shapes(plot.shapes, *available_size, regions)

    caption = f"RMSE {format_residual(evaluation.rmse)}, MAE {format_residual(evaluation.mae)}."
    return Chart(f"Residuals of {target.display_name}", draw, caption=caption)
