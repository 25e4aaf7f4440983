"""The theme's colours and icons."""

import re

import pytest
from PySide6.QtGui import QColor, QFontInfo

from dtviewer.directories import RESOURCES_DIRECTORY
from dtviewer.gui.style.colours import DARK_COLOURS, LIGHT_COLOURS
from dtviewer.gui.style.icons import render_icon

MIN_CONTRAST_RATIO = 4.5  # WCAG level AA
ICON_NAMES = sorted(path.stem for path in (RESOURCES_DIRECTORY / "icons").glob("*.svg"))


def compute_luminance(colour):
    channels = [
        channel / 12.92 if channel <= 0.04045 else ((channel + 0.055) / 1.055) ** 2.4
        for channel in QColor(colour).getRgbF()[:3]
    ]
    return 0.2126 * channels[0] + 0.7152 * channels[1] + 0.0722 * channels[2]


def compute_contrast_ratio(colour, other_colour):
    darker, lighter = sorted(map(compute_luminance, (colour, other_colour)))
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize("colours", [LIGHT_COLOURS, DARK_COLOURS], ids=["light", "dark"])
def test_text_has_sufficient_contrast(colours):
    backgrounds = (colours.page, colours.surface, colours.control, colours.accent_fill, colours.warning_fill)
    for foreground in (colours.text, colours.muted_text, colours.accent):
        for background in backgrounds:
            assert compute_contrast_ratio(foreground, background) >= MIN_CONTRAST_RATIO, (foreground, background)
    assert compute_contrast_ratio("#ffffff", colours.primary) >= MIN_CONTRAST_RATIO


def test_icons_are_drawn_in_colour_at_device_resolution(qapp):
    for name in ICON_NAMES:
        image = render_icon(name, "#ff0000", 16, 2.0).toImage()
        assert image.size().toTuple() == (32, 32)
        assert any(image.pixelColor(x, y) == QColor("#ff0000") for x in range(32) for y in range(32)), name


def test_every_icon_file_is_used():
    source_paths = (RESOURCES_DIRECTORY.parent / "dtviewer" / "gui").rglob("*.py")
    literals = {
        literal for path in source_paths for literal in re.findall(r'"([a-z0-9-]+)"', path.read_text(encoding="utf-8"))
    }
    assert set(ICON_NAMES) <= literals


def test_window_uses_bundled_typeface(app):
    assert QFontInfo(app.window.font()).family() == "Inter"
