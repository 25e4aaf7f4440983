"""A tree, bagging, a random forest and boosting, scored on the same folds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from dtviewer import memory
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.errors import Error
from dtviewer.model.config import ModelConfig, resolve_config
from dtviewer.model.decision_rule import DecisionThreshold
from dtviewer.model.ensembles.boosting_trainer import BoostingTrainer
from dtviewer.model.ensembles.registry import SINGLE_TREE, EnsembleChoices
from dtviewer.model.evaluation.comparison_configs import ComparedConfigs, list_compared_configs
from dtviewer.model.evaluation.confidence_intervals import Estimate
from dtviewer.model.evaluation.evaluation import Evaluation, Metric
from dtviewer.model.evaluation.fold_scoring import (
    FoldScore,
    ModelSize,
    SubtaskProgress,
    score_boosting,
    score_forest,
    score_tree,
)
from dtviewer.model.evaluation.folds import Folds, ValidationScheme, create_folds
from dtviewer.model.evaluation.score_difference import (
    ComparedMetric,
    ErrorMetric,
    ScoreDifference,
    estimate_difference,
    estimate_score,
)
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.fitted_model import FittedModel
from dtviewer.progress import Progress, get_cpu_count

_GROWTH_BYTES_PER_ROW = 500  # on each core
_FOLD_BYTES_PER_ROW = 40  # for each fold: its samples and their weights
_RESULT_BYTES_PER_SAMPLE = 150  # for each model: a validation sample's predictions, placements and influences


class ScoredModel(NamedTuple):
    """One model of a comparison. `differences` are its scores less the tree's, so the tree has none."""

    model_type: str  # a value of the `ensemble` setting
    size: ModelSize
    evaluation: Evaluation
    scores: Mapping[ComparedMetric, Estimate]
    differences: Mapping[ComparedMetric, ScoreDifference]


@dataclass(frozen=True, eq=False)
class EnsembleComparison:
    """The `models` that have been scored so far, in the order of `configs`. The first is the tree."""

    configs: ComparedConfigs
    metrics: Sequence[ComparedMetric]  # the first is the tree's primary metric
    models: Sequence[ScoredModel]

    @property
    def is_complete(self) -> bool:
        """Whether every model has been scored."""
        return len(self.models) == len(self.configs)

    @property
    def tree(self) -> ScoredModel:
        """The single tree, from which the differences are measured."""
        return self.models[0]

    @property
    def ensembles(self) -> Sequence[ScoredModel]:
        """The ensembles that have been scored."""
        return self.models[1:]

    def find_best_ensemble(self, metric: ComparedMetric) -> ScoredModel:
        """Return the ensemble with the best `metric`, of those that most clearly beat the tree if any does."""

        def rank_ensemble(model: ScoredModel) -> tuple[bool, bool, float]:
            gap = model.differences[metric].to_improvement(metric)
            return gap.is_significantly_positive(comparison_count=len(self.ensembles)), gap.low > 0, gap.value

        return max(self.ensembles, key=rank_ensemble)

    def has_significant_gap(self, metric: ComparedMetric) -> bool:
        """Return whether an ensemble beats the tree on `metric`, allowing for the number of ensembles tried."""
        gap = self.find_best_ensemble(metric).differences[metric].to_improvement(metric)
        return gap.is_significantly_positive(comparison_count=len(self.ensembles))


class _SharedDatasetPipeline(FitPipeline):
    """Fits every config to `dataset`. A config's own could group other rows, and so have other folds."""

    def __init__(self, fit_pipeline: FitPipeline, dataset: Dataset) -> None:
        super().__init__(fit_pipeline.frame)
        self.stage_cache = fit_pipeline.stage_cache.copy_stages("preprocessor")
        self.dataset = dataset

    def encode_dataset(self, config: ModelConfig, progress: Progress) -> Dataset:
        """Return `dataset`."""
        return self.dataset


def compare_with_ensembles(
    fit_pipeline: FitPipeline,
    model: FittedModel,
    progress: Progress,
    on_model_scored: Callable[[EnsembleComparison], object] = lambda _: None,
    *,
    configs: ComparedConfigs | None = None,
) -> EnsembleComparison:
    """Score `model` and the default models of the other types, and call `on_model_scored` after each.

    `fit_pipeline` is the one that fitted `model`, and caches each model's score. Raise `Error` if no row can be held
    out, or if a model does not fit in memory. `configs` replaces the default models: the tree is first, and the one of
    the type of `model` is its own config.
    """
    model.require_grown_here()
    configs = configs or list_compared_configs(model.training.config)
    shared_pipeline = _get_shared_pipeline(fit_pipeline, model, configs, progress)
    dataset = shared_pipeline.dataset
    if not dataset.can_validate:
        raise Error("The table has too few rows to validate, so the models cannot be compared.")
    folds = create_folds(dataset, ValidationScheme.from_config(model.training.resolved_config))
    _require_memory(folds, len(configs))
    current_type = model.training.config["ensemble"] if dataset is model.training.dataset else None

    comparison = EnsembleComparison(configs, (), ())
    for index, (model_type, config) in enumerate(configs.items()):
        activity = f"Scoring model {index + 1} of {len(configs)}: {EnsembleChoices()[model_type]}"
        model_progress = SubtaskProgress(progress, activity, index, len(configs))
        model_progress.report(activity)
        is_current = model_type == current_type
        # The positive class's name and the threshold are left out of the key, because they regrow nothing.
        resolved_config = replace(resolve_config(config, dataset), decision_threshold=None, positive=None)
        score_model = partial(
            _score_model, fit_pipeline if is_current else shared_pipeline, config, folds, model_progress
        )
        cache_key = (resolved_config, None if config.ensemble_type else config.outside_leaf_count)
        fold_score = shared_pipeline.stage_cache.get_or_compute(f"score_of_{model_type}", cache_key, score_model)
        if is_current and model.ensemble:
            fold_score = fold_score._replace(size=ModelSize.from_ensemble(model.ensemble))
        comparison = _add_model(comparison, model_type, fold_score, model.decision_threshold)
        on_model_scored(comparison)
    return comparison


def _get_shared_pipeline(
    fit_pipeline: FitPipeline, model: FittedModel, configs: ComparedConfigs, progress: Progress
) -> _SharedDatasetPipeline:
    """Return the pipeline of the dataset on which `configs` are compared.

    Only adjusted selection groups the rows by a detected subject id. If any model would, they all do, because a model
    that can recognise a subject scores too well.
    """
    own_dataset = model.training.dataset
    adjusted_configs = [
        config for config in configs.values() if resolve_config(config, own_dataset).is_selection_adjusted
    ]

    def create_pipeline() -> _SharedDatasetPipeline:
        dataset = own_dataset
        if adjusted_configs:
            dataset = fit_pipeline.copy_with_dataset_cache().encode_dataset(adjusted_configs[0], progress)
        return _SharedDatasetPipeline(fit_pipeline, dataset)

    cache_key = (own_dataset, bool(adjusted_configs))
    return fit_pipeline.stage_cache.get_or_compute("comparison_pipeline", cache_key, create_pipeline)


def _require_memory(folds: Folds, model_count: int) -> None:
    """Raise `Error` unless growing trees on `folds`, and the scores of `model_count` models, fit in memory.

    Each ensemble's trainer also checks its trees, whose size only it can estimate.
    """
    row_count = len(folds.dataset.y)
    row_bytes = _GROWTH_BYTES_PER_ROW * get_cpu_count() + _FOLD_BYTES_PER_ROW * len(folds.splits)
    result_bytes = model_count * _RESULT_BYTES_PER_SAMPLE * len(folds.validation_samples)
    format_advice = memory.create_advice_formatter(row_count, "rows")
    memory.require_available(row_count * row_bytes + result_bytes, "Comparing the models", format_advice)


def _score_model(fit_pipeline: FitPipeline, config: ModelConfig, folds: Folds, progress: Progress) -> FoldScore:
    """Score the model of `config` on `folds`, with any work that `fit_pipeline` has cached."""
    resolved_config = resolve_config(config, folds.dataset)
    ensemble_type = resolved_config.ensemble_type
    if ensemble_type is None:
        model = fit_pipeline.fit(config, progress.create_silent_child()).without_decision_threshold()
        return score_tree(fit_pipeline, model, progress)
    if not ensemble_type.is_boosted:
        return score_forest(resolved_config, folds, progress)
    if isinstance(fit_pipeline, _SharedDatasetPipeline):  # nothing else would use the rounds, so they are not kept
        return score_boosting(BoostingTrainer(folds.dataset), resolved_config, progress)
    trainer = fit_pipeline.get_ensemble_trainer(folds.dataset, ensemble_type)
    assert isinstance(trainer, BoostingTrainer), f"ensemble_type={ensemble_type.id!r} has another trainer"
    return score_boosting(trainer, resolved_config, progress)


def _add_model(
    comparison: EnsembleComparison, model_type: str, fold_score: FoldScore, threshold: DecisionThreshold | None
) -> EnsembleComparison:
    """Return `comparison` with one more model, whose classes follow `threshold`. The tree determines the metrics."""
    evaluation = fold_score.evaluation.with_decision_threshold(threshold)
    metrics = comparison.metrics or _list_metrics(evaluation)
    metrics = [metric for metric in metrics if metric is not Metric.AUC or evaluation.roc_curve]
    scores = {metric: estimate_score(evaluation, metric) for metric in metrics}
    differences = {}
    if model_type != SINGLE_TREE:
        differences = {
            metric: estimate_difference(evaluation, comparison.tree.evaluation, metric) for metric in metrics
        }
    model = ScoredModel(model_type, fold_score.size, evaluation, scores, differences)
    return replace(comparison, metrics=metrics, models=(*comparison.models, model))


def _list_metrics(evaluation: Evaluation) -> list[ComparedMetric]:
    """Return the primary metric of `evaluation`, and then the others that suit its target."""
    if evaluation.dataset.is_regression:
        return [Metric.R_SQUARED, *ErrorMetric]
    return list(dict.fromkeys([evaluation.primary_metric, Metric.ACCURACY, Metric.AUC]))
