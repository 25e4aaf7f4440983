"""A tree as flat arrays, the same for every learner. Node 0 is the root, and children come after their parent."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtviewer.data.condition import Condition, NodePath
from dtviewer.data.encoding.column import Column, Floats, Ints, Mask
from dtviewer.model.decision_rule import (
    DecisionThreshold,
    select_node_classes,
)
from dtviewer.model.kernels.arrays import ROUTING_NODE, ClassFractions, Records, TreeArrays, concatenate_records
from dtviewer.model.kernels.codes import ALL_BRANCHES, AUTOMATIC, LEAF, MANUAL, MULTIWAY
from dtviewer.model.kernels.impurity import compute_impurity_from_sums
from dtviewer.model.kernels.jit import select_implementation
from dtviewer.model.kernels.routing import copy_reachable_nodes, select_branch
from dtviewer.model.tree.predictor import FractionalRouting, TreePredictor, concatenate_ranges
from dtviewer.model.tree.split import Split
from dtviewer.model.tree.surrogates import NodeSurrogates
from dtviewer.progress import Progress

_MIN_PREFETCH_FRACTION = 0.1  # the fraction of rows that must be tested on an attribute for it to be prefetched
# When pruning to a size, a split's critical level and stop score are this minus the leaf count with that split.
SIZE_LEVEL_OFFSET = 0.5


def compute_class_impurity(class_weights: Floats, impurity_code: int) -> float:
    """Return the impurity of `class_weights`, shape (class_count,)."""
    fractions = class_weights / class_weights.sum()
    # With fractional weights the last argument, the lookup table, is not read.
    impurity = compute_impurity_from_sums(fractions, 1.0, impurity_code, True, class_weights)
    return max(0.0, float(impurity))


@dataclass(frozen=True, eq=False)
class Tree:
    """A fitted tree. A node is identified by its index in `nodes`, an array of NODE records.

    Only `dtviewer.model` reads `nodes`, `class_weight_entries` and `routes`. Other code uses the accessors.
    """

    attributes: tuple[Column, ...]
    target: Column
    nodes: Records
    class_weight_entries: Records
    routes: Ints
    costs: Floats  # by class, with the cheapest at 1; empty if they are all the same
    decision_threshold: DecisionThreshold | None = None  # changes `predictions`, and nothing in `nodes`
    surrogates: Mapping[int, NodeSurrogates] = field(default_factory=dict)  # by node; only an imported tree has any
    _splits: dict[int, Split] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def arrays(self) -> TreeArrays:
        """The tree's arrays, as the kernels take them."""
        return TreeArrays(self.nodes, self.class_weight_entries, self.routes)

    @property
    def is_regression(self) -> bool:
        """Whether the target is numeric."""
        return not self.target.is_categorical

    @cached_property
    def is_leaf(self) -> Mask:
        """Whether each node is a leaf."""
        return np.asarray(self.nodes["split_type"] == LEAF)

    @property
    def leaf_count(self) -> int:
        """The number of leaves."""
        return int(self.is_leaf.sum())

    @property
    def depth(self) -> int:
        """The depth of the deepest node; 0 for a single leaf."""
        return int(self.nodes["depth"].max())

    @property
    def mean_path_length(self) -> float:
        """The weighted mean number of splits that a training row passes through."""
        return float(self.nodes["weight"][~self.is_leaf].sum() / self.get_weight(0))

    @cached_property
    def used_attributes(self) -> list[int]:
        """The indices of the attributes that some split or surrogate tests, ascending."""
        primary_attributes = np.flatnonzero(np.bincount(self.nodes["attribute"][~self.is_leaf])).tolist()
        surrogate_attributes = (split.attribute for entry in self.surrogates.values() for split in entry.splits)
        return sorted({*primary_attributes, *surrogate_attributes})

    @property
    def split_attributes(self) -> Ints:
        """The index of the attribute that each node tests; -1 for a leaf."""
        return np.where(self.is_leaf, -1, self.nodes["attribute"]).astype(np.int64)

    @property
    def training_risk(self) -> float:
        """The sum of the leaves' risks; 0 if the tree fits its training rows exactly."""
        return float(self.nodes["risk"][self.is_leaf].sum())

    @property
    def impurity_decreases(self) -> Floats:
        """The weighted impurity decrease of each attribute's splits, shape (attribute_count,)."""
        is_split = ~self.is_leaf
        decreases = (self.nodes["gain"] * self.nodes["adjusted_weight"])[is_split].clip(0)
        return np.bincount(self.nodes["attribute"][is_split], decreases, len(self.attributes)).astype(np.float64)

    @cached_property
    def predictor(self) -> TreePredictor:
        """The part of the tree that prediction needs."""
        nodes = self.nodes
        is_split = ~self.is_leaf
        tested_weights = np.bincount(nodes["attribute"][is_split], nodes["weight"][is_split])
        # The routing fields are a prefix of each NODE record.
        node_bytes = nodes.view(np.uint8).reshape(len(self), -1)
        routing_nodes = node_bytes[:, : ROUTING_NODE.itemsize].copy().view(ROUTING_NODE).ravel()
        fractional_routing = None
        if (nodes["missing_branch"][is_split] == ALL_BRANCHES).any():
            fractional_routing = FractionalRouting(nodes["child_count"].copy(), nodes["adjusted_weight"].copy())
        prediction_dtype = np.float64 if self.is_regression else np.int16
        predictions: NDArray[Any] = self.predictions.astype(prediction_dtype)
        can_be_terminal = self.is_leaf | (nodes["missing_branch"] < 0) | (nodes["split_type"] == MULTIWAY)
        return TreePredictor(
            routing_nodes=routing_nodes,
            routes=self.routes,
            predictions=predictions,
            class_fractions=self._compute_class_fractions(can_be_terminal),
            class_count=len(self.target.labels),
            costs=self.costs,
            decision_threshold=self.decision_threshold,
            prefetch_attributes=np.flatnonzero(tested_weights >= _MIN_PREFETCH_FRACTION * self.get_weight(0)),
            fractional_routing=fractional_routing,
            surrogates=self.surrogates,
        )

    @cached_property
    def adjusted_class_fractions(self) -> ClassFractions:
        """The class fractions of every node, with each row weighted by its cost."""
        return self._compute_class_fractions(np.ones(len(self), bool), use_costs=True)

    @cached_property
    def squared_errors(self) -> Floats:
        """The sum of squared errors of each node's mean or class fractions, on its own training rows."""
        if self.is_regression:
            return self.nodes["risk"].copy()
        offsets, _, fractions = self.adjusted_class_fractions
        return np.asarray(self.nodes["adjusted_weight"] * np.add.reduceat(fractions * (1 - fractions), offsets[:-1]))

    @property
    def selection_penalties(self) -> Floats:
        """Each split's selection penalty, in the units of `squared_errors`; 0 at leaves and under raw selection."""
        return np.where(self.is_leaf, 0.0, self.nodes["selection_penalty"])

    def _compute_class_fractions(self, node_mask: Mask, *, use_costs: bool = False) -> ClassFractions:
        """Return the class fractions of the nodes in `node_mask`; other nodes get no entries."""
        entry_counts = self.nodes["class_weights_size"] * node_mask
        entry_indices = concatenate_ranges(self.nodes["class_weights_start"], entry_counts)
        entries = self.class_weight_entries.take(entry_indices)
        offsets = np.zeros(len(self) + 1, np.int32)
        np.cumsum(entry_counts, out=offsets[1:])
        use_costs = use_costs and len(self.costs) > 0
        class_weights = entries["weight"] * self.costs[entries["code"]] if use_costs else entries["weight"]
        weight_field = "adjusted_weight" if use_costs else "weight"
        node_weights = np.repeat(self.nodes[weight_field], entry_counts)
        return ClassFractions(offsets, entries["code"].astype(np.int16), class_weights / node_weights)

    @cached_property
    def predictions(self) -> Floats:
        """Each node's prediction: its mean, or the class that `decision_threshold` or else the costs select."""
        if self.decision_threshold:
            class_fractions = self._compute_class_fractions(np.ones(len(self), bool))
            return select_node_classes(class_fractions, len(self.target.labels), self.costs, self.decision_threshold)
        return self.nodes["prediction"].copy()

    @cached_property
    def subtree_leaf_counts(self) -> Ints:
        """The number of leaves in each node's subtree."""
        return self.sum_over_subtrees(self.is_leaf.astype(np.float64)).astype(np.int64)

    @cached_property
    def nodes_by_depth(self) -> list[Ints]:
        """The nodes at each depth. Work done a level at a time needs neither recursion nor a loop over nodes."""
        order = np.argsort(self.nodes["depth"], kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.nodes["depth"]))[:-1])

    def sum_over_subtrees(self, node_values: Floats) -> Floats:
        """Return, for each node, the sum of `node_values` over the node and its descendants."""
        totals = node_values.copy()
        for level in reversed(self.nodes_by_depth[1:]):
            np.add.at(totals, self.nodes["parent"][level], totals[level])
        return totals

    def get_weight(self, node: int) -> float:
        """Return the training weight at `node`, without class costs."""
        return float(self.nodes["weight"].item(node))

    def get_adjusted_weight(self, node: int) -> float:
        """Return the training weight at `node`, with each row multiplied by the cost of its class."""
        return float(self.nodes["adjusted_weight"].item(node))

    def get_risk(self, node: int) -> float:
        """Return the risk of `node` as a leaf: the cost-adjusted weight of its errors, or its sum of squares."""
        return float(self.nodes["risk"].item(node))

    def get_gain(self, node: int) -> float:
        """Return the impurity decrease of the split at `node`, which must not be a leaf."""
        return float(self.nodes["gain"].item(node))

    def get_test_result(self, node: int) -> tuple[float, float] | None:
        """Return the statistic and ln of the adjusted p-value that selected the split at `node`, or None."""
        statistic = float(self.nodes["test_statistic"].item(node))
        if self.is_leaf[node] or not statistic:
            return None
        return statistic, float(self.nodes["log_p_value"].item(node))

    def get_stop_reason(self, node: int) -> int:
        """Return why `node`, which must be a leaf, has no split: one of the stop reasons in `codes`."""
        return int(self.nodes["stop_reason"].item(node))

    def get_stop_score(self, node: int) -> float:
        """Return the score that stopped or pruned the leaf `node`. Its meaning depends on the stop reason."""
        return float(self.nodes["gain"].item(node))

    def get_depth(self, node: int) -> int:
        """Return the number of splits above `node`."""
        return int(self.nodes["depth"].item(node))

    def get_original_node(self, node: int) -> int:
        """Return the index of `node` in the unpruned tree, or -1 if only a raised subtree has it."""
        return int(self.nodes["original_node"].item(node))

    def get_split_source(self, node: int) -> int:
        """Return what made the split at `node`: AUTOMATIC, MANUAL or MANUAL_ANCESTOR."""
        return int(self.nodes["split_source"].item(node))

    def is_manual(self, node: int) -> bool:
        """Return whether a manual edit applies to `node` itself."""
        return self.get_split_source(node) == MANUAL

    def is_tied(self, node: int) -> bool:
        """Return whether another attribute scored the same as the one that `node` splits on."""
        return bool(self.nodes["is_tied"].item(node))

    def get_class_weights(self, node: int) -> Floats:
        """Return the training weight at `node` by class code; a single zero for regression."""
        start = self.nodes["class_weights_start"].item(node)
        weights = np.zeros(len(self.target.labels) or 1)
        entries = self.class_weight_entries[start : start + self.nodes["class_weights_size"].item(node)]
        weights[entries["code"]] = entries["weight"]
        return weights

    def get_adjusted_class_weights(self, node: int) -> Floats:
        """Return the training weight at `node` by class code, multiplied by the class costs."""
        costs = self.costs if len(self.costs) else 1.0
        return self.get_class_weights(node) * costs

    def compute_impurity(self, node: int, impurity_code: int) -> float:
        """Return the cost-adjusted impurity of `node`. For regression it is the variance, whatever `impurity_code`."""
        class_weights = self.get_adjusted_class_weights(node)
        if self.is_regression:
            return self.get_risk(node) / self.get_adjusted_weight(node)
        return compute_class_impurity(class_weights, impurity_code)

    def get_parent(self, node: int) -> int:
        """Return the parent of `node`, or -1 for the root."""
        return int(self.nodes["parent"][node])

    def get_children(self, node: int) -> range:
        """Return the children of `node`; empty for a leaf."""
        first_child = int(self.nodes["first_child"][node])
        return range(first_child, first_child + int(self.nodes["child_count"][node]))

    def get_split(self, node: int) -> Split:
        """Return the split at `node`, which must not be a leaf."""
        if node not in self._splits:
            self._splits[node] = Split.from_record(self.nodes[node], self.routes, self.attributes)
        return self._splits[node]

    def select_branch(self, node: int, value: float) -> int:
        """Return the index among the children of `node` that the encoded `value` takes, NO_BRANCH or ALL_BRANCHES."""
        return select_branch(self.nodes[node], self.routes, value)

    def get_incoming_edge(self, node: int) -> tuple[Split, int]:
        """Return the split that leads to `node`, and the index of `node` among its children."""
        parent = self.get_parent(node)
        return self.get_split(parent), node - self.get_children(parent).start

    def get_path_nodes(self, node: int) -> list[int]:
        """Return the nodes from the root down to `node`, inclusive."""
        nodes = [node]
        while nodes[-1]:
            nodes.append(self.get_parent(nodes[-1]))
        return nodes[::-1]

    def get_condition(self, node: int) -> Condition:
        """Return the condition on the branch that leads to `node`."""
        split, branch = self.get_incoming_edge(node)
        return split.conditions[branch]

    def get_path(self, node: int) -> NodePath:
        """Return the conditions from the root down to `node`."""
        return tuple(map(self.get_condition, self.get_path_nodes(node)[1:]))

    def follow_path(self, path: NodePath, start_node: int = 0) -> list[int]:
        """Return the nodes along `path` from `start_node`, as far as this tree has them."""
        nodes = [start_node]
        for condition in path:
            node = nodes[-1]
            if self.is_leaf[node]:
                break
            conditions = self.get_split(node).conditions
            if condition not in conditions:
                break
            nodes.append(self.get_children(node)[conditions.index(condition)])
        return nodes

    def find_node(self, path: NodePath, start_node: int = 0) -> int | None:
        """Return the node that `path` leads to from `start_node`, or None if this tree does not have it."""
        nodes = self.follow_path(path, start_node)
        return nodes[-1] if len(nodes) > len(path) else None

    def prune_nodes(self, prune_mask: Mask, stop_reason: int, pruning_scores: Floats | float = 0.0) -> "Tree":
        """Return the tree with the splits in `prune_mask` made leaves. Manual splits and their ancestors stay.

        The new leaves record `stop_reason`, and take their gain from `pruning_scores`, which is indexed by node.
        """
        prune_mask = prune_mask & ~self.is_leaf & (self.nodes["split_source"] == AUTOMATIC)
        if not prune_mask.any():
            return self
        tree, source_indices = self.extract_reachable_nodes(0, prune_mask)
        is_pruned = prune_mask[source_indices]
        tree.nodes["stop_reason"][is_pruned] = stop_reason
        tree.nodes["gain"][is_pruned] = np.broadcast_to(pruning_scores, len(self))[source_indices][is_pruned]
        return tree

    def extract_reachable_nodes(self, root: int, leaf_mask: Mask | None = None) -> tuple["Tree", Ints]:
        """Return the tree of the nodes that `root` reaches, renumbered, and their indices in this tree.

        Nodes in `leaf_mask` become leaves.
        """
        source_indices = np.empty(len(self), np.int64)
        nodes = np.empty(len(self), self.nodes.dtype)
        leaf_mask = np.zeros(len(self), bool) if leaf_mask is None else leaf_mask
        copy_nodes = select_implementation(copy_reachable_nodes, len(self), Progress())
        node_count = copy_nodes(self.nodes, root, leaf_mask, source_indices, nodes)
        nodes = nodes[:node_count]
        if 2 * node_count < len(self):  # copy, to release the mostly unused array
            nodes = concatenate_records(nodes)
        source_indices = source_indices[:node_count]
        surrogates = {}
        if self.surrogates:
            has_surrogates = np.isin(source_indices, list(self.surrogates)) & (nodes["split_type"] != LEAF)
            for node in np.flatnonzero(has_surrogates).tolist():
                surrogates[node] = self.surrogates[source_indices.item(node)]
        return replace(self, nodes=nodes, surrogates=surrogates), source_indices

    def find_subtree_nodes(self, node: int) -> Ints:
        """Return the index of `node`, followed by those of its descendants."""
        _, subtree_nodes = self.extract_reachable_nodes(node)
        return subtree_nodes

    def extract_subtree(self, node: int) -> "Tree":
        """Return the subtree of `node` as a tree of its own. Its nodes keep their `original_node`."""
        tree, _ = self.extract_reachable_nodes(node)
        tree.nodes["depth"] -= tree.nodes["depth"][0]
        return tree

    def extract_as_leaves(self, nodes: Ints) -> "Tree":
        """Return only `nodes`, as unconnected leaves that keep their predictions and class weights."""
        leaves = self.nodes.take(nodes)
        entry_counts = leaves["class_weights_size"]
        entries = self.class_weight_entries.take(concatenate_ranges(leaves["class_weights_start"], entry_counts))
        leaves["split_type"] = LEAF
        leaves["class_weights_start"] = np.cumsum(entry_counts) - entry_counts
        return replace(self, nodes=leaves, class_weight_entries=entries, routes=self.routes[:0].copy(), surrogates={})

    def predict(self, values: Floats, rows: Ints, progress: Progress, thread_count: int | None = 1) -> Floats:
        """Return the class code or mean predicted for each of `rows`; see `TreePredictor.predict`."""
        return self.predictor.predict(values, rows, progress, thread_count)

    def predict_estimates(self, values: Floats, rows: Ints, progress: Progress) -> Floats:
        """Return the class probabilities or mean for each of `rows`; see `TreePredictor.compute_estimates`."""
        return self.predictor.compute_estimates(self.predictor.route_rows(values, rows, progress), len(rows), progress)

    def compute_row_fractions(self, node: int, values: Floats, rows: Ints, progress: Progress) -> Floats:
        """Return the fraction of each row of `values` that reaches `node`. Only `rows` are routed; others get 0."""
        is_ancestor = np.zeros(len(self), bool)
        is_ancestor[self.get_path_nodes(node)[:-1]] = True
        path_tree, source_indices = self.extract_reachable_nodes(0, ~is_ancestor)
        assignments = path_tree.predictor.route_rows(values, rows, progress)
        reaches_node = source_indices[assignments.nodes] == node
        arrived_rows = rows[assignments.input_indices[reaches_node]]
        return np.bincount(arrived_rows, assignments.fractions[reaches_node], values.shape[1]).astype(np.float64)
