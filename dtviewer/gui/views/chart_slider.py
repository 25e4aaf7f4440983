"""A slider whose handle is aligned with its chart's marker, whatever the scale of the chart's x axis."""

from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QSlider

from dtviewer.gui.common.scene_view import ChartView
from dtviewer.gui.style.colours import get_window_colours
from dtviewer.gui.style.spacing import SPACE_XS

_PREFERRED_WIDTH_PIXELS = 100
_HANDLE_RADIUS_LINES = 0.375
_HANDLE_BORDER_PIXELS = 2


class ChartSlider(QSlider):
    """A slider below `chart`. Keys change its value, and dragging it emits the chart's `region_dragged`."""

    def __init__(self, chart: ChartView, accessible_name: str) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setPageStep(1)
        self._chart = chart
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setAccessibleName(accessible_name)
        chart.redrawn.connect(self.update)

    @property
    def track_positions(self) -> list[float]:
        """The x coordinates of the left end, the right end and the handle; empty if there is no chart."""
        x_offset = self._chart.x() - self.x()
        return [self._chart.map_from_scene((x, 0.0)).x() + x_offset for x in self._chart.scene.slider_track or ()]

    def sizeHint(self) -> QSize:
        """Return a size whose height follows the font."""
        height = self.fontMetrics().height()
        return QSize(_PREFERRED_WIDTH_PIXELS, height)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw the track and the handle at the positions that the chart gives."""
        if not self.track_positions:
            return
        left, right, handle = (QPointF(x, self.height() / 2) for x in self.track_positions)
        colours = get_window_colours()
        radius = _HANDLE_RADIUS_LINES * self.fontMetrics().height()
        accent = QColor(colours.accent if self.isEnabled() else colours.control_border)
        handle_fill = accent if self.hasFocus() else QColor(colours.surface)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for colour, end in ((QColor(colours.control_border), right), (accent, handle)):
                painter.setPen(QPen(colour, SPACE_XS, c=Qt.PenCapStyle.RoundCap))
                painter.drawLine(left, end)
            painter.setPen(QPen(accent, _HANDLE_BORDER_PIXELS))
            painter.setBrush(handle_fill)
            painter.drawEllipse(handle, radius, radius)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Treat a press as a drag to that position."""
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Emit the chart's `region_dragged` for the region above the pointer, clamped to the track."""
        track = self._chart.scene.slider_track
        if not track:
            return
        chart_position = event.position() + QPointF(self.x() - self._chart.x(), 0)
        scene_x = self._chart.map_to_scene(chart_position)[0]
        clamped_x = min(max(scene_x, track.left), track.right)
        region_key = self._chart.get_region_key_at((clamped_x, 1.0))
        if region_key is not None:
            self._chart.region_dragged.emit(region_key)
