"""The pinned model and its comparison with the current one, which is computed only while something needs it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtWidgets import QWidget

from dtviewer.document.document import Document, PinnedTree
from dtviewer.document.edits.model_import import regrow_imported_model
from dtviewer.document.edits.pinning import is_current_model_pinned, restore_pinned_model, swap_pinned_model
from dtviewer.errors import Error
from dtviewer.gui.common.jobs import JobKind
from dtviewer.gui.state.evaluation_state import EvaluationState
from dtviewer.gui.state.session import FitPipelineCache, Session
from dtviewer.model.training.trainer import StageCache
from dtviewer.progress import Progress
from dtviewer.storage.atomic_write import get_file_signature
from dtviewer.text.model_comparison import CURRENT_ROLE, PINNED_ROLE, ComparisonInput, ModelComparison, compare_models

_STOPPED_MESSAGE = "The comparison was stopped."
_NO_SCORE_MESSAGE = "The current model has no score, because its validation failed or was stopped."


class ComparisonState(QObject):
    """Pins models, and keeps the comparison up to date while an observer is visible.

    Attributes:
        comparison: The latest comparison, of the pinned model and then the current one. It is kept while `is_stale`,
            so that the page does not flicker. None if nothing is pinned, or the first is pending, or it failed.
        error_message: Why there is no comparison; "" if one is pending.
    """

    changed = Signal()

    def __init__(self, session: Session, evaluation_state: EvaluationState) -> None:
        super().__init__(session)
        self._session = session
        self._evaluation_state = evaluation_state
        self.comparison: ModelComparison | None = None
        self.error_message = ""
        self.is_stale = True
        self._pinned_tree: PinnedTree | None = None
        self._observers: list[QWidget] = []
        self._pipeline_cache = FitPipelineCache()
        self._stage_cache = StageCache()
        session.opened.connect(self._reset_state)
        session.changed.connect(self._sync_pinned_tree)
        evaluation_state.changed.connect(self._invalidate_comparison)
        session.member_changed.connect(self._invalidate_comparison)
        evaluation_state.evaluation_finished.connect(self._report_missing_score)

    @property
    def current_comparison(self) -> ModelComparison | None:
        """`comparison`, or None if it is stale."""
        return None if self.is_stale else self.comparison

    @property
    def is_observed(self) -> bool:
        """Whether a widget that shows the comparison is visible."""
        return any(observer.isVisible() for observer in self._observers)

    def add_observer(self, widget: QWidget) -> None:
        """Keep the comparison up to date whenever `widget` is visible. It must live as long as this object."""
        self._observers.append(widget)
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Start a deferred comparison when an observer is shown, and cancel a running one when the last is hidden."""
        if event.type() == QEvent.Type.Show:
            self.start_comparison()
        elif event.type() == QEvent.Type.Hide and not event.spontaneous() and not self.is_observed:
            self._session.jobs.cancel_jobs(JobKind.COMPARE_TREES)
        return False

    def pin_current_model(self) -> bool:
        """Pin the current model in place of any other. Return False if an open editor's input prevents it."""
        return self._apply_edit(lambda document: document.pin_tree(document), "Pin")

    def pin_variant(self, **settings: object) -> None:
        """Pin the model that `settings` would give, leaving the current one as it is."""
        self._apply_edit(lambda document: document.pin_tree(document.with_settings(**settings)), "Pin")

    def regrow_imported_model(self) -> bool:
        """Pin the imported model, and grow one like it. Return False if an open editor's input prevents it."""
        try:
            return self._apply_edit(regrow_imported_model, "Regrow")
        except Error as error:
            self._session.jobs.failed.emit(str(error))
            return False

    def unpin_model(self) -> None:
        """Discard the pinned model."""
        self._apply_edit(lambda document: replace(document, pinned=None), "Unpin")

    def swap_models(self) -> None:
        """Make the pinned model current, and pin the one that was."""
        self._apply_edit(swap_pinned_model, "Swap models")

    def restore_pinned_model(self) -> None:
        """Make the pinned model current. It stays pinned."""
        self._apply_edit(restore_pinned_model, "Revert to the pinned model")

    def start_comparison(self) -> bool:
        """Start the job if the comparison is stale and the current model is scored. Return whether it is running."""
        session = self._session
        if session.jobs.has_running_job(JobKind.COMPARE_TREES):
            return True
        is_scored = session.final_model is not None and self._evaluation_state.score_summary is not None
        if not (self.is_stale and is_scored and session.document.pinned):
            return False
        session.jobs.start_job(
            JobKind.COMPARE_TREES,
            "Comparing",
            self.create_comparison_task(),
            self._set_result,
            on_error=self._on_error,
            on_stop=partial(self._show_message, _STOPPED_MESSAGE),
        )
        if self.error_message:
            self._show_message("")
        return session.jobs.has_running_job(JobKind.COMPARE_TREES)

    def create_comparison_task(self) -> Callable[[Progress], ModelComparison]:
        """Return a job's task that fits the pinned model and compares it with the final one. Both must exist."""
        document = self._session.document
        pinned_document = document.get_pinned_document()
        assert pinned_document, "document.pinned is None"
        current_pipeline, current_model = self._session.require_final_model()
        evaluation_state = self._evaluation_state
        current_input = ComparisonInput(current_model, evaluation_state.evaluation, document.edits, CURRENT_ROLE)
        test_file = evaluation_state.test_file
        pinned_config = replace(pinned_document.config, display_names=document.config.display_names)
        member_index = pinned_document.display_options.member_index
        table_state = pinned_document.table_state
        is_current_pinned = is_current_model_pinned(document)
        pipeline_cache = self._pipeline_cache
        stage_cache = self._stage_cache

        def fit_pinned_model(progress: Progress) -> ComparisonInput:
            if is_current_pinned:
                return current_input._replace(role=PINNED_ROLE)
            if table_state == document.table_state:
                copy_pipeline = current_pipeline.copy_with_dataset_cache
                fit_pipeline = stage_cache.get_or_compute("pipeline", current_pipeline, copy_pipeline)
            else:
                fit_pipeline = pipeline_cache.get_pipeline(table_state)
            model = fit_pipeline.fit(pinned_config, progress, member_index)
            evaluation = evaluation_state.evaluate_model(fit_pipeline, model, test_file, progress)
            return ComparisonInput(model, evaluation, pinned_document.edits, PINNED_ROLE)

        def compare_with_pinned(progress: Progress) -> ModelComparison:
            test_file_signature = get_file_signature(test_file.path) if test_file else None
            cache_key = (table_state, pinned_config, member_index, test_file, test_file_signature)
            pinned_input = stage_cache.get_or_compute("pinned", cache_key, partial(fit_pinned_model, progress))
            return compare_models([pinned_input, current_input], progress)

        return compare_with_pinned

    def _apply_edit(self, edit_document: Callable[[Document], Document], label: str) -> bool:
        """Commit any open editor, and apply `edit_document` as the undo step `label`. Return whether it was applied."""
        if not self._session.commit_editors():
            return False
        self._session.apply_change(edit_document(self._session.document), label)
        return True

    def _reset_state(self) -> None:
        self.comparison = None
        self._pipeline_cache = FitPipelineCache()
        self._stage_cache = StageCache()

    def _sync_pinned_tree(self) -> None:
        pinned_tree = self._session.document.pinned
        if pinned_tree != self._pinned_tree:
            self._pinned_tree = pinned_tree
            if pinned_tree is None:
                self._reset_state()
            self._invalidate_comparison()

    def _invalidate_comparison(self) -> None:
        self._session.jobs.cancel_jobs(JobKind.COMPARE_TREES)
        self.is_stale = True
        self.error_message = self._session.error_message
        if self.error_message or not self.is_observed:
            self.comparison = None
        if self.is_observed:
            self.start_comparison()
        self.changed.emit()

    def _report_missing_score(self) -> None:
        if self._evaluation_state.score_summary is None:
            self._show_message(_NO_SCORE_MESSAGE)

    def _set_result(self, comparison: ModelComparison) -> None:
        self.comparison = comparison
        self.is_stale = False
        self.changed.emit()

    def _on_error(self, error: Error) -> None:
        self.is_stale = False  # the same inputs would fail again
        self._show_message(f"The pinned model cannot be fitted or scored. {error}")

    def _show_message(self, message: str) -> None:
        self.comparison = None
        self.error_message = message
        self.changed.emit()
