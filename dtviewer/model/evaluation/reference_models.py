"""Other models of the same rows, fitted to put a model's score in context."""

from typing import NamedTuple

from dtviewer.model.evaluation.evaluation import Evaluation
from dtviewer.model.evaluation.model_evaluation import evaluate_model
from dtviewer.model.evaluation.score_difference import is_significantly_better
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.lesson_policies import uses_lesson_defaults
from dtviewer.progress import Progress


class LargerTreeComparison(NamedTuple):
    """The scores of a larger tree that is significantly better than the current one."""

    leaf_count: int
    larger_evaluation: Evaluation
    current_evaluation: Evaluation  # of the smaller tree


def may_be_slide_limited(model: FittedModel) -> bool:
    """Return whether the size limit of "slide" pruning may have excluded a better tree than `model`."""
    if model.model_import:
        return False
    training = model.training
    return (
        training.resolved_config.pruning == "slide"
        and training.is_size_cross_validated
        and not training.is_fallback_tree
    )


def find_better_larger_tree(
    fit_pipeline: FitPipeline, model: FittedModel, progress: Progress
) -> LargerTreeComparison | None:
    """Compare the most accurate tree with the slide-sized `model`; None unless it is significantly better."""
    if not may_be_slide_limited(model):
        return None
    training = model.without_decision_threshold().training

    def evaluate_larger_tree() -> tuple[int, Evaluation | None]:
        pipeline_copy = fit_pipeline.copy_with_dataset_cache()
        larger_model = pipeline_copy.fit(training.config.with_changes(pruning="best"), progress)
        return larger_model.tree.leaf_count, evaluate_model(pipeline_copy, larger_model, progress)

    key = (training.dataset, training.resolved_config)
    leaf_count, larger_evaluation = fit_pipeline.stage_cache.get_or_compute("larger_tree", key, evaluate_larger_tree)
    current_evaluation = evaluate_model(fit_pipeline, model, progress)
    if not larger_evaluation or not current_evaluation:
        return None
    larger_evaluation = larger_evaluation.with_decision_threshold(model.decision_threshold)
    if not is_significantly_better(larger_evaluation, current_evaluation):
        return None
    return LargerTreeComparison(leaf_count, larger_evaluation, current_evaluation)


def compute_single_tree_error(fit_pipeline: FitPipeline, model: FittedModel, progress: Progress) -> float | None:
    """Return the validation error of one tree on the rows of `model`, as a reference for an ensemble.

    It is the most accurate CART tree or, for a lesson, the tree that the table opens with, whose score the class knows.
    """
    model.require_grown_here()
    training = model.without_decision_threshold().training
    is_lesson = uses_lesson_defaults(training.dataset.sample_count, is_truth_table=training.dataset.is_truth_table)
    single_tree_config = training.config.with_changes(
        ensemble=None,
        algorithm=training.config["algorithm"] if is_lesson else "cart",
        pruning=None if is_lesson else "best",
        alpha=None,
        size=None,
        manual_edits=(),
        is_manual_mode=False,
    )
    pipeline_copy = fit_pipeline.copy_with_dataset_cache()
    evaluation = evaluate_model(pipeline_copy, pipeline_copy.fit(single_tree_config, progress), progress)
    return evaluation.error if evaluation else None
