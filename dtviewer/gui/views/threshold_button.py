"""The button that makes a chart's decision threshold the model's."""

import math

from dtviewer.gui.common.buttons import Button
from dtviewer.gui.common.widgets import format_tooltip
from dtviewer.gui.state.session import Session
from dtviewer.gui.style.style_sheet import ButtonVariant
from dtviewer.model.settings import SETTINGS
from dtviewer.text.diagnostics.score_text import format_probability


class ThresholdButton(Button):
    """Applies a threshold as one undo step. While that threshold is the model's, it removes it instead."""

    def __init__(self, session: Session) -> None:
        super().__init__("Apply", variant=ButtonVariant.OUTLINE)
        self._session = session
        self._next_threshold: float | None = None
        self.clicked.connect(self._update_setting)
        self.setEnabled(False)

    def set_threshold(self, threshold: float, *, is_applied: bool) -> None:
        """Offer `threshold`, or its removal if `is_applied`. NaN means none, and disables the button."""
        # Disabling a button would move its focus elsewhere, each time that the model is scored again.
        self.setEnabled(self.hasFocus() or not math.isnan(threshold))
        self._next_threshold = None if is_applied else threshold
        self.setText("Reset" if is_applied else "Apply")
        self.setAccessibleName(f"{self.text()} the decision threshold")
        if is_applied:
            tooltip = "This is the model's decision threshold. Return to the default prediction."
        elif math.isnan(threshold):
            tooltip = "No decision threshold gives this point."
        else:
            tooltip = f"Predict the positive class from a probability of {format_probability(threshold)}."
        self.setToolTip(format_tooltip(tooltip))

    def _update_setting(self) -> None:
        threshold = self._next_threshold
        is_valid = threshold is None or not math.isnan(threshold)
        if is_valid and self._session.final_model:  # without a final model, the threshold is of an earlier one
            self._session.update_settings(SETTINGS["decision_threshold"].title, decision_threshold=threshold)
