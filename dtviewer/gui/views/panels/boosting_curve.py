"""The view of a boosted model's error by round."""

from PySide6.QtWidgets import QCheckBox

from dtviewer.errors import Error
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.common.widgets import format_tooltip
from dtviewer.gui.views.chart_slider import ChartSlider
from dtviewer.gui.views.model_panel import ModelPanel
from dtviewer.gui.views.panel import ChartFactory, PanelContext
from dtviewer.gui.views.view import Page, View
from dtviewer.model.ensembles.boosting import get_boosted_ensemble
from dtviewer.model.evaluation.boosting_curve import compute_boosting_curve
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.boosting_round import get_displayed_round
from dtviewer.progress import Progress
from dtviewer.scene.charts.boosting_chart import build_boosting_chart, prefers_error_rate
from dtviewer.scene.pages.page_layout import Chart


class BoostingCurvePanel(ModelPanel):
    """Plots the training and validation error by round. A click or its slider goes to a round."""

    can_show_while_answer_hidden = True

    def __init__(self, context: PanelContext, title: str) -> None:
        super().__init__(context, title)
        self._round_state = context.tree_controller.round_state
        self._prefers_error_rate: bool | None = None  # None until the user chooses
        self._is_marker_stale = False  # the round changed while the curve was being computed
        self.slider = ChartSlider(self.chart, "Round on the curve")
        self.error_rate_checkbox = QCheckBox("Error rate")
        self.error_rate_checkbox.setToolTip(format_tooltip("Plot the error rate, and not the probabilities' loss."))
        self.body_layout.insertWidget(1, self.slider)
        self.footer_layout.addWidget(self.error_rate_checkbox)
        self.error_rate_checkbox.clicked.connect(self._on_error_rate_toggled)
        for signal in (self.slider.valueChanged, self.chart.region_clicked, self.chart.region_dragged):
            signal.connect(self._round_state.request_round)
        self.session.member_changed.connect(self._move_marker)

    def create_figure_factory(self) -> ChartFactory:
        """Return a factory for the chart, with the displayed round marked."""
        fit_pipeline, fitted_model = self.session.require_final_model()
        shows_error_rate = self._shows_error_rate(fitted_model)

        def build_chart(progress: Progress) -> Chart:
            curve = compute_boosting_curve(fit_pipeline, fitted_model, progress)
            boosting_round = get_displayed_round(fitted_model)
            if curve is None or boosting_round is None:
                raise Error("This model is not boosted, so it has no rounds.")
            return build_boosting_chart(
                fitted_model, curve, shows_error_rate=shows_error_rate, current_round=boosting_round.number
            )

        return build_chart

    def refresh(self) -> None:
        """Rebuild the chart, and update its controls."""
        self._is_marker_stale = False
        super().refresh()
        self._round_state.update_control(self.slider)
        if fitted_model := self.session.fitted_model:
            self.error_rate_checkbox.setVisible(not fitted_model.is_regression)
            self.error_rate_checkbox.setChecked(self._shows_error_rate(fitted_model))

    def show_chart(self, chart: Chart | None, message: str = "") -> None:
        """Also move the marker if the round has changed since `chart` was requested."""
        super().show_chart(chart, message)
        if chart and self._is_marker_stale:
            self.invalidate()

    def _move_marker(self) -> None:
        """Redraw for another round, without restarting a running validation."""
        self._is_marker_stale = True
        if not self.is_chart_pending:
            self.invalidate()

    def _shows_error_rate(self, fitted_model: FittedModel) -> bool:
        if self._prefers_error_rate is None or fitted_model.is_regression:
            return prefers_error_rate(fitted_model)
        return self._prefers_error_rate

    def _on_error_rate_toggled(self) -> None:
        self._prefers_error_rate = self.error_rate_checkbox.isChecked()
        self.invalidate()


BOOSTING_CURVE_VIEW = View(
    id="boosting",
    title="Error by round",
    description="Training and validation error by round. Click a round to go to it",
    page=Page.EVALUATE,
    create_panel=BoostingCurvePanel,
    is_applicable=lambda fitted_model: get_boosted_ensemble(fitted_model) is not None,
    requirement=Requirement.GROWN_MODEL,
)
