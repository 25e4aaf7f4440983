"""The view of an ensemble's root splits."""

from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.views.model_panel import ModelPanel
from dtviewer.gui.views.panel import ChartFactory
from dtviewer.gui.views.view import Page, View
from dtviewer.scene.charts.importance_chart import build_root_frequency_chart


class RootSplitsPanel(ModelPanel):
    """How many of the ensemble's members split on each attribute at the root."""

    def create_figure_factory(self) -> ChartFactory:
        """Return a factory for the root frequency chart."""
        _, fitted_model = self.session.require_final_model()
        return lambda _: build_root_frequency_chart(fitted_model)


ROOT_SPLITS_VIEW = View(
    id="root splits",
    title="Root splits",
    description="How often each attribute is the root split",
    page=Page.EXPLAIN,
    create_panel=RootSplitsPanel,
    is_applicable=lambda fitted_model: fitted_model.ensemble is not None,
    requirement=Requirement.NONE,
)
