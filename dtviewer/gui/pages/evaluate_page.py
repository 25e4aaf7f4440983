"""The Evaluate page."""

from dtviewer.gui.pages.card_page import CardPage
from dtviewer.gui.views.panels.confusion_matrix import CONFUSION_MATRIX_VIEW
from dtviewer.gui.views.panels.profit import PROFIT_VIEW
from dtviewer.gui.views.panels.ranking_scores import CALIBRATION_VIEW, DECILES_VIEW, KS_VIEW
from dtviewer.gui.views.panels.regression_errors import PREDICTED_AGAINST_ACTUAL_VIEW
from dtviewer.gui.views.panels.threshold_curves import CUMULATIVE_GAINS_VIEW, ROC_VIEW
from dtviewer.gui.views.requirement_state import RequirementState
from dtviewer.gui.views.view import Page
from dtviewer.gui.views.view_manager import ViewManager


class EvaluatePage(CardPage):
    """The cards of the Evaluate page."""

    def __init__(self, view_manager: ViewManager) -> None:
        context = view_manager.context
        super().__init__(
            view_manager,
            Page.EVALUATE,
            large_views=[CONFUSION_MATRIX_VIEW, PREDICTED_AGAINST_ACTUAL_VIEW],
            view_groups=[(ROC_VIEW, KS_VIEW, CALIBRATION_VIEW), (CUMULATIVE_GAINS_VIEW, DECILES_VIEW, PROFIT_VIEW)],
            requirement_state=RequirementState(
                context.services, context.session, "chart-line", "see scores and charts"
            ),
        )
