"""Bagging and random forests: many trees on bootstrap samples, and their out-of-bag scores."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from dtviewer import memory
from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.errors import Error
from dtviewer.model.config import ResolvedConfig
from dtviewer.model.ensembles.ensemble import FullMember, get_growth_key
from dtviewer.model.ensembles.min_split_tuner import TUNING_TREE_COUNT, MinSplitTuner
from dtviewer.model.ensembles.oob_ranking import MAX_RANKING_TREE_COUNT, compute_oob_placements, select_ranked_samples
from dtviewer.model.ensembles.registry import ENSEMBLE_TYPES
from dtviewer.model.ensembles.voting import VotingEnsemble, VotingMember
from dtviewer.model.evaluation.evaluation import (
    Evaluation,
    ValidationMethod,
    compute_mean_loss,
    compute_score,
)
from dtviewer.model.evaluation.placements import Placements
from dtviewer.model.evaluation.predictions import Predictions
from dtviewer.model.fitted_model import ENSEMBLE_REQUIRED_MESSAGE, FittedModel
from dtviewer.model.kernels.growth_loop import grow_nodes
from dtviewer.model.kernels.jit import select_implementation
from dtviewer.model.training.trainer import StageCache, TreeTrainer
from dtviewer.model.tree.predictor import NodeAssignments
from dtviewer.progress import Progress, get_cpu_count, map_parallel

_MEMBER_OVERHEAD_BYTES = 2_000
_GROWTH_BYTES_PER_ROW = 500
_MEMORY_SAFETY_FACTOR = 1.1
_STEPS_PER_CELL = 6  # in growing one member: about the depth of a small tree


@dataclass(frozen=True, eq=False)
class ForestMember(VotingMember):
    """A tree of a forest, with the samples that it did not draw."""

    oob_bitmask: NDArray[np.uint8]  # one bit per sample
    oob_terminal_nodes: NDArray[np.int32] | None  # by out-of-bag sample; None if any reaches several nodes

    @property
    def oob_samples(self) -> Ints:
        """The indices of the out-of-bag samples."""
        return np.flatnonzero(np.unpackbits(self.oob_bitmask).view(bool))

    def route_oob_samples(self, dataset: Dataset, progress: Progress) -> NodeAssignments:
        """Return the terminal nodes of the out-of-bag samples."""
        if self.oob_terminal_nodes is None:
            return self.predictor.route_rows(dataset.values, dataset.samples.rows[self.oob_samples], progress)
        return NodeAssignments.from_nodes(self.oob_terminal_nodes.astype(np.int64))

    def predict_oob_samples(self, dataset: Dataset, progress: Progress) -> Floats:
        """Return the prediction for each out-of-bag sample."""
        return self.predictor.compute_predictions(
            self.route_oob_samples(dataset, progress), len(self.oob_samples), progress
        )

    @property
    def byte_count(self) -> int:
        """The approximate memory that the member occupies."""
        arrays = self.impurity_decreases, self.oob_bitmask, self.oob_terminal_nodes
        return (
            self.predictor.byte_count
            + self.outline.byte_count
            + self.node_weights.byte_count
            + sum(array.nbytes for array in arrays if array is not None)
            + _MEMBER_OVERHEAD_BYTES
        )


def create_member_trainer(
    dataset: Dataset, resolved_config: ResolvedConfig, member_index: int, thread_count: int | None = 1
) -> TreeTrainer:
    """Return a trainer on the bootstrap sample of `member_index`.

    Each member has its own random stream, so it depends on neither the thread count nor the tree count.
    """
    rng = np.random.default_rng([resolved_config.seed, member_index])
    samples = dataset.canonical_samples
    draw_count = max(1, round(resolved_config.sample * len(samples)))
    bootstrap_samples = samples[rng.integers(len(samples), size=draw_count)]
    return TreeTrainer(dataset, bootstrap_samples, seed=int(rng.integers(2**32)), thread_count=thread_count)


class ForestTrainer:
    """The `EnsembleTrainer` of bagging and random forests.

    It caches the members grown for the last config, even by a cancelled job, so that only new trees are grown.
    """

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._cache = StageCache()

    def tune_config(self, resolved_config: ResolvedConfig, progress: Progress) -> ResolvedConfig:
        """Return the config with the `min_split` that minimises the out-of-bag error of its first, unpruned trees."""

        def select_min_split() -> int:
            tuner = MinSplitTuner(self._dataset, resolved_config)
            self._grow_members(resolved_config, progress, None, 0, tuner)
            return tuner.select_min_split(progress)

        if not resolved_config.tunes_min_split:
            return resolved_config
        min_split = self._cache.get_or_compute("min_split", get_growth_key(resolved_config), select_min_split)
        return replace(resolved_config, min_split=min_split)

    def grow_ensemble(
        self,
        resolved_config: ResolvedConfig,
        progress: Progress,
        *,
        displayed_index: int = 0,
        thread_count: int | None = None,
    ) -> "Forest":
        """Grow the forest, and cache the full tree of the member at `displayed_index`."""
        displayed_index = min(displayed_index, resolved_config.trees - 1)
        members = self._grow_members(resolved_config, progress, thread_count, displayed_index)
        ordered_members = tuple(members[index] for index in range(resolved_config.trees))
        return Forest(
            ensemble_type=ENSEMBLE_TYPES[resolved_config.ensemble],
            members=ordered_members,
            uses_soft_voting=resolved_config.vote == "shares",
            dataset=self._dataset,
            resolved_config=resolved_config,
        )

    def _grow_members(
        self,
        resolved_config: ResolvedConfig,
        progress: Progress,
        thread_count: int | None,
        displayed_index: int,
        tuner: MinSplitTuner | None = None,
    ) -> dict[int, ForestMember]:
        """Grow the members that are not cached, and return all members by index.

        With a `tuner`, only the tuning trees are grown, but a forest that would not fit in memory is already refused.
        """
        dataset = self._dataset
        silent_progress = progress.create_silent_child()
        key = get_growth_key(resolved_config)
        members: dict[int, ForestMember] = self._cache.get_or_compute("members", key, dict)

        def grow_member(index: int) -> None:
            trainer = create_member_trainer(dataset, resolved_config, index)
            tree = trainer.get_pruned_tree(resolved_config, silent_progress)
            weights, holdout_samples = trainer.get_weights_and_holdout(resolved_config)
            if index == displayed_index:
                self._cache.get_or_compute(
                    "displayed", (key, index), lambda: FullMember(tree, weights, holdout_samples)
                )
            oob_mask = np.asarray(trainer.draw_counts == 0)
            assignments = tree.predictor.route_rows(dataset.values, dataset.samples.rows[oob_mask], silent_progress)
            has_one_node_each = len(assignments.nodes) == np.count_nonzero(oob_mask)
            if tuner:
                tuner.add_tree(index, tree, oob_mask, silent_progress)
            oob_bitmask = np.packbits(oob_mask)
            oob_terminal_nodes = assignments.nodes.astype(np.int32) if has_one_node_each else None
            members[index] = ForestMember.from_tree(
                tree, oob_bitmask=oob_bitmask, oob_terminal_nodes=oob_terminal_nodes
            )

        if tuner:
            pending_indices = list(range(max(resolved_config.trees, TUNING_TREE_COUNT)))
            activity = "Tuning the tree size"
        else:
            pending_indices = [index for index in range(resolved_config.trees) if index not in members]
            activity = f"Growing {resolved_config.trees:,} trees"

        row_count = max(len(dataset.y), dataset.sample_count)
        worker_count = thread_count or get_cpu_count()
        scratch_bytes = row_count * (_GROWTH_BYTES_PER_ROW * worker_count + 4 * len(dataset.target.labels))
        memory.require_available(
            scratch_bytes, "A forest on this table", memory.create_advice_formatter(row_count, "rows")
        )
        if not memory.can_allocate(scratch_bytes + len(pending_indices) * row_count * _GROWTH_BYTES_PER_ROW):
            # The size of a member can be estimated only from trees that have been grown.
            probe_indices = [] if members else pending_indices[:worker_count]
            map_parallel(grow_member, probe_indices, silent_progress, activity, thread_count)
            mean_member_bytes = np.mean([member.byte_count for member in members.values()])
            pending_indices = pending_indices[len(probe_indices) :]
            noun = "more trees" if len(members) > len(probe_indices) else "trees"
            format_advice = memory.create_advice_formatter(len(pending_indices), noun)
            required_bytes = _MEMORY_SAFETY_FACTOR * len(pending_indices) * mean_member_bytes
            memory.require_available(
                required_bytes, f"{resolved_config.trees:,} trees", format_advice, reserved_bytes=scratch_bytes
            )

        if tuner:
            pending_indices = [index for index in pending_indices if index < TUNING_TREE_COUNT]
        # A small tree alone would be interpreted, but many of them repay loading the compiled kernel.
        select_implementation(grow_nodes, len(pending_indices) * dataset.values.size * _STEPS_PER_CELL, progress)
        map_parallel(grow_member, pending_indices, progress, activity, thread_count)
        return members

    def get_full_member(self, resolved_config: ResolvedConfig, member_index: int, progress: Progress) -> FullMember:
        """Return the full tree of `member_index`, its training row weights, and the samples held out to prune it."""

        def regrow_member() -> FullMember:
            trainer = create_member_trainer(self._dataset, resolved_config, member_index, thread_count=None)
            tree = trainer.get_pruned_tree(resolved_config, progress)
            weights, holdout_samples = trainer.get_weights_and_holdout(resolved_config)
            return FullMember(tree, weights, holdout_samples)

        return self._cache.get_or_compute("displayed", (get_growth_key(resolved_config), member_index), regrow_member)


@dataclass(frozen=True, eq=False)
class Forest(VotingEnsemble):
    """A bagged ensemble: each member was grown on a bootstrap sample of `dataset`, so it has out-of-bag samples."""

    members: tuple[ForestMember, ...]
    dataset: Dataset
    resolved_config: ResolvedConfig

    def predict_per_member(self, values: Floats, rows: Ints, progress: Progress) -> list[Floats]:
        """Return each member's predictions for `rows`."""
        return [member.predictor.predict(values, rows, progress) for member in self.members]

    @cached_property
    def oob_evaluation(self) -> Evaluation | None:
        """The out-of-bag evaluation, or None if every tree drew every sample."""
        dataset = self.dataset
        accumulator = self.create_vote_accumulator(dataset.sample_count)
        progress = Progress()
        for member in self.members:
            assignments = member.route_oob_samples(dataset, progress)
            accumulator.add_votes(member.predictor, assignments, member.oob_samples, progress)
        samples = np.flatnonzero(accumulator.voter_counts)
        if not len(samples):
            return None
        y_true = dataset.y[dataset.samples.rows[samples]]
        positive_class = self.resolved_config.positive_class
        predictions = Predictions.from_batches(
            lambda batch: accumulator.compute_estimates(samples[batch]), y_true, dataset, positive_class, self.costs
        )
        return Evaluation.from_samples(
            dataset,
            samples,
            predictions,
            ValidationMethod.OUT_OF_BAG,
            positive_class,
            compute_placements=partial(self._rank_oob_samples, samples),
        )

    def _rank_oob_samples(self, samples: Ints) -> Placements:
        """Return the out-of-bag placements of `samples`. The forest must have a positive class."""
        dataset = self.dataset
        positive_class = self.resolved_config.positive_class
        rows = dataset.samples.rows[samples]
        is_positive = dataset.y[rows] == positive_class
        indices = select_ranked_samples(is_positive, len(dataset.target.labels), self.resolved_config.seed)
        ranked_samples = samples[indices]
        ranked_rows = rows[indices]
        members = self.members[:MAX_RANKING_TREE_COUNT]
        votes = np.full((len(members), len(indices)), np.nan)
        progress = Progress()
        for member, member_votes in zip(members, votes, strict=True):
            is_oob = np.unpackbits(member.oob_bitmask).view(bool)[ranked_samples]
            assignments = member.predictor.route_rows(dataset.values, ranked_rows[is_oob], progress)
            oob_indices = np.arange(np.count_nonzero(is_oob))
            accumulator = self.create_vote_accumulator(len(oob_indices))
            accumulator.add_votes(member.predictor, assignments, oob_indices, progress)
            member_votes[is_oob] = accumulator.votes[:, positive_class]
        placements = compute_oob_placements(votes.T, is_positive[indices], dataset.samples.weights[ranked_samples])
        return placements.expand_samples(indices, len(samples))

    def compute_member_oob_score(self, member_index: int) -> float | None:
        """Return a member's accuracy or R² on its out-of-bag samples, or None if it has none."""
        dataset = self.dataset
        member = self.members[member_index]
        samples = member.oob_samples
        if not len(samples):
            return None
        y_true = dataset.y[dataset.samples.rows[samples]]
        y_pred = member.predict_oob_samples(dataset, Progress())
        return compute_score(dataset, y_true, y_pred, dataset.samples.weights[samples])

    def compute_mean_loss(self, samples: Ints, predictions: Floats | float) -> float:
        """Return the weighted error rate, or mean squared error, of `predictions` for `samples`."""
        rows, weights = self.dataset.samples
        return compute_mean_loss(self.dataset, self.dataset.y[rows[samples]], predictions, weights[samples])


def get_bagged_ensemble(model: FittedModel) -> Forest | None:
    """Return the ensemble of `model` if it has bootstrap samples, and otherwise None."""
    return model.ensemble if isinstance(model.ensemble, Forest) else None


def require_bagged_ensemble(model: FittedModel) -> Forest:
    """Return the ensemble of `model`. Raise `Error` unless it has bootstrap samples."""
    forest = get_bagged_ensemble(model)
    if forest is None:
        raise Error(ENSEMBLE_REQUIRED_MESSAGE)
    return forest
