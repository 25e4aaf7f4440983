"""The editable Qt model of the open table, with the status of each row in the fit."""

from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont

from dtviewer.data.cells import format_cell
from dtviewer.data.edits import TableEdits, normalize_cell_text
from dtviewer.data.encoding.column import DisplayNames, Mask
from dtviewer.data.source_table import ColumnType, Role
from dtviewer.errors import Error
from dtviewer.formatting import quote_text
from dtviewer.gui.common.frame_model import DataFrameModel, ItemDataRole, ModelIndex
from dtviewer.gui.dialogs.expression_preview import round_computed_number
from dtviewer.gui.state.session import Session
from dtviewer.gui.style.colours import get_window_colours
from dtviewer.gui.table.number_text import expand_exponent
from dtviewer.gui.table.round_figures import RoundFigures
from dtviewer.model.ensembles.forest import get_bagged_ensemble
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.boosting_round import get_round_sample_fraction
from dtviewer.model.settings import ROLE_SETTINGS

_NOT_DRAWN_STATUS = "not drawn"  # for the displayed round of boosting
_FOREGROUND_ROLE = int(ItemDataRole.ForegroundRole)
_BACKGROUND_ROLE = int(ItemDataRole.BackgroundRole)
_FONT_ROLE = int(ItemDataRole.FontRole)
_READ_ONLY_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_EDITABLE_FLAGS = _READ_ONLY_FLAGS | Qt.ItemFlag.ItemIsEditable


class TableModel(DataFrameModel):
    """Shows the session's frame, and applies cell edits to its document."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.highlight_mask: Mask | None = None  # by row of the frame; None highlights nothing
        self.highlighted_column_name: str | None = None
        self.edits = TableEdits()  # those already applied to `frame`
        self._fitted_model: FittedModel | None = None
        self._holdout_mask: Mask = np.zeros(0, bool)
        self.round_figures = RoundFigures(session)

    @property
    def target_section(self) -> int | None:
        """The index of the target in `column_names`, or None if it is not there."""
        if not self.column_names:
            return None
        target = self._session.document.config.target
        return self.column_names.index(target) if target in self.column_names else None

    @property
    def longest_row_status(self) -> str:
        """The longest text that `get_row_status` can return for the current model."""
        fitted_model = self._fitted_model
        if fitted_model is None:
            return ""
        if get_bagged_ensemble(fitted_model):
            return "out of bag"
        if get_round_sample_fraction(fitted_model):
            return _NOT_DRAWN_STATUS
        training = fitted_model.training
        if len(training.holdout_samples):
            return "validation"
        return "excluded" if training.config.excluded_rows else ""

    @property
    def cell_state(self) -> tuple[object, ...]:
        """All that the cells and the column headers show. It is equal for as long as they look the same."""
        document = self._session.document
        config = document.config
        fitted_model = self._session.fitted_model
        training = fitted_model.training_context if fitted_model else None
        return (
            self.frame_version,
            None if self.highlight_mask is None else self.highlight_mask.tobytes(),
            self.highlighted_column_name,
            self.edits,
            document.edits,
            document.pipeline,
            config.excluded_rows,
            config.ignored_columns,
            config.display_names,
            [config.target, *(config[role] for role in ROLE_SETTINGS)],
            training.dataset.subject_id_names if training else (),
            get_window_colours(),
        )

    def sync_fitted_model(self) -> None:
        """Take the session's model if it was trained on as many rows as the frame has."""
        fitted_model = self._session.fitted_model
        self._fitted_model = None
        self._holdout_mask = np.zeros(len(self.frame), bool)
        if fitted_model and fitted_model.training_context and len(fitted_model.training.weights) == len(self.frame):
            self._fitted_model = fitted_model
            training = fitted_model.training
            self._holdout_mask[training.dataset.samples.rows[training.holdout_samples]] = True

    def get_cell_text(self, row: int, column: int) -> str:
        """Return the text of a cell, including an edit or an added row that the frame does not have yet."""
        document = self._session.document
        column_id = document.pipeline.get_id(self.column_names[column])
        edited_text = document.edits.cells.get((row, column_id))
        has_pending_edit = edited_text is not None and edited_text != self.edits.cells.get((row, column_id))
        if has_pending_edit or row >= len(self.frame):
            text = (edited_text or "").strip()
        else:
            text = super().get_cell_text(row, column)
        if self.get_column_type(column) is not ColumnType.NUMBER:
            return text
        if text and column_id in document.pipeline.expressions:
            text = format_cell(round_computed_number(float(text)))
        text = expand_exponent(text)
        # A number is shown with the decimal mark that the user must type.
        has_decimal_comma = document.table.get_column_format(column_id).decimal == ","
        return text.replace(".", ",") if has_decimal_comma else text

    def get_row_status(self, row: int) -> str:
        """Return how the fit used `row` of the frame, or "" for an ordinary training row."""
        fitted_model = self._fitted_model
        if fitted_model is None or row >= len(fitted_model.training.weights):
            return ""
        if row in fitted_model.training.config.excluded_rows:
            return "excluded"
        if self._holdout_mask[row]:
            return "validation"
        if get_bagged_ensemble(fitted_model) and not np.isnan(fitted_model.training.dataset.y[row]):
            weight = fitted_model.training.weights[row]
            return f"drawn {weight:.0f}×" if weight else "out of bag"
        is_left_out = fitted_model.training.dataset.weights[row] and not fitted_model.training.weights[row]
        if is_left_out and get_round_sample_fraction(fitted_model):
            return _NOT_DRAWN_STATUS
        return ""

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = ItemDataRole.DisplayRole) -> Any:
        """Append the row's status, and its figures in a round of boosting, to its number."""
        text = super().headerData(section, orientation, role)
        if text and orientation == Qt.Orientation.Vertical:
            row = self.row_indices[section]
            parts = [text, self.get_row_status(row), *self.round_figures.format_row(row)]
            return " ".join(filter(None, parts))
        return text

    def flags(self, index: ModelIndex) -> Qt.ItemFlag:
        """Make every cell editable, unless it is computed."""
        is_computed = index.isValid() and self._session.document.is_computed(self.column_names[index.column()])
        return _READ_ONLY_FLAGS if is_computed else _EDITABLE_FLAGS

    def data(self, index: ModelIndex, role: int = ItemDataRole.DisplayRole) -> Any:
        """Add the colours and fonts of edited, highlighted and unused cells."""
        if role not in (_FOREGROUND_ROLE, _BACKGROUND_ROLE, _FONT_ROLE):
            return super().data(index, role)
        row = int(self.row_indices[index.row()])
        column_name = self.column_names[index.column()]
        document = self._session.document
        is_edited = (row, document.pipeline.get_id(column_name)) in document.edits.cells
        is_excluded = row in document.config.excluded_rows
        if role == _FOREGROUND_ROLE:
            is_unused = is_excluded or document.get_role(column_name) is Role.IGNORED
            return QColor(get_window_colours().disabled_text) if is_unused else None
        if role == _FONT_ROLE and (is_edited or is_excluded):
            font = QFont()
            font.setItalic(is_edited)
            font.setStrikeOut(is_excluded)
            return font
        if role == _BACKGROUND_ROLE:
            if is_edited:
                return QColor(get_window_colours().warning_fill)
            is_highlighted_row = self.highlight_mask is not None and self.highlight_mask[row]
            if is_highlighted_row or column_name == self.highlighted_column_name:
                return QColor(get_window_colours().accent_fill)
        return None

    def setData(self, index: ModelIndex, value: Any, role: int = ItemDataRole.EditRole) -> bool:
        """Apply the text `value` as a cell edit. If it is invalid, report the error and return False."""
        row = int(self.row_indices[index.row()])
        column_name = self.column_names[index.column()]
        document = self._session.document
        if column_name not in document.columns:  # the model is stale while hidden, and saving would fail on the edit
            return False
        if document.is_computed(column_name):
            return False
        try:
            cell_text = self._normalize_input(value, index.column())
        except Error as error:
            self._session.jobs.failed.emit(f"Row {row + 1:,} of {quote_text(column_name)} was not changed. {error}")
            return False
        if column_name == document.config.target:
            document = self._session.pin_class_colours()
        self._session.apply_change(document.with_cells({(row, column_name): cell_text}), "Edit a cell")
        return True

    def _normalize_input(self, text: str, column: int) -> str:
        """Return the cell text for `text` typed in `column`. A display name stands for its category label."""
        document = self._session.document
        column_name = self.column_names[column]
        column_id = document.pipeline.get_id(column_name)
        has_inferred_type = document.table_state.has_inferred_type(column_id)
        column_type = ColumnType.CATEGORY if has_inferred_type else document.table_state.get_input_type(column_id)
        display_names = document.config.display_names.get(column_name, DisplayNames()).values
        labels_by_display_name = {
            display_name: label for label, display_name in display_names.items() if display_name not in display_names
        }
        text = labels_by_display_name.get(text.strip(), text)
        if recoding := document.pipeline.get_state(column_id).recoding:
            text = recoding.find_old_label(text.strip())
        return normalize_cell_text(text, column_type, document.get_format(column_name))
