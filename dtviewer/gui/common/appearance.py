"""Applies the preferred colour scheme and text size."""

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QApplication

from dtviewer.gui.common.preferences import TEXT_SIZE_PERCENTAGES, Appearance, Preferences
from dtviewer.gui.style.colours import DARK_COLOURS, LIGHT_COLOURS
from dtviewer.gui.style.style_sheet import apply_theme

_COLOUR_SCHEMES = {
    Appearance.SYSTEM: Qt.ColorScheme.Unknown,
    Appearance.LIGHT: Qt.ColorScheme.Light,
    Appearance.DARK: Qt.ColorScheme.Dark,
}


class AppearanceController(QObject):
    """Keeps the application's palette and font in sync with the preferences and with the system's colour scheme."""

    palette_changed = Signal()

    def __init__(self, preferences: Preferences, parent: QObject) -> None:
        super().__init__(parent)
        self._preferences = preferences
        self._apply_preferences()
        QApplication.styleHints().colorSchemeChanged.connect(self._update_palette)

    def set_appearance(self, appearance: Appearance) -> None:
        """Store and apply `appearance`."""
        self._preferences.appearance = appearance
        self._update_palette()

    def set_text_size(self, percent: int) -> None:
        """Store and apply the text size `percent`."""
        self._preferences.text_size = percent
        self._apply_preferences()

    def step_text_size(self, offset: int) -> None:
        """Move by `offset` through `TEXT_SIZE_PERCENTAGES`, stopping at either end."""
        index = TEXT_SIZE_PERCENTAGES.index(self._preferences.text_size) + offset
        index = max(0, min(len(TEXT_SIZE_PERCENTAGES) - 1, index))
        self.set_text_size(TEXT_SIZE_PERCENTAGES[index])

    def _update_palette(self) -> None:
        self._apply_preferences()
        self.palette_changed.emit()

    def _apply_preferences(self) -> None:
        appearance = self._preferences.appearance
        style_hints = QApplication.styleHints()
        style_hints.setColorScheme(_COLOUR_SCHEMES[appearance])
        if appearance is Appearance.SYSTEM:
            is_dark = style_hints.colorScheme() == Qt.ColorScheme.Dark
        else:
            is_dark = appearance is Appearance.DARK
        apply_theme(DARK_COLOURS if is_dark else LIGHT_COLOURS, self._preferences.text_size)
