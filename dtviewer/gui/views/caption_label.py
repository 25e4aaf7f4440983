"""The caption under a chart."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent, QTextLayout

from dtviewer.gui.common.widgets import ElidedLabel
from dtviewer.gui.style.typography import SMALL_FONT_SCALE, derive_font

_LINE_COUNT = 2


class CaptionLabel(ElidedLabel):
    """Two lines of small muted text, of which the second is elided. The full text is in the tooltip."""

    def __init__(self) -> None:
        super().__init__(muted=True)

    def sizeHint(self) -> QSize:
        """Return the height of two lines."""
        return QSize(0, _LINE_COUNT * QFontMetrics(derive_font(self.font(), scale=SMALL_FONT_SCALE)).height())

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the words that fit on the first line, and the elided rest under them."""
        font = derive_font(self.font(), scale=SMALL_FONT_SCALE)
        text = self.text()
        text_layout = QTextLayout(text, font)
        text_layout.beginLayout()
        first_line = text_layout.createLine()
        first_line.setLineWidth(self.width())
        break_index = first_line.textLength()
        text_layout.endLayout()
        second_line = QFontMetrics(font).elidedText(text[break_index:], Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.setFont(font)
            painter.drawText(self.rect(), self.alignment(), f"{text[:break_index]}\n{second_line}".strip())
