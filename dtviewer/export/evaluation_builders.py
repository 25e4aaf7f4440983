"""Builds the export contents that show a model's scores on held-out rows. `contents.py` registers them."""

from dtviewer.errors import Error
from dtviewer.export.context import ExportContext
from dtviewer.model.inspection.profit_curve import compute_profit_curve
from dtviewer.progress import Progress
from dtviewer.scene.charts.calibration_chart import build_calibration_chart
from dtviewer.scene.charts.evaluation_charts import build_evaluation_chart
from dtviewer.scene.charts.profit_chart import build_profit_chart
from dtviewer.scene.charts.roc_charts import build_ks_chart, build_roc_or_gains_chart
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.tables.decile_table import build_decile_table
from dtviewer.scene.tables.score_table import build_score_table


def create_score_table(context: ExportContext, progress: Progress) -> Chart:
    """Return the scores on the training, validation and test rows."""
    chart = build_score_table(context.collect_evaluations(progress))
    return chart.with_caveats(context.list_caveats(progress))


def create_confusion_matrix(context: ExportContext, progress: Progress) -> Chart:
    """Return the confusion matrix."""
    if context.model.is_regression:
        raise Error("A confusion matrix needs a categorical target.")
    chart = build_evaluation_chart(context.require_evaluation(progress))
    return chart.with_caveats(context.list_caveats(progress))


def create_roc_chart(context: ExportContext, progress: Progress) -> Chart:
    """Return the ROC curves."""
    return _create_threshold_chart(context, progress, is_roc=True)


def create_gains_chart(context: ExportContext, progress: Progress) -> Chart:
    """Return the cumulative gains curves."""
    return _create_threshold_chart(context, progress, is_roc=False)


def create_ks_chart(context: ExportContext, progress: Progress) -> Chart:
    """Return the chart of the KS statistic."""
    chart = build_ks_chart(context.require_evaluation(progress))
    return chart.with_caveats(context.list_caveats(progress))


def create_calibration_chart(context: ExportContext, progress: Progress) -> Chart:
    """Return the calibration chart."""
    chart = build_calibration_chart(context.require_evaluation(progress))
    return chart.with_caveats(context.list_caveats(progress))


def create_decile_table(context: ExportContext, progress: Progress) -> Chart:
    """Return the decile table."""
    chart = build_decile_table(context.require_evaluation(progress))
    return chart.with_caveats(context.list_caveats(progress))


def create_profit_chart(context: ExportContext, progress: Progress) -> Chart:
    """Return the profit curve, with its best point marked."""
    evaluation = context.require_evaluation(progress)
    curve = compute_profit_curve(evaluation, context.require_fit_pipeline().frame, context.measures.payoff)
    chart = build_profit_chart(curve, curve.best_index)
    return chart.with_caveats(context.list_caveats(progress))


def _create_threshold_chart(context: ExportContext, progress: Progress, *, is_roc: bool) -> Chart:
    evaluation = context.require_evaluation(progress)
    point_index = evaluation.default_threshold_index
    evaluations = context.collect_evaluations(progress)
    chart = build_roc_or_gains_chart(evaluation, point_index, is_roc=is_roc, evaluations=evaluations)
    return chart.with_caveats(context.list_caveats(progress))
