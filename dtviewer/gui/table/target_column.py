"""An overlay that keeps the target column visible."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QStyle, QWidget

from dtviewer.gui.style.colours import get_window_colours
from dtviewer.gui.table.column_header import ColumnHeaderView
from dtviewer.gui.table.table_model import TableModel
from dtviewer.gui.table.table_view import TableView


class TargetColumnOverlay(QWidget):
    """A copy of the target column, shown at the nearer edge of the table while the column is scrolled out of view."""

    def __init__(self, view: TableView, header: ColumnHeaderView, model: TableModel) -> None:
        super().__init__(view)
        self._view = view
        self._header = header
        self._model = model
        self._section = 0
        self.setAccessibleName("Target column")
        self.hide()
        for signal in (
            view.horizontalScrollBar().valueChanged,
            view.verticalScrollBar().valueChanged,
            view.selectionModel().selectionChanged,
            view.geometries_updated,
            header.sectionResized,
        ):
            signal.connect(self.sync_geometry)

    def sync_geometry(self) -> None:
        """Position the overlay. It is hidden if the column is fully visible, or at least half the viewport wide."""
        viewport_rect = self._view.viewport().geometry()
        target_section = self._model.target_section
        if target_section is None:
            self._view.overlay_x_range = range(0)
            self.hide()
            return
        self._section = target_section
        column_left = self._header.sectionViewportPosition(self._section)
        width = self._header.sectionSize(self._section)
        is_column_visible = 0 <= column_left <= viewport_rect.width() - width
        needs_overlay = not is_column_visible and 2 * width < viewport_rect.width()
        x = 0 if column_left < 0 else viewport_rect.width() - width
        covered_width = width if needs_overlay else 0
        if needs_overlay or self._view.overlay_x_range:  # the column beside the overlay is elided to fit
            self._view.viewport().update()
            self._header.viewport().update()
        self._view.overlay_x_range = range(x, x + covered_width)
        top = self._header.y()
        self.setGeometry(viewport_rect.x() + x, top, width, viewport_rect.bottom() + 1 - top)
        self.setVisible(needs_overlay)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the target's visible cells and header, with a border on the inner side."""
        view = self._view
        colours = get_window_colours()
        header_height = self._header.height()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours.surface))
            for row in range(max(0, view.rowAt(0)), self._model.rowCount()):
                row_top = header_height + view.rowViewportPosition(row)
                if row_top > self.height():
                    break
                index = self._model.index(row, self._section)
                is_selected = view.selectionModel().isSelected(index)
                state = QStyle.StateFlag.State_Selected if is_selected else QStyle.StateFlag.State_None
                view.paint_cell(painter, QRect(0, row_top, self.width(), view.rowHeight(row)), index, state)
            self._header.paint_column(painter, QRect(0, 0, self.width(), header_height), self._section)
            border_x = 0 if view.overlay_x_range.start else self.width() - 1
            painter.fillRect(border_x, 0, 1, self.height(), QColor(colours.control_border))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Request the column's menu on the header, or select the clicked cell without scrolling to it."""
        if event.position().y() < self._header.height():
            self._header.menu_requested.emit(self._section, event.globalPosition().toPoint())
            return
        row = self._get_row_at(event)
        if row >= 0:
            scroll_position = self._view.horizontalScrollBar().value()
            self._view.setFocus()
            self._view.setCurrentIndex(self._model.index(row, self._section))
            self._view.horizontalScrollBar().setValue(scroll_position)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Scroll to the real cell and edit it."""
        if event.button() == Qt.MouseButton.LeftButton and self._get_row_at(event) >= 0:
            self._view.scrollTo(self._view.currentIndex())
            self._view.edit(self._view.currentIndex())

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Forward the event to the table."""
        QApplication.sendEvent(self._view.viewport(), event)

    def _get_row_at(self, event: QMouseEvent) -> int:
        """Return the model row under the pointer, or -1 if there is none."""
        pointer_y = event.position().toPoint().y()
        return self._view.rowAt(pointer_y - self._header.height())
