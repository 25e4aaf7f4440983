"""The chart of the observed rate against the predicted probability."""

from functools import partial

from dtviewer.model.evaluation.evaluation import Evaluation
from dtviewer.model.inspection.calibration import CalibrationCurve, compute_calibration_curve
from dtviewer.scene.charts.axes import Axis
from dtviewer.scene.charts.point_selection import create_curve_plot
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import Scene
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.text.diagnostics.score_text import format_method_texts, format_positive_label, format_probability
from dtviewer.text.result_frames import build_calibration_frame

_AXIS_MARGIN_FACTOR = 1.15
_INTERVAL_LINE_WIDTH = 1.6
_MARKER_RADIUS = 3.6


def build_calibration_chart(evaluation: Evaluation) -> Chart:
    """Return the calibration chart of the positive class."""
    curve = compute_calibration_curve(evaluation)
    class_name = format_positive_label(evaluation)
    method_label, _ = format_method_texts(evaluation)
    caption = (
        f"Each point is the rate of {class_name} among rows of similar probability, "
        f"with its 95% confidence interval ({method_label})."
    )
    return Chart(
        "Calibration",
        partial(_draw_calibration, curve, class_name),
        caption=caption,
        build_frame=lambda _: build_calibration_frame(curve),
    )


def _draw_calibration(curve: CalibrationCurve, class_name: str, available_size: Size, theme: Theme) -> Scene:
    max_probability = min(1.0, _AXIS_MARGIN_FACTOR * float(curve.probabilities.max())) or 1.0
    max_rate = max(max_probability, min(1.0, _AXIS_MARGIN_FACTOR * float(curve.rates.max())))
    x_axis = Axis("Predicted probability", low=0.0, high=max_probability, format_tick=format_probability)
    y_axis = Axis(f"Observed rate of {class_name}", low=0.0, high=max_rate, format_tick=format_probability)
    plot = create_curve_plot(available_size, x_axis, y_axis, theme)
    plot.add_reference_line([0, max_probability], [0, max_probability], theme.border)
    for probability, low, high in zip(curve.probabilities, curve.lower_bounds, curve.upper_bounds, strict=True):
        plot.add_line([probability, probability], [low, high], f"{theme.accent}70", _INTERVAL_LINE_WIDTH)
    plot.add_markers(curve.probabilities, curve.rates, theme.accent, _MARKER_RADIUS)
    return Scene.from_shapes(plot.shapes, *available_size)
