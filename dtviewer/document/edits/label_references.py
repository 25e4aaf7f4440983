"""Making references to categories follow their values when a column's labels are spelled differently."""

from collections import defaultdict
from collections.abc import Collection, Container, Sequence

from dtviewer.data.matching import LabelMatcher
from dtviewer.data.preprocessing.preparation import list_labels
from dtviewer.data.source_table import ColumnType
from dtviewer.document.document import Document
from dtviewer.document.references import LabelMap, ReferenceMap, iterate_label_references
from dtviewer.errors import Error


def match_label_references(old: Document, new: Document, *, names: Container[str], has_same_rows: bool) -> Document:
    """Return `new` with the labels that it inherited from `old` respelled as its columns `names` spell them.

    With `has_same_rows`, a label that has gone was merged into another. Otherwise its rows may simply be absent.
    """
    label_maps = {}
    for name, referenced_labels in _collect_label_references(new).items():
        if name not in names:
            continue
        column_id = new.pipeline.get_id(name)
        old_labels = _list_column_labels(old, column_id)
        new_labels = _list_column_labels(new, column_id)
        label_maps[name] = _match_labels(referenced_labels, old_labels, new_labels, has_same_rows=has_same_rows)
    return new.map_references(ReferenceMap(labels=label_maps))


def _collect_label_references(document: Document) -> dict[str, set[str]]:
    """Return the labels that the config and display options of `document` refer to, by column name."""
    display_options = document.display_options
    references = [*iterate_label_references(document.config), (document.config.target, display_options.colours)]
    for path in (display_options.focus, *display_options.visible_branch_counts):
        references.extend((condition.column, condition.values) for condition in path)
    labels_by_column: defaultdict[str, set[str]] = defaultdict(set)
    for name, labels in references:
        labels_by_column[name].update(labels)
    return {name: labels for name, labels in labels_by_column.items() if labels}


def _list_column_labels(document: Document, column_id: str) -> list[str]:
    """Return the labels of the column `column_id`, or none if it is absent, not categorical or cannot be prepared."""
    state = document.table_state
    if column_id not in state.columns or state.get_column_type(column_id).base_type is not ColumnType.CATEGORY:
        return []
    try:
        return list_labels(state.prepare_column(column_id))
    except Error:
        return []


def _match_labels(
    referenced_labels: Collection[str], old_labels: Sequence[str], new_labels: Sequence[str], *, has_same_rows: bool
) -> LabelMap:
    """Return the new labels that prediction would match to each of `referenced_labels`."""
    old_matcher = LabelMatcher(old_labels)
    new_matcher = LabelMatcher(new_labels)
    matches: defaultdict[str | None, list[str]] = defaultdict(list)
    for new_label in new_labels:
        matches[old_matcher.find_name(new_label)].append(new_label)
    label_map = {}
    for label in referenced_labels:
        if label in matches:
            label_map[label] = tuple(sorted(matches[label], key=label.__ne__))  # the unchanged spelling first
        elif has_same_rows or label not in old_matcher.exact_indices:
            label_map[label] = (new_matcher.find_name(label) or label,)
    return label_map
