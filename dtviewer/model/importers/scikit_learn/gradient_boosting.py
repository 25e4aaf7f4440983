"""Reading scikit-learn's GradientBoostingClassifier and GradientBoostingRegressor."""

from dataclasses import replace

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.errors import Error
from dtviewer.model.ensembles.registry import GRADIENT_BOOSTING
from dtviewer.model.importers.binary_model import NO_CHILD, BinaryModel
from dtviewer.model.importers.imported_model import Combination
from dtviewer.model.importers.scikit_learn.decision_trees import get_weight_unit, read_tree, view_members
from dtviewer.model.importers.scikit_learn.model_description import build_model, read_classes
from dtviewer.model.importers.scikit_learn.nearest_settings import read_tree_settings
from dtviewer.model.importers.scikit_learn.object_view import ObjectView

_MIN_PROBABILITY = float(np.finfo(np.float64).eps)
_EXPONENTIAL_LOSS_FACTOR = 2.0  # the scores of that loss are half the log odds


def read_gradient_boosting(estimator: ObjectView) -> BinaryModel:
    """Return the model of gradient boosting with any loss."""
    rounds = estimator["estimators_"]  # shape (round_count, score_count)
    members = view_members(estimator, rounds.ravel())
    learning_rate = float(estimator["learning_rate"])
    factor = learning_rate * (_EXPONENTIAL_LOSS_FACTOR if estimator["loss"] == "exponential" else 1.0)
    trees = []
    for member in members:
        tree = read_tree(member)
        # Only the leaves hold steps of the loss. A split holds a mean gradient, which is on another scale.
        is_leaf = tree.left_children == NO_CHILD
        values = np.where(is_leaf[:, np.newaxis], factor * tree.values, np.nan)
        trees.append(replace(tree, values=values, variances=None))
    settings = {
        **read_tree_settings(members[0]),
        "criterion": None,
        "ensemble": GRADIENT_BOOSTING.id,
        "max_depth": estimator["max_depth"] or max(member.get_object("tree_")["max_depth"] for member in members),
        "trees": len(rounds),
        "learning_rate": learning_rate,
        "sample": estimator["subsample"],
    }
    return build_model(
        estimator,
        trees,
        settings,
        combination=Combination.SUM,
        initial_scores=tuple(_compute_initial_scores(estimator, rounds.shape[1]).tolist()),
        weight_unit=get_weight_unit(members),
        rounds_to_float32=True,
    )


def _compute_initial_scores(estimator: ObjectView, score_count: int) -> Floats:
    """Return the scores before the first round, shape (score_count,). Raise `Error` unless they are constants."""
    if isinstance(estimator["init_"], str):  # "zero"
        return np.zeros(score_count)
    initial_estimator = estimator.get_object("init_")
    if initial_estimator.library_class == "DummyRegressor":
        return initial_estimator.get_floats("constant_", 1)
    if initial_estimator.library_class != "DummyClassifier" or initial_estimator["strategy"] != "prior":
        raise Error(
            f"The {estimator.class_name} starts from the predictions of a {initial_estimator.class_name} (its init "
            "parameter), and only one that starts from zero, a constant or the class priors can be imported."
        )
    priors = initial_estimator.get_floats("class_prior_", len(read_classes(estimator)))
    priors = priors.clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY)
    if score_count == 1:
        return np.log(priors[1:] / (1 - priors[1:]))
    return np.asarray(np.log(priors) - np.log(priors).mean())
