"""The displayed round of a boosted model, and the requests of the controls that go through the rounds."""

from PySide6.QtCore import QObject, QSignalBlocker, Signal
from PySide6.QtWidgets import QSlider, QSpinBox

from dtviewer.gui.common.jobs import JobKind
from dtviewer.gui.state.session import Session
from dtviewer.model.inspection.boosting_round import BoostingRound, get_displayed_round


class RoundState(QObject):
    """Applies the round and the class that a control requests.

    A chart of the ensemble so far shows the whole model until the user first goes to a round, so that the first
    round of a new model is never taken for the model.
    """

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.is_following_slider = False
        self._pending_member_index: int | None = None  # requested, and not yet applied to the document
        session.model_changed.connect(self._on_model_changed)
        session.member_changed.connect(self.changed)
        session.jobs.changed.connect(self._commit_when_idle)
        session.commit_callbacks.append(self._commit_member)

    @property
    def displayed_round(self) -> BoostingRound | None:
        """The round whose tree is displayed, or None if the model is not boosted."""
        fitted_model = self._session.fitted_model
        return get_displayed_round(fitted_model) if fitted_model else None

    @property
    def requested_round(self) -> BoostingRound | None:
        """The round that is displayed once the pending work is done, or None if the model is not boosted."""
        displayed_round = self.displayed_round
        if displayed_round is None:
            return None
        member_index = self._pending_member_index
        if member_index is None:
            member_index = self._session.display_options.member_index
        return displayed_round._replace(member_index=min(member_index, len(displayed_round.ensemble.members) - 1))

    @property
    def shown_round_count(self) -> int | None:
        """The number of rounds in a chart of the ensemble so far. None means the whole model."""
        displayed_round = self.displayed_round
        return displayed_round.number if displayed_round and self.is_following_slider else None

    @property
    def has_class_trees(self) -> bool:
        """Whether each round has a tree for each class."""
        displayed_round = self.displayed_round
        return displayed_round is not None and displayed_round.ensemble.trees_per_round > 1

    def set_following_slider(self, *, is_following: bool) -> None:
        """Let the charts of the ensemble so far stop at the displayed round, or show the whole model."""
        self.is_following_slider = is_following
        self.changed.emit()

    def update_control(self, control: QSlider | QSpinBox) -> None:
        """Give `control` a value for each round, and move it to the requested one."""
        if requested_round := self.requested_round:
            with QSignalBlocker(control):
                control.setRange(1, requested_round.ensemble.round_count)
                if control.value() != requested_round.number:  # setting it would discard a half-typed number
                    control.setValue(requested_round.number)

    def request_round(self, number: int) -> None:
        """Go to the round `number`, from 1, or to the nearest one. The class of the tree stays the same."""
        if requested_round := self.requested_round:
            ensemble = requested_round.ensemble
            round_index = min(max(number, 1), ensemble.round_count) - 1
            self.is_following_slider = True
            self._request_member(round_index * ensemble.trees_per_round + requested_round.tree_index)

    def move_by(self, offset: int) -> None:
        """Go forward by `offset` rounds, or back if it is negative."""
        if requested_round := self.requested_round:
            self.request_round(requested_round.number + offset)

    def request_class(self, tree_index: int) -> None:
        """Show the tree at `tree_index` among those of the same round."""
        if requested_round := self.requested_round:
            self._request_member(requested_round.member_index - requested_round.tree_index + tree_index)

    def show_next_class(self) -> None:
        """Show the next class's tree of the same round, wrapping around."""
        if requested_round := self.requested_round:
            self.request_class((requested_round.tree_index + 1) % requested_round.ensemble.trees_per_round)

    def _request_member(self, member_index: int) -> None:
        self._pending_member_index = member_index
        self._commit_when_idle()
        self.changed.emit()

    def _on_model_changed(self) -> None:
        displayed_round = self.displayed_round
        if displayed_round is None:
            self._pending_member_index = None
        if displayed_round is None or displayed_round.number == 1:
            self.is_following_slider = False
        self.changed.emit()

    def _commit_when_idle(self) -> None:
        """Apply the pending member once the previous tree is drawn, or a fast drag would cancel every redraw."""
        if not self._session.jobs.has_running_job(JobKind.FIT_MODEL, JobKind.BUILD_TREE_SCENE):
            self._commit_member()

    def _commit_member(self) -> bool:
        """Apply any pending member. Returns True, as a commit callback does on success."""
        member_index = self._pending_member_index
        self._pending_member_index = None
        if member_index is not None and member_index != self._session.display_options.member_index:
            self._session.show_member(member_index)
        return True
