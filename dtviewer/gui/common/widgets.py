"""Shared widgets and layout functions.

Qt interprets markup in labels, tooltips and menus, so text from the user must be displayed through these.
"""

import html
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from PySide6.QtCore import QEvent, QPoint, QSize, Qt
from PySide6.QtGui import QAction, QFont, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QFrame,
    QLabel,
    QLayout,
    QMenu,
    QScrollArea,
    QSizePolicy,
    QWidget,
)

from dtviewer.formatting import elide_middle, isolate_rtl_text
from dtviewer.gui.style.spacing import SPACE_XS
from dtviewer.gui.style.typography import compute_text_scale

_MAX_MENU_TEXT_LENGTH = 60
_MAX_TOOLTIP_LINE_LENGTH = 600
_WINDOW_FRAME_SIZE = QSize(8, 36)
WidgetT = TypeVar("WidgetT", bound=QWidget)
LayoutItem = QWidget | QLayout | None  # None is a stretch


def ensure_left_to_right(text: str) -> str:
    """Return `text` with its right-to-left runs isolated.

    Otherwise Qt lays out a whole sentence from right to left if it begins with a name in Hebrew or Arabic.
    """
    return isolate_rtl_text(text).replace("\u2068", "\u200e\u2068")


class PlainTextLabel(QLabel):
    """A word-wrapped label that never interprets its text as markup."""

    def __init__(self, text: str = "", *, muted: bool = False, bold: bool = False, font_scale: float = 1.0) -> None:
        super().__init__(ensure_left_to_right(text))
        self._is_bold = bold
        self._font_scale = font_scale
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setMinimumWidth(1)  # a long name must not widen the window
        if muted:
            self.setForegroundRole(QPalette.ColorRole.PlaceholderText)
        self._update_font()

    def setText(self, text: str) -> None:
        """Set the text, with a left-to-right base direction."""
        super().setText(ensure_left_to_right(text))

    def event(self, event: QEvent) -> bool:
        """Rescale the font when the application's font changes."""
        if event.type() == QEvent.Type.ApplicationFontChange:
            self._update_font()
        return super().event(event)

    def _update_font(self) -> None:
        """Apply the weight and the scale. Font properties that are not set here are inherited from the window."""
        font = QFont()
        font.setWeight(QFont.Weight.DemiBold if self._is_bold else QFont.Weight.Normal)
        if self._font_scale != 1:
            font.setPointSizeF(QApplication.font().pointSizeF() * self._font_scale)
        self.setFont(font)


class ElidedLabel(PlainTextLabel):
    """A single-line label that is elided to fit, with the full text in its tooltip.

    With `fits_text`, it asks for the width of its text. Otherwise it takes whatever width is left.
    """

    def __init__(self, text: str = "", *, muted: bool = False, bold: bool = False, fits_text: bool = False) -> None:
        super().__init__(text, muted=muted, bold=bold)
        self._fits_text = fits_text
        self.setWordWrap(False)
        horizontal_policy = QSizePolicy.Policy.Maximum if fits_text else QSizePolicy.Policy.Ignored
        self.setSizePolicy(horizontal_policy, QSizePolicy.Policy.Fixed)

    def setText(self, text: str) -> None:
        """Set the text, joined into one line, and the tooltip."""
        super().setText(" ".join(text.splitlines()))
        self.setToolTip(format_tooltip(text))

    def sizeHint(self) -> QSize:
        """Return the height of one line, and the text's width if the label fits its text."""
        width = self.fontMetrics().horizontalAdvance(self.text()) + 1 if self._fits_text else 0
        return QSize(width, self.fontMetrics().height() + 2).grownBy(self.contentsMargins())

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the text, elided on the right."""
        with QPainter(self) as painter:
            text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.contentsRect().width())
            painter.drawText(self.contentsRect(), self.alignment(), text)


def format_tooltip(*lines: str) -> str:
    """Return tooltip HTML with an escaped paragraph for each of `lines` that is not empty."""
    elided_lines = [elide_middle(line, _MAX_TOOLTIP_LINE_LENGTH) for line in lines if line]
    escaped_lines = [html.escape(ensure_left_to_right(line)) for line in elided_lines]
    return "".join(f"<p style='margin:1px'>{line}</p>" for line in escaped_lines)


def with_accessible_name(widget: WidgetT, name: str) -> WidgetT:
    """Set the `name` that a screen reader announces for `widget`, and return `widget`."""
    widget.setAccessibleName(name)
    return widget


def create_checkbox(text: str, *, is_checked: bool) -> QCheckBox:
    """Return a checkbox labelled `text`."""
    checkbox = QCheckBox(text)
    checkbox.setChecked(is_checked)
    return checkbox


def collapse_whitespace(text: str) -> str:
    """Return `text` stripped, with each run of whitespace replaced by one space."""
    return " ".join(text.split())


def format_menu_text(text: str) -> str:
    """Return `text` for a menu item or a button: on one line, elided, and with "&" escaped."""
    elided_text = elide_middle(collapse_whitespace(text), _MAX_MENU_TEXT_LENGTH)
    return ensure_left_to_right(elided_text).replace("&", "&&")


def set_initial_size(window: QWidget, width: int, height: int) -> None:
    """Resize `window` to `width` by `height`, scaled up with the text size but limited to the screen."""
    available_size = window.screen().availableGeometry().size() - _WINDOW_FRAME_SIZE
    scaled_size = QSize(width, height) * max(1.0, compute_text_scale(window))
    window.resize(scaled_size.boundedTo(available_size))


def create_combo_box(labels: Mapping[str, str], selected_value: str) -> QComboBox:
    """Return a combo box of `labels`, which maps value to text. An unknown `selected_value` selects the first item."""
    combo_box = QComboBox()
    for value, text in labels.items():
        combo_box.addItem(text, value)
    combo_box.setCurrentIndex(max(0, combo_box.findData(selected_value)))
    return combo_box


def create_narrow_combo_box() -> QComboBox:
    """Return a combo box that long items do not widen, with a wider popup list."""
    combo_box = QComboBox(minimumContentsLength=10)
    combo_box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    combo_box.view().setMinimumWidth(14 * combo_box.fontMetrics().height())
    return combo_box


def set_combo_box_items(combo_box: QComboBox, items: Sequence[tuple[str, str | None]]) -> None:
    """Fill `combo_box` with `items`, each a (text, value) pair, unless it already has exactly those."""
    current_items = [(combo_box.itemText(index), combo_box.itemData(index)) for index in range(combo_box.count())]
    if current_items != items:
        combo_box.clear()
        for text, value in items:
            combo_box.addItem(text, value)


def create_row_layout(
    *items: LayoutItem, stretch_item: LayoutItem = None, margin: int = 0, spacing: int = SPACE_XS
) -> QBoxLayout:
    """Return a horizontal layout of `items`, in which `stretch_item` takes the extra width."""
    return _create_box_layout(QBoxLayout.Direction.LeftToRight, items, stretch_item, margin, spacing)


def create_column_layout(
    *items: LayoutItem, stretch_item: LayoutItem = None, margin: int = 0, spacing: int = SPACE_XS
) -> QBoxLayout:
    """Return a vertical layout of `items`, in which `stretch_item` takes the extra height."""
    return _create_box_layout(QBoxLayout.Direction.TopToBottom, items, stretch_item, margin, spacing)


def wrap_layout(layout: QLayout) -> QWidget:
    """Return a new widget that has `layout`."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def create_scroll_area(content: QWidget) -> QScrollArea:
    """Return a frameless area that scrolls `content` vertically."""
    scroll_area = QScrollArea()
    scroll_area.setWidget(content)
    scroll_area.setWidgetResizable(True)
    scroll_area.setFrameShape(QFrame.Shape.NoFrame)
    scroll_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return scroll_area


def clear_layout(layout: QLayout) -> None:
    """Remove every item from `layout`, and schedule its widgets for deletion."""
    while (item := layout.takeAt(0)) is not None:
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


def add_checkable_action(menu: QMenu, text: str, on_trigger: Callable[[], object], *, is_checked: bool) -> QAction:
    """Append a checkable action to `menu`, and return it."""
    action = menu.addAction(text)
    action.setCheckable(True)
    action.setChecked(is_checked)
    action.triggered.connect(lambda: on_trigger())  # the lambda drops the signal's `checked` argument
    return action


def show_popup_menu(menu: QMenu, global_position: QPoint) -> None:
    """Show `menu` without blocking, and delete it when it closes."""
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    menu.popup(global_position)


def _create_box_layout(
    direction: QBoxLayout.Direction, items: tuple[LayoutItem, ...], stretch_item: LayoutItem, margin: int, spacing: int
) -> QBoxLayout:
    """Return a layout of `items` along `direction`, with a stretch for each None."""
    layout = QBoxLayout(direction)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for item in items:
        stretch_factor = 1 if item is stretch_item else 0
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QWidget):
            layout.addWidget(item, stretch_factor)
        else:
            layout.addLayout(item, stretch_factor)
    return layout
