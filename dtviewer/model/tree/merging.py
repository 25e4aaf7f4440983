"""Storing several trees in one set of arrays."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Ints
from dtviewer.model.kernels.arrays import ClassFractions, concatenate_records
from dtviewer.model.tree.predictor import FractionalRouting, TreePredictor
from dtviewer.model.tree.tree import Tree

_OFFSET_FIELDS = ("first_child", "class_weights_start", "routes_start")  # in the order of `TreeArrays`


class MergedPredictor(NamedTuple):
    """The nodes of several trees end to end, so that one call routes rows through them all."""

    predictor: TreePredictor
    roots: Ints


def concatenate_trees(trees: Sequence[Tree]) -> tuple[Tree, Ints]:
    """Return the nodes of `trees` end to end, and the index of each root. `parent` keeps its value in each tree."""
    lengths = np.array([[len(array) for array in tree.arrays] for tree in trees])  # [tree, array]
    offsets = lengths.cumsum(axis=0) - lengths
    nodes = concatenate_records(*(tree.nodes for tree in trees))
    for array_index, field in enumerate(_OFFSET_FIELDS):
        nodes[field] += np.repeat(offsets[:, array_index], lengths[:, 0])
    merged_tree = replace(
        trees[0],
        nodes=nodes,
        class_weight_entries=concatenate_records(*(tree.class_weight_entries for tree in trees)),
        routes=np.concatenate([tree.routes for tree in trees]),
    )
    return merged_tree, offsets[:, 0].copy()


def concatenate_predictors(predictors: Sequence[TreePredictor]) -> MergedPredictor:
    """Return one predictor for all of `predictors`. It is meant for few rows at a time, so it prefetches nothing."""
    node_counts = np.array([len(predictor.routing_nodes) for predictor in predictors])
    route_counts = np.array([len(predictor.routes) for predictor in predictors])
    roots = node_counts.cumsum() - node_counts
    nodes = concatenate_records(*(predictor.routing_nodes for predictor in predictors))
    nodes["first_child"] += roots.repeat(node_counts)
    nodes["routes_start"] += (route_counts.cumsum() - route_counts).repeat(node_counts)
    merged_predictor = replace(
        predictors[0],
        routing_nodes=nodes,
        routes=np.concatenate([predictor.routes for predictor in predictors]),
        predictions=np.concatenate([predictor.predictions for predictor in predictors]),
        class_fractions=_concatenate_class_fractions([predictor.class_fractions for predictor in predictors]),
        prefetch_attributes=np.empty(0, np.int64),
        fractional_routing=_concatenate_fractional_routings(predictors),
    )
    return MergedPredictor(merged_predictor, roots)


def _concatenate_class_fractions(parts: list[ClassFractions]) -> ClassFractions:
    entry_counts = np.concatenate([[0], *(np.diff(part.offsets) for part in parts)])
    return ClassFractions(
        offsets=entry_counts.cumsum().astype(np.int32),
        codes=np.concatenate([part.codes for part in parts]),
        fractions=np.concatenate([part.fractions for part in parts]),
    )


def _concatenate_fractional_routings(predictors: Sequence[TreePredictor]) -> FractionalRouting | None:
    """Return the arrays of all `predictors`, with zeros for those that divide no row, or None if none does."""
    if not any(predictor.fractional_routing for predictor in predictors):
        return None
    routings = []
    for predictor in predictors:
        node_count = len(predictor.routing_nodes)
        empty_routing = FractionalRouting(np.zeros(node_count, np.int32), np.zeros(node_count))
        routings.append(predictor.fractional_routing or empty_routing)
    return FractionalRouting(
        child_counts=np.concatenate([routing.child_counts for routing in routings]),
        adjusted_weights=np.concatenate([routing.adjusted_weights for routing in routings]),
    )
