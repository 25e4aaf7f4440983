"""The caveats that go with a chart or a table when it leaves the window."""

from collections.abc import Sequence

from dtviewer.formatting import capitalize_first_letter
from dtviewer.model.evaluation.evaluation import Evaluation
from dtviewer.model.fitted_model import FittedModel
from dtviewer.progress import Progress
from dtviewer.text.diagnostics.column_notes import list_column_caveats
from dtviewer.text.diagnostics.grouping_notes import list_grouping_caveats
from dtviewer.text.diagnostics.outlier_notes import list_outlier_caveats
from dtviewer.text.diagnostics.score_summary import list_result_caveats
from dtviewer.text.diagnostics.score_text import is_no_better_than_baseline


def list_export_caveats(model: FittedModel, evaluation: Evaluation | None, progress: Progress) -> list[str]:
    """Return phrases on the rows in use, and on whatever makes a chart of `model` or of `evaluation` mislead."""
    caveats = list_result_caveats(model, evaluation)
    if model.training_context is None and evaluation is None:
        return caveats
    caveats += list_outlier_caveats(model)
    if model.uses_lesson_presentation:
        return caveats
    caveats += list_column_caveats(model, progress)
    caveats += list_grouping_caveats(model)
    comparison = evaluation.segment_comparison if evaluation else None
    has_shifted = comparison is not None and not model.ensemble and comparison.has_shifted.any()
    if evaluation and (evaluation.drifts or has_shifted):
        caveats.append("the test file differs from the training rows")
    if evaluation and is_no_better_than_baseline(evaluation):
        caveats.append(f"the {model.noun} does no better than the baseline")
    return caveats


def prefix_caveats(caption: str, caveats: Sequence[str]) -> str:
    """Return `caption` after a sentence that lists `caveats`, if there are any."""
    if not caveats:
        return caption
    return f"{capitalize_first_letter('; '.join(caveats))}. {caption}".strip()
