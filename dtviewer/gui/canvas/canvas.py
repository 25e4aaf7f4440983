"""The widget that displays a tree scene, with panning, zooming and node selection."""

import math
import time
from collections.abc import Callable, Collection, Sequence
from platform import system

from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from dtviewer.export.painter import Camera
from dtviewer.gui.canvas.animation import TransitionAnimation
from dtviewer.gui.canvas.minimap import Minimap
from dtviewer.gui.common.scene_view import SceneView
from dtviewer.gui.common.widgets import create_column_layout, format_tooltip
from dtviewer.gui.style.colours import get_current_theme
from dtviewer.gui.style.typography import compute_text_scale
from dtviewer.scene.shapes import PlacedScene, Point, Rect, Scene, combine_scenes
from dtviewer.scene.tree.layout import MAX_SCALE
from dtviewer.scene.tree.node_content import NodeRef
from dtviewer.scene.tree.orientation import CanvasMetrics
from dtviewer.scene.tree.transition import MAX_ANIMATED_NODES, NodeStates, compute_node_states
from dtviewer.scene.tree.tree_scene import Size, TreeScene
from dtviewer.text.imported_node_text import format_imported_node_details
from dtviewer.text.node_text import format_node_details

_MIN_STEP_TEXT_RATIO = 0.72  # of the text around the canvas, below which a step shows only a part of the tree
_ILLEGIBLE_ZOOM = 0.4
_MAX_ZOOM_FACTOR = 5.0  # times the default zoom
_MIN_ZOOM_FACTOR = 0.6  # times the zoom that fits the scene
_PRESERVE_VIEWPORT_ZOOM_FACTOR = 0.8  # times the minimum readable zoom
_TOP_SPACE_FRACTION = 0.4  # of the spare height, above a fitted scene
_MARGIN_PIXELS = 10
_DRAG_THRESHOLD_PIXELS = 4
_Key = Qt.Key
_WHEEL_NOTCH_DELTA = 120
_WHEEL_DELTA_PER_PIXEL = 2  # for a trackpad that reports no pixel delta
_ZOOM_PER_WHEEL_DELTA = 1.0015
_SWIPE_SECONDS = 0.4


class Canvas(SceneView):
    """Displays a `TreeScene` with an overlay, and turns mouse and key events into node signals."""

    node_selected = Signal(object)  # a NodeRef
    node_toggled = Signal(object)
    context_menu_requested = Signal(QPoint)
    resized = Signal()

    def __init__(self, accessible_name: str) -> None:
        super().__init__()
        self._swipe_end_time = 0.0
        self.tree_scene: TreeScene | None = None
        self.scene = Scene(0, 0)
        self.overlay = Scene(0, 0)
        self.linked_canvas: Canvas | None = None  # while it has a tree scene, the two share one zoom
        self.animation = TransitionAnimation(self)
        self.get_extra_tooltip_lines: Callable[[int], list[str]] = lambda _: []
        self.current_node_ref: NodeRef | None = None  # a card, or a split that is merged into one
        self.selectable_nodes: Collection[NodeRef] = ()  # in the order of the scene's items
        self.hidden_split_nodes: Collection[NodeRef] = ()  # their tooltips must not reveal their splits
        # Parts of the scene, from the largest. If the whole would be illegible, fitting shows the first that is not.
        self.fallback_rects: Sequence[Rect] = ()
        self.is_fitted = True  # until the user pans or zooms
        self._drag_origin: tuple[QPointF, Camera] | None = None
        self._has_dragged = False
        self._shows_focus = False
        self._footer: QWidget | None = None
        self.minimap = Minimap(self)
        self.minimap.point_selected.connect(self.centre_on)
        self.setAccessibleName(accessible_name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(180, 140)

    @property
    def viewport_height(self) -> int:
        """The widget's height above its footer, in pixels."""
        return self.height() - self._footer.height() if self._footer else self.height()

    @property
    def available_size(self) -> Size:
        """The viewport's size inside its margins, in pixels."""
        return self.width() - 2.0 * _MARGIN_PIXELS, max(1.0, self.viewport_height - 2.0 * _MARGIN_PIXELS)

    @property
    def layout_space(self) -> CanvasMetrics:
        """The metrics that a tree is laid out for."""
        return CanvasMetrics(self.available_size, compute_text_scale(self))

    @property
    def fit_zoom(self) -> float:
        """The largest zoom, up to a limit, at which this canvas and the linked one both show their whole scenes."""
        zoom = MAX_SCALE * self.layout_space.small_tree_zoom
        for canvas in (self, self.linked_canvas):
            if canvas and canvas.tree_scene:
                width, height = canvas.available_size
                zoom = min(zoom, width / max(1, canvas.scene.width), height / max(1, canvas.scene.height))
        return zoom

    @property
    def node_states(self) -> NodeStates:
        """The state of each node in widget coordinates; empty if there are too many to animate."""
        if not self.tree_scene or len(self.selectable_nodes) > MAX_ANIMATED_NODES:
            return {}
        zoom, x, y = self.camera
        return compute_node_states(self.tree_scene, list(self.selectable_nodes), PlacedScene(self.scene, x, y, zoom))

    @property
    def visible_rect(self) -> Rect:
        """The viewport, in scene coordinates."""
        zoom = self.camera.zoom
        return Rect(*self.map_to_scene(QPoint()), self.width() / zoom, self.viewport_height / zoom)

    def set_footer(self, footer: QWidget) -> None:
        """Lay `footer` along the bottom edge. The tree is fitted above it."""
        self._footer = footer
        self.setLayout(create_column_layout(None, footer))
        footer.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Treat a change in the footer's height as a resize."""
        if isinstance(event, QResizeEvent) and event.size().height() != event.oldSize().height():
            self.resizeEvent(event)
        return False

    def set_tree_scene(
        self,
        tree_scene: TreeScene | None,
        anchor: tuple[NodeRef, NodeRef] | None = None,
        *,
        preserve_viewport: bool = False,
    ) -> None:
        """Display `tree_scene`, refitting the view unless the user has moved it.

        `anchor` names one node in the old scene and in the new, which keeps its position if the view is not refitted.
        `preserve_viewport` also prevents a refit that would make the text unreadable.
        """
        old_scene = self.tree_scene
        self.tree_scene = tree_scene
        self.scene = tree_scene.scene if tree_scene else Scene(0, 0)
        self.selectable_nodes = tree_scene.item_indices if tree_scene else ()
        self.minimap.set_scene(self.scene)
        keeps_viewport = not self.is_fitted
        if self.is_fitted and preserve_viewport:
            keeps_viewport = self.fit_zoom < _PRESERVE_VIEWPORT_ZOOM_FACTOR * self.layout_space.min_readable_zoom
        if keeps_viewport and old_scene and tree_scene and anchor:
            old_ref, new_ref = anchor
            if old_ref in old_scene.item_indices and new_ref in tree_scene.item_indices:
                old_position = self.map_from_scene(old_scene.get_body_rect(old_ref).centre)
                self.pan_by(old_position - self.map_from_scene(tree_scene.get_body_rect(new_ref).centre))
        if not keeps_viewport or not tree_scene or not self._is_any_node_visible():
            self.fit_to_view()
        self.update()

    def fit_to_view(self) -> None:
        """Show the whole scene, on this canvas and on the linked one, or else one of `fallback_rects`."""
        zoom = self.fit_zoom
        if self.fallback_rects and zoom < _MIN_STEP_TEXT_RATIO * self.layout_space.text_zoom:
            self._fit_fallback_rect()
            return
        for canvas in filter(None, (self, self.linked_canvas)):
            spare_width = canvas.width() - zoom * canvas.scene.width
            spare_height = canvas.available_size[1] - zoom * canvas.scene.height
            canvas._set_camera(Camera(zoom, spare_width / 2, _MARGIN_PIXELS + _TOP_SPACE_FRACTION * spare_height))
            canvas.is_fitted = True

    def _fit_fallback_rect(self) -> None:
        """Show the first of `fallback_rects` that fits at a legible zoom, or else the last."""
        width, height = self.available_size
        text_zoom = self.layout_space.text_zoom
        for rect in self.fallback_rects:
            zoom = min(text_zoom, width / rect.width, height / rect.height)
            if zoom >= _MIN_STEP_TEXT_RATIO * text_zoom:
                break
        left = (self.width() - zoom * rect.width) / 2
        top = _MARGIN_PIXELS + _TOP_SPACE_FRACTION * (height - zoom * rect.height)
        self._set_camera(Camera(zoom, left - zoom * rect.x, top - zoom * rect.y))
        self.is_fitted = True

    def pan_by(self, offset: QPointF) -> None:
        """Move the scene by `offset` pixels."""
        self._set_camera(Camera(self.camera.zoom, self.camera.x + offset.x(), self.camera.y + offset.y()))

    def zoom_by(self, factor: float, anchor_point: QPointF | None = None) -> None:
        """Multiply the zoom by `factor`, within limits, about `anchor_point` or else the widget's centre."""
        if anchor_point is None:
            anchor_point = QRectF(self.rect()).center()
        max_zoom = _MAX_ZOOM_FACTOR * self.layout_space.default_zoom
        zoom = min(max_zoom, max(_MIN_ZOOM_FACTOR * self.fit_zoom, self.camera.zoom * factor))
        x, y = self.map_to_scene(anchor_point)
        self._set_camera(Camera(zoom, anchor_point.x() - zoom * x, anchor_point.y() - zoom * y))
        linked_canvas = self.linked_canvas
        if linked_canvas and linked_canvas.tree_scene and not math.isclose(linked_canvas.camera.zoom, zoom):
            linked_canvas.zoom_by(zoom / linked_canvas.camera.zoom)

    def centre_on(self, point: Point) -> None:
        """Pan so that `point`, in scene coordinates, is at the widget's centre."""
        widget_centre = QPointF(self.width(), self.viewport_height) / 2
        self.pan_by(widget_centre - self.map_from_scene(point))

    def ensure_node_visible(self, node_ref: NodeRef) -> None:
        """Zoom and pan as needed to make `node_ref` legible and fully visible."""
        if self.tree_scene and self.tree_scene.has_node(node_ref):
            body_rect = self.tree_scene.get_body_rect(self.tree_scene.get_card_ref(node_ref))
            if self.camera.zoom < _ILLEGIBLE_ZOOM:
                self.zoom_by(self.layout_space.min_readable_zoom / self.camera.zoom)
            if not (
                self.visible_rect.contains(body_rect.x, body_rect.y)
                and self.visible_rect.contains(body_rect.right, body_rect.bottom)
            ):
                self.centre_on(body_rect.centre)

    def find_visible_ancestor(self, node: int) -> NodeRef | None:
        """Return `node` if it can be selected, otherwise its nearest such ancestor, or None."""
        if self.tree_scene is None:
            return None
        tree = self.tree_scene.view.content_provider.tree
        while node >= 0 and self.tree_scene.get_card_ref(NodeRef(node)) not in self.selectable_nodes:
            node = tree.get_parent(node)
        return NodeRef(node) if node >= 0 else None

    def get_layers(self) -> Sequence[Scene]:
        """Return the current animation frame, or else the scene and its overlay."""
        if frame := self.animation.current_frame:
            zoom, x, y = self.camera
            return [combine_scenes([PlacedScene(frame, -x / zoom, -y / zoom, 1 / zoom)], 0, 0)]
        return [self.scene, self.overlay]

    def get_tooltip_at(self, point: Point) -> str:
        """Return the tooltip of the node at `point`, or "" if there is none."""
        node_ref = self._find_node_at(point)
        if node_ref is None or self.tree_scene is None:
            return ""
        content_provider = self.tree_scene.view.content_provider
        if node_ref.overflow_start:
            return format_tooltip("Double-click to show more branches.")
        if node_ref.category_codes:
            return format_tooltip("No row came this way. A new one that does gets the prediction of the parent node.")
        weight_text = content_provider.format_weight(content_provider.get_weight(node_ref))
        if node_ref in self.hidden_split_nodes:
            return format_tooltip(weight_text, "Which attribute should split it?")
        content = self.tree_scene.nodes[node_ref].content
        card_nodes = self.tree_scene.list_card_nodes(node_ref)
        if self.current_node_ref and self.current_node_ref in card_nodes:
            node_ref = self.current_node_ref
        lines = self._list_node_details(node_ref)
        if node_ref.kind == "node":
            lines += self.get_extra_tooltip_lines(node_ref.node)
        if len(card_nodes) > 1:
            split_number = card_nodes.index(node_ref) + 1
            lines.append(f"This is split {split_number} of {len(card_nodes)} in this node. Click again for the next.")
        if content.node_type == "collapsed":
            lines.append("Double-click to unfold.")
        pruned_text = "Pruned away." if node_ref.kind == "pruned" else ""
        return format_tooltip(pruned_text, *lines)

    def _list_node_details(self, node_ref: NodeRef) -> list[str]:
        """Return the lines that describe `node_ref` of the scene's tree."""
        assert self.tree_scene, "tree_scene is None"
        content_provider = self.tree_scene.view.content_provider
        if content_provider.model.model_import:
            return format_imported_node_details(content_provider.model, node_ref.node)
        weight_text = content_provider.format_weight(content_provider.get_weight(node_ref))
        resolved_config = content_provider.tree_model.training.resolved_config
        return format_node_details(content_provider.get_tree(node_ref), node_ref.node, resolved_config, weight_text)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Add a focus border if the canvas was focused by keyboard."""
        super().paintEvent(event)
        if self.hasFocus() and self._shows_focus:
            with QPainter(self) as painter:
                painter.setPen(QColor(get_current_theme().accent))
                painter.drawRect(self.rect().adjusted(0, 0, -1, -1))

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Record whether focus came from the Tab key."""
        self._shows_focus = event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
        super().focusInEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        """Treat a font change as a resize, as it changes the layout."""
        if event.type() == QEvent.Type.FontChange:
            self.resized.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Refit the scene, or keep the camera if the user has moved it."""
        if self.is_fitted:
            self.fit_to_view()
        else:
            self._set_camera(self.camera)
        self.resized.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Start a click or a drag."""
        self.animation.stop()
        self._drag_origin = (event.position(), self.camera)
        self._has_dragged = False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Pan once the pointer has moved beyond the drag threshold."""
        if self._drag_origin:
            start_position, (zoom, x, y) = self._drag_origin
            offset = event.position() - start_position
            self._has_dragged |= offset.manhattanLength() > _DRAG_THRESHOLD_PIXELS
            if self._has_dragged:
                self.setCursor(Qt.CursorShape.ClosedHandCursor)
                self._set_camera(Camera(zoom, x + offset.x(), y + offset.y()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """End a drag, or select the node that was clicked. Repeated clicks cycle through a card's merged splits."""
        was_click = self._drag_origin is not None and not self._has_dragged
        self._drag_origin = None
        self.unsetCursor()
        if was_click and event.button() == Qt.MouseButton.LeftButton:
            node_ref = self._find_node_at(self.map_to_scene(event.position()))
            if node_ref and self.tree_scene:
                card_nodes = self.tree_scene.list_card_nodes(node_ref)
                if self.current_node_ref and self.current_node_ref in card_nodes:
                    node_ref = card_nodes[(card_nodes.index(self.current_node_ref) + 1) % len(card_nodes)]
                self.node_selected.emit(node_ref)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Fold or unfold the node under the pointer, or fit the view if there is none."""
        node_ref = self._find_node_at(self.map_to_scene(event.position()))
        if node_ref:
            self.node_toggled.emit(node_ref)
        else:
            self.fit_to_view()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        """Select the node under the pointer, and request a context menu."""
        self._drag_origin = None
        if event.reason() == QContextMenuEvent.Reason.Mouse:
            node_ref = self._find_node_at(self.map_to_scene(event.pos()))
            if node_ref and self.tree_scene:
                merged_splits = self.tree_scene.list_card_nodes(node_ref)[1:]
                if self.current_node_ref not in merged_splits:
                    self.node_selected.emit(node_ref)
        self.context_menu_requested.emit(event.globalPos())

    def wheelEvent(self, event: QWheelEvent) -> None:
        """A wheel zooms; two fingers on a trackpad pan, and zoom with Ctrl."""
        # Windows gives no phases, but a wheel turns by whole notches. A swipe may hit one by chance.
        if system() == "Windows" and event.angleDelta().y() % _WHEEL_NOTCH_DELTA:
            self._swipe_end_time = time.monotonic() + _SWIPE_SECONDS
        is_trackpad = event.phase() != Qt.ScrollPhase.NoScrollPhase or event.angleDelta().x()
        is_trackpad = is_trackpad or time.monotonic() < self._swipe_end_time
        if is_trackpad and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            offset = event.pixelDelta()
            if offset.isNull():
                offset = event.angleDelta() / _WHEEL_DELTA_PER_PIXEL
            self.pan_by(QPointF(offset))
        else:
            self.zoom_by(_ZOOM_PER_WHEEL_DELTA ** event.angleDelta().y(), event.position())

    def event(self, event: QEvent) -> bool:
        """Zoom on a pinch gesture."""
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.zoom_by(1 + event.value(), event.position())
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Move the selection with the arrow keys and Home; fold or unfold with Space or Return."""
        tree_scene = self.tree_scene
        node_ref = self.current_node_ref
        if not tree_scene or not node_ref or not tree_scene.has_node(node_ref):
            super().keyPressEvent(event)
            return
        if event.key() in (_Key.Key_Space, _Key.Key_Return):
            self.node_toggled.emit(node_ref)
            return
        targets_by_key = _get_navigation_targets(tree_scene, node_ref)
        if event.key() not in targets_by_key:
            super().keyPressEvent(event)
            return
        for target in targets_by_key[event.key()]:
            is_selectable = tree_scene.get_card_ref(target) in self.selectable_nodes
            if is_selectable and target.kind == "node" and not target.overflow_start:
                self.node_selected.emit(target)
                self.ensure_node_visible(target)
                return

    def _set_camera(self, camera: Camera) -> None:
        self.animation.stop()
        self.camera = camera
        self.is_fitted = False
        self.minimap.set_visible_rect(self.visible_rect)
        self.update()

    def _is_any_node_visible(self) -> bool:
        left, top, right, bottom = self.scene.item_bounds.T
        visible_rect = self.visible_rect.with_margin(-_MARGIN_PIXELS / self.camera.zoom)
        return bool(
            (
                (left < visible_rect.right)
                & (right > visible_rect.x)
                & (top < visible_rect.bottom)
                & (bottom > visible_rect.y)
            ).any()
        )

    def _find_node_at(self, point: Point) -> NodeRef | None:
        node_ref = self.tree_scene.find_node_at(*point) if self.tree_scene else None
        return node_ref if node_ref in self.selectable_nodes else None


def _get_navigation_targets(tree_scene: TreeScene, node_ref: NodeRef) -> dict[int, list[NodeRef]]:
    """Return the nodes that each key can move to from `node_ref`, nearest first.

    The keys for the parent and the child pass through each split that is merged into a card.
    """
    card_ref = tree_scene.get_card_ref(node_ref)
    card_nodes = tree_scene.list_card_nodes(card_ref)
    split_index = card_nodes.index(node_ref)
    parent = tree_scene.get_parent(card_ref)
    siblings = list(tree_scene.graph.successors(parent)) if parent else [card_ref]
    index = siblings.index(card_ref)
    vertical_keys = (_Key.Key_Up, _Key.Key_Down)
    horizontal_keys = (_Key.Key_Left, _Key.Key_Right)
    parent_key, child_key = horizontal_keys if tree_scene.view.is_horizontal else vertical_keys
    previous_key, next_key = vertical_keys if tree_scene.view.is_horizontal else horizontal_keys
    parents = [parent] if parent else []
    return {
        parent_key: [*reversed(card_nodes[:split_index]), *parents],
        child_key: [*card_nodes[split_index + 1 :], *tree_scene.graph.successors(card_ref)],
        previous_key: siblings[:index][::-1],
        next_key: siblings[index + 1 :],
        _Key.Key_Home: [tree_scene.view.root],
    }
