"""Recognizing how a document's model combines its trees."""

from itertools import zip_longest
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement

from dtviewer.formatting import quote_text
from dtviewer.model.importers.imported_model import Combination
from dtviewer.model.importers.limits import DamagedModelError, check_model_size
from dtviewer.model.importers.pmml.data_dictionary import DataColumn
from dtviewer.model.importers.pmml.decision_rules import ProbabilityLink, read_decision_rule
from dtviewer.model.importers.pmml.elements import UnsupportedPmmlError, require_attribute
from dtviewer.model.importers.pmml.scope import Scope
from dtviewer.model.importers.pmml.scores import (
    Score,
    ScoreChain,
    add_scores,
    read_outputs,
    read_rescaling,
    read_score,
    read_score_chain,
)
from dtviewer.model.importers.pmml.segments import Segmentation, create_model_error, read_segmentation
from dtviewer.model.importers.pmml.tree_models import TreeSource


class CombinedTrees(NamedTuple):
    """The trees of a model, which have not been read yet. The other fields are as in `ImportedModel`."""

    combination: Combination
    sources: list[TreeSource]
    initial_scores: tuple[float, ...] = ()


def read_regressor(model: Element, scope: Scope) -> CombinedTrees:
    """Return the trees of the regression `model`."""
    segmentation = read_segmentation(model, scope) if model.tag == "MiningModel" else None
    if segmentation and segmentation.method == "modelChain":
        chain = read_score_chain(segmentation)
        is_rescaled = {read_rescaling(model), read_rescaling(chain.regression_model)} != {(1.0, 0.0)}
        if chain.normalization == "exp" and len(chain.scores) == 1 and not is_rescaled:
            return _interleave_scores(chain.scores, scope, Combination.EXPONENTIAL_OF_SUM)
    score = read_score(model, scope)
    if segmentation and not (segmentation.is_average and segmentation.has_equal_weights):
        return _interleave_scores([score], scope, Combination.SUM)
    # Each tree predicts on the target's own scale.
    tree_count = len(score.trees)
    sources = [tree._replace(factor=_undo_mean(tree.factor, tree_count), offset=score.constant) for tree in score.trees]
    return CombinedTrees(Combination.MEAN if segmentation else Combination.SINGLE_TREE, sources)


def _undo_mean(factor: float, tree_count: int) -> float:
    """Return `factor` times `tree_count`, without the rounding error of a plain mean's factor."""
    return 1.0 if factor == 1 / tree_count else factor * tree_count


def read_classifier(model: Element, scope: Scope, target: DataColumn) -> CombinedTrees:
    """Return the trees of the classification `model`. `target` gains any classes that a model chain names."""
    if model.tag == "TreeModel":
        return CombinedTrees(Combination.SINGLE_TREE, [TreeSource(model, scope)])
    segmentation = read_segmentation(model, scope)
    if segmentation.method != "modelChain":
        return _read_forest(segmentation)
    if segmentation.segments[-1].model.tag == "TreeModel":
        return _read_decision_chain(segmentation, scope, target)
    return _read_class_scores(read_score_chain(segmentation), scope, target)


def _read_forest(segmentation: Segmentation) -> CombinedTrees:
    combination = _select_vote(segmentation)
    sources = []
    for segment in segmentation.segments:
        if segment.model.tag not in ("TreeModel", "MiningModel"):
            raise create_model_error(segment.model)
        if segment.model.tag != "TreeModel" or segment.model.get("functionName") != "classification":
            raise UnsupportedPmmlError("a vote among models that are not classification trees")
        vote_weight = segment.weight if combination is Combination.WEIGHTED_VOTE else 1.0
        sources.append(TreeSource(segment.model, segment.scope, vote_weight, skips_null=segmentation.skips_null))
    return CombinedTrees(combination, sources)


def _select_vote(segmentation: Segmentation) -> Combination:
    if segmentation.method in ("majorityVote", "weightedMajorityVote"):
        return Combination.MAJORITY_VOTE if segmentation.has_equal_weights else Combination.WEIGHTED_VOTE
    if segmentation.is_average and segmentation.has_equal_weights:
        return Combination.MEAN
    raise segmentation.create_method_error()


def _read_class_scores(chain: ScoreChain, scope: Scope, target: DataColumn) -> CombinedTrees:
    tables = chain.regression_model.findall("RegressionTable")
    codes = _find_class_codes([require_attribute(table, "targetCategory") for table in tables], target)
    if chain.normalization == "logit" and len(codes) == 2:
        # The first table has the log odds of its class, and the other class has the remaining probability.
        scores = [chain.scores[0].scale(1.0 if codes[0] == 1 else -1.0)]
    elif chain.normalization == "softmax":
        scores = _reduce_softmax_scores([chain.scores[codes.index(code)] for code in range(len(codes))])
    else:
        raise UnsupportedPmmlError(
            f"the normalizationMethod {quote_text(chain.normalization)} for {len(codes)} classes"
        )
    return _interleave_scores(scores, scope, Combination.SUM)


def _find_class_codes(class_texts: list[str], target: DataColumn) -> list[int]:
    """Return the code of each of `class_texts`. Raise `Error` unless they name each class of `target` once."""
    check_model_size(class_count=len(class_texts))
    codes = list(map(target.add_category_text, class_texts))
    if len(codes) < 2 or sorted(codes) != list(range(len(target.category_codes))):
        raise DamagedModelError("the end of its model chain does not match its classes")
    return codes


def _reduce_softmax_scores(scores: list[Score]) -> list[Score]:
    """Return `scores`, which are by class, or for two classes the log odds of the second."""
    return [add_scores([scores[1], scores[0].scale(-1.0)])] if len(scores) == 2 else scores


def _read_decision_chain(segmentation: Segmentation, scope: Scope, target: DataColumn) -> CombinedTrees:
    """Return the trees of a chain that dtviewer exported, which ends in its decision rule."""
    *segments, last_segment = segmentation.segments
    rule = read_decision_rule(last_segment.model)
    codes = _find_class_codes(rule.class_texts, target)
    error = UnsupportedPmmlError("a modelChain that ends in a TreeModel")
    if codes != sorted(codes):
        raise error
    if rule.link is not ProbabilityLink.IDENTITY:
        outputs = read_outputs(segments)
        if not outputs.keys() >= set(rule.input_names):
            raise error
        scores = _reduce_softmax_scores([outputs[name] for name in rule.input_names])
        return _interleave_scores(scores, scope, Combination.SUM)
    if len(segments) != 1:
        raise error
    forest, forest_scope, _ = segments[0]
    probability_fields = forest.findall("Output/OutputField[@feature='probability']")
    classes_by_name = {field.get("name"): field.get("value") for field in probability_fields}
    if forest.tag != "MiningModel" or list(map(classes_by_name.get, rule.input_names)) != rule.class_texts:
        raise error
    forest_segmentation = read_segmentation(forest, forest_scope)
    if not forest_segmentation.has_equal_weights:
        raise error
    return _read_forest(forest_segmentation)


def _interleave_scores(scores: list[Score], scope: Scope, combination: Combination) -> CombinedTrees:
    """Return the trees in rounds of one for each of `scores`. A score with fewer trees gets leaves that add 0."""
    check_model_size(tree_count=len(scores) * max(len(score.trees) for score in scores))
    empty_tree = Element("TreeModel")
    SubElement(SubElement(empty_tree, "Node", score="0", recordCount="0"), "True")
    rounds = zip_longest(*(score.trees for score in scores), fillvalue=TreeSource(empty_tree, scope))
    sources = [source for round_sources in rounds for source in round_sources]
    return CombinedTrees(combination, sources, tuple(score.constant for score in scores))
