"""The dialog that groups and orders a column's values, and edits the display names of the column and its values."""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QLineEdit, QWidget

from dtviewer.data.encoding.column import DisplayNames
from dtviewer.data.preprocessing.steps import ValueOrder
from dtviewer.data.recoding import Recoding
from dtviewer.data.source_table import ColumnType
from dtviewer.document.document import Document
from dtviewer.document.edits.model_constraints import is_model_column
from dtviewer.document.edits.recoding import apply_recoding, count_original_labels, get_recoding
from dtviewer.document.edits.value_edits import apply_display_names, apply_value_order, get_value_order
from dtviewer.formatting import elide_middle
from dtviewer.gui.common.buttons import create_button, create_icon_button
from dtviewer.gui.common.widgets import (
    create_checkbox,
    create_column_layout,
    create_row_layout,
    set_initial_size,
    with_accessible_name,
    wrap_layout,
)
from dtviewer.gui.dialogs.dialog_parts import create_form_layout
from dtviewer.gui.dialogs.form import DocumentChange, FormDialog
from dtviewer.gui.dialogs.value_tree import ItemKind, ValueTree
from dtviewer.gui.style.spacing import SPACE_S

_MAX_LISTED_VALUES = 5000  # with more, none are listed
_MIN_SEARCHABLE_VALUES = 13
_MAX_UNIT_LENGTH = 16
_INITIAL_SIZE = (540, 600)
_CATEGORY_DESCRIPTION = (
    "Drag values onto each other to group them, or between rows to order them. Double-click to name one."
)
_NAMING_DESCRIPTION = "Double-click a value to give it a display name."
_BINS_DESCRIPTION = "Double-click a bin to give it a display name."
_TOO_MANY_DESCRIPTION = f"The column has over {_MAX_LISTED_VALUES:,} values, which is too many to list."


class ColumnValues(NamedTuple):
    """A column's current values in `order`, and the row count of each label before recoding, if it is a category."""

    order: ValueOrder
    row_counts: Mapping[str, int]


def read_column_values(document: Document, column_name: str) -> ColumnValues:
    """Return what a `ValuesForm` lists. It reads the whole column, so it belongs in a job."""
    is_category = document.get_column_type(column_name).base_type is ColumnType.CATEGORY
    row_counts = count_original_labels(document, column_name) if is_category else {}
    return ColumnValues(get_value_order(document, column_name), row_counts)


class ValuesForm(FormDialog):
    """Edits the display name and unit of `column_name`, and the groups, order and display names of its `values`."""

    def __init__(self, parent: QWidget, document: Document, column_name: str, values: ColumnValues) -> None:
        self._column_name = column_name
        self._is_reordered = False
        names = document.config.display_names.get(column_name, DisplayNames())
        has_too_many = len(values.row_counts) > _MAX_LISTED_VALUES
        has_list = bool(values.order.values) and not has_too_many
        self._can_regroup = has_list and bool(values.row_counts) and not is_model_column(document, column_name)

        self.display_name_edit = QLineEdit(names.column, placeholderText=column_name)
        form_layout = create_form_layout()
        form_layout.addRow("&Display name", self.display_name_edit)
        self.unit_edit = QLineEdit(names.unit, placeholderText="such as $, % or kg", maxLength=_MAX_UNIT_LENGTH)
        form_layout.addRow("&Unit", self.unit_edit)
        form_layout.setRowVisible(self.unit_edit, document.get_column_type(column_name) is ColumnType.NUMBER)

        self.value_list = ValueTree(can_regroup=self._can_regroup)
        self.search_edit = with_accessible_name(QLineEdit(placeholderText="Search the values"), "Search the values")
        self.ordered_checkbox = create_checkbox(
            "&Ordered (split only between adjacent values)", is_checked=values.order.is_ordered
        )
        toolbar = self._create_toolbar()
        values_layout = create_column_layout(
            toolbar,
            self.search_edit,
            self.value_list,
            self.ordered_checkbox,
            stretch_item=self.value_list,
            spacing=SPACE_S,
        )
        values_widget = wrap_layout(values_layout)
        description = _TOO_MANY_DESCRIPTION if has_too_many else ""
        if has_list:
            naming_description = _NAMING_DESCRIPTION if values.row_counts else _BINS_DESCRIPTION
            description = _CATEGORY_DESCRIPTION if self._can_regroup else naming_description
        title = elide_middle(column_name, 60)
        super().__init__(parent, title, form_layout, values_widget, stretch_item=values_widget, description=description)

        # The style sheet pads the rows only once the list is in the dialog.
        if has_list:
            set_initial_size(self, *_INITIAL_SIZE)
            for label, row_counts in _group_values(values, get_recoding(document, column_name)).items():
                self.value_list.add_entry(label, row_counts, names.values.get(label or "", ""))
        self._initial_changes = self.value_list.get_label_changes()
        toolbar.setVisible(self._can_regroup)
        self.ordered_checkbox.setVisible(self._can_regroup)
        self.search_edit.setVisible(len(values.row_counts) >= _MIN_SEARCHABLE_VALUES)
        values_widget.setVisible(has_list)
        if self._can_regroup:
            self.value_list.setCurrentItem(self.value_list.top_items[0])
            self.value_list.setFocus()
        self.search_edit.textChanged.connect(self.value_list.filter_values)
        self.value_list.reordered.connect(self._mark_reordered)
        self.value_list.itemSelectionChanged.connect(self._update_buttons)
        self.value_list.regrouped.connect(self._update_buttons)
        self._update_buttons()

    def build_change(self) -> DocumentChange:
        """Return the change that sets the display names, and the groups and the order if they were edited."""
        self.display_name_edit.setFocus()  # commits an open item editor
        column_name = self._column_name
        changes = self.value_list.get_label_changes()
        is_regrouped = changes != self._initial_changes
        is_reordered = self._is_reordered
        can_regroup = self._can_regroup
        value_names = self.value_list.get_display_names()
        order = ValueOrder(tuple(value_names), self.ordered_checkbox.isChecked())
        column_title = self.display_name_edit.text()
        unit = self.unit_edit.text()

        def apply_values(document: Document) -> Document:
            if is_regrouped:
                document = apply_recoding(document, column_name, changes)
            if can_regroup:
                current_order = get_value_order(document, column_name)
                is_order_relevant = is_reordered or order.is_ordered or current_order.is_ordered
                if is_order_relevant and order != current_order:
                    document = apply_value_order(document, column_name, order)
            current_names = document.config.display_names.get(column_name, DisplayNames()).values
            display_names = DisplayNames(column_title, {**current_names, **value_names}, unit)
            return apply_display_names(document, column_name, display_names)

        return apply_values

    def _create_toolbar(self) -> QWidget:
        """Return the buttons that group and move the selected values."""
        tree = self.value_list
        self.group_button = create_button(
            "Group", tree.group_selection, "Merge the selected values into one (Ctrl+G)", icon_name="group"
        )
        self.ungroup_button = create_button(
            "Ungroup", tree.ungroup_selection, "Separate the selected values again (Ctrl+Shift+G)", icon_name="ungroup"
        )
        self.missing_button = create_button(
            "Make missing",
            tree.make_selection_missing,
            "Read the selected values as missing. Rows with a missing target are not trained on. (Del)",
            icon_name="circle-slash",
        )
        self.move_up_button = create_icon_button(
            "arrow-up", "Move the value up", partial(tree.move_current_item, is_upward=True)
        )
        self.move_down_button = create_icon_button(
            "arrow-down", "Move the value down", partial(tree.move_current_item, is_upward=False)
        )
        buttons = (self.group_button, self.ungroup_button, self.missing_button)
        for button, keys in zip(buttons, ("Ctrl+G", "Ctrl+Shift+G", "Del"), strict=True):
            QShortcut(QKeySequence(keys), button, button.click)
        return wrap_layout(create_row_layout(*buttons, None, self.move_up_button, self.move_down_button))

    def _mark_reordered(self) -> None:
        self._is_reordered = True
        self.ordered_checkbox.setChecked(True)

    def _update_buttons(self) -> None:
        """Enable the buttons that would change the selection."""
        items = self.value_list.selected_items
        groups = [member.group for item in items for member in item.members]
        is_one_group = len(items) == 1 and items[0].kind is not ItemKind.VALUE
        self.group_button.setEnabled(bool(items) and not is_one_group)
        self.ungroup_button.setEnabled(any(groups))
        self.missing_button.setEnabled(any(group is None or group.kind is ItemKind.GROUP for group in groups))


def _group_values(values: ColumnValues, recoding: Recoding) -> dict[str | None, dict[str, int]]:
    """Return the row count of each original label by its current one, in order. The key None is for missing values."""
    if not values.row_counts:
        return {label: {label: 0} for label in values.order.values}
    groups: defaultdict[str | None, dict[str, int]] = defaultdict(dict, {label: {} for label in values.order.values})
    for label, row_count in values.row_counts.items():
        groups[recoding.map_label(label)][label] = row_count
    # A label that only an earlier file had stays in its group, for later files.
    matched_labels = set(map(recoding.matcher.find_name, values.row_counts))
    for new_label, members in recoding.groups.items():
        groups[new_label].update({member: 0 for member in members if member not in matched_labels})
    return groups
