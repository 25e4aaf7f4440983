"""The stages from growing to pruning on one set of training rows. Each stage caches its last result."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.model.config import TRUNCATION_TOLERANCE, ResolvedConfig
from dtviewer.model.kernels.arrays import concatenate_records
from dtviewer.model.training import pruning
from dtviewer.model.training.pruning_path import PruningPath, compute_alpha_path, compute_size_path
from dtviewer.model.training.tree_builder import GrowthResult, TreeBuilder
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress

Value = TypeVar("Value")


class _CachedGrowth(NamedTuple):
    """A grown tree, with the settings and the depth limit that it was grown under."""

    key: Hashable
    max_depth: int
    result: GrowthResult


class StageCache:
    """Caches the last value of each named stage."""

    def __init__(self) -> None:
        self._entries: dict[str, tuple[Hashable, Any]] = {}

    def get_or_compute(self, stage: str, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Return the cached value of `stage` if it was computed for `key`; otherwise call `compute` and cache that."""
        entry = self._entries.get(stage)
        if entry is None or entry[0] != key:
            entry = (key, compute())
            self._entries[stage] = entry
        value: Value = entry[1]
        return value

    def copy_stages(self, *stages: str) -> "StageCache":
        """Return a new cache that holds only those of `stages` that have been computed."""
        stage_cache = StageCache()
        stage_cache._entries = {stage: self._entries[stage] for stage in stages if stage in self._entries}
        return stage_cache


def shuffle_stratified(dataset: Dataset, samples: Ints, seed: int) -> Ints:
    """Return `samples` grouped by class and shuffled within each, so that round-robin assignment is stratified."""
    samples = np.random.default_rng([seed, len(samples)]).permutation(samples)
    if dataset.is_regression:
        return samples
    class_codes = dataset.y[dataset.samples.rows[samples]].astype(np.int16)
    return samples[np.argsort(class_codes, kind="stable")]


def split_holdout(samples: Ints, holdout_fraction: float) -> tuple[Ints, Ints]:
    """Return the training samples, of which there is at least one, and an evenly spaced `holdout_fraction`."""
    cumulative_counts = np.arange(len(samples) + 1) * holdout_fraction + TRUNCATION_TOLERANCE
    is_holdout = np.diff(cumulative_counts.astype(np.int64)) > 0
    return samples[~is_holdout], samples[is_holdout]


class TreeTrainer:
    """Grows and prunes a tree on `drawn_samples`, which may repeat. None means every sample, once each.

    For a fold, `parent_trainer` is the trainer of the whole set that the fold is part of.
    """

    def __init__(
        self,
        dataset: Dataset,
        drawn_samples: Ints | None = None,
        parent_trainer: "TreeTrainer | None" = None,
        seed: int = 0,
        thread_count: int | None = None,
    ) -> None:
        self.dataset = dataset
        self._parent_trainer = parent_trainer
        self._seed = seed
        self._thread_count = thread_count
        self.draw_counts: Ints | None = None
        if drawn_samples is not None:
            self.draw_counts = dataset.expand_group_counts(np.bincount(drawn_samples, minlength=dataset.sample_count))
        self._stage_cache = StageCache()
        self._cached_growth: _CachedGrowth | None = None

    def get_weights_and_holdout(self, resolved_config: ResolvedConfig) -> tuple[Floats, Ints]:
        """Return the row weights for growing the tree, and the samples held out for reduced-error pruning."""
        return self._stage_cache.get_or_compute(
            "weights",
            self._make_holdout_key(resolved_config),
            lambda: self._compute_weights_and_holdout(resolved_config),
        )

    def has_cached_tree(self, resolved_config: ResolvedConfig) -> bool:
        """Return whether a tree grown without a template for `resolved_config`, at least as deep, is cached."""
        return self._find_cached_growth(resolved_config, None) is not None

    def grow_tree(self, resolved_config: ResolvedConfig, progress: Progress) -> GrowthResult:
        """Return a tree grown at least as deep as `resolved_config` requires, with its stale manual edits."""
        template_tree = None
        if self._parent_trainer and resolved_config.is_manually_edited:
            template_tree = self._parent_trainer.grow_tree(resolved_config, progress).tree
        weights, _ = self.get_weights_and_holdout(resolved_config)
        tree_builder = TreeBuilder(
            dataset=self.dataset,
            resolved_config=resolved_config,
            weights=weights,
            progress=progress,
            seed=self._seed,
            thread_count=self._thread_count,
        )
        growth_result = self._find_cached_growth(resolved_config, template_tree)
        if growth_result is None:
            growth_result = tree_builder.build_tree(template_tree)
            growth_key = self._make_growth_key(resolved_config, template_tree)
            self._cached_growth = _CachedGrowth(growth_key, resolved_config.growth_params.max_depth, growth_result)
        if not growth_result.stale_edits or resolved_config.pruning != "pessimistic":
            return growth_result
        key = growth_result.tree, resolved_config.confidence, resolved_config.max_depth, resolved_config.max_leaves
        return self._stage_cache.get_or_compute(
            "raised", key, lambda: tree_builder.apply_edits_in_raised_subtrees(growth_result)
        )

    def get_unpruned_tree(self, resolved_config: ResolvedConfig, progress: Progress) -> Tree:
        """Return the grown tree with the size limits of `resolved_config` applied."""
        tree = self.grow_tree(resolved_config, progress).tree
        key = tree, resolved_config.max_depth, resolved_config.max_leaves

        def build_limited_tree() -> Tree:
            limited_tree = pruning.apply_size_limits(tree, resolved_config)
            return _reset_original_nodes(limited_tree, tree)

        return self._stage_cache.get_or_compute("unpruned", key, build_limited_tree)

    def get_pruning_path(self, resolved_config: ResolvedConfig, progress: Progress) -> PruningPath:
        """Return the pruning path of the unpruned tree: by size if `prunes_to_size`, or else by alpha."""
        tree = self.get_unpruned_tree(resolved_config, progress)
        compute_path = compute_size_path if resolved_config.prunes_to_size else compute_alpha_path
        return self._stage_cache.get_or_compute(
            "pruning_path", (tree, compute_path), lambda: compute_path(tree, progress)
        )

    def get_pruned_tree(self, resolved_config: ResolvedConfig, progress: Progress) -> Tree:
        """Return the tree after the pruning method of `resolved_config`."""
        tree = self.get_unpruned_tree(resolved_config, progress)
        key = tree, resolved_config.pruning, resolved_config.confidence, resolved_config.alpha, resolved_config.size
        return self._stage_cache.get_or_compute(
            "pruned", key, lambda: self._prune_tree(tree, resolved_config, progress)
        )

    def _prune_tree(self, tree: Tree, resolved_config: ResolvedConfig, progress: Progress) -> Tree:
        """Return `tree` pruned as `resolved_config` specifies."""
        weights, holdout_samples = self.get_weights_and_holdout(resolved_config)
        if resolved_config.pruning == "pessimistic":
            return pruning.prune_pessimistic(tree, self.dataset, resolved_config, weights, progress)
        if resolved_config.pruning == "reduced_error" and len(holdout_samples):
            return pruning.prune_reduced_error(tree, self.dataset, holdout_samples, progress)
        if resolved_config.pruning == "cost_complexity":
            return self.get_pruning_path(resolved_config, progress).prune_at_level(resolved_config.alpha or 0.0)
        if resolved_config.prunes_to_size:
            return self.get_pruning_path(resolved_config, progress).prune_at_level(
                -(resolved_config.size or resolved_config.max_pruned_leaves)
            )
        return tree

    def _find_cached_growth(self, resolved_config: ResolvedConfig, template_tree: Tree | None) -> GrowthResult | None:
        """Return the cached growth result if its settings match and it is deep enough, or else None."""
        cached = self._cached_growth  # read once, as a job for another configuration may be replacing it
        if cached is None or cached.key != self._make_growth_key(resolved_config, template_tree):
            return None
        return cached.result if cached.max_depth >= resolved_config.growth_params.max_depth else None

    def _make_growth_key(self, resolved_config: ResolvedConfig, template_tree: Tree | None) -> Hashable:
        """Return everything that the grown tree depends on, except its depth limit."""
        return (
            resolved_config.growth_params._replace(max_depth=0),
            resolved_config.splitter_key,
            resolved_config.manual_edits,
            resolved_config.is_manual_mode,
            self._make_holdout_key(resolved_config),
            template_tree,
        )

    def _make_holdout_key(self, resolved_config: ResolvedConfig) -> Hashable:
        return (resolved_config.holdout, resolved_config.seed) if resolved_config.pruning == "reduced_error" else None

    def _compute_weights_and_holdout(self, resolved_config: ResolvedConfig) -> tuple[Floats, Ints]:
        """Compute the result of `get_weights_and_holdout`."""
        dataset = self.dataset
        draw_counts = self.draw_counts
        if resolved_config.pruning != "reduced_error":
            weights = dataset.weights if draw_counts is None else dataset.compute_row_weights(draw_counts)
            return weights, np.empty(0, np.int64)
        draw_counts = np.ones(dataset.sample_count, np.int64) if draw_counts is None else draw_counts.copy()
        # A sample that was drawn twice must not be in both the training and holdout sets.
        distinct_samples = dataset.canonical_samples[draw_counts[dataset.canonical_samples] > 0]
        _, holdout_samples = split_holdout(
            shuffle_stratified(dataset, distinct_samples, resolved_config.seed), resolved_config.holdout
        )
        if dataset.group_ids is not None:
            holdout_samples = dataset.expand_groups(holdout_samples)
        draw_counts[holdout_samples] = 0
        return dataset.compute_row_weights(draw_counts), holdout_samples


def _reset_original_nodes(tree: Tree, grown_tree: Tree) -> Tree:
    """Return `tree` with each node as its own `original_node`, so that pruned trees refer to this tree's indices."""
    if tree is grown_tree:
        return tree
    nodes = concatenate_records(tree.nodes)
    nodes["original_node"] = np.arange(len(tree))
    return replace(tree, nodes=nodes)
