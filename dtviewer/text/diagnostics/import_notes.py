"""Notes on an imported model: what it is, and how its table was matched to it."""

from collections.abc import Iterator

import numpy as np

from dtviewer.formatting import format_list, format_names, format_percent, join_truncated, quote_text
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.importers.imported_model import ImportedModel
from dtviewer.text.diagnostics.table_notes import Note
from dtviewer.text.import_text import format_source_name

_MIN_UNSEEN_FRACTION = 0.1  # of a column's rows
_MAX_UNSEEN_NOTES = 3
_MAX_LISTED_MATCHES = 4


def iterate_model_import_notes(model: FittedModel) -> Iterator[Note]:
    """Yield what the imported `model` is, what its table lacks, and what was assumed to match the two."""
    assert model.model_import, "model.model_import is None"
    source = model.model_import.source
    text = f"This {format_source_name(source)} was imported"
    text += f" from {source.file_name}." if source.file_name else "."
    if source.undone_steps:
        steps = format_list(list(dict.fromkeys(source.undone_steps)))
        text += f" Its splits are shown on the original columns, with {steps} undone."
    yield Note(text)
    if not model.table_values.shape[1]:
        yield Note("Open a table with the model's columns to see its rows and scores.")
        return
    if model.training_context is None:
        column_text = f"no values of {quote_text(source.target_name)}" if source.target_name else "no target"
        yield Note(f"The table has {column_text}, so there are predictions but no scores.", is_high_priority=True)
    yield from iterate_matching_notes(model)


def iterate_matching_notes(model: FittedModel) -> Iterator[Note]:
    """Yield the notes on columns and classes that were matched by their order, and on values that the model lacks."""
    if model.model_import is None or not model.table_values.shape[1]:
        return
    source = model.model_import.source
    names = [model.preprocessor.pipeline.get_name(column.name) for column in source.columns]
    if not source.has_column_names and names != [f"x{index}" for index in range(len(names))]:
        listed_names = join_truncated(list(map(quote_text, names)), _MAX_LISTED_MATCHES)
        text = f"The model's inputs have no names, so the table's columns were matched by position: {listed_names}."
        yield Note(text, is_high_priority=True)
    if not source.has_class_names and list(source.classes) != list(range(len(source.classes))):
        matches = [f"{code} is {quote_text(label)}" for code, label in enumerate(model.target.labels)]
        text = (
            "The model has only codes for its classes, so they were matched to the values of "
            f"{quote_text(model.target.name)}: {join_truncated(matches, _MAX_LISTED_MATCHES)}."
        )
        yield Note(text, is_high_priority=True)
    yield from _list_unseen_value_notes(model, source, names)[:_MAX_UNSEEN_NOTES]


def _list_unseen_value_notes(model: FittedModel, source: ImportedModel, input_names: list[str]) -> list[Note]:
    """Return a warning for each column in use that often has a category which `source` lacks."""
    categories_by_name = {name: column.categories for name, column in zip(input_names, source.columns, strict=True)}
    notes = []
    for attribute in model.used_attributes:
        column = model.attributes[attribute]
        categories = categories_by_name[column.name]
        if not categories or len(column.labels) == len(categories):
            continue
        # The model's own categories have the first codes.
        unseen_fraction = float(np.mean(model.table_values[attribute] >= len(categories)))
        if unseen_fraction >= _MIN_UNSEEN_FRACTION:
            text = (
                f"In {format_percent(unseen_fraction)} of the rows, {quote_text(column.name)} has a value that the "
                f"model does not know: {format_names(column.labels[len(categories) :])}. "
                f"It knows {format_names(column.labels[: len(categories)])}."
            )
            notes.append(Note(text, is_warning=True))
    return notes
