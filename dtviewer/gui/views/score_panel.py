"""The base class of the panels that evaluate the model on validation or test rows."""

from dtviewer.errors import Error
from dtviewer.gui.common.scene_view import ChartView
from dtviewer.gui.common.widgets import create_column_layout
from dtviewer.gui.views.figure_row import FigureRow
from dtviewer.gui.views.panel import Panel, PanelContext
from dtviewer.model.evaluation.evaluation import Evaluation
from dtviewer.scene.pages.page_layout import Chart, ExportableFactory


class ScorePanel(Panel):
    """A chart of the validation predictions, built synchronously so that a decision threshold can be dragged.

    Subclasses add their controls, and optionally `figure_row`, to `body_layout`.
    """

    def __init__(self, context: PanelContext, title: str) -> None:
        evaluation_state = context.evaluation_state
        super().__init__(context, title, evaluation_state.changed, evaluation_state.evaluation_finished)
        self.chart = ChartView(title)
        self.figure_row = FigureRow()
        self.body_layout = create_column_layout(self.chart, stretch_item=self.chart)
        self.setLayout(self.body_layout)

    def build_chart(self, evaluation: Evaluation) -> Chart:
        """Return the chart for `evaluation`, or raise `Error` if there is none."""
        raise NotImplementedError

    def update_controls(self, evaluation: Evaluation) -> None:
        """Update the widgets that accompany the chart of `evaluation`."""

    def clear_controls(self) -> None:
        """Clear the widgets that accompany the chart, as there is none."""
        self.figure_row.set_figures({})

    def create_figure_factory(self) -> ExportableFactory:
        """Return a factory for the chart of the current evaluation."""
        chart = self.build_chart(self.require_evaluation())
        return lambda _: chart

    def refresh(self) -> None:
        """Show the chart and its figures, or why there is none."""
        try:
            evaluation = self.require_evaluation()
            chart = self.build_chart(evaluation)
        except Error as error:
            self.clear_controls()
            self.chart.show_chart(None, str(error))
        else:
            self.update_controls(evaluation)
            self.chart.show_chart(chart)

    def require_evaluation(self) -> Evaluation:
        """Return the current evaluation, or raise `Error` with the reason that there is none."""
        if self.evaluation_state.evaluation:
            return self.evaluation_state.evaluation
        if self.evaluation_state.score_summary:
            raise Error("The table has too few rows to validate. Choose a test file to score the model.")
        raise Error(self.session.error_message or "The model has not been scored yet.")
