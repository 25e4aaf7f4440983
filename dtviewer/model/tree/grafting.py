"""Replacing a leaf of one tree with another tree."""

from dataclasses import replace

import numpy as np

from dtviewer.model.kernels.arrays import concatenate_records
from dtviewer.model.tree.tree import Tree


def graft_subtree(tree: Tree, leaf: int, subtree: Tree) -> tuple[Tree, int]:
    """Return `tree` with `subtree` in the position of `leaf`, renumbered, and the index of that subtree's root.

    The root of `subtree` must have depth 0. It takes the `split_source` of `leaf`.
    """
    nodes = concatenate_records(tree.nodes, subtree.nodes)
    added_nodes = nodes[len(tree) :]
    added_nodes["first_child"] += len(tree)
    added_nodes["depth"] += tree.get_depth(leaf)
    added_nodes["class_weights_start"] += len(tree.class_weight_entries)
    added_nodes["routes_start"] += len(tree.routes)
    added_nodes["split_source"][0] = tree.get_split_source(leaf)
    nodes[leaf] = added_nodes[0]
    combined_tree = replace(
        tree,
        nodes=nodes,
        class_weight_entries=concatenate_records(tree.class_weight_entries, subtree.class_weight_entries),
        routes=np.concatenate([tree.routes, subtree.routes]),
    )
    grafted_tree, source_indices = combined_tree.extract_reachable_nodes(0)
    return grafted_tree, int(np.flatnonzero(source_indices == leaf)[0])
