"""The form of the Prediction view: a field for each column that the model reads, with a slider for a number."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox, QGridLayout, QLineEdit, QSizePolicy, QSlider, QWidget

from dtviewer.data.cells import format_cell
from dtviewer.data.encoding.column import Column, Floats, convert_to_floats, encode_training_column
from dtviewer.data.source_table import ColumnType
from dtviewer.errors import Error
from dtviewer.gui.common.widgets import ElidedLabel, format_tooltip
from dtviewer.gui.style.spacing import SPACE_S, SPACE_XS
from dtviewer.model.fitted_model import FittedModel
from dtviewer.text.prediction_text import format_input_name

_MAX_FIELDS = 60
_SAMPLE_ROW_COUNT = 10_000  # that supply a slider's stops, and the listed values of an excluded input
_MAX_LISTED_VALUES = 300
_MAX_SLIDER_STOPS = 200
_SLIDER_PAGE_COUNT = 10
_NUMBER_TEMPLATE = "0000.00"  # these set the width of the field beside a slider
_DATE_TEMPLATE = "0000-00-00"
_COLUMN_STRETCHES = (6, 5, 0)  # the label, the slider and the number


class _ValueSlider(QSlider):
    """A slider whose stops are values of `series`, evenly spaced by rank, so that a long tail takes little of it."""

    def __init__(self, column: Column, series: pd.Series) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._column = column
        stride = max(1, len(series) // _SAMPLE_ROW_COUNT)
        cells = series.iloc[::stride].dropna()
        numbers, cell_indices = np.unique(self._convert_cells(cells), return_index=True)
        stop_indices = np.linspace(0, len(numbers) - 1, min(len(numbers), _MAX_SLIDER_STOPS)).round().astype(np.int64)
        self._numbers = numbers[stop_indices]
        self._cells = cells.iloc[cell_indices[stop_indices]]
        self.setRange(0, max(0, len(stop_indices) - 1))
        self.setPageStep(max(1, len(stop_indices) // _SLIDER_PAGE_COUNT))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setAccessibleName(f"{column.name} slider")

    def get_text(self) -> str:
        """Return the value at the handle, as a user would type it."""
        return format_cell(self._cells.iloc[self.value()])

    def show_cell(self, cell: pd.Series) -> None:
        """Move the handle to the stop nearest to the only value of `cell`, without a signal."""
        with suppress(Error), QSignalBlocker(self):  # the panel reports invalid text
            number = self._convert_cells(cell)[0]
            has_position = np.isfinite(number) and len(self._numbers) > 0
            self.setValue(int(np.abs(self._numbers - number).argmin()) if has_position else 0)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Leave the wheel to the form, which scrolls."""
        event.ignore()

    def _convert_cells(self, cells: pd.Series) -> Floats:
        return convert_to_floats(cells, self._column.input_type, self._column.name)


class _CategoryBox(QComboBox):
    """An editable list of the categories of `column`."""

    def __init__(self, column: Column, editor: QLineEdit) -> None:
        super().__init__(editable=True)
        self.setLineEdit(editor)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.addItems(column.labels[:_MAX_LISTED_VALUES])
        self.setCurrentIndex(-1)
        self.setAccessibleName(column.name)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Leave the wheel to the form, which scrolls."""
        event.ignore()


class WhatIfForm(QWidget):
    """Holds the values of one row of the table, or none, with the user's edits."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.row: int | None = None  # the table row that the values started from
        self.fields: dict[str, QLineEdit] = {}  # by column name, from the top; of a category, its combo box's editor
        self.sliders: dict[str, _ValueSlider] = {}
        self._columns: dict[str, Column] = {}
        self._frame = pd.DataFrame()
        self._edited_texts: dict[str, str] = {}  # of the fields that differ from the row
        self._row_widgets: dict[str, list[QWidget]] = {}  # a label, and then the controls
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, SPACE_XS, 0)
        self._grid.setVerticalSpacing(SPACE_XS)
        self._grid.setHorizontalSpacing(SPACE_S)
        self._grid.setAlignment(Qt.AlignmentFlag.AlignTop)
        for index, stretch in enumerate(_COLUMN_STRETCHES):
            self._grid.setColumnStretch(index, stretch)
        self._grid.setColumnMinimumWidth(2, self._measure_editor_width(_NUMBER_TEMPLATE))  # even with no number

    @property
    def has_edits(self) -> bool:
        """Whether a field differs from the row, or if there is none, is not empty."""
        return bool(self._edited_texts)

    def list_controls(self) -> list[QWidget]:
        """Return the widgets that take the focus, from the top."""
        return [control for name in self.fields for control in self._row_widgets[name][1:]]

    def list_edits(self) -> list[tuple[Column, str, str]]:
        """Return each edited column with its original text and its current one."""
        return [(self._columns[name], self._get_original_text(name), text) for name, text in self._edited_texts.items()]

    def show_model(self, fitted_model: FittedModel, frame: pd.DataFrame, attribute_indices: Sequence[int]) -> None:
        """Show the inputs of the attributes at `attribute_indices` in order, keeping the edits that still apply."""
        columns = _list_input_columns(fitted_model, frame, attribute_indices)
        is_other_frame = frame is not self._frame
        self._frame = frame
        if self.row is not None and self.row >= len(frame):
            self.row = None
        if not is_other_frame and list(columns.items()) == list(self._columns.items()):
            return
        for name, column in self._columns.items():
            is_outdated = is_other_frame or columns.get(name) is not column
            for widget in self._row_widgets[name]:
                self._grid.removeWidget(widget)
                if is_outdated:
                    widget.hide()
                    widget.deleteLater()
            if is_outdated:
                del self._row_widgets[name]
                self.sliders.pop(name, None)
        self._columns = columns
        self._edited_texts = {name: text for name, text in self._edited_texts.items() if name in columns}
        self.fields = {
            name: self.fields[name] if name in self._row_widgets else self._create_field(column)
            for name, column in columns.items()
        }
        for grid_row, name in enumerate(columns):
            label, *controls = self._row_widgets[name]
            self._grid.addWidget(label, grid_row, 0)
            if name in self.sliders:
                self._grid.addWidget(controls[0], grid_row, 1)
                self._grid.addWidget(controls[1], grid_row, 2)
            else:
                self._grid.addWidget(controls[0], grid_row, 1, 1, 2)
        self._update_fields()

    def show_row(self, row: int | None) -> None:
        """Discard the edits, and show the values of the table's `row`, or empty fields if it is None."""
        self.row = row
        self._edited_texts = {}
        self._update_fields()

    def encode_values(self, fitted_model: FittedModel) -> Floats:
        """Return the edited row, shape (attribute_count,). Raise `Error` if a field's text is invalid.

        Only the edits and the computed attributes are parsed, as this runs for every step of a drag.
        """
        values = np.full(len(fitted_model.attributes), np.nan)
        if self.row is not None:
            values = fitted_model.table_values[:, self.row].copy()
        preprocessor = fitted_model.preprocessor
        texts: dict[str, str] = {}
        for index in fitted_model.used_attributes:
            name = fitted_model.attributes[index].name
            if (input_names := preprocessor.pipeline.list_source_inputs(name)) != [name]:
                texts |= {input_name: self._get_original_text(input_name) for input_name in input_names}
        typed_row = preprocessor.create_typed_row(texts | self._edited_texts)
        for index, attribute in enumerate(fitted_model.attributes):
            if attribute.name in typed_row:
                cell = typed_row[attribute.name]
                values[index] = attribute.encode_series(cell)[0] if cell.notna().all() else np.nan
        return values

    def _measure_editor_width(self, template: str) -> int:
        return self.fontMetrics().horizontalAdvance(template) + 2 * SPACE_S + SPACE_XS

    def _get_original_text(self, name: str) -> str:
        if self.row is None or self.row >= len(self._frame) or name not in self._frame:
            return ""
        return format_cell(self._frame[name].iloc[self.row])

    def _create_field(self, column: Column) -> QLineEdit:
        """Create the widgets of `column`, and return its editor."""
        name = column.name
        label = ElidedLabel(format_input_name(column))
        label.setToolTip(format_tooltip(name))
        editor = QLineEdit()
        editor.setAcceptDrops(False)
        editor.textEdited.connect(lambda: self._on_text_edited(name))
        if column.is_categorical and not column.transform:
            category_box = _CategoryBox(column, editor)
            category_box.activated.connect(lambda: self._on_text_edited(name))
            self._row_widgets[name] = [label, category_box]
        elif self._frame.empty:  # an imported model's table has no values to give a slider its stops
            editor.setAccessibleName(name)
            self._row_widgets[name] = [label, editor]
        else:
            slider = _ValueSlider(column, self._frame[name])
            slider.valueChanged.connect(lambda: self._on_slider_moved(name))
            self.sliders[name] = slider
            template = _NUMBER_TEMPLATE if column.input_type is ColumnType.NUMBER else _DATE_TEMPLATE
            editor.setFixedWidth(self._measure_editor_width(template))
            editor.setAccessibleName(name)
            self._row_widgets[name] = [label, slider, editor]
        editor.setPlaceholderText("missing")
        return editor

    def _update_fields(self) -> None:
        """Show the edited or the original value in each field and slider."""
        for name in self.fields:
            self._set_text(name, self._edited_texts.get(name, self._get_original_text(name)))
            self._update_slider(name)

    def _set_text(self, name: str, text: str) -> None:
        editor = self.fields[name]
        if editor.text().strip() != text:
            editor.setText(text)
            editor.setCursorPosition(0)  # a long value shows its start

    def _update_slider(self, name: str) -> None:
        slider = self.sliders.get(name)
        if slider is None or slider.isSliderDown():
            return
        if name not in self._edited_texts and self._get_original_text(name):
            slider.show_cell(self._frame[name].iloc[self.row :].head(1))
        elif text := self.fields[name].text().strip():
            slider.show_cell(pd.Series([text], dtype="str"))
        else:
            slider.show_cell(pd.Series([np.nan]))

    def _on_slider_moved(self, name: str) -> None:
        self._set_text(name, self.sliders[name].get_text())
        self._record_edit(name)

    def _on_text_edited(self, name: str) -> None:
        self._record_edit(name)
        self._update_slider(name)

    def _record_edit(self, name: str) -> None:
        text = self.fields[name].text().strip()
        if text == self._get_original_text(name):
            self._edited_texts.pop(name, None)
        else:
            self._edited_texts[name] = text
        self.edited.emit()


def _list_input_columns(
    fitted_model: FittedModel, frame: pd.DataFrame, attribute_indices: Sequence[int]
) -> dict[str, Column]:
    """Return the first attributes of `attribute_indices` by name, with each computed one replaced by its inputs."""
    attributes = {column.name: column for column in fitted_model.attributes}
    columns: dict[str, Column] = {}
    for index in attribute_indices:
        for name in fitted_model.preprocessor.pipeline.list_source_inputs(fitted_model.attributes[index].name):
            if name in frame and name not in columns and len(columns) < _MAX_FIELDS:
                columns[name] = attributes.get(name) or encode_training_column(frame[name].iloc[:_SAMPLE_ROW_COUNT])[0]
    return columns
