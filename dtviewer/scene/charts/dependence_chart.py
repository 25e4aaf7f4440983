"""Charts of partial dependence: one column with its individual curves, or several columns on one scale."""

import math
from collections.abc import Sequence

import pandas as pd

from dtviewer.errors import Error
from dtviewer.formatting import capitalize_first_letter
from dtviewer.model.explanation.input_column import InputColumn
from dtviewer.model.explanation.partial_dependence import PartialDependence, compute_partial_dependence
from dtviewer.model.fitted_model import FittedModel
from dtviewer.progress import Progress
from dtviewer.scene.charts.dependence_curves import draw_step_curves
from dtviewer.scene.charts.dependence_dots import draw_category_dots
from dtviewer.scene.charts.dependence_marks import RowCurve, create_prediction_axis
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import PlacedScene, Scene, combine_scenes
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.text.dependence_text import (
    build_dependence_frame,
    describe_constant_model,
    describe_dependence,
    describe_largest_dependence,
    describe_method,
    describe_overview_method,
    format_predicted_quantity,
)

MAX_OVERVIEW_COLUMNS = 4
_GRID_COLUMN_COUNT = 2
_PANEL_SPACING = (30.0, 16.0)  # horizontal and vertical
_MIN_PANEL_SIZE = (200.0, 120.0)


def build_dependence_chart(dependence: PartialDependence, selected_curve: RowCurve | None = None) -> Chart:
    """Return the mean curve of one column over a sample of individual curves, with `selected_curve` marked."""
    model = dependence.input_column.model
    row_curves = list(map(RowCurve, dependence.curve_rows.tolist(), dependence.curves))
    predictions = [dependence.means, dependence.curves]
    if selected_curve:
        predictions.append(selected_curve.predictions)
    caption = describe_method(dependence, selected_curve.row if selected_curve else None)
    title = capitalize_first_letter(format_predicted_quantity(model, dependence.class_code))
    prediction_axis = create_prediction_axis(model, title, predictions)

    def draw_chart(available_size: Size, theme: Theme) -> Scene:
        draw_plot = draw_category_dots if _needs_dots(dependence) else draw_step_curves
        return draw_plot(
            dependence, prediction_axis, available_size, theme, row_curves=row_curves, selected_curve=selected_curve
        )

    return Chart(
        describe_dependence(dependence), draw_chart, caption, build_frame=lambda _: build_dependence_frame([dependence])
    )


def build_dependence_overview(
    model: FittedModel, frame: pd.DataFrame, names: Sequence[str], class_code: int | None, progress: Progress
) -> Chart:
    """Return the mean curves of the first `MAX_OVERVIEW_COLUMNS` of the columns `names`, on one scale.

    Args:
        model: A model with a training context.
        frame: The table that it was fitted to, as `FitPipeline.frame`.
        names: Columns in descending order of importance, as from `rank_used_attributes`.
        class_code: The class whose probability is drawn, as from `resolve_curve_class`; None for regression.
        progress: Reports the work, and cancels it.
    """
    if not names:
        raise Error(describe_constant_model(model))
    dependences = [
        compute_partial_dependence(InputColumn.from_name(model, frame, name), class_code, progress)
        for name in names[:MAX_OVERVIEW_COLUMNS]
    ]
    return build_overview_chart(dependences)


def build_overview_chart(dependences: Sequence[PartialDependence]) -> Chart:
    """Return the mean curves of `dependences`, of which there is at least one, on one scale."""
    if len(dependences) == 1:
        return build_dependence_chart(dependences[0])
    return Chart(
        describe_largest_dependence(dependences),
        lambda available_size, theme: draw_dependence_panels(dependences, available_size, theme),
        describe_overview_method(dependences),
        build_frame=lambda _: build_dependence_frame(dependences),
    )


def _needs_dots(dependence: PartialDependence) -> bool:
    """Return whether the column has separate values, rather than a range to draw a curve over."""
    return dependence.input_column.is_discrete or dependence.present_count <= 1


def draw_dependence_panels(
    dependences: Sequence[PartialDependence], available_size: Size, theme: Theme, column_count: int = _GRID_COLUMN_COUNT
) -> Scene:
    """Return a grid with a plot for each of `dependences`."""
    width, height = available_size
    x_spacing, y_spacing = _PANEL_SPACING
    model = dependences[0].input_column.model
    prediction_axis = create_prediction_axis(model, "", [dependence.means for dependence in dependences])
    row_count = math.ceil(len(dependences) / column_count)
    panel_width = max(_MIN_PANEL_SIZE[0], (width + x_spacing) / column_count - x_spacing)
    panel_height = max(_MIN_PANEL_SIZE[1], (height + y_spacing) / row_count - y_spacing)
    panels = []
    for index, dependence in enumerate(dependences):
        draw_plot = draw_category_dots if _needs_dots(dependence) else draw_step_curves
        scene = draw_plot(dependence, prediction_axis, (panel_width, panel_height), theme)
        row, column = divmod(index, column_count)
        panels.append(PlacedScene(scene, column * (panel_width + x_spacing), row * (panel_height + y_spacing)))
    total_width = column_count * (panel_width + x_spacing) - x_spacing
    return combine_scenes(panels, total_width, row_count * (panel_height + y_spacing) - y_spacing)
