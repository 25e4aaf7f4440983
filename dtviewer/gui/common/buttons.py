"""Buttons, with an optional icon that follows the theme and the text size."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QIcon, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import QMenu, QStyle, QStyleOptionToolButton, QToolButton

from dtviewer.gui.common.widgets import format_tooltip
from dtviewer.gui.style.colours import get_window_colours
from dtviewer.gui.style.icons import ICON_PIXELS, compute_icon_size, render_icon
from dtviewer.gui.style.spacing import SPACE_XS
from dtviewer.gui.style.style_sheet import ButtonVariant

_ButtonStyle = Qt.ToolButtonStyle
_PAGE_ICON_PIXELS = 20
_ON_PRIMARY_COLOUR = "#ffffff"


class Button(QToolButton):
    """A button that shows `text`, the icon `icon_name`, or both. Its accessible name is `text`."""

    def __init__(self, text: str, icon_name: str = "", variant: ButtonVariant = ButtonVariant.FLAT) -> None:
        super().__init__()
        self._icon_name = icon_name
        self._variant = variant
        self.setText(text)
        self.setAccessibleName(text)
        self.setProperty("variant", variant.value)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.set_text_visible(is_visible=True)

    def set_icon_name(self, icon_name: str) -> None:
        """Show the icon `icon_name`."""
        self._icon_name = icon_name
        self.update()

    def set_text_visible(self, *, is_visible: bool) -> None:
        """Show or hide the text of a button that has an icon."""
        if not self._icon_name:
            self.setToolButtonStyle(_ButtonStyle.ToolButtonTextOnly)
        elif not is_visible:
            self.setToolButtonStyle(_ButtonStyle.ToolButtonIconOnly)
        elif self._variant is ButtonVariant.PAGE:
            self.setToolButtonStyle(_ButtonStyle.ToolButtonTextUnderIcon)
        else:
            self.setToolButtonStyle(_ButtonStyle.ToolButtonTextBesideIcon)

    def bind_action(self, action: QAction, description: str) -> None:
        """Trigger `action` on a click and mirror its state. The tooltip is `description` with the shortcut."""

        def copy_state() -> None:
            self.setEnabled(action.isEnabled())
            self.setChecked(action.isChecked())

        shortcut_text = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        tooltip = f"{description} ({shortcut_text})" if shortcut_text else description
        self.setToolTip(format_tooltip(tooltip))
        self.setCheckable(action.isCheckable())
        self.clicked.connect(action.trigger)
        self.clicked.connect(copy_state)  # the command may have been refused
        action.changed.connect(copy_state)
        copy_state()

    def sizeHint(self) -> QSize:
        """Return the size without the two spaces that Qt adds to a tab's text, or to a text beside an icon."""
        size = super().sizeHint()
        if self._variant is ButtonVariant.TAB or self.toolButtonStyle() == _ButtonStyle.ToolButtonTextBesideIcon:
            size.setWidth(size.width() - 2 * self.fontMetrics().horizontalAdvance(" "))
        return size

    def initStyleOption(self, option: QStyleOptionToolButton) -> None:
        """Reserve the icon's space. It is rendered only for painting, as layouts ask for the option too."""
        super().initStyleOption(option)
        option.toolButtonStyle = self.toolButtonStyle()
        if self._icon_name:
            base_pixels = _PAGE_ICON_PIXELS if self._variant is ButtonVariant.PAGE else ICON_PIXELS
            size = compute_icon_size(self, base_pixels)
            has_text_beside = option.toolButtonStyle == _ButtonStyle.ToolButtonTextBesideIcon
            padding = SPACE_XS if has_text_beside else 0  # the style leaves almost none between the icon and the text
            option.iconSize = QSize(size + padding, size)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the button, with its icon in the colour of its state."""
        option = QStyleOptionToolButton()
        self.initStyleOption(option)
        if self._icon_name:
            size = option.iconSize.height()
            padding = option.iconSize.width() - size
            pixmap = render_icon(self._icon_name, self._get_icon_colour(), size, self.devicePixelRatioF(), padding)
            icon = QIcon(pixmap)
            icon.addPixmap(pixmap, QIcon.Mode.Disabled)
            option.icon = icon
        with QPainter(self) as painter:
            self.style().drawComplexControl(QStyle.ComplexControl.CC_ToolButton, option, painter, self)

    def _get_icon_colour(self) -> str:
        colours = get_window_colours()
        if not self.isEnabled():
            return colours.disabled_text
        if self._variant is ButtonVariant.PRIMARY:
            return _ON_PRIMARY_COLOUR
        return colours.accent if self.isChecked() else colours.muted_text


def create_button(
    text: str,
    on_click: Callable[[], object] | None = None,
    tooltip: str = "",
    *,
    icon_name: str = "",
    variant: ButtonVariant = ButtonVariant.FLAT,
) -> Button:
    """Return a button labelled `text`."""
    button = Button(text, icon_name, variant)
    button.setToolTip(format_tooltip(tooltip))
    if on_click:
        button.clicked.connect(lambda: on_click())  # the lambda drops the signal's `checked` argument
    return button


def create_icon_button(icon_name: str, name: str, on_click: Callable[[], object] | None = None) -> Button:
    """Return a button that shows only an icon. `name` is its tooltip and its accessible name."""
    button = create_button(name, on_click, name, icon_name=icon_name)
    button.set_text_visible(is_visible=False)
    return button


def attach_menu(button: Button, menu: QMenu) -> Button:
    """Make `button` open `menu`, and return `button`."""
    button.setMenu(menu)
    button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return button
