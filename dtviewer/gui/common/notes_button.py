"""The count of the minor notes, and the popup that lists them."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QAbstractButton, QWidget

from dtviewer.formatting import format_count
from dtviewer.gui.common.banner import Banner, Notice
from dtviewer.gui.common.buttons import Button
from dtviewer.gui.common.card import create_divider, create_frame
from dtviewer.gui.common.widgets import (
    PlainTextLabel,
    create_column_layout,
    create_row_layout,
    create_scroll_area,
    wrap_layout,
)
from dtviewer.gui.style.spacing import SPACE_M, SPACE_S
from dtviewer.gui.style.style_sheet import Surface

_POPUP_WIDTH_LINES = 30
_MAX_POPUP_HEIGHT_FRACTION = 0.75  # of the window


class NotesButton(Button):
    """Shows the number of `banner.counted_notices`, and lists them on a click. It is hidden while there are none."""

    def __init__(self, banner: Banner) -> None:
        super().__init__("Notes", "info")
        self._banner = banner
        self.popup: QWidget | None = None
        self.clicked.connect(self._show_popup)
        banner.notices_changed.connect(self._refresh)
        self.hide()

    def _refresh(self) -> None:
        note_count = len(self._banner.counted_notices)
        self.setText(format_count(note_count, "note"))
        self.setVisible(note_count > 0)
        self._close_popup()  # its buttons may belong to notices that are gone

    def _close_popup(self) -> None:
        if self.popup:
            self.popup.close()
            self.popup.deleteLater()
            self.popup = None

    def _show_popup(self) -> None:
        self._close_popup()
        notes_layout = create_column_layout(margin=SPACE_M, spacing=SPACE_S)
        for index, notice in enumerate(self._banner.counted_notices):
            if index:
                notes_layout.addWidget(create_divider())
            notes_layout.addWidget(self._create_entry(notice))
        content = wrap_layout(notes_layout)
        popup = create_frame(Surface.MENU, create_column_layout(create_scroll_area(content)))
        popup.setParent(self, Qt.WindowType.Popup)
        popup.setAccessibleName("Notes")
        popup.ensurePolished()
        frame_size = 2 * popup.frameWidth()
        width = max(_POPUP_WIDTH_LINES * self.fontMetrics().height(), content.minimumSizeHint().width())
        max_height = round(_MAX_POPUP_HEIGHT_FRACTION * self.window().height())
        popup.resize(width + frame_size, min(content.heightForWidth(width) + frame_size, max_height))
        popup.move(self.mapToGlobal(QPoint(self.width() - popup.width(), self.height())))
        for button in popup.findChildren(QAbstractButton):
            button.clicked.connect(self._close_popup)
        self.popup = popup
        popup.show()

    def _create_entry(self, notice: Notice) -> QWidget:
        text_label = PlainTextLabel(notice.text)
        text_label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        layout = create_column_layout(text_label)
        if notice.actions:
            layout.addLayout(create_row_layout(*self._banner.create_action_buttons(notice), None))
        return wrap_layout(layout)
