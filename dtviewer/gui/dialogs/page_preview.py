"""The preview of one page in the export dialog."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy

from dtviewer.export.painter import Camera
from dtviewer.gui.common.scene_view import SceneView
from dtviewer.gui.style.colours import get_window_colours
from dtviewer.gui.style.spacing import SPACE_M
from dtviewer.scene.shapes import Box, Point, Rect, Scene

_CHECKERBOARD_SQUARE_COUNT = 24  # along the longer side of the page
_CHECKERBOARD_COLOUR = "#ededed"
_MIN_WIDTH_PIXELS = 320
_MIN_HEIGHT_PIXELS = 200


class PagePreview(SceneView):
    """Shows one page, centred and scaled to fit."""

    def __init__(self) -> None:
        super().__init__()
        self._layers: list[Scene] = []
        self.setAccessibleName("Preview")
        self.setMinimumSize(_MIN_WIDTH_PIXELS, _MIN_HEIGHT_PIXELS)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setCursor(Qt.CursorShape.OpenHandCursor)

    def show_page(self, page: Scene) -> None:
        """Show `page`, over a checkerboard if it is transparent."""
        page_rect = Rect(0, 0, page.width, page.height)
        background = [Box(page_rect, page.background or "#ffffff", get_window_colours().control_border)]
        if not page.background:
            background += _build_checkerboard(page.width, page.height)
        self._layers = [Scene.from_shapes(background, page.width, page.height), page]
        self._fit_page()

    def clear_page(self) -> None:
        """Show no page."""
        self._layers = []
        self.update()

    def get_layers(self) -> Sequence[Scene]:
        """Return the page's background and the page."""
        return self._layers

    def get_background_colour(self) -> str:
        """Return a colour that contrasts with the page."""
        return get_window_colours().page

    def get_tooltip_at(self, point: Point) -> str:
        """Return the hint about dragging, at any `point`."""
        return "Drag the picture into another program."

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Fit the page to the new size."""
        self._fit_page()

    def _fit_page(self) -> None:
        if self._layers:
            page = self._layers[-1]
            available_width = self.width() - 2 * SPACE_M
            available_height = self.height() - 2 * SPACE_M
            zoom = min(available_width / page.width, available_height / page.height)
            self.camera = Camera(zoom, (self.width() - zoom * page.width) / 2, (self.height() - zoom * page.height) / 2)
        self.update()


def _build_checkerboard(width: float, height: float) -> list[Box]:
    """Return the grey squares of a checkerboard, clipped to `width` by `height`."""
    side = max(width, height) / _CHECKERBOARD_SQUARE_COUNT
    squares = []
    for column in range(_CHECKERBOARD_SQUARE_COUNT):
        for row in range(column % 2, _CHECKERBOARD_SQUARE_COUNT, 2):
            x = column * side
            y = row * side
            if x < width and y < height:
                square = Rect(x, y, min(side, width - x), min(side, height - y))
                squares.append(Box(square, _CHECKERBOARD_COLOUR))
    return squares
