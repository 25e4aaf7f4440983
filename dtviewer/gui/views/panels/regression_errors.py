"""The views of a regression's errors: predicted against actual values, and the residuals."""

from dtviewer.errors import Error
from dtviewer.gui.views.panel import PanelContext
from dtviewer.gui.views.score_panel import ScorePanel
from dtviewer.gui.views.view import Page, View
from dtviewer.model.evaluation.evaluation import Evaluation
from dtviewer.scene.charts.evaluation_charts import build_evaluation_chart
from dtviewer.scene.charts.residual_chart import build_residual_chart
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.text.labels.plain_language import format_rounded_value, format_with_unit


class PredictedAgainstActualPanel(ScorePanel):
    """A scatter plot of the predicted values against the actual ones."""

    def build_chart(self, evaluation: Evaluation) -> Chart:
        """Return the scatter plot."""
        return build_evaluation_chart(evaluation)


class ResidualsPanel(ScorePanel):
    """A histogram of the residuals, with the RMSE and the MAE."""

    def __init__(self, context: PanelContext, title: str) -> None:
        super().__init__(context, title)
        self.body_layout.addWidget(self.figure_row)

    def build_chart(self, evaluation: Evaluation) -> Chart:
        """Return the histogram."""
        if evaluation.target.is_categorical:
            raise Error("Residuals need a numeric target.")
        return build_residual_chart(evaluation)

    def update_controls(self, evaluation: Evaluation) -> None:
        """Show the RMSE and the MAE."""
        target = evaluation.target
        errors = {"RMSE": evaluation.rmse, "MAE": evaluation.mae}
        self.figure_row.set_figures(
            {label: format_with_unit(target, format_rounded_value(target, error)) for label, error in errors.items()}
        )


PREDICTED_AGAINST_ACTUAL_VIEW = View(
    id="predicted against actual",
    title="Predicted against actual",
    description="Each scored row's predicted value against its actual value",
    page=Page.EVALUATE,
    create_panel=PredictedAgainstActualPanel,
    is_applicable=lambda fitted_model: fitted_model.is_regression,
)
RESIDUALS_VIEW = View(
    id="residuals",
    title="Residuals",
    description="The distribution of actual minus predicted values",
    page=Page.EVALUATE,
    create_panel=ResidualsPanel,
    is_applicable=lambda fitted_model: fitted_model.is_regression,
)
