"""An imported model in a project file: its description in JSON, and its nodes as raw little-endian arrays."""

from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from dtviewer.errors import Error
from dtviewer.model.importers.imported_model import (
    Combination,
    ImportedColumn,
    ImportedModel,
    ImportedNodeSurrogates,
    ImportedSplit,
    ImportedSurrogate,
    ImportedTree,
    WeightUnit,
)
from dtviewer.model.importers.limits import check_model_size
from dtviewer.model.importers.validation import validate_model
from dtviewer.storage import schema
from dtviewer.storage.value_serialization import deserialize_value, serialize_value

# By member name: the field of `ImportedTree` and its stored type. A member has the nodes of all trees, in order.
_NODE_ARRAYS = {
    "children": ("child_counts", "<i4"),
    "inputs": ("column_indices", "<i4"),
    "splits": ("split_indices", "<i4"),
    "thresholds": ("thresholds", "<f8"),
    "missing": ("missing_branches", "<i4"),
    "weights": ("weights", "<f8"),
    "values": ("values", "<f8"),
    "variances": ("variances", "<f8"),
    "predictions": ("predicted_classes", "<i4"),
}


def write_model(archive: ZipFile, directory: str, model: ImportedModel) -> schema.ImportedModelRecord:
    """Write the nodes of `model` under `directory` of `archive`, and return its record."""
    has_variances = all(tree.variances is not None for tree in model.trees)
    has_predictions = all(tree.predicted_classes is not None for tree in model.trees)
    optional_members = {"variances": has_variances, "predictions": has_predictions}
    for member, (field_name, dtype) in _NODE_ARRAYS.items():
        if optional_members.get(member, True):
            array = np.concatenate([getattr(tree, field_name) for tree in model.trees]).astype(dtype)
            archive.writestr(f"{directory}/{member}", array.tobytes())
    return schema.ImportedModelRecord(
        directory=directory,
        program=model.program,
        estimator=model.estimator,
        file_name=model.file_name,
        inputs=[_encode_column(column) for column in model.columns],
        has_input_names=model.has_column_names,
        target=model.target_name,
        classes=[serialize_value(value) for value in model.classes],
        has_class_names=model.has_class_names,
        target_title=model.target_display_name,
        class_titles=list(model.class_display_names),
        combination=model.combination.value,
        trees=[_encode_tree(tree) for tree in model.trees],
        has_variances=has_variances,
        has_predictions=has_predictions,
        splits=[_encode_split(split) for split in model.splits],
        initial_scores=list(map(float, model.initial_scores)),
        weight_unit=model.weight_unit.value,
        is_float32=model.rounds_to_float32,
        settings=dict(model.settings),
        undone_steps=list(model.undone_steps),
    )


def _encode_tree(tree: ImportedTree) -> schema.ImportedTreeRecord:
    return schema.ImportedTreeRecord(
        node_count=len(tree.child_counts),
        vote_weight=float(tree.vote_weight),
        surrogates=[_encode_surrogates(surrogates) for surrogates in tree.surrogates],
    )


def _encode_surrogates(surrogates: ImportedNodeSurrogates) -> schema.NodeSurrogatesRecord:
    splits = [
        schema.ImportedSurrogateRecord(input=column_index, thresholds=list(thresholds), branches=list(branches))
        for column_index, thresholds, branches in surrogates.splits
    ]
    return schema.NodeSurrogatesRecord(
        node=surrogates.node,
        splits=splits,
        default=surrogates.default_branch,
        missing_codes=list(surrogates.missing_codes),
    )


def _encode_column(column: ImportedColumn) -> schema.ImportedInputRecord:
    return schema.ImportedInputRecord(
        column=column.name,
        categories=None if column.categories is None else [serialize_value(value) for value in column.categories],
        has_category_names=column.has_category_names,
        has_category_count=column.has_category_count,
        missing_numbers=list(map(float, column.missing_numbers)),
        title=column.display_name,
        category_titles=list(column.category_display_names),
    )


def _encode_split(split: ImportedSplit) -> schema.ImportedSplitRecord:
    return schema.ImportedSplitRecord(
        thresholds=list(split.thresholds), branches=list(split.category_branches), unseen=split.unseen_branch
    )


def read_model(archive: ZipFile, record: schema.ImportedModelRecord) -> ImportedModel:
    """Return the model of `record`, with its nodes from `archive`. Raise ValueError if it is inconsistent."""
    model = ImportedModel(
        program=record.program,
        estimator=record.estimator,
        file_name=record.file_name,
        columns=tuple(map(_decode_column, record.inputs)),
        has_column_names=record.has_input_names,
        target_name=record.target,
        classes=tuple(map(deserialize_value, record.classes)),
        has_class_names=record.has_class_names,
        target_display_name=record.target_title,
        class_display_names=tuple(record.class_titles),
        combination=Combination(record.combination),
        trees=_read_trees(archive, record),
        splits=tuple(map(_decode_split, record.splits)),
        initial_scores=tuple(record.initial_scores),
        weight_unit=WeightUnit(record.weight_unit),
        rounds_to_float32=record.is_float32,
        settings=record.settings,
        undone_steps=tuple(record.undone_steps),
    )
    try:
        return validate_model(model)
    except Error as error:
        raise ValueError(error) from error


def _read_trees(archive: ZipFile, record: schema.ImportedModelRecord) -> tuple[ImportedTree, ...]:
    node_counts = [tree.node_count for tree in record.trees]
    node_count = sum(node_counts)
    check_model_size(tree_count=len(node_counts), node_count=node_count)
    arrays_by_field: dict[str, list[NDArray[np.generic]]] = {}
    optional_members = {"variances": record.has_variances, "predictions": record.has_predictions}
    for member, (field_name, dtype) in _NODE_ARRAYS.items():
        if optional_members.get(member, True):
            array = np.frombuffer(archive.read(f"{record.directory}/{member}"), dtype)
            array = array.astype(np.float64 if array.dtype.kind == "f" else np.int64)
            array = array.reshape((node_count, -1) if member == "values" else node_count)
            arrays_by_field[field_name] = np.split(array, np.cumsum(node_counts)[:-1])
    trees = []
    for index, tree_record in enumerate(record.trees):
        tree_arrays: dict[str, Any] = {field_name: arrays[index] for field_name, arrays in arrays_by_field.items()}
        surrogates = tuple(map(_decode_surrogates, tree_record.surrogates))
        trees.append(ImportedTree(**tree_arrays, vote_weight=tree_record.vote_weight, surrogates=surrogates))
    return tuple(trees)


def _decode_surrogates(record: schema.NodeSurrogatesRecord) -> ImportedNodeSurrogates:
    splits = (ImportedSurrogate(split.input, tuple(split.thresholds), tuple(split.branches)) for split in record.splits)
    return ImportedNodeSurrogates(record.node, tuple(splits), record.default, tuple(record.missing_codes))


def _decode_column(record: schema.ImportedInputRecord) -> ImportedColumn:
    return ImportedColumn(
        name=record.column,
        categories=None if record.categories is None else tuple(map(deserialize_value, record.categories)),
        has_category_names=record.has_category_names,
        has_category_count=record.has_category_count,
        missing_numbers=tuple(record.missing_numbers),
        display_name=record.title,
        category_display_names=tuple(record.category_titles),
    )


def _decode_split(record: schema.ImportedSplitRecord) -> ImportedSplit:
    return ImportedSplit(tuple(record.thresholds), tuple(record.branches), record.unseen)
