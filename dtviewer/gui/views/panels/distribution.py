"""The view of the target by the selected attribute, at the selected node."""

from dtviewer.gui.common.widgets import ElidedLabel
from dtviewer.gui.views.node_panel import NodePanel
from dtviewer.gui.views.panel import ChartFactory, PanelContext
from dtviewer.gui.views.view import Page, View
from dtviewer.scene.charts.distribution_chart import build_distribution_chart
from dtviewer.text.diagnostics.score_text import format_member_name


class DistributionPanel(NodePanel):
    """The target's rate, mean or class shares for each category or interval of the selected attribute."""

    shows_one_attribute = True

    def __init__(self, context: PanelContext, title: str) -> None:
        super().__init__(context, title)
        self.heading = ElidedLabel(bold=True)
        self.body_layout.insertWidget(0, self.heading)
        self.session.display_options_changed.connect(self.invalidate)

    def create_figure_factory(self) -> ChartFactory:
        """Return a factory for the distribution chart."""
        split_scores = self.require_visible_scores()
        candidate_index = self.selection.attribute
        display_options = self.session.display_options
        caption = self.location_text
        if split_scores.model.ensemble:
            caption += f", in {format_member_name(split_scores.model)}"
        return lambda _: build_distribution_chart(split_scores, candidate_index, display_options, caption)


DISTRIBUTION_VIEW = View(
    id="distribution",
    title="Distribution",
    description="The target by the values of the selected attribute, at the selected node",
    page=Page.TREE,
    create_panel=DistributionPanel,
)
