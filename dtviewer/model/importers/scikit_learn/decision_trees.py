"""Reading scikit-learn's decision trees, alone and as the members of an ensemble."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.errors import Error
from dtviewer.model.ensembles.registry import SINGLE_TREE
from dtviewer.model.importers.binary_model import BinaryModel, BinaryTree
from dtviewer.model.importers.imported_model import WeightUnit
from dtviewer.model.importers.limits import MAX_NODE_VALUES, DamagedModelError, check_limit, check_model_size
from dtviewer.model.importers.scikit_learn.model_description import build_model
from dtviewer.model.importers.scikit_learn.nearest_settings import read_tree_settings
from dtviewer.model.importers.scikit_learn.object_view import ObjectView, view_object

TREE_CLASSES = ("DecisionTreeClassifier", "DecisionTreeRegressor", "ExtraTreeClassifier", "ExtraTreeRegressor")
FOREST_CLASSES = ("RandomForestClassifier", "RandomForestRegressor", "ExtraTreesClassifier", "ExtraTreesRegressor")
_VARIANCE_CRITERIA = ("squared_error", "friedman_mse")  # with these, a node's impurity is its variance


def read_decision_tree(estimator: ObjectView) -> BinaryModel:
    """Return the model of a single decision tree."""
    tree = read_tree(estimator)
    settings = {**read_tree_settings(estimator), "ensemble": SINGLE_TREE}
    return build_model(estimator, [tree], settings, weight_unit=get_weight_unit([estimator]), rounds_to_float32=True)


def view_members(ensemble: ObjectView, estimators: Sequence[Any]) -> list[ObjectView]:
    """Return the views of the `estimators` of `ensemble`. Raise `Error` unless they are trees, within the limits."""
    check_model_size(tree_count=len(estimators))
    members = list(map(view_object, estimators))
    if not members:
        raise Error(f"The {ensemble.class_name} has no trees.")
    for member in members:
        if member.library_class not in TREE_CLASSES:
            raise Error(
                f"The {ensemble.class_name} combines models of the class {member.class_name}, "
                "and only ensembles of decision trees can be imported."
            )
    structures = [member.get_object("tree_") for member in members]
    check_model_size(node_count=sum(len(get_nodes(structure)) for structure in structures))
    check_limit(sum(np.size(structure["values"]) for structure in structures), MAX_NODE_VALUES, "class probabilities")
    return members


def get_nodes(structure: ObjectView) -> Any:
    """Return the node records of a tree's `structure`. Raise `Error` unless each field is one number per node."""
    nodes = structure["nodes"]
    if nodes.ndim != 1 or any(nodes.dtype[name].kind not in "biuf" for name in nodes.dtype.names):
        raise DamagedModelError("a tree's arrays have the wrong shape")
    return nodes


def read_tree(estimator: ObjectView) -> BinaryTree:
    """Return the tree of the decision tree `estimator`, with a probability for each of its own classes."""
    structure = estimator.get_object("tree_")
    _check_single_output(estimator)
    nodes = get_nodes(structure)
    values = np.asarray(structure["values"], np.float64)[:, 0, :]
    if values.ndim != 2:
        raise DamagedModelError("a tree's arrays have the wrong shape")
    variances = None
    if estimator.library_class.endswith("Classifier"):
        values = _to_probabilities(values)
    elif estimator["criterion"] in _VARIANCE_CRITERIA:
        variances = nodes["impurity"].astype(np.float64).clip(0)
    missing_goes_left = np.zeros(len(nodes), bool)
    if "missing_go_to_left" in nodes.dtype.names:  # since scikit-learn 1.3
        missing_goes_left = nodes["missing_go_to_left"].astype(bool)
    return BinaryTree(
        left_children=nodes["left_child"].astype(np.int64),
        right_children=nodes["right_child"].astype(np.int64),
        feature_indices=nodes["feature"].astype(np.int64),
        thresholds=nodes["threshold"].astype(np.float64),
        missing_goes_left=missing_goes_left,
        weights=nodes["weighted_n_node_samples"].astype(np.float64),
        values=values,
        variances=variances,
    )


def _check_single_output(estimator: ObjectView) -> None:
    if estimator["n_outputs_"] != 1:
        raise Error(
            f"The model has {estimator['n_outputs_']:,} outputs, and a multi-output model cannot be imported. "
            "Fit one model for each target."
        )


def _to_probabilities(values: Floats) -> Floats:
    """Return `values`, shape (node_count, class_count), as probabilities. Before scikit-learn 1.4 they are weights."""
    totals = values.sum(axis=1, keepdims=True)
    return values if np.allclose(totals, 1, rtol=1e-9, atol=0) else values / totals


def get_weight_unit(estimators: Iterable[ObjectView]) -> WeightUnit:
    """Return what the node weights of the decision trees `estimators` count, if no bootstrap sample grew them."""
    for estimator in estimators:
        nodes = estimator.get_object("tree_")["nodes"]
        if not np.array_equal(nodes["weighted_n_node_samples"], nodes["n_node_samples"]):
            return WeightUnit.WEIGHTED_ROWS
    return WeightUnit.ROWS
