"""Widgets that display scenes. matplotlib rasterizes them, and Qt only copies the pixels to the screen."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QScrollBar, QToolTip, QWidget

from dtviewer.export.painter import Camera
from dtviewer.export.raster import Raster
from dtviewer.gui.common.widgets import ensure_left_to_right, format_tooltip
from dtviewer.gui.style.colours import get_current_theme
from dtviewer.gui.style.spacing import CONTROL_RADIUS, SPACE_XL, SPACE_XS
from dtviewer.gui.style.typography import compute_text_scale
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import HitRegion, Point, Scene
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.tree_scene import Size

DrawFunction = Callable[[Size, Theme], Scene]
_MARGIN_PIXELS = SPACE_XS
_FOCUS_RING_PIXELS = 2
_REGION_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Up: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Down: 1}
_ACTIVATION_KEYS = (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_Enter)
_SCROLL_STEP_PIXELS = 24
_UNBOUNDED_HEIGHT = 10_000.0
# A chart is scaled down in less than the minimum size, and up in more than the preferred size.
_MIN_WIDTH_POINTS = 260.0
_MIN_HEIGHT_POINTS = 150.0
_PREFERRED_WIDTH_POINTS = 900.0
_PREFERRED_HEIGHT_POINTS = 480.0
# The range of scales, and the number of steps in it, that is searched to fit a list without scrolling.
_MIN_SCALE = 0.7
_MIN_UNSHRUNK_SCALE = 0.88  # still as large as the window's small text
_MAX_SCALE = 1.7
_SCALE_STEP_COUNT = 9


def convert_to_qimage(raster: Raster) -> QImage:
    """Return a QImage with a copy of the pixels of `raster`."""
    return QImage(raster.pixels.data, *raster.size, QImage.Format.Format_RGBA8888).copy()


class SceneView(QWidget):
    """The base class of widgets that paint layers of scenes through a camera."""

    def __init__(self) -> None:
        super().__init__()
        self.camera = Camera()
        self.placeholder_text = ""  # shown while there is nothing to draw
        self._raster = Raster(1, 1)
        self._bottom_layer_key: object = None
        self._bottom_layer_pixels: NDArray[np.uint8] = self._raster.pixels
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def get_layers(self) -> Sequence[Scene]:
        """Return the scenes to paint, from bottom to top."""
        raise NotImplementedError

    def get_tooltip_at(self, point: Point) -> str:
        """Return the tooltip at `point`, in scene coordinates, or "" if there is none."""
        return ""

    def get_background_colour(self) -> str:
        """Return the colour behind the layers."""
        return get_current_theme().background

    def map_to_scene(self, point: QPointF | QPoint) -> Point:
        """Convert `point` from widget coordinates to scene coordinates."""
        zoom, x, y = self.camera
        return (point.x() - x) / zoom, (point.y() - y) / zoom

    def map_from_scene(self, point: Point) -> QPointF:
        """Convert `point` from scene coordinates to widget coordinates."""
        zoom, x, y = self.camera
        return QPointF(x + zoom * point[0], y + zoom * point[1])

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the layers, and `placeholder_text` if they are all empty."""
        pixel_ratio = self.devicePixelRatioF()
        size = (max(1, round(self.width() * pixel_ratio)), max(1, round(self.height() * pixel_ratio)))
        if self._raster.size != size:
            self._raster = Raster(*size)
        device_camera = Camera(*(component * pixel_ratio for component in self.camera))
        layers = self.get_layers()
        self._rasterize_layers(layers, device_camera, pixel_ratio)
        image = QImage(self._raster.pixels.data, *size, QImage.Format.Format_RGBX8888)
        image.setDevicePixelRatio(pixel_ratio)
        with QPainter(self) as painter:
            painter.drawImage(0, 0, image)
            if not any(scene.items for scene in layers):
                painter.setPen(QColor(get_current_theme().muted_foreground))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                text_rect = self.rect().adjusted(SPACE_XL, 0, -SPACE_XL, 0)
                painter.drawText(text_rect, flags, ensure_left_to_right(self.placeholder_text))

    def event(self, event: QEvent) -> bool:
        """Show the tooltip from `get_tooltip_at`."""
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            scene_point = self.map_to_scene(event.pos())
            QToolTip.showText(event.globalPos(), self.get_tooltip_at(scene_point), self)
            return True
        return super().event(event)

    def _rasterize_layers(self, layers: Sequence[Scene], camera: Camera, pixel_ratio: float) -> None:
        """Paint `layers` into the raster.

        The bottom layer is cached, so it is not repainted when only an overlay changes, such as a selection or marker.
        """
        raster = self._raster
        cache_key = (raster, camera, self.get_background_colour(), [scene.items for scene in layers[:1]])
        if cache_key == self._bottom_layer_key:
            raster.pixels[:] = self._bottom_layer_pixels
        else:
            raster.clear(self.get_background_colour())
            if layers:
                raster.paint_scene(layers[0], camera, pixel_ratio)
            self._bottom_layer_pixels = raster.pixels.copy()
            self._bottom_layer_key = cache_key
        for scene in layers[1:]:
            raster.paint_scene(scene, camera, pixel_ratio)


class ChartView(SceneView):
    """Shows a chart, redrawn for each size and scaled up in a larger pane. A list that does not fit scrolls.

    With `fit_height_to_scene`, the widget is as tall as its scene. With `can_shrink`, a long list is scaled down
    before it scrolls.
    """

    region_clicked = Signal(object)  # the key of the hit region
    region_dragged = Signal(object)
    redrawn = Signal()

    def __init__(self, accessible_name: str, *, fit_height_to_scene: bool = False, can_shrink: bool = False) -> None:
        super().__init__()
        self.chart: Chart | None = None
        self._fit_height_to_scene = fit_height_to_scene
        self._can_shrink = can_shrink
        self.scene = Scene(0, 0)
        self._current_region_index = 0  # among the regions that have a key
        self._scroll_bar = QScrollBar(Qt.Orientation.Vertical, self)
        self._scroll_bar.setSingleStep(_SCROLL_STEP_PIXELS)
        self._scroll_bar.hide()
        self._scroll_bar.valueChanged.connect(self._apply_scroll_offset)
        self.setAccessibleName(accessible_name)
        self.setMinimumHeight(1)

    def show_chart(self, chart: Chart | None, placeholder_text: str = "") -> None:
        """Show `chart`, or `placeholder_text` if it is None."""
        self.chart = chart
        self.placeholder_text = placeholder_text
        description = f"{chart.title}. {chart.caption}" if chart else placeholder_text
        self.setAccessibleDescription(description)
        self.redraw()

    def enable_keyboard_selection(self) -> None:
        """Let the chart take the focus, so that the arrow keys visit its hit regions and Space or Enter clicks one."""
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def show_drawing(self, draw: DrawFunction | None) -> None:
        """Show an untitled chart made by `draw`, or nothing if it is None."""
        chart = Chart("", draw) if draw else None
        self.show_chart(chart)

    def redraw(self) -> None:
        """Rebuild the scene for the current size and theme, and update the scroll bar and the camera."""
        self.scene, zoom = self._build_scene(self.chart) if self.chart else (Scene(0, 0), 1.0)
        content_height = round(self.scene.height * zoom) + _MARGIN_PIXELS
        if self._fit_height_to_scene:
            self.setMinimumHeight(content_height)
            free_height = 0
        else:
            free_height = self.height() - content_height
        needs_scrolling = free_height < 0

        scroll_bar = self._scroll_bar
        scroll_bar_width = scroll_bar.sizeHint().width()
        scroll_bar.setGeometry(self.width() - scroll_bar_width, 0, scroll_bar_width, self.height())
        scroll_bar.setPageStep(self.height())
        scroll_bar.setMaximum(max(0, -free_height))
        scroll_bar.setVisible(needs_scrolling)

        viewport_width = self.width() - scroll_bar.width() if needs_scrolling else self.width()
        left = (viewport_width - self.scene.width * zoom) / 2
        top_padding = min(0.3 * max(0, free_height), 12 * zoom)
        self.camera = Camera(zoom, left, _MARGIN_PIXELS / 2 + top_padding - scroll_bar.value())
        self.redrawn.emit()
        self.update()

    def get_region_key_at(self, point: Point) -> object:
        """Return the key of the hit region at `point`, in scene coordinates, or None if there is none."""
        region = self._find_region(point)
        return region.key if region else None

    def get_layers(self) -> Sequence[Scene]:
        """Return the scene with its last item as a separate layer, so that the other items are cached."""
        return [replace(self.scene, items=items) for items in (self.scene.items[:-1], self.scene.items[-1:])]

    def get_tooltip_at(self, point: Point) -> str:
        """Return the tooltip of the hit region at `point`."""
        region = self._find_region(point)
        return format_tooltip(region.tooltip) if region else ""

    def paintEvent(self, event: QPaintEvent) -> None:
        """Also outline the current hit region while the chart has the focus."""
        super().paintEvent(event)
        region = self._get_current_region()
        if region and self.hasFocus():
            rect = region.rect
            outline = QRectF(self.map_from_scene((rect.x, rect.y)), self.map_from_scene((rect.right, rect.bottom)))
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(QColor(get_current_theme().accent), _FOCUS_RING_PIXELS))
                painter.drawRoundedRect(outline, CONTROL_RADIUS, CONTROL_RADIUS)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Move to the next or the previous hit region, or click the current one."""
        region = self._get_current_region()
        if region and event.key() in _ACTIVATION_KEYS:
            self.region_clicked.emit(region.key)
        elif region and event.key() in _REGION_STEPS:
            self._current_region_index += _REGION_STEPS[Qt.Key(event.key())]
            self.update()
        else:
            super().keyPressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scroll vertically, or let an enclosing area scroll if the chart fits."""
        if self._scroll_bar.isVisible():
            self._scroll_bar.setValue(self._scroll_bar.value() - event.angleDelta().y() // 2)
        else:
            event.ignore()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Redraw for the new size."""
        self.redraw()

    def changeEvent(self, event: QEvent) -> None:
        """Redraw when the palette or the font changes."""
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange):
            self.redraw()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Emit `region_clicked` for a left click on a hit region."""
        key = self._get_pressed_region_key(event)
        if key is not None:
            self.region_clicked.emit(key)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Emit `region_dragged` for a left drag over a hit region."""
        key = self._get_pressed_region_key(event)
        if key is not None:
            self.region_dragged.emit(key)

    def _build_scene(self, chart: Chart) -> tuple[Scene, float]:
        """Return the scene of `chart` for the widget's size, and the zoom at which to show it."""
        chart = chart.screen_variant or chart
        width = max(40.0, self.width() - 2.0 * _MARGIN_PIXELS)
        height = self.height() - 2.0 * _MARGIN_PIXELS
        theme = get_current_theme()
        text_scale = compute_text_scale(self)
        zoom = text_scale
        if not self._fit_height_to_scene:
            zoom = max(text_scale, min(width / _PREFERRED_WIDTH_POINTS, height / _PREFERRED_HEIGHT_POINTS))

        if chart.draw_complete:
            max_zoom = _MAX_SCALE * zoom
            min_scale = _MIN_SCALE if self._can_shrink else _MIN_UNSHRUNK_SCALE
            min_zoom = min_scale * text_scale
            for candidate_zoom in np.geomspace(max_zoom, min_zoom, _SCALE_STEP_COUNT).tolist():
                if scene := chart.draw_complete((width / candidate_zoom, height / candidate_zoom), theme):
                    return scene, candidate_zoom
            # The list fits at no zoom, so it scrolls.
            zoom = min_zoom if self._can_shrink else text_scale
            width -= self._scroll_bar.sizeHint().width()
            height = _UNBOUNDED_HEIGHT

        if self._fit_height_to_scene:
            scene_height = _UNBOUNDED_HEIGHT
        else:
            zoom_for_min_size = min(width / _MIN_WIDTH_POINTS, height / _MIN_HEIGHT_POINTS)
            zoom = min(zoom, max(_MIN_SCALE * text_scale, zoom_for_min_size))
            scene_height = max(110.0, height / zoom)
        scene_width = max(160.0, width / zoom)
        scene = chart.draw((scene_width, scene_height), theme)
        return scene, min(zoom, width / max(1.0, scene.width))

    def _get_current_region(self) -> HitRegion | None:
        """Return the hit region that the keyboard is on, or None if no region has a key."""
        regions = [region for region in self.scene.hit_regions if region.key is not None]
        return regions[self._current_region_index % len(regions)] if regions else None

    def _apply_scroll_offset(self) -> None:
        self.camera = self.camera._replace(y=_MARGIN_PIXELS / 2 - self._scroll_bar.value())
        self.update()

    def _get_pressed_region_key(self, event: QMouseEvent) -> object:
        """Return the key of the hit region under the pointer, or None if the left button is not down."""
        if not event.buttons() & Qt.MouseButton.LeftButton:
            return None
        return self.get_region_key_at(self.map_to_scene(event.position()))

    def _find_region(self, point: Point) -> HitRegion | None:
        return next((region for region in self.scene.hit_regions if region.rect.contains(*point)), None)
