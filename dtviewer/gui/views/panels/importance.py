"""The view of attribute importance."""

from functools import partial

from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.common.widgets import create_combo_box
from dtviewer.gui.views.model_panel import ModelPanel
from dtviewer.gui.views.panel import ChartFactory, PanelContext
from dtviewer.gui.views.view import Page, View
from dtviewer.model.inspection.importance import ImportanceMethod
from dtviewer.scene.charts.importance_chart import build_importance_chart

_METHOD_LABELS = {
    ImportanceMethod.PERMUTATION.value: "By permutation",
    ImportanceMethod.IMPURITY.value: "By impurity",
}


class ImportancePanel(ModelPanel):
    """The importance of each attribute to the model."""

    def __init__(self, context: PanelContext, title: str) -> None:
        super().__init__(context, title)
        self.method_box = create_combo_box(_METHOD_LABELS, ImportanceMethod.PERMUTATION.value)
        self.method_box.setAccessibleName("Importance method")
        self.method_box.currentIndexChanged.connect(lambda: self.invalidate())
        self.footer_layout.addWidget(self.method_box)

    def refresh(self) -> None:
        """Rebuild the chart. Without a target there is no choice of method, as permutation needs a score."""
        super().refresh()
        self.method_box.setVisible(self.session.satisfies(Requirement.TARGET))

    def create_figure_factory(self) -> ChartFactory:
        """Return a factory for the importance chart, by the chosen method."""
        fit_pipeline, fitted_model = self.session.require_final_model()
        method = ImportanceMethod(self.method_box.currentData())
        if not self.session.satisfies(Requirement.TARGET):
            method = ImportanceMethod.IMPURITY
        return partial(build_importance_chart, fitted_model, fit_pipeline=fit_pipeline, method=method)


IMPORTANCE_VIEW = View(
    id="importance",
    title="Importance",
    description="How much the model depends on each attribute",
    page=Page.EXPLAIN,
    create_panel=ImportancePanel,
    requirement=Requirement.NONE,
)
