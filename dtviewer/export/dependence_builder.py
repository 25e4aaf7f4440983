"""Builds the export content of partial dependence. `contents.py` registers it."""

from dtviewer.export.context import ExportContext
from dtviewer.model.explanation.input_column import InputColumn
from dtviewer.model.explanation.partial_dependence import compute_partial_dependence, resolve_curve_class
from dtviewer.model.inspection.importance import rank_used_attributes
from dtviewer.progress import Progress
from dtviewer.scene.charts.dependence_chart import build_dependence_chart, build_dependence_overview
from dtviewer.scene.pages.page_layout import Chart


def create_dependence_chart(context: ExportContext, progress: Progress) -> Chart:
    """Return the chart of `context.column_name`, or if that is None, those of the most important attributes."""
    model = context.model
    fit_pipeline = context.require_fit_pipeline()
    class_code = resolve_curve_class(model, context.class_name)
    if context.column_name is None:
        names = [model.attributes[index].name for index in rank_used_attributes(fit_pipeline, model, progress)]
        chart = build_dependence_overview(model, fit_pipeline.frame, names, class_code, progress)
    else:
        input_column = InputColumn.from_name(model, fit_pipeline.frame, context.column_name)
        chart = build_dependence_chart(compute_partial_dependence(input_column, class_code, progress))
    return chart.with_caveats(context.list_caveats(progress))
