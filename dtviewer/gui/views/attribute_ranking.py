"""The job that orders a panel's attributes by importance."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject

from dtviewer.gui.common.jobs import JobId, JobKind
from dtviewer.gui.views.panel import Panel
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.importance import rank_used_attributes


class AttributeRanking(QObject):
    """Calls `on_ranked` with a model and its used attributes, most important first, while `panel` is visible.

    It shares the charts' queue, so the importances are computed once, by whichever job needs them first.
    """

    def __init__(self, panel: Panel, on_ranked: Callable[[FittedModel, list[int]], None]) -> None:
        super().__init__(panel)
        self._panel = panel
        self._on_ranked = on_ranked
        self._job_id = JobId(JobKind.BUILD_CHART, key=id(self))
        panel.installEventFilter(self)
        panel.session.model_changed.connect(self._cancel_job)

    def start_job(self, fitted_model: FittedModel) -> None:
        """Start ranking the attributes of `fitted_model`, which is the session's final model."""
        session = self._panel.session
        session.jobs.start_job(
            self._job_id.kind,
            "Ranking the attributes",
            partial(rank_used_attributes, session.fit_pipeline, fitted_model),
            partial(self._on_ranked, fitted_model),
            key=self._job_id.key,
        )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Cancel the job when the panel is hidden, so that it does not hold up the charts of another page."""
        if event.type() == QEvent.Type.Hide and self._job_id in self._panel.session.jobs.running_jobs:
            self._cancel_job()
            self._panel.invalidate()
        return False

    def _cancel_job(self) -> None:
        self._panel.session.jobs.cancel_job(self._job_id)
