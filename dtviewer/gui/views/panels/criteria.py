"""The view that compares the split criteria."""

from dtviewer.gui.views.node_panel import NodePanel
from dtviewer.gui.views.panel import ChartFactory, CopyAction, PanelContext
from dtviewer.gui.views.view import Page, View
from dtviewer.scene.charts.criteria_chart import build_criteria_chart


class CriteriaPanel(NodePanel):
    """Bar charts of every attribute's gain, and of its gain beside its gain ratio."""

    def __init__(self, context: PanelContext, title: str) -> None:
        super().__init__(context, title)
        self.copy_actions = [CopyAction("Copy as a &table", context.copy_scores)]

    def create_figure_factory(self) -> ChartFactory:
        """Return a factory for the bar chart."""
        chart = build_criteria_chart(self.require_split_scores().scores, self.location_text, self.selection.decimals)
        return lambda _: chart


CRITERIA_VIEW = View(
    id="criteria",
    title="Criteria",
    description="Every attribute's scores, as bars",
    page=Page.TREE,
    create_panel=CriteriaPanel,
)
