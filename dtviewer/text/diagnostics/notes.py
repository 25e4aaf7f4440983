"""Notes on a table and its tree. The banner, the command line and the Python API all show the same text."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from dtviewer.data.source_table import ColumnType, Role
from dtviewer.document.document import Document
from dtviewer.formatting import format_count, format_leaf_count, format_names, quote_text
from dtviewer.model.config import ManualEdit
from dtviewer.model.ensembles.registry import SINGLE_TREE
from dtviewer.model.evaluation.evaluation import BaselineComparison, Evaluation
from dtviewer.model.evaluation.leakage import find_leaks
from dtviewer.model.evaluation.reference_models import LargerTreeComparison
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.training.manual_splits import SplitFailure
from dtviewer.progress import Progress
from dtviewer.text.diagnostics.column_notes import iterate_leakage_notes, iterate_split_notes, iterate_threshold_notes
from dtviewer.text.diagnostics.drift_text import describe_drift, describe_segment_shift
from dtviewer.text.diagnostics.grouping_notes import iterate_grouping_notes
from dtviewer.text.diagnostics.import_notes import iterate_matching_notes, iterate_model_import_notes
from dtviewer.text.diagnostics.number_notes import iterate_number_notes
from dtviewer.text.diagnostics.outlier_notes import iterate_outlier_notes, list_outlier_rows
from dtviewer.text.diagnostics.score_text import describe_overlap, format_score, is_no_better_than_baseline
from dtviewer.text.diagnostics.significance_notes import iterate_significance_notes
from dtviewer.text.diagnostics.spelling_notes import iterate_spelling_notes
from dtviewer.text.diagnostics.table_notes import (
    Note,
    create_role_action,
    create_settings_actions,
    iterate_table_notes,
)
from dtviewer.text.labels.condition_text import format_path

_SPLIT_FAILURE_TEXTS = {
    SplitFailure.NODE_NOT_FOUND: "the tree no longer has that node",
    SplitFailure.COLUMN_NOT_FOUND: "{} is not one of the columns in use",
    SplitFailure.NOT_ORDERED: "{} is now a category",
    SplitFailure.NOT_CATEGORICAL: "{} is no longer a category",
    SplitFailure.PURE: "the node is pure",
    SplitFailure.INSEPARABLE: "no attribute separates its rows",
    SplitFailure.CONSTANT: "its rows all have the same value",
    SplitFailure.EMPTY_BRANCH: "one of its branches would have no rows",
}


def collect_notes(
    document: Document,
    frame: pd.DataFrame | None,
    model: FittedModel | None,
    evaluation: Evaluation | None,
    progress: Progress,
    *,
    larger_tree: LargerTreeComparison | None = None,
) -> list[Note]:
    """Return all notes, the most important first. If `model` is None, they cover only the table."""
    notes = list(_iterate_pitfall_notes(model, frame, evaluation, progress)) if model else []
    if model and model.model_import:
        notes += iterate_model_import_notes(model)
    notes += iterate_table_notes(document, frame)
    if frame is not None and document.config.imported_model is None:  # an imported model reads values as they are
        notes += iterate_number_notes(document)
        notes += iterate_spelling_notes(document, frame)
    if model:
        notes += _list_absent_class_notes(model)
        notes += iterate_threshold_notes(model)
        notes += _iterate_score_notes(model, evaluation, larger_tree, progress)
        notes += _iterate_tree_notes(model, progress)
    return sorted(notes, key=lambda note: (not note.is_problem, not (note.is_high_priority or note.is_warning)))


def collect_warnings(
    model: FittedModel, evaluation: Evaluation | None, larger_tree: LargerTreeComparison | None, progress: Progress
) -> list[str]:
    """Return the text of the notes on the score and the tree, which a report's readers also need."""
    notes = list(_iterate_pitfall_notes(model, None, evaluation, progress))
    notes += iterate_matching_notes(model)
    notes += _iterate_score_notes(model, evaluation, larger_tree, progress)
    notes += _iterate_tree_notes(model, progress)
    return [note.text for note in notes]


def describe_split_failure(edit: ManualEdit, failure: SplitFailure) -> str:
    """Return a clause that says why `edit` cannot be applied."""
    return _SPLIT_FAILURE_TEXTS[failure].format(quote_text(edit.attribute))


def _list_absent_class_notes(model: FittedModel) -> Iterator[Note]:
    """Yield a note for each setting that names a class which no training row has."""
    if model.training_context is None:
        return
    labels = model.target.labels
    positive_class = model.training.config["positive"]
    if positive_class is not None and positive_class not in labels:
        text = f"The positive class, {quote_text(positive_class)}, does not apply: no row in use has that class."
        yield Note(text, create_settings_actions("Clear the positive class", positive=None), is_problem=True)
    costs = model.training.config["costs"] or {}
    if absent_labels := [label for label in costs if label not in labels]:
        text = f"The cost of {format_names(absent_labels)} does not apply: no row in use has that class."
        remaining_costs = {label: cost for label, cost in costs.items() if label in labels}
        yield Note(text, create_settings_actions("Remove the cost", costs=remaining_costs), is_problem=True)


def _iterate_pitfall_notes(
    model: FittedModel, frame: pd.DataFrame | None, evaluation: Evaluation | None, progress: Progress
) -> Iterator[Note]:
    """Yield the notes on leakage, outliers and repeated rows. `frame` is the table of `model`, if known."""
    yield from iterate_leakage_notes(model, frame, evaluation, progress)
    yield from iterate_outlier_notes(model)
    if model.model_import is None:
        yield from iterate_grouping_notes(model)


def _iterate_score_notes(
    model: FittedModel, evaluation: Evaluation | None, larger_tree: LargerTreeComparison | None, progress: Progress
) -> Iterator[Note]:
    """Yield the notes on how reliable the score is."""
    if evaluation:
        yield from _iterate_test_file_notes(model, evaluation)
    has_splits = model.ensemble or len(model.tree) > 1
    if evaluation and has_splits and not model.uses_lesson_presentation:
        if is_no_better_than_baseline(evaluation):
            text = f"This {model.noun} does no better than the baseline."
            if model.training_context and model.training.is_fallback_tree:
                text += " It is the best small tree, and its splits may be due to chance."
            yield Note(text, is_warning=True)
        elif evaluation.baseline_comparison is BaselineComparison.NOT_SIGNIFICANT:
            yield Note(f"This {model.noun} is not significantly better than the baseline.", is_warning=True)
    # A larger tree would only reproduce a leak or an outlier more closely.
    if larger_tree and not find_leaks(model.training.dataset, progress) and not list_outlier_rows(model):
        metric = larger_tree.current_evaluation.primary_metric
        larger_score = format_score(larger_tree.larger_evaluation, metric)
        current_score = format_score(larger_tree.current_evaluation, metric)
        size = format_leaf_count(larger_tree.leaf_count)
        text = f"A tree of {size} is clearly better than this one-slide tree: {larger_score} against {current_score}."
        yield Note(text, create_settings_actions("Most accurate", pruning="best"), is_high_priority=True)


def _iterate_test_file_notes(model: FittedModel, evaluation: Evaluation) -> Iterator[Note]:
    """Yield the notes on the test file's unseen classes, and its overlap with and drift from the training rows."""
    if evaluation.unseen_classes:
        text = (
            f"{evaluation.test_file_name}: no training row has the class {format_names(evaluation.unseen_classes)}. "
            "Such rows count as errors, and as not positive."
        )
        yield Note(text, is_warning=True)
    if evaluation.overlap:
        yield Note(describe_overlap(evaluation), is_warning=not evaluation.overlap.is_within_chance)
    texts = [describe_drift(drift) for drift in evaluation.drifts]
    if evaluation.segment_comparison and not model.ensemble:
        texts.append(describe_segment_shift(evaluation.segment_comparison, is_regression=model.is_regression))
    for text in filter(None, texts):
        yield Note(f"{evaluation.test_file_name}: {text}", is_warning=True)


def _iterate_tree_notes(model: FittedModel, progress: Progress) -> Iterator[Note]:
    """Yield the notes on manual edits, on the columns that the tree uses, and on unusable rows."""
    if model.model_import:
        yield from _iterate_unscored_row_notes(model)
        return
    config = model.training.config
    dataset = model.training.dataset
    for edit, failure in model.training.stale_edits.items():
        yield _create_stale_edit_note(model, edit, failure)
    yield from iterate_significance_notes(model)
    yield from iterate_split_notes(model, progress)
    used_columns = (dataset.attributes[index] for index in model.used_attributes)
    date_names = [column.name for column in used_columns if column.column_type is ColumnType.DATE]
    if date_names and not config["time"] and not model.uses_lesson_presentation:
        text = (
            f"The {model.noun} splits on {quote_text(date_names[0])}. Its score may not hold for rows from later dates."
        )
        yield Note(text, (create_role_action("Use it as the time", [date_names[0]], Role.TIME),), is_high_priority=True)
    if model.ensemble and (config.manual_edits or config.is_manual_mode):
        text = "Your manual splits are kept, but an ensemble does not use them."
        yield Note(text, create_settings_actions("Single tree", ensemble=SINGLE_TREE), is_high_priority=True)
    if len(dataset.labelled_rows) > 1 and not np.ptp(dataset.y[dataset.labelled_rows]):
        yield Note(
            f"Every row in use has the same {quote_text(config.target)}, so there is nothing to predict.",
            is_high_priority=True,
        )
    for name, count in dataset.missing_row_counts.items():
        verb = "is" if count == 1 else "are"
        text = f"{format_count(count, 'row')} with a missing {quote_text(name)} {verb} excluded from training."
        is_majority = count > len(dataset.labelled_rows)
        if is_majority:
            text += (
                f" The results describe only the other {len(dataset.labelled_rows):,}, which may not be representative."
            )
        yield Note(text, is_warning=is_majority and not model.uses_lesson_presentation)
    role_columns = [name for name in (config["time"], config["group"]) if name]
    if role_columns and not dataset.can_validate:
        yield Note(
            f"There is no score: the rows in use have too few distinct values of {format_names(role_columns)}.",
            is_high_priority=True,
        )


def _iterate_unscored_row_notes(model: FittedModel) -> Iterator[Note]:
    """Yield a note for each column whose missing values keep rows out of the score of the imported `model`."""
    missing_row_counts = model.training.dataset.missing_row_counts if model.training_context else {}
    for name, count in missing_row_counts.items():
        verb = "is" if count == 1 else "are"
        yield Note(f"{format_count(count, 'row')} with a missing {quote_text(name)} {verb} not scored.")


def _create_stale_edit_note(model: FittedModel, edit: ManualEdit, failure: SplitFailure) -> Note:
    """Return a note that `edit` no longer applies, with an action that removes it."""
    if edit.attribute:
        subject = f"split on {quote_text(edit.attribute)}"
    else:
        subject = "leaf" if edit.action == "leaf" else "growth"
    location = format_path(edit.path[-3:])[:150]
    text = f"Your {subject} at {location} no longer applies: {describe_split_failure(edit, failure)}."
    remaining_edits = model.training.config.with_manual_edit(edit.path, None).manual_edits
    return Note(text, create_settings_actions("Remove the edit", manual_edits=remaining_edits), is_problem=True)
