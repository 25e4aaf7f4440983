"""The window's typeface and its sizes."""

from functools import cache

from PySide6.QtGui import QFont, QFontDatabase
from PySide6.QtWidgets import QApplication, QWidget

from dtviewer.directories import RESOURCES_DIRECTORY

BASE_FONT_PIXELS = 13.0  # at a text size of 100%, unless the system's font is larger
REFERENCE_FONT_PIXELS = BASE_FONT_PIXELS  # the widget font size that looks the same as 14-point text in a scene
# The type scale, relative to the widget's font.
SMALL_FONT_SCALE = 0.88
LARGE_FONT_SCALE = 1.25
_FAMILY = "Inter"
_FONT_FILES = ("Inter-Regular.ttf", "Inter-SemiBold.ttf")
_MIN_TEXT_SCALE = 0.9
_POINTS_PER_INCH = 72


def create_application_font(percent: int) -> QFont:
    """Return the application's font at a text size of `percent`."""
    font = QFont(_load_base_font())
    font.setPointSizeF(font.pointSizeF() * percent / 100)
    return font


def derive_font(base_font: QFont, *, scale: float = 1.0, is_bold: bool = False, is_tabular: bool = False) -> QFont:
    """Return `base_font` scaled by `scale`. With `is_tabular`, all digits have one width, so that numbers align."""
    font = QFont(base_font)
    if scale != 1:
        font.setPointSizeF(base_font.pointSizeF() * scale)
    font.setWeight(QFont.Weight.DemiBold if is_bold else QFont.Weight.Normal)
    if is_tabular:
        font.setFeature(QFont.Tag("tnum"), 1)
    return font


def compute_text_scale(widget: QWidget) -> float:
    """Return the zoom at which the text of a scene matches that of `widget`."""
    font_pixels = widget.font().pointSizeF() * widget.logicalDpiY() / _POINTS_PER_INCH
    return max(_MIN_TEXT_SCALE, font_pixels / REFERENCE_FONT_PIXELS)


def get_font_pixels(font: QFont) -> float:
    """Return the size of `font` in pixels of the primary screen."""
    return font.pointSizeF() * QApplication.primaryScreen().logicalDotsPerInchY() / _POINTS_PER_INCH


@cache
def _load_base_font() -> QFont:
    """Register the font files, and return the font at a text size of 100%."""
    for name in _FONT_FILES:
        QFontDatabase.addApplicationFont(str(RESOURCES_DIRECTORY / "fonts" / name))
    system_font = QApplication.font()
    font = QFont([_FAMILY, system_font.family()])
    font.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    enlargement = max(1.0, BASE_FONT_PIXELS / get_font_pixels(system_font))
    font.setPointSizeF(system_font.pointSizeF() * enlargement)
    return font
