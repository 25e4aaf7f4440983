"""Carrying a document over to another source table: the same file read again, or next month's."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from dtviewer.data.edits import TableEdits
from dtviewer.data.encoding.column import DisplayNames
from dtviewer.data.expressions.nodes import ExpressionError
from dtviewer.data.inference.convert import convert_table_column, get_column_type
from dtviewer.data.inference.roles import infer_roles, infer_target
from dtviewer.data.preprocessing.headers import match_headers
from dtviewer.data.preprocessing.pipeline import VALUE_STEPS, Pipeline, make_unique_name
from dtviewer.data.preprocessing.preparation import drop_source_columns, list_labels
from dtviewer.data.preprocessing.steps import AddColumn, ColumnId, ComputeColumn, RecodeValues, RenameColumn, SetType
from dtviewer.data.source_table import ColumnType, Roles, SourceTable
from dtviewer.document.document import Document, TableDiff, UnitChange
from dtviewer.document.edits.computed_columns import rebind_expression
from dtviewer.document.edits.label_references import match_label_references
from dtviewer.errors import Error


class _Binding(NamedTuple):
    """Which column each header of the new file stands for."""

    headers: dict[ColumnId, str]  # of every column of the new file, by id
    renamed_ids: list[ColumnId]  # columns that are matched only by their position
    new_ids: list[ColumnId]


def replace_table(document: Document, table: SourceTable, *, keep_column_types: bool = False) -> Document:
    """Return `document` on the freshly read `table`, with what could not carry over listed in `table_diff`.

    With `keep_column_types`, each column is converted to the type that it had, whatever it was read as. Cell edits
    and excluded rows refer to row numbers, so they carry over only if the rows are the same.
    """
    binding = _bind_headers(document, table.frame.columns.tolist())
    table = table.relabel_columns({header: column_id for column_id, header in binding.headers.items()})
    # A file that was saved with its computed columns has them computed again, if it has their inputs.
    absent_ids = _list_absent_ids(document, binding)
    computable_ids = set(document.pipeline.expressions).difference(document.pipeline.list_dependents(absent_ids))
    if recomputed_ids := computable_ids.intersection(binding.headers):
        table = drop_source_columns(table, recomputed_ids)
        headers = {column_id: header for column_id, header in binding.headers.items() if column_id in table.frame}
        binding = binding._replace(headers=headers)
    has_same_rows = _has_same_rows(document, table)
    roles = _infer_roles(table)

    def migrate_document(old: Document) -> Document:
        pipeline = _bind_pipeline(old, binding)
        pipeline = _adjust_types(pipeline, old, table, keep_column_types=keep_column_types)
        new = replace(old, table=table)
        if not has_same_rows:
            new = replace(new, edits=TableEdits(), config=new.config.with_changes(excluded_rows=frozenset()))
        new = _rebind_expressions(_drop_unusable_recodings(new.set_pipeline(pipeline)))
        new = _assign_roles(new, roles, binding.new_ids)
        new = _update_display_names(old, new)
        return match_label_references(old, new, names=set(new.columns), has_same_rows=False)

    replaced = migrate_document(document)
    if pinned := document.get_pinned_document():
        replaced = replaced.pin_tree(migrate_document(pinned))
    table_diff = _compute_table_diff(document, replaced, binding)
    if not has_same_rows:
        table_diff = replace(
            table_diff,
            dropped_cell_edit_count=len(document.edits.cells),
            dropped_added_row_count=document.edits.added_row_count,
            dropped_exclusion_count=len(document.config.excluded_rows),
        )
    return replace(replaced, table_diff=table_diff)


def _bind_headers(document: Document, headers: list[str]) -> _Binding:
    """Match `headers` to the column ids of `document`: by name, then by position. The others get new ids."""
    pipeline = document.pipeline
    columns = document.table_state.columns
    ids_by_header = match_headers(headers, columns, pipeline)
    old_ids = [column_id for column_id in columns if column_id not in pipeline.added_ids]
    skipped_ids = {*pipeline.removed_ids, *pipeline.added_ids}
    live_headers = [header for header in headers if ids_by_header.get(header) not in skipped_ids]
    renamed = _match_by_position(old_ids, live_headers, ids_by_header)
    ids_by_header |= renamed

    taken_ids = {*columns, *pipeline.removed_ids}
    new_ids = []
    for header in headers:
        if header not in ids_by_header:
            other_headers = set(headers) - {header} if header in taken_ids else set()
            ids_by_header[header] = make_unique_name(header, taken_ids | other_headers)
            new_ids.append(ids_by_header[header])
    return _Binding({ids_by_header[header]: header for header in headers}, list(renamed.values()), new_ids)


def _match_by_position(
    old_ids: list[ColumnId], headers: list[str], ids_by_header: Mapping[str, ColumnId]
) -> dict[str, ColumnId]:
    """Return the id of the column that each unmatched header has replaced, provided that no column has moved."""
    if len(old_ids) != len(headers):
        return {}
    pairs = list(zip(headers, old_ids, strict=True))
    if any(ids_by_header.get(header, column_id) != column_id for header, column_id in pairs):
        return {}
    return {header: column_id for header, column_id in pairs if header not in ids_by_header}


def _list_absent_ids(document: Document, binding: _Binding) -> set[ColumnId]:
    """Return the ids of the columns that came from the old file, and that the new one lacks."""
    return set(document.table_state.columns).difference(binding.headers, document.pipeline.added_ids)


def _drop_unusable_recodings(document: Document) -> Document:
    """Return `document` without the recoding of any column that now holds numbers or dates and none of its labels.

    A column that still has some of them becomes a category.
    """
    pipeline = document.pipeline
    table_state = document.table_state
    for column_id, state in document.pipeline.states.items():
        if state.recoding and table_state.get_column_type(column_id).base_type is not ColumnType.CATEGORY:
            labels = list_labels(table_state.convert_source_column(column_id, ColumnType.CATEGORY))
            if any(state.recoding.map_label(label) != label for label in labels):
                pipeline = pipeline.set_step(SetType(column_id, ColumnType.CATEGORY))
            else:
                pipeline = pipeline.drop_steps([column_id], RecodeValues)
    return document.set_pipeline(pipeline)


def _rebind_expressions(document: Document) -> Document:
    """Return `document` without the computed columns whose inputs now have an unsuitable type."""
    for column_id in list(document.pipeline.expressions):
        if column_id not in document.pipeline.expressions:
            continue
        try:
            document = rebind_expression(document, column_id)
        except ExpressionError:
            pipeline = document.pipeline
            document = document.set_pipeline(
                pipeline.remove_columns([column_id, *pipeline.list_dependents([column_id])])
            )
    return document


def _bind_pipeline(document: Document, binding: _Binding) -> Pipeline:
    """Return the pipeline of `document` for the new file: its headers, its names, and no steps on absent columns."""
    pipeline = document.pipeline
    absent_ids = _list_absent_ids(document, binding)
    pipeline = pipeline.drop_steps(absent_ids, RenameColumn, *VALUE_STEPS)
    pipeline = pipeline.drop_steps(binding.headers, AddColumn, ComputeColumn)  # the file now has such a column itself
    pipeline = pipeline.remove_columns(pipeline.list_dependents(absent_ids))
    headers = {**pipeline.headers, **binding.headers}
    changed_headers = {column_id: header for column_id, header in headers.items() if header != column_id}
    pipeline = replace(pipeline, headers=changed_headers)

    unnamed_ids = dict.fromkeys([*binding.renamed_ids, *binding.new_ids])
    columns = pipeline.list_columns(binding.headers)
    taken_names = {name for column_id, name in columns.items() if column_id not in unnamed_ids}
    for column_id in unnamed_ids:
        name = make_unique_name(binding.headers[column_id], taken_names)
        taken_names.add(name)
        pipeline = pipeline.rename_column(column_id, name)
    return pipeline


def _adjust_types(pipeline: Pipeline, old: Document, table: SourceTable, *, keep_column_types: bool) -> Pipeline:
    """Return `pipeline` with the type conversions that the new `table` needs and allows."""
    old_state = old.table_state
    for column_id in old_state.columns:
        if column_id not in table.frame:
            continue
        column_type = pipeline.get_state(column_id).column_type
        is_from_file = not old.pipeline.get_state(column_id).is_added
        if column_type is None and keep_column_types and is_from_file:
            old_type = old_state.get_column_type(column_id)
            is_same_type = old_type is get_column_type(table.frame[column_id])
            column_type = None if is_same_type else old_state.get_input_type(column_id)
        if column_type is not None and _can_convert(table, column_id, column_type):
            pipeline = pipeline.set_step(SetType(column_id, column_type))
        elif column_type is not None:
            pipeline = pipeline.drop_steps([column_id], SetType)
    return pipeline


def _can_convert(table: SourceTable, column_id: ColumnId, column_type: ColumnType) -> bool:
    """Return whether enough of the column's values convert to `column_type`."""
    try:
        convert_table_column(table, column_id, column_type)
    except Error:
        return False
    return True


def _has_same_rows(document: Document, table: SourceTable) -> bool:
    """Return whether `table` has the source values of `document`, apart from the cells that edits overwrite."""
    old_frame = document.table.frame
    removed_ids = set(document.pipeline.removed_ids)
    old_ids = [column_id for column_id in old_frame.columns if column_id not in removed_ids]
    new_ids = [column_id for column_id in table.frame.columns if column_id not in removed_ids]
    if old_ids != new_ids or len(old_frame) != len(table.frame):
        return False
    for column_id in old_ids:
        old_values = old_frame[column_id]
        new_values = table.frame[column_id]
        if old_values.equals(new_values):
            continue
        # A saved project no longer has the values that its edits overwrote.
        edited_rows = [row for row in document.edits.get_column_texts(column_id) if row < len(old_frame)]
        erased_rows = [row for row in edited_rows if old_values.iloc[[row]].isna().all()]
        if not old_values.drop(erased_rows).astype(object).equals(new_values.drop(erased_rows).astype(object)):
            return False
    return True


def _infer_roles(table: SourceTable) -> Roles:
    """Return the roles that `table` would get if it were opened afresh, by column id."""
    declared = table.declared_roles
    inferred = infer_roles(table.frame, declared, table.name)
    return Roles(
        target=declared.target or inferred.target,
        ignored_columns=(*declared.ignored_columns, *inferred.ignored_columns),
        weight=declared.weight or inferred.weight,
        group=inferred.group,
    )


def _assign_roles(document: Document, roles: Roles, new_ids: Collection[ColumnId]) -> Document:
    """Return `document` with a target that exists, and without new columns that `roles` takes for non-predictors."""
    columns = document.table_state.columns
    fallback_target = document.config.target
    if fallback_target not in columns.values():
        fallback_target = columns.get(roles.target or "") or infer_target(document.table_state.select_source_columns())
    document = document.drop_absent_columns(fallback_target=fallback_target)
    unused_ids = {*roles.ignored_columns, roles.weight, roles.group}
    unused_names = [columns[column_id] for column_id in new_ids if column_id in unused_ids]
    ignored_columns = [
        name for name in (*document.config.ignored_columns, *unused_names) if name != document.config.target
    ]
    return document.with_settings(ignored_columns=tuple(ignored_columns))


def _update_display_names(old: Document, new: Document) -> Document:
    """Return `new` with the units and titles of its own file, unless the user has set others."""
    display_names = dict(new.config.display_names)
    for column_id, name in new.table_state.columns.items():
        names = display_names.get(name, DisplayNames())
        old_unit = old.table.units.get(column_id, "")
        new_unit = new.table.units.get(column_id, "")
        # A unit that the user typed gives way only to a different unit in the file.
        if new_unit != old_unit and (new_unit or names.unit == old_unit):
            names = replace(names, unit=new_unit)
        if column_id in new.table.display_names and names.column == old.table.display_names.get(column_id, ""):
            names = replace(names, column=new.table.display_names[column_id])
        if names == DisplayNames():
            display_names.pop(name, None)
        else:
            display_names[name] = names
    return replace(new, config=replace(new.config, display_names=display_names))


def _compute_table_diff(old: Document, new: Document, binding: _Binding) -> TableDiff:
    """Return how the columns of `new` differ from those of `old`."""
    old_columns = old.table_state.columns
    new_columns = new.table_state.columns
    old_target = old.config.target
    kept_names = {name: new_columns[column_id] for column_id, name in old_columns.items() if column_id in new_columns}
    renamed_names = [old_columns[column_id] for column_id in binding.renamed_ids]
    previous_target = None if new.config.target == old_target else old_target
    lost_names = [name for name in old_columns.values() if name not in kept_names]
    removed_names = [name for name in lost_names if name != old_target and not old.is_computed(name)]
    retyped_names = []
    for old_name, new_name in kept_names.items():
        if old.get_column_type(old_name).base_type is not new.get_column_type(new_name).base_type:
            retyped_names.append(new_name)
    return TableDiff(
        previous_target=previous_target,
        renamed_columns={name: kept_names[name] for name in renamed_names if name != old_target},
        removed_columns=tuple(removed_names),
        added_columns=tuple(new_columns[column_id] for column_id in binding.new_ids),
        uncomputable_columns=tuple(filter(old.is_computed, lost_names)),
        retyped_columns=tuple(retyped_names),
        unordered_values=_find_unordered_values(new),
        unit_changes=_find_unit_changes(old, new, kept_names),
    )


def _find_unordered_values(document: Document) -> dict[str, tuple[str, ...]]:
    """Return the values that a column's chosen order does not list, by column name."""
    unordered_values = {}
    for column_id, state in document.pipeline.states.items():
        if state.order:
            labels = list_labels(document.table_state.prepare_column(column_id))
            if values := tuple(label for label in labels if label not in state.order.values):
                unordered_values[state.name] = values
    return unordered_values


def _find_unit_changes(old: Document, new: Document, kept_names: Mapping[str, str]) -> tuple[UnitChange, ...]:
    """Return the columns whose unit has changed. `kept_names` has the new name of each old column name."""
    changes = []
    for name, new_name in kept_names.items():
        old_unit = old.config.display_names.get(name, DisplayNames()).unit
        new_unit = new.config.display_names.get(new_name, DisplayNames()).unit
        if old_unit and old_unit != new_unit:
            changes.append(UnitChange(new_name, old_unit, new_unit))
    return tuple(changes)
