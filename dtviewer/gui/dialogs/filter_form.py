"""The dialog that edits the row filters."""

from dataclasses import replace
from functools import partial

import pandas as pd
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QListWidget, QListWidgetItem, QWidget

from dtviewer.data.condition import Filter, Operator
from dtviewer.data.encoding.column import factorize_series, format_label
from dtviewer.data.inference.convert import get_column_type
from dtviewer.data.source_table import ColumnType
from dtviewer.document.document import Document
from dtviewer.document.edits.filters import apply_filters, parse_filter
from dtviewer.gui.common.buttons import create_button
from dtviewer.gui.common.widgets import (
    create_checkbox,
    create_column_layout,
    create_row_layout,
    create_scroll_area,
    format_menu_text,
    set_initial_size,
    with_accessible_name,
    wrap_layout,
)
from dtviewer.gui.dialogs.form import DocumentChange, FormDialog
from dtviewer.gui.style.spacing import SPACE_S
from dtviewer.text.labels.condition_text import format_filter

_COMPARISON_LABELS = {
    Operator.GREATER_EQUAL: "≥",
    Operator.GREATER: ">",
    Operator.LESS_EQUAL: "≤",
    Operator.LESS: "<",
    Operator.EQUAL: "=",
    Operator.NOT_EQUAL: "≠",
}
_MEMBERSHIP_LABELS = {Operator.IN: "is one of", Operator.NOT_IN: "is none of"}
_PRESENCE_LABELS = {Operator.PRESENT: "is not missing", Operator.MISSING: "is missing"}
_MAX_LISTED_CATEGORIES = 500  # with more, the value is typed
_MAX_VISIBLE_CATEGORIES = 6


class ConditionRow(QWidget):
    """The editor of one condition: a column, an operator, and either a typed value or a checklist of categories."""

    def __init__(self, frame: pd.DataFrame, column_name: str) -> None:
        super().__init__()
        self._frame = frame
        self.column_combo_box = with_accessible_name(QComboBox(), "Column")
        self.operator_combo_box = with_accessible_name(QComboBox(), "Comparison")
        self.value_edit = with_accessible_name(QLineEdit(placeholderText="Value"), "Value")
        self.value_list = with_accessible_name(QListWidget(), "Values")
        self.column_combo_box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.column_combo_box.setMinimumContentsLength(16)
        column_names = list(frame.columns)
        self.column_combo_box.addItems(column_names)
        self.column_combo_box.setCurrentIndex(column_names.index(column_name))
        self.operator_combo_box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        condition_layout = create_row_layout(
            self.column_combo_box,
            self.operator_combo_box,
            self.value_edit,
            stretch_item=self.column_combo_box,
            spacing=SPACE_S,
        )
        self.setLayout(create_column_layout(condition_layout, self.value_list))
        self.column_combo_box.currentIndexChanged.connect(self._on_column_changed)
        self.operator_combo_box.currentIndexChanged.connect(self._on_operator_changed)
        self._on_column_changed()

    def read_input(self) -> tuple[str, Operator, list[str]] | None:
        """Return the column name, the operator and the value texts, or None if a required value is empty."""
        operator = Operator(self.operator_combo_box.currentData())
        if self.value_list.count():
            items = [self.value_list.item(index) for index in range(self.value_list.count())]
            value_texts = [item.text() for item in items if item.checkState() == Qt.CheckState.Checked]
        else:
            value_texts = self.value_edit.text().strip().splitlines()
        if not value_texts and operator not in _PRESENCE_LABELS:
            return None
        return self.column_combo_box.currentText(), operator, value_texts

    def _on_column_changed(self) -> None:
        """List the categories and the operators of the chosen column."""
        series = self._frame[self.column_combo_box.currentText()]
        is_category = get_column_type(series) is ColumnType.CATEGORY
        labels = factorize_series(series)[1] if is_category else []
        self.value_list.clear()
        if len(labels) <= _MAX_LISTED_CATEGORIES:
            for label in labels:
                item = QListWidgetItem(format_label(label), self.value_list)
                item.setCheckState(Qt.CheckState.Unchecked)
        self.value_list.ensurePolished()
        visible_row_count = min(self.value_list.count(), _MAX_VISIBLE_CATEGORIES)
        rows_height = visible_row_count * self.value_list.sizeHintForRow(0)
        self.value_list.setFixedHeight(rows_height + SPACE_S)  # with the frame and its padding
        self.operator_combo_box.clear()
        operator_labels = _MEMBERSHIP_LABELS if is_category else _COMPARISON_LABELS
        for operator, text in (operator_labels | _PRESENCE_LABELS).items():
            self.operator_combo_box.addItem(text, operator.value)

    def _on_operator_changed(self) -> None:
        """Show the value editor or the checklist, if the operator takes a value."""
        needs_value = self.operator_combo_box.currentData() not in _PRESENCE_LABELS
        has_categories = self.value_list.count() > 0
        self.value_edit.setVisible(needs_value and not has_categories)
        self.value_list.setVisible(needs_value and has_categories)


class FilterForm(FormDialog):
    """Shows a checkbox for each of the existing `filters`, and editors for new conditions on `column_name`."""

    def __init__(self, parent: QWidget, frame: pd.DataFrame, filters: tuple[Filter, ...], column_name: str) -> None:
        self.filter_checkboxes: dict[Filter, QCheckBox] = {}
        for row_filter in filters:
            is_duration = row_filter.column in frame and frame[row_filter.column].dtype.kind == "m"
            text = format_menu_text(format_filter(replace(row_filter, is_duration=is_duration)))
            self.filter_checkboxes[row_filter] = create_checkbox(text, is_checked=True)
        self.condition_rows: list[ConditionRow] = []
        self._conditions_layout = create_column_layout(*self.filter_checkboxes.values(), spacing=SPACE_S)
        self.add_condition_button = create_button(
            "Add a condition", partial(self._add_condition_row, frame, column_name), icon_name="plus"
        )
        self._scroll_area = create_scroll_area(wrap_layout(create_column_layout(self._conditions_layout, None)))
        self._scroll_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        super().__init__(
            parent,
            "Filter rows",
            self._scroll_area,
            create_row_layout(self.add_condition_button, None),
            stretch_item=self._scroll_area,
            description="Only the rows that meet every condition are used.",
        )
        set_initial_size(self, 540, 400)
        self._add_condition_row(frame, column_name)

    def build_change(self) -> DocumentChange:
        """Return the change that sets the checked filters and the new conditions. It parses them when applied."""
        checked_filters = [
            row_filter for row_filter, checkbox in self.filter_checkboxes.items() if checkbox.isChecked()
        ]
        row_inputs = [condition_row.read_input() for condition_row in self.condition_rows]
        conditions = [row_input for row_input in row_inputs if row_input is not None]

        def filter_document(document: Document) -> Document:
            new_filters = [
                parse_filter(document, column_name, operator, value_texts)
                for column_name, operator, value_texts in conditions
            ]
            return apply_filters(document, [*checked_filters, *new_filters])

        return filter_document

    def _add_condition_row(self, frame: pd.DataFrame, column_name: str) -> None:
        condition_row = ConditionRow(frame, column_name)
        self.condition_rows.append(condition_row)
        self._conditions_layout.addWidget(condition_row)
        editor = condition_row.value_list if condition_row.value_list.count() else condition_row.value_edit
        editor.setFocus()
        QTimer.singleShot(0, self, partial(self._scroll_area.ensureWidgetVisible, condition_row))  # once laid out
