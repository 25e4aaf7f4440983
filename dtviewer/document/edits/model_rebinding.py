"""Giving the imported model of a document another target or another table, and its table another model."""

from dataclasses import replace

from dtviewer.data.encoding.column import format_label
from dtviewer.data.preprocessing.steps import AddColumn, RemoveColumn
from dtviewer.data.source_table import Role, SourceTable
from dtviewer.document.document import Document
from dtviewer.document.edits.model_constraints import is_model_input
from dtviewer.document.edits.model_import import attach_model
from dtviewer.document.edits.model_target import add_empty_target
from dtviewer.document.edits.table_replacement import replace_table
from dtviewer.errors import Error
from dtviewer.formatting import format_names
from dtviewer.model.importers.imported_model import ImportedModel
from dtviewer.model.importers.table_encoding import encode_table
from dtviewer.progress import Progress


def has_empty_target(document: Document) -> bool:
    """Return whether the model of `document` is imported, and an added column with no values stands for its target."""
    if document.config.imported_model is None:
        return False
    column_id = document.pipeline.get_id(document.config.target)
    state = document.pipeline.get_state(column_id)
    return state.is_added and state.expression is None and not document.edits.get_column_texts(column_id)


def list_target_choices(document: Document) -> list[str]:
    """Return the columns that could be the target of the imported model of `document`.

    Inputs that were matched by position are included, as the match may have taken the target for one of them.
    """
    model = document.config.imported_model
    assert model, "document.config.imported_model is None"
    columns = _remove_empty_target(document).table_state.columns
    has_named_inputs = model.has_column_names or len(columns) <= len(model.columns)
    excluded_ids = {column.name for column in model.columns} if has_named_inputs else set()
    return [name for column_id, name in columns.items() if column_id not in excluded_ids]


def join_model(document: Document, model: ImportedModel, progress: Progress, target: str | None = None) -> Document:
    """Return `attach_model` of the arguments. Raise `Error` if any of the table's values do not suit `model`."""
    joined = attach_model(_remove_empty_target(document), model, target)
    assert joined.config.imported_model, "joined.config.imported_model is None"
    encode_table(joined.prepare_frame(), joined.config.imported_model, joined.config, None, progress)
    return joined


def change_model_target(document: Document, target: str | None, progress: Progress) -> Document:
    """Return `document` with the column `target` as that of its imported model. None means that the table lacks it."""
    model = document.config.imported_model
    assert model, "document.config.imported_model is None"
    if not model.has_class_names:  # it took them from the previous target
        model = replace(model, classes=tuple(range(len(model.classes))))
    if target is not None and is_model_input(document, target):
        return _keep_user_choices(join_model(document, model, progress, target), document)
    table_document = _remove_empty_target(document)
    if target is None:
        table_document, target = add_empty_target(table_document, model)
    return _keep_user_choices(_rejoin_model(table_document, model, target, progress), document)


def replace_model_table(
    document: Document, table: SourceTable, progress: Progress, *, keep_column_types: bool = False
) -> Document:
    """Return `replace_table` of the arguments, for a `document` whose model is imported.

    Raises `Error` if `table` does not suit the model.
    """
    model = document.config.imported_model
    assert model, "document.config.imported_model is None"
    if not document.row_count:
        joined = join_model(Document.from_table(table), model, progress)
        return _keep_user_choices(_keep_input_names(joined, document), document)
    replaced = replace_table(document, table, keep_column_types=keep_column_types)
    diff = replaced.table_diff
    # A column that only has the position of an input may hold anything.
    lost_names = {*diff.removed_columns, *diff.uncomputable_columns, *diff.renamed_columns}
    used_names = [document.pipeline.get_name(model.columns[index].name) for index in model.used_column_indices]
    if absent_names := [name for name in used_names if name in lost_names]:
        raise Error(f"{table.name} has no column named {format_names(absent_names)}, which the model needs.")
    keeps_target = diff.previous_target is None and not has_empty_target(replaced)
    target = replaced.config.target if keeps_target else None
    joined = _rejoin_model(_remove_empty_target(replaced), model, target, progress)
    return replace(_keep_user_choices(joined, replaced), table_diff=replace(diff, previous_target=None))


def _rejoin_model(document: Document, model: ImportedModel, target: str | None, progress: Progress) -> Document:
    """Return `document` with `model`, whose inputs are already column ids of `document`."""
    columns = tuple(replace(column, name=document.pipeline.get_name(column.name)) for column in model.columns)
    named_model = replace(model, columns=columns, has_column_names=True)
    table_document = replace(document, config=replace(document.config, imported_model=None))
    joined = join_model(table_document, named_model, progress, target)
    assert joined.config.imported_model, "joined.config.imported_model is None"
    joined_model = replace(joined.config.imported_model, has_column_names=model.has_column_names)
    return replace(joined, config=replace(joined.config, imported_model=joined_model))


def _remove_empty_target(document: Document) -> Document:
    """Return `document` without any empty column that stands for its target. The last column is then the target."""
    if not has_empty_target(document):
        return document
    column_id = document.pipeline.get_id(document.config.target)
    is_filtered = any(condition.column == document.config.target for condition in document.config.filters)
    if is_filtered or document.pipeline.list_dependents([column_id]):
        return document
    pipeline = document.pipeline.remove_columns([column_id])
    document = document.set_pipeline(pipeline.drop_steps([column_id], AddColumn, RemoveColumn))
    document = document.drop_absent_columns(fallback_target=document.columns[-1])
    return replace(document, config=replace(document.config, imported_model=None))


def _keep_input_names(joined: Document, previous: Document) -> Document:
    """Return `joined` with the names and display names that the user gave to the model's inputs in `previous`."""
    joined_model = joined.config.imported_model
    previous_model = previous.config.imported_model
    assert joined_model and previous_model, "a document has no imported model"
    for column, previous_column in zip(joined_model.columns, previous_model.columns, strict=True):
        if column.name not in joined.table_state.columns:
            continue
        previous_name = previous.pipeline.get_name(previous_column.name)
        if previous_name != previous_column.name and previous_name not in joined.columns:
            joined = joined.set_pipeline(joined.pipeline.rename_column(column.name, previous_name))
        if names := previous.config.display_names.get(previous_name):
            display_names = {**joined.config.display_names, joined.pipeline.get_name(column.name): names}
            joined = replace(joined, config=replace(joined.config, display_names=display_names))
    return joined


def _keep_user_choices(joined: Document, previous: Document) -> Document:
    """Return `joined` with the display options, roles and class settings of `previous` that still apply."""
    joined_model = joined.config.imported_model
    previous_model = previous.config.imported_model
    assert joined_model and previous_model, "a document has no imported model"
    joined = replace(joined, display_options=previous.display_options)
    for role in (Role.WEIGHT, Role.GROUP, Role.TIME):
        name = previous.config[role.value]
        if name in joined.columns and not is_model_input(joined, name):
            joined = joined.with_role([name], role)
    positive_label = previous.config["positive"]
    previous_labels = [format_label(value) for value in previous_model.classes]
    if positive_label not in previous_labels:
        return joined
    positive_label = format_label(joined_model.classes[previous_labels.index(positive_label)])
    joined = joined.with_settings(positive=positive_label, decision_threshold=previous.config["decision_threshold"])
    return replace(joined, measures=replace(joined.measures, payoff=previous.measures.payoff))
