"""An ensemble's deck: a summary, what drives its predictions, its validation and the method. It shows no member."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from dtviewer.document.document import DisplayOptions
from dtviewer.errors import NotAdditiveError
from dtviewer.model.evaluation.boosting_curve import compute_boosting_curve
from dtviewer.model.explanation.leading_attributes import LeadingAttributes
from dtviewer.model.explanation.shap_explanation import ShapSummary, compute_shap_summary, get_table_row
from dtviewer.model.fitted_model import FittedModel
from dtviewer.progress import Progress
from dtviewer.scene.charts.boosting_chart import build_boosting_chart, prefers_error_rate
from dtviewer.scene.charts.dependence_chart import MAX_OVERVIEW_COLUMNS, build_overview_chart
from dtviewer.scene.charts.rate_chart import RateChart
from dtviewer.scene.charts.shap_summary_chart import build_shap_summary_chart
from dtviewer.scene.charts.shap_waterfall_chart import build_waterfall_chart
from dtviewer.scene.pages.ensemble_slide import EnsembleSlide
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.scene.pages.report_sections import ReportSections, resolve_report_setup
from dtviewer.scene.shapes import Scene
from dtviewer.text import ensemble_finding, report_text
from dtviewer.text.diagnostics.outlier_notes import list_outlier_rows
from dtviewer.text.export_caveats import list_export_caveats

_EXAMPLE_PERCENTILE = 90  # a high prediction, but not an extreme one
_MIN_EXAMPLE_ATTRIBUTES = 3  # with fewer, the curves already explain every row


@dataclass(frozen=True)
class EnsembleReport:
    """An exportable report on the ensemble of `slide`, whose title and caption head the summary."""

    slide: EnsembleSlide
    sections: ReportSections
    display_options: DisplayOptions
    needs_multiple_pages: bool = True

    @property
    def model(self) -> FittedModel:
        """The model that is reported on."""
        return self.slide.model

    @property
    def title(self) -> str:
        """The title of the summary."""
        return self.slide.title

    @property
    def caption(self) -> str:
        """The caption of the summary."""
        return self.slide.caption

    def prepare(self, progress: Progress) -> Self:
        """Return the report with the importances and the curves that its title and its pages share."""
        return replace(self, slide=self.slide.prepare(progress, MAX_OVERVIEW_COLUMNS))

    def build_pages(self, setup: PageSetup, *, multi_page: bool, progress: Progress) -> list[Scene]:
        """Return the pages of every section, regardless of `multi_page`. Each names the target at its foot."""
        leading = self.slide.leading
        if leading is None:
            return self.prepare(progress).build_pages(setup, multi_page=multi_page, progress=progress)
        setup = resolve_report_setup(setup)
        section_setup = replace(setup, title=None, caption=None)
        model = self.model
        sections = self.sections
        # Explanations would present the outliers as findings. The summary names those rows.
        has_findings = not list_outlier_rows(model)
        findings = []
        if has_findings:
            row_findings = []
            if sections.evaluation:
                row_findings = report_text.describe_validated_findings(model, sections.evaluation)
            findings = sections.complete_findings(row_findings, leading.importances)
        pages, omitted_caveats = sections.build_summary_pages(setup, self.title, self.caption, findings, progress)

        caveats = list_export_caveats(model, sections.evaluation, progress)
        charts = []
        if has_findings and leading.ranking:
            rate_chart = RateChart(model, self.display_options, leading.ranking[0], is_whole_table=True)
            pages += sections.build_importance_pages(section_setup, leading.importances, rate_chart, caveats, progress)
            charts += self._list_explanation_charts(leading, progress)
        charts += sections.list_validation_charts()
        curve = None
        if sections.fit_pipeline and model.model_import is None:
            curve = compute_boosting_curve(sections.fit_pipeline, model, progress)
        if curve:
            charts.append(build_boosting_chart(model, curve, shows_error_rate=prefers_error_rate(model)))
        for chart in charts:
            pages += chart.with_caveats(caveats).build_pages(section_setup, multi_page=True, progress=progress)
        method_lines = [*self.slide.slide_text.speaker_notes, *omitted_caveats]
        pages += sections.build_method_pages(section_setup, method_lines, progress)
        return sections.add_target_labels(pages, setup)

    def _list_explanation_charts(self, leading: LeadingAttributes, progress: Progress) -> list[Chart]:
        """Return the SHAP summary, the partial dependence and an example's waterfall, all for the same class.

        A model without exact SHAP values has only the partial dependence.
        """
        if not leading.dependences:
            return []
        class_code = leading.dependences[0].class_code
        dependence_title = ensemble_finding.format_dependence_title(leading.dependences)
        charts = [replace(build_overview_chart(leading.dependences), title=dependence_title)]
        try:
            summary = compute_shap_summary(self.model, class_code, progress)
        except NotAdditiveError:
            return charts
        if summary.ranked_attributes:
            charts.insert(0, build_shap_summary_chart(self.model, progress, class_code=class_code))
        if len(summary.ranked_attributes) >= _MIN_EXAMPLE_ATTRIBUTES:
            charts.append(self._build_example_chart(summary, progress))
        return charts

    def _build_example_chart(self, summary: ShapSummary, progress: Progress) -> Chart:
        """Return the waterfall of the row of `summary` whose output is at `_EXAMPLE_PERCENTILE`."""
        model = self.model
        estimates = model.predictor.predict_estimates(summary.values, np.arange(len(summary.rows)), progress)
        order = np.argsort(estimates[:, summary.class_code or 0], kind="stable")
        row = int(summary.rows[order[len(order) * _EXAMPLE_PERCENTILE // 100]])
        chart = build_waterfall_chart(
            model, self.display_options, get_table_row(model, row), progress, row=row, class_code=summary.class_code
        )
        example = ensemble_finding.describe_example_row(model, summary.class_code, _EXAMPLE_PERCENTILE)
        return replace(chart, caption=f"{example} {chart.caption}")
