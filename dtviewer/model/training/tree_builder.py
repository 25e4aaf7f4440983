"""Growing a tree, with any manual splits applied first."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.model.config import NO_DEPTH_LIMIT, ManualEdit, ResolvedConfig
from dtviewer.model.kernels import codes
from dtviewer.model.kernels.arrays import Records
from dtviewer.model.kernels.growth_loop import fill_row_leaves
from dtviewer.model.kernels.jit import select_implementation
from dtviewer.model.kernels.partition import find_matching_child
from dtviewer.model.training.buffer_pool import BufferPool
from dtviewer.model.training.grower import TreeGrower
from dtviewer.model.training.manual_splits import SplitFailure, assign_split, record_missing_branch
from dtviewer.model.training.pruning import apply_size_limits, prune_pessimistic
from dtviewer.model.training.search_helpers import SearchHelpers
from dtviewer.model.training.splitter import Splitter, create_splitter
from dtviewer.model.tree.predictor import NodeAssignments
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress

StaleEdits = dict[ManualEdit, SplitFailure]  # the manual edits that no longer apply, and why


class GrowthResult(NamedTuple):
    """A grown tree, and the manual edits that could not be applied to it."""

    tree: Tree
    stale_edits: StaleEdits


@dataclass(frozen=True, eq=False)
class TreeBuilder:
    """The inputs of growth. `weights` is indexed by row, and `thread_count=None` uses every core."""

    dataset: Dataset
    resolved_config: ResolvedConfig
    weights: Floats
    progress: Progress
    seed: int = 0
    thread_count: int | None = None
    buffer_pool: BufferPool | None = None  # this and the next are shared by successive trees
    search_helpers: SearchHelpers | None = None

    def build_tree(self, template_tree: Tree | None = None, pruned_tree: Tree | None = None) -> GrowthResult:
        """Grow the tree, and return it with the manual edits that no longer apply.

        If `template_tree` is not None, its manual splits are copied: a fold cannot follow the edits' paths, as its
        thresholds differ. If `pruned_tree` is not None, the edits' paths lead through it.
        """
        resolved_config = self.resolved_config
        grower, splitter = self._create_grower()
        if resolved_config.is_manually_edited:
            grower.params = resolved_config.growth_params._replace(max_depth=NO_DEPTH_LIMIT)
            if template_tree is not None:
                _copy_manual_splits(grower, template_tree, resolved_config)
            elif stale_edits := _apply_manual_edits(grower, splitter, resolved_config, pruned_tree):
                # The path to a stale edit was split beyond the limits needlessly, so start again without that edit.
                valid_edits = tuple(edit for edit in resolved_config.manual_edits if edit not in stale_edits)
                tree_builder = replace(self, resolved_config=replace(resolved_config, manual_edits=valid_edits))
                tree, other_stale_edits = tree_builder.build_tree(pruned_tree=pruned_tree)
                return GrowthResult(tree, stale_edits | other_stale_edits)
            grower.params = resolved_config.growth_params
        tree = splitter.grow_pending_nodes(grower, self.thread_count)
        tree.nodes["original_node"] = np.arange(len(tree))
        return GrowthResult(tree, {})

    def build_routed_tree(self) -> tuple[Tree, NodeAssignments]:
        """Grow the tree to its size limits, with no manual edits, and return it with every dataset row's nodes."""
        config = self.resolved_config
        grower, splitter = self._create_grower()
        row_entries = grower.buffers.row_entries
        is_partitioned = not len(grower.buffers.entry_weights) and not config.max_leaves
        tree = splitter.grow_pending_nodes(grower, self.thread_count)
        if config.max_leaves:
            tree = apply_size_limits(tree, config)
        tree.nodes["original_node"] = np.arange(len(tree))
        if not is_partitioned:
            return tree, self._route_rows(tree, np.arange(len(self.weights)))

        # Growth has left the training rows grouped by leaf, so only the others need routing.
        leaves = np.flatnonzero(tree.is_leaf)
        leaves = leaves[np.argsort(tree.nodes["entries_start"][leaves])]
        offsets = np.append(tree.nodes["entries_start"][leaves], np.int64(len(row_entries)))
        nodes = np.empty(len(self.weights), np.int64)
        select_implementation(fill_row_leaves, len(row_entries), self.progress)(row_entries, leaves, offsets, nodes)
        if len(row_entries) < len(nodes):
            other_rows = np.flatnonzero(self.weights <= 0)
            nodes[other_rows] = self._route_rows(tree, other_rows).nodes
        return tree, NodeAssignments.from_nodes(nodes)

    def _route_rows(self, tree: Tree, rows: Ints) -> NodeAssignments:
        # The processor itself prefetches ascending rows.
        predictor = replace(tree.predictor, prefetch_attributes=np.empty(0, np.int64))
        return predictor.route_rows(self.dataset.values, rows, self.progress)

    def _create_grower(self) -> tuple[TreeGrower, Splitter]:
        params = self.resolved_config.growth_params
        grower = TreeGrower(
            self.dataset,
            params,
            self.weights,
            self.progress,
            self.seed,
            buffer_pool=self.buffer_pool,
            search_helpers=self.search_helpers,
        )
        splitter = create_splitter(self.dataset, self.resolved_config, self.weights)
        splitter.prepare_grower(grower, self.thread_count)
        return grower, splitter

    def apply_edits_in_raised_subtrees(self, growth_result: GrowthResult) -> GrowthResult:
        """Retry the stale edits of `growth_result` along the paths of the pruned tree.

        Pessimistic pruning raises subtrees, so an edit may name a node that only the pruned tree has.
        """
        while growth_result.stale_edits:
            unpruned_tree = apply_size_limits(growth_result.tree, self.resolved_config)
            pruned_tree = prune_pessimistic(
                unpruned_tree, self.dataset, self.resolved_config, self.weights, self.progress
            )
            if all(pruned_tree.find_node(edit.path) is None for edit in growth_result.stale_edits):
                break
            retry_result = self.build_tree(pruned_tree=pruned_tree)
            if len(retry_result.stale_edits) >= len(growth_result.stale_edits):
                # No more edits apply, but the retry may have more accurate reasons for their failure.
                stale_edits = {
                    edit: retry_result.stale_edits.get(edit, failure)
                    for edit, failure in growth_result.stale_edits.items()
                }
                return GrowthResult(growth_result.tree, stale_edits)
            growth_result = retry_result
        return growth_result


class _PendingNode(NamedTuple):
    """A node that `_apply_manual_edits` has yet to process."""

    task: Records
    edits: list[ManualEdit]  # at this node and below it
    is_automatic: bool  # it grows without an edit that says so
    source_node: int  # the corresponding node in `pruned_tree`, or -1
    is_raised: bool  # it is in a raised subtree, which is copied from `pruned_tree`


def _apply_manual_edits(
    grower: TreeGrower, splitter: Splitter, resolved_config: ResolvedConfig, pruned_tree: Tree | None
) -> StaleEdits:
    """Split the nodes that the manual edits reach, push the rest for automatic growth, and return the stale edits."""
    stale_edits: StaleEdits = {}
    automatic_tasks: list[Records] = []
    source_root = -1 if pruned_tree is None else 0
    pending_root = _PendingNode(
        task=grower.pop_task(),
        edits=list(resolved_config.manual_edits),
        is_automatic=not resolved_config.is_manual_mode,
        source_node=source_root,
        is_raised=False,
    )
    pending = [pending_root]
    while pending:
        pending_node = pending.pop()
        task = pending_node.task
        depth = int(grower.get_node(task)["depth"])
        if not pending_node.edits and pending_node.is_automatic and not pending_node.is_raised:
            automatic_tasks.append(task)
            continue
        edit = next((edit for edit in pending_node.edits if len(edit.path) == depth), None)
        descendant_edits = [edit for edit in pending_node.edits if len(edit.path) > depth]
        grower.compute_node_stats(task)
        failure, pending_node = _assign_split_or_leaf(grower, splitter, pending_node, edit, pruned_tree)
        child_tasks = grower.partition_node(task) if grower.get_node(task)["split_type"] != codes.LEAF else []
        if edit and edit.action != "leaf" and not child_tasks:
            stale_edits[edit] = failure or SplitFailure.EMPTY_BRANCH
            continue  # the edits below it are tried when the tree is regrown without it
        if edit and child_tasks:
            record_missing_branch(grower.get_node(task), edit)
        if edit or (child_tasks and descendant_edits):
            grower.get_node(task)["split_source"] = codes.MANUAL if edit else codes.MANUAL_ANCESTOR
        is_automatic = pending_node.is_automatic or (edit is not None and edit.action == "grow")
        split = grower.get_split(task) if child_tasks and descendant_edits else None
        for branch, child_task in enumerate(child_tasks):
            child_edits = [edit for edit in descendant_edits if split and edit.path[depth] == split.conditions[branch]]
            descendant_edits = [edit for edit in descendant_edits if edit not in child_edits]
            source_node = -1
            if pruned_tree is not None and pending_node.source_node >= 0:
                source = pruned_tree.nodes[pending_node.source_node]
                source_node = find_matching_child(
                    grower.data, grower.buffers, child_task[0], source, pruned_tree.routes
                )
            pending.append(
                _PendingNode(
                    task=child_task,
                    edits=child_edits,
                    is_automatic=is_automatic,
                    source_node=source_node,
                    is_raised=pending_node.is_raised and source_node >= 0,
                )
            )
        stale_edits |= dict.fromkeys(descendant_edits, SplitFailure.NODE_NOT_FOUND)
    grower.push_tasks(automatic_tasks)
    return stale_edits


def _assign_split_or_leaf(
    grower: TreeGrower,
    splitter: Splitter,
    pending_node: _PendingNode,
    edit: ManualEdit | None,
    pruned_tree: Tree | None,
) -> tuple[SplitFailure | None, _PendingNode]:
    """Give the node its split or its stop reason. Return any failure, and the updated `pending_node`."""
    task = pending_node.task
    is_leaf = edit.action == "leaf" if edit else not pending_node.is_automatic
    if is_leaf:
        grower.get_node(task)["stop_reason"] = codes.MANUAL_LEAF if edit else codes.PENDING_MANUAL_SPLIT
        return None, pending_node
    if pruned_tree is None or pending_node.source_node < 0:
        return assign_split(grower, splitter, task, edit), pending_node
    source = pruned_tree.nodes[pending_node.source_node]
    if source["split_type"] == codes.LEAF and not pending_node.edits:
        grower.get_node(task)["stop_reason"] = source["stop_reason"]
        grower.get_node(task)["gain"] = source["gain"]
        return None, pending_node
    if source["split_type"] == codes.LEAF or (edit and source["split_source"] != codes.MANUAL):
        return assign_split(grower, splitter, task, edit), pending_node._replace(source_node=-1)
    if edit or not pending_node.is_raised:
        failure = assign_split(grower, splitter, task, edit)
        node = grower.get_node(task)
        is_same_split = node["split_type"] == source["split_type"] and node["attribute"] == source["attribute"]
        if is_same_split and node["split_type"] in (codes.THRESHOLD, codes.INTERVALS):
            is_same_split = grower.get_split(task).has_same_partition(pruned_tree.get_split(pending_node.source_node))
        if edit or is_same_split:
            return failure, pending_node
    grower.copy_split(task, pruned_tree.arrays, pending_node.source_node)
    return None, pending_node._replace(is_raised=True)


def _copy_manual_splits(grower: TreeGrower, template_tree: Tree, resolved_config: ResolvedConfig) -> None:
    """Copy the manual splits of `template_tree` and their ancestors, and push the rest for automatic growth."""
    automatic_tasks: list[Records] = []
    pending = [(grower.pop_task(), 0)]
    while pending:
        task, source_node = pending.pop()
        source = template_tree.nodes[source_node]
        if source_node < 0:
            stays_leaf = resolved_config.is_manual_mode
        else:
            has_manual_reason = source["stop_reason"] in (codes.MANUAL_LEAF, codes.PENDING_MANUAL_SPLIT)
            stays_leaf = template_tree.is_leaf[source_node] and has_manual_reason
        if stays_leaf:
            grower.compute_node_stats(task)
            grower.get_node(task)["stop_reason"] = codes.PENDING_MANUAL_SPLIT
        elif source_node < 0 or source["split_source"] == codes.AUTOMATIC:
            automatic_tasks.append(task)
        else:
            grower.compute_node_stats(task)
            _copy_template_split(grower, task, template_tree, source_node)
            grower.get_node(task)["split_source"] = source["split_source"]
            grower.get_node(task)["stop_reason"] = codes.NO_SPLIT
            child_tasks = grower.partition_node(task)
            is_separate = (
                template_tree.is_manual(source_node) and template_tree.get_split(source_node).separates_missing
            )
            if is_separate and not grower.get_node(task)["has_missing"]:
                grower.get_node(task)["missing_branch"] = codes.NO_BRANCH  # in place of the largest branch
            for child_task in child_tasks:
                source_child = find_matching_child(
                    grower.data, grower.buffers, child_task[0], source, template_tree.routes
                )
                pending.append((child_task, source_child))
    grower.push_tasks(automatic_tasks)


def _copy_template_split(grower: TreeGrower, task: Records, template_tree: Tree, source_node: int) -> None:
    """Give the task's node the split of `source_node`, without the branches that none of its own rows takes."""
    split = template_tree.get_split(source_node)
    if split.split_type in (codes.THRESHOLD, codes.GROUPS) and split.branch_count > 2:
        occupied_split = split.drop_empty_branches(grower.dataset.values[split.attribute, grower.get_node_rows(task)])
        if occupied_split is not split:
            grower.set_split(task, occupied_split, template_tree.get_gain(source_node))
            return
    grower.copy_split(task, template_tree.arrays, source_node)
