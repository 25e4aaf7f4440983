"""Reading an XGBoost model from its JSON or UBJSON file, its `Booster` or its scikit-learn estimator."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.errors import Error
from dtviewer.formatting import quote_text
from dtviewer.model.ensembles.boosting import Link
from dtviewer.model.ensembles.registry import GRADIENT_BOOSTING, RANDOM_FOREST
from dtviewer.model.importers.binary_model import NO_CHILD, BinaryModel, BinaryTree
from dtviewer.model.importers.boosted_models import apply_link, clip_settings, name_classes, transform_values
from dtviewer.model.importers.imported_model import Combination, ImportedModel, WeightUnit
from dtviewer.model.importers.limits import DamagedModelError, check_model_size
from dtviewer.model.importers.xgboost.inputs import read_inputs
from dtviewer.model.importers.xgboost.json_fields import JsonObject, decode_json
from dtviewer.model.importers.xgboost.trees import (
    DEFAULT_LEAF_PENALTY,
    estimate_learning_rate,
    measure_depth,
    parse_trees,
)
from dtviewer.model.importers.xgboost.ubjson import decode_ubjson

_RAW_LOGIT_OBJECTIVE = "binary:logitraw"
# These replace each leaf's value by a quantile of its residuals.
_QUANTILE_OBJECTIVES = ("reg:absoluteerror", "reg:quantileerror")
_UNIT_HESSIAN_OBJECTIVES = ("reg:squarederror", "reg:linear", *_QUANTILE_OBJECTIVES)
_LINKS = {
    **dict.fromkeys((*_UNIT_HESSIAN_OBJECTIVES, "reg:squaredlogerror", "reg:pseudohubererror"), Link.IDENTITY),
    **dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie"), Link.LOG),
    **dict.fromkeys(("binary:logistic", "reg:logistic", _RAW_LOGIT_OBJECTIVE), Link.LOGISTIC),
    **dict.fromkeys(("multi:softmax", "multi:softprob"), Link.SOFTMAX),
}
_RAW_BASE_SCORE_VERSION = [1, 3, 1]  # before it, the base score of binary:logitraw is a probability
_DEFAULT_LEARNING_RATE = 0.3
_SAMPLED_TREE_COUNT = 20  # for the settings
# By our setting: the scikit-learn estimator's parameter.
_PARAMETER_NAMES = {
    "learning_rate": "learning_rate",
    "max_depth": "max_depth",
    "max_leaves": "max_leaves",
    "sample": "subsample",
    "leaf_penalty": "reg_lambda",
}


@dataclass(frozen=True, kw_only=True)
class _Wrapper:
    """The scikit-learn estimator around a booster, which changes how it predicts."""

    parameters: Mapping[str, Any] = field(default_factory=dict)
    classes: Sequence[Any] | None = None  # None for a regressor, or if a file does not have them
    is_classifier: bool

    def get_number(self, name: str) -> float:
        """Return the numeric parameter `name`, or NaN if there is none."""
        value = self.parameters.get(name)
        try:
            return float(value) if isinstance(value, Real) else math.nan
        except OverflowError:
            return math.nan


def read_xgboost_file(data: bytes, *, is_ubjson: bool) -> BinaryModel:
    """Return the model in `data`, which predicts as the estimator or the `Booster` that saved it does."""
    document = JsonObject(decode_ubjson(data) if is_ubjson else decode_json(data))
    return _read_model(document, _read_saved_wrapper(document.get_object("learner")))


def read_xgboost_estimator(estimator: Any) -> BinaryModel:
    """Return the model of a `Booster` or a scikit-learn estimator, with the trees that its `predict` uses."""
    class_name = type(estimator).__name__
    booster = estimator
    wrapper = None
    if hasattr(estimator, "get_booster"):
        if not hasattr(estimator, "_Booster"):
            raise Error(f"The {class_name} is not fitted.")
        booster = estimator.get_booster()
        classes = estimator.classes_.tolist() if hasattr(estimator, "classes_") else None
        wrapper = _Wrapper(parameters=vars(estimator), classes=classes, is_classifier=classes is not None)
    if not hasattr(booster, "save_raw"):
        raise Error(f"A {class_name} is not a model that dtviewer can read. Pass a Booster or a fitted estimator.")
    try:
        data = bytes(booster.save_raw(raw_format="ubj"))
    except TypeError:  # before version 1.6, there is no `raw_format`
        raise Error('This XGBoost is too old. Save the model with save_model("model.json"), and open that.') from None
    except ValueError as error:
        raise Error(f"The {class_name} is not fitted.") from error
    model = _read_model(JsonObject(decode_ubjson(data)), wrapper)
    return replace(model, description=replace(model.description, estimator=class_name))


def _read_saved_wrapper(learner: JsonObject) -> _Wrapper | None:
    """Return what a file records of the estimator that saved it, or None if a `Booster` did.

    Version 1 records all its attributes, and later versions only its type.
    """
    text = JsonObject(learner.get_value("attributes", dict, {})).get_value("scikit_learn", str, "")
    if not text:
        return None
    attributes = JsonObject(decode_json(text.encode(errors="replace")))
    classes = attributes.get_value("classes_", list, [])
    if not set(map(type, classes)) <= {str, int, float, bool}:
        raise DamagedModelError("the field classes_ is invalid")
    is_classifier = bool(classes) or attributes.get_value("_estimator_type", str, "") == "classifier"
    return _Wrapper(parameters=attributes.fields, classes=classes or None, is_classifier=is_classifier)


@np.errstate(all="ignore")  # validation refuses any value that is not finite
def _read_model(document: JsonObject, wrapper: _Wrapper | None) -> BinaryModel:
    learner = document.get_object("learner")
    if "learner_train_param" in learner:
        raise Error('It holds only parameters, from save_config. Save the model with save_model("model.json").')
    objective = learner.get_object("objective").get_value("name", str)
    link = _select_link(objective, wrapper)
    base_scores = _read_base_scores(document, objective)
    booster = _Booster(learner, len(base_scores), stops_at_best_iteration=wrapper is not None)

    missing_number = wrapper.get_number("missing") if wrapper else math.nan
    inputs = read_inputs(learner, booster.tree_model, booster.trees, missing_number)
    has_custom_objective = wrapper is not None and callable(wrapper.parameters.get("objective"))
    has_unit_hessians = objective in _UNIT_HESSIAN_OBJECTIVES and not has_custom_objective
    description = ImportedModel(
        program="XGBoost",
        columns=tuple(column for column, _ in inputs),
        has_column_names=bool(learner.get_strings("feature_names")),
        trees=(),
        weight_unit=_select_row_unit(booster.trees) if has_unit_hessians else WeightUnit.COVER,
        rounds_to_float32=True,
        settings=_select_settings(booster, objective, wrapper),
    )
    model = BinaryModel(description=description, features=tuple(feature for _, feature in inputs), trees=booster.trees)
    if booster.is_forest and link is Link.IDENTITY and len(base_scores) == 1:
        # A forest's leaves are stored as corrections, divided by the number of trees.
        trees = tuple(transform_values(tree, scale=len(model.trees), offset=base_scores[0]) for tree in model.trees)
        return replace(model, description=replace(description, combination=Combination.MEAN), trees=trees)
    model = apply_link(model, link, base_scores)
    return name_classes(model, wrapper.classes, objective) if wrapper and wrapper.classes else model


def _select_link(objective: str, wrapper: _Wrapper | None) -> Link:
    """Return the link of `objective`. Raise `Error` unless its predictions can be reproduced exactly."""
    for prefix, task in (("rank:", "ranking"), ("survival:", "survival")):
        if objective.startswith(prefix):
            raise Error(f"The model's objective is {quote_text(objective)}, and dtviewer imports no {task} models.")
    if objective not in _LINKS:
        raise Error(f"The model's objective is {quote_text(objective)}, whose predictions dtviewer cannot reproduce.")
    if objective == _RAW_LOGIT_OBJECTIVE and wrapper and not wrapper.is_classifier:
        return Link.IDENTITY
    return _LINKS[objective]


def _read_base_scores(document: JsonObject, objective: str) -> Floats:
    """Return the initial score of each output. XGBoost stores it as a prediction, except for a softmax."""
    parameters = document.get_object("learner").get_object("learner_model_param")
    target_count = parameters.get_count("num_target", 1)
    if target_count > 1:
        raise Error(f"The model is multi-target, with {target_count:,} outputs, and dtviewer's models have one target.")
    score_count = max(parameters.get_count("num_class"), 1)
    check_model_size(class_count=score_count)
    texts = parameters.get_value("base_score", str).strip("[]").split(",", score_count)  # a vector from version 3.1
    try:
        scores = np.broadcast_to(np.array(texts, np.float32).astype(np.float64), score_count)
    except ValueError:
        raise DamagedModelError("the field base_score is invalid") from None
    is_raw = objective == _RAW_LOGIT_OBJECTIVE and document.get_integers("version").tolist() >= _RAW_BASE_SCORE_VERSION
    if _LINKS[objective] is Link.LOGISTIC and not is_raw:
        return np.log(scores / (1 - scores))
    return np.log(scores) if _LINKS[objective] is Link.LOG else scores


class _Booster:
    """The trees that predict, in an order in which tree i adds to output i % score_count."""

    def __init__(self, learner: JsonObject, score_count: int, *, stops_at_best_iteration: bool) -> None:
        booster = learner.get_object("gradient_booster")
        name = booster.get_value("name", str)
        if name not in ("gbtree", "dart"):
            raise Error(f"The model's booster is {quote_text(name)}, which has no trees.")
        self.tree_model = (booster.get_object("gbtree") if "gbtree" in booster else booster).get_object("model")
        tree_values = self.tree_model.get_value("trees", list)
        check_model_size(tree_count=len(tree_values))
        if not tree_values:
            raise Error("The model has no trees.")
        tree_objects = list(map(JsonObject, tree_values))
        trees = parse_trees(tree_objects)
        # Each tree as it is stored, for the settings.
        self.sampled_trees = list(zip(tree_objects[:_SAMPLED_TREE_COUNT], trees, strict=False))
        if name == "dart" or "weight_drop" in booster:
            tree_weights = booster.get_floats("weight_drop", len(trees))
            trees = [transform_values(tree, scale=weight) for tree, weight in zip(trees, tree_weights, strict=True)]

        outputs = self.tree_model.get_integers("tree_info", len(trees))
        attributes = JsonObject(learner.get_value("attributes", dict, {}))
        self.parallel_tree_count = self._count_parallel_trees(attributes)
        if stops_at_best_iteration and "best_iteration" in attributes:
            outputs = outputs[: self._count_best_trees(attributes, score_count)]
        self.trees = tuple(trees[index] for index in _interleave_outputs(outputs, score_count))
        self.trees_per_output = len(self.trees) // score_count
        self.is_forest = self.trees_per_output == self.parallel_tree_count > 1

    def _count_parallel_trees(self, attributes: JsonObject) -> int:
        """Return `num_parallel_tree`, which the model itself has only from version 1.6."""
        parameters = self.tree_model.get_object("gbtree_model_param")
        if "num_parallel_tree" not in parameters and "best_ntree_limit" in attributes:
            return attributes.get_count("best_ntree_limit") // (attributes.get_count("best_iteration") + 1)
        return parameters.get_count("num_parallel_tree", 1)

    def _count_best_trees(self, attributes: JsonObject, score_count: int) -> int:
        """Return the number of trees up to the end of the best iteration."""
        iteration_count = attributes.get_count("best_iteration") + 1
        if "iteration_indptr" not in self.tree_model:  # before version 2
            return iteration_count * self.parallel_tree_count * score_count
        boundaries = self.tree_model.get_integers("iteration_indptr")
        if iteration_count >= len(boundaries):
            raise DamagedModelError("its best_iteration is after its last round")
        return int(boundaries[iteration_count])


def _interleave_outputs(outputs: Ints, score_count: int) -> list[int]:
    """Return the indices of `outputs` in an order in which those are 0, 1, …, score_count - 1, and so on again."""
    indices = np.argsort(outputs, kind="stable")
    expected_outputs = np.repeat(np.arange(score_count), len(outputs) // score_count)
    if not len(outputs) or not np.array_equal(outputs[indices], expected_outputs):
        raise DamagedModelError("its classes do not have the same number of trees")
    return list(indices.reshape(score_count, -1).T.ravel())


def _select_row_unit(trees: Sequence[BinaryTree]) -> WeightUnit:
    """Return the unit of the cover of a loss whose second derivative is each row's weight."""
    covers = np.concatenate([tree.weights[tree.left_children == NO_CHILD] for tree in trees])
    return WeightUnit.ROWS if (covers == np.rint(covers)).all() else WeightUnit.WEIGHTED_ROWS


def _select_settings(booster: _Booster, objective: str, wrapper: _Wrapper | None) -> dict[str, Any]:
    """Return the nearest settings to the parameters of `wrapper`, or else to those that the trees imply."""
    rates = np.array([estimate_learning_rate(tree_object, tree) for tree_object, tree in booster.sampled_trees])
    rates = rates[np.isfinite(rates)] * booster.parallel_tree_count
    has_rates = len(rates) > 0 and objective not in _QUANTILE_OBJECTIVES
    numbers: dict[str, float] = {
        "trees": booster.trees_per_output / (1 if booster.is_forest else max(booster.parallel_tree_count, 1)),
        "max_depth": max(measure_depth(tree) for _, tree in booster.sampled_trees),
        "min_leaf": 1,
        "sample": 1.0,
        "learning_rate": float(f"{np.median(rates):.2g}") if has_rates else _DEFAULT_LEARNING_RATE,
        "leaf_penalty": DEFAULT_LEAF_PENALTY,
    }
    if wrapper:
        for name, parameter_name in _PARAMETER_NAMES.items():
            number = wrapper.get_number(parameter_name)
            is_unlimited = number == 0 and name in ("max_depth", "max_leaves")
            if not math.isnan(number) and not is_unlimited:
                numbers[name] = number
        if objective == _RAW_LOGIT_OBJECTIVE and wrapper.is_classifier:
            numbers["decision_threshold"] = 1 / (1 + math.exp(-0.5))  # its `predict` compares the log odds with 0.5
    if booster.is_forest:
        del numbers["learning_rate"], numbers["leaf_penalty"]
    ensemble_type = RANDOM_FOREST if booster.is_forest else GRADIENT_BOOSTING
    return {"ensemble": ensemble_type.id, "algorithm": "cart", "selection": "raw", **clip_settings(numbers)}
