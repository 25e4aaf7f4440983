"""Merging a column's categories into groups, so that whatever refers to the old labels follows."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from dtviewer.data.column_names import resolve_name
from dtviewer.data.encoding.column import factorize_series, format_label
from dtviewer.data.matching import LabelMatcher, list_anchor_labels
from dtviewer.data.preprocessing.filtering import compute_filter_mask
from dtviewer.data.preprocessing.steps import RecodeValues
from dtviewer.data.recoding import Recoding
from dtviewer.data.source_table import ColumnType
from dtviewer.document.document import Document
from dtviewer.document.edits.column_edits import retype_columns
from dtviewer.document.edits.computed_columns import rebind_dependents
from dtviewer.document.references import LabelMap, ReferenceMap
from dtviewer.errors import Error
from dtviewer.formatting import quote_text

LabelChanges = Mapping[str, str | None]  # the new label of each old label; None makes it missing


def get_recoding(document: Document, name: str) -> Recoding:
    """Return the recoding of the column `name`, which is empty if it has none."""
    return document.pipeline.get_state(document.pipeline.get_id(name)).recoding or Recoding()


def count_original_labels(document: Document, name: str) -> dict[str, int]:
    """Return the row count of each label that the column `name` has before any recoding, in the column's order."""
    table_state = document.table_state.without_recoding(document.pipeline.get_id(name))
    codes, values = factorize_series(table_state.prepare_column(document.pipeline.get_id(name)))
    row_counts: defaultdict[str, int] = defaultdict(int)
    for value, row_count in zip(values, np.bincount(codes + 1)[1:].tolist(), strict=True):
        row_counts[format_label(value)] += row_count
    return dict(row_counts)


def apply_recoding(document: Document, name: str, changes: LabelChanges) -> Document:
    """Return `document` with `changes` as the whole recoding of the categorical column `name`.

    Raise Error if no value, or no row that passes the filter, would remain.
    """
    if document.get_column_type(name).base_type is not ColumnType.CATEGORY:
        raise Error(f"{quote_text(name)} is not a category, so it cannot be recoded.")
    column_id = document.pipeline.get_id(name)
    labels = list(count_original_labels(document, name))
    recoding = Recoding.from_changes(changes, list_anchor_labels(labels))
    if not recoding.groups:
        recoding = Recoding()
        pipeline = document.pipeline.drop_steps([column_id], RecodeValues)
    elif labels and all(recoding.map_label(label) is None for label in labels):
        raise Error(f"Every value of {quote_text(name)} would be missing.")
    else:
        pipeline = document.pipeline.set_step(RecodeValues(column_id, recoding))

    label_map = _build_label_map(labels, get_recoding(document, name), recoding)
    changed = _drop_stale_display_names(document.set_pipeline(pipeline), name, label_map)
    changed = changed.map_references(ReferenceMap(labels={name: label_map}))
    # A type that the choice of target has set would be dropped with that choice.
    changed = replace(changed, auto_retyped_columns=changed.auto_retyped_columns - {name})
    changed = rebind_dependents(changed, [column_id])
    positive_class = changed.config["positive"] if name == changed.config.target else None
    if positive_class is not None and positive_class not in map(recoding.map_label, labels):
        changed = changed.with_settings(positive=None, decision_threshold=None)
    if changed.config.filters:
        filter_mask = compute_filter_mask(changed.prepare_frame(), changed.pipeline)
        if filter_mask is not None and not filter_mask.any():
            raise Error("No row would pass the filter.")
    return changed


def apply_groups_from_text(
    document: Document, name: str, groups: Iterable[tuple[str | None, Iterable[str]]]
) -> Document:
    """Return `document` with `groups` added to the recoding of `name`. A number or a date becomes a category first.

    Each group is a new label, or None for missing, and its members: labels of the column, or its existing groups.
    """
    if document.get_column_type(name).base_type is not ColumnType.CATEGORY:
        document = retype_columns(document, {name: ColumnType.CATEGORY})
    labels = list(count_original_labels(document, name))
    matcher = LabelMatcher(labels)
    existing_groups = get_recoding(document, name).groups
    changes: dict[str, str | None] = {}
    for new_label, texts in groups:
        for text in texts:
            if text in existing_groups:
                members = existing_groups[text]
            else:
                members = [matcher.find_name(text) or resolve_name(text, labels, f"{quote_text(name)} has no value")]
            for label in members:
                if changes.setdefault(label, new_label) != new_label:
                    raise Error(f"The value {quote_text(label)} of {quote_text(name)} is in two groups.")
    existing_changes = {label: new_label for new_label, members in existing_groups.items() for label in members}
    return apply_recoding(document, name, existing_changes | changes)


def _build_label_map(labels: Iterable[str], old: Recoding, new: Recoding) -> LabelMap:
    """Return the labels under `new` of each label under `old`, given the column's original `labels`."""
    label_map: defaultdict[str, list[str]] = defaultdict(list)
    for label in labels:
        old_label = old.map_label(label)
        new_label = new.map_label(label)
        if old_label is not None and new_label is not None:
            label_map[old_label].append(new_label)
    # An unchanged label comes first, as the main one.
    return {label: tuple(sorted(dict.fromkeys(targets), key=label.__ne__)) for label, targets in label_map.items()}


def _drop_stale_display_names(document: Document, name: str, label_map: LabelMap) -> Document:
    """Return `document` without the display names of changed labels, which would hide the name of their group."""
    names = document.config.display_names.get(name)
    if names is None:
        return document
    values = {label: text for label, text in names.values.items() if label in label_map.get(label, (label,))}
    return document.with_settings(display_names={**document.config.display_names, name: replace(names, values=values)})
