"""The tree or the ensemble as a PMML 4.4 document."""

from typing import BinaryIO

from dtviewer.export.exporting import ExportRequest
from dtviewer.export.pmml.document import build_document


def write(request: ExportRequest, stream: BinaryIO) -> None:
    """Write the document to `stream` as UTF-8, and add its cautions to `request.warnings`."""
    document = build_document(request.whole_model, request.table, request.progress)
    request.warnings.extend(document.cautions)
    stream.write(document.text.encode())
