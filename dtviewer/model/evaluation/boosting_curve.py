"""The training and validation error of a boosted model after each round."""

from dataclasses import dataclass

import numpy as np

from dtviewer.model.ensembles.boosting import get_boosted_ensemble
from dtviewer.model.ensembles.boosting_trainer import BoostingTrainer
from dtviewer.model.ensembles.boosting_validation import (
    BoostingLoss,
    BoostingValidator,
    RoundErrors,
    StagedScorer,
    convert_sums_to_errors,
)
from dtviewer.model.evaluation.evaluation import ValidationMethod
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.fitted_model import FittedModel
from dtviewer.progress import Progress


@dataclass(frozen=True, eq=False, kw_only=True)
class BoostingCurve:
    """The errors by round. Error rates follow the costs, and not a decision threshold."""

    loss: BoostingLoss
    round_count: int  # the model's
    is_round_count_validated: bool  # if so, the validation loss is lowest at `round_count`, and goes on past it
    training: RoundErrors  # the model's own, up to `round_count`
    validation: RoundErrors | None  # None if no row can be held out
    validation_method: ValidationMethod | None
    validation_sample_count: int  # of a large table, only some folds are used


def get_boosting_validator(fit_pipeline: FitPipeline, model: FittedModel) -> BoostingValidator | None:
    """Return the boosters of the folds of `model`, or None if it is not boosted or no row can be held out."""
    model.require_grown_here()
    training = model.training
    ensemble = get_boosted_ensemble(model)
    if ensemble is None or not training.dataset.can_validate:
        return None
    trainer = fit_pipeline.get_ensemble_trainer(training.dataset, ensemble.ensemble_type)
    assert isinstance(trainer, BoostingTrainer), f"a boosted ensemble has the trainer {trainer!r}"
    return trainer.get_validator(training.resolved_config)


def compute_boosting_curve(fit_pipeline: FitPipeline, model: FittedModel, progress: Progress) -> BoostingCurve | None:
    """Return the curve of `model`, or None if it is not boosted. It is cached for all of the model's members."""
    ensemble = get_boosted_ensemble(model)
    if ensemble is None:
        return None
    model.require_grown_here()
    dataset = model.training.dataset
    resolved_config = model.training.resolved_config
    validator = get_boosting_validator(fit_pipeline, model)

    def compute_curve() -> BoostingCurve:
        loss = BoostingLoss.from_config(resolved_config)
        scorer = StagedScorer(dataset, np.arange(dataset.sample_count), loss)
        training_sums = scorer.extend_staged_sums(ensemble, np.empty((0, 2)), progress)
        round_count = None if resolved_config.tunes_trees else ensemble.round_count
        return BoostingCurve(
            loss=loss,
            round_count=ensemble.round_count,
            is_round_count_validated=resolved_config.tunes_trees,
            training=convert_sums_to_errors(training_sums, scorer.total_weight, loss),
            validation=validator.compute_errors(round_count, progress) if validator else None,
            validation_method=validator.folds.method if validator else None,
            validation_sample_count=validator.tuning_sample_count if validator else 0,
        )

    key = (ensemble, validator, resolved_config.tunes_trees)
    return fit_pipeline.stage_cache.get_or_compute("boosting_curve", key, compute_curve)
