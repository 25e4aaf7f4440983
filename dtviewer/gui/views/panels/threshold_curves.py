"""The views of the ROC curve and of the cumulative gains, which share one decision threshold."""

import math

from PySide6.QtCore import QObject, QSignalBlocker, Signal

from dtviewer.formatting import format_percent
from dtviewer.gui.common.widgets import create_row_layout
from dtviewer.gui.views.chart_slider import ChartSlider
from dtviewer.gui.views.panel import PanelContext
from dtviewer.gui.views.score_panel import ScorePanel
from dtviewer.gui.views.table_actions import list_table_actions
from dtviewer.gui.views.threshold_button import ThresholdButton
from dtviewer.gui.views.view import Page, View, has_positive_class
from dtviewer.model.evaluation.evaluation import Evaluation
from dtviewer.model.evaluation.roc_curve import RocCurve
from dtviewer.model.inspection.reference_scores import collect_evaluations
from dtviewer.progress import Progress
from dtviewer.scene.charts.roc_charts import build_roc_or_gains_chart
from dtviewer.scene.pages.page_layout import Chart, ExportableFactory
from dtviewer.text.diagnostics.score_text import describe_decision_threshold, format_probability

_SLIDER_RANGE = (1, 100)  # the percentage of the rows that the threshold selects
_SLIDER_PAGE_STEP = 10


class ThresholdMarker(QObject):
    """The threshold that the curves mark. It is held as a fraction of the rows, so that it persists across refits."""

    changed = Signal()

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context.evaluation_state)
        self.selected_fraction: float | None = None  # None means the evaluation's default threshold
        self._session = context.session
        self._applied_threshold = self._get_applied_threshold()
        context.session.opened.connect(lambda: self.set_selected_fraction(None))
        context.session.changed.connect(self._follow_applied_threshold)

    @classmethod
    def get_or_create(cls, context: PanelContext) -> "ThresholdMarker":
        """Return the threshold of the window of `context`, creating it on first use."""
        return context.evaluation_state.findChild(cls) or cls(context)

    def set_selected_fraction(self, fraction: float | None) -> None:
        """Move the threshold to select `fraction` of the rows, or to its default if None."""
        self.selected_fraction = fraction
        self.changed.emit()

    def find_point_index(self, evaluation: Evaluation) -> int:
        """Return the threshold's point on the ROC curve of `evaluation`, or raise `Error` if it has no curve."""
        if self.selected_fraction is None:
            return evaluation.default_threshold_index
        return evaluation.require_roc_curve().find_fraction_index(self.selected_fraction)

    def _get_applied_threshold(self) -> float | None:
        return self._session.document.config["decision_threshold"] if self._session.history else None

    def _follow_applied_threshold(self) -> None:
        """Move to the model's decision threshold when that changes."""
        applied_threshold = self._get_applied_threshold()
        if applied_threshold != self._applied_threshold:
            self._applied_threshold = applied_threshold
            self.set_selected_fraction(None)


class _ThresholdCurvePanel(ScorePanel):
    """A curve of the positive class, with a slider for the decision threshold and the figures at it."""

    is_roc: bool

    def __init__(self, context: PanelContext, title: str) -> None:
        super().__init__(context, title)
        self._marker = ThresholdMarker.get_or_create(context)
        self.threshold_slider = ChartSlider(self.chart, f"Decision threshold on the {title}")
        self.threshold_slider.setRange(*_SLIDER_RANGE)
        self.threshold_slider.setPageStep(_SLIDER_PAGE_STEP)
        self.body_layout.addWidget(self.threshold_slider)
        self.apply_button = ThresholdButton(self.session)
        self.body_layout.addLayout(create_row_layout(self.figure_row, self.apply_button, stretch_item=self.figure_row))
        self.copy_actions = list_table_actions(self)
        self.evaluation_state.evaluations_collected.connect(self.invalidate)
        self._marker.changed.connect(self.invalidate)
        self.chart.region_clicked.connect(self._select_point)
        self.chart.region_dragged.connect(self._select_point)
        self.threshold_slider.valueChanged.connect(lambda percent: self._marker.set_selected_fraction(percent / 100))

    def format_figures(self, roc_curve: RocCurve, point_index: int) -> dict[str, str]:
        """Return the figures at `point_index` by label, the most important first."""
        raise NotImplementedError

    def build_chart(self, evaluation: Evaluation) -> Chart:
        """Return the curve with the threshold marked, and any other curves that have been computed."""
        point_index = self._marker.find_point_index(evaluation)
        evaluations = self.evaluation_state.evaluations
        return build_roc_or_gains_chart(evaluation, point_index, is_roc=self.is_roc, evaluations=evaluations)

    def create_figure_factory(self) -> ExportableFactory:
        """Return a factory for the chart with all its curves, which a hidden panel has not requested."""
        evaluation = self.require_evaluation()
        fit_pipeline, fitted_model = self.session.require_final_model()
        point_index = self._marker.find_point_index(evaluation)

        def build_figure(progress: Progress) -> Chart:
            evaluations = collect_evaluations(fit_pipeline, fitted_model, evaluation, progress)
            return build_roc_or_gains_chart(evaluation, point_index, is_roc=self.is_roc, evaluations=evaluations)

        return build_figure

    def clear_controls(self) -> None:
        """Also disable the button, as there is no threshold to apply."""
        super().clear_controls()
        self.apply_button.set_threshold(math.nan, is_applied=False)

    def update_controls(self, evaluation: Evaluation) -> None:
        """Move the slider to the threshold, and show the figures at it."""
        self.evaluation_state.request_evaluations()
        roc_curve = evaluation.require_roc_curve()
        point_index = self._marker.find_point_index(evaluation)
        fraction = self._marker.selected_fraction or roc_curve.selected_fraction[point_index]
        with QSignalBlocker(self.threshold_slider):
            self.threshold_slider.setValue(round(100 * fraction))
        threshold = evaluation.get_point_threshold(point_index)
        is_applied = evaluation.decision_threshold is not None and point_index == evaluation.default_threshold_index
        self.apply_button.set_threshold(threshold, is_applied=is_applied)
        figures = {"Threshold": format_probability(threshold)}
        figures |= self.format_figures(roc_curve, point_index)
        description = describe_decision_threshold(evaluation, point_index)
        self.figure_row.set_figures(figures, description)
        self.threshold_slider.setAccessibleDescription(description)

    def _select_point(self, point_index: int) -> None:
        evaluation = self.evaluation_state.evaluation
        if evaluation and evaluation.roc_curve:
            self._marker.set_selected_fraction(float(evaluation.roc_curve.selected_fraction[point_index]))


class RocPanel(_ThresholdCurvePanel):
    """The ROC curve."""

    is_roc = True

    def format_figures(self, roc_curve: RocCurve, point_index: int) -> dict[str, str]:
        """Return the true and false positive rates, and the precision."""
        return {
            "TPR": format_percent(roc_curve.recall[point_index]),
            "FPR": format_percent(roc_curve.false_positive_rate[point_index]),
            "Precision": format_percent(roc_curve.compute_precision(point_index)),
        }


class CumulativeGainsPanel(_ThresholdCurvePanel):
    """The cumulative gains curve."""

    is_roc = False

    def format_figures(self, roc_curve: RocCurve, point_index: int) -> dict[str, str]:
        """Return the selected share of the rows, the captured share of the positives, and the lift."""
        return {
            "Rows": format_percent(roc_curve.selected_fraction[point_index]),
            "Captured": format_percent(roc_curve.recall[point_index]),
            "Lift": f"{roc_curve.compute_precision(point_index) / roc_curve.base_rate:.1f}×",
        }


ROC_VIEW = View(
    id="roc",
    title="ROC curve",
    description="The true positive rate against the false positive rate, at each decision threshold",
    page=Page.EVALUATE,
    create_panel=RocPanel,
    is_applicable=has_positive_class,
)
CUMULATIVE_GAINS_VIEW = View(
    id="cumulative gains",
    title="Cumulative gains",
    description="The proportion of the positive class that the most probable rows capture",
    page=Page.EVALUATE,
    create_panel=CumulativeGainsPanel,
    is_applicable=has_positive_class,
)
