"""The `EnsembleTrainer` of gradient boosting and AdaBoost."""

from dataclasses import replace
from functools import partial

import numpy as np

from dtviewer import memory
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.model.config import ResolvedConfig
from dtviewer.model.ensembles.boosters import Booster, create_booster
from dtviewer.model.ensembles.boosting import BoostedEnsemble
from dtviewer.model.ensembles.boosting_validation import MAX_SELECTED_ROUNDS, BoostingValidator
from dtviewer.model.ensembles.ensemble import FullMember, get_growth_key
from dtviewer.model.ensembles.registry import ADABOOST
from dtviewer.model.evaluation.folds import FOLD_COUNT, ValidationScheme, create_folds
from dtviewer.model.training.trainer import StageCache
from dtviewer.progress import Progress, get_cpu_count

_MEMBER_OVERHEAD_BYTES = 3_000
_BYTES_PER_NODE = 500  # its record in the tree, the outline and the merged arrays
_GROWTH_BYTES_PER_ROW = 200
_ROUND_BYTES_PER_SCORE = 56  # a round's probabilities, residuals, curvatures and their temporaries
_TYPICAL_SELECTED_ROUNDS = MAX_SELECTED_ROUNDS // 5


class BoostingTrainer:
    """Caches the rounds grown for the last config, even by a cancelled job, so that only further rounds are grown."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._cache = StageCache()

    def tune_config(self, resolved_config: ResolvedConfig, progress: Progress) -> ResolvedConfig:
        """Return the config with the number of rounds that validation chooses, if `trees` is unset."""
        # Displaying another round tunes the same config again, and needs no more memory.
        self._cache.get_or_compute("memory", resolved_config, partial(_require_memory, self._dataset, resolved_config))
        if not resolved_config.tunes_trees:
            return resolved_config
        selection = self.get_validator(resolved_config).select_rounds(progress)
        return replace(resolved_config, trees=selection.select_round_count())

    def get_validator(self, resolved_config: ResolvedConfig) -> BoostingValidator:
        """Return the boosters of the folds of `resolved_config`. The dataset must allow validation."""
        scheme = ValidationScheme.from_config(resolved_config)

        def create_validator() -> BoostingValidator:
            return BoostingValidator(create_folds(self._dataset, scheme), resolved_config)

        return self._cache.get_or_compute("validator", (get_growth_key(resolved_config), scheme), create_validator)

    def grow_ensemble(
        self, resolved_config: ResolvedConfig, progress: Progress, *, displayed_index: int = 0
    ) -> BoostedEnsemble:
        """Grow the rounds of `resolved_config`. AdaBoost may stop earlier."""
        booster = self._get_booster(resolved_config)
        round_count = resolved_config.trees
        booster.grow_rounds(round_count, progress, f"Boosting for {round_count:,} rounds", thread_count=None)
        return self._cache.get_or_compute(
            "ensemble", (booster, round_count), partial(booster.get_ensemble, round_count)
        )

    def get_full_member(self, resolved_config: ResolvedConfig, member_index: int, progress: Progress) -> FullMember:
        """Return the tree at `member_index`, with the residuals and the weights that it was grown on."""
        booster = self._get_booster(resolved_config)
        ensemble = self.grow_ensemble(resolved_config, progress)
        round_index, tree_index = divmod(member_index, ensemble.trees_per_round)
        scores = ensemble.truncate(round_index).compute_scores(self._dataset.values, booster.rows, progress)
        targets = booster.compute_targets(scores, round_index)
        y = np.where(np.isnan(self._dataset.y), np.nan, targets.y[tree_index])
        return FullMember(
            tree=ensemble.members[member_index].tree,
            weights=targets.weights,
            holdout_samples=np.empty(0, np.int64),
            dataset=self._dataset.with_target(booster.member_target, y),
            resolved_config=replace(booster.member_config, trees=resolved_config.trees),
        )

    def _get_booster(self, resolved_config: ResolvedConfig) -> Booster:
        create = partial(create_booster, self._dataset, resolved_config)
        return self._cache.get_or_compute("booster", get_growth_key(resolved_config), create)


def _require_memory(dataset: Dataset, resolved_config: ResolvedConfig) -> None:
    """Raise `Error` unless the ensemble and those of its folds fit in memory."""
    row_count = len(dataset.y)
    class_count = len(dataset.target.labels)
    output_count = class_count if class_count > 2 else 1
    scheme = ValidationScheme.from_config(resolved_config).resolve(dataset)
    booster_count = 1 + (1 if scheme.test_size else scheme.cv_folds or FOLD_COUNT)
    worker_count = min(booster_count - 1, get_cpu_count())
    worker_bytes = _GROWTH_BYTES_PER_ROW + _ROUND_BYTES_PER_SCORE * output_count
    scratch_bytes = row_count * (worker_count * worker_bytes + booster_count * 8 * (output_count + 3))
    memory.require_available(scratch_bytes, "Boosting on this table", memory.create_advice_formatter(row_count, "rows"))

    params = resolved_config.growth_params
    leaf_count = min(dataset.weights.sum() / resolved_config.min_leaf, row_count)
    if params.is_binary:
        leaf_count = min(leaf_count, 2.0 ** min(params.max_depth, 62))
    round_count = _TYPICAL_SELECTED_ROUNDS if resolved_config.tunes_trees else resolved_config.trees
    tree_count = round_count * (1 if resolved_config.ensemble_type is ADABOOST else output_count)
    member_bytes = booster_count * tree_count * (_MEMBER_OVERHEAD_BYTES + 2 * leaf_count * _BYTES_PER_NODE)
    format_advice = memory.create_advice_formatter(round_count, "rounds")
    description = f"{round_count:,} rounds of boosting, with their validation,"
    memory.require_available(member_bytes, description, format_advice, reserved_bytes=scratch_bytes)
