"""A read-only table with a column for each compared model."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QSizePolicy, QTableWidget, QTableWidgetItem

from dtviewer.gui.common.widgets import ensure_left_to_right, format_tooltip
from dtviewer.gui.style.colours import get_window_colours
from dtviewer.gui.style.spacing import SPACE_L, SPACE_XS
from dtviewer.gui.style.style_sheet import set_frameless
from dtviewer.gui.style.typography import derive_font

_CELL_ALIGNMENT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_MAX_VISIBLE_ROW_COUNT = 10


class TableCell(NamedTuple):
    """The text of a cell, and how it is set."""

    text: str
    colour_role: str = "text"  # a field of `WindowColours`
    is_bold: bool = False


class ComparisonTable(QTableWidget):
    """Shows rows of `TableCell`, in columns that share its width. It asks for the height of its rows."""

    def __init__(self, accessible_name: str) -> None:
        super().__init__()
        self.headings: Sequence[str] = ()
        self.rows: Sequence[Sequence[TableCell]] = ()
        self.setAccessibleName(accessible_name)
        set_frameless(self)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        header = self.horizontalHeader()
        header.setDefaultAlignment(_CELL_ALIGNMENT)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setSectionsClickable(False)
        header.setHighlightSections(False)
        header.setTextElideMode(Qt.TextElideMode.ElideRight)

    @property
    def required_width(self) -> int:
        """The width at which no text is elided, with a scroll bar."""
        return sum(self._measure_columns()) + self.verticalScrollBar().sizeHint().width()

    def show_rows(self, headings: Sequence[str], rows: Sequence[Sequence[TableCell]]) -> None:
        """Show `rows`, each of which has a cell for each of `headings`."""
        self.headings = headings
        self.rows = rows
        self._populate_items()

    def sizeHint(self) -> QSize:
        """Return the height of the header and the rows, up to a limit."""
        row_count = min(len(self.rows), _MAX_VISIBLE_ROW_COUNT)
        return QSize(0, self.horizontalHeader().sizeHint().height() + row_count * self._row_height)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Fit the columns to the new width."""
        super().resizeEvent(event)
        self._fit_columns()

    def changeEvent(self, event: QEvent) -> None:
        """Restyle the cells when the theme or the text size changes."""
        super().changeEvent(event)
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange):
            self._populate_items()

    @property
    def _row_height(self) -> int:
        return self.fontMetrics().height() + SPACE_XS

    def _populate_items(self) -> None:
        colours = get_window_colours()
        self.setColumnCount(len(self.headings))
        self.setRowCount(len(self.rows))
        self.verticalHeader().setDefaultSectionSize(self._row_height)
        for column_index, heading in enumerate(self.headings):
            self.setHorizontalHeaderItem(column_index, _create_item(heading))
        for row_index, row in enumerate(self.rows):
            for column_index, cell in enumerate(row):
                item = _create_item(cell.text)
                item.setFont(derive_font(self.font(), is_bold=cell.is_bold))
                item.setForeground(QColor(getattr(colours, cell.colour_role)))
                self.setItem(row_index, column_index, item)
        self._fit_columns()
        self.updateGeometry()

    def _measure_columns(self) -> list[int]:
        """Return the width that each column needs for its text."""
        regular_metrics = self.fontMetrics()
        bold_metrics = QFontMetrics(derive_font(self.font(), is_bold=True))

        def measure_cell(cell: TableCell) -> int:
            metrics = bold_metrics if cell.is_bold else regular_metrics
            return metrics.horizontalAdvance(cell.text) + SPACE_L

        columns = zip(map(TableCell, self.headings), *self.rows, strict=True)
        return [max(map(measure_cell, column)) for column in columns]

    def _fit_columns(self) -> None:
        """Give each column the width of its text and an equal part of the rest. The widest are narrowed first."""
        text_widths = self._measure_columns()
        remaining_width = self.viewport().width()
        padding = max(0, remaining_width - sum(text_widths)) // max(1, len(text_widths))
        ascending_indices = sorted(range(len(text_widths)), key=text_widths.__getitem__)
        for rank, column_index in enumerate(ascending_indices):
            width = min(text_widths[column_index] + padding, remaining_width // (len(text_widths) - rank))
            self.setColumnWidth(column_index, width)
            remaining_width -= width


def _create_item(text: str) -> QTableWidgetItem:
    item = QTableWidgetItem(ensure_left_to_right(text))
    item.setToolTip(format_tooltip(text))
    return item
