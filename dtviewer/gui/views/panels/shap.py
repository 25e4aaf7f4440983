"""The views of SHAP values: a summary of the training rows, and the waterfall of the selected row."""

from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QSpinBox

from dtviewer.errors import Error
from dtviewer.formatting import elide_middle
from dtviewer.gui.common.jobs import JobId, JobKind
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.common.widgets import create_narrow_combo_box, set_combo_box_items, with_accessible_name
from dtviewer.gui.views.model_panel import ModelPanel
from dtviewer.gui.views.panel import ChartFactory, PanelContext
from dtviewer.gui.views.view import Page, View
from dtviewer.model.explanation.partial_dependence import resolve_curve_class
from dtviewer.model.explanation.shap_explanation import get_table_row
from dtviewer.model.fitted_model import FittedModel
from dtviewer.scene.charts.shap_summary_chart import build_shap_summary_chart
from dtviewer.scene.charts.shap_waterfall_chart import build_waterfall_chart
from dtviewer.scene.pages.page_layout import Chart

_EDITED_ROW = 0  # the value of the row box for values that are not the table's; rows are numbered from 1


class _ShapPanel(ModelPanel):
    """A chart of SHAP values, with a selector of the explained class if there are more than two."""

    def __init__(self, context: PanelContext, title: str) -> None:
        super().__init__(context, title)
        self._class_label: str | None = None  # the user's choice, which persists across refits
        self.class_box = with_accessible_name(create_narrow_combo_box(), "Explained class")
        self.footer_layout.addWidget(self.class_box)
        self.class_box.hide()
        self.class_box.activated.connect(self._on_class_activated)
        self.session.opened.connect(self._reset_class)

    def refresh(self) -> None:
        """Rebuild the chart, and list the classes."""
        super().refresh()
        fitted_model = self.session.final_model
        if fitted_model is None:
            return
        class_code = self._resolve_class(fitted_model)
        target = fitted_model.target
        set_combo_box_items(self.class_box, self._list_class_items(fitted_model))
        self.class_box.setCurrentIndex(0 if class_code is None else self.class_box.findData(target.labels[class_code]))
        self.class_box.setVisible(len(target.labels) > 2)

    def _list_class_items(self, fitted_model: FittedModel) -> list[tuple[str, str | None]]:
        """Return the text and the label of each item of the class selector."""
        target = fitted_model.target
        return list(zip(map(elide_middle, target.display_labels), target.labels, strict=True))

    def _resolve_class(self, fitted_model: FittedModel) -> int | None:
        """Return the code of the user's class if `fitted_model` offers it, or else that of the positive class."""
        labels = fitted_model.target.labels
        if len(labels) > 2 and self._class_label in labels:
            return labels.index(self._class_label)
        return fitted_model.positive_class

    def _on_class_activated(self) -> None:
        self._class_label = self.class_box.currentData()
        self.invalidate()

    def _reset_class(self) -> None:
        self._class_label = None


class ShapSummaryPanel(_ShapPanel):
    """The beeswarm of the training rows. Clicking a point selects its row."""

    def __init__(self, context: PanelContext, title: str) -> None:
        super().__init__(context, title)
        self._marked_row = self.selection.traced_row
        self.chart.enable_keyboard_selection()
        self.chart.region_clicked.connect(self.selection.trace_row)
        self.selection.traced_sample_changed.connect(self._mark_traced_row)
        self.session.opened.connect(self._clear_marked_row)

    def create_figure_factory(self) -> ChartFactory:
        """Return a factory for the summary of the chosen class, with the selected row marked."""
        _, fitted_model = self.session.require_final_model()
        row = self._marked_row
        return partial(
            build_shap_summary_chart,
            fitted_model,
            class_code=self._resolve_class(fitted_model),
            selected_row=row if row is not None and row < fitted_model.table_values.shape[1] else None,
        )

    def _resolve_class(self, fitted_model: FittedModel) -> int | None:
        class_code = super()._resolve_class(fitted_model)
        return resolve_curve_class(fitted_model) if class_code is None else class_code

    def _mark_traced_row(self) -> None:
        """Mark the selected row. It stays marked while an edited copy of it is traced."""
        row = self.selection.traced_row
        is_edited_copy = row is None and self.selection.traced_values is not None
        if row != self._marked_row and not is_edited_copy:
            self._marked_row = row
            self.invalidate()

    def _clear_marked_row(self) -> None:
        self._marked_row = None


class WaterfallPanel(_ShapPanel):
    """The waterfall of the selected row or of edited values. While there is neither, it shows the first row."""

    def __init__(self, context: PanelContext, title: str) -> None:
        super().__init__(context, title)
        self._job_id = JobId(JobKind.EXPLAIN_ROW, key=id(self))  # so that it does not wait for the slower charts
        self.row_box = with_accessible_name(QSpinBox(prefix="Row "), "Row to explain")
        self.row_box.setKeyboardTracking(False)
        self.row_box.valueChanged.connect(self._trace_row_number)
        self.footer_layout.addWidget(self.row_box)
        self._has_newer_edit = False  # than the pending chart
        self.selection.traced_sample_changed.connect(self._follow_traced_sample)

    def create_figure_factory(self) -> ChartFactory:
        """Return a factory for the waterfall of the traced values, and the chosen class."""
        _, fitted_model = self.session.require_final_model()
        row = self._resolve_row(fitted_model)
        if row is not None and not fitted_model.table_values.shape[1]:
            raise Error("Enter values in the Prediction view to see what each one contributes.")
        values = self.selection.traced_values if row is None else get_table_row(fitted_model, row)
        assert values is not None, "selection.traced_values is None"
        return partial(
            build_waterfall_chart,
            fitted_model,
            self.session.display_options,
            values,
            row=row,
            class_code=self._resolve_class(fitted_model),
            input_texts=self.selection.traced_texts,
        )

    def refresh(self) -> None:
        """Rebuild the chart, and show the number of its row."""
        self._has_newer_edit = False
        super().refresh()
        fitted_model = self.session.final_model
        if fitted_model is None:
            return
        row = self._resolve_row(fitted_model)
        self.row_box.setVisible(self.session.satisfies(Requirement.ROWS))
        with QSignalBlocker(self.row_box):
            self.row_box.setSpecialValueText("Edited" if row is None else "")
            self.row_box.setRange(_EDITED_ROW if row is None else 1, fitted_model.table_values.shape[1])
            self.row_box.setValue(_EDITED_ROW if row is None else row + 1)

    def show_chart(self, chart: Chart | None, message: str = "") -> None:
        """Display `chart`, and start on any edit that was made while it was being built."""
        super().show_chart(chart, message)
        if chart and self._has_newer_edit:
            self.invalidate()

    def _follow_traced_sample(self) -> None:
        """Rebuild the chart. An edit waits for a pending one, as a drag would otherwise cancel every chart."""
        if self.is_chart_pending and self.selection.traced_row is None:
            self._has_newer_edit = True
        else:
            self.invalidate()

    def _list_class_items(self, fitted_model: FittedModel) -> list[tuple[str, str | None]]:
        items = super()._list_class_items(fitted_model)
        return [("Predicted class", None), *items] if fitted_model.positive_class is None else items

    def _resolve_row(self, fitted_model: FittedModel) -> int | None:
        """Return the index of the table row to explain, or None for the edited values."""
        row = self.selection.traced_row
        if row is None:
            return 0 if self.selection.traced_values is None else None
        return row if row < fitted_model.table_values.shape[1] else 0

    def _trace_row_number(self, row_number: int) -> None:
        if row_number != _EDITED_ROW:
            self.selection.trace_row(row_number - 1)


SHAP_SUMMARY_VIEW = View(
    id="shap",
    title="SHAP summary",
    description="What each attribute adds to each row's prediction. Click a point to select its row",
    page=Page.EXPLAIN,
    create_panel=ShapSummaryPanel,
    requirement=Requirement.ROWS,
)
WATERFALL_VIEW = View(
    id="waterfall",
    title="SHAP waterfall",
    description="From the base value to the selected row's prediction, attribute by attribute",
    page=Page.EXPLAIN,
    create_panel=WaterfallPanel,
    requirement=Requirement.NONE,
)
