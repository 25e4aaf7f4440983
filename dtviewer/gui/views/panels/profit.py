"""The view of the profit at each decision threshold."""

import math
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt

from dtviewer.errors import Error
from dtviewer.formatting import format_percent, quote_text
from dtviewer.gui.common.buttons import create_button, create_icon_button
from dtviewer.gui.common.widgets import PlainTextLabel, create_column_layout, create_row_layout, wrap_layout
from dtviewer.gui.dialogs.payoff_form import PayoffForm
from dtviewer.gui.style.spacing import SPACE_M
from dtviewer.gui.style.style_sheet import ButtonVariant
from dtviewer.gui.views.chart_slider import ChartSlider
from dtviewer.gui.views.panel import PanelContext
from dtviewer.gui.views.score_panel import ScorePanel
from dtviewer.gui.views.table_actions import list_table_actions
from dtviewer.gui.views.threshold_button import ThresholdButton
from dtviewer.gui.views.view import Page, View, has_positive_class
from dtviewer.model.evaluation.evaluation import Evaluation
from dtviewer.model.inspection.numeric_columns import list_numeric_columns
from dtviewer.model.inspection.profit_curve import ProfitCurve, compute_profit_curve
from dtviewer.scene.charts.profit_chart import build_profit_chart
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.text.diagnostics.score_text import format_probability
from dtviewer.text.profit_text import ACTION_WORDS, describe_profit_curve, format_profit

_EMPTY_MESSAGE = "Find the most profitable decision threshold, from what a row earns and what it costs."
_SLIDER_PAGE_STEP = 10


class ProfitPanel(ScorePanel):
    """The profit curve. Until the user moves it, its marker is on any applied threshold, and else on the best point."""

    def __init__(self, context: PanelContext, title: str) -> None:
        super().__init__(context, title)
        self.copy_actions = list_table_actions(self)
        self._curve: ProfitCurve | None = None
        self._measures = self.session.document.measures if self.session.history else None
        self._row_fraction: float | None = None  # at the marker; None means its initial point
        self.slider = ChartSlider(self.chart, "Decision threshold on the profit curve")
        self.slider.setRange(0, 100)
        self.slider.setPageStep(_SLIDER_PAGE_STEP)
        self.apply_button = ThresholdButton(self.session)
        self.best_button = create_button("Best", self._select_best_point, "Return to the highest profit")
        self.edit_button = create_icon_button("pencil", "Edit the value and the cost", self._open_payoff_form)
        footer_layout = create_row_layout(
            self.figure_row, self.best_button, self.edit_button, self.apply_button, stretch_item=self.figure_row
        )
        self._controls = wrap_layout(create_column_layout(self.slider, footer_layout))
        self.payoff_button = create_button(
            "Set the value and the cost…", self._open_payoff_form, variant=ButtonVariant.OUTLINE
        )
        message_label = PlainTextLabel(_EMPTY_MESSAGE, muted=True)
        message_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        button_layout = create_row_layout(None, self.payoff_button, None)
        self._prompt = wrap_layout(
            create_column_layout(None, message_label, button_layout, None, margin=SPACE_M, spacing=SPACE_M)
        )
        self.body_layout.addWidget(self._controls)
        self.body_layout.addWidget(self._prompt, stretch=1)
        self.session.changed.connect(self._on_document_changed)
        self.session.opened.connect(lambda: self._move_marker(None))
        self.apply_button.clicked.connect(
            lambda: self._move_marker(None)
        )  # it then follows the threshold to a test file
        self.chart.region_clicked.connect(self._select_point)
        self.chart.region_dragged.connect(self._select_point)
        self.slider.valueChanged.connect(lambda percent: self._move_marker(percent / 100))

    def refresh(self) -> None:
        """Show the curve, or ask for the payoff if there is none."""
        has_payoff = self.session.document.measures.payoff is not None
        self._prompt.setVisible(not has_payoff)
        self.chart.setVisible(has_payoff)
        self._controls.setVisible(has_payoff)
        self.best_button.hide()
        super().refresh()

    def build_chart(self, evaluation: Evaluation) -> Chart:
        """Return the curve with its marker."""
        curve = self._get_curve(evaluation)
        return build_profit_chart(curve, self._find_point_index(curve))

    def update_controls(self, evaluation: Evaluation) -> None:
        """Move the slider to the marker, and show the figures at it."""
        curve = self._get_curve(evaluation)
        index = self._find_point_index(curve)
        fraction = curve.row_fractions[index]
        self.best_button.setVisible(index != curve.best_index)
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(100 * (fraction if self._row_fraction is None else self._row_fraction)))
        threshold = float(curve.thresholds[index])
        is_applied = False
        if evaluation.decision_threshold and index == curve.current_index:
            is_applied = True
            threshold = evaluation.decision_threshold.probability
        self.apply_button.set_threshold(threshold, is_applied=is_applied)
        figures = {
            "Threshold": "–" if math.isnan(threshold) else format_probability(threshold),
            "Profit": format_profit(curve.profits[index]),
            ACTION_WORDS[curve.payoff.scenario].capitalize(): format_percent(fraction),
        }
        if curve.missing_row_count:
            figures = {"Missing amounts": format_percent(curve.missing_row_count / curve.row_counts[-1])} | figures
        description = describe_profit_curve(curve)
        self.figure_row.set_figures(figures, description)
        self.slider.setAccessibleDescription(description)

    def clear_controls(self) -> None:
        """Also disable the button, as there is no threshold to apply."""
        super().clear_controls()
        self._curve = None
        self.apply_button.set_threshold(math.nan, is_applied=False)

    def _get_curve(self, evaluation: Evaluation) -> ProfitCurve:
        """Return the curve of `evaluation`, which is cached so that the marker can be dragged."""
        payoff = self.session.document.measures.payoff
        if self._curve is None or self._curve.evaluation is not evaluation or self._curve.payoff != payoff:
            fit_pipeline, _ = self.session.require_final_model()
            self._curve = compute_profit_curve(evaluation, fit_pipeline.frame, payoff)
        return self._curve

    def _find_point_index(self, curve: ProfitCurve) -> int:
        if self._row_fraction is None:
            return curve.current_index if curve.evaluation.decision_threshold else curve.best_index
        return int(np.abs(curve.row_fractions - self._row_fraction).argmin())

    def _select_point(self, point_index: int) -> None:
        if self._curve:
            self._move_marker(float(self._curve.row_fractions[point_index]))

    def _select_best_point(self) -> None:
        self.slider.setFocus()  # the button that has the focus is about to be hidden
        if self._curve:
            self._select_point(self._curve.best_index)

    def _move_marker(self, row_fraction: float | None) -> None:
        self._row_fraction = row_fraction
        self.invalidate()

    def _on_document_changed(self) -> None:
        measures = self.session.document.measures
        if measures != self._measures:
            self._measures = measures
            self._move_marker(None)

    def _open_payoff_form(self) -> None:
        fitted_model = self.session.fitted_model
        if not fitted_model or fitted_model.positive_class is None:
            return
        positive_label = quote_text(fitted_model.target.format_display_value(fitted_model.positive_class))
        column_names = list_numeric_columns(self.session.frame)
        form = PayoffForm(self.window(), self.session.document.measures.payoff, column_names, positive_label)

        def submit_form() -> None:
            try:
                payoff = form.read_payoff()
            except Error as error:
                form.show_error(error)
            else:
                form.accept()
                self.session.update_measures("Value and cost", replace(self.session.document.measures, payoff=payoff))
                self.apply_button.setFocus()

        form.submitted.connect(submit_form)
        form.open()


PROFIT_VIEW = View(
    id="profit",
    title="Profit",
    description="The profit at each decision threshold, from the value and the cost of a row",
    page=Page.EVALUATE,
    create_panel=ProfitPanel,
    is_applicable=has_positive_class,
)
