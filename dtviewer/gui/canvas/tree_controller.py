"""Keeps the canvas showing the session's tree, with the selection, the decision path and the growth step."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import NamedTuple

import networkx as nx
import numpy as np
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from dtviewer.document.document import DisplayOptions
from dtviewer.gui.canvas.canvas import Canvas
from dtviewer.gui.common.deferred_update import DeferredUpdate
from dtviewer.gui.common.jobs import JobKind
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.state.evaluation_state import EvaluationState
from dtviewer.gui.state.round_state import RoundState
from dtviewer.gui.state.selection import HiddenAnswers, Selection
from dtviewer.gui.state.session import Session
from dtviewer.gui.style.colours import get_current_theme
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.partial_tree import PartialModel, build_partial_model
from dtviewer.progress import Progress
from dtviewer.scene.shapes import PlacedDrawing, Rect, Scene
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.expansion import BRANCH_BATCH_SIZE
from dtviewer.scene.tree.node_content import NodeContentProvider, NodeRef
from dtviewer.scene.tree.orientation import CanvasMetrics, build_canvas_scene
from dtviewer.scene.tree.transition import NodeStates
from dtviewer.scene.tree.tree_scene import TreeScene, TreeView
from dtviewer.teaching.live.reveal_steps import RevealPosition, move_position, transfer_position
from dtviewer.text.diagnostics.score_text import describe_split_stability
from dtviewer.text.glossary import build_relation_labels, find_annotated_edge, format_definitions, list_node_relations

_MAX_HIGHLIGHTED_MATCHES = 2_000
_RESIZE_DEBOUNCE_MS = 60
_EMPTY_SCENE = Scene(0, 0)
_build_partial_model = lru_cache(maxsize=1)(build_partial_model)  # panels tell a new model by its identity
# Cached, so that an unchanged scene keeps its identity and is not repainted.
_mark_unstable_splits = lru_cache(maxsize=1)(TreeScene.mark_unstable_splits)


class _BuiltScene(NamedTuple):
    """The result of the job that builds the scene."""

    node_annotations: dict[int, str]
    tree_scene: TreeScene | None


class TreeController(QObject):
    """Builds the canvas's scene, and holds the search, labelling and stepping state."""

    scene_updated = Signal()

    def __init__(self, session: Session, selection: Selection, evaluation_state: EvaluationState) -> None:
        super().__init__(session)
        self._session = session
        self.selection = selection
        self._evaluation_state = evaluation_state
        self.canvas = Canvas("Tree")
        self.round_state = RoundState(session)
        self.is_labelling_parts = False
        self.is_hiding_answers = False
        self.shows_fold_counts = False
        self.current_step: int | None = None  # how many splits have been made
        self._reveal_step_index: int | None = None  # see `RevealPosition.step_index`
        self._pending_offset = 0  # the reveal steps that were requested before the node was scored
        # During a reveal the layout keeps the size that it began with, as another would fold other splits.
        self._step_metrics: CanvasMetrics | None = None
        self.search_attribute: str | None = None  # an attribute whose nodes are highlighted
        self.node_annotations: dict[int, str] = {}
        self._toggled_node: NodeRef | None = None
        self._should_reveal_selection = False
        self._is_last_step_pending = False  # stepping began at the end, and the binary form has more steps
        self._is_reveal_pending = False  # a node was selected on another page before its tree was laid out
        self._scene_update = DeferredUpdate(self._start_scene_job, self)
        self._scene_update.add_observer(self.canvas)
        selection.add_scores_observer(self.canvas)  # a presentation's caption explains the selected split
        self._resize_timer = QTimer(self, singleShot=True, interval=_RESIZE_DEBOUNCE_MS)
        self._resize_timer.timeout.connect(self.rebuild_scene)
        session.changed.connect(self.canvas.animation.stop)  # its frames would slow the next tree
        session.opened.connect(self._reset_view_state)
        session.availability_changed.connect(self._stop_unavailable_modes)
        for signal in (
            session.model_changed,
            session.member_changed,
            session.display_options_changed,
            session.appearance_changed,
        ):
            signal.connect(self.rebuild_scene)
        selection.node_changed.connect(self._handle_selection_change)
        selection.scores_changed.connect(self._apply_pending_offset, Qt.ConnectionType.QueuedConnection)
        selection.practice_changed.connect(self._stop_stepping_for_practice)
        selection.decision_path_changed.connect(self._update_overlay)
        evaluation_state.evaluation_finished.connect(self._update_overlay)
        self.canvas.resized.connect(self._resize_timer.start)
        self.canvas.get_extra_tooltip_lines = self._get_extra_tooltip_lines
        self.canvas.node_selected.connect(self._select_node)
        self.canvas.node_toggled.connect(self.toggle_fold)

    @property
    def tree_scene(self) -> TreeScene | None:
        """The scene of the session's current model, or None while the canvas still shows an earlier tree."""
        tree_scene = self.canvas.tree_scene
        if tree_scene and tree_scene.view.content_provider.model is self._session.fitted_model:
            return tree_scene
        return None

    @property
    def display_options(self) -> DisplayOptions:
        """The options that the tree is drawn with. Each step shows one split, so stepping uses the binary form."""
        display_options = self._session.display_options
        if self.current_step is not None and self._is_range_merging_enabled():
            return replace(display_options, merges_ranges=False)
        return display_options

    @property
    def is_idle(self) -> bool:
        """Whether no job, resize or step is pending."""
        return self._session.is_idle and not self._resize_timer.isActive() and not self._pending_offset

    @property
    def can_step(self) -> bool:
        """Whether the growth can be stepped through. An imported model does not record how it was grown."""
        return self._session.satisfies(Requirement.GROWN_MODEL)

    @property
    def step_nodes(self) -> list[NodeRef]:
        """The splits in the order that stepping reveals them."""
        return self.tree_scene.list_splits_in_preorder() if self.tree_scene else []

    @property
    def remaining_splits(self) -> list[NodeRef]:
        """The splits that later steps will make; none unless stepping."""
        return [] if self.current_step is None else self.step_nodes[self.current_step :]

    @property
    def is_tree_unfinished(self) -> bool:
        """Whether later steps will make more splits, or may once the tree is laid out."""
        return self.current_step is not None and (self.tree_scene is None or bool(self.remaining_splits))

    @property
    def is_revealing(self) -> bool:
        """Whether the growth is being stepped through with the answers hidden."""
        return self.is_hiding_answers and self.current_step is not None

    @property
    def has_hidden_splits(self) -> bool:
        """Whether the class has yet to see some of the splits."""
        return self.is_hiding_answers and self.is_tree_unfinished

    @property
    def partial_model(self) -> PartialModel | None:
        """The displayed tree with only the splits made so far, or None if no split remains."""
        fitted_model = self._session.fitted_model
        remaining_nodes = tuple(node_ref.node for node_ref in self.remaining_splits)
        return _build_partial_model(fitted_model, remaining_nodes) if fitted_model and remaining_nodes else None

    @property
    def worked_node(self) -> int | None:
        """The next split's node while its calculation is being revealed, or else None."""
        remaining_splits = [] if self._reveal_step_index is None else self.remaining_splits
        return remaining_splits[0].node if remaining_splits else None

    @property
    def can_step_back(self) -> bool:
        """Whether there is an earlier step."""
        return bool(self.current_step or self._reveal_step_index)

    @property
    def highlighted_path(self) -> list[NodeRef]:
        """The nodes on the selected decision path."""
        decision_path = self.selection.decision_path
        return [NodeRef(node) for node in decision_path.nodes] if decision_path else []

    @property
    def shaded_nodes(self) -> list[NodeRef]:
        """The selected node and its descendants, while parts are labelled."""
        tree_scene = self.tree_scene
        node_ref = NodeRef(self.selection.node)
        if not (self.is_labelling_parts and tree_scene and node_ref in tree_scene.item_indices):
            return []
        return [node_ref, *nx.descendants(tree_scene.graph, node_ref)]

    @property
    def labelled_edge(self) -> int | None:
        """The node whose incoming edge is annotated, or None unless parts are labelled."""
        fitted_model = self._session.fitted_model
        if fitted_model and self.is_labelling_parts:
            return find_annotated_edge(fitted_model.tree, self.selection.node)
        return None

    def rebuild_scene(self) -> None:
        """Lay out the current tree, or wait until the canvas is visible. Other pages follow the growth steps."""
        if self.current_step is not None or self._session.fitted_model is None:
            self._start_scene_job()
            return
        self._scene_update.request()
        if self._scene_update.is_pending:
            self._session.jobs.cancel_jobs(JobKind.BUILD_TREE_SCENE)
            self.scene_updated.emit()

    def toggle_fold(self, node_ref: NodeRef) -> None:
        """Fold `node_ref` if it is expanded; otherwise show its next batch of branches."""
        tree_scene = self.tree_scene
        if not tree_scene or node_ref.kind != "node":
            return
        children = tree_scene.view.content_provider.get_children(node_ref.base_ref)
        if not children:
            return
        is_expanded = tree_scene.is_expanded(node_ref)
        count = 0 if is_expanded else min(len(children), node_ref.overflow_start + BRANCH_BATCH_SIZE)
        self._toggled_node = node_ref.base_ref
        path = tree_scene.view.content_provider.tree.get_path(node_ref.node)
        undo_label = "Fold" if is_expanded else "Unfold"
        branch_counts = {**self._session.display_options.visible_branch_counts, path: count}
        self._session.update_display_options(undo_label, visible_branch_counts=branch_counts)

    def reveal_node(self, node: int) -> None:
        """Select `node` and bring it into view, unfolding its ancestors if necessary."""
        fitted_model = self._session.fitted_model
        tree_scene = self.tree_scene
        display_options = self._session.display_options
        if not fitted_model:
            return
        self.selection.select_node(node)
        if not tree_scene:
            self._is_reveal_pending = True
            return
        if tree_scene.has_node(NodeRef(node)):
            self.canvas.ensure_node_visible(NodeRef(node))
            return
        path_nodes = fitted_model.tree.get_path_nodes(node)
        path = fitted_model.tree.get_path(node)
        content_provider = tree_scene.view.content_provider
        branch_counts = dict(display_options.visible_branch_counts)
        for depth, (parent, child) in enumerate(pairwise(path_nodes)):
            siblings = content_provider.get_children(NodeRef(parent))
            child_index = siblings.index(NodeRef(child)) if NodeRef(child) in siblings else 0  # else it is merged
            branch_counts[path[:depth]] = max(BRANCH_BATCH_SIZE, child_index + 1)
        self._should_reveal_selection = True
        focus = display_options.focus if tree_scene.view.root.node in path_nodes else ()
        self._session.update_display_options("Unfold", visible_branch_counts=branch_counts, focus=focus)

    def search_for_attribute(self, attribute_name: str | None) -> None:
        """Highlight the splits on `attribute_name` and go to the first. None clears the search."""
        self.search_attribute = attribute_name
        self._update_overlay()
        self.go_to_next_match(from_start=True)

    def go_to_next_match(self, *, from_start: bool = False) -> None:
        """Reveal the next matching split after the selection, wrapping around, or the first if `from_start`."""
        nodes = self._find_matching_nodes()
        if not nodes:
            return
        later_nodes = (node for node in nodes if node > self.selection.node)
        next_match = nodes[0] if from_start else next(later_nodes, nodes[0])
        self.reveal_node(next_match)

    def toggle_part_labels(self) -> None:
        """Turn on or off the labels that name each node's relation to the selected one."""
        self.is_labelling_parts = not self.is_labelling_parts
        self.rebuild_scene()

    def toggle_fold_counts(self) -> None:
        """Turn on or off the badges that say how many of the validation trees have each split."""
        self.shows_fold_counts = not self.shows_fold_counts
        self._update_overlay()
        self.scene_updated.emit()

    def go_to_step(self, step: int | None, *, select_next_split: bool = False) -> None:
        """Show the first `step` splits, or the whole tree if `step` is None.

        The last split that was made is selected, or the next one if `select_next_split`.
        """
        if step is not None and not self.can_step:
            return
        self._pending_offset = 0
        self._show_step(step, 0 if select_next_split else None)

    def _show_step(self, step: int | None, reveal_step_index: int | None) -> None:
        """Show the first `step` splits and, unless `reveal_step_index` is None, that reveal step of the next one."""
        step_nodes = self.step_nodes
        was_stepping = self.current_step is not None
        should_animate = step != self.current_step and self.canvas.animation.register_change()
        start_states = self.canvas.node_states if should_animate else {}
        if step is None:
            self.current_step = None
        else:
            self.current_step = max(0, min(step, len(step_nodes)))
        had_step_metrics = self._step_metrics is not None
        if not self.is_revealing:
            self._step_metrics = None
        elif not had_step_metrics and self.canvas.isVisible():
            self._step_metrics = self.canvas.layout_space
        is_finished = bool(step_nodes) and self.current_step == len(step_nodes)
        self._reveal_step_index = None if step is None or is_finished else reveal_step_index
        if self.current_step is not None and step_nodes:
            index = max(0, self.current_step - 1) if self._reveal_step_index is None else self.current_step
            if step_nodes[index].node != self.selection.node:
                self.selection.select_node(step_nodes[index].node)
            if not (self.is_hiding_answers and self.canvas.is_fitted):
                self.canvas.ensure_node_visible(step_nodes[index])
        elif self.current_step == 0:
            self.selection.select_node(0)  # the tree may not be laid out yet
        self._update_overlay()
        self._animate_from(start_states)
        self.scene_updated.emit()
        self._is_last_step_pending = False
        if was_stepping != (step is not None) and self._is_range_merging_enabled():
            self._is_last_step_pending = is_finished
            self.rebuild_scene()
        elif had_step_metrics and self._step_metrics is None:
            self.rebuild_scene()  # for the canvas's present size

    def step_by(self, offset: int) -> None:
        """Move by `offset` splits, or by `offset` reveal steps while answers are hidden."""
        if self.current_step is None:
            return
        if self.is_hiding_answers:
            self._pending_offset += offset
            self._apply_pending_offset()
        else:
            self.go_to_step(self.current_step + offset)

    def _apply_pending_offset(self) -> None:
        """Take the requested reveal steps, up to one that must wait for its node's scores or the tree's layout."""
        if self._session.fitted_model is None:
            self._pending_offset = 0
        while self._pending_offset and self.current_step is not None and self.tree_scene:
            position = RevealPosition(self.current_step, self._reveal_step_index)
            step_count = None
            if self.worked_node is not None:
                if self.worked_node != self.selection.node:  # the user has selected another node meanwhile
                    self.selection.select_node(self.worked_node)
                step_count = self.selection.count_reveal_steps()
            elif not self.remaining_splits:
                position = RevealPosition(self.current_step)
            is_forward = self._pending_offset > 0
            next_position = move_position(
                position, is_forward=is_forward, step_count=step_count, total_split_count=len(self.step_nodes)
            )
            if next_position is None:
                return
            self._pending_offset -= 1 if is_forward else -1
            self._show_step(next_position.split_count, next_position.step_index)

    def _stop_unavailable_modes(self) -> None:
        """Leave the modes that need a model grown here, if the model is now an imported one."""
        if self.can_step:
            return
        self.is_hiding_answers = False
        self.shows_fold_counts = False
        if self.current_step is not None:
            self.go_to_step(None)

    def _stop_stepping_for_practice(self) -> None:
        """Show the whole tree when practice starts, as the student makes its splits in any order."""
        if self.selection.is_practising and self.current_step is not None:
            self.go_to_step(None)

    def toggle_answer_hiding(self) -> None:
        """Turn on or off the hiding of each split until it is revealed. Turning it on starts stepping.

        Turning it off reveals the split that was being asked for.
        """
        if not self.can_step:
            return
        was_awaiting_reveal = self.worked_node is not None
        self.is_hiding_answers = not self.is_hiding_answers
        if self.is_hiding_answers:
            self.go_to_step(self.current_step or 0, select_next_split=True)
        elif was_awaiting_reveal:
            self.step_by(1)
        else:
            self.go_to_step(self.current_step)

    def _is_range_merging_enabled(self) -> bool:
        """Return whether the tree is drawn with ranges while it is not being stepped through."""
        fitted_model = self._session.fitted_model
        if fitted_model is None:
            return False
        display_options = self._session.display_options
        is_lesson = fitted_model.uses_lesson_presentation
        return display_options.merges_ranges and display_options.can_merge_ranges(uses_lesson_presentation=is_lesson)

    def _start_scene_job(self) -> None:
        """Start a job that lays out the current tree, and then shows it."""
        session = self._session
        fitted_model = session.fitted_model
        if fitted_model is None:
            session.jobs.cancel_jobs(JobKind.BUILD_TREE_SCENE)
            self.canvas.placeholder_text = session.missing_model_message
            self._show_scene(_BuiltScene({}, None))
            return
        display_options = self.display_options
        theme = get_current_theme()
        metrics = self._step_metrics or self.canvas.layout_space
        labelled_node = self.selection.node if self.is_labelling_parts else None
        labelled_edge = self.labelled_edge

        def build_scene(progress: Progress) -> _BuiltScene:
            annotations: dict[int, str] = {}
            if labelled_node is not None:
                annotations = build_relation_labels(fitted_model.tree, labelled_node)
            tree_scene = _build_tree_scene(
                fitted_model,
                display_options,
                theme,
                metrics,
                progress,
                node_notes=annotations,
                annotated_edge=labelled_edge,
            )
            return _BuiltScene(annotations, tree_scene)

        session.jobs.start_job(JobKind.BUILD_TREE_SCENE, "", build_scene, self._show_scene)

    def _handle_selection_change(self) -> None:
        if self.is_labelling_parts:
            self.rebuild_scene()
        else:
            self._update_overlay()

    def _get_extra_tooltip_lines(self, node: int) -> list[str]:
        """Return the split stability of `node`, and the definitions of its relations to the selected node."""
        tree_scene = self.tree_scene
        relations = []
        if tree_scene and self.is_labelling_parts:
            relations = list_node_relations(tree_scene.view.content_provider.tree, self.selection.node, node)
        stability_text = describe_split_stability(self._evaluation_state.split_stability, node) if tree_scene else ""
        return [stability_text, *format_definitions(term for relation in relations for term in relation.value[1:])]

    def _reset_view_state(self) -> None:
        self.current_step = None
        self._step_metrics = None
        self._reveal_step_index = None
        self._pending_offset = 0
        self.search_attribute = None
        self.is_labelling_parts = False
        self.canvas.is_fitted = True

    def _select_node(self, node_ref: NodeRef) -> None:
        if self.tree_scene and node_ref.kind == "node":
            self.selection.select_node(node_ref.node)

    def _show_scene(self, built_scene: _BuiltScene) -> None:
        """Put `built_scene` on the canvas, animating the change if the model or the display options differ."""
        self.node_annotations, new_scene = built_scene
        old_scene = self.canvas.tree_scene
        anchor = None
        has_changed = False
        if old_scene and new_scene:
            anchor = self._find_anchor(old_scene, new_scene)
            old_provider = old_scene.view.content_provider
            new_provider = new_scene.view.content_provider
            old_options = old_provider.display_options
            new_options = new_provider.display_options
            self.canvas.is_fitted |= (
                old_scene.view.is_horizontal != new_scene.view.is_horizontal
                or old_options.focus != new_options.focus
                or old_options.visible_level_count != new_options.visible_level_count
            )
            has_changed = old_provider.model is not new_provider.model or old_options != new_options
        should_animate = has_changed and self.canvas.animation.register_change()
        start_states = self.canvas.node_states if should_animate else {}

        self.canvas.set_tree_scene(new_scene, anchor, preserve_viewport=self._toggled_node is not None)
        if self._should_reveal_selection:
            self.canvas.ensure_node_visible(NodeRef(self.selection.node))
        self._toggled_node = None
        self._should_reveal_selection = False
        if self.current_step is not None:
            self._transfer_step(self.current_step, old_scene)
        self._update_overlay()
        self._animate_from(start_states)
        self.scene_updated.emit()
        self._apply_pending_offset()
        if self._is_last_step_pending and self.current_step is not None:
            self.go_to_step(len(self.step_nodes), select_next_split=self.is_hiding_answers)
        if self._is_reveal_pending:
            self._is_reveal_pending = False
            self.reveal_node(self.selection.node)

    def _transfer_step(self, step: int, old_scene: TreeScene | None) -> None:
        """Carry `step` over from `old_scene` to the current scene. A new tree reveals none of its hidden answers."""
        new_scene = self.tree_scene
        new_nodes = [node_ref.node for node_ref in self.step_nodes]
        self.current_step = min(step, len(new_nodes))
        if not self.is_hiding_answers:
            return
        if not (new_scene and old_scene):
            self._reveal_step_index = 0
            return
        old_provider = old_scene.view.content_provider
        new_provider = new_scene.view.content_provider
        old_nodes = [node_ref.node for node_ref in old_scene.list_splits_in_preorder()]
        if old_provider.model is not new_provider.model:
            position = RevealPosition(step, self._reveal_step_index)
            position = transfer_position(position, old_provider.tree, old_nodes, new_provider.tree, new_nodes)
        elif old_nodes != new_nodes:  # other branches are folded
            revealed_nodes = set(old_nodes[:step])
            split_count = len(list(takewhile(revealed_nodes.__contains__, new_nodes)))
            is_same_node = old_nodes[step : step + 1] == new_nodes[split_count : split_count + 1]
            position = RevealPosition(split_count, self._reveal_step_index if is_same_node else 0)
        else:
            return
        self.current_step = position.split_count
        self._reveal_step_index = position.step_index
        if self.worked_node is not None and self.worked_node != self.selection.node:
            self.selection.select_node(self.worked_node)

    def _animate_from(self, start_states: NodeStates) -> None:
        """Start the transition from `start_states` to the canvas's current node states."""
        end_states = self.canvas.node_states if start_states else {}
        self.canvas.animation.start_transition(start_states, end_states)

    def _find_anchor(self, old_scene: TreeScene, new_scene: TreeScene) -> tuple[NodeRef, NodeRef]:
        """Return the node to keep in position, in each scene: the toggled node, the selection, or else the root."""
        current_ref = self.canvas.current_node_ref
        candidates = (
            (self._toggled_node, self._toggled_node),
            (
                current_ref and old_scene.get_card_ref(current_ref),
                new_scene.get_card_ref(NodeRef(self.selection.node)),
            ),
            (old_scene.view.root, new_scene.view.root),
        )
        return next(
            (old_ref, new_ref)
            for old_ref, new_ref in candidates
            if old_ref and new_ref and old_ref in old_scene.item_indices and new_ref in new_scene.item_indices
        )

    def _update_overlay(self) -> None:
        """Apply the current step to the canvas, and redraw the selection, path, search matches and badges."""
        tree_scene = self.tree_scene
        canvas = self.canvas
        if tree_scene is None:
            if not canvas.tree_scene:
                canvas.overlay = Scene(0, 0)
                self.selection.set_hidden_answers(HiddenAnswers())
            return
        if self.current_step is None:
            canvas.scene = _mark_unstable_splits(tree_scene, self._evaluation_state.unstable_splits)
            canvas.selectable_nodes = tree_scene.item_indices
        else:
            revealed_splits = set(self.step_nodes[: self.current_step])
            canvas.scene = tree_scene.build_partial_scene(revealed_splits)
            canvas.selectable_nodes = dict.fromkeys(tree_scene.list_revealed_nodes(revealed_splits))
        # It would give away the shape of the finished tree, and cover a part of a close view.
        minimap_scene = _EMPTY_SCENE if self.is_revealing else tree_scene.scene
        if canvas.minimap.scene is not minimap_scene:
            canvas.minimap.set_scene(minimap_scene)
        canvas.hidden_split_nodes = set(self.remaining_splits) if self.is_hiding_answers else set()
        hidden_answers = HiddenAnswers(
            nodes=frozenset(node_ref.node for node_ref in canvas.hidden_split_nodes),
            worked_node=self.worked_node,
            step_index=self._reveal_step_index or 0,
            tree_model=tree_scene.view.content_provider.tree_model,
        )
        self.selection.set_hidden_answers(hidden_answers)

        self._frame_current_step(tree_scene)

        canvas.current_node_ref = canvas.find_visible_ancestor(self.selection.node)
        matching_nodes = self._find_matching_nodes()[:_MAX_HIGHLIGHTED_MATCHES]
        shaded_nodes = {*self.shaded_nodes, *filter(None, map(canvas.find_visible_ancestor, matching_nodes))}
        path_nodes = [node_ref for node_ref in self.highlighted_path if node_ref in canvas.selectable_nodes]
        selected_nodes = [canvas.current_node_ref] if canvas.current_node_ref and not path_nodes else []
        labelled_edge = self.labelled_edge if NodeRef(self.labelled_edge or 0) in canvas.selectable_nodes else None
        overlay = tree_scene.build_overlay(selected_nodes, path_nodes, shaded_nodes, labelled_edge)
        canvas.overlay = replace(overlay, items=[*overlay.items, *self._build_stability_badges(tree_scene)])
        canvas.setAccessibleDescription(self.selection.node_path_text)
        canvas.update()

    def _frame_current_step(self, tree_scene: TreeScene) -> None:
        """While answers are hidden, let a fitted canvas close in on the revealed nodes, or on the current split."""
        canvas = self.canvas
        step_nodes = self.step_nodes if self.is_hiding_answers else []
        fallback_rects = []
        if self.current_step is not None and step_nodes:
            node_ref = (
                step_nodes[max(0, self.current_step - 1)] if self.worked_node is None else NodeRef(self.worked_node)
            )
            subtree_refs = [node_ref]
            if self.worked_node is None:
                subtree_refs += tree_scene.graph.successors(node_ref)
            parent_ref = tree_scene.get_parent(node_ref) or node_ref
            for node_refs in (canvas.selectable_nodes, [parent_ref, *subtree_refs], subtree_refs):
                fallback_rects.append(_compute_bounds(tree_scene, node_refs))
        if fallback_rects != list(canvas.fallback_rects):
            canvas.fallback_rects = fallback_rects
            if canvas.is_fitted:
                canvas.fit_to_view()

    def _build_stability_badges(self, tree_scene: TreeScene) -> list[PlacedDrawing]:
        """Return a badge for each split with the number of fold trees that share it, if badges are shown."""
        stability = self._evaluation_state.split_stability
        if not self.shows_fold_counts:
            return []
        if stability is None or stability.fold_count == 1 or self.current_step is not None:
            return []
        return [
            tree_scene.build_badge(
                NodeRef(node), f"{count}/{stability.fold_count}", is_warning=stability.is_unstable(node)
            )
            for node, count in stability.agreement_counts.items()
            if tree_scene.has_node(NodeRef(node))
        ]

    def _find_matching_nodes(self) -> list[int]:
        """Return the nodes that split on `search_attribute`."""
        fitted_model = self._session.fitted_model
        if fitted_model is None or not self.search_attribute:
            return []
        attribute_names = [column.name for column in fitted_model.attributes]
        if self.search_attribute not in attribute_names:
            return []
        attribute = attribute_names.index(self.search_attribute)
        nodes = np.flatnonzero(fitted_model.tree.split_attributes == attribute).tolist()
        if self.has_hidden_splits:
            made_splits = self.step_nodes[: self.current_step]
            return [node for node in nodes if NodeRef(node) in made_splits]
        return nodes


def _compute_bounds(tree_scene: TreeScene, node_refs: Iterable[NodeRef]) -> Rect:
    """Return the rectangle around the cards of `node_refs` and their edge labels, in scene coordinates."""
    bounds = tree_scene.scene.item_bounds[[tree_scene.item_indices[node_ref] for node_ref in node_refs]]
    left, top = bounds[:, :2].min(axis=0).tolist()
    right, bottom = bounds[:, 2:].max(axis=0).tolist()
    return Rect(left, top, right - left, bottom - top)


def _build_tree_scene(
    fitted_model: FittedModel,
    display_options: DisplayOptions,
    theme: Theme,
    metrics: CanvasMetrics,
    progress: Progress,
    *,
    node_notes: dict[int, str],
    annotated_edge: int | None = None,
) -> TreeScene:
    """Lay out the tree of `fitted_model` for a canvas with `metrics`, and warm the scene's caches."""
    content_provider = NodeContentProvider(
        fitted_model,
        display_options,
        theme,
        node_notes=node_notes,
        expandable_nodes=None,
        progress=progress,
        available_width=metrics.get_size_at_zoom(metrics.min_readable_zoom)[0],
        annotated_edge=annotated_edge,
    )
    root = NodeRef(fitted_model.tree.follow_path(display_options.focus)[-1])
    tree_scene = build_canvas_scene(TreeView(content_provider, root, False), metrics)
    tree_scene.warm_caches()
    return tree_scene
