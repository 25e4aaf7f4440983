"""The command palette: a search field and its results, over the dimmed window."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QModelIndex, QObject, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)
from shiboken6 import isValid

from dtviewer.gui.common.card import IconLabel, create_divider, create_frame
from dtviewer.gui.common.commands import CommandRegistry
from dtviewer.gui.common.widgets import (
    ElidedLabel,
    create_column_layout,
    create_row_layout,
    ensure_left_to_right,
    format_tooltip,
    with_accessible_name,
)
from dtviewer.gui.shell.command_search import PaletteEntry, search_entries
from dtviewer.gui.style.colours import get_window_colours
from dtviewer.gui.style.icons import compute_icon_size, draw_icon
from dtviewer.gui.style.spacing import CONTROL_RADIUS, SPACE_L, SPACE_M, SPACE_S, SPACE_XL, SPACE_XS
from dtviewer.gui.style.style_sheet import Surface, set_frameless
from dtviewer.gui.style.typography import compute_text_scale

_WIDTH_PIXELS = 620  # at a text size of 100%
_MAX_VISIBLE_ROWS = 11
_TOP_FRACTION = 0.12  # of the window's height
_BACKDROP_OPACITY = 0.35
_ROW_OFFSETS = {
    Qt.Key.Key_Up: -1,
    Qt.Key.Key_Down: 1,
    Qt.Key.Key_PageUp: -_MAX_VISIBLE_ROWS,
    Qt.Key.Key_PageDown: _MAX_VISIBLE_ROWS,
}
_ModelIndex = QModelIndex | QPersistentModelIndex


def list_command_entries(commands: CommandRegistry) -> list[PaletteEntry]:
    """Return an entry for each item of the menus."""
    return [
        PaletteEntry(
            title=item.text,
            location=" › ".join(item.menu_path),
            run=item.action.trigger,
            shortcut=item.action.shortcut().toString(QKeySequence.SequenceFormat.NativeText),
            is_enabled=item.action.isEnabled(),
            is_checked=item.action.isChecked(),
        )
        for item in commands.list_menu_items()
    ]


class CommandPalette(QWidget):
    """Covers `window` while it is open, and searches the entries that `list_entries` returns."""

    def __init__(self, window: QWidget, list_entries: Callable[[], list[PaletteEntry]]) -> None:
        super().__init__(window)
        self._window = window
        self._list_entries = list_entries
        self._entries: list[PaletteEntry] = []
        self.results: list[PaletteEntry] = []
        self.search_edit = with_accessible_name(QLineEdit(), "Search commands")
        self.search_edit.setPlaceholderText("Search commands, views and settings")
        set_frameless(self.search_edit)
        self.result_list = with_accessible_name(QListWidget(), "Results")
        self.result_list.setUniformItemSizes(True)
        self.result_list.setItemDelegate(_EntryDelegate(self))
        self.result_list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.result_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        set_frameless(self.result_list)
        self.empty_label = ElidedLabel("Nothing matches this search.", muted=True)
        self.empty_label.setContentsMargins(SPACE_S, SPACE_S, SPACE_S, SPACE_S)
        search_layout = create_row_layout(IconLabel("search"), self.search_edit, spacing=SPACE_S)
        search_layout.setContentsMargins(SPACE_M, SPACE_S, SPACE_M, SPACE_S)
        results_layout = create_column_layout(self.result_list, self.empty_label, margin=SPACE_XS)
        self._card = create_frame(
            Surface.POPUP, create_column_layout(search_layout, create_divider(), results_layout, spacing=0)
        )
        self._card.setParent(self)
        self.setAccessibleName("Command search")
        self.hide()
        self._previous_focus_widget: QWidget | None = None
        self.search_edit.textChanged.connect(self._show_results)
        self.search_edit.installEventFilter(self)
        self.result_list.clicked.connect(self._run_current_entry)

    def open_palette(self) -> None:
        """Show the palette with an empty query, and give it the focus."""
        if self.isVisible():
            return
        self._previous_focus_widget = self._window.focusWidget()
        self.search_edit.clear()
        self.reload_entries()
        self.show()
        self.raise_()
        self.search_edit.setFocus()

    def close_palette(self) -> None:
        """Hide the palette, and return the focus to the widget that had it."""
        # The widget may have been deleted meanwhile, as a cell editor is when it loses the focus.
        if self._previous_focus_widget and isValid(self._previous_focus_widget):
            self._previous_focus_widget.setFocus()
        self._previous_focus_widget = None
        self.hide()

    def reload_entries(self) -> None:
        """List the entries again, keeping the query."""
        self._entries = self._list_entries()
        self._show_results()

    def update_geometry(self) -> None:
        """Cover the window, and fit the card to the results."""
        self.setGeometry(self._window.rect())
        top = round(_TOP_FRACTION * self.height())
        row_height = _compute_row_height(self)
        fitting_row_count = (self.height() - 2 * top) // row_height - 1  # the search field takes about one
        row_count = max(1, min(len(self.results), _MAX_VISIBLE_ROWS, fitting_row_count))
        self.result_list.setFixedHeight(row_count * row_height)
        width = min(round(_WIDTH_PIXELS * compute_text_scale(self)), self.width() - 2 * SPACE_XL)
        card_layout = self._card.layout()
        assert card_layout
        card_layout.activate()
        self._card.setGeometry((self.width() - width) // 2, top, width, self._card.sizeHint().height())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Handle the search field's keys, keep them from the window's shortcuts, and close if it loses the focus."""
        if event.type() == QEvent.Type.FocusOut and self._window.focusWidget() is not self.search_edit:
            self.hide()
        if not isinstance(event, QKeyEvent):
            return False
        if event.type() == QEvent.Type.ShortcutOverride:
            event.accept()
            return True
        return event.type() == QEvent.Type.KeyPress and self._handle_key(Qt.Key(event.key()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Close on a click outside the card."""
        if not self._card.geometry().contains(event.position().toPoint()):
            self.close_palette()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Dim the window."""
        with QPainter(self) as painter:
            painter.setOpacity(_BACKDROP_OPACITY)
            painter.fillRect(self.rect(), Qt.GlobalColor.black)

    def _handle_key(self, key: Qt.Key) -> bool:
        """Act on `key` and return True, or return False if it is for the search field."""
        if key in _ROW_OFFSETS:
            row = self.result_list.currentRow() + _ROW_OFFSETS[key]
            self.result_list.setCurrentRow(max(0, min(len(self.results) - 1, row)))
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._run_current_entry()
        elif key == Qt.Key.Key_Escape:
            self.close_palette()
        else:
            return key in (Qt.Key.Key_Tab, Qt.Key.Key_Backtab)  # they would move the focus behind the palette
        return True

    def _show_results(self) -> None:
        self.results = search_entries(self._entries, self.search_edit.text())
        self.result_list.clear()
        for entry in self.results:
            item = QListWidgetItem(entry.title, self.result_list)
            item.setToolTip(format_tooltip(entry.description))
            item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, _describe_entry(entry))
        self.result_list.setCurrentRow(0)
        self.result_list.setVisible(bool(self.results))
        self.empty_label.setVisible(not self.results)
        self.update_geometry()

    def _run_current_entry(self) -> None:
        """Close and run the current result, unless it is disabled. A command may act on the restored focus."""
        if not self.results:
            return
        entry = self.results[self.result_list.currentRow()]
        if entry.is_enabled:
            self.close_palette()
            entry.run()


class _EntryDelegate(QStyledItemDelegate):
    """Paints a result of `command_palette`: its check mark, title, location and shortcut."""

    def __init__(self, command_palette: CommandPalette) -> None:
        super().__init__(command_palette)
        self._command_palette = command_palette

    def sizeHint(self, option: QStyleOptionViewItem, index: _ModelIndex) -> QSize:
        return QSize(0, _compute_row_height(self._command_palette))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _ModelIndex) -> None:
        entry = self._command_palette.results[index.row()]
        colours = get_window_colours()
        is_selected = bool(option.state & QStyle.StateFlag.State_Selected)
        painter.save()
        if is_selected or option.state & QStyle.StateFlag.State_MouseOver:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.accent_fill if is_selected and entry.is_enabled else colours.hover))
            painter.drawRoundedRect(option.rect, CONTROL_RADIUS, CONTROL_RADIUS)
        rect = option.rect.adjusted(SPACE_S, 0, -SPACE_S, 0)
        icon_size = compute_icon_size(self._command_palette)
        if entry.is_checked:
            icon_rect = QRect(rect.left(), rect.top() + (rect.height() - icon_size) // 2, icon_size, icon_size)
            draw_icon(painter, "check", colours.accent if entry.is_enabled else colours.disabled_text, icon_rect)
        rect.setLeft(rect.left() + icon_size + SPACE_S)
        title_colour = colours.text if entry.is_enabled else colours.disabled_text
        detail_colour = colours.muted_text if entry.is_enabled else colours.disabled_text
        shortcut_width = _draw_text(painter, rect, entry.shortcut, detail_colour, Qt.AlignmentFlag.AlignRight)
        rect.setRight(rect.right() - shortcut_width - SPACE_L)
        title_width = _draw_text(painter, rect, entry.title, title_colour, Qt.AlignmentFlag.AlignLeft)
        rect.setLeft(rect.left() + title_width + SPACE_M)
        _draw_text(painter, rect, entry.location, detail_colour, Qt.AlignmentFlag.AlignLeft)
        painter.restore()


def _compute_row_height(widget: QWidget) -> int:
    return widget.fontMetrics().height() + 2 * SPACE_S


def _draw_text(painter: QPainter, rect: QRect, text: str, colour: str, alignment: Qt.AlignmentFlag) -> int:
    """Draw `text`, elided to fit `rect`, and return its width."""
    metrics = painter.fontMetrics()
    elided_text = metrics.elidedText(ensure_left_to_right(text), Qt.TextElideMode.ElideRight, rect.width())
    painter.setPen(QColor(colour))
    painter.drawText(rect, alignment | Qt.AlignmentFlag.AlignVCenter, elided_text)
    return metrics.horizontalAdvance(elided_text)


def _describe_entry(entry: PaletteEntry) -> str:
    """Return what a screen reader announces after the title of `entry`."""
    checked_text = "checked" if entry.is_checked else ""
    disabled_text = "" if entry.is_enabled else "unavailable"
    return ", ".join(filter(None, (entry.location, entry.shortcut, checked_text, disabled_text)))
