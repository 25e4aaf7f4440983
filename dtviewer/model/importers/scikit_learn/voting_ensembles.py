"""Reading scikit-learn's forests, bagging and AdaBoost."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from dtviewer.errors import Error
from dtviewer.model.ensembles.registry import ADABOOST, BAGGING, RANDOM_FOREST
from dtviewer.model.importers.binary_model import NO_CHILD, BinaryModel, BinaryTree
from dtviewer.model.importers.imported_model import Combination, WeightUnit
from dtviewer.model.importers.limits import check_model_size
from dtviewer.model.importers.scikit_learn.decision_trees import read_tree, view_members
from dtviewer.model.importers.scikit_learn.model_description import build_model, read_classes, read_input_count
from dtviewer.model.importers.scikit_learn.nearest_settings import read_tree_settings
from dtviewer.model.importers.scikit_learn.object_view import ObjectView, to_indices


def read_forest(estimator: ObjectView) -> BinaryModel:
    """Return the model of a random forest or of extremely randomised trees."""
    members = view_members(estimator, estimator["estimators_"])
    trees = list(map(read_tree, members))
    settings = {"ensemble": RANDOM_FOREST.id, "features": members[0]["max_features_"]}
    return _build_averaging_model(estimator, members, trees, settings)


def read_bagging(estimator: ObjectView) -> BinaryModel:
    """Return the model of bagged trees, each of which may have a subset of the features and of the classes."""
    members = view_members(estimator, estimator["estimators_"])
    class_count = len(read_classes(estimator))
    input_count = read_input_count(estimator)
    trees = list(map(read_tree, members))
    check_model_size(node_count=sum(len(tree.weights) for tree in trees), class_count=class_count)
    mapped_trees = []
    for member, tree, feature_subset in zip(members, trees, estimator["estimators_features_"], strict=True):
        input_indices = to_indices(feature_subset, input_count)
        is_split = tree.left_children != NO_CHILD
        member_indices = to_indices(np.where(is_split, tree.feature_indices, 0), len(input_indices))
        values = tree.values
        if class_count:
            values = np.zeros((len(is_split), class_count))
            values[:, to_indices(member["classes_"], class_count)] = tree.values
        mapped_trees.append(replace(tree, feature_indices=input_indices[member_indices], values=values))
    return _build_averaging_model(estimator, members, mapped_trees, {"ensemble": BAGGING.id})


def _build_averaging_model(
    estimator: ObjectView, members: Sequence[ObjectView], trees: Sequence[BinaryTree], settings: dict[str, Any]
) -> BinaryModel:
    """Return the model that averages `trees`. `settings` are those that depend on the type of the ensemble."""
    sample_fraction = estimator.get("max_samples") or 1.0
    if isinstance(sample_fraction, Integral):
        sample_fraction = int(sample_fraction) / estimator.get("_n_samples", sample_fraction)
    settings = {**read_tree_settings(members[0]), **settings, "trees": len(trees), "sample": sample_fraction}
    if read_classes(estimator):
        settings["vote"] = "shares"
    # A bootstrap sample is passed to a tree as integer weights, which count rows.
    is_weighted = (
        estimator.get("_sample_weight") is not None
        or estimator.get("class_weight") is not None
        or members[0].get("class_weight") is not None
        or bool((trees[0].weights % 1).any())
    )
    return build_model(
        estimator,
        trees,
        settings,
        combination=Combination.MEAN,
        weight_unit=WeightUnit.WEIGHTED_ROWS if is_weighted else WeightUnit.ROWS,
        rounds_to_float32=True,
    )


def read_adaboost(estimator: ObjectView) -> BinaryModel:
    """Return the model of an AdaBoostClassifier."""
    members = view_members(estimator, estimator["estimators_"])
    if estimator.get("algorithm") == "SAMME.R":
        raise Error(
            f'The {estimator.class_name} uses SAMME.R, which cannot be imported. Fit it with algorithm="SAMME".'
        )
    class_count = len(read_classes(estimator))
    if class_count < 2:
        raise Error(f"The {estimator.class_name} has only one class.")
    # A vote adds its weight to one class and subtracts 1 / (class_count - 1) of it from each other one. The library
    # divides the sums by the total weight, and by class_count - 1, before the softmax.
    estimator_weights = np.asarray(estimator["estimator_weights_"], np.float64)
    vote_weights = estimator_weights / estimator_weights.sum() * class_count / (class_count - 1) ** 2
    trees = []
    for index, member in enumerate(members):
        tree = read_tree(member)
        row_count = int(member.get_object("tree_")["nodes"]["n_node_samples"][0])
        weights = tree.weights * (row_count / tree.weights[0])  # the library's sum to 1
        trees.append(replace(tree, weights=weights, vote_weight=float(vote_weights[index])))
    settings = {
        **read_tree_settings(members[0]),
        "ensemble": ADABOOST.id,
        "max_depth": members[0]["max_depth"] or members[0].get_object("tree_")["max_depth"],
        "trees": len(trees),
        "learning_rate": estimator["learning_rate"],
    }
    return build_model(
        estimator,
        trees,
        settings,
        combination=Combination.WEIGHTED_VOTE,
        initial_scores=(0.0,) * (class_count if class_count > 2 else 1),
        weight_unit=WeightUnit.WEIGHTED_ROWS,
        rounds_to_float32=True,
    )
