"""Generated variants of a lesson's table, one for each student: the same columns and work, but a different tree."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, cycle, islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from dtviewer.errors import Error
from dtviewer.formatting import format_count
from dtviewer.model.config import ModelConfig
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.split_enumeration import enumerate_splits
from dtviewer.model.inspection.split_scores import compute_node_scores
from dtviewer.model.kernels.codes import MULTIWAY
from dtviewer.model.settings import ROLE_SETTINGS
from dtviewer.progress import Progress
from dtviewer.teaching.variant_tables import REGRESSION_DEPTH, TableGenerator, Workload, count_workload

MIN_SCORE_MARGIN = 0.02  # between the two best scores at a split; for regression, a fraction of the node's variance
MAX_SPLITS = 4
MAX_LEAVES = 8
_MAX_DRAFT_COUNT = 3_000  # in one search
_MAX_FITS_PER_ROOT = 150
_DISTINCT_ROOT_FITS = 60  # after these, a variant may share its root's scores with another, if a later score differs
# A pilot run selects a workload that enough drafts have, and for which enough fits give a clear tree.
_PILOT_DRAFT_COUNT = 200
_MIN_PILOT_DRAFT_COUNT = 4
_PILOT_WORKLOAD_COUNT = 2  # for each number of splits
_PILOT_FIT_COUNT = 80
_MIN_PILOT_VARIANT_COUNT = 4

_Scores = tuple[float, ...]  # by attribute


class _RandomTable(NamedTuple):
    """A table whose target follows a tree that splits first on `root_attribute`."""

    frame: pd.DataFrame
    root_attribute: int


class _Candidate(NamedTuple):
    """A fitted table whose splits are all clear."""

    fit_pipeline: FitPipeline
    model: FittedModel
    node_scores: tuple[_Scores, ...]  # at each split, the root first


def generate_variants(
    frame: pd.DataFrame, model: FittedModel, progress: Progress
) -> Iterator[tuple[FitPipeline, FittedModel]]:
    """Yield fitted variants of `frame` that have equal workloads, and raise `Error` when no new one is found.

    Each depends only on the seed and on the earlier variants, so requesting more changes none of them.
    """
    search = _VariantSearch(frame, model, progress)
    seed = model.training.resolved_config.seed
    workload = search.select_workload(np.random.default_rng(seed))
    for variant_index in count():
        rng = np.random.default_rng([seed, variant_index + 1])
        variant = search.find_new_variant(workload, rng) if workload else None
        if variant is None:
            raise Error(
                f"This table gives only {format_count(variant_index, 'variant')} with equal work, and with clear and "
                "different answers. Add rows or columns."
            )
        yield variant.fit_pipeline, variant.model


def compute_workload(model: FittedModel, progress: Progress) -> Workload:
    """Return the work of growing the tree of `model` by hand."""
    tree = model.tree
    values = model.training.dataset.values
    rows = np.flatnonzero(model.training.weights)
    split_rows = [
        np.flatnonzero(tree.compute_row_fractions(node, values, rows, progress))
        for node in np.flatnonzero(~tree.is_leaf).tolist()
    ]
    return count_workload(model, values, split_rows, tree.depth)


class _VariantSearch:
    """Draws tables until one has the required workload, clear splits, and scores that no earlier variant has."""

    def __init__(self, frame: pd.DataFrame, model: FittedModel, progress: Progress) -> None:
        self._model = model
        self._progress = progress
        self._config = _create_variant_config(model)
        self._generator = TableGenerator(frame, model)
        self._root_queue = self._generator.root_attributes  # the next root comes first
        max_category_count = max((len(column.labels) for column in model.attributes), default=0)
        self._max_leaf_count = max(MAX_LEAVES, max_category_count + 2)
        self._used_roots: set[int] = set()
        self._used_root_scores: set[_Scores] = set()
        self._used_node_scores: set[tuple[_Scores, ...]] = set()

    def select_workload(self, rng: np.random.Generator) -> Workload | None:
        """Return the workload nearest the original's that gives variants readily, or None if none gives any."""
        selected_workload = None
        max_variant_count = 0
        for workload in self._iterate_workloads(rng):
            variant_count = self._count_pilot_variants(workload, rng)
            if variant_count == _MIN_PILOT_VARIANT_COUNT:
                return workload
            if variant_count > max_variant_count:
                max_variant_count = variant_count
                selected_workload = workload
        return selected_workload

    def find_new_variant(self, workload: Workload, rng: np.random.Generator) -> _Candidate | None:
        """Return a variant with `workload` for the next root that gives one, or None if no root does."""
        for _ in range(len(self._root_queue)):
            root_attribute = self._root_queue.pop(0)
            variant = self._find_variant_with_root(root_attribute, workload, rng)
            if variant:
                self._used_roots.add(root_attribute)
            if root_attribute in self._used_roots:  # any other probably cannot give this workload
                self._root_queue.append(root_attribute)
            if variant:
                return variant
        return None

    def _iterate_workloads(self, rng: np.random.Generator) -> Iterator[Workload]:
        """Yield workloads that drafts often have, with the original's first, and then ever fewer splits."""
        original_workload = compute_workload(self._model, self._progress)
        preferred_count = min(MAX_SPLITS, original_workload.split_count or 2)
        for split_count in (*range(preferred_count, 0, -1), *range(preferred_count + 1, MAX_SPLITS + 1)):
            draft_counts = self._count_drafts(split_count, rng)
            ranked_workloads = _rank_workloads(draft_counts)
            workloads = ranked_workloads[:_PILOT_WORKLOAD_COUNT]
            if (
                original_workload in ranked_workloads
                and draft_counts[original_workload].total() >= _MIN_PILOT_DRAFT_COUNT
            ):
                workloads.insert(0, original_workload)
            yield from dict.fromkeys(workloads)

    def _count_drafts(self, split_count: int, rng: np.random.Generator) -> dict[Workload, Counter[int]]:
        """Return the number of random drafts with `split_count` splits, by workload and then by root attribute."""
        draft_counts: dict[Workload, Counter[int]] = {}
        for root_attribute in islice(cycle(self._root_queue), _PILOT_DRAFT_COUNT):
            draft = self._generator.draft_table(root_attribute, split_count, rng)
            if draft and len(draft.leaves) <= self._max_leaf_count:
                draft_counts.setdefault(draft.workload, Counter())[root_attribute] += 1
        return draft_counts

    def _count_pilot_variants(self, workload: Workload, rng: np.random.Generator) -> int:
        """Return how many different variants with `workload` a short search finds, up to the number that suffices."""
        distinct_scores = set()
        for table in islice(self._iterate_tables(self._root_queue, workload, rng), _PILOT_FIT_COUNT):
            candidate = self._fit_candidate(table, workload)
            if candidate:
                distinct_scores.add(candidate.node_scores)
            if len(distinct_scores) == _MIN_PILOT_VARIANT_COUNT:
                break
        return len(distinct_scores)

    def _find_variant_with_root(
        self, root_attribute: int, workload: Workload, rng: np.random.Generator
    ) -> _Candidate | None:
        """Return a candidate whose scores are new, and record them. Return None if none is found."""
        tables = self._iterate_tables([root_attribute], workload, rng)
        for attempt, table in enumerate(islice(tables, _MAX_FITS_PER_ROOT)):
            candidate = self._fit_candidate(table, workload)
            if candidate is None or candidate.node_scores in self._used_node_scores:
                continue
            root_scores = candidate.node_scores[0]
            if attempt < _DISTINCT_ROOT_FITS and root_scores in self._used_root_scores:
                continue
            self._used_root_scores.add(root_scores)
            self._used_node_scores.add(candidate.node_scores)
            return candidate
        return None

    def _fit_candidate(self, table: _RandomTable, workload: Workload) -> _Candidate | None:
        """Fit `table`. Return None unless its tree has the intended root, `workload`, and clear splits."""
        fit_pipeline = FitPipeline(table.frame)
        variant = fit_pipeline.fit(self._config, self._progress)
        tree = variant.tree
        if len(tree) - tree.leaf_count != workload.split_count or tree.leaf_count > self._max_leaf_count:
            return None
        has_training_errors = not tree.is_regression and tree.training_risk > 0
        if has_training_errors or tree.get_split(0).attribute != table.root_attribute:
            return None
        if compute_workload(variant, self._progress) != workload:
            return None
        node_scores = _compute_unambiguous_scores(variant, self._progress)
        return _Candidate(fit_pipeline, variant, node_scores) if node_scores else None

    def _iterate_tables(
        self, root_attributes: Sequence[int], workload: Workload, rng: np.random.Generator
    ) -> Iterator[_RandomTable]:
        """Yield tables whose targets follow a tree with `workload`, until `_MAX_DRAFT_COUNT` drafts are made."""
        for root_attribute in islice(cycle(root_attributes), _MAX_DRAFT_COUNT):
            self._progress.check_cancelled()
            draft = self._generator.draft_table(root_attribute, workload.split_count, rng)
            if draft is None or draft.workload != workload or len(draft.leaves) > self._max_leaf_count:
                continue
            target_rows = self._generator.sample_targets(draft, rng)
            if target_rows is not None:
                yield _RandomTable(self._generator.build_frame(draft, target_rows), root_attribute)


def _rank_workloads(draft_counts: Mapping[Workload, Counter[int]]) -> list[Workload]:
    """Return the workloads that the most root attributes can have, with those first that are common for each root."""
    max_root_count = max(map(len, draft_counts.values()), default=0)
    workloads = [workload for workload, root_counts in draft_counts.items() if len(root_counts) == max_root_count]
    return sorted(workloads, key=lambda workload: -sum(map(math.log1p, draft_counts[workload].values())))


def _create_variant_config(model: FittedModel) -> ModelConfig:
    """Return a config with the algorithm and criterion of `model`, but without its limits or pruning."""
    resolved_config = model.training.resolved_config
    config = model.training.config
    role_columns = [config[role] for role in ROLE_SETTINGS if config[role]]
    ignored_columns = (*config.ignored_columns, *role_columns)
    max_depth = REGRESSION_DEPTH if resolved_config.dataset_stats.is_regression else None
    base_config = ModelConfig(
        config.target, ignored_columns, pipeline=config.pipeline.set_filters(()), display_names=config.display_names
    )
    return base_config.with_changes(
        algorithm=resolved_config.algorithm, criterion=resolved_config.criterion, max_depth=max_depth
    )


def _compute_unambiguous_scores(variant: FittedModel, progress: Progress) -> tuple[_Scores, ...]:
    """Return the scores at each split, the root first, or () unless each beats all alternatives by the margin."""
    resolved_config = variant.training.resolved_config
    tree = variant.tree
    node_scores: list[_Scores] = []
    for node in reversed(np.flatnonzero(~tree.is_leaf).tolist()):  # a small node is the likeliest to have a tie
        scores = compute_node_scores(variant, node, progress)
        split = tree.get_split(node)
        margin = MIN_SCORE_MARGIN
        if tree.is_regression:
            margin *= tree.compute_impurity(node, resolved_config.split_criterion.impurity.code)
        attribute_scores = [candidate.get_score(resolved_config.criterion) for candidate in scores.candidates]
        other_scores = [0.0, *attribute_scores[: split.attribute], *attribute_scores[split.attribute + 1 :]]
        if attribute_scores[split.attribute] - max(other_scores) < margin:
            return ()
        if split.split_type != MULTIWAY:
            scored_splits = enumerate_splits(scores, split.attribute, progress).scored_splits
            gains = sorted(scored_split.gain for scored_split in scored_splits if scored_split.is_allowed)
            if len(gains) > 1 and gains[-1] - gains[-2] < margin:
                return ()
        node_scores.insert(0, tuple(float(f"{score:.4g}") for score in attribute_scores))
    return tuple(node_scores)
