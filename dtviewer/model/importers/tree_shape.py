"""The shape of a breadth-first tree, from each node's number of children."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.model.importers.limits import MAX_DEPTH, check_limit


@dataclass(frozen=True, eq=False)
class TreeShape:
    """The parents, children and levels that `child_counts` imply."""

    child_counts: Ints

    @cached_property
    def first_children(self) -> Ints:
        """The index of each node's first child. For a leaf, it is that of the next split's."""
        return np.asarray(1 + np.cumsum(self.child_counts) - self.child_counts)

    @cached_property
    def parents(self) -> Ints:
        """The index of each node's parent; -1 for the root."""
        return np.concatenate([[-1], np.repeat(np.arange(len(self.child_counts)), self.child_counts)])

    @cached_property
    def levels(self) -> list[slice]:
        """The nodes at each depth. Raises `Error` if the tree is deeper than `MAX_DEPTH`."""
        levels = [slice(0, 1)]
        while child_count := int(self.child_counts[levels[-1]].sum()):
            check_limit(len(levels), MAX_DEPTH, "or more levels")
            start = levels[-1].stop
            levels.append(slice(start, start + child_count))
        return levels

    @property
    def depths(self) -> Ints:
        """The number of splits above each node."""
        return np.repeat(np.arange(len(self.levels)), [level.stop - level.start for level in self.levels])

    def sum_children(self, node_values: Floats) -> Floats:
        """Return, for each node, the sum of its children's `node_values`."""
        return np.bincount(self.parents[1:], node_values[1:], len(node_values)).astype(np.float64)

    def fill_missing_sums(self, node_values: Floats) -> Floats:
        """Return `node_values`, indexed by node first, with each NaN replaced by the sum of the node's children's."""
        is_missing = np.isnan(node_values)
        if not is_missing.any():
            return node_values
        sums = np.where(is_missing, 0.0, node_values)
        for level in reversed(self.levels[1:]):
            parents = self.parents[level]
            np.add.at(sums, parents, np.where(is_missing[parents], sums[level], 0.0))
        return sums
