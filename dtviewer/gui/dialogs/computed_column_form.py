"""The dialog that defines a computed column, with a live preview of its values."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QLabel, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget
from shiboken6 import isValid

from dtviewer.data.expressions.nodes import ExpressionError
from dtviewer.data.preprocessing.pipeline import make_unique_name
from dtviewer.data.preprocessing.scope import TableScope
from dtviewer.document.document import Document
from dtviewer.document.edits.column_edits import add_column, rename_column
from dtviewer.document.edits.computed_columns import format_column_expression, replace_expression
from dtviewer.errors import Error
from dtviewer.formatting import quote_text
from dtviewer.gui.common.buttons import create_button
from dtviewer.gui.common.jobs import JobId, JobKind, JobRunner
from dtviewer.gui.common.widgets import (
    PlainTextLabel,
    collapse_whitespace,
    create_column_layout,
    create_row_layout,
    set_initial_size,
    with_accessible_name,
)
from dtviewer.gui.dialogs.dialog_parts import MessageRow, create_form_layout
from dtviewer.gui.dialogs.expression_edit import ExpressionEdit
from dtviewer.gui.dialogs.expression_preview import ExpressionPreview, build_preview
from dtviewer.gui.dialogs.form import DocumentChange, FormDialog
from dtviewer.gui.style.colours import get_window_colours
from dtviewer.gui.style.typography import derive_font

_DEFAULT_NAME = "computed"
_PREVIEW_DELAY_MS = 300
_PREVIEW_JOB_KEY = "expression preview"
_PREVIEW_MIN_HEIGHT_LINES = 8
_INITIAL_SIZE = (620, 540)
_ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_EXAMPLES = 'amount / value\n"senior" if age >= 65 else "other"\ndays_between(`first visit`, `last visit`)'
_HINT = "The values appear here as you type."


class ComputedColumnForm(FormDialog):
    """Edits the name and the expression of the computed column `column_name`, or of a new one if that is empty."""

    def __init__(self, parent: QWidget, jobs: JobRunner, document: Document, column_name: str = "") -> None:
        self._jobs = jobs
        self._document = document
        self._column_name = column_name
        self._default_name = column_name or make_unique_name(_DEFAULT_NAME, document.columns)
        table_state = document.table_state
        self._scope = TableScope(table_state, document.pipeline.get_id(column_name) if column_name else None)
        type_labels = {
            name: table_state.get_column_type(document.pipeline.get_id(name)).base_type.value
            for name in self._scope.input_names
        }
        text = format_column_expression(document, column_name) if column_name else ""

        self.name_edit = with_accessible_name(QLineEdit(column_name, placeholderText=self._default_name), "Name")
        self.expression_edit = ExpressionEdit(text, type_labels)
        self.expression_edit.setPlaceholderText(_EXAMPLES)
        self.columns_button = create_button(
            "Column", self.expression_edit.show_columns, "Insert a column's name", icon_name="columns-3"
        )
        self.functions_button = create_button(
            "Function", self.expression_edit.show_functions, "Insert a function", icon_name="square-function"
        )
        expression_label = QLabel("&Expression")
        expression_label.setBuddy(self.expression_edit)
        form_layout = create_form_layout()
        form_layout.addRow("&Name", self.name_edit)
        insert_layout = create_row_layout(self.columns_button, self.functions_button, None)
        form_layout.addRow(expression_label, create_column_layout(self.expression_edit, insert_layout))
        self.preview_list = with_accessible_name(QTreeWidget(), "Preview")
        self.preview_list.setRootIsDecorated(False)
        self.preview_list.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.preview_list.setMinimumHeight(_PREVIEW_MIN_HEIGHT_LINES * parent.fontMetrics().height())
        self.summary_label = PlainTextLabel(muted=True)
        self.leakage_row = MessageRow(is_error=False)
        super().__init__(
            parent,
            "Edit the computed column" if column_name else "Compute a column",
            form_layout,
            self.preview_list,
            self.summary_label,
            self.leakage_row,
            stretch_item=self.preview_list,
            accept_text="Apply" if column_name else "Add",
        )
        set_initial_size(self, *_INITIAL_SIZE)

        self._preview_timer = QTimer(self, singleShot=True, interval=_PREVIEW_DELAY_MS)
        self._preview_timer.timeout.connect(self.start_preview)
        self.expression_edit.textChanged.connect(self._preview_timer.start)
        self.expression_edit.return_pressed.connect(self.submitted)
        self.name_edit.textChanged.connect(self._show_result_name)
        self._show_preview(ExpressionPreview([], [], _HINT, uses_target=False))
        if column_name:
            self.expression_edit.setFocus()
            self.start_preview()

    @property
    def _name(self) -> str:
        return collapse_whitespace(self.name_edit.text()) or self._default_name

    def build_change(self) -> DocumentChange:
        """Return the change that adds the column, or that redefines and renames it."""
        old_name = self._column_name
        name = self._name
        text = self.expression_edit.toPlainText()
        self._cancel_preview()
        if not old_name:
            return partial(add_column, name=name, expression_text=text)
        return lambda document: rename_column(replace_expression(document, old_name, text), old_name, name)

    def show_error(self, error: Error) -> None:
        """Also underline the fault, if it is in the expression."""
        if isinstance(error, ExpressionError):
            self.expression_edit.underline_range(error.start, error.end)
        self.summary_label.hide()
        super().show_error(error)

    def _cancel_preview(self) -> None:
        """Drop a pending preview, which would replace the error of a submitted form."""
        self._preview_timer.stop()
        self._jobs.cancel_job(JobId(JobKind.EDIT_COLUMNS, _PREVIEW_JOB_KEY))

    def start_preview(self) -> None:
        """Start the job that evaluates the expression."""
        self._preview_timer.stop()
        text = self.expression_edit.toPlainText()
        if not text.strip():
            self._show_preview(ExpressionPreview([], [], _HINT, uses_target=False))
            return
        compute_preview = partial(build_preview, self._document, self._scope, text)

        def is_current() -> bool:
            return isValid(self) and self.expression_edit.toPlainText() == text

        def on_success(preview: ExpressionPreview) -> None:
            if is_current():
                self._show_preview(preview)

        def on_error(error: Error) -> None:
            if is_current():
                self._show_preview_error(error)

        self._jobs.start_job(
            JobKind.EDIT_COLUMNS, "", lambda _: compute_preview(), on_success, key=_PREVIEW_JOB_KEY, on_error=on_error
        )

    def _show_preview_error(self, error: Error) -> None:
        """Dim the values of the previous expression. A fault at the end is only a hint, as typing may go on."""
        self.preview_list.setEnabled(False)
        self.leakage_row.set_text("")
        text_length = len(self.expression_edit.toPlainText().rstrip())
        if isinstance(error, ExpressionError) and error.end >= text_length:
            self._show_summary(_HINT if self.expression_edit.popup.isVisible() else str(error))
            if self.expression_edit.popup.isVisible():
                self._preview_timer.start()
        else:
            self.show_error(error)

    def _show_summary(self, text: str) -> None:
        """Show `text` below the preview, in place of any error."""
        self.clear_error()
        self.summary_label.setText(text)
        self.summary_label.show()

    def _show_preview(self, preview: ExpressionPreview) -> None:
        view = self.preview_list
        view.setEnabled(True)
        view.clear()
        result_column = len(preview.input_names) + 1
        view.setColumnCount(result_column + 1)
        view.setHeaderItem(QTreeWidgetItem(["Row", *preview.input_names, ""]))
        self._show_result_name()
        view.header().setStretchLastSection(False)
        view.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        view.header().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        items = [QTreeWidgetItem(view, cells) for cells in preview.rows]
        for item in (view.headerItem(), *items):
            item.setForeground(0, QColor(get_window_colours().muted_text))
            for column in range(1, result_column + 1):
                item.setFont(column, derive_font(self.font(), is_bold=column == result_column))
                item.setTextAlignment(column, _ALIGN_RIGHT)
        self._show_summary(preview.summary)
        target = self._document.config.target
        is_leaking = preview.uses_target and self._column_name != target
        leakage_text = f"This column would leak the target {quote_text(target)}, so it cannot be an attribute."
        self.leakage_row.set_text(leakage_text if is_leaking else "")

    def _show_result_name(self) -> None:
        self.preview_list.headerItem().setText(self.preview_list.columnCount() - 1, self._name)
