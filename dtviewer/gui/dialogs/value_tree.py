"""The list of a column's values, in which they are ordered, grouped and given display names."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum, auto
from functools import partial
from itertools import count

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QDrag, QDropEvent, QKeyEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from dtviewer.errors import Error
from dtviewer.gui.common.frame_model import ModelIndex
from dtviewer.gui.style.typography import derive_font

VALUE_COLUMN = 0
DISPLAY_NAME_COLUMN = 1
ROW_COUNT_COLUMN = 2
_MISSING_TITLE = "Missing"
_ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_EDIT_KEYS = (Qt.Key.Key_F2, Qt.Key.Key_Space)
_DropPosition = QTreeWidget.DropIndicatorPosition


class ItemKind(Enum):
    """What a row of the tree stands for."""

    VALUE = auto()
    GROUP = auto()  # its children become one value, which has its name
    MISSING = auto()  # its children become missing values


class ValueItem(QTreeWidgetItem):
    """A value that `row_count` rows have, or a group of values."""

    def __init__(self, kind: ItemKind, label: str, row_count: int = 0) -> None:
        super().__init__([label, "", f"{row_count:,}"])
        self.kind = kind
        self.row_count = row_count
        self.setTextAlignment(ROW_COUNT_COLUMN, _ALIGN_RIGHT)
        self.setFlags(self.flags() | Qt.ItemFlag.ItemIsEditable)

    @property
    def label(self) -> str:
        """The value, or the name of the group."""
        text = self.text(VALUE_COLUMN)
        return text if self.kind is ItemKind.VALUE else " ".join(text.split())

    @property
    def group(self) -> "ValueItem | None":
        """The group that the value is in, if any."""
        parent = self.parent()
        return parent if isinstance(parent, ValueItem) else None

    @property
    def members(self) -> list["ValueItem"]:
        """The values of a group, or else the value itself."""
        return [self] if self.kind is ItemKind.VALUE else _list_children(self)


class _FullHeightDelegate(QStyledItemDelegate):
    """Gives an editor the whole cell, as the style sheet's padding would clip its text."""

    def updateEditorGeometry(self, editor: QWidget, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        editor.setGeometry(option.rect)


class ValueTree(QTreeWidget):
    """Each top-level row is one value of the column. Without `can_regroup`, only display names can be edited."""

    reordered = Signal()
    regrouped = Signal()

    def __init__(self, *, can_regroup: bool) -> None:
        super().__init__()
        self._pending_drop: Callable[[], None] | None = None
        self.setAccessibleName("Values")
        self.setHeaderLabels(["Value", "Display name", "Rows"])
        self.headerItem().setTextAlignment(ROW_COUNT_COLUMN, _ALIGN_RIGHT)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(VALUE_COLUMN, QHeaderView.ResizeMode.Stretch)
        self.setColumnWidth(DISPLAY_NAME_COLUMN, 9 * self.fontMetrics().height())
        self.setColumnWidth(ROW_COUNT_COLUMN, 5 * self.fontMetrics().height())
        self.setColumnHidden(ROW_COUNT_COLUMN, not can_regroup)
        self.setRootIsDecorated(False)
        self.setItemsExpandable(False)
        self.setUniformRowHeights(True)
        self.setItemDelegate(_FullHeightDelegate(self))
        self.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.itemDoubleClicked.connect(self._edit_name)
        if can_regroup:
            self.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
            self.setDragDropMode(QTreeWidget.DragDropMode.InternalMove)

    @property
    def top_items(self) -> list[ValueItem]:
        """The ungrouped values and the groups, in order."""
        return _list_children(self.invisibleRootItem())

    @property
    def selected_items(self) -> list[ValueItem]:
        """The visible selected rows in order, without the members of a selected group."""
        items: list[ValueItem] = []
        for item in self.top_items:
            candidates = [item] if item.isSelected() else _list_children(item)
            items.extend(candidate for candidate in candidates if candidate.isSelected() and not candidate.isHidden())
        return items

    def add_entry(self, label: str | None, row_counts: Mapping[str, int], display_name: str = "") -> None:
        """Append the value `label`, which the values in `row_counts` are recoded as. None is the missing value."""
        members = [ValueItem(ItemKind.VALUE, member, row_count) for member, row_count in row_counts.items()]
        if list(row_counts) == [label]:
            item = members[0]
        else:
            item = self._create_group(label)
            item.addChildren(members)
        item.setText(DISPLAY_NAME_COLUMN, display_name)
        self.addTopLevelItem(item)
        _update_group(item)

    def get_label_changes(self) -> dict[str, str | None]:
        """Return the new label of each grouped value, or None for missing. Raise Error if a group has no name."""
        changes: dict[str, str | None] = {}
        for item in self.top_items:
            if item.kind is ItemKind.GROUP and not item.label:
                raise Error("Each group needs a name.")
            for member in _list_children(item):
                changes[member.label] = item.label if item.kind is ItemKind.GROUP else None
        return changes

    def get_display_names(self) -> dict[str, str]:
        """Return the display name of each resulting value, in order. It is "" for a value that has none."""
        items = [item for item in self.top_items if item.kind is not ItemKind.MISSING]
        return {item.label: item.text(DISPLAY_NAME_COLUMN) for item in items}

    def group_selection(self) -> None:
        """Merge the selected rows into the first selected group, or else into a new one."""
        if items := self.selected_items:
            self.merge_items(items, next((item for item in items if item.kind is ItemKind.GROUP), items[0]))

    def ungroup_selection(self) -> None:
        """Make each selected value, and each member of a selected group, a value of its own again."""
        members = [member for item in self.selected_items for member in item.members if member.group]
        for member in members:
            index = self.indexOfTopLevelItem(member.group or member)
            self.insertTopLevelItem(index, self._detach_item(member))
        self._finish_change(members)

    def make_selection_missing(self) -> None:
        """Move the selected values to the group of missing values."""
        items = self.selected_items
        group = next((item for item in self.top_items if item.kind is ItemKind.MISSING), None)
        if group is None:
            group = self._create_group(None)
            self.addTopLevelItem(group)
        self.merge_items(items, group)

    def merge_items(self, items: Sequence[ValueItem], target: ValueItem) -> None:
        """Move the values of `items` into the group `target`. For a value, create a group, and ask for its name."""
        members = [member for item in items for member in item.members]
        group = target
        if target.kind is ItemKind.VALUE:
            taken_labels = {item.label for item in self.top_items}
            names = (f"Group {number}" for number in count(1))
            group = self._create_group(next(name for name in names if name not in taken_labels))
            self.insertTopLevelItem(self.indexOfTopLevelItem(target.group or target), group)
            members = [target, *(member for member in members if member is not target)]
        for member in members:
            group.addChild(self._detach_item(member))
        self._finish_change([group] if members else [])
        if group is not target:
            self.editItem(group, VALUE_COLUMN)

    def move_items(self, items: Sequence[ValueItem], index: int) -> None:
        """Move `items` before the top-level row at `index`. A member of a group leaves it."""
        following_items = [item for item in self.top_items[index:] if not any(item is moved for moved in items)]
        is_reordering = any(item.group is None for item in items)
        for item in items:
            self._detach_item(item)
            position = self.indexOfTopLevelItem(following_items[0]) if following_items else self.topLevelItemCount()
            self.insertTopLevelItem(position, item)
        self._finish_change(items)
        if is_reordering:
            self.reordered.emit()

    def move_current_item(self, *, is_upward: bool) -> None:
        """Swap the current value, or its group, with its neighbour."""
        item = self.currentItem()
        if isinstance(item, ValueItem):
            item = item.group or item
            index = self.indexOfTopLevelItem(item)
            insertion_index = index - 1 if is_upward else index + 2
            if 0 <= insertion_index <= self.topLevelItemCount():
                self.move_items([item], insertion_index)

    def filter_values(self, query: str) -> None:
        """Hide the values that do not contain `query`. Groups stay, so that values can be dropped on them."""
        folded_query = query.strip().casefold()
        for item in self.top_items:
            for member in item.members:
                member.setHidden(folded_query not in member.label.casefold())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Edit the current row's name on F2 or Space."""
        item = self.currentItem()
        if event.key() in _EDIT_KEYS and not event.modifiers() and item:
            self._edit_name(item, max(self.currentColumn(), VALUE_COLUMN))
        else:
            super().keyPressEvent(event)

    def startDrag(self, supported_actions: Qt.DropAction) -> None:
        """Drag the selection. Unlike the base class, do not remove it afterwards, as the drop moves it."""
        drag = QDrag(self)
        drag.setMimeData(self.model().mimeData(self.selectedIndexes()))
        current_rectangle = self.visualRect(self.currentIndex().siblingAtColumn(VALUE_COLUMN))
        drag.setPixmap(self.viewport().grab(current_rectangle))
        self._pending_drop = None
        drag.exec(Qt.DropAction.MoveAction)
        if self._pending_drop:
            # The view resets its state after this call, which would break the editor of a new group's name.
            QTimer.singleShot(0, self, self._pending_drop)

    def dropEvent(self, event: QDropEvent) -> None:
        """Group the selection with the row under the pointer, or move it between two rows."""
        items = self.selected_items
        target = self.itemAt(event.position().toPoint())
        position = self.dropIndicatorPosition()
        self.stopAutoScroll()
        self.setState(QTreeWidget.State.NoState)
        self.viewport().update()
        event.accept()
        if not isinstance(target, ValueItem):
            self._pending_drop = partial(self.move_items, items, self.topLevelItemCount())
        elif target.group or position is _DropPosition.OnItem:
            self._pending_drop = partial(self.merge_items, items, target.group or target)
        else:
            index = self.indexOfTopLevelItem(target)
            insertion_index = index + 1 if position is _DropPosition.BelowItem else index
            self._pending_drop = partial(self.move_items, items, insertion_index)

    def _create_group(self, label: str | None) -> ValueItem:
        group = ValueItem(ItemKind.MISSING, _MISSING_TITLE) if label is None else ValueItem(ItemKind.GROUP, label)
        font = derive_font(self.font(), is_bold=True)
        group.setFont(ROW_COUNT_COLUMN, font)
        font.setItalic(label is None)
        group.setFont(VALUE_COLUMN, font)
        return group

    def _detach_item(self, item: ValueItem) -> ValueItem:
        """Take `item` out of the tree, and return it."""
        parent = item.group or self.invisibleRootItem()
        parent.takeChild(parent.indexOfChild(item))
        return item

    def _finish_change(self, selected_items: Iterable[ValueItem]) -> None:
        """Remove the empty groups, update the others, and select `selected_items`."""
        for item in self.top_items:
            if item.members:
                _update_group(item)
            else:
                self._detach_item(item)
        selected_items = list(selected_items)
        self.clearSelection()
        if selected_items:
            self.setCurrentItem(selected_items[0])
        for item in selected_items:
            item.setSelected(True)
        self.regrouped.emit()

    def _edit_name(self, item: QTreeWidgetItem, column: int) -> None:
        """Open the editor of a group's name, or else of the display name of a top-level row."""
        if not isinstance(item, ValueItem) or item.group or item.kind is ItemKind.MISSING:
            return
        is_group_name = item.kind is ItemKind.GROUP and column != DISPLAY_NAME_COLUMN
        self.editItem(item, VALUE_COLUMN if is_group_name else DISPLAY_NAME_COLUMN)


def _list_children(parent: QTreeWidgetItem) -> list[ValueItem]:
    children = map(parent.child, range(parent.childCount()))
    return [child for child in children if isinstance(child, ValueItem)]


def _update_group(item: ValueItem) -> None:
    """Show the members of `item`, if it is a group, and their total row count. They have no display names."""
    if item.kind is not ItemKind.VALUE:
        item.setExpanded(True)
        item.setText(ROW_COUNT_COLUMN, f"{sum(member.row_count for member in item.members):,}")
        for member in item.members:
            member.setText(DISPLAY_NAME_COLUMN, "")
