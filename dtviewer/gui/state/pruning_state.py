"""The validation curve of the current tree, and the requests of the sliders that prune along it."""

from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QSignalBlocker, Signal
from PySide6.QtWidgets import QSlider, QWidget

from dtviewer.gui.common.deferred_update import DeferredUpdate
from dtviewer.gui.common.jobs import JobKind
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.state.evaluation_state import EvaluationState
from dtviewer.gui.state.session import Session
from dtviewer.model.evaluation.model_evaluation import compute_validation_curve
from dtviewer.model.evaluation.validation_curve import ValidationCurve
from dtviewer.model.fitted_model import FittedModel


class PruningState(QObject):
    """Computes the curve while an observer is visible, and applies the size that a slider requests."""

    changed = Signal()

    def __init__(self, session: Session, evaluation_state: EvaluationState) -> None:
        super().__init__(session)
        self._session = session
        self.curve: ValidationCurve | None = None
        self._curve_tree: object = None  # the unpruned tree that `curve` belongs to
        self._curve_update = DeferredUpdate(self._start_curve_job, self)
        self._pending_settings: dict[str, Any] | None = None  # requested by a slider, and not yet applied
        session.model_changed.connect(self._on_model_changed)
        session.member_changed.connect(self.changed)
        evaluation_state.evaluation_finished.connect(self._curve_update.request)  # so that the score is not delayed
        session.jobs.changed.connect(self._commit_when_idle)
        session.commit_callbacks.append(self._commit_settings)

    @property
    def is_selectable(self) -> bool:
        """Whether a slider can choose among several sizes."""
        can_prune = self._session.satisfies(Requirement.GROWN_MODEL)
        return can_prune and self.curve is not None and self.curve.is_selectable

    @property
    def can_reset_size(self) -> bool:
        """Whether the size was chosen by something other than validation."""
        fitted_model = self._session.fitted_model
        return self.is_selectable and fitted_model is not None and not fitted_model.training.is_size_cross_validated

    def add_observer(self, widget: QWidget) -> None:
        """Keep the curve up to date whenever `widget` is visible."""
        self._curve_update.add_observer(widget)

    def update_slider(self, slider: QSlider) -> None:
        """Give `slider` a position for each size on the curve, in ascending order, and move it to the current one."""
        fitted_model = self._session.fitted_model
        slider.setEnabled(self.is_selectable)
        if self.curve and fitted_model:
            with QSignalBlocker(slider):
                slider.setMaximum(len(self.curve.leaf_counts) - 1)
                if self._pending_settings is None:
                    slider.setValue(slider.maximum() - self.curve.find_nearest_index(fitted_model.tree.leaf_count))

    def request_slider_position(self, position: int) -> None:
        """Prune to the size at `position` of a slider from `update_slider`."""
        if self.curve:
            self.request_size(len(self.curve.leaf_counts) - 1 - position)

    def request_size(self, curve_index: int) -> None:
        """Prune to the size at `curve_index` of the curve."""
        if self.curve and self.is_selectable:
            self._pending_settings = self.curve.get_settings(curve_index)
            self._commit_when_idle()

    def reset_size(self) -> None:
        """Let validation choose the size."""
        if self.curve:
            self._session.update_settings("Prune", **self.curve.get_settings(None))

    def _start_curve_job(self) -> None:
        fit_pipeline = self._session.fit_pipeline
        fitted_model = self._session.final_model
        can_prune = self._session.satisfies(Requirement.GROWN_MODEL)
        if can_prune and fit_pipeline and fitted_model and fitted_model.ensemble is None:
            self._session.jobs.start_job(
                JobKind.COMPUTE_VALIDATION_CURVE,
                "Validating each size",
                partial(compute_validation_curve, fit_pipeline, fitted_model),
                partial(self._set_curve, fitted_model),
            )

    def _set_curve(self, fitted_model: FittedModel, curve: ValidationCurve | None) -> None:
        if curve is not self.curve or fitted_model.unpruned_tree is not self._curve_tree:
            self.curve = curve
            self._curve_tree = fitted_model.unpruned_tree
            self.changed.emit()

    def _on_model_changed(self) -> None:
        """Discard the curve unless it is valid for the new model."""
        fitted_model = self._session.fitted_model
        self._session.jobs.cancel_jobs(JobKind.COMPUTE_VALIDATION_CURVE)
        self._curve_update.cancel()
        if not fitted_model or not self._is_curve_valid(fitted_model):
            self.curve = None
            self._curve_tree = None
            self._pending_settings = None
        self.changed.emit()

    def _is_curve_valid(self, fitted_model: FittedModel) -> bool:
        if not self.curve or fitted_model.unpruned_tree is not self._curve_tree:
            return False
        return self.curve.matches_pruning(fitted_model.training.resolved_config)

    def _commit_when_idle(self) -> None:
        """Apply the pending settings once the previous tree is drawn, or a fast drag would cancel every redraw."""
        if not self._session.jobs.has_running_job(JobKind.FIT_MODEL, JobKind.BUILD_TREE_SCENE):
            self._commit_settings()

    def _commit_settings(self) -> bool:
        """Apply any pending settings. Returns True, as a commit callback does on success."""
        if self._pending_settings is not None:
            settings = self._pending_settings
            self._pending_settings = None
            self._session.update_settings("Prune", mergeable=True, **settings)
        return True
