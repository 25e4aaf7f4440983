"""Builds the export content of a boosted model's rounds. `contents.py` registers it."""

from dtviewer.errors import Error
from dtviewer.export.context import ExportContext
from dtviewer.model.evaluation.boosting_curve import compute_boosting_curve
from dtviewer.progress import Progress
from dtviewer.scene.charts.boosting_chart import build_boosting_chart, prefers_error_rate
from dtviewer.scene.pages.page_layout import Chart


def create_boosting_curve_chart(context: ExportContext, progress: Progress) -> Chart:
    """Return the error by round, which is the same whichever round is displayed."""
    model = context.model
    curve = compute_boosting_curve(context.require_fit_pipeline(), model, progress)
    if curve is None:
        raise Error("The error by round needs Gradient boosting or AdaBoost as the model.")
    chart = build_boosting_chart(model, curve, shows_error_rate=prefers_error_rate(model))
    return chart.with_caveats(context.list_caveats(progress))
