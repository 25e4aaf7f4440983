"""The view of the pruning calculation at a node."""

from dtviewer.errors import Error
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.views.node_panel import NodePanel
from dtviewer.gui.views.panel import TREE_UNFINISHED_MESSAGE, ChartFactory, PanelContext
from dtviewer.gui.views.view import Page, View
from dtviewer.model.inspection.pruning_steps import compute_pruning_step
from dtviewer.progress import Progress
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.teaching.derivations.equations import build_derivation_chart
from dtviewer.teaching.derivations.pruning_derivation import derive_pruning_step
from dtviewer.text.node_text import describe_stop_reason


class PruningStepPanel(NodePanel):
    """The calculation by which pruning kept or removed the split at the selected node."""

    def __init__(self, context: PanelContext, title: str) -> None:
        super().__init__(context, title)
        self.body_layout.insertWidget(0, self.heading)

    def get_withheld_message(self, *, is_beside_tree: bool) -> str:
        """Withhold the calculation while any split is hidden, as it describes the node's whole subtree."""
        if self._tree_controller.has_hidden_splits:
            return TREE_UNFINISHED_MESSAGE
        return super().get_withheld_message(is_beside_tree=is_beside_tree)

    def create_figure_factory(self) -> ChartFactory:
        """Return a factory for the typeset pruning calculation."""
        split_scores = self.require_split_scores()
        location_text = self.location_text
        decimals = self.selection.decimals

        def build_chart(progress: Progress) -> Chart:
            fitted_model = split_scores.model
            pruning_step = compute_pruning_step(fitted_model, split_scores.node, progress)
            if pruning_step is None:
                reason = describe_stop_reason(
                    fitted_model.tree, split_scores.node, fitted_model.training.resolved_config
                )
                raise Error(f"Nothing was pruned here. {reason}")
            return build_derivation_chart(derive_pruning_step(pruning_step, decimals), location_text)

        return build_chart


PRUNING_STEP_VIEW = View(
    id="pruning step",
    title="Pruning step",
    description="The calculation by which pruning kept or removed the split at the selected node",
    page=Page.TREE,
    create_panel=PruningStepPanel,
    is_applicable=lambda fitted_model: (
        fitted_model.ensemble is None and fitted_model.training.resolved_config.pruning != "none"
    ),
    requirement=Requirement.GROWN_MODEL,
)
