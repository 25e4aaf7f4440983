"""Imported models of every kind, each with no table, with rows alone, and with a labelled table."""

from dataclasses import replace
from functools import cache

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from dtviewer.api.arguments import build_document
from dtviewer.api.model import Model
from dtviewer.document.edits.model_import import attach_model, create_model_document
from dtviewer.model.importers.imported_model import Combination, WeightUnit
from dtviewer.model.importers.sources import read_model_object
from tests.helpers import imported_models
from tests.helpers.imported_models import BINARY_TARGET, MULTICLASS_TARGET, NUMERIC_COLUMNS, NUMERIC_TARGET

NO_TABLE = "no_table"
UNLABELLED_TABLE = "unlabelled_table"
TRAINING_TABLE = "training_table"
OTHER_TABLE = "other_table"
STATES = (NO_TABLE, UNLABELLED_TABLE, TRAINING_TABLE, OTHER_TABLE)
TRAINING_ROW_COUNT = 300
OTHER_ROW_COUNT = 80


def _read_tree(target=BINARY_TARGET):
    return read_model_object(imported_models.fit_tree(target))


def _read_estimator(estimator, target):
    return read_model_object(imported_models.fit_estimator(estimator, target))


def _read_boosting(target):
    return read_model_object(imported_models.fit_gradient_boosting(target))


def _read_log_boosting(target):
    table = imported_models.make_mixed_table()
    estimator = imported_models.fit_gradient_boosting(target, table=table.assign(**{target: np.log(table[target])}))
    return replace(read_model_object(estimator), combination=Combination.EXPONENTIAL_OF_SUM)


def _read_weighted_vote(target):
    forest = read_model_object(imported_models.fit_forest(target))
    return replace(forest, combination=Combination.WEIGHTED_VOTE, initial_scores=(0.0,), settings={})


def _remove_variances(source):
    return replace(source, trees=tuple(replace(tree, variances=None) for tree in source.trees))


def _remove_weights(source):
    trees = []
    for tree in source.trees:
        is_split = tree.child_counts > 0
        values = np.where(is_split[:, np.newaxis], np.nan, tree.values)
        trees.append(replace(tree, weights=np.where(is_split, np.nan, 1.0), values=values, variances=None))
    return replace(source, trees=tuple(trees), weight_unit=WeightUnit.UNKNOWN)


# For each kind: its target, and the function of that target which returns its `ImportedModel`.
KINDS = {
    "tree": (BINARY_TARGET, _read_tree),
    "multiclass_tree": (MULTICLASS_TARGET, _read_tree),
    "regression_tree": (NUMERIC_TARGET, _read_tree),
    "tree_without_variances": (NUMERIC_TARGET, lambda target: _remove_variances(_read_tree(target))),
    "tree_without_weights": (BINARY_TARGET, lambda target: _remove_weights(_read_tree(target))),
    "weighted_tree": (
        BINARY_TARGET,
        lambda target: _read_estimator(DecisionTreeClassifier(max_depth=3, class_weight={"yes": 5}), target),
    ),
    "forest": (BINARY_TARGET, lambda target: read_model_object(imported_models.fit_forest(target))),
    "binary_boosting": (BINARY_TARGET, _read_boosting),
    "multiclass_boosting": (MULTICLASS_TARGET, _read_boosting),
    "cover_boosting": (NUMERIC_TARGET, lambda target: replace(_read_boosting(target), weight_unit=WeightUnit.COVER)),
    "log_boosting": (NUMERIC_TARGET, _read_log_boosting),
    "adaboost": (BINARY_TARGET, _read_weighted_vote),
}


def make_table(kind, state):
    """Return the inputs of the model `kind`, with its target unless `state` is UNLABELLED_TABLE."""
    target, _ = KINDS[kind]
    if state == TRAINING_TABLE:
        return imported_models.make_mixed_table(TRAINING_ROW_COUNT)[[*NUMERIC_COLUMNS, target]]
    table = imported_models.make_mixed_table(OTHER_ROW_COUNT, seed=1)
    return table[NUMERIC_COLUMNS] if state == UNLABELLED_TABLE else table[[*NUMERIC_COLUMNS, target]]


@cache
def read_source(kind):
    """Return the `ImportedModel` of `kind`."""
    target, read_model = KINDS[kind]
    return replace(read_model(target), target_name=target)


@cache
def import_in_state(kind, state):
    """Return the `Model` of `kind` with the table of `state`."""
    source = read_source(kind)
    if state == NO_TABLE:
        return Model.from_document(create_model_document(source))
    table = make_table(kind, state)
    return Model.from_document(attach_model(build_document(table, table.columns[-1], (), {}), source))
