"""The view of a bagged ensemble's out-of-bag error."""

from dataclasses import replace
from functools import partial

from dtviewer.errors import Error
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.views.model_panel import ModelPanel
from dtviewer.gui.views.panel import ChartFactory
from dtviewer.gui.views.view import Page, View
from dtviewer.model.ensembles.forest import get_bagged_ensemble, require_bagged_ensemble
from dtviewer.model.evaluation.reference_models import compute_single_tree_error
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection import importance
from dtviewer.progress import Progress
from dtviewer.scene.charts.error_charts import build_oob_error_chart
from dtviewer.scene.pages.page_layout import Chart


class OobErrorPanel(ModelPanel):
    """The out-of-bag error against the number of trees."""

    def create_figure_factory(self) -> ChartFactory:
        """Return a factory for the out-of-bag error chart."""
        fit_pipeline, fitted_model = self.session.require_final_model()
        return partial(_build_error_chart, fit_pipeline, fitted_model)


def _build_error_chart(fit_pipeline: FitPipeline, fitted_model: FittedModel, progress: Progress) -> Chart:
    """Return the out-of-bag error curve of `fitted_model`, with a single tree's error for comparison."""
    oob_curve = importance.compute_oob_curve(require_bagged_ensemble(fitted_model), progress)
    if oob_curve is None:
        raise Error("Every bootstrap sample has every row, so there are no out-of-bag rows.")
    single_tree_error = compute_single_tree_error(fit_pipeline, fitted_model, progress)
    chart = build_oob_error_chart(oob_curve, single_tree_error, is_regression=fitted_model.is_regression)
    if fitted_model.decision_threshold:
        return replace(chart, caption=f"These errors ignore the decision threshold. {chart.caption}")
    return chart


OOB_ERROR_VIEW = View(
    id="oob error",
    title="Out-of-bag error",
    description="The out-of-bag error by the number of trees",
    page=Page.EVALUATE,
    create_panel=OobErrorPanel,
    is_applicable=lambda fitted_model: get_bagged_ensemble(fitted_model) is not None,
    requirement=Requirement.GROWN_MODEL,
)
