"""The pinned and the current tree side by side. The Compare page and presentation mode share this widget."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QHideEvent, QResizeEvent
from PySide6.QtWidgets import QGridLayout, QMenu, QSizePolicy, QSlider, QWidget

from dtviewer.gui.canvas.canvas import Canvas
from dtviewer.gui.common.buttons import create_icon_button
from dtviewer.gui.common.card import create_divider
from dtviewer.gui.common.deferred_update import DeferredUpdate
from dtviewer.gui.common.jobs import JobKind
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.common.scene_view import ChartView
from dtviewer.gui.common.widgets import (
    ElidedLabel,
    create_column_layout,
    create_row_layout,
    format_tooltip,
    show_popup_menu,
    with_accessible_name,
    wrap_layout,
)
from dtviewer.gui.state.comparison_state import ComparisonState
from dtviewer.gui.style.colours import get_current_theme
from dtviewer.gui.style.spacing import CARD_INSET, SPACE_M, SPACE_S, SPACE_XS
from dtviewer.gui.views.panel import PanelContext
from dtviewer.progress import Progress
from dtviewer.scene.shapes import Scene
from dtviewer.scene.tree.expansion import BRANCH_BATCH_SIZE
from dtviewer.scene.tree.node_content import NodeRef
from dtviewer.scene.tree.shared_layout import TreePair
from dtviewer.scene.tree.tree_scene import TreeScene
from dtviewer.text.model_comparison import ModelComparison

TEXT_MARGIN = SPACE_M - CARD_INSET  # as in the header of a card
_RESIZE_DEBOUNCE_MS = 60
_SLIDER_WIDTH_LINES = 7
_MAX_LEGEND_ROWS = 2
_NODE_COMMAND_IDS = ("split", "leaf", "grow", "release")
_ZOOM_BUTTONS = {"zoom out": ("zoom-out", "Zoom out"), "zoom in": ("zoom-in", "Zoom in"), "fit": ("scan", "Fit")}


class _BuiltScenes(NamedTuple):
    """The result of the job that lays out both trees."""

    comparison: ModelComparison
    tree_pair: TreePair
    tree_scenes: Sequence[TreeScene]


class _TreeHeading(QWidget):
    """A model's name and role, with `controls` beside them. It also fills `scores_label`, which goes below it."""

    def __init__(self, *controls: QWidget) -> None:
        super().__init__()
        self.name_label = ElidedLabel(bold=True, fits_text=True)
        self.role_label = ElidedLabel(muted=True)
        self.scores_label = ElidedLabel()
        self.scores_label.setContentsMargins(TEXT_MARGIN, 0, TEXT_MARGIN, 0)
        self.scores_label.hide()
        layout = create_row_layout(
            self.name_label, self.role_label, *controls, stretch_item=self.role_label, spacing=SPACE_S
        )
        layout.setContentsMargins(TEXT_MARGIN, SPACE_S, TEXT_MARGIN, 0)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def show_model(self, comparison: ModelComparison, model_index: int) -> None:
        """Show the model at `model_index` of `comparison`."""
        compared_model = comparison.models[model_index]
        self.name_label.setText(compared_model.name)
        self.role_label.setText(
            " · ".join(filter(None, (compared_model.role.capitalize(), compared_model.member_text)))
        )
        self.scores_label.setText(comparison.format_main_scores(model_index))


class ComparedTrees(QWidget):
    """Two canvases with one zoom. The current tree follows the selection and the growth steps."""

    def __init__(self, context: PanelContext, comparison_state: ComparisonState) -> None:
        super().__init__()
        self.comparison_state = comparison_state
        self._session = context.session
        self._selection = context.selection
        self._tree_controller = context.tree_controller
        self._pruning_state = context.pruning_state
        self._commands = context.services.commands
        self._built_scenes: _BuiltScenes | None = None
        self.pinned_canvas = Canvas("Pinned tree")
        self.current_canvas = Canvas("Current tree")
        self.pinned_canvas.linked_canvas = self.current_canvas
        self.current_canvas.linked_canvas = self.pinned_canvas
        self._canvases = (self.pinned_canvas, self.current_canvas)
        self._size_controls = self._create_size_controls()
        self.headings = (_TreeHeading(), _TreeHeading(self._size_controls))
        self.legend = ChartView("Legend", fit_height_to_scene=True)
        self._zoom_controls = self._create_zoom_controls()
        self._arrange_widgets()
        self.setFocusProxy(self.current_canvas)

        self._merges_ranges = True  # in the latest layout
        self._scene_update = DeferredUpdate(self._start_scene_job, self)
        self._scene_update.add_observer(self)
        self._resize_timer = QTimer(self, singleShot=True, interval=_RESIZE_DEBOUNCE_MS)
        self._resize_timer.timeout.connect(self._scene_update.request)
        comparison_state.add_observer(self)
        comparison_state.changed.connect(self._on_comparison_changed)
        for signal in (
            self._session.display_options_changed,
            self._session.appearance_changed,
        ):
            signal.connect(self._scene_update.request)
        self._selection.node_changed.connect(self._update_overlays)
        self._tree_controller.scene_updated.connect(self._update_overlays)
        self._tree_controller.scene_updated.connect(self._update_range_merging)
        self._pruning_state.changed.connect(self._update_size_controls)
        self.current_canvas.resized.connect(self._resize_timer.start)
        self.current_canvas.node_selected.connect(self._select_current_node)
        self.current_canvas.context_menu_requested.connect(self._show_node_menu)
        self.pinned_canvas.node_selected.connect(self._select_pinned_node)
        for canvas in self._canvases:
            canvas.node_toggled.connect(partial(self._toggle_fold, canvas))
        self._update_size_controls()
        self._scene_update.request()

    @property
    def is_idle(self) -> bool:
        """Whether no resize is waiting to lay out the trees again."""
        return not self._resize_timer.isActive()

    def set_presenting(self, *, is_presenting: bool) -> None:
        """Show each model's main scores in place of the zoom buttons, or the reverse."""
        self._zoom_controls.setVisible(not is_presenting)
        for heading in self.headings:
            heading.scores_label.setVisible(is_presenting)
        self.current_canvas.fit_to_view()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Size the slider to the text."""
        self.size_slider.setFixedWidth(_SLIDER_WIDTH_LINES * self.fontMetrics().height())

    def hideEvent(self, event: QHideEvent) -> None:
        """Defer a layout that is in progress until the widget is next shown."""
        if not event.spontaneous() and self._session.jobs.has_running_job(JobKind.BUILD_COMPARISON_SCENES):
            self._session.jobs.cancel_jobs(JobKind.BUILD_COMPARISON_SCENES)
            self._scene_update.request()

    def _create_size_controls(self) -> QWidget:
        self.size_slider = with_accessible_name(QSlider(Qt.Orientation.Horizontal), "Leaves of the current tree")
        self.size_slider.setPageStep(1)
        self.size_slider.setToolTip(format_tooltip("Drag to prune the current tree."))
        self.size_slider.valueChanged.connect(self._pruning_state.request_slider_position)
        self._pruning_state.add_observer(self.size_slider)
        title_label = ElidedLabel("Leaves", muted=True, fits_text=True)
        return wrap_layout(create_row_layout(title_label, self.size_slider, spacing=SPACE_S))

    def _create_zoom_controls(self) -> QWidget:
        buttons = []
        for command_id, (icon_name, description) in _ZOOM_BUTTONS.items():
            button = create_icon_button(icon_name, description)
            button.bind_action(self._commands.actions[command_id], description)
            buttons.append(button)
        return wrap_layout(create_row_layout(*buttons, spacing=0))

    def _arrange_widgets(self) -> None:
        grid = QGridLayout()
        grid.setSpacing(0)
        for column, heading, canvas in zip((0, 2), self.headings, self._canvases, strict=True):
            grid.addWidget(heading, 0, column)
            grid.addWidget(heading.scores_label, 1, column)
            grid.addWidget(canvas, 2, column)
            grid.setColumnStretch(column, 1)
        divider_layout = create_row_layout(create_divider(Qt.Orientation.Vertical))
        divider_layout.setContentsMargins(0, SPACE_S, 0, SPACE_XS)
        grid.addLayout(divider_layout, 0, 1, 3, 1)
        grid.setRowStretch(2, 1)
        footer_layout = create_row_layout(self.legend, self._zoom_controls, stretch_item=self.legend)
        footer_layout.setAlignment(self.legend, Qt.AlignmentFlag.AlignVCenter)
        footer_layout.setContentsMargins(SPACE_XS, 0, SPACE_XS, SPACE_XS)
        self.setLayout(create_column_layout(grid, footer_layout, stretch_item=grid, spacing=0))

    def _update_size_controls(self) -> None:
        self._pruning_state.update_slider(self.size_slider)
        if fitted_model := self._session.fitted_model:
            self._size_controls.setVisible(
                fitted_model.ensemble is None and self._session.satisfies(Requirement.GROWN_MODEL)
            )

    def _on_comparison_changed(self) -> None:
        """Lay out the new trees. Those of a discarded comparison are released at once, even while hidden."""
        if self.comparison_state.comparison is None:
            self._start_scene_job()
        else:
            self._scene_update.request()

    def _update_range_merging(self) -> None:
        """Lay out the trees again if stepping, which uses the binary form, has started or ended."""
        if self._built_scenes and self._tree_controller.display_options.merges_ranges != self._merges_ranges:
            self._scene_update.request()

    def _start_scene_job(self) -> None:
        """Start the job that lays out both trees, or clear them if there is no comparison."""
        comparison_state = self.comparison_state
        comparison = comparison_state.comparison
        if comparison is None:
            self._session.jobs.cancel_jobs(JobKind.BUILD_COMPARISON_SCENES)
            self._clear_scenes(comparison_state.error_message or "Comparing…")
            return
        if comparison_state.is_stale and self._built_scenes and self._built_scenes.comparison is comparison:
            return  # its replacement is on the way
        models = [compared_model.model for compared_model in comparison.models]
        display_options = self._tree_controller.display_options
        self._merges_ranges = display_options.merges_ranges
        theme = get_current_theme()
        metrics = self.current_canvas.layout_space

        def build_scenes(progress: Progress) -> _BuiltScenes:
            available_width, _ = metrics.get_size_at_zoom(metrics.min_readable_zoom)
            tree_pair = TreePair(models, display_options, theme, available_width, progress)
            tree_scenes = tree_pair.build_canvas_scenes(metrics)
            for tree_scene in tree_scenes:
                tree_scene.warm_caches()
            return _BuiltScenes(comparison, tree_pair, tree_scenes)

        self._session.jobs.start_job(JobKind.BUILD_COMPARISON_SCENES, "", build_scenes, self._show_scenes)

    def _clear_scenes(self, message: str) -> None:
        self._built_scenes = None
        self.legend.show_drawing(None)
        for heading, canvas in zip(self.headings, self._canvases, strict=True):
            for label in (heading.name_label, heading.role_label, heading.scores_label):
                label.setText("")
            canvas.placeholder_text = message
            canvas.overlay = Scene(0, 0)
            canvas.set_tree_scene(None)

    def _show_scenes(self, built_scenes: _BuiltScenes) -> None:
        """Put `built_scenes` on the canvases, and refit both unless the user has moved either."""
        previous_scene = self.current_canvas.tree_scene
        is_horizontal = built_scenes.tree_scenes[0].view.is_horizontal
        has_same_direction = previous_scene is not None and previous_scene.view.is_horizontal == is_horizontal
        should_fit = not has_same_direction or all(canvas.is_fitted for canvas in self._canvases)
        self._built_scenes = built_scenes
        for model_index, (heading, canvas) in enumerate(zip(self.headings, self._canvases, strict=True)):
            heading.show_model(built_scenes.comparison, model_index)
            canvas.set_tree_scene(built_scenes.tree_scenes[model_index])
        self._update_overlays()
        if should_fit:
            self.current_canvas.fit_to_view()
        build_legend = partial(built_scenes.tree_pair.build_legend, max_rows=_MAX_LEGEND_ROWS, has_bars=is_horizontal)
        self.legend.show_drawing(lambda available_size, _: build_legend(available_size[0]))

    def _update_overlays(self) -> None:
        """Apply the growth step to the current tree, and outline the selected and the differing nodes."""
        built_scenes = self._built_scenes
        if built_scenes is None:
            return
        pinned_scene, current_scene = built_scenes.tree_scenes
        # With one height, the two roots are level.
        height = max(pinned_scene.scene.height, current_scene.scene.height)
        self.pinned_canvas.scene = replace(pinned_scene.scene, height=height)
        self.current_canvas.scene = replace(self._apply_growth_step(current_scene), height=height)
        selected_ref = self._find_selected_ref(current_scene)
        self.current_canvas.current_node_ref = selected_ref
        self.current_canvas.setAccessibleDescription(self._selection.node_path_text)
        pinned_ref = self.pinned_canvas.current_node_ref
        if pinned_ref is None or not pinned_scene.has_node(pinned_ref):
            self.pinned_canvas.current_node_ref = pinned_scene.view.root
        for tree_index, canvas in enumerate(self._canvases):
            marked_refs = [
                ref for ref in built_scenes.tree_pair.list_marked_nodes(tree_index) if ref in canvas.selectable_nodes
            ]
            node_ref = canvas.current_node_ref
            outlined_refs = [node_ref] if node_ref and node_ref.node else []  # the root is selected by default
            canvas.overlay = built_scenes.tree_scenes[tree_index].build_overlay(outlined_refs, halo_nodes=marked_refs)
            canvas.update()

    def _apply_growth_step(self, tree_scene: TreeScene) -> Scene:
        """Limit the current canvas's nodes to those of the current step, and return the scene that shows them."""
        tree_controller = self._tree_controller
        canvas = self.current_canvas
        if tree_controller.current_step is None or not self._is_current(tree_scene):
            canvas.selectable_nodes = tree_scene.item_indices
            canvas.hidden_split_nodes = ()
            return tree_scene.scene
        is_layout_running = self._session.jobs.has_running_job(JobKind.BUILD_TREE_SCENE)
        if self.isVisible() and tree_controller.tree_scene is None and not is_layout_running:
            tree_controller.rebuild_scene()  # it defines the order of the steps
        stepped_refs = set(tree_controller.step_nodes[: tree_controller.current_step])
        split_refs = tree_scene.list_splits_in_preorder()
        applied_refs: set[NodeRef] = set()
        for node_ref in split_refs:
            parent_ref = tree_scene.get_parent(node_ref)
            if node_ref in stepped_refs and (parent_ref is None or parent_ref in applied_refs):
                applied_refs.add(node_ref)
        canvas.selectable_nodes = dict.fromkeys(tree_scene.list_revealed_nodes(applied_refs))
        canvas.hidden_split_nodes = set(split_refs) - applied_refs if tree_controller.is_hiding_answers else ()
        return tree_scene.build_partial_scene(applied_refs)

    def _is_current(self, tree_scene: TreeScene | None) -> bool:
        """Return whether `tree_scene` shows the session's model, to which the selected node belongs."""
        return tree_scene is not None and tree_scene.view.content_provider.model is self._session.fitted_model

    def _find_selected_ref(self, tree_scene: TreeScene) -> NodeRef | None:
        """Return the selected node or its nearest visible ancestor, or None if `tree_scene` is of an earlier model."""
        if not self._is_current(tree_scene):
            return None
        return self.current_canvas.find_visible_ancestor(self._selection.node)

    def _select_current_node(self, node_ref: NodeRef) -> None:
        if self._is_current(self.current_canvas.tree_scene) and node_ref.kind == "node":
            self._selection.select_node(node_ref.node)

    def _select_pinned_node(self, node_ref: NodeRef) -> None:
        self.pinned_canvas.current_node_ref = node_ref
        self._update_overlays()

    def _toggle_fold(self, canvas: Canvas, node_ref: NodeRef) -> None:
        """Fold or unfold `node_ref` of `canvas`, and the node with the same path in the other tree."""
        tree_scene = canvas.tree_scene
        if not tree_scene or node_ref.kind != "node":
            return
        content_provider = tree_scene.view.content_provider
        child_count = len(content_provider.get_children(node_ref.base_ref))
        if not child_count:
            return
        is_expanded = tree_scene.is_expanded(node_ref)
        branch_count = 0 if is_expanded else min(child_count, node_ref.overflow_start + BRANCH_BATCH_SIZE)
        path = content_provider.tree.get_path(node_ref.node)
        branch_counts = {**self._session.display_options.visible_branch_counts, path: branch_count}
        self._session.update_display_options("Fold" if is_expanded else "Unfold", visible_branch_counts=branch_counts)

    def _show_node_menu(self, global_position: QPoint) -> None:
        self._commands.refresh_actions()
        menu = QMenu(self)
        menu.addActions([self._commands.actions[command_id] for command_id in _NODE_COMMAND_IDS])
        show_popup_menu(menu, global_position)
