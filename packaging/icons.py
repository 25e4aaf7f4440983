"""Renders resources/icon.svg in each system's icon format. Run as a script, it regenerates resources/icon.png."""

from pathlib import Path

from PIL import Image
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer
from start import CHECKOUT

SOURCE = CHECKOUT / "resources" / "icon.svg"
SIZES = (16, 24, 32, 48, 64, 128, 256)
_MACOS_SIZE = 1024
_PNG_SIZE = 256
_DOCK_MARGIN = 0.08  # macOS icons leave this much of each side empty


def render_icon(size: int, margin: float = 0) -> Image.Image:
    """Return the icon at `size` pixels square, with the fraction `margin` of each side left empty."""
    image = QImage(size, size, QImage.Format.Format_RGBA8888)
    image.fill(Qt.GlobalColor.transparent)
    offset = size * margin
    side = size * (1 - 2 * margin)
    with QPainter(image) as painter:
        QSvgRenderer(str(SOURCE)).render(painter, QRectF(offset, offset, side, side))
    return Image.frombytes("RGBA", (size, size), bytes(image.constBits()))


def write_ico(path: Path) -> None:
    """Write a Windows icon with all of `SIZES` to `path`."""
    *smaller, largest = map(render_icon, SIZES)
    largest.save(path, sizes=[(size, size) for size in SIZES], append_images=smaller)


def write_icns(path: Path) -> None:
    """Write a macOS icon to `path`."""
    render_icon(_MACOS_SIZE, _DOCK_MARGIN).save(path)


if __name__ == "__main__":
    render_icon(_PNG_SIZE).save(SOURCE.with_suffix(".png"), optimize=True)
