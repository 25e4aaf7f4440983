"""The controls for stepping through a tree's growth."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QCheckBox, QWidget

from dtviewer.gui.canvas.tree_controller import TreeController
from dtviewer.gui.common.buttons import create_button, create_icon_button
from dtviewer.gui.common.card import create_divider
from dtviewer.gui.common.widgets import ElidedLabel, create_column_layout, create_row_layout, format_tooltip
from dtviewer.gui.style.spacing import SPACE_S, SPACE_XS
from dtviewer.gui.style.style_sheet import ButtonVariant
from dtviewer.teaching.live.reveal_content import format_step_subject
from dtviewer.teaching.live.reveal_steps import QUESTION_STEP

_PLAY_INTERVAL_MS = 1800
_MIN_FULL_WIDTH_LINES = 23


class StepBar(QWidget):
    """Back, play and forward buttons with a caption, visible only while stepping."""

    def __init__(self, tree_controller: TreeController, export_deck: Callable[[], None]) -> None:
        super().__init__()
        self._tree_controller = tree_controller
        self.caption = ElidedLabel(bold=True)
        self.back_button = create_icon_button("chevron-left", "Back", lambda: tree_controller.step_by(-1))
        self.back_button.setToolTip(format_tooltip("The previous step (Page Up)"))
        self.play_button = create_icon_button("play", "Play", self._toggle_playback)
        self.forward_button = create_button(
            "Forward", lambda: tree_controller.step_by(1), "The next step (Page Down)", variant=ButtonVariant.PRIMARY
        )
        self._deck_button = create_icon_button("presentation", "Save the steps as slides…", export_deck)
        self.hide_answer_checkbox = QCheckBox("Hide the answer")
        self.hide_answer_checkbox.setToolTip(
            format_tooltip("Reveal the impurity, each attribute's score and then the split, one step at a time.")
        )
        self.hide_answer_checkbox.clicked.connect(tree_controller.toggle_answer_hiding)
        close_button = create_icon_button("x", "Show the whole tree", lambda: tree_controller.go_to_step(None))
        self.caption.setContentsMargins(SPACE_S, SPACE_XS, SPACE_S, 0)
        controls_layout = create_row_layout(
            self.back_button,
            self.play_button,
            self.forward_button,
            None,
            self.hide_answer_checkbox,
            self._deck_button,
            close_button,
            margin=SPACE_XS,
        )
        self.setLayout(create_column_layout(create_divider(), self.caption, controls_layout, spacing=0))
        self._timer = QTimer(self, interval=_PLAY_INTERVAL_MS)
        self._timer.timeout.connect(lambda: tree_controller.step_by(1))
        tree_controller.scene_updated.connect(self._refresh)
        tree_controller.selection.scores_hidden_changed.connect(self._refresh)
        self.hide()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Drop the button that the Teach menu repeats, if the others need its width."""
        self._deck_button.setVisible(self.width() >= _MIN_FULL_WIDTH_LINES * self.fontMetrics().height())

    def _toggle_playback(self) -> None:
        if self._timer.isActive():
            self._timer.stop()
        else:
            self._timer.start()
            if self.forward_button.isEnabled():
                self._tree_controller.step_by(1)
            else:
                self._tree_controller.go_to_step(0, select_next_split=self._tree_controller.is_hiding_answers)
        self._refresh()

    def _refresh(self) -> None:
        step = self._tree_controller.current_step
        tree_scene = self._tree_controller.tree_scene
        step_nodes = [] if step is None else self._tree_controller.step_nodes
        self.setVisible(step is not None)
        if step is None or step >= len(step_nodes):
            self._timer.stop()
        play_text = "Pause" if self._timer.isActive() else "Play"
        self.play_button.setText(play_text)
        self.play_button.setAccessibleName(play_text)
        self.play_button.setToolTip(format_tooltip(play_text))
        self.play_button.set_icon_name("pause" if self._timer.isActive() else "play")
        if step is None or tree_scene is None:
            return
        self.back_button.setEnabled(self._tree_controller.can_step_back)
        self.forward_button.setEnabled(step < len(step_nodes))
        forward_text = "Forward" if self._tree_controller.worked_node is None else "Reveal"
        self.forward_button.setText(forward_text)
        self.hide_answer_checkbox.setChecked(self._tree_controller.is_hiding_answers)
        self.caption.setText(format_step_caption(self._tree_controller))


def format_step_caption(tree_controller: TreeController) -> str:
    """Return the caption of the current growth step."""
    step = tree_controller.current_step or 0
    step_nodes = tree_controller.step_nodes
    tree_scene = tree_controller.tree_scene
    if tree_controller.worked_node is not None:
        selection = tree_controller.selection
        reveal_step = selection.reveal_step or QUESTION_STEP
        return f"Step {step + 1} of {len(step_nodes)}: {format_step_subject(selection.split_scores, reveal_step)}"
    if not step or not tree_scene:
        return "All rows start at the root"
    split = tree_scene.view.content_provider.tree.get_split(step_nodes[step - 1].node)
    return f"Step {step} of {len(step_nodes)}: split on {split.column.display_name}"
