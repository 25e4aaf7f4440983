"""Animates the transition between two tree scenes. It affects only painting, so nothing waits for it."""

import time

from PySide6.QtCore import QEasingCurve, QVariantAnimation
from PySide6.QtWidgets import QWidget

from dtviewer.scene.shapes import Scene
from dtviewer.scene.tree.transition import NodeStates, interpolate_states

_DURATION_MS = 240


class TransitionAnimation(QVariantAnimation):
    """Interpolates between two sets of node states, repainting `canvas` on each frame."""

    def __init__(self, canvas: QWidget) -> None:
        super().__init__(canvas, duration=_DURATION_MS, startValue=0.0, endValue=1.0)
        self.is_enabled = True
        self._endpoint_states: tuple[NodeStates, NodeStates] = {}, {}
        self._last_change_time = 0.0
        self.setEasingCurve(QEasingCurve.Type.OutCubic)
        for signal in (self.valueChanged, self.stateChanged):
            signal.connect(canvas.update)

    @property
    def current_frame(self) -> Scene | None:
        """The interpolated scene in widget coordinates, or None if the animation is not running."""
        if self.state() != self.State.Running:
            return None
        return interpolate_states(*self._endpoint_states, self.currentValue())

    def register_change(self) -> bool:
        """Record a change, stop any running animation, and return whether to animate the change.

        A change within `_DURATION_MS` of the last is part of a drag, which the scene must follow without delay.
        """
        current_time = time.monotonic()
        previous_time = self._last_change_time
        self._last_change_time = current_time
        self.stop()
        return self.is_enabled and current_time - previous_time > _DURATION_MS / 1000

    def start_transition(self, start_states: NodeStates, end_states: NodeStates) -> None:
        """Animate from `start_states` to `end_states`, unless either is empty."""
        if start_states and end_states:
            self._endpoint_states = start_states, end_states
            self.start()
