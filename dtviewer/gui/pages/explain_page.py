"""The Explain page."""

from dtviewer.gui.pages.card_page import CardPage
from dtviewer.gui.views.panels.decision_boundary import DECISION_BOUNDARY_VIEW
from dtviewer.gui.views.panels.dependence import DEPENDENCE_VIEW
from dtviewer.gui.views.panels.ensemble_trees import ENSEMBLE_TREES_VIEW
from dtviewer.gui.views.panels.importance import IMPORTANCE_VIEW
from dtviewer.gui.views.panels.root_splits import ROOT_SPLITS_VIEW
from dtviewer.gui.views.panels.shap import SHAP_SUMMARY_VIEW
from dtviewer.gui.views.view import Page
from dtviewer.gui.views.view_manager import ViewManager

_DEFAULT_ROW = 0


class ExplainPage(CardPage):
    """Four cards: the attributes that matter and how, above one row's prediction and its SHAP values."""

    def __init__(self, view_manager: ViewManager) -> None:
        super().__init__(
            view_manager,
            Page.EXPLAIN,
            view_groups=[
                (IMPORTANCE_VIEW, SHAP_SUMMARY_VIEW, ROOT_SPLITS_VIEW),
                (DEPENDENCE_VIEW, DECISION_BOUNDARY_VIEW, ENSEMBLE_TREES_VIEW),
            ],
        )
        self._selection = view_manager.context.selection
        self._is_visit_started = False
        self._has_default_row = False  # the selected row is the one that this page chose
        view_manager.page_changed.connect(self._update_default_row)
        self._session.model_settled.connect(self._update_default_row)
        self._selection.traced_sample_changed.connect(self._on_traced_sample_changed)
        self._update_default_row()

    def _update_default_row(self) -> None:
        """Select the first row for the length of a visit, unless there is a selection or the table is a lesson."""
        fitted_model = self._session.final_model
        selection = self._selection
        if self._view_manager.current_page is not Page.EXPLAIN:
            self._is_visit_started = False
            if self._has_default_row:
                selection.trace_row(None)
        elif fitted_model and not self._is_visit_started:
            self._is_visit_started = True
            has_selection = selection.traced_row is not None or selection.traced_values is not None
            if not has_selection and not fitted_model.uses_lesson_presentation:
                self._has_default_row = True
                selection.trace_row(_DEFAULT_ROW)

    def _on_traced_sample_changed(self) -> None:
        if self._selection.traced_row != _DEFAULT_ROW:
            self._has_default_row = False
