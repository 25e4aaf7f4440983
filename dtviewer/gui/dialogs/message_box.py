"""A message box in the window's theme."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QMessageBox, QPushButton, QWidget

from dtviewer.gui.dialogs.dialog_parts import DIALOG_MARGIN
from dtviewer.gui.style.colours import get_window_colours
from dtviewer.gui.style.icons import compute_icon_size, render_icon
from dtviewer.gui.style.spacing import SPACE_S

_ICON_PIXELS = 20
_MIN_TEXT_WIDTH_LINES = 21


class MessageBox(QMessageBox):
    """Shows the plain `text` beside the icon of a warning or, with `is_error`, of an error."""

    def __init__(self, parent: QWidget, text: str, *, is_error: bool = False) -> None:
        super().__init__(parent)
        self._is_error = is_error
        self.setOption(QMessageBox.Option.DontUseNativeDialog)
        self.setWindowTitle("dtviewer")
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)

    def showEvent(self, event: QShowEvent) -> None:
        """Apply the current theme's icon and the margins. Qt replaces the layout whenever the content changes."""
        colours = get_window_colours()
        icon_name = "circle-alert" if self._is_error else "triangle-alert"
        colour = colours.error if self._is_error else colours.warning
        size = compute_icon_size(self, _ICON_PIXELS)
        self.setIconPixmap(render_icon(icon_name, colour, size, self.devicePixelRatioF()))
        layout = self.layout()
        if isinstance(layout, QGridLayout):
            layout.setContentsMargins(DIALOG_MARGIN, DIALOG_MARGIN, DIALOG_MARGIN, DIALOG_MARGIN)
            layout.setHorizontalSpacing(SPACE_S)
            layout.setVerticalSpacing(SPACE_S)
            layout.setColumnMinimumWidth(layout.columnCount() - 1, _MIN_TEXT_WIDTH_LINES * self.fontMetrics().height())
        for button in self.findChildren(QPushButton):
            button.setMinimumWidth(button.sizeHint().width())  # the style sheet's minimum would let the text be clipped
        super().showEvent(event)
