"""The view of the impurity curves."""

from dtviewer.gui.views.node_panel import NodePanel
from dtviewer.gui.views.panel import ChartFactory
from dtviewer.gui.views.view import Page, View
from dtviewer.model.inspection.split_scores import compute_score_breakdown
from dtviewer.progress import Progress
from dtviewer.scene.charts.impurity_chart import build_impurity_chart
from dtviewer.scene.pages.page_layout import Chart


class ImpurityPanel(NodePanel):
    """The impurity curves, with the selected node and its children marked."""

    shows_one_attribute = True

    def create_figure_factory(self) -> ChartFactory:
        """Return a factory for the chart. It marks the selected attribute's children, or none at a leaf."""
        split_scores = self.require_split_scores()
        location_text = self.location_text
        attribute = self.selection.attribute
        fitted_model = split_scores.model
        scores = split_scores.scores
        split = scores.candidates[attribute].splits.get(scores.resolved_config.criterion)
        shows_own_split = split_scores.chosen_index in (None, attribute) and not self.selection.are_scores_hidden

        def build_chart(progress: Progress) -> Chart:
            if split is None or shows_own_split:
                return build_impurity_chart(fitted_model, fitted_model.tree, split_scores.node, location_text)
            stump = compute_score_breakdown(
                scores, split, fitted_model.training.resolved_config.criterion, progress
            ).stump
            return build_impurity_chart(
                fitted_model, stump, 0, f"{location_text}, if split on {split.column.display_name}"
            )

        return build_chart


IMPURITY_VIEW = View(
    id="impurity",
    title="Impurity",
    description="Entropy, Gini and error against p, with this node and its children marked",
    page=Page.TREE,
    create_panel=ImpurityPanel,
    is_applicable=lambda fitted_model: not fitted_model.tree.is_regression,
)
