"""The Qt model of the column list, which computes only the rows that are in view."""

from enum import IntEnum
from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtGui import QColor

from dtviewer.data.source_table import Role
from dtviewer.gui.common.frame_model import ROOT_INDEX, ItemDataRole, ModelIndex
from dtviewer.gui.common.widgets import collapse_whitespace, ensure_left_to_right, format_tooltip
from dtviewer.gui.state.session import Session
from dtviewer.gui.style.colours import get_window_colours
from dtviewer.gui.table.column_labels import ROLE_LABELS, describe_derivation, get_effective_role, get_type_label


class ListField(IntEnum):
    """The fields of a row of the column list, in display order."""

    NAME = 0
    TYPE = 1
    ROLE = 2


class ColumnListModel(QAbstractTableModel):
    """A row with the name, the type and the role of each of `column_names`."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.column_names: list[str] = []

    def find_matching_names(self, query: str) -> list[str]:
        """Return the document's columns whose name or display name contains `query`, in any letter case."""
        folded_query = query.strip().casefold()
        names = self._session.document.columns
        if not folded_query:
            return names
        return [name for name in names if folded_query in self._format_name(name).casefold()]

    def set_column_names(self, column_names: list[str]) -> None:
        """Reset the model to `column_names`."""
        self.beginResetModel()
        self.column_names = column_names
        self.endResetModel()

    def rowCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        """Return the number of listed columns."""
        return 0 if parent.isValid() else len(self.column_names)

    def columnCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        """Return the number of fields."""
        return 0 if parent.isValid() else len(ListField)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = ItemDataRole.DisplayRole) -> Any:
        """Return the name of a field, for screen readers."""
        if role == ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal:
            return ListField(section).name.capitalize()
        return None

    def data(self, index: ModelIndex, role: int = ItemDataRole.DisplayRole) -> Any:
        """Return the text, the colour or the tooltip of a field."""
        name = self.column_names[index.row()]
        field = ListField(index.column())
        if role == ItemDataRole.DisplayRole:
            return self._get_text(name, field)
        if role == ItemDataRole.ForegroundRole:
            return QColor(self._get_colour(name, field))
        if role == ItemDataRole.ToolTipRole:
            return format_tooltip(self._format_name(name), *describe_derivation(self._session.document, name))
        return None

    def _format_name(self, name: str) -> str:
        """Return `name`, followed by any display name."""
        display_names = self._session.document.config.display_names.get(name)
        return f"{name} ({display_names.column})" if display_names and display_names.column else name

    def _get_text(self, name: str, field: ListField) -> str:
        if field is ListField.NAME:
            return ensure_left_to_right(collapse_whitespace(self._format_name(name)))
        if field is ListField.TYPE:
            return get_type_label(self._session, name)
        return ROLE_LABELS[get_effective_role(self._session, name)]

    def _get_colour(self, name: str, field: ListField) -> str:
        colours = get_window_colours()
        role = get_effective_role(self._session, name)
        if role is Role.IGNORED:
            return colours.disabled_text
        if field is ListField.NAME:
            return colours.text
        return colours.accent if field is ListField.ROLE and role is not Role.USED else colours.muted_text
