"""A lecture on bagging and random forests."""

from dataclasses import dataclass

from dtviewer.document.document import DisplayOptions
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.fitted_model import FittedModel
from dtviewer.progress import Progress
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.scene.shapes import Scene
from dtviewer.teaching.forests.compared_models import fit_compared_models
from dtviewer.teaching.forests.method_slides import MethodSlides
from dtviewer.teaching.forests.result_slides import ResultSlides
from dtviewer.teaching.lectures.slide_deck import SlideDeck


@dataclass(frozen=True)
class ForestLecture:
    """Slides that compare one tree, bagging and a random forest on the rows of `model`."""

    fit_pipeline: FitPipeline
    model: FittedModel
    display_options: DisplayOptions
    title: str = "Bagging and random forests: why one tree is not enough"
    caption: str = ""
    needs_multiple_pages: bool = True

    def build_pages(self, setup: PageSetup, *, multi_page: bool, progress: Progress) -> list[Scene]:
        """Fit whichever models `model` is not, and return all the slides."""
        deck = SlideDeck(setup, progress)
        models = fit_compared_models(self.fit_pipeline, self.model, progress)
        method_slides = MethodSlides(deck, models, self.display_options)
        method_slides.add_problem(setup.title or self.title, setup.caption)
        method_slides.add_algorithm()
        method_slides.add_bootstrap()
        method_slides.add_attribute_sampling()
        method_slides.add_trees()
        result_slides = ResultSlides(deck, models, self.display_options)
        result_slides.add_vote_and_oob_error()
        result_slides.add_boundaries()
        result_slides.add_comparison()
        return deck.pages
