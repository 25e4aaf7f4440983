"""The table's view, and the painting and editing of its cells."""

from PySide6.QtCore import QAbstractItemModel, QRect, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPainter
from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QLineEdit,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from dtviewer.gui.common.frame_model import ItemDataRole, ModelIndex
from dtviewer.gui.style.colours import get_window_colours
from dtviewer.gui.style.spacing import SPACE_S
from dtviewer.gui.style.typography import derive_font
from dtviewer.scene.theme import blend_colours

_SELECTION_TINT_FRACTION = 0.2  # stronger than the tint of the rows that another pane has selected
_EndEditHint = QAbstractItemDelegate.EndEditHint


class _CellDelegate(QStyledItemDelegate):
    """Edits every cell as text, and records whether the model rejected the last edit."""

    def __init__(self, view: "TableView") -> None:
        super().__init__(view)
        self._view = view
        self.was_rejected = False
        self._last_text = ""  # as last loaded or committed

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        """Paint the cell in the part of its rectangle that the pinned target column does not cover."""
        self._view.paint_cell(painter, self._view.get_uncovered_rect(option.rect), index, option.state)

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: ModelIndex) -> QWidget:
        """Return a line edit with no practical length limit."""
        editor = QLineEdit(parent, frame=False, maxLength=2**30)
        editor.setAcceptDrops(False)  # the window handles a dropped file
        return editor

    def setEditorData(self, editor: QWidget, index: ModelIndex) -> None:
        """Load the cell's text into `editor`."""
        assert isinstance(editor, QLineEdit), f"editor={editor!r} is not a QLineEdit"
        editor.setText(index.data(ItemDataRole.EditRole))
        self._last_text = editor.text()

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: ModelIndex) -> None:
        """Write the text of `editor` to `model`, only if it has changed."""
        assert isinstance(editor, QLineEdit), f"editor={editor!r} is not a QLineEdit"
        text = editor.text()
        is_changed = text != self._last_text
        self._last_text = text
        if is_changed:
            self.was_rejected = not model.setData(index, text)
        else:
            self.was_rejected = False


class TableView(QTableView):
    """A table view that commits its editor on request, and scrolls cells clear of the target overlay."""

    new_row_requested = Signal()  # Tab was pressed in the last cell
    editing_finished = Signal()
    geometries_updated = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._delegate = _CellDelegate(self)
        self.setItemDelegate(self._delegate)
        self.overlay_x_range = range(0)  # the x pixels of the viewport that the target overlay covers
        self.cell_padding = SPACE_S  # pixels on each side of a cell's text

    @property
    def cell_font(self) -> QFont:
        """The font of a cell with a number."""
        return derive_font(self.font(), is_tabular=True)

    @property
    def active_editor(self) -> QWidget | None:
        """The open cell editor, or None if there is none."""
        return self.indexWidget(self.currentIndex())

    def commit_editor(self) -> bool:
        """Commit and close any open editor. Return False if its text was rejected."""
        editor = self.active_editor
        if editor is None:
            return True
        self.commitData(editor)
        self.closeEditor(editor, _EndEditHint.NoHint)
        return not self._delegate.was_rejected

    def get_uncovered_rect(self, rect: QRect) -> QRect:
        """Return the part of `rect`, in viewport coordinates, that is beside the target overlay."""
        uncovered_rect = QRect(rect)
        if not self.overlay_x_range:
            return uncovered_rect
        if self.overlay_x_range.start:  # the overlay is at the right edge
            uncovered_rect.setRight(min(rect.right(), self.overlay_x_range.start - 1))
        else:
            uncovered_rect.setLeft(max(rect.left(), self.overlay_x_range.stop))
        return uncovered_rect

    def paint_cell(self, painter: QPainter, rect: QRect, index: ModelIndex, state: QStyle.StateFlag) -> None:
        """Paint the cell at `index` in `rect`, with a line below it. Text that does not fit ends in an ellipsis."""
        if rect.width() <= 0:
            return
        colours = get_window_colours()
        if state & QStyle.StateFlag.State_Selected:
            painter.fillRect(rect, QColor(blend_colours(colours.surface, colours.accent, _SELECTION_TINT_FRACTION)))
        elif background := index.data(ItemDataRole.BackgroundRole):
            painter.fillRect(rect, background)
        painter.fillRect(rect.left(), rect.bottom(), rect.width(), 1, QColor(colours.divider))
        painter.save()
        if state & QStyle.StateFlag.State_HasFocus:
            painter.setPen(QColor(colours.accent))
            painter.drawRect(rect.adjusted(0, 0, -1, -1))
        alignment = index.data(ItemDataRole.TextAlignmentRole)  # only a number has one
        font = self.cell_font if alignment else self.font()
        if font_style := index.data(ItemDataRole.FontRole):
            font.setItalic(font_style.italic())
            font.setStrikeOut(font_style.strikeOut())
        painter.setFont(font)
        painter.setPen(index.data(ItemDataRole.ForegroundRole) or QColor(colours.text))
        text_rect = rect.adjusted(self.cell_padding, 0, -self.cell_padding, 0)
        line = " ".join(index.data().splitlines())
        if alignment:
            line = line.replace("-", "−")  # a tabular hyphen stands apart from its digits
        text = painter.fontMetrics().elidedText(line, Qt.TextElideMode.ElideRight, text_rect.width())
        painter.drawText(text_rect, alignment or Qt.AlignmentFlag.AlignVCenter, text)
        painter.restore()

    def updateGeometries(self) -> None:
        """Also emit `geometries_updated`."""
        super().updateGeometries()
        self.geometries_updated.emit()

    def scrollTo(self, index: ModelIndex, hint: QTableView.ScrollHint = QTableView.ScrollHint.EnsureVisible) -> None:
        """Also scroll the cell out from under the target overlay."""
        super().scrollTo(index, hint)
        cell_rect = self.visualRect(index)
        overlay_range = self.overlay_x_range
        if overlay_range and cell_rect.left() < overlay_range.stop and cell_rect.right() >= overlay_range.start:
            if overlay_range.start:  # the overlay is at the right edge
                offset = cell_rect.right() + 1 - overlay_range.start
            else:
                offset = cell_rect.left() - overlay_range.stop
            scroll_bar = self.horizontalScrollBar()
            scroll_bar.setValue(scroll_bar.value() + offset)

    def closeEditor(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        """Stop Tab from wrapping to the other end of the table, where the next key would overwrite a cell."""
        model = self.model()
        current_cell = (self.currentIndex().row(), self.currentIndex().column())
        last_row = model.rowCount() - 1
        columns = reversed(range(model.columnCount()))
        editable_columns = (
            column for column in columns if model.index(last_row, column).flags() & Qt.ItemFlag.ItemIsEditable
        )
        last_cell = (last_row, next(editable_columns, 0))
        is_past_end = hint == _EndEditHint.EditNextItem and current_cell == last_cell
        is_before_start = hint == _EndEditHint.EditPreviousItem and current_cell == (0, 0)
        if is_past_end or is_before_start:
            hint = _EndEditHint.NoHint
        super().closeEditor(editor, hint)
        if is_past_end and not self._delegate.was_rejected:
            self.new_row_requested.emit()
        elif self.active_editor is None:
            self.editing_finished.emit()
