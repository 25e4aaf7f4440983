"""Manual edits to the tree, and the menu that offers them."""

from collections.abc import Sequence
from functools import partial
from typing import Literal, NamedTuple

from PySide6.QtWidgets import QMenu

from dtviewer.data.condition import NodePath
from dtviewer.gui.common.jobs import JobKind
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.common.widgets import format_menu_text
from dtviewer.gui.common.window_services import WindowServices
from dtviewer.gui.state.selection import Selection
from dtviewer.gui.state.session import Session
from dtviewer.gui.views.split_editor.dialog import SplitEditor
from dtviewer.model.config import ManualEdit, ModelConfig
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.split_draft import SplitDraft
from dtviewer.model.inspection.split_scores import NodeSplitScores, compute_node_split_scores
from dtviewer.model.training.outside_branches import count_outside_leaves, has_same_outside_branches
from dtviewer.model.tree.tree import Tree
from dtviewer.scene.tree.expansion import BRANCH_BATCH_SIZE
from dtviewer.text.split_reason import format_candidate_score

_MAX_MENU_ATTRIBUTES = 20
_SORT_DECIMALS = 10  # scores that are equal to this precision keep their order
_UNDO_LABELS = {"split": "Manual split", "leaf": "Make a leaf", "grow": "Grow from a node"}


class _PendingEdit(NamedTuple):
    """An edit at `path` whose model is being fitted."""

    config: ModelConfig
    path: NodePath
    previous_tree: Tree


class ManualSplitController:
    """Applies and removes manual edits at the selected node, and owns the "Split on" menu."""

    def __init__(self, session: Session, selection: Selection, services: WindowServices) -> None:
        self._session = session
        self._selection = selection
        self._services = services
        self._pending_edit: _PendingEdit | None = None
        session.model_changed.connect(self._report_outside_changes)
        self.split_menu = QMenu("&Split on", services.window)
        self.split_menu.aboutToShow.connect(self._populate_split_menu)

    @property
    def is_available(self) -> bool:
        """Whether the model was grown here. If not, the controls that edit a tree are hidden."""
        return self._session.satisfies(Requirement.GROWN_MODEL)

    def can_edit(self) -> bool:
        """Return whether the user may edit the tree directly. Practice mode checks each split first, so not then."""
        return self._has_single_tree() and not self._selection.is_practising

    def _has_single_tree(self) -> bool:
        fitted_model = self._session.fitted_model
        if fitted_model is None or not self.is_available:
            return False
        return not fitted_model.ensemble and not fitted_model.is_preview

    def has_edit_at_selection(self) -> bool:
        """Return whether the selected node has a manual edit."""
        fitted_model = self._session.fitted_model
        return fitted_model is not None and any(
            fitted_model.tree.find_node(edit.path) == self._selection.node
            for edit in fitted_model.training.config.manual_edits
        )

    def apply_edit(
        self,
        action: Literal["split", "leaf", "grow"],
        attribute: str | None = None,
        thresholds: tuple[float, ...] = (),
        groups: tuple[tuple[str, ...], ...] = (),
    ) -> None:
        """Apply `action` at the selected node. A split takes `attribute`, and optionally `thresholds` or `groups`.

        Manual edits below the node are removed with their branches; Undo restores them.
        """
        fitted_model = self._session.fitted_model
        if fitted_model and self._has_single_tree():
            path = fitted_model.tree.get_path(self._selection.node)
            edit = ManualEdit(path=path, action=action, attribute=attribute, thresholds=thresholds, groups=groups)
            self._commit_edit(fitted_model, self._selection.node, edit)

    def _apply_draft(self, fitted_model: FittedModel, node: int, draft: SplitDraft) -> None:
        """Give `node` the split of `draft`, keeping the manual edits under each branch that it still has."""
        path = fitted_model.tree.get_path(node)
        branch_paths = [(*path, condition) for condition in draft.to_split().conditions]
        manual_edits = self._session.document.config.manual_edits
        kept_edits = [edit for edit in manual_edits if edit.path[: len(path) + 1] in branch_paths]
        self._commit_edit(fitted_model, node, draft.to_manual_edit(path), kept_edits)

    def _commit_edit(
        self, fitted_model: FittedModel, node: int, edit: ManualEdit, kept_edits: Sequence[ManualEdit] = ()
    ) -> None:
        """Apply `edit` at `node` of `fitted_model`, keeping the leaf count outside it and the `kept_edits` below it."""
        session = self._session
        manual_edits = fitted_model.merge_manual_edit(session.document.config.manual_edits, node, edit)
        manual_edits = (*(kept_edit for kept_edit in kept_edits if kept_edit not in manual_edits), *manual_edits)
        outside_leaf_count = count_outside_leaves(fitted_model.tree, edit.path) if session.final_model else None
        # Expand the node and its ancestors, so that the edit is visible even if the layout would have folded it.
        branch_counts = dict(session.display_options.visible_branch_counts)
        for depth in range(len(edit.path) + 1):
            branch_counts[edit.path[:depth]] = BRANCH_BATCH_SIZE
        document = session.document.with_settings(manual_edits=manual_edits, outside_leaf_count=outside_leaf_count)
        self._pending_edit = _PendingEdit(document.config, edit.path, fitted_model.tree)
        document = document.with_display_options(visible_branch_counts=branch_counts)
        session.apply_change(document, _UNDO_LABELS[edit.action])

    def remove_edit(self) -> None:
        """Remove the manual edit at the selected node."""
        session = self._session
        if fitted_model := session.fitted_model:
            node = self._selection.node
            manual_edits = fitted_model.merge_manual_edit(session.document.config.manual_edits, node, None)
            session.update_settings("Remove a manual edit", manual_edits=manual_edits)
            path = fitted_model.tree.get_path(node)
            self._pending_edit = _PendingEdit(session.document.config, path, fitted_model.tree)

    def _report_outside_changes(self) -> None:
        """Tell the user if the model of the pending edit differs outside the edited node."""
        fitted_model = self._session.fitted_model
        pending_edit = self._pending_edit
        if pending_edit is None or (fitted_model and fitted_model.is_preview):
            return
        self._pending_edit = None
        if fitted_model is None or fitted_model.model_import or fitted_model.training.config != pending_edit.config:
            return
        if not has_same_outside_branches(pending_edit.previous_tree, fitted_model.tree, pending_edit.path):
            self._services.status_bar.show_message(
                "Other branches changed too, because pruning and the leaf limit apply to the whole tree."
            )

    def start_manual_tree(self) -> None:
        """Enter manual mode, starting from an unsplit root."""
        self._session.update_settings("Build manually", manual_edits=(), is_manual_mode=True)

    def remove_all_edits(self) -> None:
        """Remove every manual edit, and leave manual mode."""
        self._session.update_settings("Remove the manual edits", manual_edits=(), is_manual_mode=False)

    def open_split_editor(self) -> None:
        """Open a `SplitEditor` for the selected node, once that is scored."""
        fitted_model = self._session.final_model
        if fitted_model is None or not self.can_edit():
            self._services.status_bar.show_message("A split can be edited once the tree has been grown.")
        elif self._selection.are_scores_hidden:
            self._services.status_bar.show_message("A split can be edited once it has been revealed.")
        elif split_scores := self._selection.current_split_scores:
            self._show_split_editor(split_scores, self._selection.attribute)
        else:
            task = partial(compute_node_split_scores, fitted_model, self._selection.node)
            self._session.jobs.start_job(
                JobKind.BUILD_CHART, "Scoring the attributes", task, self._show_split_editor, key=self
            )

    def _show_split_editor(self, split_scores: NodeSplitScores, candidate_index: int | None = None) -> None:
        """Show the editor on the candidate at `candidate_index`, or if that is None on the node's own split."""
        session = self._session
        if split_scores.model is not session.final_model:
            return
        editor = SplitEditor(self._services.window, session, split_scores, candidate_index)
        editor.draft_accepted.connect(partial(self._apply_draft, split_scores.model, split_scores.node))
        editor.open()

    def _populate_split_menu(self) -> None:
        """List the best-scoring attributes, or the first ones if the node's scores are pending or hidden."""
        menu = self.split_menu
        split_scores = self._selection.current_split_scores
        fitted_model = self._session.fitted_model
        menu.clear()
        if not fitted_model:
            return
        if split_scores and not self._selection.are_scores_hidden:
            criterion = fitted_model.training.resolved_config.criterion
            score_name = fitted_model.training.resolved_config.selection_score
            attribute_candidates = split_scores.scores.candidates[: len(fitted_model.attributes)]
            candidates = [candidate for candidate in attribute_candidates if candidate.splits]
            candidates.sort(key=lambda candidate: -round(candidate.get_score(score_name), _SORT_DECIMALS))
            score_texts = {
                candidate.column.name: format_candidate_score(candidate, score_name, criterion)
                for candidate in candidates[:_MAX_MENU_ATTRIBUTES]
            }
        else:
            score_texts = {column.name: "" for column in fitted_model.attributes[:_MAX_MENU_ATTRIBUTES]}
        for name, score_text in score_texts.items():
            menu.addAction(f"{format_menu_text(name)}\t{score_text}", partial(self.apply_edit, "split", name))
