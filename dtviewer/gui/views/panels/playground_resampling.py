"""The playground's views that grow many trees: the overlay of resamples, and the errors by depth."""

from dataclasses import dataclass
from functools import partial

from dtviewer.data.encoding.dataset import Dataset
from dtviewer.data.synthetic import SampleSpec
from dtviewer.document.edits.playground import has_points
from dtviewer.errors import Error
from dtviewer.gui.common.jobs import JobKind
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.views.model_panel import ModelPanel
from dtviewer.gui.views.panel import ChartFactory, PanelContext
from dtviewer.gui.views.view import Page, View
from dtviewer.model.config import ModelConfig
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.playground.depth_errors import DepthErrors, build_comparison_config, iterate_depth_errors
from dtviewer.model.playground.plane_sample import PlaneSample, is_plane_model
from dtviewer.model.playground.resampling import grow_resampled_trees
from dtviewer.model.settings import SETTINGS
from dtviewer.progress import Progress
from dtviewer.scene.charts.playground.depth_error_chart import build_depth_error_chart
from dtviewer.scene.charts.playground.overlay_chart import build_overlay_chart
from dtviewer.scene.pages.page_layout import Chart


class _ResamplingPanel(ModelPanel):
    """A chart that has a job queue apart from the plane's, so that the plane never waits for it."""

    job_kind = JobKind.RESAMPLE_TREES

    def require_model(self) -> tuple[FittedModel, SampleSpec | None]:
        """Return the final model and the spec of its source table. Raises `Error` with the reason if there is none."""
        document = self.session.document
        if not has_points(document):
            raise Error("This chart appears when the plane has points.")
        _, fitted_model = self.session.require_final_model()
        return fitted_model, document.table.sample_spec


class OverlayPanel(_ResamplingPanel):
    """The trees of many resamples."""

    def __init__(self, context: PanelContext, title: str) -> None:
        super().__init__(context, title)
        self.session.display_options_changed.connect(self.invalidate)

    def create_figure_factory(self) -> ChartFactory:
        """Return a factory that grows the trees and charts them."""
        fitted_model, sample_spec = self.require_model()
        display_options = self.session.display_options

        def build_chart(progress: Progress) -> Chart:
            resampled_trees = grow_resampled_trees(fitted_model, sample_spec, progress)
            return build_overlay_chart(resampled_trees, display_options, progress)

        return build_chart


@dataclass(frozen=True)
class _ComparisonKey:
    """All that the errors by depth depend on."""

    dataset: Dataset
    sample_spec: SampleSpec | None
    config: ModelConfig


class DepthErrorPanel(_ResamplingPanel):
    """The models' errors by depth. Each model appears as soon as it is scored, and a click sets the depth."""

    can_show_while_answer_hidden = True

    def __init__(self, context: PanelContext, title: str) -> None:
        super().__init__(context, title)
        self._cached_errors: tuple[_ComparisonKey, DepthErrors] | None = None
        self.chart.enable_keyboard_selection()
        self.chart.region_clicked.connect(self._set_depth)
        self.chart.region_dragged.connect(self._set_depth)

    def create_figure_factory(self) -> ChartFactory:
        """Return a factory for the complete chart."""
        return self._create_factory(shows_partial_charts=False)

    def create_display_factory(self) -> ChartFactory:
        """Return a factory that also shows the chart after each model."""
        return self._create_factory(shows_partial_charts=True)

    def _create_factory(self, *, shows_partial_charts: bool) -> ChartFactory:
        fitted_model, sample_spec = self.require_model()
        key = _ComparisonKey(fitted_model.training.dataset, sample_spec, build_comparison_config(fitted_model))
        current_depth = fitted_model.training.resolved_config.max_depth

        def build_chart(progress: Progress) -> Chart:
            cached_errors = self._cached_errors  # read once, because an export may replace it
            if cached_errors and cached_errors[0] == key:
                return build_depth_error_chart(cached_errors[1], current_depth)
            sample = PlaneSample.from_dataset(key.dataset, sample_spec)
            for depth_errors in iterate_depth_errors(sample, key.config, progress):
                chart = build_depth_error_chart(depth_errors, current_depth)
                if shows_partial_charts:
                    self.session.jobs.call_in_gui_thread(progress, partial(self.show_chart, chart))
            self._cached_errors = key, depth_errors
            return chart

        return build_chart

    def _set_depth(self, max_depth: int) -> None:
        self.session.update_settings(SETTINGS["max_depth"].title, mergeable=True, max_depth=max_depth)


OVERLAY_VIEW = View(
    id="resampled trees",
    title="Bias and variance",
    description="The trees that the same settings give on many resamples",
    page=Page.PLAYGROUND,
    create_panel=OverlayPanel,
    is_applicable=is_plane_model,
    requirement=Requirement.GROWN_MODEL,
)
DEPTH_ERROR_VIEW = View(
    id="error by depth",
    title="Error by depth",
    description="The training and test error of a single tree, bagging, a random forest and gradient boosting",
    page=Page.PLAYGROUND,
    create_panel=DepthErrorPanel,
    is_applicable=is_plane_model,
    requirement=Requirement.GROWN_MODEL,
)
