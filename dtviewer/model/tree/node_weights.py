"""The training weights of a tree's nodes, in the compact form that an ensemble keeps for explanations."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtviewer.data.encoding.column import Floats, Mask
from dtviewer.model.tree.tree import Tree

_ESCAPE_CODE = 255


class NodeWeights(NamedTuple):
    """How each split divides the training weight, without class costs.

    Nearly every node of a large tree holds a few whole rows, so a weight takes one byte unless it needs more.
    """

    split_child_counts: NDArray[Any]  # for each split, in the order of the nodes
    weight_codes: NDArray[np.uint8]  # by node: its weight, or `_ESCAPE_CODE`
    escaped_weights: Floats  # of the nodes that have `_ESCAPE_CODE`, in their order

    @classmethod
    def from_tree(cls, tree: Tree, weights: Floats | None = None) -> "NodeWeights":
        """Return `weights` for the nodes of `tree`. None means the weights that it was grown with."""
        if weights is None:
            weights = tree.nodes["weight"]
        child_counts = tree.nodes["child_count"][~tree.is_leaf]
        is_escaped = (weights >= _ESCAPE_CODE) | (weights != np.floor(weights))
        return cls(
            split_child_counts=child_counts.astype(np.min_scalar_type(int(child_counts.max(initial=0)))),
            weight_codes=np.where(is_escaped, _ESCAPE_CODE, weights).astype(np.uint8),
            escaped_weights=weights[is_escaped],
        )

    @property
    def byte_count(self) -> int:
        """The size of the arrays, in bytes."""
        return sum(array.nbytes for array in self)

    def decode_weights(self) -> Floats:
        """Return a new array of each node's weight."""
        weights = self.weight_codes.astype(np.float64)
        weights[self.weight_codes == _ESCAPE_CODE] = self.escaped_weights
        return weights

    def decode_child_counts(self, is_split: Mask) -> NDArray[np.int32]:
        """Return each node's number of children, given whether each node `is_split`."""
        child_counts = np.zeros(len(is_split), np.int32)
        child_counts[is_split] = self.split_child_counts
        return child_counts
