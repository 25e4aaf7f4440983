"""Any ensemble as sums of regression trees, from which a program other than dtviewer can compute its predictions."""

from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Column, Floats, Ints, Mask
from dtviewer.data.source_table import ColumnType
from dtviewer.model.ensembles.boosting import BoostedMember, Link, get_boosted_ensemble
from dtviewer.model.ensembles.ensemble import EnsembleMember
from dtviewer.model.ensembles.voting import VotingEnsemble, VotingMember
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.kernels.arrays import CLASS_WEIGHT, NODE
from dtviewer.model.kernels.codes import COLLAPSED, LEAF, MULTIWAY
from dtviewer.model.tree.predictor import TreePredictor, concatenate_ranges
from dtviewer.model.tree.tree import Tree

_SCORE_COLUMN = Column("score", ColumnType.NUMBER)


class ScoreLink(Enum):
    """The function from the summed scores to the prediction or the class probabilities."""

    IDENTITY = auto()  # the one score is the prediction
    EXPONENTIAL = auto()  # the one score is the logarithm of the prediction
    MEAN = auto()  # the one score is the sum of the members' predictions
    BINARY_VOTE = auto()  # the one score is the votes for class code 1
    VOTE = auto()  # each class has a score, which is its votes
    LOGISTIC = auto()  # the one score is the log odds of class code 1
    SOFTMAX = auto()


_BOOSTING_LINKS = {
    Link.IDENTITY: ScoreLink.IDENTITY,
    Link.LOG: ScoreLink.EXPONENTIAL,
    Link.LOGISTIC: ScoreLink.LOGISTIC,
    Link.SOFTMAX: ScoreLink.SOFTMAX,
}


class ScoreTerm(NamedTuple):
    """What one member adds to the score `output`: `node_scores` at the node of `tree` where a row stops."""

    output: int
    tree: Tree  # has only what routing needs
    node_scores: Floats
    leaf_mask: Mask  # the nodes that add one score to all their rows, so that no split below them matters

    @property
    def leaf_count(self) -> int:
        """The number of leaves of `build_score_tree()`."""
        return int(self.leaf_mask[0]) + int((self.leaf_mask & ~self.leaf_mask[self.tree.nodes["parent"]])[1:].sum())

    def build_score_tree(self) -> Tree:
        """Return the smallest regression tree that predicts this term."""
        nodes = self.tree.nodes.copy()
        nodes["prediction"] = self.node_scores
        return replace(self.tree, nodes=nodes).prune_nodes(self.leaf_mask, COLLAPSED)


class AdditiveForm:
    """The ensemble of `model` as `initial_scores`, shape (output_count,), the terms added to them, and a `link`."""

    def __init__(self, model: FittedModel) -> None:
        self._attributes = model.attributes
        self._ensemble = model.require_ensemble()
        self._trees_per_round = 1
        class_count = len(model.target.labels)
        if boosted_ensemble := get_boosted_ensemble(model):
            self.link = _BOOSTING_LINKS[boosted_ensemble.link]
            self.initial_scores = boosted_ensemble.initial_scores
            self._trees_per_round = boosted_ensemble.trees_per_round
        elif model.is_regression:
            self.link = ScoreLink.MEAN
            self.initial_scores = np.zeros(1)
        elif class_count == 2:
            self.link = ScoreLink.BINARY_VOTE
            self.initial_scores = np.zeros(1)
        else:
            self.link = ScoreLink.VOTE
            self.initial_scores = np.zeros(class_count)

    @property
    def round_count(self) -> int:
        """The ensemble's size, as the setting `trees` counts it."""
        return len(self._ensemble.members) // self._trees_per_round

    def iterate_terms(self, round_index: int) -> Iterator[ScoreTerm]:
        """Yield the terms of the members of one round, except those that are always zero."""
        start = round_index * self._trees_per_round
        for member in self._ensemble.members[start : start + self._trees_per_round]:
            tree = build_routing_tree(member.predictor, self._attributes)
            for output in range(len(self.initial_scores)):
                node_scores = self._get_node_scores(member, output)
                if node_scores.any():
                    yield _create_term(output, tree, node_scores)

    def _get_node_scores(self, member: EnsembleMember, output: int) -> Floats:
        """Return what each node of `member` adds to the score `output`."""
        if isinstance(member, BoostedMember):
            return member.get_node_scores(output)
        assert isinstance(self._ensemble, VotingEnsemble) and isinstance(member, VotingMember)
        class_code = {ScoreLink.MEAN: None, ScoreLink.BINARY_VOTE: 1}.get(self.link, output)
        return self._ensemble.compute_node_votes(member, class_code)


def build_routing_tree(predictor: TreePredictor, attributes: tuple[Column, ...]) -> Tree:
    """Return a regression tree with the splits of `predictor`, no predictions, and only the weights that C4.5 needs."""
    routing_nodes = predictor.routing_nodes
    nodes = np.zeros(len(routing_nodes), NODE)
    for field_name in routing_nodes.dtype.names or ():
        nodes[field_name] = routing_nodes[field_name]
    # Siblings are contiguous, so a split's children end where another's begin.
    splits = np.flatnonzero(nodes["split_type"] != LEAF)
    splits = splits[np.argsort(nodes["first_child"][splits])]
    child_counts = np.diff(nodes["first_child"][splits], append=len(nodes))
    nodes["child_count"][splits] = child_counts
    if predictor.fractional_routing:
        nodes["adjusted_weight"] = predictor.fractional_routing.adjusted_weights
    nodes["parent"][0] = -1
    nodes["parent"][1:] = np.repeat(splits, child_counts)
    level: Ints = np.zeros(1, np.int64)
    depth = 0
    while len(level):
        nodes["depth"][level] = depth
        level = concatenate_ranges(nodes["first_child"][level], nodes["child_count"][level])
        depth += 1
    return Tree(attributes, _SCORE_COLUMN, nodes, np.empty(0, CLASS_WEIGHT), predictor.routes, costs=np.empty(0))


def _create_term(output: int, tree: Tree, node_scores: Floats) -> ScoreTerm:
    """Return the term of `node_scores`, with the subtrees marked in which every row gets the same score."""
    nodes = tree.nodes
    can_be_terminal = tree.is_leaf | (nodes["missing_branch"] < 0) | (nodes["split_type"] == MULTIWAY)
    min_scores = np.where(can_be_terminal, node_scores, np.inf)
    max_scores = np.where(can_be_terminal, node_scores, -np.inf)
    for level in reversed(tree.nodes_by_depth[1:]):
        np.minimum.at(min_scores, nodes["parent"][level], min_scores[level])
        np.maximum.at(max_scores, nodes["parent"][level], max_scores[level])
    leaf_mask = min_scores == max_scores
    return ScoreTerm(output, tree, np.where(leaf_mask, min_scores, node_scores), leaf_mask)
