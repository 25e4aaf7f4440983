"""From format version 3 to version 4.

Version 3 stored the table with its renames, removals and added columns already applied, and referred to every column by
name. Version 4 stores the source table by column id, and a pipeline of steps.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import msgspec
import pandas as pd

from dtviewer.data.cells import format_cell
from dtviewer.data.inference.convert import convert_series, convert_table_column
from dtviewer.data.options import ReadOptions
from dtviewer.data.preprocessing.pipeline import make_unique_name
from dtviewer.data.source_table import ColumnType, SourceTable
from dtviewer.errors import Error
from dtviewer.storage.schema import Record, TableRecord

Json = dict[str, Any]

_FIRST_YEAR = 1969  # of the window that two-digit years were read in


class ColumnLayoutRecord(Record, kw_only=True):
    """What had been done to the file's columns."""

    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()  # by their headers in the file
    file_names: dict[str, str] = msgspec.field(default_factory=dict)  # the file's header of each renamed column


def split_table_record(record: Json) -> tuple[TableRecord, ColumnLayoutRecord]:
    """Return the parts of the table `record` that version 4 keeps, and those that become steps."""
    layout = {key: value for key, value in record.items() if key in ColumnLayoutRecord.__struct_fields__}
    table_fields = {key: value for key, value in record.items() if key not in layout}
    return msgspec.convert(table_fields, TableRecord), msgspec.convert(layout, ColumnLayoutRecord)


def migrate_project(table: SourceTable, layout: ColumnLayoutRecord, choices: Json) -> tuple[SourceTable, Json]:
    """Return the source table labelled by column id, and `choices` with a pipeline for each tree."""
    column_ids = _assign_ids(table.frame.columns.tolist(), layout)
    migrated = dict(choices)
    for key in ("tree", "pinned"):
        if choices[key] is not None:
            migrated[key] = _migrate_tree(choices[key], table, layout, column_ids)
    source = replace(table, frame=table.frame.drop(columns=list(layout.added)))
    return source.relabel_columns(column_ids), migrated


def preserve_century(table: SourceTable, trees: Iterable[Json | None]) -> SourceTable:
    """Return `table` with the former window of two-digit years on each column that one of `trees` retypes as a date."""
    formats = dict(table.column_formats)
    for tree in filter(None, trees):
        for name, type_name in tree["edits"]["kinds"].items():
            if type_name == "date":
                formats[name] = replace(table.get_column_format(name), first_year=_FIRST_YEAR)
    return replace(table, column_formats=formats)


def migrate_column_type(table: SourceTable, name: str, type_name: str) -> ColumnType:
    """Return the type that converts the column `name` as `type_name` did. A category merged every letter case."""
    if ColumnType(type_name) is not ColumnType.CATEGORY:
        return ColumnType(type_name)
    try:
        categories = convert_table_column(table, name, ColumnType.CATEGORY)
        merged_categories = convert_table_column(table, name, ColumnType.MERGED_CATEGORY)
    except Error:
        return ColumnType.CATEGORY
    return ColumnType.CATEGORY if categories.equals(merged_categories) else ColumnType.MERGED_CATEGORY


def _assign_ids(names: list[str], layout: ColumnLayoutRecord) -> dict[str, str]:
    """Return the id of each column, by name: its header in the file, or for an added column a name that is free."""
    column_ids = {name: layout.file_names.get(name, name) for name in names if name not in layout.added}
    for name in layout.added:
        column_ids[name] = make_unique_name(name, {*column_ids.values(), *layout.removed})
    if len(set(column_ids.values())) != len(names):
        raise ValueError("table.file_names and table.added do not give each column one id")
    return column_ids


def _migrate_tree(tree: Json, table: SourceTable, layout: ColumnLayoutRecord, column_ids: dict[str, str]) -> Json:
    """Return `tree` with its types, orders, transforms and filters moved into a pipeline."""
    edits = dict(tree["edits"])
    config = dict(tree["recipe"])
    steps = _list_layout_steps(layout, column_ids)
    for name in layout.added:
        if edits["kinds"].get(name, "date") == "date" and name not in edits.get("orders", {}):
            edits["cells"] = _expand_years(edits["cells"], name)
    for name, type_name in edits.pop("kinds").items():
        column_type = migrate_column_type(table, name, type_name)
        steps.append({"step": "type", "column": column_ids[name], "kind": column_type.value})
    for name, order in edits.pop("orders", {}).items():
        steps.append(order | {"step": "order", "column": column_ids[name]})
    for name, transform in config.pop("transforms", {}).items():
        steps.append(transform | {"step": "transform", "column": column_ids[name]})
    for condition in config.pop("filters", []):
        name = condition["column"]
        # A filter may refer to a column that was removed.
        column_id = column_ids.get(name) or make_unique_name(name, column_ids.values())
        steps.append({"step": "filter", "condition": condition | {"column": column_id}})
    edits["cells"] = [cell | {"column": column_ids[cell["column"]]} for cell in edits["cells"]]
    return tree | {"edits": edits, "pipeline": {"steps": steps}, "recipe": config}


def _expand_years(cells: list[Json], name: str) -> list[Json]:
    """Return `cells` with full years in the added column `name`, if its dates would now fall in another century."""
    indices = [index for index, cell in enumerate(cells) if cell["column"] == name and cell["text"].strip()]
    texts = pd.Series([cells[index]["text"] for index in indices], dtype="str")
    try:
        dates = convert_series(texts, ColumnType.DATE, ReadOptions(first_year=_FIRST_YEAR))
        if dates.equals(convert_series(texts, ColumnType.DATE)):
            return cells
    except Error:  # the column does not hold dates
        return cells
    migrated = list(cells)
    for index, date in zip(indices, dates, strict=True):
        migrated[index] = cells[index] | {"text": format_cell(date)}
    return migrated


def _list_layout_steps(layout: ColumnLayoutRecord, column_ids: dict[str, str]) -> list[Json]:
    """Return the steps that remove, add and rename columns."""
    removed_ids = [header for header in dict.fromkeys(layout.removed) if header not in column_ids.values()]
    steps = [{"step": "remove", "column": column_id} for column_id in removed_ids]
    steps += [{"step": "add", "column": column_ids[name]} for name in layout.added]
    for name, column_id in column_ids.items():
        if name != column_id:
            steps.append({"step": "rename", "column": column_id, "name": name})
    return steps
