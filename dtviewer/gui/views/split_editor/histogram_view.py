"""The histogram on which thresholds and categories are dragged."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QMouseEvent, QResizeEvent

from dtviewer.export.painter import Camera
from dtviewer.gui.common.scene_view import SceneView
from dtviewer.gui.common.widgets import format_tooltip
from dtviewer.gui.style.colours import get_current_theme
from dtviewer.gui.style.typography import compute_text_scale
from dtviewer.model.inspection.split_draft import SplitDraft
from dtviewer.model.inspection.split_histogram import Histogram
from dtviewer.scene.charts.distribution_chart import TargetSummary
from dtviewer.scene.charts.split_histogram_chart import SplitHistogramLayout
from dtviewer.scene.shapes import HitRegion, Point, Scene

# In points.
_GRAB_DISTANCE = 7.0
_SNAP_DISTANCE = 2.5  # a threshold is the roundest number this near to the pointer
_MIN_SIZE = (320.0, 170.0)


class HistogramView(SceneView):
    """Shows a draft, and emits the draft that each click or drag asks for."""

    draft_edited = Signal(object)

    def __init__(self, summary: TargetSummary) -> None:
        super().__init__()
        self._summary = summary
        self._draft: SplitDraft | None = None
        self._histogram: Histogram | None = None
        self.chart_layout: SplitHistogramLayout | None = None
        self._scene: Scene | None = None  # built when it is painted, so that a fast drag skips frames
        self._overlay: Scene | None = None
        self._dragged_index: int | None = None  # of a threshold
        self._drag_offset = 0.0  # from the pointer to that threshold's line
        self._dragged_codes: tuple[int, ...] = ()
        self.setAccessibleName("Histogram")
        self.setMouseTracking(True)
        self.setMinimumSize(*(round(length * compute_text_scale(self)) for length in _MIN_SIZE))

    def show_draft(self, draft: SplitDraft | None, histogram: Histogram | None) -> None:
        """Show `draft`, or the placeholder text if it is None. `histogram` is None for a draft of groups."""
        if draft is None or self._draft is None or draft.branch_count != self._draft.branch_count:
            self._dragged_index = None
        if draft is None or self._draft is None or draft.profile is not self._draft.profile:
            self._dragged_index = None
            self._dragged_codes = ()
        self._draft = draft
        self._histogram = histogram
        self._update_layout()

    def get_layers(self) -> Sequence[Scene]:
        """Return the chart, and any preview of what the pointer would do."""
        if self._scene is None and self.chart_layout:
            self._scene = self.chart_layout.build_scene()
        return [scene for scene in (self._scene, self._overlay) if scene]

    def get_tooltip_at(self, point: Point) -> str:
        """Return the figures of the bin or the branch at `point`."""
        region = self._find_region(point)
        return format_tooltip(region.tooltip) if region else ""

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Lay the chart out for the new size."""
        self._update_layout()

    def changeEvent(self, event: QEvent) -> None:
        """Lay the chart out again when the palette or the font changes."""
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange):
            self._update_layout()

    def leaveEvent(self, event: QEvent) -> None:
        """Hide the preview."""
        self._set_overlay(None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Start dragging a category or a threshold, adding one if none is near. A right click removes a threshold."""
        self.setFocus()  # commits any threshold that is being typed
        draft = self._draft
        layout = self.chart_layout
        if draft is None or layout is None:
            return
        point = self.map_to_scene(event.position())
        index = self._find_threshold(point)
        if event.button() == Qt.MouseButton.RightButton and index is not None:
            self.draft_edited.emit(draft.remove_threshold(index))
        elif event.button() != Qt.MouseButton.LeftButton:
            return
        elif index is not None:
            self._dragged_index = index
            self._drag_offset = layout.divider_xs[index] - point[0]
        elif (threshold := self._find_new_threshold(point)) is not None:
            self.draft_edited.emit(draft.add_threshold(threshold))
            self._dragged_index = sum(other < threshold for other in draft.thresholds)
            self._drag_offset = 0.0
        else:
            self._dragged_codes = self._find_categories(point)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Continue a drag, or preview what a press would do."""
        draft = self._draft
        layout = self.chart_layout
        if draft is None or layout is None:
            return
        point = self.map_to_scene(event.position())
        cursor = Qt.CursorShape.ArrowCursor
        overlay = None
        if self._dragged_index is not None:
            cursor = Qt.CursorShape.SplitHCursor
            moved_draft = draft.move_threshold(self._dragged_index, self._to_threshold(point[0] + self._drag_offset))
            if moved_draft != draft:
                self.draft_edited.emit(moved_draft)
        elif self._dragged_codes:
            cursor = Qt.CursorShape.ClosedHandCursor
            overlay = layout.build_drop_preview(self._dragged_codes, *point)
        elif self._find_threshold(point) is not None:
            cursor = Qt.CursorShape.SplitHCursor
        elif (threshold := self._find_new_threshold(point)) is not None:
            overlay = layout.build_threshold_preview(threshold)
        elif self._find_categories(point):
            cursor = Qt.CursorShape.OpenHandCursor
        self.setCursor(cursor)
        self._set_overlay(overlay)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """End a drag, moving any dragged categories to the branch under the pointer."""
        codes = self._dragged_codes
        self._dragged_codes = ()
        self._dragged_index = None
        self._set_overlay(None)
        if codes and self._draft and self.chart_layout and self.rect().contains(event.position().toPoint()):
            x, _ = self.map_to_scene(event.position())
            self.draft_edited.emit(self._draft.move_categories(codes, self.chart_layout.find_branch(x)))

    def _update_layout(self) -> None:
        zoom = compute_text_scale(self)
        self.camera = Camera(zoom, 0.0, 0.0)
        self.chart_layout = None
        if self._draft:
            size = (max(_MIN_SIZE[0], self.width() / zoom), max(_MIN_SIZE[1], self.height() / zoom))
            theme = get_current_theme()
            self.chart_layout = SplitHistogramLayout(self._summary, self._draft, self._histogram, size, theme)
        self._scene = None
        self._overlay = None
        self.update()

    def _set_overlay(self, overlay: Scene | None) -> None:
        if overlay is not self._overlay:
            self._overlay = overlay
            self.update()

    def _find_region(self, point: Point) -> HitRegion | None:
        regions = (region for scene in self.get_layers() for region in scene.hit_regions)
        return next((region for region in regions if region.rect.contains(*point)), None)

    def _find_categories(self, point: Point) -> tuple[int, ...]:
        """Return the codes of the bar at `point`; none if it cannot be dragged."""
        region = self._find_region(point)
        return region.key if region and isinstance(region.key, tuple) else ()

    def _find_threshold(self, point: Point) -> int | None:
        """Return the index of the nearest threshold whose line or label is at `point`, or None."""
        layout = self.chart_layout
        if layout is None:
            return None
        distances = [abs(x - point[0]) for x in layout.divider_xs]
        indices = [index for index, rect in enumerate(layout.handle_rects) if rect.contains(*point)]
        indices = indices or [index for index in range(len(layout.handle_rects)) if distances[index] <= _GRAB_DISTANCE]
        return min(indices, key=distances.__getitem__, default=None)

    def _find_new_threshold(self, point: Point) -> float | None:
        """Return the threshold that a click at `point` would add, or None if it would add none."""
        layout = self.chart_layout
        if not self._draft or not layout or not self._histogram or not len(self._histogram.edges):
            return None
        if not layout.plot.x <= point[0] <= layout.plot.right:
            return None
        threshold = self._to_threshold(point[0])
        return threshold if self._draft.add_threshold(threshold) else None

    def _to_threshold(self, x: float) -> float:
        assert self.chart_layout, "chart_layout is None: no draft is shown"
        assert self._histogram, "histogram is None: the draft has groups"
        position = self.chart_layout.to_position(x)
        return self._histogram.to_threshold(position, self.chart_layout.to_position(x + _SNAP_DISTANCE) - position)
