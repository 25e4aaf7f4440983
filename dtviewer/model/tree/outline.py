"""The top of a tree, small enough for a forest to keep one for every member."""

from dataclasses import dataclass
from typing import Self

from dtviewer.model.kernels.arrays import Records, concatenate_records
from dtviewer.model.tree.tree import Tree


@dataclass(frozen=True, eq=False)
class TreeOutline:
    """The shape, weights and predictions of a tree's first nodes, with the same indices as in the tree."""

    _nodes: Records

    @classmethod
    def from_tree(cls, tree: Tree, max_node_count: int) -> Self:
        """Return a copy of the first `max_node_count` nodes of `tree`."""
        return cls(concatenate_records(tree.nodes[:max_node_count]))

    @property
    def byte_count(self) -> int:
        """The size of the node records, in bytes."""
        return self._nodes.nbytes

    @property
    def root_attribute(self) -> int | None:
        """The attribute of the root split, or None if the tree is a single leaf."""
        return int(self._nodes["attribute"][0]) if self._nodes["child_count"][0] else None

    def get_children(self, node: int) -> range:
        """Return those children of `node` that the outline includes."""
        first_child = int(self._nodes["first_child"][node])
        return range(first_child, min(first_child + int(self._nodes["child_count"][node]), len(self._nodes)))

    def get_weight(self, node: int) -> float:
        """Return the training weight at `node`, without class costs."""
        return float(self._nodes["weight"][node])

    def get_prediction(self, node: int) -> float:
        """Return the mean or the class code that `node` predicts."""
        return float(self._nodes["prediction"][node])
