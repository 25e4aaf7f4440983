"""Notes on a table: what was inferred on import, which rows are in use, and what changed with a new file."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import pandas as pd

from dtviewer.data.condition import Filter
from dtviewer.data.options import ReadOptions
from dtviewer.data.preprocessing.filtering import combine_training_masks, fit_filters
from dtviewer.data.source_table import ColumnType, Role
from dtviewer.document.document import Document, UnitChange
from dtviewer.document.edits.column_edits import retype_columns
from dtviewer.formatting import format_count, format_list, format_names, quote_text
from dtviewer.text.labels.condition_text import format_filter
from dtviewer.text.step_text import describe_leakage

_MAX_NAMED_ALTERNATIVES = 3


class NoteAction(NamedTuple):
    """A button that edits the document, rereads the file with `read_options`, or with neither, prompts for options."""

    label: str
    edit_document: Callable[[Document], Document] | None = None
    read_options: ReadOptions | None = None


class Note(NamedTuple):
    """A message for the user, with the actions that it offers."""

    text: str
    actions: tuple[NoteAction, ...] = ()
    is_problem: bool = False
    is_high_priority: bool = False  # it changes how the result is read, so the window shows it in full
    is_warning: bool = False  # without the note, the score or the tree would mislead
    is_target_question: bool = False  # it lists the columns that may be the target


def create_settings_actions(label: str, **changes: object) -> tuple[NoteAction]:
    """Return a single action that applies `changes` to the document's settings."""
    return (NoteAction(label, lambda document: document.with_settings(**changes)),)


def create_role_action(label: str, names: list[str], role: Role) -> NoteAction:
    """Return an action that assigns `role` to the columns `names`."""
    return NoteAction(label, partial(Document.with_role, names=names, role=role))


def iterate_table_notes(document: Document, frame: pd.DataFrame | None) -> Iterator[Note]:
    """Yield the notes on the table. `frame` is the edited table, or None if it is not available yet."""
    yield from _iterate_table_diff_notes(document)
    is_grown_here = document.config.imported_model is None  # otherwise the model decides the roles and the types
    if is_grown_here:
        yield from _iterate_role_notes(document)
        for text in describe_leakage(document, document.leaking_columns):
            yield Note(text, is_high_priority=True)
    yield from _iterate_import_notes(document)
    target = document.config.target
    if is_grown_here and target in document.auto_retyped_columns:
        retype_target = partial(Document.with_column_types, column_types={target: ColumnType.NUMBER})
        action = NoteAction("Use regression", retype_target)
        yield Note(f"{quote_text(target)} has only a few distinct integers, so they are read as classes.", (action,))
    if frame is not None:
        yield from _iterate_filter_notes(document, frame)
    if excluded_rows := document.config.excluded_rows:
        text = f"You have excluded {format_count(len(excluded_rows), 'row')}."
        yield Note(text, create_settings_actions("Use all rows", excluded_rows=frozenset()), is_high_priority=True)


def _iterate_import_notes(document: Document) -> Iterator[Note]:
    """Yield what was inferred on import, unless those columns have since been changed or are not in use."""
    pipeline = document.pipeline
    target_id = pipeline.get_id(document.config.target)
    for import_note in document.table.import_notes:
        action = import_note.action
        if action and action.column_types:
            column_ids = list(action.column_types)
        else:
            column_ids = [import_note.column] if import_note.column else []
        is_resolved = bool(column_ids) and all(_is_column_settled(document, column_id) for column_id in column_ids)
        if is_resolved or (import_note.is_about_target and import_note.column != target_id):
            continue
        if action is None:
            yield Note(import_note.text, is_problem=import_note.is_problem, is_warning=import_note.is_warning)
            continue
        column_types = {
            pipeline.get_name(column_id): column_type
            for column_id, column_type in action.column_types.items()
            if not pipeline.get_state(column_id).is_removed
        }
        edit_document = partial(retype_columns, column_types=column_types) if column_types else None
        yield Note(
            import_note.text,
            (NoteAction(action.label, edit_document, action.options),),
            is_warning=import_note.is_warning,
        )


def _is_column_settled(document: Document, column_id: str) -> bool:
    """Return whether the column `column_id` has been retyped, ordered or removed, or is not in use."""
    state = document.pipeline.get_state(column_id)
    if state.is_removed or state.order is not None or document.table_state.is_retyped(column_id):
        return True
    name = document.pipeline.get_name(column_id)
    is_filtered = any(condition.column == name for condition in document.config.filters)
    return name in document.config.ignored_columns and not is_filtered


def _iterate_role_notes(document: Document) -> Iterator[Note]:
    """Yield a note for each inferred role that is still in effect."""
    config = document.config
    inferred = document.inferred_roles
    if inferred.target == config.target:
        alternatives = document.target_candidates[1:][:_MAX_NAMED_ALTERNATIVES]
        text = f"The target was inferred to be {quote_text(config.target)}."
        if alternatives:
            text += f" It could also be {format_list(list(map(quote_text, alternatives)), conjunction='or')}."
        yield Note(text, is_high_priority=bool(alternatives), is_target_question=bool(alternatives))
    if inferred.weight and inferred.weight == config["weight"]:
        text = f"{quote_text(inferred.weight)} is used as the weight: the number of cases that each row represents."
        yield Note(
            text, (create_role_action("Use it as an attribute", [inferred.weight], Role.USED),), is_high_priority=True
        )
    if inferred.group and inferred.group == config["group"]:
        name = quote_text(inferred.group)
        text = f"{name} is used as the group: it is not an attribute, and each group's rows stay in one fold."
        yield Note(text, (create_role_action("Use it as an attribute", [inferred.group], Role.USED),))
    if ignored_names := [name for name in inferred.ignored_columns if name in config.ignored_columns]:
        if len(ignored_names) == 1:
            text = f"{format_names(ignored_names)} looks like an identifier, and is excluded."
            label = "Use it"
        else:
            text = f"{format_names(ignored_names)} look like identifiers, and are excluded."
            label = "Use them"
        yield Note(text, (create_role_action(label, ignored_names, Role.USED),))


def _iterate_filter_notes(document: Document, frame: pd.DataFrame) -> Iterator[Note]:
    """Yield the notes on stale filters, on unknown values in filters, and on the rows that pass."""
    filters = document.config.filters
    fitted_filters = fit_filters(frame, document.pipeline)
    active_filters = [fitted_filter.condition for fitted_filter in fitted_filters]
    for condition in filters:
        if condition in active_filters:
            continue
        reason = "has changed its type or its bins" if condition.column in frame else "is not in the table"
        filter_text = quote_text(format_filter(condition))
        text = f"The filter {filter_text} no longer applies: {quote_text(condition.column)} {reason}."
        remaining_filters = [other for other in filters if other != condition]
        yield Note(text, _create_filter_actions("Remove the filter", remaining_filters), is_problem=True)
    for fitted_filter in fitted_filters:
        # A filter on an empty bin is still valid.
        if fitted_filter.unknown_values and not fitted_filter.column.transform:
            name = quote_text(fitted_filter.column.name)
            text = f"The filter on {name} names {format_names(fitted_filter.unknown_values)}, which no row has."
            yield Note(text, is_warning=True)
    mask = combine_training_masks(fitted_filters)
    if mask is not None:
        rows = f"{mask.sum():,} of {format_count(len(frame), 'row')}"
        text = f"The filter keeps {rows}: those where {' and '.join(map(format_filter, active_filters))}."
        yield Note(text, _create_filter_actions("Remove the filter", []), is_high_priority=True)


def _create_filter_actions(label: str, filters: list[Filter]) -> tuple[NoteAction]:
    """Return a single action that replaces the document's filters with `filters`."""
    return (NoteAction(label, partial(Document.set_filters, filters=filters)),)


def _describe_unit_change(change: UnitChange, document: Document) -> str:
    """Return the note on a changed unit, naming the user's thresholds that are still in the old one."""
    name = quote_text(change.column)
    if change.new_unit:
        text = f"{name} is now in {change.new_unit}, and was in {change.old_unit}."
    else:
        text = f"{name} was in {change.old_unit}, and the new file gives no unit."
    config = document.config
    uses = {
        "filter": change.column in {condition.column for condition in config.filters if condition.value is not None},
        "bins": config.is_binned(change.column),
        "manual split": any(edit.attribute == change.column and edit.thresholds for edit in config.manual_edits),
    }
    if affected := [use for use, is_affected in uses.items() if is_affected]:
        return f"{text} Nothing was converted, so check your {format_list(affected)} on it."
    return text


def _iterate_table_diff_notes(document: Document) -> Iterator[Note]:
    """Yield the notes on how the current file differs from the one that it replaced."""
    diff = document.table_diff
    if diff.previous_target:
        target = quote_text(document.config.target)
        text = f"The file no longer has the target {quote_text(diff.previous_target)}, so {target} is the target now."
        yield Note(text, is_problem=True)
    if renames := [f"{quote_text(old)} as {quote_text(new)}" for old, new in diff.renamed_columns.items()]:
        yield Note(
            f"Columns were taken to be renamed, and keep their roles: {format_list(renames)}.", is_high_priority=True
        )
    if diff.removed_columns:
        yield Note(f"The file no longer has {format_names(diff.removed_columns)}.", is_high_priority=True)
    if diff.uncomputable_columns:
        text = (
            f"The file has no suitable inputs for {format_names(diff.uncomputable_columns)}, which had to be removed."
        )
        yield Note(text, is_problem=True)
    if diff.added_columns:
        yield Note(f"The file now also has {format_names(diff.added_columns)}.")
    for name in diff.retyped_columns[:3]:
        yield Note(
            f"{quote_text(name)} is now read as a {document.get_column_type(name).base_type}.", is_high_priority=True
        )
    for change in diff.unit_changes:
        yield Note(_describe_unit_change(change, document), is_warning=True)
    for name, values in list(diff.unordered_values.items())[:3]:
        yield Note(
            f"The order of {quote_text(name)} does not include {format_names(values)}, so they come last.",
            is_high_priority=True,
        )
    counts = (
        (diff.dropped_cell_edit_count, "edited cell"),
        (diff.dropped_added_row_count, "added row"),
        (diff.dropped_exclusion_count, "excluded row"),
    )
    if dropped_edits := [format_count(count, noun) for count, noun in counts if count]:
        yield Note(
            f"The rows are not the same, so these no longer apply: {format_list(dropped_edits)}.", is_high_priority=True
        )
