"""The tree or the ensemble as a Python module that needs only the standard library."""

from typing import BinaryIO

from dtviewer.export.exporting import ExportRequest
from dtviewer.export.python.module import build_module


def write(request: ExportRequest, stream: BinaryIO) -> None:
    """Write the module to `stream` as UTF-8, and add its cautions to `request.warnings`."""
    module = build_module(request.whole_model, request.table, request.progress)
    request.warnings.extend(module.cautions)
    stream.write(module.text.encode())
