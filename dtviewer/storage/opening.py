"""Any file that the user can open, as a document."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from dtviewer.data.column_names import resolve_column_name
from dtviewer.data.options import ReadOptions
from dtviewer.data.readers.reading import read_file
from dtviewer.data.source_table import ColumnType
from dtviewer.document.document import Document
from dtviewer.document.edits.model_import import attach_model, create_model_document
from dtviewer.errors import Error
from dtviewer.model.importers.sources import is_model_file, read_model_file
from dtviewer.progress import Progress
from dtviewer.sample_datasets import SampleDataset, find_sample_dataset
from dtviewer.storage.project import is_project, open_project


def open_document(
    path: Path,
    options: ReadOptions,
    progress: Progress,
    *,
    ignored_names: Collection[str] = (),
    data_path: Path | None = None,
    target: str | None = None,
) -> Document:
    """Return the project, model, sample or table at `path` as a document. See `read_file` for `ignored_names`.

    `data_path` and `target` apply only to an imported model; see `attach_table`.
    """
    if is_project(path):
        document = open_project(path, progress)
    elif is_model_file(path):
        model = read_model_file(path, progress)
        document = create_model_document(replace(model, target_name=target or model.target_name))
    else:
        document = Document.from_table(read_file(path, options, progress, ignored_names=ignored_names))
        if sample := find_sample_dataset(path):
            document = _configure_sample(document, sample)
    return attach_table(document, data_path, options, progress, target) if data_path else document


def attach_table(
    document: Document, path: Path, options: ReadOptions, progress: Progress, target: str | None = None
) -> Document:
    """Return the imported model of `document` with the table at `path`.

    `target` is the column that the model predicts; None selects one.
    """
    model = document.config.imported_model
    if model is None:
        raise Error(f"{document.table.name} is not another program's model, so it takes no separate table.")
    table_document = open_document(path, options, progress)
    return attach_model(table_document, model, target and resolve_column_name(target, table_document.columns))


def _configure_sample(document: Document, sample: SampleDataset) -> Document:
    """Return `document`, which holds the table of `sample`, as its textbook treats it."""
    document = document.with_column_types(dict.fromkeys(sample.categories, ColumnType.CATEGORY))
    document = document.with_target(document.columns[-1]).with_settings(**sample.settings)
    if sample.node_details is None:
        return document
    return document.with_display_options(details=tuple(sample.node_details))
