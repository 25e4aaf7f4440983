"""Reading a LightGBM model from its text file, its `Booster` or its scikit-learn estimator."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from dtviewer.errors import Error
from dtviewer.formatting import quote_text
from dtviewer.model.ensembles.boosting import Link
from dtviewer.model.ensembles.registry import GRADIENT_BOOSTING, RANDOM_FOREST
from dtviewer.model.importers.binary_model import NO_CHILD, BinaryModel, BinaryTree
from dtviewer.model.importers.boosted_models import (
    CodeSplitCache,
    apply_link,
    clip_settings,
    name_classes,
    transform_values,
)
from dtviewer.model.importers.imported_model import Combination, ImportedModel
from dtviewer.model.importers.lightgbm.inputs import read_feature_names, read_inputs
from dtviewer.model.importers.lightgbm.text_format import ModelText, Section, parse_model_text, parse_number
from dtviewer.model.importers.lightgbm.trees import ParsedTree, parse_tree
from dtviewer.model.importers.limits import DamagedModelError, check_model_size

# These replace each leaf's value by a quantile of its residuals, but leave the values of the splits.
_QUANTILE_OBJECTIVES = ("regression_l1", "quantile", "mape")
_LINKS = {
    **dict.fromkeys(("regression", "huber", "fair", *_QUANTILE_OBJECTIVES), Link.IDENTITY),
    **dict.fromkeys(("poisson", "gamma", "tweedie"), Link.LOG),
    **dict.fromkeys(("binary", "cross_entropy", "xentropy"), Link.LOGISTIC),
    "multiclass": Link.SOFTMAX,
}
_RANKING_OBJECTIVES = ("lambdarank", "rank_xendcg")
_VERSIONS = ("v2", "v3", "v4")


class _Objective(NamedTuple):
    name: str
    link: Link
    score_scale: float  # the `sigmoid` parameter, which multiplies the sum of the trees


def read_lightgbm_file(data: bytes) -> BinaryModel:
    """Return the model in the text file whose contents are `data`. Raise `Error` if it cannot be imported."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise DamagedModelError("its text is not UTF-8") from None
    return _read_model(parse_model_text(text))


def read_lightgbm_estimator(estimator: Any) -> BinaryModel:
    """Return the model of a `Booster` or a scikit-learn estimator, with the trees that its `predict` uses."""
    class_name = type(estimator).__name__
    booster = getattr(estimator, "_Booster", estimator)
    if booster is None:
        raise Error(f"The {class_name} is not fitted.")
    if not hasattr(booster, "model_to_string") or hasattr(booster, "boosters"):
        raise Error(f"A {class_name} is not a model that dtviewer can read. Pass a Booster or a fitted estimator.")
    text = parse_model_text(booster.model_to_string())  # it stops at best_iteration
    model = _read_model(text)
    if hasattr(estimator, "classes_"):
        model = name_classes(model, estimator.classes_.tolist(), _parse_objective(text.header).name)
    return replace(model, description=replace(model.description, estimator=class_name))


@np.errstate(all="ignore")  # validation refuses any value that is not finite
def _read_model(text: ModelText) -> BinaryModel:
    header = text.header
    if header.get_text("version") not in _VERSIONS:
        raise Error(f"The model is in version {quote_text(header.get_text('version'))} of LightGBM's format.")
    objective = _parse_objective(header)
    score_count = header.get_count("num_tree_per_iteration", 1)
    parsed_trees = _parse_trees(text, objective, score_count)
    round_count = len(parsed_trees) // score_count
    is_forest = "average_output" in header
    inputs = read_inputs(text, parsed_trees)
    description = ImportedModel(
        program="LightGBM",
        columns=tuple(column for column, _ in inputs),
        has_column_names=read_feature_names(text) is not None,
        trees=(),
        settings=_select_settings(text, round_count, len(inputs), is_forest=is_forest),
    )
    features = tuple(feature for _, feature in inputs)
    trees = [parsed_tree.tree for parsed_tree in parsed_trees]
    if is_forest and objective.link is Link.IDENTITY and score_count == 1:
        description = replace(description, combination=Combination.MEAN)
        return BinaryModel(description=description, features=features, trees=tuple(trees))

    # LightGBM adds the initial score to the leaves of the first round, or of every round of a forest.
    initial_scores = np.zeros(score_count)
    if text.get_parameter("boost_from_average") != 0:
        for index in range(len(trees) if is_forest else score_count):
            trees[index] = _subtract_mean(parsed_trees[index])
            initial_scores[index % score_count] += parsed_trees[index].mean_value
    scale = objective.score_scale / round_count if is_forest else objective.score_scale
    scaled_trees = tuple(transform_values(tree, scale=scale) for tree in trees)
    model = BinaryModel(description=description, features=features, trees=scaled_trees)
    return apply_link(model, objective.link, initial_scores * scale)


def _parse_objective(header: Section) -> _Objective:
    """Return the objective. Raise `Error` unless its predictions can be reproduced exactly."""
    name, *options = (header.get_text("objective") if "objective" in header else "custom").split(" ", 10)
    if name == "custom":
        raise Error("The model has a custom objective, so it does not record how its scores become predictions.")
    if name in _RANKING_OBJECTIVES:
        raise Error(f"The model's objective is {name}, and dtviewer does not import ranking models.")
    if name not in _LINKS:
        raise Error(f"The model's objective is {quote_text(name)}, whose predictions dtviewer cannot reproduce.")
    if "sqrt" in options:
        raise Error("The model predicts the square of its trees' sum (reg_sqrt=True), which dtviewer cannot reproduce.")
    score_scale = 1.0
    if name == "binary":
        score_scale = parse_number(" ".join(options).partition("sigmoid:")[2])
        if not 0 < score_scale < math.inf:
            raise DamagedModelError("its sigmoid parameter is not a positive number")
    return _Objective(name, _LINKS[name], score_scale)


def _parse_trees(text: ModelText, objective: _Objective, score_count: int) -> Sequence[ParsedTree]:
    if not text.trees:
        raise Error("The model has no trees.")
    if "tree_sizes" in text.header:
        text.header.get_words("tree_sizes", len(text.trees))  # raises `Error` if a tree has been lost
    if len(text.trees) % score_count:
        raise DamagedModelError("its last round lacks a tree")
    check_model_size(node_count=sum(2 * section.get_count("num_leaves", 1) - 1 for section in text.trees))
    split_cache = CodeSplitCache(codes_go_left=True)
    uses_split_values = objective.name not in _QUANTILE_OBJECTIVES
    return [parse_tree(section, split_cache, uses_split_values=uses_split_values) for section in text.trees]


def _subtract_mean(parsed_tree: ParsedTree) -> BinaryTree:
    """Return the tree less its mean. The splits' values have too few digits for that, so they become means too."""
    tree = parsed_tree.tree
    is_leaf = tree.left_children[:, np.newaxis] == NO_CHILD
    return replace(tree, values=np.where(is_leaf, tree.values - parsed_tree.mean_value, np.nan))


def _select_settings(text: ModelText, round_count: int, feature_count: int, *, is_forest: bool) -> dict[str, Any]:
    """Return the nearest settings to the training parameters."""
    max_depth = text.get_parameter("max_depth")
    max_leaves = text.get_parameter("num_leaves")
    numbers = {
        "trees": round_count,
        "max_depth": max_depth if max_depth > 0 else max_leaves - 1,  # unset, ours would be the default for boosting
        "max_leaves": max_leaves,
        "min_leaf": text.get_parameter("min_data_in_leaf"),
        "sample": text.get_parameter("bagging_fraction") if text.get_parameter("bagging_freq") > 0 else 1.0,
    }
    if is_forest:
        feature_fraction = text.get_parameter("feature_fraction") * text.get_parameter("feature_fraction_bynode")
        numbers["features"] = float(np.rint(min(feature_fraction, 1) * feature_count))
    else:
        numbers["learning_rate"] = text.get_parameter("learning_rate")
        numbers["leaf_penalty"] = text.get_parameter("lambda_l2")
    ensemble_type = RANDOM_FOREST if is_forest else GRADIENT_BOOSTING
    return {"ensemble": ensemble_type.id, "algorithm": "cart", "selection": "raw", **clip_settings(numbers)}
