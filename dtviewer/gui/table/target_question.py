"""The strip that asks which column to predict, while no column is clearly the target."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QComboBox, QSizePolicy, QWidget

from dtviewer.data.inference.roles import MAX_ALTERNATIVE_TARGETS
from dtviewer.gui.common.jobs import JobId, JobKind
from dtviewer.gui.common.widgets import PlainTextLabel, create_column_layout, create_row_layout, set_combo_box_items
from dtviewer.gui.state.session import Session
from dtviewer.gui.style.colours import get_current_theme
from dtviewer.gui.table.target_card import Distribution, TargetCard, compute_distribution
from dtviewer.progress import Progress
from dtviewer.scene.theme import blend_colours

_QUESTION = "What do you want to predict?"
_HEADING_FONT_SCALE = 1.15
_MARGIN_PIXELS = 10
_SPACING_PIXELS = 8
_TINT_FRACTION = 0.06
_JOB_ID = JobId(JobKind.PROFILE_COLUMNS, key="target question")


class _ColumnComboBox(QComboBox):
    """A combo box whose item is chosen only in its open list, so that browsing does not answer the question."""

    def __init__(self) -> None:
        super().__init__(placeholderText="Another column…")
        self.setAccessibleName("Predict another column")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Open the list on a vertical arrow key or a typed character."""
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_F4) or (event.text() or "\0").isprintable():
            self.showPopup()
        else:
            event.ignore()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Ignore the wheel."""
        event.ignore()


class TargetQuestion(QWidget):
    """Offers the document's `target_candidates`, and any other column. It is hidden while there are none."""

    answered = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._candidates: list[str] = []
        self.setAccessibleName(_QUESTION)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        heading = PlainTextLabel(_QUESTION, bold=True, font_scale=_HEADING_FONT_SCALE)
        heading.setWordWrap(False)
        hint = PlainTextLabel("Until you choose, the tree predicts the best guess.", muted=True)
        hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        hint.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.column_box = _ColumnComboBox()
        self.column_box.activated.connect(lambda: self._set_target(self.column_box.currentData()))
        self.cards = [TargetCard(is_best_guess=index == 0) for index in range(1 + MAX_ALTERNATIVE_TARGETS)]
        for card in self.cards:
            card.clicked.connect(partial(self._set_card_target, card))
        heading.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        heading.setMinimumWidth(0)  # restores the minimum of its text
        prompt_layout = create_column_layout(heading, hint, self.column_box, stretch_item=hint)
        prompt_layout.setContentsMargins(0, 0, _SPACING_PIXELS, 0)
        self.setLayout(
            create_row_layout(prompt_layout, *self.cards, None, margin=_MARGIN_PIXELS, spacing=_SPACING_PIXELS)
        )
        QWidget.setTabOrder(self.cards[-1], self.column_box)
        self.hide()
        session.changed.connect(self._refresh)
        session.frame_changed.connect(self._start_distribution_job)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Tint the background, with a rule above and below."""
        theme = get_current_theme()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.grid))
            fill_colour = blend_colours(theme.background, theme.accent, _TINT_FRACTION)
            painter.fillRect(self.rect().adjusted(0, 1, 0, -1), QColor(fill_colour))

    def _refresh(self) -> None:
        """Show the current document's candidates, or hide the question if it has none."""
        document = self._session.document
        candidates = document.target_candidates
        if candidates:
            other_names = [name for name in document.columns if name not in candidates]
            set_combo_box_items(self.column_box, [(name, name) for name in other_names])
            self.column_box.setCurrentIndex(-1)
            self.column_box.setVisible(bool(other_names))
        if candidates != self._candidates:
            self._candidates = candidates
            self._show_cards({})
            self._start_distribution_job()
        self.setVisible(bool(candidates))

    def _start_distribution_job(self) -> None:
        """Compute the candidates' distributions in the background, once the session's frame is prepared."""
        session = self._session
        if not self._candidates or session.frame_state is None:
            session.jobs.cancel_job(_JOB_ID)
            return
        columns = [session.frame[name] for name in self._candidates if name in session.frame]

        def compute_distributions(progress: Progress) -> dict[str, Distribution]:
            distributions = {}
            for series in columns:
                progress.check_cancelled()
                distributions[str(series.name)] = compute_distribution(series)
            return distributions

        session.jobs.start_job(_JOB_ID.kind, "", compute_distributions, self._show_cards, key=_JOB_ID.key)

    def _show_cards(self, distributions: dict[str, Distribution]) -> None:
        """Show a card for each candidate, with its entry of `distributions` if it has one."""
        for card, name in zip(self.cards, self._candidates, strict=False):
            card.show_column(name, distributions.get(name))
        for index, card in enumerate(self.cards):
            card.setVisible(index < len(self._candidates))

    def _set_card_target(self, card: TargetCard) -> None:
        self._set_target(card.column_name)

    def _set_target(self, name: str) -> None:
        """Make the column `name` the target, as one undo step. If it is the guess, this confirms it."""
        self._session.apply_change(self._session.document.with_target(name), "Target")
        self.answered.emit()
