"""One node's split, and the condition that leads to each child."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from dtviewer.data.condition import Condition, Operator
from dtviewer.data.encoding.column import UNSEEN_CODE, Column, Floats, Ints, convert_to_datetime
from dtviewer.data.source_table import ColumnType
from dtviewer.model.kernels.arrays import CLASS_WEIGHT, NODE, Record, TreeArrays
from dtviewer.model.kernels.codes import ALL_BRANCHES, GROUPS, INTERVALS, MULTIWAY, NO_BRANCH, PRESENCE, THRESHOLD
from dtviewer.model.kernels.routing import (
    NO_ROUTE,
    SEVERAL_ORDINAL_THRESHOLDS,
    compute_routes_bits,
    get_threshold_table_start,
    has_threshold_table,
    write_routes,
)


@dataclass(frozen=True)
class Split:
    """A node's split, independent of the tree's arrays. `attribute` is the index of `column` among the attributes.

    A THRESHOLD split has one branch more than it has `thresholds`, and a value equal to a threshold takes the lower
    branch. A GROUPS or MULTIWAY split has a branch for each of its `groups`. Missing values take `missing_branch`,
    which may be one of those, a further branch, NO_BRANCH or ALL_BRANCHES.
    """

    column: Column
    attribute: int
    split_type: int
    thresholds: tuple[float, ...] = ()  # ascending
    groups: tuple[tuple[int, ...], ...] = ()  # the codes that lead to each child
    missing_branch: int = NO_BRANCH
    has_missing: bool = False  # some training row has a missing value, or a manual edit names their branch
    # Between the codes of an ordered category's adjacent groups. They route the categories that are in no group.
    ordinal_thresholds: tuple[float, ...] = ()
    # Only an imported split has one. It is the branch of a value that is not among the column's labels.
    unseen_branch: int | None = None

    @classmethod
    def from_record(cls, node: Record, routes: Ints, attributes: tuple[Column, ...]) -> Self:
        """Return the split of the NODE record `node`, whose tree has these `routes` and `attributes`."""
        attribute = int(node["attribute"])
        split_type = THRESHOLD if node["split_type"] == INTERVALS else int(node["split_type"])
        groups: list[list[int]] = []
        unseen_branch = None
        if split_type in (MULTIWAY, GROUPS):
            hash_table = routes[node["routes_start"] : node["routes_start"] + (1 << int(node["routes_bits"]))]
            groups = [[] for _ in range(node["child_count"])]
            for route in np.sort(hash_table[hash_table != NO_ROUTE]).tolist():
                code = route >> 32
                branch = route & 0xFFFFFFFF
                if code == UNSEEN_CODE:
                    unseen_branch = branch
                else:
                    groups[branch].append(code)
        thresholds = _read_thresholds(node, routes) if split_type == THRESHOLD else ()
        ordinal_thresholds = _read_thresholds(node, routes) if split_type == GROUPS else ()
        return cls(
            column=attributes[attribute],
            attribute=attribute,
            split_type=split_type,
            thresholds=thresholds,
            groups=tuple(map(tuple, groups)),
            missing_branch=int(node["missing_branch"]),
            has_missing=bool(node["has_missing"]),
            ordinal_thresholds=ordinal_thresholds,
            unseen_branch=unseen_branch,
        )

    def to_tree_arrays(self) -> TreeArrays:
        """Return the split as a single node, for `TreeGrower.copy_split`."""
        nodes = np.zeros(1, NODE)
        nodes["attribute"] = self.attribute
        nodes["split_type"] = INTERVALS if len(self.thresholds) > 1 else self.split_type
        nodes["missing_branch"] = self.missing_branch
        nodes["child_count"] = self.branch_count
        routes = np.empty(0, np.int64)
        if self.split_type != THRESHOLD:
            codes = np.array([code for group in self.groups for code in group], np.int64)
            children = np.repeat(np.arange(len(self.groups)), [len(group) for group in self.groups])
            if self.unseen_branch is not None:
                codes = np.append(codes, int(UNSEEN_CODE))
                children = np.append(children, self.unseen_branch)
            routes = np.empty(1 << compute_routes_bits(len(codes)), np.int64)
            write_routes(nodes[0], routes, 0, codes, children)
        thresholds = self.thresholds or self.ordinal_thresholds
        nodes["threshold"] = thresholds[0] if thresholds else np.nan
        if len(self.ordinal_thresholds) > 1:
            nodes["threshold"] = SEVERAL_ORDINAL_THRESHOLDS
        if len(thresholds) > 1:
            threshold_bits = np.array(thresholds, np.float64).view(np.int64)
            routes = np.concatenate([routes, [len(thresholds)], threshold_bits])
        return TreeArrays(nodes, np.empty(0, CLASS_WEIGHT), routes)

    @property
    def branch_count(self) -> int:
        """The number of children, including any that only missing values reach."""
        return max(len(self.thresholds) + 1, len(self.groups), self.missing_branch + 1, 2)

    @property
    def value_branch_count(self) -> int:
        """The number of children that non-missing values reach."""
        return sum(condition.operator is not Operator.MISSING for condition in self.conditions)

    @property
    def separates_missing(self) -> bool:
        """Whether missing values share no branch with other values: they have their own, or stop at the node."""
        if self.missing_branch < 0:
            return self.missing_branch == NO_BRANCH
        return self.conditions[self.missing_branch].operator is Operator.MISSING

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        """The condition for each child. If missing values have a branch of their own, it is the last."""
        column = self.column
        name = self.column.name
        if self.split_type == THRESHOLD:
            conditions = self._list_threshold_conditions()
        elif self.split_type == PRESENCE:
            conditions = [Condition(name, Operator.PRESENT)]
        else:
            conditions = []
            for group in self.groups:
                labels = frozenset(column.labels[code] for code in group)
                operator = Operator.IN if labels else Operator.MISSING
                conditions.append(Condition(name, operator, values=labels, is_interleaved=self._is_interleaved(group)))
        if self.split_type == PRESENCE or self.missing_branch == len(conditions):
            conditions.append(Condition(name, Operator.MISSING))
        if self.has_missing and self.missing_branch >= 0:
            conditions[self.missing_branch] = replace(conditions[self.missing_branch], includes_missing=True)
        return tuple(conditions)

    def _is_interleaved(self, group: tuple[int, ...]) -> bool:
        """Return whether the categories are ordered, and another group has one that lies between those of `group`."""
        if not self.column.is_ordered or len(group) < 2:
            return False
        code_range = range(min(group), max(group))
        return any(code in code_range for other in self.groups if other is not group for code in other)

    def _list_threshold_conditions(self) -> list[Condition]:
        """Return a comparison for the first branch and for the last, and an interval for each between them."""
        name = self.column.name
        bounds: tuple[float | datetime, ...] = self.thresholds
        if self.column.column_type is ColumnType.DATE:
            bounds = tuple(map(convert_to_datetime, self.thresholds))
        intervals = (Condition(name, Operator.BETWEEN, upper, lower_bound=lower) for lower, upper in pairwise(bounds))
        return [
            Condition(name, Operator.LESS_EQUAL, bounds[0]),
            *intervals,
            Condition(name, Operator.GREATER, bounds[-1]),
        ]

    def drop_empty_branches(self, values: Floats) -> Self:
        """Return the split without the intervals or groups that none of the encoded `values` takes.

        An empty interval joins the next occupied one, or else the last. If fewer than two would be left, the split is
        returned as it is.
        """
        is_missing = np.isnan(values)
        known_values = values[~is_missing]
        if self.split_type == THRESHOLD:
            occupied_intervals = np.unique(np.searchsorted(self.thresholds, known_values))
            occupied = set(occupied_intervals.tolist())
        else:
            present_codes = set(np.unique(known_values).tolist())
            occupied = {branch for branch, group in enumerate(self.groups) if not present_codes.isdisjoint(group)}
        value_branch_count = self.value_branch_count
        if is_missing.any() and 0 <= self.missing_branch < value_branch_count:
            occupied.add(self.missing_branch)
        if len(occupied) < 2 or len(occupied) == value_branch_count:
            return self

        kept_branches = sorted(occupied)
        missing_branch = min(self.missing_branch, NO_BRANCH)  # partitioning assigns a branch in place of a dropped one
        if self.missing_branch in occupied:
            missing_branch = kept_branches.index(self.missing_branch)

        def keep_upper_bounds(thresholds: tuple[float, ...]) -> tuple[float, ...]:
            return tuple(thresholds[branch] for branch in kept_branches[:-1]) if thresholds else ()

        kept_groups = tuple(group for branch, group in enumerate(self.groups) if branch in occupied)
        return replace(
            self,
            thresholds=keep_upper_bounds(self.thresholds),
            groups=kept_groups,
            missing_branch=missing_branch,
            ordinal_thresholds=keep_upper_bounds(self.ordinal_thresholds),
        )

    def has_same_partition(self, other: "Split | None") -> bool:
        """Return whether `other` divides the rows with a non-missing value in the same way."""
        return other is not None and self._partition_key == other._partition_key

    def has_same_missing_branch(self, other: "Split") -> bool:
        """Return whether `other`, which has the same partition, sends missing values to the same branch."""
        if self.separates_missing or other.separates_missing:
            return self.separates_missing and other.separates_missing
        if ALL_BRANCHES in (self.missing_branch, other.missing_branch):
            return self.missing_branch == other.missing_branch
        return self.conditions[self.missing_branch] == other.conditions[other.missing_branch]

    @property
    def _partition_key(self) -> object:
        return self.attribute, self.split_type, self.thresholds, frozenset(filter(None, self.groups))

    @cached_property
    def has_commas(self) -> bool:
        """Whether any category label in the conditions contains a comma followed by a space."""
        return any(", " in value for condition in self.conditions for value in condition.values)


def _read_thresholds(node: Record, routes: Ints) -> tuple[float, ...]:
    """Return the thresholds of the NODE record `node`; none for a grouping of unordered categories."""
    if has_threshold_table(node):
        start = get_threshold_table_start(node)
        return tuple(routes[start + 1 : start + 1 + routes[start]].view(np.float64).tolist())
    return () if np.isnan(node["threshold"]) else (float(node["threshold"]),)
