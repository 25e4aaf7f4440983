"""Putting an imported model into a document, with or without a table, and replacing it by one grown here."""

from collections.abc import Mapping
from dataclasses import replace

from dtviewer.data.encoding.column import DisplayNames, format_label
from dtviewer.data.source_table import SourceTable
from dtviewer.document.document import DisplayOptions, Document
from dtviewer.document.edits.model_inputs import adapt_column_types, create_empty_inputs, match_inputs
from dtviewer.document.edits.model_target import add_empty_target, match_target, select_positional_target, select_target
from dtviewer.errors import Error, NoTrainingDataError
from dtviewer.model.config import ModelConfig
from dtviewer.model.importers.imported_model import ImportedModel
from dtviewer.model.measures import Measures

IMPORTED_MODEL_SETTINGS = ("positive", "decision_threshold", "weight")  # the others only grow a model


def create_model_document(model: ImportedModel) -> Document:
    """Return a document for `model` alone. Its table has the model's columns and no rows."""
    table = SourceTable(model.file_name or model.estimator or model.program, create_empty_inputs(model))
    return attach_model(Document(table, ModelConfig(target="")), model)


def attach_model(document: Document, model: ImportedModel, target: str | None = None) -> Document:
    """Return `document` with `model` in place of its own. Raise `Error` if its table does not suit `model`.

    `target` names the column that `model` predicts. None selects the one that fits, or adds an empty one if none does.
    """
    target = target or select_positional_target(document, model)
    model = match_inputs(model, document, target)
    document, model = adapt_column_types(document, model)
    target = target or select_target(document, model)
    if target is None:
        document, target = add_empty_target(document, model)
    document, model = match_target(document, model, target)

    config = document.config
    input_names = {config.pipeline.get_name(column.name) for column in model.columns}
    display_names = dict(config.display_names)
    for column in model.columns:
        value_names = dict(zip(column.categories or (), column.category_display_names, strict=False))
        _add_display_names(display_names, config.pipeline.get_name(column.name), column.display_name, value_names)
    class_names = dict(zip(model.classes, model.class_display_names, strict=False))
    _add_display_names(display_names, target, model.target_display_name, class_names)
    config = ModelConfig(
        target=target,
        ignored_columns=tuple(name for name in document.columns if name not in input_names and name != target),
        excluded_rows=config.excluded_rows,
        pipeline=config.pipeline,
        display_names=display_names,
        imported_model=model,
    )
    return Document(
        document.table,
        config.with_changes(**model.settings),
        edits=document.edits,
        display_options=DisplayOptions(colours=document.display_options.colours),
        pinned=document.pinned,
        measures=Measures(summaries=document.measures.summaries),
    ).drop_incompatible_settings()


def _add_display_names(
    display_names: dict[str, DisplayNames], name: str, column_name: str, value_names: Mapping[object, str]
) -> None:
    """Add a model's names for the column `name` and for its values to `display_names`, whose own names stay."""
    names_by_label = {format_label(value): value_name for value, value_name in value_names.items() if value_name}
    if column_name or names_by_label:
        names = display_names.get(name, DisplayNames())
        values = {**names_by_label, **names.values}
        display_names[name] = replace(names, column=names.column or column_name, values=values)


def regrow_imported_model(document: Document) -> Document:
    """Return `document` with a model to be grown here, and with its imported one pinned for comparison."""
    config = document.config
    if config.imported_model is None:
        raise Error("This model was grown here, so there is nothing to regrow.")
    if document.table_state.prepare_column(config.pipeline.get_id(config.target)).isna().all():
        raise NoTrainingDataError
    regrown = replace(document.pin_tree(document), config=replace(config, imported_model=None))
    return regrown.with_display_options(member_index=0, visible_branch_counts={}, focus=())
