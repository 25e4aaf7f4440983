"""Split stability: how many of the fold trees share each split of the full tree."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtviewer.data.encoding.column import Ints
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.kernels.codes import AUTOMATIC
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress

_MAX_SAMPLE_COUNT = 3_000
_MAX_NODE_COUNT = 255
_MIN_FOLD_COUNT = 3
_MIN_AGREEMENT_FRACTION = 0.75  # of a branch's rows


class SplitStability(NamedTuple):
    """The number of fold trees that agree with each split."""

    agreement_counts: dict[int, int]  # by automatic split; a large tree's deepest ones are not compared
    fold_count: int

    def is_unstable(self, node: int) -> bool:
        """Return whether at most half of the folds share the split at `node`, given enough folds to tell."""
        return (
            self.fold_count >= _MIN_FOLD_COUNT
            and node in self.agreement_counts
            and 2 * self.agreement_counts[node] <= self.fold_count
        )

    @property
    def is_mostly_unstable(self) -> bool:
        """Whether more than half of the compared splits are unstable."""
        unstable_count = sum(map(self.is_unstable, self.agreement_counts))
        return 2 * unstable_count > len(self.agreement_counts)


def find_unstable_splits(model: FittedModel, stability: SplitStability | None) -> frozenset[int]:
    """Return the splits to mark as unstable. A lesson's tree has none marked, as all of them would be."""
    if stability is None or model.uses_lesson_presentation:
        return frozenset()
    return frozenset(filter(stability.is_unstable, stability.agreement_counts))


def compute_split_stability(
    tree: Tree, fold_trees: Sequence[Tree], dataset: Dataset, progress: Progress
) -> SplitStability:
    """Count the `fold_trees` that agree with each split of `tree`.

    A fold tree agrees if it splits on the same attribute, at any depth, and keeps most of each branch's rows together.
    Manual splits and their ancestors are not counted, because every fold copies them.
    """
    rows = dataset.samples.rows
    if dataset.sample_count > _MAX_SAMPLE_COUNT:
        rows = rows[dataset.canonical_samples[:_MAX_SAMPLE_COUNT]]
    membership, splits = _compute_node_membership(tree, _MAX_NODE_COUNT, dataset, rows, progress)
    sizes = membership.sum(axis=1)
    agreement_counts: dict[int, int] = {}
    for split in splits:
        is_automatic = tree.get_split_source(split) == AUTOMATIC
        if is_automatic and all(sizes[child] for child in tree.get_children(split)):
            agreement_counts[split] = 0
    for fold_tree in fold_trees:
        fold_membership, fold_splits = _compute_node_membership(fold_tree, 2 * _MAX_NODE_COUNT, dataset, rows, progress)
        # [node, fold node]: whether the fold node contains most of the node's rows.
        containment = membership @ fold_membership.T >= _MIN_AGREEMENT_FRACTION * sizes[:, np.newaxis]
        children_by_attribute: dict[int, list[range]] = {}
        for split in fold_splits:
            attribute = fold_tree.nodes["attribute"].item(split)
            children_by_attribute.setdefault(attribute, []).append(fold_tree.get_children(split))
        for split in agreement_counts:
            children = tree.get_children(split)
            blocks = (
                containment[children.start : children.stop, fold_children.start : fold_children.stop]
                for fold_children in children_by_attribute.get(tree.nodes["attribute"].item(split), ())
            )
            if any(_is_similar_partition(block) for block in blocks):
                agreement_counts[split] += 1
    return SplitStability(agreement_counts, len(fold_trees))


def _is_similar_partition(containment: NDArray[np.bool_]) -> bool:
    """Return whether most branches map to distinct fold branches; `containment` is indexed [branch, fold branch].

    Not all need to, as with many branches a few may be too small for a fold to have.
    """
    return bool(np.count_nonzero(containment.any(axis=0)) >= max(2, _MIN_AGREEMENT_FRACTION * len(containment)))


def _compute_node_membership(
    tree: Tree, max_node_count: int, dataset: Dataset, rows: Ints, progress: Progress
) -> tuple[NDArray[np.float32], list[int]]:
    """Return a (node_count, row_count) matrix for the first nodes, with 1 where a row passes through a node.

    Also return the splits whose children are all among those nodes.
    """
    node_count = min(len(tree), max(max_node_count, tree.get_children(0).stop))
    membership = np.zeros((node_count, len(rows)), np.float32)
    parents = tree.nodes["parent"]
    nodes = tree.predictor.find_terminal_nodes(dataset.values, rows, progress)
    row_indices = np.arange(len(rows))
    while len(nodes):
        is_included = nodes < node_count
        membership[nodes[is_included], row_indices[is_included]] = 1
        has_parent = nodes > 0
        nodes = parents[nodes[has_parent]]
        row_indices = row_indices[has_parent]
    splits = np.flatnonzero(~tree.is_leaf[:node_count]).tolist()
    return membership, [node for node in splits if tree.get_children(node).stop <= node_count]
