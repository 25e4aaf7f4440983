"""Routing rows down a tree and predicting from the nodes that they reach."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtviewer.data.encoding.column import Floats, Ints, Mask
from dtviewer.model.decision_rule import (
    DecisionThreshold,
    select_classes,
)
from dtviewer.model.kernels.arrays import ClassFractions, Records
from dtviewer.model.kernels.codes import ALL_BRANCHES, LEAF, NO_BRANCH
from dtviewer.model.kernels.jit import select_implementation
from dtviewer.model.kernels.routing import ROUTING_BLOCK_SIZE, accumulate_class_fractions, traverse_tree
from dtviewer.model.tree.surrogates import NodeSurrogates
from dtviewer.progress import Progress, map_parallel

_BATCH_ROW_COUNT = 65_536


class NodeAssignments(NamedTuple):
    """The nodes where rows stop, as parallel arrays. A row that C4.5 divides among branches has several entries."""

    input_indices: Ints  # indices into the `rows` that were routed
    nodes: Ints
    fractions: Floats  # of the row that reaches the node

    @staticmethod
    def from_nodes(nodes: Ints) -> "NodeAssignments":
        """Return the assignment of the whole of row i to `nodes[i]`."""
        return NodeAssignments(np.arange(len(nodes)), nodes, np.ones(len(nodes)))


class FractionalRouting(NamedTuple):
    """The arrays, by node, that C4.5 needs to divide a row among branches."""

    child_counts: NDArray[np.int32]
    adjusted_weights: Floats


@dataclass(frozen=True, eq=False)
class TreePredictor:
    """The part of a tree that prediction needs.

    In its methods, `values` is indexed by [attribute, row], and `rows` lists the rows to route.
    """

    routing_nodes: Records
    routes: Ints
    predictions: NDArray[np.int16 | np.float64]  # by node: a class code, or a mean
    class_fractions: ClassFractions  # of the nodes where a row can stop
    class_count: int  # 0 for regression
    costs: Floats
    decision_threshold: DecisionThreshold | None  # for rows that reach several nodes; `predictions` already follow it
    prefetch_attributes: Ints  # the attributes that many rows are tested on
    fractional_routing: FractionalRouting | None
    surrogates: Mapping[int, NodeSurrogates]  # by node; empty if there is `fractional_routing`

    @property
    def byte_count(self) -> int:
        """The size of the routing and prediction arrays, in bytes."""
        arrays = (
            self.routing_nodes,
            self.routes,
            self.predictions,
            *self.class_fractions,
            *(self.fractional_routing or ()),
        )
        return sum(array.nbytes for array in arrays)

    def route_rows(
        self, values: Floats, rows: Ints, progress: Progress, start_nodes: Ints | None = None
    ) -> NodeAssignments:
        """Return the node or nodes where each of `rows` stops. `start_nodes` is overwritten; None means the root."""
        values = np.ascontiguousarray(values)  # another layout would compile the kernel again
        rows = np.ascontiguousarray(rows)
        if start_nodes is None:
            start_nodes = np.zeros(len(rows), np.int64)
        input_indices, nodes, fractions = NodeAssignments.from_nodes(start_nodes)
        routing_nodes = self.routing_nodes
        traverse = select_implementation(traverse_tree, len(rows) * min(len(routing_nodes), 10), progress)
        finished: list[NodeAssignments] = []
        active_indices = np.empty(ROUTING_BLOCK_SIZE, np.int64)
        while True:
            pending_rows = rows[input_indices] if finished else rows
            for start in range(0, len(pending_rows), _BATCH_ROW_COUNT):
                progress.check_cancelled()
                batch = slice(start, start + _BATCH_ROW_COUNT)
                traverse(
                    routing_nodes,
                    self.routes,
                    values,
                    self.prefetch_attributes,
                    pending_rows[batch],
                    nodes[batch],
                    active_indices,
                )
            if self.surrogates:
                branches = self._select_surrogate_branches(values, pending_rows, nodes)
                continues = branches != NO_BRANCH
                finished.append(NodeAssignments(input_indices[~continues], nodes[~continues], fractions[~continues]))
                if not continues.any():
                    return _sort_assignments(_concatenate_assignments(finished))
                nodes = routing_nodes["first_child"][nodes[continues]] + branches[continues]
                input_indices = input_indices[continues]
                fractions = fractions[continues]
                continue
            if not self.fractional_routing:
                return NodeAssignments(input_indices, nodes, fractions)

            # A row that a missing value stopped at a split continues in every child.
            is_divided = routing_nodes["split_type"][nodes] != LEAF
            is_divided &= routing_nodes["missing_branch"][nodes] == ALL_BRANCHES
            split_attributes = routing_nodes["attribute"][nodes[is_divided]]
            is_divided[is_divided] = np.isnan(values[split_attributes, pending_rows[is_divided]])
            finished.append(NodeAssignments(input_indices[~is_divided], nodes[~is_divided], fractions[~is_divided]))
            if not is_divided.any():
                return _concatenate_assignments(finished)
            parents = nodes[is_divided]
            weights = self.fractional_routing.adjusted_weights
            child_counts = self.fractional_routing.child_counts[parents].astype(np.int64)
            nodes = concatenate_ranges(routing_nodes["first_child"][parents], child_counts)
            input_indices = np.repeat(input_indices[is_divided], child_counts)
            fractions = np.repeat(fractions[is_divided] / weights[parents], child_counts) * weights[nodes]

    def _select_surrogate_branches(self, values: Floats, rows: Ints, nodes: Ints) -> Ints:
        """Return the branch that surrogates give each of `rows`, which stopped at `nodes`; NO_BRANCH if it stays."""
        branches = np.full(len(rows), NO_BRANCH)
        stopped_indices = np.flatnonzero(self.routing_nodes["split_type"][nodes] != LEAF)
        stopped_indices = stopped_indices[np.argsort(nodes[stopped_indices])]
        distinct_nodes, starts = np.unique(nodes[stopped_indices], return_index=True)
        for node, node_indices in zip(distinct_nodes.tolist(), np.split(stopped_indices, starts[1:]), strict=False):
            if surrogates := self.surrogates.get(node):
                indices = node_indices[surrogates.is_missing(values[surrogates.attribute, rows[node_indices]])]
                branches[indices] = surrogates.select_branches(values, rows[indices]).branches
        return branches

    def needs_surrogates(self, values: Floats, rows: Ints, progress: Progress) -> Mask:
        """Return whether each of `rows` reaches a split whose surrogates apply to it."""
        needs_surrogates = np.zeros(len(rows), bool)
        if not self.surrogates:
            return needs_surrogates
        nodes = replace(self, surrogates={}).find_terminal_nodes(values, rows, progress)
        for node in self.surrogates.keys() & np.unique(nodes).tolist():
            surrogates = self.surrogates[node]
            is_at_node = nodes == node
            needs_surrogates[is_at_node] = surrogates.is_missing(values[surrogates.attribute, rows[is_at_node]])
        return needs_surrogates

    def predict(self, values: Floats, rows: Ints, progress: Progress, thread_count: int | None = 1) -> Floats:
        """Return the class code or mean predicted for each of `rows`. `thread_count=None` uses every core.

        Rows are processed in batches, as a row with many missing values may reach every leaf.
        """
        batch_size = _BATCH_ROW_COUNT // 8 if self.fractional_routing else _BATCH_ROW_COUNT
        if len(rows) <= batch_size:
            return self._predict_batch(values, rows, progress)
        batches = [rows[start : start + batch_size] for start in range(0, len(rows), batch_size)]
        batch_predictions = map_parallel(
            lambda batch: self._predict_batch(values, batch, progress), batches, progress, thread_count=thread_count
        )
        return np.concatenate(batch_predictions)

    def _predict_batch(self, values: Floats, rows: Ints, progress: Progress) -> Floats:
        return self.compute_predictions(self.route_rows(values, rows, progress), len(rows), progress)

    def compute_predictions(self, assignments: NodeAssignments, row_count: int, progress: Progress) -> Floats:
        """Return the class code or mean predicted from `assignments`, shape (row_count,)."""
        if len(assignments.nodes) > row_count:
            estimates = self.compute_estimates(assignments, row_count, progress)
            if not self.class_count:
                return estimates[:, 0]
            classes = select_classes(estimates, self.costs, self.decision_threshold)
            # An undivided row gets the class of its node, which in an imported tree need not be the most probable.
            is_undivided = np.bincount(assignments.input_indices)[assignments.input_indices] == 1
            classes[assignments.input_indices[is_undivided]] = self.predictions[assignments.nodes[is_undivided]]
            return classes
        predictions = np.empty(row_count)
        predictions[assignments.input_indices] = self.predictions[assignments.nodes]
        return predictions

    def compute_estimates(self, assignments: NodeAssignments, row_count: int, progress: Progress) -> Floats:
        """Return class probabilities, shape (row_count, class_count), or for regression means, shape (row_count, 1)."""
        if not self.class_count:
            means = np.bincount(
                assignments.input_indices, assignments.fractions * self.predictions[assignments.nodes], row_count
            )
            return means.astype(np.float64, copy=False)[:, np.newaxis]
        totals = np.zeros((row_count, self.class_count))
        self.add_class_fractions(assignments, totals, progress)
        return totals

    def compute_node_estimates(self, class_code: int | None) -> Floats:
        """Return each node's probability of the class `class_code`, or its mean for None.

        The probability is 0 at a node where no row can stop.
        """
        if class_code is None:
            return self.predictions.astype(np.float64)
        offsets, codes, fractions = self.class_fractions
        entry_nodes = np.repeat(np.arange(len(self.routing_nodes)), np.diff(offsets))
        is_class_entry = codes == class_code
        probabilities = np.zeros(len(self.routing_nodes))
        probabilities[entry_nodes[is_class_entry]] = fractions[is_class_entry]
        return probabilities

    def add_class_fractions(self, assignments: NodeAssignments, totals: NDArray[Any], progress: Progress) -> None:
        """Add the class probabilities of `assignments` to `totals`, shape (row_count, class_count), in place."""
        accumulate = select_implementation(accumulate_class_fractions, len(assignments.nodes), progress)
        accumulate(self.class_fractions, assignments.input_indices, assignments.nodes, assignments.fractions, totals)

    def find_terminal_nodes(self, values: Floats, rows: Ints, progress: Progress) -> Ints:
        """Return the node where the largest fraction of each of `rows` stops."""
        assignments = self.route_rows(values, rows, progress)
        nodes = np.empty(len(rows), np.int64)
        # In ascending order of fraction, so that the largest is written last.
        order = np.argsort(assignments.fractions, kind="stable") if self.fractional_routing else slice(None)
        nodes[assignments.input_indices[order]] = assignments.nodes[order]
        return nodes


def _concatenate_assignments(parts: list[NodeAssignments]) -> NodeAssignments:
    input_indices, nodes, fractions = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    return NodeAssignments(input_indices, nodes, fractions)


def _sort_assignments(assignments: NodeAssignments) -> NodeAssignments:
    """Return `assignments`, which has one entry for each row, in the order of the rows."""
    nodes = np.empty_like(assignments.nodes)
    nodes[assignments.input_indices] = assignments.nodes
    return NodeAssignments.from_nodes(nodes)


def concatenate_ranges(starts: Ints, sizes: Ints) -> Ints:
    """Return the concatenation of `range(start, start + size)` for each pair of `starts` and `sizes`."""
    offsets = (starts + sizes - sizes.cumsum()).repeat(sizes)
    return np.asarray(offsets + np.arange(len(offsets)))
