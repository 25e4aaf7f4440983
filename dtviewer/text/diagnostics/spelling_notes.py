"""Notes on the spelling of categories: probable typing errors, and typed cells that were merged."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from dtviewer.data.inference.misspellings import MAX_CHECKED_LABELS, Misspelling, find_misspellings
from dtviewer.data.source_table import ColumnType, Role
from dtviewer.document.document import Document
from dtviewer.document.edits.column_edits import retype_columns
from dtviewer.formatting import format_list, quote_text
from dtviewer.text.diagnostics.table_notes import Note, NoteAction

_MAX_MISSPELLING_NOTES = 3


def iterate_spelling_notes(document: Document, frame: pd.DataFrame) -> Iterator[Note]:
    """Yield the notes on the categorical columns of `frame`, the edited table, that the model uses."""
    misspelling_notes = []
    for name, series in frame.items():
        if not isinstance(series.dtype, pd.CategoricalDtype) or not _has_original_labels(document, str(name)):
            continue
        yield from _iterate_merge_notes(document, series)
        if len(series.cat.categories) <= MAX_CHECKED_LABELS:
            row_counts = {str(label): count for label, count in series.value_counts().items() if count}
            misspelling_notes += [_create_misspelling_note(series, item) for item in find_misspellings(row_counts)]
    yield from misspelling_notes[:_MAX_MISSPELLING_NOTES]


def _has_original_labels(document: Document, name: str) -> bool:
    """Return whether the column `name` is in use, and shows labels that were read or typed."""
    state = document.pipeline.get_state(document.pipeline.get_id(name))
    return not (state.expression or state.recoding) and document.get_role(name) in (Role.USED, Role.TARGET)


def _create_misspelling_note(series: pd.Series, misspelling: Misspelling) -> Note:
    """Return a note on `misspelling` in the column `series`, with an action that corrects its cells."""
    name = str(series.name)
    rows = np.flatnonzero(series == misspelling.label).tolist()
    noun = "row" if len(rows) == 1 else "rows"
    rows_text = format_list([f"{row + 1:,}" for row in rows])
    intended_text = quote_text(misspelling.intended_label)
    text = f"{quote_text(misspelling.label)} in {noun} {rows_text} of {quote_text(name)} may be a typing error."
    cells = {(row, name): misspelling.intended_label for row in rows}
    action = NoteAction(f"Change to {intended_text}", partial(Document.with_cells, cells=cells))
    return Note(f"{text} Other rows have {intended_text}.", (action,), is_high_priority=True)


def _iterate_merge_notes(document: Document, series: pd.Series) -> Iterator[Note]:
    """Yield a note if a cell that was typed into the column `series` took another spelling."""
    name = str(series.name)
    merges = {}
    for row, text in document.edits.get_column_texts(document.pipeline.get_id(name)).items():
        label = series.get(row)
        if isinstance(label, str) and label != text.strip():
            merges[text.strip()] = f"{quote_text(text)} as {quote_text(label)}"
    if merges:
        keep_spellings = partial(retype_columns, column_types={name: ColumnType.VERBATIM_CATEGORY})
        text = f"Typed spellings in {quote_text(name)} were merged: {format_list(list(merges.values()))}."
        yield Note(text, (NoteAction("Keep them distinct", keep_spellings),))
