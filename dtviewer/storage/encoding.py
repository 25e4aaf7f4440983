"""From a document to the records of `project.json`."""

from contextlib import suppress
from typing import Any, cast

from msgspec import UNSET

from dtviewer.data.codebook import Codebook
from dtviewer.data.condition import Condition, NodePath
from dtviewer.data.options import ReadOptions
from dtviewer.data.preprocessing import steps
from dtviewer.data.source_table import ColumnType, ImportNote, SourceTable
from dtviewer.data.synthetic import SampleSpec
from dtviewer.document.document import CustomText, DisplayOptions, Document
from dtviewer.errors import Error
from dtviewer.model.config import ManualEdit, ModelConfig, resolve_defaults
from dtviewer.model.importers.imported_model import ImportedModel
from dtviewer.storage import schema
from dtviewer.storage.expression_serialization import encode_computed_column
from dtviewer.storage.measure_serialization import encode_measures


def encode_table(
    table: SourceTable, *, columns: list[dict[str, Any]], verbatim_columns: list[dict[str, Any]]
) -> schema.TableRecord:
    """Return the record of `table`. `columns` and `verbatim_columns` describe the members that hold its values."""
    return schema.TableRecord(
        name=table.name,
        rows=len(table.frame),
        columns=columns,
        as_typed=verbatim_columns,
        notes=[_encode_note(note) for note in table.import_notes],
        options=_encode_format(table.options),
        formats={column_id: _encode_format(options) for column_id, options in table.column_formats.items()},
        units=dict(table.units),
        titles=dict(table.display_names),
        codebooks={column_id: _encode_codebook(codebook) for column_id, codebook in table.codebooks.items()},
        delimiter=table.delimiter,
        generator=_encode_sample_spec(table.sample_spec) if table.sample_spec else UNSET,
    )


def encode_document(document: Document) -> schema.DocumentRecord:
    """Return the record of everything in `document` but its table and its `imported_models`."""
    pinned = document.get_pinned_document()
    tree_record = _encode_tree(document, document.imported_models)
    display_record = _encode_display_options(document.display_options)
    pinned_record = _encode_tree(pinned, document.imported_models) if pinned else None
    measures_record = encode_measures(document.measures)
    return schema.DocumentRecord(tree=tree_record, look=display_record, pinned=pinned_record, measures=measures_record)


def encode_config(config: ModelConfig) -> schema.ModelConfigRecord:
    """Return the record of `config`, without its pipeline."""
    display_names = {
        name: schema.DisplayNamesRecord(column=names.column, values=dict(names.values), unit=names.unit)
        for name, names in config.display_names.items()
    }
    return schema.ModelConfigRecord(
        target=config.target,
        ignore=list(config.ignored_columns),
        left_out=sorted(config.excluded_rows),
        settings=dict(config.settings),
        hand=[_encode_manual_edit(edit) for edit in config.manual_edits],
        by_hand=config.is_manual_mode,
        outside_leaves=UNSET if config.outside_leaf_count is None else config.outside_leaf_count,
        as_version_1=config.keeps_unused_categories or config.uses_unweighted_counts,
        display=display_names,
    )


def encode_path(path: NodePath) -> list[schema.ConditionRecord]:
    """Return the records of the conditions of `path`."""
    return [_encode_condition(condition) for condition in path]


def _encode_sample_spec(sample_spec: SampleSpec) -> schema.GeneratorRecord:
    return schema.GeneratorRecord(
        dataset=cast(Any, sample_spec.problem.id),
        rows=sample_spec.row_count,
        noise=sample_spec.noise,
        seed=sample_spec.seed,
    )


def _encode_note(note: ImportNote) -> schema.ImportNoteRecord:
    """Return the record of `note`. An action that reads the file again is dropped, as a project lacks the file."""
    record = schema.ImportNoteRecord(text=note.text, column=note.column, is_about_target=note.is_about_target)
    if note.action and note.action.column_types:
        record.remedy = note.action.label
        record.kinds = {
            column_id: _encode_column_type(column_type) for column_id, column_type in note.action.column_types.items()
        }
    return record


def _encode_column_type(column_type: ColumnType) -> schema.ColumnTypeName:
    return column_type.value


def _encode_codebook(codebook: Codebook) -> schema.CodebookRecord:
    return schema.CodebookRecord(
        labels=dict(codebook.labels),
        missing_codes=list(codebook.missing_codes),
        missing_ranges=list(codebook.missing_ranges),
    )


def _encode_format(options: ReadOptions) -> schema.FormatRecord:
    """Return the record of `options`, whose values were checked when the table was read."""
    return schema.FormatRecord(
        decimal=cast(Any, options.decimal),
        date_order=cast(Any, options.date_order),
        missing=options.missing,
        first_year=options.first_year,
    )


def _encode_tree(document: Document, imported_models: list[ImportedModel]) -> schema.TreeRecord:
    """Return the record of the tree of `document`, with today's value of each setting that was not chosen."""
    defaults = {}
    with suppress(Error):  # a document that cannot be fitted is still saved
        defaults = resolve_defaults(document.config, document.prepare_frame())
    cells = [
        schema.CellRecord(row=row, column=column_id, text=text)
        for (row, column_id), text in document.edits.cells.items()
    ]
    pipeline = document.pipeline
    imported_model = document.config.imported_model
    step_records = [_encode_step(step) for step in pipeline.steps]
    return schema.TreeRecord(
        edits=schema.EditsRecord(
            cells=cells,
            added_rows=document.edits.added_row_count,
            merges_spellings=True if cells and not document.edits.keeps_typed_labels else UNSET,
        ),
        pipeline=schema.PipelineRecord(steps=step_records, headers=dict(pipeline.headers)),
        recipe=encode_config(document.config),
        defaults=defaults,
        member=document.display_options.member_index,
        imported=imported_models.index(imported_model) if imported_model else UNSET,
    )


def _encode_step(step: steps.Step) -> schema.AnyStepRecord:
    column_id = step.column_id
    match step:
        case steps.AddColumn():
            return schema.AddRecord(column=column_id)
        case steps.ComputeColumn():
            return encode_computed_column(step)
        case steps.RemoveColumn():
            return schema.RemoveRecord(column=column_id)
        case steps.RenameColumn():
            return schema.RenameRecord(column=column_id, name=step.name)
        case steps.SetType():
            return schema.TypeRecord(column=column_id, kind=_encode_column_type(step.column_type))
        case steps.SetMissingNumbers():
            return schema.MissingRecord(column=column_id, numbers=list(step.numbers))
        case steps.RecodeValues():
            return schema.RecodeRecord(column=column_id, labels=list(step.recoding.pairs))
        case steps.SetOrder():
            return schema.OrderRecord(
                column=column_id, values=list(step.order.values), is_ordered=step.order.is_ordered
            )
        case steps.TransformColumn():
            return schema.TransformRecord(
                column=column_id, kind=step.transform.kind, cuts=list(step.transform.thresholds)
            )
        case steps.FilterRows():
            return schema.FilterRecord(condition=_encode_condition(step.condition))


def _encode_condition(condition: Condition) -> schema.ConditionRecord:
    lower_bound = UNSET if condition.lower_bound is None else condition.lower_bound
    return schema.ConditionRecord(
        column=condition.column,
        operator=condition.operator.value,
        value=condition.value,
        values=sorted(condition.values),
        takes_missing=condition.includes_missing,
        above=lower_bound,
    )


def _encode_manual_edit(edit: ManualEdit) -> schema.ManualEditRecord:
    # A single threshold or group has a field of its own.
    threshold = edit.thresholds[0] if len(edit.thresholds) == 1 else None
    group = list(edit.groups[0]) if len(edit.groups) == 1 else None
    thresholds = list(edit.thresholds) if len(edit.thresholds) > 1 else UNSET
    group_lists = [list(labels) for labels in edit.groups]
    groups = group_lists if len(group_lists) > 1 else UNSET
    return schema.ManualEditRecord(
        path=encode_path(edit.path),
        action=edit.action,
        attribute=edit.attribute,
        threshold=threshold,
        group=group,
        thresholds=thresholds,
        groups=groups,
        missing_branch=UNSET if edit.missing_branch is None else edit.missing_branch,
    )


def _encode_display_options(display_options: DisplayOptions) -> schema.DisplayOptionsRecord:
    folds = [
        schema.FoldRecord(path=encode_path(path), branches=count)
        for path, count in display_options.visible_branch_counts.items()
    ]
    return schema.DisplayOptionsRecord(
        direction=display_options.direction,
        details=cast(Any, list(display_options.details)),
        colours=dict(display_options.colours),
        levels=display_options.visible_level_count,
        folds=folds,
        focus=encode_path(display_options.focus),
        ghosts=display_options.shows_pruned_nodes,
        style=display_options.style,
        ranges=display_options.merges_ranges,
        title=_encode_custom_text(display_options.title),
        caption=_encode_custom_text(display_options.caption),
    )


def _encode_custom_text(text: CustomText | None) -> schema.CustomTextRecord | None:
    return None if text is None else schema.CustomTextRecord(text=text.text, in_place_of=text.original_default)
