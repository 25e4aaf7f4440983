"""The selection that all panes share: a node selects its rows and split scores, and a row its decision path."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from dtviewer.data.condition import NodePath
from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.errors import Error
from dtviewer.gui.common.deferred_update import DeferredUpdate
from dtviewer.gui.common.jobs import JobKind
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.state.session import Session
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.split_scores import NodeSplitScores, compute_node_split_scores
from dtviewer.teaching.live.reveal_steps import QUESTION_STEP, RevealStep, list_reveal_steps
from dtviewer.text.decision_path import DecisionPath, trace_decision_path
from dtviewer.text.labels.condition_text import format_node_path
from dtviewer.text.labels.plain_language import format_plain_node_path
from dtviewer.text.lecture_notation import DEFAULT_NOTATION, Notation

DECIMALS_RANGE = range(1, 11)
_STALE_SCORES_TIMEOUT_MS = 400  # how long the previous node's scores stay visible while the next are computed


class RowSelection(NamedTuple):
    """Selected rows of the table, and a description of them."""

    indices: Ints
    description: str  # completes "5 of 14 rows …"


class HiddenAnswers(NamedTuple):
    """The splits that the class has yet to see, and how far the calculation of one of them has got."""

    nodes: frozenset[int] = frozenset()
    worked_node: int | None = None  # None: no calculation is in progress
    step_index: int = 0  # into the reveal steps of `worked_node`
    tree_model: FittedModel | None = None  # that the nodes belong to


class Selection(QObject):
    """The selected node, attribute and rows, with the split scores and the decision path computed for them."""

    node_changed = Signal()
    scores_changed = Signal()
    attribute_changed = Signal()
    rows_changed = Signal()
    traced_sample_changed = Signal()  # `traced_row` or `traced_values`; at once, unlike their decision path
    decision_path_changed = Signal()
    scores_hidden_changed = Signal()  # `reveal_step`, and so `are_scores_hidden`
    practice_changed = Signal()
    decimals_changed = Signal()
    notation_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._node_path: NodePath = ()  # as the user selected it; the current tree may contain only a prefix
        self.node = 0
        self.split_scores: NodeSplitScores | None = None
        self.scoring_error_message = ""  # why `node` has no `split_scores`, as when no row of the table reaches it
        self.attribute = 0  # the candidate whose derivation is shown
        self.criterion = ""  # of the derivation; "" means the tree's criterion
        self.decimals = 4  # of the displayed scores
        self.notation = DEFAULT_NOTATION
        self.row_selection: RowSelection | None = None  # None: all rows
        self.traced_row: int | None = None
        # Of `traced_row`, or typed in. They are in the encoding of the current model, shape (attribute_count,).
        self.traced_values: Floats | None = None
        self.traced_texts: Mapping[str, str] = {}  # by column name: what was typed for `traced_values`
        self.decision_path: DecisionPath | None = None
        self._hidden_answers = HiddenAnswers()
        self._reveal_steps: list[RevealStep] = []  # of `split_scores`
        self._notified_reveal_step: RevealStep | None = None
        self.is_practising = False
        self._stale_scores_timer = QTimer(self, singleShot=True, interval=_STALE_SCORES_TIMEOUT_MS)
        self._stale_scores_timer.timeout.connect(self._clear_scores)
        self._scores_update = DeferredUpdate(self._start_scoring, self)
        self.scores_changed.connect(self._notify_scores_hidden)
        session.model_changed.connect(self._clear_traced_values)
        session.opened.connect(self._reset_selection)
        session.frame_changed.connect(self._clear_out_of_range_rows)
        session.model_changed.connect(self._resolve_node_path)
        session.model_settled.connect(self._recompute_details)
        session.member_changed.connect(self._resolve_node_path)
        session.member_settled.connect(self._recompute_details)

    @property
    def node_path_text(self) -> str:
        """The conditions that lead to the selected node, or "" if there is no model."""
        fitted_model = self._session.fitted_model
        if fitted_model is None:
            return ""
        display_options = self._session.display_options
        if display_options.uses_prediction_style(uses_lesson_presentation=fitted_model.uses_lesson_presentation):
            return format_plain_node_path(fitted_model.tree, self.node)
        return format_node_path(fitted_model.tree, self.node)

    @property
    def current_split_scores(self) -> NodeSplitScores | None:
        """`split_scores`, or None if they still belong to an earlier node or tree."""
        split_scores = self.split_scores
        fitted_model = self._session.fitted_model
        is_current_tree = split_scores and fitted_model and split_scores.model is fitted_model.tree_model
        if split_scores and is_current_tree and split_scores.node == self.node:
            return split_scores
        return None

    @property
    def are_scores_hidden(self) -> bool:
        """Whether the scores must be hidden, because they would reveal the solution to an exercise."""
        return self.reveal_step is not None

    @property
    def reveal_step(self) -> RevealStep | None:
        """How much of `split_scores` may be shown, or None if nothing is hidden."""
        split_scores = self.split_scores
        hidden_answers = self._hidden_answers
        if self.is_practising and (split_scores is None or split_scores.chosen_index is None):
            return QUESTION_STEP
        if split_scores and hidden_answers.nodes:
            if split_scores.model is not hidden_answers.tree_model:  # its node may be any in the other tree
                return QUESTION_STEP
            if split_scores.node == self.node == hidden_answers.worked_node:
                return self._reveal_steps[hidden_answers.step_index]
            if split_scores.node in hidden_answers.nodes:
                return QUESTION_STEP
        return QUESTION_STEP if self.node in hidden_answers.nodes else None

    @property
    def is_attribute_revealed(self) -> bool:
        """Whether the score of the selected attribute may be shown."""
        reveal_step = self.reveal_step
        return reveal_step is None or self.attribute in reveal_step.attributes

    @property
    def worked_column_name(self) -> str | None:
        """The name of the selected attribute while its calculation is being revealed, or else None."""
        if self.split_scores and self.are_scores_hidden and self.is_attribute_revealed:
            return self.split_scores.scores.candidates[self.attribute].column.name
        return None

    def count_reveal_steps(self) -> int | None:
        """Return the selected node's number of reveal steps, or None until `scores_changed` brings its scores."""
        if self._scores_update.is_pending:  # no observer is visible
            self._scores_update.cancel()
            self._start_scoring()
        return len(self._reveal_steps) if self.current_split_scores else None

    def add_scores_observer(self, widget: QWidget) -> None:
        """Keep `split_scores` up to date whenever `widget` is visible. While no observer is, they are None."""
        self._scores_update.add_observer(widget)

    def set_practice_mode(self, *, is_practising: bool) -> None:
        """Turn practice mode on or off. It hides the scores of a node that is not yet split."""
        self.is_practising = is_practising
        self.practice_changed.emit()
        self._notify_scores_hidden()

    def set_hidden_answers(self, hidden_answers: HiddenAnswers) -> None:
        """Hide the scores that `hidden_answers` describes, in place of the previous ones."""
        self._hidden_answers = hidden_answers
        self._notify_scores_hidden()

    def select_node(self, node: int) -> None:
        """Select `node`, and start computing its split scores and its rows. Does nothing if there is no model."""
        if fitted_model := self._session.fitted_model:
            self._node_path = fitted_model.tree.get_path(node)
            self.node = node
            self.node_changed.emit()
            self._update_node_details()

    def select_attribute(self, attribute: int, criterion: str = "") -> None:
        """Select the derivation of `attribute` under `criterion`. "" means the tree's criterion."""
        self.attribute = attribute
        self.criterion = criterion
        self.attribute_changed.emit()

    def set_decimals(self, decimals: int) -> None:
        """Set the number of decimals in the displayed scores."""
        self.decimals = decimals
        self.decimals_changed.emit()

    def set_notation(self, notation: Notation) -> None:
        """Set the notation of the displayed gains and class counts."""
        self.notation = notation
        self.notation_changed.emit()

    def select_rows(self, row_selection: RowSelection | None) -> None:
        """Select the rows of `row_selection`, or all rows if it is None."""
        self.row_selection = row_selection
        self.rows_changed.emit()

    def trace_row(self, row: int | None) -> None:
        """Show the decision path of `row` of the table, or no path if it is None."""
        fitted_model = self._session.final_model
        values = None
        if fitted_model and row is not None and row < fitted_model.table_values.shape[1]:
            values = fitted_model.table_values[:, row]
        self.trace_sample(values, row)

    def trace_sample(
        self, values: Floats | None, row: int | None = None, input_texts: Mapping[str, str] | None = None
    ) -> None:
        """Start computing the decision path of `values`, shape (attribute_count,). None clears the path.

        `row` is the table row that the values came from, and `input_texts` the texts typed for them, if any.
        """
        self.traced_row = row
        self.traced_values = values
        self.traced_texts = input_texts or {}
        fitted_model = self._session.fitted_model
        if values is None or fitted_model is None:
            self._session.jobs.cancel_jobs(JobKind.TRACE_DECISION_PATH)
            self._set_decision_path(None)
        else:
            self._session.jobs.start_job(
                JobKind.TRACE_DECISION_PATH,
                "",
                lambda progress: trace_decision_path(fitted_model, values, progress, input_texts),
                self._set_decision_path,
            )
        self.traced_sample_changed.emit()

    def _notify_scores_hidden(self) -> None:
        """If `reveal_step` has changed, select the attribute that it is about and emit `scores_hidden_changed`."""
        if self.reveal_step != self._notified_reveal_step:
            self._notified_reveal_step = self.reveal_step
            self.criterion = ""
            self._select_default_attribute()
            self.scores_hidden_changed.emit()
            self.attribute_changed.emit()

    def _select_default_attribute(self) -> None:
        """Select the node's own attribute or else its best, or while those are hidden the last one revealed."""
        split_scores = self.split_scores
        reveal_step = self.reveal_step
        if split_scores is None:
            return
        if reveal_step:
            self.attribute = max(reveal_step.attributes, default=0)
        elif split_scores.chosen_index is None:
            best_attributes = split_scores.scores.selected_attributes
            self.attribute = best_attributes[0] if best_attributes else 0
        else:
            self.attribute = split_scores.chosen_index

    def _reset_selection(self) -> None:
        self._node_path = ()
        self.traced_row = None
        self.row_selection = None

    def _clear_traced_values(self) -> None:
        """Clear the values, as a new model may encode them differently."""
        self.traced_values = None

    def _clear_out_of_range_rows(self) -> None:
        """Clear the row selection if it includes a row that the frame no longer has."""
        if self.row_selection and self.row_selection.indices.max(initial=0) >= len(self._session.frame):
            self.select_rows(None)

    def _resolve_node_path(self) -> None:
        """Select the deepest node of the new tree that lies on the selected path."""
        fitted_model = self._session.fitted_model
        self.criterion = ""
        self._session.jobs.cancel_jobs(JobKind.SCORE_SPLITS, JobKind.FIND_NODE_ROWS, JobKind.TRACE_DECISION_PATH)
        self._scores_update.cancel()
        self.node = fitted_model.tree.follow_path(self._node_path)[-1] if fitted_model else 0
        self.decision_path = None
        if fitted_model is None:
            self._clear_scores()
            self.select_rows(None)

    def _clear_scores(self, error_message: str = "") -> None:
        self._stale_scores_timer.stop()
        self.split_scores = None
        self.scoring_error_message = error_message
        self.scores_changed.emit()

    def _recompute_details(self) -> None:
        """Recompute the split scores and the traced row's decision path for the new tree."""
        self._update_node_details()
        if self.traced_row is not None:
            self.trace_row(self.traced_row)

    def _update_node_details(self) -> None:
        self._scores_update.request()
        if self._scores_update.is_pending:
            self._session.jobs.cancel_jobs(JobKind.SCORE_SPLITS)
            self._clear_scores()
        self._select_node_rows()

    def _start_scoring(self) -> None:
        """Start the job that computes the split scores of the selected node."""
        fitted_model = self._session.fitted_model
        if fitted_model and not self._session.satisfies(Requirement.TARGET):
            self._clear_scores()
        elif fitted_model:
            self._stale_scores_timer.start()
            task = partial(compute_node_split_scores, fitted_model, self.node)
            self._session.jobs.start_job(
                JobKind.SCORE_SPLITS,
                "Scoring the attributes",
                task,
                self._set_split_scores,
                on_error=self._on_scoring_error,
            )

    def _on_scoring_error(self, error: Error) -> None:
        self._clear_scores(str(error))

    def _set_split_scores(self, split_scores: NodeSplitScores) -> None:
        self._stale_scores_timer.stop()
        self.split_scores = split_scores
        self.scoring_error_message = ""
        self._reveal_steps = list_reveal_steps(split_scores.scores)
        self._select_default_attribute()
        self.scores_changed.emit()

    def _select_node_rows(self) -> None:
        """Select the rows that reach the selected node, which a job finds unless it is the root."""
        fitted_model = self._session.final_model
        frame = self._session.frame

        def select_found_rows(row_indices: Ints) -> None:
            if frame is self._session.frame and self._session.final_model:
                self.select_rows(RowSelection(row_indices, f"reach {self.node_path_text}"))

        self._session.jobs.cancel_jobs(JobKind.FIND_NODE_ROWS)
        if fitted_model and self.node:
            task = partial(fitted_model.find_node_rows, self.node)
            self._session.jobs.start_job(JobKind.FIND_NODE_ROWS, "", task, select_found_rows)
        elif fitted_model:
            self.select_rows(None)

    def _set_decision_path(self, decision_path: DecisionPath | None) -> None:
        self.decision_path = decision_path
        self.decision_path_changed.emit()
