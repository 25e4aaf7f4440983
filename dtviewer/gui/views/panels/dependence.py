"""The view of partial dependence."""

from functools import partial

import numpy as np

from dtviewer.errors import Error
from dtviewer.formatting import elide_middle
from dtviewer.gui.common.widgets import (
    create_narrow_combo_box,
    create_row_layout,
    set_combo_box_items,
    with_accessible_name,
)
from dtviewer.gui.style.spacing import SPACE_S
from dtviewer.gui.views.attribute_ranking import AttributeRanking
from dtviewer.gui.views.model_panel import ModelPanel
from dtviewer.gui.views.panel import ChartFactory, PanelContext
from dtviewer.gui.views.view import Page, View
from dtviewer.model.explanation.input_column import InputColumn, list_input_names
from dtviewer.model.explanation.partial_dependence import compute_partial_dependence, resolve_curve_class
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.importance import rank_used_attributes
from dtviewer.progress import Progress
from dtviewer.scene.charts.dependence_chart import build_dependence_chart
from dtviewer.scene.charts.dependence_marks import RowCurve
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.text.dependence_text import describe_constant_model

_MAX_LISTED_ITEMS = 300
_MAX_BOX_WIDTH_LINES = 13


class DependencePanel(ModelPanel):
    """The partial dependence on one column, which is the most important one until the user chooses another."""

    def __init__(self, context: PanelContext, title: str) -> None:
        super().__init__(context, title)
        # The user's choices, which persist across refits. None means the default.
        self._column_name: str | None = None
        self._class_label: str | None = None
        self._marked_row = self.selection.traced_row
        self._ranking = AttributeRanking(self, self._list_columns)
        self.column_box = with_accessible_name(create_narrow_combo_box(), "Attribute")
        self.class_box = with_accessible_name(create_narrow_combo_box(), "Class")
        controls_row = create_row_layout(spacing=SPACE_S)
        for box in (self.column_box, self.class_box):
            box.setMaximumWidth(_MAX_BOX_WIDTH_LINES * self.fontMetrics().height())
            controls_row.addWidget(box, stretch=1)
        controls_row.addStretch()
        self.body_layout.insertLayout(0, controls_row)
        self.class_box.hide()
        self.column_box.activated.connect(self._on_column_activated)
        self.class_box.activated.connect(self._on_class_activated)
        self.chart.region_clicked.connect(self.selection.trace_row)
        self.selection.traced_sample_changed.connect(self._mark_traced_row)
        self.session.opened.connect(self._reset_choices)

    def create_figure_factory(self) -> ChartFactory:
        """Return a factory for the chart of the chosen column and class, with the selected row marked."""
        fit_pipeline, fitted_model = self.session.require_final_model()
        if not fitted_model.used_attributes:
            raise Error(describe_constant_model(fitted_model))
        return partial(
            _build_chart,
            fit_pipeline,
            fitted_model,
            column_name=self._get_chosen_column(fitted_model),
            class_code=self._resolve_class(fitted_model),
            row=self._marked_row,
        )

    def refresh(self) -> None:
        """Rebuild the chart, and update the combo boxes."""
        fitted_model = self.session.final_model
        super().refresh()
        if fitted_model is None:
            return
        target = fitted_model.target
        class_items = list(zip(map(elide_middle, target.display_labels), target.labels, strict=True))
        set_combo_box_items(self.class_box, class_items)
        self.class_box.setCurrentIndex(self._resolve_class(fitted_model) or 0)
        self.class_box.setVisible(len(class_items) > 2)
        self._ranking.start_job(fitted_model)

    def _get_chosen_column(self, fitted_model: FittedModel) -> str | None:
        """Return the user's column, or None if there is none or `fitted_model` does not use it."""
        is_used = self._column_name in list_input_names(fitted_model, fitted_model.used_attributes)
        return self._column_name if is_used else None

    def _resolve_class(self, fitted_model: FittedModel) -> int | None:
        labels = fitted_model.target.labels
        if len(labels) > 2 and self._class_label in labels:
            return labels.index(self._class_label)
        return resolve_curve_class(fitted_model)

    def _list_columns(self, fitted_model: FittedModel, attribute_indices: list[int]) -> None:
        """List the attributes at `attribute_indices` and their inputs, and select the one that is drawn."""
        display_names = {column.name: column.display_name for column in fitted_model.attributes}
        names = list_input_names(fitted_model, attribute_indices)[:_MAX_LISTED_ITEMS]
        set_combo_box_items(self.column_box, [(elide_middle(display_names.get(name, name)), name) for name in names])
        self.column_box.setCurrentIndex(max(0, self.column_box.findData(self._get_chosen_column(fitted_model))))

    def _on_column_activated(self) -> None:
        self._column_name = self.column_box.currentData()
        self.invalidate()

    def _on_class_activated(self) -> None:
        self._class_label = self.class_box.currentData()
        self.invalidate()

    def _mark_traced_row(self) -> None:
        """Mark the selected row. It stays marked while the Prediction view traces an edited copy of it."""
        row = self.selection.traced_row
        is_edited_copy = row is None and self.selection.traced_values is not None
        if row != self._marked_row and not is_edited_copy:
            self._marked_row = row
            self.invalidate()

    def _reset_choices(self) -> None:
        self._column_name = None
        self._class_label = None
        self._marked_row = None
        self.column_box.clear()


def _build_chart(
    fit_pipeline: FitPipeline,
    fitted_model: FittedModel,
    progress: Progress,
    *,
    column_name: str | None,
    class_code: int | None,
    row: int | None,
) -> Chart:
    """Return the chart of `column_name`, or of the most important attribute if that is None, with `row` marked."""
    name = column_name or fitted_model.attributes[rank_used_attributes(fit_pipeline, fitted_model, progress)[0]].name
    dependence = fit_pipeline.stage_cache.get_or_compute(
        "partial_dependence",
        (fitted_model, name, class_code),
        lambda: compute_partial_dependence(
            InputColumn.from_name(fitted_model, fit_pipeline.frame, name), class_code, progress
        ),
    )
    if row is None or row >= len(fit_pipeline.frame):
        return build_dependence_chart(dependence)
    predictions = dependence.curve_predictor.compute_curves(np.array([row]), progress)[0]
    return build_dependence_chart(dependence, RowCurve(row, predictions))


DEPENDENCE_VIEW = View(
    id="dependence",
    title="Partial dependence",
    description="The mean prediction as one attribute varies, with the curves of individual rows",
    page=Page.EXPLAIN,
    create_panel=DependencePanel,
)
