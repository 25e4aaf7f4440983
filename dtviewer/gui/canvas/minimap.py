"""A minimap of the whole scene, shown while only a part of it is visible."""

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from dtviewer.gui.style.colours import get_current_theme
from dtviewer.scene.shapes import Rect, Scene

_WIDTH_PIXELS = 150
_HEIGHT_PIXELS = 84
_INSET_PIXELS = 8


class Minimap(QWidget):
    """The scene stretched to a fixed frame, as a large tree is hundreds of times wider than it is tall."""

    point_selected = Signal(object)  # a point of the scene

    def __init__(self, canvas: QWidget) -> None:
        super().__init__(canvas)
        self._canvas = canvas
        self.scene = Scene(0, 0)
        self._visible_rect = Rect(0, 0, 0, 0)
        self._image: QImage | None = None
        self.setFixedSize(_WIDTH_PIXELS, _HEIGHT_PIXELS)
        self.setAccessibleName("Overview")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.hide()

    def set_scene(self, scene: Scene) -> None:
        """Show `scene`, discarding the cached image."""
        self.scene = scene
        self._image = None
        self.set_visible_rect(self._visible_rect)

    def set_visible_rect(self, visible_rect: Rect) -> None:
        """Outline `visible_rect`, and hide the minimap if that covers the whole scene."""
        self._visible_rect = visible_rect
        scene = self.scene
        self.move(self._canvas.width() - _WIDTH_PIXELS - _INSET_PIXELS, _INSET_PIXELS)
        is_fully_visible = visible_rect.contains(1, 1) and visible_rect.contains(scene.width - 1, scene.height - 1)
        self.setVisible(bool(scene.items) and not is_fully_visible)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw the scene's items as boxes, cached in an image, and outline the viewport."""
        x_scale = _WIDTH_PIXELS / self.scene.width
        y_scale = _HEIGHT_PIXELS / self.scene.height
        visible_rect = self._visible_rect
        theme = get_current_theme()
        if self._image is None:
            self._image = QImage(_WIDTH_PIXELS, _HEIGHT_PIXELS, QImage.Format.Format_RGB32)
            self._image.fill(QColor(theme.label_fill))
            with QPainter(self._image) as painter:
                boxes = (self.scene.item_bounds * (x_scale, y_scale, x_scale, y_scale)).astype(np.int64)
                # Pack each box into one integer, so that coincident boxes are drawn once.
                distinct_indices = np.unique(boxes @ np.array([1 << 30, 1 << 20, 1 << 10, 1]), return_index=True)[1]
                for left, top, right, bottom in boxes[distinct_indices].tolist():
                    painter.fillRect(left, top, max(1, right - left), max(1, bottom - top), QColor(theme.border))
        with QPainter(self) as painter:
            painter.drawImage(0, 0, self._image)
            frame = QRectF(0, 0, _WIDTH_PIXELS - 1, _HEIGHT_PIXELS - 1)
            painter.setPen(QColor(theme.border))
            painter.drawRect(frame)
            painter.setPen(QColor(theme.accent))
            painter.drawRect(
                frame
                & QRectF(
                    visible_rect.x * x_scale,
                    visible_rect.y * y_scale,
                    max(2.0, visible_rect.width * x_scale),
                    max(2.0, visible_rect.height * y_scale),
                )
            )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Select the scene point under the pointer."""
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Select the scene point under the pointer, clamped to the scene."""
        position = event.position()
        fractions = (position.x() / _WIDTH_PIXELS, position.y() / _HEIGHT_PIXELS)
        x_fraction, y_fraction = np.clip(fractions, 0, 1).tolist()
        self.point_selected.emit((x_fraction * self.scene.width, y_fraction * self.scene.height))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Consume the event, so that the canvas does not refit."""
        event.accept()
