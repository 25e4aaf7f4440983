"""The playground's documents: generating their table, and adding and removing its points."""

from dataclasses import replace

import numpy as np

from dtviewer.data.edits import TableEdits
from dtviewer.data.source_table import Role, SourceTable
from dtviewer.data.synthetic import CLASS_LABELS, DECIMALS, SampleSpec
from dtviewer.document.document import DisplayOptions, Document, TableDiff
from dtviewer.model.config import ModelConfig

DEFAULT_DEPTH = 8
_POSITIVE_LABEL = CLASS_LABELS[1]


def create_playground_document(sample_spec: SampleSpec, max_depth: int | None = DEFAULT_DEPTH) -> Document:
    """Return a document on the sample of `sample_spec`, with an unpruned CART tree. None means no depth limit."""
    config = ModelConfig(sample_spec.problem.target_name).with_changes(
        algorithm="cart", pruning="none", max_depth=max_depth, copies="separate"
    )
    if (
        not sample_spec.problem.is_regression
    ):  # the inferred one is the rarer, so the colours would swap between samples
        config = config.with_changes(positive=CLASS_LABELS[1])
    document = Document(_generate_table(sample_spec), config, display_options=DisplayOptions(style="counts"))
    return _update_positive_class(document)


def can_edit_points(document: Document) -> bool:
    """Return whether `document` has a generated table, and its model uses exactly the generated columns."""
    sample_spec = document.table.sample_spec
    if sample_spec is None or document.config.transforms:
        return False
    problem = sample_spec.problem
    columns = document.table_state.columns
    attribute_ids = tuple(column_id for column_id, name in columns.items() if document.get_role(name) is Role.USED)
    has_same_target = columns.get(problem.target_name) == document.config.target
    has_same_task = document.is_regression == problem.is_regression
    return attribute_ids == problem.attribute_names and has_same_target and has_same_task


def has_points(document: Document) -> bool:
    """Return whether `document` has a row that is not excluded."""
    return document.row_count > len(document.config.excluded_rows)


def regenerate_table(document: Document, sample_spec: SampleSpec, *, keep_added_points: bool) -> Document:
    """Return `document` on the sample of `sample_spec`. If the columns differ, only the depth limit is kept."""
    old_spec = document.table.sample_spec
    has_same_task = old_spec is not None and old_spec.problem.is_regression == sample_spec.problem.is_regression
    if not has_same_task or not can_edit_points(document):
        return create_playground_document(sample_spec, document.config["max_depth"])
    table = _generate_table(sample_spec)

    def replace_rows(old: Document) -> Document:
        kept_rows = range(len(old.table.frame), old.row_count) if keep_added_points else range(0)
        new_rows = {row: sample_spec.row_count + index for index, row in enumerate(kept_rows)}
        return replace(_renumber_rows(old, new_rows, len(kept_rows)), table=table, table_diff=TableDiff())

    regenerated = _update_positive_class(replace_rows(document))
    pinned = document.get_pinned_document()
    return regenerated.pin_tree(replace_rows(pinned)) if pinned else regenerated


def add_point(document: Document, x: float, y: float, class_label: str) -> Document:
    """Return `document` with a row at (`x`, `y`). A curve ignores `class_label`. It must pass `can_edit_points`."""
    texts = [f"{x:.{DECIMALS}f}", f"{y:.{DECIMALS}f}", class_label]
    column_ids = _list_generated_ids(document)
    cells = {(document.row_count, column_id): text for column_id, text in zip(column_ids, texts, strict=False)}
    edits = replace(document.edits.with_cells(cells), added_row_count=document.edits.added_row_count + 1)
    return _update_positive_class(replace(document, edits=edits))


def remove_point(document: Document, x: float, y: float) -> Document:
    """Return `document` without its last point at exactly (`x`, `y`), if it has one. It must pass `can_edit_points`.

    An added row is deleted, and a generated row is excluded.
    """
    x_id, y_id = _list_generated_ids(document)[:2]
    table_state = document.table_state
    is_match = (table_state.prepare_column(x_id) == x) & (table_state.prepare_column(y_id) == y)
    excluded_rows = document.config.excluded_rows
    matching_rows = [row for row in np.flatnonzero(is_match).tolist() if row not in excluded_rows]
    if not matching_rows:
        return document
    removed_row = matching_rows[-1]
    if removed_row < len(document.table.frame):
        return _update_positive_class(document.with_settings(excluded_rows=excluded_rows | {removed_row}))
    kept_rows = [row for row in range(document.row_count) if row != removed_row]
    new_rows = {row: index for index, row in enumerate(kept_rows)}
    return _update_positive_class(_renumber_rows(document, new_rows, document.edits.added_row_count - 1))


def _update_positive_class(document: Document) -> Document:
    """Return `document` with B as its positive class while a point has it, unless the user has chosen another.

    The inferred positive class is the rarer one, so the colours would swap from one sample to the next.
    """
    if document.is_regression or document.config["positive"] not in (None, _POSITIVE_LABEL):
        return document
    labels = document.table_state.prepare_column(_list_generated_ids(document)[-1])
    positive_rows = np.flatnonzero(labels == _POSITIVE_LABEL).tolist()
    has_positive_point = not document.config.excluded_rows.issuperset(positive_rows)
    return document.with_settings(positive=_POSITIVE_LABEL if has_positive_point else None)


def _generate_table(sample_spec: SampleSpec) -> SourceTable:
    return SourceTable(sample_spec.problem.title, sample_spec.generate_frame(), sample_spec=sample_spec)


def _list_generated_ids(document: Document) -> list[str]:
    """Return the ids of the attributes, and then of the target."""
    sample_spec = document.table.sample_spec
    assert sample_spec, "document.table.sample_spec is None: the table was not generated"
    return [*sample_spec.problem.attribute_names, sample_spec.problem.target_name]


def _renumber_rows(document: Document, new_rows: dict[int, int], added_row_count: int) -> Document:
    """Return `document` with its cell edits and exclusions moved to `new_rows`, by old row. Others are dropped."""
    cells = {
        (new_rows[row], column_id): text for (row, column_id), text in document.edits.cells.items() if row in new_rows
    }
    excluded_rows = frozenset(new_rows[row] for row in document.config.excluded_rows if row in new_rows)
    config = document.config.with_changes(excluded_rows=excluded_rows)
    return replace(document, edits=TableEdits(cells, added_row_count), config=config)
