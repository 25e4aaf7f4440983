"""The Data page's list of preprocessing steps."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QApplication, QMenu, QSizePolicy, QWidget

from dtviewer.data.preprocessing.steps import (
    AddColumn,
    ComputeColumn,
    FilterRows,
    RecodeValues,
    RemoveColumn,
    RenameColumn,
    SetMissingNumbers,
    SetOrder,
    SetType,
    TransformColumn,
)
from dtviewer.document.edits.model_rebinding import has_empty_target
from dtviewer.document.step_list import DocumentStep, StepGroup, list_column_ids, list_step_groups
from dtviewer.formatting import format_count, quote_text
from dtviewer.gui.actions.column_actions import ColumnActions
from dtviewer.gui.common.buttons import Button, attach_menu, create_button, create_icon_button
from dtviewer.gui.common.card import CardHeader, EmptyState
from dtviewer.gui.common.widgets import (
    PlainTextLabel,
    clear_layout,
    create_column_layout,
    create_row_layout,
    create_scroll_area,
    format_menu_text,
    wrap_layout,
)
from dtviewer.gui.state.session import Session
from dtviewer.gui.style.spacing import CARD_INSET, SPACE_M, SPACE_XS
from dtviewer.gui.table.column_menus import ColumnMenus
from dtviewer.text.step_text import describe_steps

_MAX_STEP_ROWS = 200


class StepRow(QWidget):
    """The `number` and the `sentence` of a step, followed by its buttons. Without `edit_button` it is not editable."""

    def __init__(self, number: int, sentence: str, edit_button: Button | None, remove_button: Button) -> None:
        super().__init__()
        self.sentence = sentence
        self.edit_button = edit_button
        self.remove_button = remove_button
        self.number_label = PlainTextLabel(str(number), muted=True)
        sentence_label = PlainTextLabel(sentence)
        sentence_label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        sentence_label.setWordWrap(True)  # a new size policy drops the height-for-width flag
        text_layout = create_row_layout(self.number_label, sentence_label, stretch_item=sentence_label)
        text_layout.setContentsMargins(0, SPACE_XS + 1, 0, SPACE_XS)
        for label in (self.number_label, sentence_label):
            label.setAlignment(Qt.AlignmentFlag.AlignTop)
        layout = create_row_layout(text_layout, stretch_item=text_layout, spacing=0)
        for button in filter(None, (edit_button, remove_button)):
            button.setAccessibleDescription(sentence)
            layout.addWidget(button, 0, Qt.AlignmentFlag.AlignTop)
        self.setLayout(layout)


class StepPanel(QWidget):
    """Shows each step as a sentence, in the order in which the steps apply. `add_menu` adds one."""

    def __init__(
        self, session: Session, column_actions: ColumnActions, column_menus: ColumnMenus, add_menu: QMenu
    ) -> None:
        super().__init__()
        self._session = session
        self._actions = column_actions
        self._column_menus = column_menus
        self._listed_steps: list[tuple[StepGroup, str]] | None = None  # with their sentences; None: not listed yet
        self.rows: list[StepRow] = []
        self.add_button = attach_menu(create_button("Add", tooltip="Add a step", icon_name="plus"), add_menu)
        self.card_header = CardHeader("Preprocessing", self.add_button)
        self.empty_state = EmptyState("workflow", "No steps", "The table is used as it was read.")
        self.empty_state.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._rows_layout = create_column_layout(spacing=0)
        content_layout = create_column_layout(self._rows_layout, None)
        content_layout.setContentsMargins(SPACE_M - CARD_INSET, SPACE_XS, SPACE_XS, SPACE_XS)
        self._scroll_area = create_scroll_area(wrap_layout(content_layout))
        self._scroll_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        layout = create_column_layout(self.card_header, spacing=0)
        layout.addWidget(self._scroll_area, 1)
        layout.addWidget(self.empty_state, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.add_button)
        session.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        """Apply whatever changed while the panel was hidden."""
        self._refresh()

    def _refresh(self) -> None:
        """List the steps of the current document, unless they are listed already."""
        if not self.isVisible():
            return
        document = self._session.document
        groups = list_step_groups(document)
        if has_empty_target(document):  # the steps that add it are not the user's, and cannot be removed
            target_ids = [document.pipeline.get_id(document.config.target)]
            groups = [group for group in groups if not _is_column_setup(group, target_ids)]
        listed_steps = [(group, describe_steps(document, group)) for group in groups[:_MAX_STEP_ROWS]]
        caption = format_count(len(groups), "step") if groups else ""
        if len(groups) > _MAX_STEP_ROWS:
            caption = f"first {_MAX_STEP_ROWS} of {caption}"
        self.card_header.subtitle_label.setText(caption)
        if listed_steps != self._listed_steps:
            self._listed_steps = listed_steps
            self._rebuild_rows(listed_steps)

    def _rebuild_rows(self, listed_steps: list[tuple[StepGroup, str]]) -> None:
        """Create a row for each of `listed_steps`. If a row had the focus, the Add button takes it."""
        if self._scroll_area.isAncestorOf(QApplication.focusWidget() or self):
            self.add_button.setFocus()
        clear_layout(self._rows_layout)
        self.rows = []
        number_width = self.fontMetrics().horizontalAdvance("0" * len(str(len(listed_steps)))) + SPACE_XS
        previous_button = self.add_button
        for number, (group, sentence) in enumerate(listed_steps, 1):
            remove_button = create_icon_button("x", "Remove the step", partial(self._actions.remove_steps, group))
            row = StepRow(number, sentence, self._create_edit_button(group), remove_button)
            row.number_label.setMinimumWidth(number_width)
            self._rows_layout.addWidget(row)
            self.rows.append(row)
            for button in filter(None, (row.edit_button, row.remove_button)):
                QWidget.setTabOrder(previous_button, button)
                previous_button = button
        self._scroll_area.setVisible(bool(listed_steps))
        self.empty_state.setVisible(not listed_steps)

    def _create_edit_button(self, group: StepGroup) -> Button | None:
        """Return the button that edits `group`, or None if it has nothing to edit."""
        if len(group) == 1 and not isinstance(group[0], SetType):
            open_editor = self._find_editor(group[0])
            return create_icon_button("pencil", "Edit the step", open_editor) if open_editor else None
        button = create_icon_button("pencil", "Edit the step")
        menu = QMenu(button)
        menu.aboutToShow.connect(partial(self._fill_edit_menu, menu, group))
        return attach_menu(button, menu)

    def _find_editor(self, step: DocumentStep) -> Callable[[], None] | None:
        """Return the function that opens the form for `step`, or None if it has none."""
        actions = self._actions
        match step:
            case AddColumn() | RenameColumn():
                prompt = actions.prompt_rename_column
            case SetMissingNumbers():
                prompt = actions.prompt_missing_codes
            case ComputeColumn():
                prompt = actions.prompt_computed_column
            case RecodeValues() | SetOrder():
                prompt = actions.prompt_values
            case TransformColumn() if step.transform.is_binning:
                prompt = actions.prompt_bins
            case FilterRows() if step.column_id in self._session.document.table_state.columns:
                prompt = actions.prompt_filter
            case _:
                return None
        return partial(prompt, self._session.document.pipeline.get_name(step.column_id))

    def _fill_edit_menu(self, menu: QMenu, group: StepGroup) -> None:
        """List the types that `group` can set instead, and each of its columns that can be taken out of it."""
        menu.clear()
        names = [self._session.document.pipeline.get_name(column_id) for column_id in list_column_ids(group)]
        if isinstance(group[0], SetType):
            self._column_menus.add_type_actions(menu, names)
            menu.addSeparator()
        if len(group) > 1:
            prefix = "Restore" if isinstance(group[0], RemoveColumn) else "Remove the step for"
            for step, name in zip(group, names, strict=True):
                text = format_menu_text(f"{prefix} {quote_text(name)}")
                menu.addAction(text, partial(self._actions.remove_steps, (step,)))


def _is_column_setup(group: StepGroup, column_ids: list[str]) -> bool:
    """Return whether `group` adds exactly the columns `column_ids`, or sets their type."""
    return isinstance(group[0], AddColumn | SetType) and list_column_ids(group) == column_ids
