"""The widgets around the canvas for a boosted model: the round's heading, and the slider through the rounds."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QSlider, QSpinBox, QWidget

from dtviewer.formatting import elide_middle
from dtviewer.gui.common.card import CardHeader
from dtviewer.gui.common.widgets import (
    ElidedLabel,
    create_narrow_combo_box,
    create_row_layout,
    format_tooltip,
    set_combo_box_items,
    with_accessible_name,
)
from dtviewer.gui.state.round_state import RoundState
from dtviewer.gui.state.session import Session
from dtviewer.gui.style.spacing import SPACE_S
from dtviewer.text.round_text import describe_round, format_round_title

_PAGE_STEP_ROUNDS = 10
_MAX_CLASS_NAME_LENGTH = 18


class RoundControls(QWidget):
    """A slider and a number box for the displayed round. It is hidden unless the model is boosted."""

    def __init__(self, round_state: RoundState) -> None:
        super().__init__()
        self._round_state = round_state
        self.slider = with_accessible_name(QSlider(Qt.Orientation.Horizontal), "Round")
        self.slider.setPageStep(_PAGE_STEP_ROUNDS)
        self.slider.setToolTip(format_tooltip("Drag to go through the rounds. The model does not change."))
        self.slider.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.number_box = with_accessible_name(QSpinBox(), "Round number")
        self.number_box.setKeyboardTracking(False)
        title_label = ElidedLabel("Round", muted=True, fits_text=True)
        self.setLayout(create_row_layout(title_label, self.slider, self.number_box, spacing=SPACE_S))
        self.hide()
        self.slider.valueChanged.connect(round_state.request_round)
        self.number_box.valueChanged.connect(round_state.request_round)
        round_state.changed.connect(self._refresh)

    def _refresh(self) -> None:
        self.setVisible(self._round_state.displayed_round is not None)
        self._round_state.update_control(self.slider)
        self._round_state.update_control(self.number_box)


class RoundHeading(CardHeader):
    """The displayed round with its figures, and a choice of class if each has a tree. Only boosting shows it."""

    def __init__(self, session: Session, round_state: RoundState) -> None:
        class_box = with_accessible_name(create_narrow_combo_box(), "Class of the tree")
        super().__init__("", class_box)
        self._session = session
        self._round_state = round_state
        self.class_box = class_box
        class_box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        class_box.setToolTip(format_tooltip("Each round grows one tree for each class."))
        class_box.activated.connect(round_state.request_class)
        self.hide()
        round_state.changed.connect(self._refresh)

    def _refresh(self) -> None:
        fitted_model = self._session.fitted_model
        boosting_round = self._round_state.displayed_round
        self.setVisible(boosting_round is not None)
        if fitted_model is None or boosting_round is None:
            return
        self.title_label.setText(format_round_title(boosting_round))
        self.subtitle_label.setText(describe_round(fitted_model, boosting_round))
        self.class_box.setVisible(self._round_state.has_class_trees)
        if self._round_state.has_class_trees:
            names = [elide_middle(label, _MAX_CLASS_NAME_LENGTH) for label in fitted_model.target.display_labels]
            set_combo_box_items(self.class_box, [(name, None) for name in names])
            self.class_box.setCurrentIndex(boosting_round.tree_index)
