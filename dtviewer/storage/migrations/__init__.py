"""Turns an older project into today's format. Each module freezes what one version meant, and produces the next."""

from collections.abc import Callable
from typing import Any

import msgspec

from dtviewer.data.source_table import SourceTable
from dtviewer.progress import Progress
from dtviewer.storage.migrations import version_1, version_2, version_3
from dtviewer.storage.schema import DocumentRecord, TableRecord


def migrate_project(
    manifest: dict[str, Any], read_table: Callable[[TableRecord], SourceTable], progress: Progress
) -> tuple[SourceTable, DocumentRecord]:
    """Return the table and the choices of an older `manifest`. `read_table` loads the columns from the archive."""
    table_record, layout = version_3.split_table_record(manifest["table"])
    table = read_table(table_record)
    if manifest["version"] == 1:
        table = version_3.preserve_century(version_1.sort_categories(table), [manifest, manifest["pinned"]])
        choices = version_1.migrate_choices(manifest, table, progress)
    else:
        choices = manifest["choices"]
        table = version_3.preserve_century(table, [choices["tree"], choices["pinned"]])
    if manifest["version"] <= 2:
        choices = version_2.migrate_choices(choices)
    table, choices = version_3.migrate_project(table, layout, choices)
    return table, msgspec.convert(choices, DocumentRecord)
