"""The fields in which a draft's thresholds are typed."""

from functools import partial
from itertools import pairwise

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from dtviewer.errors import Error
from dtviewer.formatting import quote_text
from dtviewer.gui.common.buttons import create_button, create_icon_button
from dtviewer.gui.common.widgets import (
    PlainTextLabel,
    create_checkbox,
    create_column_layout,
    create_row_layout,
    create_scroll_area,
    with_accessible_name,
    wrap_layout,
)
from dtviewer.gui.style.spacing import SPACE_S
from dtviewer.gui.style.style_sheet import set_invalid
from dtviewer.model.inspection.split_draft import SplitDraft
from dtviewer.model.inspection.split_histogram import Histogram
from dtviewer.text.labels.threshold_input import parse_threshold

_KEY_STEPS = {Qt.Key.Key_Up: 1, Qt.Key.Key_Down: -1}


class _ThresholdField(QLineEdit):
    """A line edit whose Up and Down keys request a step, and whose Enter commits an edit and not the dialog."""

    step_requested = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.committed_text = ""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Handle Up, Down, and Enter after an edit."""
        is_edited = self.text() != self.committed_text
        if event.key() in _KEY_STEPS:
            self.step_requested.emit(_KEY_STEPS[Qt.Key(event.key())])
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and is_edited:
            self.editingFinished.emit()
        else:
            super().keyPressEvent(event)


class ThresholdList(QWidget):
    """A field and a remove button for each threshold, above a button that adds one."""

    draft_edited = Signal(object)
    failed = Signal(object)  # an `Error`

    def __init__(self) -> None:
        super().__init__()
        self._draft: SplitDraft | None = None
        self._histogram: Histogram | None = None
        self.fields: list[_ThresholdField] = []  # those beyond the draft's thresholds are hidden
        self._rows: list[QWidget] = []
        self._rows_layout = create_column_layout()
        self.add_button = create_button("Add a threshold", self._add_threshold, icon_name="plus")
        self.quantile_checkbox = create_checkbox("Quantile bins", is_checked=False)
        self.quantile_checkbox.setToolTip("Give the histogram's bins similar row counts, in place of equal widths")
        self._range_label = PlainTextLabel(muted=True)
        content_layout = create_column_layout(self._rows_layout, create_row_layout(self.add_button, None), None)
        self._scroll_area = create_scroll_area(wrap_layout(content_layout))
        self._scroll_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        heading = create_column_layout(PlainTextLabel("Thresholds", bold=True), self._range_label)
        self.setLayout(
            create_column_layout(
                heading, self._scroll_area, self.quantile_checkbox, stretch_item=self._scroll_area, spacing=SPACE_S
            )
        )

    def show_draft(self, draft: SplitDraft, histogram: Histogram) -> None:
        """Show the thresholds of `draft`, discarding any text that was not committed."""
        self._draft = draft
        self._histogram = histogram
        profile = draft.profile
        while len(self.fields) < len(draft.thresholds):
            self._add_row()
        for field, threshold in zip(self.fields, draft.thresholds, strict=False):
            field.committed_text = self._format_value(threshold)
            field.setText(field.committed_text)
            if field.property("invalid"):
                set_invalid(field, is_invalid=False)
        for index, row in enumerate(self._rows):
            row.setVisible(index < len(draft.thresholds))
        self.add_button.setEnabled(draft.branch_count < len(profile.values))
        self.quantile_checkbox.setVisible(not histogram.is_discrete and not profile.column.is_categorical)
        self.quantile_checkbox.setChecked(histogram.uses_quantiles)
        minimum, maximum = map(self._format_value, profile.values[[0, -1]].tolist())
        noun = "logarithms" if profile.column.transform and not profile.column.is_categorical else "values"
        self._range_label.setText(f"The {noun} range from {minimum} to {maximum}.")

    def commit_text(self) -> bool:
        """Apply the text of the field that was edited, if any. Return False if it is invalid."""
        draft = self._draft
        if draft is None:
            return True
        for index, field in enumerate(self.fields[: len(draft.thresholds)]):
            if field.text() == field.committed_text:
                continue
            try:
                edited_draft = draft.replace_threshold(index, parse_threshold(draft.profile.column, field.text()))
                if edited_draft is None:
                    raise Error(f"The threshold {quote_text(field.text())} would leave a branch with no rows.")
            except Error as error:
                set_invalid(field, is_invalid=True)
                self.failed.emit(error)
                return False
            self.draft_edited.emit(edited_draft)
            break
        return True

    def _format_value(self, value: float) -> str:
        assert self._draft, "draft is None: no draft is shown"
        column = self._draft.profile.column
        return column.format_display_value(value) if column.is_categorical else column.format_value(value)

    def _add_row(self) -> None:
        index = len(self.fields)
        field = with_accessible_name(_ThresholdField(), f"Threshold {index + 1}")
        field.editingFinished.connect(self.commit_text)
        field.step_requested.connect(partial(self._step_threshold, index))
        button = create_icon_button("x", f"Remove threshold {index + 1}", partial(self._remove_threshold, index))
        label = PlainTextLabel("≤", muted=True)
        row = wrap_layout(create_row_layout(label, field, button, stretch_item=field, spacing=SPACE_S))
        self._rows_layout.addWidget(row)
        # Insert the row after the add button in the focus chain, and then move that button behind the row.
        for widget, next_widget in pairwise((self.add_button, field, button, self.add_button)):
            QWidget.setTabOrder(widget, next_widget)
        self.fields.append(field)
        self._rows.append(row)

    def _add_threshold(self) -> None:
        """Add the best further threshold, and select its text."""
        if not self.commit_text() or not self._draft or not self._histogram:
            return
        old_thresholds = self._draft.thresholds
        if draft := self._histogram.add_best_threshold(self._draft):
            self.draft_edited.emit(draft)
            index = next(index for index, value in enumerate(draft.thresholds) if value not in old_thresholds)
            self.fields[index].setFocus()
            self.fields[index].selectAll()
            self._scroll_area.ensureWidgetVisible(self.fields[index])

    def _remove_threshold(self, index: int) -> None:
        if self._draft and index < len(self._draft.thresholds):
            self.draft_edited.emit(self._draft.remove_threshold(index))

    def _step_threshold(self, index: int, step: int) -> None:
        """Move the threshold at `index` to the next edge of the histogram: up if `step` is 1, and down if it is -1."""
        if not self.commit_text() or not self._draft or not self._histogram:
            return
        profile = self._draft.profile
        edges = self._histogram.edges
        current_count = profile.count_lower_values(self._draft.thresholds)[index]
        further_edges = edges[step * (profile.count_lower_values(edges) - current_count) > 0][::step]
        if len(further_edges):
            self.draft_edited.emit(self._draft.move_threshold(index, float(further_edges[0])))
