"""The input fields of one practice exercise, laid out as a student would on paper."""

from collections.abc import Mapping

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QGridLayout, QLineEdit, QWidget

from dtviewer.formatting import elide_middle
from dtviewer.gui.common.widgets import (
    PlainTextLabel,
    clear_layout,
    create_column_layout,
    create_narrow_combo_box,
)
from dtviewer.gui.style.style_sheet import set_invalid
from dtviewer.teaching.practice.arithmetic import MAX_INPUT_LENGTH
from dtviewer.teaching.practice.exercises import SPLIT_FIELD, Exercise, FieldType, InputField

_MAX_LABEL_CHARS = 22
_MIN_EDITOR_WIDTH_LINES = 2
_IMPURITY_COLUMN_STRETCH = 2  # it may hold arithmetic, whereas a count is short


class ExerciseForm(QWidget):
    """A grid with any threshold or grouping, a row of fields for each node of the stump, and a row for each total."""

    edited = Signal()
    split_edited = Signal()  # after `edited`
    submitted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.fields: dict[InputField, QLineEdit | QComboBox] = {}
        self._node_labels: list[PlainTextLabel] = []
        self._grid = QGridLayout()
        self._grid.setVerticalSpacing(2)
        self.setLayout(create_column_layout(self._grid, None))

    @property
    def entries(self) -> dict[InputField, str]:
        """The text that is typed or chosen in each field."""
        return {
            input_field: editor.text() if isinstance(editor, QLineEdit) else editor.currentText()
            for input_field, editor in self.fields.items()
        }

    def set_exercise(self, exercise: Exercise | None, entries: Mapping[InputField, str]) -> None:
        """Rebuild the form for `exercise` and fill it from `entries`. None leaves the form empty."""
        clear_layout(self._grid)
        for column in range(self._grid.columnCount()):
            self._grid.setColumnStretch(column, 0)
        self.fields = {}
        self._node_labels = []
        if exercise is None:
            return
        root_fields = exercise.list_node_fields(0)
        column_count = len(root_fields)
        if exercise.split_search:
            self._add_label(exercise.get_heading(SPLIT_FIELD), 0, 0)
            self._add_editor(exercise, SPLIT_FIELD, 0, 1, column_span=column_count)
        for column, input_field in enumerate(root_fields, 1):
            self._add_label(exercise.get_heading(input_field), 1, column, alignment=Qt.AlignmentFlag.AlignCenter)
            self._grid.setColumnStretch(column, _IMPURITY_COLUMN_STRETCH if column == column_count else 1)
        for node in range(len(exercise.stump)):
            self._node_labels.append(self._add_label("", node + 2, 0))
            for column, input_field in enumerate(exercise.list_node_fields(node), 1):
                self._add_editor(exercise, input_field, node + 2, column)
        node_field_types = (FieldType.COUNT, FieldType.IMPURITY)
        total_fields = [field for field in exercise.input_fields if field.field_type not in node_field_types]
        for row, input_field in enumerate(total_fields, len(exercise.stump) + 2):
            self._add_label(exercise.get_heading(input_field), row, 0)
            self._add_editor(exercise, input_field, row, 1, column_span=column_count)
        for input_field in self.fields:
            self.set_entry(input_field, entries.get(input_field, ""))
        self.update_labels(exercise)

    def update_labels(self, exercise: Exercise) -> None:
        """Name the rows and the fields after the branches of `exercise`, which follow its split."""
        for node, label in enumerate(self._node_labels):
            label.setText(elide_middle(exercise.format_form_label(node), _MAX_LABEL_CHARS))
        for input_field, editor in self.fields.items():
            editor.setAccessibleName(exercise.format_field_name(input_field))

    def set_entry(self, input_field: InputField, text: str) -> None:
        """Put `text` in `input_field`, without emitting a signal."""
        editor = self.fields[input_field]
        if isinstance(editor, QLineEdit):
            editor.setText(text)
        else:
            editor.setCurrentIndex(editor.findText(text))

    def highlight_field(self, input_field: InputField | None) -> None:
        """Mark and focus `input_field`, and clear the mark of the others. None clears them all."""
        for field, editor in self.fields.items():
            set_invalid(editor, is_invalid=field == input_field)
            if field == input_field:
                editor.setFocus()
                if isinstance(editor, QLineEdit):
                    editor.selectAll()

    def _add_label(
        self,
        text: str,
        row: int,
        column: int,
        *,
        alignment: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignRight,
    ) -> PlainTextLabel:
        label = PlainTextLabel(elide_middle(text, _MAX_LABEL_CHARS))
        label.setWordWrap(False)
        label.setMinimumWidth(0)
        self._grid.addWidget(label, row, column, alignment | Qt.AlignmentFlag.AlignVCenter)
        return label

    def _add_editor(
        self, exercise: Exercise, input_field: InputField, row: int, column: int, *, column_span: int = 1
    ) -> None:
        """Add the editor of `input_field` to the grid. A grouping is chosen from a list."""
        search = exercise.split_search
        editor: QLineEdit | QComboBox
        if input_field == SPLIT_FIELD and search and not search.has_thresholds:
            editor = create_narrow_combo_box()
            editor.setPlaceholderText("Choose")
            editor.addItems(sorted(map(search.format_entry, search.splits)))
            change_signal = editor.activated
        else:
            editor = QLineEdit(maxLength=MAX_INPUT_LENGTH)
            editor.setAcceptDrops(False)
            editor.setAlignment(Qt.AlignmentFlag.AlignCenter)
            editor.setMinimumWidth(_MIN_EDITOR_WIDTH_LINES * self.fontMetrics().height())
            editor.returnPressed.connect(self.submitted)
            change_signal = editor.textEdited
        change_signal.connect(self.edited)
        if input_field == SPLIT_FIELD:
            change_signal.connect(self.split_edited)
        self._grid.addWidget(editor, row, column, 1, column_span)
        self.fields[input_field] = editor
