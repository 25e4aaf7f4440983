"""The evaluation of the current model, computed in the background."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from dtviewer.data.options import ReadOptions
from dtviewer.errors import Error
from dtviewer.gui.common.jobs import JobId, JobKind
from dtviewer.gui.state.session import Session
from dtviewer.model.ensembles.boosting import get_boosted_ensemble
from dtviewer.model.evaluation.evaluation import Evaluation
from dtviewer.model.evaluation.model_evaluation import evaluate_model, evaluate_split_stability
from dtviewer.model.evaluation.reference_models import (
    LargerTreeComparison,
    find_better_larger_tree,
    may_be_slide_limited,
)
from dtviewer.model.evaluation.split_stability import SplitStability, find_unstable_splits
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.reference_scores import Evaluations, collect_evaluations
from dtviewer.model.training.trainer import StageCache
from dtviewer.progress import Progress
from dtviewer.storage.atomic_write import get_file_signature
from dtviewer.storage.new_rows import evaluate_on_table, list_header_types, read_new_rows
from dtviewer.text.diagnostics.score_summary import ScoreSummary, summarize_scores

_EVALUATIONS_JOB = JobId(JobKind.BUILD_CHART, key="evaluations")


class TestFile(NamedTuple):
    """A file of test rows, and the options to read it with."""

    path: Path
    options: ReadOptions = ReadOptions()


class _EvaluationResult(NamedTuple):
    evaluation: Evaluation | None
    score_summary: ScoreSummary
    split_stability: SplitStability | None


class EvaluationState(QObject):
    """Keeps the evaluation up to date with the session. It is None until it is computed."""

    changed = Signal()
    evaluation_finished = Signal()  # on success, failure or cancellation
    evaluations_collected = Signal()
    larger_tree_found = Signal()
    test_file_rejected = Signal(object, object)  # the TestFile and the Error

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.evaluation: Evaluation | None = None
        self.evaluations: Evaluations | None = None  # None until `request_evaluations` has collected them
        self.score_summary: ScoreSummary | None = None
        self.split_stability: SplitStability | None = None
        self.larger_tree: LargerTreeComparison | None = None
        self.test_file: TestFile | None = None
        self._stage_cache = StageCache()
        session.opened.connect(self._reset_state)
        session.model_changed.connect(self._invalidate_evaluation)
        session.model_settled.connect(self._start_evaluation)
        session.member_changed.connect(self._invalidate_member_evaluation)
        session.member_settled.connect(self._restart_member_evaluation)

    @property
    def unstable_splits(self) -> frozenset[int]:
        """The nodes whose splits are unstable."""
        fitted_model = self._session.fitted_model
        return find_unstable_splits(fitted_model, self.split_stability) if fitted_model else frozenset()

    def set_test_file(self, test_file: TestFile | None) -> None:
        """Evaluate on `test_file`, or by the configured validation if it is None."""
        self.test_file = test_file
        self._stage_cache = StageCache()
        self._invalidate_evaluation()
        self._start_evaluation()

    def request_evaluations(self) -> None:
        """Start the job that collects `evaluations`, unless it is done or running, or there is no `evaluation`."""
        fit_pipeline = self._session.fit_pipeline
        fitted_model = self._session.final_model
        evaluation = self.evaluation
        is_requested = self.evaluations is not None or _EVALUATIONS_JOB in self._session.jobs.running_jobs
        if is_requested or not fit_pipeline or not fitted_model or not evaluation:
            return

        def compute_evaluations(progress: Progress) -> Evaluations:
            evaluations = collect_evaluations(fit_pipeline, fitted_model, evaluation, progress)
            for other in evaluations.values():
                _ = other.roc_curve  # it is cached, so that the GUI thread need not compute it
            return evaluations

        def on_success(evaluations: Evaluations) -> None:
            self.evaluations = evaluations
            self.evaluations_collected.emit()

        self._session.jobs.start_job(
            _EVALUATIONS_JOB.kind, "Calculating", compute_evaluations, on_success, key=_EVALUATIONS_JOB.key
        )

    def evaluate_model(
        self, fit_pipeline: FitPipeline, fitted_model: FittedModel, test_file: TestFile | None, progress: Progress
    ) -> Evaluation | None:
        """Return the evaluation of `fitted_model` on `test_file`, or by validation if that is None. Runs in a job."""
        if test_file is None:
            return evaluate_model(fit_pipeline, fitted_model, progress)
        cache_key = (
            test_file,
            get_file_signature(test_file.path),
            tuple(list_header_types(fitted_model).items()),
            fitted_model.preprocessor.pipeline,
        )
        training_table = self._session.document.table
        read_test_table = partial(
            read_new_rows, fitted_model, training_table, test_file.path, test_file.options, progress
        )
        test_table = self._stage_cache.get_or_compute("test", cache_key, read_test_table)
        return evaluate_on_table(fitted_model, test_table, progress)

    def _reset_state(self) -> None:
        self.test_file = None
        self._stage_cache = StageCache()

    def _invalidate_evaluation(self) -> None:
        self._session.jobs.cancel_jobs(JobKind.EVALUATE_MODEL, JobKind.FIND_LARGER_TREE)
        self._session.jobs.cancel_job(_EVALUATIONS_JOB)
        self.evaluation = None
        self.evaluations = None
        self.score_summary = None
        self.split_stability = None
        self.larger_tree = None
        self.changed.emit()

    @property
    def _depends_on_member(self) -> bool:
        """Whether the evaluation compares the displayed tree's leaves on a test file. A boosted one never does."""
        fitted_model = self._session.fitted_model
        return self.test_file is not None and fitted_model is not None and not get_boosted_ensemble(fitted_model)

    def _invalidate_member_evaluation(self) -> None:
        if self._depends_on_member:
            self._invalidate_evaluation()

    def _restart_member_evaluation(self) -> None:
        if self._depends_on_member:
            self._start_evaluation()

    def _start_evaluation(self) -> None:
        """Start the job that evaluates the final model, if there is one."""
        fit_pipeline = self._session.fit_pipeline
        fitted_model = self._session.final_model
        test_file = self.test_file
        if not fit_pipeline or not fitted_model:
            return

        def compute_evaluation(progress: Progress) -> _EvaluationResult:
            evaluation = self.evaluate_model(fit_pipeline, fitted_model, test_file, progress)
            score_summary = summarize_scores(fitted_model, evaluation, progress)
            if evaluation:
                _ = evaluation.auc  # the summary may not need it, but the ROC and gains panels do
            split_stability = evaluate_split_stability(fit_pipeline, fitted_model, progress)
            return _EvaluationResult(evaluation, score_summary, split_stability)

        def on_success(job_result: _EvaluationResult) -> None:
            self.evaluation, self.score_summary, self.split_stability = job_result
            self.changed.emit()
            self.evaluation_finished.emit()
            if may_be_slide_limited(fitted_model) and not test_file:
                find_larger_tree = partial(find_better_larger_tree, fit_pipeline, fitted_model)
                self._session.jobs.start_job(
                    JobKind.FIND_LARGER_TREE,
                    "Trying a larger tree",
                    find_larger_tree,
                    self._set_larger_tree,
                    on_error=lambda _: None,
                )

        def on_error(error: Error) -> None:
            if test_file:
                self.set_test_file(None)
                self.test_file_rejected.emit(test_file, error)
            else:
                self._session.jobs.failed.emit(str(error))
                self.evaluation_finished.emit()

        self._session.jobs.start_job(
            JobKind.EVALUATE_MODEL,
            "Validating",
            compute_evaluation,
            on_success,
            on_error=on_error,
            on_stop=self.evaluation_finished.emit,
        )

    def _set_larger_tree(self, larger_tree: LargerTreeComparison | None) -> None:
        if larger_tree:
            self.larger_tree = larger_tree
            self.larger_tree_found.emit()
