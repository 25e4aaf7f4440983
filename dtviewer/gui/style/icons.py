"""The icons, which are SVG files in resources/icons, drawn in a colour of the theme."""

from functools import lru_cache

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QWidget

from dtviewer.directories import RESOURCES_DIRECTORY
from dtviewer.gui.style.typography import compute_text_scale

ICON_PIXELS = 16  # at a text size of 100%
_FILE_STROKE = 'stroke-width="2"'
_DRAWN_STROKE = 'stroke-width="1.8"'  # matches the weight of the text


def compute_icon_size(widget: QWidget, base_pixels: int = ICON_PIXELS) -> int:
    """Return `base_pixels` scaled to the text size of `widget`."""
    return round(base_pixels * compute_text_scale(widget))


@lru_cache(maxsize=512)
def render_icon(name: str, colour: str, size: int, pixel_ratio: float, right_padding: int = 0) -> QPixmap:
    """Return the icon `name` in the hex `colour`. `size` and `right_padding` are in logical pixels."""
    source = (RESOURCES_DIRECTORY / "icons" / f"{name}.svg").read_text(encoding="utf-8")
    source = source.replace("currentColor", colour).replace(_FILE_STROKE, _DRAWN_STROKE)
    device_size = round(size * pixel_ratio)
    pixmap = QPixmap(round((size + right_padding) * pixel_ratio), device_size)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(source.encode()).render(painter, QRectF(0, 0, device_size, device_size))
    pixmap.setDevicePixelRatio(pixel_ratio)
    return pixmap


def draw_icon(painter: QPainter, name: str, colour: str, rect: QRect) -> None:
    """Draw the icon `name` in the hex `colour`, filling the square `rect`."""
    pixel_ratio = painter.device().devicePixelRatioF()
    painter.drawPixmap(rect.topLeft(), render_icon(name, colour, rect.width(), pixel_ratio))
