"""The views of the KS statistic, of calibration and of the decile table."""

from dtviewer.formatting import format_percent
from dtviewer.gui.views.panel import PanelContext
from dtviewer.gui.views.score_panel import ScorePanel
from dtviewer.gui.views.table_actions import list_table_actions
from dtviewer.gui.views.view import Page, View, has_positive_class
from dtviewer.model.evaluation.evaluation import Evaluation
from dtviewer.model.inspection.calibration import compute_mean_probability
from dtviewer.scene.charts.calibration_chart import build_calibration_chart
from dtviewer.scene.charts.roc_charts import build_ks_chart
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.tables.decile_table import build_decile_table
from dtviewer.text.diagnostics.score_text import format_probability


class KsPanel(ScorePanel):
    """The cumulative shares of the positives and of the negatives, with the figures where they differ most."""

    def __init__(self, context: PanelContext, title: str) -> None:
        super().__init__(context, title)
        self.copy_actions = list_table_actions(self)
        self.body_layout.addWidget(self.figure_row)

    def build_chart(self, evaluation: Evaluation) -> Chart:
        """Return the two curves."""
        return build_ks_chart(evaluation)

    def update_controls(self, evaluation: Evaluation) -> None:
        """Show the threshold and the rates at the largest distance."""
        roc_curve = evaluation.require_roc_curve()
        index = roc_curve.ks_index
        figures = {}
        if index:
            figures["Threshold"] = format_probability(roc_curve.compute_decision_threshold(index))
            figures["TPR"] = format_percent(roc_curve.recall[index])
            figures["FPR"] = format_percent(roc_curve.false_positive_rate[index])
        self.figure_row.set_figures(figures)


class CalibrationPanel(ScorePanel):
    """The observed rate against the predicted probability, with the overall figure of each."""

    def __init__(self, context: PanelContext, title: str) -> None:
        super().__init__(context, title)
        self.copy_actions = list_table_actions(self)
        self.body_layout.addWidget(self.figure_row)

    def build_chart(self, evaluation: Evaluation) -> Chart:
        """Return the calibration chart."""
        return build_calibration_chart(evaluation)

    def update_controls(self, evaluation: Evaluation) -> None:
        """Show the mean probability and the overall rate."""
        figures = {
            "Mean probability": format_probability(compute_mean_probability(evaluation)),
            "Observed": format_probability(evaluation.require_roc_curve().base_rate),
        }
        self.figure_row.set_figures(figures)


class DecilesPanel(ScorePanel):
    """The decile table."""

    def __init__(self, context: PanelContext, title: str) -> None:
        super().__init__(context, title)
        self.copy_actions = list_table_actions(self)

    def build_chart(self, evaluation: Evaluation) -> Chart:
        """Return the table."""
        return build_decile_table(evaluation)


KS_VIEW = View(
    id="ks",
    title="KS",
    description="The Kolmogorov–Smirnov statistic: the largest lead of the captured positives over the negatives",
    page=Page.EVALUATE,
    create_panel=KsPanel,
    is_applicable=has_positive_class,
)
CALIBRATION_VIEW = View(
    id="calibration",
    title="Calibration",
    description="The observed rate against the predicted probability. Accurate probabilities lie on the dashed line",
    page=Page.EVALUATE,
    create_panel=CalibrationPanel,
    is_applicable=has_positive_class,
)
DECILES_VIEW = View(
    id="deciles",
    title="Deciles",
    description="Each tenth of the scored rows, from the highest prediction down",
    page=Page.EVALUATE,
    create_panel=DecilesPanel,
    is_applicable=lambda fitted_model: fitted_model.is_regression or fitted_model.positive_class is not None,
)
