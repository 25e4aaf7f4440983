"""A tree's deck: a summary, the tree, its rules, its validation, attribute importance and the method."""

from dataclasses import dataclass, replace

from dtviewer.data.encoding.column import Floats
from dtviewer.model.evaluation.main_contrast import iterate_contrasts
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.findings import list_segment_findings
from dtviewer.model.inspection.importance import compute_permutation_importance
from dtviewer.model.inspection.rule_set import RuleSource
from dtviewer.progress import Progress
from dtviewer.scene.charts.rate_chart import RateChart, choose_supporting_chart
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.scene.pages.report_sections import ReportSections, resolve_report_setup
from dtviewer.scene.pages.tree_slides import TreeSlides
from dtviewer.scene.shapes import Scene
from dtviewer.scene.tables.segment_table import MAX_SEGMENTS, SegmentTable
from dtviewer.text import report_text
from dtviewer.text.diagnostics.outlier_notes import list_outlier_rows
from dtviewer.text.export_caveats import list_export_caveats
from dtviewer.text.labels.rate_name import get_event_class
from dtviewer.text.report_text import Finding


@dataclass(frozen=True)
class Report:
    """An exportable report on the single tree of `tree_slides`."""

    tree_slides: TreeSlides
    sections: ReportSections
    needs_multiple_pages: bool = True

    @property
    def model(self) -> FittedModel:
        """The model that is reported on."""
        return self.tree_slides.model

    @property
    def title(self) -> str:
        """The title of the summary, which is the tree's finding."""
        return self.tree_slides.title

    @property
    def caption(self) -> str:
        """The caption of the summary and of the tree's slide."""
        return self.tree_slides.caption

    def build_pages(self, setup: PageSetup, *, multi_page: bool, progress: Progress) -> list[Scene]:
        """Return the pages of every section, regardless of `multi_page`. Each names the target at its foot."""
        setup = resolve_report_setup(setup)
        section_setup = replace(setup, title=None, caption=None)
        model = self.model
        sections = self.sections
        # Rules and importances would present the outliers as findings. The summary names those rows.
        has_findings = not list_outlier_rows(model)
        importances = compute_permutation_importance(sections.fit_pipeline, model, progress) if has_findings else None
        findings = sections.complete_findings(self._list_row_findings(progress), importances) if has_findings else []
        pages, omitted_caveats = sections.build_summary_pages(setup, self.title, self.caption, findings, progress)
        tree_pages = self._build_tree_pages(setup, len(pages) + 1, progress)
        pages += tree_pages

        caveats = list_export_caveats(model, sections.evaluation, progress)
        # The first rules of a large imported tree, which is unpruned, would be only its tiny pure leaves.
        has_too_many_rules = model.model_import is not None and model.tree.leaf_count > MAX_SEGMENTS
        lists_rules = has_findings and len(model.tree) > 1 and not has_too_many_rules
        contents: list[Chart | SegmentTable] = [self._create_rules()] if lists_rules else []
        for content in (*contents, *sections.list_validation_charts()):
            pages += content.with_caveats(caveats).build_pages(section_setup, multi_page=True, progress=progress)
        if has_findings and model.used_attributes:
            has_supporting_chart = any(item.drawing.chart for item in tree_pages[0].items)
            attribute = self._choose_charted_attribute(importances, has_supporting_chart=has_supporting_chart)
            rate_chart = RateChart(model, self.tree_slides.display_options, attribute)
            pages += sections.build_importance_pages(section_setup, importances, rate_chart, caveats, progress)
        method_lines = [*self.tree_slides.slide_text.speaker_notes, *omitted_caveats]
        pages += sections.build_method_pages(section_setup, method_lines, progress)
        return sections.add_target_labels(pages, setup)

    def _list_row_findings(self, progress: Progress) -> list[Finding]:
        """Return the findings on the tree's groups of rows."""
        model = self.model
        evaluation = self.sections.evaluation
        unstable_nodes = self.tree_slides.unstable_nodes
        # The title quotes the best contrast, so its validation comes first.
        contrast = next(iterate_contrasts(model, evaluation, get_event_class(model), unstable_nodes), ())
        segments = list_segment_findings(model, evaluation, contrast, self.sections.max_row_finding_count, progress)
        return report_text.describe_segment_findings(model, segments, unstable_nodes, progress)

    def _build_tree_pages(self, setup: PageSetup, first_page_number: int, progress: Progress) -> list[Scene]:
        """Return the pages of the tree, whose usual title is on the summary."""
        tree_slides = replace(self.tree_slides, first_page_number=first_page_number)
        if setup.title != "":
            setup = replace(setup, title=report_text.format_tree_title(self.model))
        return tree_slides.build_pages(setup, multi_page=True, progress=progress)

    def _create_rules(self) -> SegmentTable:
        sections = self.sections
        frame = sections.fit_pipeline.frame if sections.fit_pipeline else None
        comparison = sections.evaluation.segment_comparison if sections.evaluation else None
        return SegmentTable(RuleSource(self.model, comparison, frame, sections.measures.summaries))

    def _choose_charted_attribute(self, importances: Floats | None, *, has_supporting_chart: bool) -> int:
        """Return the strongest predictor, or with `has_supporting_chart` the strongest that is not charted already."""
        if importances is None:
            return self.model.used_attributes[0]
        attributes: list[int] = (-importances).argsort(kind="stable").tolist()
        if has_supporting_chart and (importances > 0).sum() > 1:
            attributes.remove(choose_supporting_chart(self.model, self.tree_slides.display_options).attribute)
        return attributes[0]
