"""From the records of `project.json` to a document. A value that does not fit the table raises ValueError."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

import pandas as pd
from msgspec import UNSET

from dtviewer.data.codebook import Codebook
from dtviewer.data.condition import Condition, Filter, NodePath, Operator
from dtviewer.data.edits import TableEdits
from dtviewer.data.encoding.column import DisplayNames
from dtviewer.data.options import ReadOptions
from dtviewer.data.preprocessing import steps
from dtviewer.data.preprocessing.pipeline import Pipeline
from dtviewer.data.recoding import Recoding
from dtviewer.data.source_table import ColumnType, ImportNote, ImportNoteAction, SourceTable
from dtviewer.data.synthetic import PROBLEMS, SampleSpec
from dtviewer.data.transforms import Transform
from dtviewer.document.document import CustomText, DisplayOptions, Document
from dtviewer.errors import Error
from dtviewer.model.config import ManualEdit, ModelConfig, preserve_saved_defaults
from dtviewer.model.importers.imported_model import ImportedModel
from dtviewer.model.settings import SETTINGS
from dtviewer.storage import schema
from dtviewer.storage.expression_serialization import decode_computed_column
from dtviewer.storage.measure_serialization import decode_measures
from dtviewer.storage.slide_wording import update_default_wording

# What a project means if it was saved before these settings existed.
_UNLISTED_DEFAULTS: dict[str, schema.SettingValue] = {"selection": "raw"}


def decode_table(
    record: schema.TableRecord, frame: pd.DataFrame, verbatim_columns: dict[str, pd.Series]
) -> SourceTable:
    """Return the table of `record`, given the values that its archive members hold."""
    for note in record.notes:
        _require_known("table.notes", note.kinds, frame.columns)
        if note.column:
            _require_known("table.notes", [note.column], frame.columns)
    import_notes = tuple(_decode_note(note) for note in record.notes)
    options = _decode_format(record.options)
    column_formats = {column_id: _decode_format(column_format) for column_id, column_format in record.formats.items()}
    return SourceTable(
        name=record.name,
        frame=frame,
        verbatim_columns=verbatim_columns,
        import_notes=import_notes,
        options=options,
        delimiter=record.delimiter,
        column_formats=column_formats,
        display_names=record.titles,
        units=record.units,
        codebooks={column_id: _decode_codebook(codebook) for column_id, codebook in record.codebooks.items()},
        sample_spec=None if record.generator is UNSET else _decode_sample_spec(record.generator),
    )


def decode_document(
    record: schema.DocumentRecord, table: SourceTable, imported_models: Sequence[ImportedModel] = ()
) -> Document:
    """Return the document that `record` makes of `table` and of the project's `imported_models`."""
    document = _decode_tree(record.tree, table, imported_models)
    document = replace(document, display_options=_decode_display_options(record.look, member_index=record.tree.member))
    document = replace(document, measures=decode_measures(record.measures))
    if record.pinned is None:
        return document
    return document.pin_tree(_decode_tree(record.pinned, table, imported_models))


def decode_edits(record: schema.EditsRecord) -> TableEdits:
    """Return the cell edits and added rows of `record`."""
    cells = {(cell.row, cell.column): cell.text for cell in record.cells}
    keeps_typed_labels = bool(cells) and record.merges_spellings is not True
    return TableEdits(cells=cells, added_row_count=record.added_rows, keeps_typed_labels=keeps_typed_labels)


def decode_config(record: schema.ModelConfigRecord, pipeline: Pipeline) -> ModelConfig:
    """Return the model configuration of `record`, on the output of `pipeline`."""
    display_names = {
        name: DisplayNames(column=names.column, values=names.values, unit=names.unit)
        for name, names in record.display.items()
    }
    manual_edits = tuple(decode_manual_edit(edit) for edit in record.hand)
    return ModelConfig(
        target=record.target,
        ignored_columns=tuple(record.ignore),
        excluded_rows=frozenset(record.left_out),
        settings=record.settings,
        manual_edits=manual_edits,
        is_manual_mode=record.by_hand,
        outside_leaf_count=None if record.outside_leaves is UNSET else record.outside_leaves,
        keeps_unused_categories=record.as_version_1,
        uses_unweighted_counts=record.as_version_1,
        pipeline=pipeline,
        display_names=display_names,
    )


def decode_manual_edit(record: schema.ManualEditRecord) -> ManualEdit:
    """Return the manual edit of `record`."""
    thresholds = [] if record.threshold is None else [record.threshold]
    groups = [] if record.group is None else [record.group]
    return ManualEdit(
        path=_decode_path(record.path),
        action=record.action,
        attribute=record.attribute,
        thresholds=tuple(record.thresholds or thresholds),
        groups=tuple(map(tuple, record.groups or groups)),
        missing_branch=None if record.missing_branch is UNSET else record.missing_branch,
    )


def _decode_sample_spec(record: schema.GeneratorRecord) -> SampleSpec:
    return SampleSpec(PROBLEMS[record.dataset], record.rows, record.noise, record.seed)


def _decode_note(record: schema.ImportNoteRecord) -> ImportNote:
    column_types = {column_id: ColumnType(type_name) for column_id, type_name in record.kinds.items()}
    action = ImportNoteAction(record.remedy, column_types=column_types) if column_types else None
    return ImportNote(record.text, action, column=record.column, is_about_target=record.is_about_target)


def _decode_codebook(record: schema.CodebookRecord) -> Codebook:
    return Codebook(record.labels, tuple(record.missing_codes), tuple(record.missing_ranges))


def _decode_format(record: schema.FormatRecord) -> ReadOptions:
    return ReadOptions(
        decimal=record.decimal, date_order=record.date_order, missing=record.missing, first_year=record.first_year
    )


def _decode_tree(record: schema.TreeRecord, table: SourceTable, imported_models: Sequence[ImportedModel]) -> Document:
    """Return the document of one tree. A default that has changed since it was saved keeps its saved value."""
    pipeline = Pipeline(tuple(map(_decode_step, record.pipeline.steps)), headers=record.pipeline.headers)
    config = decode_config(record.recipe, pipeline)
    if record.imported is not UNSET:
        config = replace(config, imported_model=imported_models[record.imported])
        _check_settings(dict(imported_models[record.imported].settings))
    document = Document(table, config, decode_edits(record.edits), DisplayOptions(member_index=record.member))
    _check_references(document)
    _check_settings(record.defaults | record.recipe.settings)
    with suppress(Error):
        frame = document.prepare_frame()
        if not config.imported_model:
            config = preserve_saved_defaults(config, _UNLISTED_DEFAULTS | record.defaults, frame)
        if document.edits.keeps_typed_labels:
            merged_document = replace(document, edits=replace(document.edits, keeps_typed_labels=False))
            if _is_same_table(merged_document.prepare_frame(), frame):  # so that later typing is merged
                document = merged_document
    return replace(document, config=config)


def _is_same_table(first_frame: pd.DataFrame, second_frame: pd.DataFrame) -> bool:
    """Return whether the frames are equal, in the order of their categories too."""
    return first_frame.equals(second_frame) and all(
        series.cat.categories.equals(second_frame[name].cat.categories)
        for name, series in first_frame.select_dtypes("category").items()
    )


def _decode_step(record: schema.AnyStepRecord) -> steps.Step:
    match record:
        case schema.AddRecord():
            return steps.AddColumn(record.column)
        case schema.ComputeRecord():
            return decode_computed_column(record)
        case schema.RemoveRecord():
            return steps.RemoveColumn(record.column)
        case schema.RenameRecord():
            return steps.RenameColumn(record.column, record.name)
        case schema.TypeRecord():
            return steps.SetType(record.column, ColumnType(record.kind))
        case schema.MissingRecord():
            return steps.SetMissingNumbers(record.column, tuple(record.numbers))
        case schema.RecodeRecord():
            return steps.RecodeValues(record.column, Recoding(tuple(record.labels)))
        case schema.OrderRecord():
            return steps.SetOrder(record.column, steps.ValueOrder(tuple(record.values), record.is_ordered))
        case schema.TransformRecord():
            return steps.TransformColumn(record.column, Transform(record.kind, tuple(record.cuts)))
        case schema.FilterRecord():
            condition = _decode_condition(record.condition)
            return steps.FilterRows(Filter(**vars(condition)))


def _decode_condition(record: schema.ConditionRecord) -> Condition:
    lower_bound = None if record.above is UNSET else record.above
    return Condition(
        column=record.column,
        operator=Operator(record.operator),
        value=record.value,
        values=frozenset(record.values),
        includes_missing=record.takes_missing,
        lower_bound=lower_bound,
    )


def _decode_path(records: Iterable[schema.ConditionRecord]) -> NodePath:
    return tuple(_decode_condition(record) for record in records)


def _decode_display_options(record: schema.DisplayOptionsRecord, *, member_index: int) -> DisplayOptions:
    return DisplayOptions(
        direction=record.direction,
        details=tuple(record.details),
        colours=record.colours,
        visible_level_count=record.levels,
        visible_branch_counts={_decode_path(fold.path): fold.branches for fold in record.folds},
        focus=_decode_path(record.focus),
        shows_pruned_nodes=record.ghosts,
        member_index=member_index,
        style=record.style,
        merges_ranges=_decode_range_merging(record),
        title=_decode_custom_text(record.title),
        caption=_decode_custom_text(record.caption),
    )


def _decode_range_merging(record: schema.DisplayOptionsRecord) -> bool:
    """Return `record.ranges`. A file without it keeps the binary form if its style or its visible nodes were chosen."""
    if isinstance(record.ranges, bool):
        return record.ranges
    has_chosen_nodes = record.levels is not None or bool(record.folds) or bool(record.focus)
    return record.style is None and not has_chosen_nodes


def _decode_custom_text(record: schema.CustomTextRecord | None) -> CustomText | None:
    return None if record is None else CustomText(record.text, update_default_wording(record.in_place_of))


def _check_references(document: Document) -> None:
    """Raise ValueError if `document` refers to a column or a row that its table lacks."""
    config = document.config
    columns = document.table_state.columns
    names = set(columns.values())
    source_ids = set(document.table.frame.columns)
    if len(names) < len(columns) or not source_ids.isdisjoint(document.pipeline.added_ids):
        raise ValueError("pipeline gives two columns the same name or id")
    # A removal, a filter or a list of missing numbers outlives its column.
    lasting_steps = (steps.RemoveColumn, steps.FilterRows, steps.AddColumn, steps.SetMissingNumbers)
    step_ids = [step.column_id for step in config.pipeline.steps if not isinstance(step, lasting_steps)]
    _require_known("pipeline.steps", step_ids, columns)
    expressions = config.pipeline.expressions  # its CycleError is a ValueError
    _require_known("pipeline.steps", config.pipeline.list_inputs(expressions), columns)
    _require_known("edits.cells", [column_id for _, column_id in document.edits.cells], columns.keys() - expressions)
    _require_known("recipe", [*config.role_columns, *config.ignored_columns], names)
    rows = range(document.row_count)
    _require_known("edits.cells", [row for row, _ in document.edits.cells], rows)
    _require_known("recipe.left_out", config.excluded_rows, rows)


def _check_settings(settings: dict[str, schema.SettingValue]) -> None:
    """Raise ValueError if one of `settings` has a value that it cannot take."""
    for name, value in settings.items():
        if value is None and SETTINGS[name].is_nullable:
            continue
        try:
            SETTINGS[name].validate_value(name, value)
        except Error as error:
            raise ValueError(error) from error


def _require_known(key: str, references: Iterable[object], valid_values: Collection[object]) -> None:
    """Raise ValueError, naming the manifest's `key`, if one of `references` is not in `valid_values`."""
    for reference in references:
        if reference not in valid_values:
            raise ValueError(f"{key} refers to {reference!r}, which the table does not have")
