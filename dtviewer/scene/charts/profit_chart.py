"""The profit curve, with its best point and a chosen point marked."""

from functools import lru_cache

import numpy as np

from dtviewer.formatting import format_percent
from dtviewer.model.inspection.profit_curve import ProfitCurve
from dtviewer.model.measures import ProfitScenario
from dtviewer.scene.charts.axes import Axis, Plot, compute_round_ticks
from dtviewer.scene.charts.point_selection import CURVE_WIDTH, build_point_regions, create_curve_plot, mark_point
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import RIGHT, Scene, Text
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.text.diagnostics.score_text import format_probability
from dtviewer.text.profit_text import describe_best_profit, describe_profit_curve, format_profit
from dtviewer.text.result_frames import build_profit_frame

_X_TITLES = {
    ProfitScenario.CAMPAIGN: "Rows selected, by descending probability",
    ProfitScenario.CREDIT: "Rows accepted, by ascending probability",
}
_AXIS_MARGIN_FRACTION = 0.08
_MIN_LABEL_DISTANCE_FRACTION = 0.2  # of the range of profits; a nearer curve would run through the baseline's label
_LABEL_FRACTIONS = (0.4, 0.7)
_BEST_MARKER_RADIUS = 4.0


def build_profit_chart(curve: ProfitCurve, point_index: int) -> Chart:
    """Return the chart of `curve` with `point_index` marked. A hit region's key is a point index."""

    def draw(available_size: Size, theme: Theme) -> Scene:
        plot, scene = _draw_curve(curve, available_size, theme)
        return mark_point(scene, plot, curve.row_fractions[point_index], curve.profits[point_index])

    return Chart(
        describe_best_profit(curve),
        draw,
        caption=describe_profit_curve(curve),
        build_frame=lambda _: build_profit_frame(curve),
    )


@lru_cache(maxsize=2)
def _draw_curve(curve: ProfitCurve, available_size: Size, theme: Theme) -> tuple[Plot, Scene]:
    """Draw the part of the chart that does not depend on the chosen point."""
    profits = curve.profits
    fractions = curve.row_fractions
    margin = _AXIS_MARGIN_FRACTION * float(np.ptp(profits)) or 1.0
    low = min(0.0, float(profits.min()))
    x_axis = Axis(_X_TITLES[curve.payoff.scenario], low=0.0, high=1.0, format_tick=format_percent)
    ticks = compute_round_ticks(low, float(profits.max()) + margin)
    y_axis = Axis("Profit", low=ticks[0], high=ticks[-1], format_tick=format_profit, fixed_ticks=ticks)
    plot = create_curve_plot(available_size, x_axis, y_axis, theme)
    plot.add_reference_line([0, 1], [0, profits[-1]], theme.border, name="Baseline")
    best_index = curve.best_index
    # The label keeps clear of the guide line under the best point.
    label_fraction = max(_LABEL_FRACTIONS, key=lambda fraction: abs(fraction - fractions[best_index]))
    baseline_distance = abs(np.interp(label_fraction, fractions, profits) - label_fraction * profits[-1])
    if baseline_distance > _MIN_LABEL_DISTANCE_FRACTION * np.ptp(profits):
        plot.label_last_line("baseline", theme.muted_foreground, label_fraction)
    plot.add_line(fractions, profits, theme.accent, CURVE_WIDTH, name="Profit")
    plot.add_line_labels()
    plot.add_markers([fractions[best_index]], [profits[best_index]], theme.accent, _BEST_MARKER_RADIUS)
    best_text = f"● Best {format_profit(profits[best_index])}"
    if not np.isnan(curve.thresholds[best_index]):
        best_text += f" at threshold {format_probability(curve.thresholds[best_index])}"
    plot.shapes.append(Text(best_text, x=plot.area.right, y=0, colour=theme.accent, bold=True, align=RIGHT))
    regions = build_point_regions(plot.to_scene_x(fractions), available_size, first_index=0)
    return plot, plot.build_chart_scene(available_size, regions)
