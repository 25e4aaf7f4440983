"""A boosted ensemble: the sum of its trees' scores, which a link turns into a prediction. It needs no training data."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.model.decision_rule import select_classes
from dtviewer.model.ensembles.ensemble import EnsembleMember
from dtviewer.model.ensembles.registry import EnsembleType
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.tree.merging import concatenate_predictors
from dtviewer.model.tree.predictor import NodeAssignments, TreePredictor
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress, map_parallel

_BATCH_PAIR_COUNT = 65_536  # pairs of a row and a tree that are routed together
_MAX_SERIAL_BATCH_COUNT = 4
_MAX_SCORE_CELL_COUNT = 1_000_000


class Link(Enum):
    """How scores become a prediction."""

    IDENTITY = auto()  # the one output is the predicted number
    LOG = auto()  # the one output is the logarithm of the predicted number
    LOGISTIC = auto()  # the one output is the log odds of class code 1
    SOFTMAX = auto()  # there is an output for each class

    @classmethod
    def from_class_count(cls, class_count: int) -> "Link":
        """Return the link of a target with `class_count` classes, which is 0 for numbers."""
        return {0: cls.IDENTITY, 2: cls.LOGISTIC}.get(class_count, cls.SOFTMAX)

    def compute_outputs(self, scores: Floats) -> Floats:
        """Return the number or the probability of each of `scores`, shape (output_count, row_count)."""
        if self is Link.IDENTITY:
            return scores
        if self is Link.LOG:
            return np.exp(scores)
        if self is Link.LOGISTIC:
            with np.errstate(over="ignore"):  # an infinite denominator gives the right limit
                return np.asarray(1 / (1 + np.exp(-scores)))
        outputs = scores - scores.max(axis=0)
        np.exp(outputs, out=outputs)
        outputs /= outputs.sum(axis=0)
        return np.asarray(outputs)

    def compute_estimates(self, scores: Floats) -> Floats:
        """Return class probabilities, shape (row_count, class_count), or numbers, shape (row_count, 1)."""
        outputs = self.compute_outputs(scores)
        if self is Link.LOGISTIC:
            return np.column_stack([self.compute_outputs(-scores[0]), outputs[0]])
        return outputs.T.copy()


@dataclass(frozen=True, eq=False)
class BoostedMember(EnsembleMember):
    """A tree of a boosted ensemble. A row that stops at a node has that node's score added to one output."""

    tree: Tree
    node_scores: Floats  # with the learning rate applied
    node_outputs: Ints
    node_weights: Floats  # the sample weight of all training rows at each node, whichever weights grew the tree
    weighted_error: float | None = None  # this and the next are AdaBoost's
    alpha: float | None = None  # ½ ln((1 − error) / error) for two classes, times the learning rate

    def get_node_scores(self, output: int) -> Floats:
        """Return what each node adds to `output`."""
        return np.where(self.node_outputs == output, self.node_scores, 0.0)

    def add_scores(self, assignments: NodeAssignments, scores: Floats) -> None:
        """Add the scores of the nodes in `assignments` to the contiguous `scores`, shape (output_count, row_count)."""
        if not self.predictor.fractional_routing and self.node_outputs.min() == self.node_outputs.max():
            scores[self.node_outputs[0]] += self.node_scores.take(assignments.nodes)  # several times as fast
            return
        cells = self.node_outputs[assignments.nodes] * scores.shape[1] + assignments.input_indices
        np.add.at(scores.ravel(), cells, self.node_scores[assignments.nodes] * assignments.fractions)


@dataclass(frozen=True, eq=False)
class _MergedMembers:
    """All members as one array of nodes, so that a batch of rows passes through them in one call."""

    predictor: TreePredictor
    roots: Ints
    node_scores: Floats
    node_outputs: Ints


@dataclass(frozen=True, eq=False)
class BoostedEnsemble:
    """The `Ensemble` of gradient boosting and AdaBoost. `members` are in the order of their rounds."""

    ensemble_type: EnsembleType
    members: tuple[BoostedMember, ...]
    trees_per_round: int
    initial_scores: Floats  # shape (output_count,)
    link: Link
    costs: Floats  # they select the class, and do not affect the probabilities

    @property
    def round_count(self) -> int:
        """The number of rounds."""
        return len(self.members) // self.trees_per_round

    def truncate(self, round_count: int) -> "BoostedEnsemble":
        """Return the ensemble of the first `round_count` rounds. With 0 it predicts from `initial_scores`."""
        if round_count >= self.round_count:
            return self
        return replace(self, members=self.members[: round_count * self.trees_per_round])

    def compute_scores(self, values: Floats, rows: Ints, progress: Progress, thread_count: int | None = None) -> Floats:
        """Return the scores of `rows`, shape (output_count, row_count). `thread_count=None` allows every core."""
        scores = np.repeat(self.initial_scores[:, np.newaxis], len(rows), axis=1)
        if not self.members:
            return scores
        merged = self._merged_members
        batch_size = max(1, _BATCH_PAIR_COUNT // len(self.members))

        def add_batch_scores(start: int) -> None:
            batch_rows = rows[start : start + batch_size]
            row_count = len(batch_rows)
            start_nodes = np.repeat(merged.roots, row_count)
            assignments = merged.predictor.route_rows(
                values, np.tile(batch_rows, len(merged.roots)), progress, start_nodes
            )
            cells = merged.node_outputs[assignments.nodes] * row_count + assignments.input_indices % row_count
            increments = merged.node_scores[assignments.nodes] * assignments.fractions
            sums = np.bincount(cells, increments, len(scores) * row_count)
            scores[:, start : start + row_count] += sums.reshape(len(scores), row_count)

        starts = range(0, len(rows), batch_size)
        if len(starts) <= _MAX_SERIAL_BATCH_COUNT:
            thread_count = 1
        map_parallel(add_batch_scores, starts, progress, thread_count=thread_count)
        return scores

    def iterate_scores(self, values: Floats, rows: Ints, progress: Progress, first_round: int = 0) -> Iterator[Floats]:
        """Yield the scores of `rows` after `first_round` rounds, and after each later one, in one reused array."""
        scores = self.truncate(first_round).compute_scores(values, rows, progress, thread_count=1)
        if first_round <= self.round_count:
            yield scores
        for index in range(first_round * self.trees_per_round, len(self.members)):
            member = self.members[index]
            member.add_scores(member.predictor.route_rows(values, rows, progress), scores)
            if (index + 1) % self.trees_per_round == 0:
                yield scores

    def predict_estimates(self, values: Floats, rows: Ints, progress: Progress) -> Floats:
        """Return class probabilities, shape (row_count, class_count), or numbers, shape (row_count, 1)."""
        return self.link.compute_estimates(self.compute_scores(values, rows, progress))

    def predict(self, values: Floats, rows: Ints, progress: Progress, thread_count: int | None = 1) -> Floats:
        """Return the predicted class code or number for each of `rows`."""
        predictions = np.empty(len(rows))
        batch_size = _MAX_SCORE_CELL_COUNT // len(self.initial_scores)
        for start in range(0, len(rows), batch_size):
            batch = slice(start, start + batch_size)
            estimates = self.link.compute_estimates(self.compute_scores(values, rows[batch], progress, thread_count))
            is_regression = self.link in (Link.IDENTITY, Link.LOG)
            predictions[batch] = estimates[:, 0] if is_regression else select_classes(estimates, self.costs)
        return predictions

    @cached_property
    def _merged_members(self) -> _MergedMembers:
        predictor, roots = concatenate_predictors([member.predictor for member in self.members])
        return _MergedMembers(
            predictor=predictor,
            roots=roots,
            node_scores=np.concatenate([member.node_scores for member in self.members]),
            node_outputs=np.concatenate([member.node_outputs for member in self.members]),
        )


def get_boosted_ensemble(model: FittedModel) -> BoostedEnsemble | None:
    """Return the ensemble of `model` if it is boosted, and otherwise None."""
    return model.ensemble if isinstance(model.ensemble, BoostedEnsemble) else None
