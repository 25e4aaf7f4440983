"""Making a `Tree` of an imported tree."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import UNSEEN_CODE, Column, Floats, Ints
from dtviewer.model.criteria import Criterion
from dtviewer.model.importers.imported_model import (
    MOST_PROBABLE_CLASS,
    SINGLE_THRESHOLD,
    ImportedModel,
    ImportedNodeSurrogates,
    ImportedSplit,
    ImportedTree,
)
from dtviewer.model.importers.tree_shape import TreeShape
from dtviewer.model.kernels.arrays import CLASS_WEIGHT, NODE, Records, TreeArrays
from dtviewer.model.kernels.codes import (
    ENTROPY,
    GROUPS,
    IMPORTED_LEAF,
    LEAF,
    MULTIWAY,
    NO_BRANCH,
    NOT_STOPPED,
    PRESENCE,
    THRESHOLD,
)
from dtviewer.model.tree.split import Split
from dtviewer.model.tree.surrogates import NodeSurrogates, SurrogateSplit
from dtviewer.model.tree.tree import Tree

_VARIANCE_TOLERANCE = 1e-13  # of the squared mean; a smaller variance is the rounding error of its source
_SCORE_TOLERANCE = 1e-7  # of the largest score in a tree
_MIN_WEIGHT = 1e-12  # a node that no training row reached still has class fractions


class _SplitKey(NamedTuple):
    """All that determines the routes of a split."""

    attribute: int
    split_index: int
    child_count: int
    codes: frozenset[int] | None = None  # the categories that can reach the node; None means all


@dataclass(frozen=True, eq=False, kw_only=True)
class TreeAssembler:
    """Builds the trees of `model` on the encoded `attributes`."""

    model: ImportedModel
    attributes: tuple[Column, ...]
    attribute_indices: Ints  # by column of `model`
    target: Column  # of one tree
    criterion: Criterion
    _split_arrays: dict[_SplitKey, TreeArrays] = field(default_factory=dict, init=False)

    def build_tree(self, imported_tree: ImportedTree, *, narrows_categories: bool = False) -> Tree:
        """Return the tree. With `narrows_categories`, a split lists only the categories that can reach it."""
        shape = TreeShape(imported_tree.child_counts)
        is_split = shape.child_counts > 0
        nodes = np.zeros(len(is_split), NODE)
        nodes["child_count"] = shape.child_counts
        nodes["first_child"] = shape.first_children
        nodes["parent"] = shape.parents
        nodes["depth"] = shape.depths
        nodes["original_node"] = np.arange(len(nodes))
        nodes["stop_reason"] = np.where(is_split, NOT_STOPPED, IMPORTED_LEAF)
        nodes["split_type"] = np.where(is_split, THRESHOLD, LEAF)
        nodes["attribute"][is_split] = self.attribute_indices[imported_tree.column_indices[is_split]]
        nodes["threshold"] = imported_tree.thresholds
        nodes["missing_branch"] = imported_tree.missing_branches
        routes = self._write_splits(nodes, imported_tree.split_indices, narrows_categories=narrows_categories)

        weights = shape.fill_missing_sums(imported_tree.weights.clip(_MIN_WEIGHT))
        nodes["weight"] = weights
        nodes["adjusted_weight"] = weights
        means = shape.fill_missing_sums(imported_tree.values * weights[:, np.newaxis]) / weights[:, np.newaxis]
        if self.model.sums_scores:  # the root's mean score is often 0, but for the float32 gradients of its source
            means[np.abs(means) < _SCORE_TOLERANCE * np.abs(means).max()] = 0.0
        values = np.where(np.isnan(imported_tree.values), means, imported_tree.values)
        if self.target.is_categorical:
            class_weight_entries = self._write_class_statistics(nodes, shape, values, imported_tree.predicted_classes)
        else:
            class_weight_entries = np.empty(0, CLASS_WEIGHT)
            _write_regression_statistics(nodes, shape, values[:, 0], imported_tree.variances)
        surrogates = {entry.node: self._build_surrogates(imported_tree, entry) for entry in imported_tree.surrogates}
        return Tree(
            self.attributes, self.target, nodes, class_weight_entries, routes, costs=np.empty(0), surrogates=surrogates
        )

    def _build_surrogates(self, imported_tree: ImportedTree, surrogates: ImportedNodeSurrogates) -> NodeSurrogates:
        """Return `surrogates` on the attributes. The table's categories that the model lacks are unseen to it."""
        splits = []
        for column_index, thresholds, branches in surrogates.splits:
            attribute = self.attribute_indices.item(column_index)
            column = self.attributes[attribute]
            added_count = len(column.labels) + 1 - len(branches) if column.is_categorical else 0
            added_branches = branches[-1:] * added_count
            splits.append(SurrogateSplit(attribute, thresholds, branches + added_branches, column.is_categorical))

        column_index = imported_tree.column_indices.item(surrogates.node)
        attribute = self.attribute_indices.item(column_index)
        category_count = len(self.model.columns[column_index].categories or ())
        missing_codes = [code for code in surrogates.missing_codes if code < category_count]
        if category_count in surrogates.missing_codes:
            missing_codes += [*range(category_count, len(self.attributes[attribute].labels)), int(UNSEEN_CODE)]
        return NodeSurrogates(
            attribute=attribute,
            missing_codes=tuple(missing_codes),
            splits=tuple(splits),
            default_branch=surrogates.default_branch,
        )

    def _write_class_statistics(
        self, nodes: Records, shape: TreeShape, probabilities: Floats, predicted_classes: Ints | None
    ) -> Records:
        """Write the predictions, risks and gains to `nodes`, and return their CLASS_WEIGHT entries."""
        weights = nodes["weight"]
        entry_nodes, codes = np.nonzero(probabilities)
        entries = np.empty(len(codes), CLASS_WEIGHT)
        entries["code"] = codes
        entries["weight"] = _round_near_integers(probabilities[entry_nodes, codes] * weights[entry_nodes])
        entry_counts = np.bincount(entry_nodes, minlength=len(nodes))
        nodes["class_weights_size"] = entry_counts
        nodes["class_weights_start"] = np.cumsum(entry_counts) - entry_counts
        predictions = probabilities.argmax(axis=1)
        if predicted_classes is not None:
            predictions = np.where(predicted_classes == MOST_PROBABLE_CLASS, predictions, predicted_classes)
        nodes["prediction"] = predictions
        nodes["risk"] = _round_near_integers(weights * (1 - probabilities[np.arange(len(nodes)), predictions]))

        fractions = probabilities[entry_nodes, codes]
        terms = -np.log2(fractions) if self.criterion.impurity.code == ENTROPY else 1 - fractions
        impurities = np.bincount(entry_nodes, fractions * terms, len(nodes))
        gains = impurities - shape.sum_children(weights * impurities) / weights
        nodes["gain"] = np.where(shape.child_counts > 0, gains.clip(0), 0.0)
        return entries

    def _write_splits(self, nodes: Records, split_indices: Ints, *, narrows_categories: bool) -> Ints:
        """Write the splits that are not single thresholds to `nodes`, and return the routes, which they share."""
        split_nodes = np.flatnonzero((nodes["child_count"] > 0) & (split_indices != SINGLE_THRESHOLD))
        key_fields = np.column_stack([nodes["attribute"], split_indices, nodes["child_count"]])[split_nodes]
        keys = {node: _SplitKey(*row) for node, row in zip(split_nodes.tolist(), key_fields.tolist(), strict=True)}
        if narrows_categories:
            self._narrow_categories(nodes, keys)
        nodes_by_key: dict[_SplitKey, list[int]] = {}
        for node, key in keys.items():
            nodes_by_key.setdefault(key, []).append(node)

        route_tables = [np.empty(0, np.int64)]
        routes_start = 0
        for key, key_nodes in nodes_by_key.items():
            if key not in self._split_arrays:
                self._split_arrays[key] = self._build_split(key).to_tree_arrays()
            split_records, _, routes = self._split_arrays[key]
            for field_name in ("split_type", "threshold", "routes_bits"):
                nodes[field_name][key_nodes] = split_records[field_name][0]
            nodes["routes_start"][key_nodes] = routes_start
            route_tables.append(routes)
            routes_start += len(routes)
        return np.concatenate(route_tables)

    def _narrow_categories(self, nodes: Records, keys: dict[int, _SplitKey]) -> None:
        """Restrict each node's key in `keys` to the category codes left by the nearest ancestor on its attribute."""
        parents = nodes["parent"].tolist()
        first_children = nodes["first_child"].tolist()
        for node, key in keys.items():
            if not self.model.splits[key.split_index].category_branches:
                continue
            child = node
            while child and (parents[child] not in keys or keys[parents[child]].attribute != key.attribute):
                child = parents[child]
            if not child:
                continue
            ancestor = parents[child]
            codes = frozenset(self._list_groups(keys[ancestor])[child - first_children[ancestor]])
            narrowed_key = key._replace(codes=codes)
            # An empty group reads as "missing", which is true of only one branch.
            empty_branches = {branch for branch, group in enumerate(self._list_groups(narrowed_key)) if not group}
            if empty_branches <= {nodes["missing_branch"][node]}:
                keys[node] = narrowed_key

    def _list_groups(self, key: _SplitKey) -> list[list[int]]:
        """Return the codes that lead to each child. The table's categories that the model lacks are unseen to it."""
        imported_split = self.model.splits[key.split_index]
        branches = imported_split.category_branches
        groups: list[list[int]] = [[] for _ in range(key.child_count)]
        for code in range(len(self.attributes[key.attribute].labels)) if key.codes is None else sorted(key.codes):
            branch = branches[code] if code < len(branches) else imported_split.unseen_branch
            if branch != NO_BRANCH:
                groups[branch].append(code)
        return groups

    def _build_split(self, key: _SplitKey) -> Split:
        imported_split = self.model.splits[key.split_index]
        column = self.attributes[key.attribute]
        if not imported_split.category_branches:
            split_type = THRESHOLD if imported_split.thresholds else PRESENCE
            return Split(column, key.attribute, split_type, thresholds=imported_split.thresholds)
        return Split(
            column,
            key.attribute,
            MULTIWAY if _has_unrouted_category(imported_split) else GROUPS,
            groups=tuple(map(tuple, self._list_groups(key))),
            unseen_branch=None if imported_split.unseen_branch == NO_BRANCH else imported_split.unseen_branch,
        )


def _has_unrouted_category(split: ImportedSplit) -> bool:
    """Return whether a category, known or unseen, has no branch. Under GROUPS, it would follow the missing values."""
    return NO_BRANCH in (*split.category_branches, split.unseen_branch)


def _round_near_integers(weights: Floats) -> Floats:
    """Return `weights` without the rounding error of a count that was stored as a fraction."""
    integers = np.rint(weights)
    return np.where(np.isclose(weights, integers, rtol=1e-13, atol=0), integers, weights)


def _write_regression_statistics(nodes: Records, shape: TreeShape, means: Floats, variances: Floats | None) -> None:
    """Write the predictions, risks and gains to `nodes`. Without `variances`, a leaf's is taken as 0."""
    weights = nodes["weight"]
    explained_errors = shape.sum_children(weights * (means - means[shape.parents]) ** 2)
    nodes["prediction"] = means
    nodes["gain"] = explained_errors / weights
    if variances is None:
        # The law of total variance, about the root's mean to limit cancellation.
        squares = weights * (means - means[0]) ** 2
        leaf_squares = shape.fill_missing_sums(np.where(shape.child_counts > 0, np.nan, squares))
        nodes["risk"] = (leaf_squares - squares).clip(0)
    else:
        nodes["risk"] = np.where(variances > _VARIANCE_TOLERANCE * means**2, variances, 0.0) * weights


def mark_missing_values(tree: Tree, values: Floats, terminal_nodes: Ints) -> Tree:
    """Return `tree` with `has_missing` set at each split that a row reaches without a value.

    `values` is indexed by [attribute, row], and `terminal_nodes` by row.
    """
    nodes = tree.nodes.copy()
    for attribute in tree.used_attributes:
        missing_counts = np.bincount(terminal_nodes[np.isnan(values[attribute])], minlength=len(tree))
        if missing_counts.any():
            is_reached = tree.sum_over_subtrees(missing_counts.astype(np.float64)) > 0
            nodes["has_missing"] |= is_reached & (tree.split_attributes == attribute)
    return replace(tree, nodes=nodes)
