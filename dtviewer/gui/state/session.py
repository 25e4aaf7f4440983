"""The open document and its fitted model. Every change goes through the session, and the panes observe its signals."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
from PySide6.QtCore import QObject, QTimer, Signal

from dtviewer.data.edits import TableEdits
from dtviewer.data.preprocessing.preparation import TableState
from dtviewer.document.document import DisplayOptions, Document
from dtviewer.document.edits.model_constraints import constrain_edit
from dtviewer.document.edits.model_rebinding import has_empty_target
from dtviewer.errors import Error
from dtviewer.gui.common.jobs import JobKind, JobRunner
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.state.history import UndoHistory
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.measures import Measures
from dtviewer.progress import Progress
from dtviewer.scene.theme import THEMES, get_class_colours

_PREVIEW_THRESHOLD_CELLS = 1_500_000  # a larger table gets a preview tree before the full fit
_SETTLE_DELAY_MS = 40


class FitPipelineCache:
    """Caches the FitPipeline of the most recently requested table state."""

    def __init__(self) -> None:
        self._entry: tuple[TableState, FitPipeline] | None = None

    def get_pipeline(self, table_state: TableState) -> FitPipeline:
        """Return the FitPipeline for `table_state`, preparing its frame on a cache miss."""
        entry = self._entry  # read once, because another thread may replace it
        if entry is None or entry[0] != table_state:
            entry = (table_state, FitPipeline(table_state.prepare_frame()))
            self._entry = entry
        return entry[1]


class Session(QObject):
    """Holds the open document, and refits its tree in the background when it changes."""

    opened = Signal()
    changed = Signal()  # the document
    frame_changed = Signal()
    model_changed = Signal()
    model_settled = Signal()  # shortly after model_changed, when secondary jobs no longer delay drawing the tree
    # These replace the two above when `fitted_model` only displays another member of the same ensemble.
    member_changed = Signal()
    member_settled = Signal()
    display_options_changed = Signal()
    appearance_changed = Signal()
    availability_changed = Signal()  # the results of `satisfies`; it precedes the signal of its cause

    def __init__(self, jobs: JobRunner, parent: QObject) -> None:
        super().__init__(parent)
        self.jobs = jobs
        self.history: UndoHistory | None = None  # None until a document is opened
        self.fit_pipeline: FitPipeline | None = None  # of `frame`
        self.fitted_model: FittedModel | None = None
        self.error_message = ""  # why there is no model
        self.is_stopped = False  # by the user, before there was a model
        self.frame = pd.DataFrame()  # the displayed table
        self.frame_state: TableState | None = None  # of `frame`, once it is prepared; the document may be newer
        # Each callback commits the text in an open editor, and returns whether it was accepted.
        self.commit_callbacks: list[Callable[[], bool]] = []
        self._satisfied_requirement = Requirement.GROWN_MODEL  # the highest one
        self._pipeline_cache = FitPipelineCache()
        self._is_changing_member = False  # the running fit keeps the ensemble of `fitted_model`
        self._is_model_settled = True  # `model_settled` has been emitted for the latest `model_changed`
        self._settle_timer = QTimer(self, singleShot=True, interval=_SETTLE_DELAY_MS)
        self._settle_timer.timeout.connect(self._on_settle_timeout)

    @property
    def document(self) -> Document:
        """The current document. One must be open."""
        assert self.history, "history is None: no document is open"
        return self.history.document

    @property
    def display_options(self) -> DisplayOptions:
        """The display options of the current document."""
        return self.document.display_options

    @property
    def frame_edits(self) -> TableEdits:
        """The cell edits that have been applied to `frame`."""
        return self.frame_state.edits if self.frame_state else TableEdits()

    @property
    def final_model(self) -> FittedModel | None:
        """`fitted_model`, or None if it is a preview or a newer model is being fitted."""
        fitted_model = self.fitted_model
        is_outdated = self.jobs.has_running_job(JobKind.FIT_MODEL) and not self._is_changing_member
        if fitted_model is None or fitted_model.is_preview or is_outdated:
            return None
        return fitted_model

    def require_final_model(self) -> tuple[FitPipeline, FittedModel]:
        """Return `fit_pipeline` and `final_model`. Raises `Error` with the reason if either is None."""
        fitted_model = self.final_model
        if not self.fit_pipeline or not fitted_model:
            raise Error(self.missing_model_message)
        return self.fit_pipeline, fitted_model

    @property
    def missing_model_message(self) -> str:
        """Why there is no final model: the error, or else the work in progress."""
        return self.error_message or f"{self._fit_activity}…"

    @property
    def _fit_activity(self) -> str:
        return "Loading the model" if self.history and self.document.config.imported_model else "Growing the tree"

    def satisfies(self, requirement: Requirement) -> bool:
        """Return whether both the document and `fitted_model`, which may be older, satisfy `requirement`."""
        return requirement <= self._satisfied_requirement

    @property
    def is_settling(self) -> bool:
        """Whether `model_settled` or `member_settled` is pending."""
        return self._settle_timer.isActive()

    @property
    def is_idle(self) -> bool:
        """Whether no job is running and the session is not settling."""
        return not self.jobs.running_jobs and not self.is_settling

    def pin_class_colours(self) -> Document:
        """Return the document with explicit class colours, so that adding or removing a class changes no other's."""
        document = self.document
        if self.fitted_model is None or self.fitted_model.target.is_ordered:
            return document
        target = self.fitted_model.target
        custom_colours = document.display_options.colours
        class_colours = get_class_colours(target, self.fitted_model.positive_class, custom_colours, THEMES["light"])
        colours_by_label = dict(zip(target.labels, class_colours, strict=True))
        return document.with_display_options(colours={**custom_colours, **colours_by_label})

    def commit_editors(self) -> bool:
        """Commit every open editor to the document, even if one fails. Return whether all were accepted."""
        accepted_flags = [commit() for commit in self.commit_callbacks]
        return all(accepted_flags)

    def open_document(self, document: Document) -> None:
        """Switch to `document` with a new undo history, and start fitting it."""
        self.history = UndoHistory(document)
        self.fit_pipeline = None
        self.fitted_model = None
        self.error_message = ""
        self.frame = document.table_state.select_source_columns()
        self.frame_state = None
        self._pipeline_cache = FitPipelineCache()
        self.start_fit()
        self._update_availability()
        for signal in (self.opened, self.changed, self.frame_changed, self.model_changed):
            signal.emit()

    def apply_change(self, document: Document, label: str, *, mergeable: bool = False) -> None:
        """Make `document` current as the undo step `label`, unless it is unchanged. See `UndoHistory.push`.

        A change that an imported model cannot follow is reported as an error, and is not applied.
        """
        assert self.history, "history is None: no document is open"
        previous_document = self.document
        try:
            document = constrain_edit(previous_document, document)
        except Error as error:
            self.jobs.failed.emit(str(error))
            return
        if document != previous_document:
            self.history.push(document, label, mergeable=mergeable)
            self._propagate_change(previous_document)

    def update_settings(self, label: str, *, mergeable: bool = False, **settings: Any) -> None:
        """Change the model's `settings`, as the undo step `label`."""
        self.apply_change(
            self._keep_positive_class(self.document.with_settings(**settings)), label, mergeable=mergeable
        )

    def update_display_options(self, label: str, **display_options: Any) -> None:
        """Change `display_options`, as the undo step `label`."""
        self.apply_change(self.document.with_display_options(**display_options), label)

    def update_measures(self, label: str, measures: Measures) -> None:
        """Replace the document's `measures`, as the undo step `label`. Nothing is regrown."""
        self.apply_change(self._keep_positive_class(replace(self.document, measures=measures)), label)

    def _keep_positive_class(self, document: Document) -> Document:
        """Return `document` with the displayed positive class made explicit, unless the user has just reset it."""
        is_reset = self.document.config["positive"] is not None
        return document if is_reset or not self.fitted_model else document.keep_positive_class(self.fitted_model)

    def show_member(self, member_index: int) -> None:
        """Put the ensemble's tree at `member_index` on the canvas."""
        document = self.document.with_display_options(member_index=member_index, visible_branch_counts={}, focus=())
        self.apply_change(document, "Show another tree", mergeable=True)

    def move_in_history(self, offset: int) -> None:
        """Undo if `offset` is -1, or redo if it is 1."""
        assert self.history, "history is None: no document is open"
        self.commit_editors()
        previous_document = self.document
        self.history.move_index(offset)
        self._propagate_change(previous_document)

    def start_fit(self) -> None:
        """Start the job that prepares the frame and fits the current document, replacing any running fit."""
        self._is_changing_member = False
        document = self.document
        pipeline_cache = self._pipeline_cache

        def fit_document(progress: Progress) -> FittedModel:
            fit_pipeline = pipeline_cache.get_pipeline(document.table_state)
            self.jobs.call_in_gui_thread(progress, partial(self._set_frame, document.table_state, fit_pipeline))
            if fit_pipeline.frame.size > _PREVIEW_THRESHOLD_CELLS:
                preview = fit_pipeline.fit_preview(document.config, progress)
                if preview:
                    self.jobs.call_in_gui_thread(progress, partial(self._set_model, preview))
            return fit_pipeline.fit(document.config, progress, document.display_options.member_index)

        self.is_stopped = False
        self._settle_timer.stop()
        self.jobs.cancel_jobs(JobKind.PREPARE_FRAME)
        self.jobs.start_job(
            JobKind.FIT_MODEL,
            self._fit_activity,
            fit_document,
            self._set_model,
            on_error=self._on_fit_error,
            on_stop=self._on_fit_stopped,
        )

    def _start_member_change(self, fit_pipeline: FitPipeline) -> None:
        """Start the job that gets the document's member from `fit_pipeline`, which fitted the final model."""
        document = self.document
        self._is_changing_member = True
        self._settle_timer.stop()
        self.jobs.start_job(
            JobKind.FIT_MODEL,
            self._fit_activity,
            partial(fit_pipeline.fit, document.config, member_index=document.display_options.member_index),
            self._set_member,
            on_error=self._on_fit_error,
            on_stop=self._on_fit_stopped,
        )

    def _propagate_change(self, previous_document: Document) -> None:
        """Refit or notify the observers, according to what differs from `previous_document`."""
        table_state = self.document.table_state
        # A stale frame would let the user edit a cell of another table, or under another column's name.
        is_other_table = previous_document.table is not table_state.table
        if is_other_table or previous_document.table_state.columns != table_state.columns:
            self._show_source_columns(table_state)
        is_other_member = previous_document.display_options.member_index != self.display_options.member_index
        if _get_fit_inputs(previous_document) != _get_fit_inputs(self.document):
            self.start_fit()
        elif is_other_member and self.fit_pipeline and self.final_model:
            self._start_member_change(self.fit_pipeline)
        elif is_other_member:
            self.start_fit()
        elif previous_document.display_options != self.display_options:
            self.display_options_changed.emit()
        self._update_availability()
        self.changed.emit()

    def _update_availability(self) -> None:
        requirement = _find_satisfied_requirement(self.document, self.fitted_model)
        if requirement is not self._satisfied_requirement:
            self._satisfied_requirement = requirement
            self.availability_changed.emit()

    def _show_source_columns(self, table_state: TableState) -> None:
        """Show the columns of `table_state` immediately, until a job has applied their types and edits."""
        self.frame = table_state.select_source_columns()
        self.frame_state = None
        self.fit_pipeline = None
        self.frame_changed.emit()

    def _set_frame(self, table_state: TableState, fit_pipeline: FitPipeline) -> None:
        self.frame = fit_pipeline.frame
        self.frame_state = table_state
        self.fit_pipeline = fit_pipeline
        self.frame_changed.emit()

    def _set_model(self, fitted_model: FittedModel | None, error_message: str = "") -> None:
        self.fitted_model = fitted_model
        self.error_message = error_message
        self._is_model_settled = False
        self._update_availability()
        self.model_changed.emit()
        self._settle_timer.start()

    def _set_member(self, fitted_model: FittedModel) -> None:
        self.fitted_model = fitted_model
        self.member_changed.emit()
        self._settle_timer.start()

    def _on_settle_timeout(self) -> None:
        """Emit `model_settled` or `member_settled`, or wait again if the tree scene is still being built."""
        if self.jobs.has_running_job(JobKind.BUILD_TREE_SCENE):
            self._settle_timer.start()
        elif self._is_model_settled:
            self.member_settled.emit()
        else:
            self._is_model_settled = True
            self.model_settled.emit()

    def _on_fit_error(self, error: Error) -> None:
        self._set_model(None, str(error))

    def _on_fit_stopped(self) -> None:
        """Keep the document and prepare its frame, but clear the model, which belongs to an earlier document."""
        document = self.document
        pipeline_cache = self._pipeline_cache
        self.is_stopped = True
        self._set_model(None, "Stopped. Your table and settings are as you left them.")
        set_frame = partial(self._set_frame, document.table_state)
        self.jobs.start_job(
            JobKind.PREPARE_FRAME, "", lambda _: pipeline_cache.get_pipeline(document.table_state), set_frame
        )


def _find_satisfied_requirement(document: Document, fitted_model: FittedModel | None) -> Requirement:
    """Return the highest requirement that `document` satisfies, and `fitted_model` too unless it is None."""
    requirements = [Requirement.GROWN_MODEL]
    if document.config.imported_model:
        requirements.append(Requirement.ROWS if has_empty_target(document) else Requirement.TARGET)
        if not document.row_count:
            requirements.append(Requirement.NONE)
    if fitted_model and fitted_model.model_import:
        requirements.append(Requirement.TARGET if fitted_model.training_context else Requirement.ROWS)
        if not fitted_model.table_values.shape[1]:
            requirements.append(Requirement.NONE)
    return min(requirements)


def _get_fit_inputs(document: Document) -> tuple[Hashable | TableEdits, ...]:
    """Return the parts of `document` that determine its fitted model, whichever member is displayed."""
    return document.table, document.edits, document.config
