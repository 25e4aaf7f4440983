"""A button that holds other widgets, for the welcome screen's samples and recent files."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton

from dtviewer.gui.style.colours import get_window_colours
from dtviewer.gui.style.spacing import CARD_RADIUS


class TileButton(QAbstractButton):
    """A button with the accessible name `name`. It looks like a card or, with `is_flat`, like a row of a list."""

    def __init__(self, name: str, *, is_flat: bool = False) -> None:
        super().__init__()
        self._is_flat = is_flat
        self.setAccessibleName(name)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Click on Enter, as well as on Space."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the background and the border for the button's state."""
        colours = get_window_colours()
        is_hovered = self.isEnabled() and self.underMouse()
        if self._is_flat and not is_hovered and not self.hasFocus():
            return
        has_accent_border = self.hasFocus() or (is_hovered and not self._is_flat)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colours.accent if has_accent_border else colours.divider))
            painter.setBrush(QColor(colours.accent_fill if self.isDown() else colours.surface))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), CARD_RADIUS, CARD_RADIUS)
