"""The row of key hints along the bottom of a presentation."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from dtviewer.gui.style.colours import get_window_colours
from dtviewer.gui.style.spacing import SPACE_XS
from dtviewer.gui.style.typography import derive_font

_FONT_SCALE = 0.75
# These are relative to the height of a line.
_KEY_PADDING = 0.35
_KEY_HEIGHT = 1.25
_LABEL_SPACING = 0.35
_HINT_SPACING = 1.0


class KeyHint(NamedTuple):
    """A key, and what it does."""

    key: str
    label: str


class KeyHints(QWidget):
    """Paints each hint as a key cap with a label, in a font that is reduced until they all fit."""

    def __init__(self) -> None:
        super().__init__()
        self.hints: Sequence[KeyHint] = ()
        self.setAccessibleName("Keys")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def show_hints(self, hints: Sequence[KeyHint]) -> None:
        """Show `hints`."""
        self.hints = hints
        self.setAccessibleDescription(", ".join(f"{hint.key}: {hint.label}" for hint in hints))
        self.update()

    def create_fitted_font(self) -> QFont:
        """Return the largest font, up to the usual size, in which the hints fit the widget."""
        font = derive_font(self.font(), scale=_FONT_SCALE)
        while self.measure_width(font) > self.width() and font.pointSizeF() > 1:
            font.setPointSizeF(font.pointSizeF() - 0.5)
        return font

    def measure_width(self, font: QFont) -> float:
        """Return the width of all the hints in `font`."""
        metrics = QFontMetricsF(font)
        text_width = sum(metrics.horizontalAdvance(text) for hint in self.hints for text in hint)
        spacing = len(self.hints) * (2 * _KEY_PADDING + _LABEL_SPACING + _HINT_SPACING) - _HINT_SPACING
        return text_width + spacing * metrics.height()

    def sizeHint(self) -> QSize:
        """Return the height of a key cap."""
        return QSize(0, round(_KEY_HEIGHT * _FONT_SCALE * self.fontMetrics().height()) + SPACE_XS)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the hints, centred."""
        colours = get_window_colours()
        font = self.create_fitted_font()
        metrics = QFontMetricsF(font)
        line_height = metrics.height()
        key_height = _KEY_HEIGHT * line_height
        top = (self.height() - key_height) / 2
        left = (self.width() - self.measure_width(font)) / 2
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(font)
            painter.setBrush(QColor(colours.hover))
            for hint in self.hints:
                key_width = metrics.horizontalAdvance(hint.key) + 2 * _KEY_PADDING * line_height
                key_rect = QRectF(left, top, key_width, key_height)
                label_left = key_rect.right() + _LABEL_SPACING * line_height
                label_rect = QRectF(label_left, top, metrics.horizontalAdvance(hint.label), key_height)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.drawRoundedRect(key_rect, SPACE_XS, SPACE_XS)
                painter.setPen(QColor(colours.muted_text))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip
                painter.drawText(key_rect, flags, hint.key)
                painter.drawText(label_rect, flags, hint.label)
                left = label_rect.right() + _HINT_SPACING * line_height
