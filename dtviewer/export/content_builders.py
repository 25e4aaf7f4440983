"""Builds the export contents that show a tree, its report or its charts. `contents.py` registers them."""

from dataclasses import replace
from functools import partial

from dtviewer.export.context import ExportContext
from dtviewer.model.evaluation.split_stability import find_unstable_splits
from dtviewer.progress import Progress
from dtviewer.scene.charts.decision_boundary_chart import build_decision_boundary_chart
from dtviewer.scene.charts.importance_chart import build_importance_chart, build_impurity_importance_chart
from dtviewer.scene.charts.impurity_chart import build_impurity_chart
from dtviewer.scene.pages.ensemble_report import EnsembleReport
from dtviewer.scene.pages.ensemble_slide import EnsembleSlide
from dtviewer.scene.pages.page_layout import Exportable
from dtviewer.scene.pages.report import Report
from dtviewer.scene.pages.report_sections import ReportSections
from dtviewer.scene.pages.tree_slides import TreeSlides
from dtviewer.scene.tables.segment_table import SegmentTable
from dtviewer.text.diagnostics.notes import collect_warnings
from dtviewer.text.diagnostics.slide_text import build_ensemble_slide_text


def create_tree_slides(context: ExportContext, progress: Progress) -> TreeSlides:
    """Return the slides of the whole tree, with its unstable splits marked."""
    if context.window:
        return replace(context.window.tree_slides, allows_supporting_chart=True)
    unstable_nodes = find_unstable_splits(context.model, context.evaluate_split_stability(progress))
    slide_text = context.build_slide_text(progress)
    return TreeSlides(
        context.model, context.display_options, slide_text, unstable_nodes=unstable_nodes, allows_supporting_chart=True
    )


def create_model_slides(context: ExportContext, progress: Progress) -> TreeSlides | EnsembleSlide:
    """Return the slide of a whole ensemble, or the slides of a single tree."""
    return (
        _create_ensemble_slide(context, progress) if context.model.ensemble else create_tree_slides(context, progress)
    )


def _create_ensemble_slide(context: ExportContext, progress: Progress) -> EnsembleSlide:
    evaluation = context.evaluate_model(progress)
    slide_text = build_ensemble_slide_text(context.model, evaluation)
    return EnsembleSlide(context.model, context.fit_pipeline, evaluation, slide_text)


def create_pinned_comparison(context: ExportContext, _progress: Progress) -> Exportable:
    """Return the window's pinned tree beside its current one."""
    assert context.window and context.window.comparison, "context.window has no comparison"
    return replace(context.window.comparison, display_options=context.display_options)


def get_viewport_slides(context: ExportContext, _progress: Progress) -> Exportable:
    """Return the slides of the nodes in the window's viewport."""
    assert context.window and context.window.viewport_slides, "context.window has no viewport_slides"
    return context.window.viewport_slides


def create_subtree_slides(context: ExportContext, _progress: Progress) -> Exportable:
    """Return the slides of the subtree at the window's selected node."""
    assert context.window, "context.window is None"
    return replace(context.window.tree_slides, root=context.window.selected_node)


def create_report(context: ExportContext, progress: Progress) -> Exportable:
    """Return the report deck. A single tree in it has none of the canvas's annotations."""
    evaluation = context.evaluate_model(progress)
    larger_tree = context.find_larger_tree(progress)
    get_warnings = partial(collect_warnings, context.model, evaluation, larger_tree)
    sections = ReportSections(context.model, evaluation, get_warnings, context.fit_pipeline, context.measures)
    if context.model.ensemble:
        return EnsembleReport(_create_ensemble_slide(context, progress), sections, context.display_options)
    tree_slides = replace(create_tree_slides(context, progress), node_notes={}, halo_nodes=(), annotated_edge=None)
    return Report(tree_slides, sections)


def create_segment_table(context: ExportContext, progress: Progress) -> Exportable:
    """Return the table with one row for each leaf."""
    return SegmentTable(context.create_rule_source()).with_caveats(context.list_caveats(progress))


def create_decision_boundary_chart(context: ExportContext, progress: Progress) -> Exportable:
    """Return the decision regions on the default plane."""
    return build_decision_boundary_chart(context.model, context.display_options, progress).with_caveats(
        context.list_caveats(progress)
    )


def create_importance_chart(context: ExportContext, progress: Progress) -> Exportable:
    """Return the chart of permutation importance."""
    chart = build_importance_chart(context.model, progress, fit_pipeline=context.fit_pipeline)
    return chart.with_caveats(context.list_caveats(progress))


def create_impurity_importance_chart(context: ExportContext, progress: Progress) -> Exportable:
    """Return the chart of impurity importance."""
    return build_impurity_importance_chart(context.model).with_caveats(context.list_caveats(progress))


def create_impurity_chart(context: ExportContext, _progress: Progress) -> Exportable:
    """Return the impurity curves, with the root marked."""
    return build_impurity_chart(context.model, context.model.tree, 0, "At the root")
