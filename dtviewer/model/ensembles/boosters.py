"""Adding rounds to a boosted ensemble: the loop that all boosting shares, and its two rules."""

import math
import threading
from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Column, Floats, Ints
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.data.source_table import ColumnType
from dtviewer.model.config import ResolvedConfig
from dtviewer.model.ensembles.boosting import BoostedEnsemble, BoostedMember, Link
from dtviewer.model.ensembles.registry import ADABOOST, ENSEMBLE_TYPES
from dtviewer.model.kernels.growth_loop import grow_nodes
from dtviewer.model.kernels.jit import select_implementation
from dtviewer.model.training.buffer_pool import BufferPool
from dtviewer.model.training.search_helpers import SearchHelpers
from dtviewer.model.training.tree_builder import TreeBuilder
from dtviewer.model.tree.predictor import NodeAssignments
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress, get_cpu_count, map_parallel

RESIDUAL_COLUMN = Column("residual", ColumnType.NUMBER)
_MIN_PARALLEL_ROWS = 10_000
_MIN_PRIOR = 1e-15  # for a class that the training rows lack
_MIN_CURVATURE = 1e-150  # a node with less makes no step
_MIN_WEIGHTED_ERROR = 1e-10  # gives a perfect tree a finite α
_CHANCE_TOLERANCE = 1e-12
_MIN_WEIGHT_FACTOR = 1e-9  # keeps a row that AdaBoost always gets right among the training rows
_MIN_ADABOOST_LEAF_WEIGHT = 1e-5


class RoundTargets(NamedTuple):
    """What the trees of one round are fitted to."""

    y: Floats  # shape (trees_per_round, row_count): residuals, or class codes
    weights: Floats  # by row; 0 if the row does not grow these trees
    curvatures: Floats | None = None  # the second derivatives of the log loss, shaped like `y`


class Booster(ABC):
    """Boosts on `training_samples`, or on every sample if None. It keeps its rounds, and threads may share it.

    `scores` has shape (output_count, row_count), and covers every row, so it also predicts the held-out ones.
    """

    trees_per_round: int
    member_target: Column
    member_config: ResolvedConfig
    initial_scores: Floats

    def __init__(self, dataset: Dataset, resolved_config: ResolvedConfig, training_samples: Ints | None) -> None:
        self.dataset = dataset
        self.resolved_config = resolved_config
        self.link = Link.from_class_count(len(dataset.target.labels))
        self.output_count = len(dataset.target.labels) if self.link is Link.SOFTMAX else 1
        self.training_samples = training_samples
        self.weights = dataset.weights if training_samples is None else self._compute_row_weights(training_samples)
        self.y = np.nan_to_num(dataset.y)
        self._configure_members()
        self.rows = np.arange(len(dataset.y))
        self.scores = np.repeat(self.initial_scores[:, np.newaxis], len(self.rows), axis=1)
        self.is_finished = False  # no further round can improve it
        self._members: list[BoostedMember] = []
        self._lock = threading.Lock()

    @abstractmethod
    def _configure_members(self) -> None:
        """Set `trees_per_round`, `member_target`, `member_config` and `initial_scores`."""

    @abstractmethod
    def compute_targets(self, scores: Floats, round_index: int) -> RoundTargets:
        """Return the targets of the round at `round_index`, from the `scores` of the rounds before it."""

    @abstractmethod
    def _create_member(
        self, tree: Tree, assignments: NodeAssignments, targets: RoundTargets, tree_index: int
    ) -> BoostedMember:
        """Return the member of `tree`, which is at `tree_index` in its round. `assignments` cover every row."""

    @property
    def round_count(self) -> int:
        """The number of rounds grown so far."""
        return len(self._members) // self.trees_per_round

    def get_ensemble(self, round_count: int) -> BoostedEnsemble:
        """Return the ensemble of the first `round_count` rounds, or of all so far if there are fewer."""
        return BoostedEnsemble(
            ensemble_type=ENSEMBLE_TYPES[self.resolved_config.ensemble],
            members=tuple(self._members[: round_count * self.trees_per_round]),
            trees_per_round=self.trees_per_round,
            initial_scores=self.initial_scores,
            link=self.link,
            costs=self.dataset.relative_costs,
        )

    def grow_rounds(
        self, round_count: int, progress: Progress, activity: str = "", thread_count: int | None = 1
    ) -> None:
        """Add rounds until there are `round_count`, or `is_finished`. A cancellation keeps the complete rounds."""
        # A small tree alone would be interpreted, but many of them repay loading the compiled kernel.
        tree_count = max(0, round_count - self.round_count) * self.trees_per_round
        level_count = min(self.member_config.growth_params.max_depth + 1, len(self.rows).bit_length())
        select_implementation(grow_nodes, tree_count * level_count * self.dataset.values.size, progress)
        buffer_pool = BufferPool()
        with SearchHelpers(1 if self._has_parallel_trees else thread_count) as search_helpers:
            while self.round_count < round_count and not self.is_finished:
                if activity:
                    progress.report(activity, self.round_count / round_count)
                with self._lock:
                    if self.round_count < round_count and not self.is_finished:
                        self._grow_round(buffer_pool, search_helpers, progress.create_silent_child(), thread_count)

    @property
    def _has_parallel_trees(self) -> bool:
        """Whether threads take whole trees of a round, which divides the work better than the nodes of one tree do."""
        return self.trees_per_round > 1 and len(self.rows) >= _MIN_PARALLEL_ROWS

    def _grow_round(
        self, buffer_pool: BufferPool, search_helpers: SearchHelpers, progress: Progress, thread_count: int | None
    ) -> None:
        targets = self.compute_targets(self.scores, self.round_count)
        scores = self.scores.copy()
        tree_thread_count = 1 if self._has_parallel_trees else thread_count

        def grow_member(tree_index: int) -> BoostedMember:
            tree, assignments = TreeBuilder(
                dataset=self.dataset.with_target(self.member_target, targets.y[tree_index]),
                resolved_config=self.member_config,
                weights=targets.weights,
                progress=progress,
                thread_count=tree_thread_count,
                buffer_pool=buffer_pool,
                search_helpers=search_helpers,
            ).build_routed_tree()
            member = self._create_member(tree, assignments, targets, tree_index)
            member.add_scores(assignments, scores)  # each tree of a round has an output of its own
            return member

        round_thread_count = (thread_count or get_cpu_count()) if self._has_parallel_trees else 1
        if self.trees_per_round < 2 * round_thread_count:  # a few trees left for last would leave cores idle
            round_thread_count = self.trees_per_round
        members = map_parallel(grow_member, range(self.trees_per_round), progress, thread_count=round_thread_count)
        self._finish_round(members, scores)

    def _finish_round(self, members: list[BoostedMember], scores: Floats) -> None:
        """Add the `members` of a round, after which the rows have `scores`."""
        self.scores = scores
        self._members += members

    def _compute_row_weights(self, canonical_samples: Ints) -> Floats:
        dataset = self.dataset
        counts = np.bincount(canonical_samples, minlength=dataset.sample_count)
        return dataset.compute_row_weights(dataset.expand_group_counts(counts))


class GradientBooster(Booster):
    """Friedman's gradient boosting, with squared error for numbers and log loss for classes."""

    def _configure_members(self) -> None:
        config = self.resolved_config
        self.trees_per_round = self.output_count
        self.member_target = RESIDUAL_COLUMN
        dataset_stats = config.dataset_stats._replace(is_regression=True, has_rare_class=False)
        self.member_config = replace(
            config, criterion="variance", dataset_stats=dataset_stats, costs=None, positive=None, positive_class=None
        )
        if self.link is Link.IDENTITY:
            self.initial_scores = np.array([np.average(self.y, weights=self.weights)])
            return
        class_weights = np.bincount(self.y.astype(np.int64), self.weights, len(self.dataset.target.labels))
        log_priors = np.log((class_weights / class_weights.sum()).clip(_MIN_PRIOR))
        self.initial_scores = np.diff(log_priors) if self.link is Link.LOGISTIC else log_priors - log_priors.mean()

    def compute_targets(self, scores: Floats, round_index: int) -> RoundTargets:
        """Return the residuals: the target, or its class indicator, minus the prediction so far."""
        weights = self._draw_weights(round_index)
        outputs = self.link.compute_outputs(scores)
        if self.link is Link.IDENTITY:
            return RoundTargets(self.y - outputs, weights)
        y_true = self.y if self.link is Link.LOGISTIC else self.y == np.arange(self.output_count)[:, np.newaxis]
        curvatures = 1 - outputs
        curvatures *= outputs
        return RoundTargets(np.subtract(y_true, outputs, out=outputs), weights, curvatures)

    def _draw_weights(self, round_index: int) -> Floats:
        """Return the row weights of a round: those of a fraction `sample`, drawn without replacement."""
        config = self.resolved_config
        if config.sample == 1:
            return self.weights
        samples = self._canonical_samples
        # The samples with the lowest random keys are drawn, which is faster than shuffling them.
        rng = np.random.default_rng([config.seed, round_index, len(samples)])
        keys = rng.bit_generator.random_raw(len(samples) // 2 + 1).view(np.uint32)[: len(samples)]
        last_index = max(1, round(config.sample * len(samples))) - 1
        is_drawn = np.append(keys <= np.partition(keys, last_index)[last_index], False)
        counts = is_drawn.take(self._key_indices)
        return self.weights * counts if self._has_one_sample_per_row else self.dataset.compute_row_weights(counts)

    @cached_property
    def _canonical_samples(self) -> Ints:
        return self.dataset.canonical_samples if self.training_samples is None else self.training_samples

    @cached_property
    def _key_indices(self) -> Ints:
        """By sample: the index in `_canonical_samples` that represents it, or their count if none does."""
        samples = self._canonical_samples
        indices = np.full(self.dataset.sample_count, len(samples))
        indices[samples] = np.arange(len(samples))
        return self.dataset.expand_group_counts(indices)

    @cached_property
    def _has_one_sample_per_row(self) -> bool:
        return np.array_equal(self.dataset.samples.rows, self.rows)

    def _create_member(
        self, tree: Tree, assignments: NodeAssignments, targets: RoundTargets, tree_index: int
    ) -> BoostedMember:
        steps = tree.predictions
        if targets.curvatures is not None:  # one Newton step: Σ(y − p) / Σp(1 − p)
            curvatures = _sum_by_node(tree, assignments, targets.weights * targets.curvatures[tree_index])
            curvatures += self.resolved_config.leaf_penalty * self.dataset.mean_sample_weight
            residual_sums = steps * tree.nodes["weight"]
            steps = np.divide(residual_sums, curvatures, np.zeros(len(tree)), where=curvatures >= _MIN_CURVATURE)
            if self.link is Link.SOFTMAX:
                steps *= (self.output_count - 1) / self.output_count
        is_sampled = targets.weights is not self.weights
        return BoostedMember.from_tree(
            tree,
            tree=tree,
            node_scores=self.resolved_config.learning_rate * steps,
            node_outputs=np.full(len(tree), tree_index),
            node_weights=_sum_by_node(tree, assignments, self.weights) if is_sampled else tree.nodes["weight"].copy(),
        )


class AdaBooster(Booster):
    """Discrete AdaBoost, and for more than two classes its extension SAMME. A tree adds 2α to its class's score."""

    def _configure_members(self) -> None:
        self.trees_per_round = 1
        self.member_target = self.dataset.target
        self.member_config = replace(self.resolved_config, costs=None, min_row_weight=_MIN_ADABOOST_LEAF_WEIGHT)
        self.initial_scores = np.zeros(self.output_count)

    def compute_targets(self, scores: Floats, round_index: int) -> RoundTargets:
        """Return the classes, with weights that keep their total and fall exponentially with each row's margin."""
        if self.link is Link.LOGISTIC:
            margins = scores[0] * (self.y - 0.5)
        else:
            margins = scores[self.y.astype(np.int64), self.rows]
        exponents = (margins[self.weights > 0].min() - margins).clip(max=0)
        weights = self.weights * np.exp(exponents)
        factors = np.exp(exponents) * (self.weights.sum() / weights.sum())
        return RoundTargets(self.y[np.newaxis], self.weights * factors.clip(_MIN_WEIGHT_FACTOR))

    def _create_member(
        self, tree: Tree, assignments: NodeAssignments, targets: RoundTargets, tree_index: int
    ) -> BoostedMember:
        rows, nodes, fractions = assignments
        node_classes = tree.predictions.astype(np.int64)
        is_wrong = node_classes[nodes] != self.y[rows]
        weighted_error = float((targets.weights[rows] * fractions) @ is_wrong / targets.weights.sum())
        error = max(weighted_error, _MIN_WEIGHTED_ERROR)
        wrong_class_count = max(1, len(self.dataset.target.labels) - 1)
        log_odds = max(0.0, math.log(wrong_class_count * (1 - error) / error))
        score = self.resolved_config.learning_rate * log_odds
        is_binary = self.link is Link.LOGISTIC
        return BoostedMember.from_tree(
            tree,
            tree=tree,
            node_scores=score * (2.0 * node_classes - 1) if is_binary else np.full(len(tree), score),
            node_outputs=np.zeros(len(tree), np.int64) if is_binary else node_classes,
            node_weights=_sum_by_node(tree, assignments, self.weights),
            weighted_error=weighted_error,
            alpha=score / 2,
        )

    def _finish_round(self, members: list[BoostedMember], scores: Floats) -> None:
        """Stop after a perfect tree, or before one that is no better than chance, as the weights would not change."""
        (member,) = members
        is_useless = (member.alpha or 0.0) <= _CHANCE_TOLERANCE
        if not is_useless or not self.round_count:
            super()._finish_round(members, scores)
        self.is_finished = is_useless or member.weighted_error == 0


def create_booster(dataset: Dataset, resolved_config: ResolvedConfig, training_samples: Ints | None = None) -> Booster:
    """Return the booster that the `ensemble` setting names. `training_samples=None` means every sample."""
    booster_class = AdaBooster if resolved_config.ensemble_type is ADABOOST else GradientBooster
    return booster_class(dataset, resolved_config, training_samples)


def _sum_by_node(tree: Tree, assignments: NodeAssignments, row_values: Floats) -> Floats:
    """Return the sum of `row_values` over the rows that pass through each node."""
    terms = row_values
    if tree.predictor.fractional_routing:
        terms = row_values[assignments.input_indices] * assignments.fractions
    return tree.sum_over_subtrees(np.bincount(assignments.nodes, terms, len(tree)).astype(np.float64))
