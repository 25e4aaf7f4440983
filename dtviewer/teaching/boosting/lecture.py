"""The lecture on boosting. A part that the model's own table cannot show uses a textbook's table, and says so."""

from dataclasses import asdict, dataclass, replace

from dtviewer.export.boosting_builders import create_boosting_curve_chart
from dtviewer.export.comparison_builders import create_ensemble_comparison_chart
from dtviewer.export.context import ExportContext
from dtviewer.model.ensembles.boosting import get_boosted_ensemble
from dtviewer.model.ensembles.registry import GRADIENT_BOOSTING
from dtviewer.progress import Progress
from dtviewer.scene.pages.page_setup import DefinitionPageSetup, PageSetup
from dtviewer.scene.shapes import Scene
from dtviewer.scene.tables.grid import ROW_HEIGHT, TableStyle, build_table_chart
from dtviewer.teaching.boosting.adaboost_slides import AdaBoostSlides
from dtviewer.teaching.boosting.residual_slides import ResidualSlides
from dtviewer.teaching.boosting.worked_rounds import (
    compute_adaboost_example,
    compute_residual_example,
    compute_textbook_adaboost_example,
    compute_textbook_residual_example,
)
from dtviewer.teaching.derivations.notation import EquationFormatter
from dtviewer.teaching.lectures.lecture_config import get_config_for_lecture
from dtviewer.teaching.lectures.slide_deck import SlideDeck
from dtviewer.teaching.sample_models import fit_sample
from dtviewer.text.glossary import DEFINITIONS

_WORKED_RESIDUAL_ROUND_COUNT = 2
_INTRODUCTION_ROUND_COUNTS = [0, 1, 2, 3, 4, 6]
_MAX_TERMS = 8
_VALIDATION_SAMPLE = "hitters"
_CONTRAST_CELLS = (
    ("", "Bagging and forests", "Boosting"),
    ("The trees are", "deep, and grown independently", "shallow, and grown in sequence"),
    ("Each is fitted to", "a bootstrap sample", "the errors so far"),
    ("They are combined by", "an equal vote, or the mean", "a weighted vote, or the sum"),
    ("That mainly lowers", "variance", "bias"),
    ("More trees", "do not overfit", "can overfit, so validate"),
)
_CONTRAST_STYLE = TableStyle(row_height=2 * ROW_HEIGHT, max_cell_width=300.0)


@dataclass(frozen=True)
class BoostingLecture:
    """Slides that work AdaBoost and gradient boosting by hand, and then validate boosting."""

    context: ExportContext
    title: str = "Boosting: many weak trees, one after another"
    caption: str = DEFINITIONS["Boosting"]
    needs_multiple_pages: bool = True

    def build_pages(self, setup: PageSetup, *, multi_page: bool, progress: Progress) -> list[Scene]:
        """Fit the boosted models, and return all the slides."""
        caption = setup.caption or self.caption
        opening_deck = SlideDeck(DefinitionPageSetup(**asdict(setup)), progress, longest_caption=caption)
        deck = SlideDeck(setup, progress)
        formatter = EquationFormatter(self.context.decimals, _MAX_TERMS)
        textbook_slides = ResidualSlides(deck, compute_textbook_residual_example(progress), formatter)
        panels = textbook_slides.build_fit_panels(_INTRODUCTION_ROUND_COUNTS)
        opening_deck.add_stacked_blocks(setup.title or self.title, caption, [panels])
        self._add_adaboost(deck, formatter)
        self._add_gradient_boosting(deck, textbook_slides)
        self._add_validation(deck)
        table = build_table_chart("", "", _CONTRAST_CELLS, lambda _: _CONTRAST_STYLE)
        deck.add_stacked_blocks("Bagging averages deep trees, and boosting adds shallow ones", "", [table])
        return opening_deck.pages + deck.pages

    def _add_adaboost(self, deck: SlideDeck, formatter: EquationFormatter) -> None:
        example = compute_adaboost_example(self.context, deck.progress)
        slides = AdaBoostSlides(deck, example or compute_textbook_adaboost_example(deck.progress), formatter)
        slides.add_algorithm(self._describe_table(None if example else "Ten signs", "ten rows and two classes"))
        for round_index in range(len(slides.example.rounds)):
            slides.add_round(round_index)
        slides.add_vote()

    def _add_gradient_boosting(self, deck: SlideDeck, textbook_slides: ResidualSlides) -> None:
        slides = textbook_slides
        if example := compute_residual_example(self.context, deck.progress):
            formatter = EquationFormatter.from_tree(example.rounds[0].stump, self.context.decimals, _MAX_TERMS)
            slides = ResidualSlides(deck, example, formatter)
        slides.add_algorithm(self._describe_table(None if example else "Ten values", "ten rows and a numeric target"))
        for round_index in range(_WORKED_RESIDUAL_ROUND_COUNT):
            slides.add_round(round_index)

    def _describe_table(self, sample_title: str | None, requirement: str) -> str:
        """Return a caption that names the table of the next slides. A `sample_title` of None means the model's own."""
        if sample_title is None:
            return f"The next slides calculate its first rounds, to predict {self.context.model.target.display_name}"
        return f"The next slides calculate its first rounds on the {sample_title} sample, which has {requirement}"

    def _add_validation(self, deck: SlideDeck) -> None:
        """Add the error by round and, if the model's own table is large enough, the comparison with other models."""
        context = self.context
        prefix = f"Predicting {context.model.target.display_name}. "
        if context.model.uses_lesson_presentation:
            context = fit_sample(_VALIDATION_SAMPLE, deck.progress, {"selection": None})
            prefix = "On the Hitters sample, as the last tables are too small to validate. "
        context = replace(context, window=None, test_evaluation=None)
        curve_chart = create_boosting_curve_chart(_fit_boosted_model(context, deck.progress), deck.progress)
        deck.add_exportable(curve_chart, "Validation chooses the number of rounds", prefix + curve_chart.caption)
        if not self.context.model.uses_lesson_presentation:
            deck.add_exportable(create_ensemble_comparison_chart(context, deck.progress))


def _fit_boosted_model(context: ExportContext, progress: Progress) -> ExportContext:
    """Return `context` with a boosted model whose number of rounds is validated."""
    config = context.model.training.config
    if not get_boosted_ensemble(context.model):
        tree_settings = dict.fromkeys(("pruning", "alpha", "size", "features", "sample"))
        config = get_config_for_lecture(context.model).with_changes(ensemble=GRADIENT_BOOSTING.id, **tree_settings)
    elif context.model.training.resolved_config.tunes_trees:
        return context
    fit_pipeline = context.require_fit_pipeline().copy_with_dataset_cache()
    return replace(
        context, fit_pipeline=fit_pipeline, model=fit_pipeline.fit(config.with_changes(trees=None), progress)
    )
