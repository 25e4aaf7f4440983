"""The widths of the table's columns."""

import numpy as np
from PySide6.QtGui import QFontMetrics

from dtviewer.gui.style.spacing import SPACE_M, SPACE_S, SPACE_XS
from dtviewer.gui.table.column_header import ColumnHeaderView
from dtviewer.gui.table.table_model import TableModel
from dtviewer.gui.table.table_view import TableView

# Widths are estimated from the first rows, and from as many that are spread over the table.
_MAX_MEASURED_COLUMNS = 100
_MEASURED_ROW_COUNT = 10
_MAX_MEASURED_CHARACTERS = 60
# In line heights.
_MAX_CONTENT_WIDTH_LINES = 18
_UNMEASURED_WIDTH_LINES = 8
_MAX_SPARE_WIDTH_LINES = 10  # that one column takes, so that the cells of a row stay close enough to read together
# On each side of a cell.
_MIN_PADDING = SPACE_XS + 1
_SCROLLING_PADDING = SPACE_S + 2
_MAX_PADDING = SPACE_M


class ColumnSizer:
    """Fits the columns to their contents and shares out any spare width. A width that the user has set is kept."""

    def __init__(self, view: TableView, header: ColumnHeaderView, model: TableModel) -> None:
        self._view = view
        self._header = header
        self._model = model
        self._content_widths: dict[int, int] = {}  # by section, for the measured columns
        self._user_widths: dict[str, int] = {}  # by column name
        self._is_resizing = False
        header.sectionResized.connect(self._store_user_width)
        header.sectionHandleDoubleClicked.connect(self._clear_user_width)

    @property
    def min_total_width(self) -> int:
        """The least width in pixels that shows every column whole."""
        measured_width = sum(self._content_widths.values()) + 2 * _MIN_PADDING * len(self._content_widths)
        unmeasured_count = len(self._model.column_names) - len(self._content_widths)
        return measured_width + unmeasured_count * self._header.defaultSectionSize()

    def clear_widths(self) -> None:
        """Discard the measurements and the widths that the user has set."""
        self._content_widths = {}
        self._user_widths = {}

    def measure_columns(self) -> None:
        """Measure the first columns and the target from their headers and a sample of cells, and apply the widths."""
        model = self._model
        metrics = QFontMetrics(self._view.cell_font)
        row_count = len(model.frame)
        spread_rows = np.linspace(0, row_count - 1, min(row_count, _MEASURED_ROW_COUNT), dtype=int)
        rows = {*range(min(row_count, _MEASURED_ROW_COUNT)), *spread_rows.tolist()}
        sections = set(range(min(len(model.column_names), _MAX_MEASURED_COLUMNS)))
        if model.target_section is not None:
            sections.add(model.target_section)
        self._content_widths = {}
        for section in sections:
            cell_texts = {model.get_cell_text(row, section)[:_MAX_MEASURED_CHARACTERS] for row in rows}
            cell_width = max(map(metrics.horizontalAdvance, cell_texts), default=0) + 1
            width = max(cell_width, self._header.compute_content_width(section))
            self._content_widths[section] = min(width, _MAX_CONTENT_WIDTH_LINES * metrics.height())
        self.apply_widths()

    def apply_widths(self) -> None:
        """Set the padding of the cells and the width of each column, for the current width of the viewport."""
        column_count = len(self._model.column_names)
        if self._is_resizing or not self._content_widths or max(self._content_widths) >= column_count:
            return
        line_height = self._view.fontMetrics().height()
        spare_width = self._view.viewport().width() - self.min_total_width
        if spare_width < 0:
            padding = _SCROLLING_PADDING
            added_width = 2 * padding * column_count
        else:
            spare_width = min(spare_width, _MAX_SPARE_WIDTH_LINES * line_height * column_count)
            added_width = 2 * _MIN_PADDING * column_count + spare_width
            padding = min(_MAX_PADDING, added_width // (2 * column_count))
        column_added_width, remainder = divmod(added_width, column_count)
        self._view.cell_padding = padding
        self._is_resizing = True
        default_width = _UNMEASURED_WIDTH_LINES * line_height
        if self._header.defaultSectionSize() != default_width:
            self._header.setDefaultSectionSize(default_width)
        for section, content_width in self._content_widths.items():
            width = content_width + column_added_width
            if section < remainder:
                width += 1
            self._header.resizeSection(section, self._user_widths.get(self._model.column_names[section], width))
        self._is_resizing = False

    def _store_user_width(self, section: int, _old_width: int, width: int) -> None:
        if not self._is_resizing:
            self._user_widths[self._model.column_names[section]] = width

    def _clear_user_width(self, section: int) -> None:
        self._user_widths.pop(self._model.column_names[section], None)
        self.apply_widths()
