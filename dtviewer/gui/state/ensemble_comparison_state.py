"""The comparison of a tree with ensembles, which runs on request and lasts while its data and settings do."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from dtviewer.data.preprocessing.preparation import TableState
from dtviewer.errors import Error
from dtviewer.gui.common.jobs import JobKind
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.state.session import Session
from dtviewer.model.evaluation.comparison_configs import ComparedConfigs, is_comparison_current, list_compared_configs
from dtviewer.model.evaluation.ensemble_comparison import EnsembleComparison, compare_with_ensembles
from dtviewer.progress import Progress
from dtviewer.text.ensemble_comparison_text import get_model_title

_STOPPED_MESSAGE = "The comparison was stopped."


class EnsembleComparisonState(QObject):
    """Runs the comparison. A stale result is hidden but kept, so that Undo shows it again."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._table_state: TableState | None = None  # of the latest run; None if there has been none
        self._configs: ComparedConfigs = {}
        self._comparison: EnsembleComparison | None = None
        self._error_message = ""
        self.is_stale = False  # the document has changed since the latest run
        session.opened.connect(self._reset_state)
        session.changed.connect(self._update_staleness)
        session.model_changed.connect(self.changed)

    @property
    def comparison(self) -> EnsembleComparison | None:
        """The models that have been scored so far, or None if there are none or they are stale."""
        return None if self.is_stale else self._comparison

    @property
    def error_message(self) -> str:
        """Why the latest run ended early; "" if it did not, or if it is stale."""
        return "" if self.is_stale else self._error_message

    @property
    def is_running(self) -> bool:
        """Whether models are being scored."""
        return self._session.jobs.has_running_job(JobKind.COMPARE_ENSEMBLES)

    @property
    def can_start(self) -> bool:
        """Whether the document's model has been grown here, and no comparison is running."""
        is_grown = self._session.final_model is not None and self._session.satisfies(Requirement.GROWN_MODEL)
        return is_grown and not self.is_running

    def start_comparison(self) -> None:
        """Start the job that scores every model, if `can_start`. Models that an earlier run scored are cached."""
        session = self._session
        if not session.commit_editors() or not self.can_start:
            return
        fit_pipeline, fitted_model = session.require_final_model()
        self._table_state = session.document.table_state
        self._configs = list_compared_configs(fitted_model.training.config)
        self._comparison = None
        self._error_message = ""
        self.is_stale = False

        def compare_models(progress: Progress) -> EnsembleComparison:
            def post_comparison(comparison: EnsembleComparison) -> None:
                if not comparison.is_complete:
                    session.jobs.call_in_gui_thread(progress, partial(self._set_comparison, comparison))

            return compare_with_ensembles(fit_pipeline, fitted_model, progress, post_comparison)

        session.jobs.start_job(
            JobKind.COMPARE_ENSEMBLES,
            "Comparing models",
            compare_models,
            self._set_comparison,
            on_error=self._on_error,
            on_stop=partial(self._set_error_message, _STOPPED_MESSAGE),
        )
        self.changed.emit()

    def is_model_adopted(self, model_type: str) -> bool:
        """Return whether the document's model is the compared one of `model_type`."""
        return self._configs.get(model_type) == self._session.document.config

    def adopt_model(self, model_type: str) -> None:
        """Make the compared model of `model_type` the document's, as one undo step."""
        session = self._session
        if session.commit_editors() and self.comparison and not self.is_model_adopted(model_type):
            document = replace(session.document, config=self._configs[model_type])
            document = document.with_display_options(member_index=0, visible_branch_counts={}, focus=())
            session.apply_change(document, f"Use {get_model_title(model_type)}")

    def _cancel_job(self) -> None:
        self._session.jobs.cancel_jobs(JobKind.COMPARE_ENSEMBLES)
        self._session.jobs.changed.emit()

    def _reset_state(self) -> None:
        self._cancel_job()
        self._table_state = None
        self._configs = {}
        self._comparison = None
        self._error_message = ""
        self.is_stale = False

    def _update_staleness(self) -> None:
        if self._table_state is not None:
            document = self._session.document
            has_same_table = document.table_state == self._table_state
            self.is_stale = not (has_same_table and is_comparison_current(self._configs, document.config))
            if self.is_stale and self.is_running:
                self._cancel_job()
                self._error_message = _STOPPED_MESSAGE
        self.changed.emit()

    def _set_comparison(self, comparison: EnsembleComparison) -> None:
        self._comparison = comparison
        self.changed.emit()

    def _on_error(self, error: Error) -> None:
        self._set_error_message(str(error))

    def _set_error_message(self, message: str) -> None:
        self._error_message = message
        self.changed.emit()
