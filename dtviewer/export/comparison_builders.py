"""Builds the export content that compares a tree with ensembles. `contents.py` registers it."""

from dtviewer.errors import Error
from dtviewer.export.context import ExportContext
from dtviewer.model.evaluation.ensemble_comparison import compare_with_ensembles
from dtviewer.progress import Progress
from dtviewer.scene.charts.ensemble_comparison_chart import build_ensemble_comparison_chart
from dtviewer.scene.pages.page_layout import Chart


def create_ensemble_comparison_chart(context: ExportContext, progress: Progress) -> Chart:
    """Return the scores of a tree and of the ensembles on the same folds."""
    if context.test_evaluation:
        raise Error("The models are compared on validation folds, so this content takes no test table.")
    comparison = compare_with_ensembles(context.require_fit_pipeline(), context.model, progress)
    return build_ensemble_comparison_chart(comparison).with_caveats(context.list_caveats(progress))
