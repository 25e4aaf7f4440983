"""Reading scikit-learn's HistGradientBoostingClassifier and HistGradientBoostingRegressor."""

from typing import Any

import numpy as np

from dtviewer.errors import Error
from dtviewer.model.ensembles.registry import GRADIENT_BOOSTING
from dtviewer.model.importers.binary_model import NO_CHILD, BinaryModel, BinaryTree
from dtviewer.model.importers.boosted_models import CodeSplitCache
from dtviewer.model.importers.imported_model import Combination
from dtviewer.model.importers.limits import DamagedModelError, check_model_size
from dtviewer.model.importers.scikit_learn.composition import compose_model
from dtviewer.model.importers.scikit_learn.decision_trees import get_nodes
from dtviewer.model.importers.scikit_learn.encoders import trace_ordinal_encoder
from dtviewer.model.importers.scikit_learn.model_description import build_model
from dtviewer.model.importers.scikit_learn.nearest_settings import CART_SETTINGS
from dtviewer.model.importers.scikit_learn.object_view import ObjectView, view_object
from dtviewer.model.importers.scikit_learn.traces import FeatureMatrix, Step

# By the class of the loss's link function.
_COMBINATIONS = {
    "IdentityLink": Combination.SUM,
    "LogLink": Combination.EXPONENTIAL_OF_SUM,
    "LogitLink": Combination.SUM,
    "MultinomialLogit": Combination.SUM,
}
_CLASSIFIER_LINKS = ("LogitLink", "MultinomialLogit")
_BITSET_WORD_COUNT = 8


def read_histogram_boosting(estimator: ObjectView) -> BinaryModel:
    """Return the model of histogram-based gradient boosting."""
    score_count = int(estimator["n_trees_per_iteration_"])
    rounds = estimator["_predictors"]
    check_model_size(tree_count=sum(map(len, rounds)))
    predictors = [view_object(predictor) for round_predictors in rounds for predictor in round_predictors]
    if not predictors:
        raise Error(f"The {estimator.class_name} has no trees.")
    check_model_size(node_count=sum(len(get_nodes(predictor)) for predictor in predictors))
    link_class = estimator.get_object("_loss").get_object("link").library_class
    is_classifier = estimator.library_class.endswith("Classifier")
    if link_class not in _COMBINATIONS or is_classifier != (link_class in _CLASSIFIER_LINKS):
        raise Error(f"The {estimator.class_name} has a custom loss, whose predictions dtviewer cannot reproduce.")

    settings = {
        **CART_SETTINGS,
        "ensemble": GRADIENT_BOOSTING.id,
        "trees": len(rounds),
        "learning_rate": estimator["learning_rate"],
        "sample": 1.0,
        "leaf_penalty": estimator["l2_regularization"],
        "max_depth": estimator["max_depth"] or max(get_nodes(predictor)["depth"].max() for predictor in predictors),
        "max_leaves": estimator["max_leaf_nodes"],
        "min_leaf": estimator["min_samples_leaf"],
    }
    split_cache = CodeSplitCache(codes_go_left=True)
    model = build_model(
        estimator,
        [_read_tree(predictor, split_cache) for predictor in predictors],
        settings,
        combination=_COMBINATIONS[link_class],
        initial_scores=tuple(estimator.get_floats("_baseline_prediction", score_count).tolist()),
    )
    return model if estimator["is_categorical_"] is None else _encode_categories(model, estimator)


def _read_tree(predictor: ObjectView, split_cache: CodeSplitCache) -> BinaryTree:
    nodes = get_nodes(predictor)
    is_leaf = nodes["is_leaf"].astype(bool)
    code_splits = {}
    for node in np.flatnonzero(~is_leaf & nodes["is_categorical"].astype(bool)).tolist():
        bitset: Any = predictor["raw_left_cat_bitsets"][nodes["bitset_idx"][node]]
        if bitset.shape != (_BITSET_WORD_COUNT,):
            raise DamagedModelError("a categorical split has the wrong size")
        bits = np.unpackbits(bitset.astype("<u4").view(np.uint8), bitorder="little")
        code_splits[node] = split_cache.get_split(np.flatnonzero(bits))
    return BinaryTree(
        left_children=np.where(is_leaf, NO_CHILD, nodes["left"].astype(np.int64)),
        right_children=nodes["right"].astype(np.int64),
        feature_indices=nodes["feature_idx"].astype(np.int64),
        thresholds=nodes["num_threshold"].astype(np.float64),
        missing_goes_left=nodes["missing_go_to_left"].astype(bool),
        code_splits=code_splits,
        weights=nodes["count"].astype(np.float64),  # rows, whatever their sample weights
        # Only the leaves' values have the learning rate applied.
        values=np.where(is_leaf, nodes["value"].astype(np.float64), np.nan)[:, np.newaxis],
    )


def _encode_categories(model: BinaryModel, estimator: ObjectView) -> BinaryModel:
    """Return `model` behind the estimator's preprocessor, which encodes categorical columns and puts them first."""
    is_categorical = estimator.get_floats("is_categorical_", len(model.features)).astype(bool)
    transformers = {
        name: transformer for name, transformer, _ in estimator.get_object("_preprocessor")["transformers_"]
    }
    columns = FeatureMatrix.from_columns(len(is_categorical))
    encoder_step = Step("", view_object(transformers["encoder"]))
    codes = trace_ordinal_encoder(encoder_step, columns.select_columns(np.flatnonzero(is_categorical)))
    numbers = columns.select_columns(np.flatnonzero(~is_categorical))
    return compose_model(model, (*codes.traces, *numbers.traces), estimator, estimator)
