"""The input of the builders of export contents."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from dtviewer.document.document import DisplayOptions
from dtviewer.errors import Error, NoTrainingDataError
from dtviewer.model.evaluation.evaluation import Evaluation
from dtviewer.model.evaluation.model_evaluation import evaluate_model, evaluate_split_stability
from dtviewer.model.evaluation.reference_models import LargerTreeComparison, find_better_larger_tree
from dtviewer.model.evaluation.split_stability import SplitStability, find_unstable_splits
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.reference_scores import Evaluations, collect_evaluations
from dtviewer.model.inspection.rule_set import RuleSource
from dtviewer.model.measures import Measures
from dtviewer.progress import Progress
from dtviewer.text.diagnostics.slide_text import SlideText, build_slide_text
from dtviewer.text.export_caveats import list_export_caveats

if TYPE_CHECKING:  # scenes import matplotlib, which the tables of the Python API do not need
    from dtviewer.scene.pages.comparison import TreeComparison
    from dtviewer.scene.pages.tree_slides import TreeSlides


@dataclass(frozen=True, kw_only=True)
class WindowState:
    """What a window shows of a fitted model. Exports use it, so that they agree with the screen and compute nothing."""

    evaluation: Evaluation | None  # on the test file, if there is one
    larger_tree: LargerTreeComparison | None
    tree_slides: "TreeSlides"  # with the canvas's annotations
    viewport_slides: "TreeSlides | None"  # None if the canvas is empty
    selected_node: int
    comparison: "TreeComparison | None"  # None unless a tree is pinned


@dataclass(frozen=True)
class ExportContext:
    """A fitted model, with the options that its exports are drawn with. `window` is None outside the GUI."""

    fit_pipeline: FitPipeline | None  # None for a model that has no training context
    model: FittedModel
    display_options: DisplayOptions
    decimals: int = 4
    window: WindowState | None = None
    measures: Measures = field(default_factory=Measures)
    test_evaluation: Evaluation | None = None  # outside the GUI, it replaces the validation
    column_name: str | None = None  # the column of a partial dependence chart; None means the most important ones
    class_name: object | None = None  # the class of that chart, or of a SHAP chart; None means the default
    row_number: int | None = None  # the row of a SHAP chart, counted from 1; None means the default

    def require_fit_pipeline(self) -> FitPipeline:
        """Return `fit_pipeline`. Raises `NoTrainingDataError` if it is None."""
        if self.fit_pipeline is None:
            raise NoTrainingDataError
        return self.fit_pipeline

    def evaluate_model(self, progress: Progress) -> Evaluation | None:
        """Return the model's evaluation, or None if it has none."""
        if self.window:
            return self.window.evaluation
        if self.test_evaluation:
            return self.test_evaluation
        return evaluate_model(self.fit_pipeline, self.model, progress) if self.fit_pipeline else None

    def require_evaluation(self, progress: Progress) -> Evaluation:
        """Return the model's evaluation. Raise `Error` if it has none."""
        self.require_fit_pipeline()
        evaluation = self.evaluate_model(progress)
        if evaluation is None and self.model.training_context is None:
            raise NoTrainingDataError
        if evaluation is None:
            raise Error("The table has too few rows to validate. Score the model on a test file.")
        return evaluation

    def collect_evaluations(self, progress: Progress) -> Evaluations:
        """Return the model's evaluations on its training rows, by validation, and on any test file."""
        return collect_evaluations(self.require_fit_pipeline(), self.model, self.evaluate_model(progress), progress)

    def create_rule_source(self) -> RuleSource:
        """Return the inputs of the rules, with their extra columns and any test file."""
        evaluation = self.window.evaluation if self.window else self.test_evaluation
        comparison = evaluation.segment_comparison if evaluation else None
        frame = self.fit_pipeline.frame if self.fit_pipeline else None
        return RuleSource(self.model, comparison, frame, self.measures.summaries)

    def evaluate_split_stability(self, progress: Progress) -> SplitStability | None:
        """Return how many fold trees share each split, or None if there are no fold trees."""
        return evaluate_split_stability(self.fit_pipeline, self.model, progress) if self.fit_pipeline else None

    def find_larger_tree(self, progress: Progress) -> LargerTreeComparison | None:
        """Return the comparison with a significantly better, larger tree, or None if there is none."""
        if self.window:
            return self.window.larger_tree
        return find_better_larger_tree(self.require_fit_pipeline(), self.model, progress)

    def list_caveats(self, progress: Progress) -> list[str]:
        """Return the phrases without which a chart or a table of the model would mislead."""
        return list_export_caveats(self.model, self.evaluate_model(progress), progress)

    def build_slide_text(self, progress: Progress) -> SlideText:
        """Return the text of the model's slide."""
        if self.window:
            return self.window.tree_slides.slide_text
        unstable_nodes = find_unstable_splits(self.model, self.evaluate_split_stability(progress))
        larger_tree = self.find_larger_tree(progress) if self.fit_pipeline else None
        return build_slide_text(self.model, self.evaluate_model(progress), unstable_nodes, larger_tree)
