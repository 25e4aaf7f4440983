"""Matching a second table's codes to the training table's value labels, and its labels to the training codes."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from dtviewer.data.cells import Cells
from dtviewer.data.codebook import Codebook
from dtviewer.data.inference.categories import fold_text
from dtviewer.data.inference.convert import to_float_array
from dtviewer.data.matching import NameMatcher
from dtviewer.data.source_table import ImportNote, SourceTable
from dtviewer.formatting import format_names


def match_codes(table: SourceTable, training_table: SourceTable, column_ids: Mapping[str, str]) -> SourceTable:
    """Return the second `table` with the labels and the missing codes of `training_table`.

    `column_ids` has the training table's column id for each header of `table` that the model reads.
    """
    if not table.codebooks and not training_table.codebooks:
        return table
    frame = table.frame.copy(deep=False)
    changed_headers = []
    for header, column_id in column_ids.items():
        has_codebook = header in table.codebooks or column_id in training_table.codebooks
        if not has_codebook or column_id not in training_table.frame:
            continue
        series = frame[header]
        training_codebook = training_table.codebooks.get(column_id, Codebook())
        if series.dtype.kind in "iuf":
            is_missing = training_codebook.compute_missing_mask(to_float_array(series))
            if is_missing.any():
                frame[header] = series.mask(is_missing)
                changed_headers.append(header)
        elif isinstance(series.dtype, pd.CategoricalDtype):
            cells = Cells.from_series(series)
            codebook = table.codebooks.get(header, Codebook())
            if codebook.labels and not training_codebook.labels:
                values = _restore_codes(cells.values, codebook, training_table.frame[column_id])
                values = _apply_codebook(values, training_codebook)
            elif codebook.labels:
                values = _clear_missing_labels(cells.values, training_codebook)
            else:
                values = _apply_codebook(cells.values, training_codebook)
            if values != cells.values:
                frame[header] = cells.with_values(values).to_categorical_series()
                changed_headers.append(header)
    if not changed_headers:
        return table
    note = ImportNote(f"Codes and labels in {format_names(changed_headers)} are read as in the training table.")
    return replace(table, frame=frame, import_notes=(*table.import_notes, note))


def _restore_codes(labels: list[str], codebook: Codebook, training_series: pd.Series) -> list[str]:
    """Return the codes of `labels` if `training_series` holds codes, and otherwise `labels`."""
    codes_by_label = codebook.get_codes_by_label()
    codes = [codes_by_label.get(label, label) for label in labels]
    if training_series.dtype.kind in "iuf":
        return codes
    training_values = Cells.from_series(training_series).values
    return codes if _count_matches(codes, training_values) > _count_matches(labels, training_values) else labels


def _apply_codebook(values: list[str], codebook: Codebook) -> list[str]:
    """Return the label of each of `values`, or "" for a missing code, unless they are labels already.

    The whole column is judged, because a label such as 2 may also be another label's code.
    """
    if _count_matches(values, codebook.labels.values()) > _count_matches(values, codebook.labels):
        return _clear_missing_labels(values, codebook)
    if codebook.labels and set(filter(None, values)) <= set(codebook.labels.values()):
        return _clear_missing_labels(values, codebook)
    matcher = NameMatcher(list(codebook.labels))
    is_missing = codebook.compute_missing_mask(np.array(values, object))
    labels = [codebook.labels.get(matcher.find_name(value) or "", value) for value in values]
    return _clear_missing_labels(np.where(is_missing, "", np.array(labels, object)).tolist(), codebook)


def _clear_missing_labels(labels: list[str], codebook: Codebook) -> list[str]:
    """Return `labels` with "" for each that `codebook` gives to a missing code."""
    missing_keys = {fold_text(codebook.labels.get(code, code)) for code in codebook.missing_codes}
    return ["" if fold_text(label) in missing_keys else label for label in labels]


def _count_matches(values: Collection[str], known_values: Collection[str]) -> int:
    """Return how many of `values` are among `known_values`, regardless of letter case and spacing."""
    known_keys = set(map(fold_text, known_values))
    return sum(fold_text(value) in known_keys for value in values if value)
