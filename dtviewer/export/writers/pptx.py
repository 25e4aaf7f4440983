"""Pages as PowerPoint's own shapes."""

from typing import BinaryIO

from dtviewer.export.deck.slide_writer import write_presentation
from dtviewer.export.exporting import ExportRequest


def write(request: ExportRequest, stream: BinaryIO) -> None:
    """Write one slide per page of `request` to `stream`."""
    write_presentation(request.scenes, stream, request.progress)
