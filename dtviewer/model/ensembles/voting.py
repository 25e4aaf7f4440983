"""An ensemble whose trees vote with equal weight, and the accumulation of their votes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.model.decision_rule import (
    select_classes,
)
from dtviewer.model.ensembles.ensemble import EnsembleMember
from dtviewer.model.ensembles.registry import EnsembleType
from dtviewer.model.tree.node_weights import NodeWeights
from dtviewer.model.tree.predictor import NodeAssignments, TreePredictor
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress, get_cpu_count, map_parallel

_BATCH_CELL_COUNT = 1_000_000
_BATCH_ROW_COUNT = 50_000
_MAX_SERIAL_ROW_COUNT = 2_000
_FRACTIONAL_BATCH_DIVISOR = 8  # a fractionally routed row can reach many leaves


class VoteAccumulator:
    """Holds, by row, the votes for each class, or for regression the sum of the predictions."""

    def __init__(
        self, row_count: int, class_count: int, costs: Floats, *, use_soft_voting: bool, is_compact: bool
    ) -> None:
        """`class_count` is 0 for regression. `costs` are relative, by class, and empty if all are equal.

        With `is_compact`, the votes for classes have single precision.
        """
        self._is_regression = class_count == 0
        self._uses_soft_voting = use_soft_voting and not self._is_regression
        self._costs = costs
        vote_dtype = np.float32 if is_compact and not self._is_regression else np.float64
        self.votes = np.zeros((row_count, class_count or 1), vote_dtype)
        self.voter_counts = np.zeros(row_count, np.int32)

    def add_votes(self, predictor: TreePredictor, assignments: NodeAssignments, rows: Ints, progress: Progress) -> None:
        """Add one tree's votes for `rows`, whose terminal nodes are `assignments`."""
        self.voter_counts[rows] += 1
        if self._uses_soft_voting:
            predictor.add_class_fractions(
                assignments._replace(input_indices=rows[assignments.input_indices]), self.votes, progress
            )
        elif self._is_regression:
            self.votes[rows, 0] += predictor.compute_predictions(assignments, len(rows), progress)
        else:
            self.votes[rows, predictor.compute_predictions(assignments, len(rows), progress).astype(np.int64)] += 1

    def compute_estimates(self, rows: Ints) -> Floats:
        """Return vote fractions, shape (row_count, class_count), or mean predictions, shape (row_count, 1)."""
        votes = self.votes[rows].astype(np.float64, copy=False)
        totals = self.voter_counts[rows] if self._is_regression else votes.sum(axis=1)
        return np.asarray(votes / totals[:, np.newaxis])

    def compute_predictions(self, rows: Ints) -> Floats:
        """Return the minimum-cost class code, or the mean prediction, for each of `rows`."""
        if self._is_regression:
            return self.compute_estimates(rows)[:, 0]
        batches = np.array_split(rows, len(rows) * self.votes.shape[1] // _BATCH_CELL_COUNT + 1)
        batch_predictions = [select_classes(self.compute_estimates(batch), self._costs) for batch in batches]
        return np.concatenate(batch_predictions)


@dataclass(frozen=True, eq=False)
class VotingMember(EnsembleMember):
    """A tree that votes, with the node weights that its SHAP values need."""

    node_weights: NodeWeights

    @classmethod
    def from_tree(cls, tree: Tree, /, **subclass_fields: Any) -> Self:
        """Return the compact form of `tree`."""
        return super().from_tree(tree, node_weights=NodeWeights.from_tree(tree), **subclass_fields)


@dataclass(frozen=True, eq=False)
class VotingEnsemble:
    """An `Ensemble` that predicts its members' vote, or for regression their mean. It needs no training data."""

    ensemble_type: EnsembleType
    members: tuple[VotingMember, ...]
    uses_soft_voting: bool

    @property
    def costs(self) -> Floats:
        """The members' costs for soft voting. With hard voting, each member's vote already accounts for them."""
        return self.members[0].predictor.costs if self.uses_soft_voting else np.empty(0)

    def compute_node_votes(self, member: VotingMember, class_code: int | None) -> Floats:
        """Return each node's vote for `class_code`, or for regression, where that is None, its mean."""
        if class_code is None or self.uses_soft_voting:
            return member.predictor.compute_node_estimates(class_code)
        return np.where(member.predictor.predictions == class_code, 1.0, 0.0)

    def create_vote_accumulator(self, row_count: int, *, is_compact: bool = True) -> VoteAccumulator:
        """Return an empty accumulator for `row_count` rows, with the ensemble's voting method.

        `is_compact` halves the memory for the votes of a whole table, and leaves rounding errors of about 1e-7.
        """
        class_count = self.members[0].predictor.class_count
        return VoteAccumulator(
            row_count, class_count, self.costs, use_soft_voting=self.uses_soft_voting, is_compact=is_compact
        )

    def predict(self, values: Floats, rows: Ints, progress: Progress, thread_count: int | None = 1) -> Floats:
        """Return the predicted class code or value for each of `rows`."""
        return self._aggregate_votes(VoteAccumulator.compute_predictions, values, rows, progress, thread_count)

    def predict_estimates(self, values: Floats, rows: Ints, progress: Progress) -> Floats:
        """Return class probabilities, shape (row_count, class_count), or means, shape (row_count, 1)."""
        return self._aggregate_votes(VoteAccumulator.compute_estimates, values, rows, progress, None)

    def _aggregate_votes(
        self,
        read_votes: Callable[[VoteAccumulator, Ints], Floats],
        values: Floats,
        rows: Ints,
        progress: Progress,
        thread_count: int | None,
    ) -> Floats:
        """Accumulate every member's votes on `rows` in batches, and concatenate what `read_votes` returns."""

        def count_votes(batch_rows: Ints) -> Floats:
            accumulator = self.create_vote_accumulator(len(batch_rows), is_compact=False)
            indices = np.arange(len(batch_rows))
            for member in self.members:
                assignments = member.predictor.route_rows(values, batch_rows, progress)
                accumulator.add_votes(member.predictor, assignments, indices, progress)
            return read_votes(accumulator, indices)

        batch_size = _BATCH_ROW_COUNT
        if self.members[0].predictor.fractional_routing:
            batch_size //= _FRACTIONAL_BATCH_DIVISOR
        min_batch_count = get_cpu_count() if len(rows) > _MAX_SERIAL_ROW_COUNT else 1
        batch_count = max(len(rows) // batch_size + 1, min_batch_count)
        if batch_count == 1:
            thread_count = 1
        batches = np.array_split(rows, batch_count)
        return np.concatenate(map_parallel(count_votes, batches, progress, thread_count=thread_count))
