"""Notes on columns that may mislead: target leakage, high cardinality, and splits on missingness."""

from collections.abc import Iterator

import pandas as pd

from dtviewer.data.encoding.column import Column
from dtviewer.data.source_table import Role
from dtviewer.formatting import format_names, quote_text
from dtviewer.model.ensembles.boosting import get_boosted_ensemble
from dtviewer.model.evaluation.ablation import MAX_ABLATION_ROWS, evaluate_without_columns
from dtviewer.model.evaluation.evaluation import Evaluation
from dtviewer.model.evaluation.leakage import Leak, LeakType, find_leaks
from dtviewer.model.evaluation.split_artifacts import find_high_cardinality_columns, find_missingness_attributes
from dtviewer.model.fitted_model import FittedModel
from dtviewer.progress import Progress
from dtviewer.text.diagnostics.score_text import format_score
from dtviewer.text.diagnostics.table_notes import Note, NoteAction, create_role_action

_MAX_NOTES_PER_TYPE = 2
_LEAK_REASONS = {
    LeakType.PREDICTS_TARGET: "{name} alone predicts {target} almost perfectly.",
    LeakType.DERIVED_FROM_TARGET: "{name} is a function of {target}.",
    LeakType.PRESENT_FOR_ONE_CLASS: "{name} has a value almost only where {target} is {label}.",
    LeakType.NON_ZERO_FOR_ONE_CLASS: "{name} is non-zero almost only where {target} is {label}.",
    LeakType.PROXY: "{name} is a proxy for a column that leaks {target}.",
    LeakType.INCLUDES_TARGET: "{name} seems to include {target}.",
    LeakType.PART_OF_TARGET: "{target} can be calculated from them.",
}


def iterate_leakage_notes(
    model: FittedModel, frame: pd.DataFrame | None, evaluation: Evaluation | None, progress: Progress
) -> Iterator[Note]:
    """Yield one note on all the leaking columns. Given the training `frame`, it has the score without them."""
    leaks = list_leaks(model, progress)
    if not leaks:
        return
    dataset = model.training.dataset
    names = [leak.name for leak in leaks]
    sentences = [f"Likely target leakage in {format_names(names)}: {_describe_leak(leaks[0], model.target)}"]
    if model.model_import:  # it cannot be fitted without them
        yield Note(sentences[0], is_warning=True)
        return
    ablated = None if frame is None else evaluate_without_columns(model, frame, names, progress)
    if ablated:
        # The metric of the score on show makes the two comparable, but a sample may lack the curve for an AUC.
        has_same_metrics = evaluation and bool(evaluation.roc_curve) == bool(ablated.roc_curve)
        score = format_score(ablated, evaluation.primary_metric if evaluation and has_same_metrics else None)
        pronoun = "it" if len(names) == 1 else "them"
        if len(dataset.labelled_rows) > MAX_ABLATION_ROWS:
            sentences.append(f"Without {pronoun}, a sample of the rows scores {score}.")
        else:
            sentences.append(f"Without {pronoun}, the score is {score}.")
    actions = _create_ignore_actions(names) if len(names) < len(dataset.attributes) else ()
    yield Note(" ".join(sentences), actions, is_warning=True)


def list_leaks(model: FittedModel, progress: Progress) -> list[Leak]:
    """Return the leaks in the table of `model`. For an imported model, only those in columns that it splits on."""
    if model.training_context is None:
        return []
    leaks = list(find_leaks(model.training.dataset, progress))
    if model.model_import is None:
        return leaks
    used_names = {model.attributes[index].name for index in model.used_attributes}
    return [leak for leak in leaks if leak.name in used_names]


def iterate_threshold_notes(model: FittedModel) -> Iterator[Note]:
    """Yield a warning if a decision threshold is set, but the target has no positive class that it could apply to."""
    training = model.training_context
    if training and training.config["decision_threshold"] is not None and model.decision_threshold is None:
        text = f"The decision threshold has no effect until {quote_text(model.target.name)} has a positive class."
        yield Note(text, is_warning=True)


def iterate_split_notes(model: FittedModel, progress: Progress) -> Iterator[Note]:
    """Yield the notes on splits that rest on many small categories, or on missingness alone."""
    boosted_ensemble = get_boosted_ensemble(model)
    tree = boosted_ensemble.members[0].tree if boosted_ensemble else model.tree  # the same in every round
    for column in find_high_cardinality_columns(tree)[:_MAX_NOTES_PER_TYPE]:
        text = f"{quote_text(column.name)} has {len(column.labels):,} categories, so the tree may be overfitting it."
        yield Note(text, _create_ignore_actions([column.name]), is_high_priority=True)
    for name in _list_missingness_columns(model, progress):
        text = (
            f"The tree splits on whether {quote_text(name)} is missing, not on its value. "
            "That may only reflect how the data was collected."
        )
        yield Note(text, _create_ignore_actions([name]), is_warning=True)


def list_column_caveats(model: FittedModel, progress: Progress) -> list[str]:
    """Return phrases for a slide's footnote, on the leaking columns in use and on splits on missingness."""
    used_columns = (model.attributes[index] for index in model.used_attributes)
    display_names = {column.name: column.display_name for column in used_columns}
    leaks = list_leaks(model, progress)
    leaking_names = [display_names[leak.name] for leak in leaks if leak.name in display_names]
    caveats = []
    if leaking_names:
        caveats.append(f"likely target leakage in {format_names(leaking_names)}")
    if missingness_names := [display_names[name] for name in _list_missingness_columns(model, progress)]:
        caveats.append(f"missing {format_names(missingness_names)} may reflect data collection")
    return caveats


def _list_missingness_columns(model: FittedModel, progress: Progress) -> list[str]:
    """Return the names of the columns whose missingness a single tree relies on, other than the leaking ones."""
    if model.ensemble or model.model_import or model.uses_lesson_presentation:
        return []
    leaking_names = {leak.name for leak in find_leaks(model.training.dataset, progress)}
    names = [model.attributes[index].name for index in find_missingness_attributes(model)]
    return [name for name in names if name not in leaking_names][:_MAX_NOTES_PER_TYPE]


def _describe_leak(leak: Leak, target: Column) -> str:
    label = "" if leak.class_code is None else quote_text(target.output_labels[leak.class_code])
    return _LEAK_REASONS[leak.leak_type].format(name=quote_text(leak.name), target=quote_text(target.name), label=label)


def _create_ignore_actions(names: list[str]) -> tuple[NoteAction, ...]:
    label = "Exclude it" if len(names) == 1 else "Exclude them"
    return (create_role_action(label, names, Role.IGNORED),)
