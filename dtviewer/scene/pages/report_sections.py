"""The sections that the reports on a tree and on an ensemble share."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from dtviewer.data.encoding.column import Floats
from dtviewer.errors import Error
from dtviewer.formatting import capitalize_first_letter
from dtviewer.model.evaluation.evaluation import BaselineComparison, Evaluation, Metric
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.profit_curve import ProfitCurve, compute_profit_curve
from dtviewer.model.inspection.reference_scores import collect_evaluations
from dtviewer.model.measures import Measures
from dtviewer.progress import Progress
from dtviewer.scene.charts.evaluation_charts import build_evaluation_chart
from dtviewer.scene.charts.importance_chart import build_impurity_importance_chart, build_permutation_importance_chart
from dtviewer.scene.charts.profit_chart import build_profit_chart
from dtviewer.scene.charts.rate_chart import RateChart
from dtviewer.scene.charts.roc_charts import build_roc_or_gains_chart
from dtviewer.scene.pages.page_layout import Chart, PageLayout, add_footer_label
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.scene.pages.page_sharing import MIN_SHARED_PAGE_WIDTH, SHARED_SPACING, draw_side_by_side, draw_zoomed
from dtviewer.scene.pages.summary_slide import Summary, build_summary_pages
from dtviewer.scene.pages.text_pages import build_text_pages, fit_paragraphs
from dtviewer.scene.shapes import PlacedScene, Scene
from dtviewer.scene.tables.score_table import build_score_table
from dtviewer.text import report_text
from dtviewer.text.report_text import Finding

_MAX_FINDINGS = 5
_MAX_ROW_FINDINGS = 4
_MAX_GAINS_BASE_RATE = 0.5
_MIN_IMPORTANCE_ROWS = 3
_MAX_SHARED_IMPORTANCE_ROWS = 16
_METHOD_WIDTH_FRACTION = 0.48


@dataclass(frozen=True)
class ReportSections:
    """Builds the summary, the validation and the method. `evaluation` is None if `model` has no validation scores.

    `fit_pipeline` fitted the model, and supplies the folds on which its permutation importance is measured.
    """

    model: FittedModel
    evaluation: Evaluation | None
    get_warnings: Callable[[Progress], Sequence[str]]
    fit_pipeline: FitPipeline | None = None
    measures: Measures = field(default_factory=Measures)

    @property
    def max_row_finding_count(self) -> int:
        """The number of findings on groups of rows for which the summary has space."""
        return min(_MAX_ROW_FINDINGS, _MAX_FINDINGS - len(self._decision_findings))

    def complete_findings(self, row_findings: Sequence[Finding], importances: Floats | None) -> list[Finding]:
        """Return `row_findings`, any on `importances` that fit, and those on the threshold and the payoff."""
        findings = list(row_findings)
        if importances is not None and len(findings) + len(self._decision_findings) < _MAX_ROW_FINDINGS:
            importance_findings = report_text.describe_importance_findings(self.model, importances)
            findings += importance_findings[:1] if row_findings else importance_findings
        return findings + self._decision_findings

    def build_summary_pages(
        self, setup: PageSetup, title: str, caption: str, findings: Sequence[Finding], progress: Progress
    ) -> tuple[list[Scene], Sequence[str]]:
        """Return the summary with `findings`, and the least serious caveats if it has no space for them."""
        model = self.model
        evaluation = self.evaluation
        caveats = list(self.get_warnings(progress))
        caveats += report_text.list_scope_caveats(model)
        caveats += report_text.list_validation_caveats(model, evaluation)
        caveats.append(report_text.CAUSATION_CAVEAT)
        summary = Summary(
            findings_heading=report_text.format_findings_heading(model, evaluation),
            findings=findings,
            model_name=capitalize_first_letter(model.noun),
            scores=report_text.compare_with_baseline(model, evaluation) if evaluation else None,
            caveats=caveats,
        )
        return build_summary_pages(PageLayout(setup, title, caption), summary)

    def list_validation_charts(self) -> list[Chart]:
        """Return the gains or the ROC curve, the profit, and predicted against actual values, as they apply."""
        evaluation = self.evaluation
        charts = []
        if evaluation and evaluation.roc_curve:
            # The gains of a common class cannot rise far above the diagonal, however good the model is.
            is_common = evaluation.roc_curve.base_rate > _MAX_GAINS_BASE_RATE
            charts.append(build_roc_or_gains_chart(evaluation, evaluation.default_threshold_index, is_roc=is_common))
        if profit_curve := self._profit_curve:
            charts.append(build_profit_chart(profit_curve, profit_curve.best_index))
        if evaluation and (evaluation.primary_metric is not Metric.AUC or self.model.decision_threshold):
            charts.append(build_evaluation_chart(evaluation))
        return charts

    def build_importance_pages(
        self,
        setup: PageSetup,
        importances: Floats | None,
        rate_chart: RateChart,
        caveats: Sequence[str],
        progress: Progress,
    ) -> list[Scene]:
        """Return the pages of `importances`, or of impurity importance if that is None.

        A short list shares its page with `rate_chart`. So do the first bars of an ensemble's long one, as an ensemble
        gives almost every attribute some importance.
        """
        model = self.model
        chart = build_slide_importance_chart(model, importances).with_caveats(caveats)
        if importances is None:
            return chart.build_pages(setup, multi_page=True, progress=progress)
        if self.evaluation and self.evaluation.baseline_comparison is BaselineComparison.BETTER:
            chart = replace(chart, title=report_text.describe_strongest_predictors(model, importances))
        page_layout = PageLayout(setup, chart.title, chart.caption)
        width, height = page_layout.available_size
        row_count = int((importances > 0).sum())
        is_too_long = row_count > _MAX_SHARED_IMPORTANCE_ROWS and not model.ensemble
        if width < MIN_SHARED_PAGE_WIDTH or not row_count or is_too_long:
            return chart.build_pages(setup, multi_page=True, progress=progress)
        theme = page_layout.theme
        left_width = (width - SHARED_SPACING) / 2
        bars = draw_zoomed(chart.draw_on_slide, (left_width, height), theme)
        content = draw_side_by_side(bars, left_width, rate_chart.draw, (width, height), theme)
        return [page_layout.compose_page(content, [chart.caption])]

    def build_method_pages(self, setup: PageSetup, lines: Sequence[str], progress: Progress) -> list[Scene]:
        """Return the pages that have the distinct `lines` beside the scores."""
        page_layout = PageLayout(setup, report_text.format_method_title(self.model), "")
        lines = list(dict.fromkeys(lines))
        width, height = page_layout.available_size
        text_width = _METHOD_WIDTH_FRACTION * width
        theme = page_layout.theme
        text = fit_paragraphs(lines, (text_width, height), theme.foreground)
        has_scores = self.model.training_context is not None or self.evaluation is not None
        if text is None or self.fit_pipeline is None or not has_scores or width < MIN_SHARED_PAGE_WIDTH:
            return build_text_pages(page_layout, lines)
        score_table = build_score_table(collect_evaluations(self.fit_pipeline, self.model, self.evaluation, progress))
        left = PlacedScene(replace(text, width=text_width))
        content = draw_side_by_side(left, text_width, score_table.draw, (width, height), theme)
        return [page_layout.compose_page(content, lines)]

    def add_target_labels(self, pages: Sequence[Scene], setup: PageSetup) -> list[Scene]:
        """Return `pages`, each with the target's name at its foot."""
        return [add_footer_label(page, report_text.format_target_label(self.model), setup) for page in pages]

    @cached_property
    def _profit_curve(self) -> ProfitCurve | None:
        """The curve of the payoff, or None if there is no payoff that applies."""
        if self.evaluation and self.fit_pipeline and self.measures.payoff:
            with suppress(Error):  # a payoff that no longer applies must not prevent the report
                return compute_profit_curve(self.evaluation, self.fit_pipeline.frame, self.measures.payoff)
        return None

    @cached_property
    def _decision_findings(self) -> list[Finding]:
        """The findings on the decision threshold and on the payoff."""
        findings = report_text.describe_threshold_finding(self.model, self.evaluation) if self.evaluation else []
        if self._profit_curve:
            findings.append(report_text.describe_profit_finding(self._profit_curve))
        return findings


def build_slide_importance_chart(model: FittedModel, importances: Floats | None) -> Chart:
    """Return the chart of the permutation `importances`, or of impurity importance if no row can be held out."""
    if importances is None:
        return build_impurity_importance_chart(model, is_fallback=True)
    return build_permutation_importance_chart(model, importances, min_row_count=_MIN_IMPORTANCE_ROWS)


def resolve_report_setup(setup: PageSetup) -> PageSetup:
    """Return `setup` with a page of a fixed size, which a deck needs."""
    return replace(setup, shape="16:9") if setup.shape == "tight" else setup
