"""A lecture on pruning: the full tree, how it overfits, the method's rule, steps of it, and the pruned tree."""

from dataclasses import dataclass, replace

from dtviewer.document.document import DisplayOptions
from dtviewer.model.evaluation.evaluation import Evaluation
from dtviewer.model.evaluation.model_evaluation import compute_validation_curve, evaluate_model
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.weakest_link import compute_weakest_link_sequence
from dtviewer.progress import Progress
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.scene.shapes import Scene
from dtviewer.teaching.lectures.lecture_config import get_config_for_lecture
from dtviewer.teaching.lectures.slide_deck import SlideDeck
from dtviewer.teaching.pruning.bottom_up_slides import add_bottom_up_slides
from dtviewer.teaching.pruning.error_curve import ErrorCurve
from dtviewer.teaching.pruning.overfitting_slide import add_overfitting_slide
from dtviewer.teaching.pruning.tree_slides import add_pruned_tree_slide, add_unpruned_tree_slide
from dtviewer.teaching.pruning.weakest_link_slides import WeakestLinkSlides
from dtviewer.text.diagnostics.score_text import format_method_texts


@dataclass(frozen=True)
class PruningLecture:
    """Slides that prune the tree of `model`. An unpruned tree or an ensemble is refitted with cost-complexity."""

    fit_pipeline: FitPipeline
    model: FittedModel
    display_options: DisplayOptions
    decimals: int = 4
    title: str = "Why and how to prune"
    caption: str = ""
    needs_multiple_pages: bool = True

    def build_pages(self, setup: PageSetup, *, multi_page: bool, progress: Progress) -> list[Scene]:
        """Return all the slides, from the unpruned tree to the pruned one."""
        fit_pipeline = self.fit_pipeline
        model = self.model.without_decision_threshold()  # pruning ignores it
        if model.ensemble or model.training.resolved_config.pruning == "none":
            fit_pipeline, model = _fit_with_cost_complexity(fit_pipeline, model, progress)
        display_options = replace(
            self.display_options, style="counts", direction="down", shows_pruned_nodes=False, title=None, caption=None
        )
        evaluation = evaluate_model(fit_pipeline, model, progress)
        errors = _compute_error_curve(fit_pipeline, model, evaluation, progress)

        deck = SlideDeck(setup, progress)
        add_unpruned_tree_slide(deck, model, display_options, setup)
        if errors:
            add_overfitting_slide(deck, errors)
        if model.training.resolved_config.prunes_bottom_up:
            add_bottom_up_slides(deck, model, display_options, self.decimals)
        else:
            sequence = compute_weakest_link_sequence(model, progress)
            slides = WeakestLinkSlides(deck, model, sequence, errors, display_options, self.decimals)
            slides.add_rule()
            slides.add_steps()
            slides.add_selection()
        add_pruned_tree_slide(deck, model, display_options, evaluation, errors)
        return deck.pages


def _fit_with_cost_complexity(
    fit_pipeline: FitPipeline, model: FittedModel, progress: Progress
) -> tuple[FitPipeline, FittedModel]:
    """Fit one tree with cost-complexity pruning on the rows of `model`, in a copy of `fit_pipeline`."""
    pipeline_copy = fit_pipeline.copy_with_dataset_cache()
    config = get_config_for_lecture(model).with_changes(
        ensemble=None, algorithm=model.training.resolved_config.algorithm, pruning="cost_complexity"
    )
    pruned_model = pipeline_copy.fit(config, progress)
    if pruned_model.training.resolved_config.pruning == "none":
        # Validation selected the root, and the fallback is a tree outside the sequence. An alpha of 1 gives the root.
        pruned_model = pipeline_copy.fit(config.with_changes(alpha=1.0), progress)
    return pipeline_copy, pruned_model


def _compute_error_curve(
    fit_pipeline: FitPipeline, model: FittedModel, evaluation: Evaluation | None, progress: Progress
) -> ErrorCurve | None:
    """Return the errors along the weakest-link sequence, or None if no row can be held out."""
    if model.training.resolved_config.prunes_bottom_up:  # its own curve lacks the largest trees, which overfit
        fit_pipeline, model = _fit_with_cost_complexity(fit_pipeline, model, progress)
    curve = compute_validation_curve(fit_pipeline, model, progress)
    if curve is None or evaluation is None:
        return None
    method_label, _ = format_method_texts(evaluation)
    return ErrorCurve(curve, method_label)
