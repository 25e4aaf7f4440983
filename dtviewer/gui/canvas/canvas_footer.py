"""The controls along the bottom of the canvas: the tree's size, member or round, the legend and the view."""

from PySide6.QtCore import QEvent, QSignalBlocker, Qt
from PySide6.QtGui import QPalette, QResizeEvent
from PySide6.QtWidgets import QGridLayout, QMenu, QSlider, QSpinBox, QWidget

from dtviewer.gui.canvas.round_controls import RoundControls
from dtviewer.gui.common.buttons import attach_menu, create_button, create_icon_button
from dtviewer.gui.common.commands import CommandRegistry
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.common.scene_view import ChartView, DrawFunction
from dtviewer.gui.common.widgets import (
    ElidedLabel,
    create_row_layout,
    format_tooltip,
    with_accessible_name,
    wrap_layout,
)
from dtviewer.gui.state.pruning_state import PruningState
from dtviewer.gui.state.round_state import RoundState
from dtviewer.gui.state.session import Session
from dtviewer.gui.style.colours import get_current_theme
from dtviewer.gui.style.spacing import CARD_INSET, SPACE_L, SPACE_M, SPACE_S, SPACE_XS
from dtviewer.gui.style.style_sheet import ButtonVariant
from dtviewer.gui.style.typography import compute_text_scale
from dtviewer.model.ensembles.boosting import get_boosted_ensemble
from dtviewer.model.ensembles.forest import get_bagged_ensemble

_SLIDER_WIDTH_LINES = 7
_MAX_SLIDER_FRACTION = 0.2  # of the footer's width
_MEMBER_BOX_WIDTH_LINES = 4
_MIN_FULL_WIDTH_LINES = 28
_OPTIONAL_COMMAND_IDS = ("pin", "zoom out", "zoom in")  # their buttons are dropped in less than the full width
_UNBOUNDED_SIZE = (10_000.0, 10_000.0)
# The icon and the description of each button, by command id.
_COMMAND_BUTTONS = {
    "steps": ("footprints", "Step through the growth"),
    "pin": ("pin", "Pin this tree, to compare it with the next ones"),
    "zoom out": ("zoom-out", "Zoom out"),
    "zoom in": ("zoom-in", "Zoom in"),
    "fit": ("scan", "Fit"),
}


class CanvasFooter(QWidget):
    """One row of controls with the legend between them. A legend that does not fit there gets a row above."""

    def __init__(
        self,
        session: Session,
        pruning_state: PruningState,
        round_state: RoundState,
        levels_menu: QMenu,
        find_menu: QMenu,
    ) -> None:
        super().__init__()
        self._session = session
        self._pruning_state = pruning_state
        self._legend_width = 0.0  # in scene units, on one row
        self._is_legend_above = False
        self._is_leaf_count_hidden = False
        self.legend = ChartView("Legend", fit_height_to_scene=True)
        self._size_controls = self._create_size_controls()
        self._member_controls = self._create_member_controls()
        self.round_controls = RoundControls(round_state)
        self._model_controls = wrap_layout(
            create_row_layout(self._size_controls, self._member_controls, self.round_controls)
        )
        self.buttons = {
            command_id: create_icon_button(icon_name, description)
            for command_id, (icon_name, description) in _COMMAND_BUTTONS.items()
        }
        view_layout = create_row_layout(*self.buttons.values(), spacing=0)
        view_layout.insertWidget(2, attach_menu(create_icon_button("layers", "Levels shown"), levels_menu))
        view_layout.insertWidget(3, attach_menu(create_icon_button("search", "Find an attribute"), find_menu))
        self.view_controls = wrap_layout(view_layout)

        self._layout = QGridLayout(self)
        self._layout.setContentsMargins(SPACE_M - CARD_INSET, 0, SPACE_XS, SPACE_XS)
        self._layout.setSpacing(0)
        self._layout.addWidget(self._model_controls, 1, 0)
        self._layout.addWidget(self.legend, 1, 1, Qt.AlignmentFlag.AlignVCenter)
        self._layout.addWidget(self.view_controls, 1, 2)
        self._layout.setColumnStretch(1, 1)
        self._layout.setSizeConstraint(QGridLayout.SizeConstraint.SetNoConstraint)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)  # a click here must not pan or select
        pruning_state.changed.connect(self._refresh)
        session.availability_changed.connect(self._refresh)
        pruning_state.add_observer(self.size_slider)

    def bind_commands(self, commands: CommandRegistry) -> None:
        """Connect the buttons to their commands, which must be registered."""
        for command_id, (_, description) in _COMMAND_BUTTONS.items():
            self.buttons[command_id].bind_action(commands.actions[command_id], description)
        self.rebag_button.bind_action(commands.actions["rebag"], "Draw new bootstrap samples, with the next seed")

    def show_legend(self, draw_legend: DrawFunction | None) -> None:
        """Show the legend from `draw_legend`, or none if it is None."""
        self._legend_width = draw_legend(_UNBOUNDED_SIZE, get_current_theme()).width if draw_legend else 0.0
        self._position_legend()
        self.legend.show_drawing(draw_legend)

    def set_leaf_count_hidden(self, *, is_hidden: bool) -> None:
        """Show "?" in place of the finished tree's number of leaves, or the number again."""
        self._is_leaf_count_hidden = is_hidden
        self._update_leaf_count()

    def _update_leaf_count(self) -> None:
        fitted_model = self._session.fitted_model
        text = f"{fitted_model.tree.leaf_count:,}" if fitted_model else ""
        self.leaf_count_label.setText("?" if self._is_leaf_count_hidden else text)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Resize the slider and position the legend for the new width."""
        line_height = self.fontMetrics().height()
        slider_width = min(_SLIDER_WIDTH_LINES * line_height, round(_MAX_SLIDER_FRACTION * self.width()))
        self.size_slider.setFixedWidth(slider_width)
        self.round_controls.slider.setFixedWidth(slider_width)
        is_narrow = self.width() < _MIN_FULL_WIDTH_LINES * line_height
        for command_id in _OPTIONAL_COMMAND_IDS:
            self.buttons[command_id].setVisible(not is_narrow)
        self.rebag_button.set_text_visible(is_visible=not is_narrow)
        for spin_box in (self.member_box, self.round_controls.number_box):
            spin_box.setFixedWidth(_MEMBER_BOX_WIDTH_LINES * line_height)
        self._position_legend()

    def event(self, event: QEvent) -> bool:
        """Position the legend when a control appears, disappears or changes its size."""
        if event.type() == QEvent.Type.LayoutRequest:
            self._position_legend()
        return super().event(event)

    def _create_size_controls(self) -> QWidget:
        self.size_slider = with_accessible_name(QSlider(Qt.Orientation.Horizontal), "Leaves")
        self.size_slider.setPageStep(1)
        self.size_slider.setToolTip(format_tooltip("Drag to prune the weakest branches first."))
        self.size_slider.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.size_slider.valueChanged.connect(self._pruning_state.request_slider_position)
        self.leaf_count_label = ElidedLabel(bold=True, fits_text=True)
        self.reset_size_button = create_icon_button(
            "rotate-ccw", "Let validation choose the size", self._pruning_state.reset_size
        )
        size_policy = self.reset_size_button.sizePolicy()
        size_policy.setRetainSizeWhenHidden(True)
        self.reset_size_button.setSizePolicy(size_policy)
        title_label = ElidedLabel("Leaves", muted=True, fits_text=True)
        count_layout = create_row_layout(self.leaf_count_label, self.reset_size_button)
        return wrap_layout(create_row_layout(title_label, self.size_slider, count_layout, spacing=SPACE_S))

    def _create_member_controls(self) -> QWidget:
        self.member_box = with_accessible_name(QSpinBox(minimum=1), "Tree shown")
        self.member_box.setKeyboardTracking(False)
        self.member_box.valueChanged.connect(lambda number: self._session.show_member(number - 1))
        self._member_count_label = ElidedLabel(muted=True, fits_text=True)
        self.rebag_button = create_button("Re-bag", icon_name="dices", variant=ButtonVariant.OUTLINE)
        title_label = ElidedLabel("Tree", muted=True, fits_text=True)
        controls = wrap_layout(
            create_row_layout(
                title_label, self.member_box, self._member_count_label, self.rebag_button, spacing=SPACE_S
            )
        )
        controls.hide()
        return controls

    def _refresh(self) -> None:
        """Show the size of a single tree, or the member of an ensemble."""
        fitted_model = self._session.fitted_model
        self._pruning_state.update_slider(self.size_slider)
        is_grown = self._session.satisfies(Requirement.GROWN_MODEL)
        self.size_slider.setVisible(is_grown)
        self.buttons["steps"].setVisible(is_grown)
        self.reset_size_button.setVisible(self._pruning_state.can_reset_size)
        self._update_leaf_count()
        if fitted_model is None:
            return
        ensemble = fitted_model.ensemble
        self._size_controls.setVisible(ensemble is None)
        self._member_controls.setVisible(ensemble is not None and get_boosted_ensemble(fitted_model) is None)
        if ensemble:
            with QSignalBlocker(self.member_box):
                self.member_box.setMaximum(len(ensemble.members))
                self.member_box.setValue(fitted_model.member_index + 1)
            self._member_count_label.setText(f"of {len(ensemble.members):,}")
            self.rebag_button.setVisible(get_bagged_ensemble(fitted_model) is not None)

    def _position_legend(self) -> None:
        """Move the legend to its own row if it would have to wrap between the controls."""
        controls_width = self._model_controls.sizeHint().width()
        if not self.view_controls.isHidden():  # a presentation hides them
            controls_width += self.view_controls.sizeHint().width()
        available_width = self.width() - controls_width - 2 * SPACE_L
        is_above = self._legend_width * compute_text_scale(self) > available_width
        if is_above == self._is_legend_above:
            return
        self._is_legend_above = is_above
        self._layout.removeWidget(self.legend)
        if is_above:
            self._layout.addWidget(self.legend, 0, 0, 1, 3)
        else:
            self._layout.addWidget(self.legend, 1, 1, Qt.AlignmentFlag.AlignVCenter)
