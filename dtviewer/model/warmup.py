"""Warms the cache of compiled kernels."""

import pandas as pd

from dtviewer.model.config import ModelConfig
from dtviewer.model.evaluation.model_evaluation import evaluate_model
from dtviewer.model.explanation.shap_values import TreeExplainer
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.inspection.split_scores import compute_node_scores
from dtviewer.model.kernels import jit
from dtviewer.model.training.grower import TreeGrower
from dtviewer.model.training.search_helpers import SearchHelpers
from dtviewer.progress import Progress

# An ensemble adds only a second kernel signature. If it came last, the cache would look full too early.
_WARMUP_SETTINGS: tuple[dict[str, str | int], ...] = (
    {"pruning": "pessimistic"},
    {"ensemble": "bagging"},
    {"ensemble": "boosting"},
    {"pruning": "best", "min_leaf": 1},
    {"algorithm": "chaid", "min_split": 2},
    {"algorithm": "ctree", "min_split": 2},
)


def warm_kernel_cache() -> None:
    """Compile every kernel into the cache, by fitting and scoring small models that use each one."""
    fit_pipeline = FitPipeline(pd.DataFrame({"x": [1.0, 2, 3, 4, 5, 6], "y": list("aaabbb")}))
    progress = Progress()
    previous_mode = jit.forced_mode
    jit.forced_mode = "compile"
    try:
        _compile_search_helper(fit_pipeline, progress)
        for settings in _WARMUP_SETTINGS:
            model = fit_pipeline.fit(ModelConfig("y").with_changes(**settings, trees=2, vote="shares"), progress)
            compute_node_scores(model, 0, progress)
            evaluate_model(fit_pipeline, model, progress)
            dataset = model.training.dataset
            explainer = TreeExplainer.from_model(model, 0, progress)
            explainer.compute_shap_values(dataset.values, dataset.labelled_rows, progress)
    finally:
        jit.forced_mode = previous_mode


def _compile_search_helper(fit_pipeline: FitPipeline, progress: Progress) -> None:
    """Compile the kernel of `SearchHelpers`, which only a large table would use."""
    training = fit_pipeline.fit(ModelConfig("y"), progress).training
    grower = TreeGrower(training.dataset, training.resolved_config.growth_params, training.weights, progress)
    with SearchHelpers(thread_count=1) as search_helpers:
        search_helpers.share_call(grower.get_kernel_arguments(), progress)
