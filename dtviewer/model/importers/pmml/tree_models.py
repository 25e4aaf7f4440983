"""Reading TreeModel elements as imported trees."""

from dataclasses import replace
from math import isclose, isnan
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from dtviewer.model.importers.imported_model import (
    MOST_PROBABLE_CLASS,
    SINGLE_THRESHOLD,
    ImportedSplit,
    ImportedTree,
    WeightUnit,
)
from dtviewer.model.importers.limits import check_model_size
from dtviewer.model.importers.pmml.data_dictionary import DataColumn
from dtviewer.model.importers.pmml.elements import UnsupportedPmmlError, require_child
from dtviewer.model.importers.pmml.nodes import NodeReader
from dtviewer.model.importers.pmml.partitions import Strategies
from dtviewer.model.importers.pmml.predicate_reading import register_constants
from dtviewer.model.importers.pmml.scope import Scope
from dtviewer.model.importers.pmml.tree_conversion import ConvertedTree, TreeConverter
from dtviewer.model.kernels.codes import ALL_BRANCHES


class TreeSource(NamedTuple):
    """A TreeModel element, and its part in the whole model."""

    element: Element
    scope: Scope
    factor: float = 1.0  # multiplies its numbers, or is the weight of its vote
    offset: float = 0.0  # is then added to its numbers
    skips_null: bool = False  # the ensemble leaves it out for a row that it has no prediction for


class TreeSet(NamedTuple):
    """A model's trees, and what they share."""

    trees: list[ImportedTree]
    splits: tuple[ImportedSplit, ...]
    weight_unit: WeightUnit


def read_trees(
    sources: list[TreeSource], target: DataColumn | None, *, is_ensemble: bool, is_from_jpmml: bool
) -> TreeSet:
    """Return the tree of each of `sources`. `target` receives their classes, and is None if they predict numbers."""
    check_model_size(tree_count=len(sources))
    for source in sources:
        register_constants(require_child(source.element, "Node"), source.scope)
    converted_trees = []
    node_count = 0
    for source in sources:
        strategies = Strategies.from_model(source.element)
        node_reader = NodeReader(scope=source.scope, target=target, weighs_confidences=strategies.divides_rows)
        converter = TreeConverter(
            node_reader.read_nodes(require_child(source.element, "Node")),
            strategies,
            source.scope.columns,
            allows_surrogates=not is_ensemble,
            is_from_jpmml=is_from_jpmml,
        )
        converted_tree = converter.convert()
        if source.skips_null and converted_tree.can_return_null:
            raise UnsupportedPmmlError('the missingPredictionTreatment "skipSegment"')
        converted_trees.append(converted_tree)
        node_count += len(converted_tree.nodes)
        check_model_size(node_count=node_count, class_count=len(target.category_codes) if target else 0)

    has_counts = all(map(_has_counts, converted_trees))
    if is_from_jpmml and all(map(_has_unit_leaves, converted_trees)):  # it writes scikit-learn's fractions as counts
        has_counts = False
    value_count = len(target.category_codes) if target else 1
    split_indices: dict[ImportedSplit, int] = {}
    trees = []
    for source, converted_tree in zip(sources, converted_trees, strict=True):
        tree = _build_tree(converted_tree, value_count, split_indices)
        if not has_counts:
            tree = _replace_counts(tree, has_own_counts=_has_counts(converted_tree))
        if target:
            trees.append(replace(tree, vote_weight=source.factor))
        else:
            trees.append(replace(tree, values=tree.values * source.factor + source.offset, predicted_classes=None))
    return TreeSet(trees, tuple(split_indices), _select_weight_unit(trees) if has_counts else WeightUnit.UNKNOWN)


def _has_counts(tree: ConvertedTree) -> bool:
    return not tree.repeats_nodes and not any(isnan(node.weight) for node in tree.nodes if not node.child_count)


def _has_unit_leaves(tree: ConvertedTree) -> bool:
    return all(isclose(node.weight, 1) for node in tree.nodes if not node.child_count)


def _replace_counts(tree: ImportedTree, *, has_own_counts: bool) -> ImportedTree:
    """Return `tree` with a weight of 1 for each leaf, unless it needs its counts to divide rows."""
    if ALL_BRANCHES not in tree.missing_branches:
        return replace(tree, weights=np.where(tree.child_counts > 0, np.nan, 1.0))
    if not has_own_counts:
        raise UnsupportedPmmlError("weightedConfidence without a record count for each branch")
    return tree


def _select_weight_unit(trees: list[ImportedTree]) -> WeightUnit:
    has_fractions = any((tree.weights % 1 > 0).any() for tree in trees)
    return WeightUnit.WEIGHTED_ROWS if has_fractions else WeightUnit.ROWS


def _build_tree(tree: ConvertedTree, value_count: int, split_indices: dict[ImportedSplit, int]) -> ImportedTree:
    """Return the arrays of `tree`. `split_indices` has the index of each of the model's splits, and gains new ones."""
    nodes = tree.nodes
    thresholds = np.full(len(nodes), np.nan)
    node_split_indices = np.full(len(nodes), SINGLE_THRESHOLD)
    values = np.zeros((len(nodes), value_count))
    predicted_classes = np.full(len(nodes), MOST_PROBABLE_CLASS)
    for index, node in enumerate(nodes):
        if node.split and len(node.split.thresholds) == 1:
            thresholds[index] = node.split.thresholds[0]
        elif node.split:
            node_split_indices[index] = split_indices.setdefault(node.split, len(split_indices))
        if node.source is None:
            values[index] = np.nan
            continue
        predicted_classes[index] = node.source.predicted_class
        for code, value in node.source.values.items():
            values[index, code] = value
    return ImportedTree(
        child_counts=np.array([node.child_count for node in nodes]),
        column_indices=np.array([node.column_index for node in nodes]),
        split_indices=node_split_indices,
        thresholds=thresholds,
        missing_branches=np.array([node.missing_branch for node in nodes]),
        weights=np.array([node.weight for node in nodes]),
        values=values,
        predicted_classes=predicted_classes,
        surrogates=tuple(tree.surrogates),
    )
