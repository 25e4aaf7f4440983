"""The tree, the bagged ensemble and the random forest that a lecture compares."""

import math
from dataclasses import dataclass

from dtviewer.formatting import format_rounded_number
from dtviewer.model.config import ModelConfig, resolve_config
from dtviewer.model.ensembles.forest import get_bagged_ensemble
from dtviewer.model.ensembles.registry import BAGGING, RANDOM_FOREST, SINGLE_TREE, EnsembleType
from dtviewer.model.evaluation.comparison_configs import list_compared_configs
from dtviewer.model.evaluation.ensemble_comparison import EnsembleComparison, compare_with_ensembles
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.fitted_model import FittedModel
from dtviewer.progress import Progress
from dtviewer.teaching.lectures.lecture_config import get_config_for_lecture
from dtviewer.text.diagnostics.score_text import format_probability


@dataclass(frozen=True)
class ComparedModels:
    """Three models of the same rows. The two ensembles differ only in whether they sample attributes."""

    fit_pipeline: FitPipeline
    tree_config: ModelConfig
    bagging: FittedModel
    forest: FittedModel
    comparison: EnsembleComparison | None  # of the tree, bagging and the forest, in that order; None without folds

    @property
    def error_name(self) -> str:
        """The name of the error that the lecture quotes, as it reads inside a sentence."""
        return "RMSE" if self.forest.is_regression else "error rate"

    @property
    def samples_attributes(self) -> bool:
        """Whether a split of the forest sees fewer attributes than one of bagging."""
        return self.forest.training.resolved_config.features < len(self.forest.attributes)

    def format_error(self, error: float) -> str:
        """Return an error rate as a percentage, or a mean squared error as its root."""
        return format_rounded_number(math.sqrt(error)) if self.forest.is_regression else format_probability(error)


def fit_compared_models(fit_pipeline: FitPipeline, model: FittedModel, progress: Progress) -> ComparedModels:
    """Fit whichever of the three models `model` is not, and score them all on the same folds."""
    model = model.without_decision_threshold()
    tree_config = list_compared_configs(model.training.config)[SINGLE_TREE]
    bagging = _get_or_fit_ensemble(fit_pipeline, model, BAGGING, progress)
    forest = _get_or_fit_ensemble(fit_pipeline, model, RANDOM_FOREST, progress)
    comparison = None
    if model.training.dataset.can_validate:
        configs = {
            SINGLE_TREE: tree_config,
            BAGGING.id: bagging.training.config,
            RANDOM_FOREST.id: forest.training.config,
        }
        comparison = compare_with_ensembles(fit_pipeline.copy_with_dataset_cache(), model, progress, configs=configs)
    return ComparedModels(fit_pipeline, tree_config, bagging, forest, comparison)


def _get_or_fit_ensemble(
    fit_pipeline: FitPipeline, model: FittedModel, ensemble_type: EnsembleType, progress: Progress
) -> FittedModel:
    """Return `model` if it is of `ensemble_type`, and otherwise fit such an ensemble on the same rows."""
    if model.training.resolved_config.ensemble_type is ensemble_type:
        return model
    pruning_overrides = {} if get_bagged_ensemble(model) else dict.fromkeys(("pruning", "alpha", "size"))
    config = get_config_for_lecture(model).with_changes(ensemble=ensemble_type.id, **pruning_overrides)
    attribute_count = len(model.attributes)
    if ensemble_type is RANDOM_FOREST and resolve_config(config, model.training.dataset).features == attribute_count:
        config = config.with_changes(features=max(1, attribute_count - 1))  # or it would be bagging again
    return fit_pipeline.copy_with_dataset_cache().fit(config, progress)
