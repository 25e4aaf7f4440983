"""The view of the confusion matrix."""

import numpy as np

from dtviewer.errors import Error
from dtviewer.formatting import format_count, quote_text
from dtviewer.gui.common.widgets import ElidedLabel
from dtviewer.gui.state.selection import RowSelection
from dtviewer.gui.views.panel import PanelContext
from dtviewer.gui.views.score_panel import ScorePanel
from dtviewer.gui.views.table_actions import list_table_actions
from dtviewer.gui.views.view import Page, View
from dtviewer.model.evaluation.evaluation import Evaluation
from dtviewer.scene.charts.evaluation_charts import build_evaluation_chart
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.text.diagnostics.score_text import describe_decision_rule


class ConfusionMatrixPanel(ScorePanel):
    """Counts the rows by actual and predicted class. A click on a cell selects its rows."""

    def __init__(self, context: PanelContext, title: str) -> None:
        super().__init__(context, title)
        self.caption = ElidedLabel(muted=True)
        self.body_layout.addWidget(self.caption)
        self.copy_actions = list_table_actions(self)
        self.chart.enable_keyboard_selection()
        self.chart.region_clicked.connect(self._select_cell_rows)

    def build_chart(self, evaluation: Evaluation) -> Chart:
        """Return the confusion matrix."""
        if not evaluation.target.is_categorical:
            raise Error("A confusion matrix needs a categorical target.")
        return build_evaluation_chart(evaluation)

    def update_controls(self, evaluation: Evaluation) -> None:
        """Say how a class is predicted, as the threshold on the curves has no effect until it is applied."""
        if evaluation.decision_threshold:
            self.caption.setText(describe_decision_rule(evaluation.target, evaluation.decision_threshold))
            return
        has_costs = len(evaluation.dataset.relative_costs) > 0
        rule = "the class with the lowest expected cost" if has_costs else "the most probable class"
        self.caption.setText(f"The prediction is {rule}.")

    def _select_cell_rows(self, cell: tuple[int, int]) -> None:
        """Select the rows in `cell` of the confusion matrix, given as (actual class, predicted class)."""
        evaluation = self.evaluation_state.evaluation
        if not evaluation:
            return
        if evaluation.rows is None:
            self.services.status_bar.show_message("Those rows belong to the test file, so they cannot be selected.")
        elif self.session.final_model:
            is_in_cell = (evaluation.y_true == cell[0]) & (evaluation.y_pred == cell[1])
            rows = np.unique(evaluation.rows[is_in_cell])
            actual, predicted = (evaluation.target.display_labels[code] for code in cell)
            self.selection.select_rows(RowSelection(rows, f"are {actual} and were predicted as {predicted}"))
            self.services.status_bar.show_message(
                f"The table now shows the {format_count(len(rows), 'row')} of {quote_text(actual)} "
                f"predicted as {quote_text(predicted)}."
            )


CONFUSION_MATRIX_VIEW = View(
    id="accuracy",
    title="Confusion matrix",
    description="The scored rows by actual and predicted class. Click a cell to show its rows in the table",
    page=Page.EVALUATE,
    create_panel=ConfusionMatrixPanel,
    is_applicable=lambda fitted_model: not fitted_model.is_regression,
)
