"""A Qt table model for a DataFrame. Rows are sorted and filtered through an index array, so no data is copied."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from dtviewer.data.cells import format_cell
from dtviewer.data.encoding.column import Ints
from dtviewer.data.inference.convert import get_column_type, get_input_type
from dtviewer.data.source_table import ColumnType

ModelIndex = QModelIndex | QPersistentModelIndex
ItemDataRole = Qt.ItemDataRole
ROOT_INDEX = QModelIndex()
_ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_DISPLAY_ROLE = int(ItemDataRole.DisplayRole)
_EDIT_ROLE = int(ItemDataRole.EditRole)
_ALIGNMENT_ROLE = int(ItemDataRole.TextAlignmentRole)
_MAX_DISPLAYED_CHARACTERS = 300


class _ColumnAccessor(NamedTuple):
    column_type: ColumnType
    get_value: Callable[[int], Any]


class DataFrameModel(QAbstractTableModel):
    """A read-only model whose row `i` is row `row_indices[i]` of `frame`."""

    def __init__(self, parent: QObject, *, show_column_types: bool = False) -> None:
        super().__init__(parent)
        self._show_column_types = show_column_types
        self.frame_version = 0  # increases whenever the frame or its rows are replaced
        self.set_frame(None)

    def set_frame(self, frame: pd.DataFrame | None, row_indices: Ints | None = None) -> None:
        """Reset the model to `row_indices` of `frame`. None means an empty frame, or all rows in order."""
        self.beginResetModel()
        self.frame_version += 1
        self.frame = pd.DataFrame() if frame is None else frame
        self.column_names: list[str] = list(self.frame.columns)
        self.row_indices = np.arange(len(self.frame)) if row_indices is None else row_indices
        self._accessors: dict[int, _ColumnAccessor] = {}
        self.endResetModel()

    def update_frame(self, frame: pd.DataFrame) -> None:
        """Switch to a `frame` of the same shape without a model reset, so that a cell editor stays open."""
        if frame is not self.frame:
            self.frame = frame
            self.frame_version += 1
            self._accessors = {}

    def get_column_type(self, column: int) -> ColumnType:
        """Return the type of the column at index `column`."""
        return self._get_accessor(column).column_type

    def get_cell_text(self, row: int, column: int) -> str:
        """Return the text of a cell. `row` indexes the frame, not the model."""
        return format_cell(self._get_accessor(column).get_value(row))

    def rowCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        """Return the number of rows in `row_indices`."""
        return 0 if parent.isValid() else len(self.row_indices)

    def columnCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        """Return the number of columns in the frame."""
        return 0 if parent.isValid() else len(self.column_names)

    def data(self, index: ModelIndex, role: int = _DISPLAY_ROLE) -> Any:
        """Return the cell's text, truncated for display, or right alignment for a number."""
        if role in (_DISPLAY_ROLE, _EDIT_ROLE):
            text = self.get_cell_text(self.row_indices[index.row()], index.column())
            return text[:_MAX_DISPLAYED_CHARACTERS] if role == _DISPLAY_ROLE else text
        if role == _ALIGNMENT_ROLE and self.get_column_type(index.column()) is ColumnType.NUMBER:
            return _ALIGN_RIGHT
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY_ROLE) -> Any:
        """Return the one-based row number in the frame, or the column's name and optionally its type."""
        if role != _DISPLAY_ROLE:
            return None
        if orientation == Qt.Orientation.Vertical:
            return f"{self.row_indices[section] + 1:,}"
        if self._show_column_types:
            return f"{self.column_names[section]}\n{get_input_type(self.frame.iloc[:, section])}"
        return self.column_names[section]

    def _get_accessor(self, column: int) -> _ColumnAccessor:
        """Return the type and the value getter of `column`, which are cached on first use."""
        if column not in self._accessors:
            series = self.frame.iloc[:, column]
            self._accessors[column] = _ColumnAccessor(get_column_type(series), series.array.__getitem__)
        return self._accessors[column]
