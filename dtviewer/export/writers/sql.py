"""The tree or the ensemble as one SQL query."""

from typing import BinaryIO

from dtviewer.export.exporting import ExportRequest
from dtviewer.export.sql.query import build_query


def write(request: ExportRequest, stream: BinaryIO) -> None:
    """Write the query to `stream` as UTF-8, and add its cautions to `request.warnings`."""
    query = build_query(
        request.whole_model, request.table, request.setup.table, request.setup.dialect, request.progress
    )
    request.warnings.extend(query.cautions)
    stream.write(query.text.encode())
