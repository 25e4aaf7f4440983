"""The table in which any number of categories are searched, selected and moved between a draft's branches."""

from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHeaderView, QLineEdit, QMenu, QTableView, QWidget

from dtviewer.data.encoding.column import Ints
from dtviewer.formatting import format_weight
from dtviewer.gui.common.buttons import attach_menu, create_button
from dtviewer.gui.common.widgets import (
    create_column_layout,
    create_row_layout,
    ensure_left_to_right,
    format_menu_text,
    format_tooltip,
    with_accessible_name,
)
from dtviewer.gui.style.spacing import SPACE_S
from dtviewer.gui.style.style_sheet import ButtonVariant, set_frameless
from dtviewer.model.inspection.split_draft import SplitDraft
from dtviewer.scene.charts.distribution_chart import TargetSummary
from dtviewer.scene.charts.distribution_labels import format_column_value

_Index = QModelIndex | QPersistentModelIndex
_ROOT_INDEX = QModelIndex()
_NAME_SECTION = 0
_WEIGHT_SECTION = 1
_BRANCH_SECTION = 3
_ROW_HEIGHT_LINES = 1.5
_FIGURE_WIDTH_LINES = 4


class _CategoryModel(QAbstractTableModel):
    """The categories at the node that match a search, with their rows, rate or mean, and branch."""

    def __init__(self, summary: TargetSummary, parent: QWidget) -> None:
        super().__init__(parent)
        self._summary = summary
        self._draft: SplitDraft | None = None
        self._branches: Ints = np.empty(0, np.int64)  # by code
        self.codes: Ints = np.empty(0, np.int64)  # by row
        self._search_text = ""
        self._sort_section = _WEIGHT_SECTION
        self._is_descending = True
        mean_title = "Mean" if summary.model.is_regression else "Rate"
        if summary.is_stacked:
            mean_title = summary.model.target.display_labels[summary.class_codes[0]]
        self._titles = ("Category", "Rows", mean_title, "Branch")

    def set_draft(self, draft: SplitDraft) -> None:
        """Show the branches of `draft`. The rows and their selection stay if it has the same attribute."""
        has_same_rows = self._draft is not None and self._draft.profile is draft.profile
        self._draft = draft
        self._branches = np.zeros(len(draft.profile.column.labels), np.int64)
        for branch, group in enumerate(draft.groups):
            self._branches[list(group)] = branch
        if not has_same_rows:
            self._update_rows()
        elif len(self.codes):
            self.dataChanged.emit(self.index(0, _BRANCH_SECTION), self.index(len(self.codes) - 1, _BRANCH_SECTION))

    def set_search_text(self, text: str) -> None:
        """List only the categories that contain `text`, in any case."""
        self._search_text = text.strip().casefold()
        self._update_rows()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        """Sort the rows by the section `column`."""
        self._sort_section = column
        self._is_descending = order == Qt.SortOrder.DescendingOrder
        self._update_rows()

    def rowCount(self, parent: _Index = _ROOT_INDEX) -> int:
        """Return the number of listed categories."""
        return 0 if parent.isValid() else len(self.codes)

    def columnCount(self, parent: _Index = _ROOT_INDEX) -> int:
        """Return the number of sections."""
        return len(self._titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        """Return the title or the alignment of a section."""
        if orientation != Qt.Orientation.Horizontal:
            return None
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return _get_alignment(section)
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        # The style's own indicator would cover a right-aligned title.
        arrow = "↓" if self._is_descending else "↑"
        return f"{self._titles[section]} {arrow}" if section == self._sort_section else self._titles[section]

    def data(self, index: _Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        """Return the text, the tooltip or the alignment of a cell."""
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return _get_alignment(index.column())
        if self._draft is None or role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        code = int(self.codes[index.row()])
        totals = self._draft.profile.category_totals[code]
        texts = (
            format_column_value(self._draft.profile.column, code),
            format_weight(float(totals[0])),
            self._summary.format_mean(self._summary.compute_mean(totals)),
            str(self._branches[code] + 1),
        )
        text = texts[index.column()]
        return format_tooltip(text) if role == Qt.ItemDataRole.ToolTipRole else ensure_left_to_right(text)

    def _update_rows(self) -> None:
        if self._draft is None:
            return
        profile = self._draft.profile
        codes = profile.values.astype(np.int64)
        if self._search_text:
            labels = profile.column.display_labels
            codes = codes[[self._search_text in labels[code].casefold() for code in codes.tolist()]]
        totals = self._summary.select_totals(profile.category_totals[codes])
        keys = (codes, totals[:, 0], totals[:, 1] / totals[:, 0], self._branches[codes])[self._sort_section]
        self.beginResetModel()
        self.codes = codes[np.argsort(-keys if self._is_descending else keys, kind="stable")]
        self.endResetModel()


def _get_alignment(section: int) -> Qt.AlignmentFlag:
    horizontal = Qt.AlignmentFlag.AlignLeft if section == _NAME_SECTION else Qt.AlignmentFlag.AlignRight
    return horizontal | Qt.AlignmentFlag.AlignVCenter


class _CategoryTable(QTableView):
    """A table in which a digit key requests the branch with that number."""

    branch_requested = Signal(int)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Emit `branch_requested` for the keys 1 to 9."""
        if Qt.Key.Key_1 <= event.key() <= Qt.Key.Key_9:
            self.branch_requested.emit(event.key() - Qt.Key.Key_1)
        else:
            super().keyPressEvent(event)


class CategoryList(QWidget):
    """A search field and a menu of branches, above the table of categories."""

    draft_edited = Signal(object)

    def __init__(self, summary: TargetSummary) -> None:
        super().__init__()
        self._draft: SplitDraft | None = None
        self._branch_labels: list[str] = []
        self.model = _CategoryModel(summary, self)
        self.search_edit = with_accessible_name(QLineEdit(placeholderText="Search"), "Search the categories")
        self.search_edit.textChanged.connect(self.model.set_search_text)
        self.move_menu = QMenu(self)
        self.move_menu.aboutToShow.connect(self._populate_move_menu)
        tooltip = "Move the selected categories to another branch. A digit key does the same"
        self._move_button = create_button(
            "Move to", None, tooltip, icon_name="chevron-down", variant=ButtonVariant.OUTLINE
        )
        attach_menu(self._move_button, self.move_menu)

        self.table = with_accessible_name(_CategoryTable(), "Categories")
        table = self.table
        table.setModel(self.model)
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.setShowGrid(False)
        table.setWordWrap(False)
        table.setTabKeyNavigation(False)
        table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        set_frameless(table)
        line_height = self.fontMetrics().height()
        table.verticalHeader().hide()
        table.verticalHeader().setDefaultSectionSize(round(_ROW_HEIGHT_LINES * line_height))
        header = table.horizontalHeader()
        header.setHighlightSections(False)
        header.setDefaultSectionSize(round(_FIGURE_WIDTH_LINES * line_height))
        header.setSectionResizeMode(_NAME_SECTION, QHeaderView.ResizeMode.Stretch)
        header.setSortIndicator(_WEIGHT_SECTION, Qt.SortOrder.DescendingOrder)
        table.setSortingEnabled(True)
        header.setSortIndicatorShown(False)
        table.branch_requested.connect(self._move_selection)
        table.customContextMenuRequested.connect(self._show_move_menu)
        table.selectionModel().selectionChanged.connect(self._update_move_button)
        self.model.modelReset.connect(self._update_move_button)
        toolbar = create_row_layout(self.search_edit, self._move_button, stretch_item=self.search_edit, spacing=SPACE_S)
        self.setLayout(create_column_layout(toolbar, table, stretch_item=table, spacing=SPACE_S))

    def show_draft(self, draft: SplitDraft, branch_labels: list[str]) -> None:
        """Show the groups of `draft`, whose first branches have `branch_labels`."""
        if self._draft and self._draft.profile is not draft.profile:
            self.search_edit.clear()
        self._draft = draft
        self._branch_labels = branch_labels[: draft.branch_count]
        self.model.set_draft(draft)

    def select_matches(self) -> None:
        """Select every listed category, and give the table the focus."""
        self.table.setFocus()
        self.table.selectAll()

    def _update_move_button(self) -> None:
        self._move_button.setEnabled(self.table.selectionModel().hasSelection())

    def _show_move_menu(self, position: QPoint) -> None:
        if self.table.selectionModel().hasSelection():
            self.move_menu.popup(self.table.viewport().mapToGlobal(position))

    def _populate_move_menu(self) -> None:
        self.move_menu.clear()
        for branch, label in enumerate(self._branch_labels):
            self.move_menu.addAction(format_menu_text(label), partial(self._move_selection, branch))
        if self._draft:
            self.move_menu.addSeparator()
            self.move_menu.addAction("&New branch", partial(self._move_selection, self._draft.branch_count))

    def _move_selection(self, branch: int) -> None:
        """Move the selected categories to `branch`, or to a new branch if there is no such one."""
        selection = self.table.selectionModel().selection()
        codes: list[int] = []
        for index in range(selection.count()):
            row_range = selection.at(index)
            codes += self.model.codes[row_range.top() : row_range.bottom() + 1].tolist()
        if codes and self._draft:
            self.draft_edited.emit(self._draft.move_categories(codes, min(branch, self._draft.branch_count)))
