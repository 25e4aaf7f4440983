"""A tree as it stands part of the way through its growth."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Ints
from dtviewer.model.fitted_model import FittedModel


class PartialModel(NamedTuple):
    """A model whose tree lacks some splits, and the index in the whole tree of each node, shape (node_count,)."""

    model: FittedModel
    source_nodes: Ints


def build_partial_model(model: FittedModel, unsplit_nodes: Sequence[int]) -> PartialModel:
    """Return the `tree_model` of `model` with each of `unsplit_nodes` as a leaf."""
    leaf_mask = np.zeros(len(model.tree), bool)
    leaf_mask[list(unsplit_nodes)] = True
    tree, source_nodes = model.tree.extract_reachable_nodes(0, leaf_mask)
    return PartialModel(replace(model.tree_model, tree=tree), source_nodes)
