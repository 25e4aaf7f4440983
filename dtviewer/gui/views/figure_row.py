"""A line of labelled figures under a chart."""

from collections.abc import Mapping

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from dtviewer.gui.common.widgets import format_tooltip
from dtviewer.gui.style.colours import get_window_colours
from dtviewer.gui.style.spacing import SPACE_M, SPACE_XS
from dtviewer.gui.style.typography import derive_font


class FigureRow(QWidget):
    """Shows a muted label before each bold value. The last figures are omitted if they do not fit."""

    def __init__(self) -> None:
        super().__init__()
        self.figures: Mapping[str, str] = {}  # values by label
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def set_figures(self, figures: Mapping[str, str], description: str = "") -> None:
        """Show `figures`, which maps label to value. The tooltip is `description`, or else all the figures."""
        self.figures = figures
        summary = ", ".join(f"{label} {value}" for label, value in figures.items())
        self.setAccessibleName(summary)
        self.setToolTip(format_tooltip(description or summary))
        self.update()

    def sizeHint(self) -> QSize:
        """Return the height of one line."""
        return QSize(0, self.fontMetrics().height() + SPACE_XS)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw the figures that fit."""
        colours = get_window_colours()
        value_font = derive_font(self.font(), is_bold=True, is_tabular=True)
        flags = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
        rect = self.rect()
        with QPainter(self) as painter:
            for label, value in self.figures.items():
                label_width = self.fontMetrics().horizontalAdvance(label) + SPACE_XS
                value_width = QFontMetrics(value_font).horizontalAdvance(value)
                if label_width + value_width > rect.width():
                    break
                painter.setFont(self.font())
                painter.setPen(QColor(colours.muted_text))
                painter.drawText(rect, flags, label)
                painter.setFont(value_font)
                painter.setPen(QColor(colours.text))
                painter.drawText(rect.adjusted(label_width, 0, 0, 0), flags, value)
                rect.adjust(label_width + value_width + SPACE_M, 0, 0, 0)
