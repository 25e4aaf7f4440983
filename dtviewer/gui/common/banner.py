"""The banner of errors and notes, each with its action buttons. A minor note is only counted, by `NotesButton`."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from dtviewer.gui.common.buttons import create_button, create_icon_button
from dtviewer.gui.common.card import IconLabel, create_frame
from dtviewer.gui.common.widgets import (
    PlainTextLabel,
    clear_layout,
    create_column_layout,
    create_row_layout,
    format_menu_text,
)
from dtviewer.gui.style.spacing import CARD_GAP, CARD_INSET, SPACE_S, SPACE_XS
from dtviewer.gui.style.style_sheet import ButtonVariant, Surface


class Severity(IntEnum):
    """How urgent a notice is, in display order."""

    ERROR = 0
    WARNING = 1  # without the notice, the result would mislead
    INFO = 2  # it changes how the result is read, or it asks for a decision
    MINOR = 3


class Notice(NamedTuple):
    """A message for the banner. Each of `actions` is the label and the callback of a button."""

    text: str
    actions: Sequence[tuple[str, Callable[[], object]]] = ()
    severity: Severity = Severity.INFO


class _RowStyle(NamedTuple):
    surface: Surface
    icon_name: str
    colour_role: str


_ROW_STYLES = {
    Severity.ERROR: _RowStyle(Surface.ERROR, "circle-alert", "error"),
    Severity.WARNING: _RowStyle(Surface.WARNING, "triangle-alert", "warning"),
    Severity.INFO: _RowStyle(Surface.INFO, "info", "accent"),
}


class Banner(QWidget):
    """Holds notices, which are set by topic, and shows in full each one that is neither minor nor dismissed."""

    notices_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._notices_by_topic: dict[str, Sequence[Notice]] = {}
        self._dismissed_texts: set[str] = set()
        self._errors_only = False
        self._rows_layout = create_column_layout()
        self.setLayout(self._rows_layout)
        self.setAccessibleName("Notices")

    @property
    def notices(self) -> list[Notice]:
        """The notices that have not been dismissed, the most urgent first."""
        return [notice for notice in self._list_all_notices() if notice.text not in self._dismissed_texts]

    @property
    def visible_notices(self) -> list[Notice]:
        """The notices that have a row in the banner."""
        max_severity = Severity.ERROR if self._errors_only else Severity.INFO
        return [notice for notice in self.notices if notice.severity <= max_severity]

    @property
    def counted_notices(self) -> list[Notice]:
        """The minor notices, and the dismissed ones that are not errors."""
        return [
            notice
            for notice in self._list_all_notices()
            if notice.severity is Severity.MINOR
            or (notice.text in self._dismissed_texts and notice.severity is not Severity.ERROR)
        ]

    def set_notices(self, topic: str, notices: Sequence[Notice]) -> None:
        """Replace the notices of `topic`."""
        previous_notices = self._notices_by_topic.get(topic, ())
        self._notices_by_topic[topic] = notices
        if list(map(_get_row_key, previous_notices)) != list(map(_get_row_key, notices)):
            self._rebuild_rows()

    def show_error(self, text: str, *actions: tuple[str, Callable[[], object]]) -> None:
        """Show `text` instead of the previous error, even if it was dismissed before."""
        self._dismissed_texts.discard(text)
        self._notices_by_topic["problem"] = [Notice(text, actions, Severity.ERROR)]
        self._rebuild_rows()

    def set_errors_only(self, *, errors_only: bool) -> None:
        """Set whether notices other than errors are hidden."""
        self._errors_only = errors_only
        self._rebuild_rows()

    def reset_state(self) -> None:
        """Restore the dismissed notices and remove the last error."""
        self._dismissed_texts.clear()
        self._notices_by_topic.pop("problem", None)
        self._rebuild_rows()

    def create_action_buttons(self, notice: Notice) -> list[QWidget]:
        """Return a button for each action of `notice`."""
        return [
            create_button(
                format_menu_text(label), partial(self._run_action, notice.text, index), variant=ButtonVariant.OUTLINE
            )
            for index, (label, _) in enumerate(notice.actions)
        ]

    def _list_all_notices(self) -> list[Notice]:
        notices = [notice for topic_notices in self._notices_by_topic.values() for notice in topic_notices]
        return sorted(notices, key=lambda notice: notice.severity)

    def _rebuild_rows(self) -> None:
        """Recreate one row for each visible notice."""
        clear_layout(self._rows_layout)
        notices = self.visible_notices
        for notice in notices:
            self._rows_layout.addWidget(self._create_row(notice))
        bottom_margin = CARD_GAP if notices else 0
        self._rows_layout.setContentsMargins(0, 0, 0, bottom_margin)
        self.notices_changed.emit()

    def _create_row(self, notice: Notice) -> QWidget:
        style = _ROW_STYLES[notice.severity]
        text_label = PlainTextLabel(notice.text)
        text_label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        text_label.setIndent(SPACE_XS)
        layout = create_row_layout(
            IconLabel(style.icon_name, style.colour_role),
            text_label,
            *self.create_action_buttons(notice),
            create_icon_button("x", "Dismiss", partial(self._dismiss_notice, notice.text)),
            stretch_item=text_label,
        )
        layout.setContentsMargins(SPACE_S, CARD_INSET, SPACE_XS, CARD_INSET)
        row = create_frame(style.surface, layout)
        row.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)  # must not widen the window
        return row

    def _run_action(self, text: str, action_index: int) -> None:
        """Run an action of the notice with `text`.

        The notice is looked up at click time, because the same text may have been set again with newer callbacks.
        """
        notice = next(notice for notice in self._list_all_notices() if notice.text == text)
        _, callback = notice.actions[action_index]
        callback()

    def _dismiss_notice(self, text: str) -> None:
        self._dismissed_texts.add(text)
        self._rebuild_rows()


def _get_row_key(notice: Notice) -> tuple[str, Severity, list[str]]:
    """Return what the row of `notice` shows."""
    return notice.text, notice.severity, [label for label, _ in notice.actions]
