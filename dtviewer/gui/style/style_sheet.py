"""Applies the theme to the application. The rules of the style sheet are in resources/theme/window.qss."""

from dataclasses import asdict
from enum import Enum
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFrame, QWidget

from dtviewer.directories import RESOURCES_DIRECTORY
from dtviewer.gui.style import spacing
from dtviewer.gui.style.colours import WindowColours, create_palette
from dtviewer.gui.style.typography import BASE_FONT_PIXELS, create_application_font, get_font_pixels

_THEME_DIRECTORY = RESOURCES_DIRECTORY / "theme"
_FIXED_LENGTHS = {
    "xs": spacing.SPACE_XS,
    "s": spacing.SPACE_S,
    "m": spacing.SPACE_M,
    "xl": spacing.SPACE_XL,
    "radius": spacing.CONTROL_RADIUS,
    "card_radius": spacing.CARD_RADIUS,
}
# These grow with the text size.
_SCALED_LENGTHS = {
    "line": 18,
    "control_height": 28,
    "button_width": 56,
    "arrow_width": 22,
    "indicator": 14,
    "indicator_radius": 7.5,
}


class Surface(Enum):
    """The background and the border of a frame. Each value is a selector of the style sheet."""

    CARD = "card"
    POPUP = "popup"  # over the page, inside the window
    MENU = "menu"  # a window of its own, with square corners because the desktop may have no transparency
    TOOLBAR = "toolbar"
    RAIL = "rail"
    DIVIDER = "divider"
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"


class ButtonVariant(Enum):
    """The look of a button. Each value is a selector of the style sheet."""

    FLAT = "flat"
    OUTLINE = "outline"
    PRIMARY = "primary"
    PAGE = "page"
    TAB = "tab"


def set_surface(frame: QFrame, surface: Surface) -> None:
    """Give `frame`, which must not have been shown yet, the look of `surface`."""
    frame.setProperty("surface", surface.value)


def set_frameless(view: QWidget) -> None:
    """Remove the border of an item view or a text view that fills its card."""
    view.setProperty("frameless", "true")


def set_invalid(field: QWidget, *, is_invalid: bool) -> None:
    """Mark `field` as needing attention, or clear the mark."""
    field.setProperty("invalid", is_invalid)
    field.style().polish(field)  # a style sheet does not observe properties


def apply_theme(colours: WindowColours, text_size_percent: int) -> None:
    """Set the application's palette, font and style sheet. Does nothing if they are already as requested."""
    application = QApplication.instance()
    assert isinstance(application, QApplication), "there is no QApplication"
    font = create_application_font(text_size_percent)
    style_sheet = _format_style_sheet(colours, get_font_pixels(font) / BASE_FONT_PIXELS)
    if style_sheet == application.styleSheet():
        return
    # Without this attribute, a style sheet stops widgets from inheriting their parent's font and palette.
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_UseStyleSheetPropagationInWidgetStyles)
    if not application.styleSheet():
        QApplication.setStyle("Fusion")  # the only style that honours a palette on every platform
    QApplication.setPalette(create_palette(colours))
    QApplication.setFont(font)
    application.setStyleSheet(style_sheet)


def _format_style_sheet(colours: WindowColours, text_scale: float) -> str:
    scaled_lengths = {name: round(length * text_scale) for name, length in _SCALED_LENGTHS.items()}
    lengths = {name: f"{length}px" for name, length in (_FIXED_LENGTHS | scaled_lengths).items()}
    template = Template((_THEME_DIRECTORY / "window.qss").read_text(encoding="utf-8"))
    return template.substitute(asdict(colours) | lengths, directory=_THEME_DIRECTORY.as_posix())
