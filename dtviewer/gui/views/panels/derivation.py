"""The view of how a split score is calculated."""

from collections.abc import Callable
from functools import partial

from dtviewer.gui.views.node_panel import NodePanel
from dtviewer.gui.views.panel import ChartFactory, CopyAction, PanelContext
from dtviewer.gui.views.view import Page, View
from dtviewer.progress import Progress
from dtviewer.teaching.derivations.equations import build_derivation_chart
from dtviewer.teaching.derivations.notation import Derivation
from dtviewer.teaching.derivations.significance_derivation import derive_test
from dtviewer.teaching.derivations.split_derivation import derive_node_impurity, derive_split_score
from dtviewer.teaching.live.reveal_content import abridge_node_impurity, has_missing_values
from dtviewer.teaching.live.reveal_steps import RevealStage


class DerivationPanel(NodePanel):
    """The step-by-step calculation of the selected score, or of the node's impurity at the step that reveals it."""

    shows_one_attribute = True

    def __init__(self, context: PanelContext, title: str) -> None:
        super().__init__(context, title)
        self.copy_actions = [
            CopyAction("Copy as &text", partial(self._copy_derivation, Derivation.to_text, "the calculation")),
            CopyAction("Copy as &LaTeX", partial(self._copy_derivation, Derivation.to_latex, "the LaTeX")),
        ]

    @property
    def _is_impurity_step(self) -> bool:
        reveal_step = self.selection.reveal_step
        return reveal_step is not None and reveal_step.stage is RevealStage.IMPURITY

    def get_withheld_message(self, *, is_beside_tree: bool) -> str:
        """Also allow the calculation of the node's impurity, which precedes those of the attributes."""
        return "" if self._is_impurity_step else super().get_withheld_message(is_beside_tree=is_beside_tree)

    def create_figure_factory(self) -> ChartFactory:
        """Return a factory for the typeset derivation."""
        derive = self._create_derivation_task()
        location_text = self.location_text
        return lambda progress: build_derivation_chart(derive(progress), location_text)

    def _create_derivation_task(self) -> Callable[[Progress], Derivation]:
        """Return a task that derives the selected score, or by default the tree's own test or criterion."""
        scores = self.require_split_scores().scores
        selection = self.selection
        decimals = selection.decimals
        if self._is_impurity_step:
            return partial(derive_node_impurity, self.require_split_scores(), decimals, notation=selection.notation)
        criterion = selection.criterion
        if criterion not in scores.criteria:
            candidate = scores.candidates[selection.attribute]
            if candidate.test:
                return partial(derive_test, scores, candidate, decimals, notation=selection.notation)
            criterion = scores.resolved_config.criterion
        _, split = self.get_selected_split(criterion)
        derive = partial(derive_split_score, scores, split, criterion, decimals, notation=selection.notation)
        follows_impurity_step = selection.are_scores_hidden and not selection.criterion
        if follows_impurity_step and not has_missing_values(scores, split.attribute):
            return lambda progress: abridge_node_impurity(derive(progress))
        return derive

    def _copy_derivation(self, serialize: Callable[[Derivation], str], description: str) -> None:
        def copy_text(derivation: Derivation) -> None:
            self.exporter.copy_text(serialize(derivation), description)

        self.exporter.run_when_ready(self._create_derivation_task, copy_text)


DERIVATION_VIEW = View(
    id="derivation",
    title="Calculation",
    description="How the selected score is calculated. Click any score to see its calculation",
    page=Page.TREE,
    create_panel=DerivationPanel,
)
