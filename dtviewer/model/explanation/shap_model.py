"""Any model's output for one class as a constant plus a sum of trees, which is the form that SHAP explains."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from dtviewer import memory
from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.errors import NotAdditiveError
from dtviewer.model.ensembles.boosting import BoostedEnsemble, Link
from dtviewer.model.ensembles.voting import VotingEnsemble
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.tree.node_weights import NodeWeights
from dtviewer.model.tree.predictor import TreePredictor
from dtviewer.progress import Progress

_BYTES_PER_NODE = 20  # its value, and the cover and the child count that the explainer adds
_ROUTING_BATCH_ROW_COUNT = 4_096  # a row with many missing values may reach every leaf
_DIVIDED_VOTE_MESSAGE = (
    "With hard voting, a row that C4.5 divides at a missing value has no exact SHAP values, "
    "because a tree's vote is not a sum over its leaves. Choose soft voting."
)
_SURROGATE_MESSAGE = "A row that a missing value sends to the surrogate splits of a node has no exact SHAP values."


class OutputScale(Enum):
    """What a row's SHAP values and the base value sum to."""

    VALUE = auto()  # the predicted number
    LOG_VALUE = auto()  # its natural logarithm
    PROBABILITY = auto()  # of the explained class
    LOG_ODDS = auto()  # of the explained class, which is one of two
    SOFTMAX_SCORE = auto()  # the explained class's log probability, plus a term that every class shares


_LINK_SCALES = {
    Link.IDENTITY: OutputScale.VALUE,
    Link.LOG: OutputScale.LOG_VALUE,
    Link.LOGISTIC: OutputScale.LOG_ODDS,
    Link.SOFTMAX: OutputScale.SOFTMAX_SCORE,
}


class AdditiveTree(NamedTuple):
    """One term of an additive model."""

    predictor: TreePredictor  # routes the rows
    background: NodeWeights  # divides a row at the splits on attributes that are left out
    node_values: Floats  # by node: the term for a row that stops there


@dataclass(frozen=True, eq=False, kw_only=True)
class AdditiveModel:
    """An output that is `initial_score` plus, for each of `trees`, the value of the nodes where a row stops."""

    initial_score: float
    trees: Sequence[AdditiveTree]
    scale: OutputScale
    uses_hard_voting: bool = False  # if so, the sum is not the output for a row that is divided among nodes

    def require_additive_rows(self, values: Floats, rows: Ints, progress: Progress) -> None:
        """Raise `Error` unless the sum is the model's output for each of `rows`. `values` is [attribute, row]."""
        if any(tree.predictor.needs_surrogates(values, rows, progress).any() for tree in self.trees):
            raise NotAdditiveError(_SURROGATE_MESSAGE)
        if not self.uses_hard_voting:
            return
        dividing_predictors = [tree.predictor for tree in self.trees if tree.predictor.fractional_routing]
        for predictor in dividing_predictors:
            for start in range(0, len(rows), _ROUTING_BATCH_ROW_COUNT):
                batch_rows = rows[start : start + _ROUTING_BATCH_ROW_COUNT]
                if len(predictor.route_rows(values, batch_rows, progress).nodes) > len(batch_rows):
                    raise NotAdditiveError(_DIVIDED_VOTE_MESSAGE)


def build_additive_model(model: FittedModel, class_code: int | None, progress: Progress) -> AdditiveModel:
    """Return the output of `model` for the class `class_code`, which is None for regression, as a sum of trees.

    Raises `Error` if the model is not such a sum, or if the result does not fit in memory.
    """
    ensemble = model.ensemble
    scale = OutputScale.VALUE if class_code is None else OutputScale.PROBABILITY
    if ensemble is None:
        predictor = model.tree.predictor
        tree = AdditiveTree(predictor, NodeWeights.from_tree(model.tree), predictor.compute_node_estimates(class_code))
        return AdditiveModel(initial_score=0.0, trees=[tree], scale=scale)

    node_count = sum(len(member.predictor.routing_nodes) for member in ensemble.members)
    format_advice = memory.create_advice_formatter(len(ensemble.members), "trees")
    memory.require_available(_BYTES_PER_NODE * node_count, "The SHAP values", format_advice)
    if isinstance(ensemble, VotingEnsemble):
        return _describe_voting(ensemble, class_code, scale, progress)
    if isinstance(ensemble, BoostedEnsemble):
        return _describe_boosting(ensemble, class_code, progress)
    raise NotAdditiveError(f"This {model.noun} is not a sum of trees, so it has no exact SHAP values.")


def _describe_voting(
    ensemble: VotingEnsemble, class_code: int | None, scale: OutputScale, progress: Progress
) -> AdditiveModel:
    """Return the mean of the members' votes for `class_code`, or of their estimates."""
    uses_hard_voting = class_code is not None and not ensemble.uses_soft_voting
    trees = []
    for member in ensemble.members:
        progress.check_cancelled()
        votes = ensemble.compute_node_votes(member, class_code)
        trees.append(AdditiveTree(member.predictor, member.node_weights, votes / len(ensemble.members)))
    return AdditiveModel(initial_score=0.0, trees=trees, scale=scale, uses_hard_voting=uses_hard_voting)


def _describe_boosting(ensemble: BoostedEnsemble, class_code: int | None, progress: Progress) -> AdditiveModel:
    """Return the score of `class_code`, before the link. The background is the plain sample weights in every round."""
    output = class_code if class_code and ensemble.link is Link.SOFTMAX else 0
    # The one output of two classes is the log odds of class code 1.
    sign = -1.0 if ensemble.link is Link.LOGISTIC and class_code == 0 else 1.0
    trees = []
    for member in ensemble.members:
        progress.check_cancelled()
        node_scores = member.get_node_scores(output)
        if node_scores.any():
            background = NodeWeights.from_tree(member.tree, member.node_weights)
            trees.append(AdditiveTree(member.predictor, background, sign * node_scores))
    initial_score = sign * float(ensemble.initial_scores[output])
    return AdditiveModel(initial_score=initial_score, trees=trees, scale=_LINK_SCALES[ensemble.link])
