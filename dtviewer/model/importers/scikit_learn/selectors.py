"""The columns that scikit-learn's feature selectors keep. Most store only the scores from which they derive them."""

from typing import Any

import numpy as np

from dtviewer.data.encoding.column import Floats, Mask
from dtviewer.model.importers.binary_model import NO_CHILD
from dtviewer.model.importers.limits import DamagedModelError
from dtviewer.model.importers.scikit_learn.decision_trees import FOREST_CLASSES, TREE_CLASSES, get_nodes, view_members
from dtviewer.model.importers.scikit_learn.object_view import ObjectView, to_indices
from dtviewer.model.importers.scikit_learn.traces import FeatureMatrix, OpaqueStepError, Step

# By class: the `mode` of the equivalent GenericUnivariateSelect, and the attribute that is its `param`.
_UNIVARIATE_MODES = {
    "SelectKBest": ("k_best", "k"),
    "SelectPercentile": ("percentile", "percentile"),
    "SelectFpr": ("fpr", "alpha"),
    "SelectFdr": ("fdr", "alpha"),
    "SelectFwe": ("fwe", "alpha"),
}
_L1_THRESHOLD = 1e-5  # SelectFromModel's default for a model whose penalty makes coefficients zero
_L1_RATIO_CLASSES = ("ElasticNet", "ElasticNetCV", "LogisticRegression", "LogisticRegressionCV")
SELECTOR_CLASSES = (
    *_UNIVARIATE_MODES,
    "GenericUnivariateSelect",
    "VarianceThreshold",
    "RFE",
    "RFECV",
    "SequentialFeatureSelector",
    "SelectFromModel",
)


def trace_selector(step: Step, inputs: FeatureMatrix) -> FeatureMatrix:
    """Return the outputs of one of `SELECTOR_CLASSES`."""
    is_selected = np.asarray(_compute_support(step, len(inputs.traces)), bool)
    if is_selected.shape != (len(inputs.traces),):
        raise DamagedModelError("a feature selector does not match its inputs")
    return inputs.select_columns(np.flatnonzero(is_selected))


def _compute_support(step: Step, input_count: int) -> Any:
    selector = step.transformer
    if selector.library_class == "SelectFromModel":
        # A live one also knows the importances of models from other packages, and any `importance_getter`.
        return (
            _select_from_model(step, input_count)
            if selector.live_object is None
            else selector.live_object.get_support()
        )
    if selector.library_class == "VarianceThreshold":
        return selector.get_floats("variances_", input_count) > selector["threshold"]
    if selector.library_class == "GenericUnivariateSelect":
        return _select_univariate(selector, selector["mode"], selector["param"], input_count)
    if selector.library_class in _UNIVARIATE_MODES:
        mode, parameter_name = _UNIVARIATE_MODES[selector.library_class]
        return _select_univariate(selector, mode, selector[parameter_name], input_count)
    return selector["support_"]


def _select_univariate(selector: ObjectView, mode: str, parameter: Any, input_count: int) -> Mask:
    if mode in ("k_best", "percentile"):
        scores = selector.get_floats("scores_", input_count)
        scores = np.where(np.isnan(scores), np.finfo(np.float64).min, scores)
        return _select_best(scores, parameter) if mode == "k_best" else _select_percentile(scores, float(parameter))
    p_values = selector.get_floats("pvalues_", input_count)
    alpha = float(parameter)
    if mode != "fdr":
        return p_values < (alpha if mode == "fpr" else alpha / input_count)
    sorted_values = np.sort(p_values)  # the Benjamini-Hochberg procedure
    is_significant = sorted_values <= alpha / input_count * np.arange(1, input_count + 1)
    return np.asarray(p_values <= sorted_values[is_significant].max(initial=-np.inf))


def _select_best(scores: Floats, count: int | str) -> Mask:
    """Return the mask of the `count` highest `scores`, or of all for "all". The later of equal scores wins."""
    is_selected = np.zeros(len(scores), bool)
    is_selected[np.argsort(scores, kind="stable")[::-1][: None if count == "all" else int(count)]] = True
    return is_selected


def _select_percentile(scores: Floats, percentage: float) -> Mask:
    """Return the mask of the highest `percentage` of `scores`. The earlier of equal scores wins."""
    if percentage == 100:
        return np.ones(len(scores), bool)
    threshold = np.percentile(scores, 100 - percentage)
    is_selected = np.asarray(scores > threshold)
    free_count = int(len(scores) * percentage / 100) - is_selected.sum()
    is_selected[np.flatnonzero(scores == threshold)[:free_count]] = True
    return is_selected


def _select_from_model(step: Step, input_count: int) -> Mask:
    """Return the support of a SelectFromModel in a file, if its estimator is a linear model, a tree or a forest."""
    selector = step.transformer
    estimator = selector.get_object("estimator_")
    has_trees = estimator.library_class in (*TREE_CLASSES, *FOREST_CLASSES)
    has_coefficients = bool(estimator.library_class) and isinstance(estimator.get("coef_"), np.ndarray)
    if selector["importance_getter"] != "auto" or not (has_trees or has_coefficients):
        raise OpaqueStepError(step.create_opaque_feature("can be traced in the loaded pipeline, but not in a file"))
    if has_trees:
        scores = _compute_impurity_importances(estimator, input_count)
    else:
        scores = np.linalg.norm(np.atleast_2d(estimator["coef_"]), selector["norm_order"], axis=0)
    is_selected = np.asarray(scores >= _compute_score_threshold(selector, estimator, scores))
    if selector["max_features"] is not None:
        is_selected[np.argsort(-scores, kind="stable")[int(selector["max_features_"]) :]] = False
    return is_selected


def _compute_impurity_importances(estimator: ObjectView, input_count: int) -> Floats:
    """Return the `feature_importances_` of a tree or a forest, in which each tree has the same weight."""
    importances = np.zeros(input_count)
    for member in view_members(estimator, estimator.get("estimators_", [estimator])):
        nodes = get_nodes(member.get_object("tree_"))
        is_split = nodes["left_child"] != NO_CHILD
        impurities = nodes["weighted_n_node_samples"] * nodes["impurity"]
        splits = nodes[is_split]
        decreases = impurities[is_split] - impurities[splits["left_child"]] - impurities[splits["right_child"]]
        if decreases.sum() > 0:
            feature_indices = to_indices(splits["feature"], input_count)
            importances += np.bincount(feature_indices, decreases, input_count) / decreases.sum()
    return np.asarray(importances / (importances.sum() or 1))


def _compute_score_threshold(selector: ObjectView, estimator: ObjectView, scores: Floats) -> float:
    """Return the `threshold` of a SelectFromModel as a number. It may be None, or text such as "1.5*mean"."""
    threshold = selector["threshold"]
    if threshold is None:
        threshold = _L1_THRESHOLD if _has_l1_penalty(estimator) else "mean"
    if not isinstance(threshold, str):
        return float(threshold)
    factor, _, statistic = threshold.rpartition("*")
    return float(factor or 1) * float(np.median(scores) if statistic.strip() == "median" else np.mean(scores))


def _has_l1_penalty(estimator: ObjectView) -> bool:
    if estimator.get("penalty") == "l1" or "Lasso" in estimator.class_name:
        return True
    l1_ratio = estimator.get("l1_ratio_", estimator.get("l1_ratio"))
    return estimator.class_name in _L1_RATIO_CLASSES and bool(np.allclose(np.asarray(l1_ratio, np.float64), 1))
