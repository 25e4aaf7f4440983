"""Project files: a zip archive of the table and the user's choices. `docs/projects.md` gives the format."""

import json
import lzma
import zlib
from functools import partial
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import msgspec
import numpy as np
import pandas as pd

from dtviewer.data.limits import check_byte_count, check_table_size
from dtviewer.data.source_table import SourceTable
from dtviewer.document.document import Document
from dtviewer.errors import Error
from dtviewer.progress import Progress
from dtviewer.storage.atomic_write import FileSignature, write_atomically
from dtviewer.storage.column_serialization import read_column, write_column
from dtviewer.storage.decoding import decode_document, decode_table
from dtviewer.storage.encoding import encode_document, encode_table
from dtviewer.storage.migrations import migrate_project
from dtviewer.storage.migrations.row_grouping import preserve_row_grouping
from dtviewer.storage.model_serialization import read_model, write_model
from dtviewer.storage.redaction import redact_document
from dtviewer.storage.schema import ManifestRecord, TableRecord

PROJECT_SUFFIX = ".dtree"
FORMAT_NAME = "dtviewer project"
FORMAT_VERSION = 4
_MANIFEST_MEMBER = "project.json"
_VALUE_ERRORS = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, msgspec.ValidationError)
_CORRUPTION_ERRORS = (BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, *_VALUE_ERRORS)


def is_project(path: Path) -> bool:
    """Return whether `path` has the suffix of a project file."""
    return path.suffix.lower() == PROJECT_SUFFIX


def save_project(
    document: Document, path: Path, progress: Progress, expected_signature: FileSignature | None = None
) -> None:
    """Write `document` to `path` atomically, unless the file differs from `expected_signature`."""
    with write_atomically(path, expected_signature) as stream:
        write_project(document, stream, path.name, progress)


def write_project(document: Document, stream: IO[bytes], name: str, progress: Progress) -> None:
    """Write `document` to `stream` as a project, which error messages call `name`."""
    document = redact_document(document)
    with ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        table_record = _write_table(archive, document.table, progress)
        models = document.imported_models
        model_records = [write_model(archive, f"models/{index}", model) for index, model in enumerate(models)]
        manifest = ManifestRecord(
            format=FORMAT_NAME,
            version=FORMAT_VERSION,
            table=table_record,
            choices=encode_document(document),
            models=model_records or msgspec.UNSET,
        )
        manifest_fields = msgspec.to_builtins(manifest, enc_hook=np.generic.item, order="deterministic")
        manifest_json = json.dumps(manifest_fields, indent=1)
        archive.writestr(_MANIFEST_MEMBER, manifest_json)
        # Never replace the old file with one that could not be opened.
        _check_unpacked_size(archive)
        try:
            saved_manifest = msgspec.convert(json.loads(manifest_json), ManifestRecord)
            decode_document(saved_manifest.choices, document.table, models)
        except _VALUE_ERRORS as error:
            raise Error(
                f"Could not save {name}, because a project cannot hold one of the choices ({error})."
            ) from error


def open_project(path: Path, progress: Progress) -> Document:
    """Return the document in the project file at `path`, migrating an older format."""
    return read_project(path, path.name, progress)


def read_project(source: Path | IO[bytes], name: str, progress: Progress) -> Document:
    """Return the document in the project `source`, which error messages call `name`."""
    try:
        with ZipFile(source) as archive:
            _check_unpacked_size(archive)
            manifest = json.loads(archive.read(_MANIFEST_MEMBER))
            if manifest["format"] != FORMAT_NAME or manifest["version"] < 1:
                raise ValueError(f"unsupported format={manifest['format']!r}, version={manifest.get('version')!r}")
            if manifest["version"] > FORMAT_VERSION:
                raise Error(f"{name} was saved by a newer version of dtviewer. Update dtviewer to open it.")
            read_table = partial(_read_table, archive, progress=progress)
            models = []
            if manifest["version"] < FORMAT_VERSION:
                table, choices = migrate_project(manifest, read_table, progress)
            else:
                record = msgspec.convert(manifest, ManifestRecord)
                table = read_table(record.table)
                choices = record.choices
                models = [read_model(archive, model_record) for model_record in record.models or ()]
            return preserve_row_grouping(decode_document(choices, table, models), choices, progress)
    except _CORRUPTION_ERRORS as error:
        raise Error(f"{name} is damaged, or is not a dtviewer project.") from error
    except OSError as error:
        raise Error(f"Could not read {name}. {error.strerror or 'It is damaged'}.") from error


def _write_table(archive: ZipFile, table: SourceTable, progress: Progress) -> TableRecord:
    """Write each column of `table`, then each verbatim column, as a member of `archive`. Return the table's record."""
    columns = [table.frame[name] for name in table.frame.columns]
    verbatim_columns = [cells.rename(name) for name, cells in table.verbatim_columns.items()]
    all_columns = columns + verbatim_columns
    entries = []
    for index, series in enumerate(all_columns):
        progress.report("Saving", index / len(all_columns))
        entries.append(write_column(archive, f"columns/{index}", series, progress))
    return encode_table(table, columns=entries[: len(columns)], verbatim_columns=entries[len(columns) :])


def _read_table(archive: ZipFile, record: TableRecord, progress: Progress) -> SourceTable:
    """Return the table that `record` describes, with its columns read from `archive`."""
    check_table_size(record.rows, max(len(record.columns), len(record.as_typed)))
    columns = {}
    for index, entry in enumerate(record.columns):
        progress.report("Opening", index / len(record.columns))
        columns[str(entry["name"])] = read_column(archive, entry, record.rows)
    verbatim_columns = {entry["name"]: read_column(archive, entry, record.rows) for entry in record.as_typed}
    frame = pd.DataFrame(columns, index=pd.RangeIndex(record.rows), copy=False)
    return decode_table(record, frame, verbatim_columns)


def _check_unpacked_size(archive: ZipFile) -> None:
    """Raise `Error` if the members of `archive` together exceed the size limit."""
    byte_count = sum(member.file_size for member in archive.infolist())
    check_byte_count(byte_count, "Unpacked, the project")
