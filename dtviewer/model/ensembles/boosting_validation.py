"""Boosting on folds. The same rounds choose the ensemble's size, draw its error curve and score it."""

import math
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.model.config import ResolvedConfig
from dtviewer.model.decision_rule import select_classes
from dtviewer.model.ensembles.boosters import create_booster
from dtviewer.model.ensembles.boosting import BoostedEnsemble, Link
from dtviewer.model.ensembles.registry import ADABOOST
from dtviewer.model.evaluation.evaluation import ValidationMethod
from dtviewer.model.evaluation.folds import Folds, create_folds
from dtviewer.model.kernels.loss import compute_brier_loss
from dtviewer.progress import Progress, map_parallel

MAX_SELECTED_ROUNDS = 1_000
_MIN_TUNING_SAMPLES = 3_000  # more validation samples than this barely change the choice
_MIN_EXTRA_ROUNDS = 20  # the search goes this far past the best round, or further by the next fraction of it
_EXTRA_ROUND_FRACTION = 0.25
_LOSS_TOLERANCE = 1e-4  # as a fraction of the initial loss; a smaller improvement is not worth more rounds
_MIN_PARALLEL_CELLS = 50_000  # a smaller table's rounds are mostly Python, so threads would only contend for the GIL
_MIN_PROBABILITY = 1e-15


class BoostingLoss(Enum):
    """The measure of the predictions that selects the number of rounds."""

    SQUARED_ERROR = auto()
    LOG_LOSS = auto()
    BRIER_SCORE = auto()  # AdaBoost's probabilities are so extreme that their log loss would stop it at once

    @classmethod
    def from_config(cls, resolved_config: ResolvedConfig) -> "BoostingLoss":
        """Return the loss for the ensemble and the target of `resolved_config`."""
        if resolved_config.dataset_stats.is_regression:
            return cls.SQUARED_ERROR
        return cls.BRIER_SCORE if resolved_config.ensemble_type is ADABOOST else cls.LOG_LOSS


class RoundErrors(NamedTuple):
    """Weighted means over some samples. Index r is after r rounds, so index 0 is before the first."""

    losses: Floats
    errors: Floats  # the error rate, or the RMSE


class StagedScorer:
    """Scores `samples` after each round of a growing ensemble."""

    def __init__(self, dataset: Dataset, samples: Ints, loss: BoostingLoss) -> None:
        self._values = dataset.values
        self._rows = dataset.samples.rows[samples]
        self._y_true = dataset.y[self._rows]
        self._weights = dataset.samples.weights[samples]
        self._loss = loss
        self.total_weight = float(self._weights.sum())

    def compute_sums(self, ensemble: BoostedEnsemble, scores: Floats) -> tuple[float, float]:
        """Return the weighted sums of the loss, and of the misclassifications or the squared errors."""
        estimates = ensemble.link.compute_estimates(scores)
        if ensemble.link is Link.IDENTITY:
            squared_error = float(self._weights @ (self._y_true - estimates[:, 0]) ** 2)
            return squared_error, squared_error
        true_probabilities = estimates[np.arange(len(estimates)), self._y_true.astype(np.int64)]
        if self._loss is BoostingLoss.LOG_LOSS:
            losses = -np.log(true_probabilities.clip(_MIN_PROBABILITY))
        else:
            losses = compute_brier_loss(true_probabilities, np.einsum("ij,ij->i", estimates, estimates))
        is_wrong = select_classes(estimates, ensemble.costs) != self._y_true
        return float(self._weights @ losses), float(self._weights @ is_wrong)

    def extend_staged_sums(self, ensemble: BoostedEnsemble, staged_sums: Floats, progress: Progress) -> Floats:
        """Return `staged_sums`, which has `compute_sums` after 0, 1, … rounds, with the later rounds appended."""
        stages = ensemble.iterate_scores(self._values, self._rows, progress, first_round=len(staged_sums))
        later_sums = np.array([self.compute_sums(ensemble, scores) for scores in stages]).reshape(-1, 2)
        return np.concatenate([staged_sums, later_sums])


def convert_sums_to_errors(staged_sums: Floats, total_weight: float, loss: BoostingLoss) -> RoundErrors:
    """Return the means of `staged_sums`, shape (round_count + 1, 2)."""
    losses, errors = staged_sums.T / total_weight
    return RoundErrors(losses, np.sqrt(errors) if loss is BoostingLoss.SQUARED_ERROR else errors)


class _Fold:
    """One fold's booster, and its validation sums after each round."""

    def __init__(self, dataset: Dataset, resolved_config: ResolvedConfig, split: tuple[Ints, Ints]) -> None:
        self.training_samples, validation_samples = split
        self.booster = create_booster(dataset, resolved_config, self.training_samples)
        self.scorer = StagedScorer(dataset, validation_samples, BoostingLoss.from_config(resolved_config))
        self._staged_sums = np.empty((0, 2))

    def compute_staged_sums(self, round_count: int, progress: Progress, thread_count: int | None) -> Floats:
        """Grow `round_count` rounds, and return the sums, shape (round_count + 1, 2)."""
        self.booster.grow_rounds(round_count, progress, thread_count=thread_count)
        staged_sums = self._staged_sums
        if len(staged_sums) <= min(round_count, self.booster.round_count):
            staged_sums = self.scorer.extend_staged_sums(self.booster.get_ensemble(round_count), staged_sums, progress)
            self._staged_sums = staged_sums
        # A booster that finished early stays level.
        return staged_sums.take(np.arange(round_count + 1), axis=0, mode="clip")


@dataclass(frozen=True, eq=False)
class RoundSelection:
    """The validation sums of the folds that choose the number of rounds, shape (fold_count, round_count + 1, 2)."""

    staged_sums: Floats

    def select_round_count(self, excluded_fold: int | None = None) -> int:
        """Return the fewest rounds, at least 1, whose loss is the lowest. `excluded_fold` has no say."""
        is_included = np.arange(len(self.staged_sums)) != excluded_fold
        losses = self.staged_sums[is_included, :, 0].sum(axis=0)
        is_best = losses[1:] <= losses[1:].min() + _LOSS_TOLERANCE * losses[0]
        return int(is_best.argmax()) + 1


class BoostingValidator:
    """Boosts each of `folds`, which must have a split, and keeps their rounds."""

    def __init__(self, folds: Folds, resolved_config: ResolvedConfig) -> None:
        self.folds = folds
        self._resolved_config = resolved_config
        self._folds = [_Fold(folds.dataset, resolved_config, split) for split in folds.splits]
        fold_size = len(folds.validation_samples) / len(folds.splits)
        tuning_fold_count = max(2, math.ceil(_MIN_TUNING_SAMPLES / fold_size))
        is_time_split = folds.method is ValidationMethod.TIME_SPLIT  # its folds are not alike
        self._tuning_folds = self._folds if is_time_split else self._folds[:tuning_fold_count]
        tuning_splits = folds.splits[: len(self._tuning_folds)]
        self.tuning_sample_count = sum(len(validation_samples) for _, validation_samples in tuning_splits)
        self._worker_count = None if folds.dataset.values.size >= _MIN_PARALLEL_CELLS else 1
        self._selection: RoundSelection | None = None

    def select_rounds(self, progress: Progress) -> RoundSelection:
        """Boost the tuning folds in step until their validation loss has stopped falling."""
        required_count = _MIN_EXTRA_ROUNDS
        while self._selection is None:
            round_count = required_count
            activity = f"Choosing the number of rounds: {round_count:,} tried"
            selection = RoundSelection(self._compute_staged_sums(round_count, progress, activity))
            best_count = selection.select_round_count()
            extra_count = max(_MIN_EXTRA_ROUNDS, int(_EXTRA_ROUND_FRACTION * best_count))
            required_count = min(best_count + extra_count, MAX_SELECTED_ROUNDS)
            if round_count >= required_count:
                self._selection = selection
        return self._selection

    def compute_errors(self, round_count: int | None, progress: Progress) -> RoundErrors:
        """Return the tuning folds' validation errors up to `round_count`, or if None, as far as the selection went."""
        if round_count is None:
            staged_sums = self.select_rounds(progress).staged_sums
        else:
            staged_sums = self._compute_staged_sums(round_count, progress, "Validating each round")
        total_weight = sum(fold.scorer.total_weight for fold in self._tuning_folds)
        loss = BoostingLoss.from_config(self._resolved_config)
        return convert_sums_to_errors(staged_sums.sum(axis=0), total_weight, loss)

    def grow_fold_ensembles(self, resolved_config: ResolvedConfig, progress: Progress) -> list[BoostedEnsemble]:
        """Return each fold's ensemble for the tuned `resolved_config`.

        If validation chose its `trees`, each fold gets a number that was chosen without its own validation samples.
        """
        round_count = None if resolved_config.tunes_trees else resolved_config.trees
        fold_indices = range(len(self._folds))
        round_counts = [round_count or self._select_fold_round_count(index, progress) for index in fold_indices]
        silent_progress = progress.create_silent_child()

        def grow_fold_ensemble(index: int) -> BoostedEnsemble:
            booster = self._folds[index].booster
            booster.grow_rounds(round_counts[index], silent_progress, thread_count=self._get_fold_thread_count())
            return booster.get_ensemble(round_counts[index])

        return map_parallel(grow_fold_ensemble, fold_indices, progress, "Validating", self._worker_count)

    def _select_fold_round_count(self, index: int, progress: Progress) -> int:
        if len(self._folds) > 1:
            return self.select_rounds(progress).select_round_count(excluded_fold=index)
        inner_folds = create_folds(self.folds.dataset, self.folds.scheme, self._folds[0].training_samples)
        if not inner_folds.splits:
            return 1
        return BoostingValidator(inner_folds, self._resolved_config).select_rounds(progress).select_round_count()

    def _compute_staged_sums(self, round_count: int, progress: Progress, activity: str) -> Floats:
        silent_progress = progress.create_silent_child()
        thread_count = self._get_fold_thread_count()
        staged_sums = map_parallel(
            lambda fold: fold.compute_staged_sums(round_count, silent_progress, thread_count),
            self._tuning_folds,
            progress,
            activity,
            self._worker_count,
        )
        return np.array(staged_sums)

    def _get_fold_thread_count(self) -> int | None:
        """Return 1 if the folds occupy the cores, or None to give a lone fold all of them."""
        return 1 if len(self._folds) > 1 else None
