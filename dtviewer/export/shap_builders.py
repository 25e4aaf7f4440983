"""Builds the export contents of SHAP values. `contents.py` registers them."""

from numbers import Integral

from dtviewer.errors import Error
from dtviewer.export.context import ExportContext
from dtviewer.model.explanation.shap_class import resolve_explained_class
from dtviewer.model.explanation.shap_explanation import get_table_row
from dtviewer.progress import Progress
from dtviewer.scene.charts.shap_summary_chart import build_shap_summary_chart
from dtviewer.scene.charts.shap_waterfall_chart import build_waterfall_chart
from dtviewer.scene.pages.page_layout import Chart


def create_shap_summary_chart(context: ExportContext, progress: Progress) -> Chart:
    """Return the beeswarm of the training rows, with any row that `context` names marked."""
    class_code = resolve_explained_class(context.model, context.class_name)
    chart = build_shap_summary_chart(context.model, progress, class_code=class_code, selected_row=_get_row(context))
    return chart.with_caveats(context.list_caveats(progress))


def create_waterfall_chart(context: ExportContext, progress: Progress) -> Chart:
    """Return the waterfall of the row that `context` names, or else of the first row."""
    model = context.model
    row = _get_row(context) or 0
    class_code = resolve_explained_class(model, context.class_name)
    values = get_table_row(model, row)
    chart = build_waterfall_chart(model, context.display_options, values, progress, row=row, class_code=class_code)
    return chart.with_caveats(context.list_caveats(progress))


def _get_row(context: ExportContext) -> int | None:
    """Return the index of the row that `context` names, or None if it names none."""
    row_number: object = context.row_number
    if row_number is None:
        return None
    if isinstance(row_number, bool) or not isinstance(row_number, Integral):
        raise Error(f"row must be the number of a row, counted from 1, not {row_number!r}.")
    if context.test_evaluation:
        raise Error("A row is named by its number in the training table, so it cannot be combined with a test table.")
    return int(row_number) - 1
