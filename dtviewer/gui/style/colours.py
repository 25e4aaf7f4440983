"""The window's colours, which are derived from the scene theme so that a picture matches its surroundings."""

from dataclasses import dataclass

from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from dtviewer.scene.theme import THEMES, Theme, blend_colours

_DARK_LIGHTNESS_THRESHOLD = 128  # out of 255
_ColorRole = QPalette.ColorRole


@dataclass(frozen=True, kw_only=True)
class WindowColours:
    """The hex colours of the widgets, by role."""

    page: str  # behind the cards
    surface: str  # of a card, a bar, a menu or a dialog
    control: str  # of a field or a button
    hover: str
    divider: str
    control_border: str
    text: str
    muted_text: str
    disabled_text: str
    accent: str  # for text and lines
    accent_fill: str  # behind a selected item
    primary: str  # the accent as a fill under white text
    primary_hover: str
    warning: str
    warning_fill: str
    error: str
    error_fill: str


def _create_light_colours(theme: Theme) -> WindowColours:
    return WindowColours(
        page="#f3f4f7",
        surface=theme.background,
        control=theme.background,
        hover=theme.label_fill,
        divider=theme.grid,
        control_border="#d3d9e0",
        text=theme.foreground,
        muted_text="#5d6877",
        disabled_text="#9aa5b1",
        accent=theme.accent,
        accent_fill=blend_colours(theme.background, theme.accent, 0.12),
        primary=theme.accent,
        primary_hover="#5c30bd",
        warning="#946200",
        warning_fill="#fdf3d8",
        error="#b3261e",
        error_fill="#fce6e4",
    )


def _create_dark_colours(theme: Theme) -> WindowColours:
    return WindowColours(
        page="#12151a",
        surface=theme.background,
        control="#232831",
        hover="#2c333e",
        divider="#2c333e",
        control_border="#3f4856",
        text=theme.foreground,
        muted_text="#a3aebc",
        disabled_text="#6b7787",
        accent=theme.accent,
        accent_fill=blend_colours(theme.background, theme.accent, 0.18),
        primary="#7a50de",
        primary_hover="#8760e6",
        warning="#f0c14b",
        warning_fill="#352d17",
        error="#ff8a80",
        error_fill="#3f2021",
    )


LIGHT_COLOURS = _create_light_colours(THEMES["light"])
DARK_COLOURS = _create_dark_colours(THEMES["dark"])


def get_current_theme() -> Theme:
    """Return the light or dark scene theme, whichever matches the application's palette."""
    return THEMES["dark"] if _is_palette_dark() else THEMES["light"]


def get_window_colours() -> WindowColours:
    """Return the light or dark widget colours, whichever match the application's palette."""
    return DARK_COLOURS if _is_palette_dark() else LIGHT_COLOURS


def create_palette(colours: WindowColours) -> QPalette:
    """Return the Qt palette for `colours`."""
    palette = QPalette(QColor(colours.control), QColor(colours.page))
    colours_by_role = {
        _ColorRole.Base: colours.surface,
        _ColorRole.ToolTipBase: colours.surface,
        _ColorRole.AlternateBase: colours.page,
        _ColorRole.Text: colours.text,
        _ColorRole.WindowText: colours.text,
        _ColorRole.ButtonText: colours.text,
        _ColorRole.ToolTipText: colours.text,
        _ColorRole.HighlightedText: colours.text,
        _ColorRole.PlaceholderText: colours.muted_text,
        _ColorRole.Highlight: colours.accent_fill,
        _ColorRole.Link: colours.accent,
        _ColorRole.Accent: colours.accent,
        _ColorRole.Mid: colours.divider,
    }
    for role, colour in colours_by_role.items():
        palette.setColor(role, QColor(colour))
    for role in (_ColorRole.Text, _ColorRole.WindowText, _ColorRole.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(colours.disabled_text))
    return palette


def _is_palette_dark() -> bool:
    return QApplication.palette().color(_ColorRole.Base).lightness() < _DARK_LIGHTNESS_THRESHOLD
